//! Textures, flats, sprites, animations and switches.

use std::io::Cursor;

use rayscope::doom::{Name, Picture};
use rayscope::formats::wad::{MapBuilder, WadWriter};

use super::fixtures::*;
use crate::common::wad::{create_wad, open_wad, read_first_map};

fn read_wall(wad: &WadWriter) -> Picture {
    read_first_map(wad).graphics.get_texture(Name::new("WALL")).clone()
}

/// Shows a transparent texel as 0.
fn list_indices(picture: &Picture) -> Vec<u8> {
    picture.indices.iter().map(|index| index.unwrap_or(0)).collect()
}

fn create_rooms_with(texture: &str, flat: &str) -> MapBuilder {
    let mut map = create_two_rooms("MAP01");
    map.edit_sidedef([0, 0], [0, 128]).middle = Some(Name::new(texture));
    map.map.sectors[0].floor_flat = Name::new(flat);
    map
}

#[test]
fn patches_are_drawn_in_order_and_clipped() {
    // The columns are 1 over 2, and nothing over 3.
    let columns = vec![0, 2, 0, 1, 2, 0, 255, 1, 1, 0, 3, 0, 255];
    let patch = [encode_words(&[2, 2, 0, 0, 16, 0, 23, 0]), columns].concat();
    let definition =
        encode_wall_definition([3, 3], &[[1, 0, 0], [0, 0, 0], [-1, -1, 0], [2, 2, 0], [9, 9, 0]]);
    let wall = read_wall(&create_wad_with_patch(definition, patch));
    assert_eq!(list_indices(&wall), [3, 1, 0, 2, 3, 3, 0, 0, 1]);
    assert_eq!([wall.texture.image()[(0, 1)].0, wall.texture.image()[(0, 2)].0], [[2, 2, 2, 255], [0; 4]]);
}

#[test]
fn post_top_is_relative_in_tall_patch() {
    let patch = [encode_words(&[1, 300, 0, 0, 12, 0]), vec![254, 1, 0, 7, 0, 40, 1, 0, 8, 0, 255]].concat();
    let wall = read_wall(&create_wad_with_patch(encode_wall_definition([1, 300], &[[0; 3]]), patch));
    assert_eq!([wall.indices[40], wall.indices[254], wall.indices[294]], [None, Some(7), Some(8)]);
}

#[test]
fn texture_with_missing_patch_keeps_other_patches() {
    let definition = encode_wall_definition([2, 1], &[[0, 0, 1], [1, 0, 0]]);
    let mut wad = create_wad_with_patch(definition, encode_texel_patch(7));
    edit_lump(&mut wad, "PNAMES").extend(encode_name("ABSENT", 8));
    assert_eq!(*read_wall(&wad).indices, [None, Some(7)]);
    assert_contains(&format_warnings(&open_wad(&wad)), "omitted: patch ABSENT");
}

/// doom.wad defines its first sky this way.
#[test]
fn sky_patch_offset_of_first_episode_is_ignored() {
    let mut definition = encode_wall_definition([1, 1], &[[0, -8, 0]]);
    definition[34..38].copy_from_slice(b"SKY1");
    let mut wad = create_wad_with_patch(definition, encode_texel_patch(7));
    edit_lump(&mut wad, "SECTORS")[12..20].copy_from_slice(b"F_SKY1\0\0");
    assert_eq!(*read_first_map(&wad).graphics.get_texture(Name::new("SKY1")).indices, [Some(7)]);
}

#[test]
fn lump_that_is_no_image_is_no_texture() {
    for (line_type, warning_count) in [(242, 0), (260, 0), (0, 1)] {
        let mut map = create_rooms_with("WATERMAP", "FLOOR");
        map.edit_linedef([0, 0], [0, 128]).special = line_type;
        let mut wad = create_wad(&map);
        wad.add_lump("WATERMAP", Vec::from_iter(0..=u8::MAX).repeat(34));
        assert_eq!(open_wad(&wad).warnings.len(), warning_count, "line type {line_type}");
    }
}

#[test]
fn single_patch_is_wall_texture() {
    let mut wad = create_wad(&create_rooms_with("SINGLE", "FLOOR"));
    wad.add_lump("SINGLE", encode_texel_patch(7));
    assert_eq!(*read_first_map(&wad).graphics.get_texture(Name::new("SINGLE")).indices, [Some(7)]);
}

#[test]
fn png_patch_is_converted_to_palette() {
    let mut png = Cursor::new(Vec::new());
    let image = image::RgbaImage::from_raw(2, 1, vec![80, 80, 80, 255, 9, 9, 9, 0]).unwrap();
    image.write_to(&mut png, image::ImageFormat::Png).unwrap();
    let wad = create_wad_with_patch(encode_wall_definition([2, 1], &[[0; 3]]), png.into_inner());
    assert_eq!(*read_wall(&wad).indices, [Some(80), None]);
}

#[test]
fn flats_and_textures_have_separate_namespaces() {
    let mut wad = create_wad(&create_rooms_with("STEP1", "STEP1"));
    wad.add_texture("STEP1", [1, 1], |_, _| Some(1));
    wad.add_flat("STEP1", |x, y| (x + 2 * y) as u8);
    let graphics = &read_first_map(&wad).graphics;
    assert_eq!(list_indices(graphics.get_texture(Name::new("STEP1"))), [1]);
    assert_eq!(graphics.get_flat(Name::new("STEP1")).texture.image()[(5, 3)].0, [11, 11, 11, 255]);
}

