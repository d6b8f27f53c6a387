//! Constructive solid geometry (CSG).
//!
//! The boundary of a solid consists of pieces of its operands' surfaces. Each operand therefore becomes an ordinary
//! part with its own material and boxes in the BVH, and a [`Condition`] on the operands near it, which decides
//! whether a hit is on the boundary. That region is the operand's active zone (Rossignac and Voelcker, 1989).

mod condition;
mod face;
mod half_spaces;
mod media;
mod operand;
mod tree;

use std::sync::Arc;

use glam::{Affine3A, DAffine3};

use super::Shape;
use crate::scene::{Part, Scene, SceneError};
pub(crate) use condition::Condition;
pub use face::SolidFace;
pub use operand::Operand;
use tree::Node;

/// A set operation on closed shapes. [`Scene::build_solid_parts`] converts it to parts.
///
/// ```
/// use rayscope::glam::{Affine3A, Vec3};
/// use rayscope::scene::{Classic, Material, Scene, Shape, Solid, Sphere};
///
/// let mut scene = Scene::default();
/// let material = scene.add_material(Material::new("white", Vec3::ONE, Classic::default()));
/// let create_ball = |centre| {
///     Solid::from_shape(&Shape::Sphere(Sphere { centre, radius: 2.0 }), Affine3A::IDENTITY, material)
/// };
/// let lens = Solid::Intersection(vec![create_ball(Vec3::X)?, create_ball(Vec3::NEG_X)?]);
/// let object = scene.add_object("lens", None);
/// let parts = scene.build_solid_parts(lens, object)?;
/// scene.place(parts);
/// assert!(scene.bounds().size().x < 2.001);
/// # Ok::<(), rayscope::scene::SceneError>(())
/// ```
#[derive(Clone, Debug)]
pub enum Solid {
    /// One shape; see [`Solid::from_shape`].
    Operand(Box<Operand>),
    /// The points in any operand. A surface inside a transmissive operand of another medium is kept.
    Union(Vec<Solid>),
    /// The points in all operands. The medium is that of the first.
    Intersection(Vec<Solid>),
    /// The points in the first operand and in no other. The medium is that of the first.
    Difference(Vec<Solid>),
}

impl Solid {
    /// The largest allowed [`Solid::count_operands`].
    pub const MAX_OPERAND_COUNT: usize = 2048;

    /// The interior of `shape`, with caps on the open ends of a cone or lathe. `material` is an index into
    /// [`Scene::materials`]. Of the parts of another solid, the first gives that solid and the others an empty one.
    pub fn from_shape(
        shape: &Shape,
        object_from_shape: Affine3A,
        material: usize,
    ) -> Result<Self, SceneError> {
        match shape {
            Shape::Solid(face) => face.source.as_ref().map_or(Ok(Self::Union(Vec::new())), |solid| {
                solid.transform_operands(object_from_shape.as_daffine3())
            }),
            _ => Operand::new(shape, object_from_shape, material).map(Box::new).map(Self::Operand),
        }
    }

    pub(crate) fn transform_operands(&self, transform: DAffine3) -> Result<Self, SceneError> {
        let transform_all = |solids: &[Self]| -> Result<_, SceneError> {
            solids.iter().map(|solid| solid.transform_operands(transform)).collect()
        };
        Ok(match self {
            Self::Operand(operand) => {
                let object_from_shape = (transform * operand.object_from_shape.as_daffine3()).as_affine3a();
                Self::from_shape(&operand.shape, object_from_shape, operand.material)?
            }
            Self::Union(solids) => Self::Union(transform_all(solids)?),
            Self::Intersection(solids) => Self::Intersection(transform_all(solids)?),
            Self::Difference(solids) => Self::Difference(transform_all(solids)?),
        })
    }

    /// The number of shapes, at any depth.
    pub fn count_operands(&self) -> usize {
        self.iter_operands().count()
    }

    /// The number of primitives of all shapes. Each may be tested against every operand.
    pub(crate) fn count_primitives(&self) -> usize {
        self.iter_operands().map(|operand| operand.shape.primitive_count()).sum()
    }

    fn iter_operands(&self) -> Box<dyn Iterator<Item = &Operand> + '_> {
        match self {
            Self::Operand(operand) => Box::new(std::iter::once(&**operand)),
            Self::Union(solids) | Self::Intersection(solids) | Self::Difference(solids) => {
                Box::new(solids.iter().flat_map(Self::iter_operands))
            }
        }
    }
}

impl Scene {
    /// Returns one part for each operand of `solid` that may contribute to its surface. It adds a material for a
    /// transmissive cut face whose own medium differs from the solid's.
    pub fn build_solid_parts(&mut self, solid: Solid, object: usize) -> Result<Vec<Part>, SceneError> {
        self.validate_solid(solid.iter_operands().map(|operand| operand.material))?;
        let root = Arc::new(Node::new(&solid, self));
        let mut faces = root.build_faces();
        let (mut source, mut media) = (Some(solid), Vec::new());
        for face in &mut faces {
            face.source = source.take();
            if let Some(medium) = media::find_medium(&self.materials[face.operand.material])
                && !media.contains(&medium)
            {
                media.push(medium);
                face.volume = Some((root.clone(), medium));
            }
        }
        let build_part = |face: SolidFace| {
            let material = face.operand.material;
            Part { shape: Shape::Solid(Arc::new(face)), material, object }
        };
        Ok(faces.into_iter().map(build_part).collect())
    }
}
