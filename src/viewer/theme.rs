//! The viewer's colors and spacing.

use egui::{Color32, Context, FontId, Frame, Margin, Shadow, Stroke, TextStyle, Theme, vec2};

pub(crate) const PANEL_BACKGROUND: Color32 = Color32::from_rgb(24, 26, 31);
pub(crate) const POPUP_BACKGROUND: Color32 = Color32::from_rgb(33, 36, 43);
pub(crate) const SECTION_BACKGROUND: Color32 = Color32::from_rgb(38, 42, 50);
pub(crate) const BORDER: Color32 = Color32::from_rgb(54, 58, 68);
pub(crate) const TEXT: Color32 = Color32::from_rgb(222, 226, 233);
pub(crate) const WEAK_TEXT: Color32 = Color32::from_rgb(146, 153, 166);
pub(crate) const ACCENT: Color32 = Color32::from_rgb(110, 178, 255);
pub(crate) const WARNING: Color32 = Color32::from_rgb(240, 190, 90);
pub(crate) const ERROR: Color32 = Color32::from_rgb(255, 122, 112);

/// The frame of any popup over the canvas.
pub(crate) fn create_popup_frame() -> Frame {
    Frame::new().fill(POPUP_BACKGROUND).corner_radius(6).inner_margin(Margin::symmetric(12, 8))
}

pub(crate) fn apply_theme(context: &Context) {
    context.set_theme(Theme::Dark);
    context.global_style_mut(|style| {
        // Each animation frame presents the whole window, which is expensive on a software adapter.
        style.animation_time = 0.0;
        style.interaction.selectable_labels = false;
        style.spacing.item_spacing = vec2(8.0, 5.0);
        style.spacing.button_padding = vec2(8.0, 3.0);
        style.spacing.window_margin = Margin::same(14);
        // A scroll bar would otherwise be drawn over the right edge of its content.
        style.spacing.scroll.floating_allocated_width = style.spacing.scroll.bar_width + 2.0;
        style.text_styles.insert(TextStyle::Body, FontId::proportional(13.5));
        style.text_styles.insert(TextStyle::Button, FontId::proportional(13.5));
        style.text_styles.insert(TextStyle::Small, FontId::proportional(12.0));
        style.text_styles.insert(TextStyle::Monospace, FontId::monospace(12.5));
        let visuals = &mut style.visuals;
        // The window is cleared to `PANEL_BACKGROUND`, which is much cheaper than filling the panels.
        visuals.panel_fill = Color32::TRANSPARENT;
        visuals.window_fill = POPUP_BACKGROUND;
        visuals.extreme_bg_color = Color32::from_rgb(16, 17, 21);
        visuals.window_stroke = Stroke::new(1.0, BORDER);
        (visuals.window_shadow, visuals.popup_shadow) = (Shadow::NONE, Shadow::NONE);
        visuals.weak_text_color = Some(WEAK_TEXT);
        (visuals.warn_fg_color, visuals.error_fg_color) = (WARNING, ERROR);
        visuals.selection.bg_fill = Color32::from_rgb(42, 82, 132);
        visuals.selection.stroke.color = Color32::WHITE;
        visuals.slider_trailing_fill = true;
        visuals.text_cursor.blink = false;
        let widgets = &mut visuals.widgets;
        widgets.noninteractive.bg_stroke.color = BORDER;
        (widgets.noninteractive.fg_stroke.color, widgets.inactive.fg_stroke.color) = (TEXT, TEXT);
        let hovered = Color32::from_rgb(68, 74, 87);
        for (widget, fill) in
            [(&mut widgets.inactive, BORDER), (&mut widgets.hovered, hovered), (&mut widgets.open, BORDER)]
        {
            (widget.bg_fill, widget.weak_bg_fill, widget.bg_stroke) = (fill, fill, Stroke::NONE);
            widget.corner_radius = 4.into();
        }
    });
}

/// The frame of a dialog.
pub(crate) fn create_dialog_frame() -> Frame {
    create_popup_frame().inner_margin(16).stroke((1.0, BORDER))
}
