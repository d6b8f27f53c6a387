//! Prints a Markdown table of how time and memory scale with 10 times the triangles, instances, lights,
//! pixels or maze cells.
//!
//! Each value is the minimum over four single-sample runs, the first of which warms the caches.

mod common;

use std::f32::consts::{PI, TAU};
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use common::{BenchResult, create_rayscope_command, run_command};
use glam::{Vec3, vec3};

/// Generates an input of approximately the given element count, and returns the `render` arguments for it.
type InputGenerator = fn(&Path, u32) -> BenchResult<String>;

const ROWS: [(&str, u32, InputGenerator); 7] = [
    ("triangles", 200_000, generate_mesh),
    ("instances", 20_000, generate_instances),
    ("shapes from a loop", 100_000, generate_loop),
    ("lights", 40, generate_lights),
    ("emitters", 2_000, generate_emitters),
    ("pixels", 921_600, generate_size_arguments),
    ("maze cells", 1_600_000, generate_maze),
];

const SCENE_PREAMBLE: &str = "World.View 1280 720  World.Observer <0 -14 9>  World.LookAt <0 0 0>
World.Ambient (0.2 0.2 0.2)  World.Polygon <-10 -10 0> <10 -10 0> <10 10 0> <-10 10 0>
World.Rock \"pebble\" 1 (0.6 0.5 0.4)";

/// Streams the mesh to disk, because a child process inherits its parent's peak memory usage.
fn generate_mesh(directory: &Path, triangle_count: u32) -> BenchResult<String> {
    let ring_count = (triangle_count / 4).isqrt();
    let compute_vertex = |segment: u32, ring: u32| {
        let (phi, theta) =
            (TAU * segment as f32 / (2 * ring_count) as f32, PI * ring as f32 / ring_count as f32);
        let direction = vec3(phi.cos() * theta.sin(), phi.sin() * theta.sin(), theta.cos());
        direction * (1.0 + 0.1 * (direction * 9.0).map(f32::sin).element_product())
    };
    let mut file = BufWriter::new(File::create(directory.join("boulder.stl"))?);
    file.write_all(&[0; 80])?;
    file.write_all(&(4 * ring_count * ring_count).to_le_bytes())?;
    for (x, y) in (0..ring_count).flat_map(|y| (0..2 * ring_count).map(move |x| (x, y))) {
        for [b, c] in [
            [compute_vertex(x, y + 1), compute_vertex(x + 1, y + 1)],
            [compute_vertex(x + 1, y + 1), compute_vertex(x + 1, y)],
        ] {
            file.write_all(bytemuck::cast_slice(&[Vec3::ZERO, compute_vertex(x, y), b, c]))?;
            file.write_all(&[0; 2])?;
        }
    }
    file.flush()?;
    Ok("boulder.stl".into())
}

/// Scales the instances to cover the same fraction of the floor for any `count`.
fn generate_instances(directory: &Path, count: u32) -> BenchResult<String> {
    let width = 15.0 / (count as f32).sqrt();
    let scatter = format!("World.Scatter \"pebble\" {count} <-10 -10 0> <10 10 0> 1 {width} {width}");
    fs::write(
        directory.join("pebbles.world"),
        format!("{SCENE_PREAMBLE}\nWorld.Sun <1 -1 2> (1 1 1)\n{scatter}"),
    )?;
    Ok("pebbles.world".into())
}

fn generate_loop(directory: &Path, count: u32) -> BenchResult<String> {
    let sphere = format!("World.Sphere <[random(-10, 10)] [random(-10, 10)] 0> [5 / sqrt({count})]");
    fs::write(
        directory.join("loop.world"),
        format!("{SCENE_PREAMBLE}\nWorld.Sun <1 -1 2> (1 1 1)\nWorld.For i 1 {count} {sphere} World.End"),
    )?;
    Ok("loop.world".into())
}

