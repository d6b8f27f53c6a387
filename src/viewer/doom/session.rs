//! A running game: converts the window's ticks to tics, and the game to a scene.

use std::sync::Arc;

use glam::Vec2;

use crate::doom::{Game, Lighting, Map, MapState, PlayerInput, SceneBuilder, TICS_PER_SECOND, Viewpoint};
use crate::scene::{Camera, Scene};
use crate::viewer::first_person::controls::IDLE_TIMEOUT;
use crate::viewer::input::TICK_SECONDS;

pub(super) struct DoomSession {
    pub game: Game,
    /// The time of the animated textures, lights and sprites, which stand still while the image is refined.
    pub animation_tic: u32,
    /// Whether they may advance although nothing else moves.
    pub allows_ambient_animation: bool,
    /// Whether the last scene differs from the one before only in `animation_tic`.
    pub is_ambient_change: bool,
    /// `None` before the first input.
    pub idle_seconds: Option<f32>,
    /// The time since the last tic, in tics. The image trails the game by the remainder of the tic.
    tic_fraction: f32,
    pub has_sprites: bool,
    scene_builder: SceneBuilder,
    cached_scene: Option<(MapState, Camera, Lighting, Arc<Scene>)>,
}

impl DoomSession {
    pub(super) fn new(map: Arc<Map>, has_sprites: bool) -> Self {
        Self {
            game: start_game(&map, has_sprites),
            animation_tic: 0,
            allows_ambient_animation: false,
            is_ambient_change: false,
            idle_seconds: None,
            tic_fraction: 0.0,
            has_sprites,
            scene_builder: SceneBuilder::new(map, has_sprites),
            cached_scene: None,
        }
    }

    pub(super) fn restart_game(&mut self) {
        (self.game, self.animation_tic) = (start_game(self.game.map(), self.has_sprites), 0);
    }

    pub(super) fn record_input(&mut self) {
        self.idle_seconds = Some(0.0);
    }

    pub(super) fn rotate_view(&mut self, degrees: Vec2) {
        self.record_input();
        self.game.rotate_view(degrees);
    }

    fn is_animating(&self) -> bool {
        self.allows_ambient_animation
            && self.idle_seconds.is_some_and(|seconds| seconds < IDLE_TIMEOUT.as_secs_f32())
    }

    pub(super) fn is_moving(&self) -> bool {
        self.is_animating() || self.game.is_moving()
    }

    /// Rotation applies at once, and the rest of `input` at the next tic.
    pub(super) fn run_tic(&mut self, input: &PlayerInput, look_angles: Vec2) {
        self.idle_seconds = self.idle_seconds.map(|seconds| seconds + TICK_SECONDS);
        if !input.is_neutral() || look_angles != Vec2::ZERO {
            self.rotate_view(look_angles + input.compute_rotation(TICK_SECONDS.into()));
        }
        self.tic_fraction += TICK_SECONDS * TICS_PER_SECOND as f32;
        if self.tic_fraction >= 1.0 {
            self.tic_fraction -= 1.0;
            let previous_player = *self.game.player();
            self.game.run_tic(&PlayerInput { turn: 0.0, tilt: 0.0, ..*input });
            let is_view_moving = *self.game.player() != previous_player || !input.is_neutral();
            self.animation_tic += u32::from(is_view_moving || self.is_animating());
        }
    }

    /// The state and the viewpoint to display.
    pub(super) fn interpolate_view(&self) -> (MapState, Viewpoint) {
        let fraction = if self.game.is_moving() { self.tic_fraction } else { 1.0 };
        let (state, viewpoint) = self.game.interpolate_tic(fraction.into());
        (MapState { tic: self.animation_tic, ..state }, viewpoint)
    }

    /// Returns the same `Arc` until something changes, so that refinement continues.
    pub(super) fn get_or_build_scene(&mut self, fov: f32, lighting: Lighting) -> Arc<Scene> {
        let (state, viewpoint) = self.interpolate_view();
        let camera = viewpoint.to_camera(fov);
        if let Some((mut cached_state, cached_camera, cached_lighting, scene)) = self.cached_scene.clone() {
            let cached_tic = std::mem::replace(&mut cached_state.tic, state.tic);
            let is_still = (&cached_state, cached_camera, cached_lighting) == (&state, camera, lighting);
            if is_still && cached_tic == state.tic {
                return scene;
            }
            self.is_ambient_change = is_still && self.is_animating();
        }
        let scene = Arc::new(self.scene_builder.build_scene(&state, camera, lighting));
        self.cached_scene = Some((state, camera, lighting, scene.clone()));
        scene
    }
}

fn start_game(map: &Arc<Map>, has_sprites: bool) -> Game {
    let mut game = Game::new(map.clone());
    if !has_sprites {
        game.remove_obstacles();
    }
    game
}
