//! The path integrator. The CPU counterpart of `shaders/raytrace/path.wgsl`.

use glam::{DVec3, Vec3, Vec4Swizzles};

use super::emitters::{compute_max_emitter_pdf, estimate_emitter_pdf};
use super::light_selection::{IncidentLight, Receiver};
use super::light_visibility::is_clear;
use super::{PathState, SpawnPoint, WhittedIntegrator};
use crate::frame::RayKind;
use crate::geometry::constants::{
    CLASSIC_BOUNCE_SCALE, DEPTH_CEILING, EMITTER_DISTANCE_SCALE, EMITTER_LIGHT_OFFSET,
    ENVIRONMENT_LIGHT_OFFSET, MAX_PANE_DEVIATION, MAX_SURVIVAL_PROBABILITY, ROULETTE_SCALE, STREAM_COVERAGE,
    STREAM_LIGHT_SELECTION, STREAM_NEXT_VERTEX, STREAM_SCATTERED, UNBUDGETED_DEPTH,
};
use crate::reference::raytrace::bsdf::{Bsdf, DIFFUSE_LOBE};
use crate::reference::raytrace::bvh::Hit;
use crate::reference::raytrace::interaction::SurfaceInteraction;
use crate::reference::raytrace::medium::{MediumInterface, MediumStack};
use crate::reference::raytrace::sampler::Sampler;
use crate::scene::Material;
use crate::scene::shape::Ray;

/// The last vertex whose light sample competes with the current ray.
#[derive(Clone, Copy)]
pub(super) struct ScatteringEvent {
    direction: DVec3,
    pdf: f64,
    light_weight_sum: f64,
    /// The length of the path from that vertex to the current ray's origin, through clear surfaces.
    distance: f64,
    /// Whether one of those surfaces encloses a volume.
    has_refracted: bool,
}

/// A surface point of a path.
struct Vertex<'a> {
    bsdf: Bsdf,
    material: &'a Material,
    point: SpawnPoint,
    media: MediumInterface,
    /// From the ray's origin.
    distance: f64,
    is_last: bool,
}

/// Whether a ray that `bsdf` transmits still sees the background. Diffuse transmission alone does not.
fn transmits_background(path: &PathState, bsdf: &Bsdf) -> bool {
    path.sees_background && bsdf.transmission_albedo.max_element() > 0.0
}

/// The power heuristic.
fn compute_mis_weight(pdf: f64, other_pdf: f64) -> f32 {
    (1.0 + (other_pdf / pdf).powi(2)).recip() as f32
}

/// Russian roulette.
fn compute_survival_probability(throughput: Vec3, depth: u32) -> f32 {
    let max_probability = if depth >= UNBUDGETED_DEPTH { MAX_SURVIVAL_PROBABILITY } else { 1.0 };
    (throughput.max_element() * ROULETTE_SCALE).min(max_probability)
}

