//! Scene mode: camera control, animation time, and a panel of objects and settings.

mod camera_controller;
mod camera_motion;
mod focus;
mod gizmo;
mod hierarchy;
mod object_matching;
mod panel;
mod picking;
mod saving;
mod selection;
mod setup_worker;
mod timeline;
mod visibility;

use std::path::Path;
use std::sync::Arc;

use egui::{Key, Ui};

use super::actions::{Action, Actions};
use super::displayed_frame::Canvas;
use super::input::{Input, TICK_SECONDS};
use super::mode::{Mode, SaveDestination};
use super::state::{DocumentState, UiState, ViewState, ViewerState};
use crate::formats::{Diagnostic, Document};
use crate::render::{Subject, ViewOptions};
use crate::scene::{Camera, Projection, Scene};
use crate::setup::VisibleExtent;
use camera_controller::CameraController;
use focus::FocusPicker;
use hierarchy::Hierarchy;
use panel::SidePanel;
pub(super) use panel::{show_background_selector, widgets};
pub(super) use saving::{SaveTask, poll_save, start_save, suggest_save_path};
use selection::{PendingPick, Selection};
use setup_worker::{SceneChange, SetupWorker};
use visibility::ObjectVisibility;

/// The rendered scene is derived in three steps, each on a clone: scene setup, animation to `time`, and
/// removal of hidden objects.
pub(super) struct SceneMode {
    setup_worker: SetupWorker,
    prepared_scene: Scene,
    hierarchy: Hierarchy,
    visibility: ObjectVisibility,
    selection: Selection,
    /// `None` when an input of any step has changed.
    rendered_scene: Option<Arc<Scene>>,
    camera: Camera,
    /// The scene's camera at `time`. `camera` follows it until the user moves the view.
    scene_camera: Camera,
    time: f32,
    is_playing: bool,
    /// The canvas's width / height.
    aspect_ratio: f32,
    camera_controller: CameraController,
    pending_pick: PendingPick,
    focus_picker: FocusPicker,
    panel: SidePanel,
    save_task: SaveTask,
}

impl SceneMode {
    pub(crate) fn new(scene: Scene, view_state: &ViewState) -> Self {
        Self {
            prepared_scene: scene.clone(),
            hierarchy: Hierarchy::new(&scene),
            visibility: ObjectVisibility::default(),
            selection: Selection::default(),
            rendered_scene: None,
            camera: scene.camera,
            scene_camera: scene.camera,
            time: view_state.options.time.unwrap_or(0.0),
            is_playing: false,
            aspect_ratio: view_state.options.size.map_or(1.0, |[width, height]| width as f32 / height as f32),
            camera_controller: CameraController::default(),
            pending_pick: PendingPick::default(),
            focus_picker: FocusPicker::default(),
            panel: SidePanel::default(),
            save_task: SaveTask::default(),
            setup_worker: SetupWorker::new(scene),
        }
    }

    fn poll_scene_setup(&mut self, viewer: &mut ViewerState) {
        let Some((prepared_scene, change)) = self.setup_worker.update(self.aspect_ratio, self.camera, viewer)
        else {
            return;
        };
        let previous_scene = std::mem::replace(&mut self.prepared_scene, prepared_scene);
        self.rebuild_hierarchy(&previous_scene, change);
        self.is_playing &= self.prepared_scene.animation.duration > 0.0;
        match change {
            SceneChange::Loaded => self.reset_camera(&viewer.view),
            SceneChange::Viewpoint => self.use_scene_camera(&mut viewer.view),
            SceneChange::Reloaded => self.handle_reload(&previous_scene, &mut viewer.view),
            SceneChange::Backdrop => {}
        }
    }

    /// Carries the hidden, selected and expanded nodes over from `previous_scene`.
    fn rebuild_hierarchy(&mut self, previous_scene: &Scene, change: SceneChange) {
        let previous = std::mem::replace(&mut self.hierarchy, Hierarchy::new(&self.prepared_scene));
        let (scene, hierarchy) = (&self.prepared_scene, &self.hierarchy);
        let has_state =
            self.visibility.hidden_count() > 0 || !self.selection.nodes.is_empty() || !scene.nodes.is_empty();
        let old_nodes = match change {
            SceneChange::Reloaded if has_state => {
                object_matching::match_nodes((previous_scene, &previous), (scene, hierarchy))
            }
            // Scene setup adds or removes the ground plane at the end, so other indices are stable.
            _ => {
                (0..hierarchy.nodes.len()).map(|node| (node < previous.nodes.len()).then_some(node)).collect()
            }
        };
        let was_hidden =
            |node: usize| old_nodes[node].is_some_and(|old_node| self.visibility.is_hidden(old_node));
        let visibility = ObjectVisibility::new(scene, hierarchy, was_hidden);
        self.selection.remap_nodes(&old_nodes);
        self.panel.tree.remap_nodes(hierarchy, &old_nodes);
        self.set_visibility(visibility);
    }

