//! The state that the rendering commands share: the loaded file, a renderer and a progress bar.

use std::ops::ControlFlow;
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use super::{CliError, print_warnings, write_stderr_line};
use crate::cost::{MeasureError, Meter};
use crate::formats::LoadedDocument;
use crate::frame::{Frame, Settings};
use crate::render::{DeviceOptions, Renderer, Subject, ViewOptions};
use crate::terminal::escape_text;

pub(super) struct Session {
    pub loaded: LoadedDocument,
    renderer: Renderer,
    load_seconds: f64,
}

impl Session {
    /// Loads `file` while the device initializes on another thread, and prints the warnings.
    pub(super) fn start(
        file: &Path,
        view: &mut ViewOptions,
        device: &DeviceOptions,
    ) -> Result<Self, CliError> {
        print_warnings(device.check_unused_adapter());
        print_warnings(device.check_unmeasured_metric(view));
        let device = device.clone();
        let renderer_thread = thread::spawn(move || Renderer::new(&device));
        let start = Instant::now();
        let loaded = view.open(file);
        let load_seconds = start.elapsed().as_secs_f64();
        // Join before returning a load error, because some drivers crash if the process exits during their
        // initialization.
        let renderer = renderer_thread
            .join()
            .map_err(|_| CliError::new("the graphics driver failed during initialization"));
        let loaded = loaded?;
        let heatmap_view = ViewOptions { heatmap_options: view.heatmap_options, ..ViewOptions::default() };
        let unused_option_warning =
            heatmap_view.warn_unused("without --heatmap").filter(|_| view.heatmap.is_none());
        print_warnings(loaded.warnings.iter().cloned().chain(unused_option_warning));
        Ok(Self { loaded, renderer: renderer??, load_seconds })
    }

    /// Like `start`, for a command that measures the shaded scene.
    pub(super) fn start_without_debug_view(
        file: &Path,
        view: &mut ViewOptions,
        device: &DeviceOptions,
    ) -> Result<Self, CliError> {
        let debug_view = ViewOptions { debug: std::mem::take(&mut view.debug), ..ViewOptions::default() };
        print_warnings(debug_view.warn_unused("on a cost measurement"));
        // A PNG's embedded view may select one too.
        Self::start(file, view, device).inspect(|_| view.debug = Default::default())
    }

    pub(super) fn render(&mut self, subject: &Subject, settings: &Settings) -> Result<Frame, CliError> {
        let mut frame = self.run_with_progress(|meter| meter.render("", subject, settings))?;
        frame.stats.timings.load = self.load_seconds;
        Ok(frame)
    }

    /// Shows a progress bar on a terminal once `task` has run for 500 ms.
    pub(super) fn run_with_progress<T>(
        &mut self,
        task: impl FnOnce(&mut Meter) -> Result<T, MeasureError>,
    ) -> Result<T, CliError> {
        const PROGRESS_STEPS: u64 = 1000;
        let style = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}%  {eta} left")
            .map_err(CliError::new)?;
        let bar = ProgressBar::new(PROGRESS_STEPS).with_style(style);
        let on_progress = &mut |status: &str, progress: f32| {
            if bar.elapsed() > Duration::from_millis(500) {
                bar.set_message(escape_text(status));
                bar.set_position((progress * PROGRESS_STEPS as f32) as u64);
            }
            ControlFlow::Continue(())
        };
        let result = task(&mut Meter { renderer: &mut self.renderer, watch: on_progress });
        bar.finish_and_clear();
        for notification in self.renderer.take_notifications() {
            write_stderr_line(format_args!("note: {notification}"));
        }
        result.map_err(CliError::new)
    }
}
