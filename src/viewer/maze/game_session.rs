//! A running game: its timer, explored cells, hint and results screen.

use std::sync::Arc;
use std::time::{Duration, Instant};

use egui::Context;
use glam::DVec3;

use super::hint::Hint;
use super::results_screen::ResultsScreen;
use crate::maze::{Block, EYE_HEIGHT, Event, ExploredCells, Game, Maze, Player, Pose, Viewpoint};
use crate::render::ViewOptions;
use crate::viewer::first_person::best_times::BestTime;
use crate::viewer::first_person::controls::{FLIGHT_TIP, IDLE_TIMEOUT, WALKING_TIP};
use crate::viewer::state::UiState;

pub(crate) struct GameSession {
    pub game: Game,
    pub explored: ExploredCells,
    pub hint: Option<Hint>,
    pub results_screen: Option<ResultsScreen>,
    /// Whether the player has moved in the editor, where the timer pauses.
    pub has_untimed_movement: bool,
    was_hint_used: bool,
    last_input_time: Option<Instant>,
    /// `None` while the timer is paused.
    last_timer_update: Option<Instant>,
}

impl GameSession {
    pub(crate) fn new(game: Game) -> Self {
        Self {
            game,
            explored: ExploredCells::default(),
            hint: None,
            results_screen: None,
            has_untimed_movement: false,
            was_hint_used: false,
            last_input_time: None,
            last_timer_update: None,
        }
    }

    pub(crate) fn from_pose(level: &Arc<Maze>, pose: Pose) -> Self {
        Self::new(Game::new(level.clone(), pose))
    }

    pub(crate) fn record_input(&mut self) {
        self.last_input_time = Some(Instant::now());
    }

    pub(crate) fn toggle_hint(&mut self) {
        self.hint = self.hint.is_none().then(Hint::default);
        self.was_hint_used = true;
    }

    /// Returns whether the timer is running, and schedules an update for its next full second.
    pub(crate) fn update_timer(&mut self, context: &Context, is_playing: bool) -> bool {
        let now = Instant::now();
        if let Some(last_update) = self.last_timer_update {
            self.game.advance_clock((now - last_update).min(IDLE_TIMEOUT));
        }
        let is_running = is_playing
            && self.game.is_clock_running()
            && self.last_input_time.is_some_and(|input_time| now < input_time + IDLE_TIMEOUT);
        self.last_timer_update = is_running.then_some(now);
        if is_running {
            // The extra 25 ms compensate for egui waking one frame early.
            context.request_repaint_after(Duration::from_millis(
                1025 - u64::from(self.game.elapsed().subsec_millis()),
            ));
        }
        is_running
    }

    /// Updates the explored cells and the hint, and handles game events.
    pub(crate) fn update(&mut self, level: &Arc<Maze>, viewpoint: Viewpoint, ui_state: &mut UiState) {
        self.explored.mark_visible(&self.game.maze().grid, viewpoint);
        if self.hint.as_mut().is_some_and(|hint| !hint.update_path(&ui_state.context, &self.game)) {
            self.hint = None;
            ui_state.notifications.show_toast("No exit can be reached from here");
        }
        for event in self.game.take_events() {
            match event {
                Event::KeyCollected(key) => {
                    ui_state.notifications.show_toast(format!("You found the {} key", key.name()))
                }
                Event::KeyRequired(key) => {
                    ui_state.notifications.show_toast(format!("This door needs the {} key", key.name()))
                }
                Event::Won => {
                    (self.hint, ui_state.is_mouse_captured) = (None, false);
                    let best_time = self.record_time(level, ui_state);
                    self.results_screen = Some(ResultsScreen::new(
                        &ui_state.context,
                        level,
                        &self.game,
                        self.was_hint_used,
                        best_time,
                    ));
                }
            }
        }
    }

    /// Only a run that was walked and timed all the way from the start counts.
    fn record_time(&self, level: &Arc<Maze>, ui_state: &UiState) -> BestTime {
        if self.game.has_flown() || self.has_untimed_movement || !self.is_from_start(level) {
            return BestTime::default();
        }
        let level = level.clone();
        BestTime::record_run(ui_state, self.game.elapsed(), move || {
            format!("maze {:016x}", level.compute_layout_hash())
        })
    }

    fn is_from_start(&self, level: &Maze) -> bool {
        self.game.visited_cells()[0] == Player::new_standing(level, level.start).cell()
    }

    /// Returns a context-dependent tip for the player. A locked door has none, since it shows a toast when tried.
    pub(crate) fn get_tip(&self) -> Option<String> {
        let game = &self.game;
        if game.player().is_flying() {
            let is_at_takeoff_height = game.player().pose().height == EYE_HEIGHT;
            return is_at_takeoff_height.then(|| FLIGHT_TIP.into());
        }
        if self.last_input_time.is_none() {
            return Some(format!("{WALKING_TIP}   ·   F2 edits the maze"));
        }
        let (door, _) = game.find_usable_door().filter(|(_, is_open)| !is_open)?;
        match game.maze().grid.get_tile(door)?.block {
            Block::Door { lock: Some(key), .. } if !game.keys().contains(key) => None,
            _ => Some("Space opens the door".into()),
        }
    }
}

/// If `view` sets `eye` or `look_at`, the player starts in flying mode.
pub(crate) fn create_initial_player(maze: &Maze, view: &ViewOptions) -> Player {
    let standing_pose = view.resolve_pose(maze);
    if view.eye.is_none() && view.look_at.is_none() {
        return Player::new_standing(maze, standing_pose);
    }
    let flip_y = |point: DVec3| point.with_y(-point.y).as_vec3();
    let position = view.eye.map_or(standing_pose.position.extend(standing_pose.height), flip_y);
    let (heading, pitch) = view.look_at.map_or((standing_pose.heading, 0.0), |target| {
        let direction = flip_y(target) - position;
        (
            direction.truncate().to_angle().to_degrees(),
            direction.z.atan2(direction.truncate().length()).to_degrees(),
        )
    });
    Player::new_flying(Pose { position: position.truncate(), heading, pitch, height: position.z })
}
