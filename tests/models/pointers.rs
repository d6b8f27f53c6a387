//! `KHR_animation_pointer`. An animated value must give the same scene as that value in a static file.

use std::f32::consts::PI;

use fastrand::Rng;
use glam::{Vec3, Vec4};
use rayscope::formats;
use rayscope::frame::Settings;
use rayscope::render::{SceneSetupOptions, Subject, ViewOptions};
use rayscope::scene::{Emitter, Material, Projection, Scene};
use serde_json::json;

use crate::common::{assert_images_match, create_gpu_renderer, render_on_cpu};
use crate::fixtures::{
    TestDirectory, apply_view, assert_near, assert_rejected, load_scene, render_center_pixel, unwrap_scene,
};
use crate::writers::{GltfBuilder, SQUARE};

const LIGHT: &str = "/extensions/KHR_lights_punctual/lights/0";

fn load_square(modify: impl FnOnce(&mut GltfBuilder)) -> Scene {
    load_scene("a.glb", SQUARE.to_gltf().with(modify).to_glb())
}

#[test]
fn pointer_to_node_transform_equals_core_channel() {
    let keys = [[0.0, 0.0, 0.0, 1.0], [0.0, 0.8, 0.0, 0.6]];
    let core = load_square(|gltf| gltf.add_animation(0, "rotation", "LINEAR", &keys));
    let pointer = load_square(|gltf| gltf.add_pointer_animation("/nodes/0/rotation", "LINEAR", &keys));
    assert_ne!(pointer.at(0.5).instances, pointer.at(0.0).instances);
    assert_eq!(pointer.at(0.5).instances, core.at(0.5).instances);
}

#[test]
fn visibility_applies_to_descendant_meshes_and_lights() {
    let scene = load_square(|gltf| {
        gltf.json["materials"][0] =
            json!({"emissiveFactor": [1, 0, 0], "pbrMetallicRoughness": {"baseColorFactor": [0, 0, 0, 1]}});
        let light = gltf.add_light(json!({"type": "directional"}), json!({}));
        let parent =
            json!({"children": [0, light], "extensions": {"KHR_node_visibility": {"visible": false}}});
        let parent = gltf.push("nodes", parent);
        gltf.json["scenes"][0]["nodes"] = json!([parent]);
        gltf.add_pointer_animation(
            &format!("/nodes/{parent}/extensions/KHR_node_visibility/visible"),
            "STEP",
            &[[0.0], [1.0]],
        );
    });
    let (hidden, visible) = (scene.at(1.0), scene.at(1.0).at(2.0));
    assert_eq!([hidden.lamps[0].color, visible.lamps[0].color.round()], [Vec3::ZERO, Vec3::ONE]);
    let [hidden, visible] =
        [1.0, 2.0].map(|seconds| Scene { animation: Default::default(), ..scene.at(seconds) });
    assert_eq!(
        render_center_pixel(&hidden),
        render_center_pixel(&Scene { instances: Vec::new(), ..hidden.clone() })
    );
    assert!(render_center_pixel(&visible).x > 200.0, "{}", render_center_pixel(&visible));
}

#[test]
fn light_is_metered_once_for_its_brightest_moment() {
    let scene = load_square(|gltf| {
        gltf.add_light(json!({"type": "directional", "intensity": 0}), json!({}));
        gltf.add_pointer_animation(&format!("{LIGHT}/intensity"), "LINEAR", &[[0.0], [4000.0]]);
        gltf.add_pointer_animation(&format!("{LIGHT}/color"), "STEP", &[[1.0, 0.5, 0.0]; 2]);
    });
    for seconds in [0.0, 0.5, 2.0] {
        assert_near(scene.at(seconds).lamps[0].color, Vec3::new(1.0, 0.5, 0.0) * seconds / 2.0);
    }
}

