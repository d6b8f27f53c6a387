//! Commands for fog and the environment map.

use std::path::PathBuf;

use super::arguments::{ArgumentParser, SourceLocation};
use super::{CommandResult, WorldParser};
use crate::formats::{Diagnostic, read_environment_map};
use crate::scene::{Fog, LightRole};
use crate::setup::{EnvironmentLighting, rotate_environment};

/// The last `Environment` command. Only that one's map is read and prefiltered.
pub(super) struct EnvironmentRequest {
    path: PathBuf,
    location: SourceLocation,
    brightness: f32,
    rotation_degrees: f32,
}

pub(super) fn parse_fog(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    let (color, half_distance) = (arguments.parse_color()?, arguments.parse_positive("half-distance")?);
    let half_height =
        arguments.parse_optional(None, |arguments| arguments.parse_positive("half-height").map(Some))?;
    let origin = world.scene.origin.z;
    let base_height =
        arguments.parse_optional(-origin as f32, |arguments| arguments.parse_coordinate(origin))?;
    world.scene.fog = Some(Fog { color, half_distance, half_height, base_height });
    Ok(())
}

pub(super) fn parse_environment(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    let (name, location) = (arguments.parse_string()?, arguments.previous_location());
    let path = world.resolve_file("environment map", &name, &location)?;
    let brightness = arguments.parse_optional(1.0, |arguments| arguments.parse_non_negative("brightness"))?;
    let rotation_degrees = arguments.parse_optional(0.0, ArgumentParser::parse_number)?;
    world.environment = path.map(|path| EnvironmentRequest { path, location, brightness, rotation_degrees });
    world.is_linear = true;
    Ok(())
}

impl WorldParser<'_> {
    /// Must run after the colors of the lights are linear, because the map's sun becomes a light.
    pub(super) fn load_environment(&mut self) -> CommandResult {
        let Some(EnvironmentRequest { path, location, brightness, rotation_degrees }) =
            self.environment.take()
        else {
            return Ok(());
        };
        if self.scene.animation.sky.is_some() {
            let error =
                Diagnostic::error("the scene has both World.Environment and World.Sky, expected at most one");
            return Err(location.attach_span(error));
        }
        let map = read_environment_map(self.loader, &path).map_err(|error| location.attach_span(error))?;
        EnvironmentLighting::new(map).apply_to_scene(&mut self.scene);
        self.scene.environment_intensity = brightness;
        let suns = self.scene.lamps.iter_mut().filter(|light| light.role == LightRole::EnvironmentProxy);
        suns.for_each(|sun| sun.color *= brightness);
        rotate_environment(&mut self.scene, rotation_degrees);
        Ok(())
    }
}
