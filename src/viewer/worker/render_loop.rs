//! The render thread's loop: renders requests, and keeps the last image up to date between them.

use std::sync::Arc;

use super::passes::{DisplayedFilm, ProgressiveRender};
use super::publisher::Publisher;
use super::shared_state::SharedState;
use super::{CachedRenderer, Progress, RenderRequest};
use crate::render::RenderContext;
use crate::viewer::dynamic_resolution::DynamicResolution;

pub(super) fn run_render_loop(shared: &SharedState, context: Arc<RenderContext>) {
    // Opens the device while the window is created and the file loads. The first request reports any error.
    _ = context.acquire_gpu();
    let publisher = &mut Publisher::new(shared, context.clone());
    let (mut renderer, resolution) = (CachedRenderer::new(context), &mut DynamicResolution::default());
    let (mut last_request, mut displayed) = (None::<RenderRequest>, None::<DisplayedFilm>);
    while shared.wait_for_work(|state| renderer.has_failed_device() || publisher.is_outdated(state)) {
        let new_request = shared.lock_state().request.take();
        if let Some(request) = new_request {
            let (RenderRequest { subject, settings, .. }, request) =
                (&request, &*last_request.insert(request.clone()));
            // Its buffers return to the pool first.
            drop(displayed.take());
            let result = renderer.with_renderer(|renderer| {
                renderer.run(subject, settings, |job| {
                    publisher.highlighter.invalidate_mask();
                    ProgressiveRender { shared, job, publisher, resolution, request, displayed: None }
                        .run_passes()
                })
            });
            displayed = result.unwrap_or_else(|error| {
                shared.publish_output(Some(Progress::Stopped), |output| output.error = Some(error));
                None
            });
            continue;
        }
        let needs_render = match displayed.as_ref().zip(last_request.as_ref()) {
            _ if renderer.has_failed_device() => {
                displayed = None;
                renderer.release_device();
                true
            }
            Some((displayed, request)) => publisher.refresh(displayed.as_view(request)).is_err(),
            None => publisher.read_options(),
        };
        if let Some(request) = last_request.clone().filter(|_| needs_render) {
            let mut state = shared.lock_state();
            state.request.get_or_insert(request);
            state.progress = Progress::Starting;
        }
    }
}
