//! Updates the boxes of a CWBVH whose leaves have moved, and measures whether it needs a rebuild instead.

use glam::{BVec3A, Vec3A};

use super::CwbvhNode;
use crate::scene::Bounds;

/// A tree is rebuilt when `TreeQuality::relative_area` has grown by this factor.
const MAX_AREA_GROWTH: f32 = 1.3;
/// A tree is also rebuilt when `TreeQuality::slot_alignment` has fallen by this much, as after a quarter turn.
const MAX_ALIGNMENT_LOSS: f32 = 0.4;

/// Both measures are independent of the scale and position of the leaves.
#[derive(Clone, Copy)]
pub(super) struct TreeQuality {
    /// The area of the nodes divided by that of the leaves, which estimates the node visits per primitive test.
    relative_area: f32,
    /// 1 if each child node lies in the octant of its slot, so that traversal is front to back, and -1 if it lies
    /// in the opposite one.
    slot_alignment: f32,
}

impl TreeQuality {
    pub(super) fn has_degraded_from(self, initial: Self) -> bool {
        self.relative_area > MAX_AREA_GROWTH * initial.relative_area
            || self.slot_alignment < initial.slot_alignment - MAX_ALIGNMENT_LOSS
    }
}

#[derive(Clone, Copy, Default)]
struct SimdBounds {
    min: Vec3A,
    max: Vec3A,
}

impl SimdBounds {
    const EMPTY: Self = Self { min: Vec3A::INFINITY, max: Vec3A::NEG_INFINITY };

    #[inline]
    fn compute_half_area(self) -> f64 {
        let size = self.max - self.min;
        size.dot(Vec3A::new(size.y, size.z, size.x)).into()
    }
}

/// Fits `nodes`, whose indices start at 0, to `leaf_bounds`, which is not empty. Each box is padded first.
pub(super) fn refit_nodes(nodes: &mut [CwbvhNode], leaf_bounds: &[Bounds]) -> TreeQuality {
    let mut node_bounds = vec![SimdBounds::EMPTY; nodes.len()];
    let (mut node_area, mut leaf_area, mut aligned_offset, mut total_offset) = (0.0, 0.0, 0.0, 0.0);
    for (index, node) in nodes.iter_mut().enumerate().rev() {
        let [inner_mask, leaf_mask] = node.get_slot_masks();
        let (mut children, mut bounds) = ([SimdBounds::default(); 8], SimdBounds::EMPTY);
        for (slot, leaf) in iter_slots(leaf_mask).zip(&leaf_bounds[node.leaf_range()]) {
            let Bounds { min, max } = leaf.padded();
            children[slot] = SimdBounds { min: min.into(), max: max.into() };
            leaf_area += children[slot].compute_half_area();
        }
        for (slot, child) in iter_slots(inner_mask).zip(&node_bounds[node.child_range()]) {
            children[slot] = *child;
        }
        for slot in iter_slots(inner_mask | leaf_mask) {
            bounds = SimdBounds {
                min: bounds.min.min(children[slot].min),
                max: bounds.max.max(children[slot].max),
            };
        }
        for slot in iter_slots(inner_mask) {
            // Weighted by the node's size, so that a node counts in proportion to its area.
            let offset = (children[slot].min + children[slot].max - bounds.min - bounds.max)
                * (bounds.max - bounds.min).max_element();
            let is_positive = BVec3A::new(slot & 4 != 0, slot & 2 != 0, slot & 1 != 0);
            aligned_offset += f64::from(Vec3A::select(is_positive, offset, -offset).element_sum());
            total_offset += f64::from(offset.abs().element_sum());
        }
        quantize_children(node, bounds, &children);
        node_bounds[index] = bounds;
        node_area += bounds.compute_half_area();
    }
    TreeQuality {
        relative_area: (node_area / f64::max(leaf_area, f64::MIN_POSITIVE)) as f32,
        slot_alignment: (aligned_offset / f64::max(total_offset, f64::MIN_POSITIVE)) as f32,
    }
}

#[inline]
fn iter_slots(mut mask: u8) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let slot = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        slot
    })
}

/// Rounds the boxes outward to a grid of 255 steps, each a power of two (Ylitie, Karras and Laine, 2017).
#[inline]
fn quantize_children(node: &mut CwbvhNode, bounds: SimdBounds, children: &[SimdBounds; 8]) {
    const MANTISSA_MASK: u32 = (1 << 23) - 1;
    // Adding 2^23 rounds to an integer, and leaves that integer in the low bits.
    const ROUNDING_BIAS: f32 = (1 << 23) as f32;
    // One step is left spare for rounding error.
    let min_step = (bounds.max - bounds.min).max(Vec3A::splat(1e-20)) / 254.0;
    let step_bits = min_step.to_array().map(|step| (step.to_bits() + MANTISSA_MASK) & !MANTISSA_MASK);
    let scale = Vec3A::from(step_bits.map(f32::from_bits)).recip();
    let [x, y, z] = step_bits.map(|bits| (bits >> 23) as u8);
    let [inner_mask, leaf_mask] = node.get_slot_masks();
    (node.origin, node.exponents_and_inner_mask) =
        (bounds.min.into(), u32::from_le_bytes([x, y, z, inner_mask]));
    for slot in iter_slots(inner_mask | leaf_mask) {
        let min = ((children[slot].min - bounds.min) * scale).floor();
        let max = ((children[slot].max - bounds.min) * scale).ceil();
        for (side, planes) in [min, max].into_iter().enumerate() {
            let planes = planes + ROUNDING_BIAS;
            node.planes_x[side][slot] = planes.x.to_bits() as u8;
            node.planes_y[side][slot] = planes.y.to_bits() as u8;
            node.planes_z[side][slot] = planes.z.to_bits() as u8;
        }
    }
}
