use glam::{DVec2, IVec2};

use super::{FORWARD_INPUT, parse_maze, set_heading, simulate_input, start_game};
use crate::maze::collision::SPRITE_CLEARANCE;
use crate::maze::{CellRect, Game, GeneratorOptions, KeySet, MazeTexture, Tile, find_path_to_exit};

fn assert_clear_of_sprites(game: &Game) {
    let (maze, player) = (game.maze(), game.player());
    if maze.has_solid_sprite(maze.grid.get_tile(player.cell()).unwrap()) {
        let distance = player.position().distance(player.cell().as_dvec2() + 0.5);
        assert!(distance > SPRITE_CLEARANCE - 1e-9, "{player:?}");
    }
}

/// Walks toward a point of `cell` that is beside its center, as a player who aims past a pillar does.
fn walk_into_cell(game: &mut Game, cell: IVec2) {
    let direction = (cell - game.player().cell()).as_dvec2();
    let target = cell.as_dvec2() + 0.5 + direction.perp() * 0.1;
    for _ in 0..200 {
        if game.player().cell() == cell {
            return;
        }
        set_heading(game, (target - game.player().position()).to_angle().to_degrees() as f32);
        simulate_input(game, FORWARD_INPUT, 0.02);
        assert_clear_of_sprites(game);
    }
    panic!("{:?} cannot reach {cell}", game.player());
}

#[test]
fn sprite_is_solid_if_it_stands_on_floor() {
    let mut maze = parse_maze(&["S"]);
    let names = ["pillar", "barrel", "plant", "lamp", "key-red"];
    let is_solid = names.map(|name| {
        let tile =
            Tile { sprite: Some(maze.add_texture(MazeTexture::built_in(name))), ..maze.grid.palette[0] };
        maze.has_solid_sprite(&tile)
    });
    assert_eq!(is_solid, [true, true, true, false, false]);
}

#[test]
fn pillar_stops_head_on_movement_at_any_frame_time_and_lamp_does_not() {
    for seconds in [0.01, 0.25, 5.0] {
        let mut game = start_game(parse_maze(&["SL.i.."]));
        (0..(5.0 / seconds) as u32).for_each(|_| game.tick(&FORWARD_INPUT, seconds));
        assert!(game.player().position().abs_diff_eq(DVec2::new(3.5 - SPRITE_CLEARANCE, 0.5), 1e-9));
    }
}

#[test]
fn player_slides_past_pillar_in_one_cell_corridor() {
    let mut game = start_game(parse_maze(&["S.i..E"]));
    set_heading(&mut game, 1.0);
    simulate_input(&mut game, FORWARD_INPUT, 3.0);
    assert!(game.is_won());
}

/// Any cell may get a pillar, including the start, a key, a door and the exit. Seed 0 puts one in every cell.
#[test]
fn hinted_path_wins_with_pillars_in_any_cells() {
    for seed in 0..24 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut maze =
            GeneratorOptions { seed, size: [13, 11], key_count: 2, ..Default::default() }.generate_maze();
        let expected_step_count = maze.find_solution_length();
        let pillar = maze.add_texture(MazeTexture::built_in("pillar"));
        for cell in CellRect::from_size(maze.grid.size()).cells().filter(|_| rng.u64(..=seed % 4) == 0) {
            let index =
                maze.grid.intern_tile(Tile { sprite: Some(pillar), ..*maze.grid.get_tile(cell).unwrap() });
            maze.grid.set_palette_index(cell, index.unwrap());
        }
        let path = find_path_to_exit(&maze.grid, maze.start_cell(), KeySet::NONE).unwrap();
        let mut game = start_game(maze);
        assert_clear_of_sprites(&game);
        path.into_iter().for_each(|cell| walk_into_cell(&mut game, cell));
        assert!(game.is_won(), "seed {seed}");
        assert_eq!(Some(game.step_count()), expected_step_count, "seed {seed}");
    }
}
