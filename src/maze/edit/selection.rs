//! The sets of cells that an edit applies to.

use std::ops::Range;

use glam::IVec2;

use super::{Brush, PaletteFull};
use crate::maze::{CellRect, Grid};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Selection {
    Line(IVec2, IVec2),
    RectOutline(CellRect),
    FilledRect(CellRect),
    /// The 4-connected region of tiles that match this cell's tile.
    FloodFill(IVec2),
}

/// The line is 4-connected, so that a corridor is walkable and a wall has no diagonal gaps.
pub(crate) fn rasterize_line(from: IVec2, to: IVec2) -> impl Iterator<Item = IVec2> {
    let (step, extent) = ((to - from).signum(), (to - from).abs().as_i64vec2());
    std::iter::successors(Some(from), move |&cell| {
        let offset = (cell - from).abs().as_i64vec2();
        let is_x_step = (2 * offset.x + 1) * extent.y < (2 * offset.y + 1) * extent.x;
        (cell != to).then(|| cell + if is_x_step { step.with_y(0) } else { step.with_x(0) })
    })
}

impl Selection {
    /// Whether the selection is an axis-aligned line or a rectangle outline that contains `cell`.
    pub(super) fn is_outline_cell(self, cell: IVec2) -> bool {
        match self {
            Self::Line(from, to) => from.cmpeq(to).any() && CellRect::from_corners(from, to).contains(cell),
            Self::RectOutline(rect) => rect.contains(cell) && !rect.inflate(-1).contains(cell),
            Self::FilledRect(_) | Self::FloodFill(_) => false,
        }
    }

    /// Calls `paint_run` with the row index and column range of each selected run inside `grid`.
    pub(super) fn for_each_run(
        self,
        grid: &Grid,
        brush: &Brush,
        mut paint_run: impl FnMut(usize, Range<usize>) -> Result<(), PaletteFull>,
    ) -> Result<(), PaletteFull> {
        let mut paint_rect = |rect: CellRect| {
            let CellRect { min, max } = rect.intersect(CellRect::from_size(grid.size()));
            let mut rows = (min.y..=max.y).filter(|_| min.x <= max.x);
            rows.try_for_each(|y| paint_run(y as usize, min.x as usize..max.x as usize + 1))
        };
        match self {
            Self::Line(from, to) => {
                rasterize_line(from, to).try_for_each(|cell| paint_rect(CellRect::from_corners(cell, cell)))
            }
            Self::RectOutline(rect) => rect.edges().into_iter().try_for_each(paint_rect),
            Self::FilledRect(rect) => paint_rect(rect),
            Self::FloodFill(cell) => flood_fill(grid, cell, brush, paint_run),
        }
    }
}

/// Uses the scanline algorithm.
fn flood_fill(
    grid: &Grid,
    cell: IVec2,
    brush: &Brush,
    mut paint_run: impl FnMut(usize, Range<usize>) -> Result<(), PaletteFull>,
) -> Result<(), PaletteFull> {
    let Some(seed_tile) = grid.get_tile(cell) else { return Ok(()) };
    let is_fillable: Vec<bool> = grid.palette.iter().map(|tile| brush.can_spread(seed_tile, tile)).collect();
    let (width, height) = (grid.width() as usize, grid.rows.len());
    let mut filled = vec![false; width * height];
    let mut seeds = vec![(cell.x as usize, cell.y as usize)];
    while let Some((x, y)) = seeds.pop() {
        let should_fill =
            |x: usize, y: usize| is_fillable[usize::from(grid.rows[y][x])] && !filled[y * width + x];
        if !should_fill(x, y) {
            continue;
        }
        let left = (0..x).rev().find(|&x| !should_fill(x, y)).map_or(0, |x| x + 1);
        let right = (x..width).find(|&x| !should_fill(x, y)).unwrap_or(width);
        for y in [y.wrapping_sub(1), y + 1].into_iter().filter(|&y| y < height) {
            let is_run_start = |&x: &usize| should_fill(x, y) && (x == left || !should_fill(x - 1, y));
            seeds.extend((left..right).filter(is_run_start).map(|x| (x, y)));
        }
        filled[y * width..][left..right].fill(true);
        paint_run(y, left..right)?;
    }
    Ok(())
}
