//! The Whitted integrator. The CPU counterpart of `shaders/raytrace/whitted.wgsl`.

mod ambient;
mod background;
pub(super) mod debug_view;
mod emitters;
mod fog;
mod grid;
mod light_selection;
mod light_visibility;
pub(super) mod lights;
mod path;
mod rectangle_light;
mod sectors;
mod specular_paths;

use std::cell::RefCell;

use glam::{DVec3, Vec3};

use super::attribution::{CostRecorder, TracedRay};
use super::bsdf::{Bsdf, BsdfContext};
use super::bvh::{Hit, InstanceData};
use super::interaction::SurfaceInteraction;
use super::medium::{MediumInterface, MediumStack};
use super::sampler::Sampler;
use super::{SampleCounters, Tracer};
use crate::frame::denoise::GuideSample;
use crate::frame::{Background, Integrator, RayKind, Settings};
use crate::geometry::OpacityClass;
use crate::geometry::constants::{
    DEPTH_CEILING, ORIGIN_OFFSET_SCALE, STREAM_CONTINUED, STREAM_REFLECTED, UNBUDGETED_DEPTH,
};
use crate::scene::grid::compute_sky_color;
use crate::scene::shape::Ray;
use crate::scene::{Part, Scene, ToneMapping};
use background::BackgroundSample;
use path::ScatteringEvent;

/// The state that a ray inherits from its ancestors.
#[derive(Clone, Copy)]
pub(crate) struct PathState {
    pub throughput: Vec3,
    pub depth: u32,
    /// This path's part of `RAY_BUDGET`.
    pub ray_budget: f32,
    pub media: MediumStack,
    /// At the ray's origin.
    pub cone_width: f64,
    /// The sum of the squared widths of the rough lobes that the path has sampled sparsely. It filters the
    /// environment if the ray misses.
    pub environment_blur: f32,
    /// The fraction of an area light's emission that no highlight along the path has accounted for.
    pub area_light_weight: f32,
    pub sampler: Sampler,
    /// Whether the path has only passed through surfaces, so that a miss is the image's background.
    pub sees_background: bool,
}

impl PathState {
    /// The part of this path that a surface covers, or that continues past it.
    fn scale(self, fraction: f32) -> Self {
        Self { throughput: self.throughput * fraction, ray_budget: self.ray_budget * fraction, ..self }
    }
}

/// A surface point from which rays are spawned.
struct SpawnPoint {
    position: DVec3,
    /// The geometric normal, on the side of the incoming ray.
    normal: DVec3,
    origin_offset: f64,
}

impl SpawnPoint {
    fn spawn_ray(&self, direction: DVec3) -> Ray {
        let origin = self.position + self.normal * self.origin_offset.copysign(self.normal.dot(direction));
        Ray { origin, direction }
    }
}

/// A hit's sort key along a ray: its distance, and its priority among the hits coincident there.
type HitKey = (f64, (u32, usize));

/// Traces one sample. Radiance returned for a `PathState` is already multiplied by its throughput.
pub(crate) struct WhittedIntegrator<'a> {
    tracer: &'a Tracer,
    scene: &'a Scene,
    max_depth: Option<u32>,
    throughput_cutoff: f32,
    sample_count: u32,
    is_stochastic: bool,
    is_path_traced: bool,
    replaces_background: bool,
    /// `None` if no light sample can follow the current path.
    last_scattering: Option<ScatteringEvent>,
    /// The number of non-delta lobes that the path integrator has sampled.
    bounce_count: u32,
    compensates_energy: bool,
    is_linear: bool,
    spread_angle: f64,
    /// The wireframe view raises it above 0, so that `find_next_hit` reports transparent hits.
    min_coverage: f32,
    /// The distance along the primary ray to the far plane.
    pub primary_t_max: f64,
    pub view_axis: DVec3,
    pub near_plane: f32,
    sector: Option<sectors::SectorState<'a>>,
    /// In a grid, the surface that is being shaded.
    shaded_surface: Option<grid::GridSurface>,
    pub counters: SampleCounters,
    /// The colors of the directly visible unlit surfaces and their coverage, which the radiance excludes.
    pub unlit_sample: glam::Vec4,
    /// The radiance excludes this too.
    pub background_sample: BackgroundSample,
    pub guide_sample: GuideSample,
}

