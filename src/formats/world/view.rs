//! Commands for the camera, the image size and the ray depth.

use glam::Vec3;

use super::arguments::ArgumentParser;
use super::{CommandResult, WorldParser};
use crate::formats::{Diagnostic, limits};
use crate::scene::{Bounds, Lens, MAX_DEPTH, Projection};

pub(super) fn parse_view(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    let size =
        [arguments.parse_integer("width", 1..=u32::MAX)?, arguments.parse_integer("height", 1..=u32::MAX)?];
    world.scene.size = Some(size);
    limits::check_image_size(size).map_err(|error| arguments.attach_span(error))
}

pub(super) fn parse_observer(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    world.scene.camera.eye = parse_camera_point(world, arguments)?;
    Ok(())
}

pub(super) fn parse_look_at(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    world.scene.camera.look_at = parse_camera_point(world, arguments)?;
    Ok(())
}

/// The current transform does not apply to the camera.
pub(super) fn parse_camera_point(
    world: &mut WorldParser,
    arguments: &mut ArgumentParser,
) -> Result<Vec3, Diagnostic> {
    arguments.origin = world.scene.origin;
    let point = arguments.parse_point()?;
    let bounds = std::mem::replace(&mut arguments.point_bounds, Bounds::EMPTY);
    world.group.point_bounds = world.group.point_bounds.union(bounds);
    world.camera_location = Some(arguments.previous_location());
    Ok(point)
}

pub(super) fn parse_eye(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    let fov = arguments
        .parse_checked_number("fov-degrees", "a value between 0 and 180", |fov| fov > 0.0 && fov < 180.0)?;
    world.scene.camera.projection = Projection::Perspective { fov };
    Ok(())
}

pub(super) fn parse_aperture(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    let aperture = arguments.parse_number_in_range("ratio", 0.0..=1.0)?;
    let focus_point =
        arguments.is_at_bracket('<').then(|| parse_camera_point(world, arguments)).transpose()?;
    world.focus_point = focus_point.map(|point| (point, arguments.previous_location()));
    let focus_distance = match focus_point {
        None => arguments
            .parse_optional(None, |arguments| arguments.parse_positive("focus-distance").map(Some))?,
        Some(_) => None,
    };
    world.scene.lens = Some(Lens { aperture, focus_distance }).filter(|_| aperture > 0.0);
    Ok(())
}

/// Converts the focus point to a distance, once the camera is final.
pub(super) fn resolve_focus_point(world: &mut WorldParser) -> CommandResult {
    let (Some(lens), Some((point, location))) = (&mut world.scene.lens, &world.focus_point) else {
        return Ok(());
    };
    let [.., forward] = world.scene.camera.compute_basis();
    let depth = (point - world.scene.camera.eye).dot(forward.as_vec3());
    if depth <= 0.0 {
        let message = format!("the depth of focus-point is {depth}, expected a point in front of the camera");
        return Err(location.attach_span(Diagnostic::error(message)));
    }
    lens.focus_distance = Some(depth);
    Ok(())
}

pub(super) fn parse_depth(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    arguments.parse_integer("max-depth", 1..=MAX_DEPTH).map(|depth| world.scene.max_depth = Some(depth))
}

pub(super) fn parse_integrator(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    world.scene.prefers_path_tracing = arguments.parse_keyword(&[("whitted", false), ("path", true)])?;
    Ok(())
}

pub(super) fn parse_calc_mode(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    let is_fast = arguments.parse_keyword(&[("normal", false), ("fast", true), ("task", false)])?;
    let block_size =
        is_fast.then(|| arguments.parse_integer("block-size", 1..=limits::IMAGE_SIDE.max as u32));
    world.scene.first_pass_block_size = block_size.transpose()?;
    Ok(())
}
