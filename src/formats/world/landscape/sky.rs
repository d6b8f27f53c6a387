//! The `Sky`, `Day` and `Haze` commands.

use std::sync::Arc;

use glam::Vec3;

use super::effects::LOOP_DURATION;
use crate::formats::Diagnostic;
use crate::formats::world::arguments::{ArgumentParser, SourceLocation};
use crate::formats::world::{CommandResult, WorldParser};
use crate::scene::{Clouds, Lamp, LightRole, Sky};

#[derive(Default)]
pub(crate) struct Atmosphere {
    /// The direction to the sun at noon, the start hour and the cloud cover.
    sky: Option<(Vec3, f32, f32)>,
    day_duration: Option<f32>,
    /// The location of the last `Day` or `Haze` command; both require a `Sky`.
    sky_dependent_command: Option<SourceLocation>,
    /// The current `Haze` fraction.
    pub(super) haze: f32,
    /// The index and haze fraction of each material that was added with haze.
    pub(super) haze_materials: Vec<(usize, f32)>,
    pub(super) has_uv_animation: bool,
}

impl Atmosphere {
    pub(crate) fn has_sky(&self) -> bool {
        self.sky.is_some()
    }
}

pub(crate) fn parse_sky(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    let noon_direction = Some(arguments.parse_direction()?).filter(|noon_direction| noon_direction.z > 0.0);
    let noon_direction = noon_direction
        .ok_or_else(|| arguments.build_value_error("noon-direction", "a z component above 0"))?;
    let hour = arguments.parse_number_in_range("hour", Sky::SUNRISE_HOUR..=Sky::SUNSET_HOUR)?;
    let cloud_cover = arguments
        .parse_optional(0.0, |arguments| arguments.parse_number_in_range("cloud-cover", 0.0..=1.0))?;
    (world.atmosphere.sky, world.is_linear) = (Some((noon_direction, hour, cloud_cover)), true);
    Ok(())
}

pub(crate) fn parse_day(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    world.atmosphere.day_duration = Some(arguments.parse_positive("seconds")?);
    world.atmosphere.sky_dependent_command = Some(arguments.previous_location());
    Ok(())
}

pub(crate) fn parse_haze(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    world.atmosphere.haze = arguments.parse_number_in_range("fraction", 0.0..=1.0)?;
    world.atmosphere.sky_dependent_command = Some(arguments.previous_location());
    Ok(())
}

impl WorldParser<'_> {
    pub(in crate::formats::world) fn finalize_sky(&mut self) {
        let Atmosphere { sky, day_duration, sky_dependent_command, haze_materials, has_uv_animation, .. } =
            std::mem::take(&mut self.atmosphere);
        let sky = sky.map(|(noon_direction, start_hour, cloud_cover)| {
            let sky = Sky {
                noon_direction,
                start_hour,
                day_duration,
                haze_materials,
                clouds: Clouds::new(cloud_cover),
            };
            self.scene
                .lamps
                .push(Lamp { role: LightRole::Environment, ..Lamp::sun("Sun", noon_direction, Vec3::ZERO) });
            sky.apply_lighting(&mut self.scene, start_hour);
            sky
        });
        if let (None, Some(location)) = (&sky, sky_dependent_command) {
            let error =
                Diagnostic::error("World.Day and World.Haze require a sky").with_hint("add World.Sky");
            self.errors.push(location.attach_span(error));
        }
        let animation = Arc::make_mut(&mut self.scene.animation);
        animation.set_min_duration(day_duration.unwrap_or(if has_uv_animation {
            LOOP_DURATION
        } else {
            0.0
        }));
        animation.sky = sky;
    }
}
