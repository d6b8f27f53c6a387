//! The shadow catcher, against closed forms. A sphere of radius 1 floats above the plane z = 0.

use std::sync::Arc;

use glam::{Vec3, vec3};
use rayscope::frame::{Background, Frame, Integrator, Settings};
use rayscope::scene::{
    Emitter, Environment, EnvironmentMap, Falloff, Lamp, Material, MetallicRoughness, Projection, Scene,
    ShadowCatcher, ToneMapping,
};

use super::common::{assert_gpu_matches_reference, render_on_cpu};
use super::fixtures::*;

const SPHERE_HEIGHT: f32 = 2.0;
const EMISSION: f32 = 0.5;

/// The camera looks at `point` on the ground from below the sphere's level, along +y.
fn build_catcher_scene(point: Vec3, sky_radiance: f32, light_color: f32) -> Scene {
    let surface =
        MetallicRoughness { emission: Vec3::splat(EMISSION), ior: 1.0, roughness: 0.0, ..Default::default() };
    let mut scene = build_scene([(
        create_sphere(Vec3::Z * SPHERE_HEIGHT, 1.0),
        Material::new("sphere", Vec3::ZERO, surface),
    )]);
    scene.camera = create_camera(point + vec3(0.0, -1.0, 0.5), point, 1.0);
    scene.camera.projection = Projection::Orthographic { height: 1e-3 };
    let emitter = Emitter::Point {
        position: Vec3::Z * 4.0,
        falloff: Falloff::InverseSquare,
        range: None,
        spot_cone: None,
    };
    Scene {
        environment: Some(Arc::new(Environment::new(EnvironmentMap::from_fn(16, |_| {
            Vec3::splat(sky_radiance)
        })))),
        ambient: Vec3::ZERO,
        lamps: vec![Lamp { emitter, ..Lamp::sun("light", Vec3::Z, Vec3::splat(light_color)) }],
        tone_mapping: ToneMapping::Linear { exposure: 1.0 },
        shadow_catcher: Some(ShadowCatcher {
            center: Vec3::ZERO,
            normal: Vec3::Z,
            inner_radius: 10.0,
            outer_radius: 20.0,
            reflectance: 0.25,
        }),
        ..scene
    }
}

fn create_settings(integrator: Integrator, background: Background) -> Settings {
    Settings {
        samples: 128,
        integrator,
        should_denoise: false,
        background,
        ..create_instrumented_settings([1, 1])
    }
}

/// Checks the kernel and the reference with both integrators, and returns their frames.
#[track_caller]
fn assert_alpha(scene: &Scene, expected: f32, tolerance: f32) -> Vec<Frame> {
    let render = |integrator| render_frames(scene, &create_settings(integrator, Background::Transparent));
    let frames = Vec::from_iter([Integrator::Whitted, Integrator::Path].into_iter().flat_map(render));
    for frame in &frames {
        let alpha = frame.radiance_alpha.as_ref().unwrap()[0];
        assert!(
            (alpha - expected).abs() <= tolerance,
            "{}: alpha is {alpha}, expected {expected}",
            frame.stats.device
        );
    }
    frames
}

/// The view factor of a sphere that is entirely above the horizon: the cosine toward it, over its distance squared.
fn compute_sky_occlusion(x: f32) -> f32 {
    SPHERE_HEIGHT / x.hypot(SPHERE_HEIGHT).powi(3)
}

#[test]
fn point_light_shadow_is_opaque_inside_tangent_cone_and_absent_outside() {
    // The light is 2 above the center, so the cone's half angle is 30 degrees.
    let radius = 4.0 * 30f32.to_radians().tan();
    assert_alpha(&build_catcher_scene(Vec3::X * radius * 0.99, 0.0, 16.0), 1.0, 1e-6);
    assert_alpha(&build_catcher_scene(Vec3::X * radius * 1.01, 0.0, 16.0), 0.0, 0.0);
}

#[test]
fn uniform_sky_shadow_is_view_factor_and_is_weighted_against_light_by_irradiance() {
    for x in [0.0, 1.5, 3.0] {
        for frame in
            assert_alpha(&build_catcher_scene(Vec3::X * x, 1.0, 0.0), compute_sky_occlusion(x), 0.015)
        {
            assert_pixel_radiance(&frame, 0, Vec3::ZERO);
        }
    }
    // At the origin the light is blocked, and its irradiance equals the sky's.
    assert_alpha(
        &build_catcher_scene(Vec3::ZERO, 1.0, 16.0),
        (1.0 + compute_sky_occlusion(0.0)) / 2.0,
        0.015,
    );
}

#[test]
fn reflection_has_opacity_of_reflectance() {
    // The reflected ray rises by 1 in 2, and so passes through the sphere's center.
    let scene = build_catcher_scene(Vec3::NEG_Y * 2.0 * SPHERE_HEIGHT, 0.0, 16.0);
    for frame in assert_alpha(&scene, 0.25, 1e-4) {
        assert_pixel_radiance(&frame, 0, Vec3::splat(0.25 * EMISSION));
        assert_eq!([frame.stats.rays.primary, frame.stats.rays.primary_hits], [128, 0]);
    }
}

#[test]
fn environment_is_darkened_by_shadow_and_is_unchanged_elsewhere() {
    let settings = create_settings(Integrator::Whitted, Background::Environment);
    for frame in render_frames(&build_catcher_scene(Vec3::ZERO, 1.0, 0.0), &settings) {
        let radiance = frame.radiance.unwrap()[0];
        assert!(radiance.abs_diff_eq(Vec3::splat(1.0 - compute_sky_occlusion(0.0)), 0.015), "{radiance}");
    }
    // Beyond the outer radius, and from below.
    let mut scenes = [Vec3::X * 20.1, Vec3::ZERO].map(|point| build_catcher_scene(point, 1.0, 16.0));
    scenes[1].camera.eye.z = -0.1;
    for scene in scenes {
        let plain = Scene { shadow_catcher: None, ..scene.clone() };
        let [actual, expected] = [scene, plain].map(|scene| render_on_cpu(&scene.into(), &settings).radiance);
        assert_eq!(actual, expected);
    }
}

#[test]
fn shadow_beyond_inner_radius_ends_at_image_border() {
    let mut scene = build_catcher_scene(Vec3::ZERO, 1.0, 16.0);
    scene.camera.projection = Projection::Orthographic { height: 1.0 };
    scene.shadow_catcher = scene.shadow_catcher.map(|catcher| ShadowCatcher { inner_radius: 0.2, ..catcher });
    let settings = Settings {
        size: [15, 15],
        samples: 4,
        ..create_settings(Integrator::Whitted, Background::Transparent)
    };
    let image = assert_gpu_matches_reference("shadow catcher", &scene.into(), &settings).picture;
    assert!(image[(7, 7)][3] > 127);
    for (x, y, pixel) in image.enumerate_pixels().filter(|(x, y, _)| x % 14 == 0 || y % 14 == 0) {
        assert_eq!(pixel[3], 0, "at {x}, {y}");
    }
}
