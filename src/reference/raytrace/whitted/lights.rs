//! Direct lighting and shadow rays. The CPU counterpart of `shaders/raytrace/lights.wgsl`.

use std::f32::consts::PI;

use glam::{DVec2, DVec3, DVec4, Vec3};

use super::light_visibility::LightVisibility;
use super::rectangle_light::sample_rectangle_light;
use super::{PathState, SampleCounters, WhittedIntegrator};
use crate::geometry::OpacityClass;
use crate::geometry::bsdf_constants::{CLEARCOAT_F0, MIN_HIGHLIGHT_ALPHA};
use crate::geometry::constants::{
    BOUNCE_ALBEDO_SCALE, BOUNCE_BASE, CLUSTER_FRACTION_PER_CUTOFF, STREAM_FIRST_LIGHT,
};
use crate::reference::raytrace::bsdf::{Bsdf, DIFFUSE_LOBE};
use crate::reference::raytrace::interaction::SurfaceInteraction;
use crate::reference::raytrace::light_cut::LightCut;
use crate::reference::raytrace::medium::{MediumStack, OpticalDepth};
use crate::scene::shape::Ray;
use crate::scene::{Emitter, Falloff, Lamp, Surface};

impl WhittedIntegrator<'_> {
    /// The radiance that needs no reflected or refracted ray: emission, lights and ambient light.
    pub(super) fn compute_direct_lighting(
        &mut self,
        surface: &Surface,
        bsdf: &Bsdf,
        PathState { sampler, media, .. }: PathState,
        point: DVec3,
        spawn_ray: impl Fn(DVec3) -> Ray,
    ) -> Vec3 {
        if matches!(surface, Surface::MetallicRoughness(pbr) if pbr.is_unlit) {
            return bsdf.emission;
        }
        let bsdf = &make_lit_bsdf(bsdf);
        let is_stochastic = self.is_stochastic;
        let albedo = if bsdf.is_blinn_phong() { bsdf.lobe_albedos[DIFFUSE_LOBE] } else { bsdf.albedo };
        let get_sampler = |light_index: usize| {
            is_stochastic.then(|| sampler.derive_seed(STREAM_FIRST_LIGHT + light_index as u32))
        };
        let is_ambient_occluded = self.is_linear && self.scene.occlusion_distance > 0.0;
        let (mut ambient, occlusion_direction) =
            self.estimate_ambient(bsdf, get_sampler(self.scene.lamps.len()).filter(|_| is_ambient_occluded));
        let mut direct = Vec3::ZERO;
        let mut cut = LightCut::new(&self.scene.lamps, &self.tracer.light_tree, point);
        let cluster_scale =
            CLUSTER_FRACTION_PER_CUTOFF * self.throughput_cutoff / estimate_peak_response(bsdf);
        while let Some((light_index, color)) =
            cut.select_next_cluster(|| cluster_scale * (direct + ambient).max_element())
        {
            if !self.is_light_potentially_visible(light_index) {
                continue;
            }
            let sphere_sample =
                get_sampler(light_index).map_or(DVec3::ZERO, |sampler| sampler.sample_uniform_sphere());
            let (to_light, distance, attenuation) =
                sample_light(&self.scene.lamps[light_index], point, sphere_sample);
            if attenuation > 0.0
                && (bsdf.normal.dot(to_light) > 0.0 || bsdf.diffuse_transmission != Vec3::ZERO)
            {
                // A highlight is as wide as the part of the lamp that falls to each of the pixel's samples.
                let radius = f64::from(self.scene.lamps[light_index].radius);
                let angular_radius = if distance.is_finite() { radius / distance } else { radius };
                let min_alpha = angular_radius.min(1.0) / 2.0 / f64::from(self.sample_count).sqrt();
                let lobe_weights = match self.scene.lamps[light_index].is_reflected() {
                    true => self.compute_highlight_weights(bsdf),
                    false => DVec4::ONE,
                };
                let unoccluded = evaluate_lamp_response(bsdf, surface, to_light, min_alpha, lobe_weights)
                    * attenuation
                    * color;
                if bsdf.is_blinn_phong() || unoccluded != Vec3::ZERO {
                    direct += unoccluded
                        * self.trace_shadow_ray(&spawn_ray(to_light), distance, Some(light_index), media);
                }
            }
        }
        if let Some(direction) = occlusion_direction {
            let distance = self.scene.occlusion_distance.into();
            let transmittance = self.trace_shadow_ray(&spawn_ray(direction), distance, None, media);
            ambient *= transmittance + (1.0 - transmittance) * (BOUNCE_BASE + BOUNCE_ALBEDO_SCALE * albedo);
        }
        let reflected = direct + ambient * bsdf.ambient_occlusion;
        match surface {
            Surface::BlinnPhong(_) if self.is_linear => albedo * reflected,
            Surface::BlinnPhong(_) => albedo * reflected.min(Vec3::ONE),
            Surface::MetallicRoughness(_) => bsdf.emission + reflected,
        }
    }

    /// Returns the transmittance along `ray` up to `light_distance`.
    pub(super) fn trace_shadow_ray(
        &mut self,
        ray: &Ray,
        light_distance: f64,
        light_index: Option<usize>,
        media: MediumStack,
    ) -> Vec3 {
        let transmittance = match &self.scene.grid {
            Some(grid) => Vec3::splat(self.trace_grid_shadow_ray(grid, ray, light_distance)),
            None => self.trace_bvh_shadow_ray(ray, light_distance, light_index, media),
        };
        self.counters.cost_recorder.record_shadow_ray(*ray, light_distance, light_index, transmittance);
        self.counters.rays.shadow += 1;
        self.counters.rays.shadow_blocked += u64::from(transmittance == Vec3::ZERO);
        transmittance
    }

    fn trace_bvh_shadow_ray(
        &mut self,
        ray: &Ray,
        light_distance: f64,
        light_index: Option<usize>,
        media: MediumStack,
    ) -> Vec3 {
        let (mut visibility, is_path_traced) =
            (LightVisibility::new(self.scene, light_index), self.is_path_traced);
        let (mut transmittance, mut optical_depth) = (Vec3::ONE, OpticalDepth::new(self.scene, media));
        let (bvh, scene, is_linear) = (&self.tracer.bvh, self.scene, self.is_linear);
        // A light that lies on a surface is not occluded by it.
        let t_max = light_distance - 4.0 * bvh.compute_hit_tolerance(ray, light_distance.min(1e30));
        self.traverse_bvh(ray, t_max, |hit, t_max, SampleCounters { work, cost_recorder, .. }| {
            if visibility.is_culled(&hit) {
                return;
            }
            cost_recorder.occluder = Some((hit.intersection.t, hit.attribution_key(scene)));
            if hit.opacity_class == OpacityClass::Opaque && !hit.material.is_transmissive() {
                transmittance = Vec3::ZERO;
            } else {
                let interaction = SurfaceInteraction::new(hit, ray, 0.0, is_linear);
                let coverage = interaction.compute_coverage(&mut work.alpha_lookups);
                let mut surface_transmittance =
                    interaction.compute_transmittance() * interaction.compute_shadow_pattern(&hit, ray);
                if is_path_traced && hit.material.is_transmissive() && coverage > 0.0 {
                    surface_transmittance *= visibility.cross_interface(&interaction, ray.direction);
                }
                transmittance *= 1.0 - coverage + coverage * surface_transmittance;
                optical_depth.add_face(hit.material.absorption() * coverage, hit.intersection);
            }
            if transmittance == Vec3::ZERO { *t_max = f64::NEG_INFINITY } else { work.continued += 1 }
        });
        transmittance
            * f32::from(!visibility.is_deflected())
            * optical_depth.compute_transmittance(light_distance)
    }
}

