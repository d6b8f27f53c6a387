//! Maze mode: playing, or editing next to a live view.

mod editor;
mod game_session;
mod generator_dialog;
mod hint;
mod hud;
mod level;
mod map_icons;
mod map_view;
pub(super) mod recovery;
mod results_screen;
mod thumbnails;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use egui::{Key, Ui};
use glam::Vec2;

use super::actions::{Action, Actions};
use super::displayed_frame::Canvas;
use super::first_person::controls;
use super::first_person::hud::{draw_caption, draw_timer_and_keys};
use super::input::{Input, TICK_SECONDS};
use super::mode::{Mode, SaveDestination};
use super::state::{DocumentState, UiState, ViewerState};
use crate::first_person::PlayerInput;
use crate::formats::{Diagnostic, Document};
use crate::maze::edit::Region;
use crate::maze::{Game, GeneratorOptions, Maze, Pose, Viewpoint};
use crate::render::{Subject, ViewOptions};
use editor::{Editor, EditorRequest};
use game_session::{GameSession, create_initial_player};
use generator_dialog::GeneratorDialog;
use level::Level;
use map_view::MapRenderer;
use results_screen::ResultsChoice;

/// State that persists from one maze to the next.
#[derive(Default)]
pub(crate) struct MazePreferences {
    /// `None` disables autosave.
    pub recovery_directory: Option<PathBuf>,
    /// Recovery drafts that the user has postponed.
    dismissed_drafts: Vec<PathBuf>,
    generator_options: GeneratorOptions,
    /// The cells that the editor copied last.
    clipboard: Option<Region>,
    is_editing: bool,
    is_ray_traced: bool,
    is_ray_overlay_visible: bool,
    is_texture_copy_disabled: bool,
}

pub(crate) struct MazeMode {
    level: Level,
    session: GameSession,
    /// The version of the level that `session` started with.
    session_maze: Arc<Maze>,
    editor: Editor,
    generator: GeneratorDialog,
    map_renderer: MapRenderer,
    fov: f32,
    /// In pixels.
    render_size: [u32; 2],
    is_ray_traced: bool,
    /// The last subject, keyed by the maze, the pose and `is_ray_traced`.
    cached_subject: Option<(Arc<Maze>, (Pose, bool), Subject)>,
}

impl MazeMode {
    pub(crate) fn new(maze: Maze, viewer: &mut ViewerState) -> Self {
        viewer.ui.maze_preferences.is_ray_traced |= viewer.view.options.trace;
        viewer.ui.first_person.map.is_large = false;
        let level = Level::new(maze, viewer);
        let session_maze = level.maze().clone();
        Self {
            session: GameSession::new(Game::with_player(
                session_maze.clone(),
                create_initial_player(&session_maze, &viewer.view.options),
            )),
            session_maze,
            level,
            editor: Editor::default(),
            generator: GeneratorDialog::default(),
            map_renderer: MapRenderer::default(),
            fov: viewer.view.options.maze_fov(),
            render_size: [1, 1],
            cached_subject: None,
            is_ray_traced: viewer.ui.maze_preferences.is_ray_traced,
        }
    }

    fn viewpoint(&self) -> Viewpoint {
        Viewpoint { pose: self.session.game.player().pose(), fov: self.fov, size: self.render_size }
    }

    fn restart_at(&mut self, pose: Pose) {
        self.session_maze = self.level.maze().clone();
        self.session = GameSession::from_pose(&self.session_maze, pose);
    }

    /// Restarts the game with the current version of the level, and keeps the player's state.
    fn restart_at_current_pose(&mut self) {
        self.session_maze = self.level.maze().clone();
        self.session =
            GameSession::new(Game::with_player(self.session_maze.clone(), *self.session.game.player()));
    }

    fn apply_choice(&mut self, choice: ResultsChoice, viewer: &mut ViewerState) {
        match choice {
            ResultsChoice::NextMaze => self.generator.start_next_level(&self.session_maze, viewer),
            ResultsChoice::Replay => self.restart_at(self.level.maze().start),
            ResultsChoice::Stay => self.session.results_screen = None,
        }
    }

    fn register_view_actions(&mut self, actions: &mut Actions, viewer: &mut ViewerState) {
        let preferences = &mut viewer.ui.maze_preferences;
        if actions.add(Action::new("View", "Restart the maze").with_key(Key::Home)) {
            self.restart_at(self.level.maze().start);
        }
        if controls::register_flight_action(actions, self.session.game.player().is_flying()) {
            self.session.game.toggle_flight();
        }
        actions.add_toggle(
            Action::new("View", "Ray traced").with_key(Key::R).with_button("Trace"),
            &mut preferences.is_ray_traced,
        );
        self.is_ray_traced = preferences.is_ray_traced;
    }

