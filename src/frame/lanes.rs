//! Lane utilization: the fraction of a GPU's lanes that are active in its node tests.
//!
//! It is a model and no hardware counter, so it does not depend on the device. `shaders/raytrace/lanes.wgsl` counts it.

use bytemuck::{Pod, Zeroable};

use super::{Costs, Metric, PixelRect};
use crate::gpu_layout::shared_constants;

shared_constants! {
    LANE_CONSTANTS: u32 {
        /// The pixels that run in lockstep, as a warp of 32 lanes does. Groups start at the image's top left corner.
        LANE_GROUP_WIDTH = 8,
        LANE_GROUP_HEIGHT = 4,
    }
}

/// The node tests of one group.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
pub(crate) struct LaneCounts {
    /// Summed over the lanes.
    test_count: u64,
    /// How often the group executes the test: the traversal steps in which any lane needs it.
    execution_count: u64,
}

/// The lane utilization of each group of 8x4 pixels. A group at the image's edge has one lane for each of its pixels.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LaneUsage {
    /// Starts at the corner of a group.
    rect: PixelRect,
    /// Row-major.
    groups: Vec<LaneCounts>,
}

impl PixelRect {
    /// The number of columns and rows of groups. The rectangle must start at the corner of one.
    pub(crate) fn count_lane_groups(&self) -> [u32; 2] {
        let [width, height] = self.size();
        [width.div_ceil(LANE_GROUP_WIDTH), height.div_ceil(LANE_GROUP_HEIGHT)]
    }

    /// Yields the top left pixel of each group, row by row.
    fn iter_lane_groups(&self) -> impl Iterator<Item = [u32; 2]> {
        let rows = self.rows.clone().step_by(LANE_GROUP_HEIGHT as usize);
        rows.flat_map(|y| self.columns.clone().step_by(LANE_GROUP_WIDTH as usize).map(move |x| [x, y]))
    }
}

impl LaneUsage {
    pub(crate) fn new(rect: PixelRect) -> Self {
        let [column_count, row_count] = rect.count_lane_groups();
        Self { rect, groups: bytemuck::zeroed_vec(column_count as usize * row_count as usize) }
    }

    /// Adds the counts of the groups of `rect`, which must be a part of this rectangle.
    pub(crate) fn add_groups(&mut self, rect: &PixelRect, groups: &[LaneCounts]) {
        for (corner, counts) in rect.iter_lane_groups().zip(groups) {
            let index = self.locate_group(corner);
            super::counters::add_counts(&mut self.groups[index], counts);
        }
    }

    pub(crate) fn merge_groups(&mut self, other: &Self) {
        self.add_groups(&other.rect, &other.groups);
    }

    /// The utilization of the whole image, from 0 to 1. Each group has the weight of its running time.
    pub fn compute_utilization(&self) -> f64 {
        self.sum_groups(self.rect.iter_lane_groups())
    }

    /// The utilization, from 0 to 1, of the group that contains `pixel`, which must be inside the image.
    pub fn compute_group_utilization(&self, [x, y]: [u32; 2]) -> f64 {
        self.sum_groups([[x - x % LANE_GROUP_WIDTH, y - y % LANE_GROUP_HEIGHT]])
    }

    /// Returns the utilization of the groups at `corners`, which is 1 if they test no node.
    fn sum_groups(&self, corners: impl IntoIterator<Item = [u32; 2]>) -> f64 {
        let (mut active_count, mut total_count) = (0, 0);
        for [x, y] in corners {
            let counts = self.groups[self.locate_group([x, y])];
            let lane_count = LANE_GROUP_WIDTH.min(self.rect.columns.end - x)
                * LANE_GROUP_HEIGHT.min(self.rect.rows.end - y);
            active_count += counts.test_count;
            total_count += counts.execution_count * u64::from(lane_count);
        }
        if total_count == 0 { 1.0 } else { active_count as f64 / total_count as f64 }
    }

    fn locate_group(&self, [x, y]: [u32; 2]) -> usize {
        let row = (y - self.rect.rows.start) / LANE_GROUP_HEIGHT;
        row as usize * self.rect.count_lane_groups()[0] as usize
            + ((x - self.rect.columns.start) / LANE_GROUP_WIDTH) as usize
    }
}

impl Costs {
    /// Fills in the values of [`Metric::Divergence`], which a film lacks because they depend on several pixels.
    /// `lanes` must cover the same pixels; without it, all values are unknown.
    pub(crate) fn resolve_divergence(&mut self, lanes: Option<&LaneUsage>) {
        if self.metric != Metric::Divergence {
            return;
        }
        let Some(lanes @ LaneUsage { rect, .. }) = lanes else { return self.values.fill(Self::COST_UNKNOWN) };
        let to_idle_percent = |corner| (100.0 - 100.0 * lanes.sum_groups([corner])).round() as u32;
        let idle_percents: Vec<u32> = rect.iter_lane_groups().map(to_idle_percent).collect();
        for (row, y) in self.values.chunks_mut(rect.columns.len()).zip(rect.rows.clone()) {
            let row_percents = &idle_percents[lanes.locate_group([rect.columns.start, y])..];
            for (values, &percent) in row.chunks_mut(LANE_GROUP_WIDTH as usize).zip(row_percents) {
                values
                    .iter_mut()
                    .filter(|value| **value != Self::COST_UNKNOWN)
                    .for_each(|value| *value = percent);
            }
        }
    }
}
