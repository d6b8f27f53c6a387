//! Exporting a model with the applied advice.

use egui::{Event, Key, Modifiers};
use serde_json::{Value, json};

use super::headless_harness::HeadlessViewer;
use super::hierarchy::{build_front_view, build_gltf};
use super::preview::{click_advice, measure_advice};
use crate::scene::AlphaMode;

/// Three stacked instances of a triangle whose material, "paint", is blended but almost opaque.
fn build_stack() -> String {
    let nodes =
        [0, 1, 2].map(|z| json!({"name": "pane", "mesh": 0, "translation": [0, 0, z], "scale": [4, 4, 4]}));
    let mut root: Value = serde_json::from_str(&build_gltf(nodes.into())).unwrap();
    root["materials"][0] = json!({"name": "paint", "alphaMode": "BLEND", "pbrMetallicRoughness": {"baseColorFactor": [1, 0, 0, 0.9], "metallicFactor": 0}});
    root.to_string()
}

fn open_with_opaque_advice() -> HeadlessViewer {
    let mut viewer = measure_advice(HeadlessViewer::start("stack.gltf", &build_stack(), build_front_view()));
    click_advice(&mut viewer, "Set alphaMode of \"paint\" to OPAQUE");
    viewer
}

fn click_and_wait(viewer: &mut HeadlessViewer, text: &str) {
    viewer.click_text(text);
    viewer.wait_until_idle();
}

fn request_quit(viewer: &mut HeadlessViewer) {
    viewer.press_shortcut(Modifiers::COMMAND, Key::Q);
    viewer.wait_until_idle();
}

#[test]
fn export_writes_applied_advice_and_names_what_gltf_cannot_hold() {
    let mut viewer = open_with_opaque_advice();
    click_advice(&mut viewer, "Disable shadow casting");
    request_quit(&mut viewer);
    assert!(viewer.has_text("Export the applied advice?"));
    click_and_wait(&mut viewer, "Export…");
    assert!(!viewer.app.documents.has_quit);
    assert!(viewer.has_text("Included: Set alphaMode"), "{:?}", viewer.collect_texts());
    assert!(viewer.has_text("Not included: Disable shadow casting"));

    click_and_wait(&mut viewer, "Export");
    assert!(viewer.has_text("From 1 to 1 triangles: 0 added."), "{:?}", viewer.collect_texts());
    assert!(viewer.has_text("in an engine that does not trim. Saves"));
    let exported = crate::formats::open(viewer.directory.path().join("stack-optimized.glb")).unwrap();
    let material =
        exported.document.as_scene().unwrap().materials.iter().find(|material| material.name == "paint");
    assert_eq!(material.unwrap().alpha_mode, AlphaMode::Opaque);
    assert_eq!(std::fs::read_to_string(viewer.directory.path().join("stack.gltf")).unwrap(), build_stack());
    request_quit(&mut viewer);
    assert!(viewer.app.documents.has_quit);
}

#[test]
fn export_refuses_its_input_and_warns_before_replacing_another_file() {
    let mut viewer = open_with_opaque_advice();
    viewer.press_shortcut(Modifiers::COMMAND | Modifiers::SHIFT, Key::E);
    viewer.wait_until_idle();
    let choose_path = |viewer: &mut HeadlessViewer, name: &str| {
        click_and_wait(viewer, "…");
        viewer.update(vec![Event::Text(viewer.directory.path().join(name).display().to_string())]);
        // The second press confirms the prompt's own warning.
        (0..2).for_each(|_| viewer.press_key(Key::Enter));
        viewer.wait_until_idle();
    };
    choose_path(&mut viewer, "stack.gltf");
    assert!(viewer.has_text("That is an input file"));
    click_and_wait(&mut viewer, "Export");
    assert_eq!(std::fs::read_to_string(viewer.directory.path().join("stack.gltf")).unwrap(), build_stack());

    let other_file = viewer.write_file("other.glb", "previous contents");
    choose_path(&mut viewer, "other.glb");
    assert!(viewer.has_text("That file exists"));
    click_and_wait(&mut viewer, "Export and replace");
    assert!(std::fs::read(other_file).unwrap().starts_with(b"glTF"));
}

#[test]
fn unexported_advice_can_be_kept_or_discarded_when_quitting() {
    let mut viewer = open_with_opaque_advice();
    for (label, expected) in [("Cancel", false), ("Discard", true)] {
        request_quit(&mut viewer);
        click_and_wait(&mut viewer, label);
        assert_eq!(viewer.app.documents.has_quit, expected, "after {label}");
    }
}
