//! What the renderers of one process share: the device with its pipelines and scenes, and the reference's BVHs.

use std::sync::{Arc, Mutex};

use super::debug_view::build_debug_scene;
use super::devices::DeviceSelector;
use super::{DeviceOptions, RenderError};
use crate::gpu::{Gpu, lock};
use crate::reference::raytrace::Tracer;
use crate::scene::Scene;

pub(crate) struct RenderContext {
    pub(super) options: DeviceOptions,
    /// `None` before the first use, and after every adapter has failed.
    selector: Mutex<Option<DeviceSelector>>,
    /// Asks the threads that hold a failed device to drop it.
    on_device_failure: Box<dyn Fn() + Send + Sync>,
    notifications: Mutex<Vec<String>>,
    /// The geometry that the next scene shares with this one is not checked again.
    validated_scene: Mutex<Option<Arc<Scene>>>,
    reference_tracer: Mutex<Option<Arc<Tracer>>>,
    /// The last scene that was path traced, and what the path integrator renders in its place.
    path_traced_scene: Mutex<Option<[Arc<Scene>; 2]>>,
    /// The same for the debug views, and whether the UV view requested it.
    debug_scene: Mutex<Option<([Arc<Scene>; 2], bool)>>,
}

impl RenderContext {
    /// Opens no device yet.
    pub(crate) fn new(
        options: DeviceOptions,
        on_device_failure: impl Fn() + Send + Sync + 'static,
    ) -> Arc<Self> {
        Arc::new(Self {
            options,
            selector: Mutex::default(),
            on_device_failure: Box::new(on_device_failure),
            notifications: Mutex::default(),
            validated_scene: Mutex::default(),
            reference_tracer: Mutex::default(),
            path_traced_scene: Mutex::default(),
            debug_scene: Mutex::default(),
        })
    }

    /// Returns a working device, or `None` for the reference renderer. Opens the device at the first call, and
    /// replaces it if it has failed, so the caller must first drop whatever it holds of a failed device.
    pub(crate) fn acquire_gpu(&self) -> Result<Option<Gpu>, RenderError> {
        let (mut slot, notify) = (lock(&self.selector), &|message| self.notify(message));
        let mut selector = slot.take().map_or_else(|| DeviceSelector::open(&self.options, notify), Ok)?;
        if let Some(error) = selector.gpu.as_ref().and_then(|gpu| gpu.check_error().err()) {
            (self.on_device_failure)();
            selector.recover(error, notify)?;
        }
        Ok(slot.insert(selector).gpu.clone())
    }

    /// Gives the device its full number of retries again.
    pub(super) fn record_success(&self) {
        lock(&self.selector).iter_mut().for_each(|selector| selector.failure_count = 0);
    }

    /// Changes the device for the renderers that acquire it afterwards.
    #[cfg(test)]
    pub(crate) fn edit_gpu(&self, edit: impl FnOnce(&mut Gpu)) {
        self.acquire_gpu().unwrap();
        edit(lock(&self.selector).as_mut().unwrap().gpu.as_mut().unwrap());
    }

    #[cfg(test)]
    pub(crate) fn has_reference_tracer(&self) -> bool {
        lock(&self.reference_tracer).is_some()
    }

    pub(super) fn notify(&self, message: String) {
        lock(&self.notifications).push(message);
    }

    /// Like `notify`, unless the same message is still waiting to be taken.
    pub(super) fn notify_once(&self, message: String) {
        if !lock(&self.notifications).contains(&message) {
            self.notify(message);
        }
    }

    pub(crate) fn take_notifications(&self) -> Vec<String> {
        std::mem::take(&mut lock(&self.notifications))
    }

    pub(super) fn validate_scene(&self, scene: &Arc<Scene>) -> Result<(), RenderError> {
        let mut validated = lock(&self.validated_scene);
        if !validated.as_ref().is_some_and(|validated| Arc::ptr_eq(validated, scene)) {
            scene.validate_for_rendering(validated.as_deref())?;
            *validated = Some(scene.clone());
        }
        Ok(())
    }

    /// Returns `scene` without proxy lighting. The same scene gives the same `Arc`, so it is uploaded only once.
    pub(super) fn get_path_traced_scene(&self, scene: &Arc<Scene>) -> Arc<Scene> {
        let mut cached = lock(&self.path_traced_scene);
        cached.take_if(|[source, _]| !Arc::ptr_eq(source, scene));
        let convert =
            || [scene.clone(), scene.without_proxy_lighting().map_or_else(|| scene.clone(), Arc::new)];
        cached.get_or_insert_with(convert)[1].clone()
    }

    /// Caches [`build_debug_scene`] in the same way.
    pub(super) fn get_debug_scene(&self, scene: &Arc<Scene>, needs_uvs: bool) -> Arc<Scene> {
        let mut cached = lock(&self.debug_scene);
        cached.take_if(|([source, _], has_uvs)| !Arc::ptr_eq(source, scene) || *has_uvs != needs_uvs);
        let convert = || build_debug_scene(scene, needs_uvs).map_or_else(|| scene.clone(), Arc::new);
        cached.get_or_insert_with(|| ([scene.clone(), convert()], needs_uvs)).0[1].clone()
    }

    /// Builds only the BVHs that `scene` does not share with the scene of the last call.
    pub(super) fn get_reference_tracer(&self, scene: &Arc<Scene>) -> Arc<Tracer> {
        let mut cached = lock(&self.reference_tracer);
        let previous = cached.take_if(|tracer| !Arc::ptr_eq(&tracer.scene, scene));
        cached.get_or_insert_with(|| Arc::new(Tracer::new(scene.clone(), previous.as_deref()))).clone()
    }
}
