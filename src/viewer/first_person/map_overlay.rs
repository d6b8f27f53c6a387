//! The top-down map over the canvas: its actions, layout and coordinates.

use egui::{Align2, Color32, Key, Mesh, Painter, Pos2, Rect, Shape};
use glam::Vec2;

use super::hud::{BACKGROUND_COLOR, MARGIN};
use crate::viewer::actions::{Action, Actions};

/// In points.
const MINIMAP_SIZE: f32 = 190.0;
const BORDER_WIDTH: f32 = 4.0;

#[derive(Clone, Copy, Default)]
pub(crate) struct MapPreferences {
    pub is_hidden: bool,
    pub is_large: bool,
}

/// Maps between map coordinates, in which +y points down, and window coordinates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct MapTransform {
    pub rect: Rect,
    /// The map position at the center of `rect`.
    pub center: Vec2,
    /// In points per map unit.
    pub scale: f32,
}

impl MapPreferences {
    /// `layer_label` names the mode's optional layer of the map, which `is_layer_visible` enables.
    pub(crate) fn register_actions(
        &mut self,
        actions: &mut Actions,
        menu: &'static str,
        is_enabled: bool,
        (layer_label, is_layer_visible): (&'static str, &mut bool),
    ) {
        let map_action = Action::new(menu, "Map")
            .with_key(Key::M)
            .with_toggle_state(!self.is_hidden)
            .with_button("Map")
            .with_separator();
        if actions.add(map_action.with_enabled(is_enabled)) {
            (self.is_hidden, self.is_large) = (!self.is_hidden, false);
        }
        let size_action = Action::new(menu, "Large map").with_key(Key::Tab).with_enabled(is_enabled);
        let is_size_toggled = actions.add_toggle(size_action, &mut self.is_large);
        let is_layer_toggled =
            actions.add_toggle(Action::new(menu, layer_label).with_key(Key::V), is_layer_visible);
        self.is_hidden &= !(is_size_toggled || is_layer_toggled && *is_layer_visible);
    }

    /// In points.
    pub(crate) fn compute_max_size(self, canvas_rect: Rect) -> egui::Vec2 {
        match self.is_large {
            true => canvas_rect.size() * 0.8,
            false => egui::Vec2::splat(MINIMAP_SIZE.min(canvas_rect.size().min_elem() * 0.4)),
        }
    }

    /// Returns the bounds of a map of `content_size` points: at the center if large, else in the top right corner.
    pub(crate) fn compute_rect(self, canvas_rect: Rect, content_size: egui::Vec2) -> Rect {
        let anchor = if self.is_large { Align2::CENTER_CENTER } else { Align2::RIGHT_TOP };
        let size = self.compute_max_size(canvas_rect).min(content_size);
        anchor.align_size_within_rect(size, canvas_rect.shrink(MARGIN + BORDER_WIDTH))
    }
}

impl MapTransform {
    /// Moves `center` by the minimum distance that keeps the view between the corners `min` and `max`.
    pub(crate) fn clamp_to_bounds(self, min: Vec2, max: Vec2) -> Self {
        let half_extent = (Vec2::from_array(self.rect.size().into()) / self.scale).min(max - min) / 2.0;
        Self { center: self.center.min(max - half_extent).max(min + half_extent), ..self }
    }

    pub(crate) fn world_to_screen(&self, position: Vec2) -> Pos2 {
        self.rect.center() + egui::Vec2::from(((position - self.center) * self.scale).to_array())
    }

    pub(crate) fn screen_to_world(&self, point: Pos2) -> Vec2 {
        self.center + Vec2::from_array((point - self.rect.center()).into()) / self.scale
    }

    /// Fills `rect` and its border, and returns a painter that is clipped to `rect`.
    pub(crate) fn draw_background(&self, painter: &Painter) -> Painter {
        // Two untextured triangles of minimal size: every pixel and thin triangle is expensive on a software
        // adapter.
        let mut background = Mesh::default();
        background.add_colored_rect(self.rect.expand(BORDER_WIDTH), BACKGROUND_COLOR);
        painter.add(background);
        painter.with_clip_rect(self.rect)
    }

    /// Draws an arrowhead with a minimum size, so that it is visible at any scale. `heading` is in degrees,
    /// clockwise on the screen from +x.
    pub(crate) fn draw_arrow(&self, painter: &Painter, position: Vec2, heading: f32, color: Color32) {
        let forward = egui::Vec2::angled(heading.to_radians()) * (self.scale * 0.42).max(6.0);
        let (center, lateral) = (self.world_to_screen(position), forward.rot90() * 0.7);
        let corners =
            vec![center + forward, center - forward * 0.7 - lateral, center - forward * 0.7 + lateral];
        painter.add(Shape::convex_polygon(corners, color, (1.0, Color32::BLACK)));
    }
}
