//! Combines two images of one view. The host counterpart of `shaders/film/comparison.wgsl`.

use image::{Rgba, RgbaImage};

use super::ImageDifference;
use crate::gpu_layout::shared_constants;

shared_constants! {
    COMPARISON_CONSTANTS: u32 {
        /// The largest channel difference, from 0 to 255, that the difference view does not mark.
        MAX_UNMARKED_DIFFERENCE = ImageDifference::TOLERANCE as u32,
        /// The channel difference at which the mark has turned from red to yellow.
        SATURATED_DIFFERENCE = 64,
    }
}

/// How an image is combined with its original.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Comparison {
    /// The original is left of a divider, at this fraction of the width.
    Split(f32),
    /// Marks the pixels that differ, on a dark gray copy.
    #[default]
    Difference,
}

impl Comparison {
    /// The number of columns that show the original, in an image of `width`.
    pub(crate) fn count_original_columns(self, width: u32) -> u32 {
        if let Self::Split(fraction) = self { (fraction * width as f32).round() as u32 } else { 0 }
    }

    /// Both images must have the same size.
    pub(crate) fn combine_images(self, original: &RgbaImage, image: &mut RgbaImage) {
        let column_count = self.count_original_columns(image.width());
        for ((x, _, pixel), &original_pixel) in image.enumerate_pixels_mut().zip(original.pixels()) {
            match self {
                Self::Split(_) if x < column_count => *pixel = original_pixel,
                Self::Split(_) => {}
                Self::Difference => *pixel = mark_difference(original_pixel, *pixel),
            }
        }
    }
}

fn mark_difference(original: Rgba<u8>, pixel: Rgba<u8>) -> Rgba<u8> {
    let difference =
        (0..4).map(|channel| u32::from(original[channel].abs_diff(pixel[channel]))).fold(0, u32::max);
    if difference > MAX_UNMARKED_DIFFERENCE {
        return Rgba([
            255,
            (255 * difference.min(SATURATED_DIFFERENCE) / SATURATED_DIFFERENCE) as u8,
            0,
            255,
        ]);
    }
    let [red, green, blue, _] = pixel.0.map(u32::from);
    let gray = ((red + 2 * green + blue) / 12) as u8;
    Rgba([gray, gray, gray, 255])
}
