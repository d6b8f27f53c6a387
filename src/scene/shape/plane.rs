//! The infinite plane.

use glam::{DVec2, DVec3, Vec3};

use super::{Analytic, Intersection, Ray, SurfaceGeometry};
use crate::scene::Bounds;

/// A plane, which bounds the half-space behind `normal`. Its UV coordinates are distances from `point`, and are x
/// and y if `normal` is +z.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plane {
    /// A point of the plane.
    pub point: Vec3,
    /// The direction to the front side, of unit length.
    pub normal: Vec3,
}

impl Plane {
    /// The distance from `point` to which a plane's bounding box extends, since a BVH needs finite boxes.
    pub const EXTENT: f32 = 1e9;
}

impl Analytic for Plane {
    fn bounds(&self) -> Bounds {
        Bounds::from_circle(self.point, self.normal, Self::EXTENT)
    }

    fn pack_parameters(&self, local_origin: Vec3) -> [Vec3; 3] {
        let point = self.point.as_dvec3() - local_origin.as_dvec3();
        [point.as_vec3(), self.normal, Vec3::splat(point.dot(self.normal.as_dvec3()) as f32)]
    }

    fn intersect(&self, ray: &Ray, on_intersection: &mut dyn FnMut(Intersection)) {
        let normal = self.normal.as_dvec3();
        let slope = ray.direction.dot(normal);
        if slope != 0.0 {
            let t = (self.point.as_dvec3() - ray.origin).dot(normal) / slope;
            on_intersection(Intersection { t, is_front_face: slope < 0.0 });
        }
    }

    fn contact(&self, point: DVec3) -> SurfaceGeometry {
        let (origin, normal) = (self.point.as_dvec3(), self.normal.as_dvec3());
        let tangents = SurfaceGeometry::compute_plane_tangents(normal);
        let uv = DVec2::from(tangents.map(|tangent| tangent.dot(point - origin)));
        SurfaceGeometry::from_normal_and_uv(normal, uv, tangents, 0.0)
    }

    fn contains(&self, point: DVec3) -> bool {
        (point - self.point.as_dvec3()).dot(self.normal.as_dvec3()) < 0.0
    }
}
