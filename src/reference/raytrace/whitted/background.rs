//! The background that the camera sees, and the shadow catcher in front of it. The CPU counterpart of
//! `shaders/raytrace/background.wgsl` and `shadow_catcher.wgsl`.

use std::f64::consts::PI;

use glam::{DVec3, Vec3, Vec4};

use super::lights::sample_light;
use super::{PathState, WhittedIntegrator};
use crate::frame::{Integrator, RayKind, Settings};
use crate::geometry::constants::{
    CATCHER_BORDER_SCALE, CATCHER_MAX_KEY_LIGHTS, CATCHER_RAYS_PER_KEY_LIGHT, CATCHER_SKY_RAY_COUNT,
    CLUSTER_FRACTION_PER_CUTOFF,
};
use crate::procedural::value_noise::smoothstep;
use crate::reference::raytrace::light_cut::LightCut;
use crate::reference::raytrace::medium::MediumStack;
use crate::reference::raytrace::sampler::{Sampler, map_to_sphere};
use crate::scene::shape::Ray;
use crate::scene::{RayGenerator, ShadowCatcher};

/// Sums over a sample's rays that miss the scene after only passing through surfaces.
#[derive(Clone, Copy, Default)]
pub(crate) struct BackgroundSample {
    pub radiance: Vec3,
    /// For each color channel, and then the part that no glass covers either.
    visibility: Vec4,
    /// The ray with the largest throughput, and that throughput.
    strongest_ray: Option<(Ray, f32)>,
}

impl BackgroundSample {
    /// The sample of the film's coverage plane.
    pub(crate) fn compute_coverage(&self) -> Vec4 {
        1.0 - self.visibility
    }

    fn scale_by(self, factor: Vec4) -> Self {
        Self { radiance: self.radiance * factor.truncate(), visibility: self.visibility * factor, ..self }
    }
}