    fn register_game_actions(&mut self, actions: &mut Actions, viewer: &mut ViewerState) {
        let is_playing = !viewer.ui.maze_preferences.is_editing;
        let build_action = |label| Action::new("Maze", label);
        if actions.add(build_action("Open or close a door").with_key(Key::Space)) {
            self.session.record_input();
            self.session.game.toggle_door();
        }
        if actions.add(build_action("Hint").with_key(Key::G).with_toggle_state(self.session.hint.is_some())) {
            self.session.toggle_hint();
        }
        let ray_layer = ("Rays on the map", &mut viewer.ui.maze_preferences.is_ray_overlay_visible);
        viewer.ui.first_person.map.register_actions(actions, "Maze", is_playing, ray_layer);
        // With unsaved edits, the prompt to save them already asks.
        let needs_confirmation = self.session.game.is_clock_running() && !self.level.is_edited();
        self.generator.register_actions(actions, needs_confirmation, &mut viewer.ui);
        let has_won = self.session.game.is_won() && !self.generator.is_busy();
        if actions.add(build_action("Next maze").with_key(Key::Enter).with_enabled(has_won)) {
            self.apply_choice(ResultsChoice::NextMaze, viewer);
        }
        if self.session.results_screen.is_some()
            && actions.add(build_action("Stay in this maze").with_key(Key::Escape))
        {
            self.apply_choice(ResultsChoice::Stay, viewer);
        }
    }

    /// Restarts the game after each edit, so that it is visible immediately, and after a win in the editor.
    fn sync_with_edits(&mut self, ui_state: &UiState) {
        if !Arc::ptr_eq(&self.session_maze, self.level.maze())
            || ui_state.maze_preferences.is_editing && self.session.game.is_won()
        {
            self.restart_at_current_pose();
        }
    }

    fn draw_hud(
        &mut self,
        painter: &egui::Painter,
        canvas: &Canvas,
        is_timer_running: bool,
        viewer: &mut ViewerState,
    ) {
        let viewpoint = self.viewpoint();
        let Self { session, map_renderer, .. } = self;
        if let Some(results_screen) = &mut session.results_screen {
            let choice = results_screen.show(&viewer.ui.context, canvas.rect, &session.game, map_renderer);
            return choice.into_iter().for_each(|choice| self.apply_choice(choice, viewer));
        }
        if !viewer.ui.first_person.map.is_large {
            let has_key = |key| session.game.keys().contains(key);
            draw_timer_and_keys(
                painter,
                canvas.visible_rect,
                session.game.elapsed(),
                has_key,
                is_timer_running,
            );
            session.get_tip().iter().for_each(|text| draw_caption(painter, canvas.visible_rect, text));
        }
        if !viewer.ui.first_person.map.is_hidden {
            hud::draw_map(painter, canvas.visible_rect, session, map_renderer, &viewer.ui, viewpoint);
        }
    }
}

impl Mode for MazeMode {
    fn register_actions(&mut self, actions: &mut Actions, viewer: &mut ViewerState) {
        self.level.register_actions(actions, viewer);
        self.register_view_actions(actions, viewer);
        self.register_game_actions(actions, viewer);
        controls::register_actions(actions, &mut viewer.ui);
        self.editor.register_actions(actions, &mut self.level.history, viewer);
    }

    fn tick(&mut self, input: &Input) {
        let player_input = controls::read_player_input(input);
        if !player_input.is_neutral() || input.mouse_delta != Vec2::ZERO {
            self.session.record_input();
        }
        self.session.game.rotate_view(controls::compute_look_angles(input.mouse_delta));
        let is_frozen = self.session.results_screen.is_some();
        self.session.game.tick(&if is_frozen { PlayerInput::default() } else { player_input }, TICK_SECONDS);
    }

    fn is_moving(&self) -> bool {
        self.session.game.is_moving()
    }

    fn show_panels(&mut self, ui: &mut Ui, viewer: &mut ViewerState) {
        self.generator.update(viewer);
        self.editor.tasks.poll_edit(&mut self.level.history, &mut viewer.ui);
        if viewer.ui.maze_preferences.is_editing {
            let viewpoint = self.viewpoint();
            match self.editor.show_panels(
                ui,
                &mut self.level.history,
                &mut self.map_renderer,
                viewpoint,
                viewer,
            ) {
                Some(EditorRequest::Teleport(pose)) => self.restart_at(pose),
                Some(EditorRequest::PlayHere) => {
                    viewer.ui.maze_preferences.is_editing = false;
                    self.restart_at_current_pose();
                }
                None => {}
            }
        }
        if self.level.update(viewer) {
            viewer.ui.maze_preferences.is_editing = true;
            self.restart_at(self.level.maze().start);
        }
        self.sync_with_edits(&viewer.ui);
    }

