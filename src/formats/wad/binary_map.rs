//! Maps in the binary formats of Doom and Hexen.

use glam::DVec2;

use super::directory::{read_i16, read_u16};
use super::hexen::{self, Action};
use super::map::{DecodedMap, NO_SIDEDEF, parse_texture_name};
use super::map_lumps::MapLumps;
use crate::doom::{Linedef, Name, Sector, Sidedef, Thing};
use crate::formats::Diagnostic;

pub(super) fn decode_map(lumps: &MapLumps) -> Result<DecodedMap, Diagnostic> {
    let mut decoded = DecodedMap::default();
    decoded.map.vertices = lumps.decode_records("VERTEXES", |record: &[u8; 4]| read_point(record, 0))?;
    decoded.map.sidedefs = lumps.decode_records("SIDEDEFS", decode_sidedef)?;
    decoded.map.sectors = lumps.decode_records("SECTORS", decode_sector)?;
    if lumps.find_lump("BEHAVIOR").is_none() {
        decoded.map.things = lumps.decode_records("THINGS", decode_thing)?;
        decoded.map.linedefs = lumps.decode_records("LINEDEFS", decode_linedef)?;
        return Ok(decoded);
    }
    let things = lumps.decode_records("THINGS", decode_hexen_thing)?;
    let linedefs = lumps.decode_records("LINEDEFS", decode_hexen_linedef)?;
    let (thing_ids, actions);
    ((decoded.map.things, thing_ids), (decoded.map.linedefs, actions)) =
        (things.into_iter().unzip(), linedefs.into_iter().unzip());
    decoded.extensions = Some(hexen::Extensions { thing_ids, actions });
    Ok(decoded)
}

pub(super) fn read_point(record: &[u8], offset: usize) -> DVec2 {
    DVec2::new(read_i16(record, offset).into(), read_i16(record, offset + 2).into())
}

fn decode_sidedef(record: &[u8; 30]) -> Sidedef {
    let [upper, lower, middle] = [4, 12, 20].map(|offset| parse_texture_name(&record[offset..]));
    Sidedef { offset: read_point(record, 0), upper, lower, middle, sector: read_u16(record, 28).into() }
}

fn decode_sector(record: &[u8; 26]) -> Sector {
    Sector {
        floor_height: read_i16(record, 0).into(),
        ceiling_height: read_i16(record, 2).into(),
        floor_flat: Name::from_bytes(&record[4..]),
        ceiling_flat: Name::from_bytes(&record[12..]),
        light_level: read_i16(record, 20).clamp(0, 255) as u8,
        special: read_u16(record, 22),
        tag: read_u16(record, 24),
    }
}

fn decode_thing(record: &[u8; 10]) -> Thing {
    Thing {
        position: read_point(record, 0),
        angle: read_i16(record, 4).into(),
        type_number: read_u16(record, 6),
        flags: read_u16(record, 8),
    }
}

/// Also returns the thing's ID.
fn decode_hexen_thing(record: &[u8; 20]) -> (Thing, u16) {
    const SINGLE_PLAYER: u16 = 0x100;
    let flags = read_u16(record, 12);
    let thing = Thing {
        position: read_point(record, 2),
        angle: read_i16(record, 8).into(),
        type_number: read_u16(record, 10),
        flags: flags & Thing::MEDIUM_SKILL
            | if flags & SINGLE_PLAYER == 0 { Thing::MULTIPLAYER_ONLY } else { 0 },
    };
    (thing, read_u16(record, 0))
}

/// Both formats start with the vertices and the flags, and end with the sidedefs.
fn decode_shared_linedef_fields(record: &[u8]) -> Linedef {
    let [front, back] =
        [4, 2].map(|size| Some(read_u16(record, record.len() - size)).filter(|&index| index != u16::MAX));
    Linedef {
        vertices: [0, 2].map(|offset| read_u16(record, offset).into()),
        flags: read_u16(record, 4),
        front: front.map_or(NO_SIDEDEF, usize::from),
        back: back.map(usize::from),
        ..Linedef::default()
    }
}

fn decode_linedef(record: &[u8; 14]) -> Linedef {
    Linedef { special: read_u16(record, 6), tag: read_u16(record, 8), ..decode_shared_linedef_fields(record) }
}

fn decode_hexen_linedef(record: &[u8; 16]) -> (Linedef, Action) {
    const REPEATABLE: u16 = 0x200;
    let linedef = decode_shared_linedef_fields(record);
    // 0 is crossing, 1 using, 3 and 7 shooting, 4 pushing, and 6 using without blocking the lines behind.
    let activation = linedef.flags >> 10 & 7;
    let action = Action {
        special: record[6].into(),
        arguments: std::array::from_fn(|index| record[7 + index].into()),
        is_crossed: activation == 0,
        is_used: matches!(activation, 1 | 3 | 4 | 6 | 7),
        is_repeatable: linedef.has_flag(REPEATABLE),
    };
    (Linedef { flags: linedef.flags & (REPEATABLE - 1), ..linedef }, action)
}
