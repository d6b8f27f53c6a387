//! Decodes patches, composed textures, flats and sprites.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use super::animations::ImageKind;
use super::directory::{read_i16, read_u16, read_u32};
use super::palette::ColorMatcher;
use super::resources::{FLAT_SIDE, Resources, TextureDefinition};
use crate::doom::{Lump, Name, Palette, Picture};
use crate::formats::{Diagnostic, decode_image, limits};

const PNG_SIGNATURE: &[u8] = b"\x89PNG";
/// Textures of doom.wad, each with a vertical patch offset that the original renderer ignores and that would leave
/// the last rows empty. ZDoom makes the same two exceptions.
const IGNORED_PATCH_OFFSETS: [(Name, i16); 2] = [(Name::new("SKY1"), -8), (Name::new("BIGDOOR7"), -4)];

/// A [`Picture`] without its colors.
struct IndexedImage {
    width: usize,
    indices: Vec<Option<u8>>,
    offset: [i16; 2],
}

/// Decoding returns `None` if the WAD lacks the image or all of its patches.
pub(super) struct PictureDecoder<'a> {
    resources: &'a Resources<'a>,
    palette: &'a Palette,
    color_matcher: ColorMatcher<'a>,
    /// `None` for a patch that the WAD lacks.
    patches: HashMap<Name, Option<Rc<IndexedImage>>>,
    /// The texels that have been allocated or drawn. Shared columns and patches make this unbounded by the size of
    /// the file.
    texel_count: usize,
}

impl<'a> PictureDecoder<'a> {
    pub(super) fn new(resources: &'a Resources<'a>, palette: &'a Palette) -> Self {
        let color_matcher = ColorMatcher::new(&palette.colors);
        Self { resources, palette, color_matcher, patches: HashMap::new(), texel_count: 0 }
    }

    /// Rejects too many large textures before any is composed.
    pub(super) fn check_texture_sizes(&self, names: &BTreeSet<Name>) -> Result<(), Diagnostic> {
        let mut texel_count = 0;
        for definition in names.iter().filter_map(|name| self.resources.textures.get(name)) {
            texel_count += definition.size[0] * definition.size[1];
            limits::MAP_TEXELS
                .check(texel_count)
                .map_err(|error| definition.lump.build_error(error.message()))?;
        }
        Ok(())
    }

    /// Prefers an image of `kind`. ZDoom maps also use flats on walls, textures on floors, and single patches.
    pub(super) fn decode_surface(
        &mut self,
        name: Name,
        kind: ImageKind,
    ) -> Result<Option<Picture>, Diagnostic> {
        let image = match (self.resources.textures.get(&name), self.resources.find_flat(name), kind) {
            (Some(definition), None, _) | (Some(definition), _, ImageKind::Texture) => {
                self.compose_texture(name, definition)?
            }
            (_, Some(lump), _) => Some(self.decode_flat(lump)?),
            (None, None, _) => {
                let lump = self.resources.find_patch(name).filter(|lump| is_image(lump.bytes()));
                lump.map(|lump| self.decode_image(lump)).transpose()?
            }
        };
        Ok(image.map(|image| self.colorize_image(image)))
    }

    pub(super) fn decode_sprite(&mut self, name: Name) -> Result<Option<Picture>, Diagnostic> {
        let Some(&(lump, is_mirrored)) = self.resources.sprites.get(&name) else { return Ok(None) };
        let mut image = self.decode_image(lump)?;
        if is_mirrored {
            image.indices.chunks_mut(image.width).for_each(<[_]>::reverse);
        }
        Ok(Some(self.colorize_image(image)))
    }

    fn colorize_image(&self, image: IndexedImage) -> Picture {
        Picture { offset: image.offset, ..Picture::new(image.width, image.indices, self.palette) }
    }

    fn count_texels(&mut self, lump: &Lump, count: usize) -> Result<(), Diagnostic> {
        self.texel_count += count;
        limits::MAP_TEXELS.check(self.texel_count).map_err(|error| lump.build_error(error.message()))
    }

    /// Returns a transparent image. `lump` defines it under `name`.
    fn allocate_image(
        &mut self,
        lump: &Lump,
        name: Name,
        size: [usize; 2],
    ) -> Result<IndexedImage, Diagnostic> {
        let [width, height] = size;
        if size.contains(&0) {
            return Err(
                lump.build_error(format!("the size of {name} is {width}x{height}, expected at least 1x1"))
            );
        }
        limits::IMAGE_SIDE.check(width.max(height)).map_err(|error| lump.build_error(error.message()))?;
        self.count_texels(lump, width * height)?;
        Ok(IndexedImage { width, indices: vec![None; width * height], offset: [0; 2] })
    }

    fn compose_texture(
        &mut self,
        name: Name,
        definition: &TextureDefinition,
    ) -> Result<Option<IndexedImage>, Diagnostic> {
        if definition.patch_names.is_empty() {
            return Ok(None);
        }
        let mut image = self.allocate_image(definition.lump, name, definition.size)?;
        let mut has_patch = definition.patches.is_empty();
        for record in definition.patches {
            let (index, count) = (usize::from(read_u16(record, 4)), definition.patch_names.len());
            let patch_name = definition.patch_names.get(index).ok_or_else(|| {
                let message =
                    format!("texture {name} has patch {index}, expected a PNAMES index below {count}");
                definition.lump.build_error(message)
            })?;
            let patch = self.load_patch(Name::from_bytes(patch_name))?;
            // The lookup of a missing patch counts as a small patch.
            self.count_texels(definition.lump, patch.as_ref().map_or(64, |patch| patch.indices.len()))?;
            let Some(patch) = patch else { continue };
            let [left, top] = [0, 2].map(|offset| read_i16(record, offset));
            let top = if IGNORED_PATCH_OFFSETS.contains(&(name, top)) { 0 } else { top };
            image.draw_patch(&patch, [left.into(), top.into()]);
            has_patch = true;
        }
        Ok(has_patch.then_some(image))
    }

