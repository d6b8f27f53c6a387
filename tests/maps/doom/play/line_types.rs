//! What each kind of line does.

use rayscope::doom::{Event, Exit, Game, Lighting, MapState, Name, Thing};

use super::script::Step::{Use, Wait, WalkTo};
use super::script::replay_script;
use super::{FORWARD, NO_INPUT, build_corridor, get_heights, run_tics, set_line_type, start_game};
use crate::common::wad::create_wad;
use crate::doom::scene_fixtures::{build_classic_scene, build_scene_at, trace_gray};

/// Room 1's western edge has `line_type`, and acts on room `tag`. The player is within use range of it.
fn start_before_line(heights: &[[i32; 2]], line_type: u16, tag: u16) -> Game {
    let mut builder = build_corridor(heights);
    set_line_type(&mut builder, 1, line_type, tag);
    start_game(&builder)
}

#[test]
fn switches_move_planes_to_their_targets_at_their_speeds() {
    let rooms = [[0, 128], [0, 128], [-40, 200], [32, 160], [80, 180]];
    // The line type, the heights of room 3 after 4 tics, and its heights at the end.
    for (line_type, expected_early, expected_final) in [
        (23, [28.0, 160.0], [-40.0, 160.0]),
        (102, [80.0, 160.0], [80.0, 160.0]),
        (71, [88.0, 160.0], [88.0, 160.0]),
        (101, [36.0, 160.0], [160.0, 160.0]),
        (55, [36.0, 160.0], [152.0, 160.0]),
        (18, [36.0, 160.0], [80.0, 160.0]),
        (131, [48.0, 160.0], [80.0, 160.0]),
        (15, [34.0, 160.0], [56.0, 160.0]),
        (14, [34.0, 160.0], [64.0, 160.0]),
        (21, [16.0, 160.0], [32.0, 160.0]),
        (122, [0.0, 160.0], [32.0, 160.0]),
        (103, [32.0, 168.0], [32.0, 176.0]),
        (29, [32.0, 168.0], [32.0, 32.0]),
        (113, [32.0, 128.0], [32.0, 32.0]),
        (41, [32.0, 156.0], [32.0, 32.0]),
        (13331, [32.0, 160.0], [32.0, 160.0]),
    ] {
        let mut game = start_before_line(&rooms, line_type, 3);
        game.use_target();
        run_tics(&mut game, NO_INPUT, 4);
        assert_eq!(get_heights(&game, 3), expected_early, "line type {line_type}");
        run_tics(&mut game, NO_INPUT, 300);
        assert_eq!(get_heights(&game, 3), expected_final, "line type {line_type}");
        assert!(!game.is_moving(), "line type {line_type}");
    }
}

#[test]
fn door_opens_waits_150_tics_and_closes() {
    let mut game = start_before_line(&[[0, 128], [0, 0], [0, 104]], 1, 0);
    game.use_target();
    for (tic_count, expected_ceiling) in [(25, 50.0), (25, 100.0), (150, 100.0), (1, 98.0), (49, 0.0)] {
        run_tics(&mut game, NO_INPUT, tic_count);
        assert_eq!(get_heights(&game, 1)[1], expected_ceiling);
    }
}

#[test]
fn using_open_door_closes_it_and_using_closing_door_reopens_it() {
    let mut game = start_before_line(&[[0, 128], [0, 0], [0, 104]], 1, 0);
    for (tic_count, expected_ceiling) in [(60, 100.0), (10, 80.0), (5, 90.0)] {
        game.use_target();
        run_tics(&mut game, NO_INPUT, tic_count);
        assert_eq!(get_heights(&game, 1)[1], expected_ceiling);
    }
}

#[test]
fn descending_ceilings_never_trap_player() {
    // A door that closes again, a door that stays closed, a crusher and a lowering ceiling.
    for line_type in [4, 3, 25, 44] {
        let mut game = start_before_line(&[[0, 128], [0, 128], [0, 128], [0, 128]], line_type, 2);
        replay_script(&mut game, &[WalkTo(320, 64)]);
        let mut min_ceiling = f64::INFINITY;
        for _ in 0..400 {
            game.run_tic(&NO_INPUT);
            min_ceiling = min_ceiling.min(get_heights(&game, 2)[1]);
        }
        assert_eq!(min_ceiling, 56.0, "line type {line_type}");
        replay_script(&mut game, &[WalkTo(448, 64)]);
    }
}

#[test]
fn stairs_rise_until_flat_changes() {
    let mut builder = build_corridor(&[[0, 128]; 6]);
    set_line_type(&mut builder, 1, 127, 2);
    (2..6).for_each(|room_index| set_line_type(&mut builder, room_index, 0, 0));
    builder.map.sectors[5].floor_flat = Name::new("OTHER");
    let mut game = start_game(&builder);
    replay_script(&mut game, &[Use(0), Wait(20)]);
    assert_eq!([1, 2, 3, 4, 5].map(|room| get_heights(&game, room)[0]), [0.0, 16.0, 32.0, 48.0, 0.0]);
}

#[test]
fn donut_levels_pillar_and_ring_with_outer_floor() {
    let mut builder = build_corridor(&[[0, 128], [8, 128], [-16, 128], [64, 128]]);
    set_line_type(&mut builder, 1, 9, 3);
    builder.map.sectors[2].floor_flat = Name::new("SLIME");
    let mut game = start_game(&builder);
    replay_script(&mut game, &[Use(0), Wait(120)]);
    assert_eq!([2, 3].map(|room| get_heights(&game, room)[0]), [8.0, 8.0]);
    assert_eq!(game.state().sectors[2].floor_flat, Name::new("FLOOR"));
}