/// The BSDF that lamps and ambient light illuminate. Refracted rays carry all specular transmission.
fn make_lit_bsdf(surface_bsdf: &Bsdf) -> Bsdf {
    let mut bsdf = widen_lobes(surface_bsdf, MIN_HIGHLIGHT_ALPHA.into());
    (bsdf.transmission, bsdf.transmission_albedo) = (Vec3::ZERO, Vec3::ZERO);
    bsdf
}

fn widen_lobes(narrow_bsdf: &Bsdf, min_alpha: f64) -> Bsdf {
    let mut bsdf = narrow_bsdf.clone();
    for lobe in [&mut bsdf.specular, &mut bsdf.layers.clearcoat_lobe] {
        lobe.alpha = lobe.alpha.max(DVec2::splat(min_alpha));
    }
    bsdf
}

/// The radiance due to a lamp of color 1, whose irradiance is pi. For Blinn-Phong it excludes the albedo.
fn evaluate_lamp_response(
    bsdf: &Bsdf,
    surface: &Surface,
    to_light: DVec3,
    min_alpha: f64,
    lobe_weights: DVec4,
) -> Vec3 {
    let Surface::BlinnPhong(classic) = surface else {
        let mut widened = widen_lobes(bsdf, min_alpha);
        // A shadow ray enters a volume unrefracted, so its total internal reflection would be spurious.
        widened.fresnel.eta.take_if(|eta| *eta > 1.0);
        return widened.evaluate_lobes(to_light, lobe_weights, DVec4::ZERO).value * PI;
    };
    let highlight =
        if classic.specular == 0.0 { 0.0 } else { bsdf.evaluate_highlight(to_light, classic.concentration) };
    Vec3::splat((classic.diffuse * bsdf.normal.dot(to_light) as f32 + classic.specular * highlight).min(1.0))
}

