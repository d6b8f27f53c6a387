//! An array of records for `shaders/raytrace/record_storage.wgsl`: a buffer on a GPU, a texture on a software
//! driver.
//!
//! Software drivers load a texel's 16 bytes at once, but gather from a buffer word by word. They also allow a
//! texture to be several times as large as a buffer binding.

use std::marker::PhantomData;

use bytemuck::Pod;
use wgpu::{Buffer, BufferUsages, Extent3d, Origin3d, TextureUsages, TextureView};

use super::{Bindable, Gpu, RenderError};

/// In texels. WebGPU guarantees this width.
pub(crate) const TEXTURE_WIDTH: u32 = 8192;
const TEXEL_BYTES: usize = 16;

pub(crate) struct RecordStorage<Record> {
    backing: Backing,
    pub capacity: usize,
    records: PhantomData<Record>,
}

enum Backing {
    Buffer(Buffer),
    Texture(TextureView),
}

impl<Record: Pod> RecordStorage<Record> {
    const TEXELS_PER_RECORD: usize = size_of::<Record>() / TEXEL_BYTES;
    const RECORDS_PER_ROW: usize = 1 << (TEXTURE_WIDTH as usize / Self::TEXELS_PER_RECORD).ilog2();

    /// Allocates capacity for `count` records.
    pub(crate) fn new(gpu: &Gpu, label: &'static str, count: usize) -> Result<Self, RenderError> {
        let backing = if gpu.profile.stores_records_in_textures {
            Backing::Texture(Self::create_texture(gpu, label, count)?)
        } else {
            Backing::Buffer(gpu.create_buffer(
                label,
                (count * size_of::<Record>()) as u64,
                BufferUsages::STORAGE,
            )?)
        };
        Ok(Self { backing, capacity: count, records: PhantomData })
    }

    pub(crate) fn from_records(
        gpu: &Gpu,
        label: &'static str,
        records: &[Record],
    ) -> Result<Self, RenderError> {
        Self::new(gpu, label, records.len()).inspect(|storage| storage.write(gpu, 0, records))
    }

    /// Like `from_records`, but a texture on every device.
    pub(crate) fn from_records_as_texture(
        gpu: &Gpu,
        label: &'static str,
        records: &[Record],
    ) -> Result<Self, RenderError> {
        let view = Self::create_texture(gpu, label, records.len())?;
        Self::write_texels(gpu, view.texture(), 0, records);
        Ok(Self { backing: Backing::Texture(view), capacity: records.len(), records: PhantomData })
    }

    pub(crate) fn write(&self, gpu: &Gpu, first_index: usize, records: &[Record]) {
        match &self.backing {
            Backing::Buffer(buffer) => gpu.queue.write_buffer(
                buffer,
                (first_index * size_of::<Record>()) as u64,
                bytemuck::cast_slice(records),
            ),
            Backing::Texture(view) => Self::write_texels(gpu, view.texture(), first_index, records),
        }
    }

    /// Replaces `previous`, the current contents, by writing only the blocks of `records` that differ. Returns
    /// `None` if the number of records differs.
    pub(crate) fn update(self, gpu: &Gpu, previous: &[Record], records: &[Record]) -> Option<Self> {
        const BLOCK_SIZE: usize = 1024;
        if previous.len() != records.len() {
            return None;
        }
        for (index, (old, new)) in previous.chunks(BLOCK_SIZE).zip(records.chunks(BLOCK_SIZE)).enumerate() {
            if bytemuck::cast_slice::<_, u8>(old) != bytemuck::cast_slice::<_, u8>(new) {
                self.write(gpu, index * BLOCK_SIZE, new);
            }
        }
        Some(self)
    }

    fn create_texture(gpu: &Gpu, label: &'static str, count: usize) -> Result<TextureView, RenderError> {
        let (column_count, row_count) =
            (count.clamp(1, Self::RECORDS_PER_ROW), count.div_ceil(Self::RECORDS_PER_ROW).max(1));
        let limits = gpu.device.limits();
        // The upload goes through a staging buffer, so the buffer size limit applies too.
        let max_count = (limits.max_texture_dimension_2d as usize * Self::RECORDS_PER_ROW)
            .min(limits.max_buffer_size as usize / size_of::<Record>());
        if count > max_count {
            let [bytes, limit] =
                [count, max_count].map(|record_count| (record_count * size_of::<Record>()) as u64);
            return Err(RenderError::TooLarge { label, bytes, limit });
        }
        let texture = gpu.device.create_texture(&wgpu::TextureDescriptor {
            label: Some(label),
            size: Self::compute_extent(column_count, row_count),
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: wgpu::TextureFormat::Rgba32Uint,
            usage: TextureUsages::STORAGE_BINDING | TextureUsages::COPY_DST,
            view_formats: &[],
        });
        gpu.check_error().map(|()| texture.create_view(&Default::default()))
    }

    /// Writes at most three rectangles: the end of a row, whole rows, and the start of a row.
    fn write_texels(gpu: &Gpu, texture: &wgpu::Texture, mut first_index: usize, mut records: &[Record]) {
        while !records.is_empty() {
            let (column, row) = (first_index % Self::RECORDS_PER_ROW, first_index / Self::RECORDS_PER_ROW);
            let column_count = records.len().min(Self::RECORDS_PER_ROW - column);
            let row_count =
                if column_count == Self::RECORDS_PER_ROW { records.len() / column_count } else { 1 };
            let (block, remaining) = records.split_at(column_count * row_count);
            let origin = Origin3d { x: (column * Self::TEXELS_PER_RECORD) as u32, y: row as u32, z: 0 };
            let bytes_per_row = Some((column_count * size_of::<Record>()) as u32);
            gpu.queue.write_texture(
                wgpu::TexelCopyTextureInfo { origin, ..texture.as_image_copy() },
                bytemuck::cast_slice(block),
                wgpu::TexelCopyBufferLayout { bytes_per_row, ..Default::default() },
                Self::compute_extent(column_count, row_count),
            );
            (first_index, records) = (first_index + block.len(), remaining);
        }
    }

    fn compute_extent(column_count: usize, row_count: usize) -> Extent3d {
        Extent3d {
            width: (column_count * Self::TEXELS_PER_RECORD) as u32,
            height: row_count as u32,
            depth_or_array_layers: 1,
        }
    }
}

impl<Record> Bindable for RecordStorage<Record> {
    fn as_binding(&self) -> wgpu::BindingResource<'_> {
        match &self.backing {
            Backing::Buffer(buffer) => buffer.as_binding(),
            Backing::Texture(view) => wgpu::BindingResource::TextureView(view),
        }
    }
}
