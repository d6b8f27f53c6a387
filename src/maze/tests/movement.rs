use std::sync::Arc;

use crate::first_person::PlayerInput;
use crate::maze::collision::COLLIDER_RADIUS;
use crate::maze::{Block, CellRect, EYE_HEIGHT, Game, Maze, Pose, SIDE_OFFSETS, TilePreset, is_solid};
use glam::{DVec2, IVec2, Vec2};

use super::{FORWARD_INPUT, NO_INPUT, parse_maze, set_heading, simulate_input, start_game};

fn is_collision_free(game: &Game) -> bool {
    let corners = [(-1.0, -1.0), (-1.0, 1.0), (1.0, -1.0), (1.0, 1.0)].map(DVec2::from);
    let get_corner_cell =
        |corner: DVec2| (game.player().position() + corner * (COLLIDER_RADIUS - 1e-9)).floor().as_ivec2();
    corners.into_iter().all(|corner| !is_solid(&game.maze().grid, get_corner_cell(corner)))
}

/// Returns the floor and door cells that are 4-connected to `from`.
fn collect_connected_cells(maze: &Maze, from: IVec2) -> Vec<IVec2> {
    let is_open = |cell: &IVec2| {
        maze.grid.get_tile(*cell).is_some_and(|tile| matches!(tile.block, Block::Empty | Block::Door { .. }))
    };
    let list_neighbors = |&cell: &IVec2| SIDE_OFFSETS.map(|side| cell + side).into_iter().filter(is_open);
    pathfinding::prelude::bfs_reach(from, list_neighbors).collect()
}

#[test]
fn movement_never_penetrates_walls_or_corners_at_any_frame_time() {
    for seed in 0..1000 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut generate_row =
            || (0..7).map(|_| rng.choice("###=D......".as_bytes()).map_or('.', |&b| b.into())).collect();
        let rows: Vec<String> = (0..7).map(|_| generate_row()).collect();
        let mut maze = parse_maze(&rows.iter().map(String::as_str).collect::<Vec<_>>());
        maze.start.position = Vec2::new(rng.f32(), rng.f32()) * 9.0 - 1.0;
        let mut game = start_game(maze);
        let reachable_cells = collect_connected_cells(game.maze(), game.player().cell());
        for _ in 0..60 {
            let heading = if rng.bool() { 45.0 * rng.u8(..8) as f32 } else { 360.0 * rng.f32() };
            set_heading(&mut game, heading);
            let [forward, right, turn] = [(); 3].map(|()| rng.i8(-1..=1).into());
            if rng.u8(..4) == 0 {
                game.toggle_door();
            }
            let seconds = 10_f32.powf(rng.f32() * 4.5 - 3.5);
            game.tick(&PlayerInput { forward, right, turn, is_running: rng.bool(), ..NO_INPUT }, seconds);
            assert!(is_collision_free(&game), "seed {seed}: {:?}", game.player());
            assert!(reachable_cells.contains(&game.player().cell()), "seed {seed}");
        }
    }
}

#[test]
fn diagonally_adjacent_walls_block_movement() {
    let mut game = start_game(parse_maze(&["S#", "#."]));
    set_heading(&mut game, 45.0);
    game.tick(&PlayerInput { is_running: true, ..FORWARD_INPUT }, 1.0);
    assert_eq!(game.player().position(), DVec2::splat(1.0 - COLLIDER_RADIUS));
}

#[test]
fn oblique_movement_slides_along_wall() {
    let mut game = start_game(parse_maze(&["######", "#S...#", "######"]));
    set_heading(&mut game, -60.0);
    simulate_input(&mut game, FORWARD_INPUT, 4.0);
    assert_eq!(game.player().position(), DVec2::new(5.0 - COLLIDER_RADIUS, 1.0 + COLLIDER_RADIUS));
}

#[test]
fn corner_collision_deflects_player_around_corner() {
    let mut maze = parse_maze(&["..##", "S...", "..##"]);
    maze.start.position.y = 1.05;
    let mut game = start_game(maze);
    simulate_input(&mut game, FORWARD_INPUT, 2.0);
    assert_eq!(game.player().cell(), IVec2::new(3, 1));
}

#[test]
fn running_increases_speed_and_diagonal_input_does_not() {
    let measure_displacement = |input| {
        let mut game = start_game(Maze::filled(20, 20, TilePreset::Floor));
        simulate_input(&mut game, input, 2.0);
        game.player().position() - 0.5
    };
    let walk_distance = measure_displacement(FORWARD_INPUT).x;
    assert!(measure_displacement(PlayerInput { is_running: true, ..FORWARD_INPUT }).x > 1.5 * walk_distance);
    assert!(
        (measure_displacement(PlayerInput { right: 1.0, ..FORWARD_INPUT }).length() - walk_distance).abs()
            < 1e-3
    );
    assert!(
        measure_displacement(PlayerInput { right: 1.0, ..NO_INPUT })
            .abs_diff_eq(DVec2::new(0.0, walk_distance), 1e-6)
    );
}

#[test]
fn movement_direction_is_precise_at_large_coordinates() {
    let maze = Arc::new(Maze::filled(16_384, 20, TilePreset::Floor));
    let [near, far] = [1.5, 16_000.5].map(|x| {
        let mut game = Game::new(maze.clone(), Pose::at_eye_height(Vec2::new(x, 1.5), 87.0));
        simulate_input(&mut game, FORWARD_INPUT, 3.0);
        game.player().position().x - f64::from(x)
    });
    assert!(near > 0.3);
    assert!((near - far).abs() < 1e-6);
}

#[test]
fn blocked_or_out_of_bounds_start_moves_to_nearest_floor() {
    let maze = Arc::new(parse_maze(&[".####", "#####", "####."]));
    for (from, cell) in
        [((1.5, 0.5), (0, 0)), ((3.2, 1.9), (4, 2)), ((-7.0, -1e9), (0, 0)), ((1e30, 2.0), (4, 2))]
    {
        let game = Game::new(maze.clone(), Pose::at_eye_height(from.into(), 0.0));
        assert_eq!(game.player().cell(), cell.into());
        assert!(is_collision_free(&game));
    }
}

#[test]
fn maze_without_floor_forces_flight() {
    let mut game = start_game(Maze::filled(3, 3, TilePreset::Wall));
    game.toggle_flight();
    assert!(game.player().is_flying());
}

#[test]
fn grid_boundary_blocks_movement() {
    let mut game = start_game(parse_maze(&["S.", ".."]));
    for heading in [225.0, 45.0, 180.0] {
        set_heading(&mut game, heading);
        simulate_input(&mut game, FORWARD_INPUT, 3.0);
        assert!(CellRect::from_size(IVec2::splat(2)).contains(game.player().cell()));
    }
}

#[test]
fn flight_ignores_walls_and_lands_on_free_cell() {
    let mut game = start_game(parse_maze(&["S#########.", "###########"]));
    game.toggle_flight();
    simulate_input(&mut game, FORWARD_INPUT, 2.5);
    assert!(is_solid(&game.maze().grid, game.player().cell()));
    simulate_input(&mut game, PlayerInput { up: 1.0, ..NO_INPUT }, 2.0);
    assert!(game.player().pose().height > 2.0);
    game.toggle_flight();
    assert!(is_collision_free(&game));
    simulate_input(&mut game, NO_INPUT, 1.0);
    assert_eq!((game.player().cell(), game.player().pose().height), (IVec2::new(10, 0), EYE_HEIGHT));
    assert!(!game.is_moving());
}
