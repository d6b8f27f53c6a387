//! The textures of one document, which share one cache and one texel budget.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, Hash, RandomState};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use image::{GenericImageView, imageops};
use rayon::prelude::*;

use super::image::{encode_srgb, read_texel_count};
use super::paths::canonicalize_path;
use super::{Diagnostic, Loader, decode_image, limits};
use crate::scene::Texture;

/// The texels beyond [`limits::TEXELS`] that downscaled textures may take, so that textures which are loaded
/// after the limit is reached remain usable.
const RESERVE_TEXEL_COUNT: u64 = limits::TEXELS.max / 4;
/// A texture may take the unused texels, including the reserve, divided by this number.
const RESERVE_SHARE_COUNT: u64 = 64;

/// The undecoded contents of a file. Diagnostics refer to it by `name`.
pub(crate) struct FetchedResource {
    pub name: PathBuf,
    pub bytes: Vec<u8>,
}

/// How the values of an image are interpreted.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum TextureUsage {
    /// Color and alpha. A linear image is encoded as sRGB.
    Color,
    /// Unchanged values without alpha, as in a normal map.
    Data,
    /// Unchanged values with alpha, as the source of a derived texture.
    Channels,
}

#[derive(Clone)]
pub(super) struct LoadedTexture {
    pub texture: Arc<Texture>,
    /// The width and height in the file, before any downscaling.
    pub original_size: (u32, u32),
}

/// Keys are hashes of content, so that models which embed the same image share its texture.
#[derive(Default)]
pub(super) struct TextureCache {
    hasher: RandomState,
    decoded: HashMap<u64, Result<LoadedTexture, Diagnostic>>,
    derived: HashMap<u64, Arc<Texture>>,
    /// Saves reading a color texture's file again.
    by_path: HashMap<PathBuf, LoadedTexture>,
    texel_count: u64,
}

impl Loader {
    /// Loads the image at `path` as a color texture. Textures are cached, and downscaled once their total
    /// exceeds [`limits::TEXELS`].
    pub fn load_texture(&mut self, path: &Path) -> Result<Arc<Texture>, Diagnostic> {
        self.load_texture_with_size(path).map(|loaded_texture| loaded_texture.texture)
    }

    pub(super) fn load_texture_with_size(&mut self, path: &Path) -> Result<LoadedTexture, Diagnostic> {
        let canonical_path = canonicalize_path(path);
        if let Some(cached) = self.textures.by_path.get(&canonical_path) {
            return Ok(cached.clone());
        }
        let source = FetchedResource { name: path.to_owned(), bytes: self.read_bytes(path)? };
        let loaded_texture = self.decode_textures(&[(source, TextureUsage::Color)]).remove(0)?;
        self.textures.by_path.insert(canonical_path, loaded_texture.clone());
        Ok(loaded_texture)
    }

    /// Returns one result per request. Images that are not cached are decoded in parallel, and downscaled by
    /// a common factor if they exceed the budget.
    pub(super) fn decode_textures(
        &mut self,
        requests: &[(FetchedResource, TextureUsage)],
    ) -> Vec<Result<LoadedTexture, Diagnostic>> {
        let cache = &self.textures;
        let keys: Vec<u64> = requests
            .par_iter()
            .map(|(source, usage)| cache.hasher.hash_one((&source.bytes, usage)))
            .collect();
        let mut seen = HashSet::new();
        let is_new = |key: u64| !cache.decoded.get(&key).is_some_and(Result::is_ok);
        let new_requests: Vec<_> =
            keys.iter().zip(requests).filter(|&(&key, _)| is_new(key) && seen.insert(key)).collect();
        let texel_counts: Vec<u64> = new_requests
            .iter()
            .filter_map(|(_, (source, _))| read_texel_count(&source.bytes, &source.name))
            .collect();
        let shift = self.choose_downscale_shift(&texel_counts);
        // An image is decoded at full size before it is downscaled, so parallelism is capped to bound memory.
        let max_parallel_count =
            texel_counts.iter().max().map_or(u64::MAX, |largest| limits::TEXELS.max / 2 / largest.max(&1));
        let batch_size = new_requests.len().div_ceil(max_parallel_count.max(1) as usize);
        let decoded: Vec<_> = new_requests
            .into_par_iter()
            .with_min_len(batch_size)
            .map(|(&key, (source, usage))| (key, decode_texture(source, *usage, shift)))
            .collect();
        for (key, result) in decoded {
            self.textures.texel_count += result.as_ref().map_or(0, |loaded| count_texels(&loaded.texture));
            self.textures.decoded.insert(key, result);
        }
        keys.iter().map(|key| self.textures.decoded[key].clone()).collect()
    }

    /// Returns the textures that were decoded from the image file `bytes`.
    pub(super) fn find_decoded_textures(&self, bytes: &[u8]) -> Vec<Arc<Texture>> {
        let usages = [TextureUsage::Color, TextureUsage::Data, TextureUsage::Channels].into_iter();
        let results = usages
            .filter_map(|usage| self.textures.decoded.get(&self.textures.hasher.hash_one((bytes, usage))));
        results.flatten().map(|loaded| loaded.texture.clone()).collect()
    }

