//! A per-thread renderer, and joining such a thread with a timeout.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crate::render::{RenderContext, RenderError, Renderer};

pub(crate) struct CachedRenderer {
    context: Arc<RenderContext>,
    cached: Option<Renderer>,
}

impl CachedRenderer {
    pub(crate) fn new(context: Arc<RenderContext>) -> Self {
        Self { context, cached: None }
    }

    pub(crate) fn has_failed_device(&self) -> bool {
        self.cached.as_ref().is_some_and(Renderer::has_failed_device)
    }

    pub(crate) fn release_device(&mut self) {
        self.cached = None;
    }

    /// After an error or a driver panic, the next call creates a new renderer.
    pub(crate) fn with_renderer<T>(
        &mut self,
        work: impl FnOnce(&mut Renderer) -> Result<T, RenderError>,
    ) -> Result<T, RenderError> {
        let attempt = AssertUnwindSafe(|| {
            let mut renderer =
                self.cached.take().map_or_else(|| Renderer::from_context(self.context.clone()), Ok)?;
            work(&mut renderer).inspect(|_| self.cached = Some(renderer))
        });
        catch_unwind(attempt)
            .unwrap_or_else(|_| Err(RenderError::Device("the render thread panicked".into())))
    }
}

/// Some drivers crash if the process exits during a dispatch. The timeout avoids waiting for a long scene
/// build.
pub(crate) fn wait_for_thread(thread: &JoinHandle<()>) {
    let start = Instant::now();
    while !thread.is_finished() && start.elapsed() < Duration::from_secs(10) {
        thread::sleep(Duration::from_millis(2));
    }
}
