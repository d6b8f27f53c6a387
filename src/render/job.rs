//! Renders one subject on one device, into a film or, band by band, into a frame.

use std::ops::Range;
use std::time::Instant;

use glam::Vec4;

use super::comparison::OriginalCache;
use super::film::FilmStorage;
use super::raycast::RaycastRenderer;
use super::raytrace::RaytraceRenderer;
use super::tile_loop::{FilmCallback, PassOutcome};
use super::{Film, ProgressCallback, REFERENCE_NAME, RenderContext, RenderError, Subject};
use crate::frame::denoise::FILTER_RADIUS;
use crate::frame::{
    CONVERGENCE_BLOCK_SIZE, FilmLayout, FilmPlanes, Frame, HostFilm, LANE_GROUP_HEIGHT, PixelRect, Settings,
    Stats, TileResult,
};
use crate::gpu::{Gpu, GpuFilm, GpuImage};
use crate::gpu_scene::PackedBvh;
use crate::scene::ToneMapping;

/// Bounds the memory of a frame's film. It is just above 3840x2160.
const MAX_BAND_PIXELS: u64 = 1 << 23;
/// The denoiser needs about ten times the memory per pixel. It is just above 1920x1080.
const MAX_DENOISED_BAND_PIXELS: u64 = 1 << 21;

/// The part of a frame that one film renders.
struct Band {
    /// Includes the rows of neighboring bands that the denoiser reads.
    rect: PixelRect,
    output_rows: Range<u32>,
}

/// What a renderer has built for its device, and reuses between frames.
#[derive(Default)]
pub(super) struct RenderCache {
    raycast: RaycastRenderer,
    raytrace: RaytraceRenderer,
    pub original: Option<Box<OriginalCache>>,
}

/// One attempt of [`Renderer::run`](super::Renderer::run).
pub(crate) struct RenderJob<'a> {
    pub(super) context: &'a RenderContext,
    pub(super) cache: &'a mut RenderCache,
    /// `None` for the reference renderer.
    pub gpu: Option<&'a Gpu>,
    pub(super) subject: &'a Subject,
}

