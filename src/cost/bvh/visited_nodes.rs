//! The BVH nodes that a probed ray visited.

use std::collections::HashMap;

use glam::Vec3;
use serde::Serialize;

use crate::frame::NodeVisit;
use crate::gpu_scene::{Child, PackedBvh};
use crate::scene::Bounds;

/// One of the two levels of the acceleration structure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum TreeKind {
    /// The top-level acceleration structure: the BVH of the instances.
    Tlas,
    /// A bottom-level acceleration structure: the BVH of one geometry's primitives.
    Blas,
}

/// A BVH node that a ray visited, which tests the ray against the boxes of up to eight children.
#[derive(Clone, Debug, Serialize)]
pub struct VisitedNode {
    /// The tree that it belongs to.
    pub tree: TreeKind,
    /// Its index in that tree.
    pub index: u32,
    /// Its distance from the root of that tree.
    pub level: u32,
    /// For a BLAS node, an index into the scene's instances.
    pub instance: Option<usize>,
    /// The object that its whole subtree belongs to.
    pub object: Option<String>,
    /// The minimum corner of its box in world space. For a rotated instance, this box encloses the node's.
    pub min: Vec3,
    /// The maximum corner of that box.
    pub max: Vec3,
    /// In world space.
    #[serde(skip)]
    pub(crate) corners: [Vec3; 8],
}

/// Yields the node of each of `visits`, with the index of its ray.
pub(crate) fn decode_node_visits<'a>(
    bvh: &'a PackedBvh,
    visits: &'a [NodeVisit],
) -> impl Iterator<Item = (usize, VisitedNode)> + 'a {
    let mut boxes_by_root = HashMap::new();
    visits.iter().filter_map(move |&NodeVisit { ray, node, instance }| {
        let (tree, world_from_tree) = bvh.get_tree(instance)?;
        let boxes = boxes_by_root.entry(tree.root_index).or_insert_with(|| tree.decode_boxes(|_, _| {}));
        let index = node.checked_sub(tree.root_index)?;
        let node_box = boxes.get(index as usize)?;
        // The root of a scene without primitives has no box.
        let bounds = Some(node_box.bounds).filter(|bounds| !bounds.is_empty());
        let corners = bounds.map_or([Vec3::ZERO; 8], Bounds::compute_corners);
        let corners = corners.map(|corner| world_from_tree.transform_point3(corner));
        let Bounds { min, max } = corners.into_iter().collect();
        let object = instance.and_then(|instance| bvh.get_subtree_key(instance, Child::Node(index)).object);
        let object = object.map(|object| bvh.scene.objects[object].name.clone());
        let tree = if instance.is_some() { TreeKind::Blas } else { TreeKind::Tlas };
        Some((ray, VisitedNode { tree, index, level: node_box.level, instance, object, min, max, corners }))
    })
}
