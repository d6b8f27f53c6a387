//! Progressive rendering: a low-resolution preview, then full size at one sample, then all samples.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use super::publisher::{FilmView, Publisher};
use super::shared_state::SharedState;
use super::{Progress, RenderRequest};
use crate::cost::limit_pixel_count;
use crate::frame::{Integrator, Settings};
use crate::render::{Film, RenderError, RenderJob, Subject};
use crate::viewer::dynamic_resolution::{DynamicResolution, FRAME_BUDGET};

const PARTIAL_FRAME_INTERVAL: Duration = Duration::from_millis(120);
const DENOISED_FRAME_INTERVAL: Duration = Duration::from_secs(2);
const SAMPLED_FRAME_INTERVAL: Duration = Duration::from_millis(300);
/// With fewer samples, noise in Whitted's stochastic effects looks worse than the one-sample image that it would
/// replace.
const MIN_DISPLAYED_SAMPLE_COUNT: u32 = 4;
/// A frame must add more than 1/8 to the samples of the displayed one, or it is not worth denoising and presenting.
const MIN_SAMPLE_GAIN_DIVISOR: u32 = 8;

/// The film of the displayed image. It is kept, so that new display options need no new samples.
pub(super) struct DisplayedFilm {
    film: Film,
    original: Option<Film>,
    is_preview: bool,
}

/// The passes of one request.
pub(super) struct ProgressiveRender<'a, 'job, 'shared> {
    pub shared: &'a SharedState,
    pub job: &'a mut RenderJob<'job>,
    pub publisher: &'a mut Publisher<'shared>,
    pub resolution: &'a mut DynamicResolution,
    pub request: &'a RenderRequest,
    pub displayed: Option<DisplayedFilm>,
}

/// What a pass does after a tile.
struct TileAction {
    /// Publishes the film with this progress.
    publish: Option<Progress>,
    should_stop: bool,
}

impl DisplayedFilm {
    pub(super) fn as_view<'a>(&'a self, request: &'a RenderRequest) -> FilmView<'a> {
        FilmView { film: &self.film, original: self.original.as_ref(), request, is_preview: self.is_preview }
    }
}

