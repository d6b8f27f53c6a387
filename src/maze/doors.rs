//! Sliding door animation. Each active door has its own palette entry, so that an animation step changes one
//! tile and no row.

use std::sync::Arc;

use glam::{DVec2, IVec2};

use super::collision::compute_overlapped_cells;
use super::{Block, Maze};

const SECONDS_TO_OPEN: f32 = 0.4;
/// A door closes automatically when the player is this many cells away.
const CLOSING_DISTANCE: f64 = 3.5;

#[derive(Clone, Debug, Default)]
pub(super) struct DoorAnimator {
    active_doors: Vec<DoorState>,
    /// Palette indices released by doors that have closed.
    free_indices: Vec<u16>,
}

#[derive(Clone, Copy, Debug)]
struct DoorState {
    cell: IVec2,
    /// The cell's palette index in the level.
    original_index: u16,
    /// The cell's palette index while the door is active.
    animated_index: u16,
    open_fraction: f32,
    is_opening: bool,
}

impl DoorAnimator {
    pub(crate) fn is_opening(&self, cell: IVec2) -> bool {
        self.active_doors.iter().any(|door| door.cell == cell && door.is_opening)
    }

    pub(crate) fn is_animating(&self) -> bool {
        self.active_doors.iter().any(|door| !door.is_opening || door.open_fraction < 1.0)
    }

    /// Starts opening or closing the door in `cell`.
    pub(crate) fn set_target(&mut self, maze: &mut Arc<Maze>, cell: IVec2, is_opening: bool) {
        if let Some(door) = self.active_doors.iter_mut().find(|door| door.cell == cell) {
            door.is_opening = is_opening;
            return;
        }
        let Some((original_index, &tile)) = maze.grid.get_palette_index(cell).zip(maze.grid.get_tile(cell))
        else {
            return;
        };
        let Block::Door { open_fraction, .. } = tile.block else { return };
        let grid = &mut Arc::make_mut(maze).grid;
        let allocate_index = || u16::try_from(grid.palette.len()).ok().inspect(|_| grid.palette.push(tile));
        // If the palette is full, all doors that share `original_index` move together.
        let animated_index = self.free_indices.pop().or_else(allocate_index).unwrap_or(original_index);
        grid.palette[usize::from(animated_index)] = tile;
        grid.set_palette_index(cell, animated_index);
        self.active_doors.push(DoorState { cell, original_index, animated_index, open_fraction, is_opening });
    }

    pub(crate) fn tick(&mut self, maze: &mut Arc<Maze>, player_position: DVec2, seconds: f32) {
        self.active_doors.retain_mut(|door| {
            let is_player_near = player_position.distance(door.cell.as_dvec2() + 0.5) < CLOSING_DISTANCE;
            door.is_opening = door.is_opening && is_player_near
                || compute_overlapped_cells(player_position).contains(door.cell);
            if door.is_opening && door.open_fraction == 1.0 {
                return true;
            }
            let step = if door.is_opening { seconds } else { -seconds } / SECONDS_TO_OPEN;
            door.open_fraction = (door.open_fraction + step).clamp(0.0, 1.0);
            let grid = &mut Arc::make_mut(maze).grid;
            if let Block::Door { open_fraction, .. } =
                &mut grid.palette[usize::from(door.animated_index)].block
            {
                *open_fraction = door.open_fraction;
            }
            let is_closed = door.open_fraction == 0.0;
            if is_closed && door.animated_index != door.original_index {
                grid.set_palette_index(door.cell, door.original_index);
                self.free_indices.push(door.animated_index);
            }
            !is_closed
        });
    }
}
