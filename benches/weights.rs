//! Fits the total-cost weights to the frame times of generated scenes, and validates them on other scenes.
//!
//! `cargo bench --bench weights -- FILE...` validates on the demos and on each FILE. A time is the minimum of
//! `ROUND_COUNT` frames with counters disabled: CPU time on a software adapter, otherwise wall time.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::time::Instant;

use fastrand::Rng;
use glam::{IVec2, Vec2};
use rayscope::cost::heatmap::{CostHistogram, Heatmap};
use rayscope::formats::list_demos;
use rayscope::frame::{Metric, Settings, Stats};
use rayscope::maze::{Axis, CellRect, DEFAULT_FOV, Maze, Pose, TilePreset};
use rayscope::render::{DeviceChoice, RenderError, Renderer, Subject, ViewOptions};
use rayscope::scene::Scene;

const SIZE: [u32; 2] = [512, 288];
const ROUND_COUNT: usize = 3;
/// The forest and maze families have half as many.
const SCENES_PER_FAMILY: u64 = 12;
const COUNTER_NAMES: [&str; 7] =
    ["node visit", "primitive test", "alpha lookup", "continued", "grid step", "ray", "shadow ray"];

type BenchResult<T> = Result<T, Box<dyn Error>>;

struct Measurement {
    name: String,
    /// In the order of [`COUNTER_NAMES`].
    counts: [f64; 7],
    cost: f64,
    seconds: f64,
    heatmap_seconds: f64,
}

/// Generates a camera, 1 to 3 lights and, with probability 3/4, a floor that may be reflective.
fn generate_preamble(rng: &mut Rng) -> String {
    let (camera_y, height) = (rng.i32(-90..-35), rng.u32(4..40));
    let mut text = format!("World.LookAt <0 0 6> World.Eye 45 World.Observer <5 {camera_y} {height}>\n");
    for _ in 0..rng.u32(1..4) {
        text += &format!("World.Lamp <{} {} 60> (0.4 0.4 0.4) 500\n", rng.i32(-60..60), rng.i32(-60..20));
    }
    if rng.u32(..4) > 0 {
        text += &format!("World.Surface 1 {} 0 0.8 0.2 20 1 (1 1 1)\n", [0.0, 0.3][rng.usize(..2)]);
        text += "World.Polygon <-90 -90 0> <90 -90 0> <90 90 0> <-90 90 0>\n";
    }
    text
}

fn generate_trees(rng: &mut Rng, count: u32) -> String {
    let (species, seed, extent) =
        (["oak", "birch", "spruce", "bush"][rng.usize(..4)], rng.u16(..), 1 + count / 2);
    format!(
        "World.Tree \"T\" {species} 18 (0.3 0.6 0.2) {seed}\nWorld.Scatter \"T\" {count} <-{extent} -{extent}> <{extent} {extent}> 1\n"
    )
}

/// Generates spheres, cones or triangles with one material. `index` selects the shape and the material.
fn generate_primitives(rng: &mut Rng, index: u64) -> String {
    let surfaces = [
        "1 0 0 0.8 0.3 20 1 (1 0.5 0.5)",
        "0.6 0.5 0 0.8 0.3 20 1 (1 1 1)",
        "0.1 0.1 0.8 0.5 0.5 50 1.5 (1 1 1)",
        "1 0 0 0.8 0 1 1 \"paint:field\" 0.05",
    ];
    let mut text = format!("World.Depth 5 World.Surface {}\n", surfaces[index as usize % surfaces.len()]);
    let count = 1 << rng.u32(2..15);
    let size = 12.0 / (count as f32).sqrt();
    for _ in 0..count {
        let center = [(-20.0, 40.0), (-20.0, 40.0), (1.0, 20.0)].map(|(min, span)| min + span * rng.f32());
        let mut generate_point =
            || center.map(|coordinate| (coordinate + size * (4.0 * rng.f32() - 2.0)).to_string()).join(" ");
        text += &match index % 3 {
            0 => format!("World.Sphere <{}> {size}\n", generate_point()),
            1 => format!(
                "World.Cone <{}> {} <{}> {}\n",
                generate_point(),
                size / 3.0,
                generate_point(),
                size / 5.0
            ),
            _ => format!(
                "World.Polygon <{}> <{}> <{}>\n",
                generate_point(),
                generate_point(),
                generate_point()
            ),
        };
    }
    text
}

