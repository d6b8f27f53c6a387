//! Statistics of the BVH that the kernels traverse, which explain why an object causes node visits.

mod blas_statistics;
mod overlap;
mod rows;
mod text;
mod visited_nodes;

use std::collections::BTreeSet;

use serde::Serialize;

use super::{MeasureError, Meter};
use crate::frame::Settings;
use crate::gpu_scene::PackedBvh;
use crate::optimize::ThinPrimitives;
use crate::render::Subject;
use overlap::InstanceOverlaps;
pub(super) use rows::find_common_name;
pub(crate) use visited_nodes::decode_node_visits;
pub use visited_nodes::{TreeKind, VisitedNode};

/// The BVH of a scene, by object. It does not depend on the view. `Display` formats it as `rayscope cost` does.
#[derive(Clone, Debug, Serialize)]
pub struct BvhReport {
    /// The number of node levels of the TLAS; 0 if the scene's only instance needs none.
    pub tlas_depth: u32,
    /// The number of node levels of the deepest BLAS.
    pub blas_depth: u32,
    /// The nodes of the TLAS and of every BLAS that has an instance.
    pub node_count: u64,
    /// The size of those nodes, of their primitives and of the instance records.
    pub memory_bytes: u64,
    /// The rows that have a problem, and then the others, each by descending `sah_cost * (1 + overlap)`.
    pub objects: Vec<BvhRow>,
    /// Sets of instances that overlap each other, as indices into the scene's instances.
    #[serde(skip)]
    pub(crate) piles: Vec<Vec<usize>>,
}

/// An object and its duplicates. Its instances in piles have a row of their own.
#[derive(Clone, Debug, Serialize)]
pub struct BvhRow {
    /// The name in the scene.
    pub name: String,
    /// The line of the scene file that defines it.
    pub line: Option<usize>,
    /// The number of instances that contain it.
    pub instance_count: usize,
    /// The number of BLAS nodes on the longest path to one of its leaves.
    pub depth: u32,
    /// Its BLAS leaves, however often they are instanced.
    pub leaf_count: u64,
    /// Its part of the nodes and primitives of its BLASes.
    pub memory_bytes: u64,
    /// The surface area heuristic: `sah_node_visits` and `sah_primitive_tests`, weighted as in the total cost.
    pub sah_cost: f64,
    /// The BLAS node visits that are expected of a random ray through its box, if the ray hits nothing.
    pub sah_node_visits: f64,
    /// The primitive tests that are expected of that ray.
    pub sah_primitive_tests: f64,
    /// The mean number of other instances whose boxes cover a point of an instance's box. A larger box counts in
    /// proportion to the ratio of their volumes.
    pub overlap: f64,
    /// The triangles, cones and cylinders whose boxes have at least 16 times their area.
    pub thin_primitive_count: u64,
    /// What makes its traversal expensive, if it has a known fix.
    pub problem: Option<BvhProblem>,
    /// Indices into the scene's objects.
    #[serde(skip)]
    pub(crate) object_indices: BTreeSet<usize>,
    /// Indices into the scene's instances.
    #[serde(skip)]
    pub(crate) instance_indices: BTreeSet<usize>,
    #[serde(skip)]
    pub(crate) thin: ThinPrimitives,
}

/// A cause of unnecessary traversal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum BvhProblem {
    /// Long thin primitives, whose boxes are mostly empty.
    ThinPrimitives,
    /// Instances whose boxes overlap, so that a ray traverses the BLAS of each.
    OverlappingInstances,
}

impl BvhReport {
    /// Reads the BVH that a frame with `settings` traverses. A maze has none, and neither has the CPU reference.
    pub fn measure(
        meter: &mut Meter,
        subject: &Subject,
        settings: &Settings,
    ) -> Result<Option<Self>, MeasureError> {
        Ok(meter.renderer.get_packed_bvh(subject, settings)?.as_ref().map(Self::new))
    }

    pub(crate) fn new(bvh: &PackedBvh) -> Self {
        let overlaps = InstanceOverlaps::new(bvh);
        let geometries: BTreeSet<usize> =
            bvh.scene.instances.iter().map(|instance| instance.geometry).collect();
        let blases = geometries.iter().map(|&geometry| bvh.get_blas(geometry));
        let blas_bytes: u64 = geometries.iter().map(|&geometry| bvh.count_blas_bytes(geometry)).sum();
        Self {
            tlas_depth: bvh.get_tlas().map_or(0, |tlas| tlas.depth),
            blas_depth: blases.clone().map(|blas| blas.depth).max().unwrap_or(0),
            node_count: blases.chain(bvh.get_tlas()).map(|tree| tree.node_count() as u64).sum(),
            memory_bytes: blas_bytes + bvh.count_tlas_bytes(),
            objects: rows::build_rows(bvh, &overlaps),
            piles: overlaps.piles,
        }
    }
}
