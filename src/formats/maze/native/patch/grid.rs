//! Patching the rows of the grid. A cell keeps its symbol for as long as that denotes its tile.

use std::collections::{HashMap, HashSet};

use glam::IVec2;

use super::Patcher;
use crate::formats::maze::native::get_default_symbol;
use crate::formats::maze::native::write::{get_preferred_symbols, iter_fallback_symbols};
use crate::formats::maze::panel_orientation::{is_passage_along_x, rotate_panel};
use crate::maze::{Block, Tile};

/// The symbols for each tile definition. Tiles are compared by the index of their definition, because a
/// palette can hold duplicates.
#[derive(Default)]
struct SymbolTable {
    definition_indices: HashMap<String, usize>,
    /// By definition index, then by [`is_passage_along_x`], in order of preference.
    symbols: Vec<[Vec<char>; 2]>,
    defined_symbols: HashSet<char>,
}

impl SymbolTable {
    fn intern_definition(&mut self, definition: String) -> usize {
        *self.definition_indices.entry(definition).or_insert_with(|| {
            self.symbols.push(Default::default());
            self.symbols.len() - 1
        })
    }
}

impl Patcher<'_> {
    /// Returns whether any cell of the parsed grid differs from the target's.
    pub(super) fn patch_grid(&mut self) -> bool {
        let (grid, parsed_grid) = (&self.target.grid, self.parsed.grid.clone());
        let mut table = self.build_symbol_table();
        let [definitions, parsed_definitions] = [grid, &parsed_grid].map(|grid| {
            let intern_tile = |&tile| table.intern_definition(self.serializer.format_tile(tile));
            grid.palette.iter().map(intern_tile).collect::<Vec<_>>()
        });
        let start_markers = self.header.get_start_markers();
        let (old_marker, new_marker) = self.plan_start_marker_move();
        let (mut has_different_cells, last_x) = (false, grid.size().x - 1);
        for (y, row) in (0..).zip(&grid.rows) {
            let line = self.rows.lines.get(y as usize).copied().unwrap_or_default();
            let mut symbols: Vec<char> = line.chars().take(row.len()).collect();
            // The parser strips blank lines, indentation and trailing whitespace.
            let allows_whitespace = symbols.first().is_some_and(|symbol| !symbol.is_whitespace());
            for (x, index) in (0..).zip(row.iter().map(|&index| usize::from(index))) {
                let (cell, tile, definition) = (IVec2::new(x, y), grid.palette[index], definitions[index]);
                let parsed_index = parsed_grid.get_palette_index(cell).map(usize::from);
                let is_different = parsed_index.map(|index| parsed_definitions[index]) != Some(definition);
                let [loses_marker, gains_marker] =
                    [old_marker, new_marker].map(|marker| marker == Some(cell));
                if !is_different && !loses_marker && !gains_marker {
                    continue;
                }
                has_different_cells |= is_different;
                let is_rotated = tile.block != Block::Empty && is_passage_along_x(grid, cell);
                let candidates = &table.symbols[definition][usize::from(is_rotated)];
                let is_marker = |symbol: &char| start_markers.contains(symbol);
                let is_allowed = |symbol: &char| {
                    !is_marker(symbol)
                        && (!symbol.is_whitespace() || allows_whitespace && 0 < x && x < last_x)
                };
                let current_symbol = symbols.get(x as usize).copied().filter(|_| !loses_marker);
                let symbol = (candidates.iter().copied().find(|symbol| gains_marker && is_marker(symbol)))
                    .or(current_symbol.filter(|symbol| candidates.contains(symbol)))
                    .or_else(|| candidates.iter().copied().find(is_allowed))
                    .unwrap_or_else(|| self.define_symbol(&mut table, tile, definition));
                symbols.resize(symbols.len().max(x as usize + 1), '.');
                symbols[x as usize] = symbol;
            }
            self.replace_row(y as usize, symbols.into_iter().collect());
        }
        if let [last_kept, .., last] = self.rows.lines.get(grid.rows.len() - 1..).unwrap_or_default() {
            let removed_span = self.text.compute_span(last_kept).end..self.text.compute_span(last).end;
            self.edits.push((removed_span, String::new()));
        }
        has_different_cells
    }

    /// Prefers the symbols that the grid already uses.
    fn build_symbol_table(&mut self) -> SymbolTable {
        let mut legend_symbols: Vec<char> = self.header.legend.keys().copied().collect();
        legend_symbols.sort_unstable();
        let mut table = SymbolTable::default();
        for symbol in [&self.header.grid_symbols[..], &legend_symbols, &['#', '.', 'S', 'E']].concat() {
            let Some((entry, _)) = self.header.resolve_symbol(symbol) else { continue };
            if table.defined_symbols.insert(symbol) {
                let rotated_tile = if entry.is_auto_oriented { rotate_panel(entry.tile) } else { entry.tile };
                for (orientation, tile) in [entry.tile, rotated_tile].into_iter().enumerate() {
                    let definition = table.intern_definition(self.serializer.format_tile(tile));
                    table.symbols[definition][orientation].push(symbol);
                }
            }
        }
        table
    }

    /// Returns the cell that loses the start marker, and the cell that gains it if its tile permits.
    fn plan_start_marker_move(&self) -> (Option<IVec2>, Option<IVec2>) {
        let position = self.target.start.position;
        if position == self.parsed.start.position {
            return (None, None);
        }
        let old_marker = self.rows.find_start(self.header.get_start_markers()).ok().flatten();
        let can_mark = position == position.floor() + 0.5 && self.find_start_attribute("at").is_none();
        (old_marker.map(|(cell, _)| cell), can_mark.then(|| position.floor().as_ivec2()))
    }

    fn define_symbol(&mut self, table: &mut SymbolTable, tile: Tile, definition_index: usize) -> char {
        let definition = self.serializer.format_tile(tile);
        let symbol = (get_preferred_symbols(tile, &definition).chars().chain(iter_fallback_symbols()))
            .find(|&symbol| get_default_symbol(symbol).is_none() && table.defined_symbols.insert(symbol))
            .expect("there are more symbols than legend and palette entries");
        table.symbols[definition_index].iter_mut().for_each(|symbols| symbols.push(symbol));
        self.new_statements.push(format!("tile {symbol} {definition}"));
        symbol
    }

    /// A row beyond the last one is appended, with the same indentation.
    fn replace_row(&mut self, y: usize, row: String) {
        match self.rows.lines.get(y) {
            Some(&line) if line == row => {}
            Some(line) => self.edits.push((self.text.compute_span(line), row)),
            None => {
                let last_span = self.text.compute_span(self.rows.lines[self.rows.lines.len() - 1]);
                let prefix = &self.text.content[..last_span.start];
                let indent = &prefix[prefix.trim_end_matches([' ', '\t']).len()..];
                self.edits.push((last_span.end..last_span.end, format!("{}{indent}{row}", self.line_ending)));
            }
        }
    }
}
