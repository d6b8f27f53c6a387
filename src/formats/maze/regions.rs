//! Connected regions of free cells, for choosing a default start and for reachability warnings.

use glam::IVec2;

use super::border::{self, is_exit, is_free};
use crate::formats::Diagnostic;
use crate::maze::{Grid, KeySet, Maze, UnsolvableReason, is_passable};

/// Returns the first cell of the largest region. A region that touches the border has a weight of 1/4, since
/// it is often the exterior of a non-rectangular maze.
pub(crate) fn find_largest_region_cell(grid: &Grid) -> Option<IVec2> {
    let mut flood_fill = FloodFill::new(grid);
    let border_cells: Vec<IVec2> = border::find_openings(grid).concat();
    let mut regions: Vec<Region> = border_cells
        .into_iter()
        .filter_map(|cell| flood_fill.fill_region(flood_fill.cell_to_index(cell)))
        .collect();
    regions.iter_mut().for_each(|region| region.cell_count = region.cell_count.div_ceil(4));
    let enclosed_regions = (0..flood_fill.unvisited.len()).filter_map(|index| flood_fill.fill_region(index));
    let largest = regions
        .into_iter()
        .chain(enclosed_regions)
        .min_by_key(|region| std::cmp::Reverse(region.cell_count))?;
    Some(flood_fill.index_to_cell(largest.seed_index))
}

pub(crate) fn collect_warnings(maze: &Maze) -> impl Iterator<Item = Diagnostic> {
    let unsolvable_warning = maze
        .check_solvable()
        .err()
        .filter(|reason| *reason != UnsolvableReason::NoExit)
        .map(|reason| reason.to_string().to_lowercase());
    let leak_warning = find_border_leak(&maze.grid, maze.start_cell())
        .map(|cell| format!("the border is open at {},{}", cell.x, cell.y));
    unsolvable_warning.into_iter().chain(leak_warning).map(Diagnostic::warning)
}

/// Returns a border cell reachable from `start` that is not part of the entrance or an exit.
fn find_border_leak(grid: &Grid, start: IVec2) -> Option<IVec2> {
    let is_marked = |&cell: &IVec2| cell == start || is_exit(grid, cell);
    let marked_gaps: Vec<_> =
        border::find_gaps(grid).into_iter().filter(|gap| gap.iter().any(is_marked)).collect();
    let openings = border::find_openings(grid).into_iter().filter(|opening| !marked_gaps.contains(opening));
    let candidates: Vec<IVec2> = openings.flatten().filter(|cell| !is_marked(cell)).collect();
    if candidates.is_empty() || !is_free(grid, start) {
        return None;
    }
    let mut flood_fill = FloodFill::new(grid);
    flood_fill.fill_region(flood_fill.cell_to_index(start));
    candidates.into_iter().find(|&cell| !flood_fill.unvisited[flood_fill.cell_to_index(cell)])
}

struct Region {
    seed_index: usize,
    cell_count: usize,
}

/// Tracks the unvisited free cells. One cell of padding on each side avoids testing the grid bounds.
struct FloodFill {
    unvisited: Vec<bool>,
    stride: usize,
}

impl FloodFill {
    fn new(grid: &Grid) -> Self {
        let is_tile_free: Vec<bool> =
            grid.palette.iter().map(|tile| is_passable(tile, KeySet::ALL)).collect();
        let stride = grid.width() as usize + 2;
        let mut unvisited = vec![false; stride * (grid.rows.len() + 2)];
        for (padded_row, row) in unvisited.chunks_mut(stride).skip(1).zip(&grid.rows) {
            padded_row[1..]
                .iter_mut()
                .zip(row.iter())
                .for_each(|(cell, &index)| *cell = is_tile_free[usize::from(index)]);
        }
        Self { unvisited, stride }
    }

    fn cell_to_index(&self, cell: IVec2) -> usize {
        (cell.y as usize + 1) * self.stride + cell.x as usize + 1
    }

    fn index_to_cell(&self, index: usize) -> IVec2 {
        IVec2::new((index % self.stride) as i32, (index / self.stride) as i32) - 1
    }

    #[inline]
    fn fill_region(&mut self, seed_index: usize) -> Option<Region> {
        if !std::mem::take(&mut self.unvisited[seed_index]) {
            return None;
        }
        let (mut queue, mut cell_count) = (std::collections::VecDeque::from([seed_index]), 0);
        while let Some(index) = queue.pop_front() {
            cell_count += 1;
            for neighbor in [index - 1, index + 1, index - self.stride, index + self.stride] {
                if std::mem::take(&mut self.unvisited[neighbor]) {
                    queue.push_back(neighbor);
                }
            }
        }
        Some(Region { seed_index, cell_count })
    }
}
