//! Maze file formats. [`open`](super::open) reads all of them, and [`save_maze`] writes the native one.

mod border;
mod builder;
mod cub;
mod edge_walls;
mod image;
mod moving_ai;
mod native;
mod panel_orientation;
mod regions;
mod rows;
mod save;
mod textures;

use std::path::Path;

use encoding_rs::Encoding;

use super::image::has_image_extension;
use super::{Diagnostic, Loader, SourceText, decode_image, get_extension, limits};
use crate::maze::Maze;
use builder::MazeBuilder;
pub use save::save_maze;

pub(super) const TEXT_EXTENSIONS: [&str; 4] = ["maze", "txt", "map", "cub"];

/// Whether the extension of `path` is that of a maze format. The format is detected from the content.
pub(super) fn is_maze_path(path: &Path) -> bool {
    TEXT_EXTENSIONS.contains(&get_extension(path).as_str()) || has_image_extension(path)
}

pub(super) fn read_maze(loader: &mut Loader, path: &Path, bytes: Vec<u8>) -> Result<Maze, Diagnostic> {
    let maze = if has_image_extension(path) {
        image::parse_maze(decode_image(&bytes, path)?)
            .and_then(MazeBuilder::build)
            .map_err(|error| error.with_file(path))?
    } else {
        let text = SourceText::decode(path, &bytes);
        let marked_encoding = Encoding::for_bom(&bytes).map(|(encoding, _)| encoding);
        drop(bytes);
        let last_line = rows::iter_nonblank_lines(&text.content).next_back().unwrap_or(&text.content);
        parse_text(loader, &text, marked_encoding)?
            .build()
            .map_err(|error| error.with_substring(&text, last_line))?
    };
    regions::collect_warnings(&maze).for_each(|warning| loader.warn(warning.with_file(path)));
    Ok(maze)
}

fn parse_text(
    loader: &mut Loader,
    text: &SourceText,
    marked_encoding: Option<&'static Encoding>,
) -> Result<MazeBuilder, Diagnostic> {
    let max_lines = limits::MAZE_LINES.max;
    if let Some(line) = rows::iter_nonblank_lines(&text.content).nth(max_lines as usize) {
        limits::MAZE_LINES.check(max_lines + 1).map_err(|error| error.with_substring(text, line))?;
    }
    if !native::has_header(text) {
        if moving_ai::is_moving_ai_format(text) {
            return moving_ai::parse_maze(loader, text);
        } else if let Some((style, top_line)) = edge_walls::find_top_border(text) {
            return edge_walls::parse_maze(text, style, top_line);
        } else if cub::is_cub_format(text) || get_extension(&text.path) == "cub" {
            return cub::parse_maze(loader, text);
        }
    }
    if get_extension(&text.path) == "maze" {
        loader.native_maze_path = loader.files.first().cloned();
    }
    native::parse_maze(loader, text, marked_encoding)
}

fn compute_gcd(a: usize, b: usize) -> usize {
    if b == 0 { a } else { compute_gcd(b, a % b) }
}
