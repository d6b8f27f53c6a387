//! Writes WAD files.

use super::directory::HEADER_SIZE;
use super::resources::FLAT_SIDE;
use crate::doom::{Map, Name, Palette};

/// Whether a WAD is complete.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WadKind {
    /// A game's WAD, with all graphics.
    Iwad,
    /// A WAD that extends an IWAD.
    Pwad,
}

/// Collects maps and graphics for a WAD file. Images are functions from a column and a row to a palette index, and
/// have at most 256 rows.
#[derive(Clone, Debug, Default)]
pub struct WadWriter {
    /// The lumps so far, in directory order. [`WadWriter::to_bytes`] appends the graphics.
    pub lumps: Vec<(Name, Vec<u8>)>,
    /// Each texture is one patch of the same name.
    patches: Vec<(Name, Vec<u8>)>,
    flats: Vec<(Name, Vec<u8>)>,
    sprites: Vec<(Name, Vec<u8>)>,
}

impl WadWriter {
    /// Appends a lump.
    pub fn add_lump(&mut self, name: &str, bytes: impl Into<Vec<u8>>) {
        self.lumps.push((Name::new(name), bytes.into()));
    }

    /// Adds `PLAYPAL` and `COLORMAP`.
    pub fn add_palette(&mut self, palette: &Palette) {
        self.add_lump("PLAYPAL", palette.colors.as_flattened());
        self.add_lump("COLORMAP", palette.colormaps.as_flattened());
    }

    /// Adds a wall texture.
    pub fn add_texture(&mut self, name: &str, size: [u16; 2], get_index: impl FnMut(u32, u32) -> Option<u8>) {
        self.patches.push((Name::new(name), encode_picture(size, [0; 2], get_index)));
    }

    /// Adds a flat of 64x64 texels.
    pub fn add_flat(&mut self, name: &str, mut get_index: impl FnMut(u32, u32) -> u8) {
        let side = FLAT_SIDE as u32;
        self.flats.push((
            Name::new(name),
            (0..side * side).map(|texel| get_index(texel % side, texel / side)).collect(),
        ));
    }

    /// Adds a sprite lump, such as `BKEYA0`. See [`Picture::offset`](crate::doom::Picture::offset) for `offset`.
    pub fn add_sprite(
        &mut self,
        name: &str,
        size: [u16; 2],
        offset: [i16; 2],
        get_index: impl FnMut(u32, u32) -> Option<u8>,
    ) {
        self.sprites.push((Name::new(name), encode_picture(size, offset, get_index)));
    }

    /// Adds `map` in Doom's binary format, which truncates every number to 16 bits. The BSP is not written; the
    /// reader builds one.
    pub fn add_map(&mut self, map: &Map) {
        self.lumps.push((map.name, Vec::new()));
        self.add_records("THINGS", &map.things, |thing| {
            let [x, y] = thing.position.to_array();
            encode_numbers([x, y, thing.angle, thing.type_number.into(), thing.flags.into()])
        });
        self.add_records("LINEDEFS", &map.linedefs, |linedef| {
            let ([start, end], back) = (linedef.vertices, linedef.back.unwrap_or(u16::MAX.into()));
            let [flags, special, tag] = [linedef.flags, linedef.special, linedef.tag].map(usize::from);
            encode_numbers([start, end, flags, special, tag, linedef.front, back].map(|number| number as f64))
        });
        self.add_records("SIDEDEFS", &map.sidedefs, |sidedef| {
            let names =
                [sidedef.upper, sidedef.lower, sidedef.middle].map(|name| name.unwrap_or(Name::new("-")));
            [
                encode_numbers(sidedef.offset.to_array()),
                encode_names(names),
                encode_numbers([sidedef.sector as f64]),
            ]
            .concat()
        });
        self.add_records("VERTEXES", &map.vertices, |vertex| encode_numbers(vertex.to_array()));
        self.add_records("SECTORS", &map.sectors, |sector| {
            let heights = encode_numbers([sector.floor_height, sector.ceiling_height]);
            let properties = encode_numbers([sector.light_level.into(), sector.special, sector.tag]);
            [heights, encode_names([sector.floor_flat, sector.ceiling_flat]), properties].concat()
        });
    }

