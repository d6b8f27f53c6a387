//! The panel of the probe's table.
//!
//! It crops the canvas instead of resizing it, because a resize would move and renumber the pixel that was just
//! probed. It takes less than half of the canvas, on a side away from that pixel.

use egui::{Panel, Rangef, Rect, Ui, UiBuilder, Vec2};

use crate::viewer::{chrome, theme};

/// All lengths are in points.
const MAX_DEFAULT_SIZE: f32 = 460.0;
const DEFAULT_CANVAS_FRACTION: f32 = 0.4;
/// If the canvas has no room for this width, the panel is at its top or bottom.
const MIN_WIDTH: f32 = 220.0;
const MIN_HEIGHT: f32 = 120.0;
/// The least distance between the panel and the probed pixel.
const PIXEL_CLEARANCE: f32 = 16.0;

#[derive(Default)]
pub(super) struct ProbeDock {
    /// A pixel that the next `show` must leave visible, as a fraction of the canvas's size.
    pending_position: Option<Vec2>,
    /// Whether the panel is at the left or top, instead of the right or bottom.
    is_at_start: bool,
}

impl ProbeDock {
    pub(super) fn keep_visible(&mut self, position: Vec2) {
        self.pending_position = Some(position);
    }

    /// Returns the part of `canvas_rect` that stays visible.
    pub(super) fn show(
        &mut self,
        ui: &mut Ui,
        canvas_rect: Rect,
        add_contents: impl FnOnce(&mut Ui),
    ) -> Rect {
        let max_sizes = (canvas_rect.size() / 2.0 - Vec2::splat(PIXEL_CLEARANCE)).max(Vec2::ZERO);
        let (axis, min_size) = if max_sizes.x >= MIN_WIDTH { (0, MIN_WIDTH) } else { (1, MIN_HEIGHT) };
        let (id, extent) = (ui.scope_id().with(("probe", axis)), canvas_rect.size()[axis]);
        let size_range = Rangef::new(min_size.min(max_sizes[axis]), max_sizes[axis]);
        let default_size = size_range.clamp(MAX_DEFAULT_SIZE.min(DEFAULT_CANVAS_FRACTION * extent));
        if let Some(position) = self.pending_position.take() {
            let size = size_range.clamp(ui.data(|data| data.get_temp(id)).unwrap_or(default_size));
            let distance = extent * if self.is_at_start { position[axis] } else { 1.0 - position[axis] };
            // The extra point keeps the side for the center pixel.
            self.is_at_start ^= distance + 1.0 < size + PIXEL_CLEARANCE;
        }
        let panel = match (axis, self.is_at_start) {
            (0, true) => Panel::left(id),
            (0, false) => Panel::right(id),
            (_, true) => Panel::top(id),
            (_, false) => Panel::bottom(id),
        };
        let panel = panel.resizable(true).default_size(default_size).size_range(size_range);
        let panel = panel.frame(chrome::create_panel_frame().fill(theme::PANEL_BACKGROUND)).show(ui, |ui| {
            add_contents(&mut ui.new_child(UiBuilder::new()));
            ui.take_available_space();
        });
        ui.data_mut(|data| data.insert_temp(id, panel.response.rect.size()[axis]));
        ui.available_rect_before_wrap().intersect(canvas_rect)
    }
}
