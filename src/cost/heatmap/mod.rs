//! Maps pixel costs to colors.

#[cfg(feature = "cli")]
mod legend;
#[cfg(feature = "cli")]
mod legend_rasterizer;
#[cfg(feature = "cli")]
mod ticks;

use glam::Vec3;
use image::RgbaImage;

pub use crate::frame::{CostHistogram, HATCH_COLOR, UNKNOWN_COST_COLOR};
use crate::frame::{CostScale, Costs, Frame, HeatmapPalette, Metric, PixelRect};
use crate::render::{Colormap, HeatmapOptions};
#[cfg(feature = "viewer")]
pub(crate) use legend::compute_legend_height;

/// In percent. It is fixed, so that a color means the same in every image. Dense foliage reaches its end.
const DIVERGENCE_RANGE: [u32; 2] = [0, 80];

/// The mapping from cost to color for one frame.
#[derive(Clone, Debug)]
pub struct Heatmap {
    /// The distribution of the frame's costs.
    pub histogram: CostHistogram,
    /// The colormap, scale, blend factor and hatching.
    pub options: HeatmapOptions,
    /// The costs at the two ends of the colormap, with `range[0] < range[1]`.
    pub range: [u32; 2],
}

impl Colormap {
    /// Returns the sRGB color at `position`, which is clamped to 0..=1.
    pub fn sample_color(self, position: f32) -> [u8; 3] {
        let stops: [[u8; 3]; 6] = match self {
            Self::BlueRed => [
                [10, 24, 130],
                [24, 104, 226],
                [112, 196, 236],
                [250, 226, 130],
                [248, 126, 48],
                [214, 10, 24],
            ],
            // Luminance increases monotonically, and no step relies on red-green contrast.
            Self::ColorBlind => [
                [14, 16, 58],
                [34, 62, 138],
                [56, 116, 164],
                [136, 160, 150],
                [222, 200, 96],
                [255, 250, 190],
            ],
        };
        let scaled_position = position.clamp(0.0, 1.0) * (stops.len() - 1) as f32;
        let stop_index = (scaled_position as usize).min(stops.len() - 2);
        let [from, to] =
            [stops[stop_index], stops[stop_index + 1]].map(|stop| Vec3::from(stop.map(f32::from)));
        from.lerp(to, scaled_position - stop_index as f32).to_array().map(|value| value.round() as u8)
    }
}

impl Heatmap {
    /// Uses `options.range` if it is valid, and otherwise the histogram's automatic range for the scale.
    pub fn new(histogram: CostHistogram, options: HeatmapOptions) -> Self {
        let locked_range = options.range.filter(|[low, high]| low < high);
        let compute_range = || match options.is_logarithmic {
            _ if histogram.metric == Metric::Divergence => DIVERGENCE_RANGE,
            true => histogram.compute_logarithmic_range(),
            false => histogram.compute_auto_range(),
        };
        Self { range: locked_range.unwrap_or_else(compute_range), histogram, options }
    }

    pub(crate) fn scale(&self) -> CostScale {
        CostScale { range: self.range, is_logarithmic: self.options.is_logarithmic }
    }

    /// Blends the heatmap over `image`, which must be the frame that `costs` was measured from.
    pub fn paint(&self, costs: &Costs, image: &mut RgbaImage) {
        self.build_palette().paint_costs(costs, image);
    }

    pub(crate) fn build_palette(&self) -> HeatmapPalette {
        HeatmapPalette::new(
            self.scale(),
            |position| self.options.colormap.sample_color(position),
            self.options.blend.unwrap_or(HeatmapOptions::DEFAULT_BLEND),
            !self.options.no_hatching && self.histogram.depth_limited_count > 0,
        )
    }
}

impl Costs {
    /// Returns each cost as a gray value, for floating-point image formats. An unknown cost becomes infinity.
    pub fn to_radiance(&self) -> Vec<Vec3> {
        let to_float = |&cost: &u32| if cost == Self::COST_UNKNOWN { f32::INFINITY } else { cost as f32 };
        self.values.iter().map(to_float).map(Vec3::splat).collect()
    }
}

impl Frame {
    /// Like [`Costs::to_radiance`], but for [`Metric::Divergence`] it returns the lane utilization, from 0 to 1.
    pub fn to_metric_radiance(&self) -> Option<Vec<Vec3>> {
        let costs = self.costs.as_ref()?;
        let mut radiance = costs.to_radiance();
        if let Some(lanes) = self.lanes.as_ref().filter(|_| costs.metric == Metric::Divergence) {
            let rect = PixelRect::from_size(self.stats.size);
            for (index, value) in radiance.iter_mut().enumerate().filter(|(_, value)| value.is_finite()) {
                *value = Vec3::splat(lanes.compute_group_utilization(rect.index_to_pixel(index)) as f32);
            }
        }
        Some(radiance)
    }
}
