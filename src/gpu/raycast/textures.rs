//! A maze's textures on the device, for `shaders/raycast/texture.wgsl`. Each is uploaded once.

use std::collections::HashMap;
use std::sync::Arc;

use wgpu::{Buffer, BufferUsages};

use crate::gpu::{Gpu, RenderError};
use crate::gpu_layout::shared_struct;
use crate::maze::{self, ColumnCamera};
use crate::scene::Texture;

const BUFFER_LABEL: &str = "maze textures";
const TEXEL_BYTES: u64 = 4;

shared_struct! {
    pub(crate) struct TextureInfo {
        offset: u32,
        width: u32,
        height: u32,
        has_transparency: u32,
    }
}

pub(crate) struct TextureBuffers {
    pub descriptors: Buffer,
    pub texels: Buffer,
    /// The textures that `descriptors` lists.
    uploaded_textures: Vec<maze::MazeTexture>,
    /// The contents of `texels`, by texture address. Holding the `Arc` prevents reuse of the address.
    allocations: HashMap<usize, (Arc<Texture>, TextureInfo)>,
    used_texel_count: u64,
}

impl TextureBuffers {
    pub(crate) fn new(gpu: &Gpu) -> Result<Self, RenderError> {
        let empty = gpu.create_buffer(BUFFER_LABEL, 0, BufferUsages::STORAGE)?;
        let (uploaded_textures, allocations) = Default::default();
        Ok(Self {
            descriptors: empty.clone(),
            texels: empty,
            uploaded_textures,
            allocations,
            used_texel_count: 0,
        })
    }

    pub(crate) fn update(
        &mut self,
        gpu: &Gpu,
        maze_textures: &[maze::MazeTexture],
    ) -> Result<(), RenderError> {
        if self.uploaded_textures == maze_textures {
            return Ok(());
        }
        let iter_textures = || maze_textures.iter().map(|maze_texture| &maze_texture.texture);
        let missing = iter_textures().filter(|texture| !self.allocations.contains_key(&get_address(texture)));
        if (self.used_texel_count + missing.map(|texture| compute_allocation_size(texture)).sum::<u64>())
            * TEXEL_BYTES
            > self.texels.size()
        {
            let required_bytes =
                iter_textures().map(|texture| compute_allocation_size(texture)).sum::<u64>() * TEXEL_BYTES;
            let capacity = (2 * required_bytes).min(gpu.max_binding_size).max(required_bytes);
            self.texels = gpu.create_buffer(BUFFER_LABEL, capacity, BufferUsages::STORAGE)?;
            (self.uploaded_textures, self.allocations, self.used_texel_count) = Default::default();
        }
        let descriptors: Vec<TextureInfo> =
            iter_textures().map(|texture| self.get_or_upload(gpu, texture)).collect();
        self.descriptors = gpu.create_storage_buffer(BUFFER_LABEL, &descriptors)?;
        self.uploaded_textures = maze_textures.to_vec();
        Ok(())
    }

    fn get_or_upload(&mut self, gpu: &Gpu, texture: &Arc<Texture>) -> TextureInfo {
        let upload = || {
            let (start, base_level) = (self.used_texel_count, ColumnCamera::compute_base_mip_level(texture));
            for (coarser_level_count, level) in
                (0..).zip((base_level..=base_level + compute_max_mip_level(texture)).rev())
            {
                let level = texture.mip_level(level.min(texture.mip_count() - 1));
                let read_column = |x| (0..level.height()).map(move |y| premultiply_alpha(level[(x, y)].0));
                let texels: Vec<[u8; 4]> = (0..level.width()).flat_map(read_column).collect();
                gpu.queue.write_buffer(
                    &self.texels,
                    (start + compute_mip_offset(coarser_level_count)) * TEXEL_BYTES,
                    texels.as_flattened(),
                );
            }
            self.used_texel_count += compute_allocation_size(texture);
            let (width, height) = texture.mip_level(base_level).dimensions();
            let has_transparency = texture.has_transparency().into();
            (texture.clone(), TextureInfo { offset: start as u32, width, height, has_transparency })
        };
        self.allocations.entry(get_address(texture)).or_insert_with(upload).1
    }
}

fn get_address(texture: &Arc<Texture>) -> usize {
    Arc::as_ptr(texture).addr()
}

/// The texels reserved for the `level_count` coarsest mip levels. Each level reserves four times as many as
/// the previous one regardless of aspect ratio, so the kernel computes its offset without a load.
fn compute_mip_offset(level_count: u32) -> u64 {
    (0..level_count).map(|level| 1 << (2 * level)).sum()
}

/// In texels. The finest level comes last, and so needs no padding.
fn compute_allocation_size(texture: &Texture) -> u64 {
    compute_mip_offset(compute_max_mip_level(texture))
        + texture.mip_level(ColumnCamera::compute_base_mip_level(texture)).pixels().len() as u64
}

/// The base-2 logarithm of the base level's larger dimension, rounded up.
fn compute_max_mip_level(texture: &Texture) -> u32 {
    let base_level = texture.mip_level(ColumnCamera::compute_base_mip_level(texture));
    base_level.width().max(base_level.height()).next_power_of_two().ilog2()
}

fn premultiply_alpha([red, green, blue, alpha]: [u8; 4]) -> [u8; 4] {
    let multiply_by_alpha = |value: u8| ((u32::from(value) * u32::from(alpha) + 127) / 255) as u8;
    [multiply_by_alpha(red), multiply_by_alpha(green), multiply_by_alpha(blue), alpha]
}
