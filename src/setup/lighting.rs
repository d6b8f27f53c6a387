//! Automatic lighting and exposure for a model.
//!
//! Files specify light intensities from 1 to 100,000 in arbitrary units, while their unlit and emissive
//! materials assume an exposure of 1. All lights are therefore scaled by one factor to match that exposure.

use glam::Vec3;

use super::metering::is_view_dependent;
use super::{SetupOptions, studio};
use crate::scene::{Material, Scene, Surface, ToneMapping};

/// Approximates the indirect light from a room's walls.
const INTERIOR_AMBIENT: Vec3 = Vec3::new(0.18, 0.165, 0.145);

/// The studio's intensity for a model with its own lights. Directional lights replace only its key light. Point
/// lights need darker surroundings to show, and a room has `INTERIOR_AMBIENT` too.
const INTENSITY_WITH_DIRECTIONAL_LIGHTS: f32 = 0.8;
const INTENSITY_WITH_POINT_LIGHTS: f32 = 0.35;
const INTERIOR_INTENSITY: f32 = 0.2;

/// What metering found out about a model's own lights.
#[derive(Clone, Copy)]
pub(super) struct ModelLights {
    /// The factor that brings them to an exposure of 1; 0 if they light nothing.
    pub scale: f32,
    pub is_interior: bool,
    /// Whether they are proxies of emissive surfaces.
    pub is_emissive: bool,
}

pub(super) fn set_up_lighting(scene: &mut Scene, lights: ModelLights, options: &SetupOptions) {
    let exposure = match &options.environment {
        Some(environment) => environment.compute_exposure(),
        // Proxy lights keep the units of their emitters, so that both integrators have the same exposure.
        None if lights.is_emissive && lights.scale > 0.0 => lights.scale,
        None => 1.0,
    };
    scene.tone_mapping = ToneMapping::Linear { exposure };
    for light in &mut scene.lamps {
        light.color = if light.role.is_proxy() { halve_saturation(light.color) } else { light.color };
    }
    scene.scale_lights(lights.scale / exposure);
    if lights.scale > 0.0 {
        scene.ambient = if lights.is_interior { INTERIOR_AMBIENT / exposure } else { Vec3::ZERO };
        studio::add_environment(scene);
        let intensity = match (lights.is_interior, is_view_dependent(&scene.lamps)) {
            (true, _) => INTERIOR_INTENSITY,
            (false, true) => INTENSITY_WITH_POINT_LIGHTS,
            (false, false) => INTENSITY_WITH_DIRECTIONAL_LIGHTS,
        };
        scene.environment_intensity = intensity / exposure;
    } else if options.environment.is_none() {
        add_default_lighting(scene);
    }
}

/// Keeps the file's units, unless `light_scale` is set, and adds no light to a model that has a light source.
pub(super) fn set_up_unscaled_lighting(scene: &mut Scene, light_scale: Option<f32>, options: &SetupOptions) {
    scene.tone_mapping = ToneMapping::Linear { exposure: 1.0 };
    scene.scale_lights(light_scale.unwrap_or(1.0));
    let is_emissive = |material: &Material| matches!(&material.surface, Surface::MetallicRoughness(surface) if surface.emission.max_element() > 0.0);
    let has_light_source = !scene.lamps.is_empty() || scene.materials.iter().any(is_emissive);
    if options.environment.is_none() && (!has_light_source || light_scale == Some(0.0)) {
        add_default_lighting(scene);
    }
}

fn add_default_lighting(scene: &mut Scene) {
    studio::add_environment(scene);
    studio::add_key_light(scene);
}

/// Approximates chromatic adaptation to a room's only light.
fn halve_saturation(color: Vec3) -> Vec3 {
    color.map(f32::sqrt) * color.max_element().sqrt()
}
