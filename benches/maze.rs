//! Times the raycaster against a kernel that only fills the image, and a large maze against a small one.
//!
//! Each time covers a whole frame, including readback.

use std::hint::black_box;
use std::sync::Arc;
use std::time::Instant;

use glam::{IVec2, Vec2};
use pollster::FutureExt;
use rayscope::cost::heatmap::{CostHistogram, Heatmap};
use rayscope::frame::{Metric, Settings};
use rayscope::maze::{Axis, DEFAULT_FOV, GeneratorOptions, Maze, Pose, TilePreset};
use rayscope::render::{DeviceChoice, RenderError, Renderer, Subject};
use wgpu::BufferUsages;

const SIZE: [u32; 2] = [1280, 720];
const ROUND_COUNT: usize = 30;

const FILL_SHADER: &str = "
@group(0) @binding(0) var<storage, read_write> pixels: array<u32>;

@compute @workgroup_size(8, 8)
fn fill_pixels(@builtin(global_invocation_id) id: vec3u) {
    pixels[id.y * WIDTH + id.x] = pack4x8unorm(vec4(vec2f(id.xy) / f32(WIDTH), 0.0, 1.0));
}";

type BenchResult<T> = Result<T, Box<dyn std::error::Error>>;
type RenderFn = Box<dyn FnMut() -> BenchResult<()>>;

/// `device_name` selects the adapter that the other cases use.
fn create_fill_case(device_name: &str) -> BenchResult<RenderFn> {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let adapter = instance.enumerate_adapters(wgpu::Backends::all()).block_on().into_iter().find(|adapter| {
        let info = adapter.get_info();
        format!("{} on {:?}", info.name, info.backend) == device_name
    });
    let adapter = adapter.ok_or(RenderError::NoAdapter)?;
    let descriptor = wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() };
    let (device, queue) = adapter.request_device(&descriptor).block_on()?;
    let source = wgpu::ShaderSource::Wgsl(format!("const WIDTH = {}u;{FILL_SHADER}", SIZE[0]).into());
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    });
    let size = u64::from(SIZE[0] * SIZE[1] * 4);
    let [pixels, staging_buffer] =
        [BufferUsages::STORAGE | BufferUsages::COPY_SRC, BufferUsages::MAP_READ | BufferUsages::COPY_DST]
            .map(|usage| {
                device.create_buffer(&wgpu::BufferDescriptor {
                    label: None,
                    size,
                    usage,
                    mapped_at_creation: false,
                })
            });
    let bind_group = device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &pipeline.get_bind_group_layout(0),
        entries: &[wgpu::BindGroupEntry { binding: 0, resource: pixels.as_entire_binding() }],
    });
    Ok(Box::new(move || {
        let mut encoder = device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &bind_group, &[]);
        pass.dispatch_workgroups(SIZE[0] / 8, SIZE[1] / 8, 1);
        drop(pass);
        encoder.copy_buffer_to_buffer(&pixels, 0, &staging_buffer, 0, size);
        queue.submit([encoder.finish()]);
        staging_buffer.map_async(wgpu::MapMode::Read, .., drop);
        device.poll(wgpu::PollType::wait_indefinitely())?;
        black_box(staging_buffer.get_mapped_range(..)?.to_vec());
        staging_buffer.unmap();
        Ok(())
    }))
}

fn create_renderer() -> Result<Renderer, RenderError> {
    Renderer::new(&DeviceChoice::Gpu.into())
}

fn create_render_case(maze: Maze, size: [u32; 2], is_traced: bool) -> BenchResult<RenderFn> {
    let (mut renderer, maze) = (create_renderer()?, Arc::new(maze));
    Ok(Box::new(move || {
        let subject = Subject::from_maze(maze.clone(), maze.start, DEFAULT_FOV, is_traced);
        renderer.render(&subject, &Settings::new(size))?;
        Ok(())
    }))
}

/// Each frame changes the color of every lamp, so the light grid is computed again around them.
fn create_edit_case(mut maze: Maze) -> BenchResult<RenderFn> {
    let mut renderer = create_renderer()?;
    Ok(Box::new(move || {
        maze.grid.palette.iter_mut().flat_map(|tile| &mut tile.light_color).for_each(|color| *color *= 0.99);
        let subject = Subject::from_maze(Arc::new(maze.clone()), maze.start, DEFAULT_FOV, false);
        renderer.render(&subject, &Settings::new(SIZE))?;
        Ok(())
    }))
}