/// The value of [`evaluate_lamp_response`] at the center of a highlight at normal incidence, and at least 1.
fn estimate_peak_response(bsdf: &Bsdf) -> f32 {
    let [specular, clearcoat] =
        [&bsdf.specular, &bsdf.layers.clearcoat_lobe].map(|lobe| 0.25 / lobe.alpha.element_product() as f32);
    let peak = bsdf.diffuse + bsdf.fresnel.f0 * specular + bsdf.layers.clearcoat * CLEARCOAT_F0 * clearcoat;
    if bsdf.is_blinn_phong() { 1.0 } else { peak.max_element().max(1.0) }
}

/// Returns the unit direction to `light`, its distance, and its attenuation.
pub(crate) fn sample_light(light: &Lamp, point: DVec3, sphere_sample: DVec3) -> (DVec3, f64, f32) {
    let offset = sphere_sample * f64::from(light.radius);
    match light.emitter {
        Emitter::Rectangle { center, half_edges } => {
            sample_rectangle_light(center.as_dvec3() - point, half_edges, sphere_sample)
        }
        Emitter::Directional { to_light } => ((to_light.as_dvec3() + offset).normalize(), f64::INFINITY, 1.0),
        Emitter::Point { position, falloff, range, spot_cone } => {
            let (to_light, distance) = (position.as_dvec3() + offset - point).normalize_and_length();
            let distance_attenuation = match falloff {
                Falloff::None => 1.0,
                Falloff::Exponential(half_distance) => (-distance as f32 / half_distance).exp2(),
                Falloff::InverseSquare => (distance as f32).powi(-2),
            };
            let range_attenuation =
                range.map_or(1.0, |range| (1.0 - (distance as f32 / range).powi(4)).max(0.0));
            let cone_attenuation = spot_cone.map_or(1.0, |spot_cone| {
                let (scale, offset) = spot_cone.compute_scale_and_offset();
                (offset - spot_cone.direction.dot(to_light.as_vec3()) * scale).clamp(0.0, 1.0).powi(2)
            });
            (to_light, distance, distance_attenuation * range_attenuation * cone_attenuation)
        }
    }
}
