//! Keeps the part of the node hierarchy that leads to geometry, for the viewer.

use std::sync::Arc;

use super::names::is_descriptive;
use super::schema::Root;
use super::transforms::ResolvedNode;
use crate::scene::{Node, Scene};

/// `resolved_nodes` and `node_instances` are parallel to `root.nodes`.
pub(super) fn build_nodes(
    root: &Root,
    resolved_nodes: &[ResolvedNode],
    node_instances: &[Vec<usize>],
    scene: &Scene,
) -> Arc<[Node]> {
    let mut is_kept = vec![false; root.nodes.len()];
    for index in (0..root.nodes.len()).filter(|&index| !node_instances[index].is_empty()) {
        let mut next = Some(index);
        while let Some(index) = next.filter(|&index| !is_kept[index]) {
            (is_kept[index], next) = (true, resolved_nodes[index].parent);
        }
    }
    let roots = (0..root.nodes.len()).rev().filter(|&index| resolved_nodes[index].parent.is_none());
    let (mut stack, mut nodes): (Vec<_>, Vec<_>) = (roots.map(|index| (index, None)).collect(), Vec::new());
    while let Some((index, parent)) = stack.pop() {
        if is_kept[index] {
            let (node, instances) = (&root.nodes[index], node_instances[index].clone());
            let object = instances.first().and_then(|&instance| scene.instances[instance].object);
            let name = match (node.name.as_ref().filter(|name| !name.is_empty()), object) {
                (Some(name), _) if object.is_none() || is_descriptive(name) => name.clone(),
                (_, Some(object)) => scene.objects[object].name.clone(),
                (_, None) => format!("Node {index}"),
            };
            stack.extend(node.children.iter().rev().map(|&child| (child, Some(nodes.len()))));
            nodes.push(Node { name, parent, instances });
        }
    }
    nodes.into()
}
