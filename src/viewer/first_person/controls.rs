//! Maps keyboard and mouse input to `PlayerInput`.

use std::time::Duration;

use egui::Key;
use glam::Vec2;

use super::mouse_sensitivity;
use crate::first_person::PlayerInput;
use crate::viewer::actions::{Action, Actions};
use crate::viewer::displayed_frame::Canvas;
use crate::viewer::input::Input;
use crate::viewer::state::{UiState, ViewerState};

const FORWARD_KEYS: &[Key] = &[Key::W, Key::ArrowUp];
const BACKWARD_KEYS: &[Key] = &[Key::S, Key::ArrowDown];
const STRAFE_KEYS: &[Key] = &[Key::D, Key::A];
const TURN_KEYS: &[Key] = &[Key::ArrowRight, Key::ArrowLeft];
const PITCH_KEYS: &[Key] = &[Key::PageUp, Key::PageDown];
const VERTICAL_KEYS: &[Key] = &[Key::E, Key::Q];
const DEGREES_PER_MOUSE_UNIT: f32 = 0.14;
/// After this long without input, timers and animations pause, so that the window can sleep.
pub(crate) const IDLE_TIMEOUT: Duration = Duration::from_secs(30);
pub(crate) const WALKING_TIP: &str = "Walk with WASD or the arrows   ·   Click to look with the mouse";
pub(crate) const FLIGHT_TIP: &str = "Flying:  E moves up, Q moves down, F lands";

pub(crate) fn register_actions(actions: &mut Actions, ui_state: &mut UiState) {
    const MENU: &str = "Navigation";
    actions.add_held_keys(MENU, "Forward", FORWARD_KEYS);
    actions.add_held_keys(MENU, "Back", BACKWARD_KEYS);
    actions.add_held_keys(MENU, "Strafe", STRAFE_KEYS);
    actions.add_held_keys(MENU, "Turn; with Alt, strafe", TURN_KEYS);
    actions.add_held_keys(MENU, "Look up and down", PITCH_KEYS);
    actions.add_held_keys(MENU, "Fly up and down", VERTICAL_KEYS);
    actions.add_gesture(MENU, "Run", "Shift");
    actions.add_gesture(MENU, "Look with the mouse", "Click, or drag");
    mouse_sensitivity::register_actions(actions, ui_state);
}

/// Returns whether the caller must toggle flight now.
pub(crate) fn register_flight_action(actions: &mut Actions, is_flying: bool) -> bool {
    actions.add(Action::new("View", "Fly").with_key(Key::F).with_toggle_state(is_flying))
}

/// Captures the mouse at a click if `can_capture`, and returns the mouse motion of a drag.
pub(crate) fn handle_pointer(canvas: &Canvas, can_capture: bool, viewer: &mut ViewerState) -> Option<Vec2> {
    // With the heatmap enabled, a click probes a pixel instead.
    viewer.ui.is_mouse_captured |=
        can_capture && viewer.view.options.heatmap.is_none() && canvas.response.clicked();
    let scale = viewer.ui.first_person.mouse_sensitivity.scale_factor();
    canvas.response.dragged().then(|| Vec2::from_array(canvas.response.drag_delta().into()) * scale)
}

pub(crate) fn read_player_input(input: &Input) -> PlayerInput {
    let read_axis = |keys: &[Key]| input.read_axis(&keys[..1], &keys[1..]);
    let (turn, strafe) =
        if input.modifiers.alt { (0.0, read_axis(TURN_KEYS)) } else { (read_axis(TURN_KEYS), 0.0) };
    PlayerInput {
        forward: input.read_axis(FORWARD_KEYS, BACKWARD_KEYS),
        right: (read_axis(STRAFE_KEYS) + strafe).clamp(-1.0, 1.0),
        up: read_axis(VERTICAL_KEYS),
        turn,
        tilt: read_axis(PITCH_KEYS),
        is_running: input.modifiers.shift,
    }
}

/// Converts mouse `motion` (+x right, +y down) to yaw and pitch in degrees (+x right, +y up).
pub(crate) fn compute_look_angles(motion: Vec2) -> Vec2 {
    motion * Vec2::new(DEGREES_PER_MOUSE_UNIT, -DEGREES_PER_MOUSE_UNIT)
}
