//! Adapter selection, and failover when a device fails.

use std::iter;
use std::path::Path;
use std::time::Duration;

use wgpu::Backends;

use super::{DeviceChoice, DeviceOptions, REFERENCE_NAME, RenderError};
use crate::gpu::{self, Adapter, Gpu};

/// The number of times in a row that a failed device is reopened before the next adapter is tried.
const MAX_RETRIES: u32 = 2;

/// How long recovery waits for other threads to drop a failed device.
const RELEASE_TIMEOUT: Duration = Duration::from_secs(2);

/// On Linux one of these exists if there is a GPU, even one without a Vulkan driver.
const GPU_DEVICE_FILES: [&str; 3] = ["/dev/dri/renderD128", "/dev/dxg", "/dev/nvidia0"];

pub(crate) struct DeviceSelector {
    pub gpu: Option<Gpu>,
    /// The adapter's failures since its last successful render.
    pub failure_count: u32,
    can_use_reference: bool,
    /// The backends that the adapter in use was enumerated with.
    backends: Backends,
    remaining_adapters: Box<dyn Iterator<Item = (Backends, Adapter)> + Send>,
}

/// Hardware adapters come before software adapters. Initializing GL is slow, so it is deferred until GL may
/// have the next adapter in that order.
fn enumerate_all_adapters() -> impl Iterator<Item = (Backends, Adapter)> {
    let enumerate_backends = |backends| {
        let enumerate =
            move || gpu::enumerate_adapters(backends).into_iter().map(move |adapter| (backends, adapter));
        iter::once_with(enumerate).flatten()
    };
    let is_software = |(_, adapter): &(Backends, Adapter)| adapter.is_software();
    let order_adapters = move || {
        let (software_adapters, hardware_adapters): (Vec<_>, Vec<_>) =
            enumerate_backends(Backends::PRIMARY).partition(is_software);
        let has_hardware_adapter = GPU_DEVICE_FILES.iter().any(|file| Path::new(file).exists());
        let gl_first = enumerate_backends(Backends::GL)
            .take(if has_hardware_adapter { usize::MAX } else { 0 })
            .filter(move |candidate| !is_software(candidate));
        let gl_last = enumerate_backends(Backends::GL)
            .filter(move |candidate| !has_hardware_adapter || is_software(candidate));
        hardware_adapters.into_iter().chain(gl_first).chain(software_adapters).chain(gl_last)
    };
    iter::once_with(order_adapters).flatten()
}

/// The names of all adapters that can run the kernels, in order of preference.
pub fn list_adapter_names() -> Vec<String> {
    enumerate_all_adapters().map(|(_, adapter)| adapter.describe()).collect()
}

impl DeviceOptions {
    pub(super) fn allows_reference(&self) -> bool {
        self.device != DeviceChoice::Gpu && self.adapter.is_none()
    }
}

impl DeviceSelector {
    pub(crate) fn open(options: &DeviceOptions, notify: &dyn Fn(String)) -> Result<Self, RenderError> {
        let requested = options.adapter.as_ref().map(|requested| requested.to_lowercase());
        let matches_request = move |(number, (_, adapter)): &(usize, (Backends, Adapter))| {
            requested.as_ref().is_none_or(|requested| match requested.parse::<usize>() {
                Ok(requested) if requested < 100 => requested == *number,
                _ => adapter.describe().to_lowercase().contains(requested),
            })
        };
        let mut selector = Self {
            gpu: None,
            failure_count: 0,
            can_use_reference: options.allows_reference(),
            backends: Backends::empty(),
            remaining_adapters: Box::new(
                (1..).zip(enumerate_all_adapters()).filter(matches_request).map(|(_, candidate)| candidate),
            ),
        };
        if options.device != DeviceChoice::Cpu {
            selector.open_next_adapter(
                options.adapter.clone().map_or(RenderError::NoAdapter, RenderError::NoSuchAdapter),
                notify,
            )?;
        }
        Ok(selector)
    }

    /// Replaces the device, which has failed with `error`.
    pub(crate) fn recover(&mut self, error: RenderError, notify: &dyn Fn(String)) -> Result<(), RenderError> {
        let Some(failed) = self.gpu.take() else { return Ok(()) };
        let (name, mut tile_budget_shift) = (failed.name.clone(), failed.tile_budget_shift);
        // A reset on request is not caused by long submissions.
        if !error.is_requested_reset() {
            self.failure_count += 1;
            tile_budget_shift = 4 * self.failure_count;
        }
        // DX12 has one device per adapter, and returns the lost one while any handle to it or its adapter lives.
        failed.close(RELEASE_TIMEOUT);
        if matches!(error, RenderError::Device(_)) && self.failure_count <= MAX_RETRIES {
            let adapter =
                gpu::enumerate_adapters(self.backends).into_iter().find(|adapter| adapter.describe() == name);
            self.gpu = adapter.and_then(|adapter| Gpu::open(&adapter).ok());
        }
        if let Some(gpu) = &mut self.gpu {
            gpu.tile_budget_shift = tile_budget_shift;
            notify(format!("{error}; the device was reopened"));
            return Ok(());
        }
        self.open_next_adapter(error.clone(), notify)?;
        self.gpu.iter().for_each(|gpu| notify(format!("{error}; switching to {}", gpu.name)));
        Ok(())
    }

    fn open_next_adapter(
        &mut self,
        mut error: RenderError,
        notify: &dyn Fn(String),
    ) -> Result<(), RenderError> {
        for (backends, adapter) in &mut self.remaining_adapters {
            match Gpu::open(&adapter) {
                Ok(gpu) => {
                    (self.gpu, self.backends, self.failure_count) = (Some(gpu), backends, 0);
                    return Ok(());
                }
                Err(cause @ RenderError::InvalidDeviceProfile(_)) => return Err(cause),
                Err(cause) => {
                    notify(format!("skipping {}: {cause}", adapter.describe()));
                    error = cause;
                }
            }
        }
        if !self.can_use_reference {
            return Err(error);
        }
        notify(format!("falling back to {REFERENCE_NAME}: {error}"));
        Ok(())
    }
}