#[test]
fn spot_light_and_selected_camera_keep_their_transforms_while_animated() {
    let scene = load_square(|gltf| {
        gltf.push("cameras", json!({"perspective": {"yfov": 1}}));
        gltf.add_light(json!({"type": "spot", "range": 9}), json!({"camera": 0, "translation": [0, 0, 4]}));
        gltf.add_pointer_animation(&format!("{LIGHT}/range"), "LINEAR", &[[10.0], [20.0]]);
        gltf.add_pointer_animation(&format!("{LIGHT}/spot/outerConeAngle"), "LINEAR", &[[0.5], [1.0]]);
        gltf.add_pointer_animation("/cameras/0/perspective/yfov", "LINEAR", &[[0.0], [PI / 2.0]]);
    });
    let setup = SceneSetupOptions { camera: Some("1".into()), ..SceneSetupOptions::default() };
    let pose = apply_view(&scene, &ViewOptions { setup, ..ViewOptions::default() }).at(1.0);
    assert_eq!(
        (pose.camera.eye, pose.camera.projection),
        (Vec3::Z * 4.0, Projection::Perspective { fov: 45.0 })
    );
    let Emitter::Point { position, range, spot_cone, .. } = pose.lamps[0].emitter else {
        panic!("{:?}", pose.lamps)
    };
    assert_eq!((position, range, spot_cone.unwrap().outer_angle), (Vec3::Z * 4.0, Some(15.0), 0.75));
}

#[test]
fn unknown_pointer_is_named_once() {
    let gltf = SQUARE.to_gltf().with(|gltf| {
        let node = gltf.add_root_node(json!({}));
        for pointer in [
            "/nodes/0/extras/heat",
            &format!("/nodes/{node}/extras/heat"),
            "/materials/0/extensions/ACME_fur/length",
        ] {
            gltf.add_pointer_animation(pointer, "LINEAR", &[[0.0], [1.0]]);
        }
    });
    let warnings = TestDirectory::new().load_with_warnings("a.glb", gltf.to_glb()).1;
    assert!(
        warnings.ends_with("ignored: /materials/0/extensions/ACME_fur/length, /nodes/0/extras/heat"),
        "{warnings}"
    );
    assert_eq!(warnings.lines().count(), 1);
}

