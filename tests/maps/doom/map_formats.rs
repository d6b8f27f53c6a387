//! The same map in Doom's format, with extended nodes, in Hexen's format and in UDMF.

use glam::DVec2;
use rayscope::doom::{Linedef, Map, Name, Side};
use rayscope::formats::wad::{WadKind, WadWriter};

use super::fixtures::*;
use crate::common::wad::{create_wad, open_wad, read_first_map, try_open_wad};

/// [`create_two_rooms`], with a blue door's action on the shared linedef.
pub const TEXTMAP: &str = r#"// Two rooms
namespace = "zdoom";
thing { x = 64.0; y = 0x40; angle = 90; type = 1; skill3 = true; single = true; comment = "a \" }; b"; }
vertex { x = 0; y = 0; } vertex { x = 0; y = 128; } vertex { x = 128; y = 128; }
vertex { x = 128; y = 0; } vertex { x = 256; y = 1.28e2; } vertex { x = +256; y = 0; }
linedef { v1 = 0; v2 = 1; sidefront = 0; blocking = true; }
linedef { v1 = 1; v2 = 2; sidefront = 0; blocking = true; sideback = -1; }
linedef { v1 = 2; v2 = 3; sidefront = 1; sideback = 2; twosided = true; blocking = false;
          special = 13; arg3 = 130; playeruse = true; arg2 = 150; repeatspecial = true; }
linedef { v1 = 3; v2 = 0; sidefront = 0; blocking = true; }
linedef { v1 = 2; v2 = 4; sidefront = 3; blocking = true; }
linedef { v1 = 4; v2 = 5; sidefront = 3; blocking = true; }
linedef { v1 = 5; v2 = 3; sidefront = 3; blocking = true; }
sidedef { sector = 0; texturemiddle = "WALL"; }
sidedef { sector = 0; texturetop = "WALL"; texturebottom = "WALL"; texturemiddle = "-"; }
sidedef { sector = 1; texturetop = "WALL"; texturebottom = "WALL"; }
sidedef /* east */ { sector = 1; texturemiddle = "wall"; }
sector { heightceiling = 128; texturefloor = "FLOOR"; textureceiling = "CEILING"; lightlevel = 300; }
sector { heightfloor = 16; heightceiling = 96; texturefloor = "FLOOR"; textureceiling = "CEILING"; lightlevel = 255; }
"#;

pub fn create_udmf_wad(text: &str) -> WadWriter {
    let mut wad = create_wad(&create_two_rooms("MAP01"));
    wad.lumps.splice(1..6, [(Name::new("TEXTMAP"), text.into()), (Name::new("ENDMAP"), Vec::new())]);
    wad
}

/// The same map as [`TEXTMAP`].
pub fn create_hexen_wad() -> WadWriter {
    let map = create_two_rooms("MAP01");
    let mut wad = create_wad(&map);
    insert_map_lump(&mut wad, "BEHAVIOR", *b"ACS\0");
    *edit_lump(&mut wad, "THINGS") = encode_words(&[0, 64, 64, 0, 90, 1, 0x107, 0, 0, 0]);
    let encode_linedef = |linedef: &Linedef| {
        let ([start, end], front) = (linedef.vertices.map(|index| index as i32), linedef.front as i32);
        match linedef.back {
            Some(back) => encode_words(&[start, end, 0x604, 13, 150 << 8, 130, front, back as i32]),
            None => encode_words(&[start, end, 1, 0, 0, 0, front, -1]),
        }
    };
    *edit_lump(&mut wad, "LINEDEFS") = map.map.linedefs.iter().flat_map(encode_linedef).collect();
    wad
}

#[track_caller]
fn assert_two_rooms(map: &Map, door_special: u16) {
    let mut expected = create_two_rooms("MAP01").map;
    expected.linedefs[2].special = door_special;
    let describe_linedefs = |map: &Map| {
        Vec::from_iter(map.linedefs.iter().map(|linedef| {
            let sides =
                [Side::Front, Side::Back].map(|side| Some(map.sidedefs[linedef.get_sidedef(side)?].clone()));
            (map.get_endpoints(linedef), linedef.flags, linedef.special, sides)
        }))
    };
    assert_eq!(describe_linedefs(map), describe_linedefs(&expected));
    assert_eq!(map.sectors, expected.sectors);
    assert_eq!(map.player_start(), (DVec2::splat(64.0), 90.0));
    assert_eq!([127.0, 129.0].map(|x| map.find_sector(DVec2::new(x, 64.0))), [0, 1]);
}

