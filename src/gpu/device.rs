//! An open wgpu device that returns every failure as a [`RenderError`] instead of panicking.

use std::sync::atomic::{AtomicU32, AtomicU64};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use pollster::FutureExt;
use wgpu::{Backends, Buffer, BufferUsages, DeviceType};

use super::pipeline::PipelineCache;
use super::raytrace::UploadedScenes;
use super::{DeviceProfile, GpuTimer, PooledBuffer, RenderError, profile};

/// A wgpu adapter, and the instance from which a surface for it must be created.
#[derive(Clone)]
pub(crate) struct Adapter {
    pub handle: wgpu::Adapter,
    pub instance: wgpu::Instance,
}

/// Clones share the device and its caches, and may be used on different threads.
#[derive(Clone)]
pub(crate) struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub adapter: Adapter,
    pub name: String,
    pub profile: DeviceProfile,
    /// The maximum size in bytes of one storage buffer.
    pub max_binding_size: u64,
    /// The work per submission is shifted right by this many bits, after larger submissions have failed.
    pub tile_budget_shift: u32,
    pub(super) shared: Arc<SharedState>,
}

#[derive(Default)]
pub(super) struct SharedState {
    pub pipelines: Mutex<PipelineCache>,
    pub scenes: Mutex<UploadedScenes>,
    pub buffer_pool: Mutex<Vec<PooledBuffer>>,
    pub timer: OnceLock<GpuTimer>,
    pub submission_count: AtomicU32,
    pub readback_byte_count: AtomicU64,
    submission_lock: Mutex<()>,
    /// Has its own `Arc` for wgpu's callbacks, which would otherwise keep the caches and the device alive.
    first_error: Arc<OnceLock<RenderError>>,
}

/// Ignores poisoning: the viewer survives a driver's panic, and each guarded value is valid at all times.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The adapters of `backends` that support compute shaders, in order of preference. wgpu's environment
/// variables filter the list.
pub(crate) fn enumerate_adapters(backends: Backends) -> Vec<Adapter> {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
    descriptor.backends &= backends;
    // This validation compiles a shader at startup, and no dispatch here is indirect.
    descriptor.flags.remove(wgpu::InstanceFlags::VALIDATION_INDIRECT_CALL);
    let instance = wgpu::Instance::new(descriptor);
    let mut adapters = instance.enumerate_adapters(backends).block_on();
    let name = std::env::var("WGPU_ADAPTER_NAME").unwrap_or_default().to_lowercase();
    adapters.retain(|adapter| {
        adapter.get_downlevel_capabilities().flags.contains(wgpu::DownlevelFlags::COMPUTE_SHADERS)
            && adapter.get_info().name.to_lowercase().contains(&name)
    });
    let prefers_low_power = wgpu::PowerPreference::from_env() == Some(wgpu::PowerPreference::LowPower);
    adapters.sort_by_key(|adapter| match adapter.get_info().device_type {
        DeviceType::IntegratedGpu if prefers_low_power => 0,
        DeviceType::DiscreteGpu => 1,
        DeviceType::IntegratedGpu => 2,
        DeviceType::VirtualGpu | DeviceType::Other => 3,
        DeviceType::Cpu => 4,
    });
    adapters.into_iter().map(|handle| Adapter { handle, instance: instance.clone() }).collect()
}

impl Adapter {
    /// The adapter's name and backend.
    pub(crate) fn describe(&self) -> String {
        let info = self.handle.get_info();
        format!("{} on {:?}", info.name, info.backend)
    }

    pub(crate) fn is_software(&self) -> bool {
        self.handle.get_info().device_type == DeviceType::Cpu
    }
}

impl Gpu {
    /// A binding may not be smaller than one element of its array, even if it is never read.
    pub(super) const MIN_BUFFER_SIZE: u64 = 1024;

