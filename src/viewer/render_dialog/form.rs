//! The render dialog's fields and buttons.

use std::path::PathBuf;
use std::time::Duration;

use egui::{Align2, Button, DragValue, ProgressBar, TextEdit, Ui, Window, vec2};

use super::JobStatus;
use crate::formats::limits;
use crate::frame::Integrator;
use crate::render::option_ranges::SAMPLES_RANGE;
use crate::render::{DEFAULT_SIZE, Subject, ViewOptions};
use crate::scene::Scene;
use crate::viewer::prompt::{PathPrompt, parse_path};
use crate::viewer::scene::widgets::{show_checkbox, show_enum_selector, show_row, show_slider};
use crate::viewer::scene::{show_background_selector, suggest_save_path};
use crate::viewer::state::ViewerState;
use crate::viewer::theme;

/// In points.
const WIDTH: f32 = 340.0;
const SIZE_PRESETS: [(&str, [u32; 2]); 2] = [("HD", [1920, 1080]), ("4K", [3840, 2160])];

/// The fields that apply only to the file. An unset one has the default of `rayscope render`.
#[derive(Default)]
pub(super) struct RenderForm {
    size: Option<[u32; 2]>,
    samples: Option<u32>,
    path_text: String,
    /// The document that `path_text` was suggested for.
    document_stem: Option<String>,
    path_prompt: Option<PathPrompt>,
}

pub(super) enum FormResponse {
    Start,
    /// Cancels the job, discards its frame or closes the dialog, depending on the [`JobStatus`].
    Dismiss,
}

impl RenderForm {
    pub(super) fn output_path(&self) -> PathBuf {
        parse_path(&self.path_text)
    }

    /// Replaces the window's size and sample count in `view`, and removes its heatmap.
    pub(super) fn apply_to_view(
        &self,
        view: ViewOptions,
        subject: Option<&Subject>,
        viewer: &ViewerState,
    ) -> ViewOptions {
        let options = &viewer.view.options;
        let view = ViewOptions { heatmap: None, heatmap_options: Default::default(), ..view };
        let scene_size = subject.and_then(|subject| subject.as_scene()?.size);
        let default_samples = subject.map(|subject| subject.choose_default_sample_count(&view));
        ViewOptions {
            size: self.size.or(options.size).or(scene_size).or(Some(DEFAULT_SIZE)),
            samples: self.samples.or(options.samples).or(default_samples),
            ..view
        }
    }

    /// `is_ready` is false while `subject` is missing or about to change.
    pub(super) fn show(
        &mut self,
        status: &JobStatus,
        view: &ViewOptions,
        subject: Option<&Subject>,
        is_ready: bool,
        viewer: &mut ViewerState,
    ) -> Option<FormResponse> {
        let (context, stem) = (viewer.ui.context.clone(), Some(viewer.document.file_stem()));
        if matches!(status, JobStatus::Idle) && self.document_stem != stem {
            (self.path_text, self.document_stem) =
                (suggest_save_path(&viewer.document).display().to_string(), stem);
        }
        if let Some(path) = PathPrompt::poll_response(&mut self.path_prompt, &context).flatten() {
            self.path_text = path.display().to_string();
        }
        let show_contents = |ui: &mut Ui| {
            ui.set_width(WIDTH);
            ui.heading("Render to a file");
            ui.add_enabled_ui(matches!(status, JobStatus::Idle), |ui| {
                self.show_quality_rows(ui, view);
                if let Some(scene) = subject.and_then(Subject::as_scene) {
                    show_tracer_rows(ui, scene, &mut viewer.view.options);
                }
            });
            ui.add_enabled_ui(!matches!(status, JobStatus::Running { .. }), |ui| self.show_path_row(ui));
            ui.add_space(6.0);
            self.show_status(ui, status, is_ready)
        };
        let window = Window::new("render dialog")
            .title_bar(false)
            .resizable(false)
            .frame(theme::create_dialog_frame());
        window
            .pivot(Align2::RIGHT_BOTTOM)
            .default_pos(context.content_rect().right_bottom() - vec2(16.0, 40.0))
            .show(&context, show_contents)?
            .inner?
    }

