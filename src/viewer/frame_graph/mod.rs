//! The frame time graph: the recent frames as stacked bars, one segment per pass.
//!
//! Passes are timed only while the graph is open. It records the frames that the viewer renders anyway.

mod frame_times;
mod panel;

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use egui::{Context, Key, Ui};

use super::actions::{Action, Actions};
pub(crate) use frame_times::{FrameTimes, Pass};

const MAX_FRAME_COUNT: usize = 512;
/// A frame's bar needs an update after its presentation. In a moving view, the next frame comes sooner.
const REDRAW_DELAY: Duration = Duration::from_millis(150);

#[derive(Default)]
pub(crate) struct FrameGraph {
    is_open: bool,
    /// Oldest first.
    frames: VecDeque<FrameTimes>,
    /// The frames that arrived in the current update. The last one still gains the UI thread's passes.
    new_frames: Vec<FrameTimes>,
    /// The UI thread's part of the next frame's `Pass::Scene`.
    scene_seconds: f64,
    /// The part of the current update that belongs to `Pass::Scene`.
    update_scene_seconds: f64,
}

impl FrameGraph {
    pub(crate) fn is_open(&self) -> bool {
        self.is_open
    }

    pub(crate) fn open_mut(&mut self) -> &mut bool {
        &mut self.is_open
    }

    #[cfg(test)]
    pub(crate) fn frames(&self) -> &VecDeque<FrameTimes> {
        &self.frames
    }

    pub(crate) fn register_actions(&mut self, actions: &mut Actions) {
        if actions.add(
            Action::new("Cost", "Frame time graph")
                .with_key(Key::F3)
                .with_toggle_state(self.is_open)
                .with_separator(),
        ) {
            *self = Self { is_open: !self.is_open, ..Self::default() };
        }
    }

    /// Returns `None` while the graph is closed.
    pub(crate) fn start_timer(&self) -> Option<Instant> {
        self.is_open.then(Instant::now)
    }

    /// Call before each update. Returns the argument of `end_update`.
    pub(crate) fn begin_update(&mut self) -> Option<Instant> {
        self.frames.extend(self.new_frames.drain(..));
        self.frames.drain(..self.frames.len().saturating_sub(MAX_FRAME_COUNT));
        self.start_timer()
    }

    /// Adds frames with the times of the render thread's passes.
    pub(crate) fn add_frames(&mut self, context: &Context, frames: Vec<FrameTimes>) {
        for mut frame in frames.into_iter().filter(|_| self.is_open) {
            frame[Pass::Scene] += std::mem::take(&mut self.scene_seconds);
            self.new_frames.push(frame);
            context.request_repaint_after(REDRAW_DELAY);
        }
    }

    /// Runs `update_scene`, and charges it to the frame that it leads to.
    pub(crate) fn time_scene_update<T>(&mut self, update_scene: impl FnOnce() -> T) -> T {
        let (start, result) = (self.start_timer(), update_scene());
        self.update_scene_seconds += measure_seconds(start);
        result
    }

    pub(crate) fn end_update(&mut self, start: Option<Instant>) {
        let scene_seconds = std::mem::take(&mut self.update_scene_seconds);
        // A sum would also count the updates in which the scene did not change.
        self.scene_seconds = self.scene_seconds.max(scene_seconds);
        if let Some(frame) = self.new_frames.last_mut() {
            frame[Pass::Ui] = (measure_seconds(start) - scene_seconds).max(0.0);
        }
    }

    pub(crate) fn end_present(&mut self, start: Option<Instant>) {
        if let Some(frame) = self.new_frames.last_mut() {
            frame[Pass::Present] = measure_seconds(start);
        }
    }

    pub(crate) fn show_panel(&mut self, ui: &mut Ui) {
        if self.is_open {
            panel::show_graph_panel(ui, self.frames.make_contiguous());
        }
    }
}

fn measure_seconds(start: Option<Instant>) -> f64 {
    start.map_or(0.0, |start| start.elapsed().as_secs_f64())
}
