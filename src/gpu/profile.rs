//! The settings and driver properties that differ between GPUs and software drivers.

use wgpu::DeviceType;

use super::RenderError;

/// Overrides the detected profile, so that tests can run the hardware code paths on a software driver.
pub(crate) const OVERRIDE_VARIABLE: &str = "RAYSCOPE_DEVICE_PROFILE";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct DeviceProfile {
    /// Stores BVH nodes, primitives and instances in textures instead of buffers; see `record_storage.rs`.
    pub stores_records_in_textures: bool,
    /// Keeps the traversal stack in workgroup memory instead of private memory, if it fits.
    pub uses_workgroup_stack: bool,
    /// A GPU takes workgroup memory from its L1 cache, so its traversal stack starts short and grows on overflow.
    /// `None` sizes it for the worst case.
    pub initial_traversal_stack_size: Option<u32>,
    /// Converts the quantized planes of BVH nodes two at a time, as half-precision floats. A GPU converts those
    /// faster than integers, and a software driver slower.
    pub decodes_planes_as_halves: bool,
    /// A lane whose path has ended takes another pixel of its workgroup. A GPU starts all of them at once.
    pub regenerates_paths: bool,
    /// The maximum of pixels times samples in one ray tracing submission.
    pub max_tile_budget: u32,
    /// Rows per invocation of the raycaster's shading kernel and of the resolve pass. A GPU needs many invocations, whereas a CPU
    /// gains from amortizing the setup of each.
    pub max_rows_per_span: u32,
    /// Presents by copying where possible, and upscales low-resolution frames without filtering.
    pub prefers_cheap_presentation: bool,
    /// The number of tiles that may be submitted before the first of them is waited for.
    pub max_pending_tiles: usize,
    /// The window presents from the rendering device. A software driver can block its queue for seconds while it
    /// compiles a kernel, so there the window has its own device.
    pub shares_device_with_window: bool,
    /// Bins and colors costs with kernels. The host does both faster than a software driver.
    pub paints_heatmap_on_device: bool,
    /// The driver may end loops early (Mesa's older software drivers, after 65,535 iterations). An incomplete
    /// pixel is then retried; otherwise it indicates dropped work.
    pub has_loop_iteration_cap: bool,
}

impl DeviceProfile {
    const HARDWARE: Self = Self {
        stores_records_in_textures: false,
        uses_workgroup_stack: true,
        initial_traversal_stack_size: Some(12),
        decodes_planes_as_halves: true,
        regenerates_paths: false,
        max_tile_budget: 1 << 23,
        max_rows_per_span: 16,
        prefers_cheap_presentation: false,
        max_pending_tiles: 2,
        shares_device_with_window: true,
        paints_heatmap_on_device: true,
        has_loop_iteration_cap: false,
    };

    const SOFTWARE: Self = Self {
        stores_records_in_textures: true,
        uses_workgroup_stack: false,
        initial_traversal_stack_size: None,
        decodes_planes_as_halves: false,
        regenerates_paths: true,
        max_tile_budget: 1 << 17,
        max_rows_per_span: 144,
        prefers_cheap_presentation: true,
        max_pending_tiles: 1,
        shares_device_with_window: false,
        paints_heatmap_on_device: false,
        has_loop_iteration_cap: true,
    };

    /// `override_name` is the value of [`OVERRIDE_VARIABLE`], or empty. It cannot change the driver's loop
    /// iteration cap.
    pub(crate) fn select(device_type: DeviceType, override_name: &str) -> Result<Self, RenderError> {
        let detected = if device_type == DeviceType::Cpu { Self::SOFTWARE } else { Self::HARDWARE };
        let requested = match override_name {
            "" => detected,
            "hardware" => Self::HARDWARE,
            "software" => Self::SOFTWARE,
            _ => return Err(RenderError::InvalidDeviceProfile(override_name.into())),
        };
        Ok(Self { has_loop_iteration_cap: detected.has_loop_iteration_cap, ..requested })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn override_keeps_driver_properties() {
        assert_eq!(
            DeviceProfile::select(DeviceType::Cpu, "hardware").unwrap(),
            DeviceProfile { has_loop_iteration_cap: true, ..DeviceProfile::HARDWARE }
        );
        assert_eq!(
            DeviceProfile::select(DeviceType::DiscreteGpu, "software").unwrap(),
            DeviceProfile { has_loop_iteration_cap: false, ..DeviceProfile::SOFTWARE }
        );
    }

    #[test]
    fn unknown_override_is_rejected() {
        assert_eq!(
            DeviceProfile::select(DeviceType::Cpu, "fast").unwrap_err().to_string(),
            "RAYSCOPE_DEVICE_PROFILE is \"fast\", expected \"hardware\" or \"software\""
        );
    }
}
