//! The surfaces of a map's scene: texture alignment, the sky, sprites and missing textures.

use rayscope::doom::{Lighting, Linedef, MapState, Name, Sector, Thing};
use rayscope::formats::wad::{MapBuilder, WadWriter};
use rayscope::render::ViewOptions;

use super::scene_fixtures::*;
use crate::common::render_on_cpu;
use crate::common::wad::{
    GRAY_PALETTE, create_rectangle, create_sector, create_wad, open_wad, read_first_map,
};

/// The ends of the line between the rooms of `create_rooms`, such that its front faces west.
const DIVIDER: [[i32; 2]; 2] = [[128, 128], [128, 0]];
const WEST_WALL: [[i32; 2]; 2] = [[0, 0], [0, 128]];

fn create_rooms(west: Sector, east: Sector, texture: &str) -> MapBuilder {
    let mut map = MapBuilder::new("MAP01");
    map.add_sector(west, texture, &create_rectangle([0, 0], [128, 128]));
    map.add_sector(east, "WALL", &create_rectangle([128, 0], [256, 128]));
    map.add_thing(Thing::PLAYER_START, [64, 64], 0);
    map
}

fn with_sky(sector: Sector) -> Sector {
    Sector { ceiling_flat: Name::SKY_FLAT, ..sector }
}

/// A texture's row is its anchor plus the y offset, less z.
#[test]
fn rows_follow_pegging_rules() {
    let (texture_height, y_offset) = (72, 5);
    let cases = [
        // The line, its flags, the z of the sample and the anchor.
        ("one-sided", WEST_WALL, 0, 100, 200),
        ("one-sided", WEST_WALL, Linedef::LOWER_UNPEGGED, 100, 10 + texture_height),
        ("upper", DIVIDER, 0, 180, 150 + texture_height),
        ("upper", DIVIDER, Linedef::UPPER_UNPEGGED, 180, 200),
        ("lower", DIVIDER, 0, 20, 40),
        ("lower", DIVIDER, Linedef::LOWER_UNPEGGED, 20, 200),
        ("masked", DIVIDER, 0, 100, 150),
        ("masked", DIVIDER, Linedef::LOWER_UNPEGGED, 100, 40 + texture_height),
    ];
    for (part, [start, end], flags, z, anchor) in cases {
        let mut map = create_rooms(create_sector(10, 200), create_sector(40, 150), "ROWS");
        map.edit_linedef(start, end).flags |= flags;
        let sidedef = map.edit_sidedef(start, end);
        let texture = Some(Name::new("ROWS"));
        (sidedef.upper, sidedef.middle, sidedef.lower, sidedef.offset.y) =
            (texture, texture, texture, y_offset.into());
        let center = f64::from(z) - 0.5;
        let scene = build_classic_scene(&create_ramp_wad(&map));
        let row = trace_gray(&scene, [64.0, 64.0, center], [start[0].into(), 64.0, center]);
        assert_eq!(
            i32::from(row),
            i32::rem_euclid(anchor + y_offset - z, texture_height),
            "{part}, flags {flags}"
        );
    }
}

#[test]
fn columns_start_at_left_end_and_scroll_one_texel_per_tic() {
    let mut map = create_rooms(create_sector(0, 128), create_sector(0, 128), "COLUMNS");
    map.edit_linedef(WEST_WALL[0], WEST_WALL[1]).special = 48;
    map.edit_sidedef(WEST_WALL[0], WEST_WALL[1]).offset.x = -7.0;
    let scene = build_classic_scene(&create_ramp_wad(&map));
    for tic in [0, 1, 70] {
        let column = trace_gray(&scene.at(tic as f32 / 35.0), [64.0, 100.5, 50.0], [0.0, 100.5, 50.0]);
        assert_eq!(i32::from(column), (100 - 7 + tic) % 64);
    }
}

