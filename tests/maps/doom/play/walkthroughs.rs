//! Whole maps, and the order of maps.

use rayscope::doom::{Event, Exit, Game, Name, Thing};
use rayscope::maze::Key;

use super::script::Step::{Use, Wait, WalkTo};
use super::script::replay_script;
use super::{BLUE_KEY, NO_INPUT, build_corridor, get_heights, run_tics, set_line_type, start_game};
use crate::common::wad::get_freedoom_path;

#[test]
#[ignore = "needs Freedoom in DOOMWADDIR"]
fn script_finishes_freedoom_e1m1() {
    let loaded = rayscope::formats::open(get_freedoom_path(1)).unwrap().doom.unwrap();
    let mut game = Game::new(loaded.map);
    #[rustfmt::skip]
    replay_script(&mut game, &[
        // Through the southern door, and up the lift.
        WalkTo(0, 150), WalkTo(960, 90), WalkTo(960, 20), Use(270), WalkTo(960, -150), WalkTo(1240, -200),
        WalkTo(1240, -320), Use(0), WalkTo(1500, -320), WalkTo(2080, -260),
        // A switch lowers the bars before the blue key.
        WalkTo(2080, -140), Use(90), WalkTo(2080, -260), WalkTo(2300, -260), Wait(70), WalkTo(2272, 310), Use(90),
        WalkTo(2272, 450), WalkTo(2192, 576), WalkTo(2272, 450), Wait(175), WalkTo(2272, 400), Use(270),
        // Back, and into the trench.
        WalkTo(2272, 300), WalkTo(2300, -260), WalkTo(1700, -320), WalkTo(1240, -320), WalkTo(1240, -200),
        WalkTo(960, -150), WalkTo(960, -70), Use(90), WalkTo(960, 90), WalkTo(780, 300), WalkTo(832, 470), Use(90),
        // Three blue doors, and the exit switch.
        WalkTo(832, 1440), Use(90), WalkTo(832, 1900), WalkTo(-128, 1900), WalkTo(-128, 1790), Use(270),
        WalkTo(-128, 1500), WalkTo(-224, 1440), Use(270), WalkTo(-224, 1280), WalkTo(-360, 1280), Use(180),
    ]);
    assert!(game.has_key(Key::Blue));
    assert_eq!(game.exit(), Some(Exit::Normal));
    assert_eq!(Exit::Normal.find_next_map(game.map().name, &loaded.wad.map_names()), Some(Name::new("E1M2")));
}

#[test]
fn script_finishes_built_in_level() {
    let loaded = rayscope::formats::open("demo:doom").unwrap();
    assert!(loaded.warnings.is_empty(), "{:?}", loaded.warnings);
    let mut game = Game::new(loaded.doom.unwrap().map);
    #[rustfmt::skip]
    replay_script(&mut game, &[
        // Through the west door, up the lift, and past the key to the teleport.
        WalkTo(0, 90), WalkTo(-300, 200), WalkTo(-420, 384), Use(180), WalkTo(-640, 384), WalkTo(-640, 480), Use(90),
        WalkTo(-640, 544), Wait(140), WalkTo(-640, 640), WalkTo(-510, 640), WalkTo(-736, 736),
    ]);
    assert_eq!(game.player().position.to_array(), [608.0, 480.0, 48.0]);
    #[rustfmt::skip]
    replay_script(&mut game, &[
        // Through the pool, and the blue door.
        WalkTo(80, 480), WalkTo(0, 680), WalkTo(0, 870), Use(90), WalkTo(0, 1360), Use(90),
    ]);
    assert_eq!(game.exit(), Some(Exit::Normal));
}