    fn show_quality_rows(&mut self, ui: &mut Ui, view: &ViewOptions) {
        let mut size = view.size.unwrap_or_default();
        show_row(ui, "Size", |ui| {
            for (side, prefix) in size.iter_mut().zip(["W ", "H "]) {
                ui.add(DragValue::new(side).prefix(prefix).range(1..=limits::IMAGE_SIDE.max).speed(4));
            }
            SIZE_PRESETS
                .into_iter()
                .for_each(|(name, preset)| _ = ui.selectable_value(&mut size, preset, name));
        });
        if Some(size) != view.size {
            self.size = Some(size);
        }
        let mut samples = view.samples.unwrap_or(1);
        if show_slider(ui, "Samples", &mut samples, SAMPLES_RANGE, |slider| slider.logarithmic(true))
            .changed()
        {
            self.samples = Some(samples);
        }
    }

    fn show_path_row(&mut self, ui: &mut Ui) {
        show_row(ui, "Output file", |ui| {
            let field = TextEdit::singleline(&mut self.path_text).desired_width(ui.available_width() - 44.0);
            let response = ui.add(field);
            response.on_hover_text(format!("{}\nA .png, .exr, .jpg or .bmp file", self.path_text));
            if ui.button("…").on_hover_text("Browse").clicked() {
                self.path_prompt =
                    Some(PathPrompt::for_save(ui.ctx(), "Choose the output file", &self.output_path()));
            }
        });
    }

    fn show_status(&self, ui: &mut Ui, status: &JobStatus, is_ready: bool) -> Option<FormResponse> {
        let (start_label, dismiss_label) = match status {
            JobStatus::Idle => ("Render", "Close"),
            JobStatus::Unsaved(_) => {
                ui.colored_label(theme::WARNING, "The image is kept. Choose another output file.");
                ("Save", "Discard")
            }
            JobStatus::Running { task, start_time } => {
                let (_, progress) = task.progress();
                ui.add(ProgressBar::new(progress).text(format_progress(progress, start_time.elapsed())));
                let (_, is_canceled) =
                    egui::Sides::new().show(ui, |_| (), |ui| ui.button("Cancel").clicked());
                return is_canceled.then_some(FormResponse::Dismiss);
            }
        };
        let is_overwriting = self.output_path().is_file();
        let start_label =
            if is_overwriting { format!("{start_label} and replace") } else { start_label.into() };
        let show_warning =
            |ui: &mut Ui| is_overwriting.then(|| ui.colored_label(theme::WARNING, "That file exists"));
        let show_buttons = |ui: &mut Ui| {
            let should_start =
                ui.add_enabled(is_ready, Button::new(start_label).selected(!is_overwriting)).clicked();
            let should_dismiss = ui.button(dismiss_label).clicked();
            should_start.then_some(FormResponse::Start).or(should_dismiss.then_some(FormResponse::Dismiss))
        };
        egui::Sides::new().show(ui, show_warning, show_buttons).1
    }
}

/// These edit the window's own options, so that it previews the file.
fn show_tracer_rows(ui: &mut Ui, scene: &Scene, view: &mut ViewOptions) {
    let integrator = view.resolve_integrator(Some(scene));
    view.integrator = show_enum_selector(ui, "Integrator", Some(&integrator)).or(view.integrator);
    if integrator == Integrator::Path {
        view.no_denoise ^= show_checkbox(ui, "Denoise", &mut !view.no_denoise).changed();
    }
    show_background_selector(ui, "Background", &mut view.background);
}

fn format_progress(progress: f32, elapsed: Duration) -> String {
    if progress <= 0.0 {
        return "Preparing".into();
    }
    let seconds = (elapsed.as_secs_f32() * (1.0 - progress) / progress).ceil() as u64;
    format!("{:.0}%   ·   {}:{:02} left", progress * 100.0, seconds / 60, seconds % 60)
}
