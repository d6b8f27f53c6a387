//! The commands of exact shapes and solids. `tests/tracer/solids` checks their geometry.

use std::f64::consts::PI;

use crate::*;

/// Replaces each semicolon with `World.`.
fn expand_commands(commands: &str) -> String {
    format!("World.{}", commands.replace(";\n", "\nWorld.").replace("; ", " World."))
}

#[test]
fn solid_is_one_object_named_by_its_first_line() {
    let scene = parse_scene(&expand_commands(
        "Plane <0 0 0> <0 0 1>;\nDifference;\nSphere <0 0 0> 2;\nUnion;\nSphere <2 0 0> 1; Box <0 0 0> <3 3 3>;\nEnd;\nEnd",
    ));
    assert_eq!(get_object_names(&scene), ["Plane:1", "Difference:2"]);
    assert_eq!(Vec::from_iter(get_parts(&scene).iter().map(|part| part.object)), [0, 1, 1, 1]);
}

#[test]
fn each_face_has_material_of_its_operand() {
    let surface = "Surface 1 0 0 1 0 1 1";
    let cases = [
        // The camera looks into a dimple, at the wall of a solid around it, and at two coincident faces.
        ("Difference", "Box <2 -1 -1> <4 1 1>", "Sphere <2 0 0> 0.5", [0, 255, 0, 255]),
        ("Union", "Sphere <0 0 0> 1", "Sphere <1 0 0> 0.5", [0, 255, 0, 255]),
        ("Union", "Box <2 -1 -1> <4 1 1>", "Box <2 -1 -1> <3 1 1>", [0, 255, 0, 255]),
        ("Difference", "Box <2 -1 -1> <4 1 1>", "Box <1 -1 -1> <2 1 1>", [255, 0, 0, 255]),
    ];
    for (operation, first, second, expected) in cases {
        let text = format!(
            "Ambient (1 1 1); {operation}; {surface} (1 0 0); {first}; {surface} (0 1 0); {second}; End"
        );
        let image = render_scene(&parse_scene(&expand_commands(&text)), [1, 1], 0.0);
        assert_eq!(image[(0, 0)].0, expected, "{text}");
    }
}

#[test]
fn bounds_omit_planes_and_enclose_polyhedra() {
    let scene = parse_scene(&expand_commands(
        "Plane <50 0 -9> <0 1 1>; Difference; Plane <0 0 -20> <0 0 1>; Plane <0 0 -30> <0 0 1>; End; \
        Intersection; Plane <1 2 3> <-1 0 0>; Plane <1 2 3> <0 -1 0>; Plane <1 2 3> <0 0 -1>; Plane <3 2 3> <1 1 1>; End",
    ));
    for bounds in [scene.bounds(), scene.compute_tight_bounds()] {
        assert!(bounds.min.abs_diff_eq(Vec3::new(1.0, 2.0, 3.0), 1e-3), "{bounds:?}");
        assert!(bounds.max.abs_diff_eq(Vec3::new(3.0, 4.0, 5.0), 1e-3), "{bounds:?}");
    }
}

#[test]
fn closed_lathes_have_expected_volume() {
    let cases = [
        ("Cylinder <1 1 1> <1 4 5> 2", 20.0 * PI),
        ("CappedCone <0 0 0> 3 <2 0 0> 0", 6.0 * PI),
        ("Lathe <5 0 0> 0 3  2 3  2 0  0 0", 12.0 * PI),
        ("Lathe <0 0 0> smooth 0 0  2 0  2 3  0 3", 12.0 * PI),
        ("Scale 2; Lathe <0 0 0> 1 0  2 0  2 1  1 1  1 0", 24.0 * PI),
    ];
    for (commands, expected) in cases {
        let scene = parse_scene(&expand_commands(commands));
        let Shape::Lathe(lathe) = &get_parts(&scene)[0].shape else { panic!("{commands} is not a lathe") };
        assert!((lathe.compute_volume() - expected).abs() < 1e-4, "{commands}");
    }
}

#[test]
fn invalid_operand_or_argument_has_located_error() {
    let cases = [
        ("Union;\nPolygon <0 0 0> <1 0 0> <0 1 0>; End", "2:", "World.Polygon gives no solid here"),
        (
            "Difference; Sphere <0 0 0> 1;\nDisc <0 0 0> <0 0 1> 1; End",
            "2:",
            "World.Disc gives no solid here",
        ),
        ("Union;\nLathe <0 0 0> 1 0 2 0; End", "2:", "World.Lathe gives no solid here"),
        ("Union;\nModel \"missing.obj\" <0 0 0>; End", "2:1:", "World.Model gives no solid here"),
        ("Define;\nIntersection;\nSphere <0 0 0> 1", "2:1:", "unterminated World.Intersection"),
        (
            "Disc <0 0 0> <0 0 1> 1 1",
            "1:30:",
            "hole-radius is 1, expected a value of at least 0 and below radius (1)",
        ),
        ("Cylinder <0 0 1> <0 0 1> 1", "1:24:", "expected a point other than the bottom"),
        ("Plane <0 0 0> <0 0 0>", "1:21:", "expected a nonzero vector"),
        (
            "Union; For i 0 9999;\nSphere <[i] 0 0> 1; End; End",
            "2:",
            "2049 operands in a solid exceed the limit of 2048",
        ),
    ];
    for (commands, location, message) in cases {
        let errors = TestDirectory::new().collect_errors(&expand_commands(commands));
        assert_eq!(errors.len(), 1, "{errors:?}");
        assert_contains(&errors[0], &format!("scene.world:{location}"));
        assert_contains(&errors[0], message);
    }
}

#[test]
fn empty_solid_is_skipped_with_warning() {
    let text = expand_commands("Sphere <0 0 0> 1;\nIntersection; Sphere <0 0 0> 1; Sphere <3 0 0> 1; End");
    let loaded = TestDirectory::new().open_world(text).unwrap();
    assert_contains(&loaded.warnings[0].format_summary(), "2:1: World.Intersection is empty");
    assert_eq!(get_parts(&unwrap_scene(Ok(loaded))).len(), 1);
}
