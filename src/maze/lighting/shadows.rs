//! Soft shadows in the grid's plane, which suffices because every wall is as tall as the maze.

use glam::Vec2;

/// A vertical occluder, seen from above.
pub(super) type Segment = [Vec2; 2];

/// Divides a light's width into 32 strips, with one bit for each strip that a point cannot see. Unlike a sum of
/// areas, the mask counts overlapping occluders once.
pub(super) struct ShadowMask {
    point: Vec2,
    /// Map an offset from `point` to coordinates in which the light extends from (1, -1) to (1, 1).
    depth_axis: Vec2,
    side_axis: Vec2,
    hidden_strips: u32,
}

impl ShadowMask {
    pub(super) fn new(point: Vec2, light_position: Vec2, light_radius: f32) -> Self {
        let (direction, distance) = (light_position - point).normalize_and_length();
        let (depth_axis, side_axis) = (direction / distance.max(1e-6), direction.perp() / light_radius);
        Self { point, depth_axis, side_axis, hidden_strips: 0 }
    }

    /// Returns the fraction of the light that these and all earlier occluders leave visible.
    pub(super) fn add_occluders(&mut self, occluders: &[Segment]) -> f32 {
        for &segment in occluders {
            if self.hidden_strips == u32::MAX {
                break;
            }
            self.hidden_strips |= self.project_segment(segment);
        }
        self.hidden_strips.count_zeros() as f32 / u32::BITS as f32
    }

    fn project_segment(&self, segment: Segment) -> u32 {
        const MIN_DEPTH: f32 = 1e-5;
        let [start, end] = segment.map(|end| {
            Vec2::new(self.depth_axis.dot(end - self.point), self.side_axis.dot(end - self.point))
        });
        if start.x.max(end.x) <= MIN_DEPTH || start.x.min(end.x) >= 1.0 {
            return 0;
        }
        let [start_mask, end_mask] = [(start, end), (end, start)].map(|(this, other)| {
            let depth = this.x.clamp(MIN_DEPTH, 1.0);
            let fraction = if depth == this.x { 0.0 } else { (depth - this.x) / (other.x - this.x) };
            let side = ((this.y + (other.y - this.y) * fraction) / depth).clamp(-1.0, 1.0);
            ((1_u64 << ((side + 1.0) * 16.0 + 0.5) as u32) - 1) as u32
        });
        start_mask ^ end_mask
    }
}
