//! The units of work that a frame is split into.

use std::ops::Range;

use super::{CostAttribution, LaneCounts, NodeVisit, ProbedRay, Rays, RetryCounts, Work};

/// A rectangle in image coordinates.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct PixelRect {
    pub columns: Range<u32>,
    pub rows: Range<u32>,
}

/// A rectangle of pixels and a range of samples.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct RenderTile {
    pub rect: PixelRect,
    pub samples: Range<u32>,
}

/// What a tile yields besides the samples that it adds to the film.
#[derive(Clone, Debug, Default)]
pub(crate) struct TileResult {
    pub rays: Rays,
    pub work: Work,
    pub retries: RetryCounts,
    pub attribution: CostAttribution,
    pub probed_rays: Vec<ProbedRay>,
    /// The tile's groups, row-major, if lanes are counted. They are not merged.
    pub lane_groups: Vec<LaneCounts>,
    pub probed_node_visits: Vec<NodeVisit>,
}

/// The pixels of a film that have a sample, relative to its top left corner. Tiles complete in raster order, so
/// these are all rows before `partial_rows`, and the first `partial_width` pixels of each of `partial_rows`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct RenderedArea {
    pub partial_rows: Range<u32>,
    pub partial_width: u32,
}

impl PixelRect {
    pub(crate) fn from_size([width, height]: [u32; 2]) -> Self {
        Self { columns: 0..width, rows: 0..height }
    }

    pub(crate) fn origin(&self) -> [u32; 2] {
        [self.columns.start, self.rows.start]
    }

    pub(crate) fn size(&self) -> [u32; 2] {
        [self.columns.len() as u32, self.rows.len() as u32]
    }

    pub(crate) fn pixel_count(&self) -> usize {
        self.columns.len() * self.rows.len()
    }

    /// Converts a row-major `index` within the rectangle to image coordinates.
    pub(crate) fn index_to_pixel(&self, index: usize) -> [u32; 2] {
        let width = self.columns.len();
        [self.columns.start + (index % width) as u32, self.rows.start + (index / width) as u32]
    }

    pub(crate) fn pixel_to_index(&self, [x, y]: [u32; 2]) -> usize {
        (y - self.rows.start) as usize * self.columns.len() + (x - self.columns.start) as usize
    }
}

impl TileResult {
    /// Adds `other`, whose probed rays follow those of `self`.
    pub(crate) fn merge(&mut self, other: Self) {
        self.rays += other.rays;
        self.work += other.work;
        self.retries.gpu_retry_count += other.retries.gpu_retry_count;
        self.retries.cpu_fallback_count += other.retries.cpu_fallback_count;
        self.attribution.merge(&other.attribution);
        let offset = self.probed_rays.len();
        let offset_parent =
            |ray: ProbedRay| ProbedRay { parent: ray.parent.map(|index| offset + index), ..ray };
        self.probed_rays.extend(other.probed_rays.into_iter().map(offset_parent));
        let offset_ray = |visit: NodeVisit| NodeVisit { ray: offset + visit.ray, ..visit };
        self.probed_node_visits.extend(other.probed_node_visits.into_iter().map(offset_ray));
    }
}

impl RenderedArea {
    /// The whole of a film of this size.
    pub(crate) fn from_size([_, height]: [u32; 2]) -> Self {
        Self { partial_rows: height..height, partial_width: 0 }
    }

    /// The same area, in a film that lacks the first `row_count` rows.
    pub(crate) fn skip_rows(&self, row_count: u32) -> Self {
        let Range { start, end } = self.partial_rows;
        Self { partial_rows: start.saturating_sub(row_count)..end.saturating_sub(row_count), ..*self }
    }

    /// The number of rendered pixels at the start of row `y` of a film that is `width` pixels wide.
    pub(crate) fn count_pixels_in_row(&self, y: u32, width: u32) -> u32 {
        match y {
            _ if y < self.partial_rows.start => width,
            _ if y < self.partial_rows.end => self.partial_width,
            _ => 0,
        }
    }
}