impl<'a> WhittedIntegrator<'a> {
    pub(crate) fn new(tracer: &'a Tracer, settings: &Settings, spread_angle: f64) -> Self {
        Self {
            tracer,
            scene: &tracer.scene,
            max_depth: settings.max_depth.or(tracer.scene.max_depth),
            throughput_cutoff: settings.throughput_cutoff,
            sample_count: settings.samples,
            is_stochastic: settings.samples > 1,
            is_path_traced: settings.integrator == Integrator::Path,
            replaces_background: settings.background != Background::Environment,
            last_scattering: None,
            bounce_count: 0,
            compensates_energy: settings.should_compensate_energy,
            is_linear: tracer.scene.tone_mapping != ToneMapping::Clamp,
            spread_angle,
            min_coverage: 0.0,
            primary_t_max: f64::INFINITY,
            view_axis: DVec3::X,
            near_plane: 0.0,
            sector: None,
            shaded_surface: None,
            unlit_sample: glam::Vec4::ZERO,
            background_sample: BackgroundSample::default(),
            guide_sample: GuideSample::default(),
            counters: SampleCounters {
                cost_recorder: CostRecorder::new(&tracer.scene, settings),
                metric: settings.metric,
                ..SampleCounters::default()
            },
        }
    }

    pub(crate) fn trace_camera_ray(&mut self, ray: Ray, path: PathState) -> Vec3 {
        self.counters.rays.primary += 1;
        self.trace_ray(ray, path, RayKind::Camera)
    }

    fn trace_ray(&mut self, ray: Ray, mut path: PathState, kind: RayKind) -> Vec3 {
        self.counters.max_depth = self.counters.max_depth.max(path.depth);
        let mut traced_ray = TracedRay {
            kind,
            ray,
            depth: path.depth,
            parent_key: self.counters.cost_recorder.provenance.key,
        };
        if let Some(grid) = &self.scene.grid {
            return self.trace_grid(grid, traced_ray, path);
        }
        let (mut radiance, mut min_hit_key, mut previous_t) = (Vec3::ZERO, None::<HitKey>, 0.0);
        while let Some((hit, coverage, adjacent_medium)) = self.find_next_hit(&ray, min_hit_key) {
            let t = hit.intersection.t;
            if path.depth == 1 && t > self.primary_t_max || self.is_sky_hit(&hit) {
                break;
            }
            self.counters.rays.primary_hits |= u64::from(path.depth == 1);
            let media = path.media.find_interface(&hit, adjacent_medium);
            radiance += self.pass_through_fog(&ray, previous_t..t, &mut path);
            let distance = (t - std::mem::replace(&mut previous_t, t)).max(0.0);
            let throughput = path.throughput * media.incident.compute_transmittance(self.scene, distance);
            self.counters.cost_recorder.record_ray(
                &mut traced_ray,
                throughput,
                Some((t, hit.attribution_key(self.scene))),
            );
            let cone_width = path.cone_width + self.spread_angle * t;
            let mut interaction = SurfaceInteraction::new(hit, &ray, cone_width, self.is_linear);
            let tolerance = self.create_spawn_point(&ray, &interaction).origin_offset;
            interaction.apply_solid_texture(&hit, &ray, cone_width, tolerance);
            let coverage = self.sample_coverage(coverage, path.sampler);
            radiance += self.shade_hit(
                &ray,
                &interaction,
                Some(&hit),
                media,
                PathState { throughput, cone_width, ..path }.scale(coverage),
            );

            path.throughput *= path.media.compute_transmittance(self.scene, distance);
            path = path.scale(1.0 - coverage);
            // The uncovered fraction of a surface is no entry to a volume, but it is an exit.
            if !hit.intersection.is_front_face {
                path.media = path.media.remove(hit.part.material);
            }
            if coverage == 1.0 || path.throughput.max_element() < self.throughput_cutoff {
                return radiance;
            }
            self.counters.work.continued += 1;
            self.counters
                .cost_recorder
                .attribute_cost(&self.counters.work, || hit.attribution_key(self.scene));
            path.sampler = path.sampler.derive_seed(STREAM_CONTINUED);
            min_hit_key = Some(self.advance_hit_key(min_hit_key, &hit, &ray));
        }
        radiance += self.pass_through_fog(&ray, previous_t..f64::INFINITY, &mut path);
        self.counters.cost_recorder.record_ray(&mut traced_ray, path.throughput, None);
        // A ray that misses is in no closed volume, so it is not absorbed.
        radiance + self.shade_miss(&ray, &path, self.sample_background(ray.direction, path.environment_blur))
    }

