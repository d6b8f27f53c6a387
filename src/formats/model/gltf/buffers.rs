//! Loads glTF buffers from the GLB binary chunk, external files and data URIs, and decodes meshopt views.

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use draco_gltf::{MeshoptFilter, MeshoptMode};
use percent_encoding::percent_decode_str;
use rayon::prelude::*;

use super::schema::{BufferView, Meshopt, Root, get_checked};
use super::{add_context, to_diagnostic};
use crate::formats::model::images::{self, FetchedResource};
use crate::formats::model::{Result, ensure};
use crate::formats::text::decode_utf8;
use crate::formats::{Diagnostic, Loader, limits};

pub(crate) struct BufferData<'a> {
    pub root: &'a Root,
    buffers: Vec<Cow<'a, [u8]>>,
    /// Per buffer view; `None` if it is not compressed.
    decompressed_views: Vec<Option<Vec<u8>>>,
}

impl<'a> BufferData<'a> {
    /// Unreferenced buffers, such as meshopt's uncompressed fallback, may be missing.
    pub(crate) fn load(
        loader: &mut Loader,
        path: &Path,
        root: &'a Root,
        binary_chunk: &'a [u8],
    ) -> Result<Self> {
        fn get_meshopt(view: &BufferView) -> Option<&Meshopt> {
            view.extensions.meshopt.as_ref()
        }
        // Files that are never read are inputs too.
        let uris =
            root.buffers.iter().map(|buffer| &buffer.uri).chain(root.images.iter().map(|image| &image.uri));
        for uri in uris
            .flatten()
            .map(|uri| normalize_uri(uri))
            .filter(|uri| !uri.starts_with("data:") && !uri.contains("://"))
        {
            find_uri_file(loader, path, uri);
        }
        let views = &root.buffer_views;
        let referenced_buffers: HashSet<usize> = views
            .iter()
            .map(|view| get_meshopt(view).map_or(view.buffer, |meshopt| meshopt.buffer))
            .collect();
        let declared_lengths = referenced_buffers
            .iter()
            .filter_map(|&index| root.buffers.get(index))
            .map(|buffer| buffer.byte_length);
        limits::MODEL_BYTES.check(declared_lengths.fold(0, usize::saturating_add))?;
        let mut data = Self { root, buffers: Vec::new(), decompressed_views: Vec::new() };
        let mut total_bytes = 0;
        for (index, buffer) in root.buffers.iter().enumerate() {
            data.buffers.push(match buffer.uri.as_deref().filter(|_| referenced_buffers.contains(&index)) {
                Some(uri) => fetch_uri(loader, path, uri, "buffer")?.bytes.into(),
                None => if index == 0 { binary_chunk } else { &[] }.into(),
            });
            total_bytes += data.buffers[index].len();
            limits::MODEL_BYTES.check(total_bytes)?;
        }
        let sizes = views
            .iter()
            .filter_map(get_meshopt)
            .map(|meshopt| meshopt.count.saturating_mul(meshopt.byte_stride));
        limits::DECOMPRESSED_BYTES.check(sizes.fold(0, usize::saturating_add))?;
        let decompress_view = |(index, view)| {
            get_meshopt(view)
                .map(|meshopt| data.decompress_meshopt(meshopt))
                .transpose()
                .map_err(add_context(format!("buffer view {index}")))
        };
        data.decompressed_views = collect_in_order(views.par_iter().enumerate().map(decompress_view))?;
        Ok(data)
    }

    /// `views` holds the uncompressed bytes of each buffer view of `root`.
    pub(crate) fn from_views(root: &'a Root, views: impl Iterator<Item = Vec<u8>>) -> Self {
        Self { root, buffers: Vec::new(), decompressed_views: views.map(Some).collect() }
    }

    pub(crate) fn get_view_bytes(&self, index: usize) -> Result<&[u8]> {
        let view = get_checked(&self.root.buffer_views, index, "buffer view")?;
        match &self.decompressed_views[index] {
            Some(bytes) => Ok(bytes),
            None => self.get_buffer_slice(view.buffer, view.byte_offset, view.byte_length),
        }
    }

    pub(crate) fn get_buffer_slice(&self, index: usize, offset: usize, length: usize) -> Result<&[u8]> {
        let (buffer, end) = (get_checked(&self.buffers, index, "buffer")?, offset.saturating_add(length));
        buffer.get(offset..end).ok_or_else(|| {
            let buffer_length = buffer.len();
            Diagnostic::error(format!(
                "buffer {index} is truncated: it has {buffer_length} bytes, expected at least {end}"
            ))
        })
    }

    fn decompress_meshopt(&self, meshopt: &Meshopt) -> Result<Vec<u8>> {
        let &Meshopt { count, byte_stride, .. } = meshopt;
        let source = self.get_buffer_slice(meshopt.buffer, meshopt.byte_offset, meshopt.byte_length)?;
        let mode = MeshoptMode::from_name(&meshopt.mode).map_err(to_diagnostic)?;
        let filter =
            MeshoptFilter::from_name(meshopt.filter.as_deref().unwrap_or("NONE")).map_err(to_diagnostic)?;
        let mut bytes = vec![0; count * byte_stride];
        draco_gltf::meshopt::decode_buffer_view(&mut bytes, source, mode, filter, count, byte_stride)
            .map_err(to_diagnostic)?;
        Ok(bytes)
    }
}

/// Collects `results`, or returns the error with the lowest index, regardless of thread scheduling.
pub(crate) fn collect_in_order<T: Send>(results: impl ParallelIterator<Item = Result<T>>) -> Result<Vec<T>> {
    results.collect::<Vec<_>>().into_iter().collect()
}

/// Decodes a data URI or reads a local file. `kind` names the file's role in error messages.
pub(crate) fn fetch_uri(
    loader: &mut Loader,
    base_path: &Path,
    uri: &str,
    kind: &str,
) -> Result<FetchedResource> {
    let uri = normalize_uri(uri);
    if uri.starts_with("data:") {
        let bytes = draco_gltf::decode_data_uri(uri, None).map_err(to_diagnostic)?;
        return Ok(FetchedResource { name: "in a data URI".into(), bytes });
    }
    ensure(!uri.contains("://"), || {
        format!("the {kind} \"{uri}\" is a network URI, expected a local path or a data URI")
    })?;
    let name = find_uri_file(loader, base_path, uri)
        .ok_or_else(|| images::build_not_found_error(base_path, uri, kind))?;
    Ok(FetchedResource { bytes: loader.read_bytes(&name)?, name })
}

/// Removes surrounding whitespace and the `file` scheme.
fn normalize_uri(uri: &str) -> &str {
    let uri = uri.trim_matches(|character| character <= ' ');
    uri.strip_prefix("file://").filter(|path| path.starts_with('/')).unwrap_or(uri)
}

/// Many exporters do not percent-encode file names, so `%` may be literal.
fn find_uri_file(loader: &mut Loader, base_path: &Path, uri: &str) -> Option<PathBuf> {
    let unescaped: Vec<u8> = percent_decode_str(uri).collect();
    images::find_file(loader, base_path, &decode_utf8(&unescaped))
        .or_else(|| images::find_file(loader, base_path, uri))
}
