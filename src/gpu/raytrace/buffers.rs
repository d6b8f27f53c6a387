//! A [`GpuScene`]'s device buffers. Those that are unchanged from the previous scene are reused.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use wgpu::{Buffer, BufferUsages};

use crate::geometry::LightCullingGrid;
use crate::gpu::grid::GridBuffers;
use crate::gpu::record_storage::RecordStorage;
use crate::gpu::{Gpu, NamedResource, RenderError};
use crate::gpu_scene::{
    BlasPool, CwbvhNode, EmitterFeatures, EmitterRecord, EmitterTable, GpuScene, Instance, Part, Primitive,
};

pub(crate) struct SceneBuffers {
    pub gpu_scene: GpuScene,
    uniforms: Buffer,
    blas_buffers: BlasBuffers,
    instances: RecordStorage<Instance>,
    materials: Buffer,
    texture_bindings: Buffer,
    lights: Buffer,
    texture_pool: Buffer,
    environment_maps: Buffer,
    grid: GridBuffers,
    light_masks: Buffer,
    emitters: OnceLock<EmitterBuffers>,
}

/// What the path integrator needs in addition.
pub(super) struct EmitterBuffers {
    pub records: RecordStorage<EmitterRecord>,
    pub features: EmitterFeatures,
}

struct BlasBuffers {
    /// The BLAS nodes, followed by spare capacity for the TLAS.
    nodes: RecordStorage<CwbvhNode>,
    primitives: RecordStorage<Primitive>,
    parts: Buffer,
    attributes: Buffer,
}

impl BlasBuffers {
    fn new(gpu: &Gpu, gpu_scene: &GpuScene) -> Result<Self, RenderError> {
        let blas_pool = &gpu_scene.blas_pool;
        let counts = blas_pool.get_offsets(blas_pool.blases.len());
        let (label, capacity) = ("BVH nodes", counts.node as usize + 2 * gpu_scene.tlas.nodes.len() + 16);
        if capacity > CwbvhNode::MAX_COUNT {
            let [bytes, limit] =
                [capacity, CwbvhNode::MAX_COUNT].map(|count| (count * size_of::<CwbvhNode>()) as u64);
            return Err(RenderError::TooLarge { label, bytes, limit });
        }
        let create_buffer = |label, count: u32, item_bytes: usize| {
            gpu.create_buffer(label, u64::from(count) * item_bytes as u64, BufferUsages::STORAGE)
        };
        let buffers = Self {
            nodes: RecordStorage::new(gpu, label, capacity)?,
            primitives: RecordStorage::new(gpu, "primitives", counts.primitive as usize)?,
            parts: create_buffer("parts", counts.part, size_of::<Part>())?,
            attributes: create_buffer("vertex attributes", counts.attribute, size_of::<u32>())?,
        };
        buffers.write_blases(gpu, blas_pool, 0..blas_pool.blases.len());
        write_items(gpu, &buffers.attributes, 0, &blas_pool.collect_attributes(0..blas_pool.blases.len()));
        Ok(buffers)
    }

    /// Writes all but the attributes.
    fn write_blases(&self, gpu: &Gpu, blas_pool: &BlasPool, geometries: Range<usize>) {
        let offsets = blas_pool.get_offsets(geometries.start);
        self.nodes.write(gpu, offsets.node as usize, &blas_pool.collect_nodes(geometries.clone()));
        self.primitives.write(
            gpu,
            offsets.primitive as usize,
            &blas_pool.collect_primitives(geometries.clone()),
        );
        write_items(gpu, &self.parts, offsets.part, &blas_pool.collect_parts(geometries));
    }

    /// Writes the BLASes that differ from those of `previous`. Returns `None` if the buffers cannot be reused.
    fn update(self, gpu: &Gpu, gpu_scene: &GpuScene, previous: &BlasPool) -> Option<Self> {
        let blas_pool = &gpu_scene.blas_pool;
        let node_count = blas_pool.root_index(blas_pool.blases.len()) as usize + gpu_scene.tlas.nodes.len();
        (Arc::ptr_eq(&previous.layout, &blas_pool.layout) && node_count <= self.nodes.capacity).then(|| {
            for index in blas_pool.iter_changed_geometries(previous) {
                self.write_blases(gpu, blas_pool, index..index + 1);
                let (offset, words) = blas_pool.find_changed_attributes(previous, index);
                write_items(gpu, &self.attributes, offset, words);
            }
            self
        })
    }
}

fn write_items<Item: bytemuck::Pod>(gpu: &Gpu, buffer: &Buffer, first_index: u32, items: &[Item]) {
    let byte_offset = u64::from(first_index) * size_of::<Item>() as u64;
    gpu.queue.write_buffer(buffer, byte_offset, bytemuck::cast_slice(items));
}