    fn handle_reload(&mut self, previous_scene: &Scene, view_state: &mut ViewState) {
        let prepared_scene = &self.prepared_scene;
        // A model's automatic camera changes whenever its geometry does, which must not move the user's view.
        let is_camera_authored = prepared_scene.source_model.is_none()
            || prepared_scene.cameras.iter().any(|(_, camera)| *camera == prepared_scene.camera);
        if is_camera_authored && prepared_scene.camera != previous_scene.camera {
            self.use_scene_camera(view_state);
        } else {
            let camera = self.camera;
            self.get_or_build_scene();
            self.camera = camera;
        }
    }

    fn get_or_build_scene(&mut self) -> Arc<Scene> {
        if let Some(scene) = &self.rendered_scene {
            return scene.clone();
        }
        let mut scene = self.prepared_scene.at(self.time);
        let camera_index =
            self.prepared_scene.cameras.iter().position(|(_, camera)| *camera == self.prepared_scene.camera);
        scene.camera = camera_index.map_or(scene.camera, |index| scene.cameras[index].1);
        if self.camera == self.scene_camera {
            self.camera = scene.camera;
        }
        self.scene_camera = scene.camera;
        self.visibility.remove_hidden_objects(&mut scene);
        self.rendered_scene.insert(Arc::new(scene)).clone()
    }

    fn reset_camera(&mut self, view_state: &ViewState) {
        self.camera = view_state.options.resolve_camera(&self.get_or_build_scene());
    }

    /// Clears the command-line camera overrides, so that resetting the view returns to the scene's camera.
    fn use_scene_camera(&mut self, view_state: &mut ViewState) {
        let view = &mut view_state.options;
        (view.eye, view.look_at, view.up, view.fov, view.ortho) = (None, None, None, None, None);
        self.reset_camera(view_state);
    }

    /// Frames the selection at the current time, or else all visible objects over the whole animation.
    fn frame_selection(&mut self) {
        let bounds = match self.selection.nodes[..] {
            [_, ..] => {
                let mut scene = self.prepared_scene.at(self.time);
                self.build_isolated_visibility().remove_hidden_objects(&mut scene);
                scene.bounds()
            }
            // The loaded scene has no ground plane, which would extend to the horizon.
            [] => {
                let mut scene = Scene::clone(&self.setup_worker.loaded_scene);
                if let Some(name) = self.prepared_scene.animation.find_selected_clip() {
                    scene.select_clip(name);
                }
                let extent =
                    VisibleExtent::with_pose_edit(&scene, |pose| self.visibility.remove_hidden_objects(pose));
                // A sweep that needs a tracking camera is too large to be framed as a whole.
                if self.prepared_scene.animation.camera_tracking.is_some() {
                    let mut pose = scene.at(self.time);
                    self.visibility.remove_hidden_objects(&mut pose);
                    extent.filter.compute_bounds(&pose)
                } else {
                    extent.sweep.bounds()
                }
            }
        };
        camera_motion::fit_camera_to_bounds(&mut self.camera, bounds, self.aspect_ratio);
    }

    fn set_visibility(&mut self, visibility: ObjectVisibility) {
        (self.visibility, self.rendered_scene) = (visibility, None);
        // Both use the instance indices of the rendered scene.
        (self.selection.highlight, self.pending_pick) = Default::default();
    }

    fn set_time(&mut self, seconds: f32) {
        (self.time, self.rendered_scene) = (seconds, None);
    }

    fn register_view_actions(&mut self, actions: &mut Actions, viewer: &mut ViewerState) {
        if actions.add(Action::new("View", "Reset the view").with_key(Key::Home)) {
            self.reset_camera(&viewer.view);
        }
        let label = if self.selection.nodes.is_empty() { "Frame all objects" } else { "Frame the selection" };
        if actions.add(Action::new("View", label).with_key(Key::Period)) {
            self.frame_selection();
        }
        self.register_viewpoint_actions(actions, &mut viewer.ui);
        let is_orthographic = matches!(self.camera.projection, Projection::Orthographic { .. });
        if actions
            .add(Action::new("View", "Orthographic").with_key(Key::O).with_toggle_state(is_orthographic))
        {
            camera_motion::toggle_projection(&mut self.camera, self.scene_camera.projection);
        }
        self.camera_controller.register_actions(actions, &mut viewer.ui);
        actions.add_gesture("Navigation", "Focus on a point", "Ctrl+click");
    }

