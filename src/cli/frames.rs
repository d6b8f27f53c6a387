//! Animation options. A frame depends only on its number, so a range can be split across processes.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use super::CliError;
use glam::DVec3;

use crate::formats::{AnimationFormat, Diagnostic, Document, get_extension};
use crate::render::ViewOptions;
use crate::scene::ClipPlanes;
use crate::setup::rotate_environment;

/// In seconds.
const DEFAULT_TURNTABLE_PERIOD: f64 = 5.0;

#[derive(clap::Args)]
#[command(next_help_heading = "Animation options")]
#[command(group = clap::ArgGroup::new("sequence").args(["frame_numbers", "turntable"]).multiple(true))]
pub(super) struct AnimationOptions {
    /// Render this inclusive range of frames; the frame number replaces #### in the output name
    #[arg(long = "frames", value_name = "A..B", requires = "output", value_parser = parse_frame_range)]
    frame_numbers: Option<RangeInclusive<u32>>,
    /// Frames per second; frame 0 is at --time
    #[arg(long, value_name = "N", default_value_t = 24.0, requires = "sequence", value_parser = parse_positive_number)]
    pub fps: f64,
    /// Orbit the look-at point, or rotate in place in a maze, with this period [default: 5]. Without --frames,
    /// render one whole turn as a looping .png or .gif, or as numbered files
    #[arg(long, value_name = "SECONDS", value_parser = parse_positive_number)]
    pub turntable: Option<Option<f64>>,
    /// Skip output files that already exist
    #[arg(long, requires = "sequence")]
    pub skip_existing: bool,
}

/// The frames to render, and how the time and the camera advance over them.
pub(super) struct FrameSequence {
    pub frame_numbers: RangeInclusive<u32>,
    seconds_per_frame: f64,
    frames_per_turn: Option<f64>,
}

impl AnimationOptions {
    /// Returns `None` if each frame is written to a file of its own.
    pub(super) fn select_format(&self, output: Option<&Path>) -> Result<Option<AnimationFormat>, CliError> {
        let is_whole_turn = self.turntable.is_some() && self.frame_numbers.is_none();
        let Some(output) = output else { return Ok(is_whole_turn.then_some(AnimationFormat::Apng)) };
        let is_pattern = output.file_name().is_some_and(|name| name.to_string_lossy().contains('#'));
        match get_extension(output).as_str() {
            _ if is_pattern || (self.turntable.is_none() && self.frame_numbers.is_none()) => Ok(None),
            "gif" => Ok(Some(AnimationFormat::Gif)),
            "apng" => Ok(Some(AnimationFormat::Apng)),
            _ if !is_whole_turn => Ok(None),
            "png" => Ok(Some(AnimationFormat::Apng)),
            _ => Err(CliError::usage(format!(
                "the output path is {}, expected a .png or .gif file for --turntable, or #### in its file name",
                output.display()
            ))),
        }
    }

    /// Returns `None` for a still image.
    pub(super) fn build_sequence(&self, document: &Document) -> Option<FrameSequence> {
        let Some(frame_numbers) = self.frame_numbers.clone() else {
            return Some(self.build_whole_turn(self.turntable?, get_animation_duration(document)));
        };
        let period = self.turntable.map(|period| period.unwrap_or(DEFAULT_TURNTABLE_PERIOD));
        let frames_per_turn = period.map(|period| period * self.fps);
        Some(FrameSequence { frame_numbers, seconds_per_frame: self.fps.recip(), frames_per_turn })
    }

    /// A seamless loop needs a whole number of frames, and of cycles of the scene's animation. An animation that is
    /// much longer than the turn stands still.
    fn build_whole_turn(&self, period: Option<f64>, duration: f64) -> FrameSequence {
        let nominal_period = period.unwrap_or(DEFAULT_TURNTABLE_PERIOD);
        let played_seconds =
            if duration > 0.0 { (nominal_period / duration).round() * duration } else { 0.0 };
        let period = period.unwrap_or(if played_seconds > 0.0 { played_seconds } else { nominal_period });
        let frame_count = (period * self.fps).round().max(1.0);
        FrameSequence {
            frame_numbers: 0..=frame_count as u32 - 1,
            seconds_per_frame: played_seconds / frame_count,
            frames_per_turn: Some(frame_count),
        }
    }

