//! The blame and advice panel. Blame is remeasured when the view changes; advice only on request.

use std::time::{Duration, Instant};

use egui::{Button, Key, Modifiers, Panel, ProgressBar, RichText, ScrollArea, Ui};

use super::bvh::BvhInspector;
use super::highlight::RowHighlight;
use super::measurement_worker::{MeasurementWorker, TaskHandle, take_result};
use super::tables::{Page, Tables};
use crate::cost::format::{format_percent, format_rounded};
use crate::cost::{OptimizationReport, Report, limit_pixel_count};
use crate::frame::Settings;
use crate::render::Subject;
use crate::viewer::actions::{Action, Actions};
use crate::viewer::chrome::{self, MIN_BLAME_WIDTH, SIDE_PANEL_MARGIN};
use crate::viewer::displayed_frame::Canvas;
use crate::viewer::export_dialog::check_document;
use crate::viewer::preview::advice_list::show_advice;
use crate::viewer::state::{ViewState, ViewerState};
use crate::viewer::worker::RenderRequest;
use crate::viewer::{request_update, theme};

/// Fractions and means are as accurate at this size as at full size, and faster to measure.
const MAX_MEASURED_PIXELS: u32 = 250_000;

pub(crate) struct CostPanel {
    pub is_open: bool,
    pub row_highlight: Option<RowHighlight>,
    tables: Tables,
    bvh_inspector: BvhInspector,
    /// The displayed view, with the settings used for measurement.
    view: Option<RenderRequest>,
    debouncer: Debouncer,
    report_task: Option<TaskHandle<(RenderRequest, Report)>>,
    report: Option<(RenderRequest, Report)>,
    advice_task: Option<TaskHandle<(RenderRequest, OptimizationReport)>>,
    optimization_report: Option<(RenderRequest, OptimizationReport)>,
    /// The `DocumentState::opened_revision` of the document that the advice is for.
    opened_revision: u64,
    /// A separate worker, because advice renders many frames and must not delay probes.
    advice_worker: MeasurementWorker,
}

impl CostPanel {
    pub(crate) fn new(advice_worker: MeasurementWorker) -> Self {
        Self {
            is_open: false,
            row_highlight: None,
            tables: Tables::default(),
            bvh_inspector: BvhInspector::default(),
            view: None,
            debouncer: Debouncer::default(),
            report_task: None,
            report: None,
            advice_task: None,
            optimization_report: None,
            opened_revision: 0,
            advice_worker,
        }
    }

    pub(crate) fn register_actions(&mut self, actions: &mut Actions, viewer: &ViewerState) {
        actions.add_toggle(
            Action::new("Cost", "Blame and advice").with_key(Key::B).with_button("Blame"),
            &mut self.is_open,
        );
        let inspector = Action::new("Cost", "BVH inspector").with_shortcut(Modifiers::SHIFT, Key::B);
        if actions.add(inspector.with_toggle_state(self.is_inspecting_bvh())) {
            (self.is_open, self.tables.page) = (!self.is_inspecting_bvh(), Page::Bvh);
        }
        if actions
            .add(Action::new("Cost", "Measure advice for this view").with_enabled(self.advice_task.is_none()))
        {
            (self.is_open, self.tables.page) = (true, Page::Advice);
            self.start_advice_task(viewer);
        }
        if actions.add(
            Action::new("Cost", "Stop measuring advice")
                .with_key(Key::Escape)
                .with_enabled(self.advice_task.is_some()),
        ) {
            self.advice_task = None;
        }
    }

    fn start_advice_task(&mut self, viewer: &ViewerState) {
        self.advice_task = build_advice_request(&viewer.view).map(|view| {
            self.advice_worker.submit_measurement(&viewer.ui.context, move |meter| {
                let report = Report::measure(meter, &view.subject, &view.settings)?;
                OptimizationReport::measure(meter, &view.subject, &view.settings, &report)
                    .map(|optimization_report| (view, optimization_report))
            })
        });
    }

