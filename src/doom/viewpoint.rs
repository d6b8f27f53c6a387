//! The player's view, and the conversion from map units to scene coordinates.

use glam::{DVec2, DVec3, Vec3};

use super::Map;
use crate::scene::{Camera, Projection};

/// The factor from a height in map units to a scene's z. Doom's 320x200 pixels are displayed at 4:3.
pub const HEIGHT_SCALE: f64 = 1.2;

/// A first-person view.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Viewpoint {
    /// In map units.
    pub eye: DVec3,
    /// In degrees, counterclockwise from east.
    pub heading: f64,
    /// In degrees above the horizon, and below 90. It shears the view, so vertical lines stay vertical.
    pub pitch: f64,
}

impl Viewpoint {
    /// The height of the player's eye above the floor.
    pub const EYE_HEIGHT: f64 = 41.0;
    /// The vertical field of view, in degrees, of a 4:3 image that is 90 degrees wide.
    pub const DEFAULT_FOV: f32 = 73.739_8;

    /// Creates the view from the player's start.
    pub fn from_start(map: &Map) -> Self {
        let (position, heading) = map.player_start();
        let floor_height = map.sectors[map.find_sector(position)].floor_height;
        Self { eye: position.extend(floor_height + Self::EYE_HEIGHT), heading, pitch: 0.0 }
    }

    /// Creates the view along the axis of `camera`, which is in scene coordinates.
    pub fn from_camera(camera: &Camera) -> Self {
        let (eye, direction) = (camera.eye.as_dvec3(), (camera.look_at - camera.eye).as_dvec3());
        Self {
            eye: eye.with_z(eye.z / HEIGHT_SCALE),
            heading: direction.truncate().to_angle().to_degrees(),
            pitch: direction.z.atan2(direction.truncate().length()).to_degrees(),
        }
    }

    /// Converts to scene coordinates. `fov` is the vertical field of view in degrees.
    pub fn to_camera(self, fov: f32) -> Camera {
        /// Large enough that rounding `look_at` does not rotate the camera.
        const LOOK_AT_DISTANCE: f64 = 256.0;
        let forward = DVec2::from_angle(self.heading.to_radians()).extend(0.0);
        Camera {
            eye: to_scene_position(self.eye),
            look_at: to_scene_position(self.eye + forward * LOOK_AT_DISTANCE),
            projection: Projection::Perspective { fov },
            shear: self.pitch.to_radians().tan() as f32,
            ..Camera::default()
        }
    }
}

pub(super) fn to_scene_position(position: DVec3) -> Vec3 {
    position.with_z(position.z * HEIGHT_SCALE).as_vec3()
}
