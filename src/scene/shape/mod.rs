//! The shapes that rays can hit, and the interface through which renderers intersect them.

mod analytic;
mod cone;
mod cuboid;
mod grid;
mod lathe;
mod mesh;
mod plane;
mod solid;
mod sphere;
mod swept_spheres;
mod tangents;
mod torus;

use std::sync::Arc;

use glam::DVec3;

use super::Bounds;
pub use analytic::{Analytic, Intersection, Ray, SurfaceGeometry};
pub use cone::Cone;
pub use cuboid::Cuboid;
pub use grid::GridShape;
pub(crate) use grid::MaterialKind;
pub use lathe::Lathe;
pub(crate) use lathe::LatheSegment;
pub use mesh::Mesh;
pub(crate) use mesh::iter_referenced;
pub use plane::Plane;
pub(crate) use solid::Condition;
pub use solid::{Operand, Solid, SolidFace};
pub use sphere::Sphere;
pub use swept_spheres::{SweptSpheres, Topology};
pub use torus::Torus;

/// The surface of a [`Part`](super::Part), in object space.
#[derive(Clone, Debug)]
pub enum Shape {
    /// A triangle mesh, which several parts may share.
    Mesh(Arc<Mesh>),
    /// An analytic sphere.
    Sphere(Sphere),
    /// An analytic cone or cylinder without caps.
    Cone(Cone),
    /// An analytic ring torus.
    Torus(Torus),
    /// A point cloud or a set of line segments.
    SweptSpheres(SweptSpheres),
    /// An analytic box.
    Cuboid(Cuboid),
    /// An infinite plane.
    Plane(Plane),
    /// An analytic surface of revolution.
    Lathe(Arc<Lathe>),
    /// One operand's piece of the surface of a [`Solid`].
    Solid(Arc<SolidFace>),
}

