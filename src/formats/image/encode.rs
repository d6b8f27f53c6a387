//! Encodes frames as image files.

use std::borrow::Cow;
use std::io::{Cursor, Write};
use std::path::Path;

use glam::Vec4;
use image::codecs::bmp::BmpEncoder;
use image::codecs::jpeg::JpegEncoder;
use image::{ImageError, ImageFormat, Rgb32FImage, RgbImage, Rgba32FImage, RgbaImage};

use crate::formats::{Diagnostic, get_extension};
use crate::frame::Frame;
use crate::scene::linear_from_srgb;

/// An image file format for saving a [`Frame`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutputFormat {
    /// PNG, 8-bit sRGB, with straight alpha if the frame has alpha.
    Png,
    /// BMP, 8-bit sRGB.
    Bmp,
    /// JPEG, 8-bit sRGB.
    Jpeg,
    /// OpenEXR, 32-bit float: the frame's radiance if it has any, otherwise its image converted to linear.
    /// Alpha is premultiplied.
    Exr,
}

impl OutputFormat {
    /// Selects the format by the extension of `path`. Fails if the extension is not supported.
    pub fn from_path(path: &Path) -> Result<Self, Diagnostic> {
        match get_extension(path).as_str() {
            "png" => Ok(Self::Png),
            "bmp" => Ok(Self::Bmp),
            "jpg" | "jpeg" => Ok(Self::Jpeg),
            "exr" => Ok(Self::Exr),
            _ => Err(Diagnostic::error(format!("{} has an unsupported output format", path.display()))
                .with_hint("expected the extension .png, .bmp, .jpg or .exr")),
        }
    }

    /// Fails if `has_alpha` is set and this format cannot store alpha.
    pub(crate) fn check_alpha(self, has_alpha: bool) -> Result<(), Diagnostic> {
        match self {
            Self::Bmp if has_alpha => Err(build_alpha_error("BMP", ".png or .exr")),
            Self::Jpeg if has_alpha => Err(build_alpha_error("JPEG", ".png or .exr")),
            _ => Ok(()),
        }
    }

    /// Returns the contents of an image file of `frame`. Fails if the format cannot store the frame's alpha.
    pub fn encode(self, frame: &Frame) -> Result<Vec<u8>, Diagnostic> {
        const JPEG_QUALITY: u8 = 92;
        self.check_alpha(frame.has_alpha)?;
        let (image, mut file) = (&frame.picture, Cursor::new(Vec::new()));
        let result = match self {
            Self::Png => write_png(frame, &mut file).map_err(ImageError::from),
            Self::Bmp => strip_alpha(image).write_with_encoder(BmpEncoder::new(file.get_mut())),
            Self::Jpeg => {
                strip_alpha(image).write_with_encoder(JpegEncoder::new_with_quality(&mut file, JPEG_QUALITY))
            }
            Self::Exr if frame.has_alpha => {
                let get_pixel = |x, y| compute_linear_pixel(frame, x, y).to_array().into();
                Rgba32FImage::from_fn(image.width(), image.height(), get_pixel)
                    .write_to(&mut file, ImageFormat::OpenExr)
            }
            Self::Exr => {
                let get_pixel = |x, y| compute_linear_pixel(frame, x, y).truncate().to_array().into();
                Rgb32FImage::from_fn(image.width(), image.height(), get_pixel)
                    .write_to(&mut file, ImageFormat::OpenExr)
            }
        };
        result.map(|()| file.into_inner()).map_err(|cause| Diagnostic::error(cause.to_string()))
    }
}

pub(super) fn build_alpha_error(format_name: &str, extensions: &str) -> Diagnostic {
    Diagnostic::error(format!(
        "--background is transparent, but {format_name} has no alpha channel; expected a {extensions} file, or a \
         background color such as 1,1,1"
    ))
}

/// Returns the premultiplied linear color and the alpha.
fn compute_linear_pixel(frame: &Frame, x: u32, y: u32) -> Vec4 {
    let index = (y * frame.picture.width() + x) as usize;
    let alpha = frame.radiance_alpha.as_ref().map_or(1.0, |alpha| alpha[index]);
    let encoded = match &frame.radiance {
        Some(radiance) if frame.is_radiance_srgb && alpha > 0.0 => (radiance[index] / alpha).extend(alpha),
        Some(radiance) => return radiance[index].extend(alpha),
        None => Vec4::from(frame.picture[(x, y)].0.map(f32::from)) / 255.0,
    };
    (linear_from_srgb(encoded.truncate()) * encoded.w).extend(encoded.w)
}

/// Writes row by row, so that a large image needs no second copy in memory.
fn write_png(frame: &Frame, file: impl Write) -> std::io::Result<()> {
    let mut encoder = create_png_encoder(frame, file);
    encoder.set_compression(png::Compression::Fast);
    let mut writer = encoder.write_header()?;
    let mut rows = writer.stream_writer_with_size(1 << 16)?;
    for row in frame.picture.chunks(4 * frame.picture.width() as usize) {
        rows.write_all(&select_channels(row, frame.has_alpha))?;
    }
    rows.finish()?;
    Ok(writer.finish()?)
}

pub(crate) fn create_png_encoder<File: Write>(frame: &Frame, file: File) -> png::Encoder<'static, File> {
    let mut encoder = png::Encoder::new(file, frame.picture.width(), frame.picture.height());
    encoder.set_color(if frame.has_alpha { png::ColorType::Rgba } else { png::ColorType::Rgb });
    encoder
}

/// Returns the bytes that [`create_png_encoder`] expects for the pixels `rgba`.
pub(crate) fn select_channels(rgba: &[u8], has_alpha: bool) -> Cow<'_, [u8]> {
    if has_alpha { rgba.into() } else { strip_alpha_channel(rgba).into_flattened().into() }
}

fn strip_alpha_channel(rgba: &[u8]) -> Vec<[u8; 3]> {
    rgba.as_chunks().0.iter().map(|&[red, green, blue, _]| [red, green, blue]).collect()
}

fn strip_alpha(image: &RgbaImage) -> RgbImage {
    let colors = strip_alpha_channel(image);
    RgbImage::from_vec(image.width(), image.height(), colors.into_flattened()).unwrap_or_default()
}
