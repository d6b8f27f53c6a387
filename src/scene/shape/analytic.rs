//! The interface of analytic shapes.

use glam::{DMat3, DVec2, DVec3, DVec4, Vec3, Vec4};

use crate::scene::{Bounds, TextureBinding};

/// A shape defined by a few parameters. The reference renderer calls `intersect` and `contact`; the kernel
/// calls their counterparts, `NAME_intersect` and `NAME_contact` in `shaders/raytrace/shape/NAME.wgsl`.
pub trait Analytic {
    /// The bounding box in object space.
    fn bounds(&self) -> Bounds;

    /// The kernel's `Primitive` fields `a`, `b` and `c`, with positions relative to `local_origin`.
    fn pack_parameters(&self, local_origin: Vec3) -> [Vec3; 3];

    /// Calls `on_intersection` for every intersection, including those at negative `t`. `ray.direction` need
    /// not be normalized.
    fn intersect(&self, ray: &Ray, on_intersection: &mut dyn FnMut(Intersection));

    /// Evaluates the normals and UV coordinates at `point`, which lies on the surface.
    fn contact(&self, point: DVec3) -> SurfaceGeometry;

    /// Whether the surface is closed and encloses `point`.
    fn contains(&self, _point: DVec3) -> bool {
        false
    }
}

/// A ray in double precision.
#[derive(Clone, Copy, Debug)]
pub struct Ray {
    /// The point at `t` = 0.
    pub origin: DVec3,
    /// The displacement per unit of `t`; not necessarily normalized.
    pub direction: DVec3,
}

impl Ray {
    /// The point `origin + direction * t`.
    pub fn at(&self, t: f64) -> DVec3 {
        self.origin + self.direction * t
    }
}

/// An intersection of a ray with a surface.
#[derive(Clone, Copy, Debug)]
pub struct Intersection {
    /// The ray parameter, in multiples of the ray's direction.
    pub t: f64,
    /// Whether the ray hits the surface from outside.
    pub is_front_face: bool,
}

/// The local geometry at a surface point. Normals point to the front side and need not be normalized.
#[derive(Clone, Copy, Debug)]
pub struct SurfaceGeometry {
    /// The normal of the actual surface.
    pub geometric_normal: DVec3,
    /// The interpolated normal, before normal mapping.
    pub shading_normal: DVec3,
    /// The interpolated vertex tangent and its handedness, or zero.
    pub tangent: DVec4,
    /// The coordinates in each of the two UV sets.
    pub uv: [DVec2; 2],
    /// For each UV set, the spatial gradients of u and v.
    pub uv_gradients: [[DVec3; 2]; 2],
    /// The interpolated vertex color, as linear RGB and alpha.
    pub vertex_color: Vec4,
    /// The length to which the hit point's rounding error is proportional. It scales the origin offset of
    /// secondary rays.
    pub error_scale: f64,
}

impl SurfaceGeometry {
    /// The unit vectors at the azimuths 0 and pi / 2 around the unit vector `axis`.
    pub(crate) fn compute_plane_tangents(axis: DVec3) -> [DVec3; 2] {
        let seam = axis.cross(if axis.x.abs() < 0.9 { DVec3::X } else { DVec3::Y }).cross(axis).normalize();
        [seam, axis.cross(seam)]
    }

    /// The angle of `radial_direction` around the unit vector `axis`, from 0 to 2 pi.
    pub(crate) fn compute_azimuth(axis: DVec3, radial_direction: DVec3) -> f64 {
        let [x, y] = Self::compute_plane_tangents(axis).map(|tangent| tangent.dot(radial_direction));
        y.atan2(x).rem_euclid(std::f64::consts::TAU)
    }

    /// Returns `tangent` in world space. A reflection reverses its handedness.
    pub(crate) fn transform_tangent(&self, object_from_world: DMat3) -> DVec4 {
        if self.tangent.w == 0.0 {
            return DVec4::ZERO;
        }
        let tangent = object_from_world.inverse() * self.tangent.truncate().reject_from(self.shading_normal);
        tangent.extend(self.tangent.w * object_from_world.determinant().signum())
    }

    /// The spatial gradients of the two texture coordinates of `binding`.
    pub(crate) fn compute_texture_gradients(&self, binding: &TextureBinding) -> [DVec3; 2] {
        let [u, v] = self.uv_gradients[binding.uv_set];
        let uv_matrix = binding.texture_from_uv.matrix2.as_dmat2();
        [0, 1].map(|axis| u * uv_matrix.x_axis[axis] + v * uv_matrix.y_axis[axis])
    }

    /// Returns the tangent and the bitangent: unit vectors perpendicular to the front-facing unit vector `normal`,
    /// which point right and up in a texture. Without vertex tangents they follow `binding`, or else the first UV
    /// set, and are zero if there are no UV coordinates.
    pub(crate) fn compute_tangent_frame(
        &self,
        binding: Option<&TextureBinding>,
        normal: DVec3,
    ) -> [DVec3; 2] {
        let direction = if self.tangent.w == 0.0 {
            let [u_gradient, v_gradient] =
                binding.map_or(self.uv_gradients[0], |binding| self.compute_texture_gradients(binding));
            // The direction in which v is constant and u increases.
            let isoline = normal.cross(v_gradient);
            let u_slope = isoline.dot(u_gradient);
            isoline.extend(1.0) * u_slope
        } else {
            self.tangent
        };
        let tangent = direction.truncate().reject_from_normalized(normal).normalize_or_zero();
        [tangent, normal.cross(tangent) * direction.w.signum()]
    }

    /// For a shape with one normal, one UV set and no vertex colors.
    pub(crate) fn from_normal_and_uv(
        normal: DVec3,
        uv: DVec2,
        uv_gradients: [DVec3; 2],
        error_scale: f64,
    ) -> Self {
        Self {
            geometric_normal: normal,
            shading_normal: normal,
            tangent: DVec4::ZERO,
            uv: [uv; 2],
            uv_gradients: [uv_gradients; 2],
            vertex_color: Vec4::ONE,
            error_scale,
        }
    }
}
