//! Reads a previous `cost --json` report and compares the current report with it.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::format::{format_rounded, sanitize_text};
use super::{Backend, Report, SHARED_ROW_NAME};
use crate::formats::{Diagnostic, Loader};
use crate::frame::{CostCounters, Metric, Weights, Work};
use crate::render::ViewOptions;

#[derive(Clone, Debug)]
pub(crate) struct Baseline {
    pub view: ViewOptions,
    pub backend: Backend,
    /// The path as given on the command line.
    file: Option<String>,
    /// With the current weights, like each row's `fraction`.
    mean_cost: f64,
    /// The stored mean cost, if the stored weights differ from the current ones.
    original_mean_cost: Option<f64>,
    objects: Vec<BaselineRow>,
}

/// The subset of `cost --json` that a comparison needs.
#[derive(Deserialize)]
struct BaselineReport {
    file: Option<String>,
    view: Value,
    #[serde(rename = "counted_by")]
    backend: Backend,
    metric: Metric,
    weights: Weights,
    mean_cost: f64,
    objects: Vec<BaselineRow>,
}

#[derive(Clone, Debug, Deserialize)]
struct BaselineRow {
    name: String,
    #[serde(rename = "share")]
    fraction: f64,
    work: Work,
    #[serde(rename = "rays_met")]
    ray_hit_count: u64,
    #[serde(rename = "shadow_rays")]
    shadow_ray_count: u64,
}

/// All costs are per pixel.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Comparison {
    pub before: f64,
    pub after: f64,
    pub change: f64,
    /// Sorted by `change`, largest increase first.
    pub objects: Vec<CostChange>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct CostChange {
    pub name: String,
    /// `None` if that report has no row of this name.
    pub before: Option<f64>,
    pub after: Option<f64>,
    pub change: f64,
}

impl BaselineReport {
    /// Recomputes the costs from the stored counts.
    fn apply_weights(&mut self, weights: &Weights) {
        let sum_costs = |weights| self.objects.iter().map(|row| row.compute_cost(weights)).sum();
        let (stored_total, total): (f64, f64) = (sum_costs(&self.weights), sum_costs(weights));
        self.mean_cost *= total / stored_total.max(1.0);
        self.objects.iter_mut().for_each(|row| row.fraction = row.compute_cost(weights) / total.max(1.0));
    }
}

impl BaselineRow {
    fn compute_cost(&self, weights: &Weights) -> f64 {
        let Self { work, ray_hit_count, shadow_ray_count, .. } = *self;
        CostCounters { work, ray_hit_count, shadow_ray_count, ..CostCounters::default() }
            .compute_cost(weights) as f64
    }
}

impl Baseline {
    pub(crate) fn read(path: &Path) -> Result<Self, Diagnostic> {
        let create_error = |cause: &dyn std::fmt::Display| {
            let error = Diagnostic::error(format!("invalid baseline: {cause}")).with_file(path);
            error.with_hint("write one with `rayscope cost FILE --json > baseline.json`")
        };
        let text = Loader::default().read_text(path)?;
        let mut stored: BaselineReport =
            serde_json::from_str(&text.content).map_err(|cause| create_error(&cause))?;
        let weights = stored.metric.weights();
        let has_other_weights = bytemuck::bytes_of(&stored.weights) != bytemuck::bytes_of(&weights);
        let original_mean_cost = has_other_weights.then_some(stored.mean_cost);
        if has_other_weights {
            stored.apply_weights(&weights);
        }
        let view = ViewOptions::from_json(stored.view).map_err(|cause| create_error(&cause))?;
        let BaselineReport { file, backend, mean_cost, objects, .. } = stored;
        Ok(Self { view, backend, file, mean_cost, original_mean_cost, objects })
    }

    /// If the baseline has other weights, explains how to convert a budget that was chosen with them.
    pub(crate) fn describe_reweighting(&self) -> Option<String> {
        let original = self.original_mean_cost.filter(|&cost| cost > 0.0)?;
        Some(format!(
            "the baseline has other weights, so its cost per pixel is converted from {} to {}; \
            multiply a --budget from that version by {:.2}",
            format_rounded(original),
            format_rounded(self.mean_cost),
            self.mean_cost / original
        ))
    }

    /// Rejects a `report` of `file` that is not comparable with this baseline. A file with a different name
    /// may be a later version, so it causes only a warning if the reports have an object in common.
    pub(crate) fn check_comparable(
        &self,
        file: &Path,
        report: &Report,
    ) -> Result<Option<Diagnostic>, Diagnostic> {
        if self.backend != report.backend {
            return Err(Diagnostic::error(
                "the baseline was measured on a GPU and cannot be compared with costs from the CPU reference",
            ));
        }
        // The baseline may come from a system with a different path separator.
        let extract_file_name = |path: &str| path.rsplit(['/', '\\']).next().map(str::to_lowercase);
        let current_path = file.to_string_lossy();
        let Some(baseline_path) = self
            .file
            .as_deref()
            .filter(|baseline_path| extract_file_name(baseline_path) != extract_file_name(&current_path))
        else {
            return Ok(None);
        };
        let message =
            format!("the baseline was measured from {}, not {current_path}", sanitize_text(baseline_path));
        let baseline_names = self.collect_names();
        if self
            .match_row_names(report)
            .iter()
            .any(|&name| name != SHARED_ROW_NAME && baseline_names.contains(name))
        {
            return Ok(Some(Diagnostic::warning(message)));
        }
        Err(Diagnostic::error(message)
            .with_hint("the reports have no object in common; write a new baseline"))
    }

    fn collect_names(&self) -> HashSet<&str> {
        self.objects.iter().map(|row| row.name.as_str()).collect()
    }

    /// Returns the name under which each object row of `report` is compared. The baseline may have one row `NAME`
    /// for the meshes that `report` lists as `NAME: LABEL` or `NAME #INDEX`.
    fn match_row_names<'a>(&self, report: &'a Report) -> Vec<&'a str> {
        let baseline_names = self.collect_names();
        let match_name = |name: &'a str| {
            let separators = name.rmatch_indices(": ").chain(name.rmatch_indices(" #"));
            let mut candidates = [name].into_iter().chain(separators.map(|(index, _)| &name[..index]));
            candidates.find(|candidate| baseline_names.contains(candidate)).unwrap_or(name)
        };
        report.blame.objects.iter().map(|row| match_name(&row.name)).collect()
    }

    pub(crate) fn compare(&self, report: &Report) -> Comparison {
        let mut changes: BTreeMap<&str, CostChange> = BTreeMap::new();
        for row in &self.objects {
            *changes.entry(&row.name).or_default().before.get_or_insert(0.0) += row.fraction * self.mean_cost;
        }
        for (row, name) in report.blame.objects.iter().zip(self.match_row_names(report)) {
            *changes.entry(name).or_default().after.get_or_insert(0.0) += row.share * report.mean_cost;
        }
        let entries = changes.into_iter().map(|(name, costs)| CostChange {
            name: name.into(),
            change: compute_difference(costs.before.unwrap_or(0.0), costs.after.unwrap_or(0.0)),
            ..costs
        });
        let mut objects: Vec<CostChange> = entries.collect();
        objects.sort_by(|left, right| right.change.total_cmp(&left.change));
        let (before, after) = (self.mean_cost, report.mean_cost);
        Comparison { before, after, change: compute_difference(before, after), objects }
    }
}

/// A JSON round trip can change the last digit of a number, which must not count as a change.
fn compute_difference(before: f64, after: f64) -> f64 {
    if (after - before).abs() <= before.abs() * 1e-12 { 0.0 } else { after - before }
}
