//! Saving a maze by patching the text that it was read from, which keeps the comments, symbols, unused
//! definitions and layout of that text.
//!
//! The parser infers start poses, exits and panel axes, so one change can require another. The text is
//! therefore parsed and patched repeatedly, until it describes the maze exactly.

mod grid;
mod header;

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use glam::Vec2;

use super::header::Header;

use super::write::{TileSerializer, format_texture_names};
use super::{has_header, parse_rows};
use crate::formats::maze::builder::MazeBuilder;
use crate::formats::maze::rows::GridRows;
use crate::formats::{Loader, SourceText};
use crate::maze::{Maze, SourceFile, TextureSource};

/// Cells, adjacent panels, the header, inferred exits and unused textures take at most two passes each.
const MAX_PASS_COUNT: usize = 12;

/// A byte range of the text, and its replacement.
type TextEdit = (Range<usize>, String);

/// One pass: the differences between `text` and `target`.
struct Patcher<'a> {
    text: &'a SourceText,
    header: Header<'a>,
    rows: GridRows<'a>,
    /// The maze that `text` describes, with the texture indices of `target`.
    parsed: Maze,
    target: &'a Maze,
    serializer: TileSerializer,
    line_ending: &'static str,
    edits: Vec<TextEdit>,
    /// Statements to append to the header.
    new_statements: Vec<String>,
}

/// Returns the text of `source`, changed to describe `maze` from `directory`. Returns `None` if there is no
/// such patch, for example because the unused and the new tiles together exceed `limits::MAZE_TILES`.
pub(super) fn patch_source(source: &SourceFile, maze: &Maze, directory: &Path) -> Option<String> {
    let texture_names = format_texture_names(maze, directory).ok()?;
    let mut texture_indices: HashMap<String, u16> = texture_names.iter().cloned().zip(0..=u16::MAX).collect();
    let mut edits = Vec::new();
    for reference in &source.texture_references {
        let (index, lexeme) = (usize::from(reference.texture_index), &source.content[reference.span.clone()]);
        let is_unchanged = source.directory == directory
            && maze.textures.get(index)?.source == TextureSource::File(reference.file.clone());
        let replacement =
            if is_unchanged { lexeme } else { match_quoting(texture_names.get(index)?, lexeme) };
        texture_indices.insert(replacement.to_owned(), reference.texture_index);
        edits.push((reference.span.clone(), replacement.to_owned()));
    }
    let mut content = apply_edits(&source.content, edits);
    for _ in 0..MAX_PASS_COUNT {
        let text = SourceText { path: directory.join("patched.maze"), content: content.into() };
        let mut loader = Loader::default();
        // Every path is in `texture_indices`, so parsing reads no file.
        let header = Header::new(&mut loader, &text, maze.textures.clone(), texture_indices.clone());
        let edits = Patcher::parse(&text, header, maze, directory)?.compute_edits();
        if edits.is_empty() {
            return Some(text.content.to_string());
        }
        content = apply_edits(&text.content, edits);
    }
    None
}

impl<'a> Patcher<'a> {
    fn parse(
        text: &'a SourceText,
        mut header: Header<'a>,
        target: &'a Maze,
        directory: &Path,
    ) -> Option<Self> {
        let rows = parse_rows(&mut header).ok()?;
        // A grid without floor has no default start, so it gets one that differs from every position.
        let build_without_start =
            |_| MazeBuilder { start_position: Some(Vec2::NAN), ..header.builder.clone() }.build();
        let parsed = header.builder.clone().build().or_else(build_without_start).ok()?;
        let serializer = TileSerializer::new(&parsed, directory, header.base_tile).ok()?;
        let line_ending = ["\r\n", "\r"].into_iter().find(|ending| text.content.contains(ending));
        let (line_ending, edits, new_statements) = (line_ending.unwrap_or("\n"), Vec::new(), Vec::new());
        Some(Self { text, header, rows, parsed, target, serializer, line_ending, edits, new_statements })
    }

    /// The header is patched after the grid, because it overrides what the parser infers from the grid.
    fn compute_edits(mut self) -> Vec<TextEdit> {
        let has_different_cells = self.patch_grid();
        if self.edits.is_empty() {
            // Cells that differ despite having the right symbols are inferred exits, which `start` disables.
            self.patch_header(has_different_cells);
        }
        if has_header(self.text) {
            self.append_statements();
        } else if !self.new_statements.is_empty() || self.parsed.title != self.target.title {
            return self.compute_header_insertion();
        }
        self.edits
    }
}

/// Removes the quotes of the path `name` if `original` has none and the path needs none.
fn match_quoting<'a>(name: &'a str, original: &str) -> &'a str {
    let path = name.trim_matches('"');
    let is_plain = path.contains('.')
        && path.chars().all(|character| character.is_alphanumeric() || "./_-".contains(character));
    if is_plain && !original.starts_with('"') { path } else { name }
}

/// The ranges of `edits` must not overlap.
fn apply_edits(content: &str, mut edits: Vec<TextEdit>) -> String {
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    let (mut patched, mut offset) = (String::with_capacity(content.len()), 0);
    for (range, replacement) in edits {
        patched.extend([&content[offset..range.start], &replacement]);
        offset = range.end;
    }
    patched + &content[offset..]
}
