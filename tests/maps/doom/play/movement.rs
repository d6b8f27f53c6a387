//! Collision, steps, gravity and flight.

use fastrand::Rng;
use rayscope::doom::{Game, Linedef, PlayerInput, Side, Thing};
use rayscope::formats::wad::MapBuilder;
use rayscope::glam::{DVec2, IVec2, Vec2};

use super::{FORWARD, NO_INPUT, build_corridor, build_sector, run_tics, start_game};

const PILLAR: u16 = 30;
const BARREL: u16 = 2035;

#[test]
fn player_reaches_dooms_walking_and_running_speeds() {
    for (is_running, expected_speed) in [(false, 25.0 / 3.0), (true, 50.0 / 3.0)] {
        let mut game = start_game(&build_corridor(&[[0, 128]; 16]));
        run_tics(&mut game, PlayerInput { is_running, ..FORWARD }, 100);
        let x = game.player().position.x;
        game.run_tic(&PlayerInput { is_running, ..FORWARD });
        assert!((game.player().position.x - x - expected_speed).abs() < 0.01);
    }
}

#[test]
fn player_needs_step_of_at_most_24_and_opening_of_at_least_56() {
    for (heights, expected_position) in [
        ([24, 128], [240.0, 64.0, 24.0]),
        ([25, 128], [112.0, 64.0, 0.0]),
        ([0, 56], [240.0, 64.0, 0.0]),
        ([0, 55], [112.0, 64.0, 0.0]),
        ([-100, 55], [112.0, 64.0, 0.0]),
        ([-100, 56], [240.0, 64.0, -100.0]),
    ] {
        let mut game = start_game(&build_corridor(&[[0, 128], heights]));
        run_tics(&mut game, FORWARD, 100);
        assert_eq!(game.player().position.round().to_array(), expected_position, "{heights:?}");
    }
}

#[test]
fn player_slides_along_wall_past_vertices() {
    let mut game = start_game(&build_corridor(&[[0, 128]; 4]));
    game.rotate_view(Vec2::new(-60.0, 0.0));
    run_tics(&mut game, FORWARD, 150);
    assert_eq!(game.player().position.round().to_array(), [496.0, 112.0, 0.0]);
}

#[test]
fn fall_accelerates_by_one_unit_per_tic_squared() {
    let mut game = start_game(&build_corridor(&[[0, 128], [-500, 128], [-500, 128]]));
    while game.player().position.z == 0.0 {
        game.run_tic(&FORWARD);
    }
    run_tics(&mut game, NO_INPUT, 9);
    assert_eq!(game.player().position.z, -55.0);
}

#[test]
fn visible_solid_things_block_and_only_barrels_can_be_removed() {
    const PILLAR_WITHOUT_SPRITE: u16 = 31;
    for (thing_type, expected_x) in
        [(PILLAR, [168.0, 168.0]), (BARREL, [174.0, 368.0]), (PILLAR_WITHOUT_SPRITE, [368.0; 2])]
    {
        let mut builder = build_corridor(&[[0, 128]; 3]);
        builder.add_thing(thing_type, [200, 64], 0);
        let mut game = start_game(&builder);
        for expected in expected_x {
            run_tics(&mut game, FORWARD, 70);
            assert_eq!(game.player().position.x.round(), expected);
            game.use_target();
        }
    }
}

#[test]
fn flight_passes_through_walls_and_lands_at_nearest_free_position() {
    let mut game = start_game(&build_corridor(&[[0, 128]]));
    game.start_flying(game.player().viewpoint());
    run_tics(&mut game, PlayerInput { up: 1.0, ..FORWARD }, 20);
    assert!(game.player().position.x > 200.0);
    assert!(game.stop_flying());
    run_tics(&mut game, NO_INPUT, 20);
    assert!((96.0..=112.0).contains(&game.player().position.x));
    assert_eq!(game.player().position.z, 0.0);
}