    pub(crate) fn update(&mut self, measurement_worker: &mut MeasurementWorker, viewer: &mut ViewerState) {
        if std::mem::replace(&mut self.opened_revision, viewer.document.opened_revision)
            != self.opened_revision
        {
            (self.advice_task, self.optimization_report) = (None, None);
        }
        self.bvh_inspector.update(self.is_inspecting_bvh(), measurement_worker, viewer);
        let displayed = viewer.view.viewport_image.displayed.as_ref().filter(|_| self.is_open);
        let view =
            displayed.map(|displayed| build_measurement_request(&displayed.subject, displayed.settings));
        let is_same_view =
            view.as_ref().zip(self.view.as_ref()).is_some_and(|(view, previous)| view.is_same(previous));
        if !is_same_view {
            (self.view, self.report_task) = (view, None);
            self.debouncer.restart_delay();
        }
        if let Some(view) = self.view.clone().filter(|_| self.debouncer.poll_elapsed(&viewer.ui.context)) {
            self.report_task =
                Some(measurement_worker.submit_measurement(&viewer.ui.context, move |meter| {
                    Report::measure(meter, &view.subject, &view.settings).map(|report| (view, report))
                }));
        }
        if let Some(report) = take_result(&mut self.report_task, &mut viewer.ui) {
            self.report = Some(report);
            self.update_highlight(&viewer.ui.context);
        }
        if !self.is_open {
            (self.report, self.row_highlight) = (None, None);
        }
        self.optimization_report =
            take_result(&mut self.advice_task, &mut viewer.ui).or(self.optimization_report.take());
    }

    /// Whether the blame tables are about to be replaced.
    #[cfg(test)]
    pub(crate) fn is_measuring(&self) -> bool {
        self.view.is_some() && (self.debouncer.is_pending() || self.report_task.is_some())
    }

    fn is_inspecting_bvh(&self) -> bool {
        self.is_open && self.tables.page == Page::Bvh
    }

    pub(crate) fn draw_bvh_boxes(&mut self, ui: &Ui, canvas: &Canvas, view_state: &ViewState) {
        let highlight = self.row_highlight.as_ref().map(|row| &row.highlight);
        self.bvh_inspector.draw_boxes(ui, canvas, view_state, highlight);
    }

    fn update_highlight(&mut self, context: &egui::Context) {
        self.row_highlight = self.report.as_ref().and_then(|(view, report)| match &view.subject {
            Subject::Traced { scene, .. } => {
                Some(RowHighlight::new(context, scene, self.tables.find_selected_row(&report.blame)?))
            }
            Subject::Raycast { .. } => None,
        });
    }

    /// Leaves `reserved_width` points for the canvas and other panels, if possible.
    pub(crate) fn show(&mut self, ui: &mut Ui, reserved_width: f32, viewer: &mut ViewerState) {
        if !self.is_open {
            return;
        }
        let available_width = ui.available_width();
        let width_range = MIN_BLAME_WIDTH.min(available_width)
            ..=(available_width - reserved_width).clamp(MIN_BLAME_WIDTH, 640.0).min(available_width);
        chrome::show_side_panel(ui, Panel::right("cost").default_size(340.0).size_range(width_range), |ui| {
            if available_width >= MIN_BLAME_WIDTH {
                return self.show_page(ui, viewer);
            }
            ScrollArea::horizontal().auto_shrink(false).show(ui, |ui| {
                ui.set_width(MIN_BLAME_WIDTH - 2.0 * f32::from(SIDE_PANEL_MARGIN));
                self.show_page(ui, viewer);
            });
        });
    }

    fn show_page(&mut self, ui: &mut Ui, viewer: &mut ViewerState) {
        self.tables.show_tabs(ui);
        match self.tables.page {
            Page::Advice => {
                _ = ScrollArea::vertical().auto_shrink(false).show(ui, |ui| self.show_advice_page(ui, viewer))
            }
            Page::Bvh => {
                if viewer.view.preview.changes_subject() {
                    ui.weak("With the advice applied");
                }
                self.bvh_inspector.show_page(ui)
            }
            _ => self.show_blame_page(ui, &mut viewer.view),
        }
    }

    fn is_current(&self, measured: &RenderRequest) -> bool {
        self.view.as_ref().is_some_and(|view| view.is_same(measured))
    }

