//! Chooses which components of an alpha card share an outline.
//!
//! Agglomerative clustering merges the two clusters whose common hull adds the least area, until one is left. A
//! cluster is covered by one outline or by the outlines of its two children. It keeps the cheapest cover for each
//! vertex count, so that the vertex budget applies to the whole card.

use glam::DVec2;

use super::cost_model::{CostModel, Leaf};
use super::outline::{Outline, VertexCounts};
use crate::geometry::convex_polygon::{compute_convex_hull, compute_signed_area};

/// An outline with more corners costs more in leaves than it saves in area, so it is not evaluated.
const MAX_CORNER_COUNT: usize = 8;

pub(super) struct OutlineSearch<'a> {
    /// Counterclockwise.
    pub triangles: &'a [[DVec2; 3]],
    pub component_hulls: &'a [Vec<DVec2>],
    pub cost_model: &'a CostModel,
    pub vertex_budget: usize,
}

struct Cluster {
    /// Indices into `component_hulls`.
    components: Vec<usize>,
    hull: Vec<DVec2>,
    /// A Pareto front, by increasing vertex count and decreasing cost. It is empty if no cover is within the budget.
    covers: Vec<Cover>,
    /// For each earlier cluster, the area that merging with it adds.
    added_areas: Vec<f64>,
}

/// Leaves that cover each component of a cluster once.
struct Cover<Leaves = Vec<Leaf>> {
    vertex_count: usize,
    cost: f64,
    leaves: Leaves,
}

impl OutlineSearch<'_> {
    /// Returns the cheapest leaves that cover each component once, or `None` if the vertex budget allows none.
    pub(super) fn find_cheapest_leaves(&self) -> Option<Vec<Leaf>> {
        let mut clusters = Vec::new();
        for (index, hull) in self.component_hulls.iter().enumerate() {
            self.push_cluster(&mut clusters, vec![index], hull.clone(), Vec::new());
        }
        while let Some(indices) = find_closest_pair(&clusters) {
            let [first, second] = indices.map(|index| remove_cluster(&mut clusters, index));
            let hull = compute_convex_hull([first.hull, second.hull].concat());
            let components = [first.components, second.components].concat();
            let child_covers = self.combine_covers(&first.covers, &second.covers);
            self.push_cluster(&mut clusters, components, hull, child_covers);
        }
        clusters.pop().map_or(Some(Vec::new()), |mut cluster| Some(cluster.covers.pop()?.leaves))
    }

    fn combine_covers(&self, first: &[Cover], second: &[Cover]) -> Vec<Cover> {
        let pairs = first.iter().flat_map(|first| {
            second.iter().map(move |second| Cover {
                vertex_count: first.vertex_count + second.vertex_count,
                cost: first.cost + second.cost,
                leaves: [&first.leaves[..], &second.leaves],
            })
        });
        let pairs = find_pareto_front(pairs.filter(|pair| pair.vertex_count <= self.vertex_budget).collect());
        let concatenate_leaves = |Cover { vertex_count, cost, leaves }: Cover<[&[Leaf]; 2]>| Cover {
            vertex_count,
            cost,
            leaves: leaves.concat(),
        };
        pairs.into_iter().map(concatenate_leaves).collect()
    }

    fn push_cluster(
        &self,
        clusters: &mut Vec<Cluster>,
        components: Vec<usize>,
        hull: Vec<DVec2>,
        mut covers: Vec<Cover>,
    ) {
        covers.extend(self.list_simplifications(&components, &hull));
        let compute_added_area = |other: &Cluster| {
            let merged_hull = compute_convex_hull([&hull[..], &other.hull].concat());
            compute_signed_area(&merged_hull) - compute_signed_area(&hull) - compute_signed_area(&other.hull)
        };
        let added_areas = clusters.iter().map(compute_added_area).collect();
        clusters.push(Cluster { components, hull, covers: find_pareto_front(covers), added_areas });
    }

    /// The cover at each step of simplifying `hull` that is within the vertex budget.
    fn list_simplifications(&self, components: &[usize], hull: &[DVec2]) -> Vec<Cover> {
        let others = self.component_hulls.iter().enumerate().filter(|(index, _)| !components.contains(index));
        let obstacles = others.map(|(_, hull)| &hull[..]).collect();
        let Some(mut outline) = Outline::new(hull, self.triangles, obstacles) else { return Vec::new() };
        let mut covers = Vec::from_iter(outline.fit_inset_quad().and_then(|quad| self.build_cover(&quad)));
        loop {
            covers.extend(self.build_cover(&outline));
            if !outline.collapse_edge() {
                return covers;
            }
        }
    }

    /// Returns `None` if `outline` has too many vertices.
    fn build_cover(&self, outline: &Outline) -> Option<Cover> {
        let VertexCounts { vertex_count, corner_count } = outline.count_vertices();
        (vertex_count <= self.vertex_budget && corner_count <= MAX_CORNER_COUNT).then(|| {
            let leaves = self.cost_model.build_leaves(&outline.polygons);
            Cover { vertex_count, cost: self.cost_model.estimate_cost(&leaves), leaves }
        })
    }
}

/// Keeps each cover that is cheaper than all those with at most as many vertices.
fn find_pareto_front<Leaves>(mut covers: Vec<Cover<Leaves>>) -> Vec<Cover<Leaves>> {
    covers.sort_by(|a, b| a.vertex_count.cmp(&b.vertex_count).then(a.cost.total_cmp(&b.cost)));
    covers.dedup_by(|cover, previous| cover.cost >= previous.cost);
    covers
}

/// The first index is the larger one.
fn find_closest_pair(clusters: &[Cluster]) -> Option<[usize; 2]> {
    let pairs = (0..clusters.len()).flat_map(|later| (0..later).map(move |earlier| [later, earlier]));
    let get_added_area = |[later, earlier]: [usize; 2]| clusters[later].added_areas[earlier];
    pairs.min_by(|&a, &b| get_added_area(a).total_cmp(&get_added_area(b)))
}

fn remove_cluster(clusters: &mut Vec<Cluster>, index: usize) -> Cluster {
    clusters[index + 1..].iter_mut().for_each(|later| _ = later.added_areas.remove(index));
    clusters.remove(index)
}
