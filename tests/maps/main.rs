//! Maze files (every format, saving, malformed input, the `maze` subcommand and the built-in levels) and Doom maps.

#[path = "../common/mod.rs"]
mod common;
mod corpus;
mod cub;
mod doom;
mod edge_walls;
mod grids;
mod helpers;
mod images;
mod levels;
mod malformed_input;
mod maze_command;
mod moving_ai;
mod native;
mod released;
mod saving;
mod source_text;
