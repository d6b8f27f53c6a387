//! Scene setup and animation time in the viewer.

use egui::Key;
use glam::Vec3;
use image::RgbaImage;

use super::headless_harness::HeadlessViewer;
use super::{TWO_SPHERES_WORLD, build_view_options};
use crate::render::ViewOptions;
use crate::test_support::{assert_images_match, render_on_cpu};

/// A red quad that is wide for any up axis.
pub(crate) const RED_QUAD_OBJ: &str =
    "v -4 0 -4 1 0 0\nv 4 0 4 1 0 0\nv 4 1 4 1 0 0\nv -4 1 -3 1 0 0\nf 1 2 3 4\n";

/// Returns whether the quad is visible, and whether it touches the left or right edge of `image`.
fn detect_visibility_and_cropping(image: &RgbaImage) -> (bool, bool) {
    let is_red = |pixel: &image::Rgba<u8>| pixel[0] > pixel[2].saturating_mul(2);
    let columns: Vec<u32> =
        image.enumerate_pixels().filter(|(.., pixel)| is_red(pixel)).map(|(x, ..)| x).collect();
    (!columns.is_empty(), columns.contains(&0) || columns.contains(&(image.width() - 1)))
}

#[test]
fn model_is_not_cropped_by_panel_for_any_up_axis() {
    let mut viewer = HeadlessViewer::open("model.obj", RED_QUAD_OBJ);
    viewer.resize([620, 700]);
    viewer.press_key(Key::Tab);
    for text in ["Model", "z", "-y", "y"] {
        viewer.click_text(text);
        viewer.wait_until_idle();
        assert_eq!(detect_visibility_and_cropping(viewer.image()), (true, false), "after {text}");
    }
}

#[test]
fn first_frame_uses_same_setup_as_render_command() {
    let mut view = ViewOptions { size: Some([640, 360]), ..build_view_options(1) };
    (view.setup.ground, view.setup.exposure) = (true, Some(1.5));
    let mut viewer = HeadlessViewer::start("model.obj", RED_QUAD_OBJ, view.clone());
    viewer.wait_until_idle();
    let document = view.open(viewer.directory.path().join("model.obj")).unwrap().document;
    let rendered = render_on_cpu(&view.subject(&document), &view.settings(&document, 1));
    assert_images_match("scene setup", viewer.image(), &rendered.picture);
}

#[test]
fn out_of_range_time_is_displayed_modulo_duration() {
    let animated_world = format!("{TWO_SPHERES_WORLD} World.Sky <0 -1 1> 8 World.Day 20");
    for (time, expected_label) in
        [(25.0, "5.00 of 20.00 s"), (20.0, "20.00 of 20.00 s"), (-1.0, "19.00 of 20.00 s")]
    {
        let mut viewer = HeadlessViewer::start(
            "day.world",
            &animated_world,
            ViewOptions { time: Some(time), ..build_view_options(1) },
        );
        viewer.resize([320, 160]);
        assert!(viewer.collect_texts().contains(&expected_label), "{:?}", viewer.collect_texts());
        assert_eq!(viewer.build_view_options().time, Some(time), "{:?}", viewer.collect_texts());
    }
}

/// A triangular floor, 200 units wide, with a point light 4 units above its center, and a zero-scaled distant copy.
const LIT_FLOOR_GLTF: &str = r#"{
    "asset": {"version": "2.0"},
    "buffers": [{"byteLength": 12, "uri": "data:,%9C%00%64%00%64%00%64%00%00%00%9C%00"}],
    "bufferViews": [{"buffer": 0, "byteLength": 12, "byteStride": 4}],
    "accessors": [{"bufferView": 0, "componentType": 5120, "count": 3, "type": "VEC3"}],
    "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "material": 0}]}],
    "materials": [{"pbrMetallicRoughness": {"metallicFactor": 0}}],
    "extensionsUsed": ["KHR_mesh_quantization"],
    "extensions": {"KHR_lights_punctual": {"lights": [{"type": "point", "intensity": 500}]}},
    "nodes": [
        {"mesh": 0},
        {"mesh": 0, "scale": [0, 0, 0], "translation": [9000, 0, 0]},
        {"translation": [0, 4, 0], "extensions": {"KHR_lights_punctual": {"light": 0}}}
    ]
}"#;

fn open_lit_floor() -> HeadlessViewer {
    let (eye, look_at) = (Some(Vec3::new(0.0, 3.0, 6.0)), Some(Vec3::ZERO));
    let view = ViewOptions {
        eye: eye.map(Vec3::as_dvec3),
        look_at: look_at.map(Vec3::as_dvec3),
        ..build_view_options(1)
    };
    let mut viewer = HeadlessViewer::start("floor.gltf", LIT_FLOOR_GLTF, view);
    viewer.resize([320, 200]);
    viewer.wait_until_idle();
    viewer
}

#[test]
#[cfg(unix)]
fn exposure_is_metered_from_initial_camera_and_copied_with_view() {
    let mut viewer = open_lit_floor();
    let light_scale = viewer.build_view_options().setup.light_scale.unwrap();
    // The irradiance below the light is intensity / (pi * height^2).
    let peak = light_scale * 500.0 / (std::f32::consts::PI * 16.0);
    assert!((1.0..1.1).contains(&peak), "{peak}");
    viewer.press_key(Key::Period);
    viewer.wait_until_idle();
    assert_eq!(viewer.build_view_options().setup.light_scale, Some(light_scale));
    assert_images_match("copied view", &viewer.render_copied_view(), viewer.image());
}

#[test]
fn frame_all_ignores_zero_scaled_nodes() {
    let mut viewer = open_lit_floor();
    viewer.press_key(Key::Period);
    viewer.wait_until_idle();
    assert_eq!(viewer.build_view_options().look_at, Some(glam::DVec3::ZERO));
}

#[test]
fn light_direction_sliders_change_image_and_are_copied_with_view() {
    let mut viewer = HeadlessViewer::open("model.obj", RED_QUAD_OBJ);
    viewer.press_key(Key::Tab);
    viewer.resize([420, 600]);
    viewer.click_text("Lighting");
    viewer.wait_until_idle();
    for label in ["Sun elevation", "Rotation"] {
        let previous_image = viewer.image().clone();
        viewer.click_at(viewer.find_text_rect(label).left_center() + egui::vec2(110.0, 0.0));
        viewer.wait_until_idle();
        assert!(*viewer.image() != previous_image, "{label}");
        assert_images_match(label, &viewer.render_copied_view(), viewer.image());
    }
    viewer.click_text("Reset the sun");
    assert_eq!(viewer.build_view_options().setup.sun, None);
}
