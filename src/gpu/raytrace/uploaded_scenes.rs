//! Shares each uploaded scene among the renderers of a device.

use std::sync::{Arc, Weak};

use super::buffers::SceneBuffers;
use crate::gpu::{Gpu, RenderError};
use crate::gpu_scene::GpuScene;
use crate::scene::Scene;

/// The scenes that some renderer of the device holds.
#[derive(Default)]
pub(crate) struct UploadedScenes {
    scenes: Vec<Weak<SceneBuffers>>,
    pub upload_count: u32,
}

impl SceneBuffers {
    pub(super) fn holds(&self, scene: &Arc<Scene>, is_trimmed: bool) -> bool {
        Arc::ptr_eq(&self.gpu_scene.scene, scene) && self.gpu_scene.is_trimmed == is_trimmed
    }
}

impl UploadedScenes {
    /// Unless `scene` is already uploaded, packs the parts that it does not share with `previous`, the caller's
    /// last scene, or else with another renderer's.
    pub(super) fn get_or_upload(
        &mut self,
        gpu: &Gpu,
        scene: &Arc<Scene>,
        is_trimmed: bool,
        previous: Option<Arc<SceneBuffers>>,
    ) -> Result<Arc<SceneBuffers>, RenderError> {
        self.scenes.retain(|buffers| buffers.strong_count() > 0);
        let iter_scenes = || self.scenes.iter().filter_map(Weak::upgrade);
        if let Some(buffers) = iter_scenes().find(|buffers| buffers.holds(scene, is_trimmed)) {
            return Ok(buffers);
        }
        let previous = previous.or_else(|| iter_scenes().next_back());
        let previous_scene = previous.as_ref().map(|previous| &previous.gpu_scene);
        let gpu_scene = GpuScene::new(scene, is_trimmed, gpu.max_binding_size, previous_scene);
        // Buffers are updated in place, so those that another renderer uses cannot be reused.
        let buffers = Arc::new(SceneBuffers::new(gpu, gpu_scene, previous.and_then(Arc::into_inner))?);
        self.scenes.push(Arc::downgrade(&buffers));
        self.upload_count += 1;
        Ok(buffers)
    }
}
