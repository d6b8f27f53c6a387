//! Loading of the texture files that a map references.

use std::path::{Path, PathBuf};

use crate::formats::paths::join_normalized;
use crate::formats::text::format_encoding_cause;
use crate::formats::{Diagnostic, Loader, limits};
use crate::maze::{Maze, MazeTexture, TextureSource};
use crate::terminal::escape_invalid_bytes;

/// Adds the texture at `reference`, searching `directories` in order, and returns its index. If the file is
/// missing or unreadable, the built-in texture `fallback` is added under its path, and the first such call
/// also returns the cause.
pub(crate) fn add_texture_file(
    loader: &mut Loader,
    maze: &mut Maze,
    directories: &[&Path],
    reference: &str,
    fallback: &'static str,
) -> Result<(u16, Option<Diagnostic>), Diagnostic> {
    let resolved_path =
        directories.iter().find_map(|directory| resolve_texture_path(loader, directory, reference));
    let texture = match &resolved_path {
        Some(path) => loader.load_texture(path),
        None => Err(Diagnostic::error(format!(
            "texture file \"{}\" was not found{}",
            escape_invalid_bytes(reference),
            format_encoding_cause(reference, "the map")
        ))),
    };
    let path =
        resolved_path.unwrap_or_else(|| join_normalized(directories[0].to_owned(), Path::new(reference)));
    let error = texture
        .as_ref()
        .err()
        .map(|error| error.clone().with_hint(format!("using the built-in texture {fallback}")));
    let texture = texture.unwrap_or_else(|_| MazeTexture::built_in(fallback).texture);
    let previous_count = maze.textures.len();
    let index = add_texture(maze, MazeTexture { source: TextureSource::File(path), texture })?;
    Ok((index, error.filter(|_| usize::from(index) == previous_count)))
}

/// Like [`Maze::add_texture`], but enforces `limits::MAZE_TEXTURES`.
pub(crate) fn add_texture(maze: &mut Maze, texture: MazeTexture) -> Result<u16, Diagnostic> {
    let index = maze.add_texture(texture);
    limits::MAZE_TEXTURES.check(maze.textures.len()).map(|()| index)
}

fn resolve_texture_path(loader: &mut Loader, directory: &Path, reference: &str) -> Option<PathBuf> {
    // The loader treats a backslash as a separator, but on Unix it can be part of a file name.
    let literal_path = join_normalized(directory.to_owned(), Path::new(reference));
    if cfg!(unix) && literal_path.is_file() {
        return Some(literal_path);
    }
    let resolved_path = loader.resolve_reference(&directory.join("map"), reference)?;
    Some(join_normalized(
        directory.to_owned(),
        resolved_path.strip_prefix(directory).unwrap_or(&resolved_path),
    ))
}
