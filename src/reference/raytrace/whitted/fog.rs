//! Fog. The CPU counterpart of `shaders/raytrace/fog.wgsl`.

use std::f64::consts::LN_2;
use std::ops::Range;

use glam::Vec3;

use super::{PathState, WhittedIntegrator};
use crate::geometry::constants::MAX_FOG_DISTANCE;
use crate::scene::shape::Ray;

impl WhittedIntegrator<'_> {
    pub(super) fn compute_fog_transmittance(&self, ray: &Ray, segment: Range<f64>) -> f32 {
        let Some(fog) = self.scene.fog.filter(|_| self.scene.grid.is_none()) else { return 1.0 };
        let distance = (segment.end - segment.start).clamp(0.0, MAX_FOG_DISTANCE.into());
        let (up, falloff) =
            (self.scene.up.as_dvec3(), fog.half_height.map_or(0.0, |height| LN_2 / f64::from(height)));
        let start = falloff * (f64::from(fog.base_height) - ray.at(segment.start).dot(up));
        let change = -falloff * ray.direction.dot(up) * distance;
        // The density's mean over the segment, relative to its maximum.
        let mean = if change == 0.0 { 1.0 } else { -(-change.abs()).exp_m1() / change.abs() };
        let halving_count =
            (start + change.max(0.0) + (mean * distance).ln()).exp() / f64::from(fog.half_distance);
        (-halving_count).exp2() as f32
    }

    /// Attenuates `path` along `segment` of `ray`, and returns the radiance that the fog adds on the way.
    pub(super) fn pass_through_fog(&mut self, ray: &Ray, segment: Range<f64>, path: &mut PathState) -> Vec3 {
        let Some(fog) = self.scene.fog.filter(|_| self.scene.grid.is_none()) else { return Vec3::ZERO };
        let transmittance = self.compute_fog_transmittance(ray, segment);
        let radiance = path.throughput * (1.0 - transmittance) * fog.color;
        path.throughput *= transmittance;
        self.guide_sample.record_emission(radiance);
        radiance
    }
}
