//! Procedural generation of the built-in textures.

mod foliage;
pub(crate) mod gradient_noise;
mod landscape;
pub(crate) mod maze;
mod patterns;
mod sdf;
pub(crate) mod value_noise;
mod wood;

use glam::Vec4;
use image::{Rgba, RgbaImage};
use rayon::prelude::*;

pub(crate) use landscape::generate_ripples;

type TextureGenerator = fn() -> RgbaImage;

/// The textures that a World file can reference as `"paint:NAME"`.
pub(crate) const TEXTURE_GENERATORS: &[(&str, TextureGenerator)] = &[
    ("checker", patterns::generate_checker),
    ("rings", patterns::generate_rings),
    ("zigzag", patterns::generate_zigzag),
    ("oberon", patterns::generate_oberon),
    ("lattice", patterns::generate_lattice),
    ("panes", patterns::generate_panes),
    ("tiles", patterns::generate_tiles),
    ("planks", wood::generate_planks),
    ("wood", wood::generate_veneer),
    ("leaves", foliage::generate_broad_leaves),
    ("small leaves", foliage::generate_small_leaves),
    ("needles", foliage::generate_needles),
    ("grass", foliage::generate_grass),
    ("bark", landscape::generate_bark),
    ("birch bark", landscape::generate_birch_bark),
    ("soil", landscape::generate_soil),
    ("field", landscape::generate_force_field),
];

/// Quantizes components in 0..=1 to 8 bits.
#[inline]
fn encode_texel(color: Vec4) -> Rgba<u8> {
    Rgba((color * 255.0 + 0.5).to_array().map(|value| value as u8))
}

/// Generates rows in parallel. `compute_color` returns RGBA in 0..=1 for texel (x, y).
pub(crate) fn generate_image(
    [width, height]: [u32; 2],
    compute_color: impl Fn(u32, u32) -> Vec4 + Sync,
) -> RgbaImage {
    let mut image = RgbaImage::new(width, height);
    image.par_chunks_mut(4 * width as usize).enumerate().for_each(|(y, row)| {
        (0..)
            .zip(row.as_chunks_mut().0)
            .for_each(|(x, bytes)| *bytes = encode_texel(compute_color(x, y as u32)).0);
    });
    image
}
