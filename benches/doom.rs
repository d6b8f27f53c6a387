//! Times opening each Freedoom map, and frames of the slowest, and prints Markdown tables. Needs Freedoom in
//! `DOOMWADDIR`.

#[path = "../tests/common/wad.rs"]
#[allow(dead_code, reason = "the benchmark needs only the Freedoom paths")]
mod wad;

use std::error::Error;
use std::sync::Arc;
use std::time::Instant;

use rayscope::doom::{Lighting, Map, MapState, SceneBuilder, Viewpoint};
use rayscope::formats::wad::WadOptions;
use rayscope::formats::{self, LoadedDocument};
use rayscope::frame::Settings;
use rayscope::render::{DeviceChoice, Renderer, Subject, ViewOptions};

type BenchResult<T> = Result<T, Box<dyn Error>>;

const ROW_COUNT: usize = 3;
const FRAME_SIZE: [u32; 2] = [640, 360];
const FRAME_COUNT: u32 = 15;

/// Renders a tiny frame, whose time is that of building the BVH and uploading the scene.
fn upload_scene(renderer: &mut Renderer, loaded: &LoadedDocument) -> BenchResult<()> {
    renderer.render(&ViewOptions::default().subject(&loaded.document), &Settings::new([8, 8]))?;
    Ok(())
}

/// Returns the median milliseconds of a frame from the start: of an unchanged scene, of a scene in which only time
/// passes, and of one in which a door moves too.
fn time_frames(renderer: &mut Renderer, map: &Arc<Map>, lighting: Lighting) -> BenchResult<[f64; 3]> {
    let door_line = map.linedefs.iter().find(|linedef| matches!(linedef.special, 1 | 31 | 117 | 118));
    let door = map.sidedefs[door_line.and_then(|linedef| linedef.back).ok_or("expected a door")?].sector;
    let (mut builder, mut state) = (SceneBuilder::new(map.clone(), true), MapState::new(map));
    let camera = Viewpoint::from_start(map).to_camera(Viewpoint::DEFAULT_FOV);
    let mut subject = Subject::from(builder.build_scene(&state, camera, lighting));
    let mut times = [const { Vec::new() }; 3];
    for _ in 0..FRAME_COUNT {
        for (case, times) in times.iter_mut().enumerate() {
            let start = Instant::now();
            if case > 0 {
                state.tic += 1;
                state.sectors[door].ceiling_height += if case == 2 { 2.0 } else { 0.0 };
                subject = builder.build_scene(&state, camera, lighting).into();
            }
            renderer.render(&subject, &Settings::new(FRAME_SIZE))?;
            times.push(start.elapsed());
        }
    }
    times.iter_mut().for_each(|times| times.sort());
    Ok(times.map(|times| times[times.len() / 2].as_secs_f64() * 1e3))
}

fn main() -> BenchResult<()> {
    let (mut renderer, mut rows) = (Renderer::new(&DeviceChoice::Gpu.into())?, Vec::new());
    for path in [1, 2].map(wad::get_freedoom_path) {
        let first = formats::open(&path)?;
        // Compiles the kernel.
        upload_scene(&mut renderer, &first)?;
        for name in first.doom.ok_or("expected a WAD")?.wad.map_names() {
            let (options, start) =
                (WadOptions { map: Some(name.to_string()), ..WadOptions::default() }, Instant::now());
            let loaded = formats::open_with_options(&path, &options)?;
            let open_time = start.elapsed();
            upload_scene(&mut renderer, &loaded)?;
            rows.push((start.elapsed(), open_time, loaded.doom.ok_or("expected a WAD")?.map));
        }
    }
    rows.sort_by_key(|row| std::cmp::Reverse(row.0));
    rows.truncate(ROW_COUNT);
    println!("| Map | Open (ms) | Open and upload (ms) |\n|---|---|---|");
    for (total_time, open_time, map) in &rows {
        println!("| {} | {} | {} |", map.name, open_time.as_millis(), total_time.as_millis());
    }
    println!("\n| Map | Lighting | Unchanged (ms) | Next tic (ms) | Moving door (ms) | Door / unchanged |");
    println!("|---|---|---|---|---|---|");
    for (_, _, map) in &rows {
        for lighting in [Lighting::Classic, Lighting::Traced] {
            let [unchanged, next_tic, door] = time_frames(&mut renderer, map, lighting)?;
            let (name, ratio) = (map.name, door / unchanged);
            println!("| {name} | {lighting:?} | {unchanged:.1} | {next_tic:.1} | {door:.1} | {ratio:.2} |");
        }
    }
    Ok(())
}
