use glam::vec3;
use rayscope::scene::{Bumps, MetallicRoughness, Surface, linear_from_srgb};

use crate::*;

const BALL: &str = "World.Sphere <0 0 0> 1";

#[track_caller]
fn get_physical_parameters(scene: &Scene, index: usize) -> &MetallicRoughness {
    let Surface::MetallicRoughness(pbr) = &scene.materials[index].surface else {
        panic!("expected glTF's model")
    };
    pbr
}

#[test]
fn named_material_is_shared_by_its_uses_and_unchanged_by_overrides() {
    let scene = parse_scene(&format!(
        "World.Material \"Gold\" (1 0.8 0.3) metallic 1 roughness 0.2  World.Material \"Oak\" wood (1 1 1) (0 0 0) 1 {BALL}
        World.Material \"gold\" {BALL}  World.Material \"GOLD\" Roughness [1 / 2] {BALL}  World.Material \"Gold\" {BALL}"
    ));
    let names = Vec::from_iter(scene.materials.iter().map(|material| material.name.as_str()));
    assert_eq!(names, ["Oak", "Gold", "Gold (Material:2)"]);
    assert_eq!(Vec::from_iter(get_parts(&scene).iter().map(|part| part.material)), [0, 1, 2, 1]);
    let parameters = [1, 2].map(|index| get_physical_parameters(&scene, index));
    assert_eq!(parameters.map(|pbr| (pbr.metallic, pbr.roughness)), [(1.0, 0.2), (1.0, 0.5)]);
}

#[test]
fn properties_set_every_lobe_in_any_order() {
    let directory = TestDirectory::new();
    directory.write_test_image("four.png");
    let mut properties = [
        "roughness 0.3",
        "glass 1.33",
        "absorption (1 0.5 0.25) 2",
        "dispersion 40",
        "specular 0.9",
        "alpha 0.8",
        "clearcoat 0.7 0.1",
        "sheen (1 0 0)",
        "anisotropy 0.6 90",
        "iridescence 350 1.4",
        "translucency 0.2",
        "bumps 0.4 3",
        "axis <0 0 2>",
        "offset <1 2 3>",
        "emission 5",
        "normal-map \"four.png\" 1 0.5",
        "metallic-roughness-map \"four.png\" 1",
    ];
    for _ in 0..2 {
        properties.reverse();
        let scene = directory
            .load_scene(format!("World.Material \"Tile\" \"four.png\" 2 {} {BALL}", properties.join(" ")));
        let (material, pbr) = (&scene.materials[0], get_physical_parameters(&scene, 0));
        assert_eq!([pbr.roughness, pbr.transmission, pbr.ior, pbr.dispersion], [0.3, 1.0, 1.33, 0.5]);
        assert_near((-2.0 * pbr.absorption.unwrap()).exp(), linear_from_srgb(vec3(1.0, 0.5, 0.25)));
        assert_eq!([pbr.specular.factor, material.alpha, pbr.diffuse_transmission.factor], [0.9, 0.8, 0.2]);
        assert_eq!([pbr.clearcoat.factor, pbr.clearcoat.roughness, pbr.normal_scale], [0.7, 0.1, 0.5]);
        assert_near(pbr.sheen.color, Vec3::X);
        assert_eq!([pbr.anisotropy.strength, pbr.anisotropy.rotation.to_degrees()], [0.6, 90.0]);
        assert_eq!(
            [pbr.iridescence.factor, pbr.iridescence.max_thickness, pbr.iridescence.ior],
            [1.0, 350.0, 1.4]
        );
        assert_near(pbr.emission, [5.0; 3]);
        assert_eq!(material.texture_bindings().iter().flatten().count(), 5);
        assert_eq!(material.solid_texture.bumps, Some(Bumps { slope: 0.4, size: 3.0 }));
        assert_near(
            material.solid_texture.texture_from_object.transform_point3(vec3(1.0, 2.0, 4.0)),
            Vec3::X,
        );
    }
}

#[test]
fn glass_is_smooth_and_solid_unless_it_is_thin() {
    let scene = parse_scene(&format!(
        "World.Material (1 1 1) glass {BALL}  World.Material (1 1 1) thin glass {BALL}"
    ));
    let parameters = [0, 1].map(|index| get_physical_parameters(&scene, index));
    assert_eq!(
        parameters.map(|pbr| (pbr.roughness, pbr.ior, pbr.absorption)),
        [(0.0, 1.5, Some(Vec3::ZERO)), (0.0, 1.5, None)]
    );
}

#[test]
fn thin_glass_ignores_absorption_in_either_order_with_a_warning() {
    for properties in ["thin absorption (1 0 0) 1", "absorption (1 0 0) 1 thin"] {
        let text = format!("World.Ambient (1 1 1) World.Material (1 1 1) glass {properties} {BALL}");
        let loaded = TestDirectory::new().open_world(text).unwrap();
        assert_contains(loaded.warnings[0].message(), "no effect on an opaque or thin material");
        assert_eq!(get_physical_parameters(&unwrap_scene(Ok(loaded)), 0).absorption, None);
    }
}

