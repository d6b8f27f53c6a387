//! Automatic camera, lighting and exposure for models, and the options that override them.

use std::f32::consts::PI;

use glam::{Vec2, Vec3};
use image::{Rgb, Rgb32FImage};
use rayscope::render::{SceneSetup, SceneSetupOptions, UpAxis, ViewOptions};
use rayscope::scene::{Emitter, Projection, Scene, ToneMapping};
use serde_json::json;

use crate::common::{assert_images_match, run_rayscope};
use crate::fixtures::{
    IMAGE_SIZE, TestDirectory, assert_near, load_scene, render_center_pixel, render_image,
};
use crate::writers::{PYRAMID, SQUARE, TestMesh};

fn apply_setup(scene: &Scene, setup: SceneSetupOptions) -> Scene {
    SceneSetup::default().apply(scene, &ViewOptions { setup, ..ViewOptions::default() }).unwrap()
}

/// Returns the maximum x and y distance of `PYRAMID` from the image center, in units of half the image
/// height.
fn compute_projected_extent(scene: &Scene) -> Vec2 {
    let Projection::Perspective { fov } = scene.camera.projection else { panic!("{:?}", scene.camera) };
    let [right, up, forward] = scene.camera.compute_basis().map(|axis| axis.as_vec3());
    let projected = PYRAMID.positions.iter().map(|&point| {
        let offset = scene.instances[0].world_from_object.transform_point3(point.into()) - scene.camera.eye;
        assert!(offset.dot(forward) > 0.0, "a vertex is behind the camera");
        Vec2::new(offset.dot(right), offset.dot(up)).abs()
            / offset.dot(forward)
            / (fov.to_radians() / 2.0).tan()
    });
    projected.fold(Vec2::ZERO, Vec2::max)
}

#[test]
fn model_of_any_size_and_proportions_fills_most_of_square_image() {
    let mut rng = fastrand::Rng::with_seed(4);
    for _ in 0..100 {
        let size = 10f32.powi(rng.i32(-4..5));
        let scale = [(); 3].map(|()| size * 10f32.powf(rng.f32() * 3.0));
        let node = json!({"mesh": 0, "scale": scale, "translation": [900.0 * size, 0, 0]});
        let extent = compute_projected_extent(&load_scene(
            "a.glb",
            PYRAMID.to_gltf().with(|gltf| gltf.json["nodes"][0] = node).to_glb(),
        ));
        assert!((0.6..0.95).contains(&extent.max_element()), "scale {scale:?} has projected extent {extent}");
    }
}

#[test]
fn portrait_image_contains_entire_model() {
    let view = ViewOptions { size: Some([100, 400]), ..ViewOptions::default() };
    assert!(
        compute_projected_extent(
            &SceneSetup::default().apply(&load_scene("a.obj", PYRAMID.to_obj()), &view).unwrap()
        )
        .x < 0.25
    );
}

#[test]
fn rendered_image_is_scale_invariant() {
    let render_at_scale = |scale: f32| {
        render_image(&load_scene(
            "a.glb",
            PYRAMID.to_gltf().with(|gltf| gltf.json["nodes"][0]["scale"] = json!(vec![scale; 3])).to_glb(),
        ))
    };
    assert_images_match("tiny model", &render_at_scale(1e-4), &render_at_scale(1.0));
    assert_images_match("huge model", &render_at_scale(1e6), &render_at_scale(1.0));
}

#[test]
fn single_sided_quad_is_viewed_from_lit_front_in_any_orientation() {
    for rotation in [[0, 0, 0, 1], [0, 1, 0, 0], [0, 1, 0, 1], [0, -1, 0, 1], [1, 0, 0, 1], [-1, 0, 0, 1]] {
        let scene = load_scene(
            "a.glb",
            SQUARE.to_gltf().with(|gltf| gltf.json["nodes"][0]["rotation"] = json!(rotation)).to_glb(),
        );
        assert!(
            render_center_pixel(&scene).min_element() > 180.0,
            "rotation {rotation:?} renders {}",
            render_center_pixel(&scene)
        );
    }
}

