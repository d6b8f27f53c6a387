//! The axis-aligned box, with sharp or rounded edges.

use glam::{DVec2, DVec3, Vec3};

use super::{Analytic, Intersection, Ray, SurfaceGeometry};
use crate::scene::Bounds;

/// An axis-aligned box. Each face has its own UV coordinates, in units of length from its bottom left corner.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cuboid {
    /// The corner with the minimum coordinates.
    pub min: Vec3,
    /// The corner with the maximum coordinates.
    pub max: Vec3,
    /// The radius of the edges and corners, from 0 to half of the smallest extent.
    pub edge_radius: f32,
}

impl Cuboid {
    /// The offset of `point` from the box that is smaller by `edge_radius` on every side.
    fn compute_core_offset(&self, point: DVec3) -> DVec3 {
        let radius = f64::from(self.edge_radius);
        point - point.max(self.min.as_dvec3() + radius).min(self.max.as_dvec3() - radius)
    }

    /// The `t` at which `ray` crosses the minimum and the maximum plane of each axis, moved inward by `inset`.
    fn intersect_slabs(&self, ray: &Ray, inset: f64) -> [DVec3; 2] {
        let direction = ray.direction.abs().max(DVec3::splat(1e-100)).copysign(ray.direction);
        [self.min.as_dvec3() + inset, self.max.as_dvec3() - inset]
            .map(|corner| (corner - ray.origin) / direction)
    }

    /// Narrows the ray's interval in the sharp box. Between two planes of the core, the offset from the core is
    /// linear in `t`, so its length equals `edge_radius` at the roots of a quadratic.
    fn round_interval(&self, ray: &Ray, [t_entry, t_exit]: [f64; 2]) -> [f64; 2] {
        let radius = f64::from(self.edge_radius);
        let [lower, upper] = self.intersect_slabs(ray, radius);
        let mut breakpoints = [t_entry, t_exit, lower.x, lower.y, lower.z, upper.x, upper.y, upper.z];
        breakpoints = breakpoints.map(|t| t.max(t_entry).min(t_exit));
        breakpoints.sort_by(f64::total_cmp);
        let mut interval = [f64::INFINITY, f64::NEG_INFINITY];
        for &[start, end] in breakpoints.array_windows().filter(|[start, end]| start < end) {
            let [offset, end_offset] = [start, end].map(|t| self.compute_core_offset(ray.at(t)));
            let velocity = (end_offset - offset) / (end - start);
            let speed_squared = velocity.length_squared().max(1e-100);
            let closest = -offset.dot(velocity) / speed_squared;
            let clearance = radius * radius - (offset + velocity * closest).length_squared();
            let half_chord = (clearance / speed_squared).sqrt();
            let (first, last) = (start + closest - half_chord, start + closest + half_chord);
            if first < end && last > start {
                interval = [interval[0].min(first.max(start)), interval[1].max(last.min(end))];
            }
        }
        interval
    }
}

impl Analytic for Cuboid {
    fn bounds(&self) -> Bounds {
        Bounds { min: self.min, max: self.max }
    }

    fn pack_parameters(&self, local_origin: Vec3) -> [Vec3; 3] {
        [self.min - local_origin, self.max - local_origin, Vec3::splat(self.edge_radius)]
    }

    fn intersect(&self, ray: &Ray, on_intersection: &mut dyn FnMut(Intersection)) {
        let [lower, upper] = self.intersect_slabs(ray, 0.0);
        let mut interval = [lower.min(upper).max_element(), lower.max(upper).min_element()];
        if self.edge_radius > 0.0 && interval[0] < interval[1] {
            interval = self.round_interval(ray, interval);
        }
        if interval[0] < interval[1] {
            on_intersection(Intersection { t: interval[0], is_front_face: true });
            on_intersection(Intersection { t: interval[1], is_front_face: false });
        }
    }

    fn contact(&self, point: DVec3) -> SurfaceGeometry {
        let (from_min, to_max) = (point - self.min.as_dvec3(), self.max.as_dvec3() - point);
        let axis = from_min.min(to_max).min_position();
        let face_normal = DVec3::AXES[axis] * (from_min[axis] - to_max[axis]).signum();
        let up = if axis == 2 { DVec3::Y } else { DVec3::Z };
        let right = up.cross(face_normal);
        let u = from_min.dot(right).max(-to_max.dot(right));
        let normal = match self.edge_radius > 0.0 {
            true => self.compute_core_offset(point).normalize_or(face_normal),
            false => face_normal,
        };
        let uv = DVec2::new(u, from_min.dot(up));
        SurfaceGeometry::from_normal_and_uv(normal, uv, [right, up], 4.0 * f64::from(self.edge_radius))
    }

    fn contains(&self, point: DVec3) -> bool {
        self.compute_core_offset(point).length() <= f64::from(self.edge_radius)
    }
}
