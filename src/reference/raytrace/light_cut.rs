//! Selects the light clusters that are shaded as one light each; see `geometry/light_tree.rs`.

use glam::{DVec3, Vec3};

use super::whitted::lights::sample_light;
use crate::geometry::LightNode;
use crate::scene::{Emitter, Lamp};

/// Iterates over clusters that together contain each light once. Without a hierarchy, each light is a cluster.
pub(super) struct LightCut<'a> {
    lights: &'a [Lamp],
    nodes: &'a [LightNode],
    point: DVec3,
    first_leaf: usize,
    /// The root of the largest subtree that begins with `first_leaf`.
    end_node: usize,
    /// The next node or light, or `None` after the last.
    next_index: Option<usize>,
}

impl<'a> LightCut<'a> {
    pub(super) fn new(lights: &'a [Lamp], nodes: &'a [LightNode], point: DVec3) -> Self {
        let mut cut = Self { lights, nodes, point, first_leaf: 0, end_node: 0, next_index: None };
        while nodes.get(cut.first_leaf).is_some_and(|node| node.subtree_end > cut.first_leaf + 1) {
            let (left, right) = (cut.first_leaf + 1, nodes[cut.first_leaf + 1].subtree_end);
            let is_left_nearer = cut.compute_offset(left).length() <= cut.compute_offset(right).length();
            (cut.first_leaf, cut.end_node) =
                if is_left_nearer { (left, cut.end_node) } else { (right, right) };
        }
        Self { next_index: Some(cut.first_leaf), ..cut }
    }

    /// Returns the representative's index and the total color of the next cluster.
    pub(super) fn select_next_cluster(
        &mut self,
        compute_max_contribution: impl FnOnce() -> f32,
    ) -> Option<(usize, Vec3)> {
        let start = self.next_index?;
        if self.nodes.is_empty() {
            self.next_index = Some(start + 1);
            return self.lights.get(start).map(|light| (start, light.color));
        }
        let max_contribution = compute_max_contribution();
        let node =
            &self.nodes[(start..self.nodes.len()).find(|&index| self.is_cluster(index, max_contribution))?];
        self.next_index = Some(node.subtree_end % self.nodes.len()).filter(|&index| index != self.end_node);
        Some((node.representative, node.bound.color))
    }

    fn is_cluster(&self, index: usize, max_contribution: f32) -> bool {
        let LightNode { bound, subtree_end, .. } = &self.nodes[index];
        let (direction, distance) = self.compute_offset(index).normalize_and_length();
        let compute_bound = || bound.color.max_element() * sample_light(bound, self.point, direction).2;
        *subtree_end == index + 1
            || !(index..*subtree_end).contains(&self.first_leaf)
                && distance > f64::from(bound.radius)
                && compute_bound() <= max_contribution
    }

    /// From the center of a node to the shaded point.
    fn compute_offset(&self, index: usize) -> DVec3 {
        match self.nodes[index].bound.emitter {
            Emitter::Point { position, .. } => self.point - position.as_dvec3(),
            Emitter::Directional { .. } | Emitter::Rectangle { .. } => DVec3::ZERO,
        }
    }
}
