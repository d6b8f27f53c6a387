//! Adaptive sampling: stops the blocks of pixels that have converged. `shaders/film/convergence.wgsl` is the GPU
//! counterpart.
//!
//! The blocks and the sample counts at which they are tested are fixed, so the image does not depend on timing.

use super::{FilmPixel, FilmPlane, HostFilm, PixelRect};
use crate::gpu_layout::shared_constants;

shared_constants! {
    CONVERGENCE_BLOCK_CONSTANTS: u32 {
        /// The side length of a block. It is that of a workgroup, whose lanes then stop together.
        CONVERGENCE_BLOCK_SIZE = 8,
    }
    CONVERGENCE_CONSTANTS: f32 {
        /// The exposed radiance below which the display's transfer function is treated as linear.
        CONVERGENCE_BLACK_LEVEL = 0.01,
    }
}

/// With fewer samples, a block can miss a rare path altogether and appear to have no variance.
const FIRST_TEST_SAMPLE_COUNT: u32 = 32;
/// The standard deviation of a sample of a well lit, matte surface, where the display's range is 1.
const TYPICAL_DEVIATION: f32 = 0.1;
/// A frame with fewer samples has the error target of this many.
const MIN_TARGET_SAMPLE_COUNT: u32 = 128;

/// The test that follows one pass over a film.
#[derive(Clone, Copy)]
pub(crate) struct ConvergenceTest {
    pub exposure: f32,
    /// The mean variance of a sample, in display units, up to which a block has converged.
    pub max_variance: f32,
}

impl ConvergenceTest {
    /// Returns the lowest sample count above `sample_count` at which blocks are tested. The sampler is best
    /// stratified at powers of two.
    pub(crate) fn find_next_sample_count(sample_count: u32) -> u32 {
        (sample_count + 1).next_power_of_two().max(FIRST_TEST_SAMPLE_COUNT)
    }

    /// A block stops once its error is as low as a typical surface's would be after `frame_sample_count` samples,
    /// so more samples always give a better image.
    pub(crate) fn new(exposure: f32, sample_count: u32, frame_sample_count: u32) -> Self {
        let sample_fraction = sample_count as f32 / frame_sample_count.max(MIN_TARGET_SAMPLE_COUNT) as f32;
        Self { exposure, max_variance: TYPICAL_DEVIATION * TYPICAL_DEVIATION * sample_fraction }
    }

    /// Approximates the display's transfer function by a square root that flattens above 1.
    fn estimate_display_variance(self, pixel: &FilmPixel, has_coverage: bool) -> f32 {
        let radiance = pixel.compute_mean(FilmPlane::Radiance).truncate() * self.exposure;
        let (moments, coverage) =
            (pixel.compute_mean(FilmPlane::Moments), pixel.compute_mean(FilmPlane::Coverage));
        let level = radiance.element_sum() / 3.0;
        let variance = (moments.y * self.exposure * self.exposure - radiance.length_squared()) / 3.0;
        let coverage_variance = (moments.z - coverage.truncate().length_squared()) / 3.0;
        // Unlit colors have no moment, so their coverage is an upper bound.
        variance / (4.0 * (level + CONVERGENCE_BLACK_LEVEL) * (level + 1.0))
            + if has_coverage { coverage_variance } else { 0.0 }
            + pixel.compute_mean(FilmPlane::Unlit).w
    }
}

impl FilmPixel {
    pub(crate) fn is_converged(&self) -> bool {
        self[FilmPlane::Moments].w != 0.0
    }
}

impl HostFilm {
    /// Marks the pixels of the blocks that pass `test`, and returns the number of other blocks.
    pub(crate) fn mark_converged_blocks(&mut self, test: ConvergenceTest) -> u32 {
        let PixelRect { columns, rows } = self.layout.rect.clone();
        let split_range = |range: std::ops::Range<u32>| {
            let starts = range.clone().step_by(CONVERGENCE_BLOCK_SIZE as usize);
            Vec::from_iter(starts.map(|start| start..range.end.min(start + CONVERGENCE_BLOCK_SIZE)))
        };
        let has_coverage = self.layout.planes.contains(FilmPlane::Coverage);
        let mut active_block_count = 0;
        for rows in split_range(rows) {
            for columns in split_range(columns.clone()) {
                let block = PixelRect { columns, rows: rows.clone() };
                let positions = (0..block.pixel_count()).map(|index| block.index_to_pixel(index));
                let pixels = Vec::from_iter(positions.map(|position| (position, self.get_pixel(position))));
                let variance_sum: f32 =
                    pixels.iter().map(|(_, pixel)| test.estimate_display_variance(pixel, has_coverage)).sum();
                if variance_sum <= test.max_variance * pixels.len() as f32 {
                    for (position, mut pixel) in pixels {
                        pixel[FilmPlane::Moments].w = 1.0;
                        self.set_pixel(position, pixel);
                    }
                } else {
                    active_block_count += 1;
                }
            }
        }
        active_block_count
    }
}
