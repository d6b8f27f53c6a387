//! The side panel that lists the maps of a WAD.

use egui::{Button, Panel, ScrollArea, Ui};

use crate::doom::Name;
use crate::viewer::chrome::{self, MIN_PANEL_WIDTH};

const BUTTON_SIZE: [f32; 2] = [72.0, 26.0];

/// Shows the maps in one group per episode, and returns the one that was clicked.
pub(super) fn show_map_list(ui: &mut Ui, map_names: &[Name], current: Name) -> Option<Name> {
    let mut clicked_name = None;
    chrome::show_side_panel(ui, Panel::left("map list").exact_size(MIN_PANEL_WIDTH).resizable(false), |ui| {
        ui.heading("Maps");
        ScrollArea::vertical().show(ui, |ui| {
            for episode in map_names.chunk_by(|a, b| a.as_str().get(..2) == b.as_str().get(..2)) {
                ui.add_space(8.0);
                ui.horizontal_wrapped(|ui| {
                    for &name in episode {
                        let button = Button::new(name.as_str()).selected(name == current);
                        if ui.add(button.min_size(BUTTON_SIZE.into())).clicked() {
                            clicked_name = Some(name);
                        }
                    }
                });
            }
        });
    });
    clicked_name
}
