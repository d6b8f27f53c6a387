//! Selects a preview resolution that renders within the frame budget while the view is moving.

use std::time::Duration;

/// The render time of one preview. The frame already in flight and presentation add about as much latency
/// again.
pub(crate) const FRAME_BUDGET: Duration = Duration::from_millis(24);

/// Side lengths of the pixel block that one primary ray covers.
const BLOCK_SIZES: [f32; 14] = [1.0, 1.25, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0, 6.0, 8.0, 12.0, 16.0, 24.0, 40.0];
const INITIAL_BLOCK_SIZE: f32 = 8.0;
const INTERMEDIATE_PASS_THRESHOLD_SECONDS: f32 = 0.8;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct DynamicResolution {
    seconds_per_pixel: Option<f32>,
    last_block_size: f32,
}

impl DynamicResolution {
    /// Returns the size of the first pass for an image of `size`. `requested_block_size` is the scene's
    /// minimum.
    pub(crate) fn select_preview_size(
        &mut self,
        size: [u32; 2],
        requested_block_size: Option<u32>,
    ) -> [u32; 2] {
        let pixel_count = size[0] as f32 * size[1] as f32;
        self.last_block_size = self.seconds_per_pixel.map_or(INITIAL_BLOCK_SIZE, |seconds_per_pixel| {
            // Hysteresis keeps the resolution from flickering between two block sizes.
            let compute_hysteresis =
                |block_size: f32| if block_size == self.last_block_size { 1.3 } else { 1.0 };
            let is_within_budget = |&block_size: &f32| {
                seconds_per_pixel * pixel_count / (block_size * block_size)
                    <= FRAME_BUDGET.as_secs_f32() * compute_hysteresis(block_size)
            };
            BLOCK_SIZES.into_iter().find(is_within_budget).unwrap_or(BLOCK_SIZES[BLOCK_SIZES.len() - 1])
        });
        let block_size = self.last_block_size.max(requested_block_size.unwrap_or(1) as f32);
        downscale_size(size, block_size)
    }

    /// Returns a size between the preview and `size` if the full-size pass is slow. It adds at most 1/9 to
    /// the cost.
    pub(crate) fn select_intermediate_size(&self, size: [u32; 2]) -> Option<[u32; 2]> {
        let seconds = self.seconds_per_pixel? * size[0] as f32 * size[1] as f32;
        (seconds > INTERMEDIATE_PASS_THRESHOLD_SECONDS && self.last_block_size >= 6.0)
            .then(|| downscale_size(size, self.last_block_size.sqrt().max(3.0)))
    }

    pub(crate) fn can_reduce_resolution(&self) -> bool {
        self.last_block_size < BLOCK_SIZES[BLOCK_SIZES.len() - 1]
    }

    pub(crate) fn record_timing(&mut self, pixel_count: f32, seconds: f32) {
        let measured = seconds / pixel_count.max(1.0);
        // The geometric mean halves the weight of one slow frame, which is often caused by another process.
        self.seconds_per_pixel =
            Some(self.seconds_per_pixel.map_or(measured, |previous| (previous * measured).sqrt()).max(1e-12));
    }
}

fn downscale_size(size: [u32; 2], block_size: f32) -> [u32; 2] {
    size.map(|dimension| ((dimension as f32 / block_size).round() as u32).max(1))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the preview size that the dynamic resolution converges to, and its render time in seconds.
    fn simulate_convergence(
        seconds_for_full_size: f32,
        requested_block_size: Option<u32>,
    ) -> ([u32; 2], f32) {
        let (mut resolution, mut last_pass) = (DynamicResolution::default(), ([0, 0], 0.0));
        for _ in 0..12 {
            let size = resolution.select_preview_size([1280, 720], requested_block_size);
            let pixel_count = (size[0] * size[1]) as f32;
            last_pass = (size, 0.003 + seconds_for_full_size * pixel_count / (1280.0 * 720.0));
            resolution.record_timing(pixel_count, last_pass.1);
        }
        last_pass
    }

    #[test]
    fn dynamic_resolution_converges_to_frame_budget() {
        assert_eq!(simulate_convergence(0.01, None).0, [1280, 720]);
        for seconds in [0.05, 0.3, 2.0, 20.0] {
            let budget_fraction = simulate_convergence(seconds, None).1 / FRAME_BUDGET.as_secs_f32();
            assert!(
                (0.4..=1.3).contains(&budget_fraction),
                "{budget_fraction} of the budget for a frame of {seconds} s"
            );
        }
    }

    #[test]
    fn intermediate_pass_is_added_only_for_slow_frames() {
        let compute_pass_widths = |seconds: f32| {
            let mut resolution = DynamicResolution::default();
            resolution.record_timing(1280.0 * 720.0, seconds);
            (
                resolution.select_preview_size([1280, 720], None)[0],
                resolution.select_intermediate_size([1280, 720]).map(|size| size[0]),
            )
        };
        assert_eq!(compute_pass_widths(0.3).1, None);
        for (preview_width, intermediate_width) in [1.0, 5.0, 100.0].map(compute_pass_widths) {
            assert!(
                (2 * preview_width..=427).contains(&intermediate_width.unwrap()),
                "{preview_width}, {intermediate_width:?}"
            );
        }
    }

    #[test]
    fn preview_pass_uses_requested_block_size() {
        assert_eq!(simulate_convergence(0.01, Some(10)).0, [128, 72]);
    }
}
