//! Player movement: walking with collision, and free flight.

use glam::{DVec2, DVec3, IVec2, Vec2};

use super::collision::{find_nearest_free_position, move_and_slide, push_out_of_sprite};
use super::{EYE_HEIGHT, Maze, Pose};
use crate::first_person::{MAX_PITCH, PlayerInput, WALKING_SPEED};

const MIN_FLIGHT_HEIGHT: f64 = 0.05;
/// The maximum distance outside the grid in flight, in cells.
const FLIGHT_MARGIN: f64 = 8.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Player {
    /// `z` is the eye height. At large coordinates, `f32` would round one tick's displacement to zero.
    eye_position: DVec3,
    /// Before scaling by the eye height, which applies above a height of 1.
    velocity: DVec3,
    heading: f32,
    pitch: f32,
    is_flying: bool,
}

impl Player {
    pub(crate) fn new_flying(pose: Pose) -> Self {
        let eye_position = pose.position.extend(pose.height).as_dvec3();
        let mut player =
            Self { eye_position, velocity: DVec3::ZERO, heading: 0.0, pitch: 0.0, is_flying: true };
        player.rotate_view(Vec2::new(pose.heading, pose.pitch));
        player
    }

    /// Creates a player at the free position nearest to `pose`, or a flying player if there is none.
    pub(crate) fn new_standing(maze: &Maze, pose: Pose) -> Self {
        let mut player = Self::new_flying(pose);
        player.stop_flying(maze);
        player
    }

    pub(crate) fn pose(&self) -> Pose {
        let Self { eye_position, heading, pitch, .. } = *self;
        Pose { position: eye_position.truncate().as_vec2(), heading, pitch, height: eye_position.z as f32 }
    }

    pub(crate) fn position(&self) -> DVec2 {
        self.eye_position.truncate()
    }

    pub(crate) fn cell(&self) -> IVec2 {
        self.position().floor().as_ivec2()
    }

    pub(crate) fn forward(&self) -> DVec2 {
        DVec2::from_angle(f64::from(self.heading).to_radians())
    }

    pub(crate) fn is_flying(&self) -> bool {
        self.is_flying
    }

    pub(crate) fn is_moving(&self) -> bool {
        self.velocity != DVec3::ZERO || !self.is_flying && self.eye_position.z != f64::from(EYE_HEIGHT)
    }

    /// Adds `degrees.x` to the heading and `degrees.y` to the pitch.
    pub(crate) fn rotate_view(&mut self, degrees: Vec2) {
        self.heading = (self.heading + degrees.x).rem_euclid(360.0);
        self.pitch = (self.pitch + degrees.y).clamp(-MAX_PITCH, MAX_PITCH);
    }

    pub(crate) fn start_flying(&mut self) {
        self.is_flying = true;
    }

    /// Lands at the nearest free position. The player keeps flying if every cell is solid.
    pub(crate) fn stop_flying(&mut self, maze: &Maze) {
        let free_position = find_nearest_free_position(&maze.grid, self.position())
            .map(|position| push_out_of_sprite(maze, position, self.forward()));
        self.is_flying = free_position.is_none();
        self.eye_position =
            free_position.map_or(self.eye_position, |position| position.extend(self.eye_position.z));
    }

    /// Returns the horizontal direction that `input` requests, with a length of at most 1.
    pub(super) fn compute_move_direction(&self, input: &PlayerInput) -> DVec2 {
        input.compute_move_direction(self.forward(), self.forward().perp())
    }

    pub(super) fn apply_input(&mut self, maze: &Maze, input: &PlayerInput, seconds: f64) {
        self.rotate_view(input.compute_rotation(seconds));
        self.velocity = input.compute_velocity(
            self.velocity,
            self.compute_move_direction(input),
            self.is_flying,
            seconds,
        );
        // Speed scales with height, so that apparent ground speed is constant and large mazes are crossed
        // quickly.
        let scale = seconds * self.eye_position.z.max(1.0);
        self.eye_position = if self.is_flying {
            let size = maze.grid.size().as_dvec2();
            let max_position = (size + FLIGHT_MARGIN).extend(size.max_element() + FLIGHT_MARGIN);
            (self.eye_position + self.velocity * scale)
                .clamp(DVec2::splat(-FLIGHT_MARGIN).extend(MIN_FLIGHT_HEIGHT), max_position)
        } else {
            let (height, max_height_change) = (self.eye_position.z, 4.0 * WALKING_SPEED * scale);
            move_and_slide(maze, self.position(), self.velocity.truncate() * seconds)
                .extend(f64::from(EYE_HEIGHT).clamp(height - max_height_change, height + max_height_change))
        };
    }
}
