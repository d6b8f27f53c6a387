//! Uniform and ground fog.

use std::f32::consts::LN_2;

use glam::{Vec3, vec3};
use rayscope::scene::{Fog, Scene};

use super::fixtures::*;

const FOG: Fog = Fog { color: GREEN, half_distance: 10.0, half_height: None, base_height: 0.0 };

/// A mirror at the origin shows a red wall behind the camera, through a half-covered blue layer.
fn build_foggy_scene(fog: Fog) -> Scene {
    let shapes = [
        (create_facing_quad(0.0, 1.0), create_blinn_phong(MIRROR)),
        (create_facing_quad(-20.0, 1.0), create_translucent(BLUE, 0.5)),
        (create_facing_quad(-30.0, 1.0), create_matte(RED)),
    ];
    Scene { fog: Some(fog), background: RED, ..build_scene(shapes) }
}

#[test]
fn fog_transmittance_halves_per_half_distance_along_a_reflected_and_continued_path() {
    let [red, blue] = [0.5 / 16.0, 0.5 / 8.0];
    assert_center_radiance(&build_foggy_scene(FOG), vec3(red, 1.0 - red - blue, blue));
}

#[test]
fn uniform_fog_hides_the_background() {
    let camera = create_camera(vec3(5.0, 0.0, 0.0), vec3(6.0, 0.0, 1.0), 30.0);
    assert_center_radiance(&Scene { camera, ..build_foggy_scene(FOG) }, GREEN);
}

#[test]
fn ground_fog_transmittance_matches_the_integral_of_its_density() {
    let (half_height, base_height) = (4.0, 1.0);
    let scene = build_foggy_scene(Fog { half_height: Some(half_height), base_height, ..FOG });
    let compute_density = |height: f32| ((base_height - height) / half_height).exp2() / FOG.half_distance;
    let assert_transmittance = |eye: Vec3, look_at: Vec3, halving_count: f32| {
        let camera = create_camera(eye, look_at, 1.0);
        assert_center_radiance(&Scene { camera, ..scene.clone() }, GREEN.lerp(RED, (-halving_count).exp2()));
    };
    // To the background: upward, and then level or downward, where the fog has no end.
    let eye = vec3(5.0, 0.0, 2.0);
    assert_transmittance(eye, eye + vec3(0.8, 0.0, 0.6), compute_density(eye.z) * half_height / LN_2 / 0.6);
    assert_transmittance(eye, eye + Vec3::X, f32::INFINITY);
    assert_transmittance(eye, eye + vec3(0.8, 0.0, -0.6), f32::INFINITY);
    // To the back of the red wall.
    let wall = vec3(0.0, -30.0, 0.0);
    for height in [-6.0f32, 0.0, 0.01, 300.0] {
        let eye = vec3(0.0, -38.0 - height.max(0.0), height);
        let densities = (0..10_000).map(|step| compute_density(height * (step as f32 + 0.5) / 1e4));
        assert_transmittance(eye, wall, densities.sum::<f32>() / 1e4 * eye.distance(wall));
    }
}
