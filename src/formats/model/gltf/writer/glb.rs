//! Lays out the buffer views in one buffer, and writes the GLB container.

use serde_json::{Value, json};

use super::json::{get_items, get_items_mut, remove_extensions, remove_keys};
use super::replacement::DRACO_EXTENSION;
use super::{GltfDocument, MESHOPT_EXTENSIONS};
use crate::formats::limits;
use crate::formats::model::Result;

const HEADER_SIZE: usize = 12;
const CHUNK_HEADER_SIZE: usize = 8;

impl GltfDocument {
    pub(crate) fn into_glb(mut self) -> Result<Vec<u8>> {
        let binary = self.pack_views();
        self.remove_unused_declarations();
        let mut text = self.json.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let chunks = [(b"JSON", text), (b"BIN\0", binary)];
        let chunks = Vec::from_iter(chunks.into_iter().filter(|(_, bytes)| !bytes.is_empty()));
        let length =
            HEADER_SIZE + chunks.iter().map(|(_, bytes)| CHUNK_HEADER_SIZE + bytes.len()).sum::<usize>();
        limits::FILE_BYTES.check(length)?;
        let mut file = [*b"glTF", 2_u32.to_le_bytes(), (length as u32).to_le_bytes()].concat();
        for (chunk_type, bytes) in chunks {
            file.extend((bytes.len() as u32).to_le_bytes().iter().chain(chunk_type));
            file.extend_from_slice(&bytes);
        }
        Ok(file)
    }

    /// Returns buffer 0. Compressed views are located in buffer 1, a meshopt fallback buffer without data.
    fn pack_views(&mut self) -> Vec<u8> {
        let (mut binary, mut fallback_length, mut fallback_extensions) = (Vec::new(), 0, json!({}));
        for (view, data) in get_items_mut(&mut self.json, "bufferViews").iter_mut().zip(&self.views) {
            let extension_name =
                MESHOPT_EXTENSIONS.into_iter().find(|&name| view["extensions"][name].is_object());
            if let Some((name, compressed_bytes)) = extension_name.zip(data.compressed_bytes.as_ref()) {
                append_bytes(&mut binary, compressed_bytes, &mut view["extensions"][name]);
                set_location(view, 1, fallback_length, data.bytes.len());
                fallback_length += data.bytes.len().next_multiple_of(4);
                fallback_extensions[name] = json!({"fallback": true});
            } else {
                remove_extensions(view, &MESHOPT_EXTENSIONS);
                append_bytes(&mut binary, &data.bytes, view);
            }
        }
        let mut buffer = get_items(&self.json["buffers"]).first().cloned().unwrap_or(json!({}));
        remove_keys(&mut buffer, &["uri"]);
        remove_extensions(&mut buffer, &MESHOPT_EXTENSIONS);
        buffer["byteLength"] = binary.len().into();
        let fallback_buffer = json!({"byteLength": fallback_length, "extensions": fallback_extensions});
        let buffers = [buffer, fallback_buffer].into_iter().filter(|buffer| buffer["byteLength"] != 0);
        self.json["buffers"] = buffers.collect();
        binary
    }

    /// Removes the compression extensions that no longer apply, and empty arrays, which glTF does not allow.
    fn remove_unused_declarations(&mut self) {
        let is_unused = |&name: &&str| {
            let mut objects = self.iter_primitives().chain(get_items(&self.json["bufferViews"]));
            objects.all(|object| object["extensions"][name].is_null())
        };
        let unused_names =
            Vec::from_iter(MESHOPT_EXTENSIONS.into_iter().chain([DRACO_EXTENSION]).filter(is_unused));
        for key in ["extensionsUsed", "extensionsRequired"] {
            if let Some(Value::Array(names)) = self.json.get_mut(key) {
                names.retain(|name| !unused_names.iter().any(|unused_name| name == unused_name));
            }
        }
        if let Value::Object(members) = &mut self.json {
            members.retain(|key, value| key == "extras" || *value != json!([]));
        }
    }
}

/// Pads to 4 bytes, the largest alignment of an accessor.
fn append_bytes(binary: &mut Vec<u8>, bytes: &[u8], view: &mut Value) {
    set_location(view, 0, binary.len(), bytes.len());
    binary.extend_from_slice(bytes);
    binary.resize(binary.len().next_multiple_of(4), 0);
}

fn set_location(view: &mut Value, buffer: usize, offset: usize, length: usize) {
    (view["buffer"], view["byteOffset"], view["byteLength"]) = (buffer.into(), offset.into(), length.into());
}
