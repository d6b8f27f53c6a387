//! The window's controls for the debug views: a submenu, a key that cycles them, and a label in the status bar.

use egui::{Button, Color32, DragValue, Key, Modifiers, RichText, Ui};

use super::actions::{Action, Actions};
use super::theme;
use crate::frame::{DebugView, get_bvh_level_color};
use crate::render::ViewOptions;
use crate::render::option_ranges::BVH_LEVEL_RANGE;

/// The levels that have a button. A deeper one is typed or dragged.
const LEVEL_BUTTON_COUNT: u32 = 8;

fn get_view_name(view: Option<DebugView>) -> &'static str {
    match view {
        None => "Shaded",
        Some(DebugView::Normal) => "Normal",
        Some(DebugView::Albedo) => "Albedo",
        Some(DebugView::Uv) => "UV",
        Some(DebugView::Depth) => "Depth",
        Some(DebugView::Wireframe) => "Wireframe",
        Some(DebugView::Bvh) => "BVH",
    }
}

/// The heatmap replaces a debug view for as long as it is on.
fn get_displayed_view(options: &ViewOptions) -> Option<DebugView> {
    options.debug.view.filter(|_| options.heatmap.is_none())
}

pub(super) fn register_actions(actions: &mut Actions, options: &mut ViewOptions) {
    let views: Vec<_> = [None].into_iter().chain(DebugView::ALL.map(Some)).collect();
    let current_index = get_displayed_view(options).map_or(0, |view| view as usize + 1);
    let create_action = |label| Action::new("View", label).with_submenu("Debug view");
    let view_actions = views.iter().enumerate().map(|(index, &view)| {
        (create_action(get_view_name(view)).with_toggle_state(index == current_index), index)
    });
    let next = create_action("Next debug view").with_key(Key::F4).with_separator();
    let previous = create_action("Previous debug view").with_shortcut(Modifiers::SHIFT, Key::F4);
    let cycle_actions = [(next, current_index + 1), (previous, current_index + views.len() - 1)];
    for (action, index) in view_actions.chain(cycle_actions) {
        if actions.add(action) {
            (options.debug.view, options.heatmap) = (views[index % views.len()], None);
        }
    }
}

/// Names the displayed view in the status bar, and adds the controls of its option.
pub(super) fn show_status_label(ui: &mut Ui, options: &mut ViewOptions) {
    let Some(view) = get_displayed_view(options) else { return };
    ui.label(RichText::new(format!("Debug view: {}", get_view_name(Some(view)))).color(theme::ACCENT));
    ui.scope(|ui| {
        (ui.spacing_mut().item_spacing.x, ui.spacing_mut().button_padding) = (2.0, egui::vec2(5.0, 1.0));
        ui.spacing_mut().interact_size.y = 18.0;
        match view {
            DebugView::Depth => show_depth_range(ui, &mut options.debug.depth_range),
            DebugView::Bvh => show_level_buttons(ui, &mut options.debug.bvh_level),
            _ => {}
        }
    });
}

/// The buttons are also the legend of the levels' colors.
fn show_level_buttons(ui: &mut Ui, selected_level: &mut Option<u32>) {
    ui.selectable_value(selected_level, None, "All levels");
    for level in 1..=LEVEL_BUTTON_COUNT {
        let [red, green, blue] = get_bvh_level_color(level);
        let text = RichText::new(level.to_string()).color(Color32::from_rgb(red, green, blue));
        if ui.add(Button::selectable(*selected_level == Some(level), text)).clicked() {
            *selected_level = Some(level);
        }
    }
    if let Some(level) = selected_level.as_mut().filter(|level| **level >= LEVEL_BUTTON_COUNT) {
        ui.add(DragValue::new(level).range(BVH_LEVEL_RANGE).speed(0.05).prefix("level "));
    }
}

fn show_depth_range(ui: &mut Ui, range: &mut Option<[f32; 2]>) {
    const INITIAL_RANGE: [f32; 2] = [1.0, 100.0];
    if ui.add(Button::selectable(range.is_some(), "Fixed range")).clicked() {
        *range = range.xor(Some(INITIAL_RANGE));
    }
    if let Some([near, far]) = range {
        let [near_speed, far_speed] = [*near, *far].map(|depth| 0.01 * depth);
        ui.add(DragValue::new(near).range(1e-6..=far.next_down()).speed(near_speed).prefix("near "));
        ui.add(DragValue::new(far).range(near.next_up()..=f32::MAX).speed(far_speed).prefix("far "));
    }
}
