//! The outline of the selection.

use egui::{Key, Modifiers, PointerButton, vec2};
use glam::Vec2;
use image::RgbaImage;
use serde_json::json;

use super::headless_harness::HeadlessViewer;
use super::hierarchy::{build_front_view, build_gltf, locate_point};
use super::{DEVICES, ORANGE, TWO_SPHERES_WORLD, build_view_options, compute_color_fraction};
use crate::render::{DeviceChoice, ViewOptions};

pub(crate) fn wait_for_outline(viewer: &mut HeadlessViewer) {
    viewer.wait_until("the outline shows", |viewer| viewer.app.viewport_image().mask.is_some());
}

/// Checks that `image` differs from `plain` in a ring around a circle, 2 pixels wide and orange in its middle.
fn assert_ring(image: &RgbaImage, plain: &RgbaImage, center: Vec2, radius: f32) {
    for (x, y, pixel) in image.enumerate_pixels() {
        let distance = center.distance(Vec2::new(x as f32, y as f32) + 0.5) - radius;
        if (0.75..1.25).contains(&distance) {
            let difference = (0..3).map(|channel| pixel[channel].abs_diff(ORANGE[channel])).max();
            assert!(difference < Some(64), "{pixel:?} at {x}, {y}");
        } else if !(-0.75..2.75).contains(&distance) {
            assert_eq!(*pixel, plain[(x, y)], "at {x}, {y}");
        }
    }
}

/// The red sphere has a radius of 20 pixels, and is 40 pixels to the left of the center.
fn open_with_red_sphere_selected(device: DeviceChoice) -> HeadlessViewer {
    let view = ViewOptions { ortho: Some(6.0), ..build_view_options(2) };
    let mut viewer = HeadlessViewer::start_on(device, "spheres.world", TWO_SPHERES_WORLD, view);
    viewer.resize([200, 174]);
    let get_render_seconds = |viewer: &HeadlessViewer| {
        viewer.app.viewport_image().displayed.as_ref().unwrap().stats.timings.render
    };
    let render_seconds = get_render_seconds(&viewer);
    viewer.click_at(viewer.canvas_center() - vec2(40.0, 0.0));
    wait_for_outline(&mut viewer);
    viewer.wait_until_idle();
    assert_eq!(get_render_seconds(&viewer), render_seconds, "selecting discarded the samples");
    viewer
}

#[test]
fn outline_surrounds_selection_follows_camera_and_is_not_saved() {
    for device in DEVICES {
        let mut viewer = open_with_red_sphere_selected(device);
        for center in [Vec2::new(60.0, 60.0), Vec2::new(75.0, 70.0)] {
            let saved = viewer.app.viewport_image().to_frame().unwrap().picture;
            assert_eq!(compute_color_fraction(&saved, ORANGE), 0.0);
            assert_ring(viewer.image(), &saved, center, 20.0);
            viewer.drag(PointerButton::Middle, Modifiers::NONE, vec2(15.0, 10.0));
            viewer.wait_until_idle();
        }
        viewer.press_shortcut(Modifiers::COMMAND | Modifiers::SHIFT, Key::A);
        viewer.wait_until("the outline is gone", |viewer| {
            compute_color_fraction(viewer.image(), ORANGE) == 0.0
        });
    }
}

#[test]
fn outline_shows_through_glass_but_not_through_opaque_surface() {
    // The upper half of the selected triangle is behind glass, and its lower left corner behind a green triangle.
    let nodes = json!([
        {"mesh": 0, "scale": [3, 3, 3]},
        {"mesh": 2, "scale": [3, 3, 3], "translation": [0, 3, 1]},
        {"mesh": 1, "scale": [2, 2, 2], "translation": [-3, -2, 1]},
    ]);
    for device in DEVICES {
        let mut viewer =
            HeadlessViewer::start_on(device, "model.gltf", &build_gltf(nodes.clone()), build_front_view());
        viewer.resize([120, 154]);
        viewer.click_at(locate_point(&viewer, 1.0, -2.0));
        wait_for_outline(&mut viewer);
        // One pixel beyond the right edge, and beyond the base.
        let is_outlined = [(0.62, 2.0), (2.0, -3.05), (-2.5, -3.05)].map(|(x, y)| {
            let pixel = locate_point(&viewer, x, y) - viewer.app.canvas_rect().min;
            viewer.image()[(pixel.x as u32, pixel.y as u32)].0[..3] == ORANGE
        });
        assert_eq!(is_outlined, [true, true, false]);
    }
}

#[test]
fn outline_follows_animation() {
    let mut root: serde_json::Value = serde_json::from_str(&build_gltf(json!([{"mesh": 0}]))).unwrap();
    // The node moves from the origin to (3, 0, 0) at 1 s, and stays there until 1024 s.
    let floats: [f32; 12] = [0.0, 1.0, 1024.0, 0.0, 0.0, 0.0, 3.0, 0.0, 0.0, 3.0, 0.0, 0.0];
    let uri: String = bytemuck::bytes_of(&floats).iter().map(|byte| format!("%{byte:02X}")).collect();
    for (key, element) in [
        ("buffers", json!({"byteLength": 48, "uri": format!("data:,{uri}")})),
        ("bufferViews", json!({"buffer": 1, "byteLength": 48})),
        ("accessors", json!({"bufferView": 1, "componentType": 5126, "count": 3, "type": "SCALAR"})),
        (
            "accessors",
            json!({"bufferView": 1, "byteOffset": 12, "componentType": 5126, "count": 3, "type": "VEC3"}),
        ),
    ] {
        root[key].as_array_mut().unwrap().push(element);
    }
    root["animations"] = json!([{"samplers": [{"input": 1, "output": 2}],
        "channels": [{"sampler": 0, "target": {"node": 0, "path": "translation"}}]}]);
    let mut viewer = HeadlessViewer::start("model.gltf", &root.to_string(), build_front_view());
    viewer.resize([120, 186]);
    viewer.click_at(viewer.canvas_center());
    wait_for_outline(&mut viewer);
    viewer.press_key(Key::Space);
    (0..70).for_each(|_| _ = viewer.update(Vec::new()));
    viewer.press_key(Key::Space);
    viewer.wait_until_idle();
    // The base is 1 unit, or 10 pixels, below the center of the 120x100 image.
    assert_eq!([60, 90].map(|x| viewer.image()[(x, 60)].0[..3] == ORANGE), [false, true]);
}
