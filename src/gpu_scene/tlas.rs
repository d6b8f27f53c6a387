//! The top-level acceleration structure: a BVH over the instances.

use std::sync::Arc;

use glam::{Affine3A, DAffine3, Mat4, Vec3, Vec4};

use super::blas::Blas;
use super::constants::{NONE, TLAS_LEAF_IS_PRIMITIVE};
use super::cwbvh::{Child, Cwbvh};
use super::tlas_leaves::select_leaves;
use super::tlas_refit::TlasRefitData;
use super::{BlasPool, CwbvhNode};
use crate::frame::AttributionKey;
use crate::geometry::bvh_builder::BuildQuality;
use crate::gpu_layout::shared_struct;
use crate::scene::{self, Bounds, Scene};

shared_struct! {
    pub(crate) struct Instance {
        object_from_world: [Vec4; 3],
        subtree: u32,
        first_counter_slot: u32,
        scene_index: u32,
        object: u32,
    }
}

#[derive(Clone)]
pub(crate) struct Tlas {
    /// Stored after the BLAS nodes. Empty if the scene has one instance with the identity transform.
    pub nodes: Vec<CwbvhNode>,
    pub depth: u32,
    /// One for each of the scene's instances, then one for each leaf.
    pub instances: Vec<Instance>,
    pub root: u32,
    /// The kernel's positions are relative to this point.
    pub local_origin: Vec3,
    /// The counter slots of all instances, and slot 0 for shared work.
    pub counter_slot_count: u32,
    /// Set if the scene has a geometry that deforms.
    pub(super) refit_data: Option<TlasRefitData>,
}

impl Instance {
    pub(super) fn with_transform(self, local_from_blas: DAffine3) -> Self {
        let matrix = Mat4::from(local_from_blas.inverse().as_affine3a());
        Self { object_from_world: [0, 1, 2].map(|row| matrix.row(row)), ..self }
    }
}

pub(super) fn compute_local_from_blas(
    instance: &scene::Instance,
    blas: &Blas,
    local_origin: Vec3,
) -> DAffine3 {
    DAffine3::from_translation(-local_origin.as_dvec3())
        * instance.world_from_object.as_daffine3()
        * DAffine3::from_translation(blas.local_origin.as_dvec3())
}

pub(super) fn compute_local_origin(scene: &Scene, blas_pool: &BlasPool) -> Vec3 {
    if let Some(grid) = &scene.grid {
        return grid.local_origin();
    }
    let mut bounds = Bounds::EMPTY;
    for instance in scene.instances.iter().filter(|instance| instance.is_drawn()) {
        bounds =
            bounds.union(blas_pool.blases[instance.geometry].bounds.transformed(instance.world_from_object));
        // Once the box contains the origin, further instances cannot change the result.
        if !bounds.is_empty() && bounds.local_origin() == Vec3::ZERO {
            break;
        }
    }
    bounds.local_origin()
}

impl Tlas {
    pub(crate) fn new(scene: &Scene, blas_pool: &BlasPool) -> Arc<Self> {
        let local_origin = compute_local_origin(scene, blas_pool);
        let mut counter_slot_count = 1 + Self::iter_grid_attribution_keys(scene).count() as u32;
        let mut local_from_blas = Vec::with_capacity(scene.instances.len());
        let instances = scene.instances.iter().zip(0..).map(|(instance, scene_index)| {
            let blas = &blas_pool.blases[instance.geometry];
            let transform = compute_local_from_blas(instance, blas, local_origin);
            local_from_blas.push(transform.as_affine3a());
            let first_counter_slot = counter_slot_count;
            counter_slot_count = counter_slot_count.saturating_add(blas.attribution_keys.len() as u32);
            let object = instance.object.map_or(NONE, |object| object as u32);
            Instance { first_counter_slot, scene_index, object, ..Instance::default() }
                .with_transform(transform)
        });
        let instances = instances.collect();
        let mut tlas = Self {
            nodes: Vec::new(),
            depth: 0,
            root: 0,
            instances,
            local_origin,
            counter_slot_count,
            refit_data: None,
        };
        match &scene.instances[..] {
            // An instance that moves keeps its TLAS in every pose, so that the kernel stays the same.
            [instance]
                if instance.world_from_object == Affine3A::IDENTITY && !scene.animation.moves_instances() =>
            {
                tlas.root = blas_pool.root_index(instance.geometry);
            }
            _ => tlas.build_bvh(scene, blas_pool, &local_from_blas),
        }
        Arc::new(tlas)
    }

    fn build_bvh(&mut self, scene: &Scene, blas_pool: &BlasPool, local_from_blas: &[Affine3A]) {
        let leaves = select_leaves(scene, blas_pool, local_from_blas);
        let bvh = Cwbvh::separate_unbounded(
            leaves.iter().map(|leaf| leaf.bounds),
            BuildQuality::from_leaf_count(leaves.len()),
        );
        for leaf in bvh.leaf_indices.iter().map(|&index| &leaves[index as usize]) {
            let geometry = scene.instances[leaf.instance_index].geometry;
            let subtree = match leaf.subtree {
                Child::Node(index) => blas_pool.root_index(geometry) + index,
                Child::Leaf(index) => {
                    (blas_pool.first_primitive_index(geometry) + index) | TLAS_LEAF_IS_PRIMITIVE
                }
            };
            self.instances.push(Instance { subtree, ..self.instances[leaf.instance_index] });
        }
        self.root = blas_pool.root_index(scene.geometries.len());
        self.nodes =
            bvh.nodes.iter().map(|node| node.with_offsets(self.root, scene.instances.len() as u32)).collect();
        self.depth = bvh.depth;
        if !leaves.is_empty() && blas_pool.blases.iter().any(|blas| blas.refit_data.is_some()) {
            let leaf_bounds = bvh.leaf_indices.iter().map(|&index| leaves[index as usize].bounds).collect();
            self.refit_data = Some(TlasRefitData::new(bvh.nodes, leaf_bounds));
        }
    }

    /// The key of each counter slot, in order.
    pub(crate) fn iter_attribution_keys<'a>(
        scene: &'a Scene,
        blas_pool: &'a BlasPool,
    ) -> impl Iterator<Item = AttributionKey> + 'a {
        let instance_keys = scene.instances.iter().enumerate().flat_map(move |(index, instance)| {
            let keys = blas_pool.blases[instance.geometry].attribution_keys.iter();
            keys.map(move |key| AttributionKey {
                instance: Some(index),
                object: instance.object.or(key.object),
                ..*key
            })
        });
        std::iter::once(AttributionKey::default())
            .chain(Self::iter_grid_attribution_keys(scene))
            .chain(instance_keys)
    }

    /// A grid has one counter slot per material.
    fn iter_grid_attribution_keys(scene: &Scene) -> impl Iterator<Item = AttributionKey> {
        let material_count = scene.grid.as_ref().map_or(0, |_| scene.materials.len());
        (0..material_count).map(AttributionKey::from_grid_material)
    }
}
