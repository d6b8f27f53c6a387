//! Runs scene setup on a background thread, since sampling a model or loading an environment map can take
//! seconds.

use std::sync::Arc;

use crate::formats::Diagnostic;
use crate::frame::Integrator;
use crate::render::{SceneSetup, SceneSetupOptions, ViewOptions};
use crate::scene::{Camera, Scene};
use crate::viewer::notifications::Topic;
use crate::viewer::state::{UiState, ViewerState};
use crate::viewer::task::Task;

/// A model is reframed when the aspect ratio changes by `1 / ASPECT_STEPS`.
const ASPECT_STEPS: u32 = 48;

pub(crate) struct SetupWorker {
    pub loaded_scene: Arc<Scene>,
    setup: SceneSetup,
    /// `None` until setup has been requested for this version of the file.
    requested_key: Option<SetupKey>,
    /// The options of the last successful setup, which are restored if new ones fail.
    last_valid_options: SceneSetupOptions,
    pending_change: Option<SceneChange>,
    /// The result of the last successful setup, before the light directions are applied.
    base_scene: Option<Scene>,
    /// The `environment_rotation` and `sun` of the scene that was last returned.
    light_directions: (Option<f32>, Option<[f32; 2]>),
    task: Task<(SceneSetup, Result<Scene, Diagnostic>)>,
}

/// The inputs of scene setup. Exposure and the light directions are applied separately, because setup is too
/// slow for a slider.
#[derive(Clone, PartialEq)]
struct SetupKey {
    options: SceneSetupOptions,
    /// Only the initial camera overrides, so that moving the camera does not change the metered exposure.
    camera_overrides: ViewOptions,
    /// The aspect ratio multiplied by [`ASPECT_STEPS`].
    width: u32,
    is_path_traced_model: bool,
}

/// The reason that `SetupWorker::update` returned a scene.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum SceneChange {
    Loaded,
    Reloaded,
    /// Another camera or up axis was chosen.
    Viewpoint,
    Backdrop,
}

impl SetupWorker {
    pub(crate) fn new(loaded_scene: Scene) -> Self {
        Self {
            loaded_scene: Arc::new(loaded_scene),
            setup: SceneSetup::default(),
            requested_key: None,
            last_valid_options: SceneSetupOptions::default(),
            pending_change: Some(SceneChange::Loaded),
            base_scene: None,
            light_directions: (None, None),
            task: Task::default(),
        }
    }

    /// Also reloads the environment map, which may be the file that changed.
    pub(crate) fn reload(&mut self, loaded_scene: Scene) {
        *self = Self {
            pending_change: self.pending_change.or(Some(SceneChange::Reloaded)),
            ..Self::new(loaded_scene)
        };
    }

    pub(crate) fn has_scene(&self) -> bool {
        self.pending_change != Some(SceneChange::Loaded)
    }

    pub(crate) fn is_busy(&self) -> bool {
        self.task.is_running()
    }

    /// Returns a new scene if setup has finished or a light direction has changed.
    pub(crate) fn update(
        &mut self,
        aspect_ratio: f32,
        camera: Camera,
        viewer: &mut ViewerState,
    ) -> Option<(Scene, SceneChange)> {
        let (base_scene, change) = self.update_setup(aspect_ratio, camera, viewer).unzip();
        self.base_scene = base_scene.or(self.base_scene.take());
        let options = &viewer.view.options.setup;
        let light_directions = (options.environment_rotation, options.sun);
        let has_moved = std::mem::replace(&mut self.light_directions, light_directions) != light_directions;
        let change = change.or(has_moved.then_some(SceneChange::Backdrop))?;
        let mut scene = self.base_scene.clone()?;
        options.adjust_light_directions(&mut scene);
        Some((scene, change))
    }