#[test]
fn switch_works_once_and_button_is_released_after_one_second() {
    for (line_type, expected_floor, expected_switched_count) in [(15, 24.0, 1), (66, 48.0, 0)] {
        let mut game = start_before_line(&[[0, 128]; 3], line_type, 2);
        replay_script(&mut game, &[Use(0), Wait(30)]);
        assert_eq!(game.state().switched_linedefs.len(), 1);
        replay_script(&mut game, &[Wait(30), Use(0), Wait(60)]);
        assert_eq!(get_heights(&game, 2)[0], expected_floor);
        assert_eq!(game.state().switched_linedefs.len(), expected_switched_count);
    }
}

#[test]
fn only_gun_lines_are_usable_from_afar_and_not_through_closed_doors() {
    for (line_type, ceiling, expected_ceiling) in [(46, 128, 124.0), (61, 128, 0.0), (46, 0, 0.0)] {
        let mut builder = build_corridor(&[[0, 128], [0, ceiling], [0, 128], [0, 0]]);
        set_line_type(&mut builder, 3, line_type, 3);
        let mut game = start_game(&builder);
        replay_script(&mut game, &[Use(0), Wait(70)]);
        assert_eq!(get_heights(&game, 3)[1], expected_ceiling, "line type {line_type}");
    }
}

#[test]
fn perpetual_lift_stops_and_resumes() {
    let mut builder = build_corridor(&[[0, 512], [0, 512], [0, 512], [400, 512]]);
    set_line_type(&mut builder, 1, 87, 3);
    set_line_type(&mut builder, 2, 89, 3);
    let mut game = start_game(&builder);
    replay_script(&mut game, &[WalkTo(320, 64)]);
    let stopped_floor = get_heights(&game, 3)[0];
    replay_script(&mut game, &[WalkTo(192, 64), Wait(20)]);
    assert!(stopped_floor < 400.0);
    assert_eq!(get_heights(&game, 3)[0], stopped_floor);
    replay_script(&mut game, &[WalkTo(64, 64)]);
    assert!(get_heights(&game, 3)[0] < stopped_floor);
}

#[test]
fn teleport_ignores_crossing_from_behind() {
    let mut builder = build_corridor(&[[0, 128]; 4]);
    set_line_type(&mut builder, 1, 97, 2);
    builder.add_thing(Thing::TELEPORT_DESTINATION, [320, 64], 180);
    let mut game = start_game(&builder);
    run_tics(&mut game, FORWARD, 150);
    assert_eq!(game.player().position.x.round(), 16.0);
}

#[test]
fn walking_reports_secret_once_sets_light_and_takes_secret_exit() {
    let mut builder = build_corridor(&[[0, 128]; 4]);
    set_line_type(&mut builder, 1, 35, 2);
    set_line_type(&mut builder, 3, 124, 0);
    builder.map.sectors[1].special = 9;
    let mut game = start_game(&builder);
    run_tics(&mut game, FORWARD, 100);
    assert_eq!(game.take_events(), [Event::SecretFound]);
    assert_eq!(game.state().sectors[2].light_level, 35);
    assert_eq!(game.exit(), Some(Exit::Secret));
}

#[test]
fn strobe_trigger_makes_tagged_sector_blink() {
    let mut builder = build_corridor(&[[0, 128]; 3]);
    set_line_type(&mut builder, 1, 17, 2);
    let mut game = start_game(&builder);
    let count_bright_tics = |game: &Game| {
        let is_bright = |&tic: &u32| {
            let scene =
                build_scene_at(game.map(), &MapState { tic, ..game.state().clone() }, Lighting::Classic);
            trace_gray(&scene, [300.0, 64.0, 41.0], [320.0, 64.0, 0.0]) == 100
        };
        (1..=40).step_by(5).filter(is_bright).count()
    };
    assert_eq!(count_bright_tics(&game), 8);
    run_tics(&mut game, FORWARD, 40);
    assert_eq!(count_bright_tics(&game), 1, "a slow strobe is bright for 5 of 40 tics");
}

/// A movable sector has a geometry of its own.
#[test]
fn only_sectors_that_move_get_own_geometry() {
    for (line_type, tag, expected_count) in [(88, 1, 2), (1, 1, 2), (35, 1, 1), (242, 1, 1), (0, 666, 2)] {
        let mut builder = build_corridor(&[[0, 128]; 2]);
        set_line_type(&mut builder, 1, line_type, tag);
        (builder.map.name, builder.map.sectors[1].tag) = (Name::new("MAP07"), tag);
        let scene = build_classic_scene(&create_wad(&builder));
        assert_eq!(scene.geometries.len(), expected_count, "line type {line_type}");
    }
}

#[test]
fn interpolation_moves_eye_with_lift() {
    let mut builder = build_corridor(&[[64, 256], [0, 256]]);
    builder.map.sectors[0].tag = 9;
    set_line_type(&mut builder, 1, 62, 9);
    let mut game = start_game(&builder);
    replay_script(&mut game, &[Use(0), Wait(1)]);
    let (state, viewpoint) = game.interpolate_tic(0.25);
    assert_eq!(state.sectors[0].floor_height, 59.0);
    assert_eq!(viewpoint.eye.z, 59.0 + 41.0);
}
