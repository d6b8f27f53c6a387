//! Optimization advice. Each candidate is applied to a copy of the scene, which is rendered and measured.

mod bvh_candidates;
mod candidates;
mod cost_change;

use serde::Serialize;

use super::format::{format_count, format_percent, sanitize_text};
use super::{Backend, BvhReport, FoliageCost, MeasureError, Meter, Report, foliage, limit_pixel_count};
use crate::frame::{Integrator, Settings, Transparency};
use crate::optimize::{CutOptions, Optimization, apply_optimizations};
use crate::render::Subject;
use candidates::Candidate;
pub use cost_change::CostChange;

/// Candidates are measured at a resolution of at most this many pixels.
const MAX_CANDIDATE_PIXELS: u32 = 150_000;
const MIN_SAVED_FRACTION: f64 = 0.01;
/// The maximum fraction of changed pixels for a change to count as minor.
const MAX_MINOR_CHANGE_FRACTION: f64 = 0.03;

/// The measured effect of each optimization that applies to a view.
#[derive(Clone, Debug, Default, Serialize)]
pub struct OptimizationReport {
    /// The [`Report::mean_cost`] that savings are fractions of.
    #[serde(skip)]
    pub mean_cost: f64,
    /// The cost per pixel without trimming.
    #[serde(rename = "authored_mean_cost")]
    pub untrimmed_mean_cost: f64,
    /// The most expensive alpha-tested and blended surfaces, in order of descending cost.
    pub foliage: Vec<FoliageCost>,
    /// The recommended optimizations, largest saving first. Each was measured separately.
    pub advice: Vec<Advice>,
    /// Optimizations that save too little or change the image too much.
    pub rejected: Vec<Advice>,
    /// Whether `mean_cost` was measured with trimming.
    #[serde(skip)]
    is_trimmed: bool,
}

/// One optimization and its measured effect.
#[derive(Clone, Debug, Serialize)]
pub struct Advice {
    /// A stable identifier of the kind of optimization, such as `opaque` or `drop-lamp`.
    #[serde(rename = "remedy")]
    pub optimization: &'static str,
    /// The change, for [`apply_optimizations`]. Its indices refer to the measured subject.
    #[serde(skip)]
    pub edit: Optimization,
    /// The object, material or light to change; `None` for a setting.
    pub name: Option<String>,
    /// The change to make, as a sentence.
    pub text: String,
    /// The fraction of the cost that it saves; negative if it increases the cost. For trimming, that cost is
    /// [`OptimizationReport::untrimmed_mean_cost`].
    #[serde(rename = "saved")]
    pub saved_fraction: f64,
    /// The fraction of pixels that differ by more than [`ImageDifference::TOLERANCE`](crate::frame::ImageDifference::TOLERANCE).
    #[serde(rename = "changed_pixels")]
    pub changed_pixel_fraction: f64,
    /// The mean absolute difference per channel, from 0 to 255.
    pub mean_difference: f64,
    /// For trimming, if the report is of trimmed geometry: the untrimmed cost divided by the report's.
    #[serde(skip)]
    untrimmed_cost_ratio: Option<f64>,
    #[serde(skip)]
    is_acceptable: bool,
}

