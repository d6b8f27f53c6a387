//! Convolves an environment map with GGX lobes, for a view along the normal (Karis, "Real Shading in Unreal
//! Engine 4", 2013).
//!
//! Sampling a lobe would leave a small sun as speckles, so every texel is summed, by multilevel summation: the
//! lobe is split into a narrow peak and a smooth remainder, which is split again at half the resolution.

use std::f32::consts::TAU;
use std::iter::successors;

use super::weighted_map::{MapLayout, WeightedMap, add_scaled};
use super::{Environment, EnvironmentMap};

const MIN_WIDTH: u32 = 64;
/// A level's width times its alpha, which gives about three texels across a lobe at half its peak.
const WIDTH_TIMES_ALPHA: f32 = 8.0;

#[derive(Clone, Copy)]
pub(super) struct Quality {
    max_width: u32,
    /// The radius of a lobe's peak, in texels.
    peak_radius: f32,
    /// The width at which the irradiance is summed. Its lobe has no peak, but an edge that a sun makes visible.
    irradiance_width: u32,
}

impl Quality {
    /// The lobe of a one-texel sun is exact to 1% at roughness 1, and to about 20% at 0.125, where its peak is blurred.
    pub(super) const HIGH: Self = Self { max_width: 512, peak_radius: 8.0, irradiance_width: MIN_WIDTH };
    pub(super) const FAST: Self = Self { max_width: 128, peak_radius: 5.0, irradiance_width: MIN_WIDTH / 2 };
}

/// Omits the levels that would be wider than `quality` allows, or much wider than `map`.
pub(super) fn prefilter_levels(map: &EnvironmentMap, quality: Quality) -> Vec<EnvironmentMap> {
    let finest_width = (2 * map.width).next_power_of_two().clamp(Quality::FAST.max_width, quality.max_width);
    let pyramid = build_pyramid(map, finest_width);
    let find_width = |width: u32| pyramid.iter().position(|map| map.layout.width == width);
    let prefilter_level = |level: usize| {
        let alpha = 0.5_f32.powi((Environment::LEVEL_COUNT - 1 - level) as i32);
        let finest =
            find_width(((WIDTH_TIMES_ALPHA / alpha) as u32).clamp(MIN_WIDTH, Quality::HIGH.max_width))?;
        let coarsest = find_width(if alpha == 1.0 { quality.irradiance_width } else { MIN_WIDTH / 2 })?;
        Some(
            convolve_pyramid(&pyramid[finest..=coarsest], alpha, quality.peak_radius, 0.0)
                .divide_by_weights(),
        )
    };
    (1..Environment::LEVEL_COUNT).filter_map(prefilter_level).collect()
}

/// Radiance weighted by solid angle, at widths that halve from `width` to `MIN_WIDTH / 2`.
fn build_pyramid(map: &EnvironmentMap, width: u32) -> Vec<WeightedMap> {
    let create_layout = |width: u32| MapLayout { width, height: width / 2 + 1, has_pole_rows: true };
    let enlarged_map = (map.height < width / 2).then(|| {
        let layout = MapLayout { width, height: width / 2, has_pole_rows: false };
        WeightedMap::from_map(map, layout, |_| 1.0).divide_by_weights()
    });
    let map = enlarged_map.as_ref().unwrap_or(map);
    let finest = WeightedMap::from_map(map, create_layout(width), |row| map.compute_solid_angle(row));
    let halve = |finer: &WeightedMap| {
        (finer.layout.width >= MIN_WIDTH)
            .then(|| finer.resample_to_layout(create_layout(finer.layout.width / 2)))
    };
    successors(Some(finest), halve).collect()
}

/// Convolves with the lobe of `alpha` without its peak inside `inner_versine`.
fn convolve_pyramid(
    pyramid: &[WeightedMap],
    alpha: f32,
    peak_radius: f32,
    inner_versine: f32,
) -> WeightedMap {
    let (map, coarser_maps) = (&pyramid[0], &pyramid[1..]);
    let evaluate_lobe = |versine| evaluate_smoothed_lobe(alpha, inner_versine, versine);
    if coarser_maps.is_empty() {
        return map.convolve_with_kernel(1.0, evaluate_lobe);
    }
    let peak_versine = 1.0 - (peak_radius * TAU / map.layout.width as f32).cos();
    let peak = map.convolve_with_kernel(peak_versine, |versine| {
        (evaluate_lobe(versine) - evaluate_smoothed_lobe(alpha, peak_versine, versine)).max(0.0)
    });
    let mut sum =
        convolve_pyramid(coarser_maps, alpha, peak_radius, peak_versine).resample_to_layout(map.layout);
    add_scaled(&mut sum.texels, &peak.texels, 1.0);
    sum
}

/// The GGX distribution times the cosine, up to a constant factor, where `versine` is 1 minus the cosine of the
/// angle from the lobe's axis. Inside `inner_versine` the distribution is replaced by its tangent line.
fn evaluate_smoothed_lobe(alpha: f32, inner_versine: f32, versine: f32) -> f32 {
    let slope = (1.0 - alpha * alpha) / 2.0;
    let denominator = alpha * alpha + slope * versine.max(inner_versine);
    let tangent = 1.0 + 2.0 * slope * (inner_versine - versine).max(0.0) / denominator;
    tangent * (alpha * alpha / denominator).powi(2) * (1.0 - versine)
}
