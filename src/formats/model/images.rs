//! Finds and loads the files that a model references, and combines its texture images.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::Vec4;
use image::RgbaImage;

use super::Result;
use crate::formats::image::find_unsupported_format;
use crate::formats::paths::{get_file_name, get_last_component};
use crate::formats::text::format_encoding_cause;
pub(crate) use crate::formats::texture_cache::{FetchedResource, TextureUsage};
use crate::formats::{Diagnostic, Loader};
use crate::procedural::generate_image;
use crate::scene::Texture;
use crate::terminal::escape_invalid_bytes;

/// Resolves `reference` relative to the file `base_path`. Exporters often write absolute paths from the
/// authoring machine, so the file name alone is also tried in the model's directory and in `textures/`.
/// The file is recorded as an input, which protects it from being overwritten even if it is never read.
pub(crate) fn find_file(loader: &mut Loader, base_path: &Path, reference: &str) -> Option<PathBuf> {
    let name = Some(get_last_component(reference)).filter(|name| !name.is_empty())?;
    let candidates = [reference.to_owned(), name.to_owned(), format!("textures/{name}")];
    candidates.iter().find_map(|candidate| loader.resolve_reference(base_path, candidate))
}

/// `kind` names the file's role in the error message, such as "texture" or "buffer".
pub(crate) fn fetch_file(
    loader: &mut Loader,
    base_path: &Path,
    reference: &str,
    kind: &str,
) -> Result<FetchedResource> {
    let not_found_error = || build_not_found_error(base_path, reference, kind);
    let name = find_file(loader, base_path, reference).ok_or_else(not_found_error)?;
    Ok(FetchedResource { bytes: loader.read_bytes(&name)?, name })
}

pub(crate) fn build_not_found_error(base_path: &Path, reference: &str, kind: &str) -> Diagnostic {
    let cause = format_encoding_cause(reference, &get_file_name(base_path));
    Diagnostic::error(format!("cannot find the {kind} \"{}\"{cause}", escape_invalid_bytes(reference)))
}

/// Returns `None`, and adds a warning, for each source that cannot be read or decoded. An unsupported format
/// gets one warning for all its images.
pub(crate) fn load_textures(
    loader: &mut Loader,
    sources: Vec<(Result<FetchedResource>, TextureUsage)>,
) -> Vec<Option<Arc<Texture>>> {
    let mut requests = Vec::new();
    let request_indices: Vec<Result<usize>> = sources
        .into_iter()
        .map(|(source, usage)| {
            requests.push((source?, usage));
            Ok(requests.len() - 1)
        })
        .collect();
    let decoded = loader.decode_textures(&requests);
    let mut names_by_format: BTreeMap<String, Vec<&Path>> = BTreeMap::new();
    let mut textures = Vec::new();
    for index in request_indices {
        let source = index.as_ref().ok().map(|&index| &requests[index].0);
        let result = index.and_then(|index| decoded[index].clone());
        textures.push(result.as_ref().ok().map(|loaded| loaded.texture.clone()));
        let Err(error) = result else { continue };
        match source.and_then(|source| Some((find_unsupported_format(&source.bytes, &source.name)?, source)))
        {
            Some((format, source)) => names_by_format.entry(format).or_default().push(&source.name),
            None => loader.warn(error.with_hint("the model is rendered without this texture")),
        }
    }
    for (format, mut names) in names_by_format {
        names.dedup();
        let others = if names.len() > 1 { format!(" and {} more", names.len() - 1) } else { String::new() };
        let message =
            format!("the image format {format} is not supported (image {}{others})", names[0].display());
        loader.warn(Diagnostic::warning(message).with_hint("convert these textures to PNG, JPEG or WebP"));
    }
    textures
}

/// Combines two textures that share a UV mapping. `mix` receives channels from 0 to 1, and white for a missing
/// layer.
pub(crate) fn combine_images(
    layers: [Option<&Arc<Texture>>; 2],
    [width, height]: [u32; 2],
    mix: impl Fn(Vec4, Vec4) -> Vec4 + Sync,
) -> RgbaImage {
    let layers = layers.map(|layer| Some(layer?.image()));
    let sample = |layer: Option<&RgbaImage>, x: u32, y: u32| {
        let get_texel = |layer: &RgbaImage| layer[(x * layer.width() / width, y * layer.height() / height)];
        layer.map_or(Vec4::ONE, |layer| Vec4::from(get_texel(layer).0.map(f32::from)) / 255.0)
    };
    generate_image([width, height], |x, y| mix(sample(layers[0], x, y), sample(layers[1], x, y)))
}
