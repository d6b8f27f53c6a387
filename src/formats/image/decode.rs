//! Image decoding, with size limits.

use std::io::Cursor;
use std::path::Path;

use glam::{Vec4, Vec4Swizzles};
use image::metadata::Orientation;
use image::{ColorType, DynamicImage, ImageDecoder, ImageFormat, ImageReader, ImageResult, RgbaImage};

use super::gray_exr::GrayExrDecoder;
use super::ktx2::Ktx2Decoder;
use super::{radiance, xpm};
use crate::formats::{Diagnostic, get_extension, limits};
use crate::procedural::generate_image;
use crate::scene::srgb_from_linear;

/// Image formats that models use, and whose signatures the `image` crate does not always detect.
const UNSUPPORTED_EXTENSIONS: [&str; 10] =
    ["avif", "basis", "heic", "jp2", "jxl", "ktx", "psd", "rgb", "sgi", "svg"];

pub(crate) fn has_image_extension(path: &Path) -> bool {
    ImageFormat::from_path(path).is_ok_and(|format| format.reading_enabled())
        || matches!(get_extension(path).as_str(), "ktx2" | "xpm")
}

/// Decodes an image file. The format is detected from `bytes`, or else from the extension of `path`. Colors are
/// linear in a floating-point image, and sRGB in any other.
///
/// # Errors
///
/// Fails if the image is malformed or empty, or exceeds the [`limits`].
pub fn decode_image(bytes: &[u8], path: &Path) -> Result<DynamicImage, Diagnostic> {
    let normalized_xpm = xpm::normalize_source(bytes, path);
    let build_decode_error = |cause: &dyn ToString| {
        let cause =
            if normalized_xpm.is_some() { xpm::DECODE_ERROR_MESSAGE.to_owned() } else { cause.to_string() };
        Diagnostic::error(format!("cannot decode the image {}: {cause}", path.display()))
    };
    let (decoder, orientation) = create_decoder(normalized_xpm.as_deref().unwrap_or(bytes), path)
        .map_err(|cause| build_decode_error(&cause))?;
    if check_size(&decoder).map_err(|error| error.with_file(path))? == 0 {
        return Err(build_decode_error(&"its width or height is 0"));
    }
    let mut image = DynamicImage::from_decoder(decoder).map_err(|cause| build_decode_error(&cause))?;
    image.apply_orientation(orientation);
    Ok(image)
}

/// Names the format of an image file if rayscope has no decoder for it.
pub(crate) fn find_unsupported_format(bytes: &[u8], path: &Path) -> Option<String> {
    if let Some(decoder) = Ktx2Decoder::new(bytes) {
        return (!decoder.is_basis_universal()).then(|| "KTX2 without Basis Universal compression".into());
    }
    match image::guess_format(bytes) {
        Ok(format) => format.extensions_str().first().filter(|_| !format.reading_enabled()).copied(),
        Err(_) => UNSUPPORTED_EXTENSIONS.into_iter().find(|&extension| extension == get_extension(path)),
    }
    .map(str::to_uppercase)
}

pub(super) fn is_linear(image: &DynamicImage) -> bool {
    matches!(image.color(), ColorType::Rgb32F | ColorType::Rgba32F)
}

/// Converts a decoded color image to 8-bit sRGB with straight alpha.
pub(crate) fn encode_srgb(image: DynamicImage) -> RgbaImage {
    if !is_linear(&image) {
        return image.into_rgba8();
    }
    let image = image.into_rgba32f();
    generate_image([image.width(), image.height()], |x, y| {
        let texel = Vec4::from(image[(x, y)].0);
        // OpenEXR colors are premultiplied by alpha.
        let color = if texel.w > 0.0 { texel.xyz() / texel.w.min(1.0) } else { texel.xyz() };
        srgb_from_linear(color).extend(texel.w)
    })
}

/// Reads only the header. `None` if the header is invalid or exceeds the limits.
pub(crate) fn read_texel_count(bytes: &[u8], path: &Path) -> Option<u64> {
    let normalized_xpm = xpm::normalize_source(bytes, path);
    let (decoder, _) = create_decoder(normalized_xpm.as_deref().unwrap_or(bytes), path).ok()?;
    check_size(&decoder).ok()
}

/// Also returns the transform to apply to the decoded image.
fn create_decoder<'a>(
    bytes: &'a [u8],
    path: &Path,
) -> ImageResult<(Box<dyn ImageDecoder + 'a>, Orientation)> {
    if let Some((decoder, orientation)) = radiance::create_decoder(bytes) {
        return Ok((Box::new(decoder?), orientation));
    }
    if let Some(decoder) = Ktx2Decoder::new(bytes) {
        return Ok((Box::new(decoder.validate_header()?), Orientation::NoTransforms));
    }
    if let Some(decoder) = GrayExrDecoder::new(bytes) {
        return Ok((Box::new(decoder), Orientation::NoTransforms));
    }
    image_extras::register();
    let mut reader = ImageReader::new(Cursor::new(bytes));
    if let Ok(format) = ImageFormat::from_path(path) {
        reader.set_format(format);
    }
    Ok((Box::new(reader.with_guessed_format()?.into_decoder()?), Orientation::NoTransforms))
}

/// Returns the pixel count.
fn check_size(decoder: &impl ImageDecoder) -> Result<u64, Diagnostic> {
    let (width, height) = decoder.dimensions();
    limits::check_image_size([width, height])?;
    limits::DECOMPRESSED_BYTES.check(decoder.total_bytes())?;
    Ok(u64::from(width) * u64::from(height))
}
