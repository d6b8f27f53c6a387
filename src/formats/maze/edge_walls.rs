//! ASCII mazes with walls on cell edges. A maze of W x H cells becomes a grid of (2W+1) x (2H+1).
//!
//! ```text
//! o---o---o      ___
//! | S   G |     |_  |
//! o---o---o     |___|
//!   wide        narrow
//! ```

use glam::IVec2;

use super::border::{self, has_exit};
use super::builder::{FLOOR, MazeBuilder, WALL};
use super::compute_gcd;
use super::rows::{GridRows, TitledGrid, build_duplicate_start_error, check_size, iter_nonblank_lines};
use crate::formats::{Diagnostic, SourceText};
use crate::maze::TilePreset;

const CORNER_CHARS: [char; 4] = ['o', 'O', '+', '.'];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum EdgeStyle {
    Wide,
    Narrow,
}

impl EdgeStyle {
    fn horizontal_wall_char(self) -> char {
        if self == Self::Wide { '-' } else { '_' }
    }

    fn is_wall_char(self, character: char) -> bool {
        character == '|' || character == self.horizontal_wall_char() || CORNER_CHARS.contains(&character)
    }
}

/// Returns the style and text of the first top border that has a vertical wall within the next three lines.
pub(crate) fn find_top_border(text: &SourceText) -> Option<(EdgeStyle, &str)> {
    let first_lines: Vec<&str> = iter_nonblank_lines(&text.content).take(32).collect();
    (0..first_lines.len()).find_map(|index| {
        let (line, following_lines) =
            (first_lines[index].trim_start(), &first_lines[index + 1..first_lines.len().min(index + 4)]);
        let style = if line.contains('_') { EdgeStyle::Narrow } else { EdgeStyle::Wide };
        let is_top_border = line.contains(style.horizontal_wall_char())
            && (style == EdgeStyle::Narrow || line.starts_with(CORNER_CHARS))
            && line.chars().all(|character| style.is_wall_char(character) || " SEGseg".contains(character));
        (is_top_border && following_lines.iter().any(|line| line.contains('|')))
            .then_some((style, first_lines[index]))
    })
}

pub(crate) fn parse_maze(
    text: &SourceText,
    style: EdgeStyle,
    top_line: &str,
) -> Result<MazeBuilder, Diagnostic> {
    let TitledGrid { title, grid_text } = TitledGrid::new(text, |character| style.is_wall_char(character));
    let (top_line, grid_text) = (text.compute_span(top_line), text.compute_span(grid_text));
    let rows = GridRows::new(text, &text.content[top_line.start..grid_text.end.max(top_line.end)], "")?;
    let mut parser = EdgeGridParser::new(&rows, style);
    for &line in &rows.lines {
        parser.parse_line(line)?;
    }
    let mut builder = parser.into_builder(rows.lines[0].contains(['o', 'O']));
    builder.maze.title = title;
    Ok(builder)
}

struct EdgeGridParser<'a> {
    text: &'a SourceText,
    style: EdgeStyle,
    /// The number of text columns between adjacent corners.
    column_stride: usize,
    width: usize,
    /// Even rows contain corners, and odd rows contain cells.
    rows: Vec<Vec<u16>>,
    start: Option<IVec2>,
    exits: Vec<IVec2>,
}

impl<'a> EdgeGridParser<'a> {
    fn new(rows: &GridRows<'a>, style: EdgeStyle) -> Self {
        let find_columns = |line: &'a str, characters: &'a [char]| {
            line.chars()
                .enumerate()
                .filter(|(_, character)| characters.contains(character))
                .map(|(column, _)| column)
        };
        let iter_wall_columns = || rows.lines.iter().flat_map(|line| find_columns(line, &['|']));
        let iter_corner_lines = || rows.lines.iter().filter(|line| is_corner_line(line));
        let iter_corner_columns = || iter_corner_lines().flat_map(|line| find_columns(line, &CORNER_CHARS));
        let dash_columns = find_columns(rows.lines[0], &['-', '_']);
        let last_column =
            iter_corner_columns().chain(iter_wall_columns()).chain(dash_columns).max().unwrap_or_default();
        // A column that would reduce the stride to 1 is misaligned, and `parse_row` reports it.
        let refine_stride = |column_stride, column| {
            Some(compute_gcd(column_stride, column)).filter(|&divisor| divisor != 1).unwrap_or(column_stride)
        };
        let column_stride = match style {
            EdgeStyle::Wide => find_columns(rows.lines[0], &CORNER_CHARS)
                .reduce(refine_stride)
                .filter(|&column_stride| column_stride < last_column)
                .unwrap_or_else(|| iter_corner_columns().fold(0, refine_stride)),
            // The stride cannot be inferred without interior vertical walls.
            EdgeStyle::Narrow => Some(iter_wall_columns().fold(0, refine_stride))
                .filter(|&column_stride| column_stride < last_column)
                .unwrap_or(2),
        };
        let column_stride = column_stride.max(2);
        let width = 2 * last_column.div_ceil(column_stride).max(1) + 1;
        Self {
            text: rows.text,
            style,
            column_stride,
            width,
            rows: Vec::new(),
            start: None,
            exits: Vec::new(),
        }
    }

