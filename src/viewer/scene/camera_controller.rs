//! Maps keyboard, mouse and trackpad input to camera motion.

use egui::{Event, Key, MouseWheelUnit, PointerButton, Pos2, Ui};
use glam::{Vec2, Vec3};

use super::camera_motion;
use crate::scene::Camera;
use crate::viewer::actions::{Action, Actions};
use crate::viewer::displayed_frame::Canvas;
use crate::viewer::input::{Input, TICK_SECONDS};
use crate::viewer::state::UiState;

const ORBIT_RADIANS_PER_POINT: f32 = 0.007;
const LOOK_RADIANS_PER_POINT: f32 = 0.0025;
const TURN_RADIANS_PER_SECOND: f32 = 1.4;
/// Zoom rates are natural logarithms of the zoom factor.
const ZOOM_PER_POINT: f32 = 0.003;
const ZOOM_PER_SECOND: f32 = 1.2;
const POINTS_PER_WHEEL_LINE: f32 = 35.0;
/// In units of `camera_motion::compute_view_height`.
const VIEW_HEIGHTS_PER_SECOND: f32 = 0.6;
const SPEED_BOOST_FACTOR: f32 = 4.0;
/// In points. Smaller pointer movements count as a click.
const DRAG_THRESHOLD: f32 = 3.0;
/// In points. The panels' resize handles extend this far into the canvas.
const RESIZE_HANDLE_MARGIN: f32 = 6.0;

#[derive(Default)]
pub(crate) struct CameraController {
    pub is_flying: bool,
    /// The natural logarithm of the flying speed multiplier.
    log_speed: f32,
    drag: Option<Drag>,
}

struct Drag {
    is_pan: bool,
    last_position: Pos2,
    is_active: bool,
}

impl CameraController {
    pub(crate) fn register_actions(&mut self, actions: &mut Actions, ui_state: &mut UiState) {
        if actions
            .add_toggle(Action::new("View", "Fly").with_key(Key::F).with_button("Fly"), &mut self.is_flying)
        {
            ui_state.is_mouse_captured = self.is_flying;
        }
        let arrow_keys = &[Key::ArrowLeft, Key::ArrowRight, Key::ArrowUp, Key::ArrowDown];
        if self.is_flying {
            actions.add_held_keys("Navigation", "Fly", &[Key::W, Key::A, Key::S, Key::D]);
            actions.add_held_keys("Navigation", "Move down and up", &[Key::Q, Key::E]);
            actions.add_gesture("Navigation", "Move faster", "Shift");
            actions.add_gesture("Navigation", "Look around", "Mouse, or drag");
            actions.add_held_keys("Navigation", "Turn", arrow_keys);
            actions.add_gesture("Navigation", "Change the speed", "Wheel");
        } else {
            actions.add_gesture("Navigation", "Orbit", "Drag");
            actions.add_gesture("Navigation", "Pan", "Middle, right or Shift drag");
            actions.add_gesture("Navigation", "Zoom", "Wheel, or pinch");
            actions.add_gesture("Navigation", "Select; with Shift, several", "Click");
            actions.add_gesture("Navigation", "Recenter and select", "Double click");
            actions.add_held_keys("Navigation", "Orbit; with Shift, pan", arrow_keys);
            actions.add_held_keys("Navigation", "Orbit horizontally", &[Key::A, Key::D]);
            actions.add_held_keys("Navigation", "Zoom in and out", &[Key::W, Key::S]);
        }
    }