    fn show_blame_page(&mut self, ui: &mut Ui, view_state: &mut ViewState) {
        let Some((view, report)) = &self.report else {
            ui.weak("Measuring…");
            return;
        };
        ui.horizontal(|ui| {
            ui.label(
                RichText::new(format!(
                    "{} {}",
                    format_rounded(report.mean_cost),
                    report.metric.format_per_pixel_label()
                ))
                .size(16.0),
            );
            ui.weak(match self.is_current(view) {
                true if view_state.preview.applied.is_empty() => report.metric.title(),
                true => "with the advice applied",
                false => "Updating…",
            });
        });
        if let Some(utilization) = report.lane_utilization {
            let [width, height] = report.size;
            ui.weak(format!("Lane utilization {} at {width}x{height}", format_percent(utilization))).on_hover_text(
                "The fraction of a GPU's lanes that are active in node tests. The Divergence heatmap shows the idle ones.",
            );
        }
        if self.row_highlight.as_ref().is_some_and(|row| row.is_out_of_view(&view_state.viewport_image)) {
            ui.colored_label(theme::WARNING, "No primary ray hits the selected row.");
        }
        if self.tables.show(ui, report) {
            let selected_row =
                self.tables.find_selected_row(&report.blame).filter(|_| self.tables.page == Page::Objects);
            let keys = selected_row
                .filter(|_| self.is_current(view))
                .into_iter()
                .flat_map(|row| &row.attribution_keys);
            view_state.objects_to_select = Some(keys.filter_map(|key| key.object).collect());
            self.update_highlight(ui.ctx());
            request_update(ui.ctx());
        }
    }

    fn show_advice_page(&mut self, ui: &mut Ui, viewer: &mut ViewerState) {
        if let Some((status, progress)) = self.advice_task.as_ref().map(TaskHandle::progress) {
            ui.horizontal(|ui| {
                self.advice_task.take_if(|_| ui.button("Stop").on_hover_text("Esc").clicked());
                ui.add(ProgressBar::new(progress).text(status).corner_radius(4));
            });
            return ui.ctx().request_repaint_after_secs(0.25);
        }
        ui.horizontal(|ui| {
            if ui.button("Measure advice for this view").clicked() {
                self.start_advice_task(viewer);
            }
            let error = check_document(viewer).err();
            let button = ui.add_enabled(error.is_none(), Button::new("Export…"));
            viewer.view.preview.is_export_requested |= button
                .on_hover_text("Write a GLB file with trimmed alpha cards and the applied advice")
                .on_disabled_hover_text(error.as_ref().map_or("", |error| error.message()))
                .clicked();
        });
        let Some((view, optimization_report)) = &self.optimization_report else {
            ui.weak(
                "Each applicable optimization is measured on a copy of the scene. Your file is not changed.",
            );
            return;
        };
        if !build_advice_request(&viewer.view).is_some_and(|current| current.is_same(view)) {
            ui.colored_label(theme::WARNING, "This was measured for a previous view.");
        }
        show_advice(ui, view, optimization_report, &mut viewer.view.preview);
    }
}

/// Advice is measured without the applied advice, so that every saving is relative to the same cost.
fn build_advice_request(view_state: &ViewState) -> Option<RenderRequest> {
    view_state.preview.source().map(|source| build_measurement_request(&source.subject, source.settings))
}

pub(crate) fn build_measurement_request(subject: &Subject, settings: Settings) -> RenderRequest {
    let metric = Some(settings.metric.filter(|metric| metric.is_additive()).unwrap_or_default());
    let size = limit_pixel_count(settings.size, MAX_MEASURED_PIXELS);
    RenderRequest::new(subject.clone(), Settings { size, samples: 1, metric, debug_view: None, ..settings })
}

/// Detects when the view has been unchanged for `DELAY`.
#[derive(Default)]
pub(crate) struct Debouncer {
    last_change: Option<Instant>,
}

impl Debouncer {
    const DELAY: Duration = Duration::from_millis(250);

    pub(crate) fn restart_delay(&mut self) {
        self.last_change = Some(Instant::now());
    }

    #[cfg(test)]
    pub(crate) fn is_pending(&self) -> bool {
        self.last_change.is_some()
    }

    /// Returns true once per `restart_delay`, after `DELAY`. Until then it requests repaints.
    pub(crate) fn poll_elapsed(&mut self, context: &egui::Context) -> bool {
        let has_elapsed =
            self.last_change.take_if(|last_change| last_change.elapsed() >= Self::DELAY).is_some();
        if self.last_change.is_some() {
            context.request_repaint_after(Self::DELAY);
        }
        has_elapsed
    }
}
