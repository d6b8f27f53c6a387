//! `rayscope maze`.

use std::path::PathBuf;

use super::{CliError, CliResult, write_stderr_line};
use crate::formats::{self, OutputFile, get_extension, limits};
use crate::maze::{GeneratorOptions, KEYS, MIN_SIDE_LENGTH, Role};
use crate::render::option_ranges::{FRACTION_RANGE, check_range};
use crate::render::{parse_number, parse_size};

/// Generate a solvable maze
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rayscope maze --size 31x21 --seed 7 --keys 3 -o level.maze
  rayscope maze --size 41x41 --loops 0 --rooms 0 --doors 0 --keys 0 -o perfect.maze")]
pub(super) struct MazeCommand {
    /// The size in cells, including walls; even dimensions are rounded down to odd
    #[arg(long, value_name = "WxH", default_value = "21x21", value_parser = parse_maze_size)]
    size: [u32; 2],
    /// The random seed; the same seed and options give the same maze [default: random]
    #[arg(long, value_name = "N", allow_hyphen_values = true, value_parser = parse_seed)]
    seed: Option<u64>,
    /// The fraction of the walls between corridors to remove, from 0 to 1
    #[arg(long, value_name = "FRACTION", default_value_t = GeneratorOptions::default().loop_fraction)]
    #[arg(allow_hyphen_values = true, value_parser = parse_number)]
    loops: f32,
    /// The approximate fraction of the area that rooms cover, from 0 to 1
    #[arg(long, value_name = "FRACTION", default_value_t = GeneratorOptions::default().room_fraction)]
    #[arg(allow_hyphen_values = true, value_parser = parse_number)]
    rooms: f32,
    /// The fraction of room entrances that have a door, from 0 to 1; corridors get a few too
    #[arg(long, value_name = "FRACTION", default_value_t = GeneratorOptions::default().door_fraction)]
    #[arg(allow_hyphen_values = true, value_parser = parse_number)]
    doors: f32,
    /// The number of locked doors on the path to the exit, each with a key, from 0 to 4
    #[arg(long, value_name = "N", default_value_t = GeneratorOptions::default().key_count as u8, allow_hyphen_values = true)]
    #[arg(value_parser = clap::value_parser!(u8).range(..=KEYS.len() as i64))]
    keys: u8,
    /// The .maze file to write
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
}

impl MazeCommand {
    pub(super) fn run(self) -> CliResult {
        let Self {
            size,
            seed,
            loops: loop_fraction,
            rooms: room_fraction,
            doors: door_fraction,
            keys,
            output,
        } = self;
        for (flag, fraction) in
            [("--loops", loop_fraction), ("--rooms", room_fraction), ("--doors", door_fraction)]
        {
            check_range(flag, Some(fraction), FRACTION_RANGE).map_err(CliError::usage)?;
        }
        if output.as_os_str() == "-" {
            return Err(CliError::usage("--output is -, expected a file such as level.maze"));
        }
        if !matches!(get_extension(&output).as_str(), "maze" | "txt" | "") {
            let suggested_path = output.with_extension("maze");
            return Err(CliError::usage(format!(
                "--output is {}, expected a .maze or .txt file such as {}",
                output.display(),
                suggested_path.display()
            )));
        }
        OutputFile::try_new(&output, &[])?;
        let seed = seed.unwrap_or_else(GeneratorOptions::generate_seed);
        let maze = GeneratorOptions {
            size,
            seed,
            loop_fraction,
            room_fraction,
            door_fraction,
            key_count: keys.into(),
        }
        .generate_maze();
        formats::maze::save_maze(&maze, &output, false)?;
        let generated_key_count =
            maze.grid.palette.iter().filter(|tile| matches!(tile.role, Role::Key(_))).count();
        if generated_key_count < keys.into() {
            write_stderr_line(format_args!(
                "note: --keys is {keys}, but only {generated_key_count} fit in a maze of this size"
            ));
        }
        let (width, height) = (maze.grid.width(), maze.grid.height());
        write_stderr_line(format_args!("wrote {}: {width}x{height} cells, seed {seed}", output.display()));
        Ok(())
    }
}

fn parse_maze_size(text: &str) -> Result<[u32; 2], String> {
    let size = parse_size(text)?;
    if size.iter().any(|&side| side < MIN_SIDE_LENGTH) {
        return Err(format!("expected at least {MIN_SIDE_LENGTH}x{MIN_SIDE_LENGTH} cells"));
    }
    limits::check_maze_size(size).map(|()| size).map_err(|error| error.format_summary())
}

/// Accepts a negative seed by reinterpreting its bits.
fn parse_seed(text: &str) -> Result<u64, String> {
    let seed = text.parse().or_else(|_| text.parse().map(i64::cast_unsigned));
    seed.map_err(|_| "expected an integer of at most 19 digits".into())
}