    /// Reruns setup when the options or `aspect_ratio` change. Options that fail are reported and reverted.
    fn update_setup(
        &mut self,
        aspect_ratio: f32,
        camera: Camera,
        viewer: &mut ViewerState,
    ) -> Option<(Scene, SceneChange)> {
        if let Some((setup, result)) = self.task.poll() {
            self.setup = setup;
            match result {
                Ok(scene) => return Some((scene, self.commit_options(&mut viewer.ui))),
                Err(error) => {
                    viewer.ui.notifications.show_error(Topic::SceneSetup, "Scene setup failed", error)
                }
            }
            let SceneSetupOptions { exposure, environment_rotation, sun, .. } = viewer.view.options.setup;
            viewer.view.options.setup =
                SceneSetupOptions { exposure, environment_rotation, sun, ..self.last_valid_options.clone() };
        }
        let key = self.build_setup_key(aspect_ratio, &viewer.view.options);
        if self.is_busy() || self.requested_key.replace(key.clone()).as_ref() == Some(&key) {
            return None;
        }
        if key
            == (SetupKey {
                options: SceneSetupOptions::default(),
                camera_overrides: ViewOptions::default(),
                width: ASPECT_STEPS,
                is_path_traced_model: false,
            })
        {
            return Some((Scene::clone(&self.loaded_scene), self.commit_options(&mut viewer.ui)));
        }
        key.options.environment.iter().for_each(|file| viewer.document.add_input_file(file.clone()));
        // A path traced interior is metered from where the user is, unless the new scene resets the camera.
        let keeps_camera = self.has_scene() && !is_viewpoint_changed(&self.last_valid_options, &key.options);
        let metering_options = key.is_path_traced_model.then(|| viewer.view.options.setup.clone());
        let view =
            ViewOptions { setup: key.options, size: Some([key.width, ASPECT_STEPS]), ..key.camera_overrides };
        let (mut setup, loaded_scene) = (std::mem::take(&mut self.setup), self.loaded_scene.clone());
        self.task = Task::start(&viewer.ui.context, move || {
            let mut result = setup.apply(&loaded_scene, &view);
            if let (Ok(scene), Some(options)) = (&mut result, metering_options) {
                let camera = if keeps_camera { camera } else { view.resolve_camera(scene) };
                options.adjust_path_exposure(scene, camera);
            }
            (setup, result)
        });
        None
    }

    /// A model is framed for an aspect ratio of at most 1, unless `view.size` is set.
    fn build_setup_key(&self, aspect_ratio: f32, view: &ViewOptions) -> SetupKey {
        let max_aspect_ratio = view.size.map_or(1.0, |[width, height]| {
            (width as f32 / height as f32).min(SceneSetup::MAX_FRAMING_ASPECT)
        });
        let aspect_ratio =
            if self.loaded_scene.source_model.is_some() { aspect_ratio.min(max_aspect_ratio) } else { 1.0 };
        let width = ((aspect_ratio * ASPECT_STEPS as f32) as u32).max(1);
        let is_path_traced_model = self.loaded_scene.source_model.is_some()
            && view.resolve_integrator(Some(&self.loaded_scene)) == Integrator::Path;
        // Choosing another viewpoint discards the overrides.
        let has_overrides = (self.loaded_scene.light_scale.is_some() || is_path_traced_model)
            && (self.pending_change.is_some()
                || !is_viewpoint_changed(&self.last_valid_options, &view.setup));
        let ViewOptions { eye, look_at, up, fov, ortho, .. } = *view;
        let camera_overrides =
            has_overrides.then(|| ViewOptions { eye, look_at, up, fov, ortho, ..Default::default() });
        SetupKey {
            options: SceneSetupOptions {
                exposure: None,
                environment_rotation: None,
                sun: None,
                ..view.setup.clone()
            },
            camera_overrides: camera_overrides.unwrap_or_default(),
            width,
            is_path_traced_model,
        }
    }

    fn commit_options(&mut self, ui_state: &mut UiState) -> SceneChange {
        let new_options = self.requested_key.clone().map(|key| key.options).unwrap_or_default();
        let old_options = std::mem::replace(&mut self.last_valid_options, new_options.clone());
        if old_options != new_options {
            ui_state.notifications.resolve(Topic::SceneSetup);
        }
        self.pending_change.take().unwrap_or(if is_viewpoint_changed(&old_options, &new_options) {
            SceneChange::Viewpoint
        } else {
            SceneChange::Backdrop
        })
    }
}

fn is_viewpoint_changed(old: &SceneSetupOptions, new: &SceneSetupOptions) -> bool {
    (old.up_axis, &old.camera) != (new.up_axis, &new.camera)
}
