//! The `.cub` format of the 42 schools' cub3D exercise, including common syntax variants.

mod header;

use glam::IVec2;

use super::border::is_free;
use super::builder::MazeBuilder;
use super::panel_orientation::orient_panels;
use super::rows::{GridRows, build_unknown_symbol_error, iter_nonblank_lines};
use crate::formats::{Diagnostic, Loader, SourceText};
use crate::maze::{Axis, Block, Grid, Maze, SIDE_OFFSETS, Tile, TilePreset};
use header::Header;

const LEGEND_HINT: &str = "1 is wall, 0 floor, 2 a sprite, D a door, and N, S, E or W the start";

/// In the order of [`SIDE_OFFSETS`].
const START_MARKERS: [char; 4] = ['E', 'S', 'W', 'N'];

/// By palette index: floor, wall, void, sprite and door.
const TILE_CHARS: [&str; 5] = ["0ESWN", "1", " ", "2", "D"];
const VOID: u16 = 2;
const DOOR: usize = 4;

/// The cell delimiters of maps that use them.
const SEPARATORS: [char; 4] = [' ', '\t', ',', ';'];

fn is_valid_row(line: &str) -> bool {
    let is_known =
        |character| SEPARATORS.contains(&character) || TILE_CHARS.iter().any(|kind| kind.contains(character));
    line.contains(['0', '1']) && line.chars().all(is_known)
}

/// Also accepts a row with an invalid symbol, so that the symbol is reported.
fn is_row(line: &str) -> bool {
    let token = line.split_whitespace().next().unwrap_or_default();
    let digit_count = token.bytes().filter(u8::is_ascii_digit).count();
    let is_color = token.starts_with(['F', 'C', 'f', 'c']) && token.contains(',');
    2 * digit_count > token.len() && !is_color || is_valid_row(line)
}

pub(crate) fn is_cub_format(text: &SourceText) -> bool {
    iter_nonblank_lines(&text.content).take(64).filter(|line| is_valid_row(line)).count() >= 3
}

pub(crate) fn parse_maze(loader: &mut Loader, text: &SourceText) -> Result<MazeBuilder, Diagnostic> {
    // An isolated numeric line above the grid belongs to the header.
    let line_pairs =
        iter_nonblank_lines(&text.content).zip(iter_nonblank_lines(&text.content).skip(1).chain([""]));
    let rows = line_pairs
        .skip_while(|(line, next)| !(is_valid_row(line) || is_row(line) && is_row(next)))
        .map(|(line, _)| line);
    let mut spans = rows.filter(|line| is_row(line)).map(|line| text.compute_span(line));
    let end = text.content.trim_end().len();
    let first = spans.next().unwrap_or(end..end);
    let span = first.start..spans.last().map_or(first.end, |last| last.end);
    let header_lines = iter_nonblank_lines(&text.content[..span.start])
        .chain(iter_nonblank_lines(&text.content[span.end..]));
    let header = Header::parse(loader, text, header_lines)?;

    let rows = GridRows::new(text, &text.content[span], LEGEND_HINT)?;
    if let Some(invalid_line) = rows.lines.iter().find(|line| !is_row(line)) {
        let error = text.build_error(invalid_line, "this line is inside the grid, expected a row of cells");
        return Err(error.with_hint(LEGEND_HINT));
    }
    match normalize_rows(loader, &rows)? {
        Some(normalized) => {
            parse_rows(loader, &header, &GridRows::new(&normalized, &normalized.content, LEGEND_HINT)?)
        }
        None => parse_rows(loader, &header, &rows),
    }
}

