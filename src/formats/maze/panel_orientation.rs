//! Automatic orientation of doors, grates and glass whose axis the map does not specify.

use glam::IVec2;

use crate::formats::{Diagnostic, limits};
use crate::maze::{Axis, Block, Grid, Tile};

/// Rotates a panel from `Axis::X` to `Axis::Y` where the passage through it runs along x. `is_auto_oriented`
/// selects the panels by palette index.
pub(crate) fn orient_panels(grid: &mut Grid, is_auto_oriented: &[bool]) -> Result<(), Diagnostic> {
    if !is_auto_oriented.contains(&true) {
        return Ok(());
    }
    let original = grid.clone();
    let mut rotated_indices = vec![None; is_auto_oriented.len()];
    for (y, row) in (0..).zip(&original.rows) {
        for (x, &index) in (0..).zip(row.iter()).filter(|(_, index)| is_auto_oriented[usize::from(**index)]) {
            let cell = IVec2::new(x, y);
            if is_passage_along_x(&original, cell) {
                let rotated_index =
                    *rotated_indices[usize::from(index)].get_or_insert_with(|| add_rotated_tile(grid, index));
                limits::MAZE_TILES.check(rotated_index + 1)?;
                grid.set_palette_index(cell, rotated_index as u16);
            }
        }
    }
    Ok(())
}

/// Whether `cell` has more empty neighbors along x than along y.
pub(crate) fn is_passage_along_x(grid: &Grid, cell: IVec2) -> bool {
    let is_passage = |cell| grid.get_tile(cell).is_some_and(|tile| tile.block == Block::Empty);
    let count_passages = |step: IVec2| u8::from(is_passage(cell + step)) + u8::from(is_passage(cell - step));
    count_passages(IVec2::X) > count_passages(IVec2::Y)
}

pub(crate) fn rotate_panel(mut tile: Tile) -> Tile {
    if let Block::Door { axis, .. } | Block::Pane { axis, .. } = &mut tile.block {
        *axis = Axis::Y;
    }
    tile
}

fn add_rotated_tile(grid: &mut Grid, index: u16) -> usize {
    grid.palette.push(rotate_panel(grid.palette[usize::from(index)]));
    grid.palette.len() - 1
}
