//! The Camera section: the file's cameras, the lens and the camera's coordinates.

use egui::{ScrollArea, Ui};

use super::widgets::{show_choice_row, show_slider};
use crate::scene::Projection;
use crate::viewer::scene::{SceneMode, camera_motion};
use crate::viewer::state::{ViewState, ViewerState};

/// In points. It is narrower than that of other rows, to leave space for three numbers.
const POSITION_LABEL_WIDTH: f32 = 52.0;

impl SceneMode {
    pub(super) fn show_camera_section(&mut self, ui: &mut Ui, viewer: &mut ViewerState) {
        if !self.prepared_scene.cameras.is_empty() {
            self.show_camera_list(ui, &mut viewer.view);
        }
        if let Projection::Perspective { fov } = &mut self.camera.projection {
            show_slider(ui, "Field of view", fov, 5.0..=150.0, |slider| slider.suffix("°").max_decimals(1));
        }
        self.show_focus_controls(ui, &mut viewer.view.options);
        ui.spacing_mut().item_spacing.x = 4.0;
        let field_width = (ui.available_width() - POSITION_LABEL_WIDTH) / 3.0 - 4.0;
        (ui.spacing_mut().interact_size.x, ui.spacing_mut().button_padding.x) = (field_width.floor(), 2.0);
        // Large coordinates are wider than the panel.
        ScrollArea::horizontal().show(ui, |ui| self.show_camera_position(ui));
    }

    fn show_camera_list(&mut self, ui: &mut Ui, view_state: &mut ViewState) {
        let names = self.prepared_scene.cameras.iter().map(|(name, _)| Some(name));
        let choices =
            [None].into_iter().chain(names).map(|name| (name.map_or("Default", String::as_str), Some(name)));
        // No camera is selected once the view has moved.
        let mut selected =
            (self.camera == self.scene_camera).then_some(view_state.options.setup.camera.as_ref());
        if show_choice_row(ui, "View", &mut selected, choices) {
            view_state.options.setup.camera = selected.flatten().cloned();
            self.use_scene_camera(view_state);
        }
    }

    fn show_camera_position(&mut self, ui: &mut Ui) {
        egui::Grid::new("camera position").min_col_width(POSITION_LABEL_WIDTH).show(ui, |ui| {
            let speed = camera_motion::compute_view_height(&self.camera) / 500.0;
            for (name, point) in [("Eye", &mut self.camera.eye), ("Look at", &mut self.camera.look_at)] {
                ui.weak(name);
                for (coordinate, origin) in
                    point.as_mut().iter_mut().zip(self.prepared_scene.origin.to_array())
                {
                    let mut file_coordinate = origin + f64::from(*coordinate);
                    if ui
                        .add(egui::DragValue::new(&mut file_coordinate).speed(speed).range(-1e12..=1e12))
                        .changed()
                    {
                        *coordinate = (file_coordinate - origin) as f32;
                    }
                }
                ui.end_row();
            }
        });
    }
}
