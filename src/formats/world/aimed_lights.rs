//! Commands for lights that are aimed at a target: spot lights and rectangular area lights.

use std::f32::consts::FRAC_2_PI;

use glam::{Vec2, Vec3};

use super::arguments::ArgumentParser;
use super::{CommandResult, WorldParser};
use crate::formats::Diagnostic;
use crate::scene::{
    Bounds, Emitter, Falloff, Lamp, LightRole, Material, Mesh, MetallicRoughness, Specular, SpotCone,
    linear_from_srgb,
};

/// The default ratio of a spot light's inner angle to its cone's.
const DEFAULT_INNER_FRACTION: f32 = 0.7;

/// Returns the light's position, and the unit direction and the distance to its target.
fn parse_aim(arguments: &mut ArgumentParser) -> Result<(Vec3, Vec3, f32), Diagnostic> {
    let (position, target) = (arguments.parse_point()?, arguments.parse_point()?);
    // A distant light must not prevent recentering.
    arguments.point_bounds = Bounds::EMPTY;
    let direction = (target - position).try_normalize();
    let direction =
        direction.ok_or_else(|| arguments.build_value_error("target", "a point other than the light's"))?;
    Ok((position, direction, position.distance(target)))
}

pub(super) fn parse_spot(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    let ((position, direction, _), color) = (parse_aim(arguments)?, arguments.parse_color()?);
    let falloff = Falloff::Exponential(arguments.parse_positive("half-distance")?);
    let cone = arguments.parse_checked_number("cone-degrees", "a value above 0 and at most 180", |cone| {
        cone > 0.0 && cone <= 180.0
    })?;
    let inner = arguments.parse_optional(DEFAULT_INNER_FRACTION * cone, |arguments| {
        arguments.parse_number_in_range("inner-degrees", 0.0..=cone)
    })?;
    let radius = arguments.parse_optional(0.0, |arguments| arguments.parse_non_negative("radius"))?;
    let [inner_angle, outer_angle] = [inner, cone].map(|degrees| degrees.to_radians() / 2.0);
    let spot_cone = Some(SpotCone { direction, inner_angle, outer_angle });
    let emitter = Emitter::Point { position, falloff, range: None, spot_cone };
    world.add_light(Lamp { name: world.format_label(), color, emitter, radius, role: LightRole::Scene });
    Ok(())
}

/// Adds an emissive rectangle, and the proxy light with which the Whitted integrator samples it.
pub(super) fn parse_area_light(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    let (center, normal, distance) = parse_aim(arguments)?;
    let half_size = Vec2::new(arguments.parse_positive("width")?, arguments.parse_positive("height")?) / 2.0;
    let color = linear_from_srgb(arguments.parse_color()?);
    let brightness = arguments.parse_optional(1.0, |arguments| arguments.parse_non_negative("brightness"))?;
    let radiance = color * brightness / compute_form_factor(half_size / distance);
    if !radiance.is_finite() {
        return Err(arguments.build_error("the light is too small for its distance and brightness"));
    }
    let right = Vec3::Z.cross(normal).normalize_or(Vec3::X);
    let half_edges @ [right, up] = [right * half_size.x, normal.cross(right) * half_size.y];
    let mut mesh = Mesh {
        positions: [-right - up, right - up, right + up, up - right].map(|corner| center + corner).into(),
        ..Mesh::default()
    };
    mesh.add_polygon(&[0, 1, 2, 3]);
    let specular = Specular { factor: 0.0, ..Specular::default() };
    let surface = MetallicRoughness { emission: radiance, specular, ..MetallicRoughness::default() };
    let material = world.scene.add_material(Material {
        double_sided: false,
        casts_shadow: false,
        ..Material::new(world.format_label(), Vec3::ZERO, surface)
    });
    world.add_transformed_shape(mesh.into(), material, world.group.compute_transform(), arguments)?;
    let light = Lamp::rectangle(world.format_label(), center, half_edges, radiance);
    world.add_light(Lamp { role: LightRole::EmissionProxy, ..light });
    world.is_linear = true;
    Ok(())
}

/// The irradiance, divided by pi, on the axis of a rectangle of radiance 1 at distance 1.
fn compute_form_factor(half_size: Vec2) -> f32 {
    let compute_term = |a: f32, b: f32| a / a.hypot(1.0) * (b / a.hypot(1.0)).atan();
    FRAC_2_PI * (compute_term(half_size.x, half_size.y) + compute_term(half_size.y, half_size.x))
}