    fn parse_line(&mut self, line: &str) -> Result<(), Diagnostic> {
        check_size(self.width, self.rows.len() + 1).map_err(|error| error.with_substring(self.text, line))?;
        match self.style {
            _ if self.rows.is_empty() => self.parse_row(line, true),
            EdgeStyle::Wide => self.parse_row(line, is_corner_line(line) || line.contains("--")),
            EdgeStyle::Narrow => self.parse_row(line, false).and_then(|()| self.parse_row(line, true)),
        }
    }

    /// Parses `line` into the next corner row, or into the cell row below the last corner row.
    fn parse_row(&mut self, line: &str, is_corner_row: bool) -> Result<(), Diagnostic> {
        let y = if is_corner_row { self.rows.len().next_multiple_of(2) } else { (self.rows.len() - 1) | 1 };
        self.extend_rows(y + 1);
        let accepts_markers = self.style == EdgeStyle::Wide || !is_corner_row;
        for (column, (offset, character)) in line.char_indices().enumerate() {
            let is_between_corners = column % self.column_stride != 0;
            let x = column / self.column_stride * 2 + usize::from(is_between_corners);
            let (cell, suffix) = (IVec2::new(x as i32, y as i32), &line[offset..]);
            match character.to_ascii_uppercase() {
                _ if x >= self.width => break,
                '|' if is_between_corners => return Err(build_alignment_error(self.text, &suffix[..1])),
                '\t' => return Err(build_alignment_error(self.text, &suffix[..1])),
                '|' => self.rows[y][x] = WALL,
                _ if is_corner_row && character == self.style.horizontal_wall_char() => {
                    self.rows[y][x] = WALL
                }
                'S' if accepts_markers
                    && self.start.replace(cell).is_some_and(|previous_start| previous_start != cell) =>
                {
                    return Err(build_duplicate_start_error(self.text, &suffix[..1]));
                }
                'G' | 'E' if accepts_markers => self.exits.push(cell),
                _ => {}
            }
        }
        Ok(())
    }

    fn extend_rows(&mut self, height: usize) {
        for y in self.rows.len()..height {
            self.rows.push((0..self.width).map(|x| if x % 2 + y % 2 == 0 { WALL } else { FLOOR }).collect());
        }
    }

    /// Missing markers default to the micromouse rules: start at the bottom left, exit at the center. Unless
    /// `is_micromouse` is set, border gaps take precedence if they can supply the start and the exit.
    fn into_builder(mut self, is_micromouse: bool) -> MazeBuilder {
        self.extend_rows(self.rows.len().max(3) | 1);
        let cell_counts = IVec2::new(self.width as i32, self.rows.len() as i32) / 2;
        let mut builder = MazeBuilder::from_wall_rows(self.rows.into_iter().map(Into::into).collect());
        let exit_tile = builder.maze.build_tile(TilePreset::Exit);
        let marker_count = usize::from(self.start.is_some()) + usize::from(!self.exits.is_empty());
        self.start.into_iter().for_each(|cell| builder.set_start_cell(cell));
        builder.mark_exits(self.exits, exit_tile);
        if !is_micromouse && marker_count + border::find_gaps(&builder.maze.grid).len() >= 2 {
            builder.infer_start_and_exits(exit_tile);
        }
        if builder.start_position.is_none() {
            builder.set_start_cell(IVec2::new(1, 2 * cell_counts.y - 1));
        }
        if !has_exit(&builder.maze.grid) {
            let (low, high) = ((cell_counts - 1) / 2, cell_counts / 2);
            let center = [low, low.with_x(high.x), low.with_y(high.y), high];
            builder.mark_exits(center.map(|cell| 2 * cell + 1), exit_tile);
        }
        builder
    }
}

fn is_corner_line(line: &str) -> bool {
    line.starts_with(CORNER_CHARS)
}

fn build_alignment_error(text: &SourceText, span_text: &str) -> Diagnostic {
    text.build_error(span_text, "this character is not aligned with the corners and walls of the other rows")
        .with_hint("use the same width for every cell, and spaces instead of tabs")
}
