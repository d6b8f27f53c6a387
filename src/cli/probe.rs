//! `rayscope probe`.

use std::path::PathBuf;

use glam::DVec3;

use super::session::Session;
use super::{CliError, CliResult, to_json, write_stdout};
use crate::cost;
use crate::formats::Document;
use crate::render::{DeviceOptions, ViewOptions};

/// Show the ray tree of one pixel
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rayscope probe demo:glass 640 360
  rayscope probe tree.glb 200 150 --size 400x300 --heatmap=alpha --json")]
pub(super) struct ProbeCommand {
    /// A scene, model, maze or WAD, or demo:NAME
    file: PathBuf,
    /// The pixel's column, from 0 at the left
    #[arg(allow_negative_numbers = true)]
    x: u32,
    /// The pixel's row, from 0 at the top
    #[arg(allow_negative_numbers = true)]
    y: u32,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    pub(super) view: ViewOptions,
    #[command(flatten)]
    device: DeviceOptions,
}

impl ProbeCommand {
    pub(super) fn run(mut self) -> CliResult {
        let mut session = Session::start_without_debug_view(&self.file, &mut self.view, &self.device)?;
        let document = &session.loaded.document;
        let (subject, settings) = (self.view.subject(document), self.view.settings(document, 1));
        let ([width, height], Self { x, y, .. }) = (settings.size, &self);
        if *x >= width || *y >= height {
            let (max_x, max_y) = (width - 1, height - 1);
            return Err(CliError::usage(format!(
                "pixel {x} {y} is outside the {width}x{height} image, expected at most {max_x} {max_y}"
            )));
        }
        let origin = if let Document::Scene(scene) = document { scene.origin } else { DVec3::ZERO };
        let mut probe =
            session.run_with_progress(|meter| cost::Probe::measure(meter, &subject, &settings, [*x, *y]))?;
        for ray in &mut probe.rays {
            let corners = ray.nodes.iter_mut().flat_map(|node| [&mut node.min, &mut node.max]);
            corners.chain([&mut ray.origin]).for_each(|point| *point = (origin + point.as_dvec3()).as_vec3());
        }
        if self.json { write_stdout(to_json(&probe)?) } else { write_stdout(probe) }
    }
}
