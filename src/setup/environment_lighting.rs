//! Lighting from a captured environment map. At one sample per pixel the map casts no shadows, so its sun is
//! extracted into a proxy light.

use std::f32::consts::PI;
use std::sync::Arc;

use glam::{Affine3A, Vec3};

use crate::scene::{Environment, EnvironmentMap, Lamp, LightRole, Scene};

/// A texel is part of the sun if its radiance exceeds the map's mean by this factor.
const SUN_THRESHOLD_RATIO: f32 = 16.0;
/// The maximum angle between a sun texel and the brightest texel, in radians.
const MAX_SUN_ANGLE: f32 = 0.15;

#[derive(Clone, Debug)]
pub(crate) struct EnvironmentLighting {
    environment: Arc<Environment>,
    /// In environment map space.
    sun: Option<Lamp>,
}

impl EnvironmentLighting {
    pub(crate) fn new(mut environment_map: EnvironmentMap) -> Self {
        let (sun, sun_texels) = extract_sun(&mut environment_map).unzip();
        let mut environment = Environment::new(environment_map);
        environment.sun_texels = sun_texels.unwrap_or_default();
        Self { environment: environment.into(), sun }
    }

    /// Returns the exposure at which a white diffuse surface in its brightest orientation is about 1.
    pub(super) fn compute_exposure(&self) -> f32 {
        let diffuse_texels =
            self.environment.prefiltered_levels.last().into_iter().flat_map(|map| &map.texels);
        let sky_radiance = diffuse_texels.map(|radiance| radiance.max_element()).fold(0.0, f32::max);
        let total_radiance =
            sky_radiance + self.sun.as_ref().map_or(0.0, |sun| 0.5 * sun.color.max_element());
        if total_radiance > 1e-20 { 1.0 / total_radiance } else { 1.0 }
    }

    /// Replaces the environment of `scene`, and its procedural sky and sun if it has them.
    pub(crate) fn apply_to_scene(&self, scene: &mut Scene) {
        Arc::make_mut(&mut scene.animation).sky = None;
        scene.lamps.retain(|light| !light.role.belongs_to_environment());
        scene.environment = Some(self.environment.clone());
        (scene.environment_rotation, scene.environment_intensity) = (0.0, 1.0);
        if let Some(sun) = &self.sun {
            let world_from_map = Affine3A::from_mat3(scene.compute_environment_from_world().transpose());
            scene.lamps.push(Lamp { emitter: sun.emitter.transformed(world_from_map), ..sun.clone() });
        }
    }
}

/// Clamps the sun's texels. Returns a directional light with the energy that was removed, and the indices and
/// previous values of those texels.
fn extract_sun(map: &mut EnvironmentMap) -> Option<(Lamp, Vec<(usize, Vec3)>)> {
    let integrate_row = |(row, texels): (u32, &[Vec3])| {
        texels.iter().map(|radiance| radiance.max_element()).sum::<f32>() * map.compute_solid_angle(row)
    };
    let mean = (0..).zip(map.texels.chunks(map.width as usize)).map(integrate_row).sum::<f32>() / (4.0 * PI);
    let threshold = SUN_THRESHOLD_RATIO * mean;
    let mut sun_texels: Vec<(usize, Vec3)> = map
        .texels
        .iter()
        .copied()
        .enumerate()
        .filter(|(_, radiance)| radiance.max_element() > threshold)
        .collect();
    let peak = sun_texels.iter().min_by(|(_, a), (_, b)| b.max_element().total_cmp(&a.max_element()))?;
    let peak_direction = map.texel_to_direction(peak.0 as u32);
    sun_texels
        .retain(|&(index, _)| map.texel_to_direction(index as u32).distance(peak_direction) < MAX_SUN_ANGLE);

    let (mut color, mut to_light, mut sun_solid_angle) = (Vec3::ZERO, Vec3::ZERO, 0.0);
    for &(index, radiance) in &sun_texels {
        let solid_angle = map.compute_solid_angle(index as u32 / map.width);
        map.texels[index] = radiance * threshold / radiance.max_element();
        let excess = (radiance - map.texels[index]) * solid_angle / PI;
        color += excess;
        to_light += map.texel_to_direction(index as u32) * excess.max_element();
        sun_solid_angle += solid_angle;
    }
    let radius = (sun_solid_angle / PI).sqrt();
    Some((
        Lamp { radius, role: LightRole::EnvironmentProxy, ..Lamp::sun("Sun", to_light, color) },
        sun_texels,
    ))
}
