//! Builds a compressed wide BVH (CWBVH) with one item per leaf.

use glam::Vec3;
use obvhs::cwbvh::bvh2_to_cwbvh::bvh2_to_cwbvh;
use obvhs::cwbvh::node::CwBvhNode;
use rayon::prelude::*;

use crate::geometry::bvh_builder::{BuildQuality, build_bvh2};
use crate::gpu_layout::shared_struct;
use crate::scene::Bounds;

/// The builder is single-threaded, so from this many boxes eight partitions are built in parallel.
const PARALLEL_BUILD_THRESHOLD: usize = 1 << 18;

type IndexedBounds = (Bounds, u32);

shared_struct! {
    pub(crate) struct CwbvhNode {
        origin: Vec3,
        exponents_and_inner_mask: u32,
        planes_x: [[u8; 8]; 2],
        planes_y: [[u8; 8]; 2],
        planes_z: [[u8; 8]; 2],
        first_child_and_leaf_mask: u32,
        first_leaf: u32,
        counter_slot: u32,
        _padding: u32,
    }
}

/// The index of a node or of a leaf.
#[derive(Clone, Copy)]
pub(crate) enum Child {
    Node(u32),
    Leaf(u32),
}

pub(crate) struct Cwbvh {
    /// The root is first, and every node precedes its children. Never empty.
    pub nodes: Vec<CwbvhNode>,
    /// The index of each leaf's input box.
    pub leaf_indices: Vec<u32>,
    /// The maximum number of nodes on a path from the root to a leaf.
    pub depth: u32,
}

impl CwbvhNode {
    /// `first_child_and_leaf_mask` stores a node index in 24 bits.
    pub(crate) const MAX_COUNT: usize = 1 << 24;

    fn new(node: &CwBvhNode) -> Self {
        let occupied_mask =
            (0..8).filter(|&slot| node.child_meta[slot] != 0).fold(0, |mask, slot| mask | 1 << slot);
        Self {
            origin: node.p,
            exponents_and_inner_mask: u32::from_le_bytes([node.e[0], node.e[1], node.e[2], node.imask]),
            planes_x: [node.child_min_x, node.child_max_x],
            planes_y: [node.child_min_y, node.child_max_y],
            planes_z: [node.child_min_z, node.child_max_z],
            first_child_and_leaf_mask: node.child_base_idx | u32::from(occupied_mask & !node.imask) << 24,
            first_leaf: node.primitive_base_idx,
            ..Self::default()
        }
    }

    /// The children and their dequantized boxes.
    pub(crate) fn iter_children(&self) -> impl Iterator<Item = (Child, Bounds)> {
        let [x, y, z, inner_mask] = self.exponents_and_inner_mask.to_le_bytes();
        let step = Vec3::from([x, y, z].map(|exponent| f32::from_bits(u32::from(exponent) << 23)));
        let leaf_mask = (self.first_child_and_leaf_mask >> 24) as u8;
        (0..8).filter(move |slot| (inner_mask | leaf_mask) & 1 << slot != 0).map(move |slot| {
            let count_preceding = |mask: u8| (mask & ((1 << slot) - 1)).count_ones();
            let child = match inner_mask & 1 << slot {
                0 => Child::Leaf(self.first_leaf + count_preceding(leaf_mask)),
                _ => Child::Node(self.child_range().start as u32 + count_preceding(inner_mask)),
            };
            let [min, max] = [0, 1].map(|side| {
                let planes =
                    [self.planes_x, self.planes_y, self.planes_z].map(|planes| f32::from(planes[side][slot]));
                self.origin + step * Vec3::from(planes)
            });
            (child, Bounds { min, max })
        })
    }

    /// The slots that hold nodes, and those that hold leaves.
    #[inline]
    pub(crate) fn get_slot_masks(&self) -> [u8; 2] {
        [self.exponents_and_inner_mask, self.first_child_and_leaf_mask].map(|word| (word >> 24) as u8)
    }

    pub(crate) fn child_range(&self) -> std::ops::Range<usize> {
        let first = (self.first_child_and_leaf_mask & 0xff_ffff) as usize;
        first..first + (self.exponents_and_inner_mask >> 24).count_ones() as usize
    }

    pub(crate) fn leaf_range(&self) -> std::ops::Range<usize> {
        let first = self.first_leaf as usize;
        first..first + (self.first_child_and_leaf_mask >> 24).count_ones() as usize
    }

    /// Relocates the node to a BVH that starts at `node_offset` and `leaf_offset`.
    pub(crate) fn with_offsets(self, node_offset: u32, leaf_offset: u32) -> Self {
        Self {
            first_child_and_leaf_mask: self.first_child_and_leaf_mask + node_offset,
            first_leaf: self.first_leaf + leaf_offset,
            ..self
        }
    }
}

