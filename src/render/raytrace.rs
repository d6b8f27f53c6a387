//! Renders a scene into a film, with the ray tracing kernel or with the reference renderer.

use std::sync::Arc;
use std::time::Instant;

use super::autofocus::measure_focus_distance;
use super::film::FilmStorage;
use super::tile_loop::{FilmCallback, PassOutcome, TileRenderer, render_tiles};
use super::tile_scheduler::{TileBudget, TileScheduler, TileSize};
use super::{Film, RenderContext, RenderError};
use crate::frame::{FilmPixel, Integrator, PixelCost, RenderTile, RetryCounts, Settings, TileResult};
use crate::gpu::raytrace::{TracePass, Tracer};
use crate::gpu::{Gpu, Submission};
use crate::gpu_scene::PackedBvh;
use crate::scene::{Camera, RayGenerator, Scene};

/// In pixels times samples, like `Gpu::max_tile_budget`.
const MAX_REFERENCE_TILE_BUDGET: u32 = 1 << 17;

#[derive(Default)]
pub(super) struct RaytraceRenderer {
    tracer: Tracer,
    tile_budget: Option<(Workload, TileBudget)>,
    has_reported_downscaling: bool,
}

/// What a tile budget was measured on.
struct Workload {
    scene: Arc<Scene>,
    settings: Settings,
    max_tile_budget: u32,
}

struct KernelTiles<'a> {
    pass: TracePass<'a>,
    context: &'a RenderContext,
    scene: &'a Arc<Scene>,
    ray_generator: RayGenerator,
    settings: &'a Settings,
}

fn select_scene(context: &RenderContext, scene: &Arc<Scene>, integrator: Integrator) -> Arc<Scene> {
    match integrator {
        Integrator::Whitted => scene.clone(),
        Integrator::Path => context.get_path_traced_scene(scene),
    }
}

impl RaytraceRenderer {
    pub(super) fn get_packed_bvh(
        &mut self,
        context: &RenderContext,
        gpu: &Gpu,
        scene: &Arc<Scene>,
        settings: &Settings,
    ) -> Result<PackedBvh, RenderError> {
        let scene = select_scene(context, scene, settings.integrator);
        Ok(self.tracer.upload_scene(gpu, &scene, settings)?.to_packed_bvh())
    }

    pub(super) fn render(
        &mut self,
        context: &RenderContext,
        scene: &Arc<Scene>,
        camera: &Camera,
        settings: &Settings,
        film: &mut Film,
        on_progress: FilmCallback,
    ) -> Result<PassOutcome, RenderError> {
        let scene = &select_scene(context, scene, settings.integrator);
        let max_tile_budget = film
            .gpu()
            .map_or(MAX_REFERENCE_TILE_BUDGET, |gpu| self.tracer.compute_max_tile_budget(gpu, settings));
        let workload = Workload { scene: scene.clone(), settings: *settings, max_tile_budget };
        let budget = match self.tile_budget.take() {
            Some((previous, budget)) if previous.is_similar(&workload) => budget.limit_initial_budget(),
            _ => TileBudget::new(max_tile_budget, film.max_pending_tiles()),
        };
        let (_, budget) = self.tile_budget.insert((workload, budget));
        // A tile holds the probe records of one sample.
        let tile_size = settings.probe_pixel.map_or(TileSize::Adaptive(budget), |_| TileSize::Columns(1));
        let mut scheduler = TileScheduler::new(film.layout().rect.clone(), settings.samples, tile_size);
        scheduler.is_adaptive = settings.is_denoised();
        scheduler.row_boundaries = [film.output_rows.start, film.output_rows.end];
        let mut ray_generator = camera.build_ray_generator(settings.size);
        if let Some(lens) = settings.lens.filter(|_| settings.samples > 1) {
            let autofocus = || measure_focus_distance(&context.get_reference_tracer(scene), camera);
            ray_generator.lens =
                camera.build_thin_lens(lens.aperture, lens.focus_distance.unwrap_or_else(autofocus));
        }

        film.scene = Some(scene.clone());
        let FilmStorage::Device(gpu_film) = &film.storage else {
            let start = Instant::now();
            let reference = context.get_reference_tracer(scene);
            film.stats.timings.build += start.elapsed().as_secs_f64();
            let render_tile = |tile: &RenderTile, film: &mut Film| {
                reference.render_tile(&ray_generator, settings, tile, film.host_film_mut())
            };
            return render_tiles(render_tile, scheduler, film, on_progress);
        };
        let pass =
            self.tracer.prepare(gpu_film.clone(), scene, ray_generator, settings, &mut film.stats.timings)?;
        let is_downscaled =
            pass.gpu_scene().texture_pool.is_downscaled || pass.gpu_scene().environment_maps.is_downscaled;
        if !std::mem::replace(&mut self.has_reported_downscaling, is_downscaled) && is_downscaled {
            context.notify(
                "the scene's largest textures are scaled down to fit the device's binding size limit".into(),
            );
        }
        render_tiles(
            KernelTiles { pass, context, scene, ray_generator, settings },
            scheduler,
            film,
            on_progress,
        )
    }
}

