//! Blends cost colors over an image. The CPU counterpart of the heatmap in `shaders/film/resolve.wgsl`.

use image::RgbaImage;
use rayon::prelude::*;

use super::{CostScale, Costs};

/// The color of pixels with [`Costs::COST_UNKNOWN`]. It occurs in neither colormap.
pub const UNKNOWN_COST_COLOR: [u8; 3] = [255, 0, 255];
/// The color of the hatching on pixels that reached the depth limit.
pub const HATCH_COLOR: [u8; 3] = [0, 0, 0];
const COLORMAP_SIZE: usize = 256;
/// Costs up to this one are mapped by a table, which is faster than a search.
const MAX_TABLE_COST: u32 = 1 << 14;

/// The mapping from a pixel's cost and color to its heatmap color.
pub(crate) struct HeatmapPalette {
    /// The lowest cost of each of `colors`, in ascending order. Integers keep the kernel's result exact.
    pub min_costs: [u32; COLORMAP_SIZE],
    pub colors: [[u8; 3]; COLORMAP_SIZE],
    /// The weights of the colormap, of the image's color and of its gray value sum to 256.
    pub heatmap_weight: u32,
    pub color_weight: u32,
    pub gray_weight: u32,
    pub has_hatching: bool,
}

impl HeatmapPalette {
    /// `sample_color` takes a position from 0 to 1, and `blend` is the colormap's opacity.
    pub(crate) fn new(
        scale: CostScale,
        sample_color: impl Fn(f32) -> [u8; 3],
        blend: f32,
        has_hatching: bool,
    ) -> Self {
        let heatmap_weight = (blend.clamp(0.0, 1.0) * 256.0) as u32;
        // Desaturate the image as the blend increases, so its hues are not mistaken for costs.
        let color_weight = 256_u32.saturating_sub(2 * heatmap_weight);
        Self {
            min_costs: std::array::from_fn(|index| {
                scale.find_min_cost(index as f64 / (COLORMAP_SIZE - 1) as f64)
            }),
            colors: std::array::from_fn(|index| sample_color(index as f32 / (COLORMAP_SIZE - 1) as f32)),
            heatmap_weight,
            color_weight,
            gray_weight: 256 - heatmap_weight - color_weight,
            has_hatching,
        }
    }

    pub(crate) fn paint_costs(&self, costs: &Costs, image: &mut RgbaImage) {
        let width = image.width() as usize;
        let rows = image.as_chunks_mut::<4>().0.par_chunks_mut(width).zip(costs.values.par_chunks(width));
        let max_table_cost = self.min_costs[COLORMAP_SIZE - 1].min(MAX_TABLE_COST);
        let color_table: Vec<u32> = (0..=max_table_cost).map(|cost| self.find_color(cost)).collect();
        let create_row_cache = || (&[][..], Vec::new(), false);
        rows.enumerate().with_min_len(16).for_each_init(create_row_cache, |cache, (y, (row, values))| {
            // Most rows of a raycast frame have the costs of the row above.
            if cache.0 != values {
                *cache =
                    (values, self.map_costs(values, &color_table), values.contains(&Costs::COST_UNKNOWN));
            }
            let (_, colors, has_unknown_cost) = cache;
            self.blend_row(row, colors);
            if *has_unknown_cost {
                let pixels = row.iter_mut().zip(values).filter(|(_, cost)| **cost == Costs::COST_UNKNOWN);
                pixels.for_each(|(pixel, _)| pixel[..3].copy_from_slice(&UNKNOWN_COST_COLOR));
            }
            if self.has_hatching {
                hatch_row(row, &costs.depth_limited[y * width..][..width], y);
            }
        });
    }

    fn map_costs(&self, costs: &[u32], color_table: &[u32]) -> Vec<u32> {
        let map_cost = |&cost: &u32| {
            let index = cost.min(self.min_costs[COLORMAP_SIZE - 1]) as usize;
            color_table.get(index).copied().unwrap_or_else(|| self.find_color(cost))
        };
        costs.iter().map(map_cost).collect()
    }

    /// Returns the color of `cost`, with red in the low byte.
    fn find_color(&self, cost: u32) -> u32 {
        let [red, green, blue] =
            self.colors[self.min_costs[1..].partition_point(|&min_cost| min_cost <= cost)];
        u32::from_le_bytes([red, green, blue, 0])
    }

    /// The arithmetic is 16 bits wide and branchless, so that it vectorizes.
    fn blend_row(&self, row: &mut [[u8; 4]], colors: &[u32]) {
        let [heatmap_weight, color_weight, gray_weight] =
            [self.heatmap_weight, self.color_weight, self.gray_weight].map(|weight| weight as u16);
        let get_channel = |word: u32, channel: u32| (word >> (8 * channel) & 255) as u16;
        for (pixel, &color) in row.iter_mut().zip(colors) {
            let word = u32::from_le_bytes(*pixel);
            let gray = (get_channel(word, 0) + 2 * get_channel(word, 1) + get_channel(word, 2)) / 4;
            let blend_channel = |channel| {
                let sum = get_channel(color, channel) * heatmap_weight
                    + get_channel(word, channel) * color_weight
                    + gray * gray_weight;
                u32::from(sum >> 8) << (8 * channel)
            };
            *pixel =
                (blend_channel(0) | blend_channel(1) | blend_channel(2) | word & 0xff00_0000).to_le_bytes();
        }
    }
}

/// Hatches depth-limited pixels diagonally. The ends of a run are always marked, so isolated pixels are visible.
fn hatch_row(row: &mut [[u8; 4]], depth_limited: &[bool], y: usize) {
    for x in (0..row.len()).filter(|&x| depth_limited[x]) {
        let is_run_boundary =
            [x.wrapping_sub(1), x + 1].iter().any(|&neighbor| depth_limited.get(neighbor) == Some(&false));
        if is_run_boundary || (x + y).is_multiple_of(5) {
            row[x][..3].copy_from_slice(&HATCH_COLOR);
        }
    }
}
