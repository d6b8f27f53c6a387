//! The render thread.

mod highlighter;
mod pass_timer;
mod passes;
mod publisher;
mod render_loop;
mod renderer;
mod shared_state;

use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Instant;

use super::displayed_frame::{DisplayedFrame, InspectedCost};
use super::frame_graph::FrameTimes;
use crate::frame::Settings;
use crate::frame::comparison::Comparison;
use crate::frame::highlight::Highlight;
use crate::render::{HeatmapOptions, HighlightMask, Image, RenderContext, RenderError, Subject};
pub(crate) use renderer::{CachedRenderer, wait_for_thread};
use shared_state::SharedState;

#[derive(Clone, Debug)]
pub(crate) struct RenderRequest {
    pub subject: Subject,
    pub settings: Settings,
    /// Whether the first pass has the full resolution, however long it takes.
    pub skips_preview: bool,
    /// The view that the image is compared with, at the same size and sample count.
    pub original: Option<Box<Self>>,
}

/// How a film is converted to an image. Changing these keeps its samples.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct DisplayOptions {
    /// In stops.
    pub exposure: Option<f32>,
    pub heatmap: HeatmapOptions,
    /// Applies to a request that has an original.
    pub comparison: Comparison,
    /// The window presents from another device than the one that renders.
    pub needs_host_image: bool,
    /// The frame time graph is open.
    pub should_time_passes: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Progress {
    /// No frame of the latest request has arrived.
    #[default]
    Starting,
    /// The completed fraction of the full-size pass.
    Refining(f32),
    Sampling,
    Finished,
    Stopped,
}

/// What the render thread has produced since the last `take_output`.
#[derive(Default)]
pub(crate) struct WorkerOutput {
    pub frame: Option<(DisplayedFrame, Image)>,
    /// Includes the frames that a later one has replaced.
    pub frame_times: Vec<FrameTimes>,
    /// Replaces that of the latest frame.
    pub inspected_cost: Option<Option<InspectedCost>>,
    /// Replaces the window's mask.
    pub mask: Option<Option<HighlightMask>>,
    pub error: Option<RenderError>,
}

pub(crate) struct RenderWorker {
    shared: Arc<SharedState>,
    last_request: Option<RenderRequest>,
    thread: JoinHandle<()>,
}

impl RenderWorker {
    pub(crate) fn start(context: egui::Context, render_context: Arc<RenderContext>) -> Self {
        let shared = Arc::new(SharedState::new(context));
        let thread_state = shared.clone();
        Self {
            shared,
            last_request: None,
            thread: thread::spawn(move || render_loop::run_render_loop(&thread_state, render_context)),
        }
    }

    /// Submits `request` unless it equals the previous one. Returns whether it was submitted.
    pub(crate) fn submit_request(&mut self, request: RenderRequest) -> bool {
        let is_new = !self.last_request.as_ref().is_some_and(|previous| previous.is_same(&request));
        if is_new {
            self.last_request = Some(request.clone());
            self.shared.update_and_notify(|state| {
                (state.request, state.progress) = (Some(request), Progress::Starting);
                state.pending_since.get_or_insert_with(Instant::now);
            });
        }
        is_new
    }

    /// Also wakes the render thread, which then notices a failed device.
    pub(crate) fn set_display(&self, display: DisplayOptions, inspected_pixel: Option<[u32; 2]>) {
        self.shared
            .update_and_notify(|state| (state.display, state.inspected_pixel) = (display, inspected_pixel));
    }

    /// Keeps the samples of the film.
    pub(crate) fn set_highlight(&self, highlight: Option<Highlight>) {
        self.shared.update_and_notify(|state| state.highlight = highlight);
    }

    /// How long the window has been waiting for a frame, once that is long enough to display.
    pub(crate) fn pending_seconds(&self) -> Option<f32> {
        self.shared
            .lock_state()
            .pending_since
            .map(|start_time| start_time.elapsed().as_secs_f32())
            .filter(|&seconds| seconds > 0.6)
    }

    /// Makes the next `submit_request` render even if the request is unchanged.
    pub(crate) fn clear_last_request(&mut self) {
        self.last_request = None;
    }

    /// Stops rendering, and keeps the partial result.
    pub(crate) fn stop_rendering(&self) {
        self.shared.update_and_notify(|state| {
            (state.request, state.progress, state.pending_since) = (None, Progress::Stopped, None)
        });
    }

    /// While `is_paused`, the render thread blocks without finishing its current frame.
    pub(crate) fn set_paused(&self, is_paused: bool) {
        self.shared.update_and_notify(|state| state.is_paused = is_paused);
    }

    pub(crate) fn has_frame(&self) -> bool {
        self.shared.lock_state().output.frame.is_some()
    }

    pub(crate) fn take_output(&self) -> (WorkerOutput, Progress) {
        let mut state = self.shared.lock_state();
        (std::mem::take(&mut state.output), state.progress)
    }
}

impl Drop for RenderWorker {
    fn drop(&mut self) {
        self.shared.update_and_notify(|state| state.is_closing = true);
        wait_for_thread(&self.thread);
    }
}

impl RenderRequest {
    pub(crate) fn new(subject: Subject, settings: Settings) -> Self {
        Self { subject, settings, skips_preview: false, original: None }
    }

    pub(crate) fn is_same(&self, other: &Self) -> bool {
        let is_same_original = match (&self.original, &other.original) {
            (Some(original), Some(other_original)) => original.is_same(other_original),
            (original, other_original) => original.is_none() && other_original.is_none(),
        };
        is_same_original
            && self.settings == other.settings
            && match (&self.subject, &other.subject) {
                (
                    Subject::Traced { scene, camera },
                    Subject::Traced { scene: other_scene, camera: other_camera },
                ) => Arc::ptr_eq(scene, other_scene) && camera == other_camera,
                (
                    Subject::Raycast { maze, pose, fov },
                    Subject::Raycast { maze: other_maze, pose: other_pose, fov: other_fov },
                ) => Arc::ptr_eq(maze, other_maze) && (pose, fov) == (other_pose, other_fov),
                _ => false,
            }
    }
}

impl Progress {
    pub(crate) fn is_rendering(self) -> bool {
        !matches!(self, Self::Finished | Self::Stopped)
    }
}
