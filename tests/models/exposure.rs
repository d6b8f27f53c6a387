//! Metering through the camera in use, and the rule that turns a room's emitters into lights.

use std::f32::consts::PI;

use glam::Vec3;
use rayscope::formats::Document;
use rayscope::frame::Settings;
use rayscope::render::{SceneSetupOptions, ViewOptions};
use rayscope::scene::Scene;
use serde_json::json;

use crate::common::{assert_images_match, render_on_gpu_and_cpu};
use crate::fixtures::{TestDirectory, apply_view, load_scene, render_image};
use crate::writers::{GltfBuilder, SQUARE};

const LIGHT_HEIGHT: f32 = 4.0;

/// A square in the plane z = 0. Node 1 is a point light above its center, and node 2 a camera that faces it.
fn build_lit_square(half_size: f32) -> GltfBuilder {
    SQUARE.to_gltf().with(|gltf| {
        gltf.json["nodes"][0]["scale"] = json!(vec![half_size; 3]);
        gltf.add_light(
            json!({"type": "point", "intensity": 900}),
            json!({"translation": [0, 0, LIGHT_HEIGHT]}),
        );
        gltf.push("cameras", json!({"perspective": {"yfov": 0.6}}));
        gltf.add_root_node(json!({"camera": 0, "translation": [0, 0, 6]}));
    })
}

fn select_file_camera() -> ViewOptions {
    let setup = SceneSetupOptions { camera: Some("1".into()), ..SceneSetupOptions::default() };
    ViewOptions { setup, ..ViewOptions::default() }
}

fn look_from(eye: Vec3, look_at: Vec3) -> ViewOptions {
    ViewOptions { eye: Some(eye.as_dvec3()), look_at: Some(look_at.as_dvec3()), ..ViewOptions::default() }
}

/// Asserts that the irradiance is about 1 at `distance` from the only light, at the angle whose cosine is given.
#[track_caller]
fn assert_metered_at(scene: &Scene, distance: f32, cosine: f32) {
    let irradiance = scene.lamps[0].color.x * cosine / (distance * distance);
    assert!((0.9..1.1).contains(&irradiance), "{irradiance}");
}

#[test]
fn view_of_floor_of_any_size_is_not_saturated() {
    let eye_view = look_from(Vec3::new(0.0, -5.0, 3.0), Vec3::ZERO);
    let orthographic_view = ViewOptions { ortho: Some(3.0), ..eye_view.clone() };
    for view in [select_file_camera(), eye_view, orthographic_view] {
        for half_size in [4.0, 100.0, 5000.0] {
            let scene = apply_view(&load_scene("a.glb", build_lit_square(half_size).to_glb()), &view);
            assert_metered_at(&scene, LIGHT_HEIGHT, 1.0);
            let subject = view.subject(&Document::Scene(scene.into()));
            for frame in render_on_gpu_and_cpu(&subject, &Settings::new([20, 20])) {
                let saturated_count = frame.picture.pixels().filter(|pixel| pixel[1] >= 250).count();
                assert!(saturated_count < 20, "{saturated_count} of 400 pixels at half size {half_size}");
            }
        }
    }
}

#[test]
fn metering_uses_nearest_opaque_surface_in_view() {
    for (material, expected_distance) in [
        (json!({}), 2.0),
        (json!({"extensions": {"KHR_materials_transmission": {"transmissionFactor": 1}}}), LIGHT_HEIGHT),
    ] {
        let gltf = build_lit_square(100.0).with(|gltf| {
            let material = gltf.push("materials", material);
            let primitive = json!({"attributes": {"POSITION": 0}, "indices": 1, "material": material});
            let mesh = gltf.push("meshes", json!({"primitives": [primitive]}));
            gltf.add_root_node(json!({"mesh": mesh, "translation": [0, 0, 2]}));
        });
        assert_metered_at(
            &apply_view(&load_scene("a.glb", gltf.to_glb()), &select_file_camera()),
            expected_distance,
            1.0,
        );
    }
    let dim_view = ViewOptions { fov: Some(1.0), ..look_from(Vec3::new(30.0, 0.0, 5.0), Vec3::X * 30.0) };
    let scene = apply_view(&load_scene("a.glb", build_lit_square(100.0).to_glb()), &dim_view);
    let distance = LIGHT_HEIGHT.hypot(30.0);
    assert_metered_at(&scene, distance, LIGHT_HEIGHT / distance);
}

