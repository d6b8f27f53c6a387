//! The set of cells that the player has seen, computed with the raycaster's primary rays.

use std::collections::HashMap;

use glam::IVec2;

use super::{Block, CellRect, ColumnCamera, Grid, Pose};
use crate::frame::Settings;
use crate::geometry::grid_traversal::{CellVisit, GridRay, get_panel_normal, traverse_grid};

/// In cells. More distant cells are too small on screen to count as explored.
const VISIBILITY_DISTANCE: f64 = 16.0;
const RAY_COUNT: u32 = 96;
/// The side length of a bitset chunk. Memory use scales with the explored area, not with the maze size.
const CHUNK_SIZE: i32 = 8;

#[derive(Clone, Debug, Default)]
pub(crate) struct ExploredCells {
    chunks: HashMap<IVec2, u64>,
    bounds: Option<CellRect>,
}

impl ExploredCells {
    pub(crate) fn contains(&self, cell: IVec2) -> bool {
        let (chunk, bit) = locate_bit(cell);
        self.chunks.get(&chunk).is_some_and(|bits| bits & bit != 0)
    }

    pub(crate) fn bounds(&self) -> Option<CellRect> {
        self.bounds
    }

    /// Marks the cells visible from `viewpoint`, and the non-empty cells adjacent to them.
    pub(crate) fn mark_visible(&mut self, grid: &Grid, viewpoint: Viewpoint) {
        let mut visible_cells: Vec<IVec2> = Vec::new();
        for ray in viewpoint.generate_rays(RAY_COUNT) {
            let t_max = compute_hit_distance(grid, ray, VISIBILITY_DISTANCE);
            let is_open = |visit: &CellVisit| !matches!(visit.tile.block, Block::Wall { .. });
            let visits = traverse_grid(grid, ray, 0.0).take_while(|visit| visit.t_enter <= t_max);
            visible_cells.extend(visits.filter(is_open).map(|visit| visit.cell));
        }
        visible_cells.sort_unstable_by_key(|cell| cell.to_array());
        visible_cells.dedup();
        for cell in visible_cells {
            let is_occupied =
                |neighbor: &IVec2| grid.get_tile(*neighbor).is_some_and(|tile| tile.block != Block::Empty);
            for explored_cell in
                CellRect::from_corners(cell, cell).inflate(1).cells().filter(is_occupied).chain([cell])
            {
                let (chunk, bit) = locate_bit(explored_cell);
                *self.chunks.entry(chunk).or_default() |= bit;
                self.bounds = Some(
                    self.bounds
                        .unwrap_or(CellRect::from_corners(explored_cell, explored_cell))
                        .union_cell(explored_cell),
                );
            }
        }
    }
}

fn locate_bit(cell: IVec2) -> (IVec2, u64) {
    let chunk_size = IVec2::splat(CHUNK_SIZE);
    (cell.div_euclid(chunk_size), 1 << cell.rem_euclid(chunk_size).dot(IVec2::new(1, CHUNK_SIZE)))
}

/// The parameters that determine the primary rays of an image.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Viewpoint {
    pub pose: Pose,
    /// The vertical field of view in degrees.
    pub fov: f32,
    pub size: [u32; 2],
}

impl Viewpoint {
    /// Generates `ray_count` rays with unit directions, evenly spaced from the first column to the last.
    pub(crate) fn generate_rays(self, ray_count: u32) -> impl Iterator<Item = GridRay> {
        let camera = ColumnCamera::new(self.pose, self.fov, &Settings::new(self.size), 0);
        (0..ray_count).map(move |ray_index| {
            let column = ray_index * (self.size[0] - 1) / (ray_count - 1).max(1);
            let direction =
                camera.forward + camera.forward.perp() * camera.compute_image_plane_point(column, 0).x;
            GridRay { origin: camera.eye.as_dvec2(), direction: direction.as_dvec2().normalize() }
        })
    }
}

/// Returns the distance to the first wall or door that `ray` hits, at most `t_max`.
pub(crate) fn compute_hit_distance(grid: &Grid, ray: GridRay, t_max: f64) -> f64 {
    let intersect_cell = |visit: CellVisit| match visit.tile.block {
        Block::Wall { .. } => visit.entry_face.map(|_| visit.t_enter),
        Block::Door { axis, open_fraction, .. } => {
            Some(visit.intersect_center_plane(get_panel_normal(axis), open_fraction)?.distance)
        }
        Block::Empty | Block::Pane { .. } => None,
    };
    let hit_distance =
        traverse_grid(grid, ray, 0.0).take_while(|visit| visit.t_enter < t_max).find_map(intersect_cell);
    hit_distance.map_or(t_max, |distance| distance.min(t_max))
}
