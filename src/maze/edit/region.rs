//! Copying, pasting and moving a rectangle of cells.

use std::sync::Arc;

use glam::IVec2;

use super::{Brush, PaletteFull, Selection};
use crate::maze::{CellRect, Maze};

/// The contents of `rect` in a snapshot of a maze, so a copy takes no time and survives later edits.
#[derive(Clone, Debug)]
pub(crate) struct Region {
    pub maze: Arc<Maze>,
    /// Inside the grid of `maze`.
    pub rect: CellRect,
}

impl Region {
    /// The cells that the region covers when pasted at `corner`, moved as little as needed to fit in `maze`.
    pub(crate) fn compute_target(&self, maze: &Maze, corner: IVec2) -> CellRect {
        let spare_size = maze.grid.size() - self.rect.size();
        let min = corner.clamp(spare_size.min(IVec2::ZERO), spare_size.max(IVec2::ZERO));
        CellRect { min, max: min + self.rect.size() - 1 }
    }

    /// The maze that remains when the region is lifted out of it.
    pub(crate) fn erase_source(&self) -> Result<Maze, PaletteFull> {
        self.maze.with_brush_applied(&Brush::Erase, Selection::FilledRect(self.rect))
    }
}

impl Maze {
    /// Replaces the cells from `corner` on with those of `region`, which may come from another maze. Cells outside
    /// the grid are ignored.
    pub(crate) fn with_region_pasted(&self, region: &Region, corner: IVec2) -> Result<Self, PaletteFull> {
        let (mut maze, source) = (self.clone(), &region.maze);
        let target = CellRect { min: corner, max: corner + region.rect.size() - 1 }
            .intersect(CellRect::from_size(self.grid.size()));
        let (source_corner, size) =
            ((target.min - corner + region.rect.min).as_usizevec2(), target.size().as_usizevec2());
        let mut imported_indices = vec![None; source.grid.palette.len()];
        for row_offset in (0..size.y).filter(|_| size.x > 0) {
            let mut run =
                source.grid.rows[source_corner.y + row_offset][source_corner.x..][..size.x].to_vec();
            for index in &mut run {
                let imported_index = &mut imported_indices[usize::from(*index)];
                if imported_index.is_none() {
                    let tile = source.grid.palette[usize::from(*index)].map_textures(|texture_index| {
                        maze.add_texture(source.textures[usize::from(texture_index)].clone())
                    });
                    *imported_index = maze.grid.intern_tile(tile);
                }
                *index = imported_index.ok_or(PaletteFull)?;
            }
            let row = &mut maze.grid.rows[target.min.y as usize + row_offset];
            if row[target.min.x as usize..][..size.x] != run {
                Arc::make_mut(row)[target.min.x as usize..][..size.x].copy_from_slice(&run);
            }
        }
        Ok(maze)
    }
}
