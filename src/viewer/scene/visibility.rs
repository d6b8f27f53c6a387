//! Tracks hidden nodes, and removes their geometry from a scene.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::hierarchy::Hierarchy;
use crate::scene::{Geometry, Part, Scene};

/// The default has no elements, and hides nothing.
#[derive(Default)]
pub(crate) struct ObjectVisibility {
    is_node_hidden: Vec<bool>,
    /// For each node and for the end, the number of preceding nodes with geometry that are visible, and hidden.
    prefix_counts: Vec<[usize; 2]>,
    instances: Vec<VisibleParts>,
}

#[derive(Clone)]
enum VisibleParts {
    All,
    /// Cached, so that the renderer reuses the BLAS when the time changes.
    Subset(Arc<Geometry>),
    Empty,
}

impl ObjectVisibility {
    pub(crate) fn new(scene: &Scene, hierarchy: &Hierarchy, is_hidden: impl FnMut(usize) -> bool) -> Self {
        let is_node_hidden: Vec<bool> = (0..hierarchy.nodes.len()).map(is_hidden).collect();
        let mut prefix_counts = vec![[0, 0]];
        for (index, node) in hierarchy.nodes.iter().enumerate() {
            let mut counts = prefix_counts[index];
            counts[usize::from(is_node_hidden[index])] += usize::from(node.has_geometry);
            prefix_counts.push(counts);
        }
        let is_part_visible =
            |part: &&Part| hierarchy.find_object_node(part.object).is_none_or(|node| !is_node_hidden[node]);
        let filter_geometry =
            |geometry: &Geometry| match geometry.parts.iter().filter(is_part_visible).count() {
                0 => VisibleParts::Empty,
                count if count == geometry.parts.len() => VisibleParts::All,
                _ => VisibleParts::Subset(Arc::new(Geometry {
                    parts: geometry.parts.iter().filter(is_part_visible).cloned().collect(),
                })),
            };
        let mut filtered_geometries = HashMap::new();
        let instances = scene.instances.iter().enumerate().map(|(index, instance)| {
            match hierarchy.find_instance_node(index, instance) {
                Some(node) if is_node_hidden[node] => VisibleParts::Empty,
                Some(_) => VisibleParts::All,
                None => filtered_geometries
                    .entry(instance.geometry)
                    .or_insert_with(|| filter_geometry(&scene.geometries[instance.geometry]))
                    .clone(),
            }
        });
        Self { instances: instances.collect(), is_node_hidden, prefix_counts }
    }

    pub(crate) fn is_hidden(&self, node: usize) -> bool {
        self.is_node_hidden.get(node) == Some(&true)
    }

    /// Returns `None` if `nodes` has both hidden and visible geometry.
    pub(crate) fn get_common_visibility(&self, nodes: Range<usize>) -> Option<bool> {
        let [start, end] =
            [nodes.start, nodes.end].map(|node| self.prefix_counts.get(node).unwrap_or(&[0, 0]));
        let [has_visible, has_hidden] = [0, 1].map(|index| end[index] > start[index]);
        (!has_visible || !has_hidden).then_some(!has_hidden)
    }

    /// The number of hidden nodes that have geometry.
    pub(crate) fn hidden_count(&self) -> usize {
        self.prefix_counts.last().map_or(0, |[_, hidden_count]| *hidden_count)
    }

    /// The indices in `scene` of the instances that `apply` keeps, in order.
    pub(crate) fn iter_visible_instances(&self, scene: &Scene) -> impl Iterator<Item = usize> {
        (0..scene.instances.len())
            .filter(|&index| !matches!(self.instances.get(index), Some(VisibleParts::Empty)))
    }

    /// The original geometries stay in `scene` without instances, so that unhiding an object rebuilds no
    /// BLAS.
    pub(crate) fn remove_hidden_objects(&self, scene: &mut Scene) {
        let (mut added_geometries, mut visible_parts) = (HashMap::new(), self.instances.iter());
        scene.instances.retain_mut(|instance| match visible_parts.next() {
            None | Some(VisibleParts::All) => true,
            Some(VisibleParts::Empty) => false,
            Some(VisibleParts::Subset(geometry)) => {
                instance.geometry = *added_geometries.entry(instance.geometry).or_insert_with(|| {
                    scene.geometries.push(geometry.clone());
                    scene.geometries.len() - 1
                });
                true
            }
        });
    }
}