    fn side_panel_open_mut<'a>(&'a mut self, ui_state: &'a mut UiState) -> &'a mut bool {
        &mut ui_state.maze_preferences.is_editing
    }

    fn show_overlay(&mut self, ui: &mut Ui, canvas: &Canvas, viewer: &mut ViewerState) {
        let is_playing = !viewer.ui.maze_preferences.is_editing;
        let can_capture_mouse = is_playing && self.session.results_screen.is_none();
        if let Some(motion) = controls::handle_pointer(canvas, can_capture_mouse, viewer) {
            self.session.record_input();
            self.session.game.rotate_view(controls::compute_look_angles(motion));
        }
        let is_timer_running =
            self.session.update_timer(ui.ctx(), is_playing && ui.input(|input| input.focused));
        self.session.has_untimed_movement |= !is_playing && self.session.game.player().is_moving();
        self.render_size = canvas.size;
        self.session.update(&self.session_maze, self.viewpoint(), &mut viewer.ui);
        let painter = &ui.painter_at(canvas.rect);
        self.session
            .hint
            .iter()
            .for_each(|hint| hint.draw(painter, canvas.rect, &self.session.game, self.fov));
        if is_playing {
            self.draw_hud(painter, canvas, is_timer_running, viewer);
        }
        if self.generator.is_busy() {
            draw_caption(painter, canvas.rect, "Generating a maze…");
        }
        self.level.show_recovery_prompt(canvas.rect, viewer);
    }

    fn build_subject(&mut self) -> Option<Subject> {
        let (maze, pose) = (self.session.game.maze(), self.session.game.player().pose());
        // Each traced subject is a new `Arc<Scene>`, so without the cache refinement would restart on every
        // update.
        self.cached_subject.take_if(|(cached_maze, cached_view, _)| {
            !Arc::ptr_eq(cached_maze, maze) || *cached_view != (pose, self.is_ray_traced)
        });
        let build_subject = || {
            (
                maze.clone(),
                (pose, self.is_ray_traced),
                Subject::from_maze(maze.clone(), pose, self.fov, self.is_ray_traced),
            )
        };
        Some(self.cached_subject.get_or_insert_with(build_subject).2.clone())
    }

    fn format_status(&self) -> String {
        let (player, size) = (self.session.game.player(), self.session_maze.grid.size());
        let Pose { position: Vec2 { x, y }, heading, height, .. } = player.pose();
        let flight_text =
            if player.is_flying() { format!("   ·   flying at {height:.1}") } else { String::new() };
        format!("{}×{} cells   ·   at {x:.1}, {y:.1} facing {heading:.0}°{flight_text}", size.x, size.y)
    }

    fn busy_message(&self) -> Option<&'static str> {
        self.editor.tasks.is_editing().then_some("Painting…")
    }

    fn write_view_options(&self, view: &mut ViewOptions) {
        let pose = self.session.game.player().pose();
        (view.pose, view.trace) = (Some(pose.position.extend(pose.heading)), self.is_ray_traced);
        (view.eye, view.look_at, view.up) = (None, None, None);
    }

    fn view_export_caveat(&self) -> Option<&'static str> {
        let pose = self.session.game.player().pose();
        let is_reproducible = pose == Pose::at_eye_height(pose.position, pose.heading)
            && Arc::ptr_eq(self.session.game.maze(), &self.session_maze);
        (!is_reproducible || self.level.is_edited())
            .then_some("The view does not record pitch, height, doors, keys or unsaved edits")
    }

    fn reload(&mut self, document: Document) -> Option<Document> {
        let Document::Maze(maze) = document else { return Some(document) };
        self.level.sync_with_file(maze);
        self.map_renderer.thumbnails.evict_unused();
        None
    }

    fn has_unsaved_edits(&self) -> bool {
        self.level.is_edited() || self.editor.tasks.is_editing()
    }

    fn resolve_destination(&self, document: &DocumentState) -> SaveDestination {
        self.level.resolve_destination(document)
    }

    fn start_saving(&mut self, path: &Path, viewer: &mut ViewerState) -> Result<(), Diagnostic> {
        self.level.start_saving(path, viewer)
    }

    fn finish_saving(&mut self, path: &Path, viewer: &mut ViewerState) -> Option<Result<(), Diagnostic>> {
        self.level.finish_saving(path, viewer)
    }

    fn close_document(&mut self, ui_state: &UiState) {
        self.level.discard_edits(ui_state);
    }
}
