//! Edge cases of the glTF specification that few exporters produce.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::common::assert_images_match;
use crate::fixtures::*;
use crate::writers::{GltfBuilder, PYRAMID, SQUARE};

fn convert_numbers_to_floats(value: &mut Value) {
    match value {
        Value::Number(number) => *value = json!(number.as_f64()),
        Value::Array(items) => items.iter_mut().for_each(convert_numbers_to_floats),
        Value::Object(fields) => fields.values_mut().for_each(convert_numbers_to_floats),
        _ => {}
    }
}

#[test]
fn integer_may_have_decimal_point_or_exponent() {
    for gltf in [PYRAMID.to_gltf(), PYRAMID.to_draco_gltf(), PYRAMID.to_meshopt_gltf()] {
        let text = gltf
            .clone()
            .with(|builder| convert_numbers_to_floats(&mut builder.json))
            .to_json()
            .replace("18.0", "1.8e1");
        assert_eq!(
            get_first_mesh(&load_scene("a.gltf", text)),
            get_first_mesh(&load_scene("a.gltf", gltf.to_json()))
        );
    }
    let invalid_text = PYRAMID
        .to_gltf()
        .to_json()
        .replace("\"count\": 5", "\"count\": 5.0")
        .replace("\"mesh\": 0", "\"mesh\": \"a\"");
    assert_rejected("a.gltf", invalid_text, "string \"a\"");
}

#[test]
fn last_duplicate_key_takes_precedence() {
    let text = PYRAMID.to_gltf().to_json().replace("\"mesh\": 0", "\"mesh\": 7, \"mesh\": 0");
    assert_eq!(load_scene("a.gltf", text).triangle_count(), 6);
}

#[test]
fn meshes_without_scene_are_instantiated_once() {
    let gltf = PYRAMID
        .to_gltf()
        .with(|builder| (builder.json["nodes"], builder.json["scenes"]) = (json!([]), json!([])));
    assert_eq!(load_scene("a.glb", gltf.to_glb()).triangle_count(), 6);
}

#[test]
fn hidden_node_keeps_camera_and_disables_light() {
    let gltf = PYRAMID.to_gltf().with(|gltf| {
        gltf.push("cameras", json!({"perspective": {"yfov": 1}}));
        let node = gltf.add_light(json!({"type": "point", "name": "Bulb"}), json!({"camera": 0}));
        gltf.json["nodes"][node]["extensions"]["KHR_node_visibility"] = json!({"visible": false});
    });
    let scene = load_scene("a.glb", gltf.to_glb());
    assert_eq!(scene.cameras.len(), 1);
    assert!(scene.lamps.iter().all(|light| light.name != "Bulb"), "{:?}", scene.lamps);
}

/// Loads `SQUARE` with +u along +x and +v along -y, and returns it with its warnings. Textures 0 and 1
/// reference the same image file.
fn load_textured_square(
    material: Value,
    modify: impl FnOnce(&mut GltfBuilder),
) -> (rayscope::scene::Scene, String) {
    let (directory, mut gltf) = (TestDirectory::new(), SQUARE.to_gltf());
    directory.write_image("a.png", &[[128, 200, 230, 255]]);
    (0..2).for_each(|_| _ = gltf.add_texture(" a.png\n"));
    let uvs = gltf.add_float_accessor(&[[0.0, 1.0], [1.0, 1.0], [1.0, 0.0], [0.0, 0.0]]);
    (0..3).for_each(|set| gltf.primitive_mut()["attributes"][format!("TEXCOORD_{set}")] = uvs.into());
    gltf.primitive_mut()["attributes"]["NORMAL"] = gltf.add_float_accessor(&[[0.0, 0.0, 1.0]; 4]).into();
    gltf.json["materials"][0] = material;
    directory.load_with_warnings("a.glb", gltf.with(modify).to_glb())
}

#[test]
fn texture_on_third_uv_set_is_skipped_with_warning() {
    let [first, second, third] = [0, 1, 2].map(|set| json!({"index": 0, "texCoord": set}));
    let material = json!({"emissiveTexture": first, "normalTexture": second, "occlusionTexture": third});
    let (scene, warnings) = load_textured_square(material, |_| ());
    assert!(get_metallic_roughness(get_first_material(&scene)).occlusion_map.is_none());
    assert!(warnings.contains("more than 2 UV sets"), "{warnings}");
}

#[test]
fn images_with_same_uri_share_one_texture() {
    let (scene, _) = load_textured_square(
        json!({"normalTexture": {"index": 0}, "occlusionTexture": {"index": 1}}),
        |_| (),
    );
    let surface = get_metallic_roughness(get_first_material(&scene));
    let [normal, occlusion] = [&surface.normal_map, &surface.occlusion_map].map(|map| map.clone().unwrap());
    assert!(Arc::ptr_eq(&normal.texture, &occlusion.texture));
}

#[test]
fn zero_ior_reflects_like_white_metal() {
    let render_material = |material: Value| {
        let gltf = PYRAMID.to_gltf().with(|gltf| {
            gltf.json["materials"] = json!([material]);
            gltf.json["meshes"][0]["primitives"][0]["material"] = json!(0);
        });
        render_image(&load_scene("a.glb", gltf.to_glb()))
    };
    let dielectric = json!({
        "pbrMetallicRoughness": {"metallicFactor": 0, "roughnessFactor": 0.2},
        "extensions": {"KHR_materials_ior": {"ior": 0}},
    });
    let metal = json!({"pbrMetallicRoughness": {"metallicFactor": 1, "roughnessFactor": 0.2}});
    assert_images_match("zero ior", &render_material(dielectric), &render_material(metal));
}
