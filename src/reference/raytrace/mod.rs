//! The recursive ray tracer, in double precision.

mod attribution;
mod bsdf;
mod bvh;
mod interaction;
mod light_cut;
mod mask;
mod medium;
mod noise;
mod sampler;
mod sobol;
mod solid_texture;
mod swept_spheres;
mod triangle;
mod whitted;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use glam::{Vec3, Vec4Swizzles};
use rayon::prelude::*;

use crate::frame::{
    AttributionKey, Background, FilmPixel, FilmPlane, HostFilm, Integrator, Metric, Rays, RenderTile,
    Settings, TileResult, Work, compute_subpixel_offset,
};
use crate::geometry::constants::RAY_BUDGET;
use crate::geometry::{EmitterTree, LightCullingGrid, LightGrid, LightNode, VolumeParts, build_light_tree};
use crate::reference::environment::EnvironmentLight;
use crate::scene::shape::Ray;
use crate::scene::{Emitter, RayGenerator, Scene, ToneMapping};
use attribution::CostRecorder;
use bvh::SceneBvh;
use medium::MediumStack;
use sampler::{Sampler, map_to_disk};
use whitted::debug_view::DebugSample;
use whitted::{PathState, WhittedIntegrator};

/// The counters of one sample of one pixel.
#[derive(Clone, Debug, Default)]
pub(crate) struct SampleCounters {
    pub rays: Rays,
    pub work: Work,
    pub max_depth: u32,
    pub is_depth_limited: bool,
    pub cost_recorder: CostRecorder,
    pub metric: Option<Metric>,
    /// `rays` and `work` before the path's first diffuse or glossy bounce, if it has one.
    pub direct_counts: Option<(Rays, Work)>,
}

impl SampleCounters {
    fn begin_indirect_light(&mut self) {
        self.direct_counts = Some((self.rays, self.work));
        self.cost_recorder.begin_indirect_light(self.metric);
    }

    fn add_to_totals(&self, settings: &Settings, totals: &mut TileResult) {
        if settings.should_count_rays_and_work {
            totals.rays += self.rays;
            totals.work += self.work;
        }
    }

    fn compute_cost(&self, metric: Metric) -> u32 {
        let compute_cost = |(rays, work)| metric.weights().compute_sample_cost(&rays, &work, self.max_depth);
        let counts = (self.rays, self.work);
        match metric {
            Metric::Indirect => compute_cost(counts) - compute_cost(self.direct_counts.unwrap_or(counts)),
            _ => compute_cost(counts),
        }
    }
}

/// The primary rays, and the media in which they start.
#[derive(Clone, Copy)]
struct TracedCamera<'a> {
    ray_generator: &'a RayGenerator,
    media: MediumStack,
}

/// A scene with its acceleration structures.
pub(crate) struct Tracer {
    pub scene: Arc<Scene>,
    bvh: SceneBvh,
    light_culling: Option<LightCullingGrid>,
    light_grid: Option<LightGrid>,
    light_tree: Vec<LightNode>,
    has_rectangle_lights: bool,
    emitter_tree: OnceLock<EmitterTree>,
    volume_parts: VolumeParts,
    environment: Option<EnvironmentLight>,
}

impl Tracer {
    /// Reuses the BVHs of unchanged geometries from `previous`.
    pub(crate) fn new(scene: Arc<Scene>, previous: Option<&Tracer>) -> Self {
        let bvh = SceneBvh::new(&scene, previous.map(|previous| &previous.bvh));
        let light_culling = scene.grid.as_ref().map(|grid| LightCullingGrid::new(grid, &scene.lamps));
        Self {
            environment: EnvironmentLight::new(&scene),
            light_grid: scene.sector_lighting.as_ref().map(|_| LightGrid::new(&scene.lamps)),
            light_tree: build_light_tree(&scene),
            has_rectangle_lights: scene
                .lamps
                .iter()
                .any(|light| matches!(light.emitter, Emitter::Rectangle { .. })),
            emitter_tree: OnceLock::new(),
            volume_parts: VolumeParts::new(&scene),
            scene,
            bvh,
            light_culling,
        }
    }

    fn get_emitter_tree(&self) -> &EmitterTree {
        self.emitter_tree.get().unwrap_or_else(|| {
            // Built outside the lock: a rayon worker that blocked inside it could steal a job that needs the tree.
            let tree = EmitterTree::new(&self.scene);
            self.emitter_tree.get_or_init(|| tree)
        })
    }

    /// The distance and attribution key of the closest hit with nonzero coverage.
    pub(crate) fn find_closest_surface(&self, ray: &Ray) -> Option<(f64, AttributionKey)> {
        let (hit, ..) = WhittedIntegrator::new(self, &Settings::new([1, 1]), 0.0).find_next_hit(ray, None)?;
        Some((hit.intersection.t, hit.attribution_key(&self.scene)))
    }

    /// The coverage of every hit along `ray`, nearest first, including hits with zero coverage.
    pub(crate) fn collect_coverages(&self, ray: &Ray) -> Vec<f32> {
        let mut hits = Vec::new();
        self.bvh.for_each_hit(
            &self.scene,
            ray,
            f64::INFINITY,
            |_, _| {},
            |hit, _| {
                hits.push((
                    hit.intersection.t,
                    interaction::SurfaceInteraction::new(hit, ray, 0.0, false).compute_coverage(&mut 0),
                ));
            },
        );
        hits.sort_by(|left, right| left.0.total_cmp(&right.0));
        hits.into_iter().map(|(_, coverage)| coverage).collect()
    }