fn remove_lights(mut maze: Maze) -> Maze {
    maze.grid.palette.iter_mut().for_each(|tile| tile.light_color = None);
    maze
}

fn create_heatmap_case(maze: Maze) -> BenchResult<RenderFn> {
    let (mut renderer, pose) = (create_renderer()?, maze.start);
    let subject = Subject::from_maze(Arc::new(maze), pose, DEFAULT_FOV, false);
    Ok(Box::new(move || {
        let mut frame =
            renderer.render(&subject, &Settings { metric: Some(Metric::Total), ..Settings::new(SIZE) })?;
        let costs = frame.costs.ok_or("the frame has no costs")?;
        Heatmap::new(CostHistogram::from_costs(&costs), Default::default()).paint(&costs, &mut frame.picture);
        Ok(())
    }))
}

/// A corridor of 19 cells through the center of a solid maze, with `obstacle` in every third cell.
fn build_corridor(side_length: u32, obstacle: TilePreset) -> Maze {
    let mut maze = Maze::filled(side_length, side_length, TilePreset::Wall);
    let first_cell = IVec2::splat(side_length as i32 / 2) - IVec2::new(9, 0);
    for offset in 0..19 {
        let tile = maze.build_tile(if offset % 3 == 2 { obstacle } else { TilePreset::Floor });
        let index = maze.grid.intern_tile(tile).expect("the palette is not full");
        maze.grid.set_palette_index(first_cell + IVec2::new(offset, 0), index);
    }
    Maze { start: Pose::at_eye_height(first_cell.as_vec2() + Vec2::splat(0.5), 5.0), ..maze }
}

fn main() -> BenchResult<()> {
    let device_name = create_renderer()?.device_name().to_owned();
    println!("{device_name}, {}x{}, minimum of {ROUND_COUNT} frames", SIZE[0], SIZE[1]);
    let create_raycast_case = |maze| create_render_case(maze, SIZE, false);
    let create_raytrace_case = |maze| create_render_case(maze, SIZE.map(|dimension| dimension / 4), true);
    let mut cases = [
        ("a kernel that only fills the image", create_fill_case(&device_name)?),
        ("a corridor in a 21x21 maze", create_raycast_case(build_corridor(21, TilePreset::Floor))?),
        ("the same in a 4001x4001 maze", create_raycast_case(build_corridor(4001, TilePreset::Floor))?),
        ("that maze with lamps, after an edit", create_edit_case(build_corridor(4001, TilePreset::Light))?),
        (
            "a corridor of six glass panes",
            create_raycast_case(build_corridor(21, TilePreset::Glass(Axis::Y)))?,
        ),
        (
            "a generated maze, from its start",
            create_raycast_case(GeneratorOptions::default().generate_maze())?,
        ),
        (
            "the same without its lights",
            create_raycast_case(remove_lights(GeneratorOptions::default().generate_maze()))?,
        ),
        (
            "the same, lit, with its heatmap",
            create_heatmap_case(GeneratorOptions::default().generate_maze())?,
        ),
        ("the same traced, at 320x180", create_raytrace_case(GeneratorOptions::default().generate_maze())?),
        (
            "21x21 with lights traced, at 320x180",
            create_raytrace_case(build_corridor(21, TilePreset::Light))?,
        ),
        ("4001x4001 likewise", create_raytrace_case(build_corridor(4001, TilePreset::Light))?),
    ]
    .map(|(name, render_frame)| (name, render_frame, f64::INFINITY));
    // Interleaving the cases spreads background load evenly over them.
    for _ in 0..ROUND_COUNT {
        for (_, render_frame, min_seconds) in &mut cases {
            let start = Instant::now();
            render_frame()?;
            *min_seconds = min_seconds.min(start.elapsed().as_secs_f64());
        }
    }
    for (name, _, seconds) in &cases {
        println!("{name:<40}{:>8.2} ms{:>8.2} times the fill", seconds * 1e3, seconds / cases[0].2);
    }
    println!("4001x4001 takes {:.2} times as long as 21x21", cases[2].2 / cases[1].2);
    Ok(())
}
