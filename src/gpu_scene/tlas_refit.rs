//! Updates the TLAS of a scene that deforms, so that the static instances around a character are not sorted again.

use std::sync::Arc;

use super::refit::{TreeQuality, refit_nodes};
use super::tlas::{compute_local_from_blas, compute_local_origin};
use super::tlas_leaves::compute_leaf_bounds;
use super::{BlasPool, CwbvhNode, GpuScene, Tlas};
use crate::scene::{Bounds, Scene};

#[derive(Clone)]
pub(super) struct TlasRefitData {
    /// Unlike in `Tlas::nodes`, indices start at 0.
    nodes: Vec<CwbvhNode>,
    leaf_bounds: Vec<Bounds>,
    initial_quality: TreeQuality,
}

impl TlasRefitData {
    pub(super) fn new(mut nodes: Vec<CwbvhNode>, leaf_bounds: Vec<Bounds>) -> Self {
        Self { initial_quality: refit_nodes(&mut nodes, &leaf_bounds), nodes, leaf_bounds }
    }
}

impl Tlas {
    /// Returns `None` if the TLAS must be rebuilt: its set of leaves would differ, an opened instance has moved,
    /// or the tree has degraded.
    pub(super) fn refit_nodes(previous: &GpuScene, scene: &Scene, blas_pool: &BlasPool) -> Option<Arc<Self>> {
        previous.tlas.refit_data.as_ref()?;
        let is_changed = find_changed_instances(previous, scene, blas_pool)?;
        if compute_local_origin(scene, blas_pool) != previous.tlas.local_origin {
            return None;
        }
        let mut tlas = Self::clone(&previous.tlas);
        let refit_data = tlas.refit_data.as_mut()?;
        let (instances, leaves) = tlas.instances.split_at_mut(scene.instances.len());
        let leaves = leaves.iter_mut().zip(&mut refit_data.leaf_bounds);
        for (leaf, bounds) in leaves.filter(|(leaf, _)| is_changed[leaf.scene_index as usize]) {
            let index = leaf.scene_index as usize;
            let instance = &scene.instances[index];
            if leaf.subtree != blas_pool.root_index(instance.geometry) {
                return None;
            }
            let blas = &blas_pool.blases[instance.geometry];
            let transform = compute_local_from_blas(instance, blas, tlas.local_origin);
            (instances[index], *leaf) =
                (instances[index].with_transform(transform), leaf.with_transform(transform));
            *bounds = compute_leaf_bounds(scene, blas, blas.get_root(), transform.as_affine3a());
        }
        if refit_nodes(&mut refit_data.nodes, &refit_data.leaf_bounds)
            .has_degraded_from(refit_data.initial_quality)
        {
            return None;
        }
        for (node, refitted) in tlas.nodes.iter_mut().zip(&refit_data.nodes) {
            *node = refitted.with_offsets(tlas.root, scene.instances.len() as u32);
        }
        Some(Arc::new(tlas))
    }
}

/// Returns whether each instance has moved or deformed, or `None` if anything else about the instances differs.
fn find_changed_instances(previous: &GpuScene, scene: &Scene, blas_pool: &BlasPool) -> Option<Vec<bool>> {
    if !Arc::ptr_eq(&previous.blas_pool.layout, &blas_pool.layout)
        || previous.scene.instances.len() != scene.instances.len()
        || scene.grid.is_some()
        || previous.scene.grid.is_some()
    {
        return None;
    }
    let instances = previous.scene.instances.iter().zip(&scene.instances);
    let changes = instances.map(|(old, new)| {
        let (old_blas, blas) = (&previous.blas_pool.blases[old.geometry], &blas_pool.blases[new.geometry]);
        if old.object != new.object {
            return None;
        }
        if old.world_from_object == new.world_from_object && Arc::ptr_eq(old_blas, blas) {
            return (old.geometry == new.geometry).then_some(false);
        }
        let has_same_leaves = old.geometry == new.geometry
            && old.is_drawn() == new.is_drawn()
            && old_blas.primitives.is_empty() == blas.primitives.is_empty()
            && old_blas.attribution_keys.len() == blas.attribution_keys.len();
        has_same_leaves.then_some(true)
    });
    changes.collect()
}
