//! A resolved image on the device.

use image::RgbaImage;
use rayon::prelude::*;

use super::film::{ResolveFeatures, SpanUniforms};
use super::{Commands, Gpu, NamedResource, PooledBuffer, RenderError};
use crate::frame::RenderedArea;

const PIXEL_BYTES: u32 = 4;

/// RGBA8 pixels in a buffer, in rows that are padded so that they can be copied to a texture. Clones share the
/// buffer.
#[derive(Clone)]
pub(crate) struct GpuImage {
    pub size: [u32; 2],
    pub(super) buffer: PooledBuffer,
    pub gpu: Gpu,
}

impl GpuImage {
    pub(super) fn new(gpu: &Gpu, size: [u32; 2]) -> Result<Self, RenderError> {
        Ok(Self { size, buffer: gpu.acquire_storage("image", Self::count_bytes(size))?, gpu: gpu.clone() })
    }

    /// The distance between rows, in pixels.
    pub(crate) fn compute_stride(width: u32) -> u32 {
        width.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT / PIXEL_BYTES)
    }

    fn count_bytes([width, height]: [u32; 2]) -> u64 {
        u64::from(Self::compute_stride(width) * PIXEL_BYTES) * u64::from(height)
    }

    pub(crate) fn as_copy_source(&self) -> wgpu::TexelCopyBufferInfo<'_> {
        let bytes_per_row = Some(Self::compute_stride(self.size[0]) * PIXEL_BYTES);
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row, ..Default::default() };
        wgpu::TexelCopyBufferInfo { buffer: &self.buffer, layout }
    }

    pub(crate) fn read_pixels(&self) -> Result<RgbaImage, RenderError> {
        let mut image = RgbaImage::new(self.size[0], self.size[1]);
        self.read_after(Commands::new(&self.gpu)?, &mut image, [0, 0]).map(|()| image)
    }

    /// Submits `commands`, and reads the image back into `target` with its top left corner at `origin`.
    pub(super) fn read_after(
        &self,
        mut commands: Commands,
        target: &mut RgbaImage,
        origin: [u32; 2],
    ) -> Result<(), RenderError> {
        /// Below this size, scheduling a task costs more than the copy.
        const MIN_BYTES_PER_TASK: usize = 1 << 19;
        commands.read_back(&self.buffer, 0..Self::count_bytes(self.size));
        let [row_size, stride, target_stride, x_offset] =
            [self.size[0], Self::compute_stride(self.size[0]), target.width(), origin[0]]
                .map(|pixel_count| (pixel_count * PIXEL_BYTES) as usize);
        commands.submit()?.wait(&self.gpu, |_, [bytes]| {
            let target_rows = target.par_chunks_mut(target_stride).skip(origin[1] as usize);
            let rows = target_rows.zip(bytes.par_chunks(stride)).with_min_len(MIN_BYTES_PER_TASK / stride);
            rows.for_each(|(target, source)| {
                target[x_offset..][..row_size].copy_from_slice(&source[..row_size])
            });
        })
    }

    /// Replaces each unrendered pixel with the nearest one of `background`, which must be on the same device.
    pub(crate) fn fill_unrendered_pixels(&self, background: &Self) -> Result<(), RenderError> {
        let build_spans = |size| SpanUniforms::new(&self.gpu, size, &RenderedArea::from_size(size));
        let mut commands = Commands::new(&self.gpu)?;
        let source = commands.create_uniforms(&build_spans(background.size))?;
        let resources: [NamedResource; _] =
            [("image", &self.buffer), ("source_image", &background.buffer), ("source", &source)];
        let features = ResolveFeatures::default();
        build_spans(self.size).dispatch_pass(&mut commands, features, "fill_unrendered_spans", &resources)?;
        commands.submit().map(drop)
    }
}
