//! The ambient and environment light that reflected rays do not carry. The CPU counterpart of
//! `shaders/raytrace/ambient.wgsl`.

use glam::{DVec3, DVec4, Vec3, Vec3Swizzles};

use super::WhittedIntegrator;
use crate::geometry::constants::{
    AMBIENT_CANDIDATE_PAIRS, GOLDEN_RATIO_STEP, MIN_WEIGHT_SUM, PREFILTERED_SAMPLE_COUNT, SILVER_RATIO_STEP,
};
use crate::reference::raytrace::bsdf::{Bsdf, GgxLobe};
use crate::reference::raytrace::sampler::Sampler;

impl WhittedIntegrator<'_> {
    fn evaluate_ambient(&self, direction: DVec3, roughness: f32) -> Vec3 {
        self.get_ambient_radiance() + self.evaluate_environment(direction, roughness).unwrap_or_default()
    }

    /// The split-sum approximation (Karis, 2013) for the lobes, scaled by `lobe_weights`.
    fn compute_prefiltered_ambient(&self, bsdf: &Bsdf, lobe_weights: DVec4) -> Vec3 {
        if bsdf.is_blinn_phong() {
            return self.evaluate_ambient(bsdf.normal, 1.0);
        }
        // The rougher a lobe, the closer its mean direction is to the normal.
        let get_lookup = |lobe: &GgxLobe| {
            let direction =
                lobe.compute_mirror_direction().lerp(lobe.frame.z_axis, lobe.roughness.powi(2).into());
            (direction.normalize(), lobe.roughness)
        };
        let lookups = [
            (bsdf.normal, 1.0),
            (-bsdf.normal, 1.0),
            get_lookup(&bsdf.specular),
            get_lookup(&bsdf.layers.clearcoat_lobe),
        ];
        let weights = (0..4).map(|lobe| bsdf.lobe_albedos[lobe] * lobe_weights[lobe] as f32);
        (weights.zip(lookups).filter(|(weight, _)| *weight != Vec3::ZERO))
            .map(|(weight, (direction, roughness))| weight * self.evaluate_ambient(direction, roughness))
            .sum()
    }

    /// Resampled importance sampling (Talbot et al., 2005) of the BSDF and the environment. Returns the mean
    /// contribution of the candidates, and the direction of the selected one.
    fn resample_ambient(&self, bsdf: &Bsdf, lobe_weights: DVec4, sampler: Sampler) -> (Vec3, DVec3) {
        let (environment, probabilities) =
            (self.tracer.environment.as_ref(), bsdf.compute_lobe_probabilities(lobe_weights));
        let first_u = sampler
            .sample_unit_square()
            .extend(sampler.derive_seed(1).sample_unit_interval(GOLDEN_RATIO_STEP));
        let mut selection = sampler.derive_seed(2).sample_unit_interval(SILVER_RATIO_STEP);
        let candidates = (0..AMBIENT_CANDIDATE_PAIRS).flat_map(|pair| {
            let u = (first_u + f64::from(pair) / f64::from(AMBIENT_CANDIDATE_PAIRS)).fract();
            let light = environment
                .map(|environment| environment.sample_direction(u.xy()))
                .filter(|light| light.pdf > 0.0);
            [
                bsdf.sample_lobes(probabilities, u).map(|sample| sample.direction),
                light.map(|light| light.direction),
            ]
        });
        let (mut sum, mut selected_direction) = (Vec3::ZERO, bsdf.normal);
        for direction in candidates.flatten() {
            let evaluation = bsdf.evaluate_lobes(direction, lobe_weights, probabilities);
            let light_pdf = environment.map_or(0.0, |environment| environment.compute_pdf(direction) as f32);
            let pdf_sum = (evaluation.pdf + light_pdf) * AMBIENT_CANDIDATE_PAIRS as f32;
            let contribution =
                evaluation.value * self.evaluate_ambient(direction, 0.0) / pdf_sum.max(MIN_WEIGHT_SUM);
            sum += contribution;
            let probability = f64::from(contribution.element_sum() / sum.element_sum().max(MIN_WEIGHT_SUM));
            if selection < probability {
                (selected_direction, selection) = (direction, selection / probability);
            } else {
                selection = (selection - probability) / (1.0 - probability);
            }
        }
        (sum, selected_direction)
    }

    /// Returns the light that the surface would reflect if nothing occluded it, and a direction in which to test
    /// that, if there is a `sampler`. For a Blinn-Phong surface the light excludes the albedo.
    pub(super) fn estimate_ambient(&self, bsdf: &Bsdf, sampler: Option<Sampler>) -> (Vec3, Option<DVec3>) {
        let lobe_weights = 1.0 - self.compute_traced_fractions(bsdf);
        let prefiltered = self.compute_prefiltered_ambient(bsdf, lobe_weights);
        let Some(sampler) = sampler.filter(|_| bsdf.is_blinn_phong() || prefiltered.max_element() > 0.0)
        else {
            return (prefiltered, None);
        };
        if bsdf.is_blinn_phong() {
            return (prefiltered, Some((bsdf.normal + sampler.sample_uniform_sphere() * 0.999).normalize()));
        }
        let ((sampled, direction), sample_count) =
            (self.resample_ambient(bsdf, lobe_weights, sampler), self.sample_count as f32);
        (prefiltered.lerp(sampled, sample_count / (sample_count + PREFILTERED_SAMPLE_COUNT)), Some(direction))
    }
}
