//! Surfaces of revolution: lathes, discs, and cones and cylinders with caps.

mod profile;
mod segment;

use glam::{Affine3A, DVec3, Vec2, Vec3};

use super::{Analytic, Cone};
use crate::scene::Bounds;
use profile::{Edge, build_polyline, build_spline};
pub(crate) use segment::LatheSegment;

/// A profile of (radius, height) points, revolved about an axis. It has a crease where the profile turns by more
/// than 50 degrees or repeats a point.
///
/// A profile is closed if it ends at its first point, or if both ends are on the axis. Then the surface faces
/// outward; otherwise it does so where the profile rises. The UV coordinates are (the largest radius * angle
/// around the axis, distance along the profile), except that a flat ring has those of a [`Plane`](super::Plane).
#[derive(Clone, Debug, PartialEq)]
pub struct Lathe {
    segments: Vec<LatheSegment>,
    is_closed: bool,
}

impl Lathe {
    /// Joins the points by straight lines, and interpolates their normals. `axis` has unit length, and heights are
    /// measured from `base`.
    pub fn new(base: Vec3, axis: Vec3, profile: &[Vec2]) -> Self {
        Self::from_edges(base, axis, build_polyline(profile))
    }

    /// Like [`Lathe::new`], but joins the points by a spline.
    pub fn from_spline(base: Vec3, axis: Vec3, profile: &[Vec2]) -> Self {
        Self::from_edges(base, axis, build_spline(profile))
    }

    /// A flat ring that faces the unit vector `normal`, or a disc if `hole_radius` is 0.
    pub fn from_disc(center: Vec3, normal: Vec3, radius: f32, hole_radius: f32) -> Self {
        Self::new(center, normal, &[Vec2::X * radius, Vec2::X * hole_radius])
    }

    /// `cone` with caps.
    pub fn from_cone(cone: &Cone) -> Self {
        Self::from_open_cone(cone).with_caps()
    }

    pub(crate) fn from_open_cone(cone: &Cone) -> Self {
        let (axis, length) = (cone.apex - cone.base).normalize_and_length();
        Self::new(cone.base, axis, &[Vec2::X * cone.base_radius, Vec2::new(cone.apex_radius, length)])
    }

    fn from_edges(base: Vec3, axis: Vec3, mut edges: Vec<Edge>) -> Self {
        edges.retain(|Edge { ends: [start, end], .. }| start != end && (start.x != 0.0 || end.x != 0.0));
        let is_closed = edges.first().zip(edges.last()).is_some_and(|(first, last)| {
            first.ends[0] == last.ends[1] || first.ends[0].x.max(last.ends[1].x) == 0.0
        });
        if is_closed && compute_signed_volume(edges.iter()) < 0.0 {
            edges = edges.into_iter().rev().map(Edge::reversed).collect();
        }
        let max_radius = edges.iter().flat_map(|edge| edge.ends).map(|end| end.x).fold(0.0, f32::max);
        let segments = edges.into_iter().scan(0.0, |length_sum, edge| {
            let arc_length = *length_sum;
            *length_sum += edge.compute_vector().length();
            Some(LatheSegment { base, axis, edge, arc_length, max_radius })
        });
        Self { segments: segments.collect(), is_closed }
    }

    /// Closes an open profile with a disc at each end.
    pub fn with_caps(self) -> Self {
        let (Some(first), Some(last), false) = (self.segments.first(), self.segments.last(), self.is_closed)
        else {
            return self;
        };
        let (start, end) = (first.edge.ends[0], last.edge.ends[1]);
        let mut edges = vec![Edge::new(start.with_x(0.0), start)];
        edges.extend(
            self.segments.iter().map(|segment| segment.edge).chain([Edge::new(end, end.with_x(0.0))]),
        );
        Self::from_edges(first.base, first.axis, edges)
    }

    /// The lathe after `transform`, which preserves angles and multiplies lengths by `scale`.
    pub(crate) fn transformed(&self, transform: Affine3A, scale: f32) -> Self {
        let transform_segment = |segment: &LatheSegment| LatheSegment {
            base: transform.transform_point3(segment.base),
            axis: transform.transform_vector3(segment.axis).normalize(),
            edge: Edge { ends: segment.edge.ends.map(|end| end * scale), ..segment.edge },
            arc_length: segment.arc_length * scale,
            max_radius: segment.max_radius * scale,
        };
        Self { segments: self.segments.iter().map(transform_segment).collect(), ..*self }
    }

    /// The same surface, with each segment divided into `count_pieces` equal ones.
    pub(crate) fn split_segments(&self, count_pieces: impl Fn(&LatheSegment) -> u32) -> Self {
        let segments = self.segments.iter().flat_map(|segment| {
            let (edge, count) = (segment.edge, count_pieces(segment));
            (0..count).map(move |piece| {
                let fractions = [piece, piece + 1].map(|step| step as f32 / count as f32);
                let interpolate_ends =
                    |[start, end]: [Vec2; 2]| fractions.map(|fraction| start.lerp(end, fraction));
                LatheSegment {
                    edge: Edge { ends: interpolate_ends(edge.ends), normals: interpolate_ends(edge.normals) },
                    arc_length: segment.arc_length + fractions[0] * edge.compute_vector().length(),
                    ..*segment
                }
            })
        });
        Self { segments: segments.collect(), ..*self }
    }

    /// Whether the surface has no area.
    pub fn is_empty(&self) -> bool {
        self.segments.is_empty()
    }

    /// The enclosed volume, which is 0 if the profile is open.
    pub fn compute_volume(&self) -> f64 {
        compute_signed_volume(self.segments.iter().filter(|_| self.is_closed).map(|segment| &segment.edge))
    }

    pub(crate) fn segments(&self) -> &[LatheSegment] {
        &self.segments
    }

    pub(crate) fn bounds(&self) -> Bounds {
        self.segments.iter().map(Analytic::bounds).collect()
    }

    /// Counts the edges that lie between `point` and an infinite radius.
    pub(crate) fn contains(&self, point: DVec3) -> bool {
        let Some(first) = self.segments.first().filter(|_| self.is_closed) else { return false };
        let (offset, height) = first.decompose_vector(point - first.base.as_dvec3());
        let is_crossed = |segment: &&LatheSegment| {
            let [start, end] = segment.edge.ends.map(|end| end.as_dvec2());
            (start.y <= height) != (end.y <= height)
                && offset.length() < start.x + (end.x - start.x) * (height - start.y) / (end.y - start.y)
        };
        self.segments.iter().filter(is_crossed).count() % 2 == 1
    }
}

/// The sum of the volumes of the edges' truncated cones, which is negative for an edge that descends.
fn compute_signed_volume<'a>(edges: impl Iterator<Item = &'a Edge>) -> f64 {
    let compute_cone_volume = |edge: &Edge| {
        let [start, end] = edge.ends.map(|end| end.as_dvec2());
        std::f64::consts::FRAC_PI_3
            * (start.x * start.x + start.x * end.x + end.x * end.x)
            * (end.y - start.y)
    };
    edges.map(compute_cone_volume).sum()
}