impl WhittedIntegrator<'_> {
    /// A path is not split at a partly covered surface: it either hits it or continues.
    pub(super) fn sample_coverage(&mut self, coverage: f32, sampler: Sampler) -> f32 {
        if !self.is_path_traced {
            return coverage;
        }
        let is_hit = sampler.derive_seed(STREAM_COVERAGE).sample_sobol().x < coverage.into();
        let probability = if is_hit { coverage } else { 1.0 - coverage };
        self.guide_sample.record_choice(probability, is_hit == (coverage >= 0.5));
        f32::from(is_hit)
    }

    fn has_classic_ambient(&self) -> bool {
        !self.is_linear && self.scene.ambient.max_element() > 0.0
    }

    /// The factor of each diffuse or glossy bounce.
    fn get_bounce_scale(&self) -> f32 {
        if self.has_classic_ambient() { CLASSIC_BOUNCE_SCALE } else { 1.0 }
    }

    /// The light that a ray which leaves the scene in `direction` receives.
    pub(super) fn weigh_background(&self, direction: DVec3, background: Vec3) -> Vec3 {
        let ambient = if self.bounce_count == 1 { self.get_ambient_radiance() } else { Vec3::ZERO };
        let Some(environment) = &self.tracer.environment else {
            return if self.has_classic_ambient() && self.bounce_count > 0 {
                ambient
            } else {
                background.max(ambient)
            };
        };
        let event = self
            .last_scattering
            .filter(|event| event.direction.distance(direction) < MAX_PANE_DEVIATION.into());
        let weight = event.map_or(1.0, |event| {
            let probability = self.compute_environment_weight() / event.light_weight_sum.max(1e-30);
            compute_mis_weight(event.pdf, probability * environment.compute_pdf(direction))
        });
        background * weight + ambient
    }

    /// Returns the radiance of the rest of the path. `hit` is `None` in a grid.
    pub(super) fn shade_path_vertex(
        &mut self,
        ray: &Ray,
        interaction: &SurfaceInteraction,
        hit: Option<&Hit>,
        media: MediumInterface,
        mut path: PathState,
    ) -> Vec3 {
        let mut vertex = Vertex {
            bsdf: self.build_bsdf(interaction, media, ray.direction),
            material: interaction.material,
            point: self.create_spawn_point(ray, interaction),
            media,
            distance: interaction.intersection.t,
            is_last: self.max_depth.is_some_and(|max_depth| path.depth >= max_depth),
        };
        let emission =
            vertex.bsdf.emission * self.compute_emission_weight(vertex.bsdf.emission, hit, ray.direction);
        let radiance = path.throughput * (emission + self.reflect_ambient_light(&vertex));
        if !self.has_display_color(interaction, &path) {
            self.guide_sample.record_emission(radiance);
        }
        let (normal, albedo) = (vertex.bsdf.normal.as_vec3(), path.throughput * vertex.bsdf.albedo);
        self.guide_sample.record_surface(
            normal,
            vertex.distance,
            albedo,
            vertex.bsdf.is_followed_by_guides(),
        );
        if vertex.bsdf.albedo.max_element() <= 0.0 {
            return radiance;
        }
        let channel_u = path.sampler.derive_seed(STREAM_LIGHT_SELECTION).sample_sobol().w;
        path.throughput *= vertex.bsdf.select_dispersion_channel(path.throughput, channel_u);
        let (direct_radiance, light_weight_sum) = match vertex.bsdf.has_non_delta_lobe() {
            true => self.estimate_direct_lighting(&vertex, &path),
            false => (Vec3::ZERO, 0.0),
        };
        radiance + path.throughput * direct_radiance + self.continue_path(&vertex, path, light_weight_sum)
    }

    fn compute_emission_weight(&self, emission: Vec3, hit: Option<&Hit>, direction: DVec3) -> f32 {
        let event = self.last_scattering.filter(|event| !event.has_refracted && emission.max_element() > 0.0);
        event.zip(hit).map_or(1.0, |(event, hit)| {
            let distance = event.distance + hit.intersection.t;
            let max_pdf = compute_max_emitter_pdf(self.tracer.get_emitter_tree(), hit, direction, distance);
            compute_mis_weight(event.pdf, estimate_emitter_pdf(emission, max_pdf, event.light_weight_sum))
        })
    }

    fn reflect_ambient_light(&self, Vertex { bsdf, is_last, distance, .. }: &Vertex) -> Vec3 {
        if self.sector.is_some() && self.bounce_count == 1 {
            return self.compute_bounced_ambient(*distance);
        }
        self.get_ambient_radiance()
            * match self.bounce_count {
                0 if !is_last => {
                    (bsdf.lobe_albedos[DIFFUSE_LOBE] - bsdf.diffuse * self.get_bounce_scale()).max(Vec3::ZERO)
                }
                0 | 1 => bsdf.lobe_albedos[DIFFUSE_LOBE],
                _ => Vec3::ZERO,
            }
    }

    /// Next-event estimation. Also returns the sum of the lights' weights.
    fn estimate_direct_lighting(&mut self, vertex: &Vertex, path: &PathState) -> (Vec3, f64) {
        let Vertex { bsdf, point, media, .. } = vertex;
        let receiver =
            Receiver { position: point.position, normal: point.normal, is_two_sided: bsdf.has_back_lobe() };
        let (light, weight_sum) = self.sample_incident_light(&receiver, path.sampler);
        let Some(light) = light else { return (Vec3::ZERO, weight_sum) };
        let is_behind = point.normal.dot(light.direction) < 0.0;
        // The previous vertex's shadow rays to lamps have passed through this surface.
        let is_counted = is_behind
            && light.index < self.scene.lamps.len()
            && self.last_scattering.is_some()
            && bsdf.transmission_albedo.max_element() > 0.0;
        let is_background = transmits_background(path, bsdf)
            && is_behind
            && light.index == self.scene.lamps.len() + ENVIRONMENT_LIGHT_OFFSET as usize;
        let scattering = bsdf.evaluate_direction(light.direction);
        let radiance = scattering.value * light.weight;
        if radiance == Vec3::ZERO
            || is_behind != (bsdf.normal.dot(light.direction) < 0.0)
            || is_counted
            || is_background
        {
            return (Vec3::ZERO, weight_sum);
        }
        let weight = if vertex.is_last { 1.0 } else { compute_mis_weight(light.pdf, scattering.pdf.into()) };
        let media = if is_behind { media.transmitted } else { media.incident };
        (radiance * weight * self.trace_light_sample(&light, point, media), weight_sum)
    }

    fn trace_light_sample(&mut self, light: &IncidentLight, point: &SpawnPoint, media: MediumStack) -> Vec3 {
        let (mut ray, mut distance) = (point.spawn_ray(light.direction), light.distance);
        if light.index == self.scene.lamps.len() + EMITTER_LIGHT_OFFSET as usize {
            let offset = point.position - ray.origin + light.direction * light.distance;
            (ray.direction, distance) =
                (offset.normalize(), offset.length() * f64::from(EMITTER_DISTANCE_SCALE));
        }
        let is_lamp = light.index < self.scene.lamps.len();
        let fog_transmittance =
            if is_lamp { 1.0 } else { self.compute_fog_transmittance(&ray, 0.0..distance) };
        self.trace_shadow_ray(&ray, distance, Some(light.index), media) * fog_transmittance
    }

    /// Samples the BSDF, and returns the radiance of that ray unless Russian roulette or the depth limit ends the path.
    fn continue_path(&mut self, vertex: &Vertex, path: PathState, light_weight_sum: f64) -> Vec3 {
        let u = path.sampler.derive_seed(STREAM_SCATTERED).sample_sobol();
        let Some(sample) = vertex.bsdf.sample_direction(u.xyz()) else { return Vec3::ZERO };
        self.guide_sample.record_choice(sample.pdf, sample.is_delta && sample.pdf > 0.5);
        let is_misdirected = (vertex.point.normal.dot(sample.direction) < 0.0) != sample.is_transmission;
        let direction =
            if is_misdirected { sample.direction.reflect(vertex.point.normal) } else { sample.direction };
        self.last_scattering = if !sample.is_delta {
            Some(ScatteringEvent {
                direction,
                pdf: sample.pdf.into(),
                light_weight_sum,
                distance: 0.0,
                has_refracted: false,
            })
        } else {
            let event = self.last_scattering.filter(|_| sample.is_transmission && is_clear(vertex.material));
            event.map(|event| ScatteringEvent {
                distance: event.distance + vertex.distance,
                has_refracted: event.has_refracted || vertex.material.volume().is_some(),
                ..event
            })
        };
        if self.bounce_count == 0 && !sample.is_delta {
            self.counters.begin_indirect_light();
        }
        self.bounce_count += u32::from(!sample.is_delta);
        let throughput =
            path.throughput * sample.weight * if sample.is_delta { 1.0 } else { self.get_bounce_scale() };
        let probability = compute_survival_probability(throughput, path.depth);
        if u.w >= probability.into() {
            return Vec3::ZERO;
        }
        if path.depth >= self.max_depth.unwrap_or(DEPTH_CEILING) {
            self.counters.is_depth_limited = true;
            return Vec3::ZERO;
        }
        let (ray_count, kind, media) = match sample.is_transmission {
            true => (&mut self.counters.rays.refraction, RayKind::Refracted, vertex.media.transmitted),
            false => (&mut self.counters.rays.reflection, RayKind::Reflected, vertex.media.incident),
        };
        *ray_count += 1;
        let sampler = path.sampler.derive_seed(STREAM_NEXT_VERTEX);
        let next = PathState {
            throughput: throughput / probability,
            depth: path.depth + 1,
            media,
            sampler,
            sees_background: transmits_background(&path, &vertex.bsdf) && sample.is_transmission,
            ..path
        };
        self.trace_ray(
            vertex.point.spawn_ray(direction),
            next,
            if sample.is_delta { kind } else { RayKind::Scattered },
        )
    }
}
