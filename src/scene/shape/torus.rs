//! The ring torus.

use std::f64::consts::TAU;

use glam::{DVec2, DVec3, Vec3};

use super::{Analytic, Intersection, Ray, SurfaceGeometry};
use crate::scene::Bounds;

/// A ring torus. Its UV coordinates are (`major_radius` * angle around the axis, `minor_radius` * angle
/// around the tube, measured from the outer equator).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Torus {
    /// The center of the ring, in object space.
    pub center: Vec3,
    /// The axis of revolution, of unit length.
    pub axis: Vec3,
    /// The distance from `center` to the centerline of the tube.
    pub major_radius: f32,
    /// The radius of the tube: greater than 0 and at most `major_radius`.
    pub minor_radius: f32,
}

/// Finds the value in `lower..upper` at which `predicate` becomes true.
fn bisect_interval(mut lower: f64, mut upper: f64, predicate: impl Fn(f64) -> bool) -> f64 {
    for _ in 0..40 {
        let midpoint = lower.midpoint(upper);
        *(if predicate(midpoint) { &mut upper } else { &mut lower }) = midpoint;
    }
    lower.midpoint(upper)
}

impl Analytic for Torus {
    fn bounds(&self) -> Bounds {
        let unit_ring_extent = (Vec3::ONE - self.axis * self.axis).max(Vec3::ZERO).map(f32::sqrt);
        Bounds::from_center_half_size(self.center, unit_ring_extent * self.major_radius + self.minor_radius)
    }

    fn pack_parameters(&self, local_origin: Vec3) -> [Vec3; 3] {
        [
            self.center - local_origin,
            self.axis,
            Vec3::new(self.major_radius, self.minor_radius / self.major_radius, 0.0),
        ]
    }

    /// The torus's quartic has at most one root between consecutive critical points (Yuksel, 2022).
    fn intersect(&self, ray: &Ray, on_intersection: &mut dyn FnMut(Intersection)) {
        // `s` is measured in units of `major_radius`, from the ray's closest point to the center.
        let (axis, major_radius) = (self.axis.as_dvec3(), f64::from(self.major_radius));
        let (direction, direction_length) = ray.direction.normalize_and_length();
        let t_closest = (self.center.as_dvec3() - ray.origin).dot(direction) / direction_length;
        let (relative_origin, radius_ratio) = (
            (ray.at(t_closest) - self.center.as_dvec3()) / major_radius,
            f64::from(self.minor_radius) / major_radius,
        );
        let (axial_position, axial_velocity) = (relative_origin.dot(axis), direction.dot(axis));
        let is_inside = |s: f64| {
            let radial_distance = (relative_origin + direction * s).reject_from_normalized(axis).length();
            (radial_distance - 1.0).hypot(axial_position + axial_velocity * s) < radius_ratio
        };
        // A quarter of the quartic's derivative is s³ + p s + q.
        let (p, q) = (
            relative_origin.length_squared() - 1.0 - radius_ratio * radius_ratio
                + 2.0 * axial_velocity * axial_velocity,
            2.0 * axial_velocity * axial_position,
        );
        let is_increasing = |s: f64| (s * s + p) * s + q > 0.0;
        let (inflection, s_max) = ((-p / 3.0).max(0.0).sqrt(), 1.01 + radius_ratio);
        let critical_points = [
            -s_max,
            bisect_interval(-s_max, -inflection, is_increasing),
            bisect_interval(-inflection, inflection, |s| !is_increasing(s)),
            bisect_interval(inflection, s_max, is_increasing),
            s_max,
        ];
        for &[lower, upper] in critical_points.array_windows() {
            let is_front_face = is_inside(upper);
            if is_inside(lower) != is_front_face {
                on_intersection(Intersection {
                    t: t_closest
                        + bisect_interval(lower, upper, |s| is_inside(s) == is_front_face) * major_radius
                            / direction_length,
                    is_front_face,
                });
            }
        }
    }

    fn contact(&self, point: DVec3) -> SurfaceGeometry {
        let (axis, major_radius, minor_radius) =
            (self.axis.as_dvec3(), f64::from(self.major_radius), f64::from(self.minor_radius));
        let relative_position = point - self.center.as_dvec3();
        let radial_direction = relative_position.reject_from_normalized(axis).normalize_or_zero();
        let normal = (relative_position - radial_direction * major_radius) / minor_radius;
        let poloidal_angle = normal.dot(axis).atan2(normal.dot(radial_direction)).rem_euclid(TAU);
        let uv = DVec2::new(
            major_radius * SurfaceGeometry::compute_azimuth(axis, radial_direction),
            minor_radius * poloidal_angle,
        );
        let tangent = axis.cross(radial_direction);
        SurfaceGeometry::from_normal_and_uv(normal, uv, [tangent, normal.cross(tangent)], 8.0 * major_radius)
    }

    fn contains(&self, point: DVec3) -> bool {
        let (axis, offset) = (self.axis.as_dvec3(), point - self.center.as_dvec3());
        let radial_offset = offset.reject_from_normalized(axis).length() - f64::from(self.major_radius);
        radial_offset.hypot(offset.dot(axis)) < f64::from(self.minor_radius)
    }
}
