//! The transform stack, and the application of a transform to shapes and lights.

use std::sync::Arc;

use glam::{Affine3A, DAffine3, DMat3, DVec3, Mat3A};

use super::arguments::{ArgumentParser, MIN_LENGTH, SourceLocation};
use super::commands::find_command;
use super::lexer::TokenKind;
use super::{CommandResult, WorldParser};
use crate::formats::{Diagnostic, limits};
use crate::scene::{
    Bounds, Cone, Cuboid, Emitter, Falloff, Lamp, Material, Mesh, Plane, Shape, Sphere, Torus,
};

/// The relative error up to which a transform counts as a rotation with a uniform scale.
const SIMILARITY_TOLERANCE: f32 = 1e-6;

#[derive(Default)]
pub(super) struct TransformStack {
    /// From the coordinates of the next command to the file's coordinates of the current group or scene.
    pub current: DAffine3,
    /// The transform and location of each open `Push`.
    saved: Vec<(DAffine3, SourceLocation)>,
}

impl TransformStack {
    pub(super) fn new(current: DAffine3) -> Self {
        Self { current, saved: Vec::new() }
    }

    pub(super) fn is_identity(&self) -> bool {
        self.current == DAffine3::IDENTITY
    }

    pub(super) fn build_missing_pop_warning(&self) -> Option<Diagnostic> {
        let (_, location) = self.saved.last()?;
        Some(location.attach_span(Diagnostic::warning("World.Push has no matching World.Pop")))
    }
}

pub(super) fn parse_push(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    let TransformStack { current, saved } = &mut world.group.transforms;
    saved.push((*current, arguments.previous_location()));
    let depth = saved.len();
    world.check_limit(limits::PUSH_NESTING, depth, arguments)
}

pub(super) fn parse_pop(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    let TransformStack { current, saved } = &mut world.group.transforms;
    let build_error = || arguments.attach_span(Diagnostic::error("World.Pop has no matching World.Push"));
    (*current, _) = saved.pop().ok_or_else(build_error)?;
    Ok(())
}

pub(super) fn parse_translate(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    append_transform(world, DAffine3::from_translation(arguments.parse_exact_vector()?), arguments)
}

pub(super) fn parse_rotate(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    let axis = arguments.parse_exact_vector()?.try_normalize();
    let axis = axis.ok_or_else(|| arguments.build_value_error("axis", "a nonzero vector"))?;
    let rotation = DMat3::from_axis_angle(axis, (arguments.parse_exact_number()? % 360.0).to_radians());
    // Makes quarter turns exact, so that faces which should coincide do.
    let entries = rotation.to_cols_array().map(|entry| if entry.abs() < 1e-15 { 0.0 } else { entry });
    append_transform(world, DAffine3::from_mat3(DMat3::from_cols_array(&entries)), arguments)
}

pub(super) fn parse_scale(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    let factors = if arguments.is_at_number() {
        DVec3::splat(arguments.parse_exact_number()?)
    } else {
        arguments.parse_exact_vector()?
    };
    if factors.cmpeq(DVec3::ZERO).any() {
        return Err(arguments.build_value_error("factors", "values other than 0"));
    }
    append_transform(world, DAffine3::from_scale(factors), arguments)
}

fn append_transform(
    world: &mut WorldParser,
    transform: DAffine3,
    arguments: &ArgumentParser,
) -> CommandResult {
    let transform = world.group.transforms.current * transform;
    check_transform(transform).map_err(|error| arguments.attach_span(error))?;
    world.group.transforms.current = transform;
    // In POV-Ray a transform follows its shape.
    let is_unused = match arguments.next.kind {
        TokenKind::End => world.blocks.is_empty() && world.include_name.is_none(),
        _ => find_command(arguments.next.lexeme).is_some_and(|command| matches!(command.name, "Pop" | "End")),
    };
    if is_unused {
        let warning = Diagnostic::warning(format!("no shape follows World.{}", world.current_command.0));
        world.loader.warn(
            arguments
                .attach_span(warning.with_hint("write a transform before the shapes that it applies to")),
        );
    }
    Ok(())
}

/// Rejects a product of transforms that, or whose inverse, would overflow in single precision.
pub(super) fn check_transform(transform: DAffine3) -> CommandResult {
    let mut entries =
        transform.to_cols_array().into_iter().chain(transform.matrix3.inverse().to_cols_array());
    if entries.all(|entry| entry.abs() as f32 <= limits::MAX_LENGTH) {
        return Ok(());
    }
    let message = format!(
        "the accumulated transform is out of range, expected scale factors from {MIN_LENGTH:e} to {0:e} and offsets up to {0:e}",
        limits::MAX_LENGTH
    );
    Err(Diagnostic::error(message)
        .with_hint("transforms accumulate; enclose them in World.Push and World.Pop"))
}

