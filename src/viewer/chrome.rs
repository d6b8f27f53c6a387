//! The menu bar, the help and the status bar.

use egui::{
    Align, Align2, Area, Button, Context, Frame, Id, Layout, Margin, Order, Panel, RichText, ScrollArea, Ui,
    UiBuilder,
};

use super::actions::{Action, Actions, Trigger};
use super::{request_update, theme};

const MENU_BAR_HEIGHT: f32 = 30.0;
const HELP_COLUMN_WIDTH: f32 = 340.0;
const STATUS_BAR_HEIGHT: f32 = 24.0;
const MIN_STATUS_WIDTH: f32 = 80.0;
/// In points.
pub(crate) const BARS_HEIGHT: f32 = MENU_BAR_HEIGHT + STATUS_BAR_HEIGHT;
pub(crate) const SIDE_PANEL_MARGIN: i8 = 12;
/// Minimum widths in points, including margins.
pub(crate) const MIN_PANEL_WIDTH: f32 = 260.0;
pub(crate) const MIN_CANVAS_WIDTH: f32 = 320.0;
pub(crate) const MIN_BLAME_WIDTH: f32 = 320.0;
/// The window height that leaves a usable canvas above both the legend and the frame time graph.
pub(crate) const MIN_TWO_PANEL_HEIGHT: f32 = 440.0;

/// Two panels, of which only the most recently opened one stays open if both do not fit.
#[derive(Default)]
pub(crate) struct PanelPair {
    was_second_open: bool,
}

impl PanelPair {
    /// Call at each update, before the panels are shown.
    pub(crate) fn close_older_panel(&mut self, ui: &Ui, [first, second]: [&mut bool; 2], do_both_fit: bool) {
        if *first && *second && !do_both_fit {
            (*first, *second) = (self.was_second_open, !self.was_second_open);
            request_update(ui.ctx());
        }
        self.was_second_open = *second;
    }
}

fn configure_bar(panel: Panel, height: f32) -> Panel {
    let frame = Frame::new().inner_margin(Margin::symmetric(10, 0));
    panel.exact_size(height).resizable(false).show_separator_line(false).frame(frame)
}

/// Shows a resizable side panel. egui would fit it to its contents, which would resize the canvas.
pub(crate) fn show_side_panel(ui: &mut Ui, panel: Panel, add_contents: impl FnOnce(&mut Ui)) {
    panel.frame(create_panel_frame()).show(ui, |ui| {
        add_contents(&mut ui.new_child(UiBuilder::new()));
        ui.take_available_space();
    });
}

/// Shows a panel whose contents are `height` points high, whatever they add, so they never resize the canvas.
pub(crate) fn show_bottom_panel<T>(
    ui: &mut Ui,
    name: &str,
    height: f32,
    add_contents: impl FnOnce(&mut Ui) -> T,
) -> T {
    let frame = create_panel_frame();
    let panel = Panel::bottom(name).exact_size(height + frame.total_margin().sum().y).resizable(false);
    panel.frame(frame).show(ui, add_contents).inner
}

pub(crate) fn create_panel_frame() -> Frame {
    Frame::new().inner_margin(Margin::symmetric(SIDE_PANEL_MARGIN, 6))
}

/// Returns the index of the clicked action.
pub(crate) fn show_menu_bar(ui: &mut Ui, actions: &Actions) -> Option<usize> {
    let mut clicked_index = None;
    let iter_commands = || {
        actions.entries.iter().enumerate().filter(|(_, action)| matches!(action.trigger, Trigger::Command(_)))
    };
    configure_bar(Panel::top("menu bar"), MENU_BAR_HEIGHT).show(ui, |ui| {
        ui.add_space(4.0);
        egui::MenuBar::new().ui(ui, |ui| {
            ui.spacing_mut().button_padding = egui::vec2(8.0, 3.0);
            ui.spacing_mut().item_spacing.x = 2.0;
            for menu in actions.list_menus() {
                let entries: Vec<_> = iter_commands().filter(|(_, action)| action.menu == menu).collect();
                if !entries.is_empty() {
                    ui.menu_button(menu, |ui| clicked_index = show_menu_items(ui, &entries, None));
                }
            }
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                for (index, action) in iter_commands().rev() {
                    let Some(name) = action.button_label.filter(|_| ui.available_width() > 90.0) else {
                        continue;
                    };
                    let button = ui.add_enabled(
                        action.is_enabled,
                        Button::selectable(action.toggle_state == Some(true), name),
                    );
                    if button
                        .on_hover_text(format!(
                            "{}   {}",
                            action.label,
                            action.format_shortcuts(ui.ctx()).join(", ")
                        ))
                        .clicked()
                    {
                        clicked_index = Some(index);
                    }
                }
            });
        });
    });
    clicked_index
}

