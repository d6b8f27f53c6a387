//! One edge of a lathe's profile, revolved: a truncated cone, a cylinder or a flat ring.

use glam::{DVec2, DVec3, Vec2, Vec3};

use super::profile::Edge;
use crate::scene::Bounds;
use crate::scene::shape::{Analytic, Intersection, Ray, SurfaceGeometry};

/// One primitive of a [`Lathe`](super::Lathe).
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct LatheSegment {
    pub base: Vec3,
    pub axis: Vec3,
    pub edge: Edge,
    /// The length of the profile before `edge`, which is the v coordinate of its start.
    pub arc_length: f32,
    /// The largest radius of the lathe, which converts angles to u coordinates.
    pub max_radius: f32,
}

impl LatheSegment {
    /// Returns the component of `vector` that is perpendicular to the axis, and its coordinate along the axis.
    pub(super) fn decompose_vector(&self, vector: DVec3) -> (DVec3, f64) {
        let axis = self.axis.as_dvec3().normalize();
        (vector.reject_from_normalized(axis), vector.dot(axis))
    }

    /// The start of the edge, its unit direction and its length.
    fn compute_line(&self) -> (DVec2, DVec2, f64) {
        let [start, end] = self.edge.ends.map(|end| end.as_dvec2());
        let (direction, length) = (end - start).normalize_and_length();
        (start, direction, length)
    }
}

impl Analytic for LatheSegment {
    fn bounds(&self) -> Bounds {
        let compute_circle_bounds =
            |end: Vec2| Bounds::from_circle(self.base + self.axis * end.y, self.axis, end.x);
        self.edge.ends.into_iter().map(compute_circle_bounds).collect()
    }

    fn pack_parameters(&self, local_origin: Vec3) -> [Vec3; 3] {
        let [start, end] = self.edge.ends;
        [
            self.base - local_origin + self.axis * start.y,
            self.axis,
            Vec3::new(start.x, end.x, end.y - start.y),
        ]
    }

    /// The kernel's `intersect_lathe` derives the equation.
    fn intersect(&self, ray: &Ray, on_intersection: &mut dyn FnMut(Intersection)) {
        let (start, tangent, length) = self.compute_line();
        let (origin, height) = self.decompose_vector(ray.origin - self.base.as_dvec3());
        let (direction, climb) = self.decompose_vector(ray.direction);
        let normal = -tangent.perp();
        let (g0, g1) = (normal.dot(start) - normal.y * height, -normal.y * climb);
        let a = normal.x.powi(2) * direction.length_squared() - g1 * g1;
        let b = normal.x.powi(2) * origin.dot(direction) - g0 * g1;
        let c = normal.x.powi(2) * origin.length_squared() - g0 * g0;
        let discriminant = (direction * g0 - origin * g1).length_squared()
            - (origin.cross(direction) * normal.x).length_squared();
        for (is_front_face, sign) in [(true, -1.0), (false, 1.0)] {
            let root_term = sign * normal.x * discriminant.max(0.0).sqrt();
            let t = if root_term * b <= 0.0 { (root_term - b) / a } else { -c / (root_term + b) };
            let is_on_surface = match a < 0.0 {
                true => is_front_face == (g1 > 0.0),
                false => discriminant > 0.0 && (g0 + g1 * t) * normal.x >= 0.0,
            };
            let point = DVec2::new((origin + direction * t).length(), height + climb * t);
            // Neighbors overlap by the rounding error, so that no ray passes between them.
            let overlap = 1e-12 * (origin.length() + height.abs() + length);
            if is_on_surface && (-overlap..=length + overlap).contains(&(point - start).dot(tangent)) {
                on_intersection(Intersection { t, is_front_face });
            }
        }
    }

    fn contact(&self, point: DVec3) -> SurfaceGeometry {
        let (axis, (start, tangent, length)) = (self.axis.as_dvec3(), self.compute_line());
        let (offset, height) = self.decompose_vector(point - self.base.as_dvec3());
        let radial = offset.normalize_or_zero();
        let revolve = |vector: DVec2| radial * vector.x + axis * vector.y;
        let distance = (DVec2::new(offset.length(), height) - start).dot(tangent);
        let (uv, uv_gradients) = if tangent.y == 0.0 {
            let tangents = SurfaceGeometry::compute_plane_tangents(axis * -tangent.x);
            (tangents.map(|tangent| tangent.dot(offset)).into(), tangents)
        } else {
            let u = f64::from(self.max_radius) * SurfaceGeometry::compute_azimuth(axis, radial);
            (DVec2::new(u, f64::from(self.arc_length) + distance), [axis.cross(radial), revolve(tangent)])
        };
        let normal = revolve(-tangent.perp());
        let [first, second] = self.edge.normals.map(|normal| normal.as_dvec2());
        let shading_normal = revolve(first.lerp(second, (distance / length).clamp(0.0, 1.0)));
        SurfaceGeometry {
            shading_normal: shading_normal.normalize_or(normal),
            ..SurfaceGeometry::from_normal_and_uv(normal, uv, uv_gradients, 4.0 * (start.x + length))
        }
    }
}
