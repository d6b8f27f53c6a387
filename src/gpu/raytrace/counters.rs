//! The layout and readback of the buffers that `shaders/raytrace/counters.wgsl` writes.

use std::mem::offset_of;

use glam::Vec3;

use crate::frame::{
    AttributionKey, CostAttribution, CostCounters, NodeVisit, ProbedRay, RayKind, Rays, Settings, TileResult,
    Work,
};
use crate::geometry::constants::{
    LIGHT_OFFSET_COUNT, STREAM_CONTINUED, STREAM_FIRST_LIGHT, STREAM_PRIMARY, STREAM_REFLECTED,
    STREAM_REFRACTED, STREAM_SCATTERED,
};
use crate::gpu_layout::{shared_constants, shared_struct};
use crate::gpu_scene::constants::NONE;
use crate::gpu_scene::{GpuScene, Tlas};

/// The layout of the kernel's `counters` array, and of the start of each stripe.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
struct Totals {
    work: Work,
    rays: Rays,
}

const fn to_counter_index(byte_offset: usize) -> u32 {
    (byte_offset / size_of::<u64>()) as u32
}

shared_constants! {
    COUNTER_CONSTANTS: u32 {
        NODE_VISITS = to_counter_index(offset_of!(Totals, work.node_visits)),
        PRIMITIVE_TESTS = to_counter_index(offset_of!(Totals, work.primitive_tests)),
        ALPHA_LOOKUPS = to_counter_index(offset_of!(Totals, work.alpha_lookups)),
        CONTINUATIONS = to_counter_index(offset_of!(Totals, work.continued)),
        GRID_STEPS = to_counter_index(offset_of!(Totals, work.grid_steps)),
        PRIMARY_RAYS = to_counter_index(offset_of!(Totals, rays.primary)),
        PRIMARY_HITS = to_counter_index(offset_of!(Totals, rays.primary_hits)),
        REFLECTION_RAYS = to_counter_index(offset_of!(Totals, rays.reflection)),
        REFRACTION_RAYS = to_counter_index(offset_of!(Totals, rays.refraction)),
        TOTAL_INTERNAL_REFLECTIONS = to_counter_index(offset_of!(Totals, rays.total_internal)),
        SHADOW_RAYS = to_counter_index(offset_of!(Totals, rays.shadow)),
        OCCLUDED_SHADOW_RAYS = to_counter_index(offset_of!(Totals, rays.shadow_blocked)),
        COUNTER_COUNT = to_counter_index(size_of::<Totals>()),

        /// A counter slot also starts with `Work`, so the work counters have the same indices there.
        RAY_HITS = to_counter_index(offset_of!(CostCounters, ray_hit_count)),
        SHADOW_RAYS_CAST = to_counter_index(offset_of!(CostCounters, shadow_ray_count)),
        SECONDARY_RAY_COST = to_counter_index(offset_of!(CostCounters, secondary_ray_cost)),
        COUNTERS_PER_SLOT = to_counter_index(size_of::<CostCounters>()),

        /// The totals are striped over this many copies, which reduces atomic contention between workgroups.
        STRIPE_COUNT = 32,
        STRIPE_SIZE = COUNTER_COUNT.next_power_of_two(),

        /// The probe records this many rays per sample, followed by as many node visits.
        MAX_PROBE_RECORDS = 1 << 16,
        /// The `kind` of a node visit's record. An unused record has 0.
        NODE_VISIT_RECORD = 1,
    }
}

const STRIPE_BYTES: usize = STRIPE_SIZE as usize * size_of::<u64>();
const TOTALS_BYTES: usize = STRIPE_COUNT as usize * STRIPE_BYTES;

shared_struct! {
    pub(crate) struct RayRecord {
        origin: Vec3,
        kind: u32,
        direction: Vec3,
        length: f32,
        throughput: Vec3,
        parent: u32,
        transmittance: Vec3,
        cost: u32,
        instance: u32,
        part: u32,
        depth: u32,
        _padding: u32,
    }
}

pub(crate) fn compute_counter_buffer_size(gpu_scene: &GpuScene, settings: &Settings) -> u64 {
    // The last slot is that of indirect light.
    let slot_count = u64::from(gpu_scene.tlas.counter_slot_count)
        + gpu_scene.scene.lamps.len() as u64
        + u64::from(LIGHT_OFFSET_COUNT)
        + 1;
    match (settings.should_attribute_cost, settings.should_count_rays_and_work) {
        (true, _) => TOTALS_BYTES as u64 + slot_count * size_of::<CostCounters>() as u64,
        (false, true) => TOTALS_BYTES as u64,
        (false, false) => 0,
    }
}

