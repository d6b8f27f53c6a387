//! The node tree of a glTF file.

use egui::{Event, Key, vec2};
use serde_json::{Value, json};

use super::headless_harness::HeadlessViewer;
use super::{GREEN, RED, build_view_options};
use crate::render::ViewOptions;

const RENDER_SCALE: f32 = 0.125;
/// From the left edge of a row's text, in points.
const CHECKBOX_DISTANCE: f32 = 19.0;
const EXPANDER_DISTANCE: f32 = 37.0;

/// Mesh 0 is an unlit red triangle with its apex at (0, 1, 0) and its base from (-1, -1, 0) to (1, -1, 0). Mesh 1 is
/// a green one, and mesh 2 a thin-walled glass one.
pub(crate) fn build_gltf(nodes: Value) -> String {
    let build_unlit = |name, color: [u8; 4]| json!({"name": name, "pbrMetallicRoughness": {"baseColorFactor": color}, "extensions": {"KHR_materials_unlit": {}}});
    let glass = json!({"extensions": {"KHR_materials_transmission": {"transmissionFactor": 1}},
        "pbrMetallicRoughness": {"metallicFactor": 0, "roughnessFactor": 0}});
    let meshes = [0, 1, 2]
        .map(|material| json!({"primitives": [{"attributes": {"POSITION": 0}, "material": material}]}));
    let root = json!({
        "asset": {"version": "2.0"},
        "extensionsUsed": ["KHR_mesh_quantization"],
        "buffers": [{"byteLength": 12, "uri": "data:,%FF%FF%00%00%01%FF%00%00%00%01%00%00"}],
        "bufferViews": [{"buffer": 0, "byteLength": 12, "byteStride": 4}],
        "accessors": [{"bufferView": 0, "componentType": 5120, "count": 3, "type": "VEC3"}],
        "materials": [build_unlit("paint", [1, 0, 0, 1]), build_unlit("rubber", [0, 1, 0, 1]), glass],
        "meshes": meshes,
        "nodes": nodes,
    });
    root.to_string()
}

/// Looks along -z at the origin, with a view that is 10 units high.
pub(crate) fn build_front_view() -> ViewOptions {
    let (eye, look_at) = (Some(glam::DVec3::Z * 10.0), Some(glam::DVec3::ZERO));
    ViewOptions { eye, look_at, ortho: Some(10.0), ..build_view_options(1) }
}

/// The position in the window of the point (`x`, `y`, 0) in the front view.
pub(crate) fn locate_point(viewer: &HeadlessViewer, x: f32, y: f32) -> egui::Pos2 {
    viewer.canvas_center() + vec2(x, -y) * viewer.app.canvas_rect().height() / 10.0
}

/// Both wheels have the same name and mesh, so they are one object.
fn build_two_vehicles() -> Vec<Value> {
    vec![
        json!({"name": "car", "translation": [-2, 0, 0], "children": [1, 2, 6]}),
        json!({"name": "body", "mesh": 0, "translation": [0, 2, 0]}),
        json!({"name": "wheel", "mesh": 1, "translation": [0, -2, 0]}),
        json!({"name": "cart", "translation": [2, 0, 0], "children": [4]}),
        json!({"name": "axle", "children": [5]}),
        json!({"name": "wheel", "mesh": 1, "translation": [0, -2, 0]}),
        json!({"name": "joint"}),
    ]
}

fn open_with_panel(nodes: Vec<Value>) -> HeadlessViewer {
    let mut viewer = HeadlessViewer::start("model.gltf", &build_gltf(nodes.into()), build_front_view());
    viewer.size = [640, 440];
    viewer.app.state.view.render_scale = Some(RENDER_SCALE);
    viewer.wait_until("the model shows", |viewer| viewer.app.viewport_image().displayed.is_some());
    viewer.press_key(Key::Tab);
    viewer.wait_until_idle();
    viewer
}

/// For the body, the car's wheel and the cart's wheel.
fn detect_visible_parts(viewer: &mut HeadlessViewer) -> [bool; 3] {
    viewer.wait_until_idle();
    [(-2.0, 2.0, RED), (-2.0, -2.0, GREEN), (2.0, -2.0, GREEN)].map(|(x, y, color)| {
        let pixel = (locate_point(viewer, x, y) - viewer.app.canvas_rect().min) * RENDER_SCALE;
        viewer.image()[(pixel.x as u32, pixel.y as u32)].0[..3] == color
    })
}

