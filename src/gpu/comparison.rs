//! Combines two images that are on the device.

use glam::UVec2;

use super::shader::{Shader, include_wgsl};
use super::{Commands, GpuImage, NamedResource, RenderError};
use crate::frame::comparison::{COMPARISON_CONSTANTS, Comparison};
use crate::gpu_layout::shared_struct;

/// Along each axis.
const WORKGROUP_SIZE: u32 = 8;

shared_struct! {
    pub(super) struct ComparisonUniforms {
        size: UVec2,
        stride: u32,
        original_column_count: u32,
        is_difference: u32,
        _padding: u32,
    }
}

pub(super) fn build_shader() -> Shader {
    Shader::new("comparison", &include_wgsl!["film/comparison"])
        .with_constants(COMPARISON_CONSTANTS)
        .with_constant("WORKGROUP_SIZE", WORKGROUP_SIZE)
}

impl GpuImage {
    /// Returns a combined copy without waiting. `original` must have the same size and device.
    pub(crate) fn with_original(&self, original: &Self, comparison: Comparison) -> Result<Self, RenderError> {
        let (pipeline, _) = self.gpu.get_or_create_pipeline(build_shader(), "combine_images")?;
        let (image, mut commands) = (Self::new(&self.gpu, self.size)?, Commands::new(&self.gpu)?);
        let uniforms = commands.create_uniforms(&ComparisonUniforms {
            size: self.size.into(),
            stride: Self::compute_stride(self.size[0]),
            original_column_count: comparison.count_original_columns(self.size[0]),
            is_difference: (comparison == Comparison::Difference).into(),
            _padding: 0,
        })?;
        let resources: [NamedResource; _] = [
            ("comparison", &uniforms),
            ("original_image", &original.buffer),
            ("source_image", &self.buffer),
            ("image", &image.buffer),
        ];
        commands.dispatch_kernel(&pipeline, &resources, self.size.map(|side| side.div_ceil(WORKGROUP_SIZE)));
        commands.submit().map(|_| image)
    }
}