/// A room of triangles with jittered vertices and random heights, line types and obstacles.
fn generate_map(rng: &mut Rng) -> MapBuilder {
    const SIDE: i32 = 5;
    const LINE_TYPES: [u16; 16] = [1, 117, 62, 88, 120, 90, 75, 77, 87, 91, 82, 83, 98, 128, 72, 86];
    let mut jitter = |center: IVec2| (center + IVec2::new(rng.i32(-24..=24), rng.i32(-24..=24))).to_array();
    let corners: Vec<Vec<_>> =
        (0..=SIDE).map(|x| (0..=SIDE).map(|y| jitter(IVec2::new(x, y) * 160)).collect()).collect();
    let mut builder = MapBuilder::new("MAP01");
    for (x, y) in (0..SIDE as usize).flat_map(|x| (0..SIDE as usize).map(move |y| (x, y))) {
        for corner in [corners[x + 1][y], corners[x][y + 1]] {
            let floor = rng.i32(-24..=24);
            let heights = if (x, y) == (2, 2) { [0, 128] } else { [floor, floor + rng.i32(40..=200)] };
            let triangle = [corners[x][y], corner, corners[x + 1][y + 1]];
            builder.add_sector(build_sector(heights, rng.u16(1..=20)), "WALL", &triangle);
        }
    }
    for linedef in &mut builder.map.linedefs {
        linedef.flags |= u16::from(rng.u8(..12) == 0) * Linedef::BLOCKING;
        (linedef.special, linedef.tag) =
            (LINE_TYPES[rng.usize(..16)] * u16::from(rng.u8(..4) == 0), rng.u16(1..=20));
    }
    builder.add_thing(Thing::PLAYER_START, [400, 400], 0);
    builder.add_thing(PILLAR, [240, 400], 0);
    builder
}

/// Clips the segment against the box, which is independent of the game's separating axes.
fn overlaps_box([start, end]: [DVec2; 2], center: DVec2, half_side: f64) -> bool {
    let [a, b] = [-half_side, half_side].map(|offset| (center + offset - start) / (end - start));
    a.min(b).max_element().max(0.0) < a.max(b).min_element().min(1.0)
}

/// Checks the player, who has moved from `origin`.
fn assert_valid_move(game: &Game, origin: DVec2) {
    let (map, feet) = (game.map(), game.player().position);
    let mut sectors = vec![map.find_sector(feet.truncate())];
    assert!(origin.distance(feet.truncate()) < 17.0, "{origin} to {feet}");
    for linedef in
        map.linedefs.iter().filter(|line| overlaps_box(map.get_endpoints(line), feet.truncate(), 15.99))
    {
        assert!(linedef.back.is_some(), "{feet} is in a wall");
        assert!(!linedef.has_flag(Linedef::BLOCKING), "{feet} is in a blocking line");
        sectors.extend([Side::Front, Side::Back].map(|side| map.get_sector(linedef, side).unwrap()));
    }
    for sector in sectors.into_iter().map(|index| game.state().sectors[index]) {
        assert!(feet.z >= sector.floor_height, "{feet} is below {sector:?}");
        assert!(feet.z + 56.0 <= sector.ceiling_height, "{feet} is above {sector:?}");
    }
}

#[test]
fn no_movement_ends_inside_wall_or_below_floor() {
    let mut total_distance = 0.0;
    for seed in 0..24 {
        let rng = &mut Rng::with_seed(seed);
        let mut game = start_game(&generate_map(rng));
        assert!(game.stop_flying(), "seed {seed} has no free position");
        for _ in 0..100 {
            let (forward, right) = (rng.f32() * 1.5 - 0.5, rng.f32() * 2.0 - 1.0);
            game.rotate_view(Vec2::new(rng.f32() * 180.0 - 90.0, 0.0));
            game.use_target();
            for _ in 0..rng.u32(1..30) {
                let origin = game.player().position.truncate();
                game.run_tic(&PlayerInput { forward, right, is_running: true, ..NO_INPUT });
                assert_valid_move(&game, origin);
                total_distance += origin.distance(game.player().position.truncate());
            }
        }
    }
    assert!(total_distance > 24.0 * 2000.0, "the players moved only {total_distance} units");
}
