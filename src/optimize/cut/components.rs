//! Finds the connected regions of an alpha card that are not fully transparent.

use std::collections::BTreeMap;
use std::ops::Range;

use glam::{DVec2, UVec2};

use super::disjoint_sets::DisjointSets;
use crate::geometry::convex_polygon::{compute_convex_hull, iter_edges};

/// Consecutive covered cells of one row.
struct Run {
    row: u32,
    columns: Range<u32>,
}

/// Returns the convex hull of each 8-connected component of the covered cells of a grid over the unit square. A cell
/// is covered if it overlaps one of the counterclockwise `triangles` and `has_coverage(min, max)` holds for it.
/// Beyond `max_count`, nearby components share a hull.
pub(super) fn find_component_hulls(
    triangles: &[[DVec2; 3]],
    resolution: u32,
    max_count: usize,
    has_coverage: impl Fn(DVec2, DVec2) -> bool,
) -> Vec<Vec<DVec2>> {
    let to_point = |x: u32, y: u32| UVec2::new(x, y).as_dvec2() / f64::from(resolution);
    let mut runs: Vec<Run> = Vec::new();
    for (row, cells) in (0..).zip(rasterize_triangles(triangles, resolution).chunks(resolution as usize)) {
        let is_covered = |&column: &u32| {
            cells[column as usize] && has_coverage(to_point(column, row), to_point(column + 1, row + 1))
        };
        for column in (0..resolution).filter(is_covered) {
            match runs.last_mut() {
                Some(run) if run.row == row && run.columns.end == column => run.columns.end += 1,
                _ => runs.push(Run { row, columns: column..column + 1 }),
            }
        }
    }
    let list_corners = |Run { row, columns }: &Run| {
        [*row, row + 1].map(|y| [to_point(columns.start, y), to_point(columns.end, y)])
    };
    let components = connect_runs(&runs).group_values(runs.iter().map(list_corners).enumerate());
    let hulls = components.iter().map(|corners| compute_convex_hull(corners.concat().concat()));
    limit_hull_count(hulls.collect(), max_count)
}

/// Returns whether each cell overlaps a triangle, in row-major order.
fn rasterize_triangles(triangles: &[[DVec2; 3]], resolution: u32) -> Vec<bool> {
    let mut cells = vec![false; (resolution * resolution) as usize];
    for triangle in triangles {
        let triangle @ [a, b, c] = triangle.map(|vertex| vertex * f64::from(resolution));
        let [min, max] = [a.min(b).min(c), a.max(b).max(c)]
            .map(|corner| corner.as_uvec2().min(UVec2::splat(resolution - 1)));
        for (x, y) in (min.y..=max.y).flat_map(|y| (min.x..=max.x).map(move |x| (x, y))) {
            let center = UVec2::new(x, y).as_dvec2() + 0.5;
            cells[(y * resolution + x) as usize] |= iter_edges(&triangle).all(|(start, end)| {
                (end - start).perp_dot(center - start) >= -0.5 * (end - start).abs().element_sum()
            });
        }
    }
    cells
}

/// `runs` is in row-major order.
fn connect_runs(runs: &[Run]) -> DisjointSets {
    let mut sets = DisjointSets::new(runs.len());
    for (index, run) in runs.iter().enumerate() {
        let first =
            runs.partition_point(|other| (other.row + 1, other.columns.end) < (run.row, run.columns.start));
        let is_adjacent =
            |&other: &usize| runs[other].row + 1 == run.row && runs[other].columns.start <= run.columns.end;
        (first..index).take_while(is_adjacent).for_each(|other| sets.merge_sets(index, other));
    }
    sets
}

/// If there are more than `max_count` hulls, merges those whose centers are in the same cell of a coarse grid.
fn limit_hull_count(hulls: Vec<Vec<DVec2>>, max_count: usize) -> Vec<Vec<DVec2>> {
    if hulls.len() <= max_count {
        return hulls;
    }
    let mut bins: BTreeMap<[u32; 2], Vec<DVec2>> = BTreeMap::new();
    for hull in hulls {
        let center = hull.iter().sum::<DVec2>() / hull.len() as f64;
        bins.entry((center * max_count.isqrt() as f64).as_uvec2().into()).or_default().extend(hull);
    }
    bins.into_values().map(compute_convex_hull).collect()
}
