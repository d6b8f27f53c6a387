//! Doom mode: playing the maps of a WAD.

mod automap;
mod map_list;
mod menus;
mod overlay;
mod session;

use std::path::Path;
use std::sync::Arc;

use egui::Ui;

use super::actions::Actions;
use super::displayed_frame::Canvas;
use super::first_person::controls;
use super::input::Input;
use super::mode::{Mode, SaveDestination};
use super::notifications::Topic;
use super::scene::{SaveTask, poll_save, start_save, suggest_save_path};
use super::state::{DocumentState, UiState, ViewerState};
use super::task::Task;
use crate::doom::{Lighting, MapState, Name, TICS_PER_SECOND, Viewpoint, Wad};
use crate::formats::wad::LoadedMap;
use crate::formats::{Diagnostic, Diagnostics, Document};
use crate::render::{Subject, ViewOptions};
use crate::scene::Scene;
use automap::Automap;
use session::DoomSession;

/// State that persists from one WAD to the next.
#[derive(Default)]
pub(crate) struct DoomPreferences {
    is_map_list_open: bool,
    is_bsp_visible: bool,
    is_animation_paused: bool,
}

/// Returns the session of a map, and the map's warnings.
type MapTask = Task<Result<(DoomSession, Vec<Diagnostic>), Diagnostic>>;

pub(crate) struct DoomMode {
    wad: Arc<Wad>,
    session: DoomSession,
    automap: Automap,
    /// The map that is loading. The current one stays visible meanwhile.
    pending_map: Option<(Name, MapTask)>,
    is_exit_handled: bool,
    is_flight_tip_visible: bool,
    lighting: Lighting,
    fov: f32,
    save_task: SaveTask,
}

impl DoomMode {
    /// `scene` is that of the loaded document.
    pub(crate) fn new(loaded: &LoadedMap, scene: &Scene, viewer: &mut ViewerState) -> Self {
        let view = &viewer.view.options;
        let mut session = DoomSession::new(loaded.map.clone(), !view.wad.no_sprites);
        session.animation_tic = (view.time.unwrap_or(0.0) * TICS_PER_SECOND as f32).round() as u32;
        if view.has_camera_override() {
            session.game.start_flying(Viewpoint::from_camera(&view.resolve_camera(scene)));
        }
        viewer.ui.first_person.map.is_large = false;
        Self {
            wad: loaded.wad.clone(),
            automap: Automap::new(&loaded.map),
            pending_map: None,
            is_exit_handled: false,
            is_flight_tip_visible: true,
            lighting: Lighting::Classic,
            fov: view.fov.unwrap_or(Viewpoint::DEFAULT_FOV),
            save_task: SaveTask::default(),
            session,
        }
    }

    fn map_name(&self) -> Name {
        self.pending_map.as_ref().map_or(self.session.game.map().name, |(name, _)| *name)
    }

    fn start_loading(&mut self, name: Name, ui_state: &UiState) {
        let (wad, has_sprites) = (self.wad.clone(), self.session.has_sprites);
        let load_map = move || {
            let (map, warnings) = wad.read_map(name)?;
            Ok((DoomSession::new(Arc::new(map), has_sprites), warnings))
        };
        self.pending_map = Some((name, Task::start(&ui_state.context, load_map)));
    }

    fn replace_session(&mut self, mut session: DoomSession) {
        session.idle_seconds = self.session.idle_seconds;
        (self.automap, self.session, self.is_exit_handled) =
            (Automap::new(session.game.map()), session, false);
    }

    fn poll_loading(&mut self, viewer: &mut ViewerState) {
        let Some((name, task)) = &mut self.pending_map else { return };
        let (name, result) = (*name, task.poll());
        self.pending_map.take_if(|(_, task)| !task.is_running());
        let (title, notifications) = (format!("{name} cannot be opened"), &mut viewer.ui.notifications);
        let loaded = result.and_then(|result| notifications.report_result(Topic::Opening, &title, result));
        let Some((session, warnings)) = loaded else { return };
        notifications.resolve(Topic::File);
        if !warnings.is_empty() {
            notifications.show_warning(
                Topic::File,
                format!("{name} opened with warnings"),
                Diagnostics(warnings),
            );
        }
        self.replace_session(session);
        // A reload opens the map that the options name.
        viewer.view.options.wad.map = Some(name.to_string());
        viewer.document.revision += 1;
    }

    fn handle_game_events(&mut self, ui_state: &mut UiState) {
        let game = &mut self.session.game;
        for event in game.take_events() {
            ui_state.notifications.show_toast(overlay::format_event(event));
        }
        if let Some(exit) = game.exit().filter(|_| !self.is_exit_handled) {
            self.is_exit_handled = true;
            ui_state.notifications.show_toast(overlay::format_results(game));
            if let Some(next_map) = exit.find_next_map(game.map().name, &self.wad.map_names()) {
                self.start_loading(next_map, ui_state);
            }
        }
    }
}

