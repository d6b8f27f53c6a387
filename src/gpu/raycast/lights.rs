//! A maze's light grid on the device, for `shaders/raycast/light.wgsl`. Only changed cells are uploaded.

use std::sync::Arc;

use glam::{Vec2, Vec3, Vec4};
use wgpu::{Buffer, BufferUsages};

use crate::gpu::{Gpu, RenderError};
use crate::gpu_layout::shared_struct;
use crate::maze::lighting::{CellLight, LightGrid, TORCH_COLOR};

const BUFFER_LABEL: &str = "maze light grid";

shared_struct! {
    pub(super) struct LightUniforms {
        mean_light: [Vec4; 3],
        torch_color: Vec3,
        _padding: u32,
        eye_from_center: Vec2,
        _end_padding: [u32; 2],
    }
}

pub(super) struct LightBuffer {
    /// Empty until a maze has a lamp.
    pub samples: Buffer,
    /// The contents of `samples`. Holding each `Arc` prevents reuse of its address.
    uploaded_slots: Vec<Arc<CellLight>>,
}

impl LightUniforms {
    pub(super) fn new(light_grid: &LightGrid, eye: Vec2) -> Self {
        Self {
            mean_light: light_grid.mean_light.map(|light| light.extend(0.0)),
            torch_color: TORCH_COLOR,
            eye_from_center: eye - light_grid.center,
            ..Self::default()
        }
    }
}

impl LightBuffer {
    pub(super) fn new(gpu: &Gpu) -> Result<Self, RenderError> {
        Ok(Self {
            samples: gpu.create_buffer(BUFFER_LABEL, 0, BufferUsages::STORAGE)?,
            uploaded_slots: Vec::new(),
        })
    }

    pub(super) fn upload_changes(&mut self, gpu: &Gpu, light_grid: &LightGrid) -> Result<(), RenderError> {
        let slots = &light_grid.slots;
        let compute_offset = |index: usize| (index * size_of::<CellLight>()) as u64;
        if self.uploaded_slots.is_empty() {
            self.samples =
                gpu.create_buffer(BUFFER_LABEL, compute_offset(slots.len()), BufferUsages::STORAGE)?;
        }
        let is_uploaded = |index: usize| {
            self.uploaded_slots.get(index).is_some_and(|slot| Arc::ptr_eq(slot, &slots[index]))
        };
        let changed_indices: Vec<usize> = (0..slots.len()).filter(|&index| !is_uploaded(index)).collect();
        for run in changed_indices.chunk_by(|previous, next| previous + 1 == *next) {
            let samples: Vec<_> = run.iter().map(|&index| slots[index].samples).collect();
            gpu.queue.write_buffer(
                &self.samples,
                compute_offset(run[0]),
                bytemuck::cast_slice(samples.as_flattened()),
            );
        }
        if !changed_indices.is_empty() {
            self.uploaded_slots.clone_from(slots);
        }
        Ok(())
    }
}
