//! Measures the cost of one view and attributes it to the scene's contents.

use serde::{Deserialize, Serialize};

use super::heatmap::CostHistogram;
use super::meter::compute_fraction;
use super::{Blame, MeasureError, Meter, maze};
use crate::frame::{Frame, LaneUsage, Metric, Rays, Settings, Weights, Work};
use crate::render::{Renderer, Subject};

/// The cost of one view. `Display` formats it as the tables of `rayscope cost`.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// The mean cost per pixel, summed over its samples.
    pub mean_cost: f64,
    /// The sum of all pixel costs.
    pub total_cost: u64,
    /// The metric of all costs in the report.
    pub metric: Metric,
    /// The weights that define `metric`.
    pub weights: Weights,
    /// The image's width and height in pixels.
    pub size: [u32; 2],
    /// Samples per pixel.
    pub samples: u32,
    /// The name of the adapter or of the CPU reference.
    pub device: String,
    /// The renderer that counted the costs.
    #[serde(rename = "counted_by")]
    pub backend: Backend,
    /// The column and row of the most expensive pixel.
    #[serde(rename = "dearest_pixel")]
    pub max_cost_pixel: [u32; 2],
    /// The cost of that pixel.
    #[serde(rename = "dearest_cost")]
    pub max_cost: u32,
    /// The number of pixels in which the depth limit terminated a ray.
    #[serde(rename = "cut_short")]
    pub depth_limited_count: u64,
    /// The number of pixels that exceeded the driver's loop limit. If nonzero, the costs are lower bounds.
    #[serde(rename = "off_the_scale")]
    pub unknown_cost_count: u64,
    /// The frame's ray counts.
    pub rays: Rays,
    /// The frame's traversal work.
    pub work: Work,
    /// The fraction of lanes that are active in node tests, from 0 to 1; see [`LaneUsage`]. `None` for a raycast
    /// maze and for the reference renderer.
    pub lane_utilization: Option<f64>,
    /// The cost by object, material and light.
    #[serde(flatten)]
    pub blame: Blame,
    #[serde(skip)]
    pub(super) frame: Frame,
}

/// The renderer that counted a cost. Costs from different backends are not comparable, because the reference
/// traverses a different BVH and counts no node visits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Backend {
    /// The compute kernels, on a hardware or software adapter.
    #[serde(rename = "kernels")]
    Gpu,
    /// The CPU reference renderer.
    Reference,
}

impl Backend {
    pub(super) fn from_frame(renderer: &Renderer, frame: &Frame) -> Self {
        let is_gpu = renderer.gpu().is_some_and(|gpu| gpu.name == frame.stats.device);
        if is_gpu { Self::Gpu } else { Self::Reference }
    }
}

impl Report {
    /// Renders one frame with counters. Uses [`Metric::Total`] if `settings.metric` is unset, or is
    /// [`Metric::Depth`] or [`Metric::Divergence`], which cannot be summed.
    pub fn measure(meter: &mut Meter, subject: &Subject, settings: &Settings) -> Result<Self, MeasureError> {
        let metric = settings.metric.filter(|metric| metric.is_additive()).unwrap_or_default();
        let settings = Settings {
            metric: Some(metric),
            should_count_rays_and_work: true,
            should_attribute_cost: true,
            ..*settings
        };
        let (mut frame, weights) = (meter.render("Measuring", subject, &settings)?, metric.weights());
        let blame = match &subject.to_rendered(settings.integrator) {
            Subject::Traced { scene, .. } => Blame::new(scene, &frame.attribution, &weights),
            Subject::Raycast { maze, pose, fov } => {
                maze::compute_blame(maze, *pose, *fov, &settings, &weights)
            }
        };
        let costs = frame.costs.take().expect("settings.metric is set");
        let (histogram, max_cost_index, [width, _]) =
            (CostHistogram::from_costs(&costs), costs.find_max_cost_index(), settings.size);
        let total_cost = match histogram.unknown_cost_count {
            0 => histogram.sum,
            _ => blame.objects.iter().map(|row| row.cost).sum(),
        };
        Ok(Self {
            mean_cost: compute_fraction(total_cost, costs.values.len() as u64),
            total_cost,
            metric,
            weights,
            size: settings.size,
            samples: settings.samples,
            device: frame.stats.device.clone(),
            backend: Backend::from_frame(meter.renderer, &frame),
            max_cost_pixel: [max_cost_index as u32 % width, max_cost_index as u32 / width],
            max_cost: costs.values[max_cost_index],
            depth_limited_count: histogram.depth_limited_count,
            unknown_cost_count: histogram.unknown_cost_count,
            rays: frame.stats.rays,
            work: frame.stats.work,
            lane_utilization: frame.lanes.take().as_ref().map(LaneUsage::compute_utilization),
            blame,
            frame,
        })
    }

    /// Divides a count or cost of the whole frame by the number of pixels.
    pub fn average_per_pixel(&self, total: u64) -> f64 {
        compute_fraction(total, u64::from(self.size[0]) * u64::from(self.size[1]))
    }
}
