//! Renders a [`Frame`]: view options, device selection, tile scheduling, cancellation and error recovery.

mod autofocus;
mod comparison;
mod context;
mod debug_view;
mod devices;
mod embedded_scene;
mod film;
#[cfg(test)]
mod film_tests;
mod heatmap_options;
mod highlight;
mod instance_merging;
mod job;
#[cfg(test)]
mod lane_tests;
pub(crate) mod option_ranges;
mod options;
mod path_metering;
mod radius_scaler;
mod raycast;
mod raytrace;
#[cfg(test)]
mod recovery_tests;
pub(crate) mod scene_setup;
mod serialization;
mod tile_loop;
mod tile_scheduler;
#[cfg(feature = "cli")]
mod value_parsers;
mod warnings;

use std::ops::ControlFlow;
use std::sync::Arc;

use crate::frame::{Background, Frame, Integrator, Settings, Stats};
use crate::gpu::Gpu;
pub use crate::gpu::RenderError;
use crate::gpu_scene::PackedBvh;
use crate::maze::{Maze, Pose};
use crate::scene::{Camera, Scene, ToneMapping};
pub(crate) use context::RenderContext;
pub(crate) use debug_view::DEBUG_SAMPLE_COUNT;
pub use debug_view::DebugViewOptions;
pub use devices::list_adapter_names;
pub(crate) use embedded_scene::EmbeddedSceneWriter;
pub(crate) use film::{Film, Image};
pub use heatmap_options::{Colormap, HeatmapOptions};
pub(crate) use highlight::{HighlightMask, MaskRenderer};
use job::RenderCache;
pub(crate) use job::RenderJob;
pub(crate) use options::DEFAULT_SIZE;
pub use options::{DeviceChoice, DeviceOptions, ViewOptions};
pub use scene_setup::{SceneSetup, SceneSetupOptions, UpAxis};
#[cfg(feature = "cli")]
pub(crate) use value_parsers::{parse_number, parse_size};

/// The input of a render. A [`Renderer`] reuses its uploaded data while it receives the same `Arc`.
#[derive(Clone, Debug)]
pub enum Subject {
    /// A scene, rendered by the ray tracer.
    Traced {
        /// The scene, already evaluated at the frame's time.
        scene: Arc<Scene>,
        /// Used instead of the scene's own camera.
        camera: Camera,
    },
    /// A maze, rendered by the raycaster.
    Raycast {
        /// The maze, with its doors in their current state.
        maze: Arc<Maze>,
        /// The viewer's position and heading.
        pose: Pose,
        /// The vertical field of view in degrees.
        fov: f32,
    },
}

/// Called after each tile with the timings and sample count so far, and the completed fraction, from 0 to 1. `Break` cancels the
/// render, which then returns the partial frame.
pub type ProgressCallback<'a> = &'a mut dyn FnMut(&Stats, f32) -> ControlFlow<()>;

/// Renders frames on one device. Its calls block, so a window should run it on a separate thread.
pub struct Renderer {
    cache: RenderCache,
    /// `None` for the reference renderer, and after a failure until the next render.
    gpu: Option<Gpu>,
    context: Arc<RenderContext>,
}

const REFERENCE_NAME: &str = "the CPU reference";

impl From<Scene> for Subject {
    /// Uses the scene's own camera.
    fn from(scene: Scene) -> Self {
        Self::Traced { camera: scene.camera, scene: Arc::new(scene) }
    }
}

impl Subject {
    /// A maze viewed from `pose`, with a vertical `fov` in degrees. It is ray traced if `force_tracing` is
    /// set or if `pose.height` is at least 1, which the raycaster does not support.
    pub fn from_maze(maze: Arc<Maze>, pose: Pose, fov: f32, force_tracing: bool) -> Self {
        if force_tracing || pose.height >= 1.0 {
            maze.to_scene(pose.to_camera(fov)).into()
        } else {
            Self::Raycast { maze, pose, fov }
        }
    }

    /// `None` for a raycast maze.
    pub(crate) fn as_scene(&self) -> Option<&Scene> {
        if let Self::Traced { scene, .. } = self { Some(scene) } else { None }
    }

    /// Whether both have the same scene or maze, from any viewpoint.
    pub(crate) fn has_same_content(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Traced { scene, .. }, Self::Traced { scene: other, .. }) => Arc::ptr_eq(scene, other),
            (Self::Raycast { maze, .. }, Self::Raycast { maze: other, .. }) => Arc::ptr_eq(maze, other),
            _ => false,
        }
    }

    /// The subject that `integrator` renders. A frame's light indices refer to its lamps.
    pub(crate) fn to_rendered(&self, integrator: Integrator) -> Self {
        if let (Self::Traced { scene, camera }, Integrator::Path) = (self, integrator)
            && let Some(scene) = scene.without_proxy_lighting()
        {
            return Self::Traced { scene: Arc::new(scene), camera: *camera };
        }
        self.clone()
    }

    /// Whether a frame has an alpha channel. The raycaster always draws its sky.
    pub(crate) fn has_alpha(&self, settings: &Settings) -> bool {
        let is_traced = matches!(self, Self::Traced { .. }) || settings.get_active_debug_view().is_some();
        settings.background == Background::Transparent && is_traced
    }

    /// The samples per pixel of an image file. Anti-aliasing needs few, and stochastic effects need more.
    pub(crate) fn choose_default_sample_count(&self, view: &ViewOptions) -> u32 {
        let has_soft_lighting = |scene: &Scene| {
            scene.tone_mapping != ToneMapping::Clamp
                || scene.shadow_catcher.is_some()
                || scene.lamps.iter().any(|light| light.radius > 0.0)
        };
        match self {
            _ if view.heatmap.is_some() => 1,
            _ if view.debug.view.is_some() => DEBUG_SAMPLE_COUNT,
            Self::Traced { scene, .. } if view.resolve_integrator(Some(scene)) == Integrator::Path => 128,
            Self::Traced { scene, .. } if view.resolve_lens(Some(scene)).is_some() => 128,
            Self::Traced { scene, .. } if has_soft_lighting(scene) => 32,
            _ => 8,
        }
    }
}

