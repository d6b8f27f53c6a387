//! Keeps the convex hull of a mesh, which cutting would shrink.
//!
//! Viewers derive the camera, the ground and the range of ambient occlusion from a model's vertices. Each hull vertex
//! that cutting removes therefore becomes a triangle with three equal indices, which no ray or rasterizer hits.

use glam::Vec3;
use rayon::prelude::*;

use super::{CutInput, CutMesh, CutTriangle, VertexBlend};
use crate::scene::Mesh;

/// The hulls are not kept if that would add more than one triangle per this many.
const MIN_TRIANGLES_PER_HULL_VERTEX: usize = 5;

/// Each level halves the angle of a cone of directions, from 90 degrees.
const SUBDIVISION_DEPTH: u32 = 6;

/// `cuts` is parallel to `inputs`.
pub(super) fn keep_convex_hulls(inputs: &[CutInput], cuts: &mut [Option<CutMesh>]) {
    let cuts = inputs.par_iter().zip(cuts).filter_map(|(input, cut)| {
        let cut = cut.as_mut().filter(|cut| cut.statistics.triangle_count > 0)?;
        Some((find_removed_hull_vertices(input.mesh, cut), cut))
    });
    let cuts: Vec<_> = cuts.collect();
    let vertex_count: usize = cuts.iter().map(|(vertices, _)| vertices.len()).sum();
    let triangle_count: u64 = cuts.iter().map(|(_, cut)| cut.statistics.triangle_count).sum();
    if (vertex_count * MIN_TRIANGLES_PER_HULL_VERTEX) as u64 > triangle_count {
        return;
    }
    for (vertices, cut) in cuts {
        let is_opaque = cut.alpha_triangles.is_empty();
        let triangles = if is_opaque { &mut cut.opaque_triangles } else { &mut cut.alpha_triangles };
        for (vertex, source_triangle) in vertices {
            triangles.push(CutTriangle { vertices: [cut.vertices.len() as u32; 3], source_triangle });
            cut.vertices.push(VertexBlend::from_source(vertex));
        }
        cut.count_triangles();
    }
}

/// Returns vertex indices, each with the index of a triangle that references it.
fn find_removed_hull_vertices(mesh: &Mesh, cut: &CutMesh) -> Vec<(u32, u32)> {
    let mut removed_from = vec![None; mesh.positions.len()];
    for (triangle, index) in mesh.triangles.iter().zip(0..) {
        triangle.iter().for_each(|&vertex| removed_from[vertex as usize] = Some(index));
    }
    let points = mesh.positions.iter().copied().zip(0..);
    let points: Vec<_> = points.filter(|&(_, vertex)| removed_from[vertex as usize].is_some()).collect();
    let mut hull = Vec::new();
    for octant in 0..8 {
        let directions =
            [0, 1, 2].map(|axis| Vec3::AXES[axis] * if octant >> axis & 1 == 0 { 1.0 } else { -1.0 });
        collect_extreme_points(&points, directions, SUBDIVISION_DEPTH, &mut hull);
    }
    for vertex in cut.vertices.iter().filter_map(VertexBlend::as_source) {
        removed_from[vertex as usize] = None;
    }
    hull.into_iter().filter_map(|vertex| Some((vertex, removed_from[vertex as usize].take()?))).collect()
}

/// Appends the index of each point that may be the farthest in a direction between the three `directions`.
fn collect_extreme_points(
    points: &[(Vec3, u32)],
    directions @ [a, b, c]: [Vec3; 3],
    depth: u32,
    indices: &mut Vec<u32>,
) {
    let project = |position: Vec3| Vec3::from(directions.map(|direction| direction.dot(position)));
    let projections = points.iter().map(|&(position, index)| (project(position), index));
    let farthest =
        projections.max_by(|first, second| first.0.element_sum().total_cmp(&second.0.element_sum()));
    let Some((limit, farthest_index)) = farthest else { return };
    // A point that is behind another in all three directions is behind it in all that are between them.
    let is_candidate =
        |&(position, index): &(Vec3, u32)| index == farthest_index || project(position).cmpgt(limit).any();
    let candidates: Vec<_> = points.iter().copied().filter(is_candidate).collect();
    if depth == 0 || candidates.len() == 1 {
        return indices.extend(candidates.iter().map(|&(_, index)| index));
    }
    let [ab, bc, ca] = [a + b, b + c, c + a].map(Vec3::normalize);
    for directions in [[a, ab, ca], [ab, b, bc], [ca, bc, c], [ab, bc, ca]] {
        collect_extreme_points(&candidates, directions, depth - 1, indices);
    }
}
