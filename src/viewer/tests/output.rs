//! The render dialog, the transparent background and focusing.

use std::path::PathBuf;

use egui::{Event, Key, Modifiers};

use super::build_view_options;
use super::headless_harness::HeadlessViewer;
use crate::frame::Background;
use crate::render::{SceneSetupOptions, ViewOptions};
use crate::test_support::render_on_cpu;

/// The ball's nearest point is 4 from the camera.
const BALL_WORLD: &str = "World.Observer <0 -5 0> World.LookAt <0 0 0> World.Ambient (1 1 1)
    World.Surface 1 0 0 1 0 1 1 (1 0 0) World.Sphere <0 0 0> 1";
const TRIANGLE_OBJ: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";

/// Keeps the viewport's image small.
fn open_viewer(name: &str, text: &str, view: ViewOptions) -> HeadlessViewer {
    let mut viewer = HeadlessViewer::start(name, text, view);
    viewer.app.state.view.render_scale = Some(0.05);
    viewer.wait_until_idle();
    viewer
}

fn open_dialog(viewer: &mut HeadlessViewer) {
    viewer.press_shortcut(Modifiers::COMMAND, Key::E);
    viewer.wait_until("the dialog opens", |viewer| viewer.has_text("Output file"));
}

fn choose_output(viewer: &mut HeadlessViewer, name: &str) -> PathBuf {
    let path = viewer.directory.path().join(name);
    viewer.click_text("…");
    viewer.update(vec![Event::Text(path.display().to_string())]);
    viewer.press_key(Key::Enter);
    viewer.update(Vec::new());
    path
}

/// Starts a render that takes seconds, while the window stays at one sample per pixel.
fn start_long_render(viewer: &mut HeadlessViewer) {
    open_dialog(viewer);
    viewer.click_text("4K");
    viewer.click_text("Render");
    assert!(viewer.has_text("Cancel"));
}

#[test]
fn dialog_writes_same_image_as_command_line_and_warns_before_replacing_it() {
    let mut view = ViewOptions {
        size: Some([32, 24]),
        background: Some(Background::Transparent),
        aperture: Some(0.1),
        setup: SceneSetupOptions { exposure: Some(-1.0), shadow_catcher: true, ..Default::default() },
        ..build_view_options(3)
    };
    let mut viewer = open_viewer("a.obj", TRIANGLE_OBJ, view.clone());
    assert_eq!(viewer.app.viewport_image().to_frame().map(|frame| frame.has_alpha).ok(), Some(true));
    open_dialog(&mut viewer);
    viewer.click_text("Render");
    viewer.wait_until("the image is saved", |viewer| viewer.has_text("Render and replace"));
    viewer.wait_until("the toast appears", |viewer| viewer.has_text("Saved"));

    let document = view.open(viewer.directory.path().join("a.obj")).unwrap().document;
    let expected = render_on_cpu(&view.subject(&document), &view.settings(&document, 1)).picture;
    assert_eq!(image::open(viewer.directory.path().join("a.png")).unwrap().into_rgba8(), expected);

    let path = choose_output(&mut viewer, "a.jpg");
    viewer.click_text("Render");
    assert!(viewer.app.active_diagnostic().unwrap().contains("JPEG has no alpha channel"));
    assert!(!path.exists());
}

#[test]
fn quitting_during_render_asks_and_canceling_writes_nothing() {
    let mut viewer = open_viewer("a.world", BALL_WORLD, build_view_options(1));
    start_long_render(&mut viewer);
    viewer.press_shortcut(Modifiers::COMMAND, Key::Q);
    viewer.click_text("Stay");
    assert!(!viewer.app.documents.has_quit);
    viewer.click_text("Cancel");
    viewer.press_shortcut(Modifiers::COMMAND, Key::Q);
    assert!(viewer.app.documents.has_quit);
    drop(viewer.app);
    assert!(!viewer.directory.path().join("a.png").exists());
}

#[test]
fn image_is_kept_if_its_directory_disappears() {
    let view = ViewOptions { size: Some([320, 240]), ..build_view_options(4) };
    let mut viewer = open_viewer("a.world", BALL_WORLD, view);
    let output_directory = viewer.directory.path().join("output");
    std::fs::create_dir(&output_directory).unwrap();
    open_dialog(&mut viewer);
    choose_output(&mut viewer, "output/a.png");
    viewer.click_text("Render");
    std::fs::remove_dir_all(&output_directory).unwrap();
    viewer.wait_until("saving fails", |viewer| viewer.has_text("The image is kept"));
    viewer.press_key(Key::Escape);
    let path = choose_output(&mut viewer, "b.png");
    viewer.click_text("Save");
    viewer.wait_until("the image is saved", |viewer| viewer.has_text("Saved"));
    assert_eq!(image::image_dimensions(path).unwrap(), (320, 240));
}

#[test]
fn picking_focuses_on_clicked_surface() {
    let mut viewer = open_viewer("a.world", BALL_WORLD, build_view_options(1));
    viewer.press_key(Key::Tab);
    viewer.click_text("Objects");
    viewer.click_text("Camera");
    viewer.click_text("Pick");
    viewer.click_at(viewer.canvas_center());
    viewer.wait_until("the focus is set", |viewer| viewer.build_view_options().focus_distance.is_some());
    let view = viewer.build_view_options();
    assert!((view.focus_distance.unwrap() - 4.0).abs() < 0.01, "{:?}", view.focus_distance);
    assert!(view.aperture > Some(0.0));
}
