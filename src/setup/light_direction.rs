//! Turns the environment and moves the sun. Only a procedural sky is rebuilt.

use std::sync::Arc;

use glam::{Affine3A, Vec3};

use super::compute_model_basis;
use crate::scene::{Emitter, LightRole, Scene};

/// Turns the environment and its light counterclockwise as seen from above.
pub(crate) fn rotate_environment(scene: &mut Scene, degrees: f32) {
    scene.environment_rotation += degrees;
    let rotation = Affine3A::from_axis_angle(scene.up, degrees.to_radians());
    for light in scene.lamps.iter_mut().filter(|light| light.role.belongs_to_environment()) {
        light.emitter = light.emitter.transformed(rotation);
    }
}

/// The azimuth and elevation of the sun in degrees, or `None` if there is no directional light.
pub(crate) fn find_sun_angles(scene: &Scene) -> Option<[f32; 2]> {
    let to_sun = compute_model_basis(scene.up).transpose() * find_sun(scene)?.1;
    Some([to_sun.x.atan2(to_sun.z), to_sun.y.clamp(-1.0, 1.0).asin()].map(f32::to_degrees))
}

/// `angles` are the azimuth, from the scene's front toward its right, and the elevation, in degrees.
pub(crate) fn set_sun_angles(scene: &mut Scene, angles: [f32; 2]) {
    let Some((index, _)) = find_sun(scene) else { return };
    let [(right, front), (height, radius)] = angles.map(|degrees| degrees.to_radians().sin_cos());
    let to_light = compute_model_basis(scene.up) * Vec3::new(right * radius, height, front * radius);
    let sun = &mut scene.lamps[index];
    sun.emitter = Emitter::Directional { to_light };
    // Once it has moved, the sun of an environment map no longer stands in for its texels.
    if sun.role == LightRole::EnvironmentProxy {
        sun.role = LightRole::Environment;
    }
    let animation = Arc::make_mut(&mut scene.animation);
    animation.detach_light(index);
    if let Some(sky) = &mut animation.sky {
        sky.day_duration = None;
        let (sky, to_sun) = (sky.clone(), scene.compute_environment_from_world() * to_light);
        sky.apply_sun_direction(scene, to_sun);
    }
}

/// The index and direction of the environment's light, or else of the brightest directional light.
fn find_sun(scene: &Scene) -> Option<(usize, Vec3)> {
    let suns = scene.lamps.iter().enumerate().filter_map(|(index, light)| match light.emitter {
        Emitter::Directional { to_light } => Some((index, to_light)),
        Emitter::Point { .. } | Emitter::Rectangle { .. } => None,
    });
    let get_brightness = |index: usize| {
        let light = &scene.lamps[index];
        if light.role.belongs_to_environment() { f32::INFINITY } else { light.color.element_sum() }
    };
    suns.max_by(|a, b| get_brightness(a.0).total_cmp(&get_brightness(b.0)))
}
