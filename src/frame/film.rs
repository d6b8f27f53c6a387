//! The film: the sums of each pixel's samples and costs. `shaders/common/film.wgsl` has the same layout.

use std::ops::{Index, IndexMut, Range};

use glam::Vec4;
use image::RgbaImage;
use rayon::prelude::*;

use super::background::composite_pixel;
use super::tonemap::compute_display_pixel;
use super::{Background, Costs, FilmPlane, FilmPlanes, Frame, Metric, PixelRect, RenderedArea};
use crate::gpu_layout::shared_constants;
use crate::scene::ToneMapping;

shared_constants! {
    FILM_CONSTANTS: u32 {
        /// The bits of a `PixelCost`.
        DEPTH_LIMITED_BIT = 1 << 31,
        COST_MASK = DEPTH_LIMITED_BIT - 1,
    }
}

/// The pixels that a film covers, and what it stores for each.
#[derive(Clone, Debug)]
pub(crate) struct FilmLayout {
    pub rect: PixelRect,
    pub planes: FilmPlanes,
    /// What is composited behind [`FilmPlane::Coverage`].
    pub background: Background,
    pub metric: Option<Metric>,
}

/// A pixel's cost over all its samples, and whether the depth limit terminated one of its rays.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
pub(crate) struct PixelCost(u32);

#[derive(Clone, Copy, Default)]
pub(crate) struct FilmPixel {
    /// Zero for the planes that the film lacks.
    pub sums: [Vec4; FilmPlane::ALL.len()],
    pub cost: PixelCost,
}

/// A film in host memory: the reference renderer's, or a copy of rows of the device's.
pub(crate) struct HostFilm {
    pub layout: FilmLayout,
    pub sums: Vec<Vec4>,
    pub costs: Vec<PixelCost>,
}

impl PixelCost {
    pub(crate) const UNKNOWN: Self = Self(COST_MASK);

    /// The cost, or [`Costs::COST_UNKNOWN`].
    #[inline]
    pub(crate) fn value(self) -> u32 {
        if self.0 & COST_MASK == COST_MASK { Costs::COST_UNKNOWN } else { self.0 & COST_MASK }
    }

    #[inline]
    pub(crate) fn is_depth_limited(self) -> bool {
        self.0 & DEPTH_LIMITED_BIT != 0
    }

    /// Saturates at an unknown cost.
    pub(crate) fn add_sample(&mut self, metric: Metric, sample_cost: u32, is_depth_limited: bool) {
        let (total, cost) = (self.0 & COST_MASK, sample_cost.min(COST_MASK));
        let total = if metric == Metric::Depth { total.max(cost) } else { (total + cost).min(COST_MASK) };
        self.0 = total | if is_depth_limited || self.is_depth_limited() { DEPTH_LIMITED_BIT } else { 0 };
    }
}

impl FilmPixel {
    pub(crate) fn sample_count(&self) -> u32 {
        self[FilmPlane::Radiance].w as u32
    }

    pub(crate) fn compute_mean(&self, plane: FilmPlane) -> Vec4 {
        self[plane] / self[FilmPlane::Radiance].w.max(1.0)
    }
}

impl Index<FilmPlane> for FilmPixel {
    type Output = Vec4;

    fn index(&self, plane: FilmPlane) -> &Vec4 {
        &self.sums[plane as usize]
    }
}

impl IndexMut<FilmPlane> for FilmPixel {
    fn index_mut(&mut self, plane: FilmPlane) -> &mut Vec4 {
        &mut self.sums[plane as usize]
    }
}

impl HostFilm {
    pub(crate) fn new(layout: FilmLayout) -> Self {
        let pixel_count = layout.rect.pixel_count();
        Self {
            sums: bytemuck::zeroed_vec(pixel_count * layout.planes.plane_count()),
            costs: bytemuck::zeroed_vec(layout.metric.map_or(0, |_| pixel_count)),
            layout,
        }
    }

    pub(crate) fn copy_rows(&self, rows: Range<u32>) -> Self {
        self.copy_with_layout(FilmLayout {
            rect: PixelRect { rows, ..self.layout.rect.clone() },
            ..self.layout
        })
    }

    /// `layout` must be a part of this film's.
    pub(super) fn copy_with_layout(&self, layout: FilmLayout) -> Self {
        let mut copy = Self::new(layout);
        for index in 0..copy.layout.rect.pixel_count() {
            let position = copy.layout.rect.index_to_pixel(index);
            copy.set_pixel(position, self.get_pixel(position));
        }
        copy
    }

    pub(crate) fn get_pixel(&self, pixel: [u32; 2]) -> FilmPixel {
        let (index, planes) = (self.layout.rect.pixel_to_index(pixel), self.layout.planes);
        let mut value =
            FilmPixel { cost: self.costs.get(index).copied().unwrap_or_default(), ..FilmPixel::default() };
        let sums = &self.sums[index * planes.plane_count()..];
        // In a pixel without samples, the kernel clears only the first plane.
        if sums[0].w > 0.0 {
            planes.iter().zip(sums).for_each(|(plane, sum)| value[plane] = *sum);
        }
        value
    }