    /// Returns the texture that `create_texture` computes from `sources`, which must come from this loader.
    /// `conversion` identifies the computation and its parameters. `create_texture` receives the width and
    /// height: those of the largest source, unless that exceeds the budget. `None` if there is no source.
    pub(super) fn derive_texture(
        &mut self,
        conversion: impl Hash,
        sources: [Option<&Arc<Texture>>; 2],
        create_texture: impl FnOnce([u32; 2]) -> Texture,
    ) -> Option<Arc<Texture>> {
        let largest = sources.into_iter().flatten().max_by_key(|source| count_texels(source))?;
        let key = self.textures.hasher.hash_one((conversion, sources.map(|source| source.map(Arc::as_ptr))));
        if !self.textures.derived.contains_key(&key) {
            let shift = self.choose_downscale_shift(&[count_texels(largest)]);
            let texture = create_texture(downscale_size(largest.image().dimensions(), shift));
            self.textures.texel_count += count_texels(&texture);
            self.textures.derived.insert(key, texture.into());
        }
        self.textures.derived.get(&key).cloned()
    }

    /// Returns how many times the dimensions of new textures must be halved, and warns unless that is 0.
    fn choose_downscale_shift(&mut self, texel_counts: &[u64]) -> u32 {
        let (used_count, new_count) = (self.textures.texel_count, texel_counts.iter().sum::<u64>());
        let share =
            (limits::TEXELS.max + RESERVE_TEXEL_COUNT).saturating_sub(used_count) / RESERVE_SHARE_COUNT;
        let available_count = (limits::TEXELS.max.saturating_sub(used_count))
            .max(share * (texel_counts.len() as u64).min(RESERVE_SHARE_COUNT / 2));
        let shift = (0..16).find(|shift| new_count >> (2 * shift) <= available_count).unwrap_or(16);
        if let (Err(error), 1..) = (limits::TEXELS.check(used_count + new_count), shift) {
            let hint = format!("the textures that do not fit are downscaled by a factor of {}", 1 << shift);
            self.warn(error.with_hint(hint));
        }
        shift
    }
}

fn decode_texture(
    source: &FetchedResource,
    usage: TextureUsage,
    shift: u32,
) -> Result<LoadedTexture, Diagnostic> {
    let image = decode_image(&source.bytes, &source.name)?;
    let original_size = image.dimensions();
    let mut image = if usage == TextureUsage::Color { encode_srgb(image) } else { image.into_rgba8() };
    if shift > 0 {
        let [width, height] = downscale_size(original_size, shift);
        image = imageops::thumbnail(&image, width, height);
    }
    let texture = if usage == TextureUsage::Data { Texture::from_data(image) } else { Texture::new(image) };
    Ok(LoadedTexture { texture: texture.into(), original_size })
}

fn downscale_size((width, height): (u32, u32), shift: u32) -> [u32; 2] {
    [width, height].map(|dimension| (dimension >> shift).max(1))
}

fn count_texels(texture: &Texture) -> u64 {
    texture.image().pixels().len() as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXELS_4K: u64 = 4096 * 4096;

    #[test]
    fn textures_of_one_model_are_downscaled_by_common_factor() {
        for (texture_count, expected_shift) in [(16, 0), (17, 1), (64, 1), (65, 2)] {
            let mut loader = Loader::default();
            assert_eq!(loader.choose_downscale_shift(&vec![TEXELS_4K; texture_count]), expected_shift);
            assert_eq!(loader.warnings.len(), usize::from(expected_shift > 0));
        }
    }

    #[test]
    fn any_sequence_of_models_stays_within_budget() {
        let (mut loader, mut rng) = (Loader::default(), fastrand::Rng::with_seed(1));
        for _ in 0..2000 {
            let texel_counts = vec![TEXELS_4K >> rng.u32(..8); rng.usize(1..50)];
            let shift = loader.choose_downscale_shift(&texel_counts);
            loader.textures.texel_count += texel_counts.iter().sum::<u64>() >> (2 * shift);
        }
        assert!(loader.textures.texel_count <= limits::TEXELS.max + RESERVE_TEXEL_COUNT);
    }

    #[test]
    fn models_and_derived_textures_use_budget_of_document() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("a.obj");
        image::GrayImage::new(16, 16).save(directory.path().join("a.png")).unwrap();
        std::fs::write(path.with_extension("mtl"), "newmtl a\nmap_d a.png").unwrap();
        std::fs::write(&path, "usemtl a\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n").unwrap();
        let mut loader = Loader::default();
        // A share of the remaining texels is 8x8.
        let used_count = limits::TEXELS.max + RESERVE_TEXEL_COUNT - 64 * RESERVE_SHARE_COUNT;
        loader.textures.texel_count = used_count;
        crate::formats::model::read_model(&mut loader, &path).unwrap();
        assert_eq!(loader.textures.texel_count - used_count, 8 * 8 + 4 * 4);
    }
}
