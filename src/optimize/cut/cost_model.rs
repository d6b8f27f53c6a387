//! Estimates what a set of polygons costs a ray tracer, in units of the total cost times area.
//!
//! A random ray hits a polygon in proportion to its area. It hits the bounding box of a randomly oriented polygon in
//! proportion to the square of its mean width, which is a quarter of its perimeter.

use glam::{DVec2, Vec3};

use super::outline::Polygon;
use crate::frame::{Metric, Weights};
use crate::geometry::convex_polygon::{compute_perimeter, compute_signed_area};
use crate::scene::Mesh;

/// How much more often a random ray hits the bounding box of a randomly oriented square than the square.
const BOX_HIT_RATIO: f64 = 2.9;
/// Leaves per node of an eight-wide BVH, counting the nodes of all levels.
const LEAVES_PER_NODE: f64 = 4.6;

/// The spacing of the leaves at a density of one quad per cell, in quad widths.
const UNIT_DENSITY_NODE_MARGIN: f64 = 1.5;
/// Below this margin, outlines multiply for a small gain.
const MIN_NODE_MARGIN: f64 = 0.7;
/// The outlines of a mesh with at most this many triangles fit in about one node.
const MAX_SINGLE_NODE_TRIANGLE_COUNT: usize = 8;
const SINGLE_NODE_MARGIN: f64 = 0.4;

/// One or two triangles that form a BVH leaf, each with the index of its source triangle.
pub(super) type Leaf = Vec<(usize, [DVec2; 3])>;

/// Estimates how much wider than a leaf its parent node is, relative to the width of a source quad. That is the
/// spacing of the quads, so an added leaf costs less in dense foliage than in sparse foliage.
pub(super) fn estimate_node_margin(mesh: &Mesh) -> f64 {
    let triangle_count = mesh.triangles.len();
    if triangle_count <= MAX_SINGLE_NODE_TRIANGLE_COUNT {
        return SINGLE_NODE_MARGIN;
    }
    let triangles = (0..triangle_count).map(|index| mesh.triangle_positions(index).map(Vec3::as_dvec3));
    let quad_areas = triangles.clone().map(|[a, b, c]| (b - a).cross(c - a).length());
    let quad_width = (quad_areas.sum::<f64>() / triangle_count as f64).sqrt();
    let mut cells: Vec<[i64; 3]> =
        triangles.map(|[a, b, c]| ((a + b + c) / (3.0 * quad_width)).floor().as_i64vec3().into()).collect();
    cells.sort_unstable();
    let neighbor_count: f64 = cells.chunk_by(PartialEq::eq).map(|cell| (cell.len() as f64).powi(2)).sum();
    let quads_per_cell = neighbor_count / (2 * triangle_count) as f64;
    (UNIT_DENSITY_NODE_MARGIN / quads_per_cell.cbrt()).max(MIN_NODE_MARGIN)
}

pub(super) struct CostModel {
    weights: Weights,
    /// The size in texels of the unit square, scaled to an area of 1.
    scale: DVec2,
    node_margin: f64,
    /// The side of a square with the mean area of two source triangles.
    quad_width: f64,
}

impl CostModel {
    /// `triangles` are counterclockwise, in a unit square that spans `texel_size`.
    pub(super) fn new(triangles: &[[DVec2; 3]], texel_size: DVec2, node_margin: f64) -> Self {
        let area: f64 = triangles.iter().map(|triangle| compute_signed_area(triangle)).sum();
        Self {
            scale: texel_size / texel_size.element_product().sqrt(),
            weights: Metric::Total.weights(),
            node_margin,
            quad_width: (2.0 * area / triangles.len() as f64).sqrt(),
        }
    }

    pub(super) fn estimate_cost(&self, leaves: &[Leaf]) -> f64 {
        let Weights { node_visit, primitive_test, alpha_lookup, continued, .. } = self.weights;
        let estimate_leaf_cost = |leaf: &Leaf| {
            let area: f64 = leaf.iter().map(|(_, triangle)| compute_signed_area(triangle)).sum();
            let width = self.compute_mean_width(leaf);
            let primitive_cost = f64::from(primitive_test) * width.powi(2);
            // Smaller leaves are more numerous, and therefore closer together.
            let node_width = width + self.node_margin * (width * self.quad_width.powi(2)).cbrt();
            let node_cost = f64::from(node_visit) * node_width.powi(2) / LEAVES_PER_NODE;
            // Every outline has the same covered area, so any difference in area is transparent.
            f64::from(alpha_lookup + continued) * area + BOX_HIT_RATIO * (primitive_cost + node_cost)
        };
        leaves.iter().map(estimate_leaf_cost).sum()
    }

    /// Splits each of `polygons` into the cheapest strip of quads, and pairs the remaining triangles.
    pub(super) fn build_leaves(&self, polygons: &[Polygon]) -> Vec<Leaf> {
        let strips = polygons.iter().filter_map(|polygon| {
            let first_vertices = 0..if polygon.vertices.len() > 4 { polygon.vertices.len() } else { 1 };
            let strips = first_vertices.map(|first_vertex| build_quad_strip(polygon, first_vertex));
            let strips = strips.map(|strip| (self.estimate_cost(&strip), strip));
            strips.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, strip)| strip)
        });
        let (mut leaves, mut singles): (Vec<Leaf>, Vec<Leaf>) =
            strips.flatten().partition(|leaf| leaf.len() == 2);
        while let Some(mut leaf) = singles.pop() {
            if let Some(index) =
                singles.iter().rposition(|other| find_shared_edge(leaf[0].1, other[0].1).is_some())
            {
                leaf.insert(0, singles.remove(index)[0]);
            }
            leaves.push(leaf);
        }
        leaves
    }

    fn compute_mean_width(&self, leaf: &Leaf) -> f64 {
        let perimeters =
            leaf.iter().map(|(_, triangle)| compute_perimeter(&triangle.map(|point| point * self.scale)));
        let shared_edge = leaf.get(1).and_then(|second| find_shared_edge(leaf[0].1, second.1));
        (perimeters.sum::<f64>() - 2.0 * (shared_edge.unwrap_or_default() * self.scale).length()) / 4.0
    }
}

/// The last leaf is a single triangle if the vertex count is odd.
fn build_quad_strip(polygon: &Polygon, first_vertex: usize) -> Vec<Leaf> {
    let vertex_count = polygon.vertices.len();
    let build_leaf = |left: usize| {
        let right = vertex_count - 1 - left;
        let triangles = [[left, left + 1, right], [left + 1, right - 1, right]].into_iter();
        let get_vertex = |index: usize| polygon.vertices[(first_vertex + index) % vertex_count];
        triangles
            .take(right - left - 1)
            .map(|indices| (polygon.triangle_index, indices.map(get_vertex)))
            .collect()
    };
    (0..(vertex_count - 1) / 2).map(build_leaf).collect()
}

/// Returns the vector along an edge that the triangles traverse in opposite directions.
fn find_shared_edge(first: [DVec2; 3], second: [DVec2; 3]) -> Option<DVec2> {
    let has_edge = |&(start, end): &(DVec2, DVec2)| {
        (0..3).any(|index| second[index] == end && second[(index + 1) % 3] == start)
    };
    (0..3).map(|index| (first[index], first[(index + 1) % 3])).find(has_edge).map(|(start, end)| end - start)
}