    /// Returns the file.
    pub fn to_bytes(&self, kind: WadKind) -> Vec<u8> {
        let mut file = Self { lumps: self.lumps.clone(), ..Self::default() };
        file.add_texture_definitions(&self.patches);
        for (prefix, lumps) in [("P", &self.patches), ("F", &self.flats), ("S", &self.sprites)] {
            file.add_lump(&format!("{prefix}_START"), []);
            file.lumps.extend_from_slice(lumps);
            file.add_lump(&format!("{prefix}_END"), []);
        }
        let (mut data, mut directory) = (Vec::new(), Vec::new());
        for (name, bytes) in &file.lumps {
            directory.extend(encode_offsets([HEADER_SIZE + data.len(), bytes.len()]));
            directory.extend(encode_names([*name]));
            data.extend(bytes);
        }
        let signature = if kind == WadKind::Iwad { b"IWAD" } else { b"PWAD" };
        [signature.to_vec(), encode_offsets([file.lumps.len(), HEADER_SIZE + data.len()]), data, directory]
            .concat()
    }

    fn add_records<T>(&mut self, name: &str, records: &[T], encode_record: impl Fn(&T) -> Vec<u8>) {
        self.add_lump(name, Vec::from_iter(records.iter().flat_map(encode_record)));
    }

    fn add_texture_definitions(&mut self, patches: &[(Name, Vec<u8>)]) {
        const DEFINITION_SIZE: usize = 32;
        let Some((_, first_patch)) = patches.first() else { return };
        let encode_definition = |name: Name, patch: &[u8], index: usize| {
            let (size, placement) =
                (patch[..4].to_vec(), encode_numbers([0, 0, 1, 0, 0, index as u16, 0, 0]));
            [encode_names([name]), vec![0; 4], size, placement].concat()
        };
        // Doom never draws the first texture.
        let mut definitions = encode_definition(Name::new("AANULL"), first_patch, 0);
        for (index, (name, patch)) in patches.iter().enumerate() {
            definitions.extend(encode_definition(*name, patch, index));
        }
        let count = patches.len() + 1;
        let offsets = (0..count).map(|index| 4 * (count + 1) + DEFINITION_SIZE * index);
        self.add_lump("TEXTURE1", [encode_offsets([count]), encode_offsets(offsets), definitions].concat());
        let names = encode_names(patches.iter().map(|(name, _)| *name));
        self.add_lump("PNAMES", [encode_offsets([patches.len()]), names].concat());
    }
}

/// Encodes signed or unsigned 16-bit numbers.
fn encode_numbers(numbers: impl IntoIterator<Item = impl Into<f64>>) -> Vec<u8> {
    numbers.into_iter().flat_map(|number| (number.into() as i32 as u16).to_le_bytes()).collect()
}

fn encode_offsets(offsets: impl IntoIterator<Item = usize>) -> Vec<u8> {
    offsets.into_iter().flat_map(|offset| (offset as u32).to_le_bytes()).collect()
}

fn encode_names(names: impl IntoIterator<Item = Name>) -> Vec<u8> {
    names.into_iter().flat_map(|name| format!("{name:\0<8}").into_bytes()).collect()
}

fn encode_picture(
    size: [u16; 2],
    offset: [i16; 2],
    mut get_index: impl FnMut(u32, u32) -> Option<u8>,
) -> Vec<u8> {
    const MAX_POST_LENGTH: usize = 128;
    let [width, height] = size.map(u32::from);
    assert!(height <= 256, "height is {height}, expected at most 256");
    let (mut header, mut posts) = ([encode_numbers(size), encode_numbers(offset)].concat(), Vec::new());
    for x in 0..width {
        header.extend(encode_offsets([8 + 4 * width as usize + posts.len()]));
        let column = Vec::from_iter((0..height).map(|y| (y as u8, get_index(x, y))));
        let runs = column.chunk_by(|a, b| a.1.is_some() == b.1.is_some()).filter(|run| run[0].1.is_some());
        for post in runs.flat_map(|run| run.chunks(MAX_POST_LENGTH)).filter(|post| post[0].0 < u8::MAX) {
            posts.extend([post[0].0, post.len() as u8, 0]);
            posts.extend(post.iter().filter_map(|(_, index)| *index).chain([0]));
        }
        posts.push(u8::MAX);
    }
    [header, posts].concat()
}
