//! Errors and warnings persist until their causes are resolved.

use egui::{Key, Modifiers};

use super::headless_harness::HeadlessViewer;
use super::{TWO_SPHERES_WORLD, build_view_options};
use crate::render::ViewOptions;

fn save_as(viewer: &mut HeadlessViewer, name: &str) {
    viewer.press_shortcut(Modifiers::COMMAND, Key::S);
    viewer.submit_path(&viewer.directory.path().join(name));
}

#[test]
fn success_clears_error_of_same_topic_only() {
    let mut viewer = HeadlessViewer::open("spheres.world", TWO_SPHERES_WORLD);
    viewer.write_file("spheres.world", "World.Spere");
    viewer.wait_until("the error shows", |viewer| viewer.has_text("has errors"));
    save_as(&mut viewer, "missing/saved.png");
    assert!(viewer.has_text("Nothing was saved"));
    save_as(&mut viewer, "saved.png");
    assert!(!viewer.has_text("Nothing was saved"));
    assert!(viewer.has_text("has errors"));
    viewer.write_file("spheres.world", TWO_SPHERES_WORLD);
    viewer.wait_until("no error is left", |viewer| viewer.app.active_diagnostic().is_none());
}

#[test]
fn setup_error_clears_after_next_successful_setup() {
    let mut view = build_view_options(1);
    view.setup.environment = Some("missing.hdr".into());
    let mut viewer = HeadlessViewer::start("model.obj", super::scene_setup::RED_QUAD_OBJ, view);
    viewer.resize([1000, 640]);
    viewer.press_key(Key::Tab);
    viewer.wait_until_idle();
    assert!(viewer.has_text("cannot read missing.hdr"));
    assert!(viewer.build_view_options().setup.environment.is_none());
    ["Background", "No ground", "Ground plane"].into_iter().for_each(|text| viewer.click_text(text));
    viewer.wait_until_idle();
    assert_eq!(viewer.app.active_diagnostic(), None);
}

#[test]
fn unused_option_warning_applies_only_to_initial_file() {
    let mut viewer = HeadlessViewer::start(
        "spheres.world",
        TWO_SPHERES_WORLD,
        ViewOptions { trace: true, ..build_view_options(1) },
    );
    viewer.wait_until("the warning shows", |viewer| viewer.has_text("--trace has no effect"));
    viewer.drop_file(viewer.write_file("other.world", TWO_SPHERES_WORLD));
    viewer.wait_until("the warning is cleared", |viewer| viewer.app.active_diagnostic().is_none());
}
