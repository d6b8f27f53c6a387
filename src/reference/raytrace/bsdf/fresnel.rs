//! The Fresnel term of the specular lobe. The CPU counterpart of `shaders/raytrace/bsdf/fresnel.wgsl`.

use std::f32::consts::{PI, TAU};

use glam::{DVec3, Vec3, Vec3Swizzles};

use super::Bsdf;
use crate::geometry::bsdf_constants::{
    FILM_AMPLITUDES, FILM_FREQUENCIES, FILM_VARIANCES, MAX_FILM_REFLECTANCE, RGB_FROM_FILM_GAUSSIANS,
};

#[derive(Clone, Copy, Default)]
pub(crate) struct FresnelParameters {
    /// The reflectance at normal and at grazing incidence, of the mixture of dielectric and metal.
    pub f0: Vec3,
    pub f90: f32,
    pub dielectric_f0: Vec3,
    pub dielectric_f90: f32,
    /// The fraction of the surface that is a transmissive dielectric.
    pub transmissive_fraction: f32,
    /// The index of refraction on the viewer's side divided by that on the other; `None` if thin-walled.
    pub eta: Option<f64>,
    /// `eta` for each color channel, if they differ.
    pub dispersed_etas: Option<DVec3>,
    pub iridescence: f32,
    pub film_ior: f32,
    /// In nanometers.
    pub film_thickness: f32,
}

#[derive(Clone, Copy)]
pub(crate) struct Fresnel {
    pub reflectance: Vec3,
    /// What the dielectric part does not reflect in any channel.
    pub transmittance: f32,
}

pub(super) fn compute_f0(relative_ior: Vec3) -> Vec3 {
    let amplitude = (relative_ior - 1.0) / (relative_ior + 1.0);
    amplitude * amplitude
}

pub(super) fn evaluate_schlick(f0: Vec3, f90: f32, cosine: f64) -> Vec3 {
    f0 + (f90 - f0) * (1.0 - cosine as f32).powi(5)
}

/// Snell's law. Returns 0 for total internal reflection.
fn compute_refracted_cosine(cosine: f64, eta: f64) -> f64 {
    (1.0 - eta * eta * (1.0 - cosine * cosine)).max(0.0).sqrt()
}

/// The Fourier transform of the color matching functions at `path_difference`, in nanometers, as linear RGB.
fn evaluate_film_sensitivity(path_difference: f32, phase_shift: Vec3) -> Vec3 {
    let phase = TAU * path_difference;
    let oscillations = (FILM_FREQUENCIES * phase + phase_shift.xyzx()).map(f32::cos);
    (RGB_FROM_FILM_GAUSSIANS * (FILM_AMPLITUDES * oscillations * (-FILM_VARIANCES * phase * phase).exp()))
        .truncate()
}

impl FresnelParameters {
    pub(crate) fn is_totally_reflected(&self, cosine: f64) -> bool {
        self.eta.is_some_and(|eta| compute_refracted_cosine(cosine, eta) == 0.0)
    }

    /// The exact reflectance of unpolarized light, remapped to the dielectric's `f0` and `f90`.
    fn evaluate_refractive(&self, cosine: f64, eta: f64) -> Vec3 {
        if self.is_totally_reflected(cosine) {
            return Vec3::ONE;
        }
        let refracted_cosine = compute_refracted_cosine(cosine, eta);
        let perpendicular = (eta * cosine - refracted_cosine) / (eta * cosine + refracted_cosine);
        let parallel = (cosine - eta * refracted_cosine) / (cosine + eta * refracted_cosine);
        let f0 = ((eta - 1.0) / (eta + 1.0)).powi(2);
        let weight = ((perpendicular.powi(2) + parallel.powi(2)) / 2.0 - f0) / (1.0 - f0).max(1e-6);
        self.dielectric_f0.lerp(Vec3::splat(self.dielectric_f90), weight as f32).clamp(Vec3::ZERO, Vec3::ONE)
    }

