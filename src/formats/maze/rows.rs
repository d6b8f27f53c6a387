//! Parsing of text grids with one character per cell.

use std::collections::HashMap;
use std::sync::Arc;

use glam::IVec2;

use crate::formats::{Diagnostic, SourceText, limits};

/// Iterates over the non-blank lines without trailing whitespace. Accepts LF, CR and CRLF.
pub(crate) fn iter_nonblank_lines(text: &str) -> impl DoubleEndedIterator<Item = &str> + Clone {
    text.split('\n').flat_map(|line| line.split('\r')).map(str::trim_end).filter(|line| !line.is_empty())
}

pub(crate) fn build_duplicate_start_error(text: &SourceText, marker: &str) -> Diagnostic {
    text.build_error(marker, "duplicate start marker").with_hint("remove all but one")
}

pub(crate) fn check_size(width: usize, height: usize) -> Result<(), Diagnostic> {
    limits::check_maze_size([width, height].map(|count| u32::try_from(count).unwrap_or(u32::MAX)))
}

pub(crate) struct GridRows<'a> {
    pub text: &'a SourceText,
    /// Never empty.
    pub lines: Vec<&'a str>,
}

impl<'a> GridRows<'a> {
    /// Splits `grid_text`, a substring of `text`, into rows without their common indentation. `legend_hint`
    /// is the hint of the error for an empty grid.
    pub(crate) fn new(
        text: &'a SourceText,
        grid_text: &'a str,
        legend_hint: &str,
    ) -> Result<Self, Diagnostic> {
        let get_indent = |line: &'a str| &line[..line.len() - line.trim_start_matches([' ', '\t']).len()];
        let find_common_prefix =
            |a: &'a str, b: &'a str| &a[..a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count()];
        let mut lines: Vec<&str> =
            iter_nonblank_lines(grid_text).take(limits::MAZE_SIDE.max as usize + 1).collect();
        let Some(indent) = lines.iter().copied().map(get_indent).reduce(find_common_prefix) else {
            return Err(text
                .build_error(&grid_text[..0], "the file has no grid rows")
                .with_hint(legend_hint));
        };
        limits::MAZE_SIDE
            .check(lines.len())
            .map_err(|error| error.with_substring(text, lines[lines.len() - 1]))?;
        lines.iter_mut().for_each(|line| *line = &line[indent.len()..]);
        Ok(Self { text, lines })
    }

    /// Returns rows of palette indices, with short rows extended by `padding`. `get_palette_index` is called
    /// once per distinct character.
    pub(crate) fn parse_cells(
        &self,
        padding: u16,
        mut get_palette_index: impl FnMut(char) -> Result<u16, Diagnostic>,
    ) -> Result<Vec<Arc<[u16]>>, Diagnostic> {
        let width = self.compute_width()?;
        let (mut ascii_cache, mut unicode_cache) = ([None; 128], HashMap::new());
        let mut parse_row = |line: &str| {
            let mut row = vec![padding; width];
            for (cell, (offset, character)) in row.iter_mut().zip(line.char_indices()) {
                let cached_index = ascii_cache
                    .get_mut(character as usize)
                    .unwrap_or_else(|| unicode_cache.entry(character).or_default());
                let attach_location = |error: Diagnostic| {
                    error.with_substring(self.text, &line[offset..offset + character.len_utf8()])
                };
                *cell = match *cached_index {
                    Some(index) => index,
                    None => *cached_index.insert(get_palette_index(character).map_err(attach_location)?),
                };
            }
            Ok(row.into())
        };
        self.lines.iter().map(|line| parse_row(line)).collect()
    }

    /// Returns the length of the longest row, or an error if the grid exceeds the size limits.
    pub(crate) fn compute_width(&self) -> Result<usize, Diagnostic> {
        let widths = self.lines.iter().map(|line| (line.chars().count(), *line));
        let (width, widest_line) = widths.max_by_key(|(width, _)| *width).unwrap_or_default();
        check_size(width, self.lines.len()).map_err(|error| error.with_substring(self.text, widest_line))?;
        Ok(width)
    }

    /// Returns the cell and character of the start marker. More than one occurrence of `markers` is an error.
    pub(crate) fn find_start(&self, markers: &[char]) -> Result<Option<(IVec2, char)>, Diagnostic> {
        let mut occurrences = (0..).zip(&self.lines).flat_map(|(y, &line)| {
            markers
                .iter()
                .flat_map(move |&marker| line.match_indices(marker).map(move |(x, _)| (line, x, y, marker)))
        });
        let first = occurrences
            .next()
            .map(|(line, x, y, marker)| (IVec2::new(line[..x].chars().count() as i32, y), marker));
        match occurrences.next() {
            Some((line, x, ..)) => Err(build_duplicate_start_error(self.text, &line[x..=x])),
            None => Ok(first),
        }
    }
}

pub(crate) fn build_unknown_symbol_error(character: char, legend_hint: &str) -> Diagnostic {
    match character {
        '\t' => Diagnostic::error("a tab in the grid has an ambiguous width").with_hint("use spaces"),
        _ => Diagnostic::error(format!("unknown tile symbol {character:?}")).with_hint(legend_hint),
    }
}

/// A grid extracted from surrounding text, whose first line is the title.
pub(crate) struct TitledGrid<'a> {
    pub title: Option<String>,
    pub grid_text: &'a str,
}

impl<'a> TitledGrid<'a> {
    /// A line is a grid row if `is_grid_char` accepts more than half of its non-whitespace characters.
    pub(crate) fn new(text: &'a SourceText, is_grid_char: impl Fn(char) -> bool) -> Self {
        let is_row = |line: &&str| {
            let characters = line.chars().filter(|character| !character.is_whitespace()).take(200);
            characters.map(|character| if is_grid_char(character) { 1 } else { -1 }).sum::<i32>() > 0
        };
        let mut rows = iter_nonblank_lines(&text.content).filter(is_row).map(|line| text.compute_span(line));
        let first = rows.next().unwrap_or(0..0);
        let end = rows.next_back().map_or(first.end, |last| last.end);
        let title = iter_nonblank_lines(&text.content[..first.start]).next();
        Self {
            title: title.map(|line| line.trim_start_matches(['#', '/', ';', ' ', '\t']).to_owned()),
            grid_text: &text.content[first.start..end],
        }
    }
}
