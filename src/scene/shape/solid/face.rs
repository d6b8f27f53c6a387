//! The piece of one operand's surface that bounds a solid.

use std::sync::Arc;

use glam::DVec3;

use super::media::Medium;
use super::operand::BOUNDS_MARGIN;
use super::tree::Node;
use super::{Condition, Operand, Solid};
use crate::scene::Bounds;
use crate::scene::shape::{Intersection, Ray, Shape, SurfaceGeometry};

/// The shape of a part that [`Scene::build_solid_parts`](crate::scene::Scene::build_solid_parts) returns. It has the
/// primitives and the UV coordinates of its operand.
#[derive(Clone, Debug)]
pub struct SolidFace {
    pub(crate) operand: Arc<Operand>,
    /// Whether the operand is subtracted, so that its inside is the front.
    pub(crate) is_inverted: bool,
    pub(crate) bounds: Bounds,
    pub(crate) condition: Condition,
    /// Set in the first face of a solid.
    pub(super) source: Option<Solid>,
    /// Set in the first face of each medium, which stands for that volume.
    pub(super) volume: Option<(Arc<Node>, Medium)>,
}

impl SolidFace {
    /// Empty if the primitive is outside the solid.
    pub(crate) fn compute_primitive_bounds(&self, primitive_index: usize) -> Bounds {
        let region = self.bounds.expanded(self.bounds.size().max_element() * BOUNDS_MARGIN);
        match &self.operand.shape {
            Shape::Plane(_) => region,
            shape => shape
                .primitive_bounds(primitive_index)
                .transformed(self.operand.object_from_shape)
                .intersection(region),
        }
    }

    /// Like [`Analytic::intersect`](crate::scene::shape::Analytic::intersect), for the hits at positive `t`.
    pub(crate) fn intersect_ray(
        &self,
        primitive_index: usize,
        ray: &Ray,
        compute_hit_tolerance: impl Fn(f64) -> f64,
        mut on_intersection: impl FnMut(Intersection),
    ) {
        let shape_ray = Ray {
            origin: self.operand.shape_from_object.transform_point3(ray.origin),
            direction: self.operand.shape_from_object.transform_vector3(ray.direction),
        };
        let primitive = self.operand.shape.get_analytic_primitive(primitive_index);
        primitive.intersect(&shape_ray, &mut |Intersection { t, is_front_face }| {
            let is_front_face = is_front_face != self.is_inverted;
            let step = compute_hit_tolerance(t) * if is_front_face { 1.0 } else { -1.0 };
            if t > 0.0 && self.condition.evaluate_tests(&|depth| ray.at(t + step * f64::from(depth))) {
                on_intersection(Intersection { t, is_front_face });
            }
        });
    }

    pub(crate) fn compute_surface_geometry(&self, primitive_index: usize, point: DVec3) -> SurfaceGeometry {
        let shape_from_object = self.operand.shape_from_object;
        let primitive = self.operand.shape.get_analytic_primitive(primitive_index);
        let geometry = primitive.contact(shape_from_object.transform_point3(point));
        let (normal_matrix, sign) =
            (shape_from_object.matrix3.transpose(), if self.is_inverted { -1.0 } else { 1.0 });
        let normal = normal_matrix * geometry.geometric_normal.normalize();
        SurfaceGeometry {
            geometric_normal: normal * sign,
            shading_normal: normal_matrix * geometry.shading_normal * sign,
            uv_gradients: geometry.uv_gradients.map(|pair| pair.map(|gradient| normal_matrix * gradient)),
            error_scale: geometry.error_scale / normal.length(),
            ..geometry
        }
    }

    /// The bounds of the points for which [`SolidFace::contains`] may be true.
    pub(crate) fn compute_interior_bounds(&self) -> Bounds {
        self.volume.as_ref().map_or(Bounds::EMPTY, |(root, _)| root.bounds.to_finite())
    }

    /// Whether `point` is in the volume that this face stands for.
    pub(crate) fn contains(&self, point: DVec3) -> bool {
        self.volume.as_ref().is_some_and(|(root, medium)| root.contains(point, Some(*medium)))
    }
}
