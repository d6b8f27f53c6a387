//! Classifies a rectangle of a texture as transparent, opaque or unknown in constant time.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use glam::{UVec2, Vec2};
use image::RgbaImage;

use crate::gpu_scene::blas::MaterialBuildKey;
use crate::scene::{FilterMode, Material, Mesh, Scene, TextureBinding, WrapMode};

const MAX_BLOCKS_PER_SIDE: u32 = 256;

/// The total number of micromap cells per scene, which is 1 MiB and about 50 ms of work. Beyond a million
/// triangles, each still gets one word.
const CELL_BUDGET: f32 = (1 << 22) as f32;

/// The data that all summed-area tables of one scene share.
pub(crate) struct AlphaTableCache {
    /// By texture address.
    blocks: HashMap<usize, OnceLock<AlphaBlocks>>,
    /// Each triangle's part of `CELL_BUDGET`. Triangles of a mesh that have identical UVs combine their
    /// parts.
    pub cells_per_triangle: f32,
}

/// The minimum and maximum alpha of each block of texels.
pub(crate) struct AlphaBlocks {
    image_size: UVec2,
    block_size: u32,
    count: UVec2,
    alpha_ranges: Vec<[u8; 2]>,
}

pub(crate) struct AlphaSummedAreaTable {
    size: UVec2,
    block_size: u32,
    wrap: [WrapMode; 2],
    /// In texels, including a margin for rounding error.
    filter_radius: f32,
    stride: usize,
    /// Summed-area tables of the blocks that are not fully transparent, and of those that are not fully
    /// opaque.
    sums: Vec<[u32; 2]>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum OpacityState {
    Transparent,
    Opaque,
    Unknown,
}

impl AlphaTableCache {
    pub(crate) fn new(scene: &Scene, material_keys: &[MaterialBuildKey]) -> Self {
        let bindings = material_keys.iter().filter_map(MaterialBuildKey::trim_texture);
        let parts = scene.geometries.iter().flat_map(|geometry| &geometry.parts);
        let alpha_cards = parts.filter(|part| material_keys[part.material].trim_texture().is_some());
        let triangle_count: usize = alpha_cards.map(|part| part.shape.primitive_count()).sum();
        Self {
            blocks: bindings
                .map(|(binding, _)| (Arc::as_ptr(&binding.texture).addr(), OnceLock::new()))
                .collect(),
            cells_per_triangle: CELL_BUDGET / triangle_count as f32,
        }
    }

    pub(crate) fn build_table(
        &self,
        mesh: &Mesh,
        material: &Material,
        binding: &TextureBinding,
        level: u32,
    ) -> AlphaSummedAreaTable {
        let image = binding.texture.mip_level(level);
        let blocks = self.blocks[&Arc::as_ptr(&binding.texture).addr()]
            .get_or_init(|| AlphaBlocks::new(image, MAX_BLOCKS_PER_SIDE));
        AlphaSummedAreaTable::new(blocks, material, binding, mesh.compute_alpha_range())
    }
}

impl AlphaBlocks {
    pub(crate) fn new(image: &RgbaImage, max_blocks_per_side: u32) -> Self {
        let image_size = UVec2::from(image.dimensions());
        let block_size = image_size.max_element().div_ceil(max_blocks_per_side);
        let count = image_size.map(|texels| texels.div_ceil(block_size));
        let mut alpha_ranges = Vec::new();
        for block_row in image.chunks(4 * (image.width() * block_size) as usize) {
            // Reducing the columns first vectorizes over whole rows of bytes.
            let row_bytes = 4 * image.width() as usize;
            let (mut column_min, mut column_max) = (vec![255; row_bytes], vec![0; row_bytes]);
            for row in block_row.chunks(row_bytes) {
                column_min
                    .iter_mut()
                    .zip(row)
                    .for_each(|(column_min, &byte)| *column_min = byte.min(*column_min));
                column_max
                    .iter_mut()
                    .zip(row)
                    .for_each(|(column_max, &byte)| *column_max = byte.max(*column_max));
            }
            let blocks =
                column_min.chunks(4 * block_size as usize).zip(column_max.chunks(4 * block_size as usize));
            alpha_ranges.extend(blocks.map(|(column_min, column_max)| {
                let alphas = column_min.iter().zip(column_max).skip(3).step_by(4);
                alphas.fold([255, 0], |[min_alpha, max_alpha], (&column_min, &column_max)| {
                    [column_min.min(min_alpha), column_max.max(max_alpha)]
                })
            }));
        }
        Self { image_size, block_size, count, alpha_ranges }
    }
}

impl AlphaSummedAreaTable {
    pub(crate) fn new(
        blocks: &AlphaBlocks,
        material: &Material,
        binding: &TextureBinding,
        (min_vertex_alpha, max_vertex_alpha): (f32, f32),
    ) -> Self {
        // Filtering has rounding error, so only alpha 0 and 1 are treated as exact.
        let compute_coverage = |alpha: u8, vertex_alpha: f32, tolerance: f32| {
            let bias = if alpha == 0 || alpha == 255 { 0.0 } else { tolerance };
            material
                .alpha_mode
                .compute_coverage((f32::from(alpha) / 255.0 + bias) * vertex_alpha * material.alpha)
        };
        let stride = blocks.count.x as usize + 1;
        let mut sums = vec![[0; 2]; stride];
        for row in blocks.alpha_ranges.chunks(blocks.count.x as usize) {
            let mut row_sums = [0; 2];
            sums.push(row_sums);
            for &[min_alpha, max_alpha] in row {
                row_sums[0] += u32::from(compute_coverage(max_alpha, max_vertex_alpha, 1e-3) > 0.0);
                row_sums[1] += u32::from(compute_coverage(min_alpha, min_vertex_alpha, -1e-3) < 1.0);
                let above = sums[sums.len() - stride];
                sums.push([above[0] + row_sums[0], above[1] + row_sums[1]]);
            }
        }
        let filter_radius = if binding.filter == FilterMode::Nearest { 0.1 } else { 0.6 };
        Self {
            size: blocks.image_size,
            block_size: blocks.block_size,
            wrap: binding.wrap,
            filter_radius,
            stride,
            sums,
        }
    }

