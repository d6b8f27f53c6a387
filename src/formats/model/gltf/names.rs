//! Object naming that prefers authored names to exporter-generated ones.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::schema::{Mesh, Node, Root};

/// Names objects so that different meshes get different names, even if an exporter gave their nodes one name.
pub(crate) struct ObjectNames<'a> {
    /// By node index: its name, and its mesh index unless it is a part of its parent.
    names: HashMap<usize, (&'a str, Option<usize>)>,
    /// By shared name and mesh index.
    qualified_names: HashMap<(&'a str, usize), String>,
}

impl<'a> ObjectNames<'a> {
    /// `nodes` yields the index of each visible node and of its parent.
    pub(crate) fn new(root: &'a Root, nodes: impl Iterator<Item = (usize, Option<usize>)>) -> Self {
        let (mut names, mut meshes_by_name) = (HashMap::new(), HashMap::<_, BTreeSet<usize>>::new());
        for (index, parent) in nodes {
            let (node, parent) = (&root.nodes[index], parent.map(|parent| &root.nodes[parent]));
            let Some(name) = choose_object_name(root, node, parent) else { continue };
            // Nodes that are named after their parent are the parts of one object.
            let is_part = node.name.as_deref() != Some(name)
                && parent.is_some_and(|parent| parent.name.as_deref() == Some(name));
            let mesh_index = node.mesh.filter(|_| !is_part);
            meshes_by_name.entry(name).or_default().extend(mesh_index);
            names.insert(index, (name, mesh_index));
        }
        let mut qualified_names = HashMap::new();
        for (name, mesh_indices) in meshes_by_name.into_iter().filter(|(_, indices)| indices.len() > 1) {
            let list_labels = |mesh_index: usize| {
                let mesh = &root.meshes[mesh_index];
                [mesh.name.as_deref(), get_material_name(root, mesh)].into_iter().flatten()
            };
            let mut meshes_by_label = HashMap::<_, BTreeSet<usize>>::new();
            for &mesh_index in &mesh_indices {
                list_labels(mesh_index)
                    .for_each(|label| _ = meshes_by_label.entry(label).or_default().insert(mesh_index));
            }
            for mesh_index in mesh_indices {
                let label = list_labels(mesh_index).find(|&label| {
                    label != name && is_descriptive(label) && meshes_by_label[label].len() == 1
                });
                let qualified_name =
                    label.map_or_else(|| format!("{name} #{mesh_index}"), |label| format!("{name}: {label}"));
                qualified_names.insert((name, mesh_index), qualified_name);
            }
        }
        Self { names, qualified_names }
    }

    pub(crate) fn get(&self, node_index: usize) -> Option<&str> {
        let &(name, mesh_index) = self.names.get(&node_index)?;
        let qualified_name = mesh_index.and_then(|mesh_index| self.qualified_names.get(&(name, mesh_index)));
        Some(qualified_name.map_or(name, String::as_str))
    }
}

/// Returns the first descriptive name of `node`, its mesh, `parent` or its only material.
fn choose_object_name<'a>(root: &'a Root, node: &'a Node, parent: Option<&'a Node>) -> Option<&'a str> {
    let mesh = root.meshes.get(node.mesh?)?;
    let parent_name = parent.and_then(|parent| parent.name.as_deref());
    // Sketchfab splits a node into one child for each material, named `NODE_MATERIAL_0`.
    let is_material_split = |name: &str| {
        let suffix = parent_name.and_then(|parent_name| name.strip_prefix(parent_name));
        suffix.is_some_and(|suffix| suffix.len() > 2 && suffix.starts_with('_') && suffix.ends_with("_0"))
    };
    let node_name =
        node.name.as_deref().map(|name| parent_name.filter(|_| is_material_split(name)).unwrap_or(name));
    let candidates = [node_name, mesh.name.as_deref(), parent_name, get_material_name(root, mesh)];
    candidates
        .into_iter()
        .flatten()
        .find(|name| is_descriptive(name))
        .or(node_name.filter(|name| !name.is_empty()))
}

fn get_material_name<'a>(root: &'a Root, mesh: &Mesh) -> Option<&'a str> {
    let [primitive] = &mesh.primitives[..] else { return None };
    root.materials.get(primitive.material?)?.name.as_deref()
}

pub(super) fn is_descriptive(name: &str) -> bool {
    const GENERIC_NAMES: [&str; 11] = [
        "",
        "object",
        "node",
        "nodes",
        "mesh",
        "meshes",
        "geometry",
        "defaultmaterial",
        "root",
        "rootnode",
        "scene",
    ];
    let stem =
        name.trim_end_matches(|character: char| character.is_ascii_digit() || " _-.[]".contains(character));
    !GENERIC_NAMES.iter().any(|generic_name| stem.eq_ignore_ascii_case(generic_name))
}

/// Appends its number, starting at 1, to each name that is repeated, and to `default_name` for an empty one.
pub(crate) fn make_names_unique<'a>(names: impl Iterator<Item = &'a mut String>, default_name: &str) {
    let mut used_names = HashSet::new();
    for (number, name) in (1..).zip(names) {
        while name.is_empty() || !used_names.insert(name.to_lowercase()) {
            *name = format!("{} {number}", if name.is_empty() { default_name } else { name.as_str() });
        }
    }
}