    /// The minimum key after `ray` passes `hit`. Coincident hits keep the first one's distance.
    fn advance_hit_key(&self, min_hit_key: Option<HitKey>, hit: &Hit, ray: &Ray) -> HitKey {
        let t = hit.intersection.t;
        let coincident_key = min_hit_key.filter(|&(previous_t, _)| {
            t - previous_t <= self.tracer.bvh.compute_hit_tolerance(ray, previous_t)
        });
        (coincident_key.map_or(t, |(previous_t, _)| previous_t), hit.priority)
    }

    fn sample_background(&self, direction: DVec3, environment_blur: f32) -> Vec3 {
        match &self.scene.grid {
            Some(grid) => compute_sky_color(grid.sky, direction.z as f32),
            None => self
                .evaluate_environment(direction, environment_blur.sqrt().sqrt())
                .or_else(|| self.compute_sector_sky(direction))
                .unwrap_or(self.scene.background),
        }
    }

    /// Calls `on_hit` for each hit before `t_max`, and attributes all work to the part that is tested.
    #[inline]
    fn traverse_bvh(
        &mut self,
        ray: &Ray,
        t_max: f64,
        mut on_hit: impl FnMut(Hit<'a>, &mut f64, &mut SampleCounters),
    ) {
        let (scene, counters) = (self.scene, RefCell::new(&mut self.counters));
        let on_primitive_test = |instance: &InstanceData, part: &Part| {
            let SampleCounters { work, cost_recorder, .. } = &mut **counters.borrow_mut();
            work.primitive_tests += 1;
            cost_recorder.attribute_cost(work, || instance.attribution_key(scene, part));
        };
        self.tracer.bvh.for_each_hit(scene, ray, t_max, on_primitive_test, |hit, t_max| {
            on_hit(hit, t_max, &mut counters.borrow_mut())
        });
    }

    /// The first hit after `min_hit_key` with nonzero coverage, that coverage, and the material of a volume
    /// whose face coincides with the hit and has the opposite orientation.
    pub(crate) fn find_next_hit(
        &mut self,
        ray: &Ray,
        min_hit_key: Option<HitKey>,
    ) -> Option<(Hit<'a>, f32, Option<usize>)> {
        let (bvh, is_linear, min_coverage) = (&self.tracer.bvh, self.is_linear, self.min_coverage);
        let is_before = |(t, priority): HitKey, (other_t, other_priority): HitKey| {
            if (t - other_t).abs() <= bvh.compute_hit_tolerance(ray, t.min(other_t)) {
                priority > other_priority
            } else {
                t < other_t
            }
        };
        let mut closest_hit: Option<(Hit, f32)> = None;
        // The distance and material of the closest back face and front face of a volume.
        let mut volume_faces = [(f64::INFINITY, None); 2];
        self.traverse_bvh(ray, f64::INFINITY, |hit, t_max, counters| {
            let volume_face = &mut volume_faces[usize::from(hit.intersection.is_front_face)];
            if hit.opacity_class == OpacityClass::Opaque
                && hit.material.volume().is_some()
                && hit.intersection.t < volume_face.0
            {
                *volume_face = (hit.intersection.t, Some(hit.part.material));
            }
            let hit_key = (hit.intersection.t, hit.priority);
            if (hit.intersection.is_front_face || !hit.material.has_backface_culling())
                && min_hit_key.is_none_or(|min_hit_key| is_before(min_hit_key, hit_key))
                && closest_hit.is_none_or(|(closest_hit, _)| {
                    is_before(hit_key, (closest_hit.intersection.t, closest_hit.priority))
                })
            {
                let coverage = match hit.opacity_class {
                    OpacityClass::Opaque => 1.0,
                    _ => SurfaceInteraction::new(hit, ray, 0.0, is_linear)
                        .compute_coverage(&mut counters.work.alpha_lookups)
                        .max(min_coverage),
                };
                if coverage > 0.0 {
                    closest_hit = Some((hit, coverage));
                    *t_max = hit_key.0 + 2.0 * bvh.compute_hit_tolerance(ray, hit_key.0);
                }
            }
        });
        let (hit, coverage) = closest_hit?;
        let (t, (opposite_t, medium)) =
            (hit.intersection.t, volume_faces[usize::from(!hit.intersection.is_front_face)]);
        Some((hit, coverage, medium.filter(|_| (opposite_t - t).abs() <= bvh.compute_hit_tolerance(ray, t))))
    }

    fn shade_hit(
        &mut self,
        ray: &Ray,
        interaction: &SurfaceInteraction,
        hit: Option<&Hit>,
        media: MediumInterface,
        path: PathState,
    ) -> Vec3 {
        if let Some(color) =
            hit.and_then(|hit| self.compute_diminished_color(interaction, hit, ray.direction))
        {
            self.guide_sample.record_miss(path.throughput * color);
            return path.throughput * color;
        }
        self.sector = hit.and_then(|hit| self.find_sector_state(hit, ray));
        let radiance = match self.is_path_traced {
            false => self.shade_surface(ray, interaction, media, path),
            // `sample_coverage` has chosen to continue the ray.
            true if path.ray_budget == 0.0 => Vec3::ZERO,
            true => self.shade_path_vertex(ray, interaction, hit, media, path),
        };
        if self.has_display_color(interaction, &path) {
            self.unlit_sample += radiance.extend(path.throughput.max_element());
            return Vec3::ZERO;
        }
        radiance
    }

    fn has_display_color(&self, interaction: &SurfaceInteraction, path: &PathState) -> bool {
        interaction.material.surface.has_display_color() && self.is_linear && path.depth == 1
    }

    fn build_bsdf(&self, interaction: &SurfaceInteraction, media: MediumInterface, direction: DVec3) -> Bsdf {
        let context = BsdfContext { scene: self.scene, media, compensates_energy: self.compensates_energy };
        let mut bsdf = Bsdf::new(interaction, context, direction);
        if let Some(sector) = self.sector.filter(|_| !interaction.material.surface.is_unlit()) {
            bsdf.emission *= sector.ambient.emission_scale;
        }
        bsdf
    }

    fn create_spawn_point(&self, ray: &Ray, interaction: &SurfaceInteraction) -> SpawnPoint {
        let t = interaction.intersection.t;
        SpawnPoint {
            position: ray.at(t),
            normal: interaction.face_forward(interaction.geometry.geometric_normal),
            origin_offset: self.tracer.bvh.compute_hit_tolerance(ray, t)
                + f64::from(ORIGIN_OFFSET_SCALE) * interaction.geometry.error_scale,
        }
    }

    fn shade_surface(
        &mut self,
        ray: &Ray,
        interaction: &SurfaceInteraction,
        media: MediumInterface,
        path: PathState,
    ) -> Vec3 {
        let weight = if rectangle_light::is_light_surface(interaction.material) {
            path.area_light_weight
        } else {
            1.0
        };
        let path = PathState { media: media.incident, throughput: path.throughput * weight, ..path };
        let surface = &interaction.material.surface;
        let (bsdf, point) =
            (self.build_bsdf(interaction, media, ray.direction), self.create_spawn_point(ray, interaction));
        let spawn_ray = |direction| point.spawn_ray(direction);
        let radiance =
            path.throughput * self.compute_direct_lighting(surface, &bsdf, path, point.position, spawn_ray);
        let children = self.spawn_specular_paths(surface, &bsdf, media, point.normal, path);
        children.into_iter().fold(radiance, |radiance, (direction, child, stream_id)| {
            radiance + self.trace_secondary_ray(spawn_ray(direction), child, stream_id)
        })
    }

    fn trace_secondary_ray(&mut self, ray: Ray, mut path: PathState, stream_id: u32) -> Vec3 {
        let ceiling = if path.ray_budget < 1.0 { UNBUDGETED_DEPTH } else { DEPTH_CEILING };
        if path.depth > self.max_depth.unwrap_or(ceiling) {
            self.counters.is_depth_limited |= path.throughput.max_element() > 0.0;
            return match self.max_depth {
                Some(_) => Vec3::ZERO,
                None => {
                    let background = self.sample_background(ray.direction, path.environment_blur);
                    self.pass_through_fog(&ray, 0.0..f64::INFINITY, &mut path)
                        + self.shade_miss(&ray, &path, background)
                }
            };
        }
        let (ray_count, kind) = match stream_id {
            STREAM_REFLECTED => (&mut self.counters.rays.reflection, RayKind::Reflected),
            _ => (&mut self.counters.rays.refraction, RayKind::Refracted),
        };
        *ray_count += 1;
        let (provenance, radiance) =
            (self.counters.cost_recorder.provenance, self.trace_ray(ray, path, kind));
        self.counters.cost_recorder.provenance = provenance;
        radiance
    }

    fn evaluate_environment(&self, direction: DVec3, roughness: f32) -> Option<Vec3> {
        Some(self.tracer.environment.as_ref()?.evaluate_radiance(direction, roughness))
    }
}
