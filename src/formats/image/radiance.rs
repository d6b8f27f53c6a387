//! Radiance HDR headers. The decoder accepts only one of the signatures and one of the eight orientations.

use std::io::{Cursor, Read};

use image::codecs::hdr::HdrDecoder;
use image::metadata::Orientation;
use image::{ImageDecoder, ImageResult};

/// Returns a decoder of the scanlines in file order, and the transform that orients its image. `None` if
/// `bytes` has no Radiance header.
pub(super) fn create_decoder(bytes: &[u8]) -> Option<(ImageResult<impl ImageDecoder>, Orientation)> {
    // The signature is `#?` and the name of the program that wrote the file.
    let header = bytes.strip_prefix(b"#?")?;
    let (variables, remaining) = header.split_at(memchr::memmem::find(header, b"\n\n")? + 2);
    let (resolution, scanlines) = remaining.split_at(memchr::memchr(b'\n', remaining)?);
    let tokens: Vec<&str> = str::from_utf8(resolution).ok()?.split_ascii_whitespace().take(5).collect();
    let [major_axis, scanline_count, minor_axis, scanline_length] = tokens[..] else { return None };
    let orientation = match (major_axis, minor_axis) {
        ("-Y", "+X") => Orientation::NoTransforms,
        ("+Y", "+X") => Orientation::FlipVertical,
        ("-Y", "-X") => Orientation::FlipHorizontal,
        ("+Y", "-X") => Orientation::Rotate180,
        ("+X", "-Y") => Orientation::Rotate90FlipH,
        ("-X", "-Y") => Orientation::Rotate90,
        ("+X", "+Y") => Orientation::Rotate270,
        ("-X", "+Y") => Orientation::Rotate270FlipH,
        _ => return None,
    };
    let resolution = format!("-Y {scanline_count} +X {scanline_length}");
    let header = [b"#?RADIANCE\n#", variables, resolution.as_bytes()].concat();
    Some((HdrDecoder::new(Cursor::new(header).chain(scanlines)), orientation))
}
