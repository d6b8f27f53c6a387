//! The transform stack.

use fastrand::Rng;
use rayscope::scene::{Emitter, Falloff};

use crate::*;

const VIEW: &str = "World.Observer <3 -9 4> World.LookAt <0 0 0> World.Ambient (0.2 0.2 0.2)
    World.Background (0 0 1) World.Sun <1 -2 3> (1 1 1)";

#[test]
fn last_transform_applies_first_and_pop_restores() {
    let scene = parse_scene(
        "World.Translate <10 0 0> World.Push World.Rotate <0 0 2> 90 World.Scale 2 World.Sphere <1 0 0> 1 World.Pop
         World.Sphere <1 0 0> 1 World.Rotate <1 0 0> 90 World.Sphere <0 1 0> 1",
    );
    assert_eq!(
        list_sphere_centers(&scene),
        [[10.0, 2.0, 0.0], [11.0, 0.0, 0.0], [10.0, 0.0, 1.0]].map(Vec3::from)
    );
    assert_eq!((scene.instances.len(), scene.bounds().max.y), (1, 4.0));
}

#[test]
fn non_uniform_scale_makes_an_ellipsoid() {
    let scene = parse_scene(
        "World.Observer <0 -1000 0> World.LookAt <0 0 0> World.Eye [degrees(2 * atan(4 / 1000))] World.Ambient (1 1 1)
         World.Scale <3 1 -2> World.Sphere <0 0 0> 1",
    );
    for (x, y, pixel) in render_scene(&scene, [32, 32], 0.0).enumerate_pixels() {
        let point = (glam::Vec2::new(x as f32, y as f32) - 15.5) / 4.0;
        assert_eq!(pixel[0] > 0, (point.x / 3.0).hypot(point.y / 2.0) < 1.0, "{x} {y}");
    }
}

#[test]
fn mirrored_prism_still_faces_outward() {
    let scene =
        parse_scene("World.Scale <-2 1 1> World.Cylinder <0 0 0><0 0 1> <1 0 0><1 0 1> <0 3 0><0 3 1>");
    let mesh = get_parts(&scene)[0].shape.as_mesh().unwrap();
    let triangles = (0..mesh.triangles.len()).map(|index| mesh.triangle_positions(index));
    assert_eq!(triangles.map(|[a, b, c]| a.cross(b).dot(c)).sum::<f32>() / 6.0, 3.0);
}

#[test]
fn transformed_shapes_render_like_an_instance_of_them() {
    let shapes = "World.Surface 'Glass' World.Sphere <0 0 1> 1 World.Surface 'Metal' World.Torus <0 0 0> <0 1 1> 2 0.3
        World.Cone <1 1 0> 1 <2 1 2> 0.2 World.Lathe <-2 0 0> 0 0 0.8 0.3 1 1 0.8 1.7 World.Box <0 -2 0> <1 -1 1> 0.2
        World.Surface 1 0 0 1 0 1 1 'paint:checker' 0.7 World.Sphere <0 0 -1.5> 1";
    let mut rng = Rng::with_seed(1);
    for scale in ["1.2", "<-1 1 1>", "<1.5 0.7 -1>"] {
        let [x, y, z] = [(); 3].map(|()| rng.f32());
        let transform =
            format!("World.Translate <{z} 0 {x}> World.Rotate <{x} {y} {z}> 70 World.Scale {scale}");
        let [direct, instanced] = [
            format!("{VIEW} {transform} {shapes}"),
            format!("{VIEW} {transform} World.Group 'G' {shapes} World.End World.Place 'G' <0 0 0>"),
        ]
        .map(|text| render_scene(&parse_scene(&text), [48, 48], 0.0));
        assert!(direct.pixels().filter(|pixel| pixel[0] > 0).count() > 150);
        common::assert_images_match(&transform, &instanced, &direct);
    }
}

#[test]
fn transform_applies_to_lights_and_models_but_not_to_the_camera() {
    let directory = TestDirectory::new();
    directory.write_file("flag.obj", TRIANGLE_OBJ);
    let scene = directory.load_scene(
        "World.Translate <0 0 5> World.Rotate <0 0 1> 90 World.Scale 2 World.Observer <1 2 3>
         World.Lamp <1 0 0> (1 1 1) 3 0.5 World.Sun <1 0 0> (1 1 1) 90 World.Model 'flag.obj' <1 0 0>",
    );
    let Emitter::Point { position, falloff, .. } = scene.lamps[0].emitter else {
        panic!("expected a point light")
    };
    assert_eq!(
        (position, falloff, scene.lamps[0].radius),
        (Vec3::new(0.0, 2.0, 5.0), Falloff::Exponential(6.0), 1.0)
    );
    assert_eq!(scene.lamps[1].emitter, Emitter::Directional { to_light: Vec3::Y });
    assert_eq!(scene.lamps[1].radius, std::f32::consts::FRAC_PI_4);
    assert_near(scene.instances[0].world_from_object.transform_point3(Vec3::Y), [0.0, 2.0, 7.0]);
    assert_eq!(scene.camera.eye, Vec3::new(1.0, 2.0, 3.0));
}

#[test]
fn transformed_position_without_height_is_on_the_ground() {
    let scene = parse_scene(
        "World.Ground <5 -5 2> <15 5 2> 9 World.Group 'G' World.Sphere <0 0 0> 1 World.End
         World.Translate <10 0 7> World.Place 'G' <1 0> World.Place 'G' <1 0 0>",
    );
    assert_eq!(list_sphere_centers(&scene), [[11.0, 0.0, 2.0], [11.0, 0.0, 7.0]].map(Vec3::from));
}

#[test]
fn distant_translation_keeps_double_precision() {
    let scene = parse_scene(
        "World.Let site <512345.67 5412345.89 0> World.Observer [site + 1] World.LookAt [site]
         World.Translate [site] World.Sphere <0.01 0.02 0> 1",
    );
    assert_near(list_sphere_centers(&scene)[0] - scene.camera.look_at, [0.01, 0.02, 0.0]);
}

#[test]
fn transform_after_its_shapes_produces_warning() {
    let text = "World.Ambient (1 1 1) World.For i 1 2 World.Sphere <0 0 0> 1 World.Scale 2 World.End
        World.Union World.Sphere <0 0 0> 1 World.Translate <1 0 0> World.End
        World.Rotate <0 0 1> 9";
    let warnings = TestDirectory::new().open_world(text).unwrap().warnings;
    assert_eq!(
        Vec::from_iter(warnings.iter().map(|warning| warning.message())),
        ["no shape follows World.Translate", "no shape follows World.Rotate"]
    );
}

#[test]
fn invalid_transform_produces_one_located_error() {
    assert_single_errors(&[
        ("World.Pop", "1:1: World.Pop has no matching World.Push"),
        ("World.Scale <1 0 1>", "1:13: factors is <1 0 1>, expected values other than 0"),
        ("World.Rotate <0 0 0> 5", "1:14: axis is <0 0 0>, expected a nonzero vector"),
        ("World.For i 1 99 World.Scale 0.01 World.End", "1:30: the accumulated transform is out of range"),
        ("World.Scale 2 World.Ground <0 0 0> <1 1 1> 1", "World.Ground is not allowed under a transform"),
    ]);
}
