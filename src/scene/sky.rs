//! A sun and a sky for any hour from sunrise to sunset.
//!
//! The model is not physically based: it blends three palettes by the sun's elevation. Cloud density is
//! precomputed, so that relighting for a new hour is fast enough for playback.

use std::f32::consts::PI;
use std::sync::Arc;

use glam::{Vec2, Vec3, vec2, vec3};
use rayon::prelude::*;

use super::{Environment, EnvironmentMap, Lamp, LightRole, Scene, Surface};
use crate::procedural::gradient_noise::GradientNoise;
use crate::procedural::value_noise::smoothstep;

const MAP_WIDTH: u32 = 1024;
/// In radians. Larger than the real sun's, for soft shadows and a disc that spans several texels.
const SUN_RADIUS: f32 = 0.016;

#[derive(Clone, Debug)]
pub(crate) struct Sky {
    /// The unit direction of the sun at noon. Up is +z.
    pub(crate) noon_direction: Vec3,
    /// The hour at time 0.
    pub(crate) start_hour: f32,
    /// The seconds from sunrise to sunset, after which the day repeats. With `None` the hour is constant.
    pub(crate) day_duration: Option<f32>,
    /// Pairs of a metallic-roughness material's index and the fraction of the horizon color that it emits,
    /// which approximates aerial perspective.
    pub(crate) haze_materials: Vec<(usize, f32)>,
    pub(crate) clouds: Clouds,
}

/// One entry per texel of the environment map's upper half.
#[derive(Clone, Debug)]
pub(crate) struct Clouds(Arc<[CloudTexel]>);

#[derive(Clone, Copy, Debug)]
struct CloudTexel {
    direction: Vec3,
    density: f32,
    /// The direction of decreasing density, which is the side that the sun can light.
    edge_normal: Vec2,
}

/// Linear RGB.
#[derive(Clone, Copy)]
struct Palette {
    sun: Vec3,
    zenith: Vec3,
    horizon: Vec3,
    /// The glow around the sun and along the horizon below it.
    halo: Vec3,
    cloud: Vec3,
}

const SUNRISE_PALETTE: Palette = Palette {
    sun: vec3(1.9, 0.62, 0.2),
    zenith: vec3(0.07, 0.1, 0.27),
    horizon: vec3(0.5, 0.3, 0.32),
    halo: vec3(1.3, 0.4, 0.06),
    cloud: vec3(1.0, 0.4, 0.3),
};
const MORNING_PALETTE: Palette = Palette {
    sun: vec3(3.1, 2.1, 1.1),
    zenith: vec3(0.09, 0.23, 0.56),
    horizon: vec3(0.72, 0.66, 0.64),
    halo: vec3(1.0, 0.55, 0.14),
    cloud: vec3(1.15, 0.86, 0.62),
};
const NOON_PALETTE: Palette = Palette {
    sun: vec3(1.75, 1.65, 1.45),
    zenith: vec3(0.09, 0.25, 0.66),
    horizon: vec3(0.58, 0.72, 0.88),
    halo: vec3(0.4, 0.36, 0.28),
    cloud: vec3(1.05, 1.03, 1.0),
};

impl Clouds {
    /// `coverage` ranges from 0 (clear sky) to 1.
    pub(crate) fn new(coverage: f32) -> Self {
        let empty_map = EnvironmentMap { width: MAP_WIDTH, height: MAP_WIDTH / 2, texels: Vec::new() };
        let (noise, threshold) = (GradientNoise::new(11), 0.5 - coverage);
        let compute_texel = |index| {
            let direction = empty_map.texel_to_direction(index);
            // Projects onto an overhead layer, curved so that features are not compressed at the horizon.
            let position = direction.truncate() / (direction.z + 0.2) * vec2(1.5, 2.1);
            let sample_noise = || noise.sample_fbm(position, 2) + 0.42 * noise.sample_fbm(position * 4.3, 4);
            let thickness = if coverage > 0.0 { sample_noise() - threshold } else { 0.0 };
            if thickness <= 0.0 {
                return CloudTexel { direction, density: 0.0, edge_normal: Vec2::ZERO };
            }
            let compute_central_difference =
                |step: Vec2| noise.sample_fbm(position + step, 4) - noise.sample_fbm(position - step, 4);
            let edge_normal =
                -vec2(compute_central_difference(Vec2::X * 0.05), compute_central_difference(Vec2::Y * 0.05))
                    * 5.0;
            CloudTexel {
                direction,
                density: smoothstep(0.0, 0.4, thickness) * smoothstep(0.01, 0.14, direction.z),
                edge_normal,
            }
        };
        Self((0..MAP_WIDTH * MAP_WIDTH / 4).into_par_iter().map(compute_texel).collect::<Vec<_>>().into())
    }
}

impl Sky {
    pub(crate) const SUNRISE_HOUR: f32 = 6.0;
    pub(crate) const SUNSET_HOUR: f32 = 18.0;

