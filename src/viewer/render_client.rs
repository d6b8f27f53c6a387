//! The UI thread's side of rendering: submits requests, receives frames and reports progress.

use std::sync::Arc;

use egui::{Context, Key, Ui};

use super::actions::{Action, Actions};
use super::displayed_frame::{DisplayedFrame, ViewportImage};
use super::frame_graph::FrameGraph;
use super::notifications::Topic;
use super::request_update;
use super::state::{ViewState, ViewerState};
use super::worker::{DisplayOptions, Progress, RenderRequest, RenderWorker};
use crate::formats::{Diagnostic, limits};
use crate::frame::Integrator;
use crate::render::{
    DEBUG_SAMPLE_COUNT, DeviceOptions, HighlightMask, Image, RenderContext, Subject, ViewOptions,
};
use crate::scene::Scene;

pub(crate) struct RenderClient {
    pub worker: RenderWorker,
    pub progress: Progress,
    /// Shared by the render thread, the measurements and, on a GPU, the presenter.
    pub context: Arc<RenderContext>,
    pub display: DisplayOptions,
    pub frame_graph: FrameGraph,
}

impl RenderClient {
    pub(crate) fn start(ui_context: &Context, device: DeviceOptions) -> Self {
        let window = ui_context.clone();
        let context = RenderContext::new(device, move || request_update(&window));
        Self {
            worker: RenderWorker::start(ui_context.clone(), context.clone()),
            progress: Progress::default(),
            context,
            display: DisplayOptions::default(),
            frame_graph: FrameGraph::default(),
        }
    }

    pub(crate) fn register_actions(&mut self, actions: &mut Actions, viewer: &mut ViewerState) {
        let scale = viewer.view.render_scale.unwrap_or(1.0);
        if actions
            .add(Action::new("View", format!("Render scale: {scale}×")).with_key(Key::F6).with_separator())
        {
            let next_scale =
                [2.0, 1.0, 0.75, 0.5].into_iter().find(|&next_scale| next_scale < scale).unwrap_or(2.0);
            viewer.view.render_scale = Some(next_scale);
            viewer.ui.notifications.show_toast(format!("Render scale: {next_scale}×"));
        }
        let is_path_traced = (viewer.view.viewport_image.displayed.as_ref())
            .is_some_and(|displayed| displayed.settings.integrator == Integrator::Path);
        let is_traced = (viewer.view.viewport_image.displayed.as_ref())
            .is_some_and(|displayed| matches!(displayed.subject, Subject::Traced { .. }));
        let options = &mut viewer.view.options;
        let path_action =
            Action::new("View", "Path tracing").with_key(Key::T).with_toggle_state(is_path_traced);
        if actions.add(path_action.with_enabled(is_traced)) {
            options.integrator = Some(if is_path_traced { Integrator::Whitted } else { Integrator::Path });
        }
        options.no_denoise ^= actions.add(
            Action::new("View", "Denoise")
                .with_toggle_state(!options.no_denoise)
                .with_enabled(is_path_traced),
        );
        let is_stopped = self.progress == Progress::Stopped;
        if actions.add(Action::new("View", "Restart rendering").with_key(Key::Enter).with_enabled(is_stopped))
        {
            self.worker.clear_last_request();
        }
        self.frame_graph.register_actions(actions);
    }

    pub(crate) fn update_display(&mut self, view_state: &ViewState, inspected_pixel: Option<[u32; 2]>) {
        let view = &view_state.options;
        self.display.comparison = view_state.preview.comparison();
        (self.display.exposure, self.display.heatmap) = (view.setup.exposure, view.heatmap_options);
        self.display.should_time_passes = self.frame_graph.is_open();
        self.worker.set_display(self.display, inspected_pixel);
    }

    /// If `is_ambient_change`, the request has no preview, and is dropped while the previous one is incomplete.
    pub(crate) fn submit_request(
        &mut self,
        subject: Subject,
        viewer: &mut ViewerState,
        size: [u32; 2],
        is_ambient_change: bool,
    ) {
        let (scene, ViewState { options: view, viewport_image, preview, .. }) =
            (subject.as_scene(), &mut viewer.view);
        // A raycast image that became antialiased at every pause would be distracting.
        let default_sample_count = scene.map_or(1, |scene| choose_default_sample_count(view, scene));
        let mut settings = view.build_settings_for_size(scene, size, default_sample_count);
        if settings.metric.is_some() {
            settings.samples = 1;
        }
        let request = preview.update(&viewer.ui.context, RenderRequest::new(subject, settings));
        let skips_preview = is_ambient_change
            && viewport_image
                .displayed
                .as_ref()
                .is_some_and(|displayed| displayed.settings == request.settings);
        if skips_preview && !self.is_presentable(viewport_image) {
            return;
        }
        if self.worker.submit_request(RenderRequest { skips_preview, ..request }) {
            self.progress = Progress::Starting;
        }
    }