/// Generates a single-room maze with randomly positioned lights and grates, converted for ray tracing.
fn generate_maze(rng: &mut Rng) -> Subject {
    let (side_length, obstacle_density) = (rng.i32(6..40), rng.f32() * 0.15);
    let mut maze = Maze::filled(side_length as u32, side_length as u32, TilePreset::Wall);
    for cell in CellRect::from_corners(IVec2::ONE, IVec2::splat(side_length - 2)).cells() {
        let obstacle = [TilePreset::Light, TilePreset::Light, TilePreset::Grate(Axis::Y)][rng.usize(..3)];
        let tile = maze.build_tile(if rng.f32() < obstacle_density { obstacle } else { TilePreset::Floor });
        let index = maze.grid.intern_tile(tile).expect("the palette is below its capacity");
        maze.grid.set_palette_index(cell, index);
    }
    maze.to_scene(Pose::at_eye_height(Vec2::splat(1.2), 30.0).to_camera(DEFAULT_FOV)).into()
}

fn open_subject(file: &Path, trace: bool) -> BenchResult<Subject> {
    let mut view = ViewOptions { trace, size: Some(SIZE), ..ViewOptions::default() };
    let loaded = view.open(file).map_err(|errors| errors.to_string())?;
    Ok(view.subject(&loaded.document))
}

fn generate_subjects() -> BenchResult<Vec<(String, Subject)>> {
    let file = tempfile::Builder::new().suffix(".world").tempfile()?;
    let load_scene = |text: String| -> BenchResult<Scene> {
        std::fs::write(&file, text)?;
        let Subject::Traced { scene, .. } = open_subject(file.path(), false)? else {
            return Err("expected a scene, got a maze".into());
        };
        Ok(Scene::clone(&scene))
    };
    let (rng, mut subjects) = (&mut Rng::with_seed(1), Vec::new());
    for index in 0..SCENES_PER_FAMILY {
        subjects.push((
            format!("primitives {index}"),
            load_scene(generate_preamble(rng) + &generate_primitives(rng, index))?.into(),
        ));
        subjects.push((
            format!("single tree {index}"),
            Scene::from_model(load_scene(generate_trees(rng, 1))?).into(),
        ));
        if index.is_multiple_of(2) {
            let forest =
                generate_preamble(rng) + "World.Sky <0 -1 1> 10\n" + &generate_trees(rng, 2 << (index / 2));
            subjects.push((format!("forest {}", index / 2), load_scene(forest)?.into()));
            subjects.push((format!("maze {}", index / 2), generate_maze(rng)));
        }
    }
    Ok(subjects)
}

fn measure_subject(
    renderer: &mut Renderer,
    name: String,
    subject: &Subject,
    size: [u32; 2],
) -> Result<Measurement, RenderError> {
    eprintln!("timing {name}");
    let (base_settings, is_software) = (Settings::new(size), !renderer.is_hardware_accelerated());
    let Stats { rays, work, .. } =
        renderer.render(subject, &Settings { should_count_rays_and_work: true, ..base_settings })?.stats;
    let mut min_times = [f64::INFINITY; 2];
    for _ in 0..ROUND_COUNT {
        for (min_seconds, metric) in min_times.iter_mut().zip([None, Some(Metric::Total)]) {
            let (wall_start, cpu_start) = (Instant::now(), cpu_time::ProcessTime::now());
            let mut frame = renderer.render(subject, &Settings { metric, ..base_settings })?;
            if let Some(costs) = &frame.costs {
                Heatmap::new(CostHistogram::from_costs(costs), Default::default())
                    .paint(costs, &mut frame.picture);
            }
            *min_seconds = min_seconds
                .min(if is_software { cpu_start.elapsed() } else { wall_start.elapsed() }.as_secs_f64());
        }
    }
    let non_shadow_rays = rays.primary + rays.reflection + rays.refraction;
    let counts = [
        work.node_visits,
        work.primitive_tests,
        work.alpha_lookups,
        work.continued,
        work.grid_steps,
        non_shadow_rays,
        rays.shadow,
    ];
    let cost = Metric::Total.weights().compute_cost(&rays, &work) as f64;
    Ok(Measurement {
        name,
        counts: counts.map(|count| count as f64),
        cost,
        seconds: min_times[0],
        heatmap_seconds: min_times[1],
    })
}

