//! Resolves each node's world transform and nearest animated ancestor. Transforms are composed in `f64`, because
//! a georeferenced model has translations of millions of units.

use std::collections::HashMap;

use glam::{BVec3, DAffine3, DMat3, DMat4, DQuat, DVec3, DVec4, Vec3, Vec4};

use super::animations::AnimatedNode;
use super::schema::{Accessor, Mesh, Node, Root, get_checked};
use crate::formats::limits;
use crate::formats::model::{Result, ensure};
use crate::formats::origin::choose_origin;
use crate::scene::Joint;

type AnimatedNodes = HashMap<usize, AnimatedNode>;

#[derive(Clone, Copy, Default)]
pub(crate) struct ResolvedNode {
    pub parent: Option<usize>,
    /// Whether the node belongs to the default scene.
    pub is_in_scene: bool,
    /// Hidden at all times by `KHR_node_visibility`, which does not affect cameras.
    pub is_hidden: bool,
    /// Whether a clip animates the visibility of this node or of an ancestor.
    pub is_visibility_animated: bool,
    /// In the rest pose.
    pub world_from_node: DAffine3,
    /// Index of the rig joint of this node, or else of its nearest animated ancestor.
    pub joint: Option<usize>,
    pub joint_from_node: DAffine3,
}

/// Returns every node, a joint for each node in `animated`, and the origin that both are relative to.
pub(crate) fn resolve_nodes(
    root: &Root,
    animated: &AnimatedNodes,
) -> Result<(Vec<ResolvedNode>, Vec<Joint>, DVec3)> {
    // `CESIUM_RTC` is in the z-up frame of 3D Tiles, into which Cesium first rotates the y-up model.
    let center = root.extensions.rtc.center;
    let center = DVec3::new(center.x, center.z, -center.y);
    let (nodes, joints) = resolve_hierarchy(root, animated, center)?;
    let origin = choose_origin(iter_mesh_corners(root, &nodes));
    let (nodes, joints) = if origin == DVec3::ZERO {
        (nodes, joints)
    } else {
        resolve_hierarchy(root, animated, center - origin)?
    };
    Ok((nodes, joints, origin))
}

/// Yields the world-space corners of each mesh's declared bounding box. The origin is needed before the
/// vertices are read, because skinning transforms them to world space.
fn iter_mesh_corners<'a>(root: &'a Root, nodes: &'a [ResolvedNode]) -> impl Iterator<Item = DVec3> {
    let compute_mesh_bounds = |mesh: &Mesh| {
        let accessors = mesh
            .primitives
            .iter()
            .filter_map(|primitive| root.accessors.get(*primitive.attributes.get("POSITION")?));
        accessors.map(get_declared_bounds).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
    };
    let mesh_bounds: Vec<_> = root.meshes.iter().map(compute_mesh_bounds).collect();
    let scene_nodes =
        root.nodes.iter().zip(nodes).filter(|(_, resolved)| resolved.is_in_scene && !resolved.is_hidden);
    scene_nodes.flat_map(move |(node, resolved)| {
        let first_joint = node.skin.and_then(|skin| nodes.get(*root.skins.get(skin)?.joints.first()?));
        let world_from_mesh = first_joint.unwrap_or(resolved).world_from_node;
        let ancestors = std::iter::successors(resolved.parent, |&index| nodes[index].parent);
        let mut lineage = ancestors.map(|index| &root.nodes[index]).chain([node]);
        // An animation can restore a scale of 0.
        let is_collapsed = resolved.joint.is_none() && lineage.any(|node| node.scale == Some(Vec3::ZERO));
        let bounds = node.mesh.filter(|_| !is_collapsed).and_then(|mesh| *mesh_bounds.get(mesh)?);
        bounds.into_iter().flat_map(move |[min, max]| {
            let masks = (0..8).map(|corner| BVec3::new(corner & 1 != 0, corner & 2 != 0, corner & 4 != 0));
            masks.map(move |mask| world_from_mesh.transform_point3(DVec3::select(mask, max, min)))
        })
    })
}

/// Falls back to the range of a normalized accessor, whose `min` and `max` are the raw integers.
fn get_declared_bounds(accessor: &Accessor) -> [DVec3; 2] {
    [(&accessor.min, DVec3::NEG_ONE), (&accessor.max, DVec3::ONE)].map(|(corner, default)| {
        match corner.as_deref() {
            Some(&[Some(x), Some(y), Some(z)]) if !accessor.normalized => DVec3::new(x, y, z),
            _ => default,
        }
    })
}

