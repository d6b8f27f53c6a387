//! Blinking lights, and the lighting that is derived from a map.

use rayscope::doom::{Lighting, MapState, Name, Sector, Thing};
use rayscope::formats::wad::{MapBuilder, WadWriter};
use rayscope::scene::{Emitter, Scene, Surface};

use super::scene_fixtures::*;
use crate::common::wad::{create_rectangle, create_sector, create_wad, read_first_map};

fn create_room(sector: Sector) -> MapBuilder {
    let mut map = MapBuilder::new("MAP01");
    map.add_sector(sector, "WALL", &create_rectangle([0, 0], [512, 512]));
    map.add_thing(Thing::PLAYER_START, [64, 64], 0);
    map
}

fn build_traced_scene(wad: &WadWriter) -> Scene {
    let map = read_first_map(wad);
    build_scene_at(&map, &MapState::new(&map), Lighting::Traced)
}

fn trace_floor(scene: &Scene, [x, y]: [f64; 2]) -> u8 {
    trace_gray(scene, [x + 1.0, y, 30.0], [x, y, 0.0])
}

#[test]
fn synchronized_strobes_are_bright_for_five_tics() {
    for (special, dark_tics) in [(12, 35), (13, 15)] {
        let scene =
            build_classic_scene(&create_wad(&create_room(Sector { special, ..create_sector(0, 128) })));
        let is_bright =
            |tic: u32| trace_gray(&scene.at(tic as f32 / 35.0), [9.0, 9.0, 41.0], [500.0, 9.0, 0.0]) == 100;
        let bright_tics = Vec::from_iter((1..=dark_tics + 6).filter(|&tic| is_bright(tic)));
        assert_eq!(bright_tics, Vec::from_iter(dark_tics + 1..=dark_tics + 5), "sector type {special}");
    }
}

#[test]
fn traced_rooms_keep_order_of_levels_and_are_neither_black_nor_white() {
    let grays = [0, 96, 160, 255].map(|light_level| {
        let scene =
            build_traced_scene(&create_wad(&create_room(Sector { light_level, ..create_sector(0, 128) })));
        [[256.0, 256.0], [8.0, 8.0]].map(|point| trace_floor(&scene, point))
    });
    for point in 0..2 {
        assert!(grays.is_sorted_by(|darker, brighter| darker[point] < brighter[point]), "{grays:?}");
        assert!(grays[0][point] >= 5, "{grays:?}");
        assert!(grays[3][point] <= 200, "{grays:?}");
    }
}

#[test]
fn pillar_shades_ground_from_sun() {
    let mut map = create_room(Sector { ceiling_flat: Name::SKY_FLAT, ..create_sector(0, 256) });
    map.add_pillar("WALL", &create_rectangle([224, 224], [288, 288]));
    let scene = build_traced_scene(&create_wad(&map));
    let [Emitter::Directional { to_light }] = Vec::from_iter(scene.lamps.iter().map(|lamp| lamp.emitter))[..]
    else {
        panic!("expected only a sun, got {:?}", scene.lamps);
    };
    let offset = to_light.truncate().normalize().as_dvec2() * 56.0;
    let [shaded, sunlit] = [256.0 - offset, 256.0 + offset].map(|point| trace_floor(&scene, point.into()));
    assert!(f32::from(sunlit) > 1.4 * f32::from(shaded), "{sunlit} and {shaded}");
}

#[test]
fn torch_lights_its_own_room_until_it_is_removed() {
    let dark_sector = Sector { light_level: 64, ..create_sector(0, 128) };
    let mut map = create_room(dark_sector.clone());
    map.add_sector(dark_sector, "WALL", &create_rectangle([520, 0], [700, 512]));
    map.add_thing(46, [480, 256], 0);
    let mut wad = create_wad(&map);
    for frame in ['A', 'B', 'C', 'D'] {
        wad.add_sprite(&format!("TRED{frame}0"), [16, 64], [8, 64], |_, row| {
            Some(if row < 16 { 255 } else { 40 })
        });
    }
    let map = read_first_map(&wad);
    let [lit, unlit] = [vec![], vec![1]].map(|removed_things| {
        let state = MapState { removed_things: removed_things.into_iter().collect(), ..MapState::new(&map) };
        let scene = build_scene_at(&map, &state, Lighting::Traced);
        [[430.0, 256.0], [530.0, 256.0]].map(|point| trace_floor(&scene, point))
    });
    assert!(lit[0] > 2 * unlit[0], "{lit:?} and {unlit:?}");
    assert_eq!(lit[1], unlit[1], "the wall blocks the torch");
}

#[test]
fn fixtures_emit_and_liquids_reflect() {
    let sector = Sector {
        floor_flat: Name::new("FWATER1"),
        ceiling_flat: Name::new("TLITE6_1"),
        ..create_sector(0, 128)
    };
    let mut wad = create_wad(&create_room(sector));
    wad.add_flat("FWATER1", |_, _| 40);
    wad.add_flat("TLITE6_1", |column, _| if column < 8 { 250 } else { 60 });
    let scene = build_traced_scene(&wad);
    let properties = ["WALL", "TLITE6_1", "FWATER1"].map(|name| {
        let material = scene.materials.iter().find(|material| material.name == name).unwrap();
        let Surface::MetallicRoughness(surface) = &material.surface else { panic!("{material:?}") };
        (surface.emission_map.is_some(), surface.roughness == 0.0)
    });
    assert_eq!(properties, [(false, false), (true, false), (false, true)]);
}