    /// Belcour and Barla (2017), as approximated by `KHR_materials_iridescence`. `cosine` is measured outside the film.
    fn evaluate_film(&self, cosine: f64) -> Vec3 {
        let max_reflectance = Vec3::splat(MAX_FILM_REFLECTANCE);
        let film_cosine = compute_refracted_cosine(cosine, f64::from(self.film_ior).recip());
        let base_amplitude = self.f0.min(max_reflectance).map(f32::sqrt);
        let base_ior = (1.0 + base_amplitude) / (1.0 - base_amplitude);
        let top = evaluate_schlick(compute_f0(Vec3::splat(self.film_ior)), 1.0, cosine);
        let bottom = evaluate_schlick(compute_f0(base_ior / self.film_ior), 1.0, film_cosine);
        let round_trip = (top * bottom).min(max_reflectance);
        let returned = (1.0 - top) * (1.0 - top) * bottom / (1.0 - round_trip);

        let path_difference = 2.0 * self.film_ior * self.film_thickness * film_cosine as f32;
        let phase_shift = base_ior.map(|ior| if ior < self.film_ior { 0.0 } else { PI });
        let interference = round_trip.map(f32::sqrt)
            * evaluate_film_sensitivity(path_difference, phase_shift)
            + round_trip * evaluate_film_sensitivity(2.0 * path_difference, Vec3::ZERO);
        (top + returned + 2.0 * (returned + top - 1.0) * interference).clamp(Vec3::ZERO, Vec3::ONE)
    }

    /// The `f0` for which Schlick's approximation agrees with the film at `cosine`.
    pub(super) fn compute_equivalent_film_f0(&self, cosine: f64) -> Vec3 {
        let schlick_weight = (1.0 - cosine as f32).powi(5).min(MAX_FILM_REFLECTANCE);
        ((self.evaluate_film(cosine) - schlick_weight) / (1.0 - schlick_weight)).clamp(Vec3::ZERO, Vec3::ONE)
    }
}

impl Bsdf {
    /// At `cosine`, the dielectric interface reflects the dot product of these and `albedo::compute_ggx_terms`.
    pub(super) fn compute_interface_albedo_weights(&self, cosine: f64) -> Vec3 {
        if self.fresnel.iridescence == 0.0 {
            return self.interface_albedo_weights;
        }
        let film_f0 = self.fresnel.compute_equivalent_film_f0(cosine).max_element();
        // A rough surface averages the film over many angles.
        let excess =
            self.fresnel.iridescence * (1.0 - self.albedo_roughness) * (film_f0 - self.typical_film_f0);
        self.interface_albedo_weights + Vec3::new(excess, -excess, -excess)
    }

    /// `cosine` is between the microfacet normal and the viewer.
    pub(crate) fn evaluate_fresnel(&self, cosine: f64) -> Fresnel {
        let fresnel = &self.fresnel;
        if self.is_blinn_phong() {
            let transmittance = f32::from(!fresnel.is_totally_reflected(cosine));
            return Fresnel {
                reflectance: fresnel.f0 + self.transmission * (1.0 - transmittance),
                transmittance,
            };
        }
        let mut reflectance = evaluate_schlick(fresnel.f0, fresnel.f90, cosine);
        let mut dielectric = evaluate_schlick(fresnel.dielectric_f0, fresnel.dielectric_f90, cosine);
        if let Some(eta) = fresnel.eta {
            let exact = fresnel.evaluate_refractive(cosine, eta);
            reflectance += fresnel.transmissive_fraction * (exact - dielectric);
            dielectric = exact;
        }
        if fresnel.iridescence > 0.0 {
            let exit_eta = fresnel.eta.filter(|&eta| eta > 1.0);
            let film =
                fresnel.evaluate_film(exit_eta.map_or(cosine, |eta| compute_refracted_cosine(cosine, eta)));
            reflectance = reflectance.lerp(film, fresnel.iridescence);
            dielectric = dielectric.lerp(film, fresnel.iridescence);
        }
        Fresnel { reflectance, transmittance: 1.0 - dielectric.max_element() }
    }
}