#[test]
fn malformed_pointer_is_rejected_with_its_location() {
    for (pointer, expected_message) in [
        ("nodes/0/scale", r#"the pointer is "nodes/0/scale", expected a leading "/""#),
        ("/nodes/x/scale", r#"/nodes/x/scale: the index is "x", expected an integer"#),
        ("/materials/7/alphaCutoff", "/materials/7/alphaCutoff: material 7 is out of range"),
        (
            "/materials/0/emissiveFactor",
            "/materials/0/emissiveFactor: accessor 3 has 1 components, expected 3",
        ),
        (
            "/materials/0/normalTexture/scale",
            "/materials/0/normalTexture/scale: the material has no normalTexture",
        ),
        ("/nodes/0/weights/0", "/nodes/0/weights/0: morph target 0 is out of range: the mesh has 0"),
        (
            "/nodes/0/extensions/KHR_node_visibility/visible",
            r#"/nodes/0/extensions/KHR_node_visibility/visible: the interpolation is "LINEAR", expected "STEP""#,
        ),
    ] {
        let gltf =
            SQUARE.to_gltf().with(|gltf| gltf.add_pointer_animation(pointer, "LINEAR", &[[0.0], [1.0]]));
        assert_rejected("a.glb", gltf.to_glb(), &format!("animation 0: channel 0: {expected_message}"));
    }
}

#[test]
fn mutated_pointers_and_keyframes_render_or_report_error() {
    const SEGMENTS: [&str; 8] =
        ["", "0", "1", "99999999999999999999", "extensions", "weights", "spot", "name"];
    const VALUES: [f32; 8] = [0.0, 0.5, 1.0, -1.0, 1e-40, 1e20, 3e38, -3e38];
    let pointers = [
        "/nodes/0/weights/0",
        "/cameras/0/perspective/yfov",
        "/materials/0/pbrMetallicRoughness/roughnessFactor",
        "/materials/0/extensions/KHR_materials_ior/ior",
        "/extensions/KHR_lights_punctual/lights/0/intensity",
        "/extensions/KHR_lights_punctual/lights/0/spot/innerConeAngle",
    ];
    let (directory, mut rng, mut rendered_count) = (TestDirectory::new(), Rng::with_seed(5), 0);
    for _ in 0..150 {
        let mut gltf = SQUARE.to_gltf();
        gltf.primitive_mut()["targets"] = json!([{"POSITION": gltf.add_float_accessor(SQUARE.positions)}]);
        gltf.push("cameras", json!({"perspective": {"yfov": 1}}));
        gltf.add_light(json!({"type": "spot"}), json!({"camera": 0, "translation": [0, 0, 4]}));
        let mut segments = Vec::from_iter(rng.choice(pointers).unwrap().split('/'));
        let index = rng.usize(..2 * segments.len()).min(segments.len());
        segments.splice(
            index..(index + rng.usize(..2)).min(segments.len()),
            rng.choice(SEGMENTS).filter(|_| rng.bool()),
        );
        let keys = [(); 6].map(|()| [rng.choice(VALUES).unwrap()]);
        gltf.add_pointer_animation(&segments.join("/"), "CUBICSPLINE", &keys);
        match formats::open(directory.write_file("a.glb", gltf.to_glb())) {
            Ok(loaded) => {
                render_on_cpu(&unwrap_scene(loaded).at(0.7).into(), &Settings::new([2, 2]));
                rendered_count += 1;
            }
            Err(errors) => assert!(errors.to_string().contains("animation 0: channel 0"), "{errors}"),
        }
    }
    assert!((50..150).contains(&rendered_count), "{rendered_count}");
}

const TRANSFORM: &str = "pbrMetallicRoughness/baseColorTexture/extensions/KHR_texture_transform";

/// Every kind of material property, as its path and a value.
fn list_material_properties() -> Vec<(String, Vec<f32>)> {
    let core: [(&str, &[f32]); 7] = [
        ("alphaCutoff", &[0.75]),
        ("emissiveFactor", &[0.25, 0.5, 0.125]),
        ("normalTexture/scale", &[0.5]),
        ("occlusionTexture/strength", &[0.5]),
        ("pbrMetallicRoughness/baseColorFactor", &[0.25, 0.5, 0.75, 0.875]),
        ("pbrMetallicRoughness/metallicFactor", &[0.25]),
        ("pbrMetallicRoughness/roughnessFactor", &[0.75]),
    ];
    let transform: [(&str, &[f32]); 3] =
        [("offset", &[0.25, 0.5]), ("rotation", &[0.5]), ("scale", &[2.0, 3.0])];
    let extensions: [(&str, &[f32]); 21] = [
        ("anisotropy/anisotropyRotation", &[0.5]),
        ("anisotropy/anisotropyStrength", &[0.5]),
        ("clearcoat/clearcoatFactor", &[0.5]),
        ("clearcoat/clearcoatRoughnessFactor", &[0.5]),
        ("diffuse_transmission/diffuseTransmissionColorFactor", &[0.25, 0.5, 0.75]),
        ("diffuse_transmission/diffuseTransmissionFactor", &[0.5]),
        ("dispersion/dispersion", &[0.5]),
        ("emissive_strength/emissiveStrength", &[2.0]),
        ("ior/ior", &[2.0]),
        ("iridescence/iridescenceFactor", &[0.5]),
        ("iridescence/iridescenceIor", &[2.0]),
        ("iridescence/iridescenceThicknessMaximum", &[500.0]),
        ("iridescence/iridescenceThicknessMinimum", &[200.0]),
        ("sheen/sheenColorFactor", &[0.25, 0.5, 0.75]),
        ("sheen/sheenRoughnessFactor", &[0.5]),
        ("specular/specularColorFactor", &[0.25, 0.5, 0.75]),
        ("specular/specularFactor", &[0.5]),
        ("transmission/transmissionFactor", &[0.5]),
        ("volume/attenuationColor", &[0.25, 0.5, 0.75]),
        ("volume/attenuationDistance", &[2.0]),
        ("volume/thicknessFactor", &[0.5]),
    ];
    let groups = [
        (String::new(), &core[..]),
        (format!("{TRANSFORM}/"), &transform),
        ("extensions/KHR_materials_".into(), &extensions),
    ];
    let properties = groups.into_iter().flat_map(|(prefix, group)| {
        group.iter().map(move |(path, value)| (format!("{prefix}{path}"), value.to_vec()))
    });
    properties.collect()
}

fn build_textured_square(directory: &TestDirectory) -> GltfBuilder {
    directory.write_image("a.png", &[[128, 128, 255, 255], [128, 128, 255, 255], [128, 128, 255, 0]]);
    SQUARE.to_gltf().with(|gltf| {
        gltf.set_attribute("TEXCOORD_0", &Vec::from_iter(SQUARE.positions.iter().map(|&[x, y, _]| [x, y])));
        let info = json!({"index": gltf.add_texture("a.png")});
        let color = json!({"baseColorTexture": info});
        gltf.json["materials"][0] =
            json!({"pbrMetallicRoughness": color, "normalTexture": info, "occlusionTexture": info, "alphaMode": "MASK"});
    })
}

/// Animates each property of material 0 from zeros to twice its listed value.
fn animate_material(gltf: &mut GltfBuilder) {
    for (path, value) in list_material_properties() {
        let pointer = format!("/materials/0/{path}");
        match value[..] {
            [x] => gltf.add_pointer_animation(&pointer, "LINEAR", &[[0.0], [2.0 * x]]),
            [x, y] => gltf.add_pointer_animation(&pointer, "LINEAR", &[[0.0; 2], [x, y].map(|x| 2.0 * x)]),
            [x, y, z] => {
                gltf.add_pointer_animation(&pointer, "LINEAR", &[[0.0; 3], [x, y, z].map(|x| 2.0 * x)])
            }
            _ => gltf.add_pointer_animation(
                &pointer,
                "LINEAR",
                &[[0.0; 4], (2.0 * Vec4::from_slice(&value)).into()],
            ),
        }
    }
}

#[test]
fn animated_material_equals_static_material_with_the_same_values() {
    let directory = TestDirectory::new();
    directory.write_file("animated.glb", build_textured_square(&directory).with(animate_material).to_glb());
    let static_gltf = build_textured_square(&directory).with(|gltf| {
        for (path, value) in list_material_properties() {
            *path.split('/').fold(&mut gltf.json["materials"][0], |json, key| &mut json[key]) =
                if let [scalar] = value[..] { json!(scalar) } else { json!(value) };
        }
    });
    directory.write_file("static.glb", static_gltf.to_glb());
    let text = r#"World.Model "static.glb" <0 0 0> World.Model "animated.glb" <3 0 0>"#;
    let scene = directory.load_with_warnings("a.world", text).0;
    let get_material = |seconds: f32, index: usize| Material {
        animation: None,
        ..scene.at(seconds).materials[scene.geometries[index].parts[0].material].clone()
    };
    assert_eq!(get_material(1.0, 1), get_material(0.0, 0));
    assert_ne!(get_material(0.5, 1), get_material(0.5, 0));
}

#[test]
fn variant_replaces_the_animation_with_its_material() {
    let scene = load_square(|gltf| {
        let mappings = [1, 2]
            .map(|index| json!({"material": gltf.push("materials", json!({})), "variants": [index - 1]}));
        gltf.json["extensions"]["KHR_materials_variants"] =
            json!({"variants": [{"name": "Fading"}, {"name": "Plain"}]});
        gltf.primitive_mut()["extensions"] = json!({"KHR_materials_variants": {"mappings": mappings}});
        for (index, alpha) in [0.5, 0.0].into_iter().enumerate() {
            let pointer = format!("/materials/{index}/pbrMetallicRoughness/baseColorFactor");
            gltf.add_pointer_animation(&pointer, "LINEAR", &[[1.0; 4], [alpha; 4]]);
        }
    });
    let alphas = [None, Some("Fading"), Some("Plain")].map(|variant| {
        let setup = SceneSetupOptions { variant: variant.map(String::from), ..SceneSetupOptions::default() };
        apply_view(&scene, &ViewOptions { setup, ..ViewOptions::default() }).at(1.0).materials[0].alpha
    });
    assert_eq!(alphas, [0.75, 0.5, 1.0]);
}

#[test]
fn kernel_matches_reference_for_animated_material_without_recompiling() {
    let directory = TestDirectory::new();
    let scene =
        directory.load_scene("a.glb", build_textured_square(&directory).with(animate_material).to_glb());
    let (mut renderer, settings) = (create_gpu_renderer(), Settings::new([32, 32]));
    for seconds in [0.0, 0.1, 1.0, 2.0] {
        let subject = Subject::from(scene.at(seconds));
        let frame = renderer.render(&subject, &settings).unwrap();
        assert_images_match(
            &format!("material at {seconds}"),
            &frame.picture,
            &render_on_cpu(&subject, &settings).picture,
        );
        assert_eq!(frame.stats.timings.compile > 0.0, seconds == 0.0, "at {seconds} s");
    }
}