fn parse_rows(loader: &mut Loader, header: &Header, rows: &GridRows) -> Result<MazeBuilder, Diagnostic> {
    let get_palette_index = |character| {
        let kind = TILE_CHARS.iter().position(|kind| kind.contains(character));
        kind.map(|kind| kind as u16).ok_or_else(|| build_unknown_symbol_error(character, LEGEND_HINT))
    };
    let cells = rows.parse_cells(VOID, get_palette_index)?;
    let start = rows.find_start(&START_MARKERS)?;

    let mut maze = Maze { fog: None, ..Maze::filled(1, 1, TilePreset::Floor) };
    let contains_char = |character| rows.lines.iter().any(|line| line.contains(character));
    maze.grid = Grid { rows: cells, palette: build_palette(loader, header, &mut maze, contains_char('2'))? };
    orient_panels(
        &mut maze.grid,
        &std::array::from_fn::<_, 5, _>(|kind| kind == DOOR && contains_char('D')),
    )?;
    if let Some(cell) = find_cell_adjacent_to_void(&maze.grid) {
        let line = rows.lines[cell.y as usize];
        let warning = Diagnostic::warning("the map is not closed here")
            .with_hint("the adjacent void cell is treated as a wall");
        loader.warn(warning.with_substring(rows.text, &line[cell.x as usize..][..1]));
    }

    let mut builder = MazeBuilder::new(maze);
    if let Some((cell, marker)) = start {
        builder.set_start_cell(cell);
        builder.start_heading =
            START_MARKERS.iter().position(|&start| start == marker).map(|side| 90.0 * side as f32);
    } else if header.is_empty() {
        // Without a header or a start marker, the file is a plain binary matrix.
        let exit_tile = builder.maze.build_tile(TilePreset::Exit);
        builder.infer_start_and_exits(exit_tile);
    }
    Ok(builder)
}

fn build_palette(
    loader: &mut Loader,
    header: &Header,
    maze: &mut Maze,
    has_sprites: bool,
) -> Result<Vec<Tile>, Diagnostic> {
    let door = maze.build_tile(TilePreset::Door(Axis::X, None));
    let mut load_texture = |key, fallback| header.load_texture(loader, maze, key, fallback);
    let floor_tile = Tile {
        block: Block::Empty,
        floor: load_texture("F", "flagstones")?,
        ceiling: Some(load_texture("C", "beams")?),
        ..door
    };
    let faces = [
        load_texture("NO", "brick")?,
        load_texture("EA", "stone")?,
        load_texture("SO", "mossy-stone")?,
        load_texture("WE", "wood")?,
    ];
    let wall = Tile { block: Block::Wall { faces, is_mirror: false }, ..floor_tile };
    let sprite = has_sprites.then(|| load_texture("S", "barrel")).transpose()?;
    Ok(vec![floor_tile, wall, wall, Tile { sprite, ..floor_tile }, Tile { block: door.block, ..floor_tile }])
}

fn find_cell_adjacent_to_void(grid: &Grid) -> Option<IVec2> {
    (0..).zip(&grid.rows).find_map(|(y, row)| {
        let void_cells =
            (0..).zip(row.iter()).filter(|(_, index)| **index == VOID).map(|(x, _)| IVec2::new(x, y));
        void_cells
            .flat_map(|void_cell| SIDE_OFFSETS.map(|side| void_cell + side))
            .find(|&cell| is_free(grid, cell))
    })
}

/// Converts rows with delimiters or tabs to one character per cell, preserving line numbers. Returns `None`
/// if no conversion is needed.
fn normalize_rows(loader: &mut Loader, rows: &GridRows) -> Result<Option<SourceText>, Diagnostic> {
    let is_delimited = |line: &&str| line.split(SEPARATORS).all(|cell| cell.len() <= 1);
    let is_space_separated = |line: &&str| line.bytes().skip(1).step_by(2).all(|character| character == b' ');
    let normalize_line: fn(&str) -> String = if rows.lines.iter().all(is_space_separated) {
        |line| line.chars().step_by(2).collect()
    } else if rows.lines.iter().all(is_delimited) {
        |line| line.split(SEPARATORS).collect()
    } else if let Some(line) = rows.lines.iter().find(|line| line.contains('\t')) {
        rows.compute_width()?;
        let warning = Diagnostic::warning("tabs in the grid are expanded with a tab width of 4 cells");
        loader.warn(warning.with_substring(rows.text, line));
        expand_tabs
    } else {
        return Ok(None);
    };
    let (mut content, mut copied_offset) = (String::new(), 0);
    for line in &rows.lines {
        let span = rows.text.compute_span(line);
        content.extend(rows.text.content[copied_offset..span.start].matches(['\n', '\r']));
        content += &normalize_line(line);
        copied_offset = span.end;
    }
    Ok(Some(SourceText { path: rows.text.path.clone(), content: content.into() }))
}

fn expand_tabs(line: &str) -> String {
    let mut expanded = String::new();
    for character in line.chars() {
        let (character, count) =
            if character == '\t' { (' ', 4 - expanded.len() % 4) } else { (character, 1) };
        expanded.extend(std::iter::repeat_n(character, count));
    }
    expanded
}
