//! Pointer input and animation time in a scene.

use egui::{Event, Key, Modifiers, MouseWheelSource, MouseWheelUnit, PointerButton, TouchPhase, vec2};
use glam::Vec3;

use super::headless_harness::{HeadlessViewer, build_button_event};
use super::{GREEN, TWO_SPHERES_WORLD, build_view_options};

const INITIAL_EYE: Vec3 = Vec3::new(0.0, -10.0, 0.0);

fn build_scroll_event(unit: MouseWheelUnit, amount: f32) -> Event {
    let (phase, source) = (TouchPhase::Move, MouseWheelSource::Unknown);
    Event::MouseWheel { unit, delta: vec2(0.0, amount), phase, source, modifiers: Modifiers::NONE }
}

#[test]
fn drag_orbits_and_home_key_resets_camera() {
    let mut viewer = HeadlessViewer::open("spheres.world", TWO_SPHERES_WORLD);
    viewer.drag(PointerButton::Primary, Modifiers::NONE, vec2(80.0, 40.0));
    let eye = viewer.build_view_options().eye.unwrap();
    assert!(eye.x < -1.0, "{eye}");
    assert!(eye.z > 1.0, "{eye}");
    assert!((eye.length() - 10.0).abs() < 1e-4, "{eye}");
    viewer.press_key(Key::Home);
    assert_eq!(viewer.build_view_options().eye, Some(INITIAL_EYE.as_dvec3()));
}

#[test]
fn middle_drag_and_shift_drag_pan_equally() {
    let [middle_drag_view, shift_drag_view] =
        [(PointerButton::Middle, Modifiers::NONE), (PointerButton::Primary, Modifiers::SHIFT)].map(
            |(button, modifiers)| {
                let mut viewer = HeadlessViewer::open("spheres.world", TWO_SPHERES_WORLD);
                viewer.drag(button, modifiers, vec2(50.0, 0.0));
                viewer.build_view_options()
            },
        );
    assert_eq!(middle_drag_view, shift_drag_view);
    assert!(middle_drag_view.look_at.unwrap().x < -0.5);
    assert_eq!(middle_drag_view.eye.unwrap() - middle_drag_view.look_at.unwrap(), INITIAL_EYE.as_dvec3());
}

#[test]
fn wheel_trackpad_scroll_and_pinch_zoom() {
    let mut viewer = HeadlessViewer::open("spheres.world", TWO_SPHERES_WORLD);
    viewer.update(vec![Event::PointerMoved(viewer.canvas_center())]);
    for event in [
        build_scroll_event(MouseWheelUnit::Line, 1.0),
        build_scroll_event(MouseWheelUnit::Point, 30.0),
        Event::Zoom(1.1),
    ] {
        let before = viewer.build_view_options().eye.unwrap().length();
        viewer.update(vec![event]);
        assert!((0.8..0.95).contains(&(viewer.build_view_options().eye.unwrap().length() / before)));
    }
}

#[test]
fn double_click_recenters_on_surface_under_pointer() {
    let mut viewer = HeadlessViewer::open("spheres.world", TWO_SPHERES_WORLD);
    let green_sphere_position = viewer.canvas_center() + vec2(100.0, 0.0);
    viewer.click_at(green_sphere_position);
    viewer.click_at(green_sphere_position);
    viewer.wait_until("the view is recentered", |viewer| {
        viewer.build_view_options().look_at != Some(glam::DVec3::ZERO)
    });
    assert!(
        (viewer.build_view_options().look_at.unwrap().as_vec3().distance(Vec3::X * 2.0) - 1.0).abs() < 1e-3
    );
    viewer.wait_until_idle();
    assert_eq!(viewer.image()[(320, 180)].0[..3], GREEN);
}

#[test]
fn space_toggles_animation_playback() {
    let mut viewer = HeadlessViewer::start(
        "day.world",
        &format!("{TWO_SPHERES_WORLD}World.Sky <0 -1 1> 9 World.Day 10"),
        build_view_options(1),
    );
    viewer.size = [200, 150];
    viewer.wait_until_idle();
    let initial_image = viewer.image().clone();
    viewer.press_key(Key::Space);
    (0..120).for_each(|_| _ = viewer.update(Vec::new()));
    viewer.press_key(Key::Space);
    viewer.wait_until_idle();
    assert!(
        (viewer.build_view_options().time.unwrap() - 2.0).abs() < 0.1,
        "{:?}",
        viewer.build_view_options().time
    );
    assert_ne!(&initial_image, viewer.image());
}

