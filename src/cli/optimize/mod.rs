//! `rayscope optimize`.

mod accept;

use std::fmt;
use std::path::PathBuf;

use glam::Mat3;
use serde::Serialize;

use super::session::Session;
use super::{CliError, CliResult, print_warnings, to_json, write_stdout};
use crate::cost::Report;
use crate::cost::format::{format_count, format_integer, format_percent, format_rounded};
use crate::cost::heatmap::CostHistogram;
use crate::frame::{Frame, ImageDifference, Settings, Transparency};
use crate::optimize::{
    CutOptions, Export, ExportOptions, ExportStatistics, Optimization, check_source_format, export_glb,
    open_output,
};
use crate::render::{DeviceOptions, Subject, ViewOptions};
use crate::scene::Scene;
use accept::{AcceptedAdvice, parse_accepted_advice};

/// Write a model as a GLB file with its alpha cards trimmed, and report the cost saved
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rayscope optimize tree.glb -o trimmed.glb
  rayscope optimize tree.obj -o trimmed.glb --max-vertices 8 --json")]
pub(super) struct OptimizeCommand {
    /// A glTF, OBJ, PLY or STL model
    file: PathBuf,
    /// The GLB file to write; never one of the input files
    #[arg(short, long, value_name = "OUT.glb")]
    output: PathBuf,
    /// The maximum number of vertices per trimmed card, from 4 to 256
    #[arg(long, value_name = "N", default_value_t = CutOptions::default().vertex_budget, allow_hyphen_values = true, value_parser = parse_vertex_budget)]
    max_vertices: u32,
    /// Also apply advice from `rayscope cost`: opaque:MATERIAL, cut-alpha:MATERIAL, remove:OBJECT or drop-lamp:LIGHT. Repeatable
    #[arg(long, value_name = "REMEDY:NAME", value_parser = parse_accepted_advice)]
    accept: Vec<AcceptedAdvice>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    pub(super) view: ViewOptions,
    #[command(flatten)]
    device: DeviceOptions,
}

#[derive(Serialize)]
struct Summary {
    file: String,
    output: String,
    bytes: usize,
    #[serde(flatten)]
    statistics: ExportStatistics,
    triangles_added: i64,
    cost_before: f64,
    cost_after: f64,
    #[serde(rename = "saved")]
    saved_fraction: f64,
    #[serde(rename = "changed_pixels")]
    changed_pixel_fraction: f64,
    mean_difference: f64,
}

impl OptimizeCommand {
    pub(super) fn run(mut self) -> CliResult {
        check_source_format(&self.file)?;
        // Other engines do not trim, so the cost is measured as they would trace the file.
        if self.view.transparency == Transparency::Trimmed {
            self.view.transparency = Transparency::InTraversal;
        }
        let mut session = Session::start_without_debug_view(&self.file, &mut self.view, &self.device)?;
        let output = open_output(&self.output, &session.loaded.files)?;
        let document = session.loaded.document.clone();
        let scene = document.as_scene().expect("a model file opens as a scene");
        let subject = self.view.subject(&document);
        let metric = self.view.heatmap.filter(|metric| metric.is_additive()).unwrap_or_default();
        let settings = Settings { metric: Some(metric), ..self.view.settings(&document, 1) };
        let options = ExportOptions {
            optimizations: self.resolve_advice(&mut session, scene, &subject, &settings)?,
            cut: CutOptions { vertex_budget: self.max_vertices },
        };
        let export = export_glb(&self.file, scene, &options)?;
        print_warnings(export.warnings.iter().cloned());
        output.write(&export.bytes)?;

        let mut export_view = self.build_export_view(scene, &export);
        let exported = export_view.open(&self.output)?.document;
        let before = session.render(&subject, &settings)?;
        let after = session.render(&export_view.subject(&exported), &settings)?;
        let summary = self.build_summary(&export, [&before, &after]);
        if self.json { write_stdout(to_json(&summary)?) } else { write_stdout(summary) }
    }

