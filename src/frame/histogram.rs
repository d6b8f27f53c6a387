//! The distribution of a frame's pixel costs.

use rayon::prelude::*;

use super::{Costs, Metric};
use crate::gpu_layout::{shared_constants, shared_struct};

shared_constants! {
    HISTOGRAM_CONSTANTS: u32 {
        /// A cost's bin index is its `f32` bit pattern without these low bits: exact up to 512, within 0.4% above.
        TRUNCATED_BITS = 15,
    }
}

shared_struct! {
    /// `shaders/film/histogram.wgsl` documents the fields.
    pub(crate) struct HistogramTotals {
        sum_low: u32,
        sum_high: u32,
        max_cost: u32,
        depth_limited_count: u32,
        unknown_cost_count: u32,
        inverted_max_index: u32,
    }
}

const PIXELS_PER_CHUNK: usize = 1 << 17;
/// A quantile of the foreground pixels. Outliers above it would compress all other costs into the low end.
const AUTO_RANGE_QUANTILE: f64 = 0.99;

/// A logarithmic histogram of pixel costs. Pixels of unknown cost are excluded from the cost statistics.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CostHistogram {
    /// The metric of the costs.
    pub metric: Metric,
    /// The number of pixels with a known cost.
    pub pixel_count: u64,
    /// The exact sum of the known costs.
    pub sum: u64,
    /// The exact maximum of the known costs.
    pub max_cost: u32,
    /// The number of pixels in which the depth limit terminated a ray.
    pub depth_limited_count: u64,
    /// The number of pixels whose cost is [`Costs::COST_UNKNOWN`].
    pub unknown_cost_count: u64,
    bins: Vec<u32>,
}

const fn compute_bin_index(cost: u32) -> usize {
    ((cost as f32).to_bits().saturating_sub(0.5_f32.to_bits()) >> TRUNCATED_BITS) as usize
}

fn compute_bin_minimum(bin_index: usize) -> u32 {
    f32::from_bits(((bin_index as u32) << TRUNCATED_BITS) + 0.5_f32.to_bits()) as u32
}

impl CostHistogram {
    pub(crate) const BIN_COUNT: usize = compute_bin_index(u32::MAX) + 1;

    /// Wraps the output of the histogram kernel.
    pub(crate) fn from_bins(metric: Metric, totals: &HistogramTotals, bins: Vec<u32>) -> Self {
        Self {
            metric,
            pixel_count: bins.iter().copied().map(u64::from).sum(),
            sum: u64::from(totals.sum_high) << 32 | u64::from(totals.sum_low),
            max_cost: totals.max_cost,
            depth_limited_count: totals.depth_limited_count.into(),
            unknown_cost_count: totals.unknown_cost_count.into(),
            bins,
        }
    }

    /// Bins every pixel of `costs`, in parallel.
    pub fn from_costs(costs: &Costs) -> Self {
        let chunks =
            costs.values.par_chunks(PIXELS_PER_CHUNK).zip(costs.depth_limited.par_chunks(PIXELS_PER_CHUNK));
        let histograms =
            chunks.map(|(values, depth_limited)| Self::from_chunk(costs.metric, values, depth_limited));
        histograms.reduce_with(Self::merge).unwrap_or_else(|| Self::from_chunk(costs.metric, &[], &[]))
    }

    fn from_chunk(metric: Metric, values: &[u32], depth_limited: &[bool]) -> Self {
        let (mut bins, mut sum, mut max_cost, mut unknown_cost_count) = (vec![0; Self::BIN_COUNT], 0, 0, 0);
        for run in values.chunk_by(u32::eq) {
            let (cost, pixel_count) = (run[0], run.len() as u64);
            if cost == Costs::COST_UNKNOWN {
                unknown_cost_count += pixel_count;
            } else {
                bins[compute_bin_index(cost)] += pixel_count as u32;
                (sum, max_cost) = (sum + u64::from(cost) * pixel_count, max_cost.max(cost));
            }
        }
        let depth_limited_count = memchr::memchr_iter(1, bytemuck::cast_slice(depth_limited)).count() as u64;
        Self {
            metric,
            pixel_count: values.len() as u64 - unknown_cost_count,
            sum,
            max_cost,
            depth_limited_count,
            unknown_cost_count,
            bins,
        }
    }

