//! The side panel: collapsible sections, with one file each.

mod background;
mod camera;
mod lighting;
mod model;
mod objects;
mod rendering;
mod tree_state;
pub(crate) mod widgets;

use egui::{Panel, ScrollArea, Ui};

use super::SceneMode;
use crate::scene::ToneMapping;
use crate::setup::find_sun_angles;
use crate::viewer::chrome::{self, MIN_CANVAS_WIDTH, MIN_PANEL_WIDTH};
use crate::viewer::prompt::PathPrompt;
use crate::viewer::state::ViewerState;
pub(crate) use background::show_background_selector;
use tree_state::TreeState;
use widgets::show_section;

#[derive(Default)]
pub(crate) struct SidePanel {
    pub is_open: bool,
    pub tree: TreeState,
    environment_prompt: Option<PathPrompt>,
}

impl SceneMode {
    pub(super) fn show_side_panel(&mut self, ui: &mut Ui, viewer: &mut ViewerState) {
        if !self.panel.is_open {
            return;
        }
        let width_range =
            MIN_PANEL_WIDTH..=(ui.available_width() - MIN_CANVAS_WIDTH).clamp(MIN_PANEL_WIDTH, 520.0);
        chrome::show_side_panel(ui, Panel::left("scene").default_size(300.0).size_range(width_range), |ui| {
            ScrollArea::vertical().auto_shrink(false).show(ui, |ui| self.show_sections(ui, viewer));
        });
    }

    fn show_sections(&mut self, ui: &mut Ui, viewer: &mut ViewerState) {
        show_section(ui, "Objects", true, |ui| self.show_objects_section(ui));
        if self.has_model_controls() {
            show_section(ui, "Model", false, |ui| self.show_model_section(ui, viewer));
        }
        if self.prepared_scene.tone_mapping != ToneMapping::Clamp
            || find_sun_angles(&self.prepared_scene).is_some()
        {
            show_section(ui, "Lighting", false, |ui| self.show_lighting_section(ui, viewer));
        }
        show_section(ui, "Background", false, |ui| self.show_background_section(ui, viewer));
        show_section(ui, "Camera", false, |ui| self.show_camera_section(ui, viewer));
        show_section(ui, "Rendering", false, |ui| self.show_rendering_section(ui, viewer));
    }
}