    pub(super) fn check_motion(&self, document: &Document) -> Option<Diagnostic> {
        (get_animation_duration(document) <= 0.0 && self.turntable.is_none()).then(|| {
            Diagnostic::warning("the scene has no animation, so all frames are identical")
                .with_hint("--turntable moves the camera")
        })
    }
}

fn get_animation_duration(document: &Document) -> f64 {
    document.as_scene().map_or(0.0, |scene| scene.animation.duration.into())
}

impl FrameSequence {
    pub(super) fn frame_count(&self) -> u64 {
        u64::from(self.frame_numbers.end() - self.frame_numbers.start()) + 1
    }

    /// Returns the view of one frame, and `document` with that frame's lighting.
    pub(super) fn build_frame(
        &self,
        base_view: &ViewOptions,
        document: &Document,
        frame_number: u32,
    ) -> (ViewOptions, Document) {
        let mut frame_document = document.clone();
        if let (Document::Scene(scene), Some(degrees)) =
            (&mut frame_document, self.compute_angle(frame_number))
        {
            // The planes would apply only to the frames at 0 degrees, where the camera has not moved.
            scene.camera.clip_planes = ClipPlanes::NONE;
            // The built-in lighting is aimed for the first view, so it turns with the camera.
            if scene.source_model.is_some() && base_view.setup.environment.is_none() {
                rotate_environment(scene, degrees);
            }
        }
        (self.build_frame_view(base_view, document, frame_number), frame_document)
    }

    /// The turntable's rotation in degrees.
    fn compute_angle(&self, frame_number: u32) -> Option<f32> {
        Some(360.0 * (f64::from(frame_number) / self.frames_per_turn?).fract() as f32)
    }

    fn build_frame_view(
        &self,
        base_view: &ViewOptions,
        document: &Document,
        frame_number: u32,
    ) -> ViewOptions {
        let time = base_view.time.unwrap_or(0.0) + (f64::from(frame_number) * self.seconds_per_frame) as f32;
        let mut view = ViewOptions { time: Some(time), ..base_view.clone() };
        let Some(degrees) = self.compute_angle(frame_number) else { return view };
        let camera = match document {
            Document::Scene(scene) => base_view.resolve_camera(&scene.at(time)),
            Document::Maze(maze) => match base_view.build_free_camera(maze) {
                Some(camera) => camera,
                None => {
                    let pose = base_view.resolve_pose(maze);
                    return ViewOptions { pose: Some(pose.position.extend(pose.heading + degrees)), ..view };
                }
            },
        };
        let origin = if let Document::Scene(scene) = document { scene.origin } else { DVec3::ZERO };
        view.eye = Some(origin + camera.orbited(degrees).eye.as_dvec3());
        // Autofocus would jump between surfaces.
        if view.resolve_lens(document.as_scene()).is_some_and(|lens| lens.focus_distance.is_none()) {
            view.focus_distance = Some(camera.eye.distance(camera.look_at));
        }
        view
    }
}

/// Replaces the last run of `#` in the file name with `frame_number`, zero-padded to the run's length.
pub(super) fn format_frame_path(pattern: &Path, frame_number: u32) -> Result<PathBuf, CliError> {
    let name = pattern.file_name().unwrap_or_default().to_string_lossy();
    let Some((prefix, suffix)) = name.rsplit_once('#') else {
        let message = format!(
            "the output path is {}, expected #### in its file name for the frame number",
            pattern.display()
        );
        return Err(CliError::usage(message));
    };
    let stem = prefix.trim_end_matches('#');
    let digit_count = prefix.len() - stem.len() + 1;
    Ok(pattern.with_file_name(format!("{stem}{frame_number:0digit_count$}{suffix}")))
}

fn parse_frame_range(text: &str) -> Result<RangeInclusive<u32>, String> {
    let (first, last) = text.split_once("..").unwrap_or((text, text));
    match (first.trim().parse(), last.trim().parse()) {
        (Ok(first), Ok(last)) if first <= last => Ok(first..=last),
        _ => Err("expected a frame number or an ascending range, such as 0..119".into()),
    }
}

fn parse_positive_number(text: &str) -> Result<f64, String> {
    let number = text.parse().ok().filter(|number| (1e-6..=1e9).contains(number));
    number.ok_or_else(|| "expected a value from 1e-6 to 1e9".into())
}
