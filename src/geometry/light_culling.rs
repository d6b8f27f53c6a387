//! Conservative light visibility per grid cell, which saves shadow rays to lights behind walls.

use glam::{IVec2, Vec2};

use crate::scene::grid::Block;
use crate::scene::{Emitter, GridShape, Lamp};

/// For each cell in a square around `origin_cell`, one bit for each of the scene's first 32 lights. A set bit
/// means that the light may illuminate the cell, and a zero bit that it cannot. Cells outside the square are
/// clamped to its edge.
pub(crate) struct LightCullingGrid {
    origin_cell: IVec2,
    /// Row-major.
    pub masks: Vec<u32>,
}

impl LightCullingGrid {
    pub(crate) const SIDE_LENGTH: i32 = 52;

    pub(crate) fn new(shape: &GridShape, lights: &[Lamp]) -> Self {
        let mut culling_grid = Self {
            origin_cell: shape.origin_cell,
            masks: vec![0; (Self::SIDE_LENGTH * Self::SIDE_LENGTH) as usize],
        };
        for (index, light) in lights.iter().take(u32::BITS as usize).enumerate() {
            match Self::find_cullable_extent(shape, light) {
                Some((grid_position, range)) => {
                    culling_grid.flood_fill(shape, grid_position, range, 1 << index)
                }
                None => culling_grid.masks.iter_mut().for_each(|mask| *mask |= 1 << index),
            }
        }
        culling_grid
    }

    pub(crate) fn can_illuminate(&self, cell: IVec2, light_index: usize) -> bool {
        self.masks[self.get_mask_index(cell)].checked_shr(light_index as u32).is_none_or(|mask| mask & 1 == 1)
    }

    fn get_mask_index(&self, cell: IVec2) -> usize {
        let local_cell = (cell - self.origin_cell + Self::SIDE_LENGTH / 2)
            .clamp(IVec2::ZERO, IVec2::splat(Self::SIDE_LENGTH - 1));
        (local_cell.y * Self::SIDE_LENGTH + local_cell.x) as usize
    }

    /// The grid position and range of `light`, if it is between floor and ceiling and its range lies within
    /// the square.
    fn find_cullable_extent(shape: &GridShape, light: &Lamp) -> Option<(Vec2, f32)> {
        let Emitter::Point { position, range: Some(range), .. } = light.emitter else { return None };
        let grid_position = GridShape::world_to_grid(position);
        let max_extent = (grid_position - shape.origin_cell.as_vec2()).abs().max_element() + range;
        let is_cullable = (0.0..1.0).contains(&position.z) && max_extent < (Self::SIDE_LENGTH / 2 - 2) as f32;
        (is_cullable && light.radius == 0.0).then_some((grid_position, range))
    }

    /// Like a straight ray, the fill only steps away from the light, and stops at walls.
    fn flood_fill(&mut self, shape: &GridShape, grid_position: Vec2, range: f32, light_bit: u32) {
        let light_cell = grid_position.floor().as_ivec2();
        let mut stack = vec![light_cell];
        while let Some(cell) = stack.pop() {
            let (index, corner) = (self.get_mask_index(cell), cell.as_vec2());
            if self.masks[index] & light_bit != 0
                || grid_position.distance(grid_position.clamp(corner, corner + 1.0)) > range
            {
                continue;
            }
            self.masks[index] |= light_bit;
            if cell == light_cell
                || !shape.grid.get_tile(cell).is_some_and(|tile| matches!(tile.block, Block::Wall { .. }))
            {
                let steps = [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y];
                stack.extend(
                    steps.into_iter().filter(|step| step.dot(cell - light_cell) >= 0).map(|step| cell + step),
                );
            }
        }
    }
}
