//! Splits a film into tiles of short duration, so that cancellation is prompt and no watchdog times out.

use std::time::Duration;

use crate::frame::{ConvergenceTest, PixelRect, RenderTile};

/// Tiles are aligned to the kernel's workgroup size, in pixels.
const BLOCK_SIZE: u32 = 8;
/// The target for all pending tiles together.
const TARGET_QUEUE_DURATION: Duration = Duration::from_millis(25);
const MIN_TILE_BUDGET: u32 = 4 * BLOCK_SIZE * BLOCK_SIZE;
const MAX_SAMPLES_PER_TILE: u32 = 16;

/// The size of a tile, adapted to measured durations and kept between the frames of a scene.
#[derive(Clone, Copy, Debug)]
pub(super) struct TileBudget {
    /// In pixels times samples.
    sample_count: u32,
    /// Bounds the duration of a tile that crosses from empty background into the most expensive region.
    max_sample_count: u32,
    target_duration: Duration,
    is_measured: bool,
}

impl TileBudget {
    pub(super) fn new(max_sample_count: u32, max_pending_tiles: usize) -> Self {
        Self {
            sample_count: (max_sample_count / 64).max(MIN_TILE_BUDGET),
            max_sample_count: max_sample_count.max(MIN_TILE_BUDGET),
            target_duration: TARGET_QUEUE_DURATION / max_pending_tiles as u32,
            is_measured: false,
        }
    }

    /// Caps `sample_count` at `max_sample_count / 4`, because the previous frame's timing may not apply.
    pub(super) fn limit_initial_budget(self) -> Self {
        Self { sample_count: self.sample_count.min(self.max_sample_count / 4).max(MIN_TILE_BUDGET), ..self }
    }

    fn record_duration(&mut self, tile: &RenderTile, elapsed: Duration) {
        let rendered_sample_count = (tile.rect.pixel_count() * tile.samples.len()) as f64;
        let target_sample_count =
            rendered_sample_count * self.target_duration.as_secs_f64() / elapsed.as_secs_f64().max(1e-6);
        // The duration of a small tile at the end of a row or image is mostly overhead, so it is ignored.
        if elapsed > self.target_duration || rendered_sample_count * 3.0 >= f64::from(self.sample_count) {
            self.sample_count = (target_sample_count as u32)
                .min(self.sample_count.saturating_mul(2))
                .clamp(MIN_TILE_BUDGET, self.max_sample_count);
        }
        self.is_measured = true;
    }
}

pub(super) enum TileSize<'a> {
    Adaptive(&'a mut TileBudget),
    /// One sample of this many full-height columns.
    Columns(u32),
}

/// Emits tiles in raster order, in one pass for each range of samples.
pub(super) struct TileScheduler<'a> {
    rect: PixelRect,
    samples_per_pixel: u32,
    tile_size: TileSize<'a>,
    last_tile: RenderTile,
    /// Ends a pass at each sample count at which convergence is tested.
    pub(super) is_adaptive: bool,
    /// No tile spans both one of these rows and the row above it. They are ascending, and aligned to blocks.
    pub(super) row_boundaries: [u32; 2],
}

impl<'a> TileScheduler<'a> {
    pub(super) fn new(rect: PixelRect, samples_per_pixel: u32, tile_size: TileSize<'a>) -> Self {
        Self {
            last_tile: RenderTile { rect: rect.clone(), samples: 0..0 },
            rect,
            samples_per_pixel,
            tile_size,
            is_adaptive: false,
            row_boundaries: [0; 2],
        }
    }

    /// False until a tile's duration is known, so that only one tile of unknown duration is ever pending. Also false
    /// before a convergence test, which must see all earlier tiles and no later one.
    pub(super) fn can_queue_tiles(&self) -> bool {
        !matches!(&self.tile_size, TileSize::Adaptive(budget) if !budget.is_measured)
            && !self.is_convergence_test_due(&self.last_tile)
    }

    /// Whether convergence is tested after `tile`.
    pub(super) fn is_convergence_test_due(&self, RenderTile { rect, samples }: &RenderTile) -> bool {
        self.is_adaptive
            && (rect.columns.end, rect.rows.end) == (self.rect.columns.end, self.rect.rows.end)
            && samples.end == ConvergenceTest::find_next_sample_count(samples.start)
            && samples.end < self.samples_per_pixel
    }

    pub(super) fn record_duration(&mut self, tile: &RenderTile, elapsed: Duration) {
        if let TileSize::Adaptive(budget) = &mut self.tile_size {
            budget.record_duration(tile, elapsed);
        }
    }

    pub(super) fn next_tile(&mut self) -> Option<RenderTile> {
        let (PixelRect { columns, rows }, [width, height]) = (&self.rect, self.rect.size());
        let RenderTile { rect: last, mut samples } = self.last_tile.clone();
        let (x, mut y) = match last.columns.end < columns.end {
            true => (last.columns.end, last.rows.start),
            false => (columns.start, last.rows.end),
        };
        if y == rows.end {
            let samples_per_pass = match &self.tile_size {
                TileSize::Adaptive(budget) => {
                    (budget.sample_count / (width * height)).clamp(1, MAX_SAMPLES_PER_TILE)
                }
                TileSize::Columns(_) => 1,
            };
            let mut end = self.samples_per_pixel.min(samples.end + samples_per_pass);
            if self.is_adaptive {
                end = end.min(ConvergenceTest::find_next_sample_count(samples.end));
            }
            (y, samples) = (rows.start, samples.end..end);
        }
        if samples.is_empty() {
            return None;
        }
        let round_down_to_blocks = |count: u32| (count / BLOCK_SIZE).max(1) * BLOCK_SIZE;
        let (tile_width, tile_height) = match &self.tile_size {
            TileSize::Columns(column_count) => (*column_count, height),
            TileSize::Adaptive(budget) => {
                let pixel_count = budget.sample_count / samples.len() as u32;
                match if x == columns.start { pixel_count / width } else { 0 } {
                    row_count if row_count >= rows.end - y => (width, height),
                    row_count @ BLOCK_SIZE.. => (width, round_down_to_blocks(row_count)),
                    _ => (round_down_to_blocks(pixel_count / BLOCK_SIZE), BLOCK_SIZE),
                }
            }
        };
        let end_row = self.row_boundaries.into_iter().find(|&row| row > y).unwrap_or(rows.end);
        let rect =
            PixelRect { columns: x..columns.end.min(x + tile_width), rows: y..end_row.min(y + tile_height) };
        self.last_tile = RenderTile { rect, samples };
        Some(self.last_tile.clone())
    }
}
