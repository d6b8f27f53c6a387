//! Directional albedos of the lobes. The CPU counterpart of `shaders/raytrace/bsdf/albedo.wgsl`.

use glam::{Mat4, Vec3, Vec4, vec3, vec4};

use crate::geometry::bsdf_constants::{
    ENTRY_LOSS_FIT, EXIT_LOSS_FIT, GGX_LOSS_FIT, GGX_MEAN_LOSS_FIT, GGX_MEAN_SCHLICK_FIT, GGX_SCHLICK_FIT,
    MAX_FITTED_IOR_CONTRAST, SHEEN_ALBEDO_FIT,
};
use crate::geometry::constants::MIN_WEIGHT_SUM;

fn compute_powers(value: f32) -> Vec4 {
    vec4(1.0, value, value * value, value * value * value)
}

fn evaluate_fit(coefficients: Mat4, x: f32, y: f32) -> f32 {
    compute_powers(x).dot(coefficients * compute_powers(y))
}

/// The terms of which a GGX lobe's albedo is a weighted sum: 1, the fraction that is lost to masking, and the
/// albedo for a Fresnel term of `(1 - cosine)^5`.
pub(super) fn compute_ggx_terms(roughness: f32, cosine: f32) -> Vec3 {
    let alpha = roughness * roughness;
    let grazing = alpha / (alpha + 0.5 * cosine).max(MIN_WEIGHT_SUM);
    let schlick = (1.0 - cosine) / (1.0 + 3.0 * alpha);
    let loss = grazing * evaluate_fit(GGX_LOSS_FIT, grazing, roughness);
    vec3(1.0, loss, schlick.powi(3) * evaluate_fit(GGX_SCHLICK_FIT, schlick, roughness))
        .clamp(Vec3::ZERO, Vec3::ONE)
}

/// The cosine-weighted mean of [`compute_ggx_terms`].
pub(super) fn compute_mean_ggx_terms(roughness: f32) -> Vec3 {
    let powers = compute_powers(roughness);
    let onset = powers.z / (powers.z + 0.1);
    vec3(1.0, onset * onset * GGX_MEAN_LOSS_FIT.dot(powers), GGX_MEAN_SCHLICK_FIT.dot(powers))
}

pub(super) fn compute_single_scattering(f0: Vec3, f90: f32, terms: Vec3) -> Vec3 {
    (f0 * (1.0 - terms.y) + (f90 - f0) * terms.z).max(Vec3::ZERO)
}

/// The part of the masked light that further scattering reflects (Kulla and Conty, 2017).
pub(super) fn compute_multiple_scattering_color(f0: Vec3, f90: f32, mean_loss: f32) -> Vec3 {
    let mean_fresnel = f0 + (f90 - f0) / 21.0;
    mean_fresnel * mean_fresnel * (1.0 - mean_loss) / (1.0 - mean_fresnel * mean_loss)
}

/// The fraction of the light at a rough refractive interface that is lost to masking.
pub(super) fn compute_refraction_loss(roughness: f32, cosine: f32, eta: f32) -> f32 {
    let alpha = roughness * roughness;
    let contrast = (1.0 - eta.min(eta.recip())).min(MAX_FITTED_IOR_CONTRAST);
    let coefficients = if eta > 1.0 { EXIT_LOSS_FIT } else { ENTRY_LOSS_FIT };
    let terms = alpha * vec4(1.0, alpha, contrast, alpha * contrast);
    compute_powers(cosine).dot(coefficients * terms).clamp(0.0, 1.0)
}

pub(super) fn compute_sheen_albedo(roughness: f32, cosine: f32) -> f32 {
    evaluate_fit(SHEEN_ALBEDO_FIT, (1.0 - cosine).powi(2), roughness).clamp(0.0, 1.0)
}
