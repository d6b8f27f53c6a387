//! The tree of what can be selected and hidden: the file's nodes, followed by the objects that are in no node.

use std::ops::Range;

use crate::scene::{Instance, Scene};

#[derive(Default)]
pub(crate) struct Hierarchy {
    /// In depth-first order, so a subtree is a range of indices.
    pub nodes: Vec<TreeNode>,
    node_by_instance: Vec<Option<usize>>,
    node_by_object: Vec<Option<usize>>,
    /// The number of nodes that have geometry of their own.
    pub object_count: usize,
}

pub(crate) struct TreeNode {
    pub parent: Option<usize>,
    pub depth: usize,
    pub has_geometry: bool,
    /// `None` for the element of `Scene::nodes` with the same index.
    pub object: Option<usize>,
    subtree_end: usize,
}

impl Hierarchy {
    pub(crate) fn new(scene: &Scene) -> Self {
        let (mut nodes, mut node_by_instance) = (Vec::<TreeNode>::new(), vec![None; scene.instances.len()]);
        for (index, node) in scene.nodes.iter().enumerate() {
            let depth = node.parent.map_or(0, |parent| nodes[parent].depth + 1);
            let has_geometry = !node.instances.is_empty();
            nodes.push(TreeNode {
                parent: node.parent,
                depth,
                has_geometry,
                object: None,
                subtree_end: index + 1,
            });
            node.instances.iter().for_each(|&instance| node_by_instance[instance] = Some(index));
        }
        for index in (0..nodes.len()).rev() {
            if let Some(parent) = nodes[index].parent {
                nodes[parent].subtree_end = nodes[parent].subtree_end.max(nodes[index].subtree_end);
            }
        }
        let mut is_in_node = vec![false; scene.objects.len()];
        let node_instances = scene.nodes.iter().flat_map(|node| &node.instances);
        node_instances
            .filter_map(|&index| scene.instances[index].object)
            .for_each(|object| is_in_node[object] = true);
        let mut node_by_object = vec![None; scene.objects.len()];
        for object in (0..scene.objects.len()).filter(|&object| !is_in_node[object]) {
            let subtree_end = nodes.len() + 1;
            node_by_object[object] = Some(nodes.len());
            nodes.push(TreeNode {
                parent: None,
                depth: 0,
                has_geometry: true,
                object: Some(object),
                subtree_end,
            });
        }
        let object_count = nodes.iter().filter(|node| node.has_geometry).count();
        Self { nodes, node_by_instance, node_by_object, object_count }
    }

    pub(crate) fn get_name<'a>(&self, scene: &'a Scene, node: usize) -> &'a str {
        self.nodes[node].object.map_or_else(|| &scene.nodes[node].name, |object| &scene.objects[object].name)
    }

    /// The node and its descendants.
    pub(crate) fn get_subtree(&self, node: usize) -> Range<usize> {
        node..self.nodes[node].subtree_end
    }

    /// Returns, for each node, whether it is in the subtree of one of `roots`.
    pub(crate) fn mark_subtrees(&self, roots: &[usize]) -> Vec<bool> {
        let mut is_marked = vec![false; self.nodes.len()];
        roots.iter().for_each(|&root| is_marked[self.get_subtree(root)].fill(true));
        is_marked
    }

    /// Starts with the parent.
    pub(crate) fn iter_ancestors(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.nodes[node].parent, |&node| self.nodes[node].parent)
    }

    /// The node of a whole instance, or `None` if each of its parts belongs to the node of its object.
    pub(crate) fn find_instance_node(&self, index: usize, instance: &Instance) -> Option<usize> {
        self.node_by_instance[index].or_else(|| self.find_object_node(instance.object?))
    }

    /// `None` if the object's instances belong to the file's nodes.
    pub(crate) fn find_object_node(&self, object: usize) -> Option<usize> {
        *self.node_by_object.get(object)?
    }
}
