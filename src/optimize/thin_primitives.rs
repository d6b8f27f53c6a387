//! Finds and splits long thin primitives. The box of one that is not parallel to an axis is mostly empty, so many
//! rays test it and miss, and the boxes of its neighbors overlap it.

use std::f32::consts::FRAC_PI_2;
use std::iter::Sum;

use glam::Vec3;

use super::{CutMesh, CutTriangle, VertexBlend};
use crate::scene::shape::{Analytic, LatheSegment};
use crate::scene::{Bounds, Lathe, Mesh, Shape};

/// A primitive is thin if its box has this many times its own area. An equilateral triangle has at most about 4.
const MIN_THIN_AREA_RATIO: f32 = 16.0;
/// Splitting aims at this ratio, with at most this many pieces for a primitive of the mean length.
const TARGET_AREA_RATIO: f64 = 4.0;
const MAX_MEAN_PIECE_COUNT: f64 = 32.0;
/// Bounds the memory and the build time of a split.
const MAX_ADDED_PRIMITIVE_COUNT: f64 = 500_000.0;
const MAX_PIECES_PER_EDGE: u32 = 256;

/// Sums over the thin triangles, cones and lathe segments of some shapes. Like [`Bounds::half_area`], each area
/// is proportional to the probability that a random ray hits it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ThinPrimitives {
    pub count: u64,
    /// The part of `count` that is no triangles.
    pub tube_count: u64,
    pub box_area: f64,
    surface_area: f64,
    length: f64,
    /// Each length is multiplied by its box area.
    weighted_length: f64,
    /// The box area of the primitives that are not thin.
    other_box_area: f64,
}

impl ThinPrimitives {
    pub(crate) fn from_shape(shape: &Shape) -> Self {
        match shape {
            Shape::Mesh(mesh) => (0..mesh.triangles.len())
                .map(|index| Self::from_triangle(mesh.triangle_positions(index)))
                .sum(),
            Shape::Cone(cone) => Self::from_tube(
                cone.bounds(),
                cone.base.distance(cone.apex),
                cone.base_radius + cone.apex_radius,
            ),
            Shape::Lathe(lathe) => lathe.segments().iter().map(Self::from_lathe_segment).sum(),
            _ => Self { other_box_area: shape.bounds().half_area().into(), ..Self::default() },
        }
    }

    fn from_triangle([a, b, c]: [Vec3; 3]) -> Self {
        let length = a.distance(b).max(b.distance(c)).max(c.distance(a));
        Self::from_primitive([a, b, c].into_iter().collect(), (b - a).cross(c - a).length() / 2.0, length)
    }

    fn from_lathe_segment(segment: &LatheSegment) -> Self {
        let [start, end] = segment.edge.ends;
        let radius_sum = start.x + end.x;
        // A narrow ring counts as a whole disc, because splitting the profile would not shrink its box.
        Self::from_tube(segment.bounds(), start.distance(end).max(radius_sum), radius_sum)
    }

    fn from_tube(bounds: Bounds, length: f32, radius_sum: f32) -> Self {
        let thin = Self::from_primitive(bounds, FRAC_PI_2 * radius_sum * length, length);
        Self { tube_count: thin.count, ..thin }
    }

    fn from_primitive(bounds: Bounds, surface_area: f32, length: f32) -> Self {
        let (box_area, length) = (f64::from(bounds.half_area()), f64::from(length));
        match surface_area {
            // The BVH omits a triangle without area.
            0.0 => Self::default(),
            _ if bounds.half_area() >= MIN_THIN_AREA_RATIO * surface_area => Self {
                count: 1,
                box_area,
                surface_area: surface_area.into(),
                length,
                weighted_length: length * box_area,
                ..Self::default()
            },
            _ => Self { other_box_area: box_area, ..Self::default() },
        }
    }

    /// Whether the thin primitives cause most of the shapes' primitive tests.
    pub(crate) fn is_dominant(&self) -> bool {
        self.box_area > self.other_box_area
    }