impl Renderer {
    /// Opens the device that `options` selects.
    pub fn new(options: &DeviceOptions) -> Result<Self, RenderError> {
        Self::from_context(RenderContext::new(options.clone(), || {}))
    }

    /// Creates a renderer that shares the device, the pipelines and the scenes of `context` with its other users.
    pub(crate) fn from_context(context: Arc<RenderContext>) -> Result<Self, RenderError> {
        Ok(Self { cache: RenderCache::default(), gpu: context.acquire_gpu()?, context })
    }

    /// The adapter's name and backend, or "the CPU reference".
    pub fn device_name(&self) -> &str {
        self.gpu().map_or(REFERENCE_NAME, |gpu| &gpu.name)
    }

    /// Whether a GPU renders, rather than a software driver or the reference renderer.
    pub fn is_hardware_accelerated(&self) -> bool {
        self.gpu().is_some_and(|gpu| !gpu.adapter.is_software())
    }

    /// The device that runs the kernels, or `None` if the reference renderer is in use.
    pub(crate) fn gpu(&self) -> Option<&Gpu> {
        self.gpu.as_ref()
    }

    /// The messages for the user since the last call, such as a change of device.
    pub fn take_notifications(&mut self) -> Vec<String> {
        self.context.take_notifications()
    }

    /// Renders one frame, and blocks until it is complete.
    pub fn render(&mut self, subject: &Subject, settings: &Settings) -> Result<Frame, RenderError> {
        self.render_with_progress(subject, settings, &mut |_, _| ControlFlow::Continue(()))
    }

    /// Renders one frame, and calls `on_progress` after each tile.
    ///
    /// A device that fails is reopened with smaller tiles, at most twice per frame. Then the next adapter is
    /// used, and finally, with [`DeviceChoice::Auto`], the reference renderer.
    pub fn render_with_progress(
        &mut self,
        subject: &Subject,
        settings: &Settings,
        on_progress: ProgressCallback,
    ) -> Result<Frame, RenderError> {
        self.run(subject, settings, |job| {
            let merged = job.subject.merge_instances(&settings.resolve_debug_view());
            let subject = merged.as_ref().unwrap_or(job.subject);
            RenderJob { context: job.context, cache: job.cache, gpu: job.gpu, subject }
                .render_frame(settings, on_progress)
        })
    }

    /// The BVH that the kernels traverse for `subject`. A maze and the reference renderer have none.
    pub(crate) fn get_packed_bvh(
        &mut self,
        subject: &Subject,
        settings: &Settings,
    ) -> Result<Option<PackedBvh>, RenderError> {
        self.run(subject, settings, |job| job.get_packed_bvh(settings))
    }

    /// Calls `attempt` until it succeeds, and recovers from each failure as `render_with_progress` describes.
    pub(crate) fn run<T>(
        &mut self,
        subject: &Subject,
        settings: &Settings,
        mut attempt: impl FnMut(&mut RenderJob) -> Result<T, RenderError>,
    ) -> Result<T, RenderError> {
        if let Subject::Traced { scene, .. } = subject {
            self.context.validate_scene(scene)?;
        }
        let subject = &subject.resolve_debug_view(settings, &self.context);
        // The reference renderer counts no node visits, so its costs cannot replace the kernel's.
        let can_use_reference = self.context.options.allows_reference() && settings.metric.is_none();
        let mut is_too_large = false;
        loop {
            self.refresh_device()?;
            let gpu = self.gpu.as_ref().filter(|_| !is_too_large);
            let result =
                attempt(&mut RenderJob { context: &self.context, cache: &mut self.cache, gpu, subject });
            match (result, gpu) {
                (Ok(output), _) => {
                    self.context.record_success();
                    return Ok(output);
                }
                // The device still works, so it is kept for the next subject.
                (Err(error @ RenderError::TooLarge { .. }), Some(_)) if can_use_reference => {
                    self.context.notify_once(format!("{error}; falling back to {REFERENCE_NAME}"));
                    is_too_large = true;
                }
                (Err(error @ (RenderError::TooLarge { .. } | RenderError::OutOfMemory(_))), _)
                | (Err(error), None) => return Err(error),
                (Err(error), Some(gpu)) => _ = gpu.fail(error),
            }
        }
    }

    /// Drops everything that belongs to a failed device, and acquires its replacement.
    fn refresh_device(&mut self) -> Result<(), RenderError> {
        if self.has_failed_device() {
            (self.cache, self.gpu) = Default::default();
        }
        if self.gpu.is_none() {
            self.gpu = self.context.acquire_gpu()?;
        }
        Ok(())
    }

    pub(crate) fn has_failed_device(&self) -> bool {
        self.gpu().is_some_and(|gpu| gpu.check_error().is_err())
    }
}
