//! The studio, the file's own units, and the options that turn the environment and the sun.

use std::f32::consts::PI;

use glam::{Affine3A, DVec3, Quat, Vec3};
use image::{Rgb, Rgb32FImage};
use rayscope::frame::{Integrator, Settings};
use rayscope::render::{SceneSetupOptions, ViewOptions};
use rayscope::scene::{Emitter, Projection, Scene};
use serde_json::{Value, json};

use crate::common::{assert_images_match, render_on_cpu, render_on_gpu_and_cpu, run_rayscope};
use crate::fixtures::{TestDirectory, apply_view, assert_near, create_subject, load_scene, render_image};
use crate::writers::{GltfBuilder, PYRAMID, SQUARE};

fn apply_options(scene: &Scene, options: Value) -> Scene {
    let setup: SceneSetupOptions = serde_json::from_value(options).unwrap();
    apply_view(scene, &ViewOptions { setup, ..ViewOptions::default() })
}

fn render_radiance(scene: &Scene, size: u32) -> Vec<Vec3> {
    let settings = Settings { should_store_radiance: true, ..Settings::new([size; 2]) };
    render_on_cpu(&create_subject(scene), &settings).radiance.unwrap()
}

/// The radiance toward +z at the origin.
fn render_front_radiance(mut scene: Scene) -> Vec3 {
    (scene.camera.eye, scene.camera.look_at) = (Vec3::Z * 5.0, Vec3::ZERO);
    render_radiance(&scene, 1)[0]
}

/// A square in the plane z = 0, which is Lambertian unless `material` says otherwise.
fn build_square(mut material: Value, albedo: f32) -> GltfBuilder {
    material["pbrMetallicRoughness"] =
        json!({"baseColorFactor": [albedo, albedo, albedo, 1], "metallicFactor": 0});
    material["extensions"] = json!({"KHR_materials_ior": {"ior": 1}});
    SQUARE.to_gltf().with(|gltf| {
        gltf.json["meshes"][0]["primitives"][0]["material"] = json!(gltf.push("materials", material));
    })
}

fn get_sun_direction(scene: &Scene) -> Vec3 {
    let Emitter::Directional { to_light } = scene.lamps[0].emitter else { panic!("{:?}", scene.lamps) };
    to_light
}

#[track_caller]
fn assert_within_percent(actual: Vec3, expected: Vec3) {
    assert!(actual.abs_diff_eq(expected, 0.01 * expected.max_element()), "{actual}, expected {expected}");
}

#[test]
fn light_keeps_its_units_without_auto_exposure() {
    let gltf = build_square(json!({}), 0.5).with(|gltf| {
        gltf.add_light(json!({"type": "point", "intensity": 900}), json!({"translation": [0, 0, 3]}));
    });
    let scene = apply_options(&load_scene("a.glb", gltf.to_glb()), json!({"no_auto_exposure": true}));
    assert_within_percent(render_front_radiance(scene), Vec3::splat(0.5 / PI * 900.0 / 9.0));
}

#[test]
fn emissive_model_gets_no_light_without_auto_exposure() {
    let model = load_scene("a.glb", build_square(json!({"emissiveFactor": [0.1, 0.2, 0.3]}), 0.5).to_glb());
    let scene = apply_options(&model, json!({"no_auto_exposure": true}));
    assert_within_percent(render_front_radiance(scene), Vec3::new(0.1, 0.2, 0.3));
}

#[test]
fn environment_keeps_its_units_without_auto_exposure() {
    let (directory, model) =
        (TestDirectory::new(), load_scene("a.glb", build_square(json!({}), 0.5).to_glb()));
    let path = directory.write_file("sky.exr", "");
    Rgb32FImage::from_pixel(8, 4, Rgb([40.0; 3])).save(&path).unwrap();
    let scene = apply_options(&model, json!({"no_auto_exposure": true, "environment": path}));
    assert_within_percent(render_front_radiance(scene), Vec3::splat(20.0));
}

#[test]
fn studio_shows_base_color_of_surface_that_faces_camera() {
    let model = load_scene("a.glb", build_square(json!({}), 0.5).to_glb());
    for options in [json!({}), json!({"no_auto_exposure": true})] {
        let radiance = render_front_radiance(apply_options(&model, options));
        assert!(radiance.abs_diff_eq(Vec3::splat(0.5), 0.1), "{radiance}");
        assert!(radiance.max_element() < 1.03 * radiance.min_element(), "{radiance}");
    }
}