    /// The length to split to. Requires a thin primitive.
    pub(crate) fn choose_max_length(&self) -> f32 {
        let piece_count = (self.box_area / self.surface_area / TARGET_AREA_RATIO).min(MAX_MEAN_PIECE_COUNT);
        // Each piece of a triangle is a quad.
        let min_length = 2.0 * self.length / MAX_ADDED_PRIMITIVE_COUNT;
        (self.weighted_length / self.box_area / piece_count).max(min_length) as f32
    }
}

impl Sum for ThinPrimitives {
    fn sum<I: Iterator<Item = Self>>(items: I) -> Self {
        items.fold(Self::default(), |sum, item| Self {
            count: sum.count + item.count,
            tube_count: sum.tube_count + item.tube_count,
            box_area: sum.box_area + item.box_area,
            surface_area: sum.surface_area + item.surface_area,
            length: sum.length + item.length,
            weighted_length: sum.weighted_length + item.weighted_length,
            other_box_area: sum.other_box_area + item.other_box_area,
        })
    }
}

/// Returns the same surface, with each thin primitive cut across into pieces of at most `max_length`.
pub(super) fn split_thin_primitives(shape: &Shape, max_length: f32) -> Shape {
    let count_pieces = |length: f32| ((length / max_length).ceil() as u32).clamp(1, MAX_PIECES_PER_EDGE);
    let split_lathe = |lathe: &Lathe| {
        lathe.split_segments(|segment| match ThinPrimitives::from_lathe_segment(segment) {
            ThinPrimitives { count: 0, .. } => 1,
            thin => count_pieces(thin.length as f32),
        })
    };
    match shape {
        _ if ThinPrimitives::from_shape(shape).count == 0 => shape.clone(),
        Shape::Mesh(mesh) => split_mesh(mesh, count_pieces).into(),
        Shape::Cone(cone) => split_lathe(&Lathe::from_open_cone(cone)).into(),
        Shape::Lathe(lathe) => split_lathe(lathe).into(),
        _ => shape.clone(),
    }
}

/// The points on an edge depend on nothing but its ends, so no crack opens between two thin triangles.
fn split_mesh(mesh: &Mesh, count_pieces: impl Fn(f32) -> u32) -> Mesh {
    let mut vertices = Vec::from_iter((0..mesh.positions.len() as u32).map(VertexBlend::from_source));
    let measure_edge =
        |from: u32, to: u32| mesh.positions[from as usize].distance(mesh.positions[to as usize]);
    let mut triangles = Vec::new();
    for (source_triangle, mut corners) in (0..).zip(mesh.triangles.iter().copied()) {
        let mut add_triangle = |vertices| triangles.push(CutTriangle { vertices, source_triangle });
        if ThinPrimitives::from_triangle(mesh.triangle_positions(source_triangle as usize)).count == 0 {
            add_triangle(corners);
            continue;
        }
        let lengths = Vec3::from([0, 1, 2].map(|edge| measure_edge(corners[edge], corners[(edge + 1) % 3])));
        corners.rotate_left(lengths.max_position());
        let [start, end, apex] = corners;
        // The vertices after `from` and before `to`.
        let mut split_edge = |from: u32, to: u32| {
            let (count, first_index) = (count_pieces(measure_edge(from, to)), vertices.len() as u32);
            vertices.extend((1..count).map(|step| VertexBlend {
                sources: [from, to, from],
                weights: [count - step, step, 0].map(|weight| weight as f32 / count as f32),
            }));
            first_index..vertices.len() as u32
        };
        let base = Vec::from_iter(split_edge(start, end));
        let sides = Vec::from_iter(split_edge(start, apex).chain([apex]).chain(split_edge(apex, end)));
        let origin = mesh.positions[start as usize];
        let axis = mesh.positions[end as usize] - origin;
        let project_vertex = |vertex: u32| {
            (vertices[vertex as usize].interpolate_attribute(&mesh.positions) - origin).dot(axis)
        };
        triangulate_strip([start, end], [&base, &sides], project_vertex, add_triangle);
    }
    CutMesh { vertices, ..CutMesh::default() }.build_mesh(mesh, &triangles)
}

