//! The layered BSDF. The CPU counterpart of `shaders/raytrace/bsdf.wgsl`, which describes the model.

mod albedo;
mod build;
mod fresnel;
pub(super) mod ggx;
mod layers;
#[cfg(test)]
mod tests;

use std::f64::consts::PI;

use glam::{DVec3, DVec4, Vec3, Vec3Swizzles, dvec4};

use crate::frame::denoise::MAX_ROUGH_FRACTION;
use crate::geometry::constants::MIN_WEIGHT_SUM;
pub(crate) use build::BsdfContext;
use fresnel::{Fresnel, FresnelParameters};
pub(crate) use ggx::GgxLobe;
use layers::Layers;

/// The lobes that are sampled separately. Sheen and multiple scattering are part of the diffuse lobe.
pub(crate) const DIFFUSE_LOBE: usize = 0;
pub(crate) const DIFFUSE_TRANSMISSION_LOBE: usize = 1;
pub(crate) const SPECULAR_LOBE: usize = 2;
pub(crate) const CLEARCOAT_LOBE: usize = 3;

const MIN_DIVISOR: f64 = MIN_WEIGHT_SUM as f64;

/// The BSDF at a surface point, for one direction to the viewer.
#[derive(Clone, Default)]
pub(crate) struct Bsdf {
    /// Faces the viewer.
    pub normal: DVec3,
    pub to_viewer: DVec3,
    pub emission: Vec3,
    /// The directional albedo of all lobes together.
    pub albedo: Vec3,
    /// The specular lobe's element excludes `transmission_albedo`.
    pub lobe_albedos: [Vec3; 4],
    pub transmission_albedo: Vec3,
    /// The fraction of ambient light that the occlusion texture admits.
    pub ambient_occlusion: f32,
    /// The factors of the lobes that depend only on `to_viewer`.
    pub diffuse: Vec3,
    pub diffuse_transmission: Vec3,
    multiple_scattering: Vec3,
    pub transmission: Vec3,
    /// Restores the energy that a rough refractive interface loses to masking.
    pub reflection_scale: f32,
    /// `compute_interface_albedo_weights` at `TYPICAL_FILM_COSINE`, and the film's largest equivalent f0 there.
    interface_albedo_weights: Vec3,
    typical_film_f0: f32,
    /// The isotropic roughness with the same albedo as `specular`.
    albedo_roughness: f32,
    pub specular: GgxLobe,
    pub fresnel: FresnelParameters,
    pub layers: Layers,
    /// The color and exponent of a Blinn-Phong surface, whose reflectance is the constant `fresnel.f0`.
    highlight: Option<(Vec3, f32)>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct BsdfEvaluation {
    /// The BSDF times the absolute cosine at the light.
    pub value: Vec3,
    pub pdf: f32,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct BsdfSample {
    pub direction: DVec3,
    /// The BSDF times the absolute cosine, divided by `pdf`.
    pub weight: Vec3,
    /// For a delta lobe, its probability.
    pub pdf: f32,
    pub is_delta: bool,
    pub is_transmission: bool,
}

impl Bsdf {
    pub(crate) fn is_blinn_phong(&self) -> bool {
        self.highlight.is_some()
    }

    /// 1 for each lobe that is not a delta distribution, else 0.
    fn get_non_delta_mask(&self) -> DVec4 {
        dvec4(1.0, 1.0, (!self.specular.is_delta()).into(), (!self.layers.clearcoat_lobe.is_delta()).into())
    }

    fn compute_lobe_importances(&self) -> DVec4 {
        let mut importances = self.lobe_albedos.map(Vec3::max_element);
        importances[SPECULAR_LOBE] += self.transmission_albedo.max_element();
        importances.map(f64::from).into()
    }

    /// The probability of sampling each lobe, if they are scaled by `lobe_weights`.
    pub(crate) fn compute_lobe_probabilities(&self, lobe_weights: DVec4) -> DVec4 {
        let importances = self.compute_lobe_importances() * lobe_weights;
        importances / importances.element_sum().max(MIN_DIVISOR)
    }

    /// Whether the denoiser's guides describe what lies behind this surface.
    pub(crate) fn is_followed_by_guides(&self) -> bool {
        let rough_excess = self.get_non_delta_mask() - f64::from(MAX_ROUGH_FRACTION);
        self.compute_lobe_importances().dot(rough_excess) < 0.0 && self.fresnel.dispersed_etas.is_none()
    }

    /// Whether [`Self::evaluate_direction`] is nonzero for any direction.
    pub(crate) fn has_non_delta_lobe(&self) -> bool {
        self.compute_lobe_importances().dot(self.get_non_delta_mask()) > 0.0
    }

    /// Whether [`Self::evaluate_direction`] is nonzero for any direction behind the surface.
    pub(crate) fn has_back_lobe(&self) -> bool {
        self.diffuse_transmission != Vec3::ZERO
            || !self.specular.is_delta() && self.transmission != Vec3::ZERO
    }

    /// The Blinn-Phong highlight.
    pub(crate) fn evaluate_highlight(&self, to_light: DVec3, exponent: f32) -> f32 {
        (self.normal.dot((to_light + self.to_viewer).normalize_or_zero()).clamp(0.0, 1.0) as f32)
            .powf(exponent)
    }

    /// The probability that a microfacet is sampled for reflection and not for transmission.
    fn compute_reflection_probability(&self, fresnel: Fresnel) -> f32 {
        let (reflected, transmitted) =
            (fresnel.reflectance.max_element(), self.transmission.max_element() * fresnel.transmittance);
        if transmitted > 0.0 { reflected / (reflected + transmitted) } else { 1.0 }
    }

    fn evaluate_specular_lobe(&self, to_light: DVec3) -> BsdfEvaluation {
        let scattering = self.specular.evaluate_scattering(to_light, self.fresnel.eta);
        let fresnel = self.evaluate_fresnel(scattering.cosine);
        let reflection_probability = self.compute_reflection_probability(fresnel);
        let (color, probability) = if self.normal.dot(to_light) > 0.0 {
            (fresnel.reflectance * self.reflection_scale, reflection_probability)
        } else {
            (self.transmission * fresnel.transmittance, 1.0 - reflection_probability)
        };
        BsdfEvaluation { value: color * scattering.value, pdf: probability * scattering.pdf }
    }

    /// Sums the lobes' values times `weights`, and their densities times `probabilities`. A delta lobe is evaluated
    /// as if it had a width of `alpha`, so the caller must mask or widen it.
    pub(crate) fn evaluate_lobes(
        &self,
        to_light: DVec3,
        weights: DVec4,
        probabilities: DVec4,
    ) -> BsdfEvaluation {
        let cosine = self.normal.dot(to_light);
        let transmittance = self.layers.compute_transmittance(self.normal, to_light);
        let terms = albedo::compute_ggx_terms(self.albedo_roughness, cosine.abs() as f32);
        let albedo_weights = self.compute_interface_albedo_weights(cosine.abs());
        let interface_transmittance = (1.0 - albedo_weights.dot(terms)).clamp(0.0, 1.0);
        let highlight = (self.highlight)
            .map_or(Vec3::ZERO, |(color, exponent)| color * self.evaluate_highlight(to_light, exponent));
        let diffuse = self.diffuse * interface_transmittance + self.multiple_scattering * terms.y + highlight;
        let [front_pdf, back_pdf] = [cosine, -cosine].map(|cosine| (cosine.max(0.0) / PI) as f32);
        let sheen = self.layers.evaluate_sheen(self.normal, self.to_viewer, to_light);
        let specular = self.evaluate_specular_lobe(to_light);
        let clearcoat = self.layers.evaluate_clearcoat(to_light);
        let lobes = [
            (diffuse * transmittance.base * front_pdf + sheen * transmittance.sheen, front_pdf),
            (self.diffuse_transmission * interface_transmittance * transmittance.base * back_pdf, back_pdf),
            (specular.value * transmittance.base, specular.pdf),
            (clearcoat.value, clearcoat.pdf),
        ];
        let mut sum = BsdfEvaluation::default();
        for (lobe, (value, pdf)) in lobes.into_iter().enumerate() {
            sum.value += value * weights[lobe] as f32;
            sum.pdf += pdf * probabilities[lobe] as f32;
        }
        sum
    }

    /// Delta lobes contribute nothing.
    pub(crate) fn evaluate_direction(&self, to_light: DVec3) -> BsdfEvaluation {
        let mask = self.get_non_delta_mask();
        self.evaluate_lobes(to_light, mask, mask * self.compute_lobe_probabilities(DVec4::ONE))
    }

    fn sample_specular_lobe(&self, probability: f32, u: DVec3) -> Option<BsdfSample> {
        let microfacet = self.specular.sample_visible_normal(u.xy());
        let fresnel = self.evaluate_fresnel(self.specular.to_viewer.dot(microfacet));
        let reflection_probability = self.compute_reflection_probability(fresnel);
        let (direction, weight, side_probability) = if u.z < f64::from(reflection_probability) {
            (
                self.specular.compute_reflected_direction(microfacet)?,
                fresnel.reflectance,
                reflection_probability,
            )
        } else {
            let direction = self.specular.compute_transmitted_direction(microfacet, self.fresnel.eta)?;
            (direction, self.transmission * fresnel.transmittance, 1.0 - reflection_probability)
        };
        Some(BsdfSample {
            direction,
            weight: weight * self.layers.view_transmittance.base,
            pdf: probability * side_probability,
            is_delta: self.specular.is_delta(),
            is_transmission: false,
        })
    }

    /// Selects a lobe by `u.z` and samples a direction. For a delta lobe `weight` is not yet divided by `pdf`, and
    /// for any other lobe both are invalid.
    pub(crate) fn sample_lobes(&self, probabilities: DVec4, u: DVec3) -> Option<BsdfSample> {
        let remainder = u.z - probabilities[CLEARCOAT_LOBE];
        if remainder < 0.0 {
            let lobe = &self.layers.clearcoat_lobe;
            return Some(BsdfSample {
                direction: lobe.compute_reflected_direction(lobe.sample_visible_normal(u.xy()))?,
                weight: self.lobe_albedos[CLEARCOAT_LOBE],
                pdf: probabilities[CLEARCOAT_LOBE] as f32,
                is_delta: lobe.is_delta(),
                is_transmission: false,
            });
        }
        let probability = probabilities[SPECULAR_LOBE];
        if remainder < probability {
            return self.sample_specular_lobe(probability as f32, u.with_z(remainder / probability));
        }
        let side =
            if remainder - probability < probabilities[DIFFUSE_TRANSMISSION_LOBE] { -1.0 } else { 1.0 };
        let local_direction = (ggx::sample_unit_circle(u.y) * u.x.sqrt()).extend(side * (1.0 - u.x).sqrt());
        Some(BsdfSample { direction: self.specular.frame * local_direction, ..BsdfSample::default() })
    }

    /// `u.x` and `u.y` select the direction, and `u.z` the lobe.
    pub(crate) fn sample_direction(&self, u: DVec3) -> Option<BsdfSample> {
        let sample = self.sample_lobes(self.compute_lobe_probabilities(DVec4::ONE), u)?;
        let BsdfEvaluation { value, pdf } = if sample.is_delta {
            BsdfEvaluation { value: sample.weight, pdf: sample.pdf }
        } else {
            self.evaluate_direction(sample.direction)
        };
        let is_transmission = self.normal.dot(sample.direction) < 0.0;
        (pdf > 0.0).then(|| BsdfSample { weight: value / pdf, pdf, is_transmission, ..sample })
    }

    /// Restricts a dispersive BSDF to one color channel, which `u` selects in proportion to `throughput`. Returns
    /// the factor for `throughput`.
    pub(crate) fn select_dispersion_channel(&mut self, throughput: Vec3, u: f64) -> Vec3 {
        let Some(etas) = self.fresnel.dispersed_etas else { return Vec3::ONE };
        let probabilities = throughput / throughput.element_sum().max(MIN_WEIGHT_SUM);
        let bounds = [probabilities.x, 1.0 - probabilities.z];
        let channel = bounds.into_iter().position(|bound| u < f64::from(bound)).unwrap_or(2);
        self.fresnel.eta = Some(etas[channel]);
        Vec3::AXES[channel] / probabilities[channel].max(MIN_WEIGHT_SUM)
    }
}