#[test]
#[cfg(unix)]
fn copied_view_is_shell_quoted_and_reproduces_frame() {
    let mut viewer = HeadlessViewer::open("it's $a sphere.world", TWO_SPHERES_WORLD);
    viewer.drag(PointerButton::Primary, Modifiers::NONE, vec2(-70.0, 30.0));
    for key in [Key::W, Key::O, Key::W] {
        viewer.hold_key(key, key, 10);
    }
    viewer.wait_until_idle();
    let rendered = viewer.render_copied_view();
    assert!(viewer.clipboard.contains("--ortho"), "{}", viewer.clipboard);
    crate::test_support::assert_images_match("copied view", &rendered, viewer.image());
}

/// The clip "Nudge" is the first half of "Slide".
const SLIDING_TRIANGLE: &str = r#"{"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
    "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
    "animations": [
        {"name": "Slide", "channels": [{"sampler": 0, "target": {"node": 0, "path": "translation"}}],
            "samplers": [{"input": 1, "output": 0}]},
        {"name": "Nudge", "channels": [{"sampler": 0, "target": {"node": 0, "path": "translation"}}],
            "samplers": [{"input": 2, "output": 0}]}],
    "accessors": [
        {"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3", "min": [0, 0, 0], "max": [1, 1, 0]},
        {"bufferView": 0, "byteOffset": 36, "componentType": 5126, "count": 3, "type": "SCALAR", "min": [0], "max": [2]},
        {"bufferView": 0, "byteOffset": 36, "componentType": 5126, "count": 2, "type": "SCALAR", "min": [0], "max": [1]}],
    "bufferViews": [{"buffer": 0, "byteLength": 48}],
    "buffers": [{"byteLength": 48, "uri": "data:application/octet-stream;base64,AAAAAAAAAAAAAAAAAACAPwAAAAAAAAAAAAAAAAAAgD8AAAAAAAAAAAAAgD8AAABA"}]}"#;

#[test]
fn clip_list_selects_a_clip_that_the_view_options_keep() {
    let mut viewer = HeadlessViewer::open("slide.gltf", SLIDING_TRIANGLE);
    viewer.click_text("Slide");
    viewer.click_text("Nudge");
    viewer.wait_until("the timeline has the clip's duration", |viewer| viewer.has_text("0.00 of 1.00 s"));
    assert_eq!(viewer.build_view_options().setup.animation.as_deref(), Some("Nudge"));
}

#[test]
fn timeline_click_within_one_update_sets_time() {
    let mut viewer = HeadlessViewer::open("slide.gltf", SLIDING_TRIANGLE);
    let endpoints =
        [viewer.find_text_rect("Play").right_center(), viewer.find_text_rect("0.00 of 2.00 s").left_center()];
    let midpoint = endpoints[0].lerp(endpoints[1], 0.5);
    let build_event =
        |pressed| build_button_event(midpoint, PointerButton::Primary, Modifiers::NONE, pressed);
    viewer.update(vec![egui::Event::PointerMoved(midpoint), build_event(true), build_event(false)]);
    viewer.update(Vec::new());
    assert!(
        viewer.build_view_options().time.is_some_and(|time| (0.85..1.15).contains(&time)),
        "{:?}",
        viewer.build_view_options().time
    );
}

#[test]
#[cfg(unix)]
fn copied_setup_options_are_valid_cli_arguments() {
    let mut viewer = HeadlessViewer::open(
        "wedge.obj",
        "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 2\nf 1 2 3\nf 1 2 4\nf 1 3 4\nf 2 3 4\n",
    );
    viewer.size = [480, 640];
    viewer.press_key(Key::Tab);
    for text in [
        "Objects",
        "Rendering",
        "trimmed",
        "in-traversal",
        "Background",
        "No ground",
        "Ground plane",
        "Model",
        "-z",
    ] {
        viewer.click_text(text);
    }
    viewer.wait_until_idle();
    assert_eq!(viewer.build_view_options().up, Some(Vec3::NEG_Z));
    let rendered = viewer.render_copied_view();
    crate::test_support::assert_images_match("copied setup", &rendered, viewer.image());
}
