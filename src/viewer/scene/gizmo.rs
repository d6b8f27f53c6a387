//! The axis gizmo, and the views along the scene's axes.

use egui::{Align2, Color32, FontId, Id, Key, Pos2, Rect, Sense, Ui, vec2};
use glam::{Mat3, Vec3};

use super::{SceneMode, camera_motion};
use crate::setup::compute_model_basis;
use crate::viewer::actions::{Action, Actions};
use crate::viewer::displayed_frame::Canvas;
use crate::viewer::state::UiState;
use crate::viewer::theme;

/// In points.
const AXIS_LENGTH: f32 = 30.0;
const HANDLE_RADIUS: f32 = 8.5;
/// From the gizmo's center to the top and right edges of the canvas.
const CORNER_OFFSET: f32 = 50.0;
/// A smaller canvas has no gizmo.
const MIN_CANVAS_SIZE: f32 = 200.0;
/// In radians, toward the front. Far below a pixel, it defines the image's orientation in the top and bottom views.
const POLE_TILT: f32 = 1e-4;

const AXES: [(&str, Color32); 3] = [
    ("X", Color32::from_rgb(238, 92, 102)),
    ("Y", Color32::from_rgb(134, 200, 74)),
    ("Z", Color32::from_rgb(84, 152, 250)),
];

/// Each view's name, key, and camera direction along the model's right, up and front. The keys are Blender's, so a
/// negative direction also takes Ctrl.
const VIEWPOINTS: [(&str, Key, Vec3); 6] = [
    ("Front", Key::Num1, Vec3::Z),
    ("Back", Key::Num1, Vec3::NEG_Z),
    ("Right", Key::Num3, Vec3::X),
    ("Left", Key::Num3, Vec3::NEG_X),
    ("Top", Key::Num7, Vec3::Y),
    ("Bottom", Key::Num7, Vec3::NEG_Y),
];

impl SceneMode {
    pub(super) fn register_viewpoint_actions(&mut self, actions: &mut Actions, ui_state: &mut UiState) {
        for (name, key, direction) in VIEWPOINTS {
            let action = Action::new("View", format!("{name} view")).with_submenu("Viewpoint");
            if actions.add(if direction.min_element() < 0.0 {
                action.with_command_key(key)
            } else {
                action.with_key(key)
            }) {
                self.set_viewpoint(direction);
            }
        }
        ui_state.is_gizmo_hidden ^=
            actions.add(Action::new("View", "Axis gizmo").with_toggle_state(!ui_state.is_gizmo_hidden));
    }

    /// A scene that is not a model defines its up axis only by its camera.
    fn compute_world_from_model(&self) -> Mat3 {
        let scene = &self.prepared_scene;
        let up = if scene.source_model.is_some() { scene.up } else { scene.camera.up };
        let axis = up.abs().max_position();
        compute_model_basis(Vec3::AXES[axis] * up[axis].signum())
    }

    fn set_viewpoint(&mut self, direction: Vec3) {
        let world_from_model = self.compute_world_from_model();
        let direction = world_from_model * (direction + Vec3::Z * POLE_TILT * direction.y.abs());
        camera_motion::view_from_direction(&mut self.camera, direction, world_from_model.y_axis);
    }

    pub(super) fn show_gizmo(&mut self, ui: &Ui, canvas: &Canvas, ui_state: &UiState) {
        let has_space = canvas.visible_rect.size().min_elem() >= MIN_CANVAS_SIZE;
        if ui_state.is_gizmo_hidden
            || ui_state.is_mouse_captured
            || !has_space
            || !self.setup_worker.has_scene()
        {
            return;
        }
        let center = canvas.visible_rect.right_top() + vec2(-CORNER_OFFSET, CORNER_OFFSET);
        ui.painter().circle_filled(
            center,
            AXIS_LENGTH + HANDLE_RADIUS + 3.0,
            theme::PANEL_BACKGROUND.gamma_multiply(0.45),
        );
        let world_from_model = self.compute_world_from_model();
        let view_from_world =
            Mat3::from_cols_array_2d(&self.camera.compute_basis().map(|axis| axis.as_vec3().into()))
                .transpose();
        let mut handles = VIEWPOINTS
            .map(|(name, _, direction)| (name, direction, view_from_world * world_from_model * direction));
        handles.sort_by(|(.., left), (.., right)| right.z.total_cmp(&left.z));
        for (name, direction, projected) in handles {
            let position = center + vec2(projected.x, -projected.y) * AXIS_LENGTH;
            let rect = Rect::from_center_size(position, egui::Vec2::splat(2.0 * HANDLE_RADIUS));
            let response = ui.interact(rect, Id::unique(("gizmo", name)), Sense::CLICK);
            draw_handle(ui, [center, position], world_from_model * direction, response.hovered());
            if response.on_hover_text(format!("{name} view")).clicked() {
                // The handle of the current view covers that of the opposite one.
                self.set_viewpoint(if projected.z < -0.9999 { -direction } else { direction });
            }
        }
    }
}

/// A positive axis has a line and a label, and a negative one only a ring.
fn draw_handle(ui: &Ui, [center, position]: [Pos2; 2], world_direction: Vec3, is_hovered: bool) {
    let (painter, axis) = (ui.painter(), world_direction.abs().max_position());
    let (label, color) = AXES[axis];
    let stroke = (1.5, if is_hovered { Color32::WHITE } else { color });
    if world_direction[axis] > 0.0 {
        painter.line_segment([center, position], (2.0, color));
        painter.circle(position, HANDLE_RADIUS - 1.0, color, stroke);
        painter.text(position, Align2::CENTER_CENTER, label, FontId::proportional(11.5), Color32::BLACK);
    } else {
        painter.circle(
            position,
            HANDLE_RADIUS - 2.0,
            color.lerp_to_gamma(theme::PANEL_BACKGROUND, 0.65),
            stroke,
        );
    }
}