impl OptimizationReport {
    /// Renders one frame per candidate. `report` must have been measured with `subject` and `settings`.
    pub fn measure(
        meter: &mut Meter,
        subject: &Subject,
        settings: &Settings,
        report: &Report,
    ) -> Result<Self, MeasureError> {
        let settings = Settings { metric: Some(report.metric), ..*settings };
        let can_trim = has_alpha_cards(subject) && report.backend == Backend::Gpu;
        let is_trimmed = can_trim && settings.transparency == Transparency::Trimmed;
        let transparency = if is_trimmed { Transparency::InTraversal } else { Transparency::Trimmed };
        let counterpart_settings = Settings { transparency, ..settings };
        let counterpart =
            can_trim.then(|| Report::measure(meter, subject, &counterpart_settings)).transpose()?;
        let (untrimmed, untrimmed_settings, trimmed) = match &counterpart {
            Some(counterpart) if is_trimmed => (counterpart, &counterpart_settings, Some(report)),
            counterpart => (report, &settings, counterpart.as_ref()),
        };
        let foliage = match subject {
            Subject::Traced { scene, .. } => foliage::analyze_foliage(scene, untrimmed, trimmed),
            Subject::Raycast { .. } => Vec::new(),
        };
        let rendered_subject = subject.to_rendered(settings.integrator);
        let mut sequences = candidates::generate_candidates(&rendered_subject, &settings, report, &foliage);
        if settings.integrator == Integrator::Path {
            sequences.iter_mut().flatten().for_each(|candidate| count_proxy_lights(candidate, subject));
        }
        if let Some((scene, bvh_report)) =
            subject.as_scene().zip(BvhReport::measure(meter, subject, &settings)?)
        {
            sequences.extend(bvh_candidates::generate_bvh_candidates(scene, &bvh_report));
        }
        let mut results = evaluate_candidates(meter, subject, &settings, &sequences)?;
        let trimming = measure_trimming(meter, subject, untrimmed_settings, untrimmed, &foliage)?;
        let untrimmed_cost_ratio = is_trimmed.then(|| untrimmed.mean_cost / report.mean_cost);
        results.extend(trimming.map(|advice| Advice { untrimmed_cost_ratio, ..advice }));
        results.sort_by(|left, right| right.saved_fraction.total_cmp(&left.saved_fraction));
        // Omit rejected removals: it is obvious that removing a visible object changes the image.
        results.retain(|advice| advice.is_acceptable || advice.optimization != "remove");
        let (advice, rejected) = results.into_iter().partition(Advice::is_recommended);
        let (mean_cost, untrimmed_mean_cost) = (report.mean_cost, untrimmed.mean_cost);
        Ok(Self { mean_cost, untrimmed_mean_cost, foliage, advice, rejected, is_trimmed })
    }

    /// Returns the self cost of `entry` as a percentage of `mean_cost`, and the factor by which it grows without
    /// trimming, such as `3.1×`. There is no factor unless `mean_cost` is of trimmed geometry.
    pub(crate) fn format_foliage_cost(&self, entry: &FoliageCost) -> (String, Option<String>) {
        let trimmed_cost = entry.trimmed_cost.filter(|_| self.is_trimmed);
        let fraction = trimmed_cost.unwrap_or(entry.untrimmed_cost) / self.mean_cost.max(f64::MIN_POSITIVE);
        let factor = trimmed_cost.filter(|&cost| cost > 0.0).map(|cost| entry.untrimmed_cost / cost);
        (format_percent(fraction), factor.map(|factor| format!("{factor:.1}×")))
    }
}

/// Converts an index into the path integrator's lights, which exclude proxies, to one into those of `subject`.
fn count_proxy_lights(candidate: &mut Candidate, subject: &Subject) {
    if let (Optimization::RemoveLight { light_index }, Some(scene)) =
        (&mut candidate.optimization, subject.as_scene())
    {
        let mut indices = (0..scene.lamps.len()).filter(|&index| !scene.lamps[index].role.is_proxy());
        *light_index = indices.nth(*light_index).expect("the light is one of the rendered scene");
    }
}

fn has_alpha_cards(subject: &Subject) -> bool {
    matches!(subject, Subject::Traced { scene, .. }
        if scene.grid.is_none() && scene.materials.iter().any(|material| material.alpha_map().is_some()))
}

