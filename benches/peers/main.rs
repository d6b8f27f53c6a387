//! Times rayscope, POV-Ray and Tachyon on a directory of NFF files, then rayscope and POV-Ray on the solids
//! in `solids/`, and prints two Markdown tables.
//!
//! Each value is the CPU time of the whole process in seconds, the minimum of three runs after a warm-up run.
//! Settings: 1024x1024, one sample, depth 5, no ray cutoff, uncompressed output image.

#[path = "../common/mod.rs"]
mod common;
mod convert;
mod held_out_scenes;
mod image_similarity;
mod povray;
mod tachyon;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use clap::Parser;
use common::{BenchResult, create_rayscope_command, run_command};
use rayscope::formats::{self, Document};
use rayscope::scene::Scene;

const IMAGE_SIZE: u32 = 1024;
const RUN_COUNT: usize = 3;

/// Each scene's name, and its text for rayscope and for POV-Ray.
macro_rules! include_solid_scenes {
    ($($name:literal),*) => {[$((
        $name,
        concat!(include_str!("solids/stage.world"), include_str!(concat!("solids/", $name, ".world"))),
        concat!(include_str!("solids/stage.pov"), include_str!(concat!("solids/", $name, ".pov"))),
    )),*]};
}
const SOLID_SCENES: [(&str, &str, &str); 4] = include_solid_scenes!["dice", "dimples", "lenses", "rooks"];

/// The last row is each renderer's speedup over the faster of POV-Ray and Tachyon.
#[derive(Parser)]
struct Arguments {
    /// Also time the kernels on the Vulkan driver of this manifest
    #[arg(long, value_name = "FILE")]
    driver: Vec<PathBuf>,
    /// Also time this command, which reads scene.nff and writes out.ppm
    #[arg(long, value_name = "COMMAND")]
    peer: Vec<String>,
    /// Rotate the scenes and their cameras randomly, and add three generated scenes
    #[arg(long = "unseen", value_name = "SEED")]
    held_out_seed: Option<u64>,
    /// Directory of NFF files; without it only the solids are timed
    scene_directory: Option<PathBuf>,
    /// Additional options for `rayscope render`
    #[arg(allow_hyphen_values = true)]
    options: Vec<String>,
}

struct Runner {
    name: String,
    command: Command,
    seconds: Vec<f64>,
}

impl Arguments {
    /// `time_runners` requires rayscope to be first, and `main` requires POV-Ray and Tachyon to be last.
    fn create_runners(&self, scene_file: &str) -> BenchResult<Vec<Runner>> {
        let create_rayscope_runner = |name: &str, options: &[String]| {
            let mut command = create_rayscope_command();
            let command_line = format!(
                "render {scene_file} -o out.bmp --size {IMAGE_SIZE}x{IMAGE_SIZE} --samples 1 --cutoff 0"
            );
            command.args(command_line.split(' ')).args(options);
            Runner { name: name.into(), command, seconds: Vec::new() }
        };
        let create_peer_runner = |command_line: &String| {
            let (program, arguments) = command_line.split_once(' ').unwrap_or((command_line, ""));
            let mut command = Command::new(program);
            command.args(arguments.split_whitespace());
            Runner { name: program.into(), command, seconds: Vec::new() }
        };
        let mut runners = vec![create_rayscope_runner("rayscope", &self.options)];
        for driver in &self.driver {
            let mut runner = create_rayscope_runner(&format!("on {}", driver.display()), &self.options);
            runner.command.env("VK_ICD_FILENAMES", driver.canonicalize()?);
            runners.push(runner);
        }
        runners.push(create_rayscope_runner("--device cpu", &["--device=cpu".into()]));
        let thread_count = std::thread::available_parallelism()?;
        let default_peers = [
            format!(
                "povray +Iscene.pov +Oout.ppm +FP +W{IMAGE_SIZE} +H{IMAGE_SIZE} +WT{thread_count} -A -D -V File_Gamma=1.0"
            ),
            format!(
                "tachyon-nox scene.dat -o out.ppm -format PPM -numthreads {thread_count} -fullshade -shade_phong"
            ),
        ];
        runners.extend(self.peer.iter().chain(&default_peers).map(create_peer_runner));
        Ok(runners)
    }

    /// Returns the name and NFF text of each scene.
    fn load_scenes(&self, directory: &Path) -> BenchResult<Vec<(String, String)>> {
        let mut files: Vec<PathBuf> = fs::read_dir(directory)?.flatten().map(|entry| entry.path()).collect();
        files.retain(|file| formats::get_extension(file) == "nff");
        files.sort();
        let (mut scenes, mut rng) = (Vec::new(), self.held_out_seed.map(fastrand::Rng::with_seed));
        for file in files {
            let mut text = fs::read_to_string(&file)?;
            if let Some(rng) = &mut rng {
                text = held_out_scenes::rotate_scene(&text, &open_scene(&file)?.camera, rng)?;
            }
            scenes.push((file.file_stem().unwrap_or_default().display().to_string(), text));
        }
        scenes.extend(
            rng.iter_mut().flat_map(held_out_scenes::generate_scenes).map(|(name, text)| (name.into(), text)),
        );
        Ok(scenes)
    }
}