/// A texture is attached to a shape's own coordinates, which [`transform_shape`] discards.
pub(crate) fn is_textured(material: &Material) -> bool {
    material.texture_bindings().iter().any(Option::is_some) || material.solid_texture.has_effect()
}

/// Returns `None` if no shape of the same kind is the exact result.
pub(crate) fn transform_shape(shape: &Shape, transform: Affine3A) -> Option<Shape> {
    let to_group = |point| transform.transform_point3(point);
    Some(match (shape, find_uniform_scale(transform.matrix3)) {
        (Shape::Mesh(mesh), _) => Shape::Mesh(Arc::new(transform_mesh(Mesh::clone(mesh), transform))),
        (Shape::Sphere(sphere), Some(scale)) => {
            Shape::Sphere(Sphere { centre: to_group(sphere.centre), radius: sphere.radius * scale })
        }
        (Shape::Cone(cone), Some(scale)) if to_group(cone.base) != to_group(cone.apex) => Shape::Cone(Cone {
            base: to_group(cone.base),
            base_radius: cone.base_radius * scale,
            apex: to_group(cone.apex),
            apex_radius: cone.apex_radius * scale,
        }),
        (Shape::Torus(torus), Some(scale)) => Shape::Torus(Torus {
            center: to_group(torus.center),
            axis: transform.transform_vector3(torus.axis).normalize(),
            major_radius: torus.major_radius * scale,
            minor_radius: torus.minor_radius * scale,
        }),
        (Shape::Lathe(lathe), Some(scale)) => lathe.transformed(transform, scale).into(),
        (Shape::Plane(plane), _) => {
            let normal = transform.as_daffine3().matrix3.inverse().transpose() * plane.normal.as_dvec3();
            Shape::Plane(Plane { point: to_group(plane.point), normal: normal.normalize().as_vec3() })
        }
        (Shape::Cuboid(cuboid), scale) if keeps_axes(transform.matrix3) => {
            let Bounds { min, max } = [cuboid.min, cuboid.max].map(to_group).into_iter().collect();
            let edge_radius = if cuboid.edge_radius > 0.0 { cuboid.edge_radius * scale? } else { 0.0 };
            Shape::Cuboid(Cuboid { min, max, edge_radius })
        }
        _ => return None,
    })
}

/// Whether `matrix` maps each axis to an axis.
fn keeps_axes(matrix: Mat3A) -> bool {
    matrix.to_cols_array().iter().filter(|&&entry| entry != 0.0).count() == 3
}

/// Returns `None` unless `matrix` preserves angles.
fn find_uniform_scale(matrix: Mat3A) -> Option<f32> {
    let scale = matrix.x_axis.length();
    let rotation = matrix / scale;
    (rotation.transpose() * rotation).abs_diff_eq(Mat3A::IDENTITY, SIMILARITY_TOLERANCE).then_some(scale)
}

fn transform_mesh(mut mesh: Mesh, transform: Affine3A) -> Mesh {
    let matrix = transform.as_daffine3().matrix3;
    let normal_matrix = matrix.inverse().transpose();
    mesh.positions.iter_mut().for_each(|position| *position = transform.transform_point3(*position));
    for normal in &mut mesh.normals {
        *normal = (normal_matrix * normal.as_dvec3()).normalize_or_zero().as_vec3();
    }
    for tangent in &mut mesh.tangents {
        let direction = (matrix * tangent.truncate().as_dvec3()).normalize_or_zero().as_vec3();
        *tangent = direction.extend(tangent.w * matrix.determinant().signum() as f32);
    }
    if matrix.determinant() < 0.0 {
        mesh.triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
    }
    mesh
}

/// Scales a point light's radius and half-distance by the mean scale factor, so that a scaled scene looks the same.
pub(super) fn transform_light(mut light: Lamp, transform: Affine3A) -> Lamp {
    let scale = (0..3).map(|axis| transform.matrix3.col(axis).length()).sum::<f32>() / 3.0;
    light.emitter = light.emitter.transformed(transform);
    if !matches!(light.emitter, Emitter::Directional { .. }) {
        light.radius *= scale;
    }
    if let Emitter::Point { falloff: Falloff::Exponential(half_distance), .. } = &mut light.emitter {
        *half_distance *= scale;
    }
    light
}