#[test]
fn flats_are_aligned_to_world() {
    let sector = Sector {
        floor_flat: Name::new("FROWS"),
        ceiling_flat: Name::new("FCOLUMNS"),
        ..create_sector(0, 128)
    };
    let scene = build_classic_scene(&create_ramp_wad(&create_rooms(sector, create_sector(0, 128), "WALL")));
    assert_eq!(trace_gray(&scene, [64.0, 64.0, 41.0], [90.5, 9.5, 0.0]), 64 - 10);
    assert_eq!(trace_gray(&scene, [64.0, 64.0, 41.0], [90.5, 9.5, 128.0]), 90 - 64);
}

#[test]
fn masked_middle_has_holes_and_does_not_repeat_vertically() {
    let mut map = create_rooms(create_sector(0, 128), create_sector(0, 128), "WALL");
    map.edit_sidedef(DIVIDER[0], DIVIDER[1]).middle = Some(Name::new("BARS"));
    let mut wad = create_wad(&map);
    wad.add_texture("BARS", [16, 32], |column, _| (column < 8).then_some(33));
    let scene = build_classic_scene(&wad);
    let trace_across = |from: f64, y: f64, z: f64| trace_gray(&scene, [from, y, z], [128.0, y, z]);
    assert_eq!(trace_across(64.0, 60.0, 100.0), 33);
    assert_eq!(trace_across(64.0, 52.0, 100.0), 200, "a hole");
    assert_eq!(trace_across(64.0, 60.0, 90.0), 200, "below the texture");
    assert_eq!(trace_across(192.0, 60.0, 100.0), 200, "the other side has no texture");
}

#[test]
fn door_slides_its_texture_and_switch_swaps_its_own() {
    let mut map = create_rooms(create_sector(0, 128), create_sector(0, 0), "SW1COMP");
    map.edit_linedef(DIVIDER[0], DIVIDER[1]).special = 1;
    map.edit_sidedef(DIVIDER[0], DIVIDER[1]).upper = Some(Name::new("ROWS"));
    map.edit_linedef(WEST_WALL[0], WEST_WALL[1]).special = 11;
    let mut wad = create_ramp_wad(&map);
    wad.add_texture("SW1COMP", [64, 128], |_, _| Some(11));
    wad.add_texture("SW2COMP", [64, 128], |_, _| Some(22));
    let map = read_first_map(&wad);
    let mut state = MapState::new(&map);
    state.sectors[1].ceiling_height = 30.0;
    state.switched_linedefs.extend(map.linedefs.iter().position(|linedef| linedef.special == 11));
    let scene = build_scene_at(&map, &state, Lighting::Classic);
    assert_eq!(trace_gray(&scene, [64.0, 64.0, 49.5], [128.0, 64.0, 49.5]), 30 + 72 - 50);
    assert_eq!(trace_gray(&scene, [64.0, 64.0, 20.0], [128.0, 64.0, 20.0]), 200, "the wall behind the door");
    assert_eq!(trace_gray(&scene, [64.0, 64.0, 41.0], [0.0, 64.0, 41.0]), 22);
    assert_eq!(trace_gray(&scene, [64.0, 64.0, 41.0], [64.0, 0.0, 41.0]), 11);
}

#[test]
fn animation_advances_every_eight_tics() {
    let sector = Sector { floor_flat: Name::new("NUKAGE1"), ..create_sector(0, 128) };
    let mut wad = create_wad(&create_rooms(sector, create_sector(0, 128), "WALL"));
    (0..3).for_each(|frame| wad.add_flat(&format!("NUKAGE{}", frame + 1), |_, _| frame));
    let scene = build_classic_scene(&wad);
    let frames = [0, 7, 8, 16, 24]
        .map(|tic| trace_gray(&scene.at(tic as f32 / 35.0), [9.0, 9.0, 41.0], [9.0, 30.0, 0.0]));
    assert_eq!(frames.map(|frame| (frame + 3 - frames[0]) % 3), [0, 0, 1, 2, 0]);
}