    pub(crate) fn compute_hour(&self, seconds: f32) -> f32 {
        let daylight_hours = Self::SUNSET_HOUR - Self::SUNRISE_HOUR;
        let hour = self.start_hour
            + self.day_duration.map_or(0.0, |day_duration| seconds / day_duration * daylight_hours);
        // The range is inclusive, so that `SUNSET_HOUR` renders sunset instead of wrapping to sunrise.
        let is_within_day = (Self::SUNRISE_HOUR..=Self::SUNSET_HOUR).contains(&hour);
        if is_within_day {
            hour
        } else {
            Self::SUNRISE_HOUR + (hour - Self::SUNRISE_HOUR).rem_euclid(daylight_hours)
        }
    }

    /// The sun rises to the left of a viewer who faces `noon_direction`.
    pub(crate) fn compute_sun_direction(&self, hour: f32) -> Vec3 {
        let east = Vec3::Z.cross(self.noon_direction).normalize_or(Vec3::X);
        let (sine, cosine) =
            ((hour - Self::SUNRISE_HOUR) / (Self::SUNSET_HOUR - Self::SUNRISE_HOUR) * PI).sin_cos();
        (east * cosine + self.noon_direction * sine.max(0.0)).normalize_or(east)
    }

    /// Sets the sun, environment and haze of `scene` for `hour`.
    pub(crate) fn apply_lighting(&self, scene: &mut Scene, hour: f32) {
        self.apply_sun_direction(scene, self.compute_sun_direction(hour));
    }

    /// Sets the same for the unit vector `to_sun`, in environment map space.
    pub(crate) fn apply_sun_direction(&self, scene: &mut Scene, to_sun: Vec3) {
        let to_light = scene.compute_environment_from_world().transpose() * to_sun;
        let palette = SUNRISE_PALETTE
            .lerp(MORNING_PALETTE, smoothstep(0.0, 0.24, to_sun.z))
            .lerp(NOON_PALETTE, smoothstep(0.25, 0.7, to_sun.z));
        if let Some(light) = scene.lamps.iter_mut().find(|light| light.role == LightRole::Environment) {
            *light = Lamp { radius: SUN_RADIUS, role: light.role, ..Lamp::sun("Sun", to_light, palette.sun) };
        }
        for &(material_index, weight) in &self.haze_materials {
            if let Some(Surface::MetallicRoughness(pbr)) =
                scene.materials.get_mut(material_index).map(|material| &mut material.surface)
            {
                pbr.emission = palette.horizon.lerp(palette.zenith, 0.62) * weight;
            }
        }
        scene.environment =
            Some(Arc::new(Environment::from_smooth_map(self.build_environment_map(palette, to_sun))));
    }

    fn build_environment_map(&self, palette: Palette, to_sun: Vec3) -> EnvironmentMap {
        let mut texels: Vec<Vec3> = Vec::with_capacity(2 * self.clouds.0.len());
        texels.par_extend(self.clouds.0.par_iter().map(|cloud| palette.compute_radiance(cloud, to_sun)));
        // The lower half fades from the horizon color to the radiance that the ground reflects.
        let horizon = texels[texels.len() - MAP_WIDTH as usize..].to_vec();
        let ground_radiance = vec3(0.1, 0.1, 0.06) * (palette.sun * to_sun.z.max(0.0) + palette.horizon);
        for row in 0..MAP_WIDTH / 4 {
            let ground_weight = smoothstep(0.0, MAP_WIDTH as f32 / 24.0, row as f32);
            texels.extend(
                horizon.iter().map(|horizon_radiance| horizon_radiance.lerp(ground_radiance, ground_weight)),
            );
        }
        EnvironmentMap { width: MAP_WIDTH, height: MAP_WIDTH / 2, texels }
    }
}

impl Palette {
    fn lerp(self, other: Self, weight: f32) -> Self {
        Self {
            sun: self.sun.lerp(other.sun, weight),
            zenith: self.zenith.lerp(other.zenith, weight),
            horizon: self.horizon.lerp(other.horizon, weight),
            halo: self.halo.lerp(other.halo, weight),
            cloud: self.cloud.lerp(other.cloud, weight),
        }
    }

    fn compute_radiance(&self, cloud: &CloudTexel, to_sun: Vec3) -> Vec3 {
        let (horizon_weight, sun_alignment) =
            ((1.0 - cloud.direction.z).powi(5), 0.5 + 0.5 * cloud.direction.dot(to_sun));
        // Smaller bases would give subnormal powers, which are slow.
        let halo = self.halo
            * (0.75 * horizon_weight * sun_alignment.powi(3)
                + 0.25 * sun_alignment.max(0.1).powi(24)
                + 0.9 * sun_alignment.max(0.9).powi(400));
        let sun_disc = smoothstep(1.3 * SUN_RADIUS, 0.7 * SUN_RADIUS, cloud.direction.distance(to_sun));
        let clear_sky = self.zenith.lerp(self.horizon, horizon_weight) + halo + self.sun * 6.0 * sun_disc;
        if cloud.density == 0.0 {
            return clear_sky;
        }
        let sunlit_fraction =
            (0.8 + cloud.edge_normal.dot(to_sun.truncate()) - 0.4 * cloud.density).clamp(0.0, 1.0);
        let shadow_color = self.zenith.lerp(self.horizon, 0.6);
        clear_sky.lerp(shadow_color.lerp(self.cloud, sunlit_fraction) + halo * 0.7, cloud.density * 0.92)
    }
}
