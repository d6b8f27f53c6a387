//! `rayscope cost`.

use std::path::PathBuf;

use serde::Serialize;

use super::session::Session;
use super::{CliError, CliResult, print_warnings, to_json, write_stderr_line, write_stdout};
use crate::cost::format::format_rounded;
use crate::cost::{Backend, Baseline, BvhReport, Comparison, OptimizationReport, Report};
use crate::formats::Document;
use crate::frame::{Metric, Settings};
use crate::render::{DeviceChoice, DeviceOptions, ViewOptions};

/// Report the cost of a view by object, material and light, and suggest optimizations
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rayscope cost demo:forest
  rayscope cost level.glb --json > baseline.json
  rayscope cost level.glb --baseline baseline.json --budget 400 --no-advice")]
pub(super) struct CostCommand {
    /// A scene, model, maze or WAD, or demo:NAME
    file: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Exit with status 3 if the mean cost per pixel exceeds N
    #[arg(long, value_name = "N", allow_hyphen_values = true, value_parser = parse_budget)]
    budget: Option<f64>,
    /// Measure with the view options of a previous --json report, and list the cost changes
    #[arg(long, value_name = "OLD.json")]
    baseline: Option<PathBuf>,
    /// Render only one frame: skip the optimization advice and the alpha card analysis
    #[arg(long)]
    no_advice: bool,
    #[command(flatten)]
    pub(super) view: ViewOptions,
    #[command(flatten)]
    device: DeviceOptions,
}

#[derive(Serialize)]
struct JsonOutput<'a> {
    file: String,
    view: ViewOptions,
    #[serde(flatten)]
    report: &'a Report,
    #[serde(flatten)]
    optimization_report: &'a OptimizationReport,
    bvh: Option<&'a BvhReport>,
    budget: Option<f64>,
    over_budget: bool,
    baseline: Option<&'a Comparison>,
}

impl CostCommand {
    pub(super) fn run(mut self) -> CliResult {
        let baseline = self.baseline.as_deref().map(Baseline::read).transpose()?;
        baseline.iter().for_each(|baseline| self.apply_baseline_options(baseline));
        if self.view.heatmap == Some(Metric::Depth) {
            return Err(CliError::usage(
                "--heatmap is depth, expected a metric that can be summed per object",
            ));
        }
        let mut session = Session::start_without_debug_view(&self.file, &mut self.view, &self.device)?;
        let document = &session.loaded.document;
        let (subject, settings) = (self.view.subject(document), self.view.settings(document, 1));
        let view = resolve_view_options(&self.view, document, &settings);
        let report = session.run_with_progress(|meter| Report::measure(meter, &subject, &settings))?;
        if let Some(baseline) = &baseline {
            print_warnings(baseline.check_comparable(&self.file, &report)?);
        }
        let comparison = baseline.map(|baseline| baseline.compare(&report));
        let bvh_report = session.run_with_progress(|meter| BvhReport::measure(meter, &subject, &settings))?;
        if !self.json {
            write_stdout(&report)?;
            bvh_report.iter().try_for_each(write_stdout)?;
            comparison.iter().try_for_each(write_stdout)?;
        }
        let optimization_report = match self.no_advice {
            true => OptimizationReport::default(),
            false => session.run_with_progress(|meter| {
                OptimizationReport::measure(meter, &subject, &settings, &report)
            })?,
        };
        if self.json {
            write_stdout(to_json(&JsonOutput {
                file: self.file.display().to_string(),
                view,
                report: &report,
                optimization_report: &optimization_report,
                bvh: bvh_report.as_ref(),
                budget: self.budget,
                over_budget: self.budget.is_some_and(|budget| report.mean_cost > budget),
                baseline: comparison.as_ref(),
            })?)?;
        } else if !self.no_advice {
            write_stdout(&optimization_report)?;
        }
        self.budget.map_or(Ok(()), |budget| check_budget(report.mean_cost, budget))
    }

    /// Costs are comparable only if they are measured with the same view and backend.
    fn apply_baseline_options(&mut self, baseline: &Baseline) {
        let ignored_options = self.view.list_differing_options(&baseline.view);
        if !ignored_options.is_empty() {
            write_stderr_line(format_args!(
                "note: the baseline's view options are used, ignoring {}",
                ignored_options.join(" ")
            ));
        }
        if let Some(note) = baseline.describe_reweighting() {
            write_stderr_line(format_args!("note: {note}"));
        }
        self.view = baseline.view.clone();
        if baseline.backend == Backend::Reference {
            self.device = DeviceChoice::Cpu.into();
        }
    }
}

fn check_budget(mean_cost: f64, budget: f64) -> CliResult {
    let summary = format!("the cost per pixel is {}, --budget is {budget}", format_rounded(mean_cost));
    if mean_cost > budget {
        return Err(CliError { exit_code: 3, message: format!("over budget: {summary}") });
    }
    write_stderr_line(format_args!("within budget: {summary}"));
    Ok(())
}

/// Makes the camera and settings explicit, so that the options reproduce this view after the file changes.
fn resolve_view_options(options: &ViewOptions, document: &Document, settings: &Settings) -> ViewOptions {
    let (size, samples, cutoff) =
        (Some(settings.size), Some(settings.samples), Some(settings.throughput_cutoff));
    let mut view = ViewOptions { size, samples, cutoff, ..options.clone() };
    match document {
        Document::Scene(scene) => {
            view.set_camera(&options.resolve_camera(&scene.at(options.time.unwrap_or(0.0))), scene.origin)
        }
        Document::Maze(maze) => match (options.build_free_camera(maze), options.resolve_pose(maze)) {
            (Some(camera), _) => {
                view.pose = None;
                view.set_camera(&camera, glam::DVec3::ZERO);
            }
            (None, pose) => {
                (view.pose, view.fov) = (Some(pose.position.extend(pose.heading)), Some(options.maze_fov()));
            }
        },
    }
    view
}

fn parse_budget(text: &str) -> Result<f64, String> {
    let budget = text.trim().parse().ok().filter(|budget: &f64| budget.is_finite() && *budget >= 0.0);
    budget.ok_or_else(|| "expected a cost of 0 or more, such as 400".into())
}