/// Each sequence is one optimization at increasing strength. Its result is the strongest candidate whose
/// change to the image is minor, or else the weakest that is recommended.
fn evaluate_candidates(
    meter: &mut Meter,
    subject: &Subject,
    settings: &Settings,
    candidate_sequences: &[Vec<Candidate>],
) -> Result<Vec<Advice>, MeasureError> {
    if candidate_sequences.is_empty() {
        return Ok(Vec::new());
    }
    let settings = &Settings { size: limit_pixel_count(settings.size, MAX_CANDIDATE_PIXELS), ..*settings };
    let baseline_frame = meter.render("Measuring the unmodified scene", subject, settings)?;
    let mut results = Vec::new();
    for (number, sequence) in (1..).zip(candidate_sequences) {
        let mut best: Option<Advice> = None;
        for Candidate { optimization, target_name, description, is_acceptable } in sequence {
            let (subject, settings) =
                apply_optimizations(std::slice::from_ref(optimization), subject, settings);
            let status = format!("Measuring optimization {number} of {}", candidate_sequences.len());
            let change =
                CostChange::from_frames([&baseline_frame, &meter.render(&status, &subject, &settings)?]);
            let advice = Advice::new(optimization.clone(), target_name.clone(), description, change);
            let advice = Advice { is_acceptable: is_acceptable(&advice), ..advice };
            let is_minor_change = advice.is_minor_change();
            if is_minor_change || !best.as_ref().is_some_and(Advice::is_recommended) {
                best = Some(advice);
            }
            if !is_minor_change {
                break;
            }
        }
        results.extend(best);
    }
    Ok(results)
}

/// Measures the alpha cards that `rayscope optimize` writes. `untrimmed` must have been measured with `settings`.
fn measure_trimming(
    meter: &mut Meter,
    subject: &Subject,
    settings: &Settings,
    untrimmed: &Report,
    foliage: &[FoliageCost],
) -> Result<Option<Advice>, MeasureError> {
    let mut trimmable = foliage.iter().filter(|entry| entry.card_stats.transparent_fraction > 0.0);
    let Some(FoliageCost { name, material, card_stats, .. }) = trimmable.next() else { return Ok(None) };
    let others_text = match trimmable.count() {
        0 => String::new(),
        other_count => format!(", and {},", format_count(other_count as u64, "other material")),
    };
    let transparent_percent = format_percent(card_stats.transparent_fraction);
    let description = format!(
        "Trim the \"{material}\" alpha cards of \"{name}\" ({transparent_percent} transparent){others_text} to their outlines; \
         `rayscope optimize` does this for a model file"
    );
    let optimization = Optimization::TrimAlphaCards(CutOptions::default());
    let (subject, settings) = apply_optimizations(std::slice::from_ref(&optimization), subject, settings);
    let change = CostChange::from_reports([untrimmed, &Report::measure(meter, &subject, &settings)?]);
    Ok((change.saved_fraction() != 0.0)
        .then(|| Advice::new(optimization, Some(name.clone()), &description, change)))
}

impl Advice {
    fn new(edit: Optimization, target_name: Option<String>, description: &str, change: CostChange) -> Self {
        Self {
            optimization: edit.kind(),
            edit,
            name: target_name,
            text: sanitize_text(description),
            saved_fraction: change.saved_fraction(),
            changed_pixel_fraction: change.difference.outlier_fraction,
            mean_difference: change.difference.mean_error,
            untrimmed_cost_ratio: None,
            is_acceptable: true,
        }
    }

    fn is_recommended(&self) -> bool {
        self.saved_fraction >= MIN_SAVED_FRACTION && self.is_acceptable
    }

    /// For example `Saves 12%; 2.0% of the pixels change`.
    pub(crate) fn format_result(&self) -> String {
        let format_condition = |ratio: f64| {
            let optimized_ratio = ratio * (1.0 - self.saved_fraction);
            format!(
                " in an engine that does not trim (from {ratio:.2} to {optimized_ratio:.2} times the cost above)"
            )
        };
        format!(
            "{}{}; {}.",
            cost_change::format_saving(self.saved_fraction),
            self.untrimmed_cost_ratio.map(format_condition).unwrap_or_default(),
            cost_change::format_image_change(self.changed_pixel_fraction, self.mean_difference)
        )
    }

    /// Whether at most 3% of the pixels change.
    pub fn is_minor_change(&self) -> bool {
        self.changed_pixel_fraction <= MAX_MINOR_CHANGE_FRACTION
    }
}
