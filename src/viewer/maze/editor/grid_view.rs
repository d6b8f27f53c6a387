//! The editor's grid: panning, zooming, and converting pointer strokes to cells.

use egui::{Color32, Event, Painter, PointerButton, Rect, Response, Ui};
use glam::{IVec2, Vec2};

use super::super::map_view::MapTransform;
use crate::maze::edit::{Selection, rasterize_line};
use crate::maze::{CellRect, Grid};

/// In points per cell.
const MAX_SCALE: f32 = 72.0;
/// If fitting the whole maze needs a smaller scale, the grid opens at `ZOOMED_IN_SCALE` around the player.
const MIN_INITIAL_SCALE: f32 = 9.0;
const ZOOMED_IN_SCALE: f32 = 20.0;
/// In points.
const SCROLL_PER_ZOOM_DOUBLING: f32 = 200.0;
/// In points; reserved above and below a fitted maze.
const LABEL_HEIGHT: f32 = 24.0;
const PREVIEW_COLOR: Color32 = Color32::from_rgba_premultiplied(55, 89, 128, 128);

#[derive(Default)]
pub(crate) struct GridView {
    /// `None` until the user pans or zooms; until then the maze is fitted to the panel.
    user_transform: Option<MapTransform>,
    pub is_fit_requested: bool,
    /// The stroke in progress.
    pub stroke: Option<Stroke>,
    /// The grid follows the player only when this position changes.
    last_player_position: Vec2,
}

#[derive(Clone, Copy)]
pub(crate) struct Stroke {
    pub from: IVec2,
    /// The value of `to` before the last pointer movement.
    pub previous: IVec2,
    pub to: IVec2,
    pub is_erasing: bool,
    /// Whether a dragged selection leaves a copy behind.
    pub is_copying: bool,
    pub is_finished: bool,
}

impl GridView {
    pub(crate) fn update_transform(
        &mut self,
        ui: &Ui,
        response: &Response,
        grid: &Grid,
        player_position: Vec2,
    ) -> MapTransform {
        let (rect, grid_bounds) = (response.rect, CellRect::from_size(grid.size()));
        let inset_transform = MapTransform::from_fit(
            rect.shrink2(egui::vec2(0.0, LABEL_HEIGHT.min(rect.height() / 8.0))),
            grid_bounds,
        );
        let fit_transform =
            MapTransform { scale: (inset_transform.scale * 0.98).min(MAX_SCALE), rect, ..inset_transform };
        let mut transform = match self.user_transform {
            _ if std::mem::take(&mut self.is_fit_requested) => fit_transform,
            Some(user_transform) => MapTransform { rect, ..user_transform },
            None if fit_transform.scale >= MIN_INITIAL_SCALE => fit_transform,
            None => {
                MapTransform { rect, center: player_position, scale: ZOOMED_IN_SCALE }.clamp_to(grid_bounds)
            }
        };
        if std::mem::replace(&mut self.last_player_position, player_position) != player_position
            && self.stroke.is_none()
            && transform.scale > fit_transform.scale
        {
            let half_extent = Vec2::from_array(rect.size().into()) * 0.45 / transform.scale;
            transform.center =
                transform.center.clamp(player_position - half_extent, player_position + half_extent);
        }
        let is_shift_held = ui.input(|input| input.modifiers.shift) && self.stroke.is_none();
        if response.dragged_by(PointerButton::Middle) || response.dragged() && is_shift_held {
            transform.center = transform.screen_to_world(rect.center() - response.drag_delta());
        }
        if let Some(pointer) = response.hover_pos() {
            let zoom = ui.input(|input| {
                input.zoom_delta() * (input.smooth_scroll_delta.y / SCROLL_PER_ZOOM_DOUBLING).exp2()
            });
            let zoom_anchor = transform.screen_to_world(pointer);
            let scale = (transform.scale * zoom).min(MAX_SCALE).max(fit_transform.scale / 2.0);
            transform = MapTransform {
                center: transform.center + (zoom_anchor - transform.center) * (1.0 - transform.scale / scale),
                scale,
                rect,
            };
        }
        transform.center = transform.center.clamp(Vec2::ZERO, grid.size().as_vec2());
        self.user_transform = Some(transform)
            .filter(|&transform| transform != fit_transform || fit_transform.scale < MIN_INITIAL_SCALE);
        transform
    }

    /// Returns every state of the stroke since the last update. Fast pointer movement produces several.
    pub(crate) fn poll_strokes(&mut self, ui: &Ui, transform: &MapTransform) -> Vec<Stroke> {
        let is_unobstructed = |point| {
            ui.ctx().layer_id_at(point).is_none_or(|layer| layer == ui.layer_id())
                && !ui.ctx().any_popup_open()
        };
        let mut states = Vec::new();
        for event in ui.input(|input| input.events.clone()) {
            let next = match (event, self.stroke) {
                (Event::PointerButton { pos, button, pressed: true, modifiers }, None)
                    if transform.rect.contains(pos)
                        && is_unobstructed(pos)
                        && !modifiers.shift
                        && button != PointerButton::Middle =>
                {
                    let (cell, is_erasing) =
                        (transform.screen_to_cell(pos), button == PointerButton::Secondary);
                    let is_copying = modifiers.command || modifiers.alt;
                    Stroke {
                        from: cell,
                        previous: cell,
                        to: cell,
                        is_erasing,
                        is_copying,
                        is_finished: false,
                    }
                }
                (Event::PointerMoved(pos), Some(stroke)) if transform.screen_to_cell(pos) != stroke.to => {
                    Stroke { previous: stroke.to, to: transform.screen_to_cell(pos), ..stroke }
                }
                (Event::PointerButton { pressed: false, .. } | Event::WindowFocused(false), Some(stroke)) => {
                    Stroke { previous: stroke.to, is_finished: true, ..stroke }
                }
                _ => continue,
            };
            self.stroke = (!next.is_finished).then_some(next);
            states.push(next);
        }
        states
    }
}

impl Stroke {
    /// In degrees; `None` if the stroke has zero length.
    pub(crate) fn compute_heading_degrees(self) -> Option<f32> {
        (self.from != self.to)
            .then(|| (self.to - self.from).as_vec2().to_angle().to_degrees().round().rem_euclid(360.0))
    }
}

/// Highlights the cells that releasing the button would paint.
pub(crate) fn draw_selection_preview(painter: &Painter, transform: &MapTransform, selection: Selection) {
    let fill_cells = |cell_rect| {
        _ = painter.rect_filled(
            Rect::expand(transform.cells_to_screen_rect(cell_rect), (1.0 - transform.scale).max(0.0)),
            0,
            PREVIEW_COLOR,
        )
    };
    match selection {
        Selection::Line(from, to) => {
            rasterize_line(from, to).for_each(|cell| fill_cells(CellRect::from_corners(cell, cell)))
        }
        Selection::RectOutline(cell_rect) => cell_rect.edges().into_iter().for_each(fill_cells),
        Selection::FilledRect(cell_rect) => fill_cells(cell_rect),
        Selection::FloodFill(_) => {}
    }
}
