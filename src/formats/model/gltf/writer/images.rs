//! Embeds images in buffer views.

use std::collections::{BTreeSet, HashMap};
use std::io::Cursor;
use std::path::Path;

use image::{ImageFormat, RgbaImage};
use serde_json::json;

use super::GltfDocument;
use super::json::{find_unknown_extensions, remove_keys, visit_values};
use crate::formats::image::encode_srgb;
use crate::formats::model::Result;
use crate::formats::model::gltf::buffers::BufferData;
use crate::formats::model::gltf::textures::fetch_image;
use crate::formats::model::gltf::to_diagnostic;
use crate::formats::model::images::FetchedResource;
use crate::formats::{Diagnostic, Loader, decode_image, limits};

pub(super) const PNG_MIME_TYPE: &str = "image/png";
pub(super) const JPEG_MIME_TYPE: &str = "image/jpeg";

impl GltfDocument {
    /// An image that cannot be read keeps its URI, so that the reference is not lost.
    pub(super) fn embed_images(&mut self, loader: &mut Loader, path: &Path, data: &BufferData) -> Result<()> {
        let (mut views_by_uri, mut total_bytes) = (HashMap::new(), 0);
        for (index, image) in data.root.images.iter().enumerate() {
            let Some(uri) = image.uri.as_ref().filter(|_| image.buffer_view.is_none()) else { continue };
            if !views_by_uri.contains_key(uri) {
                let declared_type = self.json["images"][index]["mimeType"].as_str();
                match fetch_image(loader, path, data, index)
                    .and_then(|file| encode_image(file, declared_type))
                {
                    Ok((mime_type, bytes)) => {
                        total_bytes += bytes.len();
                        limits::FILE_BYTES.check(total_bytes)?;
                        views_by_uri.insert(uri, (mime_type, self.add_view(json!({}), bytes)));
                    }
                    Err(error) => self.add_warning(
                        error.with_hint(format!("image {index} is not embedded, and keeps its URI")),
                    ),
                }
            }
            if let Some((mime_type, view)) = views_by_uri.get(uri) {
                let image = &mut self.json["images"][index];
                remove_keys(image, &["uri"]);
                (image["mimeType"], image["bufferView"]) = (json!(mime_type), json!(view));
            }
        }
        self.warn_extension_uris();
        Ok(())
    }

    fn warn_extension_uris(&mut self) {
        let mut messages = BTreeSet::new();
        for (name, extension) in find_unknown_extensions(&self.json) {
            visit_values(extension, &mut |value| {
                let uri = value["uri"].as_str().filter(|uri| !uri.starts_with("data:"));
                messages.extend(
                    uri.map(|uri| format!("the file \"{uri}\" of the extension {name} is not embedded")),
                );
            });
        }
        messages.into_iter().for_each(|message| self.add_warning(Diagnostic::warning(message)));
    }
}

/// Returns a MIME type and the image. It keeps its bytes, unless glTF has no use for its format, as with BMP.
fn encode_image(file: FetchedResource, declared_type: Option<&str>) -> Result<(String, Vec<u8>)> {
    if let Some(mime_type) = detect_mime_type(&file.bytes) {
        return Ok((mime_type.into(), file.bytes));
    }
    match (decode_image(&file.bytes, &file.name), declared_type) {
        (Ok(image), _) => Ok((PNG_MIME_TYPE.into(), encode_png(&encode_srgb(image))?)),
        (Err(_), Some(mime_type)) => Ok((mime_type.into(), file.bytes)),
        (Err(error), None) => Err(error),
    }
}

/// Detects the formats of glTF and of its registered texture extensions.
pub(super) fn detect_mime_type(bytes: &[u8]) -> Option<&'static str> {
    match image::guess_format(bytes) {
        Ok(format @ (ImageFormat::Png | ImageFormat::Jpeg | ImageFormat::WebP | ImageFormat::Avif)) => {
            Some(format.to_mime_type())
        }
        Ok(ImageFormat::Dds) => Some("image/vnd-ms.dds"),
        _ => bytes.starts_with(b"\xabKTX 20\xbb").then_some("image/ktx2"),
    }
}

pub(super) fn encode_png(image: &RgbaImage) -> Result<Vec<u8>> {
    let mut file = Cursor::new(Vec::new());
    image.write_to(&mut file, ImageFormat::Png).map_err(to_diagnostic)?;
    Ok(file.into_inner())
}
