use glam::Vec3;
use rayscope::scene::{Emitter, ToneMapping};

use crate::*;

#[test]
fn model_is_converted_to_z_up_then_scaled_rotated_and_translated() {
    let directory = TestDirectory::new();
    directory.write_file("flag.obj", TRIANGLE_OBJ);
    let scene = directory.load_scene("World.Model \"flag.obj\" <10 20 30> 2 90");
    let transform_point = |point| scene.instances[0].world_from_object.transform_point3(point);
    assert_near(transform_point(Vec3::Y), [10.0, 20.0, 32.0]);
    assert_near(transform_point(Vec3::X), [10.0, 22.0, 30.0]);
}

#[test]
fn model_instances_share_geometry_and_are_separate_objects() {
    let directory = TestDirectory::new();
    directory.write_file("flag.obj", TRIANGLE_OBJ);
    let scene = directory
        .load_scene("World.Model 'flag.obj' <0 0 0>\nWorld.Name 'Far' World.Model './FLAG.obj' <9 0 0>");
    assert_eq!((scene.geometries.len(), scene.materials.len(), scene.triangle_count()), (1, 1, 2));
    let instance_names =
        scene.instances.iter().map(|instance| scene.objects[instance.object.unwrap()].name.as_str());
    assert!(instance_names.eq(["Model:1", "Far"]));
}

#[test]
fn model_enables_linear_tone_mapping_and_decodes_srgb_colors() {
    let directory = TestDirectory::new();
    directory.write_file("flag.obj", TRIANGLE_OBJ);
    let scene = directory.load_scene(
        "World.Surface 1 0 0 1 0 1 1 (0.5 1 0) World.Sphere <0 0 0> 1 World.Sun <0 0 1> (1 0.5 0)
         World.Background (0 1 0.5) World.Model 'flag.obj' <0 0 0>",
    );
    const LINEAR_OF_SRGB_HALF: f32 = 0.214_04;
    assert_eq!(scene.tone_mapping, ToneMapping::Linear { exposure: 1.0 });
    assert_near(scene.materials[0].color, [LINEAR_OF_SRGB_HALF, 1.0, 0.0]);
    assert_near(scene.lamps[0].color, [1.0, LINEAR_OF_SRGB_HALF, 0.0]);
    assert_near(scene.background, [0.0, 1.0, LINEAR_OF_SRGB_HALF]);
}

#[test]
fn invalid_model_is_reported_once() {
    let directory = TestDirectory::new();
    directory.write_file("bad.obj", "v 0 0 0\nf 1 2 3\n");
    let errors = directory.collect_errors("World.Model 'bad.obj' <0 0 0> World.Model 'bad.obj' <1 0 0>");
    assert_eq!(errors.len(), 1, "{errors:?}");
    assert_contains(&errors[0], "bad.obj");
}

#[test]
fn model_without_lights_produces_warning() {
    let directory = TestDirectory::new();
    directory.write_file("flag.obj", TRIANGLE_OBJ);
    assert_contains(
        directory.open_world("World.Model 'flag.obj' <0 0 0>").unwrap().warnings[0].message(),
        "no light",
    );
    assert!(
        directory
            .open_world("World.Model 'flag.obj' <0 0 0> World.Ambient (1 1 1)")
            .unwrap()
            .warnings
            .is_empty()
    );
}

#[test]
fn group_is_rendered_only_where_instantiated() {
    let scene = parse_scene(
        "World.Group 'Unused' World.Sphere <0 0 -99> 1 World.End
         World.Group 'Pair' World.Sphere <0 0 1> 1 World.Sphere <0 0 3> 1 World.End
         World.Place 'pair' <10 0 0> World.Place 'pair' <20 0> 2",
    );
    assert_eq!(
        (scene.geometries.len(), scene.instances.len(), scene.tone_mapping),
        (1, 2, ToneMapping::Clamp)
    );
    assert_eq!(get_object_names(&scene), ["Pair"]);
    assert_near(scene.bounds().min, [9.0, -2.0, 0.0]);
    assert_near(scene.bounds().max, [22.0, 2.0, 8.0]);
}

#[test]
fn group_lamp_equals_one_transformed_lamp_per_placement() {
    let collect_lights = |text: &str| {
        let lights = parse_scene(&format!("World.Exposure 0 {text}")).lamps;
        Vec::from_iter(lights.into_iter().map(|light| match light.emitter {
            Emitter::Point { position, falloff, .. } => {
                ((position * 1e3).round(), falloff, light.radius, light.color)
            }
            _ => panic!("expected a point light"),
        }))
    };
    let grouped_lights = collect_lights(
        "World.Group 'Unused' World.Lamp <0 0 0> (1 1 1) 1 World.End
         World.Group 'Post' World.Lamp <1 0 2> (1 0.5 0) 3 0.25 World.End
         World.Place 'Post' <-6 0 0> World.Place 'Post' <6 0 1> 2 90",
    );
    let plain_lights =
        collect_lights("World.Lamp <-5 0 2> (1 0.5 0) 3 0.25 World.Lamp <6 2 5> (1 0.5 0) 6 0.5");
    assert_eq!(grouped_lights, plain_lights);
}

#[test]
fn group_of_only_a_lamp_lights_the_scene_like_a_plain_lamp() {
    let render_text =
        |text: &str| render_scene(&parse_scene(&format!("World.Sphere <5 0 0> 2 {text}")), [16, 16], 0.0);
    let expected = render_text("World.Lamp <0 3 1> (1 1 1) 9");
    assert_eq!(
        render_text("World.Group 'L' World.Lamp <0 0 1> (1 1 1) 9 World.End World.Place 'L' <0 3>"),
        expected
    );
}

#[test]
fn scatter_repeats_lamps_but_not_suns() {
    let scene = parse_scene(
        "World.Group 'Post' World.Sphere <0 0 0> 1 World.Lamp <0 0 2> (1 1 1) 1 World.Sun <1 0 0> (1 1 1) World.End
         World.Scatter 'Post' 5 <0 0> <9 9> 1 0.5 2",
    );
    assert_eq!(scene.lamps.len(), 6);
    assert_eq!(scene.lamps[0].emitter, Emitter::Directional { to_light: Vec3::X });
    for (light, instance) in scene.lamps[1..].iter().zip(&scene.instances) {
        let Emitter::Point { position, .. } = light.emitter else { panic!("expected a point light") };
        assert_near(position, instance.world_from_object.transform_point3(2.0 * Vec3::Z));
    }
}

#[test]
fn polygons_of_one_object_share_a_mesh_and_render_like_separate_ones() {
    let polygons = "World.Ambient (1 1 1) World.Surface 'Checker'
        World.Polygon <90 0 0> <90 40 0> <90 0 40>
        World.Polygon <80 -5 0> <80 -40 0> <80 -40 -30> <80 -5 -30>";
    let [merged, separate] = ["World.Name 'Both'", ""].map(|name| parse_scene(&format!("{name} {polygons}")));
    assert_eq!([get_parts(&merged).len(), get_parts(&separate).len()], [1, 2]);
    assert_eq!(render_scene(&merged, [32, 32], 0.0), render_scene(&separate, [32, 32], 0.0));
}
