//! The initial size of the window.

use glam::{DVec2, UVec2};
use winit::dpi::LogicalSize;
use winit::window::Window;

use crate::viewer::chrome::BARS_HEIGHT;

/// In points.
const DEFAULT_CANVAS_SIZE: DVec2 = DVec2::new(1280.0, 720.0);
const MIN_DOCUMENT_CANVAS_SIZE: DVec2 = DVec2::new(900.0, 600.0);
/// The rest of the monitor's height is reserved for the title bar and desktop panels.
const USABLE_HEIGHT_FRACTION: f64 = 0.9;

#[derive(Clone, Copy)]
pub(crate) enum CanvasSize {
    Default,
    /// The value of `--size`, in pixels.
    Exact([u32; 2]),
    /// The image size that a document specifies, in pixels. It is enlarged to `MIN_DOCUMENT_CANVAS_SIZE`.
    Document([u32; 2]),
}

/// Applies a [`CanvasSize`] until the window's monitor and scale factor are known. Wayland reports scale 1
/// and no monitor before the first present.
pub(crate) struct WindowSizer {
    /// `None` once the size is final.
    canvas_size: Option<CanvasSize>,
    requested_size: Option<LogicalSize<f64>>,
}

impl WindowSizer {
    pub(crate) fn new(canvas_size: CanvasSize) -> Self {
        Self { canvas_size: Some(canvas_size), requested_size: None }
    }

    /// Returns whether it requested a new size.
    pub(crate) fn resize_window(&mut self, window: &Window) -> bool {
        let Some(canvas_size) = self.canvas_size else { return false };
        let (monitor, scale_factor) = match window.current_monitor() {
            Some(monitor) => {
                // A Wayland monitor's scale is rounded up to an integer, and the window's may arrive later.
                self.canvas_size.take_if(|_| monitor.scale_factor().ceil() == window.scale_factor().ceil());
                (Some(monitor), window.scale_factor())
            }
            None => {
                let monitor = window.available_monitors().next();
                let scale_factor =
                    monitor.as_ref().map_or(window.scale_factor(), |monitor| monitor.scale_factor());
                (monitor, scale_factor)
            }
        };
        let size =
            compute_window_size(canvas_size, scale_factor, monitor.map(|monitor| monitor.size().into()));
        let is_changed = self.requested_size.replace(size) != Some(size);
        if is_changed {
            _ = window.request_inner_size(size);
        }
        is_changed
    }
}

/// Scales the canvas down uniformly to fit `monitor_size`, which is in pixels, and adds the bars.
pub(crate) fn compute_window_size(
    canvas_size: CanvasSize,
    scale_factor: f64,
    monitor_size: Option<[u32; 2]>,
) -> LogicalSize<f64> {
    let to_points = |pixels: [u32; 2]| UVec2::from(pixels).as_dvec2() / scale_factor;
    let size = match canvas_size {
        CanvasSize::Default => DEFAULT_CANVAS_SIZE,
        CanvasSize::Exact(pixels) => to_points(pixels),
        CanvasSize::Document(pixels) => {
            let size = to_points(pixels);
            (size * (MIN_DOCUMENT_CANVAS_SIZE.y / size.y).max(1.0)).max(MIN_DOCUMENT_CANVAS_SIZE)
        }
    };
    let bars_size = DVec2::new(0.0, BARS_HEIGHT.into());
    let available_size = monitor_size
        .map(|pixels| to_points(pixels) * DVec2::new(1.0, USABLE_HEIGHT_FRACTION) - bars_size)
        .filter(|available_size| available_size.min_element() > 0.0);
    let fit_scale =
        available_size.map_or(1.0, |available_size| (available_size / size).min_element().min(1.0));
    (size * fit_scale + bars_size).to_array().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compute_pixel_size(canvas_size: CanvasSize, scale_factor: f64, monitor_size: [u32; 2]) -> [u32; 2] {
        compute_window_size(canvas_size, scale_factor, Some(monitor_size))
            .to_physical::<u32>(scale_factor)
            .into()
    }

    #[test]
    fn exact_size_is_in_pixels_at_any_scale_factor() {
        for (scale_factor, bars_height) in [(1.0, 54), (1.5, 81), (2.0, 108)] {
            let size = compute_pixel_size(CanvasSize::Exact([800, 600]), scale_factor, [3840, 2160]);
            assert_eq!(size, [800, 600 + bars_height]);
        }
    }

    #[test]
    fn default_and_minimum_sizes_are_in_points() {
        assert_eq!(compute_pixel_size(CanvasSize::Default, 2.0, [3840, 2160]), [2560, 1440 + 108]);
        assert_eq!(
            compute_pixel_size(CanvasSize::Document([100, 100]), 2.0, [3840, 2160]),
            [1800, 1200 + 108]
        );
    }

    #[test]
    fn large_canvas_fits_monitor_and_keeps_aspect_ratio() {
        // 90% of 1080 pixels, minus 108 for the bars, leaves 864.
        assert_eq!(compute_pixel_size(CanvasSize::Default, 2.0, [1920, 1080]), [1536, 864 + 108]);
        assert_eq!(compute_pixel_size(CanvasSize::Exact([4000, 1000]), 2.0, [1920, 1080]), [1920, 480 + 108]);
    }

    #[test]
    fn monitor_of_unknown_size_is_ignored() {
        assert_eq!(compute_pixel_size(CanvasSize::Exact([800, 600]), 1.0, [0, 0]), [800, 654]);
    }
}