impl Cwbvh {
    pub(crate) fn new(boxes: impl ExactSizeIterator<Item = Bounds>, quality: BuildQuality) -> Self {
        if boxes.len() < PARALLEL_BUILD_THRESHOLD {
            return Self::build_serial(boxes, quality);
        }
        let mut indexed_bounds: Vec<IndexedBounds> = boxes.zip(0..).collect();
        let mut partitions = vec![&mut indexed_bounds[..]];
        while partitions.len() < 8 {
            partitions = partitions.into_par_iter().flat_map_iter(split_at_median).collect();
        }
        let top_level = Self::build_serial(
            partitions.iter().map(|partition| partition.iter().map(|(bounds, _)| *bounds).collect()),
            quality,
        );
        // If one partition is huge, the others' sizes are lost to rounding, and the builder may emit more
        // than one node.
        let [root] = top_level.nodes[..] else { return Self::from_indexed_bounds(&indexed_bounds, quality) };
        Self::from_subtrees(
            root,
            top_level
                .leaf_indices
                .par_iter()
                .map(|&leaf_index| Self::from_indexed_bounds(partitions[leaf_index as usize], quality))
                .collect(),
        )
    }

    fn from_indexed_bounds(indexed_bounds: &[IndexedBounds], quality: BuildQuality) -> Self {
        let mut bvh = Self::build_serial(indexed_bounds.iter().map(|(bounds, _)| *bounds), quality);
        bvh.leaf_indices
            .iter_mut()
            .for_each(|leaf_index| *leaf_index = indexed_bounds[*leaf_index as usize].1);
        bvh
    }

    /// Replaces the eight leaves of `root` with `subtrees`.
    fn from_subtrees(root: CwbvhNode, subtrees: Vec<Self>) -> Self {
        let root = CwbvhNode {
            exponents_and_inner_mask: root.exponents_and_inner_mask | 0xff << 24,
            first_child_and_leaf_mask: 1,
            ..root
        };
        let mut merged = Self { nodes: vec![root; 1 + subtrees.len()], leaf_indices: Vec::new(), depth: 0 };
        for (slot, subtree) in (1..).zip(subtrees) {
            merged.attach_subtree(slot, &subtree);
            merged.depth = merged.depth.max(1 + subtree.depth);
        }
        merged
    }

    /// Appends `subtree`, except for its root, which replaces the node at `root_index`.
    pub(super) fn attach_subtree(&mut self, root_index: usize, subtree: &Self) {
        let (node_offset, leaf_offset) = (self.nodes.len() as u32 - 1, self.leaf_indices.len() as u32);
        self.nodes[root_index] = subtree.nodes[0].with_offsets(node_offset, leaf_offset);
        self.nodes.extend(subtree.nodes[1..].iter().map(|node| node.with_offsets(node_offset, leaf_offset)));
        self.leaf_indices.extend(&subtree.leaf_indices);
    }

    fn build_serial(boxes: impl Iterator<Item = Bounds>, quality: BuildQuality) -> Self {
        let bvh2 = build_bvh2(boxes, quality);
        if bvh2.nodes.is_empty() {
            return Self { nodes: vec![CwbvhNode::default()], leaf_indices: Vec::new(), depth: 1 };
        }
        let (leaf_size, ordered, exact_boxes) = (1, true, false);
        let cwbvh = bvh2_to_cwbvh(&bvh2, leaf_size, ordered, exact_boxes);
        let nodes: Vec<CwbvhNode> = cwbvh.nodes.iter().map(CwbvhNode::new).collect();
        let mut depths = vec![1; nodes.len()];
        for (index, node) in nodes.iter().enumerate() {
            let child_depth = depths[index] + 1;
            depths[node.child_range()].fill(child_depth);
        }
        Self { nodes, leaf_indices: cwbvh.primitive_indices, depth: depths.into_iter().max().unwrap_or(1) }
    }
}

/// Splits along the axis on which the centroids have the largest extent.
fn split_at_median(boxes: &mut [IndexedBounds]) -> [&mut [IndexedBounds]; 2] {
    let centroid_bounds: Bounds = boxes.iter().map(|(bounds, _)| bounds.center()).collect();
    let (axis, median_index) = (centroid_bounds.size().max_position(), boxes.len() / 2);
    boxes.select_nth_unstable_by(median_index, |(left, _), (right, _)| {
        left.center()[axis].total_cmp(&right.center()[axis])
    });
    boxes.split_at_mut(median_index).into()
}