#[test]
fn every_frame_uses_exposure_of_brightest_view() {
    let keys = [[60.0, 0.0, 6.0], [0.0, 0.0, 6.0]];
    let gltf = build_lit_square(100.0).with(|gltf| gltf.add_animation(2, "translation", "LINEAR", &keys));
    let model = load_scene("a.glb", gltf.to_glb());
    for seconds in [0.0, 1.0, 2.0] {
        let scene = apply_view(&model, &ViewOptions { time: Some(seconds), ..select_file_camera() });
        assert_metered_at(&scene.at(seconds), LIGHT_HEIGHT, 1.0);
    }
}

#[test]
fn light_scale_replaces_metering() {
    let mut view = select_file_camera();
    view.setup.light_scale = Some(0.5);
    let scene = apply_view(&load_scene("a.glb", build_lit_square(100.0).to_glb()), &view);
    assert!((scene.lamps[0].color.x - 0.5 * 900.0 / PI).abs() < 1e-3, "{:?}", scene.lamps);
}

/// A closed body with a cabin inside it, whose ceiling has a panel with this emission.
fn load_vehicle(emission: f32) -> Scene {
    const INWARD_FACES: [[i32; 4]; 6] =
        [[0, 4, 5, 1], [2, 3, 7, 6], [0, 1, 3, 2], [4, 6, 7, 5], [1, 5, 7, 3], [0, 2, 6, 4]];
    let format_box = |half_size: Vec3, is_inward: bool| {
        let corners = (0..8).map(|bits| {
            let corner = Vec3::select([1, 2, 4].map(|bit| bits & bit != 0).into(), half_size, -half_size);
            format!("v {} {} {}\n", corner.x, corner.y, corner.z)
        });
        let faces = INWARD_FACES.map(|face| {
            let [a, b, c, d] = face.map(|index| index - 8);
            if is_inward { format!("f {a} {b} {c} {d}\n") } else { format!("f {d} {c} {b} {a}\n") }
        });
        corners.chain(faces).collect::<String>()
    };
    let directory = TestDirectory::new();
    directory.write_file("a.mtl", format!("newmtl paint\nKd 0.7\nnewmtl panel\nKe {emission}"));
    let (body, cabin) =
        (format_box(Vec3::new(2.0, 1.0, 1.2), false), format_box(Vec3::new(1.5, 0.9, 1.1), true));
    let panel = "v -0.1 0.89 -0.1\nv 0.1 0.89 -0.1\nv 0.1 0.89 0.1\nv -0.1 0.89 0.1\nf -4 -3 -2 -1";
    directory.load_scene("a.obj", format!("mtllib a.mtl\nusemtl paint\n{body}{cabin}usemtl panel\n{panel}"))
}

#[test]
fn enclosed_emitter_becomes_light_only_for_camera_in_its_interior() {
    let vehicle = load_vehicle(20.0);
    assert_images_match("exterior", &render_image(&vehicle), &render_image(&load_vehicle(0.0)));
    let get_light_names = |view: &ViewOptions| -> Vec<String> {
        apply_view(&vehicle, view).lamps.into_iter().map(|light| light.name).collect()
    };
    let mut interior_view = look_from(Vec3::X, Vec3::NEG_X);
    assert_eq!(get_light_names(&interior_view), ["panel"]);
    // The viewer copies this value after its camera has moved in from outside.
    interior_view.setup.light_scale = vehicle.light_scale;
    assert_eq!(get_light_names(&interior_view), ["Sun"]);
}