pub(crate) fn compute_probe_buffer_size(settings: &Settings) -> u64 {
    settings.probe_pixel.map_or(0, |_| 2 * u64::from(MAX_PROBE_RECORDS) * size_of::<RayRecord>() as u64)
}

pub(crate) fn read_counters(gpu_scene: &GpuScene, counter_buffer: &[u8]) -> TileResult {
    let (totals, slot_bytes) = counter_buffer.split_at(TOTALS_BYTES.min(counter_buffer.len()));
    let mut tile_result = TileResult::default();
    for stripe in totals.chunks(STRIPE_BYTES) {
        let Totals { work, rays } = bytemuck::pod_read_unaligned(&stripe[..size_of::<Totals>()]);
        tile_result.work += work;
        tile_result.rays += rays;
    }
    let mut slot_counters =
        slot_bytes.chunks(size_of::<CostCounters>()).map(bytemuck::pod_read_unaligned::<CostCounters>);
    let mut attribution = CostAttribution::default();
    for (key, counters) in
        Tlas::iter_attribution_keys(&gpu_scene.scene, &gpu_scene.blas_pool).zip(slot_counters.by_ref())
    {
        if counters != CostCounters::default() {
            *attribution.counters_by_key.entry(key).or_default() += counters;
        }
    }
    attribution.counters_by_light = slot_counters.collect();
    attribution.indirect_cost = attribution.counters_by_light.pop().unwrap_or_default().secondary_ray_cost;
    TileResult { attribution, ..tile_result }
}

pub(crate) fn read_node_visits(records: &[u8]) -> Vec<NodeVisit> {
    let records = records.chunks(size_of::<RayRecord>()).skip(MAX_PROBE_RECORDS as usize);
    (records.map(bytemuck::pod_read_unaligned::<RayRecord>))
        .take_while(|record| record.kind == NODE_VISIT_RECORD && record.parent < MAX_PROBE_RECORDS)
        .map(|record| NodeVisit {
            ray: record.parent as usize,
            node: record.part,
            instance: (record.instance != NONE).then_some(record.instance as usize),
        })
        .collect()
}

pub(crate) fn read_probe_records(gpu_scene: &GpuScene, records: &[u8]) -> Vec<ProbedRay> {
    let records = records.chunks(size_of::<RayRecord>()).map(bytemuck::pod_read_unaligned::<RayRecord>);
    let mut rays: Vec<ProbedRay> = Vec::new();
    for record in records.take_while(|record| record.direction != Vec3::ZERO) {
        let parent = (record.parent != NONE).then_some(record.parent as usize);
        let kind = match record.kind {
            STREAM_PRIMARY => RayKind::Camera,
            STREAM_REFLECTED => RayKind::Reflected,
            STREAM_REFRACTED => RayKind::Refracted,
            STREAM_SCATTERED => RayKind::Scattered,
            STREAM_CONTINUED => RayKind::Continued,
            ray_kind => RayKind::Shadow {
                light_index: Some((ray_kind - STREAM_FIRST_LIGHT) as usize)
                    .filter(|&light_index| light_index != gpu_scene.scene.lamps.len()),
                transmittance: record.transmittance,
            },
        };
        let parent_ray =
            parent.filter(|_| matches!(kind, RayKind::Shadow { .. })).and_then(|parent| rays.get(parent));
        let hit = (record.part != NONE).then(|| {
            if gpu_scene.scene.grid.is_some() {
                return AttributionKey::from_grid_material(record.part as usize);
            }
            let (part, instance) = (gpu_scene.blas_pool.find_part(record.part), record.instance as usize);
            let object = gpu_scene.scene.instances[instance].object.unwrap_or(part.object);
            AttributionKey { instance: Some(instance), object: Some(object), material: Some(part.material) }
        });
        rays.push(ProbedRay {
            kind,
            parent,
            origin: record.origin + gpu_scene.tlas.local_origin,
            direction: record.direction,
            length: if record.length < 1e29 { record.length } else { f32::INFINITY },
            depth: parent_ray.map_or(record.depth, |parent_ray| parent_ray.depth),
            throughput: parent_ray.map_or(record.throughput, |parent_ray| parent_ray.throughput),
            hit,
            cost: record.cost,
        });
    }
    rays
}
