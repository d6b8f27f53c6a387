//! A leaf of a solid: one closed shape with its transform and material.

use glam::{Affine3A, DAffine3, DVec3, DVec4};

use crate::scene::shape::{Lathe, Shape};
use crate::scene::validation::{check_field, validate_shape};
use crate::scene::{Bounds, SceneError};

/// Bounds are expanded by this fraction of their size before they are compared. It exceeds the distance between a
/// hit and the points at which its condition is tested.
pub(super) const BOUNDS_MARGIN: f32 = 1e-3;

/// A closed shape in a [`Solid`](super::Solid).
#[derive(Clone, Debug)]
pub struct Operand {
    pub(crate) shape: Shape,
    pub(crate) object_from_shape: Affine3A,
    pub(crate) shape_from_object: DAffine3,
    pub(super) material: usize,
    /// The bounds of the interior in object space, which are infinite for a half-space.
    pub(super) bounds: Bounds,
}

impl Operand {
    pub(super) fn new(
        shape: &Shape,
        object_from_shape: Affine3A,
        material: usize,
    ) -> Result<Self, SceneError> {
        validate_shape("shape", shape)?;
        let shape = match shape {
            Shape::Cone(cone) => Lathe::from_cone(cone).into(),
            Shape::Lathe(lathe) => Lathe::clone(lathe).with_caps().into(),
            shape => shape.clone(),
        };
        let has_interior = match &shape {
            Shape::Mesh(_) | Shape::SweptSpheres(_) => false,
            Shape::Lathe(lathe) => lathe.compute_volume() > 0.0,
            _ => true,
        };
        check_field(has_interior, "shape", "a mesh or a flat surface", "an analytic shape with an interior")?;
        let shape_from_object = object_from_shape.as_daffine3().inverse();
        let is_invertible = object_from_shape.is_finite() && shape_from_object.as_affine3a().is_finite();
        check_field(is_invertible, "object_from_shape", object_from_shape, "an invertible transform")?;
        let bounds = match shape {
            Shape::Plane(_) => Bounds::INFINITE,
            _ => shape.bounds().transformed(object_from_shape),
        };
        Ok(Self { shape, object_from_shape, shape_from_object, material, bounds })
    }

    pub(super) fn contains(&self, point: DVec3) -> bool {
        self.shape.contains(self.shape_from_object.transform_point3(point))
    }

    /// For a plane, the coefficients of its signed distance in object space, which is negative inside.
    pub(super) fn compute_half_space(&self) -> Option<DVec4> {
        let Shape::Plane(plane) = &self.shape else { return None };
        let normal = (self.shape_from_object.matrix3.transpose() * plane.normal.as_dvec3()).normalize();
        let point = self.object_from_shape.as_daffine3().transform_point3(plane.point.as_dvec3());
        Some(normal.extend(-normal.dot(point)))
    }

    /// The bounds beyond which the operand affects no hit.
    pub(crate) fn compute_influence_bounds(&self) -> Bounds {
        self.bounds.expanded(self.bounds.size().max_element() * BOUNDS_MARGIN).padded()
    }

    /// Whether `region` is inside the operand, if that is known to be the same for all its points.
    pub(super) fn classify_region(&self, region: Bounds) -> Option<bool> {
        let Some(half_space) = self.compute_half_space() else {
            let bounds = self.compute_influence_bounds();
            return (bounds.min.cmpge(region.max) | bounds.max.cmple(region.min)).any().then_some(false);
        };
        let region = region.expanded(region.size().max_element() * BOUNDS_MARGIN).padded();
        let distance = half_space.dot(region.center().as_dvec3().extend(1.0));
        let radius = half_space.truncate().abs().dot(region.size().as_dvec3()) / 2.0;
        (distance.abs() > radius).then_some(distance < 0.0)
    }
}
