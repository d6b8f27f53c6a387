//! Detection of openings in the border cells of a grid.

use glam::IVec2;

use crate::maze::{Grid, KeySet, Role, is_passable};

/// Whether `cell` is passable, ignoring locks.
pub(crate) fn is_free(grid: &Grid, cell: IVec2) -> bool {
    grid.get_tile(cell).is_some_and(|tile| is_passable(tile, KeySet::ALL))
}

pub(crate) fn is_exit(grid: &Grid, cell: IVec2) -> bool {
    grid.get_tile(cell).is_some_and(|tile| tile.role == Role::Exit)
}

/// Checks only the palette, since parsers add an exit tile only if a cell uses it.
pub(crate) fn has_exit(grid: &Grid) -> bool {
    grid.palette.iter().any(|tile| tile.role == Role::Exit)
}

/// Returns the runs of free cells along each side, in row-major order.
pub(crate) fn find_openings(grid: &Grid) -> Vec<Vec<IVec2>> {
    let max_cell = get_max_cell(grid);
    let collect_row = |y| (0..=max_cell.x).map(|x| IVec2::new(x, y)).collect::<Vec<_>>();
    let collect_column = |x| (0..=max_cell.y).map(|y| IVec2::new(x, y)).collect::<Vec<_>>();
    let sides = [collect_row(0), collect_column(0), collect_column(max_cell.x), collect_row(max_cell.y)];
    let runs = sides.iter().flat_map(|side| side.split(|&cell| !is_free(grid, cell)));
    let mut runs: Vec<_> = runs.filter(|run| !run.is_empty()).map(<[_]>::to_vec).collect();
    runs.sort_by_key(|run| (run[0].y, run[0].x));
    runs
}

/// Returns the openings with a wall at both ends, or none if more than half of the border is open.
pub(crate) fn find_gaps(grid: &Grid) -> Vec<Vec<IVec2>> {
    let max_cell = get_max_cell(grid);
    let is_corner = |cell: &IVec2| (cell.cmpeq(IVec2::ZERO) | cell.cmpeq(max_cell)).all();
    let mut runs = find_openings(grid);
    let (open_count, perimeter) =
        (runs.iter().map(Vec::len).sum::<usize>(), 2 * max_cell.element_sum() as usize);
    runs.retain(|run| 2 * open_count <= perimeter && !run.iter().any(is_corner));
    runs
}

fn get_max_cell(grid: &Grid) -> IVec2 {
    IVec2::new(grid.width() as i32 - 1, grid.height() as i32 - 1)
}
