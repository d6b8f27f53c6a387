//! `rayscope render`.

use std::path::{Path, PathBuf, absolute};

use super::frames::{AnimationOptions, FrameSequence, format_frame_path};
use super::session::Session;
use super::{CliError, CliResult, print_warnings, to_json, write_stderr_line, write_stdout};
use crate::cost::Meter;
use crate::cost::format::format_count;
use crate::cost::heatmap::{CostHistogram, Heatmap};
use crate::formats::{AnimationFormat, Diagnostic, Document, OutputFile, OutputFormat};
use crate::frame::{Frame, Settings};
use crate::render::{DeviceOptions, EmbeddedSceneWriter, Subject, ViewOptions};

/// Keeps an animated image small enough for a web page.
const DEFAULT_ANIMATION_SIZE: [u32; 2] = [640, 480];

/// Render an image without opening a window
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rayscope render demo:room -o room.png
  rayscope render tree.glb -o cost.png --heatmap --size 800x600
  rayscope render tree.glb -o wires.png --debug-view wireframe
  rayscope render balls.nff -o balls.bmp --samples 1 --stats balls.json
  rayscope render shoe.glb -o shoe.png --background transparent --shadow-catcher
  rayscope render shoe.glb -o shoe.gif --turntable
  rayscope render demo:forest -o day-####.png --frames 0..119")]
pub(super) struct RenderCommand {
    /// A scene, model, maze or WAD, or demo:NAME
    file: PathBuf,
    /// A .png, .bmp, .jpg or .exr file, or for an animation a .gif file [default: a new PNG named after the scene's title]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Also write timings and ray and work counts as JSON; - is standard output
    #[arg(long, value_name = "FILE")]
    stats: Option<PathBuf>,
    /// Embed the World source and the view in the PNG, so that opening it restores the scene
    #[arg(long)]
    store: bool,
    /// Omit the legend below the heatmap, so that the image has exactly the rows of --size
    #[arg(long, requires = "heatmap")]
    no_legend: bool,
    #[command(flatten)]
    animation: AnimationOptions,
    #[command(flatten)]
    pub(super) view: ViewOptions,
    #[command(flatten)]
    device: DeviceOptions,
}

impl RenderCommand {
    pub(super) fn run(mut self) -> CliResult {
        let animation_format = self.animation.select_format(self.output.as_deref())?;
        let image_path = self.output.as_deref().filter(|_| animation_format.is_none());
        let format =
            image_path.map_or(Ok(OutputFormat::Png), OutputFormat::from_path).map_err(to_usage_error)?;
        self.view.setup.is_turntable = self.animation.turntable.is_some();
        let mut session = Session::start(&self.file, &mut self.view, &self.device)?;
        let document = &session.loaded.document;
        let path = self.output.clone().unwrap_or_else(|| self.build_default_output_path(document));
        let Some(sequence) = self.animation.build_sequence(document) else {
            let document = document.clone();
            self.render_to_file(&mut session, (&self.view, &document), format, &path, self.stats_file())?;
            if self.output.is_none() {
                write_stderr_line(format_args!("wrote {}", path.display()));
            }
            return Ok(());
        };
        print_warnings(self.animation.check_motion(document));
        match animation_format {
            Some(_) if self.animation.skip_existing && path.is_file() => Ok(()),
            Some(format) => self.render_animated_image(&mut session, &sequence, format, &path),
            None => self.render_numbered_files(&mut session, &sequence, format, &path),
        }
    }

    fn render_numbered_files(
        &self,
        session: &mut Session,
        sequence: &FrameSequence,
        format: OutputFormat,
        pattern: &Path,
    ) -> CliResult {
        for frame_number in sequence.frame_numbers.clone() {
            let path = format_frame_path(pattern, frame_number)?;
            let stats = self.stats_file().map(|stats| format_frame_path(stats, frame_number)).transpose()?;
            if !(self.animation.skip_existing && path.is_file()) {
                let (view, document) =
                    sequence.build_frame(&self.view, &session.loaded.document, frame_number);
                self.render_to_file(session, (&view, &document), format, &path, stats.as_deref())?;
                write_stderr_line(format_args!("wrote {}", path.display()));
            }
        }
        Ok(())
    }

