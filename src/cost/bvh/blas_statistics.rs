//! The depth, memory and surface area heuristic (SAH) of the objects in one BLAS.

use std::collections::{BTreeMap, BTreeSet};

use crate::gpu_scene::{PackedBvh, TreeBox};
use crate::optimize::ThinPrimitives;
use crate::scene::{Bounds, Part};

/// A ray that hits the box of some thin primitives must be expected to test this many of them.
const MIN_THIN_TESTS_PER_RAY: f64 = 3.0;

/// The parts of a BLAS that belong to one row, and the nodes above their leaves.
pub(super) struct BlasStatistics {
    /// Indices into `Scene::objects`.
    pub objects: BTreeSet<usize>,
    /// The union of the leaves' boxes.
    pub bounds: Bounds,
    pub depth: u32,
    pub leaf_count: u64,
    pub bytes: u64,
    /// Expected for a random ray that hits `bounds` and no primitive (MacDonald and Booth, 1990).
    pub node_visits: f64,
    pub primitive_tests: f64,
    pub thin: ThinPrimitives,
    pub has_thin_problem: bool,
}

/// Returns the statistics of each group of parts that has a leaf.
pub(super) fn measure_blas(
    bvh: &PackedBvh,
    geometry: usize,
    get_group: impl Fn(&Part) -> usize,
) -> BTreeMap<usize, BlasStatistics> {
    let mut leaves_by_group: BTreeMap<usize, Vec<TreeBox>> = BTreeMap::new();
    let nodes = bvh.get_blas(geometry).decode_boxes(|leaf, leaf_box| {
        leaves_by_group.entry(get_group(bvh.get_leaf_part(geometry, leaf))).or_default().push(leaf_box)
    });
    let leaf_count: usize = leaves_by_group.values().map(Vec::len).sum();
    let bytes_per_leaf = bvh.count_blas_bytes(geometry) as f64 / leaf_count as f64;
    let mut last_groups = vec![None; nodes.len()];
    let measure_group = |(group, leaves): (usize, Vec<TreeBox>)| {
        let is_first_visit = |node: &u32| last_groups[*node as usize].replace(group) != Some(group);
        let ancestors = collect_ancestors(&leaves, &nodes, is_first_visit);
        (group, BlasStatistics::new(&leaves, &ancestors, bytes_per_leaf))
    };
    let mut groups: BTreeMap<_, _> = leaves_by_group.into_iter().map(measure_group).collect();
    for part in &bvh.scene.geometries[geometry].parts {
        if let Some(statistics) = groups.get_mut(&get_group(part)) {
            statistics.objects.insert(part.object);
            statistics.thin = [statistics.thin, ThinPrimitives::from_shape(&part.shape)].into_iter().sum();
        }
    }
    mark_thin_problems(groups.values_mut().filter(|group| group.thin.is_dominant()).collect());
    groups
}

fn collect_ancestors(
    leaves: &[TreeBox],
    nodes: &[TreeBox],
    mut is_first_visit: impl FnMut(&u32) -> bool,
) -> Vec<TreeBox> {
    let mut ancestors = Vec::new();
    for mut tree_box in leaves {
        while let Some(parent) = tree_box.parent.filter(&mut is_first_visit) {
            tree_box = &nodes[parent as usize];
            ancestors.push(*tree_box);
        }
    }
    ancestors
}

/// The groups are also tested together, because each cable of a bundle may be an object of its own.
fn mark_thin_problems(groups: Vec<&mut BlasStatistics>) {
    let has_many_tests =
        |box_area: f64, bounds: Bounds| box_area >= MIN_THIN_TESTS_PER_RAY * f64::from(bounds.half_area());
    let is_bundle = has_many_tests(
        groups.iter().map(|group| group.thin.box_area).sum(),
        groups.iter().map(|group| group.bounds).collect(),
    );
    for group in groups {
        group.has_thin_problem = is_bundle || has_many_tests(group.thin.box_area, group.bounds);
    }
}

impl BlasStatistics {
    fn new(leaves: &[TreeBox], ancestors: &[TreeBox], bytes_per_leaf: f64) -> Self {
        let bounds: Bounds = leaves.iter().map(|leaf| leaf.bounds).collect();
        // A node that other objects share may be larger than `bounds`.
        let compute_hit_probability = |tree_box: &TreeBox| {
            let clipped_bounds =
                Some(tree_box.bounds.intersection(bounds)).filter(|bounds| !bounds.is_empty());
            f64::from(
                clipped_bounds.map_or(0.0, Bounds::half_area) / bounds.half_area().max(f32::MIN_POSITIVE),
            )
        };
        Self {
            objects: BTreeSet::new(),
            bounds,
            depth: leaves.iter().map(|leaf| leaf.level).max().unwrap_or(0),
            leaf_count: leaves.len() as u64,
            bytes: (bytes_per_leaf * leaves.len() as f64).round() as u64,
            node_visits: ancestors.iter().map(compute_hit_probability).sum(),
            primitive_tests: leaves.iter().map(compute_hit_probability).sum(),
            thin: ThinPrimitives::default(),
            has_thin_problem: false,
        }
    }
}