impl WhittedIntegrator<'_> {
    /// Returns the contribution of a path that misses the scene, unless it belongs to `background_sample`.
    pub(super) fn shade_miss(&mut self, ray: &Ray, path: &PathState, radiance: Vec3) -> Vec3 {
        let environment = self.tracer.environment.as_ref().filter(|_| path.depth == 1);
        let radiance =
            environment.and_then(|light| light.evaluate_backdrop(ray.direction)).unwrap_or(radiance);
        // No light sample competes for the image's background.
        let is_weighted = self.is_path_traced && !path.sees_background;
        let radiance = if is_weighted { self.weigh_background(ray.direction, radiance) } else { radiance };
        let is_replaced = self.replaces_background && path.sees_background;
        self.guide_sample.record_miss(if is_replaced { Vec3::ZERO } else { path.throughput * radiance });
        if !path.sees_background {
            return path.throughput * radiance;
        }
        let (sample, weight) = (&mut self.background_sample, path.throughput.max_element());
        sample.radiance += path.throughput * radiance;
        sample.visibility += path.throughput.extend(if path.depth == 1 { weight } else { 0.0 });
        if weight > sample.strongest_ray.map_or(0.0, |(_, weight)| weight) {
            sample.strongest_ray = Some((*ray, weight));
        }
        Vec3::ZERO
    }

    /// Darkens `background_sample` after the camera ray with `path` was traced. Returns the reflected radiance.
    pub(crate) fn apply_shadow_catcher(
        &mut self,
        ray_generator: &RayGenerator,
        settings: &Settings,
        [x, y]: [u32; 2],
        path: PathState,
    ) -> Vec3 {
        let Some((catcher, (ray, _))) = self.scene.shadow_catcher.zip(self.background_sample.strongest_ray)
        else {
            return Vec3::ZERO;
        };
        let border_distance = x.min(y).min(settings.size[0] - 1 - x).min(settings.size[1] - 1 - y);
        let Some((point, strength)) = intersect_catcher(&catcher, &ray, ray_generator, border_distance)
        else {
            return Vec3::ZERO;
        };
        let (background, normal) = (std::mem::take(&mut self.background_sample), catcher.normal.as_dvec3());
        // Without a denoiser, using the same rays in every pixel gives a shadow with no grain.
        let sampler = match settings.integrator {
            Integrator::Whitted => path.sampler.clear_seed(),
            Integrator::Path => path.sampler.derive_seed(0),
        };
        let shadow = strength * self.compute_catcher_shadow(point, normal, sampler);
        let (mut factor, mut radiance) = ((1.0 - shadow).extend(1.0), Vec3::ZERO);
        if catcher.reflectance > 0.0 {
            let reflectance = catcher.reflectance * strength.powi(5);
            let (weight, unlit) =
                (background.visibility.truncate() * reflectance, std::mem::take(&mut self.unlit_sample));
            let reflected_ray = Ray { origin: point, direction: ray.direction.reflect(normal) };
            let reflected_path = PathState { sampler: path.sampler.offset_seed(1), ..path };
            self.primary_t_max = f64::INFINITY;
            (self.last_scattering, self.bounce_count) = (None, 0);
            let primary_hit_count = self.counters.rays.primary_hits;
            radiance = weight * self.trace_ray(reflected_ray, reflected_path, RayKind::Reflected);
            self.counters.rays.reflection += 1;
            self.counters.rays.primary_hits = primary_hit_count;
            self.unlit_sample = unlit + self.unlit_sample * weight.max_element();
            factor *= 1.0 - reflectance * self.background_sample.compute_coverage();
        }
        self.background_sample = background.scale_by(factor);
        radiance
    }

    /// The fraction of the irradiance at `point` that the scene blocks. Lights count as white.
    fn compute_catcher_shadow(&mut self, point: DVec3, normal: DVec3, sampler: Sampler) -> Vec3 {
        // The blocked irradiance, and the total.
        let mut sums = Vec4::ZERO;
        for ray_index in 0..CATCHER_SKY_RAY_COUNT {
            let (direction, weight) = self.sample_catcher_sky(normal, ray_index, sampler);
            let irradiance = weight * normal.dot(direction) as f32;
            sums += self.trace_catcher_ray(Ray { origin: point, direction }, f64::INFINITY, None, irradiance);
        }
        let lights = &self.scene.lamps;
        let ray_count =
            if lights.len() as u32 <= CATCHER_MAX_KEY_LIGHTS { CATCHER_RAYS_PER_KEY_LIGHT } else { 1 };
        let mut cut = LightCut::new(lights, &self.tracer.light_tree, point);
        while let Some((light_index, color)) =
            cut.select_next_cluster(|| CLUSTER_FRACTION_PER_CUTOFF * self.throughput_cutoff * sums.w)
        {
            for ray_index in 0..ray_count {
                let u = sampler.offset_seed(2 + light_index as u32).sample_lattice(ray_index, ray_count);
                let (direction, distance, attenuation) =
                    sample_light(&lights[light_index], point, map_to_sphere(u));
                let irradiance = color.element_sum() / 3.0 * attenuation * normal.dot(direction) as f32;
                let ray = Ray { origin: point, direction };
                sums +=
                    self.trace_catcher_ray(ray, distance, Some(light_index), irradiance / ray_count as f32);
            }
        }
        sums.truncate() / sums.w.max(1e-30)
    }

    /// Returns the blocked part of `irradiance`, and all of it.
    fn trace_catcher_ray(
        &mut self,
        ray: Ray,
        distance: f64,
        light_index: Option<usize>,
        irradiance: f32,
    ) -> Vec4 {
        if irradiance <= 0.0 {
            return Vec4::ZERO;
        }
        (1.0 - self.trace_shadow_ray(&ray, distance, light_index, MediumStack::default())).extend(1.0)
            * irradiance
    }

    /// Even rays sample the cosine, and odd rays the environment map. Returns the direction, and the sky's radiance
    /// divided by pi and by the combined density of all rays.
    fn sample_catcher_sky(&self, normal: DVec3, ray_index: u32, sampler: Sampler) -> (DVec3, f32) {
        const PAIR_COUNT: u32 = CATCHER_SKY_RAY_COUNT / 2;
        let u = sampler.offset_seed(ray_index % 2).sample_lattice(ray_index / 2, PAIR_COUNT);
        let environment = self.tracer.environment.as_ref();
        let direction = match environment {
            Some(environment) if ray_index % 2 == 1 => environment.sample_direction(u).direction,
            _ => (normal + map_to_sphere(u) * 0.999).normalize(),
        };
        let radiance = self.scene.ambient + self.evaluate_environment(direction, 0.0).unwrap_or_default();
        let cosine_pdf = normal.dot(direction).max(1e-6) / PI;
        let pdf_sum =
            cosine_pdf + environment.map_or(cosine_pdf, |environment| environment.compute_pdf(direction));
        (direction, radiance.element_sum() / 3.0 / (PI * pdf_sum * f64::from(PAIR_COUNT)) as f32)
    }
}

/// Returns the hit position, and the strength of shadows there if it is nonzero. `border_distance` is the number of
/// pixels between the ray's pixel and the image's border.
fn intersect_catcher(
    catcher: &ShadowCatcher,
    ray: &Ray,
    ray_generator: &RayGenerator,
    border_distance: u32,
) -> Option<(DVec3, f32)> {
    let (center, normal) = (catcher.center.as_dvec3(), catcher.normal.as_dvec3());
    let (height, descent) = ((ray.origin - center).dot(normal), -ray.direction.dot(normal));
    let point = ray.at(height / descent);
    let radius = point.distance(center) as f32;
    let pixel_size = ray_generator.origin_steps[0].length()
        + ray_generator.direction_steps[0].length() * point.distance(ray_generator.origin);
    let border_radius = radius + CATCHER_BORDER_SCALE * border_distance as f32 * pixel_size as f32;
    let strength = match radius <= catcher.inner_radius {
        true => 1.0,
        false => 1.0 - smoothstep(catcher.inner_radius, catcher.outer_radius.min(border_radius), radius),
    };
    (height > 0.0 && descent > 1e-6 && strength > 0.0).then_some((point, strength))
}
