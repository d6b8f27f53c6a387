//! Loops, conditions and groups with parameters.

use crate::*;

fn list_x_coordinates(text: &str) -> Vec<f32> {
    list_sphere_centers(&parse_scene(text)).into_iter().map(|center| center.x).collect()
}

#[test]
fn for_loop_includes_last_value() {
    let cases: [(&str, &[f32]); 5] = [
        ("-1 2", &[-1.0, 0.0, 1.0, 2.0]),
        ("3 3", &[3.0]),
        ("0 0.3 0.1", &[0.0, 0.1, 0.2, 0.3]),
        ("5 0 -2", &[5.0, 3.0, 1.0]),
        ("1 0.5", &[]),
    ];
    for (range, expected) in cases {
        let text = format!("World.For i {range} World.Sphere <[i] 0 0> 1 World.End");
        assert_eq!(list_x_coordinates(&text), expected, "{range}");
    }
}

#[test]
fn nested_loops_and_conditions_run_in_order() {
    let text = "World.For i 1 3 World.For j 1 [i]
          World.If [i == j] World.Sphere <[-i] 0 0> 1
          World.Else World.If 0 World.Eye [1 / 0] World.Else World.Sphere <[10 * i + j] 0 0> 1 World.End
          World.End
        World.End World.End
        World.Let n 1 World.While [n < 5] World.Sphere <[n] 0 0> 1 World.Let n [2 * n] World.End";
    assert_eq!(list_x_coordinates(text), [-1.0, 21.0, -2.0, 31.0, 32.0, -3.0, 1.0, 2.0, 4.0]);
}

#[test]
fn loop_variable_and_group_variables_are_local_but_included_ones_are_not() {
    let directory = TestDirectory::new();
    directory.write_file("add.world", "World.Let sum [sum + i]");
    let scene = directory.load_scene(
        "World.Let i 7 World.Let sum 0 World.For i 1 4 World.Include 'add.world' World.End
         World.Group 'G' World.Let sum 0 World.End World.Sphere <[i] [sum] 0> 1",
    );
    assert_eq!(list_sphere_centers(&scene), [Vec3::new(7.0, 10.0, 0.0)]);
}

#[test]
fn iterations_share_one_object_per_line_and_repeated_materials() {
    let scene = parse_scene(
        "World.For i 1 50 World.Surface 1 0 0 1 0 1 1 ([i % 2] 0 0)
           World.Sphere <[i] 0 0> 1
           World.Sphere <0 [i] 0> 1
         World.End World.Sphere <0 0 0> 1",
    );
    assert_eq!(get_object_names(&scene), ["Sphere:2", "Sphere:3", "Sphere:4"]);
    assert_eq!(Vec::from_iter(scene.objects.iter().map(|object| object.line.unwrap())), [2, 3, 4]);
    assert_eq!((scene.geometries.len(), get_parts(&scene).len(), scene.materials.len()), (1, 101, 2));
}

#[test]
fn placements_with_equal_arguments_share_geometry() {
    let scene = parse_scene(
        "World.Group 'Ball' x y 2 World.Sphere <[x] [y] 0> 1 World.End
         World.Place 'Ball' <0 0 1> x 1 World.Place 'Ball' <0 0 2> 1 0 y [1 + 1] x 1 World.Place 'Ball' <0 0 3> x 5 y 6",
    );
    assert_eq!((scene.geometries.len(), get_object_names(&scene)), (2, vec!["Ball"]));
    assert_eq!(
        list_sphere_centers(&scene),
        [[1.0, 2.0, 1.0], [1.0, 2.0, 2.0], [5.0, 6.0, 3.0]].map(Vec3::from)
    );
}

#[test]
fn group_uses_the_state_at_its_definition_and_restores_that_at_its_placement() {
    let scene = parse_scene(
        "World.Let x 1 World.Surface 'Metal'
         World.Group 'G' finish World.Sphere <[x] 0 0> 1 World.Surface [finish] World.Sphere <2 0 0> 1 World.End
         World.Let x 9 World.Surface 'Wall' World.Place 'G' <0 0 0> finish 'Glass' World.Sphere <[x] 0 0> 1",
    );
    assert_eq!(list_sphere_centers(&scene), [1.0, 2.0, 9.0].map(|x| x * Vec3::X));
    let parts = scene.geometries.iter().flat_map(|geometry| &geometry.parts);
    assert_eq!(
        Vec::from_iter(parts.map(|part| &scene.materials[part.material].name)),
        ["Metal", "Glass", "Wall"]
    );
}

