//! The head-up display, drawn over the canvas during play.

use std::time::Duration;

use egui::{Align2, Color32, FontId, Painter, Rect, Stroke, Vec2, vec2};

use crate::maze::{KEYS, Key};
use crate::viewer::theme;

/// In points.
pub(super) const MARGIN: f32 = 12.0;
const KEY_ICON_SIZE: f32 = 26.0;
pub(super) const BACKGROUND_COLOR: Color32 = Color32::from_rgba_premultiplied(12, 13, 17, 230);
pub(crate) const EXIT_COLOR: Color32 = Color32::from_rgb(90, 255, 170);

/// Formats `time` as `1:07`, or `1:02:07` from one hour.
pub(crate) fn format_time(time: Duration) -> String {
    match (time.as_secs() / 3600, time.as_secs() / 60 % 60, time.as_secs() % 60) {
        (0, minutes, seconds) => format!("{minutes}:{seconds:02}"),
        (hours, minutes, seconds) => format!("{hours}:{minutes:02}:{seconds:02}"),
    }
}

/// Draws in the top left corner.
pub(crate) fn draw_timer_and_keys(
    painter: &Painter,
    canvas_rect: Rect,
    elapsed: Duration,
    has_key: impl Fn(Key) -> bool,
    is_running: bool,
) {
    let color = if is_running { theme::TEXT } else { theme::WEAK_TEXT };
    let time_galley = painter.layout_no_wrap(format_time(elapsed), FontId::monospace(18.0), color);
    let key_colors: Vec<_> = KEYS.into_iter().filter(|&key| has_key(key)).map(get_key_color).collect();
    let size = vec2(time_galley.size().x + 24.0 + key_colors.len() as f32 * (KEY_ICON_SIZE + 6.0), 34.0);
    let background_rect = Rect::from_min_size(canvas_rect.min + Vec2::splat(MARGIN), size);
    painter.rect_filled(background_rect, 6, BACKGROUND_COLOR);
    let mut icon_center =
        background_rect.left_center() + vec2(time_galley.size().x + 20.0 + KEY_ICON_SIZE / 2.0, 0.0);
    painter.galley(
        background_rect.left_center() + vec2(12.0, -time_galley.size().y / 2.0),
        time_galley,
        color,
    );
    for key_color in key_colors {
        draw_key(painter, Rect::from_center_size(icon_center, Vec2::splat(KEY_ICON_SIZE)), key_color);
        icon_center.x += KEY_ICON_SIZE + 6.0;
    }
}

/// Draws `text` at the bottom center.
pub(crate) fn draw_caption(painter: &Painter, canvas_rect: Rect, text: &str) {
    let galley =
        painter.layout(text.into(), FontId::proportional(15.0), theme::TEXT, canvas_rect.width() - 60.0);
    let text_rect =
        Align2::CENTER_BOTTOM.anchor_size(canvas_rect.lerp_inside(vec2(0.5, 0.88)), galley.size());
    painter.rect_filled(text_rect.expand2(vec2(14.0, 8.0)), 6, BACKGROUND_COLOR);
    painter.galley(text_rect.min, galley, theme::TEXT);
}

pub(crate) fn draw_corner_label(
    painter: &Painter,
    bounds: Rect,
    corner: Align2,
    text: String,
    color: Color32,
) {
    let galley = painter.layout(text, FontId::proportional(13.5), color, bounds.width() - 16.0);
    let text_rect = corner.align_size_within_rect(galley.size(), bounds.shrink2(vec2(8.0, 4.0)));
    painter.rect_filled(text_rect.expand2(vec2(8.0, 4.0)), 4, BACKGROUND_COLOR);
    painter.galley(text_rect.min, galley, color);
}

pub(crate) fn get_key_color(key: Key) -> Color32 {
    match key {
        Key::Red => Color32::from_rgb(255, 84, 74),
        Key::Green => Color32::from_rgb(96, 220, 88),
        Key::Blue => Color32::from_rgb(86, 150, 255),
        Key::Gold => Color32::from_rgb(255, 208, 64),
    }
}

pub(crate) fn draw_key(painter: &Painter, icon_rect: Rect, color: Color32) {
    let (to_screen, stroke) =
        (|x, y| icon_rect.lerp_inside(vec2(x, y)), Stroke::new(icon_rect.width() * 0.13, color));
    painter.circle_stroke(to_screen(0.26, 0.5), icon_rect.width() * 0.12, stroke);
    for endpoints in [
        [to_screen(0.44, 0.5), to_screen(0.96, 0.5)],
        [to_screen(0.7, 0.5), to_screen(0.7, 0.72)],
        [to_screen(0.9, 0.5), to_screen(0.9, 0.76)],
    ] {
        painter.line_segment(endpoints, stroke);
    }
}