impl RenderJob<'_> {
    /// Renders a film of the whole image, which must not exceed [`max_film_pixels`](Self::max_film_pixels).
    pub(crate) fn render_film(
        &mut self,
        settings: &Settings,
        on_progress: FilmCallback,
    ) -> Result<Film, RenderError> {
        let settings = &self.prepare_debug_view(settings)?;
        self.render_band(
            Band { rect: PixelRect::from_size(settings.size), output_rows: 0..settings.size[1] },
            settings,
            self.create_stats(settings),
            on_progress,
        )
    }

    pub(super) fn get_packed_bvh(&mut self, settings: &Settings) -> Result<Option<PackedBvh>, RenderError> {
        match (self.gpu, self.subject) {
            (Some(gpu), Subject::Traced { scene, .. }) if scene.grid.is_none() => {
                self.cache.raytrace.get_packed_bvh(self.context, gpu, scene, settings).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// The number of pixels that fit in one binding.
    pub(crate) fn max_film_pixels(&self, settings: &Settings) -> u64 {
        let pixel_bytes = (size_of::<Vec4>() * self.select_planes(settings).plane_count().max(1)) as u64;
        self.gpu.map_or(u64::MAX, |gpu| gpu.max_binding_size / pixel_bytes)
    }

    pub(crate) fn render_frame(
        &mut self,
        settings: &Settings,
        on_progress: ProgressCallback,
    ) -> Result<Frame, RenderError> {
        let settings = &self.prepare_debug_view(settings)?;
        let mut frame =
            Frame { stats: self.create_stats(settings), ..Frame::new(settings.size, settings.metric) };
        frame.has_alpha = self.subject.has_alpha(settings);
        if settings.should_store_radiance {
            let pixel_count = frame.picture.pixels().len();
            frame.radiance = Some(allocate_zeroed(pixel_count)?);
            frame.radiance_alpha = frame.has_alpha.then(|| allocate_zeroed(pixel_count)).transpose()?;
        }
        frame.is_radiance_srgb =
            self.tone_mapping(settings) == ToneMapping::Clamp && settings.debug_view.is_none();
        let (bands, mut totals) = (self.split_into_bands(settings), TileResult::default());
        let row_count: usize = bands.iter().map(|band| band.rect.rows.len()).sum();
        let (mut finished_row_count, mut max_sample_count) = (0, 0);
        for band in bands {
            let (band_row_count, mut is_canceled) = (band.rect.rows.len(), false);
            let film = self.render_band(band, settings, frame.stats.clone(), &mut |film| {
                let progress =
                    (finished_row_count as f32 + film.progress * band_row_count as f32) / row_count as f32;
                let control_flow = on_progress(&film.stats, progress);
                is_canceled = control_flow.is_break();
                control_flow
            })?;
            let readback_start = Instant::now();
            film.read_into(&mut frame)?;
            frame.stats.timings = film.stats.timings;
            frame.stats.timings.render += readback_start.elapsed().as_secs_f64();
            finished_row_count += band_row_count;
            // A band that converged early has fewer samples than the others.
            max_sample_count = max_sample_count.max(film.stats.sample_count);
            if finished_row_count == row_count {
                frame.stats.sample_count =
                    if film.is_complete() { max_sample_count } else { film.stats.sample_count };
            }
            totals.merge(film.totals);
            if is_canceled {
                break;
            }
        }
        frame.costs.iter_mut().for_each(|costs| costs.resolve_divergence(frame.lanes.as_ref()));
        let TileResult { rays, work, retries, attribution, probed_rays, probed_node_visits, .. } = totals;
        frame.probed_node_visits = probed_node_visits;
        Ok(Frame { stats: Stats { rays, work, retries, ..frame.stats }, attribution, probed_rays, ..frame })
    }

    fn split_into_bands(&self, settings: &Settings) -> Vec<Band> {
        if let (Some([x, y]), Subject::Traced { .. }) = (settings.probe_pixel, self.subject) {
            return vec![Band {
                rect: PixelRect { columns: x..x + 1, rows: y..y + 1 },
                output_rows: y..y + 1,
            }];
        }
        let [width, height] = settings.size;
        let is_denoised = self.select_planes(settings).has_guides();
        let max_band_pixels = match (self.gpu, self.subject) {
            _ if is_denoised => MAX_DENOISED_BAND_PIXELS,
            // One pass has no intermediate image to keep, and reusing a small film saves the page faults of a large one.
            (Some(gpu), Subject::Traced { .. }) if settings.samples == 1 => {
                gpu.profile.max_tile_budget.into()
            }
            _ => MAX_BAND_PIXELS,
        };
        let max_pixel_count = self.max_film_pixels(settings).min(max_band_pixels) as u32;
        let (mut band_height, mut overlap) = ((max_pixel_count / GpuImage::compute_stride(width)).max(1), 0);
        if is_denoised && band_height < height {
            // Aligned, so that adaptive sampling tests the same blocks as in a single film.
            overlap = FILTER_RADIUS.next_multiple_of(CONVERGENCE_BLOCK_SIZE);
            band_height = (band_height.saturating_sub(2 * overlap) / CONVERGENCE_BLOCK_SIZE).max(1)
                * CONVERGENCE_BLOCK_SIZE;
        } else if settings.counts_lanes() && band_height < height {
            band_height = (band_height / LANE_GROUP_HEIGHT).max(1) * LANE_GROUP_HEIGHT;
        }
        let build_band = |y: u32| Band {
            rect: PixelRect {
                columns: 0..width,
                rows: y.saturating_sub(overlap)..height.min(y + band_height + overlap),
            },
            output_rows: y..height.min(y + band_height),
        };
        (0..height).step_by(band_height as usize).map(build_band).collect()
    }

    /// Adds its timings to those of `stats`.
    fn render_band(
        &mut self,
        Band { rect, output_rows }: Band,
        settings: &Settings,
        mut stats: Stats,
        on_progress: FilmCallback,
    ) -> Result<Film, RenderError> {
        let is_raycast = matches!(self.subject, Subject::Raycast { .. });
        let layout = FilmLayout {
            rect,
            planes: self.select_planes(settings),
            background: settings.background,
            metric: settings.metric,
        };
        loop {
            let storage = match self.gpu {
                Some(gpu) => FilmStorage::Device(GpuFilm::new(gpu, layout.clone(), is_raycast)?),
                None => FilmStorage::Host(HostFilm::new(layout.clone())),
            };
            let mut film =
                Film::new(storage, output_rows.clone(), self.tone_mapping(settings), settings.samples, stats);
            let outcome = match self.subject {
                Subject::Traced { scene, camera } => self.cache.raytrace.render(
                    self.context,
                    scene,
                    camera,
                    settings,
                    &mut film,
                    on_progress,
                )?,
                Subject::Raycast { maze, pose, fov } => {
                    self.cache.raycast.render(maze, *pose, *fov, settings, &mut film, on_progress)?
                }
            };
            if outcome == PassOutcome::Finished {
                return Ok(film);
            }
            stats = Stats { sample_count: 0, ..film.stats };
        }
    }

    fn create_stats(&self, settings: &Settings) -> Stats {
        let device = self.gpu.map_or(REFERENCE_NAME, |gpu| &gpu.name).into();
        Stats { device, size: settings.size, ..Stats::default() }
    }

    /// The raycaster and the debug views compute display colors.
    fn tone_mapping(&self, settings: &Settings) -> ToneMapping {
        let shaded_scene = self.subject.as_scene().filter(|_| settings.debug_view.is_none());
        shaded_scene.map_or(ToneMapping::Clamp, |scene| scene.tone_mapping)
    }

    fn select_planes(&self, settings: &Settings) -> FilmPlanes {
        // The raycasting kernel writes display colors, so a single sample needs no sums.
        let needs_sums = self.gpu.is_none() || settings.samples > 1 || settings.should_store_radiance;
        match self.subject {
            Subject::Traced { scene, .. } => FilmPlanes::from_settings(scene, settings),
            Subject::Raycast { .. } if needs_sums => FilmPlanes::RADIANCE,
            Subject::Raycast { .. } => FilmPlanes::NONE,
        }
    }
}

fn allocate_zeroed<T: bytemuck::Zeroable>(count: usize) -> Result<Vec<T>, RenderError> {
    bytemuck::allocation::try_zeroed_vec(count).map_err(|()| RenderError::OutOfMemory(count * size_of::<T>()))
}
