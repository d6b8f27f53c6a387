//! Renders a second subject beside a job's own, and combines their images.

use std::sync::Arc;

use super::job::RenderCache;
use super::tile_loop::FilmCallback;
use super::{Film, Image, RenderContext, RenderError, RenderJob, Subject};
use crate::frame::Settings;
use crate::frame::comparison::Comparison;

/// The caches hold one subject each, so two subjects that shared them would be rebuilt at every frame.
pub(super) struct OriginalCache {
    /// Used only for what it caches on the host. It never opens a device.
    context: Arc<RenderContext>,
    cache: RenderCache,
}

impl RenderJob<'_> {
    /// Like [`render_film`](Self::render_film) for `subject`, on the same device.
    pub(crate) fn render_original_film(
        &mut self,
        subject: &Subject,
        settings: &Settings,
        on_progress: FilmCallback,
    ) -> Result<Film, RenderError> {
        let create_cache = || {
            let context = RenderContext::new(self.context.options.clone(), || {});
            Box::new(OriginalCache { context, cache: RenderCache::default() })
        };
        let OriginalCache { context, cache } = &mut **self.cache.original.get_or_insert_with(create_cache);
        let subject = &subject.resolve_debug_view(settings, context);
        RenderJob { context, cache, gpu: self.gpu, subject }.render_film(settings, on_progress)
    }

    /// Frees what [`render_original_film`](Self::render_original_film) has built.
    pub(crate) fn release_original(&mut self) {
        self.cache.original = None;
    }
}

impl Image {
    /// The result stays on the device if both images are there. `original` must have the same size.
    pub(crate) fn with_original(self, original: Self, comparison: Comparison) -> Result<Self, RenderError> {
        let into_host = |image| if let Self::Host(image) = image { Ok(image) } else { image.to_host() };
        if let (Self::Device(image), Self::Device(original)) = (&self, &original) {
            return image.with_original(original, comparison).map(Self::Device);
        }
        let mut image = into_host(self)?;
        comparison.combine_images(&into_host(original)?, &mut image);
        Ok(Self::Host(image))
    }
}
