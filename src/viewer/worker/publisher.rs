//! Resolves films with the window's display options, and sends the images to the UI thread.

use std::sync::Arc;

use super::highlighter::Highlighter;
use super::pass_timer::PassTimer;
use super::shared_state::{SharedState, WorkerState};
use super::{DisplayOptions, Progress, RenderRequest};
use crate::cost::heatmap::{CostHistogram, Heatmap};
use crate::render::{Film, Image, RenderContext, RenderError, SceneSetupOptions};
use crate::viewer::displayed_frame::{DisplayedFrame, InspectedCost};
use crate::viewer::frame_graph::Pass;

pub(super) struct Publisher<'a> {
    pub highlighter: Highlighter,
    pub timer: PassTimer,
    shared: &'a SharedState,
    /// The values in the shared state when they were last read.
    display: DisplayOptions,
    inspected_pixel: Option<[u32; 2]>,
    /// The histogram of the last complete film, and its most expensive pixel at the requested size.
    costs: Option<(CostHistogram, [u32; 2])>,
    /// That of the film's original.
    original_histogram: Option<CostHistogram>,
}

/// A film, and what it was rendered for.
#[derive(Clone, Copy)]
pub(super) struct FilmView<'a> {
    pub film: &'a Film,
    /// The film of the request's original.
    pub original: Option<&'a Film>,
    pub request: &'a RenderRequest,
    pub is_preview: bool,
}

impl<'a> Publisher<'a> {
    pub(super) fn new(shared: &'a SharedState, context: Arc<RenderContext>) -> Self {
        Self {
            highlighter: Highlighter::new(context),
            timer: PassTimer::default(),
            shared,
            display: DisplayOptions::default(),
            inspected_pixel: None,
            costs: None,
            original_histogram: None,
        }
    }

    pub(super) fn is_outdated(&self, state: &WorkerState) -> bool {
        (self.display, self.inspected_pixel) != (state.display, state.inspected_pixel)
            || self.highlighter.highlight != state.highlight
    }

    /// Returns whether the display options have changed.
    pub(super) fn read_options(&mut self) -> bool {
        let state = self.shared.lock_state();
        self.inspected_pixel = state.inspected_pixel;
        self.highlighter.highlight.clone_from(&state.highlight);
        std::mem::replace(&mut self.display, state.display) != self.display
    }

    /// Publishes a film that has new samples.
    pub(super) fn publish(&mut self, view: FilmView, progress: Progress) -> Result<(), RenderError> {
        let FilmView { film, request, .. } = view;
        self.read_options();
        self.timer.begin_frame(view, self.display.should_time_passes);
        self.timer.add_rendering(&film.stats);
        self.timer.read_back_costs(view)?;
        // A partially rendered film keeps the scale of the preview behind it.
        let metric = self.costs.as_ref().map(|(histogram, _)| histogram.metric);
        if film.stats.sample_count > 0 || metric != request.settings.metric {
            let histogram = match request.settings.metric {
                Some(_) => self.timer.time_pass(Pass::Resolve, film, || film.compute_histogram())?,
                None => None,
            };
            self.costs = histogram.map(|(histogram, max_cost_pixel)| {
                (histogram, rescale_pixel(max_cost_pixel, film.stats.size, request.settings.size))
            });
            let original_costs = view.original.map(Film::compute_histogram).transpose()?.flatten();
            self.original_histogram = original_costs.map(|(histogram, _)| histogram);
        }
        self.publish_image(view, Some(progress))
    }

    /// Applies any change of the display options, the inspected pixel or the highlight to the last published film.
    pub(super) fn refresh(&mut self, view: FilmView) -> Result<(), RenderError> {
        if !self.is_outdated(&self.shared.lock_state()) {
            return Ok(());
        }
        if !self.read_options() {
            return self.publish_annotations(view);
        }
        self.timer.begin_frame(view, self.display.should_time_passes);
        self.publish_image(view, None)
    }

