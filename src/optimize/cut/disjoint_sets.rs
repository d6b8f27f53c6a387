//! Union-find, for connected components.

pub(super) struct DisjointSets {
    parents: Vec<usize>,
}

impl DisjointSets {
    pub(super) fn new(element_count: usize) -> Self {
        Self { parents: (0..element_count).collect() }
    }

    pub(super) fn merge_sets(&mut self, first: usize, second: usize) {
        let [first, second] = [first, second].map(|element| self.find_root(element));
        self.parents[first.max(second)] = first.min(second);
    }

    /// Groups each value by the set of its element. Groups and values are in the order of `items`.
    pub(super) fn group_values<T>(mut self, items: impl Iterator<Item = (usize, T)>) -> Vec<Vec<T>> {
        let (mut groups, mut group_indices) = (Vec::new(), vec![None; self.parents.len()]);
        for (element, value) in items {
            let group_index = *group_indices[self.find_root(element)].get_or_insert_with(|| {
                groups.push(Vec::new());
                groups.len() - 1
            });
            groups[group_index].push(value);
        }
        groups
    }

    fn find_root(&mut self, mut element: usize) -> usize {
        while self.parents[element] != element {
            self.parents[element] = self.parents[self.parents[element]];
            element = self.parents[element];
        }
        element
    }
}
