//! What the player of a maze and of a Doom map share: the input of a tick, turning, and acceleration.

use glam::{DVec2, DVec3, Vec2};

/// In wall heights per second.
pub(crate) const WALKING_SPEED: f64 = 2.6;
const RUNNING_FACTOR: f64 = 1.9;
/// In wall heights per second squared: running speed is reached in 0.1 s.
const ACCELERATION: f64 = 10.0 * WALKING_SPEED * RUNNING_FACTOR;
/// In degrees per second.
const TURNING_SPEED: f32 = 135.0;
/// In degrees. Pitch shears the image, and the distortion is excessive beyond this angle.
pub(crate) const MAX_PITCH: f32 = 60.0;

/// The input for one tick. Each axis ranges from -1 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PlayerInput {
    /// Positive along the heading.
    pub forward: f32,
    /// Positive to the right of the heading.
    pub right: f32,
    /// Ignored unless flying.
    pub up: f32,
    /// The yaw rate, positive to the right.
    pub turn: f32,
    /// The pitch rate, positive upward.
    pub tilt: f32,
    /// Moves and turns faster.
    pub is_running: bool,
}

impl PlayerInput {
    /// Whether no axis is deflected.
    pub(crate) fn is_neutral(&self) -> bool {
        Self { is_running: false, ..*self } == Self::default()
    }

    fn speed_factor(&self) -> f64 {
        if self.is_running { RUNNING_FACTOR } else { 1.0 }
    }

    /// Returns the rotation after `seconds`, in degrees (+x right, +y up).
    pub(crate) fn compute_rotation(&self, seconds: f64) -> Vec2 {
        Vec2::new(self.turn, self.tilt / 2.0)
            * (TURNING_SPEED * (self.speed_factor().sqrt() * seconds) as f32)
    }

    /// Returns the requested horizontal direction, with a length of at most 1, given the player's unit axes.
    pub(crate) fn compute_move_direction(&self, forward: DVec2, right: DVec2) -> DVec2 {
        let axes = Vec2::new(self.forward, self.right).as_dvec2().clamp_length_max(1.0);
        forward * axes.x + right * axes.y
    }

    /// Returns `velocity`, in wall heights per second, after accelerating for `seconds` along `direction`, which
    /// is a result of [`Self::compute_move_direction`].
    pub(crate) fn compute_velocity(
        &self,
        velocity: DVec3,
        direction: DVec2,
        is_flying: bool,
        seconds: f64,
    ) -> DVec3 {
        let vertical_input = if is_flying { f64::from(self.up) / 2.0 } else { 0.0 };
        let target_velocity = direction.extend(vertical_input) * WALKING_SPEED * self.speed_factor();
        velocity.move_towards(target_velocity, ACCELERATION * seconds)
    }
}
