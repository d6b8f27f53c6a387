//! The Rendering section: sampling and ray tracing options.

use egui::Ui;

use super::widgets::{show_checkbox, show_enum_selector, show_option_slider};
use crate::formats::limits;
use crate::frame::{DEFAULT_THROUGHPUT_CUTOFF, Integrator};
use crate::render::option_ranges::{DEPTH_RANGE, FRACTION_RANGE};
use crate::viewer::render_client::choose_default_sample_count;
use crate::viewer::scene::SceneMode;
use crate::viewer::state::ViewerState;

impl SceneMode {
    pub(super) fn show_rendering_section(&mut self, ui: &mut Ui, viewer: &mut ViewerState) {
        let view = &mut viewer.view.options;
        let integrator = view.resolve_integrator(Some(&self.prepared_scene));
        view.integrator = show_enum_selector(ui, "Integrator", Some(&integrator)).or(view.integrator);
        if integrator == Integrator::Path {
            view.no_denoise ^= show_checkbox(ui, "Denoise", &mut !view.no_denoise).changed();
        }
        let default_sample_count = choose_default_sample_count(view, &self.prepared_scene);
        let sample_range = 1..=limits::SAMPLES.max as u32;
        show_option_slider(ui, "Samples", &mut view.samples, default_sample_count, sample_range, |slider| {
            slider.logarithmic(true)
        });
        show_option_slider(ui, "Render scale", &mut viewer.view.render_scale, 1.0, 0.25..=2.0, |slider| {
            slider.step_by(0.05).suffix("×")
        });
        show_depth_slider(ui, &mut view.max_depth, self.prepared_scene.max_depth);
        show_option_slider(
            ui,
            "Ray cutoff",
            &mut view.cutoff,
            DEFAULT_THROUGHPUT_CUTOFF,
            FRACTION_RANGE,
            |slider| slider.logarithmic(true).smallest_positive(1e-4).max_decimals(4),
        );
        if let Some(transparency) = show_enum_selector(ui, "Transparency", Some(&view.transparency)) {
            view.transparency = transparency;
        }
        view.no_energy_compensation ^=
            show_checkbox(ui, "Energy compensation", &mut !view.no_energy_compensation).changed();
    }
}

/// If the scene has no maximum depth, the slider has one more position, which is its default.
fn show_depth_slider(ui: &mut Ui, max_depth: &mut Option<u32>, scene_depth: Option<u32>) {
    let (min, max) = DEPTH_RANGE.into_inner();
    let default = scene_depth.unwrap_or(max + 1);
    show_option_slider(ui, "Max depth", max_depth, default, min..=max.max(default), |slider| {
        slider.custom_formatter(
            move |depth, _| if depth > max.into() { "no limit".into() } else { depth.to_string() },
        )
    });
}