/// The column is 1024 times the yaw in turns, and the row is 100 less 160 times the slope.
#[test]
fn sky_is_mapped_by_direction() {
    let map = create_rooms(with_sky(create_sector(0, 8)), with_sky(create_sector(0, 8)), "WALL");
    let [columns, rows] = [0, 1].map(|axis| {
        let mut wad = WadWriter::default();
        wad.add_map(&map.map);
        wad.add_palette(&GRAY_PALETTE);
        wad.add_texture("SKY1", [256, 128], |column, row| Some([column, row][axis] as u8));
        build_classic_scene(&wad)
    });
    let yaw = std::f64::consts::TAU * 300.5 / 1024.0;
    let (eye, target) = ([64.0, 64.0, 4.0], [64.0 + 160.0 * yaw.cos(), 64.0 + 160.0 * yaw.sin(), 4.0 + 59.5]);
    assert_eq!(trace_gray(&columns, eye, target), (300 % 256) as u8);
    assert_eq!(trace_gray(&rows, eye, target), 100 - 60);
}

#[test]
fn taller_area_shows_above_low_sky_and_other_rooms_do_not() {
    let mut map = create_rooms(with_sky(create_sector(0, 64)), with_sky(create_sector(0, 256)), "ROWS");
    map.add_sector(create_sector(0, 512), "WALL", &create_rectangle([-256, 0], [-64, 128]));
    let scene = build_classic_scene(&create_ramp_wad(&map));
    assert_eq!(trace_gray(&scene, [64.0, 64.0, 41.0], [256.0, 64.0, 150.0]), 200, "the taller area's wall");
    assert_eq!(trace_gray(&scene, [192.0, 64.0, 41.0], [128.0, 64.0, 70.0]), 250, "no upper wall");
    assert_eq!(trace_gray(&scene, [64.0, 64.0, 41.0], [-256.0, 64.0, 200.0]), 250, "the sky hides the room");
}

#[test]
fn missing_textures_show_adjacent_flats() {
    let mut map = create_rooms(create_sector(0, 128), create_sector(32, 96), "WALL");
    let pit = Sector { floor_flat: Name::new("FROWS"), ..create_sector(-64, 128) };
    map.add_sector(pit, "WALL", &create_rectangle([16, 16], [48, 48]));
    map.map.sidedefs.iter_mut().for_each(|sidedef| (sidedef.upper, sidedef.lower) = (None, None));
    let scene = build_classic_scene(&create_ramp_wad(&map));
    assert_eq!(trace_gray(&scene, [64.0, 64.0, 16.0], [128.0, 64.0, 16.0]), 100);
    assert_eq!(trace_gray(&scene, [64.0, 64.0, 110.0], [128.0, 64.0, 110.0]), 150);
    assert_eq!(trace_gray(&scene, [30.0, 30.0, 41.0], [32.0, 32.0, 0.0]), 100, "the floor covers the pit");
}

#[test]
fn unclosed_sector_has_floor() {
    let mut map = create_rooms(create_sector(0, 128), create_sector(0, 128), "WALL");
    map.map.linedefs.remove(0);
    let scene = build_classic_scene(&create_wad(&map));
    for [x, y] in [[1.0, 64.0], [64.0, 127.0], [127.0, 1.0], [200.0, 64.0]] {
        assert_eq!(trace_gray(&scene, [64.0, 64.0, 41.0], [x, y, 0.0]), 100, "{x}, {y}");
    }
}

#[test]
fn sprite_faces_any_camera_with_its_offsets() {
    let mut map = create_rooms(create_sector(0, 128), create_sector(0, 128), "WALL");
    map.add_thing(2011, [100, 64], 0);
    let mut wad = create_wad(&map);
    wad.add_sprite("STIMA0", [20, 30], [6, 40], |column, row| Some((column + row / 10 * 20) as u8));
    let document = open_wad(&wad).document;
    // Each ray passes 3.5 units to the right of the thing, at a height of 25.
    for [eye, target] in
        [[[40.0, 60.5, 25.0], [100.0, 60.5, 25.0]], [[96.5, 120.0, 25.0], [96.5, 64.0, 25.0]]]
    {
        let [eye, look_at] = [eye, target].map(|point| Some(to_scene_position(point).as_dvec3()));
        let view =
            ViewOptions { eye, look_at, fov: Some(0.01), size: Some([1, 1]), ..ViewOptions::default() };
        let subject = view.subject(&document);
        assert_eq!(render_on_cpu(&subject, &view.settings(&document, 1)).picture[(0, 0)][0], 6 + 3 + 20);
    }
}