    pub(crate) fn open(adapter: &Adapter) -> Result<Self, RenderError> {
        let override_name = std::env::var_os(profile::OVERRIDE_VARIABLE).unwrap_or_default();
        let mut profile =
            DeviceProfile::select(adapter.handle.get_info().device_type, &override_name.to_string_lossy())?;
        let downlevel_flags = adapter.handle.get_downlevel_capabilities().flags;
        profile.decodes_planes_as_halves &= downlevel_flags.contains(wgpu::DownlevelFlags::SHADER_F16_IN_F32);
        let descriptor = wgpu::DeviceDescriptor {
            required_features: adapter.handle.features() & GpuTimer::REQUIRED_FEATURE,
            required_limits: adapter.handle.limits(),
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let (device, queue) = adapter
            .handle
            .request_device(&descriptor)
            .block_on()
            .map_err(|cause| RenderError::Device(cause.to_string()))?;
        let shared = Arc::<SharedState>::default();
        let first_error = shared.first_error.clone();
        let record_error = move |cause: String| _ = first_error.set(RenderError::Device(cause));
        let on_error = record_error.clone();
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| on_error(error.to_string())));
        device.set_device_lost_callback(move |reason, cause| {
            record_error(format!("device lost ({reason:?}) {cause}"))
        });
        let limits = device.limits();
        Ok(Self {
            device,
            queue,
            adapter: adapter.clone(),
            name: adapter.describe(),
            profile,
            max_binding_size: limits.max_storage_buffer_binding_size.min(limits.max_buffer_size),
            tile_budget_shift: 0,
            shared,
        })
    }

    /// Every tile after the first call is timed. `None` if the device has no timestamp queries.
    pub(crate) fn get_or_create_timer(&self) -> Option<&GpuTimer> {
        if self.shared.timer.get().is_none() && self.device.features().contains(GpuTimer::REQUIRED_FEATURE) {
            _ = self.shared.timer.set(GpuTimer::new(self).ok()?);
        }
        self.shared.timer.get()
    }

    /// The maximum of pixels times samples in one ray tracing submission.
    pub(crate) fn max_tile_budget(&self) -> u32 {
        self.profile.max_tile_budget >> self.tile_budget_shift
    }

    /// Returns the device's first error. After an error the device must be reopened.
    pub(crate) fn check_error(&self) -> Result<(), RenderError> {
        self.shared.first_error.get().cloned().map_or(Ok(()), Err)
    }

    /// Marks the device as failed for all its users, and returns its first error.
    pub(crate) fn fail(&self, error: RenderError) -> RenderError {
        self.shared.first_error.get_or_init(|| error).clone()
    }

    /// Drops the device, and waits up to `timeout` for other threads to drop their clones.
    pub(crate) fn close(self, timeout: Duration) {
        let (count_users, start) = (self.watch_users(), Instant::now());
        drop(self);
        while count_users() > 0 && start.elapsed() < timeout {
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    /// Returns a function that counts the clones of `self`, without being one.
    pub(crate) fn watch_users(&self) -> impl Fn() -> usize + use<> {
        let shared = Arc::downgrade(&self.shared);
        move || shared.strong_count()
    }

    pub(crate) fn is_same_device(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.shared, &other.shared)
    }

    /// The number of bytes read back and the number of scenes uploaded since the device was opened.
    #[cfg(test)]
    pub(crate) fn count_transfers(&self) -> (u64, u32) {
        let byte_count = self.shared.readback_byte_count.load(std::sync::atomic::Ordering::Relaxed);
        (byte_count, lock(&self.shared.scenes).upload_count)
    }

    pub(crate) fn submit(
        &self,
        commands: impl IntoIterator<Item = wgpu::CommandBuffer>,
    ) -> wgpu::SubmissionIndex {
        let _guard = lock(&self.shared.submission_lock);
        self.queue.submit(commands)
    }

    /// wgpu fails to configure a surface if another thread submits meanwhile.
    pub(crate) fn configure_surface(
        &self,
        surface: &wgpu::Surface,
        configuration: &wgpu::SurfaceConfiguration,
    ) {
        let _guard = lock(&self.shared.submission_lock);
        surface.configure(&self.device, configuration);
    }

    /// Creates a zeroed buffer that `queue.write_buffer` can write. `label` appears in error messages.
    pub(crate) fn create_buffer(
        &self,
        label: &'static str,
        bytes: u64,
        usage: BufferUsages,
    ) -> Result<Buffer, RenderError> {
        // A staging buffer is never bound, and may hold several bindings.
        let is_staging = usage.contains(BufferUsages::MAP_READ);
        let limit = if is_staging { self.device.limits().max_buffer_size } else { self.max_binding_size };
        if bytes > limit {
            return Err(RenderError::TooLarge { label, bytes, limit });
        }
        let buffer = self.device.create_buffer(&wgpu::BufferDescriptor {
            label: Some(label),
            size: bytes.max(Self::MIN_BUFFER_SIZE).next_multiple_of(16),
            usage: usage | BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        self.check_error().map(|()| buffer)
    }

    pub(crate) fn create_storage_buffer(
        &self,
        label: &'static str,
        items: &[impl bytemuck::Pod],
    ) -> Result<Buffer, RenderError> {
        let buffer = self.create_buffer(label, size_of_val(items) as u64, BufferUsages::STORAGE)?;
        self.queue.write_buffer(&buffer, 0, bytemuck::cast_slice(items));
        Ok(buffer)
    }
}
