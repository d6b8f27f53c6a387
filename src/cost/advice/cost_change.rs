//! Compares the cost and the image of one view before and after a change.

use crate::cost::format::format_percent;
use crate::cost::heatmap::CostHistogram;
use crate::cost::{MeasureError, Meter, Report};
use crate::frame::{Frame, ImageDifference, Settings};
use crate::render::Subject;

/// The effect of a change on one view. `Display` formats it as a sentence.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CostChange {
    /// The cost per pixel before and after the change.
    pub mean_costs: [f64; 2],
    /// The difference between the two images.
    pub difference: ImageDifference,
}

impl CostChange {
    /// Renders the view before and after the change. Both settings must have the same size and metric.
    pub fn measure(meter: &mut Meter, views: [(&Subject, &Settings); 2]) -> Result<Self, MeasureError> {
        let [before, after] = views.map(|(subject, settings)| {
            let metric = Some(settings.metric.unwrap_or_default());
            meter.render("Measuring", subject, &Settings { metric, ..*settings })
        });
        Ok(Self::from_frames([&before?, &after?]))
    }

    pub(super) fn from_frames(frames @ [before, after]: [&Frame; 2]) -> Self {
        let compute_mean = |frame: &Frame| {
            let Some(costs) = &frame.costs else { return 0.0 };
            CostHistogram::from_costs(costs).sum as f64 / costs.values.len() as f64
        };
        let difference = ImageDifference::from_images(&before.picture, &after.picture);
        Self { mean_costs: frames.map(compute_mean), difference }
    }

    pub(super) fn from_reports(reports: [&Report; 2]) -> Self {
        Self {
            mean_costs: reports.map(|report| report.mean_cost),
            ..Self::from_frames(reports.map(|report| &report.frame))
        }
    }

    /// The fraction of the cost that the change saves; negative if it increases the cost.
    pub fn saved_fraction(&self) -> f64 {
        let [before, after] = self.mean_costs;
        if before == 0.0 { 0.0 } else { 1.0 - after / before }
    }
}

impl std::fmt::Display for CostChange {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let image_change = format_image_change(self.difference.outlier_fraction, self.difference.mean_error);
        write!(formatter, "{}; {image_change}.", format_saving(self.saved_fraction()))
    }
}

pub(super) fn format_saving(saved_fraction: f64) -> String {
    match saved_fraction {
        0.0 => "Saves nothing".into(),
        ..0.0 => format!("Adds {}", format_percent(-saved_fraction)),
        _ => format!("Saves {}", format_percent(saved_fraction)),
    }
}

pub(super) fn format_image_change(changed_pixel_fraction: f64, mean_difference: f64) -> String {
    let changed_percent = format_percent(changed_pixel_fraction);
    match changed_pixel_fraction {
        ..0.0005 => "the image does not visibly change".into(),
        _ => format!("{changed_percent} of the pixels change (mean difference {mean_difference:.1}/255)"),
    }
}
