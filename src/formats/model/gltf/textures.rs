//! Converts glTF images, samplers and texture transforms to [`TextureBinding`]s.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;

use glam::{Affine2, Vec2, Vec4};

use super::buffers::{BufferData, fetch_uri};
use super::schema::{Root, Sampler, TextureInfo, get_checked};
use crate::formats::model::Result;
use crate::formats::model::images::{self, FetchedResource, TextureUsage};
use crate::formats::{Diagnostic, Loader};
use crate::scene::{FilterMode, MinFilter, Texture, TextureBinding, WrapMode};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum TextureEncoding {
    Srgb,
    Linear,
    /// Only the alpha channel is used. It is copied to the color channels.
    Alpha,
}

pub(crate) struct TextureCache<'a> {
    root: &'a Root,
    /// Per image, the index of the first image with the same URI or buffer view.
    canonical_indices: Vec<usize>,
    /// Keyed by canonical image index and encoding. Images that failed to load have no entry.
    textures: HashMap<(usize, TextureEncoding), Arc<Texture>>,
}

impl<'a> TextureCache<'a> {
    pub(crate) fn load<'b>(
        loader: &mut Loader,
        path: &Path,
        data: &BufferData<'a>,
        infos: impl Iterator<Item = (&'b TextureInfo, TextureEncoding)>,
    ) -> Result<Self> {
        let mut first_index_by_source = HashMap::new();
        let images = data.root.images.iter().enumerate();
        let canonical_indices: Vec<usize> = images
            .map(|(index, image)| {
                *first_index_by_source.entry((image.buffer_view, &image.uri)).or_insert(index)
            })
            .collect();
        let mut requested = BTreeSet::new();
        for (info, encoding) in infos {
            requested.extend(
                find_image_index(data.root, info)?
                    .map(|image_index| (canonical_indices[image_index], encoding)),
            );
        }
        let sources = requested
            .iter()
            .map(|&(index, encoding)| (fetch_image(loader, path, data, index), encoding.usage()))
            .collect();
        let mut textures = HashMap::new();
        for (key, texture) in requested.into_iter().zip(images::load_textures(loader, sources)) {
            let is_alpha = key.1 == TextureEncoding::Alpha;
            let texture = if is_alpha { extract_alpha(loader, texture.as_ref()) } else { texture };
            textures.extend(texture.map(|texture| (key, texture)));
        }
        Ok(Self { root: data.root, canonical_indices, textures })
    }

    /// `uv_sets` holds the `TEXCOORD_n` indices of the mesh's two UV sets.
    pub(crate) fn create_binding(
        &self,
        info: &TextureInfo,
        encoding: TextureEncoding,
        uv_sets: [usize; 2],
    ) -> Option<TextureBinding> {
        const NEAREST: u32 = 9728;
        let texture = self
            .textures
            .get(&(self.canonical_indices[find_image_index(self.root, info).ok()??], encoding))?
            .clone();
        let sampler = self.root.textures[info.index].sampler.map(|index| &self.root.samplers[index]);
        let &Sampler { mag_filter, min_filter, wrap_s, wrap_t } = sampler.unwrap_or(&Sampler::default());
        Some(TextureBinding {
            uv_set: uv_sets.iter().position(|&set| set == info.uv_set())?,
            texture_from_uv: info.texture_from_uv(),
            wrap: [wrap_s, wrap_t].map(convert_wrap_mode),
            filter: if mag_filter == NEAREST { FilterMode::Nearest } else { FilterMode::Trilinear },
            min_filter: convert_min_filter(min_filter),
            ..TextureBinding::new(texture)
        })
    }
}

impl TextureInfo {
    pub(crate) fn uv_set(&self) -> usize {
        self.extensions.transform.tex_coord.unwrap_or(self.tex_coord)
    }

    pub(crate) fn texture_from_uv(&self) -> Affine2 {
        let transform = &self.extensions.transform;
        let scale = transform.scale.unwrap_or(Vec2::ONE);
        let affine = Affine2::from_scale_angle_translation(scale, -transform.rotation, transform.offset);
        if affine.is_finite() { affine } else { Affine2::IDENTITY }
    }
}

impl TextureEncoding {
    fn usage(self) -> TextureUsage {
        // A data texture discards its alpha.
        if self == Self::Linear { TextureUsage::Data } else { TextureUsage::Color }
    }
}

fn extract_alpha(loader: &mut Loader, texture: Option<&Arc<Texture>>) -> Option<Arc<Texture>> {
    let sources = [texture, None];
    loader.derive_texture("alpha channel", sources, |size| {
        Texture::from_data(images::combine_images(sources, size, |texel, _| Vec4::splat(texel.w)))
    })
}

fn convert_min_filter(code: u32) -> Option<MinFilter> {
    Some(match code {
        9728 => MinFilter::Nearest,
        9729 => MinFilter::Linear,
        9984 => MinFilter::NearestMipmapNearest,
        9985 => MinFilter::LinearMipmapNearest,
        9986 => MinFilter::NearestMipmapLinear,
        9987 => MinFilter::LinearMipmapLinear,
        _ => return None,
    })
}

fn convert_wrap_mode(code: u32) -> WrapMode {
    match code {
        33071 => WrapMode::Clamp,
        33648 => WrapMode::Mirror,
        _ => WrapMode::Repeat,
    }
}

/// Returns the texture's `source`, or else the source from an extension, preferring a supported one.
fn find_image_index(root: &Root, info: &TextureInfo) -> Result<Option<usize>> {
    let texture = get_checked(&root.textures, info.index, "texture")?;
    texture.sampler.map(|index| get_checked(&root.samplers, index, "sampler")).transpose()?;
    let supported = ["EXT_texture_webp", "KHR_texture_basisu"].map(|name| texture.extensions.get(name));
    let mut extensions = supported.into_iter().flatten().chain(texture.extensions.values());
    let image_index = texture.source.or_else(|| extensions.find_map(|extension| extension.source));
    image_index.map(|index| get_checked(&root.images, index, "image").map(|_| index)).transpose()
}

pub(crate) fn fetch_image(
    loader: &mut Loader,
    path: &Path,
    data: &BufferData,
    index: usize,
) -> Result<FetchedResource> {
    let image = &data.root.images[index];
    match (image.buffer_view, &image.uri) {
        (Some(view), _) => {
            let name = image.name.clone().unwrap_or_else(|| format!("number {index}"));
            Ok(FetchedResource { name: name.into(), bytes: data.get_view_bytes(view)?.to_vec() })
        }
        (None, Some(uri)) => fetch_uri(loader, path, uri, "texture"),
        (None, None) => Err(Diagnostic::error(format!("image {index} has neither a uri nor a bufferView"))),
    }
}
