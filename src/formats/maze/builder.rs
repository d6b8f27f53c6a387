//! The result of every parser. Infers the start position, heading and exits that the file omits.

use std::sync::Arc;

use glam::{IVec2, Vec2};

use super::border::{self, has_exit, is_exit, is_free};
use super::regions::find_largest_region_cell;
use crate::formats::Diagnostic;
use crate::maze::{Grid, Maze, SIDE_OFFSETS, Tile, TilePreset};

pub(crate) const FLOOR: u16 = 0;
pub(crate) const WALL: u16 = 1;

const MAX_EXITS: usize = 3;

#[derive(Clone)]
pub(crate) struct MazeBuilder {
    pub maze: Maze,
    pub start_position: Option<Vec2>,
    pub start_heading: Option<f32>,
}

impl MazeBuilder {
    pub(crate) fn new(maze: Maze) -> Self {
        Self { maze, start_position: None, start_heading: None }
    }

    /// Creates a maze with default textures from `rows` of [`FLOOR`] and [`WALL`].
    pub(crate) fn from_wall_rows(rows: Vec<Arc<[u16]>>) -> Self {
        let mut maze = Maze::filled(1, 1, TilePreset::Floor);
        maze.grid = Grid {
            rows,
            palette: vec![maze.build_tile(TilePreset::Floor), maze.build_tile(TilePreset::Wall)],
        };
        Self::new(maze)
    }

    pub(crate) fn set_start_cell(&mut self, cell: IVec2) {
        self.start_position = Some(cell.as_vec2() + 0.5);
    }

    /// Uses the first border gap as the start and the other gaps as exits, where the file specifies none.
    pub(crate) fn infer_start_and_exits(&mut self, exit_tile: Tile) {
        let (grid, start) =
            (&self.maze.grid, self.start_position.map(|position| position.floor().as_ivec2()));
        let is_marked = |&cell: &IVec2| Some(cell) == start || is_exit(grid, cell);
        let mut gaps = border::find_gaps(grid);
        gaps.retain(|gap| !gap.iter().any(is_marked));
        if start.is_none() && !gaps.is_empty() {
            let gap = gaps.remove(0);
            self.set_start_cell(gap[(gap.len() - 1) / 2]);
        }
        if !has_exit(&self.maze.grid) {
            // More than `MAX_EXITS` gaps indicate a cropped maze, in which only the last gap is an exit.
            let first_exit = if gaps.len() > MAX_EXITS { gaps.len() - 1 } else { 0 };
            self.mark_exits(gaps[first_exit..].concat(), exit_tile);
        }
    }

    pub(crate) fn mark_exits(&mut self, cells: impl IntoIterator<Item = IVec2>, exit_tile: Tile) {
        for cell in cells {
            if let Some(index) = self.maze.grid.intern_tile(exit_tile) {
                self.maze.grid.set_palette_index(cell, index);
            }
        }
    }

    pub(crate) fn build(self) -> Result<Maze, Diagnostic> {
        let Self { mut maze, start_position, start_heading } = self;
        let position = start_position.or_else(|| Some(find_largest_region_cell(&maze.grid)?.as_vec2() + 0.5));
        maze.start.position = position
            .ok_or_else(|| Diagnostic::error("the map has only walls, expected at least one floor cell"))?;
        maze.start.heading =
            start_heading.unwrap_or_else(|| find_longest_view_heading(&maze.grid, maze.start_cell()));
        Ok(maze)
    }
}

/// Returns the axis-aligned heading with the longest run of free cells from `cell`.
fn find_longest_view_heading(grid: &Grid, cell: IVec2) -> f32 {
    let count_free_cells =
        |step: IVec2| (1..).take_while(|&distance| is_free(grid, cell + step * distance)).count();
    let best_side = (0..SIDE_OFFSETS.len()).rev().max_by_key(|&side| count_free_cells(SIDE_OFFSETS[side]));
    90.0 * best_side.unwrap_or_default() as f32
}