    fn load_patch(&mut self, name: Name) -> Result<Option<Rc<IndexedImage>>, Diagnostic> {
        if !self.patches.contains_key(&name) {
            let patch = self.resources.find_patch(name).map(|lump| self.decode_image(lump)).transpose()?;
            self.patches.insert(name, patch.map(Rc::new));
        }
        Ok(self.patches[&name].clone())
    }

    pub(super) fn list_missing_patches(&self) -> BTreeSet<Name> {
        self.patches.iter().filter(|(_, patch)| patch.is_none()).map(|(name, _)| *name).collect()
    }

    fn decode_flat(&mut self, lump: &Lump) -> Result<IndexedImage, Diagnostic> {
        if lump.bytes().starts_with(PNG_SIGNATURE) {
            return self.decode_png(lump);
        }
        // Source ports have larger square flats, and Heretic has flats with extra rows.
        let side = lump.range.len().isqrt();
        let width = if side.is_power_of_two() && side * side == lump.range.len() { side } else { FLAT_SIDE };
        let indices = lump.read_records::<1>("the flat", 0, width * width)?;
        self.count_texels(lump, indices.len())?;
        Ok(IndexedImage {
            width,
            indices: indices.iter().map(|&[index]| Some(index)).collect(),
            offset: [0; 2],
        })
    }

    /// Decodes a patch or a sprite.
    fn decode_image(&mut self, lump: &Lump) -> Result<IndexedImage, Diagnostic> {
        if lump.bytes().starts_with(PNG_SIGNATURE) {
            return self.decode_png(lump);
        }
        let header = lump.read_record::<8>("the picture header", 0)?;
        let size = [0, 2].map(|offset| usize::from(read_u16(header, offset)));
        let column_offsets = lump.read_records::<4>("the column table", header.len(), size[0])?;
        let mut image = self.allocate_image(lump, lump.name, size)?;
        for (x, offset) in column_offsets.iter().enumerate() {
            self.decode_column(lump, read_u32(offset, 0) as usize, &mut image, x)?;
        }
        Ok(IndexedImage { offset: [4, 6].map(|offset| read_i16(header, offset)), ..image })
    }

    /// A column is a list of posts, each with a top row, a length and padded indices. A top of 255 ends it.
    fn decode_column(
        &mut self,
        lump: &Lump,
        mut offset: usize,
        image: &mut IndexedImage,
        x: usize,
    ) -> Result<(), Diagnostic> {
        let mut previous_top = None;
        while lump.read_record(format_args!("column {x}"), offset)? != &[u8::MAX] {
            let [top, length] = lump.read_record(format_args!("column {x}"), offset)?.map(usize::from);
            let indices = lump.read_records::<1>(format_args!("column {x}"), offset + 3, length)?;
            // In a patch of more than 254 rows, a top that does not increase is relative to the previous one.
            let top = top + previous_top.filter(|&previous| top <= previous).unwrap_or(0);
            let texels =
                image.indices.iter_mut().skip(top.saturating_mul(image.width)).skip(x).step_by(image.width);
            texels.zip(indices).for_each(|(texel, &[index])| *texel = Some(index));
            self.count_texels(lump, length + 1)?;
            (previous_top, offset) = (Some(top), offset + length + 4);
        }
        Ok(())
    }

    /// Converts the image to the palette. A `grAb` chunk holds a sprite's offset.
    fn decode_png(&mut self, lump: &Lump) -> Result<IndexedImage, Diagnostic> {
        let path = lump.file.path.join(lump.name.as_str());
        let colors = decode_image(lump.bytes(), &path)?.into_rgba8();
        let mut image = self.allocate_image(
            lump,
            lump.name,
            [colors.width(), colors.height()].map(|side| side as usize),
        )?;
        for (texel, color) in image.indices.iter_mut().zip(colors.pixels()) {
            *texel = self.color_matcher.match_texel(*color);
        }
        let chunk = memchr::memmem::find(lump.bytes(), b"\0\0\0\x08grAb");
        if let Some(data) = chunk.and_then(|start| lump.bytes().get(start + 8..start + 16)) {
            image.offset = [2, 6].map(|offset| read_i16(data, offset).swap_bytes());
        }
        Ok(image)
    }
}

/// Whether `bytes` is a PNG, or has a picture header whose first column follows the column table.
fn is_image(bytes: &[u8]) -> bool {
    let has_first_column = |header: &[u8; 12]| {
        (8 + 4 * usize::from(read_u16(header, 0))..bytes.len()).contains(&(read_u32(header, 8) as usize))
    };
    bytes.starts_with(PNG_SIGNATURE) || bytes.first_chunk().is_some_and(has_first_column)
}

impl IndexedImage {
    /// Draws the opaque texels of `patch`, clipped, with its top left corner at `left` and `top`.
    fn draw_patch(&mut self, patch: &Self, [left, top]: [isize; 2]) {
        let clamp = |offset: isize| offset.max(0).unsigned_abs();
        let rows = self.indices.chunks_mut(self.width).skip(clamp(top));
        for (row, patch_row) in rows.zip(patch.indices.chunks(patch.width).skip(clamp(-top))) {
            for (texel, index) in row.iter_mut().skip(clamp(left)).zip(patch_row.iter().skip(clamp(-left))) {
                *texel = index.or(*texel);
            }
        }
    }
}
