//! The view options for heatmap display.

use serde::{Deserialize, Serialize};

#[cfg(feature = "cli")]
use super::value_parsers::{parse_cost_range, parse_number};

/// How a heatmap is displayed. These options do not affect the measured costs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(default)]
pub struct HeatmapOptions {
    /// The heatmap's colormap
    #[cfg_attr(feature = "cli", arg(long = "ramp", value_name = "COLORMAP", value_enum, default_value_t))]
    #[serde(rename = "ramp")]
    pub colormap: Colormap,
    /// The costs at the two ends of the colormap [default: fitted to the image]
    #[cfg_attr(feature = "cli", arg(long, value_name = "[LOW,]HIGH", value_parser = parse_cost_range))]
    pub range: Option<[u32; 2]>,
    /// Use a logarithmic scale, on which equal ratios of cost are equally far apart
    #[cfg_attr(feature = "cli", arg(long = "log-scale"))]
    #[serde(rename = "log_scale")]
    pub is_logarithmic: bool,
    /// The heatmap's opacity over the image, from 0 to 1 [default: 0.85]
    #[cfg_attr(feature = "cli", arg(long, value_name = "FRACTION", allow_hyphen_values = true, value_parser = parse_number))]
    pub blend: Option<f32>,
    /// Do not hatch the heatmap pixels that reached the depth limit
    #[cfg_attr(feature = "cli", arg(long = "no-marks"))]
    #[serde(rename = "no_marks")]
    pub no_hatching: bool,
}

/// The color scale of a heatmap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum Colormap {
    /// Blue for low cost, red for high cost
    #[default]
    BlueRed,
    /// Dark for low cost, light for high cost
    #[serde(rename = "colour-blind")]
    #[cfg_attr(feature = "cli", value(name = "colour-blind", alias = "color-blind"))]
    ColorBlind,
}

impl HeatmapOptions {
    /// The default opacity, which leaves the shapes in the image recognizable.
    pub const DEFAULT_BLEND: f32 = 0.85;
}