#[test]
fn rotating_environment_and_model_together_preserves_image() {
    let directory = TestDirectory::new();
    let path = directory.write_file("sky.exr", "");
    let compute_texel = |x, y| Rgb([if (x, y) == (45, 9) { 900.0 } else { 0.2 }, x as f32 / 64.0, 0.4]);
    Rgb32FImage::from_fn(64, 32, compute_texel).save(&path).unwrap();
    let model = load_scene("a.glb", PYRAMID.to_gltf().to_glb());
    for environment in [None, Some(path)] {
        let mut rotated =
            apply_options(&model, json!({"environment": environment, "environment_rotation": 70}));
        let rotation = Quat::from_rotation_y(70_f32.to_radians());
        rotated.instances[0].world_from_object = Affine3A::from_quat(rotation);
        (rotated.camera.eye, rotated.camera.look_at) =
            (rotation * rotated.camera.eye, rotation * rotated.camera.look_at);
        let expected = apply_options(&model, json!({"environment": environment}));
        assert_images_match("rotation", &render_image(&rotated), &render_image(&expected));
    }
}

#[test]
fn sun_option_sets_azimuth_from_front_and_elevation() {
    let own_sun = SQUARE.to_gltf().with(|gltf| {
        gltf.add_light(json!({"type": "directional"}), json!({}));
        gltf.add_animation(1, "translation", "LINEAR", &[[0.0; 3], [1.0; 3]]);
    });
    let half_root_3 = 0.75_f32.sqrt();
    let sky = "World.Sky <0 1 1> 9 World.Day 10 World.Sphere <5 0 0> 1";
    for (scene, expected) in [
        (load_scene("a.obj", SQUARE.to_obj()), Vec3::new(0.75, 0.5, half_root_3 / 2.0)),
        (load_scene("a.glb", own_sun.to_glb()), Vec3::new(0.75, 0.5, half_root_3 / 2.0)),
        (load_scene("a.world", sky), Vec3::new(0.75, -half_root_3 / 2.0, 0.5)),
    ] {
        let scene = apply_options(&scene, json!({"sun": [60, 30], "environment_rotation": 100}));
        assert_near(get_sun_direction(&scene.at(0.5)), expected);
    }
}

#[test]
fn sun_disc_of_sky_moves_with_its_light() {
    let sky = load_scene("a.world", "World.Sky <0 1 1> 9 World.Day 10");
    for options in [json!({"sun": [-100, 50]}), json!({"environment_rotation": 75})] {
        let mut scene = apply_options(&sky, options).at(2.0);
        (scene.camera.eye, scene.camera.look_at) = (Vec3::ZERO, get_sun_direction(&scene));
        let radiance = render_radiance(&scene, 1)[0];
        assert!(radiance.x > 5.0, "{radiance}");
    }
}

#[test]
fn cli_reports_invalid_and_unused_light_directions() {
    let directory = TestDirectory::new();
    directory.write_file("a.world", "World.Ambient (1 1 1) World.Sphere <5 0 0> 1");
    for (option, expected_status, expected_message) in [
        ("--sun=10", 2, "expected an azimuth and an elevation"),
        ("--sun=10,nan", 2, "the elevation of --sun is NaN, expected a value from -90 to 90"),
        ("--sun=-10,20", 0, "--sun has no effect in a scene without a sun"),
        (
            "--environment-rotation=-30",
            0,
            "--environment-rotation has no effect in a scene without an environment",
        ),
    ] {
        let output = run_rayscope(
            directory.0.path(),
            &["render", "a.world", "--size=4x4", "--device=cpu", "-o", "a.png", option],
        );
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(message.contains(expected_message), "{message}");
        assert_eq!(output.status.code(), Some(expected_status), "{option}");
    }
}

