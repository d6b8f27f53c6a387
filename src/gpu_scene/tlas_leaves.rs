//! Chooses the leaves of the TLAS and computes tight bounds for them.
//!
//! A leaf is usually a whole instance. An instance that is much larger than the others, such as a terrain under
//! a forest, would overlap all of them, so it is opened: subtrees of its BLAS become leaves instead (Benthin,
//! Woop, Wald and Áfra, "Improved Two-Level BVHs using Partial Re-Braiding", 2017).

use glam::Affine3A;
use rayon::prelude::*;

use super::BlasPool;
use super::blas::Blas;
use super::cwbvh::Child;
use crate::scene::{Bounds, Scene};

/// A subtree is opened if its box has more than this many times the median area of the instances' boxes.
const MAX_AREA_RATIO: f32 = 64.0;

/// The number of BLAS boxes that one build transforms, which takes about 5 ms.
const TRANSFORM_BUDGET: usize = 1 << 18;

/// Three levels are up to 512 boxes per instance.
const MAX_BOUNDS_DEPTH: u32 = 3;

pub(crate) struct TlasLeaf {
    pub bounds: Bounds,
    pub instance_index: usize,
    /// A node or a leaf of the instance's BLAS.
    pub subtree: Child,
}

/// `local_from_blas` has each instance's transform from its BLAS to the space of the TLAS.
pub(crate) fn select_leaves(
    scene: &Scene,
    blas_pool: &BlasPool,
    local_from_blas: &[Affine3A],
) -> Vec<TlasLeaf> {
    let get_blas = |instance_index: usize| &*blas_pool.blases[scene.instances[instance_index].geometry];
    let build_leaf = |instance_index: usize, child: (Child, Bounds)| {
        let bounds =
            compute_leaf_bounds(scene, get_blas(instance_index), child, local_from_blas[instance_index]);
        TlasLeaf { bounds, instance_index, subtree: child.0 }
    };
    let mut leaves: Vec<TlasLeaf> = (0..scene.instances.len())
        .into_par_iter()
        .filter(|&index| scene.instances[index].is_drawn() && !get_blas(index).primitives.is_empty())
        .map(|index| build_leaf(index, get_blas(index).get_root()))
        .collect();

    let mut areas: Vec<f32> = leaves.iter().map(|leaf| leaf.bounds.half_area()).collect();
    if areas.is_empty() {
        return leaves;
    }
    let max_area = MAX_AREA_RATIO * *areas.select_nth_unstable_by(leaves.len() / 2, f32::total_cmp).1;
    let max_leaf_count = 2 * leaves.len() + 64;
    // Each pass opens one level, so that the limit on the count stops at similar sizes.
    loop {
        let previous_count = leaves.len();
        for index in 0..previous_count {
            let TlasLeaf { bounds, instance_index, subtree: Child::Node(node_index) } = leaves[index] else {
                continue;
            };
            // The subtrees of a BLAS that deforms change when it is rebuilt.
            let can_open = get_blas(instance_index).refit_data.is_none();
            if can_open && bounds.half_area() > max_area && leaves.len() < max_leaf_count {
                let children = get_blas(instance_index).nodes[node_index as usize].iter_children();
                leaves.extend(children.map(|child| build_leaf(instance_index, child)));
                leaves.swap_remove(index);
            }
        }
        if leaves.len() == previous_count {
            return leaves;
        }
    }
}

pub(super) fn compute_leaf_bounds(
    scene: &Scene,
    blas: &Blas,
    subtree: (Child, Bounds),
    local_from_blas: Affine3A,
) -> Bounds {
    let depth = (TRANSFORM_BUDGET / scene.instances.len().max(1)).max(1).ilog(8).min(MAX_BOUNDS_DEPTH);
    transform_subtree(blas, subtree, local_from_blas, depth).padded()
}

impl Blas {
    pub(super) fn get_root(&self) -> (Child, Bounds) {
        (Child::Node(0), self.bounds.union(self.plane_bounds).translated(-self.local_origin))
    }
}

/// The union of the transformed boxes `depth` levels below a subtree. For a rotated instance it is much tighter
/// than the subtree's own transformed box.
fn transform_subtree(
    blas: &Blas,
    (subtree, bounds): (Child, Bounds),
    transform: Affine3A,
    depth: u32,
) -> Bounds {
    match subtree {
        Child::Node(index) if depth > 0 => {
            let children = blas.nodes[index as usize].iter_children();
            children.map(|child| transform_subtree(blas, child, transform, depth - 1)).collect()
        }
        _ => bounds.transformed(transform),
    }
}
