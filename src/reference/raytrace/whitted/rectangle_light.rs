//! Rectangular area lights. The CPU counterpart of `shaders/raytrace/rectangle_light.wgsl`.

use std::f64::consts::PI;

use glam::{DVec3, DVec4, Vec3, dvec4};

use super::WhittedIntegrator;
use crate::geometry::constants::{AREA_LIGHT_FADE_END, AREA_LIGHT_FADE_START};
use crate::reference::raytrace::bsdf::{Bsdf, GgxLobe};
use crate::scene::{Material, Surface};

/// Returns the unit direction to a point of the light, its distance, and its attenuation.
pub(super) fn sample_rectangle_light(
    to_center: DVec3,
    half_edges: [Vec3; 2],
    sphere_sample: DVec3,
) -> (DVec3, f64, f32) {
    let [half_width, half_height] = half_edges.map(|half_edge| half_edge.as_dvec3());
    let offset = half_width * sphere_sample.z + half_height * sphere_sample.truncate().to_angle() / PI;
    let (to_light, distance) = (to_center + offset).normalize_and_length();
    let area_vector = 4.0 * half_width.cross(half_height);
    let disk_term = if sphere_sample == DVec3::ZERO { area_vector.length() } else { 0.0 };
    (
        to_light,
        distance,
        ((-area_vector.dot(to_light)).max(0.0) / (PI * distance * distance + disk_term)) as f32,
    )
}

/// Whether a proxy light stands in for the material's emission.
pub(super) fn is_light_surface(material: &Material) -> bool {
    !material.casts_shadow
        && matches!(&material.surface, Surface::MetallicRoughness(pbr) if pbr.emission.max_element() > 0.0)
}

impl WhittedIntegrator<'_> {
    /// The weight with which rays from `lobe` see the surface of an area light.
    pub(super) fn compute_area_light_weight(&self, lobe: &GgxLobe) -> f32 {
        let weight = (AREA_LIGHT_FADE_END - lobe.roughness) / (AREA_LIGHT_FADE_END - AREA_LIGHT_FADE_START);
        if self.tracer.has_rectangle_lights { weight.clamp(0.0, 1.0) } else { 1.0 }
    }

    /// The fraction of each lobe's response to an area light that those rays leave to its highlight.
    pub(super) fn compute_highlight_weights(&self, bsdf: &Bsdf) -> DVec4 {
        let [specular, clearcoat] = [&bsdf.specular, &bsdf.layers.clearcoat_lobe]
            .map(|lobe| self.compute_area_light_weight(lobe).into());
        1.0 - dvec4(0.0, 0.0, specular, clearcoat) * self.compute_traced_fractions(bsdf)
    }
}