#[test]
fn stored_nodes_are_used() {
    let map = read_first_map(&create_wad_with_nodes());
    assert_two_rooms(&map, 0);
    assert_eq!(map.nodes[0].direction, DVec2::new(0.0, 77.0));
}

#[test]
fn extended_and_empty_nodes_are_rebuilt() {
    for (lump, signature) in
        [("NODES", "XNOD"), ("NODES", "ZNOD"), ("NODES", "xNd4"), ("SSECTORS", "ZGL3"), ("SEGS", "")]
    {
        let mut wad = create_wad_with_nodes();
        *edit_lump(&mut wad, lump) = signature.repeat(20).into();
        assert_two_rooms(&read_first_map(&wad), 0);
    }
}

#[test]
fn hexen_map_equals_doom_map() {
    assert_two_rooms(&read_first_map(&create_hexen_wad()), 26);
}

#[test]
fn udmf_map_equals_doom_map() {
    let variants = [
        TEXTMAP.into(),
        TEXTMAP.replace('\n', "\r"),
        TEXTMAP.replace(' ', ""),
        TEXTMAP.replace("0x40", "64").to_uppercase(),
    ];
    for text in variants {
        assert_two_rooms(&read_first_map(&create_udmf_wad(&text)), 26);
    }
    assert_two_rooms(&read_first_map(&create_udmf_wad(&TEXTMAP.replace("zdoom", "Doom"))), 13);
}

#[test]
fn teleport_to_thing_id_gets_sector_tag() {
    let text = TEXTMAP.replace("special = 13; arg3 = 130; playeruse", "special = 70; arg0 = 5; playercross");
    let map = read_first_map(&create_udmf_wad(&(text + "thing { id = 5; type = 14; x = 200; y = 64; }")));
    assert_eq!((map.linedefs[2].special, map.linedefs[2].tag), (97, map.sectors[1].tag));
    assert_ne!(map.sectors[0].tag, map.sectors[1].tag);
}

/// The expected types are those that ZDoom's `xlat/base.txt` translates to each action.
#[test]
fn action_becomes_equivalent_line_type() {
    for (action, expected) in [
        ("13; arg3 = 132; playeruse", 33),
        ("13; arg2 = 150; arg3 = 6; playeruse", 27),
        ("13; arg2 = 150; playeruse", 1),
        ("13; arg3 = 100; playeruse", 31),
        ("202; arg3 = 34; playeruse", 1),
        ("202; arg0 = 7; arg2 = 129; arg4 = 130; playeruse", 32),
        ("202; arg0 = 7; arg2 = 1; playercross", 86),
        ("202; arg0 = 7; arg2 = 2; playercross", 76),
        ("202; arg0 = 7; arg2 = 3; playeruse", 42),
        ("11; arg0 = 7; impact", 61),
        ("71; arg2 = 7; playercross", 97),
        ("238; arg0 = 7; playeruse", 64),
    ] {
        let text = TEXTMAP.replace("arg2 = 150;", "").replace("13; arg3 = 130; playeruse", action);
        assert_eq!(read_first_map(&create_udmf_wad(&text)).linedefs[2].special, expected, "{action}");
    }
}

#[test]
fn unsupported_action_is_named_and_ignored() {
    let loaded = open_wad(&create_udmf_wad(&TEXTMAP.replace("special = 13", "special = 80")));
    assert_contains(&format_warnings(&loaded), "line actions are ignored: 80");
    assert_two_rooms(&loaded.doom.unwrap().map, 0);
}

#[test]
fn udmf_error_names_lump_and_line() {
    for (original, replacement, expected) in [
        ("y = 0x40;", "y = 0x40", "TEXTMAP:3:28: expected `;`"),
        ("y = 0x40", "y = NaN", "TEXTMAP:3:23: y is NaN, expected a number"),
        ("v2 = 4", "v2 = 6", "lump TEXTMAP of MAP01: linedef 4 has vertex 6"),
    ] {
        let bytes = create_udmf_wad(&TEXTMAP.replace(original, replacement)).to_bytes(WadKind::Iwad);
        assert_contains(&try_open_wad(&bytes).unwrap_err().0[0].format_summary(), expected);
    }
}
