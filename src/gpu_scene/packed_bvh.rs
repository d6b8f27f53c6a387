//! Decodes the BVH that the kernels traverse.

use std::sync::Arc;

use glam::{Affine3A, Vec3};

use super::constants::PART_SHIFT;
use super::cwbvh::Child;
use super::{BlasPool, CwbvhNode, GpuScene, Instance, Primitive, Tlas};
use crate::frame::AttributionKey;
use crate::scene::{self, Bounds, Scene};

/// The TLAS and the BLASes of a [`GpuScene`], which it shares without keeping the device's buffers alive.
#[derive(Clone)]
pub(crate) struct PackedBvh {
    pub scene: Arc<Scene>,
    blas_pool: Arc<BlasPool>,
    tlas: Arc<Tlas>,
}

/// The TLAS or one BLAS. Its nodes and its leaves are numbered from 0, and node 0 is the root.
#[derive(Clone, Copy)]
pub(crate) struct PackedTree<'a> {
    nodes: &'a [CwbvhNode],
    /// What the nodes add to the indices of their children and leaves.
    offsets: [u32; 2],
    /// The index of the root in the kernel's node array.
    pub root_index: u32,
    /// The maximum number of nodes on a path from the root to a leaf.
    pub depth: u32,
}

/// A node or a leaf, with the quantized box that its parent stores and that rays are tested against.
#[derive(Clone, Copy)]
pub(crate) struct TreeBox {
    pub bounds: Bounds,
    /// A node index; `None` for the root.
    pub parent: Option<u32>,
    /// 0 for the root.
    pub level: u32,
}

impl GpuScene {
    pub(crate) fn to_packed_bvh(&self) -> PackedBvh {
        PackedBvh { scene: self.scene.clone(), blas_pool: self.blas_pool.clone(), tlas: self.tlas.clone() }
    }
}

impl PackedBvh {
    /// `None` if rays start in the BLAS of the scene's only instance.
    pub(crate) fn get_tlas(&self) -> Option<PackedTree<'_>> {
        let Tlas { nodes, root, depth, .. } = &*self.tlas;
        let offsets = [*root, self.scene.instances.len() as u32];
        (!nodes.is_empty()).then_some(PackedTree { nodes, offsets, root_index: *root, depth: *depth })
    }

    pub(crate) fn get_blas(&self, geometry: usize) -> PackedTree<'_> {
        let (blas, root_index) = (&self.blas_pool.blases[geometry], self.blas_pool.root_index(geometry));
        PackedTree { nodes: &blas.nodes, offsets: [0; 2], root_index, depth: blas.features.bvh_depth }
    }

    /// The BLAS of `instance`, or the TLAS for `None`, and its transform to world space.
    pub(crate) fn get_tree(&self, instance: Option<usize>) -> Option<(PackedTree<'_>, Affine3A)> {
        let Some(instance) = instance.map(|index| &self.scene.instances[index]) else {
            return Some((self.get_tlas()?, Affine3A::from_translation(self.tlas.local_origin)));
        };
        let local_origin: Vec3 = self.blas_pool.blases[instance.geometry].local_origin;
        let world_from_blas = instance.world_from_object * Affine3A::from_translation(local_origin);
        Some((self.get_blas(instance.geometry), world_from_blas))
    }

    /// The index of the scene instance of a TLAS leaf. An opened instance has several leaves.
    pub(crate) fn get_leaf_instance(&self, leaf: u32) -> usize {
        self.tlas.instances[self.scene.instances.len() + leaf as usize].scene_index as usize
    }

    /// The part that a BLAS leaf belongs to.
    pub(crate) fn get_leaf_part(&self, geometry: usize, leaf: u32) -> &scene::Part {
        let blas = &self.blas_pool.blases[geometry];
        &blas.source.parts[(blas.primitives[leaf as usize].flags >> PART_SHIFT) as usize]
    }

    /// The object and the material that a node's or a leaf's whole subtree has in the BLAS of `instance`.
    pub(crate) fn get_subtree_key(&self, instance: usize, subtree: Child) -> AttributionKey {
        let blas = &self.blas_pool.blases[self.scene.instances[instance].geometry];
        let counter_slot = match subtree {
            Child::Node(index) => blas.nodes[index as usize].counter_slot,
            Child::Leaf(index) => {
                blas.parts[(blas.primitives[index as usize].flags >> PART_SHIFT) as usize].counter_slot
            }
        };
        self.resolve_key(instance, blas.attribution_keys[counter_slot as usize])
    }

    /// The keys of all subtrees in the BLAS of `instance`.
    pub(crate) fn iter_keys(&self, instance: usize) -> impl Iterator<Item = AttributionKey> {
        let keys = &self.blas_pool.blases[self.scene.instances[instance].geometry].attribution_keys;
        keys.iter().map(move |&key| self.resolve_key(instance, key))
    }

    fn resolve_key(&self, instance: usize, key: AttributionKey) -> AttributionKey {
        let object = self.scene.instances[instance].object.or(key.object);
        AttributionKey { instance: Some(instance), object, ..key }
    }

    /// The bytes of a BLAS's nodes and primitives, without vertex attributes.
    pub(crate) fn count_blas_bytes(&self, geometry: usize) -> u64 {
        let blas = &self.blas_pool.blases[geometry];
        (size_of_val(&blas.nodes[..]) + blas.primitives.len() * size_of::<Primitive>()) as u64
    }

    /// The bytes of the TLAS's nodes and of the instance records.
    pub(crate) fn count_tlas_bytes(&self) -> u64 {
        (size_of_val(&self.tlas.nodes[..]) + self.tlas.instances.len() * size_of::<Instance>()) as u64
    }
}

impl<'a> PackedTree<'a> {
    pub(crate) fn node_count(self) -> usize {
        self.nodes.len()
    }

    /// The children of `node` and their dequantized boxes.
    pub(crate) fn iter_children(self, node: u32) -> impl Iterator<Item = (Child, Bounds)> + 'a {
        let [node_offset, leaf_offset] = self.offsets;
        self.nodes[node as usize].iter_children().map(move |(child, bounds)| match child {
            Child::Node(index) => (Child::Node(index - node_offset), bounds),
            Child::Leaf(index) => (Child::Leaf(index - leaf_offset), bounds),
        })
    }

    /// The union of the boxes of the children of `node`.
    pub(crate) fn compute_node_bounds(self, node: u32) -> Bounds {
        self.iter_children(node).map(|(_, bounds)| bounds).collect()
    }

    /// Returns the box of each node, and calls `on_leaf` with the index and the box of each leaf.
    pub(crate) fn decode_boxes(self, mut on_leaf: impl FnMut(u32, TreeBox)) -> Vec<TreeBox> {
        let root = TreeBox { bounds: self.compute_node_bounds(0), parent: None, level: 0 };
        let mut boxes = vec![root; self.nodes.len()];
        // Every node precedes its children.
        for node in 0..self.nodes.len() as u32 {
            let level = boxes[node as usize].level + 1;
            for (child, bounds) in self.iter_children(node) {
                let child_box = TreeBox { bounds, parent: Some(node), level };
                match child {
                    Child::Node(index) => boxes[index as usize] = child_box,
                    Child::Leaf(index) => on_leaf(index, child_box),
                }
            }
        }
        boxes
    }
}
