//! The commands for boxes, planes and surfaces of revolution.

use glam::{Vec2, Vec3};

use super::arguments::ArgumentParser;
use super::emitter_meshes::tessellate_shape;
use super::{CommandResult, WorldParser, shapes};
use crate::formats::limits;
use crate::geometry::emitters::get_emission;
use crate::scene::{Bounds, Cone, Cuboid, Lathe, Plane, Shape};

pub(super) fn parse_box(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    let Bounds { min, max } = Bounds::from_iter([arguments.parse_point()?, arguments.parse_point()?]);
    if min.cmpeq(max).any() {
        return Err(arguments.build_value_error("max", "a point that differs from min on every axis"));
    }
    let radius = arguments.parse_optional(0.0, |arguments| arguments.parse_non_negative("edge-radius"))?;
    let edge_radius = radius.min((max - min).min_element() / 2.0);
    add_exact_shape(world, Shape::Cuboid(Cuboid { min, max, edge_radius }), arguments)
}

pub(super) fn parse_plane(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    // The point may be anywhere on the plane, so it does not affect recentering.
    let point_bounds = arguments.point_bounds;
    let plane = Plane { point: arguments.parse_point()?, normal: arguments.parse_direction()? };
    arguments.point_bounds = point_bounds;
    world.add_shape(Shape::Plane(plane), arguments)
}

pub(super) fn parse_disc(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    let (center, normal) = (arguments.parse_point()?, arguments.parse_direction()?);
    let radius = arguments.parse_positive("radius")?;
    let expected = format!("a value of at least 0 and below radius ({radius})");
    let hole_radius = arguments.parse_optional(0.0, |arguments| {
        arguments.parse_checked_number("hole-radius", &expected, |value| (0.0..radius).contains(&value))
    })?;
    add_exact_shape(world, Lathe::from_disc(center, normal, radius, hole_radius).into(), arguments)
}

pub(super) fn parse_capped_cone(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    let cone = shapes::parse_cone_parameters(arguments)?;
    add_exact_shape(world, Lathe::from_cone(&cone).into(), arguments)
}

/// Parses the radius of `Cylinder <bottom> <top> radius`.
pub(super) fn parse_round_cylinder(
    world: &mut WorldParser,
    arguments: &mut ArgumentParser,
    [base, apex]: [Vec3; 2],
) -> CommandResult {
    if apex == base {
        return Err(arguments.build_value_error("top", "a point other than the bottom"));
    }
    let radius = arguments.parse_positive("radius")?;
    let cone = Cone { base, base_radius: radius, apex, apex_radius: radius };
    add_exact_shape(world, Lathe::from_cone(&cone).into(), arguments)
}

pub(super) fn parse_lathe(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    let (base, mut profile) = (arguments.parse_point()?, Vec::new());
    let is_smooth = arguments.is_at_identifier() && arguments.parse_keyword(&[("smooth", true)])?;
    while profile.len() < 2 || arguments.is_at_number() {
        profile.push(Vec2::new(arguments.parse_non_negative("radius")?, arguments.parse_length()?));
        limits::POLYGON_VERTICES.check(profile.len()).map_err(|error| arguments.attach_span(error))?;
    }
    let lathe = if is_smooth { Lathe::from_spline } else { Lathe::new }(base, Vec3::Z, &profile);
    if lathe.is_empty() {
        return Err(arguments.build_error("the profile has zero area, expected distinct points off the axis"));
    }
    add_exact_shape(world, lathe.into(), arguments)
}

/// An emissive shape outside a solid becomes a mesh, whose area the path integrator can sample as a light.
fn add_exact_shape(world: &mut WorldParser, shape: Shape, arguments: &ArgumentParser) -> CommandResult {
    let material = world.get_or_add_material();
    let is_light =
        get_emission(&world.scene.materials[material]).0 != Vec3::ZERO && !world.group.solids.is_open();
    world.add_shape(if is_light { tessellate_shape(shape) } else { shape }, arguments)
}
