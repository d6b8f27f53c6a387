//! How much the boxes of the instances overlap in the TLAS, and the piles that they form.

use std::collections::BTreeMap;

use rayon::prelude::*;

use crate::gpu_scene::{Child, PackedBvh};
use crate::scene::Bounds;

/// The number of box pairs that one scene may test. Beyond its part of them, an instance's overlap is a lower bound.
const PAIR_BUDGET: usize = 1 << 22;
const MIN_PAIRS_PER_INSTANCE: usize = 32;
/// Two instances with this overlap are in the same pile, if each has the second value in total.
const MIN_PAIR_OVERLAP: f32 = 0.05;
const MIN_MEMBER_OVERLAP: f32 = 0.5;
/// A trunk and its foliage are no pile, and neither are neighbors in a forest.
const MIN_PILE_INSTANCE_COUNT: usize = 4;
const MIN_PILE_MEAN_OVERLAP: f32 = 1.5;

pub(super) struct InstanceOverlaps {
    /// For each instance, the sum of [`compute_overlap`] with all others.
    pub overlaps: Vec<f32>,
    /// Each is a set of instances, in ascending order, that overlap each other much.
    pub piles: Vec<Vec<usize>>,
}

impl InstanceOverlaps {
    pub(super) fn new(bvh: &PackedBvh) -> Self {
        let mut boxes = vec![Bounds::EMPTY; bvh.scene.instances.len()];
        let Some(tlas) = bvh.get_tlas() else {
            return Self { overlaps: vec![0.0; boxes.len()], piles: Vec::new() };
        };
        tlas.decode_boxes(|leaf, leaf_box| {
            let bounds = &mut boxes[bvh.get_leaf_instance(leaf)];
            *bounds = bounds.union(leaf_box.bounds);
        });
        // Decoded once, because each node is read by many queries.
        let nodes =
            Vec::from_iter((0..tlas.node_count() as u32).map(|node| tlas.iter_children(node).collect()));
        let max_count = (PAIR_BUDGET / boxes.len().max(1)).max(MIN_PAIRS_PER_INSTANCE);
        let measure_instance = |(instance, &bounds): (usize, &Bounds)| {
            let mut neighbors = find_intersecting_instances(bvh, &nodes, bounds, max_count);
            neighbors.retain(|&neighbor| neighbor != instance);
            let overlap =
                neighbors.iter().fold(0.0, |sum, &other| sum + compute_overlap(bounds, boxes[other]));
            neighbors.retain(|&neighbor| compute_overlap(bounds, boxes[neighbor]) >= MIN_PAIR_OVERLAP);
            (overlap, neighbors)
        };
        let (overlaps, neighbors): (Vec<f32>, Vec<_>) =
            boxes.par_iter().enumerate().map(measure_instance).unzip();
        Self { piles: find_piles(&overlaps, &neighbors), overlaps }
    }
}

/// The volume of the intersection, as a fraction of the larger box. A small object in a room thus has none.
fn compute_overlap(left: Bounds, right: Bounds) -> f32 {
    let compute_volume = |bounds: Bounds| bounds.size().max(glam::Vec3::ZERO).as_dvec3().element_product();
    let larger_volume = compute_volume(left).max(compute_volume(right)).max(f64::MIN_POSITIVE);
    (compute_volume(left.intersection(right)) / larger_volume) as f32
}

fn find_intersecting_instances(
    bvh: &PackedBvh,
    nodes: &[Vec<(Child, Bounds)>],
    bounds: Bounds,
    max_count: usize,
) -> Vec<usize> {
    let (mut instances, mut stack) = (Vec::new(), vec![0]);
    while let Some(node) = stack.pop().filter(|_| instances.len() < max_count) {
        for &(child, child_bounds) in &nodes[node as usize] {
            match child {
                _ if child_bounds.intersection(bounds).is_empty() => {}
                Child::Node(index) => stack.push(index),
                Child::Leaf(index) => instances.push(bvh.get_leaf_instance(index)),
            }
        }
    }
    instances.sort_unstable();
    instances.dedup();
    instances
}

/// Finds the connected components of the overlapping instances, by union-find.
fn find_piles(overlaps: &[f32], neighbors: &[Vec<usize>]) -> Vec<Vec<usize>> {
    fn find_root(parents: &mut [usize], mut index: usize) -> usize {
        while parents[index] != index {
            parents[index] = parents[parents[index]];
            index = parents[index];
        }
        index
    }
    let is_member = |instance: &usize| overlaps[*instance] >= MIN_MEMBER_OVERLAP;
    let mut parents = Vec::from_iter(0..overlaps.len());
    for instance in (0..overlaps.len()).filter(is_member) {
        for neighbor in neighbors[instance].iter().copied().filter(is_member) {
            let [root, other_root] = [instance, neighbor].map(|index| find_root(&mut parents, index));
            parents[root] = other_root;
        }
    }
    let mut components: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for instance in (0..overlaps.len()).filter(is_member) {
        components.entry(find_root(&mut parents, instance)).or_default().push(instance);
    }
    let is_pile = |instances: &Vec<usize>| {
        let overlap_sum: f32 = instances.iter().map(|&instance| overlaps[instance]).sum();
        instances.len() >= MIN_PILE_INSTANCE_COUNT
            && overlap_sum >= MIN_PILE_MEAN_OVERLAP * instances.len() as f32
    };
    components.into_values().filter(is_pile).collect()
}
