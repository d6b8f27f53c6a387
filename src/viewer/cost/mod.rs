//! The cost tools, available in every mode: the heatmap, the probe, and the blame and advice panel.

mod bvh;
mod highlight;
mod legend;
mod line_overlay;
pub(super) mod measurement_worker;
mod panel;
mod probe;
mod probe_dock;
mod probe_table;
mod ray_tree;
mod tables;

use std::sync::Arc;

use clap::ValueEnum;
use egui::{Key, Modifiers, Rect, Ui};

use super::actions::{Action, Actions};
use super::displayed_frame::{Canvas, DisplayedFrame};
use super::preview::{self, PreviewOverlay};
use super::request_update;
use super::state::{ViewState, ViewerState};
use crate::cost::heatmap::Heatmap;
use crate::frame::Metric;
use crate::frame::highlight::Highlight;
use crate::render::{Colormap, RenderContext};
use measurement_worker::MeasurementWorker;
use panel::CostPanel;
pub(super) use panel::{Debouncer, build_measurement_request};
use probe::ProbeView;

pub(crate) struct CostView {
    /// The heatmap of the displayed frame.
    heatmap: Option<Heatmap>,
    /// The metric to restore when the heatmap is enabled again.
    last_metric: Metric,
    hovered_pixel: Option<[u32; 2]>,
    /// The cost of `hovered_pixel`, which the legend marks.
    hovered_cost: Option<u32>,
    is_legend_open: bool,
    // Declared before `measurement_worker`, so that their tasks are canceled before its `Drop` waits.
    probe: ProbeView,
    panel: CostPanel,
    preview_overlay: PreviewOverlay,
    measurement_worker: MeasurementWorker,
}

impl CostView {
    pub(crate) fn new(context: &Arc<RenderContext>) -> Self {
        Self {
            heatmap: None,
            last_metric: Metric::default(),
            hovered_pixel: None,
            hovered_cost: None,
            is_legend_open: false,
            probe: ProbeView::default(),
            panel: CostPanel::new(MeasurementWorker::new(context.clone())),
            preview_overlay: PreviewOverlay::default(),
            measurement_worker: MeasurementWorker::new(context.clone()),
        }
    }

    pub(crate) fn register_actions(&mut self, actions: &mut Actions, viewer: &mut ViewerState) {
        let metric = &mut viewer.view.options.heatmap;
        self.last_metric = metric.unwrap_or(self.last_metric);
        if actions.add(
            Action::new("Cost", "Heatmap")
                .with_key(Key::H)
                .with_toggle_state(metric.is_some())
                .with_button("Heatmap"),
        ) {
            *metric = metric.xor(Some(self.last_metric));
        }
        self.panel.register_actions(actions, viewer);
        preview::register_actions(actions, &mut viewer.view);
        self.register_heatmap_actions(actions, &mut viewer.view);
        actions.add_gesture("Cost", "Probe, with heatmap or blame on", "Click");
        let probe =
            Action::new("Cost", "Probe the pixel under the pointer").with_key(Key::P).with_separator();
        if actions.add(probe) {
            self.probe.start(self.hovered_pixel, &mut self.measurement_worker, viewer);
        }
        if actions.add(
            Action::new("Cost", "Probe the most expensive pixel")
                .with_key(Key::J)
                .with_enabled(self.heatmap.is_some()),
        ) {
            self.probe.start_at_max_cost(&mut self.measurement_worker, viewer);
        }
        if actions.add(
            Action::new("Cost", "Close the probe").with_key(Key::Escape).with_enabled(self.probe.is_open()),
        ) {
            self.probe = ProbeView::default();
        }
    }

    fn register_heatmap_actions(&mut self, actions: &mut Actions, view_state: &mut ViewState) {
        let create_action = |label| Action::new("Cost", label).with_enabled(self.heatmap.is_some());
        let legend = create_action("Histogram and options").with_shortcut(Modifiers::SHIFT, Key::H);
        actions.add_toggle(legend.with_separator(), &mut self.is_legend_open);
        if actions.add(create_action("Next metric").with_key(Key::K)) {
            let metrics = Metric::value_variants();
            legend::select_metric(
                metrics[(self.last_metric as usize + 1) % metrics.len()],
                &mut view_state.options,
            );
        }
        let options = &mut view_state.options.heatmap_options;
        let log_scale = create_action("Logarithmic scale").with_shortcut(Modifiers::SHIFT, Key::L);
        actions.add_toggle(log_scale, &mut options.is_logarithmic);
        if actions
            .add(create_action("Lock the range").with_key(Key::L).with_toggle_state(options.range.is_some()))
        {
            options.range = options.range.xor(self.heatmap.as_ref().map(|heatmap| heatmap.range));
        }
        if actions.add(
            create_action("Color-blind colormap").with_toggle_state(options.colormap == Colormap::ColorBlind),
        ) {
            legend::toggle_colormap(options);
        }
        options.no_hatching ^=
            actions.add(create_action("Hatch depth-limited pixels").with_toggle_state(!options.no_hatching));
    }