fn generate_lights(directory: &Path, count: u32) -> BenchResult<String> {
    let (mut rng, intensity) = (fastrand::Rng::with_seed(1), 3.0 / count as f32);
    let lights: String = (0..count)
        .map(|_| [(); 2].map(|()| rng.f32() * 20.0 - 10.0))
        .map(|[x, y]| format!("World.Lamp <{x} {y} 4> ({intensity} {intensity} {intensity}) 10\n"))
        .collect();
    let scatter = "World.Scatter \"pebble\" 50 <-10 -10 0> <10 10 0> 1";
    fs::write(directory.join("lights.world"), format!("{SCENE_PREAMBLE}\n{lights}{scatter}"))?;
    Ok("lights.world --size 320x180".into())
}

/// Small emissive triangles above a floor, path traced. Their total area is the same for any `count`.
fn generate_emitters(directory: &Path, count: u32) -> BenchResult<String> {
    let (mut rng, size) = (fastrand::Rng::with_seed(1), 4.0 / (count as f32).sqrt());
    let mut generate_vector = || Vec3::from([(); 3].map(|()| rng.f32() * 2.0 - 1.0));
    let mut model = String::from(
        "mtllib emitters.mtl\nv -9 -5 -9\nv -9 -5 9\nv 9 -5 9\nv 9 -5 -9\nf 1 2 3 4\nusemtl emitter\n",
    );
    for _ in 0..count {
        let center = generate_vector() * 4.0;
        let vertices = [(); 3].map(|()| center + generate_vector() * size);
        model.extend(vertices.map(|vertex| format!("v {} {} {}\n", vertex.x, vertex.y, vertex.z)));
        model += "f -3 -2 -1\n";
    }
    fs::write(directory.join("emitters.mtl"), "newmtl emitter\nKd 0 0 0\nKe 9 9 9\n")?;
    fs::write(directory.join("emitters.obj"), model)?;
    Ok("emitters.obj --integrator path --no-denoise --no-auto-exposure --eye 0,4,16 --look-at 0,-3,0".into())
}

fn generate_size_arguments(_: &Path, count: u32) -> BenchResult<String> {
    let height = (count / 16 * 9).isqrt();
    Ok(format!("demo:room --size {}x{height}", count / height))
}

fn generate_maze(directory: &Path, cell_count: u32) -> BenchResult<String> {
    let size = format!("{0}x{0}", cell_count.isqrt());
    run_command(
        create_rayscope_command().args([
            "maze",
            "--size",
            &size,
            "--seed",
            "1",
            "-o",
            &format!("{size}.maze"),
        ]),
        directory,
    )?;
    Ok(format!("{size}.maze"))
}

/// Returns load plus build time in ms, peak memory in MiB, and frame time in ms.
fn measure_render(directory: &Path, arguments: &str) -> BenchResult<[f64; 3]> {
    let command_line = format!("render {arguments} --samples 1 -o out.bmp --stats out.json");
    let mut minimums = [f64::INFINITY; 3];
    for _ in 0..4 {
        let peak_memory = run_command(create_rayscope_command().args(command_line.split(' ')), directory)?
            .maxrss as f64
            / f64::from(1 << 20);
        let stats: serde_json::Value = serde_json::from_slice(&fs::read(directory.join("out.json"))?)?;
        let get_milliseconds = |phase: &str| stats["seconds"][phase].as_f64().unwrap_or(f64::NAN) * 1e3;
        let current =
            [get_milliseconds("load") + get_milliseconds("build"), peak_memory, get_milliseconds("render")];
        minimums = [0, 1, 2].map(|index| minimums[index].min(current[index]));
    }
    Ok(minimums)
}

fn main() -> BenchResult<()> {
    let directory = tempfile::tempdir()?;
    println!("| Input, scaled 10 times | Load, ms | Peak memory, MiB | Frame, ms |\n|---|---|---|---|");
    for (label, count, generate_input) in ROWS {
        let measure_count =
            |count| measure_render(directory.path(), &generate_input(directory.path(), count)?);
        let pairs = measure_count(count)?.into_iter().zip(measure_count(10 * count)?);
        let cells =
            pairs.map(|(baseline, scaled)| format!("{baseline:.0} to {scaled:.0}: {:.1}", scaled / baseline));
        println!("| {count} {label} | {} |", Vec::from_iter(cells).join(" | "));
    }
    Ok(())
}
