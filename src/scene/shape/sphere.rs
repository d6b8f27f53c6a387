//! The sphere.

use std::f64::consts::TAU;

use glam::{DVec2, DVec3, Vec3};

use super::{Analytic, Intersection, Ray, SurfaceGeometry};
use crate::scene::Bounds;

/// A sphere. Its UV coordinates are (`radius` * longitude from +x toward +y, `radius` * angle from the -z
/// pole).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sphere {
    /// The center, in object space.
    pub centre: Vec3,
    /// Greater than 0.
    pub radius: f32,
}

impl Analytic for Sphere {
    fn bounds(&self) -> Bounds {
        Bounds::from_center_half_size(self.centre, Vec3::splat(self.radius))
    }

    fn pack_parameters(&self, local_origin: Vec3) -> [Vec3; 3] {
        [self.centre - local_origin, Vec3::splat(self.radius), Vec3::ZERO]
    }

    fn intersect(&self, ray: &Ray, on_intersection: &mut dyn FnMut(Intersection)) {
        let (center, radius) = (self.centre.as_dvec3(), f64::from(self.radius));
        let direction_length_squared = ray.direction.length_squared();
        let t_closest = (center - ray.origin).dot(ray.direction) / direction_length_squared;
        let half_chord_squared = radius * radius - ray.at(t_closest).distance_squared(center);
        if half_chord_squared > 0.0 {
            let half_chord = (half_chord_squared / direction_length_squared).sqrt();
            on_intersection(Intersection { t: t_closest - half_chord, is_front_face: true });
            on_intersection(Intersection { t: t_closest + half_chord, is_front_face: false });
        }
    }

    fn contact(&self, point: DVec3) -> SurfaceGeometry {
        let radius = f64::from(self.radius);
        let normal = (point - self.centre.as_dvec3()) / radius;
        let angles =
            DVec2::new(normal.y.atan2(normal.x).rem_euclid(TAU), (-normal.z).clamp(-1.0, 1.0).acos());
        let tangent = DVec3::Z.cross(normal).normalize_or(DVec3::X);
        SurfaceGeometry::from_normal_and_uv(normal, radius * angles, [tangent, normal.cross(tangent)], radius)
    }

    fn contains(&self, point: DVec3) -> bool {
        point.distance(self.centre.as_dvec3()) < f64::from(self.radius)
    }
}