/// Returns the seconds per count of each counter that minimize the sum of ln(predicted / measured)^2. Some
/// counters are correlated, and an unconstrained fit may assign all their time to one, so each weight is
/// clamped to between 1/8 and 4 times that of a node visit.
fn fit_weights(scenes: &[Measurement]) -> [f64; 7] {
    let mut seconds = [1e-8; 7];
    for _ in 0..20_000 {
        let predict_seconds = |scene: &Measurement| {
            scene.counts.iter().zip(seconds).map(|(count, unit_seconds)| count * unit_seconds).sum::<f64>()
        };
        seconds = std::array::from_fn(|counter_index| {
            let compute_gradient = |scene: &Measurement| scene.counts[counter_index] / predict_seconds(scene);
            let error: f64 = scenes
                .iter()
                .map(|scene| compute_gradient(scene) * (scene.seconds / predict_seconds(scene)).ln())
                .sum();
            (seconds[counter_index] * (error / scenes.iter().map(compute_gradient).sum::<f64>()).exp())
                .clamp(seconds[0] / 8.0, seconds[0] * 4.0)
        });
    }
    seconds
}

fn print_predictions(title: &str, scenes: &[Measurement], unit_seconds: f64) {
    println!(
        "\n{title:<44} {:>8} {:>9} {:>6} {:>8}  counts per pixel",
        "ms", "predicted", "ratio", "heatmap"
    );
    let compute_ratio = |scene: &Measurement| scene.cost * unit_seconds / scene.seconds;
    for scene in scenes {
        let (measured, predicted, heatmap) =
            (scene.seconds * 1e3, scene.cost * unit_seconds * 1e3, scene.heatmap_seconds / scene.seconds);
        let counts = scene.counts.map(|count| count / f64::from(SIZE[0] * SIZE[1]));
        println!(
            "{:<44} {measured:8.1} {predicted:9.1} {:6.2} {heatmap:8.2}  {counts:.2?}",
            scene.name,
            compute_ratio(scene)
        );
    }
    let accurate_count =
        scenes.iter().filter(|scene| compute_ratio(scene).ln().abs() <= 1.5_f64.ln()).count();
    println!("{accurate_count} of {} are predicted within a factor of 1.5", scenes.len());
}

fn main() -> BenchResult<()> {
    let renderer = &mut Renderer::new(&DeviceChoice::Gpu.into())?;
    println!("{}, {}x{}", renderer.device_name(), SIZE[0], SIZE[1]);
    let measurements = generate_subjects()?
        .into_iter()
        .map(|(name, subject)| measure_subject(renderer, name, &subject, SIZE));
    let training_set = measurements.collect::<Result<Vec<_>, _>>()?;
    for (counter_name, seconds) in COUNTER_NAMES.iter().zip(fit_weights(&training_set)) {
        println!("{counter_name:<16} {:6.1} ns", seconds * 1e9);
    }
    let logarithms = training_set.iter().map(|scene| (scene.seconds / scene.cost).ln());
    let unit_seconds = (logarithms.sum::<f64>() / training_set.len() as f64).exp();
    println!("{:?}\none unit takes {:.2} ns", Metric::Total.weights(), unit_seconds * 1e9);
    print_predictions("Training set", &training_set, unit_seconds);

    let argument_files =
        std::env::args().skip(1).filter(|argument| !argument.starts_with("--")).map(PathBuf::from);
    let mut test_set = Vec::new();
    let demo_files =
        list_demos().into_iter().map(|file| format!("demo:{}", file.with_extension("").display()).into());
    for file in demo_files.chain(argument_files) {
        let name = file.iter().rev().take(2).collect::<Vec<_>>().into_iter().rev().collect::<PathBuf>();
        test_set.push(measure_subject(
            renderer,
            name.display().to_string(),
            &open_subject(&file, true)?,
            SIZE,
        )?);
    }
    print_predictions("Test set", &test_set, unit_seconds);

    println!("\nWith the heatmap");
    for (demo, size) in
        [("demo:maze", [1280, 720]), ("demo:maze", [3840, 2160]), ("demo:metal", [3840, 2160])]
    {
        let Measurement { seconds, heatmap_seconds, .. } =
            measure_subject(renderer, demo.into(), &open_subject(demo.as_ref(), false)?, size)?;
        println!(
            "{demo} {size:?}: {:.1} ms with, {:.1} ms without, ratio {:.2}",
            heatmap_seconds * 1e3,
            seconds * 1e3,
            heatmap_seconds / seconds
        );
    }
    Ok(())
}
