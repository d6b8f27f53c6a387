//! Dispatches `mask.wgsl` on a scene that a renderer has uploaded.

use std::sync::{Arc, Weak};

use super::variant::{self, StackSizes, WORKGROUP_SIZE};
use super::{DispatchUniforms, TracePass};
use crate::frame::highlight::Highlight;
use crate::frame::{PixelRect, RenderTile, Settings, Transparency};
use crate::gpu::{Commands, GpuFilm, GpuImage, NamedResource, RenderError, lock};
use crate::gpu_scene::{GpuScene, Tlas};
use crate::scene::{RayGenerator, Scene};

/// Holds nothing of the device. A renderer updates its scene buffers in place only if it is their only owner.
#[derive(Default)]
pub(crate) struct MaskTracer {
    /// The kernel's `mask_actions`, and their inputs.
    actions: Option<(Weak<Scene>, Highlight, Vec<u32>)>,
}

impl MaskTracer {
    /// Returns a mask of `settings.size`, and whether it covers any pixel.
    pub(crate) fn render_mask(
        &mut self,
        film: &GpuFilm,
        scene: &Arc<Scene>,
        ray_generator: RayGenerator,
        settings: &Settings,
        highlight: &Highlight,
    ) -> Result<(GpuImage, bool), RenderError> {
        let (gpu, is_trimmed) = (film.gpu(), settings.transparency == Transparency::Trimmed);
        let scene_buffers = &*lock(&gpu.shared.scenes).get_or_upload(gpu, scene, is_trimmed, None)?;
        // The traversal stack is sized for the worst case, so that it cannot overflow.
        let stack_sizes = &mut StackSizes { extra_traversal: u16::MAX.into(), ..StackSizes::default() };
        let settings = &Settings::new(settings.size);
        let shader = variant::build_shader(
            &scene_buffers.gpu_scene,
            Default::default(),
            settings,
            *stack_sizes,
            &gpu.profile,
        );
        let (pipeline, _) = gpu.get_or_create_pipeline(shader, "render_mask")?;
        let (film, camera_media) = (film.clone(), Default::default());
        let pass = TracePass {
            film,
            settings,
            ray_generator,
            camera_media,
            scene_buffers,
            emitters: None,
            pipeline,
            stack_sizes,
        };
        pass.trace_mask(self.get_or_pack_actions(&scene_buffers.gpu_scene, highlight))
    }

    fn get_or_pack_actions(&mut self, gpu_scene: &GpuScene, highlight: &Highlight) -> &[u32] {
        let scene = &gpu_scene.scene;
        self.actions.take_if(|(cached_scene, cached_highlight, _)| {
            cached_scene.as_ptr() != Arc::as_ptr(scene) || cached_highlight != highlight
        });
        let (.., actions) = self.actions.get_or_insert_with(|| {
            let mut actions = vec![0; gpu_scene.tlas.counter_slot_count.div_ceil(16) as usize];
            for (key, slot) in
                Tlas::iter_attribution_keys(scene, &gpu_scene.blas_pool).zip(0..16 * actions.len())
            {
                actions[slot / 16] |= highlight.classify_surface(scene, key) << (2 * (slot % 16));
            }
            (Arc::downgrade(scene), highlight.clone(), actions)
        });
        actions
    }
}

impl TracePass<'_> {
    fn trace_mask(&self, actions: &[u32]) -> Result<(GpuImage, bool), RenderError> {
        let (gpu, size @ [width, height]) = (self.film.gpu(), self.settings.size);
        let (centers, counts) = (GpuImage::new(gpu, size)?, GpuImage::new(gpu, size)?);
        let actions = gpu.create_storage_buffer("mask actions", actions)?;
        let image_uniforms =
            self.build_uniforms(&RenderTile { rect: PixelRect::from_size(size), samples: 0..1 }, 0);
        // Bands keep each submission short.
        let band_height = (gpu.max_tile_budget() / 2 / width).max(1).next_multiple_of(WORKGROUP_SIZE[1]);
        let iter_bands =
            |sample_index| (0..height).step_by(band_height as usize).map(move |y| (sample_index, y));
        let mut is_visible = false;
        for (sample_index, y) in iter_bands(0).chain(iter_bands(1)) {
            let mut commands = Commands::new(gpu)?;
            let visibility = commands.create_output("mask visibility", size_of::<u32>() as u64)?;
            let uniforms = commands.create_uniforms(&DispatchUniforms {
                first_pixel: [0, y].into(),
                film_width: GpuImage::compute_stride(width),
                sample_index,
                ..image_uniforms
            })?;
            let mut resources: Vec<NamedResource> = vec![
                ("dispatch", &uniforms),
                ("mask_actions", &actions),
                ("mask_centers", &centers.buffer),
                ("mask_counts", &counts.buffer),
                ("is_mask_visible", &visibility),
            ];
            resources.extend(self.scene_buffers.list_resources());
            let row_count = band_height.min(height - y);
            let workgroups = [width.div_ceil(WORKGROUP_SIZE[0]), row_count.div_ceil(WORKGROUP_SIZE[1])];
            commands.dispatch_kernel(&self.pipeline, &resources, workgroups);
            is_visible |= commands.submit()?.wait(gpu, |_, [bytes]| bytes.contains(&1))?;
        }
        Ok((counts, is_visible))
    }
}
