//! Reflected and refracted rays. The CPU counterpart of `shaders/raytrace/specular_paths.wgsl`.

use std::f32::consts::PI;

use glam::{DVec3, DVec4, Vec3, dvec4};

use super::{PathState, WhittedIntegrator};
use crate::geometry::constants::{
    MIN_WEIGHT_SUM, ROUGHNESS_FADE_END, ROUGHNESS_FADE_START, SAMPLE_BLUR_SCALE,
    STOCHASTIC_ROUGHNESS_FADE_END, STOCHASTIC_ROUGHNESS_FADE_START, STREAM_MICROFACET, STREAM_REFLECTED,
    STREAM_REFRACTED,
};
use crate::reference::raytrace::bsdf::{Bsdf, CLEARCOAT_LOBE, GgxLobe, SPECULAR_LOBE};
use crate::reference::raytrace::medium::MediumInterface;
use crate::scene::Surface;

/// A ray that is about to be spawned.
#[derive(Clone, Copy)]
struct SpecularRay {
    direction: DVec3,
    weight: Vec3,
    /// See [`PathState::environment_blur`].
    blur: f32,
    area_light_weight: f32,
    stream_id: u32,
}

impl WhittedIntegrator<'_> {
    /// The fraction of each lobe's reflection that rays trace. One ray cannot blur a reflection, so a rough lobe
    /// reflects the prefiltered environment instead, except inside a volume.
    pub(super) fn compute_traced_fractions(&self, bsdf: &Bsdf) -> DVec4 {
        let (start, end) = if self.is_stochastic {
            (STOCHASTIC_ROUGHNESS_FADE_START, STOCHASTIC_ROUGHNESS_FADE_END)
        } else {
            (ROUGHNESS_FADE_START, ROUGHNESS_FADE_END)
        };
        let compute_fraction =
            |lobe: &GgxLobe| f64::from((end - lobe.roughness) / (end - start)).clamp(0.0, 1.0);
        let is_inside = bsdf.fresnel.eta.is_some_and(|eta| eta > 1.0);
        let specular = if is_inside { 1.0 } else { compute_fraction(&bsdf.specular) };
        dvec4(0.0, 0.0, specular, compute_fraction(&bsdf.layers.clearcoat_lobe))
    }

    /// Filtered importance sampling (Krivanek and Colbert, 2008): the squared alpha that fills the gaps between a
    /// pixel's samples near the sampled `microfacet` normal, or else that of the whole lobe.
    fn compute_lobe_blur(&self, lobe: &GgxLobe, microfacet: Option<DVec3>) -> f32 {
        microfacet.map_or(lobe.roughness.powi(4), |microfacet| {
            SAMPLE_BLUR_SCALE
                / (PI * lobe.evaluate_distribution(microfacet) as f32 * self.sample_count as f32)
        })
    }

    /// `microfacet` is the sampled normal and its reflectance. Without it `albedo` weights the mirror direction.
    fn make_reflected_ray(
        &self,
        lobe: &GgxLobe,
        microfacet: Option<(DVec3, Vec3)>,
        albedo: Vec3,
        traced_fraction: f64,
    ) -> SpecularRay {
        let (direction, weight) = match microfacet {
            Some((microfacet, reflectance)) => {
                let direction = lobe.compute_reflected_direction(microfacet).unwrap_or_default();
                (direction, reflectance * lobe.compute_masking(direction))
            }
            None => (lobe.compute_mirror_direction(), albedo),
        };
        let (weight, blur) = (
            weight * traced_fraction as f32,
            self.compute_lobe_blur(lobe, microfacet.map(|(normal, _)| normal)),
        );
        SpecularRay {
            direction,
            weight,
            blur,
            area_light_weight: self.compute_area_light_weight(lobe),
            stream_id: STREAM_REFLECTED,
        }
    }

    /// Returns `None` for total reflection.
    fn make_refracted_ray(
        &self,
        bsdf: &Bsdf,
        microfacet: Option<DVec3>,
        eta: Option<f64>,
        weight: Vec3,
    ) -> Option<SpecularRay> {
        let direction = bsdf.specular.compute_transmitted_direction(microfacet.unwrap_or(DVec3::Z), eta);
        let weight =
            weight * microfacet.map_or(1.0, |_| bsdf.specular.compute_masking(direction.unwrap_or_default()));
        // A microfacet deflects a refracted ray by about |1 - eta| times its tilt, and a reflected one by twice.
        let deflection = eta.map_or(1.0, |eta| (1.0 - eta as f32) / 2.0);
        let blur = self.compute_lobe_blur(&bsdf.specular, microfacet) * deflection * deflection;
        // Light that a sampled microfacet sends to the wrong side is masked, and not reflected.
        let direction = direction.or(microfacet.map(|_| DVec3::ZERO))?;
        Some(SpecularRay { direction, weight, blur, area_light_weight: 1.0, stream_id: STREAM_REFRACTED })
    }

    /// Returns a hit's rays in the order in which the kernel spawns them, and the sum of their largest weights.
    fn collect_specular_rays(
        &mut self,
        surface: &Surface,
        bsdf: &Bsdf,
        path: &PathState,
    ) -> (Vec<SpecularRay>, f32) {
        let (layers, traced_fractions) = (&bsdf.layers, self.compute_traced_fractions(bsdf));
        let u = path.sampler.derive_seed(STREAM_MICROFACET).sample_unit_square();
        let [microfacet, clearcoat_microfacet] = [&bsdf.specular, &layers.clearcoat_lobe]
            .map(|lobe| (self.is_stochastic && !lobe.is_delta()).then(|| lobe.sample_visible_normal(u)));
        let cosine = bsdf.specular.to_viewer.dot(microfacet.unwrap_or(DVec3::Z));
        let (fresnel, transmittance) = (bsdf.evaluate_fresnel(cosine), layers.view_transmittance.base);
        let mut reflection = self.make_reflected_ray(
            &bsdf.specular,
            microfacet.map(|normal| (normal, fresnel.reflectance * bsdf.reflection_scale * transmittance)),
            bsdf.lobe_albedos[SPECULAR_LOBE],
            traced_fractions[SPECULAR_LOBE],
        );
        let clearcoat = self.make_reflected_ray(
            &layers.clearcoat_lobe,
            clearcoat_microfacet.map(|normal| {
                (normal, layers.evaluate_clearcoat_fresnel(layers.clearcoat_lobe.to_viewer.dot(normal)))
            }),
            bsdf.lobe_albedos[CLEARCOAT_LOBE],
            traced_fractions[CLEARCOAT_LOBE],
        );
        // Classic shading also traces weightless rays.
        let (has_refraction, is_reflection_forced) = match surface {
            Surface::BlinnPhong(classic) => {
                (classic.trans > 0.0, classic.mirror > 0.0 || classic.trans > 0.0)
            }
            Surface::MetallicRoughness(_) => (bsdf.transmission != Vec3::ZERO, false),
        };
        let refraction_weight = microfacet
            .map_or(bsdf.transmission_albedo, |_| bsdf.transmission * fresnel.transmittance * transmittance);
        let refractions: Vec<_> = match bsdf.fresnel.dispersed_etas {
            _ if !has_refraction => Vec::new(),
            Some(etas) => (0..3)
                .filter(|&channel| path.throughput[channel] > 0.0)
                .map(|channel| (Some(etas[channel]), refraction_weight * Vec3::AXES[channel]))
                .collect(),
            None => vec![(bsdf.fresnel.eta, refraction_weight)],
        };
        let mut weight_sum = reflection.weight.max_element() + clearcoat.weight.x;
        let mut rays = Vec::new();
        for (eta, weight) in refractions {
            weight_sum += weight.max_element();
            match self.make_refracted_ray(bsdf, microfacet, eta, weight) {
                Some(ray) => rays.extend((bsdf.is_blinn_phong() || ray.weight != Vec3::ZERO).then_some(ray)),
                None => reflection.weight += weight,
            }
        }
        let is_counted = has_refraction && self.max_depth.is_none_or(|depth| path.depth < depth);
        self.counters.rays.total_internal +=
            u64::from(is_counted && bsdf.fresnel.is_totally_reflected(cosine));
        rays.extend((is_reflection_forced || reflection.weight != Vec3::ZERO).then_some(reflection));
        rays.extend((clearcoat.weight != Vec3::ZERO).then_some(clearcoat));
        (rays, weight_sum.max(MIN_WEIGHT_SUM))
    }

    /// Returns the direction, the state and the stream ID of each ray that a hit spawns. They are in the order in
    /// which the kernel traces them, so that both probes list the same rays.
    pub(super) fn spawn_specular_paths(
        &mut self,
        surface: &Surface,
        bsdf: &Bsdf,
        media: MediumInterface,
        geometric_normal: DVec3,
        path: PathState,
    ) -> Vec<(DVec3, PathState, u32)> {
        let (rays, weight_sum) = self.collect_specular_rays(surface, bsdf, &path);
        let mut children: Vec<(DVec3, PathState, u32)> = Vec::new();
        for SpecularRay { direction, weight, blur, area_light_weight, stream_id } in rays {
            // With a perturbed normal, either kind of ray can be on the wrong side of the surface.
            let (is_below, is_refracted) =
                (direction.dot(geometric_normal) < 0.0, stream_id == STREAM_REFRACTED);
            let is_mirrored = is_below && !is_refracted && !bsdf.is_blinn_phong();
            let child = PathState {
                throughput: path.throughput * weight,
                depth: path.depth + 1,
                ray_budget: path.ray_budget * weight.max_element() / weight_sum,
                media: if is_below && is_refracted { media.transmitted } else { media.incident },
                environment_blur: path.environment_blur + blur,
                area_light_weight: path.area_light_weight * area_light_weight,
                sampler: path.sampler.derive_seed(stream_id),
                sees_background: path.sees_background && is_refracted,
                ..path
            };
            if child.throughput.max_element() >= self.throughput_cutoff {
                let is_deferred = self.max_depth.is_none()
                    && children.first().is_some_and(|(_, first, _)| child.ray_budget > first.ray_budget);
                let direction = if is_mirrored { direction.reflect(geometric_normal) } else { direction };
                children.insert(usize::from(is_deferred), (direction, child, stream_id));
            }
        }
        children
    }
}
