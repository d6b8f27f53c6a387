//! What the canvas shows while advice is applied: a border, a banner with the costs, and the split view's divider.

use egui::{
    Align2, Area, Color32, CursorIcon, FontId, Id, Order, RichText, Sense, StrokeKind, Ui, pos2, vec2,
};

use super::{PreviewView, select_view};
use crate::cost::CostChange;
use crate::cost::format::{format_count, format_rounded};
use crate::frame::comparison::{MAX_UNMARKED_DIFFERENCE, SATURATED_DIFFERENCE};
use crate::optimize::Optimization;
use crate::viewer::cost::measurement_worker::{MeasurementWorker, TaskHandle, take_result};
use crate::viewer::cost::{Debouncer, build_measurement_request};
use crate::viewer::displayed_frame::Canvas;
use crate::viewer::state::{ViewState, ViewerState};
use crate::viewer::worker::RenderRequest;
use crate::viewer::{request_update, theme};

/// In points.
const MARGIN: f32 = 8.0;
const MAX_BANNER_WIDTH: f32 = 470.0;
/// The banner leaves this width at the right for the gizmo.
const GIZMO_WIDTH: f32 = 96.0;
const HANDLE_RADIUS: f32 = 9.0;

#[derive(Default)]
pub(crate) struct PreviewOverlay {
    /// The optimizations that `task` and `change` belong to.
    edits: Vec<Optimization>,
    /// The displayed result, with the settings used for measurement.
    view: Option<RenderRequest>,
    debouncer: Debouncer,
    task: Option<TaskHandle<(RenderRequest, CostChange)>>,
    change: Option<(RenderRequest, CostChange)>,
}

impl PreviewOverlay {
    pub(crate) fn show(
        &mut self,
        ui: &Ui,
        canvas: &Canvas,
        worker: &mut MeasurementWorker,
        viewer: &mut ViewerState,
    ) {
        if viewer.view.preview.applied.is_empty() {
            return *self = Self::default();
        }
        self.update_measurement(worker, viewer);
        ui.painter().rect_stroke(canvas.visible_rect, 0.0, (2.0, theme::WARNING), StrokeKind::Inside);
        if viewer.view.preview.view == PreviewView::Split && !self.edits.is_empty() {
            self.show_divider(ui, canvas, &mut viewer.view.preview.divider);
        }
        let frame = theme::create_popup_frame().stroke((1.0, theme::WARNING));
        let bounds = canvas.visible_rect.with_max_x(canvas.visible_rect.right() - GIZMO_WIDTH).shrink(MARGIN);
        let width = bounds.width().min(MAX_BANNER_WIDTH) - frame.total_margin().sum().x;
        let area = Area::new(Id::unique("advice preview")).pivot(Align2::CENTER_TOP);
        area.fixed_pos(bounds.center_top()).show(ui.ctx(), |ui| {
            frame.show(ui, |ui| {
                ui.set_width(width.max(100.0));
                ui.horizontal_wrapped(|ui| show_controls(ui, &mut viewer.view));
                self.show_costs(ui, &viewer.view);
            })
        });
    }

    /// Debounces all measurements but the first, which a playing animation would otherwise delay indefinitely.
    fn update_measurement(&mut self, worker: &mut MeasurementWorker, viewer: &mut ViewerState) {
        let edits = viewer.view.preview.collect_edits();
        if edits != self.edits {
            *self = Self { edits, ..Self::default() };
        }
        self.change = take_result(&mut self.task, &mut viewer.ui).or(self.change.take());
        let requests = viewer.view.preview.build_requests().filter(|_| !viewer.view.preview.is_applying());
        let Some(requests) = requests else { return };
        let [original, view] =
            requests.map(|request| build_measurement_request(&request.subject, request.settings));
        let previous_view = self.view.replace(view.clone());
        if previous_view.as_ref().is_some_and(|previous| !previous.is_same(&view)) {
            self.task.take_if(|_| self.change.is_some());
            self.debouncer.restart_delay();
        }
        if previous_view.is_none() || self.debouncer.poll_elapsed(&viewer.ui.context) {
            self.task = Some(worker.submit_measurement(&viewer.ui.context, move |meter| {
                let views = [&original, &view];
                let change = CostChange::measure(meter, views.map(|view| (&view.subject, &view.settings)))?;
                Ok((view, change))
            }));
        }
    }

    fn is_current(&self, measured: &RenderRequest) -> bool {
        self.view.as_ref().is_some_and(|view| view.is_same(measured))
    }