fn show_menu_items(ui: &mut Ui, entries: &[(usize, &Action)], submenu: Option<&str>) -> Option<usize> {
    let mut clicked_index = None;
    ui.set_min_width(200.0);
    ui.spacing_mut().button_padding = egui::vec2(6.0, 3.0);
    ui.spacing_mut().item_spacing.y = 2.0;
    let format_checkmark =
        |is_on| RichText::new("✔").color(if is_on { theme::ACCENT } else { egui::Color32::TRANSPARENT });
    let items =
        entries.chunk_by(|(_, left), (_, right)| left.submenu != submenu && left.submenu == right.submenu);
    for (position, item) in items.enumerate() {
        let (index, action) = item[0];
        if action.starts_group && position > 0 {
            ui.separator();
        }
        if let Some(title) = action.submenu.filter(|_| submenu.is_none()) {
            let show_submenu = |ui: &mut Ui| clicked_index = show_menu_items(ui, item, Some(title));
            ui.menu_button((format_checkmark(false), title), show_submenu);
            continue;
        }
        let shortcut_text = action.format_shortcuts(ui.ctx()).into_iter().next().unwrap_or_default();
        let button =
            Button::new((format_checkmark(action.toggle_state == Some(true)), action.label.as_ref()));
        if ui.add_enabled(action.is_enabled, button.shortcut_text(shortcut_text)).clicked() {
            clicked_index = Some(index);
        }
    }
    clicked_index
}

/// Lists every shortcut and gesture, with the state of each toggle.
pub(crate) fn show_help(context: &Context, actions: &Actions, is_open: &mut bool) {
    if !*is_open {
        return;
    }
    let available_size = context.content_rect().size() - egui::vec2(60.0, 130.0);
    let filter_by_menu = |menu| {
        actions
            .entries
            .iter()
            .filter(move |action| action.menu == menu && !action.format_shortcuts(context).is_empty())
    };
    let mut groups: Vec<(&str, Vec<&Action>)> =
        actions.list_menus().into_iter().map(|menu| (menu, filter_by_menu(menu).collect())).collect();
    // Navigation comes first, because it appears in no menu.
    groups.sort_by_key(|(menu, _)| *menu != "Navigation");
    let area =
        Area::new(Id::unique("help")).order(Order::Foreground).anchor(Align2::CENTER_CENTER, [0.0, 0.0]);
    area.show(context, |ui| {
        theme::create_dialog_frame().show(ui, |ui| {
            let column_count = ((available_size.x / HELP_COLUMN_WIDTH) as usize).clamp(1, 3);
            ui.set_width(available_size.x.clamp(100.0, 1.1 * HELP_COLUMN_WIDTH * column_count as f32));
            ui.set_max_height(available_size.y + 40.0);
            *is_open = !egui::Sides::new()
                .show(ui, |ui| ui.heading("Controls"), |ui| ui.button("Close").clicked())
                .1;
            ScrollArea::vertical().show(ui, |ui| {
                ui.spacing_mut().item_spacing = egui::vec2(32.0, 2.0);
                ui.columns(column_count, |columns| {
                    for (menu, entries) in groups.iter().filter(|(_, entries)| !entries.is_empty()) {
                        let shortest_column =
                            columns.iter_mut().min_by_key(|column| column.cursor().top() as i32);
                        shortest_column.into_iter().for_each(|column| show_help_group(column, menu, entries));
                    }
                });
            });
        });
    });
}

fn show_help_group(ui: &mut Ui, menu: &str, entries: &[&Action]) {
    ui.spacing_mut().item_spacing.x = 6.0;
    ui.label(RichText::new(menu).color(theme::ACCENT));
    for action in entries {
        let show_description = |ui: &mut Ui| {
            ui.label(action.label.trim_end_matches('…'));
            match action.toggle_state {
                Some(true) => _ = ui.small(RichText::new("on").color(theme::ACCENT)),
                Some(false) => _ = ui.small(RichText::new("off").weak()),
                None => {}
            }
        };
        let shortcut_text = RichText::new(action.format_shortcuts(ui.ctx()).join(", ")).monospace().weak();
        egui::Sides::new().shrink_left().wrap().show(ui, show_description, |ui| ui.label(shortcut_text));
    }
    ui.add_space(10.0);
}

/// The legend and `status` are left-aligned, and `statistics` is right-aligned.
pub(crate) fn show_status_bar(
    ui: &mut Ui,
    show_legend: impl FnOnce(&mut Ui),
    status: &str,
    statistics: &str,
) {
    configure_bar(Panel::bottom("status bar"), STATUS_BAR_HEIGHT).show(ui, |ui| {
        let format_weak = |text: &str| RichText::new(text).small().weak();
        let show_left_side = |ui: &mut Ui| {
            ui.shrink_clip_rect(ui.max_rect());
            show_legend(ui);
            if ui.available_width() >= MIN_STATUS_WIDTH {
                ui.label(format_weak(status));
            }
        };
        let sides = egui::Sides::new().height(STATUS_BAR_HEIGHT).shrink_left().truncate();
        sides.show(ui, show_left_side, |ui| ui.label(format_weak(statistics)));
    });
}

/// Shows `message` at the center of the canvas.
pub(crate) fn show_progress_message(context: &Context, canvas_rect: egui::Rect, message: String) {
    let area = Area::new(Id::unique("progress message")).pivot(Align2::CENTER_CENTER).interactable(false);
    let label = egui::Label::new(message).extend();
    area.fixed_pos(canvas_rect.center())
        .show(context, |ui| theme::create_dialog_frame().show(ui, |ui| ui.add(label)));
}