impl Mode for DoomMode {
    fn register_actions(&mut self, actions: &mut Actions, viewer: &mut ViewerState) {
        self.register_view_actions(actions, viewer);
        self.register_game_actions(actions, &mut viewer.ui);
        controls::register_actions(actions, &mut viewer.ui);
    }

    fn tick(&mut self, input: &Input) {
        let player_input = controls::read_player_input(input);
        self.is_flight_tip_visible &= player_input.up == 0.0;
        self.session.run_tic(&player_input, controls::compute_look_angles(input.mouse_delta));
    }

    fn is_moving(&self) -> bool {
        self.session.is_moving()
    }

    fn show_panels(&mut self, ui: &mut Ui, viewer: &mut ViewerState) {
        if viewer.ui.doom_preferences.is_map_list_open
            && let Some(name) = map_list::show_map_list(ui, &self.wad.map_names(), self.map_name())
        {
            self.start_loading(name, &viewer.ui);
        }
        self.handle_game_events(&mut viewer.ui);
        self.poll_loading(viewer);
        // Traced lighting and the cost tools need a still scene.
        self.session.allows_ambient_animation = self.lighting == Lighting::Classic
            && viewer.view.options.heatmap.is_none()
            && !viewer.ui.is_probe_enabled
            && !viewer.ui.doom_preferences.is_animation_paused
            && ui.input(|input| input.focused);
    }

    fn side_panel_open_mut<'a>(&'a mut self, ui_state: &'a mut UiState) -> &'a mut bool {
        &mut ui_state.doom_preferences.is_map_list_open
    }

    fn show_overlay(&mut self, ui: &mut Ui, canvas: &Canvas, viewer: &mut ViewerState) {
        if let Some(motion) = controls::handle_pointer(canvas, !viewer.ui.is_probe_enabled, viewer) {
            self.session.rotate_view(controls::compute_look_angles(motion));
        }
        self.draw_hud(&ui.painter_at(canvas.rect), canvas.visible_rect, &viewer.ui);
    }

    fn build_subject(&mut self) -> Option<Subject> {
        let scene = self.session.get_or_build_scene(self.fov, self.lighting);
        Some(Subject::Traced { camera: scene.camera, scene })
    }

    fn is_ambient_change(&self) -> bool {
        self.session.is_ambient_change
    }

    fn format_status(&self) -> String {
        let (map, player) = (self.session.game.map(), self.session.game.player());
        let ([x, y, z], sector) = (player.position.to_array(), map.find_sector(player.position.truncate()));
        let verb = if player.is_flying { "flying at" } else { "at" };
        format!(
            "{}   ·   {verb} {x:.0}, {y:.0}, {z:.0} facing {:.0}°   ·   sector {sector}",
            map.name, player.heading
        )
    }

    fn busy_message(&self) -> Option<&'static str> {
        self.pending_map.is_some().then_some("Loading the map…")
    }

    fn write_view_options(&self, view: &mut ViewOptions) {
        let (state, viewpoint) = self.session.interpolate_view();
        let mut camera = viewpoint.to_camera(self.fov);
        camera.look_at.z += camera.shear * camera.eye.distance(camera.look_at);
        view.set_camera(&camera, glam::DVec3::ZERO);
        view.wad.map = Some(self.session.game.map().name.to_string());
        view.time = (state.tic > 0).then(|| state.tic as f32 / TICS_PER_SECOND as f32);
    }

    fn view_export_caveat(&self) -> Option<&'static str> {
        let game = &self.session.game;
        if *game.state() != (MapState { tic: game.state().tic, ..MapState::new(game.map()) }) {
            return Some("The view does not record doors, switches or pickups");
        }
        (game.player().pitch != 0.0).then_some("The view records pitch as a rotation, so verticals converge")
    }

    fn reload(&mut self, document: Document) -> Option<Document> {
        Some(document)
    }

    /// Keeps the player's viewpoint and restarts the rest of the game.
    fn reload_map(&mut self, loaded: &LoadedMap) -> bool {
        let (player, previous_name) = (*self.session.game.player(), self.session.game.map().name);
        let mut session = DoomSession::new(loaded.map.clone(), self.session.has_sprites);
        if loaded.map.name == previous_name {
            session.game.start_flying(player.viewpoint());
            if !player.is_flying {
                session.game.stop_flying();
            }
        }
        self.wad = loaded.wad.clone();
        self.replace_session(session);
        true
    }

    fn resolve_destination(&self, document: &DocumentState) -> SaveDestination {
        SaveDestination::Prompt(suggest_save_path(document))
    }

    fn start_saving(&mut self, path: &Path, viewer: &mut ViewerState) -> Result<(), Diagnostic> {
        self.save_task = start_save(path, &viewer.view.build_options(self), viewer)?;
        Ok(())
    }

    fn finish_saving(&mut self, _path: &Path, viewer: &mut ViewerState) -> Option<Result<(), Diagnostic>> {
        poll_save(&mut self.save_task, &mut viewer.ui)
    }
}