    fn show_costs(&self, ui: &mut Ui, view_state: &ViewState) {
        let preview = &view_state.preview;
        let text = match &self.change {
            _ if self.edits.is_empty() => RichText::new("No target of the advice is in the scene.").weak(),
            None if preview.is_applying() => RichText::new("Applying…").weak(),
            None => RichText::new("Measuring…").weak(),
            Some((view, change)) => {
                let [before, after] = change.mean_costs.map(format_rounded);
                let label = view.settings.metric.unwrap_or_default().format_per_pixel_label();
                let is_untrimmed = view.settings.transparency != view_state.options.transparency;
                let condition = if is_untrimmed { ", in an engine that does not trim" } else { "" };
                RichText::new(format!("From {before} to {after} {label}{condition}. {change}"))
                    .color(if self.is_current(view) { theme::TEXT } else { theme::WEAK_TEXT })
            }
        };
        ui.label(text.small());
        if preview.view == PreviewView::Difference {
            let legend_text = format!(
                "Red pixels differ by more than {MAX_UNMARKED_DIFFERENCE}/255, and yellow ones by {SATURATED_DIFFERENCE}/255 or more."
            );
            ui.label(RichText::new(legend_text).small().weak());
        }
    }

    fn show_divider(&self, ui: &Ui, canvas: &Canvas, divider: &mut f32) {
        let (rect, visible_rect) = (canvas.rect, canvas.visible_rect);
        let get_center = |divider: f32| pos2(rect.lerp_inside(vec2(divider, 0.0)).x, visible_rect.center().y);
        let handle_size = vec2(2.0 * HANDLE_RADIUS, visible_rect.height());
        // The camera ignores a drag only if it starts on another layer.
        let area = Area::new(Id::unique("divider")).order(Order::Background).constrain(false);
        let show_handle = |ui: &mut Ui| {
            ui.allocate_response(handle_size, Sense::DRAG).on_hover_cursor(CursorIcon::ResizeHorizontal)
        };
        let response =
            area.fixed_pos(get_center(*divider) - handle_size / 2.0).show(ui.ctx(), show_handle).inner;
        if let Some(pointer) = response.interact_pointer_pos() {
            *divider = (visible_rect.x_range().clamp(pointer.x) - rect.left()) / rect.width();
        }
        let (center, painter) = (get_center(*divider), ui.painter_at(visible_rect));
        painter.vline(center.x, visible_rect.y_range(), (2.0, Color32::WHITE));
        painter.circle(center, HANDLE_RADIUS, theme::POPUP_BACKGROUND, (2.0, Color32::WHITE));
        let sides = [("Original", Align2::RIGHT_BOTTOM, -1.0), ("Optimized", Align2::LEFT_BOTTOM, 1.0)];
        for (index, (name, anchor, sign)) in sides.into_iter().enumerate() {
            let cost = self
                .change
                .as_ref()
                .map(|(_, change)| format!(": {}", format_rounded(change.mean_costs[index])));
            let text = format!("{name}{}", cost.unwrap_or_default());
            let galley = painter.layout_no_wrap(text, FontId::proportional(13.5), theme::TEXT);
            let corner = pos2(center.x + sign * 1.5 * MARGIN, visible_rect.bottom() - 1.5 * MARGIN);
            let text_rect = anchor.anchor_size(corner, galley.size());
            painter.rect_filled(text_rect.expand(4.0), 4.0, theme::POPUP_BACKGROUND);
            painter.galley(text_rect.min, galley, theme::TEXT);
        }
    }
}

fn show_controls(ui: &mut Ui, view_state: &mut ViewState) {
    ui.spacing_mut().item_spacing.x = 4.0;
    let applied = &view_state.preview.applied;
    let title = format!("Preview of {}", format_count(applied.len() as u64, "optimization"));
    ui.label(RichText::new(title).color(theme::WARNING))
        .on_hover_ui(|ui| applied.iter().for_each(|applied| _ = ui.label(&applied.advice.text)));
    ui.add_space(MARGIN);
    for (view, name) in [
        (PreviewView::Result, "Result"),
        (PreviewView::Split, "Split"),
        (PreviewView::Difference, "Difference"),
    ] {
        if ui.selectable_label(view_state.preview.view == view, name).clicked() {
            select_view(view, view_state);
            request_update(ui.ctx());
        }
    }
    ui.add_space(MARGIN);
    if ui.button("Undo").on_hover_text("Undo the last applied advice").clicked() {
        view_state.preview.applied.pop();
        request_update(ui.ctx());
    }
}
