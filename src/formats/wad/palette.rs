//! Palettes, and the plain images that replace missing ones.

use std::array;

use glam::{IVec3, Vec3};
use image::Rgba;

use super::resources::{FLAT_SIDE, Resources};
use crate::doom::{Name, Palette, Picture};
use crate::formats::Diagnostic;

type Colors = [[u8; 3]; 256];

/// The colors of plain textures and flats, followed by that of the plain sky.
const PLAIN_COLORS: [[u8; 3]; 8] = [
    [184, 184, 184],
    [192, 160, 120],
    [176, 120, 96],
    [136, 160, 120],
    [136, 144, 160],
    [200, 188, 156],
    [144, 120, 96],
    [144, 184, 232],
];

/// Finds the nearest color of a palette. The results are cached at six bits per channel.
pub(super) struct ColorMatcher<'a> {
    colors: &'a Colors,
    cache: Vec<Option<u8>>,
}

impl<'a> ColorMatcher<'a> {
    pub(super) fn new(colors: &'a Colors) -> Self {
        Self { colors, cache: vec![None; 1 << 18] }
    }

    /// Returns `None` for a mostly transparent texel.
    pub(super) fn match_texel(&mut self, Rgba([red, green, blue, alpha]): Rgba<u8>) -> Option<u8> {
        let key = [red, green, blue].into_iter().fold(0, |key, value| key << 6 | usize::from(value >> 2));
        (alpha >= 128)
            .then(|| *self.cache[key].get_or_insert_with(|| find_nearest(self.colors, [red, green, blue])))
    }
}

fn find_nearest(colors: &Colors, color: [u8; 3]) -> u8 {
    let to_vector = |[red, green, blue]: [u8; 3]| IVec3::new(red.into(), green.into(), blue.into());
    let target = to_vector(color);
    (0..=u8::MAX)
        .min_by_key(|&index| to_vector(colors[usize::from(index)]).distance_squared(target))
        .unwrap_or(0)
}

pub(super) fn scale_color(color: [u8; 3], factor: f32) -> [u8; 3] {
    (Vec3::from(color.map(f32::from)) * factor).round().as_u8vec3().into()
}

impl Palette {
    /// Creates a palette whose colormaps fade linearly to black, as Doom's do.
    pub fn from_colors(colors: [[u8; 3]; 256]) -> Self {
        let colormaps = array::from_fn(|level| {
            colors.map(|color| find_nearest(&colors, scale_color(color, 1.0 - level as f32 / 32.0)))
        });
        Self { colors, colormaps }
    }
}

/// Returns `None` if there is no `PLAYPAL` lump.
pub(super) fn read_palette(resources: &Resources) -> Result<Option<Palette>, Diagnostic> {
    let Some(lump) = resources.find_lump("PLAYPAL") else { return Ok(None) };
    let colors = lump.read_records("the first palette", 0, 256)?;
    let colors = array::from_fn(|index| colors[index]);
    let Some(lump) = resources.find_lump("COLORMAP") else { return Ok(Some(Palette::from_colors(colors))) };
    let colormaps = lump.read_records("the table of 32 light levels", 0, 32)?;
    Ok(Some(Palette { colors, colormaps: array::from_fn(|level| colormaps[level]) }))
}

/// Has 32 shades of each plain color.
pub(super) fn build_plain_palette() -> Palette {
    let colors =
        array::from_fn(|index| scale_color(PLAIN_COLORS[index / 32], 1.0 - (index % 32) as f32 / 32.0));
    Palette::from_colors(colors)
}

/// Creates one plain image per color: a tile with a darker border, which shows the scale of a surface.
pub(super) fn build_plain_tiles(palette: &Palette) -> Vec<Picture> {
    let build_tile = |&color: &[u8; 3]| {
        let [interior, border] =
            [1.0, 0.8].map(|factor| find_nearest(&palette.colors, scale_color(color, factor)));
        let get_index =
            |texel| Some(if texel < FLAT_SIDE || texel % FLAT_SIDE == 0 { border } else { interior });
        Picture::new(FLAT_SIDE, (0..FLAT_SIDE * FLAT_SIDE).map(get_index).collect(), palette)
    };
    PLAIN_COLORS[..PLAIN_COLORS.len() - 1].iter().map(build_tile).collect()
}

/// Selects one of `tiles` by `name`, so that neighboring surfaces usually differ.
pub(super) fn select_plain_tile(tiles: &[Picture], name: Name) -> Picture {
    tiles[name.as_str().bytes().map(usize::from).sum::<usize>() % tiles.len()].clone()
}

pub(super) fn build_plain_sky(palette: &Palette) -> Picture {
    let index = find_nearest(&palette.colors, PLAIN_COLORS[PLAIN_COLORS.len() - 1]);
    Picture::new(256, vec![Some(index); 256 * 128], palette)
}
