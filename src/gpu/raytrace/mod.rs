//! Dispatches the ray tracing kernel, one tile at a time.

mod bsdf_variant;
mod buffers;
mod counters;
pub(crate) mod debug_view;
mod lanes;
mod mask;
mod solid_variant;
mod uploaded_scenes;
pub(crate) mod variant;

use std::sync::{Arc, Weak};
use std::time::Instant;

use glam::{DVec3, UVec2, Vec2, Vec4};

use super::{Commands, Gpu, GpuFilm, NamedResource, Pipeline, RenderError, Submission, lock};
use crate::frame::{
    Integrator, PhaseTimings, PixelRect, RenderTile, Settings, TileResult, Transparency, Weights,
    compute_subpixel_offset,
};
use crate::gpu_layout::shared_struct;
use crate::gpu_scene::constants::NONE;
use crate::gpu_scene::{BlasLayout, GpuScene};
use crate::scene::{RayGenerator, Scene};
use buffers::{EmitterBuffers, SceneBuffers};
use debug_view::DebugUniforms;
use lanes::LaneBufferLayout;
pub(crate) use mask::MaskTracer;
pub(super) use uploaded_scenes::UploadedScenes;
use variant::{StackSizes, WORKGROUP_SIZE};

shared_struct! {
    struct DispatchUniforms {
        weights: Weights,
        ray_origin: [Vec4; 3],
        ray_direction: [Vec4; 3],
        lens: [Vec4; 2],
        camera_media: [u32; 4],
        view_axis: glam::Vec3,
        near_plane: f32,
        depth_range: f32,
        _depth_padding: u32,
        image_size: UVec2,
        first_pixel: UVec2,
        size: UVec2,
        film_origin: UVec2,
        sample_offset: Vec2,
        cone_width: f32,
        cone_spread: f32,
        sample_index: u32,
        last_sample_index: u32,
        frame_sample_count: u32,
        max_depth: u32,
        min_throughput: f32,
        one_pixel_per_workgroup: u32,
        totals_enabled: u32,
        runtime_two: u32,
        film_width: u32,
        costs_enabled: u32,
        lane_layout: LaneBufferLayout,
    }
}

/// One renderer's state that persists between frames.
#[derive(Default)]
pub(crate) struct Tracer {
    scene_buffers: Option<Arc<SceneBuffers>>,
    /// The pipeline of `scene_buffers` and its other inputs. Composing its source takes longer than a small frame.
    variant: Option<((Settings, StackSizes), Pipeline)>,
    stack_sizes: StackSizes,
    /// The geometry that `stack_sizes` has grown for.
    blas_layout: Weak<BlasLayout>,
}

/// The pipeline and bindings for the tiles of one film.
pub(crate) struct TracePass<'a> {
    pub film: GpuFilm,
    settings: &'a Settings,
    ray_generator: RayGenerator,
    camera_media: [Option<usize>; 4],
    scene_buffers: &'a SceneBuffers,
    emitters: Option<&'a EmitterBuffers>,
    pipeline: Pipeline,
    stack_sizes: &'a mut StackSizes,
}

#[cfg(test)]
pub(crate) fn collect_layouts() -> Vec<crate::gpu_layout::StructLayout> {
    let kernel_layouts = [
        DispatchUniforms::layout(),
        Weights::layout(),
        LaneBufferLayout::layout(),
        super::commands::Status::layout(),
        counters::RayRecord::layout(),
        super::grid::GridTile::layout(),
    ];
    crate::gpu_scene::collect_layouts().into_iter().chain(kernel_layouts).collect()
}

impl Tracer {
    /// The maximum of pixels times samples in one tile.
    pub(crate) fn compute_max_tile_budget(&self, gpu: &Gpu, settings: &Settings) -> u32 {
        match settings.counts_lanes() {
            true => lanes::compute_tile_budget(gpu, self.stack_sizes.lane_table_overflow_count),
            false => gpu.max_tile_budget(),
        }
    }

    /// Packs and uploads the changed parts of `scene`, unless a renderer of the device holds it.
    pub(crate) fn upload_scene(
        &mut self,
        gpu: &Gpu,
        scene: &Arc<Scene>,
        settings: &Settings,
    ) -> Result<&GpuScene, RenderError> {
        let is_trimmed = settings.transparency == Transparency::Trimmed;
        let scene_buffers = match self.scene_buffers.take() {
            Some(cached) if cached.holds(scene, is_trimmed) => cached,
            previous => {
                self.variant = None;
                lock(&gpu.shared.scenes).get_or_upload(gpu, scene, is_trimmed, previous)?
            }
        };
        Ok(&self.scene_buffers.insert(scene_buffers).gpu_scene)
    }