fn open_scene(file: &Path) -> BenchResult<Box<Scene>> {
    let Document::Scene(scene) = formats::open(file)?.document else {
        return Err("expected a scene, got a maze".into());
    };
    Ok(scene)
}

fn benchmark_nff_scene(name: &str, text: &str, runners: &mut [Runner]) -> BenchResult<()> {
    let directory = tempfile::tempdir()?;
    let resolve_path = |file: &str| directory.path().join(file);
    fs::write(resolve_path("scene.nff"), text)?;
    let scene = open_scene(&resolve_path("scene.nff"))?;
    fs::write(resolve_path("scene.pov"), povray::format_scene(&scene))?;
    fs::write(resolve_path("scene.dat"), tachyon::format_scene(&scene))?;
    time_runners(name, directory.path(), runners)
}

/// Appends one time to each runner's `seconds`. Runs are interleaved, so that drift in machine speed affects
/// all runners equally.
fn time_runners(name: &str, directory: &Path, runners: &mut [Runner]) -> BenchResult<()> {
    let resolve_path = |file: &str| directory.join(file);
    let mut rayscope_image = None;
    for runner in runners.iter_mut() {
        run_command(&mut runner.command, directory)?;
        let output_path = ["out.bmp", "out.ppm"].map(resolve_path).into_iter().find(|file| file.exists());
        let output_path = output_path.ok_or(format!("{} wrote neither out.bmp nor out.ppm", runner.name))?;
        let image = image::open(&output_path)?.into_rgb8();
        fs::remove_file(output_path)?;
        if !image_similarity::is_same_view(rayscope_image.get_or_insert_with(|| image.clone()), &image) {
            return Err(format!("{} rendered a different view of {name}", runner.name).into());
        }
    }
    let mut min_times = vec![f64::INFINITY; runners.len()];
    for _ in 0..RUN_COUNT {
        for (runner, min_seconds) in runners.iter_mut().zip(&mut min_times) {
            let usage = run_command(&mut runner.command, directory)?;
            *min_seconds = min_seconds.min((usage.utime + usage.stime).as_secs_f64());
        }
    }
    runners.iter_mut().zip(min_times).for_each(|(runner, min_seconds)| runner.seconds.push(min_seconds));
    Ok(())
}

fn print_row(label: &str, runners: &[Runner], format_cell: impl Fn(&Runner) -> String) {
    println!("| {label} | {} |", Vec::from_iter(runners.iter().map(format_cell)).join(" | "));
}

fn print_header(runners: &[Runner]) {
    print_row("Scene", runners, |runner| runner.name.clone());
    print_row("---", runners, |_| "---".into());
}

/// The last `peer_count` runners are the peers.
fn print_speedups(runners: &[Runner], peer_count: usize) {
    let peers = &runners[runners.len() - peer_count..];
    let find_best_time =
        |index: usize| peers.iter().map(|peer| peer.seconds[index]).fold(f64::INFINITY, f64::min);
    print_row("speedup, geometric mean", runners, |runner| {
        let speedups =
            runner.seconds.iter().enumerate().map(|(index, seconds)| find_best_time(index) / seconds);
        format!("{:.2}", speedups.product::<f64>().powf(1.0 / runner.seconds.len() as f64))
    });
}

fn benchmark_solids(arguments: &Arguments) -> BenchResult<()> {
    let mut runners = arguments.create_runners("scene.world")?;
    // Tachyon has no solids, and the other peers read NFF.
    runners.pop();
    let povray_index = runners.len() - 1;
    runners.drain(povray_index - arguments.peer.len()..povray_index);
    print_header(&runners);
    for (index, (name, world_text, povray_text)) in SOLID_SCENES.into_iter().enumerate() {
        let directory = tempfile::tempdir()?;
        fs::write(directory.path().join("scene.world"), world_text)?;
        fs::write(directory.path().join("scene.pov"), povray_text)?;
        time_runners(name, directory.path(), &mut runners)?;
        print_row(name, &runners, |runner| format!("{:.2}", runner.seconds[index]));
    }
    print_speedups(&runners, 1);
    Ok(())
}

fn main() -> BenchResult<()> {
    let arguments = Arguments::parse_from(std::env::args().filter(|argument| argument != "--bench"));
    if let Some(directory) = &arguments.scene_directory {
        let mut runners = arguments.create_runners("scene.nff")?;
        print_header(&runners);
        for (index, (name, text)) in arguments.load_scenes(directory)?.iter().enumerate() {
            benchmark_nff_scene(name, text, &mut runners)?;
            print_row(name, &runners, |runner| format!("{:.2}", runner.seconds[index]));
        }
        print_speedups(&runners, 2);
        println!();
    }
    benchmark_solids(&arguments)
}
