//! Icons for the maze map.

use egui::{Color32, Painter, Pos2, Rect, Shape, Stroke, StrokeKind, vec2};

use super::map_view::{FULL_UV_RECT, MapTransform};
use super::thumbnails::Thumbnail;
use crate::maze::{Axis, Block, Pose, Role, Tile};
pub(super) use crate::viewer::first_person::hud::get_key_color;
use crate::viewer::first_person::hud::{EXIT_COLOR, draw_key};

pub(crate) const PATH_COLOR: Color32 = Color32::from_rgb(110, 220, 255);
pub(crate) const PLAYER_PATH_COLOR: Color32 = Color32::from_rgb(255, 160, 70);
const DOOR_COLOR: Color32 = Color32::from_rgb(226, 196, 150);
const GRATE_COLOR: Color32 = Color32::from_gray(170);
const GLASS_COLOR: Color32 = Color32::from_rgb(170, 220, 240);

/// The color of an exit, key or locked door, for scales too small for icons.
pub(crate) fn get_role_color(tile: &Tile) -> Option<Color32> {
    match (tile.role, tile.block) {
        (Role::Exit, _) => Some(EXIT_COLOR),
        (Role::Key(key), _) | (_, Block::Door { lock: Some(key), .. }) => Some(get_key_color(key)),
        _ => None,
    }
}

/// Draws the door, pane, mirror, exit, key, light or sprite of `tile`.
pub(crate) fn draw_tile_icons(painter: &Painter, cell_rect: Rect, tile: &Tile, thumbnails: &[Thumbnail]) {
    let cell_size = cell_rect.width();
    match tile.block {
        Block::Door { axis, lock, open_fraction, .. } => {
            let stroke = Stroke::new(cell_size * 0.34, lock.map_or(DOOR_COLOR, get_key_color));
            painter.line_segment(compute_panel_endpoints(cell_rect, axis, open_fraction * 0.85), stroke);
        }
        Block::Pane { axis, is_glass: true, .. } => {
            _ = painter
                .line_segment(compute_panel_endpoints(cell_rect, axis, 0.0), (cell_size * 0.16, GLASS_COLOR))
        }
        Block::Pane { axis, .. } => {
            painter.extend(Shape::dashed_line(
                &compute_panel_endpoints(cell_rect, axis, 0.0),
                (cell_size * 0.16, GRATE_COLOR),
                cell_size / 7.0,
                cell_size / 7.0,
            ));
        }
        Block::Wall { is_mirror: true, .. } => {
            _ = painter.rect_stroke(cell_rect, 0, (cell_size * 0.12, GLASS_COLOR), StrokeKind::Inside)
        }
        Block::Wall { .. } | Block::Empty => {}
    }
    match (tile.role, tile.light_color, tile.sprite) {
        (Role::Exit, ..) => {
            painter.circle_stroke(cell_rect.center(), cell_size * 0.38, (cell_size * 0.12, EXIT_COLOR));
            painter.circle_filled(cell_rect.center(), cell_size * 0.18, EXIT_COLOR);
        }
        (Role::Key(key), ..) => draw_key(painter, cell_rect, get_key_color(key)),
        (_, Some(light_color), _) => {
            let [red, green, blue] = (light_color * 255.0).to_array().map(|channel| channel as u8);
            painter.circle_filled(cell_rect.center(), cell_size * 0.11, Color32::from_rgb(red, green, blue));
        }
        (.., Some(sprite)) => {
            let Thumbnail { texture, relative_size, .. } = thumbnails[usize::from(sprite)];
            let rect = Rect::from_center_size(cell_rect.center(), cell_rect.size() * relative_size);
            painter.image(texture, rect, FULL_UV_RECT, Color32::WHITE);
        }
        _ => {}
    }
}

/// Returns the endpoints of a panel that has slid by `open_fraction`, in the same direction as in the
/// renderers.
fn compute_panel_endpoints(cell_rect: Rect, axis: Axis, open_fraction: f32) -> [Pos2; 2] {
    [open_fraction, 1.0].map(|fraction| {
        cell_rect.lerp_inside(if axis == Axis::X { vec2(fraction, 0.5) } else { vec2(0.5, fraction) })
    })
}

pub(crate) fn draw_start_marker(painter: &Painter, transform: &MapTransform, pose: Pose) {
    painter.circle_stroke(
        transform.world_to_screen(pose.position),
        (transform.scale * 0.46).max(8.0),
        (2.0, PLAYER_PATH_COLOR),
    );
    draw_arrow(painter, transform, pose, PLAYER_PATH_COLOR);
}

pub(crate) fn draw_arrow(painter: &Painter, transform: &MapTransform, pose: Pose, color: Color32) {
    transform.draw_arrow(painter, pose.position, pose.heading, color);
}
