//! The clipping planes of glTF cameras.

use glam::DVec3;
use rayscope::formats::Document;
use rayscope::frame::Settings;
use rayscope::render::ViewOptions;
use rayscope::scene::Scene;
use serde_json::{Value, json};

use crate::common::{assert_images_match, render_on_cpu, render_on_gpu_and_cpu};
use crate::fixtures::*;
use crate::writers::SQUARE;

/// The camera is at the origin. Each index selects an unlit square, at a depth of 1.9, 2.1, 3.9 or 4.1. The farther
/// ones extend to the corners of the image, where their distance exceeds their depth.
fn create_document(camera: &Value, squares: &[usize]) -> Document {
    let gltf = SQUARE.to_gltf().with(|gltf| {
        gltf.push("cameras", camera.clone());
        gltf.json["nodes"][0] = json!({"camera": 0});
        gltf.json["materials"][0] = json!({"extensions": {"KHR_materials_unlit": {}}});
        for &index in squares {
            let translation =
                [[1.3, 1.3, -1.9], [-1.3, 1.3, -2.1], [-2.0, -2.0, -3.9], [2.0, -2.0, -4.1]][index];
            gltf.add_root_node(json!({"mesh": 0, "translation": translation}));
        }
    });
    // The automatic lighting depends on the geometry, so the model is rendered without it.
    let model = load_scene("a.glb", gltf.to_glb()).source_model.unwrap();
    Document::Scene(Scene { camera: model.cameras[0].1, ..Scene::clone(&model) }.into())
}

#[test]
fn only_surfaces_between_planes_are_visible() {
    let (view, settings) = (ViewOptions::default(), Settings::new([31; 2]));
    for kind in ["perspective", "orthographic"] {
        let create_camera =
            |znear: f32, zfar: f32| json!({kind: {"yfov": 1.5, "ymag": 3, "znear": znear, "zfar": zfar}});
        let expected =
            render_on_cpu(&view.subject(&create_document(&create_camera(0.01, 99.0), &[1, 2])), &settings);
        let subject = view.subject(&create_document(&create_camera(2.0, 4.0), &[0, 1, 2, 3]));
        for frame in render_on_gpu_and_cpu(&subject, &settings) {
            assert_images_match(kind, &frame.picture, &expected.picture);
        }
    }
}

#[test]
fn moved_camera_has_no_clipping_planes() {
    let document = create_document(&json!({"perspective": {"yfov": 1.5, "znear": 2, "zfar": 4}}), &[0]);
    for (eye, expected_is_visible) in [(DVec3::ZERO, false), (DVec3::X * 1e-3, true)] {
        let subject = ViewOptions { eye: Some(eye), ..ViewOptions::default() }.subject(&document);
        let frame =
            render_on_cpu(&subject, &Settings { should_count_rays_and_work: true, ..Settings::new([8; 2]) });
        assert_eq!(frame.stats.rays.primary_hits > 0, expected_is_visible, "eye {eye}");
    }
}
