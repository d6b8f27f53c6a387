//! The circular cone or cylinder, open at both ends.

use glam::{DVec2, DVec3, Vec3};

use super::{Analytic, Intersection, Ray, SurfaceGeometry};
use crate::scene::Bounds;

/// A truncated cone without caps; a cylinder if the radii are equal. Its UV coordinates are (the larger
/// radius * angle around the axis, distance along the axis).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cone {
    /// The center of the first end. It must differ from `apex`.
    pub base: Vec3,
    /// The radius at `base`; at least 0.
    pub base_radius: f32,
    /// The center of the second end.
    pub apex: Vec3,
    /// The radius at `apex`; at least 0.
    pub apex_radius: f32,
}

impl Cone {
    /// Returns the unit axis, the length, and the change in radius per unit of length.
    fn compute_axis_length_slope(&self) -> (DVec3, f64, f64) {
        let (axis, length) = (self.apex.as_dvec3() - self.base.as_dvec3()).normalize_and_length();
        (axis, length, f64::from(self.apex_radius - self.base_radius) / length)
    }
}

impl Analytic for Cone {
    fn bounds(&self) -> Bounds {
        let axis = (self.apex - self.base).normalize_or_zero();
        Bounds::from_circle(self.base, axis, self.base_radius).union(Bounds::from_circle(
            self.apex,
            axis,
            self.apex_radius,
        ))
    }

    fn pack_parameters(&self, local_origin: Vec3) -> [Vec3; 3] {
        let (axis, length, slope) = self.compute_axis_length_slope();
        [self.base - local_origin, axis.as_vec3(), Vec3::new(length as f32, self.base_radius, slope as f32)]
    }

    fn intersect(&self, ray: &Ray, on_intersection: &mut dyn FnMut(Intersection)) {
        let (axis, length, slope) = self.compute_axis_length_slope();
        let relative_origin = ray.origin - self.base.as_dvec3();
        let (axial_position, axial_velocity) = (relative_origin.dot(axis), ray.direction.dot(axis));
        let (radial_offset, radial_velocity) =
            (relative_origin - axis * axial_position, ray.direction - axis * axial_velocity);
        let (radius, radius_rate) =
            (f64::from(self.base_radius) + slope * axial_position, slope * axial_velocity);
        // Solves |radial_offset + t radial_velocity|² = (radius + t radius_rate)² as a t² + 2 b t + c = 0.
        let a = radial_velocity.length_squared() - radius_rate * radius_rate;
        let b = radial_offset.dot(radial_velocity) - radius * radius_rate;
        let c = radial_offset.length_squared() - radius * radius;
        if b * b > a * c {
            let q = -b - (b * b - a * c).sqrt().copysign(b);
            for t in [q / a, c / q] {
                if (0.0..=length).contains(&(axial_position + t * axial_velocity)) {
                    on_intersection(Intersection { t, is_front_face: a * t + b < 0.0 });
                }
            }
        }
    }

    fn contact(&self, point: DVec3) -> SurfaceGeometry {
        let (axis, length, slope) = self.compute_axis_length_slope();
        let relative_position = point - self.base.as_dvec3();
        let axial_position = relative_position.dot(axis);
        let radial_direction = (relative_position - axis * axial_position).normalize_or_zero();
        let radius = f64::from(self.base_radius.max(self.apex_radius));
        let uv =
            DVec2::new(radius * SurfaceGeometry::compute_azimuth(axis, radial_direction), axial_position);
        SurfaceGeometry::from_normal_and_uv(
            radial_direction - axis * slope,
            uv,
            [axis.cross(radial_direction), axis],
            radius + length,
        )
    }
}
