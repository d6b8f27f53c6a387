//! An outline: a convex hull that is clipped to the triangles of an alpha card, and then simplified.
//!
//! Simplification removes one edge at a time by extending its two neighbors until they meet, so a polygon only
//! grows. A vertex on an edge between two source triangles moves in the polygons on both sides, which leaves no
//! T-junction.

use glam::{DAffine2, DVec2};

use crate::geometry::convex_polygon::{
    are_overlapping, clip_polygon, compute_convex_hull, compute_signed_area, contains_point,
};

/// Points of the unit square that are closer than this differ only by rounding error.
pub(super) const WELD_DISTANCE: f64 = 1e-9;

/// The part of an outline that is inside one source triangle.
#[derive(Clone)]
pub(super) struct Polygon {
    /// An index into the triangles of the alpha card.
    pub triangle_index: usize,
    /// Convex and counterclockwise.
    pub vertices: Vec<DVec2>,
}

pub(super) struct Outline<'a> {
    pub polygons: Vec<Polygon>,
    /// The counterclockwise triangles of the alpha card.
    triangles: &'a [[DVec2; 3]],
    /// The hulls that other outlines cover. A blended texel in two outlines would be hit twice.
    obstacles: Vec<&'a [DVec2]>,
}

#[derive(Default)]
pub(super) struct VertexCounts {
    pub vertex_count: usize,
    /// Omits the vertices where the outline passes from one source triangle to the next.
    pub corner_count: usize,
}

/// The replacement of both ends of an edge with one vertex.
struct EdgeCollapse {
    ends: [DVec2; 2],
    vertex: DVec2,
    /// Lower values come first; see [`Outline::find_collapse`].
    rank: u8,
    added_area: f64,
}

impl<'a> Outline<'a> {
    /// Returns `None` if `hull` overlaps one of `obstacles`.
    pub(super) fn new(
        hull: &[DVec2],
        triangles: &'a [[DVec2; 3]],
        obstacles: Vec<&'a [DVec2]>,
    ) -> Option<Self> {
        if obstacles.iter().any(|obstacle| are_overlapping(hull, obstacle)) {
            return None;
        }
        let mut welded_points = triangles.concat();
        let polygons = triangles.iter().enumerate().map(|(triangle_index, triangle)| {
            let points = clip_polygon(hull, triangle).into_iter().map(|point| {
                find_nearby_point(&welded_points, point).unwrap_or_else(|| {
                    welded_points.push(point);
                    point
                })
            });
            Polygon { triangle_index, vertices: compute_convex_hull(points.collect()) }
        });
        let polygons = polygons.filter(|polygon| polygon.vertices.len() >= 3).collect();
        Some(Self { polygons, triangles, obstacles })
    }

    pub(super) fn count_vertices(&self) -> VertexCounts {
        let vertices = self.polygons.iter().flat_map(|polygon| {
            let triangle = &self.triangles[polygon.triangle_index];
            polygon
                .vertices
                .iter()
                .map(|&vertex| (vertex.to_array().map(f64::to_bits), is_on_boundary(triangle, vertex)))
        });
        let mut vertices: Vec<_> = vertices.collect();
        vertices.sort_unstable();
        let mut counts = VertexCounts::default();
        for copies in vertices.chunk_by(PartialEq::eq) {
            let is_shared = matches!(copies, [(_, true), _, ..]);
            // Triangles that overlap in the texture have separate copies of an interior vertex.
            counts.vertex_count += if is_shared { 1 } else { copies.len() };
            counts.corner_count += usize::from(!is_shared);
        }
        counts
    }

    /// For a card of two triangles, moves its four sides inward until they touch this outline, while two corners stay
    /// on the diagonal. Edge collapses rarely reach such a quad, which needs the fewest vertices.
    pub(super) fn fit_inset_quad(&self) -> Option<Self> {
        let [first, second] = self.triangles else { return None };
        let [start, end] = Vec::from_iter(first.iter().copied().filter(|point| second.contains(point)))[..]
        else {
            return None;
        };
        // Coordinates from the corner opposite the diagonal, in which the diagonal's ends are (1, 0) and (0, 1).
        let [first_frame, second_frame] = [first, second].map(|triangle| {
            let apex = *triangle.iter().find(|point| ![start, end].contains(point))?;
            Some(DAffine2::from_cols(start - apex, end - apex, apex))
        });
        let frames = [first_frame?, second_frame?];
        let coordinates = self.polygons.iter().flat_map(|polygon| {
            let inverse_frame = frames[polygon.triangle_index].inverse();
            polygon.vertices.iter().map(move |&vertex| inverse_frame.transform_point2(vertex))
        });
        let inset = coordinates.reduce(DVec2::min)?;
        let polygons = self.polygons.iter().map(|&Polygon { triangle_index, .. }| {
            let apex = frames[triangle_index].transform_point2(inset);
            let points = [start.lerp(end, inset.y), end.lerp(start, inset.x), apex]
                .map(|point| find_nearby_point(&self.triangles[triangle_index], point).unwrap_or(point));
            let vertices = compute_convex_hull(points.into());
            (vertices.len() == 3 && !self.overlaps_obstacle(&vertices))
                .then_some(Polygon { triangle_index, vertices })
        });
        Some(Self {
            polygons: polygons.collect::<Option<_>>()?,
            triangles: self.triangles,
            obstacles: self.obstacles.clone(),
        })
    }