    pub(crate) fn set_pixel(&mut self, pixel: [u32; 2], value: FilmPixel) {
        let (index, planes) = (self.layout.rect.pixel_to_index(pixel), self.layout.planes);
        for (plane, sum) in planes.iter().zip(&mut self.sums[index * planes.plane_count()..]) {
            *sum = value[plane];
        }
        if let Some(cost) = self.costs.get_mut(index) {
            *cost = value.cost;
        }
    }

    fn get_coverage(&self, pixel: &FilmPixel) -> Vec4 {
        let has_coverage = self.layout.planes.contains(FilmPlane::Coverage);
        if has_coverage { pixel.compute_mean(FilmPlane::Coverage) } else { Vec4::ONE }
    }

    /// Returns the premultiplied radiance after exposure, or a debug view's raw value, and its alpha.
    fn composite_radiance(&self, pixel: &FilmPixel, exposure: f32, backdrop: Vec4) -> Vec4 {
        if self.layout.planes.contains(FilmPlane::RawValue) {
            let sum = pixel[FilmPlane::RawValue];
            return (sum / sum.w.max(1.0)).with_w(self.get_coverage(pixel).w);
        }
        let foreground =
            pixel.compute_mean(FilmPlane::Radiance) * exposure + pixel.compute_mean(FilmPlane::Unlit);
        composite_pixel(foreground.truncate(), 1.0 - self.get_coverage(pixel).truncate(), backdrop)
    }

    /// Tone maps the rendered pixels into their positions in `target`.
    pub(crate) fn resolve_into(&self, tone_mapping: ToneMapping, target: &mut RgbaImage) {
        let (PixelRect { columns, rows }, width) = (&self.layout.rect, target.width() as usize);
        let backdrop = self.layout.background.quantize_color().to_backdrop(tone_mapping);
        let target_rows = target.as_chunks_mut::<4>().0.par_chunks_mut(width).skip(rows.start as usize);
        target_rows.zip(rows.clone()).with_min_len(16).for_each(|(target_row, y)| {
            for x in columns.clone() {
                let pixel = self.get_pixel([x, y]);
                if pixel.sample_count() > 0 {
                    let radiance = pixel.compute_mean(FilmPlane::Radiance).truncate();
                    let unlit = pixel.compute_mean(FilmPlane::Unlit);
                    let coverage = self.get_coverage(&pixel);
                    target_row[x as usize] =
                        compute_display_pixel(radiance, unlit, coverage, backdrop, tone_mapping);
                }
            }
        });
    }

    /// Writes the `rendered` pixels to the radiance and the costs of `frame`, where it has them.
    pub(crate) fn write_measurements(
        &self,
        rendered: &RenderedArea,
        tone_mapping: ToneMapping,
        frame: &mut Frame,
    ) {
        let backdrop = self.layout.background.to_backdrop(tone_mapping);
        let (rect, frame_rect) = (&self.layout.rect, PixelRect::from_size(frame.stats.size));
        for y in rect.rows.clone() {
            let first_pixel = [rect.columns.start, y];
            let width = rendered.count_pixels_in_row(y - rect.rows.start, rect.size()[0]) as usize;
            let targets =
                frame_rect.pixel_to_index(first_pixel)..frame_rect.pixel_to_index(first_pixel) + width;
            if let Some(radiance) = &mut frame.radiance {
                for (index, x) in targets.clone().zip(rect.columns.clone()) {
                    let value =
                        self.composite_radiance(&self.get_pixel([x, y]), tone_mapping.exposure(), backdrop);
                    radiance[index] = value.truncate();
                    frame.radiance_alpha.iter_mut().for_each(|alpha| alpha[index] = value.w);
                }
            }
            if let Some(costs) = &mut frame.costs {
                let targets = costs.values[targets.clone()].iter_mut().zip(&mut costs.depth_limited[targets]);
                for ((value, is_depth_limited), cost) in
                    targets.zip(&self.costs[rect.pixel_to_index(first_pixel)..])
                {
                    (*value, *is_depth_limited) = (cost.value(), cost.is_depth_limited());
                }
            }
        }
    }
}

impl Costs {
    /// Unpacks `costs` in place.
    pub(crate) fn unpack(metric: Metric, costs: Vec<PixelCost>) -> Self {
        let depth_limited = costs.iter().map(|cost| cost.is_depth_limited()).collect();
        Self { metric, values: costs.into_iter().map(PixelCost::value).collect(), depth_limited }
    }

    pub(crate) fn pack_cost(&self, index: usize) -> PixelCost {
        let mut cost = PixelCost::default();
        cost.add_sample(self.metric, self.values[index], self.depth_limited[index]);
        cost
    }
}
