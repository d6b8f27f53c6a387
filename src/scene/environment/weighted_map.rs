//! Equirectangular maps of weighted sums, and the linear filters on them.

use std::f32::consts::{PI, TAU};

use glam::{Vec3, Vec4};
use rayon::prelude::*;

use super::EnvironmentMap;

#[derive(Clone, Copy)]
pub(super) struct MapLayout {
    pub width: u32,
    pub height: u32,
    /// Whether the first and last row are centered on the poles, so that interpolation is continuous there.
    pub has_pole_rows: bool,
}

/// Each texel holds a weighted sum of radiance, and in `w` the sum of the weights.
pub(super) struct WeightedMap {
    pub layout: MapLayout,
    pub texels: Vec<Vec4>,
}

impl MapLayout {
    /// The polar angle between adjacent rows.
    fn compute_row_spacing(self) -> f32 {
        PI / (self.height - u32::from(self.has_pole_rows)) as f32
    }

    fn compute_polar_angle(self, row: usize) -> f32 {
        (row as f32 + if self.has_pole_rows { 0.0 } else { 0.5 }) * self.compute_row_spacing()
    }
}

/// An interpolation kernel. Toward a coarser layout its transpose is applied, which distributes each texel over
/// its neighbors and so preserves the energy and the centroid of a small light source.
#[derive(Clone, Copy, PartialEq)]
enum Filter {
    Linear,
    CatmullRom,
}

impl Filter {
    /// `offset` is in texels of the coarser layout.
    fn evaluate_weight(self, offset: f32) -> f32 {
        let distance = offset.abs();
        match self {
            Self::Linear => (1.0 - distance).max(0.0),
            Self::CatmullRom if distance < 1.0 => 1.0 + distance * distance * (1.5 * distance - 2.5),
            Self::CatmullRom => 0.5 * (1.0 - distance) * (2.0 - distance).max(0.0).powi(2),
        }
    }

    /// The weight of `row` of the coarser layout at `polar_angle`.
    fn compute_row_weight(self, layout: MapLayout, row: usize, polar_angle: f32) -> f32 {
        let evaluate_at =
            |row_angle: f32| self.evaluate_weight((row_angle - polar_angle) / layout.compute_row_spacing());
        let mut weight = evaluate_at(layout.compute_polar_angle(row));
        if self == Self::CatmullRom {
            // The row beyond each pole is extrapolated quadratically.
            let get_coefficient = |index: usize| [3.0, -3.0, 1.0].get(index).copied().unwrap_or(0.0);
            weight += get_coefficient(row) * evaluate_at(-layout.compute_row_spacing())
                + get_coefficient(layout.height as usize - 1 - row)
                    * evaluate_at(PI + layout.compute_row_spacing());
        }
        weight
    }

    /// The source columns that contribute to `column`, and their weights.
    fn compute_column_taps(self, column: u32, width: u32, source_width: u32) -> Vec<(usize, f32)> {
        let scale = source_width as f32 / width as f32;
        let (center, spacing) = ((column as f32 + 0.5) * scale - 0.5, scale.max(1.0));
        let compute_tap = |source_column: i32| {
            let weight = self.evaluate_weight((source_column as f32 - center) / spacing);
            (weight != 0.0).then(|| (source_column.rem_euclid(source_width as i32) as usize, weight))
        };
        ((center - 2.0 * spacing) as i32..=(center + 2.0 * spacing) as i32).filter_map(compute_tap).collect()
    }
}

impl WeightedMap {
    /// Resamples `map` linearly. Its texels have the weight `get_row_weight(row)`.
    pub(super) fn from_map(
        map: &EnvironmentMap,
        layout: MapLayout,
        get_row_weight: impl Fn(u32) -> f32 + Sync,
    ) -> Self {
        let source_layout = MapLayout { width: map.width, height: map.height, has_pole_rows: false };
        Self::filter_rows(Filter::Linear, source_layout, layout, |row, weight, sums| {
            let weight = weight * get_row_weight(row as u32);
            for (sum, radiance) in sums.iter_mut().zip(&map.texels[row * map.width as usize..]) {
                *sum += radiance.extend(1.0) * weight;
            }
        })
    }

    /// Resamples between layouts with pole rows. The filter is cubic, because a linear one would widen a lobe.
    pub(super) fn resample_to_layout(&self, layout: MapLayout) -> Self {
        Self::filter_rows(Filter::CatmullRom, self.layout, layout, |row, weight, sums| {
            add_scaled(sums, self.get_row(row), weight)
        })
    }

