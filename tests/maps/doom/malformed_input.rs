//! Damaged WADs, random mutations and sizes above the limits.

use fastrand::Rng;
use glam::DVec2;
use rayscope::doom::Name;
use rayscope::formats::Document;
use rayscope::formats::wad::{WadKind, WadWriter};

use super::fixtures::*;
use super::map_formats::{TEXTMAP, create_hexen_wad, create_udmf_wad};
use crate::common::wad::{create_wad, open_wad, read_first_map, try_open_wad};

#[track_caller]
fn assert_bytes_rejected(bytes: &[u8], expected: &str) {
    let message = try_open_wad(bytes).expect_err(expected).to_string();
    assert_contains(&message, expected);
    assert_contains(&message, "test.wad");
}

#[track_caller]
fn assert_rejected(wad: &WadWriter, expected: &str) {
    assert_bytes_rejected(&wad.to_bytes(WadKind::Iwad), expected);
}

#[test]
fn damaged_directory_is_rejected() {
    let bytes = create_wad_with_nodes().to_bytes(WadKind::Iwad);
    assert_bytes_rejected(&bytes[..5], "expected a WAD header");
    assert_bytes_rejected(&bytes[..bytes.len() - 1], "truncated");
    assert_bytes_rejected(&[b"WAD2", &bytes[4..]].concat(), "Quake");
    assert_bytes_rejected(&[b"IWAD\0\0\0\x7f", &bytes[8..]].concat(), "exceed the limit");
    assert_rejected(&WadWriter::default(), "no map");
    let things_entry = bytes.windows(6).rposition(|name| name == b"THINGS").unwrap() - 8;
    for field_offset in [0, 4] {
        let mut bytes = bytes.clone();
        bytes[things_entry + field_offset..][..4].fill(0xff);
        assert_bytes_rejected(&bytes, "lump THINGS (directory entry 1) ends at byte");
    }
}

#[test]
fn truncated_wad_with_leading_directory_names_lump() {
    let bytes =
        [b"PWAD".into(), encode_words(&[1, 0, 12, 0, 28, 0, 10, 0]), encode_name("THINGS", 8), vec![0; 4]];
    assert_bytes_rejected(&bytes.concat(), "lump THINGS (directory entry 0) ends at byte 38");
}

#[test]
fn invalid_index_names_lump_and_record() {
    for (lump, word_index, value, expected) in [
        ("LINEDEFS", 8, 6, "linedef 1 has vertex 6, expected an index below 6"),
        ("LINEDEFS", 5, 99, "linedef 0 has sidedef 99"),
        ("LINEDEFS", 6, 99, "linedef 0 has sidedef 99"),
        ("SIDEDEFS", 14, 2, "sidedef 0 has sector 2"),
        ("SEGS", 3, 7, "seg 0 has linedef 7"),
        ("SSECTORS", 2, 5, "subsector 1 has seg 8"),
        ("NODES", 12, 1, "node 0 has child node 1"),
        ("NODES", 13, 0x8002, "node 0 has child subsector 2"),
        ("NODES", 12, 0, "node 0 is reached twice, expected a BSP tree without cycles"),
    ] {
        let mut wad = create_wad_with_nodes();
        set_word(&mut wad, lump, word_index, value);
        assert_rejected(&wad, &format!("lump {lump} of MAP01: {expected}"));
    }
}

#[test]
fn missing_or_short_lump_is_named() {
    let mut wad = create_wad_with_nodes();
    edit_lump(&mut wad, "PLAYPAL").truncate(700);
    assert_rejected(&wad, "lump PLAYPAL: the first palette ends at byte 768");
    wad.lumps.retain(|lump| lump.0.as_str() != "SECTORS");
    assert_rejected(&wad, "lump SECTORS of MAP01: the lump is missing");
}

#[test]
fn damaged_texture_names_lump() {
    let create_wad = |patch_index, patch: &[i32]| {
        create_wad_with_patch(encode_wall_definition([8, 8], &[[0, 0, patch_index]]), encode_words(patch))
    };
    assert_rejected(&create_wad(1, &[1]), "lump TEXTURE1: texture WALL has patch 1");
    assert_rejected(&create_wad(0, &[1]), "lump PATCH: the picture header");
    assert_rejected(&create_wad(0, &[1, 1, 0, 0, 99, 0]), "lump PATCH: column 0 ends at byte 100");
}

