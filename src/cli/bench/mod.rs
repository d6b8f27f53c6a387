//! `rayscope bench`.

mod suite;

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::{CliError, CliResult, print_warnings, to_json, write_stderr_line, write_stdout};
use crate::cost::heatmap::Heatmap;
use crate::formats::{Document, LoadedDocument};
use crate::frame::Settings;
use crate::gpu::{Gpu, GpuTimer};
use crate::render::{DeviceOptions, Image, RenderError, Renderer, Subject, ViewOptions};

/// Timing continues until both `MIN_FRAME_COUNT` and `MIN_DURATION` are reached.
const MIN_FRAME_COUNT: usize = 3;
const MIN_DURATION: Duration = Duration::from_millis(500);

/// Measure frame times
#[derive(clap::Args)]
#[command(after_help = "\
Reports the median time to render and resolve a frame as the window does, after a warm-up.
Reading the image back, which the window avoids on a GPU, is timed separately.
The kernel time comes from GPU timestamp queries, if the adapter supports them.

Examples:
  rayscope bench
  rayscope bench tree.glb --transparency restart --json")]
pub(super) struct BenchCommand {
    /// Scenes, models or mazes [default: the built-in suite]
    files: Vec<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    pub(super) view: ViewOptions,
    #[command(flatten)]
    device: DeviceOptions,
}

#[derive(Serialize)]
struct Timing {
    scene: String,
    device: String,
    size: [u32; 2],
    seconds_per_frame: f64,
    mrays_per_second: f64,
    kernel_seconds_per_frame: Option<f64>,
    readback_seconds_per_frame: Option<f64>,
    node_visits_per_pixel: f64,
}

impl BenchCommand {
    pub(super) fn run(self) -> CliResult {
        let mut renderer = Renderer::new(&self.device)?;
        let (files, generated_scenes) = match &self.files[..] {
            [] => (suite::DEMOS.map(PathBuf::from).into(), &suite::GENERATED_SCENES[..]),
            files => (files.to_vec(), &[][..]),
        };
        if !self.json {
            write_stdout(format_args!(
                "{}\nFrame (ms)  Kernel (ms)  Readback (ms)   Mrays/s  Node visits/pixel  Scene\n",
                renderer.device_name()
            ))?;
        }
        let mut timings = Vec::new();
        for file in files {
            let mut view = self.view.clone();
            let LoadedDocument { document, warnings, .. } = view.open(&file)?;
            print_warnings(warnings);
            timings.push(self.time_scene(&mut renderer, file.display().to_string(), &document, &view)?);
        }
        for (name, build_scene) in generated_scenes {
            timings.push(self.time_scene(
                &mut renderer,
                name.to_string(),
                &Document::Scene(build_scene().into()),
                &self.view,
            )?);
        }
        if self.json { write_stdout(to_json(&timings)?) } else { Ok(()) }
    }

    fn time_scene(
        &self,
        renderer: &mut Renderer,
        scene: String,
        document: &Document,
        view: &ViewOptions,
    ) -> Result<Timing, CliError> {
        let (subject, settings) = (view.subject(document), view.settings(document, 1));
        let stats =
            renderer.render(&subject, &Settings { should_count_rays_and_work: true, ..settings })?.stats;
        let render_frame = |renderer: &mut Renderer| render_image(renderer, &subject, &settings, view);
        let mut image = render_frame(renderer)?;

        let (mut seconds, mut kernel_seconds, start) = (Vec::new(), Vec::new(), Instant::now());
        let read_gpu_time = |renderer: &Renderer| {
            renderer.gpu().and_then(Gpu::get_or_create_timer).and_then(GpuTimer::take_elapsed_seconds)
        };
        read_gpu_time(renderer);
        // A frame does not wait for its resolve pass, so each time includes that of the previous frame.
        while seconds.len() < MIN_FRAME_COUNT || start.elapsed() < MIN_DURATION {
            let frame_start = Instant::now();
            image = render_frame(renderer)?;
            seconds.push(frame_start.elapsed().as_secs_f64());
            kernel_seconds.extend(read_gpu_time(renderer));
        }
        let readback_seconds_per_frame = time_readback(&image)?;
        renderer
            .take_notifications()
            .into_iter()
            .for_each(|notification| write_stderr_line(format_args!("note: {notification}")));
        let (seconds_per_frame, kernel_seconds_per_frame) =
            (compute_median(seconds).unwrap_or_default(), compute_median(kernel_seconds));
        let mrays_per_second = stats.rays.total_count() as f64 / seconds_per_frame / 1e6;
        let node_visits_per_pixel =
            stats.work.node_visits as f64 / f64::from(settings.size[0] * settings.size[1]);
        if !self.json {
            let milliseconds = seconds_per_frame * 1e3;
            let [kernel_milliseconds, readback_milliseconds] =
                [kernel_seconds_per_frame, readback_seconds_per_frame]
                    .map(|seconds| seconds.map_or("-".into(), |seconds| format!("{:.3}", seconds * 1e3)));
            write_stdout(format_args!(
                "{milliseconds:10.2}  {kernel_milliseconds:>11}  {readback_milliseconds:>13}  \
                 {mrays_per_second:8.2}  {node_visits_per_pixel:17.1}  {scene}\n"
            ))?;
        }
        Ok(Timing {
            scene,
            device: stats.device,
            size: settings.size,
            seconds_per_frame,
            mrays_per_second,
            kernel_seconds_per_frame,
            readback_seconds_per_frame,
            node_visits_per_pixel,
        })
    }
}

/// Leaves the image on the device, unless it is larger than a film and must be assembled from bands.
fn render_image(
    renderer: &mut Renderer,
    subject: &Subject,
    settings: &Settings,
    view: &ViewOptions,
) -> Result<Image, RenderError> {
    renderer.run(subject, settings, |job| {
        if u64::from(settings.size[0] * settings.size[1]) > job.max_film_pixels(settings) {
            return Ok(Image::Host(
                job.render_frame(settings, &mut |_, _| ControlFlow::Continue(()))?.picture,
            ));
        }
        let film = job.render_film(settings, &mut |_| ControlFlow::Continue(()))?;
        let heatmap =
            film.compute_histogram()?.map(|(histogram, _)| Heatmap::new(histogram, view.heatmap_options));
        film.resolve_image(film.tone_mapping, heatmap.map(|heatmap| heatmap.build_palette()).as_ref(), false)
    })
}

/// Returns the median duration in seconds, or `None` if `image` is not on a device.
fn time_readback(image: &Image) -> Result<Option<f64>, RenderError> {
    let Image::Device(image) = image else { return Ok(None) };
    let time_once = |_| {
        let start = Instant::now();
        image.read_pixels().map(|_| start.elapsed().as_secs_f64())
    };
    (0..MIN_FRAME_COUNT + 2).map(time_once).collect::<Result<_, _>>().map(compute_median)
}

fn compute_median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied()
}
