//! A thread for measurements, so that they block neither the UI nor the render thread, whose scene they share.

use std::ops::ControlFlow;
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::thread::{self, JoinHandle};

use crate::cost::{MeasureError, Meter};
use crate::render::{RenderContext, RenderError};
use crate::viewer::notifications::Topic;
use crate::viewer::request_update;
use crate::viewer::state::UiState;
use crate::viewer::worker::{CachedRenderer, wait_for_thread};

type MeasurementJob = Box<dyn FnOnce(&mut CachedRenderer) + Send>;

/// The thread starts with the first job, and runs jobs in order.
pub(crate) struct MeasurementWorker {
    render_context: Arc<RenderContext>,
    worker_thread: Option<(Sender<MeasurementJob>, JoinHandle<()>)>,
}

/// Dropping it cancels the measurement.
pub(crate) struct TaskHandle<T>(Arc<Mutex<TaskState<T>>>);

struct TaskState<T> {
    status: String,
    progress: f32,
    result: Option<Result<T, RenderError>>,
}

/// Returns `None` once the `TaskHandle` has been dropped.
fn with_task_state<T, Output>(
    task_state: &Weak<Mutex<TaskState<T>>>,
    update: impl FnOnce(&mut TaskState<T>) -> Output,
) -> Option<Output> {
    task_state
        .upgrade()
        .map(|task_state| update(&mut task_state.lock().unwrap_or_else(PoisonError::into_inner)))
}

impl MeasurementWorker {
    pub(crate) fn new(render_context: Arc<RenderContext>) -> Self {
        Self { render_context, worker_thread: None }
    }

    pub(crate) fn submit_measurement<T: Send + 'static>(
        &mut self,
        context: &egui::Context,
        measure: impl FnOnce(&mut Meter) -> Result<T, MeasureError> + Send + 'static,
    ) -> TaskHandle<T> {
        let handle = TaskHandle(Arc::new(Mutex::new(TaskState {
            status: "Starting".into(),
            progress: 0.0,
            result: None,
        })));
        let (task_state, context) = (Arc::downgrade(&handle.0), context.clone());
        let job: MeasurementJob = Box::new(move |cached_renderer| {
            let on_progress = &mut |status: &str, progress| {
                let update_result = with_task_state(&task_state, |task_state| {
                    (task_state.status, task_state.progress) = (status.into(), progress)
                });
                update_result.map_or(ControlFlow::Break(()), ControlFlow::Continue)
            };
            let result = cached_renderer.with_renderer(|renderer| {
                match measure(&mut Meter { renderer, watch: on_progress }) {
                    Err(MeasureError::Render(error)) => Err(error),
                    outcome => Ok(outcome.ok()),
                }
            });
            with_task_state(&task_state, |task_state| task_state.result = result.transpose());
            request_update(&context);
        });
        let (sender, _) = self.worker_thread.get_or_insert_with(|| {
            let (render_context, (sender, receiver)) =
                (self.render_context.clone(), mpsc::channel::<MeasurementJob>());
            // A renderer per job, so that an idle thread keeps neither an old scene nor a failed device alive.
            let run_jobs = move || {
                receiver.into_iter().for_each(|job| job(&mut CachedRenderer::new(render_context.clone())))
            };
            (sender, thread::spawn(run_jobs))
        });
        _ = sender.send(job);
        handle
    }
}

impl Drop for MeasurementWorker {
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.worker_thread.take() {
            drop(sender);
            wait_for_thread(&thread);
        }
    }
}

impl<T> TaskHandle<T> {
    /// The status text and the completed fraction.
    pub(crate) fn progress(&self) -> (String, f32) {
        with_task_state(&Arc::downgrade(&self.0), |task_state| {
            (task_state.status.clone(), task_state.progress)
        })
        .unwrap_or_default()
    }

    /// Returns the result once, when it is available.
    pub(crate) fn poll(&self) -> Option<Result<T, RenderError>> {
        with_task_state(&Arc::downgrade(&self.0), |task_state| task_state.result.take())?
    }
}

/// Returns the result of a finished task once, and clears `handle`. An error is shown as an alert.
pub(crate) fn take_result<T>(handle: &mut Option<TaskHandle<T>>, ui_state: &mut UiState) -> Option<T> {
    let result = handle.as_ref()?.poll()?;
    *handle = None;
    ui_state.notifications.report_result(Topic::Cost, "Cost measurement failed", result)
}
