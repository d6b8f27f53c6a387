//! Tests of the game rules, the generator and the editor.

mod editing;
mod gameplay;
mod generator;
mod movement;
mod paths;
mod solid_sprites;

use std::sync::Arc;
use std::time::Duration;

use crate::first_person::PlayerInput;
use crate::maze::{Axis, Game, Key, Maze, MazeTexture, TilePreset};
use glam::{IVec2, Vec2};

/// `#` wall, `=` grate, `D` door, `R` and `B` locked doors, `r` and `b` their keys, `S` start, `E` exit,
/// `i` pillar, `L` lamp.
fn parse_maze(rows: &[&str]) -> Maze {
    let mut maze = Maze::filled(rows[0].len() as u32, rows.len() as u32, TilePreset::Floor);
    for (y, row) in (0..).zip(rows) {
        for (x, symbol) in (0..).zip(row.chars()) {
            let preset = match symbol {
                '#' => TilePreset::Wall,
                '=' => TilePreset::Grate(Axis::Y),
                'D' => TilePreset::Door(Axis::Y, None),
                'R' => TilePreset::Door(Axis::Y, Some(Key::Red)),
                'B' => TilePreset::Door(Axis::Y, Some(Key::Blue)),
                'r' => TilePreset::Key(Key::Red),
                'b' => TilePreset::Key(Key::Blue),
                'L' => TilePreset::Light,
                'E' => TilePreset::Exit,
                _ => TilePreset::Floor,
            };
            if symbol == 'S' {
                maze.start.position = Vec2::new(x as f32, y as f32) + 0.5;
            }
            let mut tile = maze.build_tile(preset);
            if symbol == 'i' {
                tile.sprite = Some(maze.add_texture(MazeTexture::built_in("pillar")));
            }
            let index = maze.grid.intern_tile(tile).unwrap();
            maze.grid.set_palette_index(IVec2::new(x, y), index);
        }
    }
    maze
}

fn start_game(maze: Maze) -> Game {
    let start = maze.start;
    Game::new(Arc::new(maze), start)
}

const NO_INPUT: PlayerInput =
    PlayerInput { forward: 0.0, right: 0.0, up: 0.0, turn: 0.0, tilt: 0.0, is_running: false };
const FORWARD_INPUT: PlayerInput = PlayerInput { forward: 1.0, ..NO_INPUT };

/// Applies `input` for `seconds`, in ticks of 10 ms.
fn simulate_input(game: &mut Game, input: PlayerInput, seconds: f32) {
    for _ in 0..(seconds * 100.0).round() as u32 {
        game.advance_clock(Duration::from_millis(10));
        game.tick(&input, 0.01);
    }
}

fn set_heading(game: &mut Game, heading: f32) {
    game.rotate_view(Vec2::new(heading - game.player().pose().heading, 0.0));
}
