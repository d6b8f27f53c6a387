//! Renders the mask of a highlight from the scene that a film was rendered with, and paints it on an image.

use std::sync::Arc;

use image::GrayImage;

use super::film::FilmStorage;
use super::{Film, Image, RenderContext, RenderError, Subject};
use crate::frame::Settings;
use crate::frame::highlight::{Highlight, HighlightPaint, HighlightStyle};
use crate::gpu::GpuImage;
use crate::gpu::raytrace::MaskTracer;

pub(crate) struct MaskRenderer {
    context: Arc<RenderContext>,
    tracer: MaskTracer,
}

pub(crate) struct HighlightMask {
    /// Whether the mask covers any pixel.
    pub is_visible: bool,
    pub highlight: Highlight,
    storage: MaskStorage,
}

enum MaskStorage {
    Host(GrayImage),
    Device(GpuImage),
}

impl MaskRenderer {
    pub(crate) fn new(context: Arc<RenderContext>) -> Self {
        Self { context, tracer: MaskTracer::default() }
    }

    /// Returns a mask of the film's size, or `None` if `highlight` does not apply to `subject`. The mask of a film
    /// on a device stays there, unless `should_read_back` is set.
    pub(crate) fn render_mask(
        &mut self,
        film: &Film,
        subject: &Subject,
        settings: &Settings,
        highlight: &Highlight,
        should_read_back: bool,
    ) -> Result<Option<HighlightMask>, RenderError> {
        let (Some(scene), Subject::Traced { camera, .. }) = (&film.scene, subject) else { return Ok(None) };
        if scene.instances.len() != highlight.instance_count {
            return Ok(None);
        }
        let (size, ray_generator) = (film.stats.size, camera.build_ray_generator(film.stats.size));
        let (is_visible, storage) = match &film.storage {
            FilmStorage::Host(_) => {
                let mask =
                    self.context.get_reference_tracer(scene).render_mask(&ray_generator, size, highlight);
                (mask.iter().any(|&count| count > 0), MaskStorage::Host(mask))
            }
            FilmStorage::Device(film) => {
                let settings = &Settings { size, ..settings.resolve_debug_view() };
                let (mask, is_visible) =
                    self.tracer.render_mask(film, scene, ray_generator, settings, highlight)?;
                (is_visible, if should_read_back { read_mask(&mask)? } else { MaskStorage::Device(mask) })
            }
        };
        Ok(Some(HighlightMask { is_visible, highlight: highlight.clone(), storage }))
    }
}

fn read_mask(mask: &GpuImage) -> Result<MaskStorage, RenderError> {
    let words = mask.read_pixels()?;
    Ok(MaskStorage::Host(GrayImage::from_fn(words.width(), words.height(), |x, y| [words[(x, y)][0]].into())))
}

impl HighlightMask {
    /// Returns a painted copy of `image`. Returns `None` if there is nothing to paint, if `image` has another size
    /// or location than the mask, or if their device has failed.
    pub(crate) fn paint_highlight(&self, image: &Image, outline_width: u32) -> Option<Image> {
        let paint =
            HighlightPaint { outline_width, should_dim: self.highlight.style == HighlightStyle::DimOthers };
        match (self.is_visible.then_some(&self.storage)?, image) {
            (MaskStorage::Host(mask), Image::Host(image)) if mask.dimensions() == image.dimensions() => {
                let mut image = image.clone();
                paint.paint_mask(mask, &mut image);
                Some(Image::Host(image))
            }
            (MaskStorage::Device(mask), Image::Device(image))
                if mask.size == image.size && mask.gpu.is_same_device(&image.gpu) =>
            {
                image.with_highlight(mask, paint).ok().map(Image::Device)
            }
            _ => None,
        }
    }

    pub(crate) fn has_failed_device(&self) -> bool {
        matches!(&self.storage, MaskStorage::Device(mask) if mask.gpu.check_error().is_err())
    }
}
