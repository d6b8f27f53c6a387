//! The part of the counter buffer that `shaders/raytrace/lanes.wgsl` uses.

use std::ops::Range;

use crate::frame::{LaneCounts, PixelRect};
use crate::gpu::Gpu;
use crate::gpu_layout::shared_struct;

/// In pixels times samples. It limits the hash table to 32 MiB.
const MAX_TILE_BUDGET: u32 = 1 << 20;
/// 128 traversals for each group and sample of the largest tile. Expensive tiles are smaller, so few overflow.
const TABLE_ENTRIES_PER_SAMPLE: u32 = 4;
/// Each overflow divides the tile budget by 16. After this many it is at its minimum, and an overflow is accepted: a
/// traversal without an entry counts as running alone.
pub(super) const MAX_TABLE_OVERFLOW_COUNT: u32 = 3;
const ENTRY_BYTES: u64 = size_of::<u64>() as u64;

shared_struct! {
    /// `lanes.wgsl` documents the fields. The default has no groups and no table.
    pub(super) struct LaneBufferLayout {
        groups_offset: u32,
        groups_per_row: u32,
        table_offset: u32,
        table_size: u32,
    }
}

/// The maximum of pixels times samples in a tile that counts lanes.
pub(super) fn compute_tile_budget(gpu: &Gpu, table_overflow_count: u32) -> u32 {
    gpu.max_tile_budget().min(MAX_TILE_BUDGET) >> (4 * table_overflow_count)
}

impl LaneBufferLayout {
    /// The layout for a tile of `rect`, after `counter_bytes` of other counters.
    pub(super) fn new(gpu: &Gpu, rect: &PixelRect, counter_bytes: u64) -> Self {
        let [column_count, row_count] = rect.count_lane_groups();
        let group_bytes = u64::from(column_count * row_count) * size_of::<LaneCounts>() as u64;
        Self {
            groups_offset: (counter_bytes / ENTRY_BYTES) as u32,
            groups_per_row: column_count,
            table_offset: ((counter_bytes + group_bytes) / ENTRY_BYTES) as u32,
            table_size: TABLE_ENTRIES_PER_SAMPLE * gpu.profile.max_tile_budget.min(MAX_TILE_BUDGET),
        }
    }

    pub(super) fn group_bytes(&self) -> Range<u64> {
        u64::from(self.groups_offset) * ENTRY_BYTES..u64::from(self.table_offset) * ENTRY_BYTES
    }

    pub(super) fn end_offset_bytes(&self) -> u64 {
        u64::from(self.table_offset + self.table_size) * ENTRY_BYTES
    }
}
