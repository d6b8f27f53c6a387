//! Keeps the boxes of infinite planes out of a BVH. A node quantizes its children's boxes relative to its own, so
//! every sibling of a plane would be visited by every ray.

use super::cwbvh::{Child, Cwbvh, CwbvhNode};
use crate::geometry::bvh_builder::BuildQuality;
use crate::scene::Bounds;

impl Cwbvh {
    /// Like [`Cwbvh::new`], but the unbounded boxes are leaves next to one subtree of all the others.
    pub(super) fn separate_unbounded(
        boxes: impl ExactSizeIterator<Item = Bounds> + Clone,
        quality: BuildQuality,
    ) -> Self {
        if !boxes.clone().any(Bounds::is_unbounded) || boxes.clone().all(Bounds::is_unbounded) {
            return Self::new(boxes, quality);
        }
        let (unbounded, bounded): (Vec<_>, Vec<_>) =
            boxes.zip(0..).partition(|(bounds, _)| bounds.is_unbounded());
        let get_bounds = |&(bounds, _): &(Bounds, u32)| bounds;
        // Box 0 stands for the subtree.
        let top_boxes =
            [vec![bounded.iter().map(get_bounds).collect()], unbounded.iter().map(get_bounds).collect()];
        let top = Self::new(top_boxes.concat().into_iter(), quality);
        let mut tree = Self::new(bounded.iter().map(get_bounds), quality);
        tree.leaf_indices.iter_mut().for_each(|index| *index = bounded[*index as usize].1);
        let mut merged = Self {
            nodes: vec![CwbvhNode::default()],
            leaf_indices: Vec::new(),
            depth: top.depth + tree.depth,
        };
        merged.copy_node(&top, 0, 0, &tree, &unbounded);
        merged
    }

    /// Copies node `source` of `top` to node `target`, with `subtree` in place of the leaf of box 0.
    fn copy_node(
        &mut self,
        top: &Self,
        source: usize,
        target: usize,
        subtree: &Self,
        unbounded: &[(Bounds, u32)],
    ) {
        let node = top.nodes[source];
        let [inner_mask, leaf_mask] = node.get_slot_masks();
        let slots = (0..8).map(|slot| 1_u8 << slot).filter(|bit| (inner_mask | leaf_mask) & bit != 0);
        let (first_leaf, first_child) = (self.leaf_indices.len() as u32, self.nodes.len());
        let (mut subtree_bit, mut children) = (0, Vec::new());
        for (bit, (child, _)) in slots.zip(node.iter_children()) {
            match child {
                Child::Node(index) => children.push(Some(index as usize)),
                Child::Leaf(index) => match top.leaf_indices[index as usize].checked_sub(1) {
                    Some(box_index) => self.leaf_indices.push(unbounded[box_index as usize].1),
                    None => {
                        subtree_bit = u32::from(bit);
                        children.push(None);
                    }
                },
            }
        }
        self.nodes[target] = CwbvhNode {
            exponents_and_inner_mask: node.exponents_and_inner_mask | subtree_bit << 24,
            first_child_and_leaf_mask: first_child as u32 | (u32::from(leaf_mask) & !subtree_bit) << 24,
            first_leaf,
            ..node
        };
        self.nodes.resize(first_child + children.len(), CwbvhNode::default());
        for (target, child) in (first_child..).zip(children) {
            match child {
                Some(source) => self.copy_node(top, source, target, subtree, unbounded),
                None => self.attach_subtree(target, subtree),
            }
        }
    }
}
