//! Collects the shapes, lights and instances of a group, or of the scene itself.

use std::sync::Arc;

use glam::{Affine3A, DAffine3, DVec3};

use super::arguments::ArgumentParser;
use super::prototypes::NestedInstance;
use super::solids::SolidBuilder;
use super::transform::{TransformStack, is_textured, transform_light, transform_shape};
use super::{CommandResult, WorldParser, shapes};
use crate::formats::limits;
use crate::scene::{Bounds, Emitter, Lamp, Part, Shape};

pub(super) struct GroupBuilder {
    /// An index into the registry's `group_origins`; `None` for the scene itself.
    pub group_index: Option<usize>,
    /// In source order.
    pub parts: Vec<Part>,
    /// The parts that need an instance for their transform.
    pub transformed_parts: Vec<(Affine3A, Vec<Part>)>,
    /// Empty for the scene itself, which has its own lists.
    pub lights: Vec<Lamp>,
    pub nested_instances: Vec<NestedInstance>,
    /// The number of instances, with those of nested groups.
    pub instance_count: usize,
    /// The number of lights in nested groups.
    pub nested_light_count: usize,
    /// All positions are relative to this point.
    pub origin: DVec3,
    /// The bounds of the shapes', the instances' and the camera's positions.
    pub point_bounds: Bounds,
    pub transforms: TransformStack,
    pub solids: SolidBuilder,
}

impl GroupBuilder {
    pub(super) fn new(group_index: Option<usize>, origin: DVec3) -> Self {
        Self {
            group_index,
            parts: Vec::new(),
            transformed_parts: Vec::new(),
            lights: Vec::new(),
            nested_instances: Vec::new(),
            instance_count: 0,
            nested_light_count: 0,
            origin,
            point_bounds: Bounds::EMPTY,
            transforms: TransformStack::default(),
            solids: SolidBuilder::default(),
        }
    }

    pub(super) fn is_scene(&self) -> bool {
        self.group_index.is_none()
    }

    /// The point that the positions in a command are parsed relative to.
    pub(super) fn local_origin(&self) -> DVec3 {
        if self.transforms.is_identity() { self.origin } else { DVec3::ZERO }
    }

    /// Returns the transform from the current command's parsed positions to those of `parts`.
    pub(super) fn compute_transform(&self) -> Affine3A {
        (DAffine3::from_translation(self.local_origin() - self.origin) * self.transforms.current)
            .as_affine3a()
    }

    /// Adds the `bounds` of the current command's parsed positions to `point_bounds`.
    pub(super) fn include_bounds(&mut self, bounds: Bounds) {
        let is_transformed = !bounds.is_empty() && !self.transforms.is_identity();
        let bounds = if is_transformed { bounds.transformed(self.compute_transform()) } else { bounds };
        self.point_bounds = self.point_bounds.union(bounds);
    }

    /// Returns the list of parts that have `transform`.
    fn get_parts(&mut self, transform: Affine3A) -> &mut Vec<Part> {
        if transform == Affine3A::IDENTITY {
            return &mut self.parts;
        }
        if self.transformed_parts.last().is_none_or(|(last_transform, _)| *last_transform != transform) {
            self.transformed_parts.push((transform, Vec::new()));
            self.instance_count += 1;
        }
        let last_index = self.transformed_parts.len() - 1;
        &mut self.transformed_parts[last_index].1
    }
}

impl WorldParser<'_> {
    /// Adds `shape` with the current surface, transform and name.
    pub(super) fn add_shape(&mut self, shape: Shape, arguments: &ArgumentParser) -> CommandResult {
        let material = self.get_or_add_material();
        self.add_transformed_shape(shape, material, self.group.compute_transform(), arguments)
    }

    pub(super) fn add_transformed_shape(
        &mut self,
        mut shape: Shape,
        material: usize,
        mut transform: Affine3A,
        arguments: &ArgumentParser,
    ) -> CommandResult {
        self.add_triangle_count(shape.primitive_count(), arguments)?;
        if self.group.solids.is_open() {
            return self.add_operand(&shape, material, transform, arguments);
        }
        // A transformed copy is faster to trace than an instance.
        if transform != Affine3A::IDENTITY
            && !is_textured(&self.scene.materials[material])
            && let Some(transformed_shape) = transform_shape(&shape, transform)
        {
            (shape, transform) = (transformed_shape, Affine3A::IDENTITY);
        }
        // The shapes of a group are assigned an object when the group is instantiated.
        let object = if self.group.is_scene() { self.get_or_add_shape_object() } else { 0 };
        // Consecutive polygons of one object share a mesh, because a part takes several times a polygon's memory.
        let parts = self.group.get_parts(transform);
        match (parts.last_mut().filter(|part| (part.material, part.object) == (material, object)), shape) {
            (Some(Part { shape: Shape::Mesh(previous_mesh), .. }), Shape::Mesh(mesh)) => {
                shapes::append_faces(Arc::make_mut(previous_mesh), &mesh);
            }
            (_, shape) => parts.push(Part { shape, material, object }),
        }
        self.check_limit(limits::INSTANCES, self.group.instance_count, arguments)
    }

    pub(super) fn add_triangle_count(&mut self, count: usize, arguments: &ArgumentParser) -> CommandResult {
        self.triangle_count += count;
        self.check_limit(limits::TRIANGLES, self.triangle_count, arguments)
    }

    /// Adds `light` with the current transform. A directional light has no position, so inside a group it is still a
    /// single light of the whole scene.
    pub(super) fn add_light(&mut self, mut light: Lamp) {
        if !self.group.transforms.is_identity() {
            light = transform_light(light, self.group.compute_transform());
        }
        let is_global = self.group.is_scene() || matches!(light.emitter, Emitter::Directional { .. });
        if is_global { &mut self.scene.lamps } else { &mut self.group.lights }.push(light);
    }
}
