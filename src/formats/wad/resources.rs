//! Finds a WAD's graphics by name.

use std::collections::HashMap;
use std::sync::Arc;

use super::directory::{read_i16, read_u16, read_u32};
use crate::doom::{Lump, Name, WadFile};
use crate::formats::{Diagnostic, limits};

pub(super) const FLAT_SIDE: usize = 64;

/// An entry of `TEXTURE1` or `TEXTURE2`.
pub(super) struct TextureDefinition<'a> {
    pub lump: &'a Lump,
    pub size: [usize; 2],
    /// Each has an x and a y offset and an index into `patch_names`.
    pub patches: &'a [[u8; 10]],
    /// The `PNAMES` of the same file, or else of the IWAD.
    pub patch_names: &'a [[u8; 8]],
}

/// The namespaces of a WAD. In each, the last lump of a name wins. As in ZDoom, a PWAD's texture definitions add to
/// the IWAD's, since many PWADs list only their own.
#[derive(Default)]
pub(super) struct Resources<'a> {
    /// The lumps that are neither flats nor sprites.
    lumps: HashMap<Name, &'a Lump>,
    flats: HashMap<Name, &'a Lump>,
    sprite_lumps: HashMap<Name, &'a Lump>,
    /// The front view of each sprite frame, and whether it must be mirrored.
    pub sprites: HashMap<Name, (&'a Lump, bool)>,
    pub textures: HashMap<Name, TextureDefinition<'a>>,
    /// The flats of each file in directory order.
    pub flat_orders: Vec<Vec<Name>>,
    /// The textures of each file in definition order.
    pub texture_orders: Vec<Vec<Name>>,
    /// The first texture of `TEXTURE1`. Doom takes its index, 0, to mean none.
    pub null_texture: Option<Name>,
}

#[derive(Clone, Copy)]
enum Namespace {
    Global,
    Flats,
    Sprites,
}

impl<'a> Resources<'a> {
    pub(super) fn new(lumps: &'a [Lump]) -> Result<Self, Diagnostic> {
        let mut resources = Self::default();
        for file_lumps in lumps.chunk_by(|a, b| Arc::ptr_eq(&a.file, &b.file)) {
            resources.add_lumps(file_lumps);
            resources.add_textures(&file_lumps[0].file)?;
        }
        Ok(resources)
    }

    pub(super) fn find_lump(&self, name: &str) -> Option<&'a Lump> {
        self.lumps.get(&Name::new(name)).copied()
    }

    pub(super) fn find_flat(&self, name: Name) -> Option<&'a Lump> {
        self.flats.get(&name).copied()
    }

    /// Some textures use a sprite as a patch.
    pub(super) fn find_patch(&self, name: Name) -> Option<&'a Lump> {
        self.lumps.get(&name).or(self.sprite_lumps.get(&name)).copied()
    }

    /// Whether a wall texture or a flat has this name.
    pub(super) fn has_image(&self, name: Name) -> bool {
        self.textures.contains_key(&name) || self.find_flat(name).is_some()
    }

    fn add_lumps(&mut self, lumps: &'a [Lump]) {
        let (mut namespace, mut flat_order) = (Namespace::Global, Vec::new());
        for lump in lumps {
            match (lump.name.as_str(), namespace) {
                ("F_START" | "FF_START", _) => namespace = Namespace::Flats,
                ("S_START" | "SS_START", _) => namespace = Namespace::Sprites,
                ("F_END" | "FF_END" | "S_END" | "SS_END", _) => namespace = Namespace::Global,
                _ if lump.range.is_empty() => {}
                (_, Namespace::Global) => {
                    self.lumps.insert(lump.name, lump);
                    // Old PWADs have no start marker before their flats.
                    if lump.range.len() == FLAT_SIDE * FLAT_SIDE {
                        self.flats.insert(lump.name, lump);
                    }
                }
                (_, Namespace::Sprites) => self.add_sprite(lump),
                (_, Namespace::Flats) => {
                    self.flats.insert(lump.name, lump);
                    flat_order.push(lump.name);
                }
            }
        }
        self.flat_orders.push(flat_order);
    }

    /// A name has four letters, then a frame and a rotation, and optionally a second, mirrored pair.
    fn add_sprite(&mut self, lump: &'a Lump) {
        self.sprite_lumps.insert(lump.name, lump);
        let Some((sprite, views)) = lump.name.as_str().as_bytes().split_at_checked(4) else { return };
        for (index, &[frame, rotation]) in views.as_chunks().0.iter().enumerate() {
            if matches!(rotation, b'0' | b'1') {
                self.sprites.insert(Name::from_bytes(&[sprite, &[frame]].concat()), (lump, index == 1));
            }
        }
    }

    /// Adds the definitions of `file`, whose lumps were added last. Within a file, the first of a name wins.
    fn add_textures(&mut self, file: &Arc<WadFile>) -> Result<(), Diagnostic> {
        let names_bytes = self.find_lump("PNAMES").and_then(|lump| lump.bytes().get(4..));
        let (patch_names, mut definitions) = (names_bytes.unwrap_or_default().as_chunks().0, Vec::new());
        for name in ["TEXTURE1", "TEXTURE2"] {
            let Some(lump) = self.find_lump(name).filter(|lump| Arc::ptr_eq(&lump.file, file)) else {
                continue;
            };
            definitions.extend(parse_texture_definitions(lump, patch_names)?);
            if name == "TEXTURE1" {
                self.null_texture = definitions.first().map(|(name, _)| *name);
            }
        }
        self.texture_orders.push(definitions.iter().map(|(name, _)| *name).collect());
        self.textures.extend(definitions.into_iter().rev());
        Ok(())
    }
}

fn parse_texture_definitions<'a>(
    lump: &'a Lump,
    patch_names: &'a [[u8; 8]],
) -> Result<Vec<(Name, TextureDefinition<'a>)>, Diagnostic> {
    let count = read_u32(lump.read_record::<4>("the texture count", 0)?, 0) as usize;
    let offsets = lump.read_records::<4>("the offset table", 4, count)?;
    limits::WAD_LUMPS.check(count).map_err(|error| lump.build_error(error.message()))?;
    let parse_definition = |(index, offset): (usize, &[u8; 4])| {
        let offset = read_u32(offset, 0) as usize;
        let header = lump.read_record::<22>(format_args!("texture {index}"), offset)?;
        let (name, patch_count) = (Name::from_bytes(header), read_u16(header, 20).into());
        let patches =
            lump.read_records(format_args!("texture {name}"), offset + header.len(), patch_count)?;
        let size = [12, 14].map(|offset| read_i16(header, offset).max(0) as usize);
        Ok((name, TextureDefinition { lump, size, patches, patch_names }))
    };
    offsets.iter().enumerate().map(parse_definition).collect()
}