/// `offset` translates the root nodes.
fn resolve_hierarchy(
    root: &Root,
    animated: &AnimatedNodes,
    offset: DVec3,
) -> Result<(Vec<ResolvedNode>, Vec<Joint>)> {
    let (mut world_from_root, mut joints) = (DAffine3::from_translation(offset), Vec::new());
    // A VRM 0.x avatar faces -z, and any other glTF asset faces +z.
    if root.extensions_used.iter().any(|name| name == "VRM") {
        world_from_root.matrix3 = DMat3::from_diagonal(DVec3::new(-1.0, 1.0, -1.0));
    }
    let root_parent = ResolvedNode {
        world_from_node: world_from_root,
        joint_from_node: world_from_root,
        ..ResolvedNode::default()
    };
    let parents = find_parents(root)?;
    let mut is_scene_root = vec![root.scenes.is_empty(); root.nodes.len()];
    if !root.scenes.is_empty() {
        for &node in &get_checked(&root.scenes, root.scene.unwrap_or(0), "scene")?.nodes {
            get_checked(&root.nodes, node, "node")?;
            is_scene_root[node] = true;
        }
    }
    let mut resolved_nodes = vec![None; root.nodes.len()];
    let roots = (0..root.nodes.len()).filter(|&node| parents[node].is_none());
    let mut stack: Vec<(usize, usize, ResolvedNode)> = roots.map(|node| (node, 1, root_parent)).collect();
    while let Some((index, depth, parent)) = stack.pop() {
        limits::NODE_NESTING.check(depth)?;
        let node = &root.nodes[index];
        let parent_from_node = compute_local_transform(node);
        let is_visibility_animated = animated.get(&index).is_some_and(|node| node.is_visibility_animated);
        let mut resolved = ResolvedNode {
            parent: parents[index],
            is_in_scene: parent.is_in_scene || is_scene_root[index],
            is_hidden: parent.is_hidden
                || (node.extensions.visibility.visible == Some(false) && !is_visibility_animated),
            is_visibility_animated: parent.is_visibility_animated || is_visibility_animated,
            world_from_node: parent.world_from_node * parent_from_node,
            joint: parent.joint,
            joint_from_node: parent.joint_from_node * parent_from_node,
        };
        ensure(resolved.world_from_node.as_affine3a().is_finite(), || {
            format!("the transform of node {index} is not finite")
        })?;
        if let Some(&animated_node) = animated.get(&index) {
            (resolved.joint, resolved.joint_from_node) = (Some(joints.len()), DAffine3::IDENTITY);
            joints.push(create_joint(node, animated_node, &parent));
        }
        resolved_nodes[index] = Some(resolved);
        stack.extend(node.children.iter().map(|&child| (child, depth + 1, resolved)));
    }
    let unreachable_index = resolved_nodes.iter().position(Option::is_none);
    ensure(unreachable_index.is_none(), || {
        format!("there is a cycle of nodes at or above node {}", unreachable_index.unwrap_or(0))
    })?;
    Ok((resolved_nodes.into_iter().flatten().collect(), joints))
}

fn find_parents(root: &Root) -> Result<Vec<Option<usize>>> {
    let mut parents = vec![None; root.nodes.len()];
    for (parent, node) in root.nodes.iter().enumerate() {
        for &child in &node.children {
            get_checked(&root.nodes, child, "node")?;
            ensure(parents[child].replace(parent).is_none(), || {
                format!("node {child} has two parents: the nodes form a cycle or share a child, not a tree")
            })?;
        }
    }
    Ok(parents)
}

fn get_matrix(node: &Node) -> Option<DMat4> {
    node.matrix.map(|columns| DMat4::from_cols_array(&columns)).filter(|matrix| *matrix != DMat4::IDENTITY)
}

/// Returns translation, rotation and scale, in that order.
pub(crate) fn get_rest_pose(node: &Node) -> (DVec3, DQuat, Vec4) {
    if let Some((scale, rotation, translation)) =
        get_matrix(node).map(|matrix| matrix.to_scale_rotation_translation())
    {
        return (translation, rotation, scale.as_vec3().extend(0.0));
    }
    let rotation = DQuat::from_vec4(node.rotation.unwrap_or_default().normalize_or(DVec4::W));
    (node.translation, rotation, node.scale.unwrap_or(Vec3::ONE).extend(0.0))
}

fn compute_local_transform(node: &Node) -> DAffine3 {
    get_matrix(node).map(DAffine3::from_mat4).unwrap_or_else(|| {
        let (translation, rotation, scale) = get_rest_pose(node);
        DAffine3::from_rotation_translation(rotation, translation)
            * Joint::compose_transform(Vec4::ZERO, Vec4::W, scale).as_daffine3()
    })
}

fn create_joint(node: &Node, animated_node: AnimatedNode, parent: &ResolvedNode) -> Joint {
    // A translation that is not animated is part of the base, where it is added in `f64`.
    let base_translation =
        if animated_node.is_translation_animated { DVec3::ZERO } else { get_rest_pose(node).0 };
    Joint {
        parent: parent.joint,
        parent_from_base: (parent.joint_from_node * DAffine3::from_translation(base_translation))
            .as_affine3a(),
        first_parameter: animated_node.first_parameter,
    }
}
