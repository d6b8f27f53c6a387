//! File input and output: [`open`] reads a [`Scene`] or a [`Maze`], and [`OutputFormat`] and [`OutputFile`]
//! save a rendered frame.

mod demos;
mod diagnostic;
mod directory_index;
mod image;
pub mod limits;
mod loader;
pub mod maze;
pub(crate) mod model;
mod nff;
mod origin;
mod paths;
mod save;
mod signature;
#[cfg(test)]
mod tests;
mod text;
mod texture_cache;
pub mod wad;
pub(crate) mod world;

use std::path::{Path, PathBuf};

use crate::maze::Maze;
use crate::scene::Scene;
pub use demos::list_demos;
pub use diagnostic::{Diagnostic, Diagnostics};
pub(crate) use diagnostic::{find_by_name, find_by_name_or_number, find_closest_match};
pub use image::{AnimationFormat, OutputFormat, decode_image};
pub(crate) use image::{has_image_extension, read_environment_map};
pub use loader::Loader;
pub use paths::get_extension;
pub use save::OutputFile;
pub(crate) use text::SourceText;

/// The renderable content of a file.
#[derive(Clone, Debug)]
pub enum Document {
    /// A World or NFF scene, a glTF, OBJ, PLY or STL model, or a Doom map.
    Scene(Box<Scene>),
    /// A maze, read from a text map or an image.
    Maze(Maze),
}

impl Document {
    pub(crate) fn as_scene(&self) -> Option<&Scene> {
        if let Self::Scene(scene) = self { Some(scene) } else { None }
    }
}

/// The result of [`open`].
#[derive(Clone, Debug)]
pub struct LoadedDocument {
    /// The parsed scene or maze.
    pub document: Document,
    /// Non-fatal problems in the input; at most [`limits::MAX_REPORTED_ERRORS`].
    pub warnings: Vec<Diagnostic>,
    /// Every path on disk that was read or looked up, including missing files. The opened file is first.
    pub files: Vec<PathBuf>,
    /// The opened path, if it is a native `.maze` file on disk. The editor overwrites no other format.
    pub native_maze_path: Option<PathBuf>,
    /// The WAD and the map that `document` shows, if the file is a WAD.
    pub doom: Option<wad::LoadedMap>,
    /// The source files of a World scene, for embedding in a PNG.
    pub(crate) source: Option<world::SceneSource>,
    /// The view options, if the file is a PNG with an embedded scene.
    pub(crate) embedded_view: Option<world::EmbeddedView>,
}

/// Reads the scene, model or maze in `file`, whose extension selects the format. `demo:NAME` opens a built-in
/// demo (see [`list_demos`]).
///
/// # Errors
///
/// Fails if a required file is unreadable or malformed, or exceeds one of the [`limits`].
pub fn open(file: impl AsRef<Path>) -> Result<LoadedDocument, Diagnostics> {
    open_with_loader(Loader::default(), file.as_ref())
}

/// Like [`open`], but `options` selects the map and the IWAD of a WAD file.
///
/// # Errors
///
/// Also fails if the WAD has no such map.
pub fn open_with_options(
    file: impl AsRef<Path>,
    options: &wad::WadOptions,
) -> Result<LoadedDocument, Diagnostics> {
    let mut loader = Loader::default();
    loader.wad_options = options.clone();
    open_with_loader(loader, file.as_ref())
}

/// Like [`open`], but with the caller's `loader`, whose `progress_sender` can report each file.
pub(crate) fn open_with_loader(mut loader: Loader, file: &Path) -> Result<LoadedDocument, Diagnostics> {
    let path = demos::resolve_path(file)?;
    let document = signature::read_with_extension_check(&mut loader, &path, read_document)?;
    if let Document::Scene(scene) = &document {
        limits::PARTS.check(scene.part_count()).map_err(|error| error.with_file(&path))?;
    }
    Ok(LoadedDocument {
        document,
        warnings: loader.warnings,
        files: loader.files,
        native_maze_path: loader.native_maze_path,
        doom: loader.doom,
        source: loader.source,
        embedded_view: loader.embedded_view,
    })
}

fn read_document(loader: &mut Loader, path: &Path) -> Result<Document, Diagnostics> {
    let scene = match get_extension(path).as_str() {
        "world" => loader.read_text(path).map(|text| world::read_scene(loader, text))??,
        "nff" => loader.read_text(path).map(|text| nff::read_scene(loader, &text))??,
        "wad" => wad::read_scene(loader, path)?,
        extension if model::EXTENSIONS.contains(&extension) => {
            Scene::from_model(model::read_model(loader, path)?)
        }
        _ => {
            let bytes = loader.read_bytes(path)?;
            match world::EmbeddedScene::decode(&bytes, path)? {
                Some(embedded_scene) => embedded_scene.read_scene(loader, path)?,
                None if maze::is_maze_path(path) => {
                    return Ok(Document::Maze(maze::read_maze(loader, path, bytes)?));
                }
                None => return Err(build_unknown_format_error(path).into()),
            }
        }
    };
    Ok(Document::Scene(Box::new(scene)))
}

fn build_unknown_format_error(path: &Path) -> Diagnostic {
    let extensions = [&["world", "nff", "wad"][..], &model::EXTENSIONS, &maze::TEXT_EXTENSIONS].concat();
    Diagnostic::error(format!("{} has an unsupported file format", path.display())).with_hint(format!(
        "expected .{}, an image of a maze, or a PNG with an embedded scene",
        extensions.join(", .")
    ))
}