    /// Uploads `scene`, and compiles its kernel variant unless that is cached.
    pub(crate) fn prepare<'a>(
        &'a mut self,
        film: GpuFilm,
        scene: &Arc<Scene>,
        ray_generator: RayGenerator,
        settings: &'a Settings,
        timings: &mut PhaseTimings,
    ) -> Result<TracePass<'a>, RenderError> {
        let (gpu, build_start) = (film.gpu(), Instant::now());
        self.upload_scene(gpu, scene, settings)?;
        let scene_buffers = self.scene_buffers.as_deref().expect("upload_scene sets scene_buffers");
        let gpu_scene = &scene_buffers.gpu_scene;
        if self.blas_layout.as_ptr() != Arc::as_ptr(&gpu_scene.blas_pool.layout) {
            (self.blas_layout, self.stack_sizes) =
                (Arc::downgrade(&gpu_scene.blas_pool.layout), StackSizes::default());
        }
        let is_path_traced = settings.integrator == Integrator::Path;
        let emitters = is_path_traced.then(|| scene_buffers.get_or_upload_emitters(gpu)).transpose()?;
        timings.build += build_start.elapsed().as_secs_f64();

        let (key, compile_start) =
            ((Settings { size: [0, 0], depth_range: None, ..*settings }, self.stack_sizes), Instant::now());
        let (pipeline, is_new) = match self.variant.take() {
            Some((cached_key, pipeline)) if cached_key == key => (pipeline, false),
            _ => {
                let emitter_features = emitters.map(|emitters| emitters.features).unwrap_or_default();
                let shader = variant::build_shader(
                    gpu_scene,
                    emitter_features,
                    settings,
                    self.stack_sizes,
                    &gpu.profile,
                );
                gpu.get_or_create_pipeline(shader, debug_view::select_entry_point(settings))?
            }
        };
        self.variant = Some((key, pipeline.clone()));
        let stack_sizes = &mut self.stack_sizes;
        let camera_media = gpu_scene.volume_parts.find_camera_media(scene, &ray_generator);
        let mut pass = TracePass {
            film,
            settings,
            ray_generator,
            camera_media,
            scene_buffers,
            emitters,
            pipeline,
            stack_sizes,
        };
        if is_new {
            // Some drivers compile only at the first dispatch.
            let empty_tile = RenderTile { rect: PixelRect::from_size([0, 0]), samples: 0..1 };
            pass.wait_for_tile(pass.submit_tile(&empty_tile, false)?)?;
            timings.compile += compile_start.elapsed().as_secs_f64();
        }
        Ok(pass)
    }
}

