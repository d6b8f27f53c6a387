//! Keeps the window's mask in step with the published film and the requested highlight.

use std::sync::Arc;

use super::publisher::FilmView;
use crate::frame::highlight::Highlight;
use crate::render::{HighlightMask, MaskRenderer, RenderContext, RenderError};

pub(super) struct Highlighter {
    /// The value in the shared state when it was last read.
    pub highlight: Option<Highlight>,
    renderer: MaskRenderer,
    /// The highlight, the film size and `should_read_back` of the mask that the window has for this request.
    published: Option<(Option<Highlight>, [u32; 2], bool)>,
}

impl Highlighter {
    pub(super) fn new(context: Arc<RenderContext>) -> Self {
        Self { highlight: None, renderer: MaskRenderer::new(context), published: None }
    }

    /// Call when the view or the device changes.
    pub(super) fn invalidate_mask(&mut self) {
        self.published = None;
    }

    /// Returns the replacement of the window's mask, if that is outdated.
    pub(super) fn update_mask(
        &mut self,
        FilmView { film, request, .. }: FilmView,
        should_read_back: bool,
    ) -> Result<Option<Option<HighlightMask>>, RenderError> {
        let key = (self.highlight.clone(), film.stats.size, should_read_back);
        if self.published.replace(key.clone()) == Some(key) {
            return Ok(None);
        }
        let Some(highlight) = &self.highlight else { return Ok(Some(None)) };
        self.renderer
            .render_mask(film, &request.subject, &request.settings, highlight, should_read_back)
            .map(Some)
    }
}
