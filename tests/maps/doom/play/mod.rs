//! The rules of play. Expected heights, speeds and delays are those of the original engine.

mod line_types;
mod movement;
mod script;
mod walkthroughs;

use rayscope::doom::{Game, PlayerInput, Sector, Thing};
use rayscope::formats::wad::MapBuilder;

use crate::common::wad::{create_rectangle, create_sector, create_wad, read_first_map};

const ROOM_LENGTH: i32 = 128;
const NO_INPUT: PlayerInput =
    PlayerInput { forward: 0.0, right: 0.0, up: 0.0, turn: 0.0, tilt: 0.0, is_running: false };
const FORWARD: PlayerInput = PlayerInput { forward: 1.0, ..NO_INPUT };
const BLUE_KEY: u16 = 5;

fn build_sector([floor_height, ceiling_height]: [i32; 2], tag: u16) -> Sector {
    Sector { tag, ..create_sector(floor_height, ceiling_height) }
}

/// A row of square rooms from west to east with these floors and ceilings. A room's tag is its index, and the player
/// starts at the center of room 0, facing east.
fn build_corridor(heights: &[[i32; 2]]) -> MapBuilder {
    let mut builder = MapBuilder::new("MAP01");
    for (index, &room_heights) in heights.iter().enumerate() {
        let [west, east] = [index, index + 1].map(|index| index as i32 * ROOM_LENGTH);
        let polygon = create_rectangle([west, 0], [east, ROOM_LENGTH]);
        builder.add_sector(build_sector(room_heights, index as u16), "WALL", &polygon);
    }
    builder.add_thing(Thing::PLAYER_START, [64, 64], 0);
    builder
}

/// Gives the western edge of room `room_index`, which faces west, a line type and a tag.
fn set_line_type(builder: &mut MapBuilder, room_index: i32, line_type: u16, tag: u16) {
    let x = room_index * ROOM_LENGTH;
    let linedef = builder.edit_linedef([x, ROOM_LENGTH], [x, 0]);
    (linedef.special, linedef.tag) = (line_type, tag);
}

fn start_game(builder: &MapBuilder) -> Game {
    let mut wad = create_wad(builder);
    for name in ["COL1A0", "BAR1A0"] {
        wad.add_sprite(name, [1, 1], [0, 0], |_, _| Some(1));
    }
    Game::new(read_first_map(&wad))
}

fn run_tics(game: &mut Game, input: PlayerInput, tic_count: u32) {
    (0..tic_count).for_each(|_| game.run_tic(&input));
}

fn get_heights(game: &Game, sector: usize) -> [f64; 2] {
    [game.state().sectors[sector].floor_height, game.state().sectors[sector].ceiling_height]
}