    /// Returns the frame and the mask received since the last call, and shows the worker's errors and messages.
    pub(crate) fn receive_frame(
        &mut self,
        viewer: &mut ViewerState,
    ) -> (Option<(DisplayedFrame, Image)>, Option<Option<HighlightMask>>) {
        let mut output;
        (output, self.progress) = self.worker.take_output();
        let ui_state = &mut viewer.ui;
        self.frame_graph.add_frames(&ui_state.context, output.frame_times);
        self.context
            .take_notifications()
            .into_iter()
            .for_each(|message| ui_state.notifications.show_toast(message));
        let latest =
            output.frame.as_mut().map(|(frame, _)| frame).or(viewer.view.viewport_image.displayed.as_mut());
        if let Some((latest, inspected_cost)) = latest.zip(output.inspected_cost) {
            latest.inspected_cost = inspected_cost;
        }
        if let Some(error) = output.error {
            ui_state.notifications.show_error(
                Topic::Rendering,
                "Rendering failed",
                Diagnostic::error(error.to_string()),
            );
        } else if output.frame.is_some() {
            ui_state.notifications.resolve(Topic::Rendering);
        }
        (output.frame, output.mask)
    }

    /// Whether the image is a full-resolution frame of the latest request, or rendering has ended.
    pub(crate) fn is_presentable(&self, viewport_image: &ViewportImage) -> bool {
        let is_full_resolution =
            viewport_image.displayed.as_ref().is_some_and(DisplayedFrame::is_full_resolution);
        let has_samples =
            !self.progress.is_rendering() || (is_full_resolution && self.progress != Progress::Starting);
        has_samples && !self.is_awaiting_resolve(viewport_image)
    }

    /// Whether an image with the current display options is still to come.
    pub(crate) fn is_awaiting_resolve(&self, viewport_image: &ViewportImage) -> bool {
        let is_outdated =
            viewport_image.displayed.as_ref().is_some_and(|displayed| displayed.display != self.display);
        is_outdated && self.progress != Progress::Stopped
    }

    /// Formats the progress and render time, and the device name if `is_wide`.
    pub(crate) fn format_statistics(&self, displayed: &DisplayedFrame, is_wide: bool) -> String {
        let stats = &displayed.stats;
        let sample_text = format!("{} of {} samples", stats.sample_count, displayed.settings.samples);
        let progress_text = match self.progress {
            Progress::Refining(completed_fraction) if completed_fraction > 0.0 => {
                format!("refining {:.0}%", completed_fraction * 100.0)
            }
            Progress::Stopped if displayed.is_full_resolution() => format!("stopped at {sample_text}"),
            Progress::Stopped => "stopped".to_owned(),
            _ if !displayed.is_full_resolution() => "preview".to_owned(),
            Progress::Finished if stats.sample_count < displayed.settings.samples => {
                format!("converged at {} samples", stats.sample_count)
            }
            _ if displayed.settings.samples > 1 => sample_text,
            _ => "1 sample".to_owned(),
        };
        let milliseconds = stats.timings.render * 1000.0 / f64::from(stats.sample_count.max(1));
        let [width, height] = stats.size;
        let device = if is_wide { format!("   ·   {}", stats.device) } else { String::new() };
        format!("{progress_text}   ·   {width}×{height} in {milliseconds:.1} ms{device}")
    }
}

/// The samples per pixel that a static ray-traced view accumulates unless `--samples` is given.
pub(crate) fn choose_default_sample_count(view: &ViewOptions, scene: &Scene) -> u32 {
    match view.resolve_integrator(Some(scene)) {
        _ if view.debug.view.is_some() => DEBUG_SAMPLE_COUNT,
        Integrator::Whitted => 32,
        Integrator::Path => 256,
    }
}

/// Scales `available_size`, in screen pixels, by the render scale, within the image and texture size limits.
pub(crate) fn compute_render_size(ui: &Ui, available_size: egui::Vec2, view_state: &ViewState) -> [u32; 2] {
    let requested_size = available_size * view_state.render_scale.unwrap_or(1.0);
    let max_dimension =
        (limits::IMAGE_SIDE.max as f32 / 2.0).min(ui.input(|input| input.max_texture_side) as f32);
    let size = requested_size * (max_dimension / requested_size.max_elem()).min(1.0);
    [size.x, size.y].map(|dimension| (dimension.round() as u32).max(1))
}
