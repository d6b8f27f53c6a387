//! Renders frames for measurements, with progress reporting and cancellation.

use std::ops::ControlFlow;

use crate::frame::{Frame, Settings};
use crate::render::{RenderError, Renderer, Subject};

/// A renderer and a progress callback, shared by all frames of a measurement.
pub struct Meter<'a> {
    /// Renders the measured frames.
    pub renderer: &'a mut Renderer,
    /// Receives a status text and the completed fraction of the current frame. `Break` cancels.
    pub watch: &'a mut dyn FnMut(&str, f32) -> ControlFlow<()>,
}

/// The reason that a measurement has no result.
#[derive(Clone, Debug, thiserror::Error)]
pub enum MeasureError {
    /// [`Meter::watch`] returned `Break`.
    #[error("the measurement was canceled")]
    Canceled,
    /// A frame failed to render.
    #[error(transparent)]
    Render(#[from] RenderError),
}

impl Meter<'_> {
    pub(crate) fn render(
        &mut self,
        status: &str,
        subject: &Subject,
        settings: &Settings,
    ) -> Result<Frame, MeasureError> {
        let mut control_flow = (self.watch)(status, 0.0);
        if control_flow.is_break() {
            return Err(MeasureError::Canceled);
        }
        let frame = self.renderer.render_with_progress(subject, settings, &mut |_, progress| {
            control_flow = (self.watch)(status, progress);
            control_flow
        })?;
        if control_flow.is_break() { Err(MeasureError::Canceled) } else { Ok(frame) }
    }
}

/// Scales `size` down to about `max_pixel_count` pixels at the same aspect ratio, which barely changes cost
/// fractions and means.
pub(crate) fn limit_pixel_count(size: [u32; 2], max_pixel_count: u32) -> [u32; 2] {
    let scale = (max_pixel_count as f32 / (size[0] as f32 * size[1] as f32)).sqrt().min(1.0);
    size.map(|side| ((side as f32 * scale).round() as u32).max(1))
}

/// Returns 0 if `denominator` is 0.
pub(super) fn compute_fraction(numerator: u64, denominator: u64) -> f64 {
    if denominator == 0 { 0.0 } else { numerator as f64 / denominator as f64 }
}
