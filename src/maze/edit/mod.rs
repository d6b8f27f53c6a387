//! Maze editing. Each edit returns a new maze that shares all unchanged rows with the original.

mod brush;
mod history;
mod region;
mod selection;

use std::sync::Arc;

use glam::{IVec2, Vec2};

use super::{Axis, Block, CellRect, Grid, Maze, MazeTexture, Pose, SIDE_OFFSETS, TilePreset, is_solid};
pub(crate) use brush::Brush;
pub(crate) use history::History;
pub(crate) use region::Region;
pub(crate) use selection::{Selection, rasterize_line};

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the palette has the maximum of 65536 tiles; save and reopen the maze to remove unused tiles")]
pub(crate) struct PaletteFull;

impl Maze {
    /// Creates a walled room with a start and an exit in opposite corners.
    pub(crate) fn new_empty_room(size: IVec2) -> Self {
        let maze = Self::filled(size.x as u32, size.y as u32, TilePreset::Floor);
        let maze = Self { start: Pose::at_eye_height(Vec2::splat(1.5), 45.0), ..maze };
        maze.with_brush_applied(
            &Brush::Wall(MazeTexture::built_in("brick")),
            Selection::RectOutline(CellRect::from_size(size)),
        )
        .and_then(|maze| maze.with_brush_applied(&Brush::Exit, Selection::Line(size - 2, size - 2)))
        .expect("three tiles fit in a palette")
    }

    /// Cells of `selection` outside the grid are ignored.
    pub(crate) fn with_brush_applied(
        &self,
        brush: &Brush,
        selection: Selection,
    ) -> Result<Self, PaletteFull> {
        let mut maze = self.clone();
        // Caches the new palette index for each old index and panel axis.
        let mut painted_indices = vec![[None; 2]; self.grid.palette.len()];
        selection.for_each_run(&self.grid, brush, |y, columns| {
            let old_row = &self.grid.rows[y];
            let mut run = old_row[columns.clone()].to_vec();
            for (x, index) in columns.clone().zip(&mut run) {
                let cell = IVec2::new(x as i32, y as i32);
                let axis =
                    if brush.is_panel() { choose_panel_axis(&self.grid, cell, selection) } else { Axis::X };
                let painted_index = &mut painted_indices[usize::from(*index)][axis as usize];
                if painted_index.is_none() {
                    let tile = brush.paint_tile(self.grid.palette[usize::from(*index)], axis, &mut maze);
                    *painted_index = maze.grid.intern_tile(tile);
                }
                *index = painted_index.ok_or(PaletteFull)?;
            }
            if run != old_row[columns.clone()] {
                Arc::make_mut(&mut maze.grid.rows[y])[columns].copy_from_slice(&run);
            }
            Ok(())
        })?;
        Ok(if has_shared_rows(&maze.grid, &self.grid) { self.clone() } else { maze })
    }

    /// Moves the start to `cell`, and erases that cell if it is solid.
    pub(crate) fn with_start(&self, cell: IVec2, heading: f32) -> Result<Self, PaletteFull> {
        let cell = cell.clamp(IVec2::ZERO, self.grid.size() - 1);
        let maze = Self { start: Pose::at_eye_height(cell.as_vec2() + 0.5, heading), ..self.clone() };
        if is_solid(&self.grid, cell) {
            maze.with_brush_applied(&Brush::Erase, Selection::Line(cell, cell))
        } else {
            Ok(maze)
        }
    }

    /// Crops the grid to `size`, or pads it with walls. `anchor` is the fixed point, from (0, 0) at the top
    /// left to (1, 1) at the bottom right.
    pub(crate) fn with_size(&self, size: IVec2, anchor: Vec2) -> Result<Self, PaletteFull> {
        let mut maze = self.clone();
        let corner_tile =
            self.grid.get_tile(IVec2::ZERO).filter(|tile| matches!(tile.block, Block::Wall { .. }));
        let wall_tile = corner_tile.copied().unwrap_or_else(|| maze.build_tile(TilePreset::Wall));
        let wall_row: Arc<[u16]> =
            vec![maze.grid.intern_tile(wall_tile).ok_or(PaletteFull)?; size.x as usize].into();
        let offset = ((size - self.grid.size()).as_vec2() * anchor).as_ivec2();
        let overlap = CellRect::from_corners(offset, offset + self.grid.size() - 1)
            .intersect(CellRect::from_size(size));
        maze.grid.rows = vec![wall_row; size.y as usize];
        for y in overlap.min.y..=overlap.max.y {
            let (source_x, column_count) = ((overlap.min.x - offset.x) as usize, overlap.size().x as usize);
            Arc::make_mut(&mut maze.grid.rows[y as usize])[overlap.min.x as usize..][..column_count]
                .copy_from_slice(&self.grid.rows[(y - offset.y) as usize][source_x..][..column_count]);
        }
        let start = self.start.position + offset.as_vec2();
        let is_inside = CellRect::from_size(size).contains(start.floor().as_ivec2());
        maze.start.position =
            if is_inside { start } else { start.clamp(Vec2::splat(0.5), size.as_vec2() - 0.5) };
        Ok(maze)
    }
}

fn has_shared_rows(first: &Grid, second: &Grid) -> bool {
    first.size() == second.size() && first.rows.iter().zip(&second.rows).all(|(a, b)| Arc::ptr_eq(a, b))
}

/// Aligns a panel with the selected line or outline, or else with its non-empty neighbors.
fn choose_panel_axis(grid: &Grid, cell: IVec2, selection: Selection) -> Axis {
    let score_side = |side: IVec2| {
        let is_occupied = grid.get_tile(cell + side).is_some_and(|tile| tile.block != Block::Empty);
        2 * u8::from(selection.is_outline_cell(cell + side)) + u8::from(is_occupied)
    };
    let [east, south, west, north] = SIDE_OFFSETS.map(score_side);
    if east + west >= north + south { Axis::X } else { Axis::Y }
}