    pub(crate) fn adopt_heatmap(&mut self, displayed: &DisplayedFrame) {
        self.heatmap.clone_from(&displayed.heatmap);
    }

    /// The pixel whose cost is shown next to the pointer.
    pub(crate) fn inspected_pixel(&self) -> Option<[u32; 2]> {
        self.hovered_pixel.filter(|_| self.heatmap.is_some())
    }

    /// The highlight of the selected blame row.
    pub(crate) fn highlight(&self) -> Option<&Highlight> {
        self.panel.row_highlight.as_ref().map(|row| &row.highlight)
    }

    /// The heatmap of the displayed frame.
    pub(crate) fn heatmap(&self) -> Option<&Heatmap> {
        self.heatmap.as_ref()
    }

    #[cfg(test)]
    pub(crate) fn is_measuring(&self) -> bool {
        self.panel.is_measuring()
    }

    pub(crate) fn side_panel_open_mut(&mut self) -> &mut bool {
        &mut self.panel.is_open
    }

    pub(crate) fn legend_open_mut(&mut self) -> &mut bool {
        &mut self.is_legend_open
    }

    /// The panel leaves `reserved_width` points for the canvas and other panels, if possible.
    pub(crate) fn show_panels(&mut self, ui: &mut Ui, reserved_width: f32, viewer: &mut ViewerState) {
        viewer.ui.is_probe_enabled =
            (self.heatmap.is_some() || self.panel.is_open) && !viewer.ui.is_mouse_captured;
        self.panel.update(&mut self.measurement_worker, viewer);
        self.panel.show(ui, reserved_width, viewer);
    }

    /// Adds the heatmap's legend to the status bar.
    pub(crate) fn show_compact_legend(&mut self, ui: &mut Ui) {
        if let Some(heatmap) = &self.heatmap {
            legend::show_compact_legend(ui, heatmap, self.hovered_cost, &mut self.is_legend_open);
        }
    }

    pub(crate) fn show_legend_panel(&mut self, ui: &mut Ui, viewer: &mut ViewerState) {
        if let Some(heatmap) = self.heatmap.as_ref().filter(|_| self.is_legend_open)
            && legend::show_legend_panel(ui, heatmap, self.hovered_cost, &mut viewer.view.options)
        {
            self.probe.start_at_max_cost(&mut self.measurement_worker, viewer);
        }
    }

    /// Docks the probe's table in `canvas_rect`, and returns the part of it that stays visible.
    pub(crate) fn show_probe_table(
        &mut self,
        ui: &mut Ui,
        canvas_rect: Rect,
        viewer: &mut ViewerState,
    ) -> Rect {
        self.probe.update(viewer);
        self.probe.show_table(ui, canvas_rect)
    }

    /// Call before any other overlay, which the boxes would make illegible.
    pub(crate) fn draw_bvh_boxes(&mut self, ui: &Ui, canvas: &Canvas, view_state: &ViewState) {
        // The inspector's boxes would hide the nodes that a highlighted ray visited.
        if !self.probe.has_highlighted_ray() {
            self.panel.draw_bvh_boxes(ui, canvas, view_state);
        }
    }

    pub(crate) fn show_overlay(&mut self, ui: &mut Ui, canvas: &Canvas, viewer: &mut ViewerState) {
        self.hovered_pixel = canvas.pixel_under_pointer();
        if viewer.ui.is_probe_enabled && canvas.response.clicked() {
            self.probe.start(self.hovered_pixel, &mut self.measurement_worker, viewer);
        }
        self.probe.show_overlay(ui, canvas, viewer);
        self.preview_overlay.show(ui, canvas, &mut self.measurement_worker, viewer);
        let Some(displayed) = &viewer.view.viewport_image.displayed else { return };
        self.panel.row_highlight.iter_mut().for_each(|row| row.draw_bounds(ui, canvas, displayed));
        let hovered_cost =
            self.heatmap.as_ref().and_then(|_| legend::show_hovered_cost(ui, canvas, displayed));
        if std::mem::replace(&mut self.hovered_cost, hovered_cost) != hovered_cost {
            request_update(ui.ctx());
        }
    }
}