#[test]
fn first_texture_is_none_and_unused_images_are_not_decoded() {
    let mut wad = create_wad(&create_rooms_with("AANULL", "FLOOR"));
    wad.add_texture("UNUSED", [0, 0], |_, _| None);
    let map = read_first_map(&wad);
    assert_eq!(map.sidedefs[map.linedefs[0].front].middle, None);
    assert!(!map.graphics.textures.contains_key(&Name::new("UNUSED")));
}

#[test]
fn sprite_is_front_view_of_visible_things() {
    let mut map = create_two_rooms("MAP01");
    map.add_thing(2035, [32, 32], 0);
    map.add_thing(5, [32, 96], 0);
    map.map.things[2].flags = 16 | 7;
    let mut wad = create_wad(&map);
    wad.add_sprite("BAR1A1B1", [2, 1], [1, -3], |x, _| Some(x as u8 + 1));
    wad.add_sprite("BAR1A2", [1, 1], [0, 0], |_, _| Some(9));
    wad.add_sprite("BKEYA0", [1, 1], [0, 0], |_, _| Some(9));
    let sprites = &read_first_map(&wad).graphics.sprites;
    let frames = ["BAR1A", "BAR1B"].map(|name| &sprites[&Name::new(name)]);
    assert_eq!(frames.map(list_indices), [[1, 2], [2, 1]]);
    assert_eq!((sprites.len(), frames[0].offset), (2, [1, -3]));
}

#[test]
fn animation_runs_in_definition_order() {
    let mut wad = create_wad(&create_rooms_with("OTHER", "NUKAGE3"));
    for name in ["FIREWALA", "OTHER", "FIREWALL"] {
        wad.add_texture(name, [1, 1], |_, _| Some(1));
    }
    for name in ["NUKAGE1", "NUKAGE2", "NUKAGE3"] {
        wad.add_flat(name, |_, _| 1);
    }
    let graphics = &read_first_map(&wad).graphics;
    let frames = [0, 7, 8, 16, 24].map(|tic| graphics.texture_animations[&Name::new("OTHER")].get_frame(tic));
    assert_eq!(frames, ["OTHER", "OTHER", "FIREWALL", "FIREWALA", "OTHER"].map(Name::new));
    assert!(frames.iter().all(|name| graphics.textures.contains_key(name)));
    assert_eq!(graphics.flat_animations[&Name::new("NUKAGE3")].get_frame(8), Name::new("NUKAGE1"));
}

#[test]
fn switch_loads_its_other_state() {
    let mut wad = create_wad(&create_rooms_with("SW2COMP", "FLOOR"));
    wad.add_texture("SW1COMP", [1, 1], |_, _| Some(1));
    wad.add_texture("SW2COMP", [1, 1], |_, _| Some(2));
    let graphics = &read_first_map(&wad).graphics;
    assert_eq!(list_indices(graphics.get_texture(graphics.switches[&Name::new("SW2COMP")])), [1]);
}

#[test]
fn boom_lumps_define_animations_and_switches() {
    let mut wad = create_wad(&create_two_rooms("MAP01"));
    let range =
        [vec![0], encode_name("CEILING", 9), encode_name("FLOOR", 9), encode_words(&[3, 0]), vec![255]];
    wad.add_lump("ANIMATED", range.concat());
    wad.add_lump(
        "SWITCHES",
        [encode_name("WALL", 9), encode_name("SKY1", 9), vec![1, 0], vec![0; 20]].concat(),
    );
    let graphics = &read_first_map(&wad).graphics;
    let frames = [2, 3].map(|tic| graphics.flat_animations[&Name::new("FLOOR")].get_frame(tic));
    assert_eq!(frames, ["FLOOR", "CEILING"].map(Name::new));
    assert_eq!(graphics.switches[&Name::new("WALL")], Name::new("SKY1"));
}

#[test]
fn sky_follows_episode_or_map_number() {
    for (name, expected) in
        [("E2M1", "SKY2"), ("E4M1", "SKY1"), ("MAP11", "SKY1"), ("MAP12", "SKY2"), ("MAP21", "SKY3")]
    {
        let mut wad = create_wad(&create_two_rooms(name));
        for sky in ["SKY2", "SKY3"] {
            wad.add_texture(sky, [1, 1], |_, _| Some(1));
        }
        assert_eq!(read_first_map(&wad).graphics.sky, Name::new(expected), "{name}");
    }
}

#[test]
fn missing_images_are_named_and_replaced() {
    let mut map = create_rooms_with("NOWALL", "NOFLAT");
    map.edit_sidedef([128, 128], [128, 0]).middle = Some(Name::new("NOGRATE"));
    let loaded = open_wad(&create_wad(&map));
    assert_contains(&format_warnings(&loaded), "2 textures (NOGRATE, NOWALL), flat NOFLAT");
    let map = loaded.doom.unwrap().map;
    assert!(!map.graphics.get_texture(Name::new("NOWALL")).texture.has_transparency());
    assert_eq!(map.sidedefs[map.linedefs[2].front].middle, None, "a plain grate would hide the next room");
}
