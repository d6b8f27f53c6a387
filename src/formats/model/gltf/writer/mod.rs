//! Edits a glTF document and writes it as one GLB file.
//!
//! The JSON is a generic value, so properties that the reader does not know are kept. No entry of a top-level array
//! other than `buffers` changes its index, because an unknown extension may refer to it.

mod alpha_primitives;
mod edits;
mod from_scene;
mod glb;
mod images;
mod json;
mod materials;
mod primitive_data;
mod reclaim;
mod repair;
mod replacement;

use std::path::Path;

use serde_json::{Value, json};

use super::buffers::BufferData;
use super::schema::Root;
use super::{add_context, container, prepare_root, to_diagnostic};
use crate::formats::model::{Result, ensure};
use crate::formats::{Diagnostic, Loader, SourceText, limits};
pub(crate) use alpha_primitives::AlphaPrimitive;
use json::{get_items, get_items_mut, push_item};
pub(crate) use primitive_data::{Attribute, PrimitiveData};
pub(crate) use replacement::Replacement;

const MESHOPT_EXTENSIONS: [&str; 2] = ["EXT_meshopt_compression", "KHR_meshopt_compression"];

/// A glTF document with all its binary data.
#[derive(Default)]
pub(crate) struct GltfDocument {
    json: Value,
    /// Parallel to the JSON's `bufferViews`, whose offsets are assigned when the file is written.
    views: Vec<ViewData>,
    /// The indices of accessors and buffer views that nothing references any longer, for new ones to reuse.
    free_accessors: Vec<usize>,
    free_views: Vec<usize>,
    pub warnings: Vec<Diagnostic>,
}

#[derive(Default)]
struct ViewData {
    bytes: Vec<u8>,
    /// The meshopt encoding of `bytes`, which is written instead.
    compressed_bytes: Option<Vec<u8>>,
}

impl GltfDocument {
    /// Reads a `.gltf` or `.glb` file, and embeds its buffers and images.
    pub(crate) fn read_file(loader: &mut Loader, path: &Path) -> Result<Self> {
        let bytes = loader.read_bytes(path)?;
        let (json_chunk, binary_chunk) = container::split_chunks(&bytes)?;
        let text = SourceText::decode(path, json_chunk);
        let root = container::parse_json(&text)?;
        let json = serde_json::from_str(text.content.trim_end_matches('\0')).map_err(to_diagnostic)?;
        check_object_types(&json)?;
        let data = BufferData::load(loader, path, &root, binary_chunk)?;
        let mut document = Self { json, views: read_views(&data)?, ..Self::default() };
        document.repair_attributes(&data)?;
        document.embed_images(loader, path, &data)?;
        Ok(document)
    }

    /// Calls `read` with the reader's view of the current document.
    fn read_data<T>(&self, read: impl FnOnce(&BufferData) -> Result<T>) -> Result<T> {
        let mut json = self.json.clone();
        container::normalize_integers(&mut json);
        let mut root: Root = serde_json::from_value(json).map_err(to_diagnostic)?;
        prepare_root(&mut root)?;
        read(&BufferData::from_views(&root, self.views.iter().map(|view| view.bytes.clone())))
    }

    fn add_warning(&mut self, warning: Diagnostic) {
        if self.warnings.len() < limits::MAX_REPORTED_ERRORS {
            self.warnings.push(warning.into_warning());
        }
    }

    /// `properties` lacks the buffer, offset and length.
    fn add_view(&mut self, properties: Value, bytes: Vec<u8>) -> usize {
        let index = store_item(&mut self.json["bufferViews"], self.free_views.pop(), properties);
        self.views.resize_with(self.views.len().max(index + 1), ViewData::default);
        self.views[index] = ViewData { bytes, compressed_bytes: None };
        index
    }

    fn add_accessor(&mut self, accessor: Value) -> usize {
        store_item(&mut self.json["accessors"], self.free_accessors.pop(), accessor)
    }

    fn declare_extension(&mut self, name: &str) {
        if !get_items(&self.json["extensionsUsed"]).contains(&json!(name)) {
            push_item(&mut self.json["extensionsUsed"], name.into());
        }
    }

    fn iter_primitives(&self) -> impl Iterator<Item = &Value> {
        get_items(&self.json["meshes"]).iter().flat_map(|mesh| get_items(&mesh["primitives"]))
    }

    fn get_primitives_mut(&mut self, mesh_index: usize) -> &mut [Value] {
        get_items_mut(&mut self.json["meshes"][mesh_index], "primitives")
    }
}

fn store_item(list: &mut Value, free_index: Option<usize>, item: Value) -> usize {
    let Some(index) = free_index else { return push_item(list, item) };
    list[index] = item;
    index
}

/// serde also reads a struct from an array, but only an object can be edited by key.
fn check_object_types(json: &Value) -> Result<()> {
    ensure(json.is_object(), || "the JSON is an array, expected an object".into())?;
    let list_names =
        ["accessors", "animations", "bufferViews", "buffers", "images", "materials", "meshes", "nodes"];
    for name in list_names {
        for (index, item) in get_items(&json[name]).iter().enumerate() {
            let child_key = match name {
                "meshes" => "primitives",
                "animations" => "channels",
                _ => "",
            };
            ensure(item.is_object() && get_items(&item[child_key]).iter().all(Value::is_object), || {
                format!("{name}[{index}] has an array where an object is expected")
            })?;
        }
    }
    Ok(())
}

/// Meshopt compression is kept only if the file requires it. Otherwise both encodings would have to be stored.
fn read_views(data: &BufferData) -> Result<Vec<ViewData>> {
    let root = data.root;
    let is_compression_required =
        root.extensions_required.iter().any(|name| MESHOPT_EXTENSIONS.contains(&&**name));
    // Views may overlap, so their total is not bounded by the buffers.
    limits::MODEL_BYTES
        .check(root.buffer_views.iter().fold(0, |sum, view| view.byte_length.saturating_add(sum)))?;
    let read_view = |index: usize| -> Result<ViewData> {
        let meshopt =
            root.buffer_views[index].extensions.meshopt.as_ref().filter(|_| is_compression_required);
        let compressed_bytes = meshopt
            .map(|meshopt| data.get_buffer_slice(meshopt.buffer, meshopt.byte_offset, meshopt.byte_length));
        Ok(ViewData {
            bytes: data.get_view_bytes(index)?.to_vec(),
            compressed_bytes: compressed_bytes.transpose()?.map(Vec::from),
        })
    };
    (0..root.buffer_views.len())
        .map(|index| read_view(index).map_err(add_context(format!("buffer view {index}"))))
        .collect()
}
