//! The GGX microfacet distribution. The CPU counterpart of `shaders/raytrace/bsdf/ggx.wgsl`.

use std::f64::consts::{PI, TAU};

use glam::{DMat3, DVec2, DVec3};

use super::MIN_DIVISOR;
use crate::geometry::bsdf_constants::MIN_ALPHA;

#[derive(Clone, Copy)]
pub(crate) struct GgxLobe {
    /// The tangent, the bitangent and the normal.
    pub frame: DMat3,
    /// In `frame`.
    pub to_viewer: DVec3,
    /// The widths along the tangent, which is the larger, and along the bitangent.
    pub alpha: DVec2,
    /// The isotropic roughness that covers the same solid angle; 0 for a delta distribution.
    pub roughness: f32,
}

/// Scattering into one direction, without the Fresnel term.
pub(super) struct GgxScattering {
    pub value: f32,
    pub pdf: f32,
    /// Between the microfacet normal and the viewer.
    pub cosine: f64,
}

/// The kernel's choice, so that both sample the same directions.
pub(crate) fn compute_perpendicular(normal: DVec3) -> DVec3 {
    normal.cross(if normal.x.abs() < 0.9 { DVec3::X } else { DVec3::Y }).normalize()
}

pub(crate) fn sample_unit_circle(u: f64) -> DVec2 {
    DVec2::from_angle(TAU * (u - 0.5))
}

impl Default for GgxLobe {
    fn default() -> Self {
        Self { frame: DMat3::IDENTITY, to_viewer: DVec3::Z, alpha: DVec2::ONE, roughness: 0.0 }
    }
}

impl GgxLobe {
    pub(super) fn new(normal: DVec3, tangent: DVec3, to_viewer: DVec3, alpha: DVec2) -> Self {
        let frame = DMat3::from_cols(tangent, normal.cross(tangent), normal);
        let alpha = alpha.max(DVec2::splat(MIN_ALPHA.into()));
        let roughness = if alpha.x > MIN_ALPHA.into() { alpha.element_product().sqrt().sqrt() } else { 0.0 };
        Self { frame, to_viewer: frame.transpose() * to_viewer, alpha, roughness: roughness as f32 }
    }

    pub(super) fn new_isotropic(normal: DVec3, to_viewer: DVec3, roughness: f32) -> Self {
        Self::new(
            normal,
            compute_perpendicular(normal),
            to_viewer,
            DVec2::splat(f64::from(roughness).powi(2)),
        )
    }

    pub(crate) fn is_delta(&self) -> bool {
        self.roughness == 0.0
    }

    /// The density of the local `microfacet` normal.
    pub(crate) fn evaluate_distribution(&self, microfacet: DVec3) -> f64 {
        let stretched_length_squared = (microfacet / self.alpha.extend(1.0)).length_squared().max(1.0);
        1.0 / (PI * self.alpha.element_product() * stretched_length_squared.powi(2))
    }

    /// Smith's masking term for the local `direction`, divided by its absolute cosine.
    fn compute_masking_per_cosine(&self, direction: DVec3) -> f64 {
        2.0 / (direction.z.abs() + (direction * self.alpha.extend(1.0)).length()).max(MIN_DIVISOR)
    }

    /// The fraction of the microfacets that are visible from the world-space `direction`.
    pub(crate) fn compute_masking(&self, direction: DVec3) -> f32 {
        let local_direction = self.frame.transpose() * direction;
        (self.compute_masking_per_cosine(local_direction) * local_direction.z.abs()) as f32
    }

    /// Reflection if `to_light` is in front of the surface, else transmission; see [`Self::compute_transmitted_direction`].
    pub(super) fn evaluate_scattering(&self, to_light: DVec3, eta: Option<f64>) -> GgxScattering {
        let light = self.frame.transpose() * to_light;
        let (light, half_vector, side) = match eta {
            Some(eta) if light.z < 0.0 => (light, self.to_viewer * eta + light, -1.0),
            _ => (light.with_z(light.z.abs()), self.to_viewer + light.with_z(light.z.abs()), 1.0),
        };
        let length = half_vector.length().max(1e-6);
        let microfacet = half_vector / length.copysign(half_vector.z);
        let cosine = self.to_viewer.dot(microfacet).clamp(0.0, 1.0);
        let jacobian = (side * light.dot(microfacet)).max(0.0) / (length * length);
        let distribution = self.evaluate_distribution(microfacet);
        let pdf = (distribution * self.compute_masking_per_cosine(self.to_viewer) * cosine * jacobian) as f32;
        GgxScattering { value: pdf * self.compute_masking(to_light), pdf, cosine }
    }

    /// Samples a local microfacet normal in proportion to its visible area (Dupuy and Benyoub, 2023).
    pub(crate) fn sample_visible_normal(&self, u: DVec2) -> DVec3 {
        if self.is_delta() {
            return DVec3::Z;
        }
        let stretch = self.alpha.extend(1.0);
        let view = (self.to_viewer * stretch).normalize();
        let height = (1.0 - u.x) * (1.0 + view.z) - view.z;
        let cap_point = (sample_unit_circle(u.y) * (1.0 - height * height).max(0.0).sqrt()).extend(height);
        ((cap_point + view) * stretch).normalize_or(DVec3::Z)
    }

    /// Returns `None` if the direction is on the wrong side of the surface.
    pub(crate) fn compute_reflected_direction(&self, microfacet: DVec3) -> Option<DVec3> {
        let reflected = (-self.to_viewer).reflect(microfacet);
        (reflected.z > 0.0).then(|| self.frame * reflected)
    }

    /// `eta` is `None` for a thin-walled surface, which transmits the mirror image of its reflection. Returns `None`
    /// if the direction is on the wrong side of the surface.
    pub(crate) fn compute_transmitted_direction(&self, microfacet: DVec3, eta: Option<f64>) -> Option<DVec3> {
        let transmitted = match eta {
            Some(eta) => (-self.to_viewer).refract(microfacet, eta),
            None => (-self.to_viewer).reflect(microfacet).reflect(DVec3::Z),
        };
        (transmitted.z < 0.0).then(|| self.frame * transmitted)
    }

    /// The direction that stands for all of the lobe's reflection. An anisotropic lobe's normal is bent toward the
    /// viewer around the bitangent, which stretches the reflection (McAuley, 2015).
    pub(crate) fn compute_mirror_direction(&self) -> DVec3 {
        let bend = 1.0 - (1.0 - (self.alpha.x - self.alpha.y).sqrt()).powi(4);
        let normal = DVec3::Z.lerp(self.to_viewer.with_y(0.0).normalize_or(DVec3::Z), bend).normalize();
        self.frame * (-self.to_viewer).reflect(normal)
    }
}