#[test]
fn pattern_moves_with_the_transform_of_its_shape() {
    let render_ball = |material: &str, transform: &str, camera: &str| {
        let text =
            format!("World.Ambient (1 1 1) {camera} World.Material {material} specular 0 {transform} {BALL}");
        render_scene(&parse_scene(&text), [24, 24], 0.0)
    };
    for material in ["checker (1 1 1) (0 0 1) 0.4", "marble (1 1 1) (0 0 1) 0.5", "wood (1 1 1) (0 0 1) 0.3"]
    {
        let expected = render_ball(material, "", "World.Observer <3 0 0> World.LookAt <0 0 0>");
        let transform = "World.Translate <5 0.3 0> World.Rotate <0 0 1> 90 World.Scale 2";
        let moved = render_ball(material, transform, "World.Observer <5 6.3 0> World.LookAt <5 0.3 0>");
        common::assert_images_match(material, &moved, &expected);
        let red_values = Vec::from_iter(
            (8..16).flat_map(|x| (8..16).map(move |y| (x, y))).map(|pixel| expected[pixel][0]),
        );
        assert!(
            red_values.iter().max().unwrap() - red_values.iter().min().unwrap() > 20,
            "{material} is uniform"
        );
    }
}

#[test]
fn model_with_a_material_looks_like_the_same_polygon() {
    let directory = TestDirectory::new();
    directory.write_file("triangle.obj", TRIANGLE_OBJ);
    let load_with_shapes = |shapes: &str| {
        directory.load_scene(format!(
            "World.Ambient (1 1 1) World.Observer <0.4 -1 0.4> World.LookAt <0.4 0 0.4>
            World.Material \"Tiles\" checker (1 0 0) (0 0 1) 0.3 offset <0.1 0.1 0> {shapes}"
        ))
    };
    let model = "World.Model \"triangle.obj\" <0 0 0> material \"tiles\"";
    let [actual, expected] = [model, "World.Polygon <0 0 0> <1 0 0> <0 0 1>"]
        .map(|shapes| render_scene(&load_with_shapes(shapes), [24, 24], 0.0));
    common::assert_images_match("model with a material", &actual, &expected);
    let scene = load_with_shapes(&format!("{model} {model} World.Model \"triangle.obj\" <0 5 0>"));
    let is_tiled =
        |geometry: usize| scene.materials[scene.geometries[geometry].parts[0].material].name == "Tiles";
    let instances = scene.instances.iter().map(|instance| (instance.geometry, is_tiled(instance.geometry)));
    assert_eq!(Vec::from_iter(instances), [(0, true), (0, true), (1, false)]);
}

#[test]
fn checker_of_a_recentered_scene_keeps_its_cells() {
    let render_floor = |x: f64| {
        let [left, right] = [x - 4.5, x + 3.0];
        let text = format!(
            "World.Ambient (1 1 1) World.Observer <{x} -3 4> World.LookAt <{x} 0 0> World.Material checker (1 1 1) (0 0 1) 3
            World.Polygon <{left} -4 0> <{right} -4 0> <{right} 4 0> <{left} 4 0>"
        );
        render_scene(&parse_scene(&text), [24, 24], 0.0)
    };
    common::assert_images_match("recentered checker", &render_floor(6_000_001.25), &render_floor(1.25));
}

#[test]
fn invalid_material_is_reported_with_a_hint() {
    for (text, expected) in [
        (
            "World.Material \"Gold\" (1 1 0) World.Material \"Glod\"",
            ["unknown material \"Glod\"", "did you mean \"Gold\"?"],
        ),
        (
            "World.Material (1 1 1) metalness 1",
            ["unknown material property \"metalness\"", "did you mean metallic fraction?"],
        ),
        ("World.Material (1 1 1) filter 1", ["property \"filter\"", "did you mean glass [ior]?"]),
        ("World.Material (1 1 1) Sphere <0 0 0> 1", ["property \"Sphere\"", "did you mean World.Sphere?"]),
        (
            "World.Material \"Red\" <1 0 0>",
            ["expected a color (r g b), found \"<\"", "usage: World.Material"],
        ),
        ("World.Material \"Slab\" marbel (1 1 1) (0 0 0) 1", ["found \"marbel\"", "checker, marble or wood"]),
        ("World.Material \"Pane\" glass", ["unknown material \"Pane\"", "World.Material \"Pane\" (r g b)"]),
        (
            "World.Material \"Gold\" (1 1 0) World.Surface \"Gold\"",
            ["unknown surface \"Gold\"", "did you mean World.Material \"Gold\"?"],
        ),
        ("World.Material wood (1 1 1) (0 0 0) 1 offset <[1e300] 0 0>", ["error", "1:47"]),
        ("World.Material (1 1 1) clearcoat 2", ["clearcoat is 2", "usage: clearcoat fraction [roughness]"]),
        (
            "World.Material checker (1 1 1) (0 0 0) 0",
            ["size is 0, expected a value above 0", "usage: World.Material"],
        ),
        (
            "World.Material (1 1 1) normal-map \"none.png\" 1",
            ["cannot find the texture", "paths are relative"],
        ),
    ] {
        let report = TestDirectory::new().open_world(text).unwrap_err().to_string();
        expected.into_iter().for_each(|substring| assert_contains(&report, substring));
    }
}