    fn resolve_advice(
        &self,
        session: &mut Session,
        scene: &Scene,
        subject: &Subject,
        settings: &Settings,
    ) -> Result<Vec<Optimization>, CliError> {
        let object_rows = match self.accept.iter().any(AcceptedAdvice::needs_object_rows) {
            true => {
                session.run_with_progress(|meter| Report::measure(meter, subject, settings))?.blame.objects
            }
            false => Vec::new(),
        };
        let mut optimizations = Vec::new();
        for advice in &self.accept {
            optimizations.extend(advice.resolve_targets(scene, &object_rows)?);
        }
        Ok(optimizations)
    }

    /// Fixes the camera and the exposure, because the automatic ones depend on the geometry.
    fn build_export_view(&self, scene: &Scene, export: &Export) -> ViewOptions {
        let (mut view, rotation) = (self.view.clone(), export.gltf_from_source);
        view.set_camera(&self.view.resolve_camera(&scene.at(view.time.unwrap_or(0.0))), scene.origin);
        (view.setup.light_scale, view.setup.path_exposure) = (scene.light_scale, scene.path_exposure);
        if rotation != Mat3::IDENTITY {
            [view.eye, view.look_at] =
                [view.eye, view.look_at].map(|point| Some(rotation.as_dmat3() * point?));
            (view.up, view.setup.up_axis) = (view.up.map(|up| rotation * up), None);
        }
        view
    }

    fn build_summary(&self, export: &Export, frames: [&Frame; 2]) -> Summary {
        let [cost_before, cost_after] = frames.map(|frame| {
            let total_cost = frame.costs.as_ref().map_or(0, |costs| CostHistogram::from_costs(costs).sum);
            total_cost as f64 / frame.picture.pixels().len() as f64
        });
        let difference = ImageDifference::from_images(&frames[0].picture, &frames[1].picture);
        let statistics = export.statistics;
        Summary {
            file: self.file.display().to_string(),
            output: self.output.display().to_string(),
            bytes: export.bytes.len(),
            statistics,
            triangles_added: statistics.triangles_after as i64 - statistics.triangles_before as i64,
            cost_before,
            cost_after,
            saved_fraction: if cost_before > 0.0 { 1.0 - cost_after / cost_before } else { 0.0 },
            changed_pixel_fraction: difference.outlier_fraction,
            mean_difference: difference.mean_error,
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let statistics = self.statistics;
        writeln!(formatter, "Wrote {} ({}).", self.output, format_count(self.bytes as u64, "byte"))?;
        match statistics.trimmed_primitives {
            0 => writeln!(formatter, "No primitive has alpha cards that trimming makes cheaper.")?,
            count => writeln!(
                formatter,
                "Trimmed {}: {} dropped as transparent, {} moved to opaque materials.",
                format_count(count, "primitive"),
                format_count(statistics.dropped_triangles, "triangle"),
                format_integer(statistics.opaque_triangles)
            )?,
        }
        let [before, after] = [statistics.triangles_before, statistics.triangles_after].map(format_integer);
        let verb = if self.triangles_added < 0 { "removed" } else { "added" };
        let change = format_integer(self.triangles_added.unsigned_abs());
        writeln!(formatter, "Triangles       {before} -> {after} ({change} {verb})")?;
        let [before, after] = [self.cost_before, self.cost_after].map(format_rounded);
        let verb = if self.saved_fraction < 0.0 { "added" } else { "saved" };
        let change = format_percent(self.saved_fraction.abs());
        writeln!(formatter, "Cost per pixel  {before} -> {after} ({change} {verb})")?;
        let changed_percent = format_percent(self.changed_pixel_fraction);
        writeln!(
            formatter,
            "Changed pixels  {changed_percent} (mean difference {:.2}/255)",
            self.mean_difference
        )
    }
}

fn parse_vertex_budget(text: &str) -> Result<u32, String> {
    let range = CutOptions::VERTEX_BUDGET_RANGE;
    let budget = text.trim().parse().ok().filter(|budget| range.contains(budget));
    budget.ok_or_else(|| format!("expected an integer from {} to {}", range.start(), range.end()))
}