    /// Adds to `film` the samples of `tile` that it lacks.
    pub(crate) fn render_tile(
        &self,
        ray_generator: &RayGenerator,
        settings: &Settings,
        tile: &RenderTile,
        film: &mut HostFilm,
    ) -> TileResult {
        const PIXELS_PER_CHUNK: usize = 64;
        if settings.integrator == Integrator::Path {
            self.get_emitter_tree();
        }
        let media = MediumStack(self.volume_parts.find_camera_media(&self.scene, ray_generator));
        let camera = TracedCamera { ray_generator, media };
        let coordinates = (0..tile.rect.pixel_count()).map(|index| tile.rect.index_to_pixel(index));
        let mut pixels: Vec<_> = coordinates.map(|position| (position, film.get_pixel(position))).collect();
        let chunk_results = pixels.par_chunks_mut(PIXELS_PER_CHUNK).map(|chunk| {
            let mut result = TileResult::default();
            for (position, pixel) in chunk.iter_mut().filter(|(_, pixel)| !pixel.is_converged()) {
                let samples = pixel.sample_count()..tile.samples.end;
                self.render_samples(camera, settings, *position, samples, pixel, &mut result);
            }
            result
        });
        let mut tile_result = TileResult::default();
        chunk_results.collect::<Vec<_>>().into_iter().for_each(|result| tile_result.merge(result));
        pixels.into_iter().for_each(|(position, pixel)| film.set_pixel(position, pixel));
        tile_result
    }

    fn render_samples(
        &self,
        TracedCamera { ray_generator, media }: TracedCamera,
        settings: &Settings,
        [x, y]: [u32; 2],
        samples: Range<u32>,
        pixel: &mut FilmPixel,
        result: &mut TileResult,
    ) {
        let [cone_width, spread_angle] = ray_generator.compute_ray_cone(settings.samples);
        let is_path_traced = settings.integrator == Integrator::Path;
        for sample_index in samples {
            let sampler = Sampler::new(x, y, sample_index);
            let [offset_x, offset_y] = match is_path_traced && settings.samples > 1 {
                true => sampler.sample_sobol().xy().to_array(),
                false => compute_subpixel_offset(sample_index).map(f64::from),
            };
            let lens_point = map_to_disk(sampler.sample_lattice(0, 1));
            let (origin, direction) =
                ray_generator.generate_lens_ray(f64::from(x) + offset_x, f64::from(y) + offset_y, lens_point);
            let mut integrator = WhittedIntegrator::new(self, settings, spread_angle);
            (integrator.view_axis, integrator.near_plane) =
                (ray_generator.forward, ray_generator.clip_planes.near);
            integrator.primary_t_max = ray_generator.compute_t_max(direction);
            if let Some(view) = settings.debug_view {
                let mut sample = DebugSample::new(view, settings, ray_generator, Ray { origin, direction });
                integrator.trace_debug_ray(&mut sample);
                sample.add_to_pixel(pixel);
                integrator.counters.add_to_totals(settings, result);
                continue;
            }
            let path = PathState {
                throughput: Vec3::ONE,
                depth: 1,
                ray_budget: RAY_BUDGET,
                media,
                cone_width,
                environment_blur: 0.0,
                area_light_weight: 1.0,
                sampler,
                sees_background: settings.background != Background::Environment
                    || self.scene.shadow_catcher.is_some(),
            };
            let mut radiance = integrator.trace_camera_ray(Ray { origin, direction }, path);
            radiance += integrator.apply_shadow_catcher(ray_generator, settings, [x, y], path);
            if settings.background == Background::Environment {
                radiance += integrator.background_sample.radiance;
            }
            pixel[FilmPlane::Coverage] += integrator.background_sample.compute_coverage();
            // Clamping before averaging keeps the edges of over-bright surfaces antialiased.
            let should_clamp =
                !is_path_traced && settings.samples > 1 && self.scene.tone_mapping == ToneMapping::Clamp;
            pixel[FilmPlane::Radiance] +=
                if should_clamp { radiance.clamp(Vec3::ZERO, Vec3::ONE) } else { radiance }.extend(1.0);
            pixel[FilmPlane::Unlit] += integrator.unlit_sample;
            let coverage = integrator.background_sample.compute_coverage().truncate();
            integrator.guide_sample.add_to_pixel(
                pixel,
                radiance,
                coverage,
                ray_generator.compute_ray_cone(1),
            );

            if let Some(metric) = settings.metric {
                let counters = &integrator.counters;
                pixel.cost.add_sample(metric, counters.compute_cost(metric), counters.is_depth_limited);
            }
            integrator.counters.add_to_totals(settings, result);
            let mut cost_recorder = integrator.counters.cost_recorder;
            cost_recorder.discard_unmeasured_cost(settings.metric);
            if cost_recorder.is_enabled {
                let (attribution, probed_rays) = (cost_recorder.attribution, cost_recorder.probed_rays);
                result.merge(TileResult { attribution, probed_rays, ..TileResult::default() });
            }
        }
    }
}
