//! Dispatches the raycaster's two kernels, `shaders/raycast/`, on one tile of full-height columns at a time.
//!
//! A column stores a fixed number of transparent layers. When a ray hits more, the film is rendered again with a
//! larger capacity, fewer columns per tile and shorter spans, so no layer is dropped and no invocation exceeds
//! the loop iteration cap of older drivers.

mod lights;
mod textures;

use std::time::Instant;

use glam::{IVec2, UVec2, Vec2, Vec3};

use super::grid::{GridBuffers, TILE_CONSTANTS};
use super::shader::{Shader, SourceFile, include_wgsl};
use super::{Commands, Gpu, GpuFilm, GpuImage, NamedResource, Pipeline, RenderError, Submission};
use crate::frame::{FILM_CONSTANTS, FilmPlanes, PhaseTimings, RenderTile, Settings, TileResult, Weights};
use crate::geometry::constants::{DEPTH_BIASES, RAYCAST_CONSTANTS};
use crate::gpu_layout::shared_struct;
use crate::maze::lighting::{LIGHT_LAYOUT_CONSTANTS, LIGHTING_CONSTANTS, LightGrid, WINDOW_CONSTANTS};
use crate::maze::{ColumnCamera, Maze};
use lights::{LightBuffer, LightUniforms};
use textures::TextureBuffers;

const WORKGROUP_SIZE: u32 = 64;
const MIN_LAYERS_PER_COLUMN: u32 = 16;
/// Below the 65,535 iterations that older drivers allow for all loops of an invocation together.
const MAX_ITERATIONS_PER_INVOCATION: u32 = 60_000;
/// The maximum iterations per row apart from its layers, reached when all eight lanes diverge.
const ITERATIONS_PER_ROW: u32 = 42;
/// Bounds a tile's pixels times layers, and therefore its time and memory.
const MAX_WORK_PER_TILE: u64 = 1 << 27;

shared_struct! {
    /// The first kernel writes this and [`Column`] for the second. The host needs only their sizes.
    struct ColumnHit {
        cell: IVec2,
        inward_normal: Vec2,
        depth: f32,
        u: f32,
        footprint: f32,
        brightness: f32,
        texture_index: u32,
        is_emissive: u32,
        light: u32,
        _padding: u32,
    }
}

shared_struct! {
    struct Column {
        direction: Vec2,
        opaque_hit: ColumnHit,
        opaque_light: [u32; 3],
        layer_count: u32,
        first_layer_depth: f32,
        step_count: u32,
    }
}

shared_struct! {
    struct ColumnCounters {
        step_count: u32,
        has_hit: u32,
        read_count: u32,
        continued_count: u32,
    }
}

shared_struct! {
    struct ViewUniforms {
        weights: Weights,
        eye: Vec2,
        forward: Vec2,
        fog_color: Vec3,
        fog_density: f32,
        horizon_color: Vec3,
        eye_height: f32,
        zenith_color: Vec3,
        pixel_size: f32,
        first_sample: Vec2,
        grid_size: UVec2,
        rows: UVec2,
        first_column: u32,
        column_count: u32,
        film_width: u32,
        image_stride: u32,
        footprint: f32,
        layers_per_column: u32,
        rows_per_span: u32,
        sample_index: u32,
        _padding: [u32; 2],
    }
}

/// Whether the kernels read a light grid, and what they write besides the pixels.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Features {
    planes: FilmPlanes,
    has_costs: bool,
    has_totals: bool,
    is_lit: bool,
}

/// One renderer's state that persists between frames.
pub(crate) struct Raycaster {
    /// The casting and the shading pipeline.
    pipelines: Option<(Features, [Pipeline; 2])>,
    grid: GridBuffers,
    textures: TextureBuffers,
    lights: LightBuffer,
    /// The maximum layer count of the last pass.
    max_layer_count: u32,
}

/// The pipelines and bindings for the tiles of one film.
pub(crate) struct RaycastPass<'a> {
    raycaster: &'a mut Raycaster,
    pipelines: [Pipeline; 2],
    film: GpuFilm,
    maze: &'a Maze,
    light_grid: Option<&'a LightGrid>,
    has_totals: bool,
    layers_per_column: u32,
}