/// Triangulates a convex polygon: `start`, `base`, `end`, and `sides` reversed. `base` is straight, `sides` is not
/// empty, and `project_vertex` increases along both.
fn triangulate_strip(
    [start, end]: [u32; 2],
    [base, sides]: [&[u32]; 2],
    project_vertex: impl Fn(u32) -> f32,
    mut add_triangle: impl FnMut([u32; 3]),
) {
    // The edge that the next triangle starts from. Only the first one may end at `start`, or a triangle would
    // have three vertices on one edge of the source.
    let (mut lower, mut upper) = (start, sides[0]);
    let (mut base, mut sides) = (base, &sides[1..]);
    loop {
        let is_next = |vertex: u32| {
            lower == start
                || sides.first().is_none_or(|&other| project_vertex(vertex) <= project_vertex(other))
        };
        match (base, sides) {
            (&[vertex, ref rest @ ..], _) if is_next(vertex) => {
                add_triangle([lower, vertex, upper]);
                (lower, base) = (vertex, rest);
            }
            (_, &[vertex, ref rest @ ..]) => {
                add_triangle([lower, vertex, upper]);
                (upper, sides) = (vertex, rest);
            }
            _ => return add_triangle([lower, end, upper]),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    fn compute_vector_areas(mesh: &Mesh) -> Vec<Vec3> {
        let triangles = (0..mesh.triangles.len()).map(|index| mesh.triangle_positions(index));
        triangles.map(|[a, b, c]| (b - a).cross(c - a) / 2.0).collect()
    }

    #[test]
    fn split_quad_keeps_its_area_winding_and_attributes_without_cracks() {
        let mut random = fastrand::Rng::with_seed(0);
        for _ in 0..100 {
            // The quad's diagonal is the x axis, and its other corners are anywhere along it.
            let corners = [(0.0, 0.0), (random.f32(), -0.01), (1.0, 0.0), (random.f32(), 0.01)];
            let positions = Vec::from(corners.map(|(x, y)| Vec3::ONE * x + Vec3::new(y, -y, 0.0)));
            let uvs = [positions.iter().map(|position| position.truncate()).collect(), Vec::new()];
            let source = Mesh { positions, uvs, triangles: vec![[0, 1, 2], [0, 2, 3]], ..Mesh::default() };
            let max_length = 0.05 + random.f32();
            let split = split_thin_primitives(&source.clone().into(), max_length);
            let mesh = split.as_mesh().unwrap();
            let (expected, areas) =
                (compute_vector_areas(&source).iter().sum::<Vec3>(), compute_vector_areas(mesh));
            assert!(areas.iter().sum::<Vec3>().abs_diff_eq(expected, 1e-6));
            assert!(areas.iter().all(|area| area.dot(expected) > 0.0));
            assert!(mesh.positions.iter().zip(&mesh.uvs[0]).all(|(position, &uv)| position.truncate() == uv));
            // Edges that occur in both directions cancel, which must leave only the quad's outline.
            let mut open_edges = HashMap::new();
            for [a, b, c] in (0..mesh.triangles.len()).map(|index| mesh.triangle_positions(index)) {
                for (from, to) in [(a, b), (b, c), (c, a)] {
                    assert!(from.distance(to) < 2.0 * max_length + 0.03);
                    let [from_bits, to_bits] = [from, to].map(|point| point.to_array().map(f32::to_bits));
                    if open_edges.remove(&(to_bits, from_bits)).is_none() {
                        open_edges.insert((from_bits, to_bits), from.distance(to));
                    }
                }
            }
            let perimeter: f32 =
                (0..4).map(|index| source.positions[index].distance(source.positions[(index + 1) % 4])).sum();
            assert!((open_edges.values().sum::<f32>() - perimeter).abs() < 1e-4);
        }
    }
}