    fn render_animated_image(
        &self,
        session: &mut Session,
        sequence: &FrameSequence,
        format: AnimationFormat,
        path: &Path,
    ) -> CliResult {
        if self.store || self.stats.is_some() {
            return Err(CliError::usage(format!(
                "the output path is {}, expected #### in its file name for --store or --stats",
                path.display()
            )));
        }
        let output = OutputFile::try_new(path, &session.loaded.files)?;
        let document = session.loaded.document.clone();
        let scene_size = document.as_scene().and_then(|scene| scene.size);
        let size = self.view.size.or(scene_size).unwrap_or(DEFAULT_ANIMATION_SIZE);
        let base_view = ViewOptions { size: Some(size), ..self.view.clone() };
        let (subject, settings) = resolve_view(&base_view, &document);
        let frame_count = sequence.frame_count();
        let has_legend = settings.metric.is_some() && !self.no_legend;
        let file_size = if has_legend { Heatmap::compute_size_with_legend(size) } else { size };
        format.check_frames(frame_count, file_size, subject.has_alpha(&settings)).map_err(to_usage_error)?;
        let frames = session.run_with_progress(|meter| {
            let render_frame = |(index, frame_number)| {
                let (view, document) = sequence.build_frame(&base_view, &document, frame_number);
                let (subject, settings) = resolve_view(&view, &document);
                let status = format!("frame {} of {frame_count}", index + 1);
                let watch = &mut |status: &str, progress| {
                    (meter.watch)(status, (index as f32 + progress) / frame_count as f32)
                };
                let mut frame =
                    Meter { renderer: meter.renderer, watch }.render(&status, &subject, &settings)?;
                self.apply_heatmap(&mut frame, OutputFormat::Png);
                Ok(Frame { costs: None, lanes: None, ..frame })
            };
            sequence.frame_numbers.clone().enumerate().map(render_frame).collect::<Result<Vec<_>, _>>()
        })?;
        output.write(&format.encode_frames(&frames, self.animation.fps)?)?;
        let count_text = format_count(frame_count, "frame");
        write_stderr_line(format_args!("wrote {} with {count_text}", path.display()));
        Ok(())
    }

    /// `None` if `--stats` is absent or names standard output.
    fn stats_file(&self) -> Option<&Path> {
        self.stats.as_deref().filter(|path| path.as_os_str() != "-")
    }

    fn render_to_file(
        &self,
        session: &mut Session,
        (view, document): (&ViewOptions, &Document),
        format: OutputFormat,
        path: &Path,
        stats: Option<&Path>,
    ) -> CliResult {
        let output = OutputFile::try_new(path, &session.loaded.files)?;
        let scene_writer =
            self.store.then(|| EmbeddedSceneWriter::new(&session.loaded, view, path)).transpose()?;
        print_warnings(scene_writer.iter().flat_map(|writer| writer.warning.clone()));
        let is_same_path = stats.is_some_and(|stats| absolute(stats).ok() == absolute(path).ok());
        let stats = stats.map(|stats| OutputFile::try_new(stats, &session.loaded.files)).transpose()?;
        if is_same_path || stats.as_ref() == Some(&output) {
            return Err(CliError::usage(format!(
                "--output and --stats are both {}, expected different files",
                path.display()
            )));
        }

        let (subject, settings) = resolve_view(view, document);
        format.check_alpha(subject.has_alpha(&settings)).map_err(to_usage_error)?;
        let settings = Settings {
            should_count_rays_and_work: self.stats.is_some(),
            should_store_radiance: format == OutputFormat::Exr,
            ..settings
        };
        let mut frame = session.render(&subject, &settings)?;
        self.apply_heatmap(&mut frame, format);
        if session.loaded.warnings.is_empty() && frame.picture.pixels().all(|pixel| pixel.0[..3] == [0; 3]) {
            write_stderr_line(
                "note: the image is all black: the camera may face away from the scene, or face its unlit side",
            );
        }
        // Write the image last, because `--skip-existing` treats its existence as a completed frame.
        match stats {
            Some(stats) => stats.write(to_json(&frame.stats)?.as_bytes())?,
            None if self.stats.is_some() => write_stdout(to_json(&frame.stats)?)?,
            None => {}
        }
        match scene_writer {
            Some(writer) => writer.write(&frame)?,
            None => output.write(&format.encode(&frame)?)?,
        }
        Ok(())
    }

    /// An EXR stores the raw costs; other formats get the colormap.
    fn apply_heatmap(&self, frame: &mut Frame, format: OutputFormat) {
        let Some(costs) = &frame.costs else { return };
        if format == OutputFormat::Exr {
            (frame.radiance, frame.is_radiance_srgb) = (frame.to_metric_radiance(), false);
            return;
        }
        let heatmap = Heatmap::new(CostHistogram::from_costs(costs), self.view.heatmap_options);
        heatmap.paint(costs, &mut frame.picture);
        if !self.no_legend && !heatmap.draw_legend(&mut frame.picture) {
            write_stderr_line(format_args!(
                "note: the image is too narrow for a legend. {}",
                heatmap.format_summary()
            ));
        }
    }

    /// The title is untrusted input, so it must not select a directory or overwrite a file.
    fn build_default_output_path(&self, document: &Document) -> PathBuf {
        let title = if let Document::Scene(scene) = document { scene.title.clone() } else { None };
        let name = title.map_or(self.file.clone(), PathBuf::from);
        let suffix = if self.animation.turntable.is_some() { " turntable" } else { "" };
        let stem = name.file_stem().unwrap_or_default().to_string_lossy() + suffix;
        OutputFile::find_unused_path("".as_ref(), &stem, "png")
    }
}

fn resolve_view(view: &ViewOptions, document: &Document) -> (Subject, Settings) {
    let subject = view.subject(document);
    let settings = view.settings(document, subject.choose_default_sample_count(view));
    (subject, settings)
}

fn to_usage_error(error: Diagnostic) -> CliError {
    CliError::usage(error.format_summary())
}
