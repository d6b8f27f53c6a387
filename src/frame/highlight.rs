//! Marks surfaces in a finished image, from a mask of the pixels that show them. The host counterpart of
//! `shaders/film/highlight.wgsl`.

use std::sync::Arc;

use glam::{IVec2, UVec2};
use image::{GrayImage, Pixel, Rgba, RgbaImage};

use super::AttributionKey;
use crate::gpu_layout::shared_constants;
use crate::scene::{AlphaMode, Material, Scene};

shared_constants! {
    HIGHLIGHT_CONSTANTS: u32 {
        /// The samples of a pixel on the edge of a mask. Any other pixel has only the one at its center.
        MASK_SAMPLE_COUNT = 5,
        /// The maximum number of surfaces that a mask's ray hits.
        MAX_MASK_LAYERS = 4,
        /// What a mask's ray does at a surface.
        MASK_REJECT = 0,
        MASK_ACCEPT = 1,
        MASK_CONTINUE = 2,
        /// Orange, with red in the low byte.
        OUTLINE_COLOR = 0x20a0ff,
    }
}

/// A set of surfaces, and how to mark it. Only clones are equal.
#[derive(Clone)]
pub(crate) struct Highlight {
    pub contains: Arc<dyn Fn(AttributionKey) -> bool + Send + Sync>,
    /// Of the scenes whose instance indices `contains` expects.
    pub instance_count: usize,
    pub style: HighlightStyle,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum HighlightStyle {
    /// Outlines the surfaces, also where they are behind glass or a blended surface.
    Outline,
    /// Outlines the primary hits, and dims the other pixels.
    DimOthers,
}

/// How to paint one mask.
#[derive(Clone, Copy, Debug)]
pub(crate) struct HighlightPaint {
    /// In pixels.
    pub outline_width: u32,
    pub should_dim: bool,
}

impl PartialEq for Highlight {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.contains, &other.contains)
    }
}

impl Highlight {
    /// Returns `MASK_REJECT`, `MASK_ACCEPT` or `MASK_CONTINUE`.
    pub(crate) fn classify_surface(&self, scene: &Scene, key: AttributionKey) -> u32 {
        let is_transparent = |material: &Material| {
            material.is_transmissive()
                || material.alpha_mode == AlphaMode::Blend
                    && (material.alpha < 1.0 || material.alpha_map().is_some())
        };
        match key.material.map(|material| &scene.materials[material]) {
            Some(_) if (self.contains)(key) => MASK_ACCEPT,
            Some(material) if self.style == HighlightStyle::Outline && is_transparent(material) => {
                MASK_CONTINUE
            }
            _ => MASK_REJECT,
        }
    }
}

/// Returns the offset of a mask's sample from the pixel's center. The samples form a rank-1 lattice, so each is in
/// a row and a column of its own.
pub(crate) fn compute_mask_sample_offset(sample_index: u32) -> [f64; 2] {
    let count = f64::from(MASK_SAMPLE_COUNT);
    [1, 2].map(|step| (f64::from((step * sample_index + 2) % MASK_SAMPLE_COUNT) - 2.0) / count)
}

/// Whether a pixel differs from one of its four neighbors.
pub(crate) fn is_mask_edge(mask: &GrayImage, x: u32, y: u32) -> bool {
    let neighbors = [(x.wrapping_sub(1), y), (x + 1, y), (x, y.wrapping_sub(1)), (x, y + 1)];
    let value = &mask[(x, y)];
    neighbors.into_iter().any(|(x, y)| mask.get_pixel_checked(x, y).is_some_and(|neighbor| neighbor != value))
}

impl HighlightPaint {
    /// `mask` has the size of `image`, and values from 0 to `MASK_SAMPLE_COUNT`.
    pub(crate) fn paint_mask(self, mask: &GrayImage, image: &mut RgbaImage) {
        let ([red, green, blue, _], dilated) = (OUTLINE_COLOR.to_le_bytes(), self.dilate_mask(mask));
        for ((pixel, &count), dilated) in image.pixels_mut().zip(mask.as_raw()).zip(dilated) {
            if self.should_dim && count == 0 {
                let gray = pixel[0] / 16 + pixel[1] / 8 + pixel[2] / 16;
                pixel.0 = [gray + pixel[0] / 8, gray + pixel[1] / 8, gray + pixel[2] / 8, pixel[3]];
            }
            let opacity = dilated - to_coverage(count);
            if opacity > 0.0 {
                pixel.blend(&Rgba([red, green, blue, (255.0 * opacity).round() as u8]));
            }
        }
    }

    /// Returns the coverage of the mask grown by `outline_width`, near its edges, and 0 elsewhere. The boundary is
    /// `coverage - 0.5` pixels beyond the center of a partially covered pixel.
    fn dilate_mask(self, mask: &GrayImage) -> Vec<f32> {
        let (mut dilated, size) = (vec![0.0_f32; mask.len()], UVec2::from(mask.dimensions()).as_ivec2());
        let edge_pixels =
            mask.enumerate_pixels().filter(|&(x, y, count)| count[0] > 0 && is_mask_edge(mask, x, y));
        for (x, y, count) in edge_pixels {
            let (center, radius) = (UVec2::new(x, y).as_ivec2(), self.outline_width as i32);
            let (min, max) = ((center - radius).max(IVec2::ZERO), (center + radius).min(size - 1));
            for target in (min.y..=max.y).flat_map(|y| (min.x..=max.x).map(move |x| IVec2::new(x, y))) {
                let coverage = radius as f32 + to_coverage(count[0]) - (target - center).as_vec2().length();
                let value = &mut dilated[(target.y * size.x + target.x) as usize];
                *value = value.max(coverage.min(1.0));
            }
        }
        dilated
    }
}

fn to_coverage(sample_count: u8) -> f32 {
    f32::from(sample_count) / MASK_SAMPLE_COUNT as f32
}
