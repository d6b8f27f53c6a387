//! The player's position and velocity. Speeds are in map units per tic.

use glam::{DVec2, DVec3, Vec2};

use super::collision::Opening;
use crate::doom::{TICS_PER_SECOND, Viewpoint};
use crate::first_person::{MAX_PITCH, PlayerInput};

pub(super) const SECONDS_PER_TIC: f64 = 1.0 / TICS_PER_SECOND as f64;
const EYE_HEIGHT: f64 = Viewpoint::EYE_HEIGHT;
/// The unit of [`PlayerInput::accelerate`], in map units.
const WALL_HEIGHT: f64 = 128.0;
/// With `FRICTION`, the speed approaches 8.3 units per tic. Running doubles it.
const WALKING_ACCELERATION: f64 = 25.0 / 32.0;
/// The fraction of the velocity that remains after a tic on the floor.
const FRICTION: f64 = 29.0 / 32.0;
const MIN_SPEED: f64 = 1.0 / 16.0;
const GRAVITY: f64 = 1.0;
/// The rate at which the eye follows the feet up a step.
const EYE_RECOVERY_SPEED: f64 = 4.0;

/// The player of a [`Game`](super::Game).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Player {
    /// The center of the player's feet.
    pub position: DVec3,
    /// In degrees, counterclockwise from east.
    pub heading: f64,
    /// In degrees above the horizon.
    pub pitch: f64,
    /// A flying player passes through everything, and activates nothing.
    pub is_flying: bool,
    pub(super) velocity: DVec3,
    /// How far the eye is below `EYE_HEIGHT` after a step up.
    eye_lag: f64,
    /// The remaining tics without acceleration after a teleport.
    pub(super) frozen_tic_count: u32,
}

impl Player {
    pub(super) fn new_standing(position: DVec3, heading: f64) -> Self {
        Self { position, heading, ..Self::default() }
    }

    /// Creates a player at rest who has `viewpoint`.
    pub(super) fn new_flying(Viewpoint { eye, heading, pitch }: Viewpoint) -> Self {
        let mut player =
            Self { pitch, is_flying: true, ..Self::new_standing(eye - DVec3::Z * EYE_HEIGHT, heading) };
        player.rotate_view(Vec2::ZERO);
        player
    }

    /// What the player sees.
    pub fn viewpoint(&self) -> Viewpoint {
        Viewpoint { eye: self.eye(), heading: self.heading, pitch: self.pitch }
    }

    pub(super) fn eye(&self) -> DVec3 {
        self.position + DVec3::Z * (EYE_HEIGHT - self.eye_lag)
    }

    pub(super) fn forward(&self) -> DVec2 {
        DVec2::from_angle(self.heading.to_radians())
    }

    pub(super) fn is_moving(&self) -> bool {
        self.velocity != DVec3::ZERO || self.eye_lag != 0.0 || self.frozen_tic_count > 0
    }

    pub(super) fn rotate_view(&mut self, degrees: Vec2) {
        self.heading = (self.heading - f64::from(degrees.x)).rem_euclid(360.0);
        self.pitch = (self.pitch + f64::from(degrees.y)).clamp((-MAX_PITCH).into(), MAX_PITCH.into());
    }

    fn compute_move_direction(&self, input: &PlayerInput) -> DVec2 {
        input.compute_move_direction(self.forward(), -self.forward().perp())
    }

    /// Applies one tic of `input` in flight.
    pub(super) fn advance_flight(&mut self, input: &PlayerInput) {
        let (scale, direction) = (WALL_HEIGHT * SECONDS_PER_TIC, self.compute_move_direction(input));
        self.velocity =
            input.compute_velocity(self.velocity / scale, direction, true, SECONDS_PER_TIC) * scale;
        self.position += self.velocity;
        (self.eye_lag, self.frozen_tic_count) = (0.0, 0);
    }

    /// Applies one tic of friction and `input` to the velocity. Neither acts in the air.
    pub(super) fn update_velocity(&mut self, input: &PlayerInput, opening: Opening) {
        self.eye_lag = (self.eye_lag - EYE_RECOVERY_SPEED).max(0.0);
        if self.frozen_tic_count > 0 {
            self.frozen_tic_count -= 1;
        } else if self.position.z <= opening.floor {
            let acceleration = WALKING_ACCELERATION * if input.is_running { 2.0 } else { 1.0 };
            let velocity = Some(self.velocity * FRICTION).filter(|velocity| velocity.length() >= MIN_SPEED);
            self.velocity = velocity.unwrap_or_default()
                + (self.compute_move_direction(input) * acceleration).extend(0.0);
        }
    }

    /// Lifts the player onto a step.
    pub(super) fn climb_to(&mut self, floor: f64) {
        let step_height = (floor - self.position.z).max(0.0);
        self.eye_lag = (self.eye_lag + step_height).min(EYE_HEIGHT * 0.75);
        self.position.z = self.position.z.max(floor);
    }

    /// Applies one tic of gravity, and keeps the player inside `opening`.
    pub(super) fn apply_gravity(&mut self, opening: Opening) {
        self.velocity.z -= GRAVITY;
        self.position.z = opening.clamp_feet(self.position.z + self.velocity.z);
        if self.position.z == opening.floor {
            self.velocity.z = 0.0;
        }
    }
}
