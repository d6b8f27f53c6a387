//! Material variants, clips, point size and clipping planes in the viewer.

use egui::{Key, Modifiers, PointerButton, vec2};
use serde_json::json;

use super::build_view_options;
use super::headless_harness::HeadlessViewer;
use crate::test_support::assert_images_match;

/// One unlit point at the origin: red, or green in the variant "Grass". It is beyond the camera's far plane.
fn open_point() -> HeadlessViewer {
    let materials = [[1, 0, 0, 1], [0, 1, 0, 1]]
        .map(|color| json!({"pbrMetallicRoughness": {"baseColorFactor": color}, "extensions": {"KHR_materials_unlit": {}}}));
    let extensions = json!({"KHR_materials_variants": {"mappings": [{"material": 1, "variants": [0]}]}});
    let gltf = json!({
        "asset": {"version": "2.0"},
        "accessors": [{"componentType": 5126, "count": 1, "type": "VEC3"}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "mode": 0, "material": 0, "extensions": extensions}]}],
        "materials": materials,
        "cameras": [{"name": "Short", "perspective": {"yfov": 0.5, "znear": 0.001, "zfar": 0.02}}],
        "nodes": [{"mesh": 0}, {"camera": 0, "translation": [0, 0, 0.05]}],
        "extensions": {"KHR_materials_variants": {"variants": [{"name": "Grass"}]}},
    });
    let mut viewer = HeadlessViewer::start("point.gltf", &gltf.to_string(), build_view_options(1));
    viewer.resize([160, 160]);
    viewer.wait_until_idle();
    viewer.resize([480, 440]);
    viewer.press_key(Key::Tab);
    viewer
}

fn get_center_color(viewer: &mut HeadlessViewer) -> [u8; 4] {
    viewer.wait_until_idle();
    let image = viewer.image();
    image[(image.width() / 2, image.height() / 2)].0
}

#[test]
fn variant_list_switches_materials_and_is_part_of_copied_view() {
    let mut viewer = open_point();
    viewer.click_text("Model");
    for (label, expected) in
        [("Grass", [0, 255, 0, 255]), ("Default", [255, 0, 0, 255]), ("Grass", [0, 255, 0, 255])]
    {
        viewer.click_text(label);
        assert_eq!(get_center_color(&mut viewer), expected, "after {label}");
    }
    assert!(viewer.has_text("Point size"));
    assert!(!viewer.has_text("Line width"));
    let copied_image = viewer.render_copied_view();
    assert_images_match("variant", viewer.image(), &copied_image);
}

#[test]
fn orbiting_removes_clipping_planes_and_reset_restores_them() {
    let mut viewer = open_point();
    ["Camera", "Short"].into_iter().for_each(|label| viewer.click_text(label));
    let background = get_center_color(&mut viewer);
    assert_ne!(background, [255, 0, 0, 255]);
    viewer.drag(PointerButton::Primary, Modifiers::NONE, vec2(20.0, 0.0));
    assert_eq!(get_center_color(&mut viewer), [255, 0, 0, 255]);
    viewer.press_key(Key::Home);
    assert_eq!(get_center_color(&mut viewer), background);
}

#[test]
fn click_selects_point_unless_it_is_clipped() {
    for (labels, expected_is_selected) in [(&[][..], true), (&["Camera", "Short"], false)] {
        let mut viewer = open_point();
        labels.iter().for_each(|label| viewer.click_text(label));
        viewer.wait_until_idle();
        viewer.click_at(viewer.canvas_center());
        viewer.wait_until_idle();
        assert_eq!(viewer.collect_texts().contains(&"Points"), expected_is_selected, "after {labels:?}");
    }
}

#[test]
fn frame_all_uses_selected_clip() {
    // Each clip has one keyframe, which puts the point at x = 0 or at x = 10.
    let clips = [0, 2].map(|output| {
        let channel = json!({"sampler": 0, "target": {"node": 0, "path": "translation"}});
        json!({"samplers": [{"input": 1, "output": output}], "channels": [channel]})
    });
    let gltf = json!({
        "asset": {"version": "2.0"},
        "buffers": [{"byteLength": 12, "uri": "data:application/octet-stream;base64,AAAgQQAAAAAAAAAA"}],
        "bufferViews": [{"buffer": 0, "byteLength": 12}],
        "accessors": [
            {"componentType": 5126, "count": 1, "type": "VEC3"},
            {"componentType": 5126, "count": 1, "type": "SCALAR"},
            {"componentType": 5126, "count": 1, "type": "VEC3", "bufferView": 0},
        ],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "mode": 0}]}],
        "nodes": [{"mesh": 0}],
        "animations": clips,
    });
    let mut view = build_view_options(1);
    view.setup.animation = Some("2".into());
    let mut viewer = HeadlessViewer::start("point.gltf", &gltf.to_string(), view);
    viewer.resize([160, 160]);
    viewer.wait_until_idle();
    viewer.press_key(Key::Period);
    viewer.wait_until_idle();
    let look_at = viewer.build_view_options().look_at.unwrap();
    assert!(look_at.abs_diff_eq(glam::DVec3::X * 10.0, 1e-3), "{look_at}");
}
