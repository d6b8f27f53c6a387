//! Selects the boxes of one level of the TLAS or of the BLASes, nearest first, so that their number is bounded.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashSet};
use std::sync::Arc;

use glam::Vec3;

use crate::cost::TreeKind;
use crate::frame::AttributionKey;
use crate::gpu_scene::{Child, PackedBvh};
use crate::scene::Bounds;

/// More would obscure the image and slow down the window.
pub(super) const MAX_BOX_COUNT: usize = 1000;

/// Whether the geometry that has this key is selected.
pub(super) type KeyFilter = Arc<dyn Fn(AttributionKey) -> bool + Send + Sync>;

pub(super) struct BoxQuery<'a> {
    pub bvh: &'a PackedBvh,
    pub filter: Option<&'a KeyFilter>,
    pub eye: Vec3,
    pub is_in_view: &'a dyn Fn(&[Vec3; 8]) -> bool,
}

#[derive(Clone, Copy)]
pub(super) struct DrawnBox {
    /// In world space.
    pub corners: [Vec3; 8],
    pub tree: TreeKind,
    pub is_leaf: bool,
}

#[derive(Clone, Copy)]
struct Subtree {
    /// `None` in the TLAS.
    instance: Option<usize>,
    root: Child,
    level: u32,
}

/// The subtrees in view that are yet to be visited.
#[derive(Default)]
struct Frontier {
    entries: Vec<(Subtree, [Vec3; 8])>,
    /// The bits of each entry's distance from the eye, and its index.
    queue: BinaryHeap<Reverse<(u32, usize)>>,
}

impl BoxQuery<'_> {
    /// Returns the nodes and leaves at `level` of `tree`, and the leaves above it.
    pub(super) fn collect_boxes(&self, tree: TreeKind, level: u32) -> Vec<DrawnBox> {
        let (mut frontier, mut boxes, mut entered_instances) =
            (Frontier::default(), Vec::new(), HashSet::new());
        match (self.bvh.get_tlas(), tree) {
            (Some(_), _) => self.push_root(&mut frontier, None),
            (None, TreeKind::Blas) => self.push_root(&mut frontier, Some(0)),
            (None, TreeKind::Tlas) => {}
        }
        while let Some(Reverse((_, index))) = frontier.queue.pop().filter(|_| boxes.len() < MAX_BOX_COUNT) {
            let (subtree, corners) = frontier.entries[index];
            let is_in_tree = subtree.instance.is_some() == (tree == TreeKind::Blas);
            match subtree.root {
                _ if !self.contains_selection(subtree) => {}
                Child::Node(node) if !is_in_tree || subtree.level < level => self
                    .iter_children(subtree, node)
                    .for_each(|child| self.push_subtree(&mut frontier, child)),
                Child::Leaf(leaf) if !is_in_tree => {
                    let instance = self.bvh.get_leaf_instance(leaf);
                    if entered_instances.insert(instance) {
                        self.push_root(&mut frontier, Some(instance));
                    }
                }
                // The box of a plane has no edge in view.
                _ if Bounds::from_iter(corners).is_unbounded() => {}
                root => boxes.push(DrawnBox { corners, tree, is_leaf: matches!(root, Child::Leaf(_)) }),
            }
        }
        boxes
    }

    fn push_root(&self, frontier: &mut Frontier, instance: Option<usize>) {
        if let Some((tree, _)) = self.bvh.get_tree(instance) {
            let root = Subtree { instance, root: Child::Node(0), level: 0 };
            self.push_subtree(frontier, (root, tree.compute_node_bounds(0)));
        }
    }

    fn push_subtree(&self, frontier: &mut Frontier, (subtree, bounds): (Subtree, Bounds)) {
        let Some((tree, world_from_tree)) = self.bvh.get_tree(subtree.instance) else { return };
        // The sibling of a plane is quantized to the plane's size, so the union of its children is far tighter.
        let bounds = match subtree.root {
            Child::Node(node) => bounds.intersection(tree.compute_node_bounds(node)),
            Child::Leaf(_) => bounds,
        };
        let corners = bounds.compute_corners().map(|corner| world_from_tree.transform_point3(corner));
        if !bounds.is_empty() && (self.is_in_view)(&corners) {
            let Bounds { min, max } = corners.into_iter().collect();
            let distance = self.eye.distance(self.eye.max(min).min(max));
            frontier.queue.push(Reverse((distance.to_bits(), frontier.entries.len())));
            frontier.entries.push((subtree, corners));
        }
    }

    fn iter_children(&self, parent: Subtree, node: u32) -> impl Iterator<Item = (Subtree, Bounds)> {
        let children = self.bvh.get_tree(parent.instance).into_iter();
        (children.flat_map(move |(tree, _)| tree.iter_children(node)))
            .map(move |(root, bounds)| (Subtree { root, level: parent.level + 1, ..parent }, bounds))
    }

    fn contains_selection(&self, subtree: Subtree) -> bool {
        let Some(filter) = self.filter else { return true };
        match (
            subtree.instance.map(|instance| self.bvh.get_subtree_key(instance, subtree.root)),
            subtree.root,
        ) {
            (Some(key @ AttributionKey { object: Some(_), material: Some(_), .. }), _) => filter(key),
            (None, Child::Leaf(leaf)) => self.bvh.iter_keys(self.bvh.get_leaf_instance(leaf)).any(&**filter),
            (_, Child::Node(node)) => {
                self.iter_children(subtree, node).any(|(child, _)| self.contains_selection(child))
            }
            (Some(_), Child::Leaf(_)) => false,
        }
    }
}
