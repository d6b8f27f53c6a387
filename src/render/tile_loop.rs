//! Renders the tiles of a film, with the next tile already submitted while the host waits for one.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::time::Instant;

use super::tile_scheduler::TileScheduler;
use super::{Film, RenderError};
use crate::frame::{RenderTile, TileResult};

/// Called after each tile. `Break` cancels the render.
pub(crate) type FilmCallback<'a> = &'a mut dyn FnMut(&Film) -> ControlFlow<()>;

/// A kernel or a reference renderer, prepared for one film.
pub(super) trait TileRenderer {
    type Pending;

    fn submit(&mut self, tile: &RenderTile, film: &mut Film) -> Result<Self::Pending, RenderError>;

    /// Returns `None` if a buffer or stack of the kernel overflowed.
    fn wait(&mut self, tile: &RenderTile, pending: Self::Pending) -> Result<Option<TileResult>, RenderError>;
}

/// A reference renderer finishes each tile before it returns.
impl<F: FnMut(&RenderTile, &mut Film) -> TileResult> TileRenderer for F {
    type Pending = TileResult;

    fn submit(&mut self, tile: &RenderTile, film: &mut Film) -> Result<TileResult, RenderError> {
        Ok(self(tile, film))
    }

    fn wait(&mut self, _: &RenderTile, result: TileResult) -> Result<Option<TileResult>, RenderError> {
        Ok(Some(result))
    }
}

#[derive(PartialEq)]
pub(super) enum PassOutcome {
    /// All tiles are rendered, or the callback canceled the rest.
    Finished,
    /// The film is invalid, and a new pass must render it from the start.
    Overflowed,
}

pub(super) fn render_tiles(
    mut renderer: impl TileRenderer,
    mut scheduler: TileScheduler,
    film: &mut Film,
    on_progress: FilmCallback,
) -> Result<PassOutcome, RenderError> {
    let (mut pending_tiles, mut is_canceled) = (VecDeque::new(), false);
    // When the oldest pending tile started: at its submission, or when its predecessor finished.
    let mut start = Instant::now();
    loop {
        if pending_tiles.is_empty() {
            start = Instant::now();
        }
        while !(is_canceled || film.is_complete())
            && pending_tiles.len() < if scheduler.can_queue_tiles() { film.max_pending_tiles() } else { 1 }
            && let Some(tile) = scheduler.next_tile()
        {
            pending_tiles.push_back((renderer.submit(&tile, film)?, tile));
        }
        let Some((pending, tile)) = pending_tiles.pop_front() else { return Ok(PassOutcome::Finished) };
        let result = renderer.wait(&tile, pending)?;
        film.stats.timings.render += start.elapsed().as_secs_f64();
        let Some(result) = result else { return Ok(PassOutcome::Overflowed) };
        scheduler.record_duration(&tile, start.elapsed());
        start = Instant::now();
        film.record_tile(&tile, result);
        if scheduler.is_convergence_test_due(&tile) {
            film.stop_converged_blocks()?;
        }
        is_canceled = is_canceled || on_progress(film).is_break();
    }
}