    /// The opacity state common to all lookups from `min_uv` to `max_uv`.
    pub(crate) fn classify_region(&self, min_uv: Vec2, max_uv: Vec2) -> OpacityState {
        let (mut has_coverage, mut has_transparency) = (false, false);
        for [top, bottom] in self.compute_block_ranges(1, min_uv.y, max_uv.y).into_iter().flatten() {
            for [left, right] in self.compute_block_ranges(0, min_uv.x, max_uv.x).into_iter().flatten() {
                let get_sum = |x: usize, y: usize| self.sums[y * self.stride + x];
                let has_any_block = |table_index: usize| {
                    get_sum(right, bottom)[table_index] + get_sum(left, top)[table_index]
                        > get_sum(left, bottom)[table_index] + get_sum(right, top)[table_index]
                };
                has_coverage |= has_any_block(0);
                has_transparency |= has_any_block(1);
            }
        }
        match (has_coverage, has_transparency) {
            (false, _) => OpacityState::Transparent,
            (true, false) => OpacityState::Opaque,
            (true, true) => OpacityState::Unknown,
        }
    }

    /// Up to two half-open block ranges that contain all texels read along `axis`.
    fn compute_block_ranges(&self, axis: usize, min_uv: f32, max_uv: f32) -> [Option<[usize; 2]>; 2] {
        let (texel_count, wrap) = (self.size[axis], self.wrap[axis]);
        let to_block_range = |first: u32, last: u32| {
            Some([first / self.block_size, last / self.block_size + 1].map(|block| block as usize))
        };
        let filter_radius = self.filter_radius + min_uv.abs().max(max_uv.abs()) * texel_count as f32 * 1e-5;
        let (first, last) = (
            (min_uv * texel_count as f32 - filter_radius).floor(),
            (max_uv * texel_count as f32 + filter_radius).floor(),
        );
        let is_within_one_period = last - first < texel_count as f32 && first.abs() < 1e9;
        if !is_within_one_period {
            return [to_block_range(0, texel_count - 1), None];
        }
        let [first_period, last_period] =
            [first, last].map(|index| (index as i64).div_euclid(texel_count.into()));
        let [first_texel, last_texel] = [first, last].map(|index| wrap.wrap_index(index as i64, texel_count));
        match wrap {
            WrapMode::Repeat if first_period != last_period => {
                [to_block_range(first_texel, texel_count - 1), to_block_range(0, last_texel)]
            }
            WrapMode::Mirror if first_period != last_period && first_period % 2 == 0 => {
                [to_block_range(first_texel.min(last_texel), texel_count - 1), None]
            }
            WrapMode::Mirror if first_period != last_period => {
                [to_block_range(0, first_texel.max(last_texel)), None]
            }
            _ => [to_block_range(first_texel.min(last_texel), first_texel.max(last_texel)), None],
        }
    }
}
