//! The export dialog's fields, its list of advice and its result.

use std::path::{Path, PathBuf};

use egui::{Align2, Button, RichText, ScrollArea, TextEdit, Ui, Window, vec2};

use super::{ExportResult, check_advice};
use crate::cost::format::{format_integer, format_rounded};
use crate::formats::OutputFile;
use crate::optimize::CutOptions;
use crate::viewer::prompt::{PathPrompt, parse_path};
use crate::viewer::scene::widgets::{show_row, show_slider};
use crate::viewer::state::ViewerState;
use crate::viewer::theme;

/// In points.
const WIDTH: f32 = 380.0;
const MAX_LIST_HEIGHT: f32 = 150.0;

pub(super) struct ExportForm {
    cut: CutOptions,
    path_text: String,
    path_prompt: Option<PathPrompt>,
}

pub(super) enum FormResponse {
    Export(PathBuf, CutOptions),
    /// A running export continues.
    Close,
}

impl ExportForm {
    /// Suggests an unused path beside `source_file`.
    pub(super) fn new(source_file: &Path) -> Self {
        let name = format!("{} optimized", source_file.file_stem().unwrap_or_default().display());
        let path = OutputFile::find_unused_path(source_file.parent().unwrap_or(Path::new("")), &name, "glb");
        Self { cut: CutOptions::default(), path_text: path.display().to_string(), path_prompt: None }
    }

    pub(super) fn show(
        &mut self,
        is_running: bool,
        result: Option<&ExportResult>,
        viewer: &ViewerState,
    ) -> Option<FormResponse> {
        let context = &viewer.ui.context;
        if let Some(path) = PathPrompt::poll_response(&mut self.path_prompt, context).flatten() {
            self.path_text = path.display().to_string();
        }
        let show_contents = |ui: &mut Ui| {
            ui.set_width(WIDTH);
            ui.heading("Export an optimized model");
            ui.weak("Writes the whole model, including hidden objects, with its alpha cards trimmed.");
            ScrollArea::vertical().max_height(MAX_LIST_HEIGHT).show(ui, |ui| show_advice(ui, viewer));
            ui.add_enabled_ui(!is_running, |ui| self.show_fields(ui));
            result.into_iter().for_each(|result| show_result(ui, result));
            ui.add_space(6.0);
            self.show_buttons(ui, is_running, &viewer.document.input_files)
        };
        let window = Window::new("export dialog")
            .title_bar(false)
            .resizable(false)
            .frame(theme::create_dialog_frame());
        window
            .pivot(Align2::LEFT_BOTTOM)
            .default_pos(context.content_rect().left_bottom() + vec2(16.0, -40.0))
            .show(context, show_contents)?
            .inner?
    }

    fn show_fields(&mut self, ui: &mut Ui) {
        show_slider(
            ui,
            "Vertex budget",
            &mut self.cut.vertex_budget,
            CutOptions::VERTEX_BUDGET_RANGE,
            |slider| slider.logarithmic(true),
        )
        .on_hover_text(
            "The maximum number of vertices per trimmed card. More fit it closer, and add triangles.",
        );
        show_row(ui, "Output file", |ui| {
            let field = TextEdit::singleline(&mut self.path_text).desired_width(ui.available_width() - 44.0);
            ui.add(field).on_hover_text(&self.path_text);
            if ui.button("…").on_hover_text("Browse").clicked() {
                let suggestion = parse_path(&self.path_text);
                self.path_prompt =
                    Some(PathPrompt::for_save(ui.ctx(), "Choose the output file", &suggestion));
            }
        });
    }

    fn show_buttons(&self, ui: &mut Ui, is_running: bool, input_files: &[PathBuf]) -> Option<FormResponse> {
        let path = parse_path(&self.path_text);
        let is_overwriting = path.is_file() && !is_running;
        let is_input = is_overwriting && OutputFile::is_among(&path, input_files);
        let show_status = |ui: &mut Ui| match (is_running, is_overwriting) {
            (true, _) => _ = ui.weak("Exporting…"),
            (_, true) if is_input => _ = ui.colored_label(theme::ERROR, "That is an input file"),
            (_, true) => _ = ui.colored_label(theme::WARNING, "That file exists"),
            _ => {}
        };
        let show_buttons = |ui: &mut Ui| {
            let label = if is_overwriting && !is_input { "Export and replace" } else { "Export" };
            let button = Button::new(label).selected(!is_overwriting);
            let should_export = ui.add_enabled(!is_running && !is_input, button).clicked();
            let should_close = ui.button("Close").clicked();
            should_export
                .then(|| FormResponse::Export(path.clone(), self.cut))
                .or(should_close.then_some(FormResponse::Close))
        };
        egui::Sides::new().show(ui, show_status, show_buttons).1
    }
}

fn show_advice(ui: &mut Ui, viewer: &ViewerState) {
    for applied in &viewer.view.preview.applied {
        let text = applied.advice.text.split(';').next().unwrap_or_default();
        ui.label(match check_advice(applied, viewer) {
            Ok(()) => RichText::new(format!("Included: {text}.")).small(),
            Err(reason) => {
                RichText::new(format!("Not included: {text}; {reason}.")).small().color(theme::WARNING)
            }
        });
    }
}

fn show_result(ui: &mut Ui, result: &ExportResult) {
    let counts @ [before, after] = [result.statistics.triangles_before, result.statistics.triangles_after];
    let [before_text, after_text] = counts.map(format_integer);
    let (count, verb) =
        (format_integer(after.abs_diff(before)), if after < before { "removed" } else { "added" });
    ui.separator();
    ui.label(
        RichText::new(format!("Wrote {}", result.path.file_name().unwrap_or_default().display()))
            .color(theme::ACCENT),
    );
    ui.label(format!("From {before_text} to {after_text} triangles: {count} {verb}."));
    let Some(change) = result.cost_change else {
        ui.weak("Measuring the cost…");
        return;
    };
    let [before, after] = change.mean_costs.map(format_rounded);
    ui.label(format!(
        "From {before} to {after} cost per pixel in this view, in an engine that does not trim. {change}"
    ));
}