impl SceneBuffers {
    pub(crate) fn new(gpu: &Gpu, gpu_scene: GpuScene, previous: Option<Self>) -> Result<Self, RenderError> {
        let tlas_offset = gpu_scene.blas_pool.root_index(gpu_scene.blas_pool.blases.len()) as usize;
        let (mut blas_buffers, mut texture_pool, mut environment_maps, mut grid) = (None, None, None, None);
        let mut instances = None;
        if let Some(previous) = previous {
            blas_buffers = previous.blas_buffers.update(gpu, &gpu_scene, &previous.gpu_scene.blas_pool);
            instances =
                previous.instances.update(gpu, &previous.gpu_scene.tlas.instances, &gpu_scene.tlas.instances);
            texture_pool = Arc::ptr_eq(&previous.gpu_scene.texture_pool, &gpu_scene.texture_pool)
                .then_some(previous.texture_pool);
            environment_maps = Arc::ptr_eq(&previous.gpu_scene.environment_maps, &gpu_scene.environment_maps)
                .then_some(previous.environment_maps);
            grid = gpu_scene.scene.grid.is_some().then_some(previous.grid);
        }
        let mut grid = grid.map_or_else(|| GridBuffers::new(gpu), Ok)?;
        let light_mask_bytes =
            (LightCullingGrid::SIDE_LENGTH * LightCullingGrid::SIDE_LENGTH) as u64 * size_of::<u32>() as u64;
        let light_masks = gpu.create_buffer("light masks", light_mask_bytes, BufferUsages::UNIFORM)?;
        if let Some(shape) = &gpu_scene.scene.grid {
            let culling_grid = LightCullingGrid::new(shape, &gpu_scene.scene.lamps);
            gpu.queue.write_buffer(&light_masks, 0, bytemuck::cast_slice(&culling_grid.masks));
            grid.update(gpu, &shape.grid)?;
        }
        if let Some(table) = &gpu_scene.sectors {
            grid = GridBuffers::new(gpu)?;
            grid.cells = gpu.create_storage_buffer("sectors", &table.words)?;
        }
        let upload_textures = || -> Result<_, RenderError> {
            let pool =
                gpu.create_buffer("textures", gpu_scene.texture_pool.byte_count(), BufferUsages::STORAGE)?;
            gpu_scene.texture_pool.write(|offset, bytes| gpu.queue.write_buffer(&pool, offset, bytes));
            Ok(pool)
        };
        let blas_buffers = blas_buffers.map_or_else(|| BlasBuffers::new(gpu, &gpu_scene), Ok)?;
        blas_buffers.nodes.write(gpu, tlas_offset, &gpu_scene.tlas.nodes);
        let uniforms = gpu.create_buffer("scene uniforms", 0, BufferUsages::UNIFORM)?;
        gpu.queue.write_buffer(&uniforms, 0, bytemuck::bytes_of(&gpu_scene.build_uniforms()));
        Ok(Self {
            uniforms,
            blas_buffers,
            instances: instances.map_or_else(
                || RecordStorage::from_records(gpu, "instances", &gpu_scene.tlas.instances),
                Ok,
            )?,
            materials: gpu.create_storage_buffer("materials", &gpu_scene.materials.materials)?,
            texture_bindings: gpu
                .create_storage_buffer("texture bindings", &gpu_scene.materials.texture_bindings)?,
            lights: gpu.create_storage_buffer("lights", &gpu_scene.lights)?,
            texture_pool: texture_pool.map_or_else(upload_textures, Ok)?,
            environment_maps: environment_maps.map_or_else(
                || gpu.create_storage_buffer("environment maps", &gpu_scene.environment_maps.words),
                Ok,
            )?,
            grid,
            light_masks,
            emitters: OnceLock::new(),
            gpu_scene,
        })
    }

    pub(super) fn get_or_upload_emitters(&self, gpu: &Gpu) -> Result<&EmitterBuffers, RenderError> {
        if let Some(emitters) = self.emitters.get() {
            return Ok(emitters);
        }
        let EmitterTable { records, features } = EmitterTable::new(&self.gpu_scene);
        let records = RecordStorage::from_records_as_texture(gpu, "emitters", &records)?;
        Ok(self.emitters.get_or_init(|| EmitterBuffers { records, features }))
    }

    pub(crate) fn list_resources(&self) -> [NamedResource<'_>; 17] {
        [
            ("scene", &self.uniforms),
            // Each kernel variant uses either the buffer or the texture variable of a `RecordStorage`.
            ("nodes", &self.blas_buffers.nodes),
            ("node_texture", &self.blas_buffers.nodes),
            ("primitives", &self.blas_buffers.primitives),
            ("primitive_texture", &self.blas_buffers.primitives),
            ("instances", &self.instances),
            ("instance_texture", &self.instances),
            ("parts", &self.blas_buffers.parts),
            ("attributes", &self.blas_buffers.attributes),
            ("materials", &self.materials),
            ("texture_bindings", &self.texture_bindings),
            ("lights", &self.lights),
            ("texels", &self.texture_pool),
            ("environment_maps", &self.environment_maps),
            ("grid_cells", &self.grid.cells),
            ("grid_tiles", &self.grid.tiles),
            ("light_masks", &self.light_masks),
        ]
    }
}
