//! Image decoding and encoding.

mod animation;
mod decode;
mod encode;
mod environment_map;
mod gray_exr;
mod ktx2;
mod radiance;
mod xpm;

pub use animation::AnimationFormat;
pub use decode::decode_image;
pub(crate) use decode::has_image_extension;
pub(super) use decode::{encode_srgb, find_unsupported_format, read_texel_count};
pub use encode::OutputFormat;
pub(super) use encode::{create_png_encoder, select_channels};
pub(crate) use environment_map::read_environment_map;
