//! Background tasks, which keep slow work on large mazes and scenes off the UI thread.

use std::sync::mpsc::{self, Receiver};

use crate::formats::Diagnostic;

/// A handle to at most one background task. Dropping or replacing it discards the result.
pub(crate) struct Task<T>(Option<Receiver<T>>);

impl<T> Default for Task<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T: Send + 'static> Task<T> {
    /// On completion, requests two updates: one to receive the result and one to display it.
    pub(crate) fn start(context: &egui::Context, work: impl FnOnce() -> T + Send + 'static) -> Self {
        let (context, (sender, receiver)) = (context.clone(), mpsc::channel());
        #[cfg(test)]
        let thread_token = get_thread_token(&context);
        std::thread::spawn(move || {
            _ = sender.send(work());
            context.request_repaint();
            #[cfg(test)]
            drop(thread_token);
        });
        Self(Some(receiver))
    }

    pub(crate) fn is_running(&self) -> bool {
        self.0.is_some()
    }

    /// Returns the result once, when it is available.
    pub(crate) fn poll(&mut self) -> Option<T> {
        match self.0.as_ref()?.try_recv() {
            Err(mpsc::TryRecvError::Empty) => None,
            result => self.0.take().and(result.ok()),
        }
    }
}

/// The context holds one reference, and so does each task's thread until it has requested its update.
#[cfg(test)]
fn get_thread_token(context: &egui::Context) -> std::sync::Arc<()> {
    context.data_mut(|data| data.get_temp_mut_or_default::<std::sync::Arc<()>>(egui::Id::NULL).clone())
}

#[cfg(test)]
pub(crate) fn has_running_tasks(context: &egui::Context) -> bool {
    std::sync::Arc::strong_count(&get_thread_token(context)) > 2
}

/// A task that writes a file. Dropping it blocks until completion, so that quitting never truncates the file.
pub(crate) struct WriteTask<T>(Task<Result<T, Diagnostic>>);

impl<T> Default for WriteTask<T> {
    fn default() -> Self {
        Self(Task::default())
    }
}

impl<T: Send + 'static> WriteTask<T> {
    pub(crate) fn start(
        context: &egui::Context,
        work: impl FnOnce() -> Result<T, Diagnostic> + Send + 'static,
    ) -> Self {
        Self(Task::start(context, work))
    }

    pub(crate) fn is_running(&self) -> bool {
        self.0.is_running()
    }

    /// Returns the result once, when it is available. A panicked thread yields an error.
    pub(crate) fn poll(&mut self) -> Option<Result<T, Diagnostic>> {
        let (was_running, result) = (self.is_running(), self.0.poll());
        result.or_else(|| {
            (was_running && !self.is_running()).then(|| Err(Diagnostic::error("the writer thread panicked")))
        })
    }
}

impl<T> Drop for WriteTask<T> {
    fn drop(&mut self) {
        self.0.0.iter().for_each(|receiver| _ = receiver.recv());
    }
}