fn build_shader(label: &'static str, files: &[SourceFile], features: Features) -> Shader {
    let common_files = include_wgsl![
        "common/status",
        "common/film",
        "common/grid_traversal",
        "raycast/view",
        "raycast/light"
    ];
    Shader::new(label, &[&common_files, files].concat())
        .with_constants(TILE_CONSTANTS)
        .with_constants(RAYCAST_CONSTANTS)
        .with_constants(DEPTH_BIASES)
        .with_constants(LIGHTING_CONSTANTS)
        .with_constants(LIGHT_LAYOUT_CONSTANTS)
        .with_constants(WINDOW_CONSTANTS)
        .with_constant("IS_LIT", features.is_lit)
        .with_constants(FILM_CONSTANTS)
        .with_constant("WORKGROUP_SIZE", WORKGROUP_SIZE)
        .with_constant("MIN_LAYERS_PER_COLUMN", MIN_LAYERS_PER_COLUMN)
        .with_film_planes(features.planes)
        .with_constant("COSTS_ENABLED", features.has_costs)
        .with_constant("TOTALS_ENABLED", features.has_totals)
}

pub(super) fn build_cast_shader(Features { has_totals, is_lit, .. }: Features) -> Shader {
    build_shader(
        "raycast columns",
        &include_wgsl!["raycast/cast"],
        Features { has_totals, is_lit, ..Features::default() },
    )
}

pub(super) fn build_shade_shader(features: Features) -> Shader {
    build_shader("raycast shading", &include_wgsl!["raycast/texture", "raycast/shade"], features)
}

/// The structs that both kernels declare.
#[cfg(test)]
pub(super) fn collect_layouts() -> Vec<crate::gpu_layout::StructLayout> {
    vec![
        ViewUniforms::layout(),
        super::grid::GridTile::layout(),
        textures::TextureInfo::layout(),
        LightUniforms::layout(),
        ColumnHit::layout(),
        Column::layout(),
        ColumnCounters::layout(),
    ]
}

impl Raycaster {
    pub(crate) fn new(gpu: &Gpu) -> Result<Self, RenderError> {
        let (grid, textures) = (GridBuffers::new(gpu)?, TextureBuffers::new(gpu)?);
        Ok(Self { pipelines: None, grid, textures, lights: LightBuffer::new(gpu)?, max_layer_count: 0 })
    }

    /// Uploads the rows, tiles, textures and light samples that have changed, and compiles the kernels unless they
    /// are cached.
    pub(crate) fn prepare<'a>(
        &'a mut self,
        film: GpuFilm,
        maze: &'a Maze,
        light_grid: Option<&'a LightGrid>,
        settings: &Settings,
        timings: &mut PhaseTimings,
    ) -> Result<RaycastPass<'a>, RenderError> {
        let (gpu, build_start) = (film.gpu(), Instant::now());
        let padded_maze = maze.with_square_sprites();
        self.grid.update(gpu, &padded_maze.grid)?;
        self.textures.update(gpu, &padded_maze.textures)?;
        if let Some(light_grid) = light_grid {
            self.lights.upload_changes(gpu, light_grid)?;
        }
        timings.build += build_start.elapsed().as_secs_f64();

        let (has_totals, compile_start) = (settings.should_count_rays_and_work, Instant::now());
        let features = Features {
            planes: film.layout.planes,
            has_costs: settings.metric.is_some(),
            has_totals,
            is_lit: light_grid.is_some(),
        };
        let pipelines = match self.pipelines.take() {
            Some((cached_features, pipelines)) if cached_features == features => pipelines,
            _ => [
                gpu.get_or_create_pipeline(build_cast_shader(features), "cast_columns")?.0,
                gpu.get_or_create_pipeline(build_shade_shader(features), "shade_spans")?.0,
            ],
        };
        self.pipelines = Some((features, pipelines.clone()));
        timings.compile += compile_start.elapsed().as_secs_f64();

        let layers_per_column =
            std::mem::take(&mut self.max_layer_count).next_power_of_two().max(MIN_LAYERS_PER_COLUMN);
        Ok(RaycastPass { raycaster: self, pipelines, film, maze, light_grid, has_totals, layers_per_column })
    }
}

