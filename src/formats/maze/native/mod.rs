//! The `.maze` format: a grid of symbols, and an optional header that defines them.

mod header;
mod legend;
mod patch;
mod tokens;
mod write;

use std::collections::HashMap;
use std::sync::Arc;

use encoding_rs::Encoding;

use super::builder::MazeBuilder;
use super::panel_orientation::orient_panels;
use super::rows::{GridRows, TitledGrid, build_unknown_symbol_error};
use crate::formats::{Diagnostic, Loader, SourceText, get_extension, limits};
use crate::maze::{Grid, MazeSource, SourceFile, TilePreset};
use header::Header;
pub(crate) use header::has_header;
pub(crate) use write::serialize_maze;

/// The first line of a header is the signature followed by the format version.
const SIGNATURE: &str = "rayscope maze";
const VERSION: u32 = 1;

const LEGEND_HINT: &str =
    "# is wall, . floor, S start and E exit; a `tile` line in the header defines a symbol";

/// Returns the default preset of `symbol`, and the canonical symbol that it is an alias of.
fn get_default_symbol(symbol: char) -> Option<(TilePreset, char)> {
    match symbol {
        '#' | '█' => Some((TilePreset::Wall, '#')),
        '.' | ' ' | '\u{a0}' | '+' | 'S' | 's' => Some((TilePreset::Floor, '.')),
        'E' | 'e' | 'G' | 'g' => Some((TilePreset::Exit, 'E')),
        _ => None,
    }
}

/// `marked_encoding` is the encoding that the file's byte order mark selects.
pub(crate) fn parse_maze(
    loader: &mut Loader,
    text: &SourceText,
    marked_encoding: Option<&'static Encoding>,
) -> Result<MazeBuilder, Diagnostic> {
    let mut header = Header::new(loader, text, Vec::new(), HashMap::new());
    parse_rows(&mut header)?;
    let Header { mut builder, directory, texture_references, .. } = header;
    // A bare grid with another extension is an imported map, which is saved as a new file with a full header.
    if get_extension(&text.path) == "maze" || has_header(text) {
        let file =
            SourceFile { content: text.content.clone(), marked_encoding, directory, texture_references };
        builder.maze.source = MazeSource(Some(Arc::new(file)));
    }
    Ok(builder)
}

/// Parses the whole text into `header.builder`, and returns the rows of its grid.
fn parse_rows<'a>(header: &mut Header<'a>) -> Result<GridRows<'a>, Diagnostic> {
    let text = header.text;
    let grid_text = if has_header(text) {
        header.parse()?
    } else {
        let TitledGrid { title, grid_text } =
            TitledGrid::new(text, |symbol| get_default_symbol(symbol).is_some());
        header.builder.maze.title = title;
        grid_text
    };
    let rows = GridRows::new(text, grid_text, LEGEND_HINT)?;
    header.builder.maze.grid = parse_grid(header, &rows)?;

    if let (Some((cell, _)), None) =
        (rows.find_start(header.get_start_markers())?, header.builder.start_position)
    {
        header.builder.set_start_cell(cell);
    }
    if !header.has_start_line {
        let exit_tile = header.resolve_entry(TilePreset::Exit, 'E').tile;
        header.builder.infer_start_and_exits(exit_tile);
    }
    Ok(rows)
}

fn parse_grid(header: &mut Header, rows: &GridRows) -> Result<Grid, Diagnostic> {
    let (mut entries, mut symbol_indices) = (Vec::new(), HashMap::new());
    let mut get_palette_index = |symbol: char| {
        let (entry, canonical_symbol) =
            header.resolve_symbol(symbol).ok_or_else(|| build_unknown_symbol_error(symbol, LEGEND_HINT))?;
        header.grid_symbols.push(symbol);
        let index = *symbol_indices.entry(canonical_symbol).or_insert_with(|| {
            entries.push(entry);
            entries.len() - 1
        });
        limits::MAZE_TILES.check(entries.len()).map(|()| index as u16)
    };
    let width = rows.compute_width()?;
    let is_ragged = rows.lines.iter().any(|line| line.chars().count() < width);
    let padding = if is_ragged { get_palette_index('.')? } else { 0 };
    let rows = rows.parse_cells(padding, get_palette_index)?;
    let mut grid = Grid { rows, palette: entries.iter().map(|entry| entry.tile).collect() };
    orient_panels(&mut grid, &entries.iter().map(|entry| entry.is_auto_oriented).collect::<Vec<_>>())?;
    Ok(grid)
}
