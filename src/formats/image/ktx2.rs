//! KTX2 files with Basis Universal compression (ETC1S or UASTC). Only the first mip level is read.

use basisu::{DecodeFlags, TargetFormat, Transcoder};
use image::error::{DecodingError, ImageFormatHint};
use image::{ColorType, ImageDecoder, ImageError, ImageResult};

use crate::panic_guard::catch_expected_panic;

const SIGNATURE: &[u8] = b"\xabKTX 20\xbb\r\n\x1a\n";

// Byte offsets in the header and in the level index, from the KTX 2.0 specification.
const VK_FORMAT: usize = 12;
const PIXEL_WIDTH: usize = 20;
const PIXEL_HEIGHT: usize = 24;
const LAYER_COUNT: usize = 32;
const DFD_BYTE_OFFSET: usize = 48;
const LEVEL_BYTE_OFFSET: usize = 80;
const LEVEL_BYTE_LENGTH: usize = 88;
const LEVEL_UNCOMPRESSED_BYTE_LENGTH: usize = 96;
const MIN_FILE_LENGTH: usize = 104;

pub(super) struct Ktx2Decoder<'a> {
    bytes: &'a [u8],
}

impl<'a> Ktx2Decoder<'a> {
    /// `None` if `bytes` is any other kind of file.
    pub(super) fn new(bytes: &'a [u8]) -> Option<Self> {
        bytes.starts_with(SIGNATURE).then_some(Self { bytes })
    }

    /// A Basis Universal file has the format `VK_FORMAT_UNDEFINED`.
    pub(super) fn is_basis_universal(&self) -> bool {
        self.read_integer::<4>(VK_FORMAT) == 0
    }

    /// Checks the fields that determine how much memory the transcoder allocates.
    pub(super) fn validate_header(self) -> ImageResult<Self> {
        let [offset, length, uncompressed_length] =
            [LEVEL_BYTE_OFFSET, LEVEL_BYTE_LENGTH, LEVEL_UNCOMPRESSED_BYTE_LENGTH]
                .map(|field| self.read_integer::<8>(field));
        let (file_length, min_length) =
            (self.bytes.len() as u64, offset.saturating_add(length).max(MIN_FILE_LENGTH as u64));
        let (width, height) = self.dimensions();
        // A UASTC block has 4x4 texels and 16 bytes.
        let max_length = (u64::from(width.div_ceil(4)) * u64::from(height.div_ceil(4))).saturating_mul(16);
        let layer_count = self.read_integer::<4>(LAYER_COUNT);
        Err(build_error(if file_length < min_length {
            format!("the file is truncated: it has {file_length} bytes, expected at least {min_length}")
        } else if layer_count > 1 {
            format!("layerCount is {layer_count}, expected 0 or 1")
        } else if uncompressed_length > max_length {
            format!("uncompressedByteLength is {uncompressed_length}, expected at most {max_length}")
        } else {
            return Ok(self);
        }))
    }

    /// Reads a little-endian integer of `N` bytes, or 0 beyond the end of the file.
    fn read_integer<const N: usize>(&self, offset: usize) -> u64 {
        let bytes = self.bytes.get(offset..).and_then(<[u8]>::first_chunk::<N>);
        bytes.map_or(0, |bytes| bytes.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte)))
    }

    /// Whether the data format descriptor declares two channels, with green stored in alpha.
    fn has_green_in_alpha(&self) -> bool {
        const ETC1S_GGG: (u64, u64) = (163, 4);
        const UASTC_RRRG: (u64, u64) = (166, 5);
        let read_byte =
            |offset: usize| self.read_integer::<1>(self.read_integer::<4>(DFD_BYTE_OFFSET) as usize + offset);
        // The descriptor starts with its length, and ends with a sample of 16 bytes.
        let last_channel = read_byte((read_byte(0) as usize).saturating_sub(13)) & 15;
        matches!((read_byte(12), last_channel), ETC1S_GGG | UASTC_RRRG)
    }
}

impl ImageDecoder for Ktx2Decoder<'_> {
    fn dimensions(&self) -> (u32, u32) {
        [PIXEL_WIDTH, PIXEL_HEIGHT].map(|field| self.read_integer::<4>(field) as u32).into()
    }

    fn color_type(&self) -> ColorType {
        ColorType::Rgba8
    }

    fn read_image(self, buffer: &mut [u8]) -> ImageResult<()> {
        let transcode = || {
            Transcoder::new(self.bytes)?.transcode_into(0, TargetFormat::Rgba32, DecodeFlags::NONE, buffer)
        };
        // The transcoder indexes with offsets from the file, and panics if one is out of range.
        match catch_expected_panic(|_| true, transcode) {
            Ok(Ok(())) => {}
            Ok(Err(basisu::Error::Unsupported { source, .. })) => {
                return Err(build_error(format!("the codec is {source:?}, expected ETC1S or LDR UASTC")));
            }
            _ => return Err(build_error("the header or the compressed data is corrupt".into())),
        }
        if self.has_green_in_alpha() {
            buffer
                .as_chunks_mut()
                .0
                .iter_mut()
                .for_each(|texel: &mut [u8; 4]| *texel = [texel[0], texel[3], 255, 255]);
        }
        Ok(())
    }

    fn read_image_boxed(self: Box<Self>, buffer: &mut [u8]) -> ImageResult<()> {
        (*self).read_image(buffer)
    }
}

fn build_error(message: String) -> ImageError {
    ImageError::Decoding(DecodingError::new(ImageFormatHint::Name("KTX2".into()), message))
}
