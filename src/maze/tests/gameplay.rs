use std::sync::Arc;
use std::time::Duration;

use crate::first_person::PlayerInput;
use crate::maze::{
    Block, Event, ExploredCells, Game, GeneratorOptions, Key, KeySet, Pose, Viewpoint, find_path_to_exit,
};
use glam::IVec2;

use super::{FORWARD_INPUT, NO_INPUT, parse_maze, set_heading, simulate_input, start_game};

fn get_door_open_fraction(game: &Game, x: i32, y: i32) -> f32 {
    match game.maze().grid.get_tile(IVec2::new(x, y)).unwrap().block {
        Block::Door { open_fraction, .. } => open_fraction,
        other => panic!("expected a door, found {other:?}"),
    }
}

#[test]
fn scripted_input_wins_level_with_keys_and_doors() {
    #[rustfmt::skip]
    let level = parse_maze(&[
        "#########",
        "#S..R..b#",
        "#D#####B#",
        "#r#####E#",
        "#########",
    ]);
    let script = [
        (FORWARD_INPUT, 1.5, vec![Event::KeyRequired(Key::Red)]),
        (PlayerInput { forward: -1.0, ..NO_INPUT }, 1.5, vec![]),
        (PlayerInput { turn: 1.0, ..NO_INPUT }, 0.66, vec![]),
        (FORWARD_INPUT, 1.5, vec![Event::KeyCollected(Key::Red)]),
        (PlayerInput { forward: -1.0, is_running: true, ..NO_INPUT }, 1.0, vec![]),
        (PlayerInput { right: -1.0, ..NO_INPUT }, 3.5, vec![Event::KeyCollected(Key::Blue)]),
        (FORWARD_INPUT, 2.0, vec![Event::Won]),
    ];
    let mut game = start_game(level.clone());
    for (step_index, (input, seconds, expected_events)) in script.into_iter().enumerate() {
        simulate_input(&mut game, input, seconds);
        let mut actual_events = game.take_events();
        actual_events.dedup();
        assert_eq!(actual_events, expected_events, "script step {step_index}");
    }
    assert!(game.is_won());
    assert!(!game.has_flown());
    assert_eq!((game.step_count(), level.find_solution_length()), (16, Some(12)));
}

#[test]
fn following_computed_path_wins_generated_mazes_in_minimum_steps() {
    for seed in 0..10 {
        let maze = GeneratorOptions { seed, key_count: 3, ..GeneratorOptions::default() }.generate_maze();
        let mut game = start_game(maze.clone());
        for cell in find_path_to_exit(&maze.grid, maze.start_cell(), KeySet::NONE).unwrap() {
            for _ in 0..100 {
                let offset = cell.as_dvec2() + 0.5 - game.player().position();
                if offset.length() > 0.2 {
                    set_heading(&mut game, offset.to_angle().to_degrees() as f32);
                    simulate_input(&mut game, FORWARD_INPUT, 0.02);
                }
            }
        }
        assert!(game.is_won(), "seed {seed}");
        assert_eq!(Some(game.step_count()), maze.find_solution_length());
    }
}

#[test]
fn door_animation_affects_one_door_and_copies_no_row() {
    let mut game = start_game(parse_maze(&["SD.D"]));
    game.toggle_door();
    let row = game.maze().grid.rows[0].clone();
    simulate_input(&mut game, NO_INPUT, 0.2);
    assert!((0.1..0.9).contains(&get_door_open_fraction(&game, 1, 0)));
    assert!(game.is_moving());
    simulate_input(&mut game, NO_INPUT, 1.0);
    assert_eq!((get_door_open_fraction(&game, 1, 0), get_door_open_fraction(&game, 3, 0)), (1.0, 0.0));
    assert!(Arc::ptr_eq(&row, &game.maze().grid.rows[0]));
    assert!(!game.is_moving());
}

#[test]
fn door_closes_behind_player_but_not_while_occupied() {
    let level = parse_maze(&["SD......"]);
    let mut game = start_game(level.clone());
    game.toggle_door();
    simulate_input(&mut game, NO_INPUT, 1.0);
    while game.player().position().x < 0.7 {
        simulate_input(&mut game, FORWARD_INPUT, 0.02);
    }
    simulate_input(&mut game, NO_INPUT, 0.5);
    assert_eq!(game.find_usable_door(), Some((IVec2::X, true)));
    game.toggle_door();
    simulate_input(&mut game, NO_INPUT, 10.0);
    assert_eq!(get_door_open_fraction(&game, 1, 0), 1.0);
    simulate_input(&mut game, FORWARD_INPUT, 4.0);
    assert_eq!(game.maze().grid.rows, level.grid.rows);
}

#[test]
fn door_cannot_be_used_through_wall() {
    let mut game = start_game(parse_maze(&["S#D"]));
    simulate_input(&mut game, FORWARD_INPUT, 1.0);
    assert_eq!(game.find_usable_door(), None);
}

#[test]
fn collecting_key_does_not_modify_source_level() {
    let level = Arc::new(parse_maze(&["Sr."]));
    let mut game = Game::new(level.clone(), level.start);
    simulate_input(&mut game, FORWARD_INPUT, 1.0);
    assert!(game.keys().contains(Key::Red));
    assert_eq!(game.maze().grid.get_tile(IVec2::X).unwrap().sprite, None);
    assert!(level.grid.get_tile(IVec2::X).unwrap().sprite.is_some());
}

#[test]
fn clock_runs_from_first_step_to_exit() {
    let mut game = start_game(parse_maze(&["S..E"]));
    simulate_input(&mut game, PlayerInput { tilt: 1.0, ..NO_INPUT }, 1.0);
    assert_eq!(game.elapsed(), Duration::ZERO);
    simulate_input(&mut game, FORWARD_INPUT, 0.1);
    game.advance_clock(Duration::from_secs(60));
    assert_eq!(game.elapsed(), Duration::from_millis(60_090));
    simulate_input(&mut game, FORWARD_INPUT, 30.0);
    assert!(game.is_won());
    assert!(game.elapsed() < Duration::from_secs(62));
}

#[test]
fn flying_player_collects_no_keys_and_cannot_win() {
    let mut game = start_game(parse_maze(&["SrE."]));
    game.toggle_flight();
    simulate_input(&mut game, FORWARD_INPUT, 2.0);
    assert_eq!(game.take_events(), []);
    assert!(game.has_flown());
}

#[test]
fn explored_cells_exclude_occluded_and_out_of_view_cells() {
    let mut game = start_game(parse_maze(&["########", ".S=.D..#", "########"]));
    let mut explored = ExploredCells::default();
    let mut list_explored_columns = |game: &Game| {
        explored.mark_visible(
            &game.maze().grid,
            Viewpoint { pose: game.player().pose(), fov: 60.0, size: [64, 48] },
        );
        (0..8).filter(|&x| explored.contains(IVec2::new(x, 1))).collect::<Vec<_>>()
    };
    assert_eq!(list_explored_columns(&game), [1, 2, 3, 4]);
    game = Game::new(game.maze().clone(), Pose::at_eye_height((3.5, 1.5).into(), 0.0));
    game.toggle_door();
    simulate_input(&mut game, NO_INPUT, 1.0);
    assert_eq!(list_explored_columns(&game), [1, 2, 3, 4, 5, 6, 7]);
}
