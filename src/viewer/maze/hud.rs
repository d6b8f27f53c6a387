//! The maze's map overlay.

use egui::{Color32, Painter, Rangef, Rect, Stroke, Vec2};

use super::game_session::GameSession;
use super::map_icons;
use super::map_view::{MapRenderer, MapTransform};
use crate::maze::{CellRect, Grid, Viewpoint, compute_hit_distance};
pub(super) use crate::viewer::first_person::hud::draw_corner_label;
use crate::viewer::first_person::map_overlay::MapPreferences;
use crate::viewer::state::UiState;

/// In points per cell.
const MINIMAP_SCALE_RANGE: Rangef = Rangef { min: 10.0, max: 20.0 };
const LARGE_MAP_SCALE_RANGE: Rangef = Rangef { min: 6.0, max: 28.0 };
const OVERLAY_RAY_COUNT: u32 = 41;
const RAY_COLOR: Color32 = Color32::from_rgba_premultiplied(150, 135, 70, 150);
const RAY_HIT_COLOR: Color32 = Color32::from_rgb(255, 236, 140);

/// Draws the explored cells around the player, as a minimap in the top right corner or as a large map.
pub(crate) fn draw_map(
    painter: &Painter,
    canvas_rect: Rect,
    session: &GameSession,
    map_renderer: &mut MapRenderer,
    ui_state: &UiState,
    viewpoint: Viewpoint,
) {
    let game = &session.game;
    let transform = compute_map_transform(canvas_rect, session, ui_state.first_person.map);
    let painter = &transform.draw_background(painter);
    map_renderer.draw(painter, &transform, game.maze(), Some(&session.explored));
    if let Some(hint) = &session.hint {
        transform.draw_path(painter, hint.upcoming_cells(), Stroke::new(2.0, map_icons::PATH_COLOR));
    }
    if ui_state.maze_preferences.is_ray_overlay_visible {
        draw_rays(painter, &transform, &game.maze().grid, viewpoint);
    }
    map_icons::draw_arrow(painter, &transform, viewpoint.pose, Color32::WHITE);
}

/// Draws `OVERLAY_RAY_COUNT` of the primary rays, each up to its hit.
pub(crate) fn draw_rays(painter: &Painter, transform: &MapTransform, grid: &Grid, viewpoint: Viewpoint) {
    for ray in viewpoint.generate_rays(OVERLAY_RAY_COUNT) {
        let length =
            compute_hit_distance(grid, ray, (transform.rect.size().length() / transform.scale).into());
        let end = transform.world_to_screen((ray.origin + ray.direction * length).as_vec2());
        painter.line_segment([transform.world_to_screen(viewpoint.pose.position), end], (1.0, RAY_COLOR));
        painter.circle_filled(end, 1.5, RAY_HIT_COLOR);
    }
}

/// The map grows with the explored area until it reaches its maximum size, and then follows the player.
fn compute_map_transform(
    canvas_rect: Rect,
    session: &GameSession,
    preferences: MapPreferences,
) -> MapTransform {
    let player = session.game.player();
    let explored = session.explored.bounds().unwrap_or(CellRect::from_corners(player.cell(), player.cell()));
    let hint_cells = session.hint.iter().flat_map(|hint| hint.upcoming_cells()).copied();
    let known_cells = hint_cells.fold(explored.union_cell(player.cell()), CellRect::union_cell);
    let available_size = preferences.compute_max_size(canvas_rect);
    let scale_range = if preferences.is_large { LARGE_MAP_SCALE_RANGE } else { MINIMAP_SCALE_RANGE };
    let to_vec2 = |size: glam::IVec2| Vec2::from(size.as_vec2().to_array());
    let scale = scale_range.clamp((available_size / to_vec2(session.game.maze().grid.size())).min_elem());
    let rect = preferences.compute_rect(canvas_rect, to_vec2(known_cells.size()) * scale);
    MapTransform { rect, center: player.pose().position, scale }.clamp_to(known_cells)
}
