//! The error type of device selection and rendering.

use super::profile::OVERRIDE_VARIABLE;
use crate::scene::SceneError;

/// Why a device could not be opened or a frame could not be rendered.
#[derive(Clone, Debug, thiserror::Error)]
pub enum RenderError {
    /// No adapter supports compute shaders.
    #[error(
        "no graphics adapter supports compute shaders. Install your GPU's Vulkan driver or a software \
         driver (Debian and Ubuntu: mesa-vulkan-drivers), or pass --device cpu. WGPU_BACKEND and \
         WGPU_ADAPTER_NAME, if set, filter the adapters"
    )]
    NoAdapter,
    /// No adapter matches this name or number.
    #[error("--adapter is \"{0}\", expected a name or number that `rayscope adapters` lists")]
    NoSuchAdapter(String),
    /// The environment variable `RAYSCOPE_DEVICE_PROFILE` has this invalid value.
    #[error("{OVERRIDE_VARIABLE} is \"{0}\", expected \"hardware\" or \"software\"")]
    InvalidDeviceProfile(String),
    /// A scene that was built in code is inconsistent.
    #[error("invalid scene: {0}")]
    InvalidScene(#[from] SceneError),
    /// A buffer exceeds the device's binding size limit.
    #[error("the buffer \"{label}\" needs {bytes} bytes, but the device can bind at most {limit}")]
    TooLarge {
        /// The buffer's name.
        label: &'static str,
        /// The required size in bytes.
        bytes: u64,
        /// The maximum size in bytes.
        limit: u64,
    },
    /// The frame's radiance needs this many bytes, which the process cannot allocate.
    #[error("the image's radiance needs {0} bytes, which cannot be allocated; use a smaller --size")]
    OutOfMemory(usize),
    /// [`DebugView::Bvh`](crate::frame::DebugView::Bvh) was requested from the reference renderer.
    #[error(
        "--debug-view is bvh, which draws the BVH of the kernels, but the CPU reference is rendering; expected \
         --device gpu or another view"
    )]
    NoKernelBvh,
    /// A shader failed to compile, with this diagnostic.
    #[error("shader compilation failed: {0}")]
    Compile(String),
    /// A lost device, a failed allocation, or work that a watchdog dropped. Reopening the device may succeed.
    #[error("the device failed: {0}")]
    Device(String),
}

const RESET_MESSAGE: &str = "it was reset on request";

impl RenderError {
    pub(crate) fn requested_reset() -> Self {
        Self::Device(RESET_MESSAGE.into())
    }

    pub(crate) fn is_requested_reset(&self) -> bool {
        matches!(self, Self::Device(cause) if cause == RESET_MESSAGE)
    }

    /// A watchdog dropped a submission, and the driver reported no error.
    pub(crate) fn dropped_work() -> Self {
        Self::Device("a submission timed out and was dropped".into())
    }
}
