//! A film on the device or on the host, with the progress and totals of its render.

use std::cell::OnceCell;
use std::ops::Range;
use std::sync::Arc;

use image::RgbaImage;

use super::RenderError;
use crate::frame::{
    ConvergenceTest, CostHistogram, Costs, FilmLayout, Frame, HeatmapPalette, HostFilm, LaneUsage, Metric,
    PixelCost, PixelRect, RenderTile, RenderedArea, Stats, TileResult,
};
use crate::gpu::{Gpu, GpuFilm, GpuImage};
use crate::scene::{Scene, ToneMapping};

pub(crate) struct Film {
    /// Its counts are empty until the film is added to a frame.
    pub stats: Stats,
    /// The subject's.
    pub tone_mapping: ToneMapping,
    /// The completed fraction of the samples, from 0 to 1.
    pub progress: f32,
    /// Of `output_rows` only.
    pub(super) totals: TileResult,
    /// The rows that go into the frame. The others are only input to the denoiser, and belong to neighboring bands.
    pub(super) output_rows: Range<u32>,
    pub(super) storage: FilmStorage,
    /// The scene that the ray tracer rendered, which an integrator may have derived from the subject's.
    pub(super) scene: Option<Arc<Scene>>,
    samples_per_pixel: u32,
    rendered: RenderedArea,
    /// Of `output_rows`, once a tile has counted lanes.
    lanes: Option<LaneUsage>,
    host_costs: OnceCell<Costs>,
    /// Kept until the next pass ends, so that new display options do not run the denoiser again.
    denoised: OnceCell<FilmStorage>,
}

pub(super) enum FilmStorage {
    Host(HostFilm),
    Device(GpuFilm),
}

/// A resolved film. Unrendered pixels have alpha 0.
#[derive(Clone)]
pub(crate) enum Image {
    Host(RgbaImage),
    Device(GpuImage),
}

impl Film {
    pub(super) fn new(
        storage: FilmStorage,
        output_rows: Range<u32>,
        tone_mapping: ToneMapping,
        samples_per_pixel: u32,
        stats: Stats,
    ) -> Self {
        let (totals, rendered, host_costs, denoised) = Default::default();
        Self {
            stats,
            tone_mapping,
            progress: 0.0,
            scene: None,
            totals,
            output_rows,
            storage,
            samples_per_pixel,
            rendered,
            lanes: None,
            host_costs,
            denoised,
        }
    }

    pub(super) fn layout(&self) -> &FilmLayout {
        match &self.storage {
            FilmStorage::Host(film) => &film.layout,
            FilmStorage::Device(film) => &film.layout,
        }
    }

    /// The device that holds the film, or `None` for the reference renderer.
    pub(crate) fn gpu(&self) -> Option<&Gpu> {
        if let FilmStorage::Device(film) = &self.storage { Some(film.gpu()) } else { None }
    }

    pub(super) fn max_pending_tiles(&self) -> usize {
        self.gpu().map_or(1, |gpu| gpu.profile.max_pending_tiles)
    }

    /// For the reference renderer.
    pub(super) fn host_film_mut(&mut self) -> &mut HostFilm {
        let FilmStorage::Host(film) = &mut self.storage else { unreachable!("the film is on a device") };
        film
    }

    /// Tiles must be recorded in the order of scheduling.
    pub(super) fn record_tile(&mut self, RenderTile { rect, samples }: &RenderTile, result: TileResult) {
        let ([x, y], size) = (self.layout().rect.origin(), self.layout().rect.size());
        let (rows, width) = (rect.rows.start - y..rect.rows.end - y, rect.columns.end - x);
        let pass_progress =
            (rows.start as f32 + (rows.len() as u32 * width) as f32 / size[0] as f32) / size[1] as f32;
        self.progress =
            (samples.start as f32 + samples.len() as f32 * pass_progress) / self.samples_per_pixel as f32;
        if [width, rows.end] == size {
            (self.stats.sample_count, self.rendered) = (samples.end, RenderedArea::from_size(size));
            self.denoised.take();
        } else if samples.start == 0 {
            self.rendered = RenderedArea { partial_rows: rows, partial_width: width };
            self.denoised.take();
        }
        if self.output_rows.contains(&rect.rows.start) {
            if !result.lane_groups.is_empty() {
                let output_rect = PixelRect { rows: self.output_rows.clone(), ..self.layout().rect.clone() };
                self.lanes
                    .get_or_insert_with(|| LaneUsage::new(output_rect))
                    .add_groups(rect, &result.lane_groups);
            }
            self.totals.merge(result);
        }
        self.host_costs.take();
    }

