//! Converts cameras and punctual lights in node space: at the origin, facing -z.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4, PI};

use glam::{Affine3A, Vec3};

use super::pointers::AnimatedObject;
use super::schema;
use crate::formats::Diagnostic;
use crate::formats::model::{Result, ensure};
use crate::scene::{Camera, ClipPlanes, Driver, Emitter, Falloff, Lamp, LightRole, Projection, SpotCone};

/// `distance` is measured from the eye to `look_at`, the orbit pivot.
pub(crate) fn convert_camera(source: &schema::Camera, distance: f32) -> Result<Camera> {
    let (projection, parameters) = match (&source.perspective, &source.orthographic) {
        (Some(parameters), _) if parameters.yfov > 0.0 => {
            (Projection::Perspective { fov: parameters.yfov.to_degrees().min(179.0) }, parameters)
        }
        (_, Some(parameters)) if (2.0 * parameters.ymag).is_normal() => {
            (Projection::Orthographic { height: 2.0 * parameters.ymag.abs() }, parameters)
        }
        _ => return Err(Diagnostic::error("the camera has neither a positive yfov nor a nonzero ymag")),
    };
    let near = Some(parameters.znear).filter(|near| (0.0..f32::MAX).contains(near)).unwrap_or(0.0);
    // Some exporters write a zfar of 0 for an infinite projection.
    let far = parameters.zfar.filter(|&far| far > near).map_or(f32::MAX, |far| far.min(f32::MAX));
    let clip_planes = ClipPlanes { near, far };
    Ok(Camera { look_at: Vec3::NEG_Z * distance, up: Vec3::Y, projection, clip_planes, ..Camera::default() })
}

pub(crate) fn convert_light(source: &schema::Light, name: String) -> Result<Lamp> {
    let create_point_emitter = |spot_cone| {
        let range = source.range.filter(|range| *range > 0.0 && range.is_finite());
        Emitter::Point { position: Vec3::ZERO, falloff: Falloff::InverseSquare, range, spot_cone }
    };
    let outer_angle = source.spot.outer_cone_angle.unwrap_or(FRAC_PI_4).clamp(0.0, FRAC_PI_2);
    let inner_angle = source.spot.inner_cone_angle.clamp(0.0, outer_angle);
    let emitter = match source.r#type.as_str() {
        "directional" => Emitter::Directional { to_light: Vec3::Z },
        "point" => create_point_emitter(None),
        "spot" => create_point_emitter(Some(SpotCone { direction: Vec3::NEG_Z, inner_angle, outer_angle })),
        unknown => {
            let message = format!("the light type is \"{unknown}\", expected directional, point or spot");
            return Err(Diagnostic::error(message));
        }
    };
    // A white Lambertian surface has radiance 1 under an illuminance of pi lux.
    let color = source.color.unwrap_or(Vec3::ONE) * source.intensity.unwrap_or(1.0) / PI;
    ensure(color.is_finite(), || {
        format!("the light's color times intensity is {color}, expected finite values")
    })?;
    Ok(Lamp { name, color: color.max(Vec3::ZERO), emitter, radius: 0.0, role: LightRole::Scene })
}

pub(crate) fn create_camera_driver(object: &AnimatedObject, distance: f32) -> Driver<Camera> {
    let object = object.clone();
    Driver::new(move |parameters| {
        convert_camera(&object.apply_values(object.iter_values(parameters))?, distance).ok()
    })
}

/// Without `object` the driver returns `light`, whose color a rig needs to restore after hiding it.
pub(crate) fn create_light_driver(
    light: &Lamp,
    object: Option<&AnimatedObject>,
    joint_from_node: Affine3A,
) -> Driver<Lamp> {
    let (light, object) = (light.clone(), object.cloned());
    Driver::new(move |parameters| {
        let light = match &object {
            Some(object) => {
                convert_light(&object.apply_values(object.iter_values(parameters))?, String::new()).ok()?
            }
            None => light.clone(),
        };
        Some(Lamp { emitter: light.emitter.transformed(joint_from_node), ..light })
    })
}
