//! The displayed image, and the mapping from window coordinates to its pixels.

use egui::{Pos2, Rect, Response, vec2};
use image::{RgbaImage, imageops};

use super::worker::{DisplayOptions, RenderRequest};
use crate::cost::heatmap::Heatmap;
use crate::formats::Diagnostic;
use crate::frame::{Frame, PixelCost, Settings, Stats};
use crate::render::{HighlightMask, Image, Subject};

/// Describes an image from the render thread, and the subject and settings that it was requested with.
#[derive(Clone, Debug)]
pub(crate) struct DisplayedFrame {
    /// The image may be smaller than `settings.size`, have fewer than `settings.samples` samples, or be partially
    /// rendered.
    pub stats: Stats,
    pub subject: Subject,
    pub settings: Settings,
    /// What the image is combined with, as `display.comparison` says.
    pub original: Option<Box<RenderRequest>>,
    pub display: DisplayOptions,
    pub is_preview: bool,
    pub heatmap: Option<Heatmap>,
    /// At `settings.size`.
    pub max_cost_pixel: Option<[u32; 2]>,
    pub inspected_cost: Option<InspectedCost>,
}

/// The cost of the pixel under the pointer.
#[derive(Clone, Copy, Debug)]
pub(crate) struct InspectedCost {
    pub pixel: [u32; 2],
    pub cost: PixelCost,
}

#[derive(Default)]
pub(crate) struct ViewportImage {
    pub displayed: Option<DisplayedFrame>,
    /// `None` before the first frame, and after its device has failed.
    frame_image: Option<Image>,
    pub mask: Option<HighlightMask>,
    /// `frame_image` with `mask` painted on it. It is displayed, but never saved.
    highlighted_image: Option<Image>,
    /// Incremented whenever the pixels change.
    pub version: u64,
}

/// The region of the window that displays the image.
pub(crate) struct Canvas {
    /// In points.
    pub rect: Rect,
    /// The part of `rect` beside the probe's table. Widgets over the image are anchored to it.
    pub visible_rect: Rect,
    /// The full-resolution image size, in pixels.
    pub size: [u32; 2],
    pub response: Response,
}

impl DisplayedFrame {
    /// Whether every pixel has at least one sample at the final size.
    pub(crate) fn is_full_resolution(&self) -> bool {
        !self.is_preview && self.stats.sample_count > 0
    }

    /// The number of columns, at `settings.size`, that show the original of a split view.
    pub(crate) fn count_original_columns(&self) -> u32 {
        let count = self.display.comparison.count_original_columns(self.settings.size[0]);
        if self.original.is_some() { count } else { 0 }
    }

    /// The subject and the settings that column `x` shows, at `settings.size`.
    pub(crate) fn get_view_at(&self, x: u32) -> (&Subject, Settings) {
        let original = self.original.as_ref().filter(|_| x < self.count_original_columns());
        original.map_or((&self.subject, self.settings), |original| (&original.subject, original.settings))
    }

    /// In pixels of the image. The outline covers about the same area of the window at any resolution.
    fn compute_outline_width(&self) -> u32 {
        let full_height = self.settings.size[1];
        let full_size_width = (full_height as f32 / 500.0).clamp(2.0, 4.0);
        ((full_size_width * self.stats.size[1] as f32 / full_height as f32).round() as u32).max(1)
    }
}

impl ViewportImage {
    pub(crate) fn image(&self) -> Option<&Image> {
        self.highlighted_image.as_ref().or(self.frame_image.as_ref())
    }

    /// Unrendered pixels keep the previous image.
    pub(super) fn set_frame(&mut self, displayed: DisplayedFrame, mut image: Image) {
        match (&mut image, self.frame_image.as_ref().filter(|_| displayed.stats.sample_count == 0)) {
            (Image::Host(image), Some(Image::Host(previous))) => fill_unrendered_pixels(image, previous),
            (Image::Device(image), Some(Image::Device(previous)))
                if image.gpu.is_same_device(&previous.gpu) =>
            {
                // The render thread recovers from a failure of the device.
                _ = image.fill_unrendered_pixels(previous);
            }
            _ => {}
        }
        (self.displayed, self.frame_image) = (Some(displayed), Some(image));
    }

    /// Call after the frame or `mask` has changed.
    pub(super) fn paint_highlight(&mut self) {
        let paint_mask = |mask: &HighlightMask| {
            mask.paint_highlight(self.frame_image.as_ref()?, self.displayed.as_ref()?.compute_outline_width())
        };
        self.highlighted_image = self.mask.as_ref().and_then(paint_mask);
        self.version += 1;
    }

    /// A failed device can be reopened only once nothing refers to it.
    pub(super) fn release_failed_device(&mut self) {
        for image in [&mut self.frame_image, &mut self.highlighted_image] {
            image.take_if(|image| matches!(image, Image::Device(image) if image.gpu.check_error().is_err()));
        }
        self.mask.take_if(|mask| mask.has_failed_device());
    }

    /// Returns the displayed image without its highlight, upscaled to `settings.size` if it is a preview.
    pub(crate) fn to_frame(&self) -> Result<Frame, Diagnostic> {
        let (displayed, image) = self
            .displayed
            .as_ref()
            .zip(self.frame_image.as_ref())
            .ok_or(Diagnostic::error("no frame has been rendered yet"))?;
        let image = image.to_host().map_err(|error| Diagnostic::error(error.to_string()))?;
        let [width, height] = displayed.settings.size;
        let mut full_size_image = match image.dimensions() == (width, height) {
            true => image,
            false => imageops::resize(&image, width, height, imageops::FilterType::Triangle),
        };
        // The window draws the divider of a split view over the image.
        if let Some(x) = displayed.count_original_columns().checked_sub(1) {
            (0..height).for_each(|y| full_size_image[(x, y)] = [255; 4].into());
        }
        let has_alpha = displayed.subject.has_alpha(&displayed.settings);
        Ok(Frame {
            picture: full_size_image,
            has_alpha,
            stats: displayed.stats.clone(),
            ..Frame::new([0, 0], None)
        })
    }
}

fn fill_unrendered_pixels(image: &mut RgbaImage, previous: &RgbaImage) {
    let (width, height) = image.dimensions();
    let source_columns: Vec<u32> = (0..width).map(|x| x * previous.width() / width).collect();
    for (y, row) in (0..).zip(image.rows_mut()) {
        let y = y * previous.height() / height;
        for (pixel, &x) in row.zip(&source_columns).filter(|(pixel, _)| pixel[3] == 0) {
            *pixel = previous[(x, y)];
        }
    }
}

impl Canvas {
    /// Converts a window position in points to pixels from the image's top left corner.
    pub(crate) fn screen_to_image(&self, point: Pos2) -> [f32; 2] {
        ((point - self.rect.min) / self.rect.size() * vec2(self.size[0] as f32, self.size[1] as f32)).into()
    }

    /// In full-resolution pixels.
    pub(crate) fn pixel_under_pointer(&self) -> Option<[u32; 2]> {
        // The pointer is reported at the corner of a screen pixel; use that pixel's center.
        let half_pixel = egui::Vec2::splat(0.5 / self.response.ctx.pixels_per_point());
        let point = self.response.hover_pos()? + half_pixel;
        let [x, y] = self.screen_to_image(point);
        self.rect
            .contains(point)
            .then(|| [(x as u32).min(self.size[0] - 1), (y as u32).min(self.size[1] - 1)])
    }
}