#[test]
fn script_uses_keyed_door_lift_and_teleport() {
    // The start, a door, a landing, a lift, a ledge, a teleport pad, a wall and the exit room.
    let mut builder =
        build_corridor(&[[0, 128], [0, 0], [0, 256], [96, 256], [96, 256], [96, 256], [0, 0], [-64, 64]]);
    for (room_index, line_type, tag) in [(1, 26, 0), (3, 62, 3), (5, 97, 7), (8, 11, 0)] {
        set_line_type(&mut builder, room_index, line_type, tag);
    }
    builder.add_thing(BLUE_KEY, [20, 108], 0);
    builder.add_thing(Thing::TELEPORT_DESTINATION, [940, 64], 90);
    let mut game = start_game(&builder);

    replay_script(&mut game, &[WalkTo(100, 64), Use(0), Wait(35)]);
    assert_eq!(game.take_events(), [Event::KeyRequired(Key::Blue)]);
    assert_eq!(get_heights(&game, 1), [0.0, 0.0]);

    replay_script(&mut game, &[WalkTo(30, 100), WalkTo(100, 64), Use(0), WalkTo(350, 64)]);
    assert_eq!(game.take_events(), [Event::KeyCollected(Key::Blue)]);
    assert!(game.state().removed_things.contains(&1));

    replay_script(&mut game, &[Use(0), WalkTo(448, 64)]);
    assert_eq!(game.player().position.z, 0.0);
    replay_script(&mut game, &[Wait(140)]);
    assert_eq!(game.player().position.z, 96.0);

    replay_script(&mut game, &[WalkTo(700, 64)]);
    assert_eq!(game.player().position.to_array(), [940.0, 64.0, -64.0]);
    assert_eq!(game.player().heading, 90.0);

    replay_script(&mut game, &[WalkTo(990, 64), Use(0)]);
    assert_eq!(game.exit(), Some(Exit::Normal));
}

#[test]
fn exits_lead_to_next_secret_and_return_maps() {
    let episodes = (1..=2).flat_map(|episode| (1..=9).map(move |map| format!("E{episode}M{map}")));
    let to_names = |names: Vec<String>| Vec::from_iter(names.iter().map(|name| Name::new(name)));
    let doom = to_names(episodes.collect());
    let doom2 = to_names((1..=32).map(|map| format!("MAP{map:02}")).collect());
    let sparse = ["MAP01", "MAP15", "MAP20"].map(Name::new).to_vec();
    for (names, current, exit, expected) in [
        (&doom, "E1M1", Exit::Normal, Some("E1M2")),
        (&doom, "E1M3", Exit::Secret, Some("E1M9")),
        (&doom, "E1M9", Exit::Normal, Some("E1M4")),
        (&doom, "E1M8", Exit::Normal, Some("E2M1")),
        (&doom, "E2M8", Exit::Normal, None),
        (&doom2, "MAP09", Exit::Normal, Some("MAP10")),
        (&doom2, "MAP15", Exit::Secret, Some("MAP31")),
        (&doom2, "MAP31", Exit::Secret, Some("MAP32")),
        (&doom2, "MAP31", Exit::Normal, Some("MAP16")),
        (&doom2, "MAP30", Exit::Normal, None),
        (&sparse, "MAP01", Exit::Normal, Some("MAP15")),
        (&sparse, "MAP15", Exit::Secret, Some("MAP20")),
    ] {
        assert_eq!(
            exit.find_next_map(Name::new(current), names),
            expected.map(Name::new),
            "{current} {exit:?}"
        );
    }
}

#[test]
fn boss_tags_act_at_start_only_on_boss_maps() {
    for (name, expected_floor) in [("E1M8", 0.0), ("MAP07", 0.0), ("E1M7", 96.0)] {
        let mut builder = build_corridor(&[[0, 128], [96, 128]]);
        (builder.map.name, builder.map.sectors[1].tag) = (Name::new(name), 666);
        let mut game = start_game(&builder);
        run_tics(&mut game, NO_INPUT, 100);
        assert_eq!(get_heights(&game, 1)[0], expected_floor, "{name}");
    }
}

#[test]
fn defeating_boss_ends_only_maps_with_boss_exit() {
    for (name, thing_type, expected) in
        [("E2M8", 16, Some(Exit::Normal)), ("MAP30", 88, Some(Exit::Normal)), ("MAP20", 16, None)]
    {
        let mut builder = build_corridor(&[[0, 128]]);
        builder.map.name = Name::new(name);
        builder.add_thing(thing_type, [100, 100], 0);
        let mut game = start_game(&builder);
        game.defeat_boss();
        assert_eq!(game.exit(), expected, "{name}");
    }
}