#[test]
fn recursive_group_builds_each_level_once() {
    let scene = parse_scene(
        "World.Group 'Cantor' level
           World.If [level == 0] World.Sphere <0 0 0> 1
           World.Else World.For side 0 1 World.Place 'Cantor' <[18 * side] 0 0> [1 / 3] level [level - 1] World.End
           World.End
         World.End
         World.Place 'Cantor' <0 0 0> level 3",
    );
    assert_eq!((scene.geometries.len(), scene.instances.len()), (1, 8));
    for (center, x) in list_sphere_centers(&scene).into_iter().zip([0, 2, 6, 8, 18, 20, 24, 26]) {
        assert_near(center, [x as f32, 0.0, 0.0]);
    }
}

#[test]
fn nested_instance_is_named_by_its_innermost_group_unless_a_name_is_set() {
    let groups = "World.Group 'Pawn' World.Sphere <0 0 0> 1 World.End
        World.Group 'Row' World.Place 'Pawn' <1 0> World.Place 'Pawn' <2 0> World.End";
    assert_eq!(get_object_names(&parse_scene(&format!("{groups} World.Place 'Row' <0 0>"))), ["Pawn"]);
    assert_eq!(
        get_object_names(&parse_scene(&format!("{groups} World.Name 'A' World.Place 'Row' <0 0>"))),
        ["A"]
    );
}

#[test]
fn group_in_a_solid_is_the_union_of_its_shapes() {
    let start = "World.Observer <2 -6 3> World.LookAt <0 0 0> World.Sun <1 -2 3> (1 1 1)
        World.Group 'Pair' World.Sphere <0 0 0> 1 World.Sphere <1 0 0> 1 World.End
        World.Group 'Ball' size World.Translate <0 0 1> World.Sphere <0 0 0> [size] World.End
        World.Rotate <0 0 1> 20 World.Difference";
    let [placed, expected] = [
        "World.Place 'Pair' <0 0 -1> 2 90 World.Place 'Ball' <1 -1 -1> size 1.2 World.Sphere <0 -2 -1> 1",
        "World.Union World.Sphere <0 0 -1> 2 World.Sphere <0 2 -1> 2 World.End
         World.Sphere <1 -1 0> 1.2 World.Sphere <0 -2 -1> 1",
    ]
    .map(|operands| render_scene(&parse_scene(&format!("{start} {operands} World.End")), [40, 40], 0.0));
    assert!(expected.pixels().filter(|pixel| pixel[0] > 0).count() > 200);
    common::assert_images_match("placed operands", &expected, &placed);
}

#[test]
fn group_can_end_in_another_file() {
    let directory = TestDirectory::new();
    directory.write_file("start.world", "World.Group 'G' World.Sphere <1 0 0> 1");
    let scene = directory.load_scene("World.Include 'start.world' World.End World.Place 'G' <0 2 0>");
    assert_eq!(list_sphere_centers(&scene), [Vec3::new(1.0, 2.0, 0.0)]);
}

#[test]
fn error_in_loop_and_group_is_reported_once_with_the_values_in_force() {
    let errors = TestDirectory::new().collect_errors(
        "World.Let gap 2\nWorld.Group 'Ball' size\nWorld.Sphere <0 0 0> [size - gap]\nWorld.End
         World.For i 0 9 World.Place 'Ball' <0 0> size [5 - i] World.End",
    );
    assert_eq!(errors.len(), 1, "{errors:?}");
    assert_contains(&errors[0], "3:22: radius is [size - gap] = 0, expected a value above 0");
    assert_contains(&errors[0], "where size = 2; gap = 2; Place:5 builds \"Ball\" with size = 2; i = 3");
}