    fn merge(mut self, other: Self) -> Self {
        self.bins.iter_mut().zip(other.bins).for_each(|(sum, count)| *sum += count);
        Self {
            pixel_count: self.pixel_count + other.pixel_count,
            sum: self.sum + other.sum,
            max_cost: self.max_cost.max(other.max_cost),
            depth_limited_count: self.depth_limited_count + other.depth_limited_count,
            unknown_cost_count: self.unknown_cost_count + other.unknown_cost_count,
            ..self
        }
    }

    /// The mean known cost per pixel; 0 if there is none.
    pub fn mean(&self) -> f64 {
        self.sum as f64 / self.pixel_count.max(1) as f64
    }

    /// Yields `(minimum cost, pixel count)` for each non-empty bin, in ascending order.
    pub(crate) fn iter_bins(&self) -> impl Iterator<Item = (u32, u64)> {
        let nonempty_bins = self.bins.iter().enumerate().filter(|(_, pixel_count)| **pixel_count > 0);
        nonempty_bins.map(|(bin_index, &pixel_count)| (compute_bin_minimum(bin_index), pixel_count.into()))
    }

    /// Returns `[low, high]` for the colormap. Both are round numbers, so colors are stable under small
    /// camera movements.
    pub fn compute_auto_range(&self) -> [u32; 2] {
        // The lowest bin is usually background, which must not determine the range for a small, expensive
        // object.
        let iter_foreground_bins = || self.iter_bins().skip(1);
        let mut remaining_count = iter_foreground_bins().map(|(_, pixel_count)| pixel_count).sum::<u64>()
            as f64
            * AUTO_RANGE_QUANTILE;
        let quantile_bin = iter_foreground_bins().find(|&(_, pixel_count)| {
            remaining_count -= pixel_count as f64;
            remaining_count <= 0.0
        });
        let high =
            quantile_bin.filter(|_| self.metric != Metric::Depth).map_or(self.max_cost, |(cost, _)| cost);
        let high = iter_round_numbers().find(|&value| value >= high.max(1)).unwrap_or(high);
        // The range starts at 0 unless that would leave the low end of the colormap unused.
        let min_cost = self.iter_bins().next().map_or(0, |(cost, _)| cost);
        let low = iter_round_numbers().take_while(|&value| value <= min_cost).last().unwrap_or(0);
        [if low >= high / 5 && low < high && high > 10 { low } else { 0 }, high]
    }

    /// Returns round `[low, high]` for a logarithmic colormap, which has room for the outliers. If some costs are 0,
    /// `low` is below all others, so only those pixels get the first color.
    pub fn compute_logarithmic_range(&self) -> [u32; 2] {
        let high = iter_round_numbers().find(|&value| value >= self.max_cost.max(1)).unwrap_or(self.max_cost);
        let min_positive_cost = self.iter_bins().map(|(cost, _)| cost).find(|&cost| cost > 0).unwrap_or(1);
        let max_low = (min_positive_cost - u32::from(self.has_cost_below(1))).min(high - 1);
        [iter_round_numbers().take_while(|&value| value <= max_low).last().unwrap_or(0), high]
    }

    pub(crate) fn has_cost_below(&self, cost: u32) -> bool {
        self.bins[..compute_bin_index(cost)].iter().any(|&pixel_count| pixel_count > 0)
    }
}

fn iter_round_numbers() -> impl Iterator<Item = u32> {
    let multi_digit_values = (0..8).flat_map(|exponent| {
        [10, 12, 15, 20, 25, 30, 40, 50, 60, 80].map(|mantissa| mantissa * 10_u32.pow(exponent))
    });
    (0..10).chain(multi_digit_values)
}

impl Costs {
    /// Returns the index in `values` of the first pixel with the maximum cost.
    pub fn find_max_cost_index(&self) -> usize {
        let costs = self.values.iter().enumerate().rev();
        costs.max_by_key(|(_, cost)| **cost).map_or(0, |(index, _)| index)
    }
}
