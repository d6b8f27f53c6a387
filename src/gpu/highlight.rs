//! Paints a highlight on an image that is on the device.

use glam::UVec2;

use super::shader::{Shader, include_wgsl};
use super::{Commands, GpuImage, NamedResource, RenderError};
use crate::frame::highlight::{HIGHLIGHT_CONSTANTS, HighlightPaint};
use crate::gpu_layout::shared_struct;

/// Along each axis.
const WORKGROUP_SIZE: u32 = 8;

shared_struct! {
    pub(super) struct HighlightUniforms {
        size: UVec2,
        stride: u32,
        outline_width: u32,
        should_dim: u32,
        _padding: u32,
    }
}

pub(super) fn build_shader() -> Shader {
    Shader::new("highlight", &include_wgsl!["film/highlight"])
        .with_constants(HIGHLIGHT_CONSTANTS)
        .with_constant("WORKGROUP_SIZE", WORKGROUP_SIZE)
}

impl GpuImage {
    /// Returns a painted copy without waiting. `mask` must have the same size and device.
    pub(crate) fn with_highlight(&self, mask: &Self, paint: HighlightPaint) -> Result<Self, RenderError> {
        let (pipeline, _) = self.gpu.get_or_create_pipeline(build_shader(), "paint_highlight")?;
        let (image, mut commands) = (Self::new(&self.gpu, self.size)?, Commands::new(&self.gpu)?);
        let uniforms = commands.create_uniforms(&HighlightUniforms {
            size: self.size.into(),
            stride: Self::compute_stride(self.size[0]),
            outline_width: paint.outline_width,
            should_dim: paint.should_dim.into(),
            _padding: 0,
        })?;
        let resources: [NamedResource; _] = [
            ("highlight", &uniforms),
            ("mask_counts", &mask.buffer),
            ("source_image", &self.buffer),
            ("image", &image.buffer),
        ];
        commands.dispatch_kernel(&pipeline, &resources, self.size.map(|side| side.div_ceil(WORKGROUP_SIZE)));
        commands.submit().map(|_| image)
    }
}