    /// Stops sampling the blocks that have converged. If all have, the film is complete.
    pub(super) fn stop_converged_blocks(&mut self) -> Result<(), RenderError> {
        let test = ConvergenceTest::new(
            self.tone_mapping.exposure(),
            self.stats.sample_count,
            self.samples_per_pixel,
        );
        let active_block_count = match &mut self.storage {
            FilmStorage::Host(film) => film.mark_converged_blocks(test),
            FilmStorage::Device(film) => film.mark_converged_blocks(test)?,
        };
        if active_block_count == 0 {
            (self.samples_per_pixel, self.progress) = (self.stats.sample_count, 1.0);
        }
        Ok(())
    }

    /// The film that images are made from: this one, or its denoised copy.
    fn get_output(&self) -> Result<&FilmStorage, RenderError> {
        if !self.layout().planes.has_guides() {
            return Ok(&self.storage);
        }
        if let Some(denoised) = self.denoised.get() {
            return Ok(denoised);
        }
        let denoised = match &self.storage {
            FilmStorage::Host(film) => FilmStorage::Host(film.denoise_radiance()),
            FilmStorage::Device(film) => FilmStorage::Device(film.denoise_radiance(&self.rendered)?),
        };
        Ok(self.denoised.get_or_init(|| denoised))
    }

    /// Runs the denoiser now, if it would run for the next image.
    pub(crate) fn denoise_radiance(&self) -> Result<(), RenderError> {
        self.get_output().map(drop)
    }

    pub(crate) fn is_complete(&self) -> bool {
        self.stats.sample_count == self.samples_per_pixel
    }

    /// Reads `output_rows` back into `frame`: the image, the lane counts, and the radiance and costs if `frame` has them.
    pub(super) fn read_into(&self, frame: &mut Frame) -> Result<(), RenderError> {
        if let Some(lanes) = &self.lanes {
            frame
                .lanes
                .get_or_insert_with(|| LaneUsage::new(PixelRect::from_size(frame.stats.size)))
                .merge_groups(lanes);
        }
        let (rows, film_rows) = (self.output_rows.clone(), &self.layout().rect.rows);
        let rendered = &self.rendered.skip_rows(rows.start - film_rows.start);
        let output = match self.get_output()? {
            output if rows == *film_rows => output,
            FilmStorage::Host(film) => &FilmStorage::Host(film.copy_rows(rows)),
            FilmStorage::Device(film) => &FilmStorage::Host(film.download(rows, true)?),
        };
        match output {
            FilmStorage::Host(film) => {
                film.resolve_into(self.tone_mapping, &mut frame.picture);
                film.write_measurements(rendered, self.tone_mapping, frame);
            }
            FilmStorage::Device(film) => {
                let rect = &film.layout.rect;
                film.resolve_into(rendered, self.tone_mapping, None, &mut frame.picture, rect.origin())?;
                if frame.radiance.is_some() || frame.costs.is_some() {
                    let host_film = film.download(rect.rows.clone(), frame.radiance.is_some())?;
                    host_film.write_measurements(rendered, self.tone_mapping, frame);
                }
            }
        }
        Ok(())
    }

    /// Converts the film, which must cover a whole image, to display colors. A film on the device yields an image
    /// there without waiting, unless `should_read_back` is set or the host paints the heatmap.
    pub(crate) fn resolve_image(
        &self,
        tone_mapping: ToneMapping,
        palette: Option<&HeatmapPalette>,
        should_read_back: bool,
    ) -> Result<Image, RenderError> {
        let mut image = match self.get_output()? {
            FilmStorage::Device(film) if palette.is_none() || self.paints_heatmap_on_device() => {
                return match should_read_back {
                    true => self.resolve_to_host(tone_mapping, palette).map(Image::Host),
                    false => film.resolve_image(&self.rendered, tone_mapping, palette).map(Image::Device),
                };
            }
            _ => self.resolve_to_host(tone_mapping, None)?,
        };
        if let Some(palette) = palette {
            palette.paint_costs(self.get_host_costs()?, &mut image);
        }
        Ok(Image::Host(image))
    }

