//! All of a scene's textures in one pool of 32-bit words, for `shaders/common/texture.wgsl`.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use glam::UVec2;

use super::constants::{NEAREST_MIP_LEVEL, NEAREST_WHEN_MAGNIFIED, NEAREST_WHEN_MINIFIED};
use crate::gpu_layout::shared_struct;
use crate::scene::{self, FilterMode, Material, Scene, TextureBinding};

shared_struct! {
    pub(crate) struct Texture {
        size: UVec2,
        wrap: UVec2,
        level_table_offset: u32,
        max_level: u32,
        filter_flags: u32,
        is_color: u32,
    }
}

impl Texture {
    /// Whether a lookup can read more than one texel, or a mip level.
    pub(crate) fn is_filtered(&self) -> bool {
        self.max_level > 0 || self.filter_flags != NEAREST_WHEN_MAGNIFIED | NEAREST_WHEN_MINIFIED
    }
}

pub(crate) struct TexturePool {
    requests: Vec<TextureRequest>,
    /// For each request, the mip levels in the pool and the offset of its table of level offsets.
    allocations: Vec<(Range<u32>, u32)>,
    indices_by_address: HashMap<usize, usize>,
    /// Whether any texture was downscaled to make the pool fit.
    pub is_downscaled: bool,
}

#[derive(PartialEq)]
struct TextureRequest {
    texture: Arc<scene::Texture>,
    needs_mipmaps: bool,
}

impl TextureRequest {
    fn mip_range(&self, base_level: u32) -> Range<u32> {
        base_level..if self.needs_mipmaps { self.texture.mip_count() } else { base_level + 1 }
    }

    fn level_size(&self, level: u32) -> UVec2 {
        (UVec2::from(self.texture.image().dimensions()) >> level).max(UVec2::ONE)
    }

    fn count_words(&self, base_level: u32) -> usize {
        self.mip_range(base_level).map(|level| 1 + self.level_size(level).element_product() as usize).sum()
    }
}

impl TexturePool {
    pub(crate) fn new(scene: &Scene, max_words: usize, previous: Option<&Arc<Self>>) -> Arc<Self> {
        let (mut requests, mut indices_by_address) = (Vec::<TextureRequest>::new(), HashMap::new());
        for material in &scene.materials {
            for binding in material.texture_bindings().into_iter().flatten() {
                let texture = material.resolve_texture(binding);
                let index = *indices_by_address.entry(Arc::as_ptr(texture).addr()).or_insert(requests.len());
                if index == requests.len() {
                    requests.push(TextureRequest { texture: texture.clone(), needs_mipmaps: false });
                }
                requests[index].needs_mipmaps |= binding.resolve_min_filter().uses_mipmaps();
            }
        }
        if let Some(previous) = previous.filter(|previous| previous.has_same_requests(&requests)) {
            return previous.clone();
        }
        let base_levels = compute_base_levels(&requests, max_words);
        let mut next_offset = 0;
        let allocations = requests.iter().zip(&base_levels).map(|(request, &base_level)| {
            next_offset += request.count_words(base_level);
            (request.mip_range(base_level), (next_offset - request.count_words(base_level)) as u32)
        });
        let allocations: Vec<_> = allocations.collect();
        let mipmapped = requests.iter().zip(&allocations).filter(|(_, (levels, _))| levels.end > 1);
        scene::Texture::build_mipmaps(&mipmapped.map(|(request, _)| &*request.texture).collect::<Vec<_>>());
        Arc::new(Self {
            requests,
            allocations,
            indices_by_address,
            is_downscaled: base_levels.iter().any(|&level| level > 0),
        })
    }

    /// The order is ignored, because the frames of an animated texture pass from material to material.
    fn has_same_requests(&self, requests: &[TextureRequest]) -> bool {
        let is_present = |request: &TextureRequest| {
            let index = self.indices_by_address.get(&Arc::as_ptr(&request.texture).addr());
            index.is_some_and(|&index| self.requests[index] == *request)
        };
        self.requests.len() == requests.len() && requests.iter().all(is_present)
    }

    fn find_index(&self, texture: &Arc<scene::Texture>) -> usize {
        self.indices_by_address[&Arc::as_ptr(texture).addr()]
    }

    /// The finest mip level of `texture` in the pool.
    pub(crate) fn base_level(&self, texture: &Arc<scene::Texture>) -> u32 {
        self.allocations[self.find_index(texture)].0.start
    }

    pub(crate) fn build_descriptor(&self, material: &Material, binding: &TextureBinding) -> Texture {
        let index = self.find_index(material.resolve_texture(binding));
        let (levels, level_table_offset) = &self.allocations[index];
        let min_filter = binding.resolve_min_filter();
        Texture {
            size: self.requests[index].level_size(levels.start),
            wrap: binding.wrap.map(|wrap| wrap as u32).into(),
            level_table_offset: *level_table_offset,
            max_level: if min_filter.uses_mipmaps() { levels.len() as u32 - 1 } else { 0 },
            filter_flags: u32::from(binding.filter == FilterMode::Nearest) * NEAREST_WHEN_MAGNIFIED
                + u32::from(min_filter.uses_nearest_texel()) * NEAREST_WHEN_MINIFIED
                + u32::from(min_filter.uses_nearest_level()) * NEAREST_MIP_LEVEL,
            is_color: binding.texture.is_color().into(),
        }
    }

    pub(crate) fn byte_count(&self) -> u64 {
        self.requests
            .iter()
            .zip(&self.allocations)
            .map(|(request, (levels, _))| 4 * request.count_words(levels.start) as u64)
            .sum()
    }

    /// Calls `write` with the byte offset and the contents of each chunk of the pool.
    pub(crate) fn write(&self, mut write: impl FnMut(u64, &[u8])) {
        for (request, (levels, level_table_offset)) in self.requests.iter().zip(&self.allocations) {
            let (mut level_offsets, mut next_offset) = (Vec::new(), level_table_offset + levels.len() as u32);
            for level in levels.clone().map(|level| request.texture.mip_level(level)) {
                write(4 * u64::from(next_offset), level);
                level_offsets.push(next_offset);
                next_offset += level.width() * level.height();
            }
            write(4 * u64::from(*level_table_offset), bytemuck::cast_slice(&level_offsets));
        }
    }
}

/// Halves the largest textures until all fit in `max_words`. Textures with transparency have a lower
/// priority, because their alpha defines silhouettes.
fn compute_base_levels(requests: &[TextureRequest], max_words: usize) -> Vec<u32> {
    let mut base_levels = vec![0; requests.len()];
    let mut word_count: usize = requests.iter().map(|request| request.count_words(0)).sum();
    while word_count > max_words {
        let can_shrink = |&index: &usize| base_levels[index] + 1 < requests[index].texture.mip_count();
        let compute_shrink_priority = |&index: &usize| {
            requests[index].count_words(base_levels[index])
                * if requests[index].texture.has_transparency() { 1 } else { 4 }
        };
        let Some(index) = (0..requests.len()).filter(can_shrink).max_by_key(compute_shrink_priority) else {
            break;
        };
        word_count -= requests[index].count_words(base_levels[index])
            - requests[index].count_words(base_levels[index] + 1);
        base_levels[index] += 1;
    }
    base_levels
}