#[test]
fn file_light_is_auto_exposed_at_any_intensity() {
    for light_type in ["directional", "point"] {
        let render_with_intensity = |intensity: f32| {
            let gltf = SQUARE.to_gltf().with(|gltf| {
                gltf.json["materials"][0]["pbrMetallicRoughness"]["baseColorFactor"] =
                    json!([0.4, 0.4, 0.4, 1]);
                gltf.add_light(
                    json!({"type": light_type, "intensity": intensity}),
                    json!({"translation": [0, 0, 3]}),
                );
            });
            let scene = load_scene("a.glb", gltf.to_glb());
            assert_eq!(scene.lamps.len(), 1, "no default light must be added");
            render_center_pixel(&scene)
        };
        assert!(
            (150.0..200.0).contains(&render_with_intensity(100_000.0).y),
            "{light_type}: {}",
            render_with_intensity(100_000.0)
        );
        assert!(render_with_intensity(100_000.0).abs_diff_eq(render_with_intensity(0.01), 1.0));
    }
}

#[test]
fn unlit_surface_keeps_color_under_bright_directional_light() {
    let unlit_gltf = SQUARE
        .to_gltf()
        .with(|gltf| gltf.json["materials"][0]["extensions"] = json!({"KHR_materials_unlit": {}}));
    let lit_gltf = unlit_gltf
        .clone()
        .with(|gltf| _ = gltf.add_light(json!({"type": "directional", "intensity": 1e5}), json!({})));
    assert_eq!(
        render_center_pixel(&load_scene("a.glb", lit_gltf.to_glb())),
        render_center_pixel(&load_scene("a.glb", unlit_gltf.to_glb()))
    );
}

#[test]
fn emissive_panel_becomes_light_only_when_facing_into_room() {
    let directory = TestDirectory::new();
    directory.write_file("a.mtl", "newmtl wall\nKd 0.7\nnewmtl panel\nKe 20 20 20");
    let corners: String =
        (0..8).map(|bits| format!("v {} {} {}\n", bits & 1, bits >> 1 & 1, bits >> 2)).collect();
    let wall_faces = "f 1 5 6 2\nf 3 4 8 7\nf 1 2 4 3\nf 5 7 8 6\nf 2 6 8 4";
    let panel = "v 0.4 0.99 0.4\nv 0.6 0.99 0.4\nv 0.6 0.99 0.6\nv 0.4 0.99 0.6";
    let load_with_panel = |face: &str| {
        let walls = format!("mtllib a.mtl\n{corners}usemtl wall\n{wall_faces}");
        directory.load_scene("a.obj", format!("{walls}\n{panel}\nusemtl panel\n{face}"))
    };
    let room = load_with_panel("f 9 10 11 12");
    assert!(matches!(room.lamps[..], [ref light] if light.name == "panel"), "{:?}", room.lamps);
    assert!(room.camera.eye.x < -1.0, "the camera must be outside the open -x side");
    let (lit, unlit) =
        (render_center_pixel(&room), render_center_pixel(&Scene { lamps: Vec::new(), ..room }));
    assert!(lit.cmpgt(unlit + 30.0).all(), "{lit} with the light and {unlit} without");
    assert!(matches!(load_with_panel("f 12 11 10 9").lamps[0].emitter, Emitter::Directional { .. }));
}

#[test]
fn z_up_mesh_without_materials_is_upright_in_every_format() {
    let positions =
        &[[-2.0, 2.0, 5.0], [3.0, 2.0, 5.0], [3.0, -2.0, 5.0], [-2.0, -2.0, 5.0], [1.0, 1.0, 9.0]];
    for (name, bytes) in (TestMesh { positions, ..PYRAMID }).encode_all_formats() {
        assert_eq!(
            load_scene(name, bytes).camera.up,
            if name.contains(".gl") { Vec3::Y } else { Vec3::Z },
            "{name}"
        );
    }
}

#[test]
fn rotating_model_and_up_axis_together_preserves_image() {
    let upright = apply_setup(&load_scene("a.glb", PYRAMID.to_gltf().to_glb()), SceneSetupOptions::default());
    let rotated = load_scene(
        "a.glb",
        PYRAMID.to_gltf().with(|gltf| gltf.json["nodes"][0]["rotation"] = json!([1, 0, 0, 1])).to_glb(),
    );
    let rotated =
        apply_setup(&rotated, SceneSetupOptions { up_axis: Some(UpAxis::Z), ..SceneSetupOptions::default() });
    assert_images_match("up axis", &render_image(&rotated), &render_image(&upright));
}

