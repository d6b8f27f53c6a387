//! Commands for lights, exposure and ambient occlusion.

use super::arguments::ArgumentParser;
use super::{CommandResult, WorldParser};
use crate::scene::{Bounds, Falloff, Lamp, Scene, Surface};

pub(super) fn parse_exposure(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    let stops = arguments.parse_number_in_range("stops", -30.0..=30.0)?;
    (world.exposure, world.is_linear) = (stops.exp2(), true);
    Ok(())
}

pub(super) fn parse_occlusion(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    (world.scene.occlusion_distance, world.is_linear) = (arguments.parse_non_negative("distance")?, true);
    Ok(())
}

pub(super) fn parse_lamp(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    let (position, color) = (arguments.parse_point()?, arguments.parse_color()?);
    // A distant light must not prevent recentering.
    arguments.point_bounds = Bounds::EMPTY;
    let half_distance =
        arguments.parse_checked_number("half-distance", "a value above 0", |distance| distance > 0.0)?;
    let radius = arguments.parse_optional(0.0, |arguments| arguments.parse_non_negative("radius"))?;
    let light = Lamp::point(world.format_label(), position, color, Falloff::Exponential(half_distance));
    world.add_light(Lamp { radius, ..light });
    Ok(())
}

pub(super) fn parse_sun(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    let (direction, color) = (arguments.parse_direction()?, arguments.parse_color()?);
    let angular_diameter = arguments
        .parse_optional(0.0, |arguments| arguments.parse_number_in_range("diameter-degrees", 0.0..=90.0))?;
    let light = Lamp::sun(world.format_label(), direction, color);
    world.add_light(Lamp { radius: angular_diameter.to_radians() / 2.0, ..light });
    Ok(())
}

/// Whether anything illuminates `scene` with the integrator that it selects.
pub(super) fn has_light(scene: &Scene) -> bool {
    let has_emission = (scene.materials.iter())
        .any(|material| matches!(&material.surface, Surface::MetallicRoughness(pbr) if pbr.emission.max_element() > 0.0));
    !scene.lamps.is_empty()
        || scene.ambient.max_element() > 0.0
        || scene.environment.is_some()
        || scene.prefers_path_tracing && (has_emission || scene.background.max_element() > 0.0)
}
