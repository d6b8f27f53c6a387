//! The rows of the probe's table: a ray tree in display order, with subtree costs and folding.

use std::ops::Range;

use crate::cost::Probe;

pub(super) struct RayRow {
    /// In `Probe::rays`.
    pub ray_index: usize,
    pub indent: usize,
    /// The cost of the ray and its descendants.
    pub subtree_cost: u64,
    /// The rows that follow this one with a greater indent.
    pub descendants: Range<usize>,
    pub is_folded: bool,
}

#[derive(Default)]
pub(super) struct RayTree {
    pub rows: Vec<RayRow>,
    /// The indices of the rows that have no folded ancestor.
    pub visible_rows: Vec<usize>,
    pub max_indent: usize,
    pub total_cost: u64,
}

impl RayTree {
    pub(super) fn from_probe(probe: &Probe) -> Self {
        Self::new(&probe.flatten_ray_tree(), |ray_index| probe.rays[ray_index].cost)
    }

    /// `entries` holds `(ray_index, indent)` in depth-first order.
    fn new(entries: &[(usize, usize)], get_cost: impl Fn(usize) -> u32) -> Self {
        let mut rows: Vec<RayRow> = (entries.iter().zip(1..))
            .map(|(&(ray_index, indent), next_row)| RayRow {
                ray_index,
                indent,
                subtree_cost: get_cost(ray_index).into(),
                descendants: next_row..next_row,
                is_folded: false,
            })
            .collect();
        let total_cost = rows.iter().map(|row| row.subtree_cost).sum();
        // In reverse order each child is complete before its parent, which skips from one child to the next.
        for index in (0..rows.len()).rev() {
            while let Some(child) =
                rows.get(rows[index].descendants.end).filter(|row| row.indent > rows[index].indent)
            {
                let (cost, end) = (child.subtree_cost, child.descendants.end);
                rows[index].subtree_cost += cost;
                rows[index].descendants.end = end;
            }
        }
        let max_indent = rows.iter().map(|row| row.indent).max().unwrap_or(0);
        Self { visible_rows: (0..rows.len()).collect(), rows, max_indent, total_cost }
    }

    /// If `is_recursive`, the row's descendants take the same state.
    pub(super) fn toggle_fold(&mut self, row_index: usize, is_recursive: bool) {
        let row = &self.rows[row_index];
        let end = if is_recursive { row.descendants.end } else { row_index + 1 };
        self.set_folded(row_index..end, !row.is_folded);
    }

    pub(super) fn set_folded(&mut self, row_indices: Range<usize>, is_folded: bool) {
        self.rows[row_indices]
            .iter_mut()
            .for_each(|row| row.is_folded = is_folded && !row.descendants.is_empty());
        self.visible_rows.clear();
        let mut index = 0;
        while let Some(row) = self.rows.get(index) {
            self.visible_rows.push(index);
            index = if row.is_folded { row.descendants.end } else { index + 1 };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn random_trees_have_subtree_costs_and_visible_rows_of_their_parent_links() {
        let mut rng = fastrand::Rng::with_seed(6);
        for _ in 0..50 {
            let (mut entries, mut ancestors, mut stack) = (Vec::new(), Vec::new(), Vec::new());
            for index in 0..rng.usize(1..60) {
                stack.truncate(rng.usize(stack.len().saturating_sub(2)..=stack.len()));
                entries.push((index, stack.len()));
                ancestors.push(stack.clone());
                stack.push(index);
            }
            let costs: Vec<u32> = entries.iter().map(|_| rng.u32(..)).collect();
            let mut tree = RayTree::new(&entries, |index| costs[index]);
            for (index, row) in tree.rows.iter().enumerate() {
                let subtree =
                    (0..costs.len()).filter(|&other| other == index || ancestors[other].contains(&index));
                assert_eq!(row.subtree_cost, subtree.map(|other| u64::from(costs[other])).sum::<u64>());
            }
            let folded_rows: Vec<usize> = (0..costs.len()).filter(|_| rng.u8(..4) == 0).collect();
            folded_rows.iter().for_each(|&index| tree.toggle_fold(index, false));
            let is_visible =
                |index: &usize| !ancestors[*index].iter().any(|ancestor| folded_rows.contains(ancestor));
            assert_eq!(tree.visible_rows, Vec::from_iter((0..costs.len()).filter(is_visible)));
        }
    }
}
