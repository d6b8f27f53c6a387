//! Clearcoat and sheen. The CPU counterpart of `shaders/raytrace/bsdf/layers.wgsl`.

use std::f32::consts::TAU;

use glam::{DVec3, FloatExt, Vec3};

use super::fresnel::evaluate_schlick;
use super::{BsdfEvaluation, GgxLobe, albedo};
use crate::geometry::bsdf_constants::{
    CLEARCOAT_F0, ROUGH_SHEEN_LAMBDA_FIT, ROUGH_SHEEN_LAMBDA_OFFSET, SMOOTH_SHEEN_LAMBDA_FIT,
    SMOOTH_SHEEN_LAMBDA_OFFSET,
};

#[derive(Clone, Copy, Default)]
pub(crate) struct Layers {
    pub clearcoat: f32,
    pub clearcoat_lobe: GgxLobe,
    pub sheen_color: Vec3,
    pub sheen_roughness: f32,
    /// For the direction to the viewer.
    pub view_transmittance: LayerTransmittance,
}

/// The fractions of light that reach the sheen and the base material.
#[derive(Clone, Copy)]
pub(crate) struct LayerTransmittance {
    pub sheen: f32,
    pub base: f32,
}

impl Default for LayerTransmittance {
    fn default() -> Self {
        Self { sheen: 1.0, base: 1.0 }
    }
}

/// Smith's lambda for the sheen distribution, as fitted by Estevez and Kulla (2017).
fn compute_sheen_lambda(alpha: f32, cosine: f32) -> f32 {
    let smoothness = (1.0 - alpha).powi(2);
    let fit = ROUGH_SHEEN_LAMBDA_FIT.lerp(SMOOTH_SHEEN_LAMBDA_FIT, smoothness);
    let offset = ROUGH_SHEEN_LAMBDA_OFFSET.lerp(SMOOTH_SHEEN_LAMBDA_OFFSET, smoothness);
    let compute_logarithm = |x: f32| fit.x / (1.0 + fit.y * x.max(1e-6).powf(fit.z)) + fit.w * x + offset;
    if cosine < 0.5 {
        compute_logarithm(cosine).exp()
    } else {
        (2.0 * compute_logarithm(0.5) - compute_logarithm(1.0 - cosine)).exp()
    }
}

impl Layers {
    pub(crate) fn evaluate_clearcoat_fresnel(&self, cosine: f64) -> Vec3 {
        self.clearcoat * evaluate_schlick(Vec3::splat(CLEARCOAT_F0), 1.0, cosine)
    }

    pub(super) fn evaluate_clearcoat(&self, to_light: DVec3) -> BsdfEvaluation {
        if self.clearcoat == 0.0 || self.clearcoat_lobe.frame.z_axis.dot(to_light) <= 0.0 {
            return BsdfEvaluation::default();
        }
        let scattering = self.clearcoat_lobe.evaluate_scattering(to_light, None);
        let value = self.evaluate_clearcoat_fresnel(scattering.cosine) * scattering.value;
        BsdfEvaluation { value, pdf: scattering.pdf }
    }

    /// Albedo scaling. Taking the smaller of the transmittances for `direction` and for the viewer is reciprocal,
    /// and gains no energy over any base.
    pub(super) fn compute_transmittance(&self, normal: DVec3, direction: DVec3) -> LayerTransmittance {
        if self.clearcoat == 0.0 && self.sheen_color == Vec3::ZERO {
            return LayerTransmittance::default();
        }
        let compute_cosine = |normal: DVec3| normal.dot(direction).abs() as f32;
        let lobe = &self.clearcoat_lobe;
        let terms = albedo::compute_ggx_terms(lobe.roughness, compute_cosine(lobe.frame.z_axis));
        let clearcoat =
            1.0 - self.clearcoat * albedo::compute_single_scattering(Vec3::splat(CLEARCOAT_F0), 1.0, terms).x;
        let sheen_albedo = albedo::compute_sheen_albedo(self.sheen_roughness, compute_cosine(normal));
        let base = clearcoat * (1.0 - self.sheen_color.max_element() * sheen_albedo);
        LayerTransmittance {
            sheen: clearcoat.min(self.view_transmittance.sheen),
            base: base.min(self.view_transmittance.base),
        }
    }

    /// The "Charlie" sheen BRDF (Estevez and Kulla, 2017), times the cosine at the light.
    pub(super) fn evaluate_sheen(&self, normal: DVec3, to_viewer: DVec3, to_light: DVec3) -> Vec3 {
        let [view_cosine, light_cosine] = [to_viewer, to_light].map(|direction| normal.dot(direction) as f32);
        if light_cosine <= 0.0 || self.sheen_color == Vec3::ZERO {
            return Vec3::ZERO;
        }
        let alpha = self.sheen_roughness * self.sheen_roughness;
        let half_sine = normal.cross((to_viewer + to_light).normalize()).length() as f32;
        let distribution = (2.0 + alpha.recip()) * half_sine.powf(alpha.recip()) / TAU;
        let lambda_sum = compute_sheen_lambda(alpha, view_cosine) + compute_sheen_lambda(alpha, light_cosine);
        self.sheen_color * distribution / (4.0 * view_cosine * (1.0 + lambda_sum))
    }
}