#[test]
fn oversized_images_and_deep_bsp_are_rejected() {
    let patch = [encode_words(&[1, 1, 0, 0, 12, 0]), vec![255]].concat();
    let wad = create_wad_with_patch(encode_wall_definition([16_000; 2], &[[0; 3]]), patch);
    assert_rejected(&wad, "lump TEXTURE1: 256000000 texels");

    let mut wad = create_wad_with_nodes();
    let chain =
        (0..2000).flat_map(|child| encode_words(&[0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, child, 0x8000]));
    edit_lump(&mut wad, "NODES").extend(chain);
    assert_rejected(&wad, "lump NODES of MAP01: 1025 nested nodes exceed the limit");
}

#[test]
fn sum_of_texture_sizes_is_limited() {
    let mut map = create_two_rooms("MAP01");
    map.edit_sidedef([0, 0], [0, 128]).middle = Some(Name::new("OTHER"));
    let mut wad = WadWriter::default();
    wad.lumps = create_wad(&map).lumps;
    let definitions = ["NULL", "WALL", "OTHER"]
        .map(|name| [encode_name(name, 8), encode_words(&[0, 0, 10_000, 10_000, 0, 0, 0])].concat());
    wad.add_lump("TEXTURE1", [encode_words(&[3, 0, 16, 0, 38, 0, 60, 0]), definitions.concat()].concat());
    assert_rejected(&wad, "lump TEXTURE1: 200000000 texels");
}

#[test]
fn unclosed_sector_opens() {
    let mut map = create_two_rooms("MAP01");
    map.map.linedefs.remove(1);
    let map = read_first_map(&create_wad(&map));
    assert_eq!([64.0, 192.0].map(|x| map.find_sector(DVec2::new(x, 64.0))), [0, 1]);
}

#[test]
fn linedefs_without_front_side_are_repaired() {
    let mut wad = create_wad_with_nodes();
    set_word(&mut wad, "LINEDEFS", 5, u16::MAX);
    set_word(&mut wad, "LINEDEFS", 2 * 7 + 5, u16::MAX);
    let map = read_first_map(&wad);
    assert_eq!((map.linedefs.len(), map.linedefs[1].back), (6, None));
    assert_eq!(map.get_endpoints(&map.linedefs[1]), [DVec2::new(128.0, 0.0), DVec2::splat(128.0)]);
}

#[test]
fn map_without_start_opens_inside_sector() {
    let mut map = create_two_rooms("MAP01");
    map.map.things.clear();
    let loaded = open_wad(&create_wad(&map));
    assert_contains(&format_warnings(&loaded), "no player 1 start");
    let (position, _) = loaded.doom.unwrap().map.player_start();
    assert_eq!(position.clamp(DVec2::splat(16.0), DVec2::new(240.0, 112.0)), position);
}

fn mutate_bytes(bytes: &mut Vec<u8>, rng: &mut Rng) {
    let index = rng.usize(..bytes.len().max(1));
    match (rng.u8(..8), bytes.get_mut(index)) {
        (0, _) | (_, None) => bytes.truncate(index),
        (1, _) => bytes.insert(index, rng.u8(..)),
        (2..5, Some(byte)) => *byte = rng.choice([0, 1, 2, 0x7f, 0x80, 0xff]).unwrap(),
        (_, Some(byte)) => *byte = rng.u8(..),
    }
}

#[test]
fn mutated_wad_gives_valid_scene_or_error_that_names_file() {
    let patch = [encode_words(&[1, 2, 0, 0, 12, 0]), vec![0, 2, 0, 1, 2, 0, 255]].concat();
    let wad_with_patch = create_wad_with_patch(encode_wall_definition([2, 2], &[[0; 3], [1, 1, 0]]), patch);
    let mut rng = Rng::with_seed(17);
    for original in [create_wad_with_nodes(), wad_with_patch, create_hexen_wad(), create_udmf_wad(TEXTMAP)] {
        let mut opened_count = 0;
        for _ in 0..150 {
            let mut wad = original.clone();
            let lumps = wad.lumps.iter_mut().filter(|lump| lump.0 != Name::new("COLORMAP"));
            for (_, bytes) in lumps {
                if rng.u8(..4) == 0 {
                    mutate_bytes(bytes, &mut rng);
                }
            }
            let mut bytes = wad.to_bytes(WadKind::Iwad);
            let mut directory = bytes.split_off(bytes.len() - 400);
            if rng.u8(..4) == 0 {
                mutate_bytes(&mut directory, &mut rng);
            }
            match try_open_wad(&[bytes, directory].concat()).map(|loaded| loaded.document) {
                Ok(Document::Scene(scene)) => opened_count += scene.validate().map(|()| 1).unwrap(),
                Ok(Document::Maze(_)) => panic!("expected a scene"),
                Err(errors) => assert_contains(&errors.0[0].format_summary(), "test.wad"),
            }
        }
        assert!((15..150).contains(&opened_count), "{opened_count} of the mutations opened");
    }
}
