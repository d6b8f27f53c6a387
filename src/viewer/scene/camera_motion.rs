//! Camera operations: orbit, rotate, pan, move, zoom and framing.

use std::f64::consts::PI;

use glam::{DQuat, DVec3, Vec2, Vec3};

use crate::scene::{Bounds, Camera, Projection};

/// The minimum angle in radians between the view direction and the up axis, where left and right would swap.
const POLE_MARGIN: f64 = 0.01;

/// Rotates the camera around `look_at`. `angles` is in radians; +x is a drag to the right and +y a drag down.
pub(crate) fn orbit_camera(camera: &mut Camera, angles: Vec2) {
    if angles == Vec2::ZERO {
        return;
    }
    let eye_offset = camera.eye.as_dvec3() - camera.look_at.as_dvec3();
    camera.eye = (camera.look_at.as_dvec3() + compute_rotation(camera, angles) * eye_offset).as_vec3();
}

/// Rotates the camera around `eye`. `angles` is in radians; +x is right and +y is down.
pub(crate) fn rotate_camera(camera: &mut Camera, angles: Vec2) {
    if angles == Vec2::ZERO {
        return;
    }
    let target_offset = camera.look_at.as_dvec3() - camera.eye.as_dvec3();
    camera.look_at = (camera.eye.as_dvec3() + compute_rotation(camera, angles) * target_offset).as_vec3();
}

fn compute_rotation(camera: &Camera, angles: Vec2) -> DQuat {
    let [right, camera_up, forward] = camera.compute_basis();
    let up = camera.up.as_dvec3().normalize_or(camera_up);
    let polar_angle = forward.angle_between(up);
    let pitch = (polar_angle + f64::from(angles.y)).clamp(POLE_MARGIN, PI - POLE_MARGIN) - polar_angle;
    DQuat::from_axis_angle(up, -f64::from(angles.x)) * DQuat::from_axis_angle(right, -pitch)
}

/// Translates the camera so that `look_at` follows `drag`, which is in image heights.
pub(crate) fn pan_camera(camera: &mut Camera, drag: Vec2) {
    let [right, up, _] = camera.compute_basis();
    let offset =
        (up * f64::from(drag.y) - right * f64::from(drag.x)) * f64::from(compute_view_height(camera));
    translate_camera(camera, offset);
}

/// Translates the camera by `step` along its right vector, up axis and view direction, in scene units.
pub(crate) fn move_camera(camera: &mut Camera, step: Vec3) {
    let [right, up, forward] = camera.compute_basis();
    let step = step.as_dvec3();
    translate_camera(
        camera,
        right * step.x + camera.up.as_dvec3().normalize_or(up) * step.y + forward * step.z,
    );
}

/// Magnifies the view at `look_at` by `factor`, within the precision of `f32`.
pub(crate) fn zoom_camera(camera: &mut Camera, factor: f32) {
    let min_length = (camera.look_at.abs().max_element() * 1e-4).max(1e-9);
    let scale_length = |length: f32| (length / factor).clamp(min_length.min(length), 1e12_f32.max(length));
    match &mut camera.projection {
        Projection::Orthographic { height } => *height = scale_length(*height),
        Projection::Perspective { .. } if factor == 1.0 => {}
        Projection::Perspective { .. } => {
            set_target_and_distance(camera, camera.look_at, scale_length(compute_target_distance(camera)))
        }
    }
}

/// Makes `point` the image center and orbit pivot, without rotating the camera.
pub(crate) fn recenter_camera(camera: &mut Camera, point: Vec3) {
    let depth = (point - camera.eye).dot(camera.compute_basis()[2].as_vec3());
    set_target_and_distance(camera, point, if depth > 0.0 { depth } else { compute_target_distance(camera) });
}

/// Moves the camera around `look_at`, to the side of the unit vector `direction`.
pub(crate) fn view_from_direction(camera: &mut Camera, direction: Vec3, up: Vec3) {
    *camera = Camera {
        eye: camera.look_at + direction * compute_target_distance(camera),
        up,
        shear: 0.0,
        ..*camera
    };
}

/// Frames `bounds` without rotating the camera. `aspect_ratio` is width / height.
pub(crate) fn fit_camera_to_bounds(camera: &mut Camera, bounds: Bounds, aspect_ratio: f32) {
    const MARGIN: f32 = 1.05;
    let radius = bounds.size().length() / 2.0 * MARGIN;
    if bounds.is_empty() || !radius.is_normal() {
        return;
    }
    let fov_scale = aspect_ratio.min(1.0);
    let distance = match &mut camera.projection {
        Projection::Perspective { fov } => radius / ((fov.to_radians() / 2.0).tan() * fov_scale).atan().sin(),
        Projection::Orthographic { height } => {
            *height = 2.0 * radius / fov_scale;
            2.0 * radius
        }
    };
    set_target_and_distance(camera, bounds.center(), distance);
}

/// Switches between perspective and orthographic projection, preserving the view height at `look_at`.
pub(crate) fn toggle_projection(camera: &mut Camera, scene_projection: Projection) {
    let height = compute_view_height(camera).max(f32::MIN_POSITIVE);
    camera.projection = match (camera.projection, scene_projection) {
        (Projection::Perspective { .. }, _) => Projection::Orthographic { height },
        (_, Projection::Perspective { .. }) => scene_projection,
        _ => Camera::default().projection,
    };
    zoom_camera(camera, compute_view_height(camera) / height);
}

