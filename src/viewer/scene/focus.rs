//! Depth of field: its controls, and focusing on a clicked point.

use egui::{CursorIcon, DragValue, Ui};

use super::SceneMode;
use super::panel::widgets::{show_choice_row, show_option_slider, show_row};
use super::picking::PickResult;
use crate::formats::limits;
use crate::render::ViewOptions;
use crate::viewer::displayed_frame::Canvas;
use crate::viewer::state::ViewerState;
use crate::viewer::task::Task;

/// The aperture that focusing sets if depth of field is off.
const INITIAL_APERTURE: f32 = 0.05;

#[derive(Default)]
pub(super) struct FocusPicker {
    /// The next click focuses even without a modifier key.
    is_armed: bool,
    pick_task: Task<PickResult>,
}

impl SceneMode {
    pub(super) fn show_focus_controls(&mut self, ui: &mut Ui, view: &mut ViewOptions) {
        let scene_aperture = self.prepared_scene.lens.map_or(0.0, |lens| lens.aperture);
        show_option_slider(ui, "Aperture", &mut view.aperture, scene_aperture, 0.0..=0.3, |slider| {
            slider.max_decimals(3)
        });
        let mut is_picked = self.focus_picker.is_armed || view.focus_distance.is_some();
        if show_choice_row(ui, "Focus", &mut is_picked, [("Auto", false), ("Pick", true)]) {
            self.focus_picker.is_armed = is_picked;
            view.focus_distance.take_if(|_| !is_picked);
        }
        if self.focus_picker.is_armed {
            show_row(ui, "", |ui| ui.weak("Click a point in the image"));
        } else if let Some(distance) = &mut view.focus_distance {
            let speed = *distance / 200.0;
            show_row(ui, "Distance", |ui| {
                ui.add(DragValue::new(distance).speed(speed).range(1e-9..=limits::MAX_LENGTH))
            });
        }
    }

    /// Returns whether a click on `canvas` focuses, and so must do nothing else.
    pub(super) fn handle_focus_click(&mut self, ui: &Ui, canvas: &Canvas, viewer: &mut ViewerState) -> bool {
        match self.focus_picker.pick_task.poll() {
            Some(Some((point, _))) => {
                let ([.., forward], view) = (self.camera.compute_basis(), &mut viewer.view.options);
                view.focus_distance =
                    Some((point - self.camera.eye).dot(forward.as_vec3())).filter(|&depth| depth > 0.0);
                if self.prepared_scene.lens.is_none() {
                    view.aperture.get_or_insert(INITIAL_APERTURE);
                }
            }
            Some(None) => viewer.ui.notifications.show_toast("There is no surface to focus on at that point"),
            None => {}
        }
        let is_active = self.focus_picker.is_armed || ui.input(|input| input.modifiers.command);
        if is_active && canvas.response.hovered() {
            ui.ctx().set_cursor_icon(CursorIcon::Crosshair);
        }
        if is_active && canvas.response.clicked() {
            self.focus_picker = FocusPicker { is_armed: false, pick_task: self.start_pick(canvas) };
        }
        is_active
    }
}