#[test]
fn ground_plane_receives_shadow_and_preserves_camera() {
    let model = load_scene("a.obj", PYRAMID.to_obj());
    let mut scene = apply_setup(&model, SceneSetupOptions { ground: true, ..SceneSetupOptions::default() });
    assert_eq!(scene.camera, apply_setup(&model, SceneSetupOptions::default()).camera);
    let Emitter::Directional { to_light } = scene.lamps[0].emitter else { panic!("{:?}", scene.lamps) };
    let mut measure_brightness = |position: Vec3| {
        (scene.camera.eye, scene.camera.look_at) = (position + Vec3::Y * 0.1, position);
        render_center_pixel(&scene).y
    };
    let near_apex = Vec3::new(1.0, 3.5, -1.0);
    let (shadowed, lit) =
        (measure_brightness(near_apex - to_light * 3.5 / to_light.y), measure_brightness(Vec3::Z * 4.0));
    assert!(lit > shadowed + 15.0, "brightness is {lit} when lit and {shadowed} in shadow");
}

#[test]
fn each_stop_doubles_the_exposure() {
    let options = SceneSetupOptions { exposure: Some(3.0), ..SceneSetupOptions::default() };
    assert_eq!(
        apply_setup(&load_scene("a.obj", SQUARE.to_obj()), options).tone_mapping,
        ToneMapping::Linear { exposure: 8.0 }
    );
}

#[test]
fn environment_of_any_brightness_replaces_default_light() {
    let (directory, model) = (TestDirectory::new(), load_scene("a.obj", SQUARE.to_obj()));
    for (name, radiance) in [("dim.hdr", 0.01), ("bright.exr", 5000.0)] {
        let path = directory.write_file(name, "");
        Rgb32FImage::from_pixel(8, 4, Rgb([0.0, radiance, 0.0])).save(&path).unwrap();
        let scene = apply_setup(
            &model,
            SceneSetupOptions { environment: Some(path), ..SceneSetupOptions::default() },
        );
        let (model_color, sky) = (render_center_pixel(&scene), render_image(&scene)[(0, IMAGE_SIZE / 2)]);
        assert!(scene.lamps.is_empty(), "{name}: {:?}", scene.lamps);
        assert!(model_color.y > 150.0, "{name}: {model_color}");
        assert!(model_color.x < 60.0, "{name}: {model_color}");
        assert!(sky[1] > 200, "{name}: {sky:?}");
    }
}

#[test]
fn sun_in_environment_becomes_light_with_equal_irradiance() {
    let (directory, mut sky) = (TestDirectory::new(), Rgb32FImage::from_pixel(256, 128, Rgb([1.0; 3])));
    // On the horizon, 90 degrees right of the image center, which is +x.
    [(191, 63), (192, 63), (191, 64), (192, 64)].into_iter().for_each(|texel| sky[texel] = Rgb([1e4; 3]));
    let path = directory.write_file("sky.exr", "");
    sky.save(&path).unwrap();
    let options = SceneSetupOptions { environment: Some(path), ..SceneSetupOptions::default() };
    let scene = apply_setup(&load_scene("a.obj", SQUARE.to_obj()), options);
    let Emitter::Directional { to_light } = scene.lamps[0].emitter else { panic!("{:?}", scene.lamps) };
    assert_near(to_light, Vec3::Z);
    let irradiance = 4.0 * 1e4 * (PI / 128.0).powi(2);
    assert!((scene.lamps[0].color.x * PI / irradiance - 1.0).abs() < 0.01, "{:?}", scene.lamps);
}

#[test]
fn cli_accepts_setup_options_and_reports_invalid_values() {
    let directory = TestDirectory::new();
    directory.write_file("a.obj", PYRAMID.to_obj());
    directory.write_file("a.world", "World.Sphere <5 0 0> 1");
    directory.write_image("sky.png", &[[255; 4]; 2]);
    for (arguments, expected_status, expected_message) in [
        ("a.obj --ground --up-axis -Z --exposure -1.5 --environment sky.png -o b.png", 0, ""),
        ("a.obj --environment sky.png -o sky.png", 1, "is an input"),
        ("a.obj --environment gone.hdr", 1, "cannot read gone.hdr"),
        ("a.obj --camera Front", 1, "the file has no cameras"),
        ("a.obj --exposure 1000", 2, "--exposure is 1000"),
        ("a.world --exposure 1", 0, "--exposure has no effect"),
    ] {
        let command_line = format!("render --size 8x8 --device cpu {arguments}");
        let output = run_rayscope(directory.0.path(), &command_line.split(' ').collect::<Vec<_>>());
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(expected_status), "{arguments}: {stderr}");
        assert!(stderr.contains(expected_message), "{arguments}: {stderr}");
    }
}