/// Returns the height of the view at `look_at`, in scene units.
pub(crate) fn compute_view_height(camera: &Camera) -> f32 {
    match camera.projection {
        Projection::Perspective { fov } => {
            2.0 * compute_target_distance(camera) * (fov.to_radians() / 2.0).tan()
        }
        Projection::Orthographic { height } => height,
    }
}

fn compute_target_distance(camera: &Camera) -> f32 {
    camera.eye.as_dvec3().distance(camera.look_at.as_dvec3()) as f32
}

fn set_target_and_distance(camera: &mut Camera, target: Vec3, distance: f32) {
    camera.eye = (target.as_dvec3() - camera.compute_basis()[2] * f64::from(distance)).as_vec3();
    camera.look_at = target;
}

fn translate_camera(camera: &mut Camera, offset: DVec3) {
    for point in [&mut camera.eye, &mut camera.look_at] {
        *point = (point.as_dvec3() + offset).as_vec3();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_camera() -> Camera {
        Camera { eye: Vec3::new(3.0, -8.0, 4.0), look_at: Vec3::new(1.0, 2.0, 0.5), ..Camera::default() }
    }

    /// Returns the position of `point` in image heights from the center; +x is right and +y is down.
    fn project_point(camera: &Camera, point: Vec3) -> Vec2 {
        let [right, up, forward] = camera.compute_basis().map(|axis| axis.as_vec3().dot(point - camera.eye));
        Vec2::new(right, -up)
            / match camera.projection {
                Projection::Perspective { fov } => 2.0 * forward * (fov.to_radians() / 2.0).tan(),
                Projection::Orthographic { height } => height,
            }
    }

    #[test]
    fn orbit_preserves_distance_and_does_not_cross_poles() {
        let (mut camera, mut rng) = (create_camera(), fastrand::Rng::with_seed(1));
        let distance = camera.eye.distance(camera.look_at);
        for _ in 0..2000 {
            let right = camera.compute_basis()[0];
            orbit_camera(&mut camera, Vec2::new(0.0, 6.0 * rng.f32() - 3.0));
            assert!(camera.compute_basis()[0].dot(right) > 0.999, "{camera:?}");
            orbit_camera(&mut camera, Vec2::new(rng.f32(), 0.0));
            assert!((camera.eye.distance(camera.look_at) / distance - 1.0).abs() < 1e-3);
        }
    }

    #[test]
    fn orbit_handles_view_direction_parallel_to_up_axis() {
        let mut camera = Camera { eye: Vec3::Z, look_at: Vec3::ZERO, ..Camera::default() };
        orbit_camera(&mut camera, Vec2::new(0.0, -0.5));
        assert!((camera.eye.z - 0.5_f32.cos()).abs() < 1e-4, "{camera:?}");
    }

    #[test]
    fn pan_moves_target_by_drag_offset() {
        for projection in [Projection::Perspective { fov: 35.0 }, Projection::Orthographic { height: 7.0 }] {
            let mut camera = Camera { projection, ..create_camera() };
            let (point, drag) = (camera.look_at, Vec2::new(0.3, -0.1));
            pan_camera(&mut camera, drag);
            assert!(project_point(&camera, point).abs_diff_eq(drag, 1e-5));
        }
    }

    #[test]
    fn extreme_zoom_preserves_direction_and_is_reversible() {
        for factor in [2.0, 0.5] {
            let mut camera = create_camera();
            let forward = camera.compute_basis()[2];
            (0..500).for_each(|_| zoom_camera(&mut camera, factor));
            assert!(camera.compute_basis()[2].dot(forward) > 0.99, "{camera:?}");
            let view_height = compute_view_height(&camera);
            zoom_camera(&mut camera, 1.0 / factor);
            assert!((compute_view_height(&camera) / view_height / factor - 1.0).abs() < 0.01);
        }
    }

    #[test]
    fn framed_bounds_fit_viewport_at_any_scale_and_aspect_ratio() {
        for (scale, aspect_ratio) in [(1e-3, 1.8), (1.0, 0.4), (1e4, 1.0)] {
            let (mut camera, bounds) = (
                create_camera(),
                Bounds::from_center_half_size(Vec3::splat(5.0 * scale), Vec3::new(3.0, 1.0, 2.0) * scale),
            );
            fit_camera_to_bounds(&mut camera, bounds, aspect_ratio);
            let get_corner =
                |bits: u32| Vec3::select([1, 2, 4].map(|bit| bits & bit != 0).into(), bounds.min, bounds.max);
            let compute_extent = |bits| {
                (project_point(&camera, get_corner(bits)).abs() / Vec2::new(aspect_ratio, 1.0)).max_element()
            };
            let max_extent = (0..8).map(compute_extent).fold(0.0, f32::max);
            assert!((0.25..0.5).contains(&max_extent), "{max_extent} at scale {scale}");
        }
    }

    #[test]
    fn switching_projection_preserves_view_height_at_target() {
        let (mut camera, original_projection) = (create_camera(), create_camera().projection);
        let view_height = compute_view_height(&camera);
        toggle_projection(&mut camera, original_projection);
        zoom_camera(&mut camera, 2.0);
        toggle_projection(&mut camera, original_projection);
        assert_eq!(camera.projection, original_projection);
        assert!((compute_view_height(&camera) / view_height - 0.5).abs() < 1e-5);
    }
}