#[test]
fn warning_in_loop_is_reported_once() {
    let text =
        "World.Ambient (1 1 1) World.For i 1 999 World.Polygon <0 0 0> <1 0 0> <0 [i < 5] 0> World.End";
    let warnings = TestDirectory::new().open_world(text).unwrap().warnings;
    assert_eq!(warnings.len(), 1);
    assert_contains(&warnings[0].format_summary(), "zero area and is skipped, where i = 5");
}

#[test]
fn invalid_block_produces_one_located_error() {
    assert_single_errors(&[
        ("World.For i 1 2 World.Define", "1:15: unterminated World.For"),
        ("World.For i 1 World.Sphere <[i] 0 0> 1 World.End", "1:13: expected a number after this token"),
        ("World.For i 1 2 0 World.End", "1:17: step is 0, expected a value other than 0"),
        ("World.If 0 World.Sphre World.End", "1:12: unknown command World.Sphre"),
        ("World.If 1 2 World.Else World.End", "1:12: expected the next command"),
        ("World.Else", "1:1: World.Else has no matching World.If"),
        ("World.End", "1:1: World.End has no open block to close"),
        ("World.For i 1 2 World.End World.Eye [i]", "unknown variable i"),
        (
            "World.Group 'G' a a World.End",
            "1:19: parameter is a, expected a name that is not yet in the list",
        ),
        ("World.Group 'G' a World.End World.Place 'G' <0 0>", "parameter a has no value and no default"),
        ("World.Group 'G' a World.End World.Place 'G' <0 0> b 1", "expected a parameter (a), found \"b\""),
        ("World.Diference World.Sphere <0 0 0> 1 World.End", "(did you mean World.Difference?)"),
        ("World.Union { World.Sphere <0 0 0> 1 World.End", "(a block has no braces"),
        ("World.light_source", "(did you mean World.Lamp?)"),
        ("#declare a = 1;", "(did you mean World.Let?)"),
        ("sphere{ <0, 0, 0>, 1 }", "(did you mean World.Sphere?)"),
        ("World.look_at <0 0 1>", "(did you mean World.LookAt?)"),
    ]);
}

#[test]
fn runaway_evaluation_is_refused_with_the_limit_named() {
    let group_chain = "World.Group 'G' World.Place 'G' <0 0> World.End ".repeat(300);
    assert_single_errors(&[
        ("World.For i 1 1e30 World.End", "loop iterations exceed the limit of 2000000"),
        ("World.For i 1 999 World.For j 1 999 World.For k 1 999 World.End World.End World.End", "1:51: 997002000 loop"),
        ("World.While 1 World.End", "1:13: 250001 iterations of one While loop exceed"),
        ("World.For i 1 1999990 World.While 1 World.End World.End", "2000001 loop iterations exceed"),
        ("World.Group 'G' n World.Place 'G' <0 0> n [n] World.End World.Place 'G' <0 0> n 1", "129 nested blocks"),
        (&format!("World.Group 'G' World.End {group_chain}"), "129 nested blocks"),
        (&"World.If 1 ".repeat(9999), "129 nested blocks"),
        ("World.For i 1 5000 World.Push World.End", "transforms saved by Push exceed"),
        (&format!("World.Eye [{}1]", "(".repeat(9999)), "nested operations in an expression exceed"),
        (&format!("World.Eye [{}1]", "-".repeat(9999)), "nested operations in an expression exceed"),
        (&format!("World.Eye [{}1]", "1^".repeat(9999)), "nested operations in an expression exceed"),
        (&format!("World.For i 1 1e6 World.Define (* {} *) World.End", "-".repeat(999)), "bytes of text evaluated"),
        (
            "World.Group 'G' n World.If [n] World.For i 1 2 World.Place 'G' <0 0> n [n - 1] World.End World.End World.End
             World.Place 'G' <0 0> n 30",
            "instances exceed the limit",
        ),
        (
            "World.Group 'G' n World.If [n < 1e9] World.For i 0 1 World.Place 'G' <0 0> n [2 * n + i] World.End World.End World.End
             World.Place 'G' <0 0> n 1",
            "100001 placements of groups with distinct values exceed",
        ),
    ]);
}
