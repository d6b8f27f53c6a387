//! Extracts keys and raw mouse motion from egui's input, and passes them to the mode at a fixed timestep.

use std::collections::{HashMap, HashSet};

use egui::{Event, Key, Modifiers};
use glam::Vec2;

pub(crate) const TICK_SECONDS: f32 = 1.0 / 120.0;
/// The minimum duration of a key press, so that a press and release between two updates still moves.
const MIN_HOLD_TICKS: u32 = 6;
/// Time beyond this limit is dropped after a stall, so that the view does not jump.
const MAX_CATCH_UP_SECONDS: f64 = 0.25;

/// The input state of one tick.
#[derive(Default)]
pub(crate) struct Input {
    /// Motion of the captured mouse since the last tick, times the sensitivity; +x is right and +y is down.
    pub mouse_delta: Vec2,
    pub modifiers: Modifiers,
    /// For each held physical movement key, the number of ticks since it was pressed.
    held_tick_counts: HashMap<Key, u32>,
    pressed_keys: HashSet<Key>,
    /// The time of the last tick in seconds, or `None` while idle.
    simulation_time: Option<f64>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct KeyPress {
    /// The key under the active keyboard layout.
    pub logical_key: Key,
    /// The key at the same position in the US layout.
    pub physical_key: Key,
    pub modifiers: Modifiers,
    pub is_repeat: bool,
}

impl Input {
    /// Whether any of `keys` is held.
    pub(crate) fn is_held(&self, keys: &[Key]) -> bool {
        keys.iter().any(|key| self.held_tick_counts.contains_key(key))
    }

    /// Returns 1 for `positive`, -1 for `negative`, and 0 for both or neither.
    pub(crate) fn read_axis(&self, positive: &[Key], negative: &[Key]) -> f32 {
        f32::from(self.is_held(positive)) - f32::from(self.is_held(negative))
    }

    /// Removes key presses from `events` and returns them, unless `is_typing`.
    pub(super) fn take_key_presses(
        &mut self,
        events: &mut Vec<Event>,
        is_typing: bool,
        is_captured: bool,
        mouse_scale: f32,
    ) -> Vec<KeyPress> {
        let mut presses = Vec::new();
        events.retain(|event| match *event {
            Event::Key { key, physical_key, pressed, modifiers, .. } => {
                let physical_key = physical_key.unwrap_or(key);
                if !pressed {
                    self.pressed_keys.remove(&physical_key);
                } else if !is_typing {
                    presses.push(KeyPress {
                        logical_key: key,
                        physical_key,
                        modifiers,
                        is_repeat: !self.pressed_keys.insert(physical_key),
                    });
                }
                is_typing || !pressed
            }
            Event::MouseMoved(motion) => {
                self.mouse_delta += Vec2::new(motion.x, motion.y) * f32::from(is_captured) * mouse_scale;
                false
            }
            Event::PointerMoved(_) | Event::PointerButton { pressed: true, .. } => !is_captured,
            Event::WindowFocused(false) => {
                self.pressed_keys.clear();
                true
            }
            _ => true,
        });
        presses
    }

    pub(super) fn hold_key(&mut self, physical_key: Key) {
        self.held_tick_counts.entry(physical_key).or_default();
    }

    /// Calls `on_tick` for each tick up to `now`, in seconds. Returns whether more ticks will follow.
    pub(super) fn run_ticks(&mut self, now: f64, is_moving: bool, mut on_tick: impl FnMut(&Self)) -> bool {
        if !is_moving && self.held_tick_counts.is_empty() && self.mouse_delta == Vec2::ZERO {
            self.simulation_time = None;
            return false;
        }
        let step = f64::from(TICK_SECONDS);
        let mut simulation_time =
            self.simulation_time.unwrap_or(now - 1.5 * step).max(now - MAX_CATCH_UP_SECONDS);
        while simulation_time + step <= now {
            on_tick(self);
            simulation_time += step;
            self.mouse_delta = Vec2::ZERO;
            self.held_tick_counts.retain(|key, tick_count| {
                *tick_count += 1;
                *tick_count < MIN_HOLD_TICKS || self.pressed_keys.contains(key)
            });
        }
        self.simulation_time = Some(simulation_time);
        true
    }
}