impl RaycastPass<'_> {
    pub(crate) fn max_columns_per_tile(&self) -> u32 {
        // The minimum height also bounds the memory of the layers.
        let height = self.film.layout.rect.size()[1].max(128);
        let max_work = MAX_WORK_PER_TILE >> self.film.gpu().tile_budget_shift;
        ((max_work / u64::from(height) / u64::from(self.layers_per_column)) as u32).max(8)
    }

    /// `tile` must have one sample and all of the film's rows.
    pub(crate) fn submit_tile(
        &self,
        tile: &RenderTile,
        camera: &ColumnCamera,
    ) -> Result<Submission, RenderError> {
        let mut commands = Commands::new(self.film.gpu())?;
        let view = self.build_uniforms(tile, camera);
        let count_bytes = |bytes_per_column: usize| u64::from(view.column_count) * bytes_per_column as u64;
        let uniforms = commands.create_uniforms(&view)?;
        let light_uniforms = self.light_grid.map(|light_grid| LightUniforms::new(light_grid, camera.eye));
        let light_uniforms =
            light_uniforms.map(|uniforms| commands.create_uniforms(&uniforms)).transpose()?;
        let columns = commands.create_scratch("columns", count_bytes(size_of::<Column>()))?;
        let layer_bytes = count_bytes(self.layers_per_column as usize * size_of::<ColumnHit>());
        let layers = commands.create_scratch("transparent layers", layer_bytes)?;
        let counter_bytes = count_bytes(usize::from(self.has_totals) * size_of::<ColumnCounters>());
        let column_counters = commands.create_output("column counters", counter_bytes)?;
        let mut resources: Vec<NamedResource> = vec![
            ("view_uniforms", &uniforms),
            ("grid_cells", &self.raycaster.grid.cells),
            ("grid_tiles", &self.raycaster.grid.tiles),
            ("textures", &self.raycaster.textures.descriptors),
            ("texels", &self.raycaster.textures.texels),
            ("columns", &columns),
            ("layers", &layers),
            ("column_counters", &column_counters),
            ("pixels", &self.film.raycast_image.buffer),
        ];
        if let Some(light_uniforms) = &light_uniforms {
            resources.push(("light_uniforms", light_uniforms));
            resources.push(("light_samples", &self.raycaster.lights.samples));
        }
        resources.extend(self.film.list_resources());
        let span_count = tile.rect.size()[1].div_ceil(view.rows_per_span);
        for (pipeline, y_count) in self.pipelines.iter().zip([1, span_count]) {
            commands.dispatch_kernel(
                pipeline,
                &resources,
                [view.column_count.div_ceil(WORKGROUP_SIZE), y_count],
            );
        }
        commands.submit()
    }

    /// Returns `None` if a column had too many layers, which invalidates the film; the next pass has capacity for them.
    pub(crate) fn wait_for_tile(
        &mut self,
        submission: Submission,
    ) -> Result<Option<TileResult>, RenderError> {
        // Every band of the image casts the same rays.
        let is_first_band = self.film.layout.rect.rows.start == 0;
        submission.wait(self.film.gpu(), |status, [column_counters]| {
            let mut totals = TileResult::default();
            for bytes in column_counters.chunks(size_of::<ColumnCounters>()) {
                let column: ColumnCounters = bytemuck::pod_read_unaligned(bytes);
                totals.work.alpha_lookups += u64::from(column.read_count);
                totals.work.continued += u64::from(column.continued_count);
                if is_first_band {
                    totals.rays.primary += 1;
                    totals.rays.primary_hits += u64::from(column.has_hit);
                    totals.work.grid_steps += u64::from(column.step_count);
                }
            }
            self.raycaster.max_layer_count = self.raycaster.max_layer_count.max(status.max_layer_count);
            (status.max_layer_count <= self.layers_per_column).then_some(totals)
        })
    }

    fn build_uniforms(&self, tile: &RenderTile, camera: &ColumnCamera) -> ViewUniforms {
        let (maze, film_width) = (self.maze, self.film.layout.rect.size()[0]);
        ViewUniforms {
            weights: self.film.layout.metric.unwrap_or_default().weights(),
            eye: camera.eye,
            forward: camera.forward,
            fog_color: maze.fog.map_or(Vec3::ZERO, |fog| fog.color),
            fog_density: maze.fog.map_or(0.0, |fog| fog.density()),
            horizon_color: maze.sky[0],
            eye_height: camera.eye_height,
            zenith_color: maze.sky[1],
            pixel_size: camera.pixel_size,
            first_sample: camera.compute_image_plane_point(tile.rect.columns.start, 0),
            grid_size: UVec2::new(maze.grid.width(), maze.grid.height()),
            rows: UVec2::new(tile.rect.rows.start, tile.rect.rows.end),
            first_column: tile.rect.columns.start,
            column_count: tile.rect.size()[0],
            film_width,
            image_stride: GpuImage::compute_stride(film_width),
            footprint: camera.footprint,
            layers_per_column: self.layers_per_column,
            rows_per_span: (MAX_ITERATIONS_PER_INVOCATION / (self.layers_per_column + ITERATIONS_PER_ROW))
                .clamp(1, self.film.gpu().profile.max_rows_per_span),
            sample_index: tile.samples.start,
            _padding: [0; 2],
        }
    }
}