fn click_beside_text(viewer: &mut HeadlessViewer, text: &str, distance: f32) {
    viewer.click_at(viewer.find_text_rect(text).left_center() - vec2(distance, 0.0));
}

#[test]
fn hiding_and_isolating_apply_to_subtree() {
    let mut viewer = open_with_panel(build_two_vehicles());
    assert!(!viewer.has_text("joint"));
    click_beside_text(&mut viewer, "car", CHECKBOX_DISTANCE);
    assert_eq!(detect_visible_parts(&mut viewer), [false, false, true]);
    assert!(viewer.has_text("2 of 3 objects hidden"));
    viewer.click_text("car");
    viewer.press_key(Key::I);
    assert_eq!(detect_visible_parts(&mut viewer), [true, true, false]);
    click_beside_text(&mut viewer, "axle", CHECKBOX_DISTANCE);
    viewer.press_key(Key::Delete);
    assert_eq!(detect_visible_parts(&mut viewer), [false, false, true]);
}

#[test]
fn selection_shows_triangles_and_materials_of_subtree() {
    let mut viewer = open_with_panel(build_two_vehicles());
    for (name, expected) in [
        ("car", &["Triangles", "2", "Materials", "paint", "rubber"][..]),
        ("cart", &["Triangles", "1", "Material", "rubber"]),
    ] {
        viewer.click_text(name);
        let texts = Vec::from_iter(viewer.collect_texts().into_iter().filter(|text| !text.is_empty()));
        assert!(texts.windows(expected.len()).any(|window| window == expected), "{texts:?}");
    }
}

#[test]
fn click_in_image_reveals_row_of_collapsed_node() {
    let mut viewer = open_with_panel(build_two_vehicles());
    // Hiding the body changes the instance indices of the rendered scene.
    click_beside_text(&mut viewer, "body", CHECKBOX_DISTANCE);
    ["car", "cart"].into_iter().for_each(|name| click_beside_text(&mut viewer, name, EXPANDER_DISTANCE));
    viewer.wait_until_idle();
    assert!(!viewer.has_text("wheel"));
    viewer.click_at(locate_point(&viewer, 2.0, -2.0));
    viewer.wait_until("the row shows", |viewer| viewer.has_text("wheel"));
    assert!(viewer.has_text("axle"));
    assert!(!viewer.has_text("body"));
    viewer.press_key(Key::Delete);
    assert_eq!(detect_visible_parts(&mut viewer), [false, true, false]);
}

#[test]
fn hidden_node_stays_hidden_after_reload_reorders_nodes() {
    let mut nodes = build_two_vehicles();
    let mut viewer = open_with_panel(nodes.clone());
    click_beside_text(&mut viewer, "cart", CHECKBOX_DISTANCE);
    nodes.swap(0, 3);
    viewer.write_file("model.gltf", &build_gltf(nodes.into()));
    viewer.wait_until("the file is reloaded", |viewer| viewer.has_text("Reloaded"));
    assert_eq!(detect_visible_parts(&mut viewer), [true, true, false]);
}

#[test]
fn search_in_large_tree_shows_matches_with_ancestors() {
    let build_group = |group: usize| {
        let children = Vec::from_iter(100 * group + 1..100 * (group + 1));
        let leaves = children
            .clone()
            .into_iter()
            .map(|index| json!({"name": format!("bolt {index}"), "mesh": 0, "scale": [0, 0, 0]}));
        [json!({"name": format!("group {group}"), "children": children})].into_iter().chain(leaves)
    };
    let mut viewer = open_with_panel((0..50).flat_map(build_group).collect());
    assert!(viewer.has_text("group 1"));
    assert!(!viewer.has_text("group 49"));
    assert!(!viewer.has_text("bolt"));
    viewer.click_text("Search 4,950 objects");
    viewer.update(vec![Event::Text("BOLT 4321".into())]);
    viewer.update(Vec::new());
    let is_row = |text: &&str| text.starts_with("group") || text.starts_with("bolt");
    assert_eq!(Vec::from_iter(viewer.collect_texts().into_iter().filter(is_row)), ["group 43", "bolt 4321"]);
}