impl ProgressiveRender<'_, '_, '_> {
    pub(super) fn run_passes(mut self) -> Result<Option<DisplayedFilm>, RenderError> {
        let (RenderRequest { subject, settings, skips_preview, .. }, full_size) =
            (self.request, self.compute_full_size());
        let requested_block_size =
            if let Subject::Traced { scene, .. } = subject { scene.first_pass_block_size } else { None };
        let size = self.resolution.select_preview_size(full_size, requested_block_size);
        let size = if *skips_preview { full_size } else { size };
        self.run_preview_pass(size)?;
        if let Some(intermediate_size) = self
            .resolution
            .select_intermediate_size(full_size)
            .filter(|_| !skips_preview && self.shared.wait_for_stable_view())
        {
            self.run_intermediate_pass(intermediate_size)?;
        }
        if size != full_size && self.shared.wait_for_stable_view() {
            self.run_full_size_pass(full_size)?;
        }
        if settings.samples > 1 && self.shared.wait_for_stable_view() {
            match self.request.original {
                Some(_) => self.run_compared_sampling_passes(full_size)?,
                None => self.run_sampling_pass(full_size)?,
            }
        }
        Ok(self.displayed)
    }

    /// The requested size, reduced if the film would not fit in a binding. The margin allows for rounding.
    fn compute_full_size(&self) -> [u32; 2] {
        limit_pixel_count(
            self.request.settings.size,
            (self.job.max_film_pixels(&self.request.settings) as f32 * 0.99) as u32,
        )
    }

    /// A newer request aborts this pass only if it is far over budget; otherwise a moving view would show no
    /// frames.
    fn run_preview_pass(&mut self, size: [u32; 2]) -> Result<(), RenderError> {
        let (shared, can_reduce_resolution) = (self.shared, self.resolution.can_reduce_resolution());
        let final_progress = match size == self.compute_full_size() {
            true => self.get_progress_after_first_sample(),
            false => Progress::Refining(0.0),
        };
        let (mut first_callback_time, mut last_callback_time) = (None, Instant::now());
        let (completed_fraction, seconds) = self.render_pass(size, 1, |film| {
            last_callback_time = Instant::now();
            let is_over_budget =
                first_callback_time.get_or_insert_with(Instant::now).elapsed() > 4 * FRAME_BUDGET;
            let state = shared.lock_state();
            TileAction {
                publish: film.is_complete().then_some(final_progress),
                should_stop: state.is_superseded()
                    && (state.request.is_none() || (is_over_budget && can_reduce_resolution)),
            }
        })?;
        // Publishing runs the denoiser, whose time also grows with the size.
        let is_denoised = self.request.settings.is_denoised();
        let seconds = seconds + if is_denoised { last_callback_time.elapsed().as_secs_f32() } else { 0.0 };
        self.resolution.record_timing(size[0] as f32 * size[1] as f32 * completed_fraction, seconds);
        Ok(())
    }

    fn run_intermediate_pass(&mut self, size: [u32; 2]) -> Result<(), RenderError> {
        let shared = self.shared;
        self.render_pass(size, 1, |film| TileAction {
            publish: film.is_complete().then_some(Progress::Refining(0.0)),
            should_stop: shared.is_superseded(),
        })?;
        Ok(())
    }

    fn run_full_size_pass(&mut self, size: [u32; 2]) -> Result<(), RenderError> {
        let (shared, final_progress) = (self.shared, self.get_progress_after_first_sample());
        let mut last_publish_time = Instant::now();
        // Each partial frame is denoised anew, which is slow on a software driver.
        let interval = if self.request.settings.is_denoised() {
            DENOISED_FRAME_INTERVAL
        } else {
            PARTIAL_FRAME_INTERVAL
        };
        let (completed_fraction, seconds) = self.render_pass(size, 1, |film| {
            let should_stop = shared.is_superseded();
            let is_due = should_stop || film.is_complete() || last_publish_time.elapsed() > interval;
            if !is_due || shared.lock_state().request.is_some() {
                return TileAction { publish: None, should_stop };
            }
            last_publish_time = Instant::now();
            let progress =
                if film.is_complete() { final_progress } else { Progress::Refining(film.progress) };
            TileAction { publish: Some(progress), should_stop }
        })?;
        if completed_fraction == 1.0 {
            self.resolution.record_timing(size[0] as f32 * size[1] as f32, seconds);
        }
        Ok(())
    }

    fn run_sampling_pass(&mut self, size: [u32; 2]) -> Result<(), RenderError> {
        let shared = self.shared;
        let (mut last_publish_time, mut published_sample_count) = match self.request.settings.integrator {
            Integrator::Whitted => (Instant::now(), MIN_DISPLAYED_SAMPLE_COUNT - 1),
            Integrator::Path => (Instant::now(), 1),
        };
        self.render_pass(size, self.request.settings.samples, |film| {
            let mut action = TileAction { publish: None, should_stop: shared.is_superseded() };
            if film.is_complete() {
                action.publish = Some(Progress::Finished);
            } else if film.stats.sample_count
                > published_sample_count + published_sample_count / MIN_SAMPLE_GAIN_DIVISOR
                && last_publish_time.elapsed() > SAMPLED_FRAME_INTERVAL
            {
                (last_publish_time, published_sample_count) = (Instant::now(), film.stats.sample_count);
                action.publish = Some(Progress::Sampling);
            }
            action
        })?;
        Ok(())
    }

    /// Only films with the same samples can be compared, so each pass starts again with four times as many.
    fn run_compared_sampling_passes(&mut self, size: [u32; 2]) -> Result<(), RenderError> {
        let (shared, final_count) = (self.shared, self.request.settings.samples);
        let counts = std::iter::successors(Some(MIN_DISPLAYED_SAMPLE_COUNT), |count| count.checked_mul(4));
        let counts = counts.take_while(|&count| count <= final_count / 4).chain([final_count]);
        for count in counts.take_while(|_| !shared.is_superseded()) {
            let progress = if count == final_count { Progress::Finished } else { Progress::Sampling };
            self.render_pass(size, count, |_| TileAction {
                publish: Some(progress),
                should_stop: shared.is_superseded(),
            })?;
        }
        Ok(())
    }

    fn get_progress_after_first_sample(&self) -> Progress {
        if self.request.settings.samples > 1 { Progress::Sampling } else { Progress::Finished }
    }

    /// Returns the completed fraction of the pass, and its duration in seconds.
    fn render_pass(
        &mut self,
        size: [u32; 2],
        samples: u32,
        mut choose_action: impl FnMut(&Film) -> TileAction,
    ) -> Result<(f32, f32), RenderError> {
        let (request, is_preview) = (self.request, size != self.compute_full_size());
        let (mut is_published, mut error) = (false, None);
        let mut settings = Settings { size, samples, ..request.settings };
        // Each side of a comparison would otherwise fit its own range.
        if request.original.is_some() {
            settings.depth_range = self.job.prepare_debug_view(&settings)?.depth_range;
        }
        let original = self.render_original(&settings, &mut choose_action)?;
        let original_seconds = original.as_ref().map_or(0.0, |film| film.stats.timings.render as f32);
        if let Some(original) = original.as_ref().filter(|original| !original.is_complete()) {
            return Ok((original.progress / 2.0, original_seconds));
        }
        self.publisher.timer.begin_film();
        let film = self.job.render_film(&settings, &mut |film| {
            let view = FilmView { film, original: original.as_ref(), request, is_preview };
            let mut action = choose_action(film);
            action.publish.take_if(|_| original.is_some() && !film.is_complete());
            is_published |= action.publish.is_some();
            let result = match (action.publish, &self.displayed) {
                (Some(progress), _) => self.publisher.publish(view, progress),
                (None, _) if is_published => self.publisher.refresh(view),
                (None, Some(displayed)) => self.publisher.refresh(displayed.as_view(request)),
                (None, None) => Ok(()),
            };
            error = error.take().or(result.err());
            if action.should_stop || error.is_some() {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        })?;
        let progress = if original.is_some() { film.progress.midpoint(1.0) } else { film.progress };
        let timing = (progress, original_seconds + film.stats.timings.render as f32);
        if is_published {
            self.displayed = Some(DisplayedFilm { film, original, is_preview });
        }
        error.map_or(Ok(timing), Err)
    }

    /// Renders the view that the request is compared with, if any. It is not published on its own.
    fn render_original(
        &mut self,
        &Settings { size, samples, depth_range, .. }: &Settings,
        choose_action: &mut impl FnMut(&Film) -> TileAction,
    ) -> Result<Option<Film>, RenderError> {
        let Some(RenderRequest { subject, settings, .. }) = self.request.original.as_deref() else {
            self.job.release_original();
            return Ok(None);
        };
        let mut result = Ok(());
        let film = self.job.render_original_film(
            subject,
            &Settings { size, samples, depth_range, ..*settings },
            &mut |film| {
                if let Some(displayed) = &self.displayed {
                    result = self.publisher.refresh(displayed.as_view(self.request));
                }
                let should_stop = result.is_err() || choose_action(film).should_stop;
                if should_stop { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            },
        )?;
        result.map(|()| Some(film))
    }
}
