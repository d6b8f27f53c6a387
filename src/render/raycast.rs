//! Renders a maze into a film, with the raycaster's kernels or with the reference renderer.

use std::sync::Arc;
use std::time::Instant;

use super::film::FilmStorage;
use super::tile_loop::{FilmCallback, PassOutcome, TileRenderer, render_tiles};
use super::tile_scheduler::{TileScheduler, TileSize};
use super::{Film, RenderError};
use crate::frame::{RenderTile, Settings, TileResult};
use crate::gpu::Submission;
use crate::gpu::raycast::{RaycastPass, Raycaster};
use crate::maze::lighting::LightGridCache;
use crate::maze::{ColumnCamera, Maze, Pose};
use crate::reference::raycast as reference;

const REFERENCE_PIXELS_PER_TILE: u32 = 1 << 20;

#[derive(Default)]
pub(super) struct RaycastRenderer {
    raycaster: Option<Raycaster>,
    light_cache: LightGridCache,
}

struct KernelTiles<'a> {
    pass: RaycastPass<'a>,
    create_camera: &'a dyn Fn(&RenderTile) -> ColumnCamera,
}

impl RaycastRenderer {
    pub(super) fn render(
        &mut self,
        maze: &Arc<Maze>,
        pose: Pose,
        fov: f32,
        settings: &Settings,
        film: &mut Film,
        on_progress: FilmCallback,
    ) -> Result<PassOutcome, RenderError> {
        let create_camera = &|tile: &RenderTile| ColumnCamera::new(pose, fov, settings, tile.samples.start);
        let bake_start = Instant::now();
        let light_grid =
            self.light_cache.update_for_view(maze, ColumnCamera::new(pose, fov, settings, 0).eye);
        film.stats.timings.build += bake_start.elapsed().as_secs_f64();
        let rect = film.layout().rect.clone();
        let schedule_columns =
            |count| TileScheduler::new(rect.clone(), settings.samples, TileSize::Columns(count));
        let FilmStorage::Device(gpu_film) = &film.storage else {
            let render_tile = |tile: &RenderTile, film: &mut Film| {
                reference::render_tile(
                    maze,
                    light_grid,
                    &create_camera(tile),
                    settings,
                    tile,
                    film.host_film_mut(),
                )
            };
            let scheduler = schedule_columns(REFERENCE_PIXELS_PER_TILE.div_ceil(rect.size()[1]));
            return render_tiles(render_tile, scheduler, film, on_progress);
        };
        let raycaster = match &mut self.raycaster {
            Some(raycaster) => raycaster,
            slot => slot.insert(Raycaster::new(gpu_film.gpu())?),
        };
        let pass =
            raycaster.prepare(gpu_film.clone(), maze, light_grid, settings, &mut film.stats.timings)?;
        let scheduler = schedule_columns(pass.max_columns_per_tile());
        render_tiles(KernelTiles { pass, create_camera }, scheduler, film, on_progress)
    }
}

impl TileRenderer for KernelTiles<'_> {
    type Pending = Submission;

    fn submit(&mut self, tile: &RenderTile, _: &mut Film) -> Result<Submission, RenderError> {
        self.pass.submit_tile(tile, &(self.create_camera)(tile))
    }

    fn wait(&mut self, _: &RenderTile, submission: Submission) -> Result<Option<TileResult>, RenderError> {
        self.pass.wait_for_tile(submission)
    }
}
