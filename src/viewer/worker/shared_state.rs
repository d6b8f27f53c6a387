//! The state shared between the UI thread and the render thread.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::{DisplayOptions, Progress, RenderRequest, WorkerOutput};
use crate::frame::highlight::Highlight;
use crate::viewer::request_update;

/// How long the view must be unchanged before the next refinement pass starts.
const DEBOUNCE_INTERVAL: Duration = Duration::from_millis(70);

pub(crate) struct SharedState {
    state: Mutex<WorkerState>,
    state_changed: Condvar,
    context: egui::Context,
}

#[derive(Default)]
pub(crate) struct WorkerState {
    pub request: Option<RenderRequest>,
    pub display: DisplayOptions,
    /// The pixel whose cost the window shows, at the requested size.
    pub inspected_pixel: Option<[u32; 2]>,
    pub highlight: Option<Highlight>,
    pub progress: Progress,
    /// When the window started waiting for a frame.
    pub pending_since: Option<Instant>,
    pub output: WorkerOutput,
    pub is_paused: bool,
    pub is_closing: bool,
}

impl WorkerState {
    pub(crate) fn is_superseded(&self) -> bool {
        self.request.is_some() || self.progress == Progress::Stopped || self.is_closing
    }
}

impl SharedState {
    pub(crate) fn new(context: egui::Context) -> Self {
        Self { state: Mutex::default(), state_changed: Condvar::new(), context }
    }

    /// Called from the UI thread.
    pub(crate) fn update_and_notify(&self, update: impl FnOnce(&mut WorkerState)) {
        update(&mut self.lock_state());
        self.state_changed.notify_one();
    }

    pub(crate) fn lock_state(&self) -> MutexGuard<'_, WorkerState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wait_while(&self, is_idle: impl Fn(&WorkerState) -> bool) -> MutexGuard<'_, WorkerState> {
        let result =
            self.state_changed.wait_while(self.lock_state(), |state| !state.is_closing && is_idle(state));
        result.unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits for a request or for `has_other_work`. Returns false when the window closes.
    pub(crate) fn wait_for_work(&self, has_other_work: impl Fn(&WorkerState) -> bool) -> bool {
        !self
            .wait_while(|state| state.is_paused || (state.request.is_none() && !has_other_work(state)))
            .is_closing
    }

    /// Whether the current request is obsolete. Blocks while the window is hidden.
    pub(crate) fn is_superseded(&self) -> bool {
        self.wait_while(|state| state.is_paused).is_superseded()
    }

    pub(crate) fn wait_for_stable_view(&self) -> bool {
        drop(
            self.state_changed
                .wait_timeout_while(self.lock_state(), DEBOUNCE_INTERVAL, |state| !state.is_superseded()),
        );
        !self.is_superseded()
    }

    pub(crate) fn publish_output(
        &self,
        progress: Option<Progress>,
        write_output: impl FnOnce(&mut WorkerOutput),
    ) {
        let mut state = self.lock_state();
        write_output(&mut state.output);
        state.pending_since = state.request.as_ref().map(|_| Instant::now());
        if let Some(progress) = progress.filter(|_| !state.is_superseded()) {
            state.progress = progress;
        }
        drop(state);
        request_update(&self.context);
    }
}