impl TracePass<'_> {
    pub(crate) fn gpu_scene(&self) -> &GpuScene {
        &self.scene_buffers.gpu_scene
    }

    /// A retry renders only the missing samples, with each pixel in a workgroup of its own, which then has the
    /// driver's whole loop iteration budget.
    pub(crate) fn submit_tile(&self, tile: &RenderTile, is_retry: bool) -> Result<Submission, RenderError> {
        let mut commands = Commands::new(self.film.gpu())?;
        let counter_bytes = counters::compute_counter_buffer_size(self.gpu_scene(), self.settings);
        let lane_layout = match self.settings.counts_lanes() {
            true => LaneBufferLayout::new(self.film.gpu(), &tile.rect, counter_bytes),
            false => LaneBufferLayout::default(),
        };
        let counter_buffer = commands
            .create_zeroed_scratch("cost counters", counter_bytes.max(lane_layout.end_offset_bytes()))?;
        commands.read_back(&counter_buffer, 0..counter_bytes);
        commands.read_back(&counter_buffer, lane_layout.group_bytes());
        let ray_records =
            commands.create_output("ray records", counters::compute_probe_buffer_size(self.settings))?;
        let workgroup_size = if is_retry { [1, 1] } else { WORKGROUP_SIZE };
        let workgroups = [0, 1].map(|axis| tile.rect.size()[axis].div_ceil(workgroup_size[axis]).max(1));
        let debug_uniforms = (self.settings.debug_view)
            .map(|view| commands.create_uniforms(&DebugUniforms::new(view, self.settings)))
            .transpose()?;
        for sample_index in tile.samples.clone() {
            let uniforms = commands.create_uniforms(&DispatchUniforms {
                one_pixel_per_workgroup: is_retry.into(),
                lane_layout,
                ..self.build_uniforms(tile, sample_index)
            })?;
            let mut resources: Vec<NamedResource> = vec![
                ("dispatch", &uniforms),
                ("counter_buffer", &counter_buffer),
                ("ray_records", &ray_records),
            ];
            resources.extend(self.film.list_resources());
            resources.extend(self.scene_buffers.list_resources());
            if let Some(debug_uniforms) = &debug_uniforms {
                resources.push(("debug", debug_uniforms));
            }
            if let Some(emitters) = self.emitters {
                resources.push(("emitter_texture", &emitters.records));
            }
            commands.dispatch_kernel(&self.pipeline, &resources, workgroups);
        }
        commands.submit()
    }

    /// Returns the tile's counters and its number of incomplete pixels. Returns `None` if a stack overflowed,
    /// which invalidates the film; the next pass has a larger stack.
    pub(crate) fn wait_for_tile(
        &mut self,
        submission: Submission,
    ) -> Result<Option<(TileResult, u64)>, RenderError> {
        let gpu_scene = &self.scene_buffers.gpu_scene;
        submission.wait(self.film.gpu(), |status, [counter_buffer, lane_groups, ray_records]| {
            let has_grown = self.stack_sizes.grow_stacks(status.overflow_flags);
            let result = TileResult {
                probed_rays: counters::read_probe_records(gpu_scene, ray_records),
                lane_groups: bytemuck::pod_collect_to_vec(lane_groups),
                probed_node_visits: counters::read_node_visits(ray_records),
                ..counters::read_counters(gpu_scene, counter_buffer)
            };
            (!has_grown).then_some((result, status.incomplete_pixel_count.into()))
        })
    }

    fn build_uniforms(&self, tile: &RenderTile, sample_index: u32) -> DispatchUniforms {
        let (ray_generator, settings) = (&self.ray_generator, self.settings);
        // Relative to the image center, so that the rays of the center row and column are exact.
        let center = UVec2::from(settings.size).as_dvec2() / 2.0;
        let build_matrix = |corner: DVec3, [x_step, y_step]: [DVec3; 2]| {
            [x_step, y_step, corner + x_step * center.x + y_step * center.y]
                .map(|column| column.as_vec3().extend(0.0))
        };
        let [cone_width, cone_spread] =
            ray_generator.compute_ray_cone(settings.samples).map(|length| length as f32);
        // The path integrator adds its own offset for each pixel.
        let subpixel_offset = match settings.integrator {
            Integrator::Whitted => Vec2::from(compute_subpixel_offset(sample_index)),
            Integrator::Path => Vec2::splat(0.5),
        };
        DispatchUniforms {
            weights: settings.metric.unwrap_or_default().weights(),
            ray_origin: build_matrix(
                ray_generator.origin - self.gpu_scene().tlas.local_origin.as_dvec3(),
                ray_generator.origin_steps,
            ),
            ray_direction: build_matrix(ray_generator.direction, ray_generator.direction_steps),
            lens: ray_generator
                .lens
                .axes
                .map(|axis| axis.extend(ray_generator.lens.focus_distance).as_vec4()),
            camera_media: self.camera_media.map(|medium| medium.map_or(NONE, |material| material as u32)),
            image_size: settings.size.into(),
            first_pixel: tile.rect.origin().into(),
            size: tile.rect.size().into(),
            film_origin: self.film.layout.rect.origin().into(),
            sample_offset: subpixel_offset - center.as_vec2(),
            view_axis: ray_generator.forward.as_vec3(),
            near_plane: ray_generator.clip_planes.near,
            depth_range: ray_generator.compute_t_max(ray_generator.forward) as f32,
            _depth_padding: 0,
            cone_width,
            cone_spread,
            sample_index,
            last_sample_index: tile.samples.end - 1,
            frame_sample_count: settings.samples,
            max_depth: variant::resolve_max_depth(self.gpu_scene(), settings),
            min_throughput: settings.throughput_cutoff,
            totals_enabled: settings.should_count_rays_and_work.into(),
            runtime_two: 2,
            film_width: self.film.layout.rect.size()[0],
            costs_enabled: settings.metric.is_some().into(),
            ..DispatchUniforms::default()
        }
    }
}
