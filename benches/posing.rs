//! Prints a Markdown table that compares posing a character of 50,000 triangles with building it.
//!
//! Each time is that of a tiny frame of a changed scene, less that of repeating the frame. Posing includes
//! `Scene::at`, validation, the refit or rebuild, packing and the upload.

#[path = "../tests/models/character.rs"]
mod character;
#[path = "../tests/models/writers.rs"]
#[allow(dead_code, reason = "the benchmark writes only GLB")]
mod writers;

use std::error::Error;
use std::fs;
use std::path::Path;
use std::time::Instant;

use rayscope::formats::{self, Document};
use rayscope::frame::Settings;
use rayscope::render::{DeviceChoice, Renderer, Subject};
use rayscope::scene::Scene;

type BenchResult<T> = Result<T, Box<dyn Error>>;

const FRAME_COUNT: u32 = 120;
const BUILD_COUNT: u32 = 7;

const LANDSCAPE: &str = r#"World.Observer <0 -12 3>  World.LookAt <0 0 2>  World.Sun <1 -1 2> (1 1 1)
World.Model "boulder.glb" <0 30 0> 10
World.Rock "pebble" 1 (0.6 0.5 0.4)  World.Scatter "pebble" 10000 <-100 -100 0> <100 100 0> 1
World.Model "character.glb" <0 0 0>"#;

fn load_scene(path: &Path) -> BenchResult<Scene> {
    match formats::open(path).map_err(|errors| errors.to_string())?.document {
        Document::Scene(scene) => Ok(*scene),
        Document::Maze(_) => Err("expected a scene, got a maze".into()),
    }
}

/// Returns the milliseconds that creating and uploading a scene add to a frame.
fn time_update(renderer: &mut Renderer, create_scene: impl FnOnce() -> Scene) -> BenchResult<f64> {
    let (settings, start) = (Settings::new([8, 8]), Instant::now());
    let subject = Subject::from(create_scene());
    renderer.render(&subject, &settings)?;
    let first_duration = start.elapsed();
    renderer.render(&subject, &settings)?;
    Ok(first_duration.saturating_sub(start.elapsed() - first_duration).as_secs_f64() * 1e3)
}

/// Returns the median time to build the character's BLAS, without the data that only a refit needs.
fn time_build(renderer: &mut Renderer, character: &Scene) -> BenchResult<f64> {
    let time_once = |_| {
        let scene = Scene { animation: Default::default(), ..character.at(0.0) };
        time_update(renderer, || scene)
    };
    let mut times: Vec<f64> = (0..BUILD_COUNT).map(time_once).collect::<BenchResult<_>>()?;
    times.sort_by(f64::total_cmp);
    Ok(times[times.len() / 2])
}

fn main() -> BenchResult<()> {
    let directory = tempfile::tempdir()?;
    let mut boulder = character::build_character([500, 1000], 0.0, 0.0);
    boulder.json["animations"] = serde_json::json!([]);
    fs::write(directory.path().join("boulder.glb"), boulder.to_glb())?;
    fs::write(
        directory.path().join("character.glb"),
        character::build_character([125, 200], 0.2, 1.0).to_glb(),
    )?;
    fs::write(directory.path().join("landscape.world"), LANDSCAPE)?;
    let mut renderer = Renderer::new(&DeviceChoice::Gpu.into())?;
    let build_time = time_build(&mut renderer, &load_scene(&directory.path().join("character.glb"))?)?;
    println!(
        "| Character | Build, ms | Median pose, ms | Mean pose, ms | Mean pose / build |\n|---|---|---|---|---|"
    );
    for (label, name) in
        [("Alone", "character.glb"), ("Among 1M triangles and 10,000 instances", "landscape.world")]
    {
        let scene = load_scene(&directory.path().join(name))?;
        time_update(&mut renderer, || scene.at(0.0))?;
        let time_frame = |frame: u32| {
            time_update(&mut renderer, || {
                scene.at(scene.animation.duration * frame as f32 / FRAME_COUNT as f32)
            })
        };
        let mut times: Vec<f64> = (1..=FRAME_COUNT).map(time_frame).collect::<BenchResult<_>>()?;
        times.sort_by(f64::total_cmp);
        let (median, mean) = (times[times.len() / 2], times.iter().sum::<f64>() / times.len() as f64);
        println!("| {label} | {build_time:.1} | {median:.1} | {mean:.1} | {:.2} |", mean / build_time);
    }
    Ok(())
}