impl Workload {
    /// Whether both are frames of one scene, which may be animated, so that a sample costs about the same.
    fn is_similar(&self, other: &Self) -> bool {
        let summarize = |Self { scene, settings, max_tile_budget }: &Self| {
            let grid_size = scene.grid.as_ref().map(|shape| [shape.grid.width(), shape.grid.height()]);
            let counts =
                [scene.geometries.len(), scene.instances.len(), scene.materials.len(), scene.lamps.len()];
            let max_depth = settings.max_depth.or(scene.max_depth);
            (
                counts,
                grid_size,
                max_depth,
                settings.throughput_cutoff,
                settings.transparency,
                settings.integrator,
                (settings.debug_view, settings.bvh_level),
                *max_tile_budget,
            )
        };
        let mut geometries = self.scene.geometries.iter().zip(&other.scene.geometries);
        summarize(self) == summarize(other) && geometries.all(|(left, right)| Arc::ptr_eq(left, right))
    }
}

impl TileRenderer for KernelTiles<'_> {
    type Pending = Submission;

    fn submit(&mut self, tile: &RenderTile, _: &mut Film) -> Result<Submission, RenderError> {
        self.pass.submit_tile(tile, false)
    }

    /// A pixel that reached the driver's loop iteration cap is retried on the device, and then by the reference.
    fn wait(&mut self, tile: &RenderTile, submission: Submission) -> Result<Option<TileResult>, RenderError> {
        let Some((first_result, incomplete_count)) = self.pass.wait_for_tile(submission)? else {
            return Ok(None);
        };
        if incomplete_count == 0 {
            return Ok(Some(first_result));
        }
        if !self.pass.film.gpu().profile.has_loop_iteration_cap {
            return Err(RenderError::dropped_work());
        }
        let retry = self.pass.submit_tile(tile, true)?;
        let Some((mut result, cpu_fallback_count)) = self.pass.wait_for_tile(retry)? else { return Ok(None) };
        // The retry's attribution, probe records and lane counts cover the whole tile, but its totals only the new samples.
        result.rays += first_result.rays;
        result.work += first_result.work;
        result.retries = RetryCounts {
            gpu_retry_count: incomplete_count.saturating_sub(cpu_fallback_count),
            cpu_fallback_count,
        };
        if cpu_fallback_count > 0 {
            result.rays += self.complete_with_reference(tile)?.rays;
        }
        Ok(Some(result))
    }
}

impl KernelTiles<'_> {
    /// Renders the samples that the kernel could not. The cost of their pixels becomes unknown.
    fn complete_with_reference(&self, tile: &RenderTile) -> Result<TileResult, RenderError> {
        let mut rows = self.pass.film.download(tile.rect.rows.clone(), true)?;
        for position in (0..tile.rect.pixel_count()).map(|index| tile.rect.index_to_pixel(index)) {
            let pixel = rows.get_pixel(position);
            if pixel.sample_count() < tile.samples.end && !pixel.is_converged() {
                rows.set_pixel(position, FilmPixel { cost: PixelCost::UNKNOWN, ..pixel });
            }
        }
        let reference = self.context.get_reference_tracer(self.scene);
        let result = reference.render_tile(&self.ray_generator, self.settings, tile, &mut rows);
        self.pass.film.upload(&rows);
        Ok(result)
    }
}
