//! Saving a maze, optionally with copies of its texture files.

use std::path::{Component, Path, PathBuf};

use super::native;
use crate::formats::paths::{generate_numbered_paths, get_file_stem, resolve_parent_directory};
use crate::formats::{Diagnostic, Loader, OutputFile, decode_image};
use crate::maze::{Maze, TextureSource};

/// Atomically writes `maze` to `path` in the native format, with texture paths relative to the file.
///
/// A maze that was read from `.maze` text keeps that text wherever it was not edited.
///
/// With `copy_textures`, images outside the output directory are first copied into it, never overwriting a
/// different file. Returns the maze as saved, whose texture paths refer to the copies.
pub fn save_maze(maze: &Maze, path: &Path, copy_textures: bool) -> Result<Maze, Diagnostic> {
    let mut saved = maze.clone();
    let inputs: Vec<PathBuf> = iter_texture_paths(&mut saved).map(|file| file.clone()).collect();
    let output = OutputFile::try_new(path, &inputs)?;
    let directory = resolve_parent_directory(path);
    for file in iter_texture_paths(&mut saved) {
        // A missing file cannot be resolved or copied, so its path is unchanged.
        let Some(name) = file.file_name().filter(|_| file.is_file()) else { continue };
        let resolved = resolve_parent_directory(file).join(name);
        let is_inside = file
            .strip_prefix(&directory)
            .is_ok_and(|suffix| suffix.components().all(|component| component != Component::ParentDir));
        if !is_inside {
            let should_copy = copy_textures && !resolved.starts_with(&directory);
            *file = match should_copy.then(|| read_image_bytes(file)).flatten() {
                Some(bytes) => copy_into_directory(&directory, file, &bytes)?,
                None if file.starts_with(&directory) => file.clone(),
                None => resolved,
            };
        }
    }
    output.write(&native::serialize_maze(&saved, &directory)?)?;
    Ok(saved)
}

fn iter_texture_paths(maze: &mut Maze) -> impl Iterator<Item = &mut PathBuf> {
    maze.textures.iter_mut().filter_map(|texture| match &mut texture.source {
        TextureSource::File(path) => Some(path),
        _ => None,
    })
}

/// Returns `None` unless `file` decodes as an image, because a maze can name any file as a texture.
fn read_image_bytes(file: &Path) -> Option<Vec<u8>> {
    Loader::default().read_bytes(file).ok().filter(|bytes| decode_image(bytes, file).is_ok())
}

/// Writes `bytes`, the content of `file`, to the first of `wall.png`, `wall-2.png`, ... that is unused or has
/// identical content.
fn copy_into_directory(directory: &Path, file: &Path, bytes: &[u8]) -> Result<PathBuf, Diagnostic> {
    let extension = file.extension().map(|extension| format!(".{}", extension.display())).unwrap_or_default();
    let is_unused = |path: &PathBuf| path.symlink_metadata().is_err();
    let is_copy = |path: &PathBuf| {
        Loader::default().read_bytes(path).is_ok_and(|existing_bytes| existing_bytes == bytes)
    };
    let destination = generate_numbered_paths(directory, &get_file_stem(file), &extension)
        .find(|path| is_unused(path) || is_copy(path));
    let destination = destination.expect("the sequence of numbered paths is infinite");
    if is_unused(&destination) {
        OutputFile::try_new(&destination, &[])?.write(bytes)?;
    }
    Ok(destination)
}
