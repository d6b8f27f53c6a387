//! Environment lighting. The CPU counterpart of `shaders/raytrace/environment.wgsl`.

#[cfg(test)]
mod tests;

use std::f64::consts::{PI, TAU};
use std::sync::{Arc, OnceLock};

use glam::{DMat3, DVec2, DVec3, Vec3};

use super::texture::compute_bilinear_taps;
use crate::geometry::{EnvironmentDistribution, compute_cell_row_angles};
use crate::scene::{Environment, EnvironmentMap, Scene};

/// A scene's environment. Directions are unit vectors in world space.
pub(crate) struct EnvironmentLight {
    environment: Arc<Environment>,
    map_from_world: DMat3,
    intensity: f32,
    distribution: OnceLock<EnvironmentDistribution>,
}

pub(crate) struct EnvironmentSample {
    pub direction: DVec3,
    pub radiance: Vec3,
    /// Per solid angle. It is 0 only where `radiance` is.
    pub pdf: f64,
}

impl EnvironmentLight {
    pub(crate) fn new(scene: &Scene) -> Option<Self> {
        Some(Self {
            environment: scene.environment.clone()?,
            map_from_world: scene.compute_environment_from_world().as_dmat3(),
            intensity: scene.environment_intensity,
            distribution: OnceLock::new(),
        })
    }

    /// The radiance from `direction`, prefiltered for `roughness`.
    pub(crate) fn evaluate_radiance(&self, direction: DVec3, roughness: f32) -> Vec3 {
        let uv = self.convert_to_uv(direction);
        let relative_alpha = roughness.min(1.0).powi(2) * 2_f32.powi(Environment::LEVEL_COUNT as i32 - 2);
        let level = if relative_alpha < 1.0 { relative_alpha } else { 1.0 + relative_alpha.log2() };
        let mut radiance = self.evaluate_level(level as usize, uv);
        if level.fract() > 0.0 {
            radiance = radiance.lerp(self.evaluate_level(level as usize + 1, uv), level.fract());
        }
        radiance * self.intensity
    }

    /// What a camera ray sees instead of the environment, if they differ.
    pub(crate) fn evaluate_backdrop(&self, direction: DVec3) -> Option<Vec3> {
        let backdrop = self.environment.backdrop.as_ref()?;
        Some(self.interpolate_map(Some(backdrop), self.convert_to_uv(direction)) * self.intensity)
    }

    /// The integral of the mean of the RGB radiance over the sphere.
    pub(crate) fn compute_power(&self) -> f32 {
        self.get_distribution().integral * self.intensity
    }

    /// Warps `u` in the unit square to a direction, with a density proportional to its radiance.
    pub(crate) fn sample_direction(&self, u: DVec2) -> EnvironmentSample {
        let (map, distribution) = (&self.environment.map, self.get_distribution());
        let cdf_length = map.width as usize + 1;
        let (row, row_u) = sample_cdf(&distribution.row_cdf, u.y);
        let (column, column_u) = sample_cdf(&distribution.column_cdfs[row * cdf_length..][..cdf_length], u.x);
        let [[top_left, top_right], [bottom_left, bottom_right]] = [-1, 0].map(|y| {
            [0, 1].map(|x| f64::from(load_texel(map, column as i64 + x, row as i64 + y).element_sum()))
        });
        let y = sample_linear(top_left + top_right, bottom_left + bottom_right, row_u);
        let interpolate = |top: f64, bottom: f64| top + (bottom - top) * y;
        let x =
            sample_linear(interpolate(top_left, bottom_left), interpolate(top_right, bottom_right), column_u);
        let [top_angle, bottom_angle] = compute_cell_row_angles(map, row);
        let (sin_theta, z) = interpolate(top_angle, bottom_angle).sin_cos();
        let longitude = (0.5 - (column as f64 + 0.5 + x) / f64::from(map.width)) * TAU;
        let direction =
            self.map_from_world.transpose() * (DVec2::from_angle(longitude) * sin_theta).extend(z);
        EnvironmentSample {
            direction,
            radiance: self.evaluate_radiance(direction, 0.0),
            pdf: self.compute_pdf(direction),
        }
    }

    /// The density per solid angle with which `sample` returns `direction`.
    pub(crate) fn compute_pdf(&self, direction: DVec3) -> f64 {
        let (map, v) = (&self.environment.map, self.convert_to_uv(direction).y);
        let [top_angle, bottom_angle] =
            compute_cell_row_angles(map, (v * f64::from(map.height)).round() as usize);
        let mean_radiance = self.evaluate_radiance(direction, 0.0).element_sum() / 3.0;
        f64::from(mean_radiance / self.compute_power().max(1e-30)) * ((top_angle + bottom_angle) / 2.0).sin()
            / (v * PI).sin().max(1e-6)
    }

    fn get_distribution(&self) -> &EnvironmentDistribution {
        self.distribution.get_or_init(|| EnvironmentDistribution::new(&self.environment.map))
    }

    fn convert_to_uv(&self, direction: DVec3) -> DVec2 {
        let rotated = self.map_from_world * direction;
        DVec2::new(0.5 - rotated.y.atan2(rotated.x) / TAU, rotated.truncate().length().atan2(rotated.z) / PI)
    }

    fn evaluate_level(&self, level: usize, uv: DVec2) -> Vec3 {
        let index = self.environment.find_prefiltered_level(level);
        self.interpolate_map(index.map(|index| &self.environment.prefiltered_levels[index]), uv)
    }

    /// Interpolates a map whose first and last row are centered on the poles, or else the unfiltered map.
    fn interpolate_map(&self, pole_row_map: Option<&EnvironmentMap>, uv: DVec2) -> Vec3 {
        let map = pole_row_map.unwrap_or(&self.environment.map);
        let mut texel_position = uv * DVec2::new(map.width.into(), map.height.into());
        if pole_row_map.is_some() {
            texel_position.y += 0.5 - uv.y;
        }
        compute_bilinear_taps(texel_position)
            .into_iter()
            .map(|(x, y, weight)| load_texel(map, x, y) * weight)
            .sum()
    }
}

fn load_texel(map: &EnvironmentMap, x: i64, y: i64) -> Vec3 {
    let (width, height) = (i64::from(map.width), i64::from(map.height));
    map.texels[(y.clamp(0, height - 1) * width + x.rem_euclid(width)) as usize]
}

/// Returns the interval of `cdf` that contains `u`, and the relative position of `u` in it.
fn sample_cdf(cdf: &[f32], u: f64) -> (usize, f64) {
    let u = u.min(1.0 - f64::EPSILON);
    let index = cdf.partition_point(|&value| f64::from(value) <= u).clamp(1, cdf.len() - 1) - 1;
    (index, (u - f64::from(cdf[index])) / f64::from(cdf[index + 1] - cdf[index]))
}

/// Samples 0..=1 with a density that is linear from `start` to `end`.
fn sample_linear(start: f64, end: f64, u: f64) -> f64 {
    let denominator = start + (start * start + (end * end - start * start) * u).max(0.0).sqrt();
    if denominator > 0.0 { (u * (start + end) / denominator).min(1.0) } else { u }
}
