//! Which rows the node tree has: the expanded nodes, or the results of a search.

use crate::scene::Scene;
use crate::viewer::scene::hierarchy::Hierarchy;

/// Levels are initially expanded while the tree has at most this many rows.
const MAX_INITIAL_ROW_COUNT: usize = 40;

#[derive(Default)]
pub(crate) struct TreeState {
    /// Set to expand a node's ancestors and scroll to it.
    pub node_to_reveal: Option<usize>,
    pub(super) search_text: String,
    is_expanded: Vec<bool>,
    /// The ascending node indices of the rows. `None` if one of their inputs has changed.
    rows: Option<Vec<usize>>,
}

impl TreeState {
    /// `old_nodes` has the old index of each node of `hierarchy`.
    pub(crate) fn remap_nodes(&mut self, hierarchy: &Hierarchy, old_nodes: &[Option<usize>]) {
        let initial_depth = choose_initial_depth(hierarchy);
        let is_expanded = hierarchy.nodes.iter().zip(old_nodes).map(|(node, old_node)| {
            let was_expanded = old_node.and_then(|old_node| self.is_expanded.get(old_node).copied());
            was_expanded.unwrap_or(node.depth < initial_depth)
        });
        (self.is_expanded, self.rows, self.node_to_reveal) = (is_expanded.collect(), None, None);
    }

    pub(super) fn is_searching(&self) -> bool {
        !self.search_text.trim().is_empty()
    }

    pub(super) fn is_expanded(&self, node: usize) -> bool {
        self.is_expanded.get(node) == Some(&true)
    }

    pub(super) fn set_expanded(&mut self, nodes: impl Iterator<Item = usize>, is_expanded: bool) {
        for node in nodes {
            self.is_expanded.get_mut(node).into_iter().for_each(|flag| *flag = is_expanded);
        }
        self.invalidate_rows();
    }

    pub(super) fn invalidate_rows(&mut self) {
        self.rows = None;
    }

    pub(super) fn get_or_list_rows(&mut self, scene: &Scene, hierarchy: &Hierarchy) -> &[usize] {
        let rows = self.rows.take().unwrap_or_else(|| match self.is_searching() {
            true => list_search_results(scene, hierarchy, &self.search_text.trim().to_lowercase()),
            false => {
                let find_next = |&node: &usize| {
                    Some(if self.is_expanded(node) { node + 1 } else { hierarchy.get_subtree(node).end })
                        .filter(|&next| next < hierarchy.nodes.len())
                };
                std::iter::successors((!hierarchy.nodes.is_empty()).then_some(0), find_next).collect()
            }
        });
        self.rows.insert(rows)
    }

    /// Returns the row index of `node_to_reveal` once. A search that excludes the node is cleared.
    pub(super) fn reveal_node(&mut self, scene: &Scene, hierarchy: &Hierarchy) -> Option<usize> {
        let node = self.node_to_reveal.take()?;
        if self.get_or_list_rows(scene, hierarchy).binary_search(&node).is_err() {
            self.search_text.clear();
        }
        self.set_expanded(hierarchy.iter_ancestors(node), true);
        self.get_or_list_rows(scene, hierarchy).binary_search(&node).ok()
    }
}

/// Returns the depth of the deepest initial rows. A chain of only children is always expanded.
fn choose_initial_depth(hierarchy: &Hierarchy) -> usize {
    let mut level_sizes = Vec::new();
    for node in &hierarchy.nodes {
        level_sizes.resize(level_sizes.len().max(node.depth + 1), 0);
        level_sizes[node.depth] += 1;
    }
    let mut row_count = level_sizes.first().copied().unwrap_or(0);
    let can_expand = |sizes: &&[usize]| {
        row_count += sizes[1];
        sizes[0] == 1 || row_count <= MAX_INITIAL_ROW_COUNT
    };
    level_sizes.windows(2).take_while(can_expand).count()
}

/// Returns the nodes whose lowercase names contain `query`, and their ancestors.
fn list_search_results(scene: &Scene, hierarchy: &Hierarchy, query: &str) -> Vec<usize> {
    let mut is_listed = vec![false; hierarchy.nodes.len()];
    for (index, node) in hierarchy.nodes.iter().enumerate().rev() {
        is_listed[index] =
            is_listed[index] || hierarchy.get_name(scene, index).to_lowercase().contains(query);
        if let Some(parent) = node.parent {
            is_listed[parent] |= is_listed[index];
        }
    }
    (0..is_listed.len()).filter(|&node| is_listed[node]).collect()
}