/// A closed cube around the origin, whose walls have albedo 0.5 and emit `emission`.
fn load_emissive_room(emission: f32) -> Scene {
    let directory = TestDirectory::new();
    directory.write_file("a.mtl", format!("newmtl wall\nKd 0.5\nKe {emission}"));
    let format_corner =
        |bits: i32| format!("v {} {} {}\n", (bits & 1) * 2 - 1, (bits & 2) - 1, (bits >> 2) * 2 - 1);
    let corners: String = (0..8).map(format_corner).collect();
    let faces = "f 1 5 6 2\nf 3 4 8 7\nf 1 2 4 3\nf 5 7 8 6\nf 2 6 8 4\nf 1 3 7 5";
    directory.load_scene("a.obj", format!("mtllib a.mtl\n{corners}usemtl wall\n{faces}"))
}

#[test]
fn path_traced_interior_of_any_brightness_is_exposed_to_midtone() {
    let mut view = ViewOptions {
        eye: Some(DVec3::Z * 0.5),
        look_at: Some(DVec3::ZERO),
        integrator: Some(Integrator::Path),
        ..ViewOptions::default()
    };
    for emission in [0.001, 300.0] {
        // The radiance in a furnace is emission / (1 - albedo).
        let exposed_radiance =
            2.0 * emission * apply_view(&load_emissive_room(emission), &view).tone_mapping.exposure();
        assert!((0.25..0.35).contains(&exposed_radiance), "{exposed_radiance} for emission {emission}");
    }
    let room = load_emissive_room(0.001);
    view.setup.path_exposure = Some(2.0);
    assert_eq!(apply_view(&room, &view).tone_mapping.exposure(), 4.0);
    (view.setup.path_exposure, view.eye) = (None, Some(DVec3::Z * 5.0));
    assert_eq!(apply_view(&room, &view).tone_mapping.exposure(), 1.0);
}

#[test]
fn studio_lights_are_hidden_from_camera_but_not_from_mirror() {
    let mirror = SQUARE.to_gltf().with(|gltf| {
        let material = gltf.push("materials", json!({"pbrMetallicRoughness": {"roughnessFactor": 0}}));
        gltf.json["meshes"][0]["primitives"][0]["material"] = json!(material);
    });
    let mut scene = load_scene("a.glb", mirror.to_glb());
    scene.lamps.clear();
    scene.camera.projection = Projection::Perspective { fov: 140.0 };
    let settings = Settings { should_store_radiance: true, ..Settings::new([32, 32]) };
    // Both views cover the directions around +z.
    for (look_at, expected_peak) in [(Vec3::Z, 0.1..0.3), (Vec3::NEG_Z, 2.0..5.0)] {
        (scene.camera.eye, scene.camera.look_at) = (Vec3::Z * 0.1, look_at);
        for frame in render_on_gpu_and_cpu(&create_subject(&scene), &settings) {
            let peak = frame.radiance.unwrap().iter().map(|radiance| radiance.y).fold(0.0, f32::max);
            assert!(expected_peak.contains(&peak), "{peak} toward {look_at}");
        }
    }
}

#[test]
fn both_integrators_count_sun_of_environment_once() {
    let (directory, model) =
        (TestDirectory::new(), load_scene("a.glb", build_square(json!({}), 0.5).to_glb()));
    let path = directory.write_file("sky.exr", "");
    // The sun is 2x2 texels toward +z.
    let is_sun = |x: u32, y: u32| (95..=96).contains(&x) & (31..=32).contains(&y);
    Rgb32FImage::from_fn(128, 64, |x, y| Rgb([1e3 * f32::from(is_sun(x, y)); 3])).save(&path).unwrap();
    let mut scene = apply_options(&model, json!({"no_auto_exposure": true, "environment": path}));
    (scene.camera.eye, scene.camera.look_at) = (Vec3::Z * 5.0, Vec3::ZERO);
    scene.camera.projection = Projection::Perspective { fov: 1.0 };
    let expected = Vec3::splat(0.5 / PI * 4e3 * (PI / 64.0).powi(2));
    for (integrator, samples) in [(Integrator::Whitted, 1), (Integrator::Path, 32)] {
        let settings = Settings {
            integrator,
            samples,
            should_denoise: false,
            should_store_radiance: true,
            ..Settings::new([8, 8])
        };
        for frame in render_on_gpu_and_cpu(&create_subject(&scene), &settings) {
            assert_within_percent(frame.radiance.unwrap().iter().sum::<Vec3>() / 64.0, expected);
        }
    }
}