    /// Only a film on the device applies `palette`.
    fn resolve_to_host(
        &self,
        tone_mapping: ToneMapping,
        palette: Option<&HeatmapPalette>,
    ) -> Result<RgbaImage, RenderError> {
        let mut image = RgbaImage::new(self.stats.size[0], self.stats.size[1]);
        match self.get_output()? {
            FilmStorage::Host(film) => film.resolve_into(tone_mapping, &mut image),
            FilmStorage::Device(film) => {
                film.resolve_into(&self.rendered, tone_mapping, palette, &mut image, [0, 0])?
            }
        }
        Ok(image)
    }

    /// Returns the histogram of the costs and the first pixel with the maximum, or `None` without a metric.
    pub(crate) fn compute_histogram(&self) -> Result<Option<(CostHistogram, [u32; 2])>, RenderError> {
        let Some(metric) = self.layout().metric else { return Ok(None) };
        let (histogram, max_cost_index) = match &self.storage {
            FilmStorage::Device(film) if self.paints_heatmap_on_device() => {
                let (totals, bins) = film.bin_costs(&self.rendered)?;
                (CostHistogram::from_bins(metric, &totals, bins), !totals.inverted_max_index as usize)
            }
            _ => {
                let costs = self.get_host_costs()?;
                let histogram = CostHistogram::from_costs(costs);
                let max_cost =
                    if histogram.unknown_cost_count > 0 { Costs::COST_UNKNOWN } else { histogram.max_cost };
                (histogram, costs.values.iter().position(|&cost| cost == max_cost).unwrap_or(0))
            }
        };
        Ok(Some((histogram, self.layout().rect.index_to_pixel(max_cost_index))))
    }

    pub(crate) fn paints_heatmap_on_device(&self) -> bool {
        self.gpu().is_some_and(|gpu| gpu.profile.paints_heatmap_on_device) && !self.measures_divergence()
    }

    /// Divergence is computed on the host, from the counts of each group.
    fn measures_divergence(&self) -> bool {
        self.layout().metric == Some(Metric::Divergence)
    }

    /// The costs are read back on the first call after a tile.
    pub(crate) fn get_host_costs(&self) -> Result<&Costs, RenderError> {
        if let Some(costs) = self.host_costs.get() {
            return Ok(costs);
        }
        let costs = match &self.storage {
            FilmStorage::Host(film) => film.costs.clone(),
            FilmStorage::Device(film) => film.download(film.layout.rect.rows.clone(), false)?.costs,
        };
        let mut costs = Costs::unpack(self.layout().metric.unwrap_or_default(), costs);
        costs.resolve_divergence(self.lanes.as_ref());
        Ok(self.host_costs.get_or_init(|| costs))
    }

    /// Returns `None` without a metric, or if the pixel is not rendered. The film must cover a whole image.
    pub(crate) fn read_cost(&self, [x, y]: [u32; 2]) -> Result<Option<PixelCost>, RenderError> {
        if self.layout().metric.is_none() || x >= self.rendered.count_pixels_in_row(y, self.stats.size[0]) {
            return Ok(None);
        }
        match &self.storage {
            _ if self.measures_divergence() => {
                Ok(Some(self.get_host_costs()?.pack_cost(self.layout().rect.pixel_to_index([x, y]))))
            }
            FilmStorage::Host(film) => Ok(Some(film.get_pixel([x, y]).cost)),
            FilmStorage::Device(film) => film.read_cost([x, y]).map(Some),
        }
    }
}

impl Image {
    /// Reads the image back if it is on a device.
    pub(crate) fn to_host(&self) -> Result<RgbaImage, RenderError> {
        match self {
            Self::Host(image) => Ok(image.clone()),
            Self::Device(image) => image.read_pixels(),
        }
    }
}