    fn overlaps_obstacle(&self, vertices: &[DVec2]) -> bool {
        self.obstacles.iter().any(|obstacle| are_overlapping(vertices, obstacle))
    }

    /// Removes the edge that adds the least area. Returns false if no edge can be removed.
    pub(super) fn collapse_edge(&mut self) -> bool {
        let edges = self
            .polygons
            .iter()
            .flat_map(|polygon| (0..polygon.vertices.len()).map(move |edge| (polygon, edge)));
        let mut collapses: Vec<_> =
            edges.filter_map(|(polygon, edge)| self.find_collapse(polygon, edge)).collect();
        collapses.sort_by(|a, b| a.rank.cmp(&b.rank).then(a.added_area.total_cmp(&b.added_area)));
        let Some(changes) = collapses.iter().find_map(|collapse| self.compute_changes(collapse)) else {
            return false;
        };
        changes.into_iter().for_each(|(index, vertices)| self.polygons[index].vertices = vertices);
        true
    }

    /// Returns `None` if the neighbors of the edge do not meet inside the source triangle.
    fn find_collapse(&self, polygon: &Polygon, edge_index: usize) -> Option<EdgeCollapse> {
        let (vertex_count, triangle) = (polygon.vertices.len(), &self.triangles[polygon.triangle_index]);
        let [before, start, end, after] =
            [0, 1, 2, 3].map(|offset| polygon.vertices[(edge_index + offset) % vertex_count]);
        let turn = (start - before).perp_dot(after - end);
        let vertex = start + (start - before) * ((end - start).perp_dot(after - end) / turn);
        if turn <= 0.0 || !contains_point(triangle, vertex, WELD_DISTANCE) {
            return None;
        }
        let vertex = find_nearby_point(triangle, vertex).unwrap_or(vertex);
        // Two triangles form one BVH leaf, so an odd vertex count costs as much as the next even one.
        let rank = if vertex_count <= 4 { 2 } else { u8::from(vertex_count.is_multiple_of(2)) };
        let added_area = compute_signed_area(&[start, vertex, end])
            + self.compute_neighbor_area(polygon, [start, end], vertex);
        Some(EdgeCollapse { ends: [start, end], vertex, rank, added_area })
    }

    /// The area that the polygons other than `polygon` gain if `ends` move to `vertex`.
    fn compute_neighbor_area(&self, polygon: &Polygon, ends: [DVec2; 2], vertex: DVec2) -> f64 {
        let triangle = &self.triangles[polygon.triangle_index];
        let mut area = 0.0;
        for end in ends.into_iter().filter(|&end| is_on_boundary(triangle, end)) {
            for Polygon { vertices, .. } in
                self.polygons.iter().filter(|other| !std::ptr::eq(*other, polygon))
            {
                if let Some(index) = vertices.iter().position(|&other| other == end) {
                    let [before, after] =
                        [vertices.len() - 1, 1].map(|offset| vertices[(index + offset) % vertices.len()]);
                    area += (vertex - end).perp_dot(after - before) / 2.0;
                }
            }
        }
        area
    }

    /// Returns the index and new vertices of each polygon that `collapse` changes, or `None` if one would leave its
    /// source triangle, lose area, lose a vertex that it may share, or overlap an obstacle.
    fn compute_changes(
        &self,
        &EdgeCollapse { ends, vertex, .. }: &EdgeCollapse,
    ) -> Option<Vec<(usize, Vec<DVec2>)>> {
        let is_end = |point: &DVec2| ends.contains(point);
        let polygons =
            self.polygons.iter().enumerate().filter(|(_, polygon)| polygon.vertices.iter().any(is_end));
        let changes = polygons.map(|(index, polygon)| {
            let kept_points = polygon.vertices.iter().copied().filter(|point| !is_end(point));
            let vertices = compute_convex_hull(kept_points.chain([vertex]).collect());
            let triangle = &self.triangles[polygon.triangle_index];
            let is_preserved = |point: &DVec2| {
                vertices.contains(point)
                    || (is_end(point) || !is_on_boundary(triangle, *point))
                        && contains_point(&vertices, *point, WELD_DISTANCE)
            };
            let is_valid = vertices.len() >= 3
                && contains_point(triangle, vertex, WELD_DISTANCE)
                && polygon.vertices.iter().all(is_preserved)
                && !self.overlaps_obstacle(&vertices);
            is_valid.then_some((index, vertices))
        });
        changes.collect()
    }
}

fn find_nearby_point(points: &[DVec2], point: DVec2) -> Option<DVec2> {
    points.iter().copied().find(|other| other.abs_diff_eq(point, WELD_DISTANCE))
}

/// `point` must be inside `triangle`.
fn is_on_boundary(triangle: &[DVec2; 3], point: DVec2) -> bool {
    (0..3).any(|index| {
        (triangle[(index + 1) % 3] - triangle[index]).perp_dot(point - triangle[index]) < WELD_DISTANCE
    })
}
