//! Accepted advice in an export, compared with a file that is written with the same change.

use std::collections::BTreeSet;

use rayscope::formats;
use rayscope::optimize::{ExportOptions, Optimization, export_glb};
use serde_json::json;

use super::fixtures::*;
use crate::common::assert_images_match;
use crate::fixtures::unwrap_scene;
use crate::writers::GltfBuilder;

/// Material, object and light 0 are "Leaf", "Crown" and "Bulb".
pub fn create_lit_cards() -> GltfBuilder {
    create_deforming_cards().with(|gltf| {
        add_wall(gltf);
        gltf.add_light(json!({"type": "point", "name": "Bulb"}), json!({"translation": [1, 1, 2]}));
        gltf.add_root_node(
            json!({"translation": [-2, 0, 2], "extensions": {"KHR_lights_punctual": {"light": 0}}}),
        );
        gltf.json["extensionsUsed"] = json!(["KHR_lights_punctual"]);
    })
}

pub fn list_optimizations() -> [(Optimization, GltfEdit); 4] {
    [
        (Optimization::MakeOpaque { material: 0 }, |gltf| {
            gltf.json["materials"][0]["alphaMode"] = json!("OPAQUE")
        }),
        (Optimization::UseAlphaMask { material: 0 }, |gltf| {
            gltf.json["materials"][0]["alphaCutoff"] = json!(0.5)
        }),
        (Optimization::RemoveObjects { objects: BTreeSet::from([0]) }, |gltf| {
            gltf.json["scenes"][0]["nodes"] = json!([3, 4, 5])
        }),
        (Optimization::RemoveLight { light_index: 0 }, |gltf| gltf.json["nodes"][4] = json!({})),
    ]
}

#[test]
fn optimization_equals_edited_source() {
    let directory = create_directory();
    // This cutoff hides the cards.
    let gltf = create_lit_cards().with(|gltf| gltf.json["materials"][0]["alphaCutoff"] = json!(1.5));
    for (optimization, modify) in list_optimizations() {
        let name = optimization.kind();
        let source = if name == "cut-alpha" { gltf.clone() } else { create_lit_cards() };
        let options = ExportOptions { optimizations: vec![optimization], ..ExportOptions::default() };
        let exported = export_file(&write_gltf(&directory, &source), &directory, &options);
        let mut view = create_front_view();
        view.setup.light_scale = Some(10.0);
        let expected = render_file(&write_gltf(&directory, &source.with(modify)), &view);
        assert_images_match(name, &render_file(&exported.path, &view), &expected);
    }
}

#[test]
fn removed_object_keeps_its_node_and_frees_its_data() {
    let directory = create_directory();
    let optimizations = vec![Optimization::RemoveObjects { objects: BTreeSet::from([0]) }];
    let options = ExportOptions { optimizations, ..ExportOptions::default() };
    let exported = export_file(&write_gltf(&directory, &create_lit_cards()), &directory, &options);
    assert_eq!(exported.gltf.json["nodes"][0], json!({"name": "Crown"}));
    assert_eq!(exported.export.statistics.triangles_after, 2);
    let positions: &[u8] = bytemuck::cast_slice(&CARDS.positions[..2]);
    assert!(!exported.gltf.binary.windows(positions.len()).any(|bytes| bytes == positions));
}

#[test]
fn optimization_that_file_cannot_hold_is_rejected() {
    let directory = create_directory();
    let path = write_gltf(&directory, &create_cards());
    let scene = unwrap_scene(formats::open(&path).unwrap());
    for (optimization, expected) in [
        (Optimization::DisableShadows { objects: BTreeSet::from([0]) }, "glTF has no shadow flag"),
        (Optimization::SetMaxDepth(2), "it is a render setting"),
        (Optimization::MakeOpaque { material: 9 }, "material index is out of range"),
        // The studio's key light.
        (Optimization::RemoveLight { light_index: 0 }, "the file does not define the light"),
    ] {
        let options = ExportOptions { optimizations: vec![optimization], ..ExportOptions::default() };
        let message = export_glb(&path, &scene, &options).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}