/// A borrowed [`Shape`], classified by how renderers intersect it.
pub enum ShapeRef<'a> {
    /// One primitive per triangle.
    Mesh(&'a Mesh),
    /// One primitive per line segment, or per group of neighboring points.
    SweptSpheres(&'a SweptSpheres),
    /// A single primitive with its own intersection routine.
    Analytic(&'a dyn Analytic),
    /// One analytic primitive per edge of the profile.
    Lathe(&'a Lathe),
    /// The analytic primitives of an operand, whose hits the other operands filter.
    Solid(&'a SolidFace),
}

impl Shape {
    /// The file stems of the shaders in `shaders/raytrace/shape/`.
    pub const KINDS: [&str; 9] =
        ["triangle", "sphere", "cone", "torus", "points", "lines", "cuboid", "plane", "lathe"];

    /// The shape's index in [`Shape::KINDS`].
    pub fn kind(&self) -> u32 {
        match self {
            Self::Mesh(_) => 0,
            Self::Sphere(_) => 1,
            Self::Cone(_) => 2,
            Self::Torus(_) => 3,
            Self::SweptSpheres(shape) => 4 + shape.topology() as u32,
            Self::Cuboid(_) => 6,
            Self::Plane(_) => 7,
            Self::Lathe(_) => 8,
            Self::Solid(face) => face.operand.shape.kind(),
        }
    }

    /// Borrows the shape by how renderers intersect it.
    #[inline]
    pub fn form(&self) -> ShapeRef<'_> {
        match self {
            Self::Mesh(mesh) => ShapeRef::Mesh(mesh),
            Self::Sphere(sphere) => ShapeRef::Analytic(sphere),
            Self::Cone(cone) => ShapeRef::Analytic(cone),
            Self::Torus(torus) => ShapeRef::Analytic(torus),
            Self::SweptSpheres(shape) => ShapeRef::SweptSpheres(shape),
            Self::Cuboid(cuboid) => ShapeRef::Analytic(cuboid),
            Self::Plane(plane) => ShapeRef::Analytic(plane),
            Self::Lathe(lathe) => ShapeRef::Lathe(lathe),
            Self::Solid(face) => ShapeRef::Solid(face),
        }
    }

    /// The bounding box in object space. That of an unbounded shape extends to [`Plane::EXTENT`].
    pub fn bounds(&self) -> Bounds {
        match self.form() {
            ShapeRef::Mesh(mesh) => mesh.bounds(),
            ShapeRef::SweptSpheres(shape) => shape.bounds(),
            ShapeRef::Analytic(shape) => shape.bounds(),
            ShapeRef::Lathe(lathe) => lathe.bounds(),
            ShapeRef::Solid(face) => face.bounds,
        }
    }

    /// Whether this is a plane, or a piece of one that extends to infinity.
    pub fn is_unbounded(&self) -> bool {
        match self {
            Self::Solid(face) => face.operand.shape.is_unbounded() && face.bounds.is_unbounded(),
            shape => matches!(shape, Self::Plane(_)),
        }
    }

    /// The bounds of the points for which [`Shape::contains`] may be true.
    pub(crate) fn compute_interior_bounds(&self) -> Bounds {
        match self {
            Self::Plane(_) => Bounds::INFINITE.to_finite(),
            Self::Solid(face) => face.compute_interior_bounds(),
            shape => shape.bounds(),
        }
    }

    /// Whether this is a closed analytic shape that encloses `point`.
    pub(crate) fn contains(&self, point: DVec3) -> bool {
        match self.form() {
            ShapeRef::Mesh(_) | ShapeRef::SweptSpheres(_) => false,
            ShapeRef::Analytic(shape) => shape.contains(point),
            ShapeRef::Lathe(lathe) => lathe.contains(point),
            ShapeRef::Solid(face) => face.contains(point),
        }
    }

    /// A primitive of an analytic shape or of a lathe, which are the shapes that an [`Operand`] can have.
    pub(crate) fn get_analytic_primitive(&self, primitive_index: usize) -> &dyn Analytic {
        match self.form() {
            ShapeRef::Analytic(shape) => shape,
            ShapeRef::Lathe(lathe) => &lathe.segments()[primitive_index],
            _ => unreachable!("the shape has no analytic primitives of its own"),
        }
    }

    pub(crate) fn primitive_bounds(&self, primitive_index: usize) -> Bounds {
        match self.form() {
            ShapeRef::Mesh(mesh) => mesh.triangle_positions(primitive_index).into_iter().collect(),
            ShapeRef::SweptSpheres(shape) => shape.primitive_bounds(primitive_index),
            ShapeRef::Analytic(shape) => shape.bounds(),
            ShapeRef::Lathe(lathe) => lathe.segments()[primitive_index].bounds(),
            ShapeRef::Solid(face) => face.compute_primitive_bounds(primitive_index),
        }
    }

    pub(crate) fn primitive_count(&self) -> usize {
        match self.form() {
            ShapeRef::Mesh(mesh) => mesh.triangles.len(),
            ShapeRef::SweptSpheres(shape) => shape.primitive_count(),
            ShapeRef::Analytic(_) => 1,
            ShapeRef::Lathe(lathe) => lathe.segments().len(),
            ShapeRef::Solid(face) => face.operand.shape.primitive_count(),
        }
    }

    /// The minimum and maximum alpha of the vertex colors; `(1.0, 1.0)` if there are none.
    pub fn compute_alpha_range(&self) -> (f32, f32) {
        self.as_mesh()
            .or(self.as_swept_spheres().map(SweptSpheres::vertices))
            .map_or((1.0, 1.0), Mesh::compute_alpha_range)
    }

    /// The points or lines, or `None` for any other shape.
    pub fn as_swept_spheres(&self) -> Option<&SweptSpheres> {
        if let Self::SweptSpheres(shape) = self { Some(shape) } else { None }
    }

    /// The mesh, or `None` for any other shape.
    pub fn as_mesh(&self) -> Option<&Mesh> {
        if let Self::Mesh(mesh) = self { Some(mesh) } else { None }
    }
}

impl From<Mesh> for Shape {
    fn from(mesh: Mesh) -> Self {
        Self::Mesh(Arc::new(mesh))
    }
}

impl From<Lathe> for Shape {
    fn from(lathe: Lathe) -> Self {
        Self::Lathe(Arc::new(lathe))
    }
}
