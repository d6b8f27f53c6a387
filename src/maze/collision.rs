//! Swept collision of a square collider with the grid. It slides along walls and cannot tunnel through them.
//! A solid sprite is a disc that the collider's center slides around.

use glam::{DVec2, IVec2};

use super::{Block, CellRect, Grid, Maze};

/// Half the collider's side length. A power of two, so that contact positions are exact.
pub(crate) const COLLIDER_RADIUS: f64 = 0.25;

/// The minimum distance of the collider's center from a solid sprite. The center can move `0.5 - COLLIDER_RADIUS`
/// from the middle of any open cell, so there is always a way around a sprite, and none makes a maze unsolvable.
pub(super) const SPRITE_CLEARANCE: f64 = 0.49 - COLLIDER_RADIUS;
/// Less than `SPRITE_CLEARANCE`, so that one step cannot pass a sprite's center.
const MAX_STEP_LENGTH: f64 = 0.1;

/// At this `open_fraction` the door panel has cleared every position that the eye can reach.
const MIN_PASSABLE_OPENING: f32 = 1.0 - COLLIDER_RADIUS as f32;

/// Whether `cell` blocks the collider. Cells outside the grid do.
pub(crate) fn is_solid(grid: &Grid, cell: IVec2) -> bool {
    grid.get_tile(cell).is_none_or(|tile| match tile.block {
        Block::Empty => false,
        Block::Door { open_fraction, .. } => open_fraction < MIN_PASSABLE_OPENING,
        Block::Wall { .. } | Block::Pane { .. } => true,
    })
}

/// Returns the cells that a collider at `center` overlaps, excluding those that it only touches.
pub(super) fn compute_overlapped_cells(center: DVec2) -> CellRect {
    let (min, max) = ((center - COLLIDER_RADIUS).floor(), (center + COLLIDER_RADIUS).ceil() - 1.0);
    CellRect { min: min.as_ivec2(), max: max.as_ivec2() }
}

fn is_collision_free(grid: &Grid, center: DVec2) -> bool {
    compute_overlapped_cells(center).corners().iter().all(|&cell| !is_solid(grid, cell))
}

/// Returns the collider's position after `displacement`. `center` must be collision-free.
pub(crate) fn move_and_slide(maze: &Maze, center: DVec2, displacement: DVec2) -> DVec2 {
    let step_count = (displacement.length() / MAX_STEP_LENGTH).ceil();
    let step = displacement / step_count;
    (0..step_count as u32).fold(center, |center, _| {
        push_out_of_sprite(maze, slide_along_walls(&maze.grid, center, step), -step)
    })
}

/// Returns the position nearest to `center` that is clear of its cell's sprite. `fallback_direction` decides if
/// `center` is exactly on the sprite.
pub(super) fn push_out_of_sprite(maze: &Maze, center: DVec2, fallback_direction: DVec2) -> DVec2 {
    let sprite_position = center.floor() + 0.5;
    let is_blocked = center.distance(sprite_position) < SPRITE_CLEARANCE
        && maze.grid.get_tile(center.floor().as_ivec2()).is_some_and(|tile| maze.has_solid_sprite(tile));
    if !is_blocked {
        return center;
    }
    sprite_position
        + (center - sprite_position).normalize_or(fallback_direction.normalize()) * SPRITE_CLEARANCE
}

fn slide_along_walls(grid: &Grid, center: DVec2, displacement: DVec2) -> DVec2 {
    let (major_axis, minor_axis) = if displacement.x.abs() >= displacement.y.abs() { (0, 1) } else { (1, 0) };
    let moved_center = sweep_axis(grid, center, major_axis, displacement[major_axis]);
    let blocked_distance = (center[major_axis] + displacement[major_axis] - moved_center[major_axis]).abs();
    let mut next_cell = moved_center.floor().as_ivec2();
    next_cell[major_axis] += displacement[major_axis].signum() as i32;
    if blocked_distance == 0.0 || is_solid(grid, next_cell) {
        return sweep_axis(grid, moved_center, minor_axis, displacement[minor_axis]);
    }
    // Only a corner of the collider is blocked, so `blocked_distance` is redirected around the obstacle.
    let lateral_offset = clamp_to_cell(next_cell, moved_center)[minor_axis] - moved_center[minor_axis];
    let is_moving_away = displacement[minor_axis] * lateral_offset < 0.0
        && displacement[minor_axis].abs() > blocked_distance / 2.0;
    sweep_axis(
        grid,
        moved_center,
        minor_axis,
        if is_moving_away {
            displacement[minor_axis]
        } else {
            lateral_offset.clamp(-blocked_distance, blocked_distance)
        },
    )
}

/// Moves `center` by `distance` along `axis`, stopping at the first solid cell.
fn sweep_axis(grid: &Grid, mut center: DVec2, axis: usize, distance: f64) -> DVec2 {
    let CellRect { min: mut min_cell, max: mut max_cell } = compute_overlapped_cells(center);
    let is_positive = distance > 0.0;
    let (mut leading_edge, sign) = if is_positive { (max_cell[axis], 1) } else { (min_cell[axis], -1) };
    let target = center[axis] + distance;
    loop {
        let contact_position =
            f64::from(leading_edge) + if is_positive { 1.0 - COLLIDER_RADIUS } else { COLLIDER_RADIUS };
        let has_reached_target =
            if is_positive { target <= contact_position } else { target >= contact_position };
        leading_edge += sign;
        (min_cell[axis], max_cell[axis]) = (leading_edge, leading_edge);
        if has_reached_target || is_solid(grid, min_cell) || is_solid(grid, max_cell) {
            center[axis] = if has_reached_target { target } else { contact_position };
            return center;
        }
    }
}

/// Returns the position nearest to `point` at which the collider is entirely inside `cell`.
fn clamp_to_cell(cell: IVec2, point: DVec2) -> DVec2 {
    point.clamp(cell.as_dvec2() + COLLIDER_RADIUS, cell.as_dvec2() + 1.0 - COLLIDER_RADIUS)
}

/// Returns the collision-free position nearest to `point`, or `None` if every cell is solid.
pub(crate) fn find_nearest_free_position(grid: &Grid, point: DVec2) -> Option<DVec2> {
    if is_collision_free(grid, point) {
        return Some(point);
    }
    let point = point.clamp(DVec2::ZERO, grid.size().as_dvec2() - COLLIDER_RADIUS);
    let center_cell = point.floor().as_ivec2();
    let mut nearest: Option<DVec2> = None;
    for radius in 0..grid.size().max_element() {
        if nearest.is_some_and(|position| position.distance(point) <= f64::from(radius - 1)) {
            break;
        }
        let free_cells = iter_ring_cells(center_cell, radius).filter(|&cell| !is_solid(grid, cell));
        let candidates = nearest.into_iter().chain(free_cells.map(|cell| clamp_to_cell(cell, point)));
        nearest = candidates.min_by(|a, b| a.distance_squared(point).total_cmp(&b.distance_squared(point)));
    }
    nearest
}

/// Iterates over the cells at Chebyshev distance `radius` from `center_cell`. Corners occur twice.
fn iter_ring_cells(center_cell: IVec2, radius: i32) -> impl Iterator<Item = IVec2> {
    let list_edge_offsets = move |edge_offset| {
        [(edge_offset, -radius), (edge_offset, radius), (-radius, edge_offset), (radius, edge_offset)]
    };
    (-radius..=radius).flat_map(list_edge_offsets).map(move |offset| center_cell + IVec2::from(offset))
}
