//! Prefiltered environment lighting.

use std::sync::Arc;

use glam::{Vec3, vec3};
use rayscope::scene::{Environment, EnvironmentMap, Material, MetallicRoughness, Scene, ToneMapping};

use crate::common::assert_images_match;
use crate::fixtures::*;

fn light_with_map(scene: Scene, map: EnvironmentMap) -> Scene {
    let tone_mapping = ToneMapping::Linear { exposure: 1.0 };
    Scene { ambient: Vec3::ZERO, environment: Some(Arc::new(Environment::new(map))), tone_mapping, ..scene }
}

#[test]
fn irradiance_follows_rotation_and_intensity() {
    let map = EnvironmentMap::from_fn(64, |direction| 1.0 + direction);
    let wall = light_with_map(build_scene([(create_facing_quad(0.0, 9.0), create_matte(Vec3::ONE))]), map);
    // The wall faces -y, to which these rotations turn the map's -y and -x.
    for (environment_rotation, normal) in [(0.0, Vec3::NEG_Y), (90.0, Vec3::NEG_X)] {
        let scene = Scene { environment_rotation, environment_intensity: 0.1, ..wall.clone() };
        assert_center_radiance(&scene, 0.1 * (1.0 + normal * 2.0 / 3.0));
    }
}

#[test]
fn kernel_matches_reference_at_every_roughness() {
    let to_sun = vec3(0.36, -0.8, 0.48);
    let map = EnvironmentMap::from_fn(128, |direction| {
        0.1 + 0.1 * direction + 300.0 * f32::from(direction.distance(to_sun) < 0.04)
    });
    let spheres = (0..9_u8).map(|index| {
        let surface =
            MetallicRoughness { metallic: 1.0, roughness: f32::from(index) / 8.0, ..Default::default() };
        let center = vec3(f32::from(index % 3) - 1.0, 0.0, f32::from(index / 3) - 1.0) * 1.7;
        (create_sphere(center, 0.8), Material::new("metal", Vec3::ONE, surface))
    });
    let scene = Scene { environment_rotation: 20.0, ..light_with_map(build_scene(spheres), map) };
    let [kernel, reference] = render_frames(&scene, &create_instrumented_settings([64, 64]));
    assert_images_match("metal spheres", &kernel.picture, &reference.picture);
}
