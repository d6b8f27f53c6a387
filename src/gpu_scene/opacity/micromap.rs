//! One triangle's opacity micromap, which `shaders/raytrace/opacity.wgsl` reads.

use glam::{UVec2, Vec2};

use super::summed_area_table::{AlphaSummedAreaTable, OpacityState};
use crate::geometry::convex_polygon::compute_convex_hull;

/// A micromap that resolves a smaller fraction of its triangle costs more than the alpha lookups that it
/// saves.
const MIN_RESOLVED_FRACTION: f32 = 0.25;

/// A square grid over the barycentric coordinates of vertices b and c. The triangle covers half of it.
pub(crate) struct Micromap {
    resolution: u32,
    /// Row-major.
    states: Vec<OpacityState>,
    /// The convex hull of the cells that are not transparent, in barycentric coordinates.
    pub convex_hull: Vec<Vec2>,
    pub is_opaque: bool,
    resolved_fraction: f32,
}

impl Micromap {
    /// Returns the number of cells per side.
    pub(crate) fn choose_resolution(max_cell_count: f32) -> u32 {
        [64, 32, 16, 8, 4]
            .into_iter()
            .find(|resolution| (resolution * resolution) as f32 <= max_cell_count)
            .unwrap_or(2)
    }

    pub(crate) fn new(alpha_table: &AlphaSummedAreaTable, [a, b, c]: [Vec2; 3], resolution: u32) -> Self {
        let (u_step, v_step) = ((b - a) / resolution as f32, (c - a) / resolution as f32);
        let classify_cell = |x: u32, y: u32| {
            let corner = a + u_step * x as f32 + v_step * y as f32;
            // A cell on the hypotenuse is half outside the triangle.
            let opposite = if x + y + 1 < resolution { u_step + v_step } else { Vec2::ZERO };
            let min_offset = u_step.min(v_step).min(opposite).min(Vec2::ZERO);
            alpha_table.classify_region(
                corner + min_offset,
                corner + u_step.max(v_step).max(opposite).max(Vec2::ZERO),
            )
        };
        // Only rounding error puts a hit outside the triangle, and there the texture must be sampled.
        let mut states = vec![OpacityState::Unknown; (resolution * resolution) as usize];
        let (mut boundary_points, mut counts) = (Vec::new(), [0; 3]);
        for (y, row) in (0..).zip(states.chunks_mut(resolution as usize)) {
            let row = &mut row[..(resolution - y) as usize];
            for (x, cell) in (0..).zip(row.iter_mut()) {
                *cell = classify_cell(x, y);
                counts[*cell as usize] += 1;
            }
            let is_covered = |state: &OpacityState| *state != OpacityState::Transparent;
            if let Some((first, last)) = row.iter().position(is_covered).zip(row.iter().rposition(is_covered))
            {
                let (start, end) = (first as u32, last as u32 + 1);
                boundary_points.extend(
                    [(start, y), (start, y + 1), (end, y), (end.min(resolution - y - 1), y + 1)]
                        .map(|point| UVec2::from(point).as_dvec2()),
                );
            }
        }
        let compute_fraction =
            |state: OpacityState| counts[state as usize] as f32 / counts.iter().sum::<u32>() as f32;
        Self {
            resolution,
            states,
            convex_hull: compute_convex_hull(boundary_points)
                .into_iter()
                .map(|point| point.as_vec2() / resolution as f32)
                .collect(),
            is_opaque: compute_fraction(OpacityState::Opaque) == 1.0,
            resolved_fraction: 1.0 - compute_fraction(OpacityState::Unknown),
        }
    }

    /// Appends the micromap to `pool` at two bits per cell, unless it saves too few lookups. Returns the
    /// base-2 logarithm of its resolution.
    pub(crate) fn store(&self, pool: &mut Vec<u32>) -> Option<u32> {
        if self.is_opaque || self.convex_hull.is_empty() || self.resolved_fraction < MIN_RESOLVED_FRACTION {
            return None;
        }
        let pack_states =
            |states: &[OpacityState]| states.iter().rev().fold(0, |word, &state| word << 2 | state as u32);
        pool.extend(self.states.chunks(16).map(pack_states));
        Some(self.resolution.ilog2())
    }
}
