//! Fixtures for the reader's tests. Lumps are encoded here, independently of `WadWriter`.

use rayscope::doom::{Name, Thing};
use rayscope::formats::wad::{MapBuilder, WadWriter};
use rayscope::formats::{Diagnostic, LoadedDocument};

use crate::common::wad::{create_rectangle, create_sector, create_wad};

/// Two rooms that meet at x = 128. Linedefs 0 to 3 bound the west one, and linedef 2 is shared.
pub fn create_two_rooms(name: &str) -> MapBuilder {
    let mut map = MapBuilder::new(name);
    map.add_sector(create_sector(0, 128), "WALL", &create_rectangle([0, 0], [128, 128]));
    map.add_sector(create_sector(16, 96), "WALL", &create_rectangle([128, 0], [256, 128]));
    map.add_thing(Thing::PLAYER_START, [64, 64], 90);
    map
}

/// [`create_two_rooms`] with the BSP lumps of Doom's format.
pub fn create_wad_with_nodes() -> WadWriter {
    let mut wad = create_wad(&create_two_rooms("MAP01"));
    let segs = [(0, 0), (1, 0), (2, 0), (3, 0), (2, 1), (4, 0), (5, 0), (6, 0)];
    insert_map_lump(
        &mut wad,
        "SEGS",
        encode_words(segs.map(|(linedef, side)| [0, 0, 0, linedef, side, 0]).as_flattened()),
    );
    insert_map_lump(&mut wad, "SSECTORS", encode_words(&[4, 0, 4, 4]));
    insert_map_lump(
        &mut wad,
        "NODES",
        encode_words(&[128, 0, 0, 77, 0, 0, 0, 0, 0, 0, 0, 0, 0x8001, 0x8000]),
    );
    wad
}

pub fn encode_words(words: &[i32]) -> Vec<u8> {
    words.iter().flat_map(|&word| (word as u16).to_le_bytes()).collect()
}

pub fn encode_name(name: &str, size: usize) -> Vec<u8> {
    format!("{name:\0<size$}").into_bytes()
}

/// A `TEXTURE1` lump with a null texture, and then the texture `WALL`. Each patch is an x, a y and an index.
pub fn encode_wall_definition([width, height]: [i32; 2], patches: &[[i32; 3]]) -> Vec<u8> {
    let null_texture = [encode_name("NULL", 8), encode_words(&[0, 0, 1, 1, 0, 0, 0])].concat();
    let header =
        [encode_name("WALL", 8), encode_words(&[0, 0, width, height, 0, 0, patches.len() as i32])].concat();
    let patches = patches.iter().flat_map(|&[x, y, index]| encode_words(&[x, y, index, 0, 0])).collect();
    [encode_words(&[2, 0, 12, 0, 34, 0]), null_texture, header, patches].concat()
}

/// A WAD with the two rooms, whose texture `WALL` has `definition` and the one patch `PATCH`.
pub fn create_wad_with_patch(definition: Vec<u8>, patch: Vec<u8>) -> WadWriter {
    let mut wad = WadWriter::default();
    wad.lumps = create_wad(&create_two_rooms("MAP01")).lumps;
    wad.add_lump("TEXTURE1", definition);
    wad.add_lump("PNAMES", [encode_words(&[1, 0]), encode_name("patch", 8)].concat());
    wad.add_lump("PATCH", patch);
    wad
}

/// A patch of one texel.
pub fn encode_texel_patch(index: u8) -> Vec<u8> {
    [encode_words(&[1, 1, 0, 0, 12, 0]), vec![0, 1, 0, index, 0, 255]].concat()
}

/// Inserts a lump into the first map, after `THINGS`.
pub fn insert_map_lump(wad: &mut WadWriter, name: &str, bytes: impl Into<Vec<u8>>) {
    wad.lumps.insert(2, (Name::new(name), bytes.into()));
}

pub fn edit_lump<'a>(wad: &'a mut WadWriter, name: &str) -> &'a mut Vec<u8> {
    &mut wad.lumps.iter_mut().find(|lump| lump.0.as_str() == name).unwrap().1
}

/// Sets the 16-bit word at `index` of the lump `name`.
pub fn set_word(wad: &mut WadWriter, name: &str, index: usize, value: u16) {
    edit_lump(wad, name)[2 * index..][..2].copy_from_slice(&value.to_le_bytes());
}

pub fn format_warnings(loaded: &LoadedDocument) -> String {
    Vec::from_iter(loaded.warnings.iter().map(Diagnostic::format_summary)).join("\n")
}

#[track_caller]
pub fn assert_contains(text: &str, expected: &str) {
    assert!(text.contains(expected), "expected {expected:?} in {text:?}");
}