    fn register_scene_actions(&mut self, actions: &mut Actions) {
        let panel = Action::new("Scene", "Objects and settings").with_key(Key::Tab).with_button("Panel");
        actions.add_toggle(panel, &mut self.panel.is_open);
        let play = Action::new("Scene", "Play")
            .with_key(Key::Space)
            .with_enabled(self.prepared_scene.animation.duration > 0.0);
        actions.add_toggle(play, &mut self.is_playing);
        self.register_selection_actions(actions);
    }
}

impl Mode for SceneMode {
    fn register_actions(&mut self, actions: &mut Actions, viewer: &mut ViewerState) {
        self.register_view_actions(actions, viewer);
        self.register_scene_actions(actions);
    }

    fn tick(&mut self, input: &Input) {
        self.camera_controller.tick(input, &mut self.camera);
        if self.is_playing {
            self.set_time((self.time + TICK_SECONDS).rem_euclid(self.prepared_scene.animation.duration));
        }
    }

    fn is_moving(&self) -> bool {
        self.is_playing
    }

    fn show_panels(&mut self, ui: &mut Ui, viewer: &mut ViewerState) {
        self.show_timeline(ui, &mut viewer.view.options.setup.animation);
        self.show_side_panel(ui, viewer);
        self.poll_scene_setup(viewer);
    }

    fn side_panel_open_mut<'a>(&'a mut self, _ui_state: &'a mut UiState) -> &'a mut bool {
        &mut self.panel.is_open
    }

    fn show_overlay(&mut self, ui: &mut Ui, canvas: &Canvas, viewer: &mut ViewerState) {
        self.aspect_ratio = canvas.rect.aspect_ratio();
        self.camera_controller.handle_pointer_events(ui, canvas, &mut self.camera, &mut viewer.ui);
        self.show_gizmo(ui, canvas, &viewer.ui);
        if !self.handle_focus_click(ui, canvas, viewer) {
            self.handle_selection_click(ui, canvas, &viewer.ui);
        }
        self.update_selection(ui, &mut viewer.view);
    }

    fn build_subject(&mut self) -> Option<Subject> {
        self.camera = self.camera.unclipped_if_moved(&self.scene_camera);
        self.setup_worker
            .has_scene()
            .then(|| Subject::Traced { scene: self.get_or_build_scene(), camera: self.camera })
    }

    fn format_status(&self) -> String {
        match self.visibility.hidden_count() {
            0 => self.camera_controller.controls_hint().to_owned(),
            hidden_count => {
                format!("{hidden_count} of {} objects hidden; U shows all", self.hierarchy.object_count)
            }
        }
    }

    fn busy_message(&self) -> Option<&'static str> {
        self.setup_worker.is_busy().then_some("Setting up the scene…")
    }

    fn write_view_options(&self, view: &mut ViewOptions) {
        view.set_camera(&self.camera, self.prepared_scene.origin);
        view.setup.light_scale = self.prepared_scene.light_scale;
        view.setup.path_exposure = self.prepared_scene.path_exposure;
        view.time = Some(self.time).filter(|&time| time != 0.0);
    }

    fn view_export_caveat(&self) -> Option<&'static str> {
        (self.visibility.hidden_count() > 0).then_some("The view does not record which objects are hidden")
    }

    fn reload(&mut self, document: Document) -> Option<Document> {
        let Document::Scene(scene) = document else { return Some(document) };
        self.setup_worker.reload(*scene);
        None
    }

    fn resolve_destination(&self, document: &DocumentState) -> SaveDestination {
        SaveDestination::Prompt(suggest_save_path(document))
    }

    fn start_saving(&mut self, path: &Path, viewer: &mut ViewerState) -> Result<(), Diagnostic> {
        self.save_task = start_save(path, &viewer.view.build_options(self), viewer)?;
        if let Some(caveat) = self.view_export_caveat().filter(|_| viewer.document.embeddable.is_some()) {
            viewer.ui.notifications.show_toast(caveat);
        }
        Ok(())
    }

    fn finish_saving(&mut self, _path: &Path, viewer: &mut ViewerState) -> Option<Result<(), Diagnostic>> {
        poll_save(&mut self.save_task, &mut viewer.ui)
    }
}
