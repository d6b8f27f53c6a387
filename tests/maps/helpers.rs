//! Helpers that open maps and format their grids as text.

use std::path::Path;

use glam::IVec2;
use rayscope::formats::{self, Diagnostic, Diagnostics, Document};
use rayscope::maze::{Block, Maze, Role, TextureSource, Tile};

#[derive(Debug)]
pub struct LoadedMap {
    pub maze: Maze,
    pub warnings: Vec<String>,
    pub is_native: bool,
}

pub fn try_open_map(path: impl AsRef<Path>) -> Result<LoadedMap, Diagnostics> {
    let loaded = formats::open(path)?;
    let Document::Maze(maze) = loaded.document else { panic!("expected a maze, found a scene") };
    let warnings = loaded.warnings.iter().map(Diagnostic::format_summary).collect();
    Ok(LoadedMap { maze, warnings, is_native: loaded.native_maze_path.is_some() })
}

#[track_caller]
pub fn open_map(path: impl AsRef<Path>) -> LoadedMap {
    try_open_map(path).unwrap_or_else(|errors| panic!("{errors}"))
}

pub fn try_parse_map(name: &str, content: impl AsRef<[u8]>) -> Result<LoadedMap, Diagnostics> {
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join(name), content).unwrap();
    try_open_map(directory.path().join(name))
}

#[track_caller]
pub fn parse_map(name: &str, content: impl AsRef<[u8]>) -> LoadedMap {
    try_parse_map(name, content).unwrap_or_else(|errors| panic!("{errors}"))
}

/// Asserts that `content` is rejected at `expected_line` with an error that contains `expected_message`.
#[track_caller]
pub fn assert_rejected(name: &str, content: &str, expected_line: usize, expected_message: &str) {
    let error = try_parse_map(name, content).expect_err(content).0.remove(0);
    assert!(error.format_summary().contains(expected_message), "{error}");
    assert_eq!(error.position().map(|(line, _)| line), Some(expected_line), "{error}");
}

impl LoadedMap {
    /// `#` wall, `D` door, `=` pane, `S` start, `E` exit, `o` sprite and `.` floor.
    pub fn format_grid(&self) -> Vec<String> {
        let get_symbol = |x, y| match self.get_tile(x, y) {
            Tile { block: Block::Wall { .. }, .. } => '#',
            Tile { block: Block::Door { .. }, .. } => 'D',
            Tile { block: Block::Pane { .. }, .. } => '=',
            _ if self.maze.start_cell() == IVec2::new(x, y) => 'S',
            Tile { role: Role::Exit, .. } => 'E',
            Tile { sprite: Some(_), .. } => 'o',
            _ => '.',
        };
        let (width, height) = (self.maze.grid.width() as i32, self.maze.grid.height() as i32);
        (0..height).map(|y| (0..width).map(|x| get_symbol(x, y)).collect()).collect()
    }

    pub fn get_tile(&self, x: i32, y: i32) -> Tile {
        *self.maze.grid.get_tile(IVec2::new(x, y)).unwrap()
    }

    pub fn get_texture_source(&self, texture_index: u16) -> TextureSource {
        self.maze.textures[usize::from(texture_index)].source.clone()
    }

    #[track_caller]
    pub fn assert_single_warning(&self, expected_message: &str) {
        assert_eq!(self.warnings.len(), 1, "{:?}", self.warnings);
        assert!(self.warnings[0].contains(expected_message), "{:?}", self.warnings);
    }
}

pub fn create_built_in_source(name: &str) -> TextureSource {
    TextureSource::BuiltIn(name.to_owned())
}

pub fn write_image(path: &Path, color: [u8; 3]) {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    image::RgbImage::from_pixel(2, 2, color.into()).save_with_format(path, image::ImageFormat::Png).unwrap();
}
