//! The Lighting section: exposure, the environment and the sun.

use egui::{Slider, Ui};

use super::widgets::{show_checkbox, show_choice_row, show_option_slider, show_row, show_slider};
use crate::render::SceneSetupOptions;
use crate::render::option_ranges::ELEVATION_RANGE;
use crate::scene::ToneMapping;
use crate::setup::find_sun_angles;
use crate::viewer::prompt::PathPrompt;
use crate::viewer::scene::SceneMode;
use crate::viewer::state::ViewerState;

impl SceneMode {
    pub(super) fn show_lighting_section(&mut self, ui: &mut Ui, viewer: &mut ViewerState) {
        if self.prepared_scene.tone_mapping != ToneMapping::Clamp {
            show_exposure_controls(ui, &mut viewer.view.options.setup);
            self.show_environment_selector(ui, viewer);
        }
        let options = &mut viewer.view.options.setup;
        if self.prepared_scene.environment.is_some() {
            show_rotation_slider(ui, options);
        }
        if let Some(scene_angles) = find_sun_angles(&self.prepared_scene) {
            show_sun_sliders(ui, scene_angles, &mut options.sun);
        }
    }

    fn show_environment_selector(&mut self, ui: &mut Ui, viewer: &mut ViewerState) {
        let (environment, prompt) =
            (&mut viewer.view.options.setup.environment, &mut self.panel.environment_prompt);
        let file_name =
            environment.as_ref().and_then(|path| path.file_name()).map(|name| name.to_string_lossy());
        let (mut has_file, choices) =
            (environment.is_some(), [("Default", false), (file_name.as_deref().unwrap_or("File…"), true)]);
        match (show_choice_row(ui, "Environment", &mut has_file, choices), has_file) {
            (true, true) => {
                let initial_path = environment.as_deref().or(viewer.document.file.as_deref());
                *prompt =
                    Some(PathPrompt::for_open(ui.ctx(), "Open an HDR or EXR environment map", initial_path));
            }
            (true, false) => *environment = None,
            (false, _) => {}
        }
        if let Some(path) = PathPrompt::poll_response(prompt, ui.ctx()).flatten() {
            *environment = Some(path);
        }
    }
}

fn show_exposure_controls(ui: &mut Ui, options: &mut SceneSetupOptions) {
    let exposure = &mut options.exposure;
    show_option_slider(ui, "Exposure", exposure, 0.0, -8.0..=8.0, |slider| slider.step_by(0.1).suffix(" EV"));
    let no_auto_exposure = &mut options.no_auto_exposure;
    let mut has_auto_exposure = !*no_auto_exposure;
    show_checkbox(ui, "Auto exposure", &mut has_auto_exposure);
    *no_auto_exposure = !has_auto_exposure;
}

fn show_rotation_slider(ui: &mut Ui, options: &mut SceneSetupOptions) {
    let rotation = &mut options.environment_rotation;
    let previous_degrees = rotation.unwrap_or(0.0);
    show_option_slider(ui, "Rotation", rotation, 0.0, -180.0..=180.0, format_as_degrees);
    // A sun that the user has moved turns with the environment, as the default one does.
    let change = rotation.unwrap_or(0.0) - previous_degrees;
    if let Some([azimuth, _]) = options.sun.as_mut().filter(|_| change != 0.0) {
        *azimuth = (*azimuth + change + 180.0).rem_euclid(360.0) - 180.0;
    }
}

fn show_sun_sliders(ui: &mut Ui, scene_angles: [f32; 2], sun: &mut Option<[f32; 2]>) {
    let [mut azimuth, mut elevation] = sun.unwrap_or(scene_angles.map(f32::round));
    let response = show_slider(ui, "Sun azimuth", &mut azimuth, -180.0..=180.0, format_as_degrees)
        | show_slider(ui, "Sun elevation", &mut elevation, ELEVATION_RANGE, format_as_degrees);
    if response.changed() {
        *sun = Some([azimuth, elevation]);
    }
    if sun.is_some() && show_row(ui, "", |ui| ui.button("Reset the sun")).clicked() {
        *sun = None;
    }
}

fn format_as_degrees(slider: Slider) -> Slider {
    slider.step_by(1.0).max_decimals(0).suffix("°")
}
