//! Deterministic noise and cell patterns. All are periodic over the unit square, so that textures tile.

use glam::{IVec2, Vec2};

/// Hashes `cell` and `seed` to a value in 0..1.
#[inline]
pub(crate) fn hash_to_unit(cell: IVec2, seed: u32) -> f32 {
    let hash = (cell.x as u32).wrapping_mul(0x9e37_79b1) ^ (cell.y as u32).wrapping_mul(0x85eb_ca77);
    let hash = hash.wrapping_add(seed.wrapping_mul(0xc2b2_ae3d));
    let hash = (hash ^ hash >> 15).wrapping_mul(0x2c1b_3c6d);
    let hash = (hash ^ hash >> 13).wrapping_mul(0x297a_2d39);
    (hash >> 8) as f32 / (1 << 24) as f32
}

/// Hermite interpolation from 0 at `edge0` to 1 at `edge1`. `edge1` may be less than `edge0`.
#[inline]
pub(crate) fn smoothstep(edge0: f32, edge1: f32, value: f32) -> f32 {
    let t = ((value - edge0) / (edge1 - edge0)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

/// Value noise in -1..1. `frequency` is the lattice size along x and y; both must be powers of two.
#[inline]
pub(crate) fn sample_noise(point: Vec2, frequency: [i32; 2], seed: u32) -> f32 {
    // The offset makes truncation equal to `floor`, and gives each seed a differently aligned lattice.
    let position = (point + 4.0) * IVec2::from(frequency).as_vec2() + (seed % 16) as f32 * 0.37;
    let corner = position.as_ivec2();
    let [weight_x, weight_y] = (position - corner.as_vec2()).map(|t| t * t * (3.0 - 2.0 * t)).into();
    let hash_corner = |x, y| hash_to_unit((corner + IVec2::new(x, y)) & (IVec2::from(frequency) - 1), seed);
    let lerp_row = |y| hash_corner(0, y) + (hash_corner(1, y) - hash_corner(0, y)) * weight_x;
    let (upper, lower) = (lerp_row(0), lerp_row(1));
    2.0 * (upper + (lower - upper) * weight_y) - 1.0
}

/// Three octaves of [`sample_noise`], each at four times the frequency of the previous.
#[inline]
pub(crate) fn sample_fbm(point: Vec2, frequency: [i32; 2], seed: u32) -> f32 {
    let sample_octave = |multiplier: i32| {
        sample_noise(
            point,
            frequency.map(|base_frequency| base_frequency * multiplier),
            seed + multiplier as u32,
        )
    };
    0.6 * sample_octave(1) + 0.3 * sample_octave(4) + 0.16 * sample_octave(16)
}

/// The brick, board or stone that contains a sample point.
#[derive(Clone, Copy)]
pub(crate) struct PatternCell {
    pub id: IVec2,
    /// The sample point relative to the cell's center.
    pub offset: Vec2,
    /// The distance from the sample point to the cell's nearest edge.
    pub edge_distance: f32,
}

impl PatternCell {
    /// Returns a value in 0..1 that is constant within the cell.
    pub(crate) fn hash_to_unit(&self, seed: u32) -> f32 {
        hash_to_unit(self.id, seed)
    }
}

/// Rows of blocks. Each row is shifted by `row_offset` and each joint by up to `jitter`, both in block
/// widths.
#[inline]
pub(crate) fn sample_brick_pattern(
    point: Vec2,
    block_counts: [i32; 2],
    row_offset: f32,
    jitter: f32,
) -> PatternCell {
    let grid_size = IVec2::from(block_counts).as_vec2();
    let grid_y = (point.y + 1.0) * grid_size.y;
    let row = grid_y as i32 % block_counts[1];
    let grid_x = (point.x + 1.0) * grid_size.x + row as f32 * row_offset;
    let get_cell_id = |column: i32| IVec2::new(column % block_counts[0], row);
    let get_joint_x = |column: i32| column as f32 + jitter * hash_to_unit(get_cell_id(column), 77);
    let column = grid_x as i32 - i32::from(grid_x < get_joint_x(grid_x as i32));
    let (left, right) = (get_joint_x(column), get_joint_x(column + 1));
    let offset = Vec2::new(grid_x - (left + right) / 2.0, grid_y.fract() - 0.5) / grid_size;
    let edge_distances = Vec2::new(right - left, 1.0) / grid_size / 2.0 - offset.abs();
    // Rounds the corners slightly.
    let rounding = (0.012 - (edge_distances.x - edge_distances.y).abs()).max(0.0) * 0.3;
    PatternCell { id: get_cell_id(column), offset, edge_distance: edge_distances.min_element() - rounding }
}

/// The Voronoi cells of a jittered grid with `cell_count` points per axis, which must be a power of two.
pub(crate) fn sample_voronoi(point: Vec2, cell_count: i32, seed: u32) -> PatternCell {
    let position = (point + 1.0) * cell_count as f32;
    let (mut nearest, mut second_nearest) = ((Vec2::MAX, IVec2::ZERO), Vec2::MAX);
    for neighbor_index in 0..9 {
        let cell = position.as_ivec2() + IVec2::new(neighbor_index % 3 - 1, neighbor_index / 3 - 1);
        let id = cell & (cell_count - 1);
        let offset = position
            - cell.as_vec2()
            - 0.1
            - 0.8 * Vec2::new(hash_to_unit(id, seed), hash_to_unit(id, seed + 1));
        if offset.length_squared() < nearest.0.length_squared() {
            (second_nearest, nearest) = (nearest.0, (offset, id));
        } else if offset.length_squared() < second_nearest.length_squared() {
            second_nearest = offset;
        }
    }
    let (offset, id) = nearest;
    let edge_distance = (second_nearest.length() - offset.length()) / 2.0;
    PatternCell { id, offset: offset / cell_count as f32, edge_distance: edge_distance / cell_count as f32 }
}