    fn publish_image(&mut self, view: FilmView, progress: Option<Progress>) -> Result<(), RenderError> {
        let (FilmView { film, original, request, is_preview }, display) = (view, self.display);
        let heatmap = self.build_heatmap();
        let mut image = self.resolve_image(view, heatmap.as_ref())?;
        if let Some(film) = original {
            let original_image = self.resolve_image(FilmView { film, ..view }, heatmap.as_ref())?;
            image = image.with_original(original_image, display.comparison)?;
        }
        let frame = DisplayedFrame {
            stats: film.stats.clone(),
            subject: request.subject.clone(),
            settings: request.settings,
            original: request.original.clone(),
            display,
            is_preview,
            heatmap,
            max_cost_pixel: self.costs.as_ref().map(|(_, pixel)| *pixel),
            inspected_cost: self.read_inspected_cost(view)?,
        };
        let (should_read_back, has_highlight) =
            (self.should_read_back(film), self.highlighter.highlight.is_some());
        let mut update_mask = || self.highlighter.update_mask(view, should_read_back);
        let mask = if has_highlight {
            self.timer.time_pass(Pass::Trace, film, update_mask)?
        } else {
            update_mask()?
        };
        self.shared.publish_output(progress, |output| {
            output.frame_times.extend(self.timer.end_frame());
            output.mask = mask.or(output.mask.take());
            (output.frame, output.inspected_cost) = (Some((frame, image)), None);
        });
        Ok(())
    }

    /// The range covers the original's too, so that a color means the same cost on both sides of a split view.
    fn build_heatmap(&self) -> Option<Heatmap> {
        let create_heatmap =
            |histogram: &CostHistogram| Heatmap::new(histogram.clone(), self.display.heatmap);
        let mut heatmap = create_heatmap(&self.costs.as_ref()?.0);
        if let Some(Heatmap { range: [low, high], .. }) = self.original_histogram.as_ref().map(create_heatmap)
        {
            heatmap.range = [heatmap.range[0].min(low), heatmap.range[1].max(high)];
        }
        Some(heatmap)
    }

    fn resolve_image(&mut self, view: FilmView, heatmap: Option<&Heatmap>) -> Result<Image, RenderError> {
        let setup = SceneSetupOptions { exposure: self.display.exposure, ..Default::default() };
        let (tone_mapping, should_read_back) =
            (setup.adjust_exposure(view.film.tone_mapping), self.should_read_back(view.film));
        let palette = heatmap.filter(|heatmap| !heatmap.is_unmeasured()).map(Heatmap::build_palette);
        match self.timer.is_enabled() {
            true => self.timer.resolve_in_steps(view, tone_mapping, palette.as_ref(), should_read_back),
            false => view.film.resolve_image(tone_mapping, palette.as_ref(), should_read_back),
        }
    }

    fn publish_annotations(&mut self, view: FilmView) -> Result<(), RenderError> {
        let inspected_cost = self.read_inspected_cost(view)?;
        let mask = self.highlighter.update_mask(view, self.should_read_back(view.film))?;
        self.shared.publish_output(None, |output| {
            (output.inspected_cost, output.mask) = (Some(inspected_cost), mask.or(output.mask.take()))
        });
        Ok(())
    }

    fn should_read_back(&self, film: &Film) -> bool {
        self.display.needs_host_image || !film.gpu().is_some_and(|gpu| gpu.profile.shares_device_with_window)
    }

    fn read_inspected_cost(
        &self,
        FilmView { film, original, request, .. }: FilmView,
    ) -> Result<Option<InspectedCost>, RenderError> {
        let Some(pixel) = self.inspected_pixel else { return Ok(None) };
        let original_column_count = self.display.comparison.count_original_columns(request.settings.size[0]);
        let film = original.filter(|_| pixel[0] < original_column_count).unwrap_or(film);
        let cost = film.read_cost(rescale_pixel(pixel, request.settings.size, film.stats.size))?;
        Ok(cost.map(|cost| InspectedCost { pixel, cost }))
    }
}

/// Returns the pixel of an image of `to_size` that contains the center of `pixel`, or the nearest one.
fn rescale_pixel(pixel: [u32; 2], from_size: [u32; 2], to_size: [u32; 2]) -> [u32; 2] {
    [0, 1].map(|axis| ((2 * pixel[axis] + 1) * to_size[axis] / (2 * from_size[axis])).min(to_size[axis] - 1))
}
