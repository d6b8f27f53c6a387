//! `KHR_materials_variants`.

use std::sync::Arc;

use rayscope::render::{SceneSetup, ViewOptions};
use rayscope::scene::Scene;
use serde_json::json;

use crate::common::assert_images_match;
use crate::fixtures::*;
use crate::writers::{GltfBuilder, SQUARE};

/// Two squares share material 0. The first becomes material 1 in "Red", and material 2 in "Striped", which reads
/// another UV set.
fn create_gltf(directory: &TestDirectory) -> GltfBuilder {
    directory.write_image("a.png", &[[255, 0, 0, 255], [0, 0, 255, 255]]);
    SQUARE.to_gltf().with(|gltf| {
        gltf.add_texture("a.png");
        let uvs = [[0.0, 1.0], [1.0, 1.0], [1.0, 0.0], [0.0, 0.0]];
        gltf.primitive_mut()["attributes"]["TEXCOORD_0"] = gltf.add_float_accessor(&uvs).into();
        gltf.primitive_mut()["attributes"]["TEXCOORD_1"] = gltf.add_float_accessor(&uvs.map(|[u, v]| [v, u])).into();
        gltf.json["materials"] = json!([
            {"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}},
            {"pbrMetallicRoughness": {"baseColorFactor": [1, 0, 0, 1]}},
            {"pbrMetallicRoughness": {"baseColorTexture": {"index": 0, "texCoord": 1}}},
        ]);
        let mesh = gltf.push("meshes", gltf.json["meshes"][0].clone());
        gltf.add_root_node(json!({"mesh": mesh, "translation": [2, 0, 0]}));
        let mappings = json!([{"material": 1, "variants": [0]}, {"material": 2, "variants": [1]}]);
        gltf.primitive_mut()["extensions"] = json!({"KHR_materials_variants": {"mappings": mappings}});
        gltf.json["extensions"] = json!({"KHR_materials_variants": {"variants": [{"name": "Red"}, {"name": "Striped"}, {"name": "Plain"}]}});
        gltf.json["extensionsUsed"] = json!(["KHR_materials_variants"]);
    })
}

fn select_variant(scene: &Scene, name: Option<&str>) -> Result<Scene, String> {
    let mut view = ViewOptions::default();
    view.setup.variant = name.map(String::from);
    SceneSetup::default().apply(scene, &view).map_err(|error| format!("{error:?}"))
}

#[test]
fn variant_renders_like_file_with_its_materials_and_shares_geometry() {
    let directory = TestDirectory::new();
    let scene = directory.load_scene("a.glb", create_gltf(&directory).to_glb());
    for (name, material) in [(None, 0), (Some("red"), 1), (Some("2"), 2), (Some("Plain"), 0)] {
        let mut plain = create_gltf(&directory);
        (plain.primitive_mut()["material"], plain.primitive_mut()["extensions"]) =
            (json!(material), json!({}));
        let expected = select_variant(&directory.load_scene("plain.glb", plain.to_glb()), None).unwrap();
        let selected = select_variant(&scene, name).unwrap();
        assert_images_match(&format!("variant {name:?}"), &render_image(&selected), &render_image(&expected));
        assert!(Arc::ptr_eq(&selected.geometries[0], &scene.geometries[0]));
    }
}

#[test]
fn world_scene_has_variants_of_its_models() {
    let directory = TestDirectory::new();
    directory.write_file("a.glb", create_gltf(&directory).to_glb());
    let scene = directory.load_scene(
        "a.world",
        "World.Sun <1 1 1> (1 1 1) World.Sphere <0 0 9> 1 World.Model \"a.glb\" <0 0 0>",
    );
    let selected = select_variant(&scene, Some("Red")).unwrap();
    let mut parts = selected.geometries.iter().flat_map(|geometry| &geometry.parts);
    let first_square = parts.find(|part| part.shape.as_mesh().is_some()).unwrap();
    assert_eq!(selected.materials[first_square.material].name, "Material 1");
}

#[test]
fn variant_names_in_a_world_ignore_case() {
    let directory = TestDirectory::new();
    let mut gltf = create_gltf(&directory);
    directory.write_file("a.glb", gltf.to_glb());
    gltf.json["extensions"]["KHR_materials_variants"]["variants"][0]["name"] = json!("RED");
    directory.write_file("b.glb", gltf.to_glb());
    let text = r#"World.Model "a.glb" <0 0 0> World.Model "b.glb" <0 0 0>"#;
    let selected = select_variant(&directory.load_with_warnings("a.world", text).0, Some("RED")).unwrap();
    assert_eq!(selected.materials.iter().filter(|material| material.name == "Material 1").count(), 2);
}

#[test]
fn unknown_variant_error_suggests_or_lists_names() {
    let directory = TestDirectory::new();
    let scene = directory.load_scene("a.glb", create_gltf(&directory).to_glb());
    for (name, expected) in
        [("Stripd", r#"did you mean \"Striped\""#), ("4", r#"\"Red\", \"Striped\", \"Plain\""#)]
    {
        let error = select_variant(&scene, Some(name)).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn mapping_out_of_range_is_ignored_with_warning() {
    for (mapping, expected) in [
        (json!({"material": 3, "variants": [0]}), "mesh 0: material 3 is out of range"),
        (json!({"material": 0, "variants": [3]}), "mesh 0: variant 3 is out of range"),
    ] {
        let directory = TestDirectory::new();
        let mut gltf = create_gltf(&directory);
        gltf.primitive_mut()["extensions"]["KHR_materials_variants"]["mappings"][0] = mapping;
        let (scene, warnings) = directory.load_with_warnings("a.glb", gltf.to_glb());
        assert!(warnings.contains(expected), "{warnings}");
        assert_eq!(
            Vec::from_iter(scene.variants.iter().map(|variant| variant.replacements.len())),
            [0, 1, 0]
        );
    }
}
