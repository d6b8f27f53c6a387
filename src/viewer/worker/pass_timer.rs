//! Times the render thread's passes for the frame time graph.

use std::time::Instant;

use super::publisher::FilmView;
use crate::frame::{HeatmapPalette, PhaseTimings, Stats};
use crate::render::{Film, Image, RenderError, Subject};
use crate::scene::ToneMapping;
use crate::viewer::frame_graph::{FrameTimes, Pass};

#[derive(Default)]
pub(super) struct PassTimer {
    /// `None` while the graph is closed.
    frame: Option<FrameTimes>,
    /// The timings and sample count of the current film when it was last published.
    published: (PhaseTimings, u32),
}

impl PassTimer {
    pub(super) fn is_enabled(&self) -> bool {
        self.frame.is_some()
    }

    /// Call before a new film is rendered.
    pub(super) fn begin_film(&mut self) {
        self.published = Default::default();
    }

    pub(super) fn begin_frame(&mut self, FilmView { film, request, .. }: FilmView, is_enabled: bool) {
        self.frame = is_enabled.then(FrameTimes::default);
        if let Some(frame) = &mut self.frame {
            frame.size = film.stats.size;
            frame.is_raycast = matches!(request.subject, Subject::Raycast { .. });
            frame.has_heatmap = request.settings.metric.is_some();
        }
    }

    /// Adds the work that the current film has had since the last call. The renderer times it in any case.
    pub(super) fn add_rendering(&mut self, &Stats { timings, sample_count, .. }: &Stats) {
        let (previous, previous_sample_count) =
            std::mem::replace(&mut self.published, (timings, sample_count));
        if let Some(frame) = &mut self.frame {
            frame[Pass::Scene] += timings.build - previous.build;
            frame[Pass::Compile] += timings.compile - previous.compile;
            frame[Pass::Trace] += timings.render - previous.render;
            frame.new_sample_count = sample_count.saturating_sub(previous_sample_count);
        }
    }

    /// Runs `work` on `film`. While the graph is open, also waits for the device to finish it.
    pub(super) fn time_pass<T>(
        &mut self,
        pass: Pass,
        film: &Film,
        work: impl FnOnce() -> Result<T, RenderError>,
    ) -> Result<T, RenderError> {
        let Some(frame) = &mut self.frame else { return work() };
        let start = Instant::now();
        let (result, seconds) = match film.gpu() {
            Some(gpu) => gpu.time_work(work)?,
            None => (work()?, start.elapsed().as_secs_f64()),
        };
        frame[pass] += seconds;
        Ok(result)
    }

    /// Reads back the costs of a heatmap that the host paints, which would otherwise happen in `Pass::Resolve`.
    pub(super) fn read_back_costs(
        &mut self,
        FilmView { film, request, .. }: FilmView,
    ) -> Result<(), RenderError> {
        let is_read_back =
            request.settings.metric.is_some() && film.gpu().is_some() && !film.paints_heatmap_on_device();
        if self.is_enabled() && is_read_back {
            self.time_pass(Pass::Readback, film, || film.get_host_costs())?;
        }
        Ok(())
    }

    /// Gives the result of `Film::resolve_image`, but submits and times its passes one at a time.
    pub(super) fn resolve_in_steps(
        &mut self,
        FilmView { film, request, .. }: FilmView,
        tone_mapping: ToneMapping,
        palette: Option<&HeatmapPalette>,
        should_read_back: bool,
    ) -> Result<Image, RenderError> {
        if request.settings.is_denoised() {
            self.time_pass(Pass::Denoise, film, || film.denoise_radiance())?;
        }
        let host_palette = palette.filter(|_| !film.paints_heatmap_on_device());
        let resolve_film = || film.resolve_image(tone_mapping, palette.xor(host_palette), false);
        let mut image = match self.time_pass(Pass::Resolve, film, resolve_film)? {
            Image::Host(image) => image,
            Image::Device(image) if should_read_back || host_palette.is_some() => {
                self.time_pass(Pass::Readback, film, || image.read_pixels())?
            }
            image => return Ok(image),
        };
        if let Some(palette) = host_palette {
            let paint_heatmap = || film.get_host_costs().map(|costs| palette.paint_costs(costs, &mut image));
            self.time_pass(Pass::Resolve, film, paint_heatmap)?;
        }
        Ok(Image::Host(image))
    }

    pub(super) fn end_frame(&mut self) -> Option<FrameTimes> {
        self.frame.take()
    }
}