    /// `add_row(row, weight, sums)` adds a weighted row of the source to `sums`.
    fn filter_rows(
        filter: Filter,
        source: MapLayout,
        layout: MapLayout,
        add_row: impl Fn(usize, f32, &mut [Vec4]) + Sync,
    ) -> Self {
        let column_taps: Vec<_> = (0..layout.width)
            .map(|column| filter.compute_column_taps(column, layout.width, source.width))
            .collect();
        let is_enlarging = layout.compute_row_spacing() < source.compute_row_spacing();
        let row_radius = 2.0 * source.compute_row_spacing().max(layout.compute_row_spacing());
        Self::from_rows(layout, |row, texels| {
            let mut sums = vec![Vec4::ZERO; source.width as usize];
            let polar_angle = layout.compute_polar_angle(row);
            let [first_row, last_row] = [-row_radius, row_radius]
                .map(|offset| ((polar_angle + offset) / source.compute_row_spacing()) as usize);
            for source_row in first_row..=last_row.min(source.height as usize - 1) {
                let weight = if is_enlarging {
                    filter.compute_row_weight(source, source_row, polar_angle)
                } else {
                    filter.compute_row_weight(layout, row, source.compute_polar_angle(source_row))
                };
                if weight != 0.0 {
                    add_row(source_row, weight, &mut sums);
                }
            }
            for (texel, taps) in texels.iter_mut().zip(&column_taps) {
                *texel = taps.iter().map(|&(column, weight)| sums[column] * weight).sum();
            }
        })
    }

    /// Convolves over the sphere with `kernel(1 - cosine)`, which is 0 from `max_versine` on.
    pub(super) fn convolve_with_kernel(&self, max_versine: f32, kernel: impl Fn(f32) -> f32 + Sync) -> Self {
        let (layout, width) = (self.layout, self.layout.width as usize);
        let column_versines: Vec<f32> =
            (0..=width / 2).map(|shift| 1.0 - (shift as f32 / width as f32 * TAU).cos()).collect();
        // Repeated, so that any rotation of a row is a slice.
        let repeated_rows: Vec<Vec<Vec4>> = self.texels.chunks(width).map(|row| row.repeat(2)).collect();
        let row_angles: Vec<(f32, f32)> =
            (0..layout.height as usize).map(|row| layout.compute_polar_angle(row).sin_cos()).collect();
        // All texels of a row have the same weights, shifted in longitude and symmetric.
        Self::from_rows(layout, |row, sums| {
            let (sine, cosine) = row_angles[row];
            for (texels, (source_sine, source_cosine)) in repeated_rows.iter().zip(&row_angles) {
                let row_versine = (1.0 - cosine * source_cosine - sine * source_sine).max(0.0);
                let versines =
                    column_versines.iter().map(|versine| row_versine + sine * source_sine * versine);
                for (shift, versine) in versines.take_while(|&versine| versine < max_versine).enumerate() {
                    let weight = kernel(versine) * if shift % (width / 2) == 0 { 0.5 } else { 1.0 };
                    for ((sum, &east), &west) in
                        sums.iter_mut().zip(&texels[shift..]).zip(&texels[width - shift..])
                    {
                        *sum += (east + west) * weight;
                    }
                }
            }
        })
    }

    pub(super) fn divide_by_weights(&self) -> EnvironmentMap {
        let texels = self.texels.iter().map(|sum| (sum.truncate() / sum.w).max(Vec3::ZERO)).collect();
        EnvironmentMap { width: self.layout.width, height: self.layout.height, texels }
    }

    fn from_rows(layout: MapLayout, fill_row: impl Fn(usize, &mut [Vec4]) + Sync) -> Self {
        let mut texels = vec![Vec4::ZERO; (layout.width * layout.height) as usize];
        texels
            .par_chunks_mut(layout.width as usize)
            .enumerate()
            .for_each(|(row, texels)| fill_row(row, texels));
        Self { layout, texels }
    }

    fn get_row(&self, row: usize) -> &[Vec4] {
        &self.texels[row * self.layout.width as usize..][..self.layout.width as usize]
    }
}

/// Stops at the end of the shorter slice.
pub(super) fn add_scaled(sums: &mut [Vec4], values: &[Vec4], weight: f32) {
    sums.iter_mut().zip(values).for_each(|(sum, &value)| *sum += value * weight);
}
