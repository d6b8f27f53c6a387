//! Heatmaps, probes, cost attribution and optimization advice.

#[path = "../common/mod.rs"]
mod common;

mod advice;
mod attribution;
mod budget;
mod bvh;
mod bvh_fixtures;
mod cutting;
mod heatmap;
mod lanes;
mod probe;
mod ranking;

use std::ops::ControlFlow;
use std::process::Output;
use std::sync::{LazyLock, Mutex, PoisonError};

use image::RgbaImage;
use rayscope::cost::{MeasureError, Meter, OptimizationReport, Report};
use rayscope::frame::Settings;
use rayscope::render::{DeviceChoice, Renderer, Subject};
use serde_json::Value;
use tempfile::TempDir;

const SIZE: [u32; 2] = [64, 48];

/// A floor lit by a directional light, viewed from above and in front. Nothing above z = 12 is visible.
const BASE_SCENE: &str = r#"World.View 64 48  World.Observer <0 -14 9>  World.LookAt <0 0 0>  World.Eye 40
World.Ambient (0.2 0.2 0.2)  World.Sun <0 0 1> (0.8 0.8 0.8)
World.Name "floor"  World.Polygon <-50 -50 0> <50 -50 0> <50 50 0> <-50 50 0>
"#;
const GLASS_SURFACE: &str = "World.Surface 0.1 0.1 0.8 0.5 0.5 50 1.5 (1 1 1)\n";

/// A temporary directory that contains `scene.world`.
struct Project(TempDir);

impl Project {
    /// `text` is appended to [`BASE_SCENE`] and starts at line 4.
    fn new(text: &str) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        project.write_file("scene.world", &format!("{BASE_SCENE}{text}"));
        project
    }

    /// Also writes `alpha.png`, a green 32x32 texture whose alpha is `alpha(x, y)`.
    fn with_alpha_texture(text: &str, alpha: impl Fn(u32, u32) -> u8) -> Self {
        let project = Self::new(text);
        let texture = RgbaImage::from_fn(32, 32, |x, y| [60, 160, 40, alpha(x, y)].into());
        texture.save(project.0.path().join("alpha.png")).unwrap();
        project
    }

    fn write_file(&self, name: &str, text: &str) {
        std::fs::write(self.0.path().join(name), text).unwrap();
    }

    fn load_subject(&self, name: &str) -> Subject {
        common::open_subject(self.0.path().join(name))
    }

    fn measure_report(&self) -> Report {
        measure_on_gpu(|meter| {
            Report::measure(meter, &self.load_subject("scene.world"), &Settings::new(SIZE))
        })
    }

    /// Uses the CPU reference, to avoid compiling a kernel for each candidate.
    fn measure_optimizations(&self) -> (Report, OptimizationReport) {
        let renderer = &mut Renderer::new(&DeviceChoice::Cpu.into()).unwrap();
        self.measure_optimizations_with(&mut Meter { renderer, watch: &mut |_, _| ControlFlow::Continue(()) })
            .unwrap()
    }

    fn measure_optimizations_with(
        &self,
        meter: &mut Meter,
    ) -> Result<(Report, OptimizationReport), MeasureError> {
        let (subject, settings) = (self.load_subject("scene.world"), Settings::new(SIZE));
        let report = Report::measure(meter, &subject, &settings)?;
        OptimizationReport::measure(meter, &subject, &settings, &report)
            .map(|optimization_report| (report, optimization_report))
    }

    fn run_cli(&self, arguments: &str) -> Output {
        common::run_rayscope(self.0.path(), &arguments.split(' ').collect::<Vec<_>>())
    }

    #[track_caller]
    fn run_for_stdout(&self, arguments: &str) -> String {
        let output = self.run_cli(arguments);
        assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    fn run_for_json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.run_for_stdout(&format!("{arguments} --json"))).unwrap()
    }

    fn load_image(&self, name: &str) -> image::DynamicImage {
        image::open(self.0.path().join(name)).unwrap()
    }
}

fn measure_on_gpu<T>(task: impl FnOnce(&mut Meter) -> Result<T, MeasureError>) -> T {
    static RENDERER: LazyLock<Mutex<Renderer>> = LazyLock::new(|| Mutex::new(common::create_gpu_renderer()));
    let renderer = &mut RENDERER.lock().unwrap_or_else(PoisonError::into_inner);
    task(&mut Meter { renderer, watch: &mut |_, _| ControlFlow::Continue(()) }).unwrap()
}

/// Returns `count` horizontal squares stacked upward from `height`, each covered once by `alpha.png`.
fn format_alpha_cards(name: &str, count: u32, half_side: f32, height: f32) -> String {
    let surface =
        format!("World.Name \"{name}\" World.Surface 1 0 0 0.7 0 1 1 \"alpha.png\" {}\n", half_side / 16.0);
    let format_card = |index: u32| {
        let (h, z) = (half_side, height + index as f32 / 16.0);
        format!("World.Polygon <-{h} -{h} {z}> <{h} -{h} {z}> <{h} {h} {z}> <-{h} {h} {z}>\n")
    };
    surface + &(0..count).map(format_card).collect::<String>()
}

fn sum_field(rows: &Value, field: &str) -> f64 {
    rows.as_array().unwrap().iter().map(|row| row[field].as_f64().unwrap()).sum()
}

fn get_stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}