    pub(crate) fn controls_hint(&self) -> &'static str {
        match self.is_flying {
            true => {
                "Flying: W A S D, Q and E. The wheel sets the speed, Esc releases the mouse, F returns to orbit"
            }
            false => "Drag orbits, Shift drag pans, the wheel zooms, click selects, double click recenters",
        }
    }

    pub(crate) fn tick(&self, input: &Input, camera: &mut Camera) {
        let read_axis = |positive, negative| input.read_axis(&[positive], &[negative]);
        let arrow_input =
            Vec2::new(read_axis(Key::ArrowRight, Key::ArrowLeft), read_axis(Key::ArrowDown, Key::ArrowUp));
        let movement_input =
            Vec3::new(read_axis(Key::D, Key::A), read_axis(Key::E, Key::Q), read_axis(Key::W, Key::S));
        if self.is_flying {
            camera_motion::rotate_camera(
                camera,
                arrow_input * TURN_RADIANS_PER_SECOND * TICK_SECONDS
                    + input.mouse_delta * LOOK_RADIANS_PER_POINT,
            );
            let speed = VIEW_HEIGHTS_PER_SECOND
                * self.log_speed.exp()
                * if input.modifiers.shift { SPEED_BOOST_FACTOR } else { 1.0 };
            camera_motion::move_camera(
                camera,
                movement_input.normalize_or_zero()
                    * speed
                    * camera_motion::compute_view_height(camera)
                    * TICK_SECONDS,
            );
            return;
        }
        // Keys move the camera, whereas a drag moves the scene, so the sign is inverted.
        let drag = -(arrow_input + Vec2::X * movement_input.x) * TICK_SECONDS;
        match input.modifiers.shift {
            true => camera_motion::pan_camera(camera, drag * VIEW_HEIGHTS_PER_SECOND),
            false => camera_motion::orbit_camera(camera, drag * TURN_RADIANS_PER_SECOND),
        }
        camera_motion::zoom_camera(camera, (movement_input.z * ZOOM_PER_SECOND * TICK_SECONDS).exp());
    }

    /// Processes events individually, so that a drag that starts and ends between two updates is not lost.
    pub(crate) fn handle_pointer_events(
        &mut self,
        ui: &Ui,
        canvas: &Canvas,
        camera: &mut Camera,
        ui_state: &mut UiState,
    ) {
        ui_state.is_mouse_captured |= self.is_flying && canvas.response.clicked();
        let is_on_canvas = |point: Pos2| {
            let covering_layer = ui.ctx().layer_id_at(point).filter(|&layer| layer != ui.layer_id());
            canvas.visible_rect.shrink(RESIZE_HANDLE_MARGIN).contains(point) && covering_layer.is_none()
        };
        let has_pointer = ui_state.is_mouse_captured || canvas.response.contains_pointer();
        let height = canvas.rect.height();
        for event in ui.input(|input| input.events.clone()) {
            match event {
                Event::PointerButton { pos, button, pressed, modifiers } => {
                    let is_pan = button != PointerButton::Primary || modifiers.shift;
                    self.drag = (pressed && is_on_canvas(pos)).then_some(Drag {
                        is_pan,
                        last_position: pos,
                        is_active: false,
                    });
                }
                Event::PointerMoved(point) => self.drag_to(point, height, camera),
                Event::WindowFocused(false) => self.drag = None,
                Event::MouseWheel { unit, delta, modifiers, .. } if has_pointer => {
                    let delta_points = to_glam_vec2(delta)
                        * if unit == MouseWheelUnit::Point { 1.0 } else { POINTS_PER_WHEEL_LINE };
                    match modifiers.shift && !self.is_flying {
                        true => camera_motion::pan_camera(camera, delta_points / height),
                        false => self.zoom(delta_points.y * ZOOM_PER_POINT, camera),
                    }
                }
                Event::Zoom(factor) if has_pointer && factor.is_normal() => {
                    self.zoom(factor.abs().ln(), camera)
                }
                _ => {}
            }
        }
    }

    fn drag_to(&mut self, point: Pos2, height: f32, camera: &mut Camera) {
        let Some(drag) = self
            .drag
            .as_mut()
            .filter(|drag| drag.is_active || drag.last_position.distance(point) > DRAG_THRESHOLD)
        else {
            return;
        };
        let delta_points = to_glam_vec2(point - drag.last_position);
        (drag.last_position, drag.is_active) = (point, true);
        match (drag.is_pan, self.is_flying) {
            (true, _) => camera_motion::pan_camera(camera, delta_points / height),
            (false, true) => camera_motion::rotate_camera(camera, delta_points * LOOK_RADIANS_PER_POINT),
            (false, false) => camera_motion::orbit_camera(camera, delta_points * ORBIT_RADIANS_PER_POINT),
        }
    }

    fn zoom(&mut self, log_factor: f32, camera: &mut Camera) {
        match self.is_flying {
            true => self.log_speed = (self.log_speed + 2.0 * log_factor).clamp(-8.0, 8.0),
            false => camera_motion::zoom_camera(camera, log_factor.exp()),
        }
    }
}

fn to_glam_vec2(vector: egui::Vec2) -> Vec2 {
    Vec2::new(vector.x, vector.y)
}
