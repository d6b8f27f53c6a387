//! Per-object cost counters, and the rays of a probed pixel.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use super::counters::add_counts;
use super::{Rays, Weights, Work};

/// The work of a frame, with each operation attributed to exactly one key.
#[derive(Clone, Debug, Default)]
pub struct CostAttribution {
    /// The counters of each key that has any work.
    pub counters_by_key: BTreeMap<AttributionKey, CostCounters>,
    /// The shadow rays to each light of the scene, followed by one entry each for ambient occlusion, the
    /// environment and emissive surfaces. `counters_by_key` includes these rays too.
    pub counters_by_light: Vec<CostCounters>,
    /// The cost of all rays after each path's first diffuse or glossy bounce. `counters_by_key` includes it too.
    pub indirect_cost: u64,
}

/// Identifies what work is attributed to. A field is `None` if the work is shared by several of its kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AttributionKey {
    /// An index into the scene's instances.
    pub instance: Option<usize>,
    /// An index into the scene's objects.
    pub object: Option<usize>,
    /// An index into the scene's materials.
    pub material: Option<usize>,
}

/// The counts attributed to one key.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
pub struct CostCounters {
    /// Traversal work inside the key's geometry, by any ray.
    pub work: Work,
    /// Primary, reflected and refracted rays whose first hit is here. Misses count toward the default key.
    pub ray_hit_count: u64,
    /// Shadow rays that start on the key's surfaces.
    pub shadow_ray_count: u64,
    /// The total cost of the rays that start on the key's surfaces.
    pub secondary_ray_cost: u64,
}

/// One ray of a probed pixel.
#[derive(Clone, Copy, Debug)]
pub struct ProbedRay {
    /// How the ray was spawned.
    pub kind: RayKind,
    /// The index of the ray whose hit spawned this one.
    pub parent: Option<usize>,
    /// In world space. A continued ray keeps its parent's origin.
    pub origin: Vec3,
    /// In world space.
    pub direction: Vec3,
    /// The distance from `origin` to the hit or light; infinite for a miss.
    pub length: f32,
    /// The recursion depth; 1 for a primary ray.
    pub depth: u32,
    /// The path throughput. A shadow ray has its parent's.
    pub throughput: Vec3,
    /// What the ray hit, or what occluded a shadow ray.
    pub hit: Option<AttributionKey>,
    /// In the frame's metric. The costs of a pixel's rays sum to the pixel's cost.
    pub cost: u32,
}

/// A visit of a probed ray to a BVH node, as the kernel records it.
#[derive(Clone, Copy, Debug)]
pub struct NodeVisit {
    /// An index into [`Frame::probed_rays`](super::Frame::probed_rays).
    pub ray: usize,
    /// An index into the kernel's nodes: those of each BLAS, followed by those of the TLAS.
    pub node: u32,
    /// An index into the scene's instances; `None` for a node of the TLAS.
    pub instance: Option<usize>,
}

/// How a ray was spawned.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RayKind {
    /// A primary ray.
    Camera,
    /// A specular reflection.
    Reflected,
    /// A specular transmission.
    Refracted,
    /// A diffuse or glossy reflection or transmission of the path integrator.
    Scattered,
    /// The continuation of a ray through an alpha-tested or blended surface.
    Continued,
    /// A shadow or ambient occlusion ray.
    Shadow {
        /// An index into [`CostAttribution::counters_by_light`], which for a lamp is its index in the scene; `None`
        /// for ambient occlusion.
        light_index: Option<usize>,
        /// The fraction of the light that reaches the ray's origin, per channel.
        transmittance: Vec3,
    },
}

impl CostCounters {
    /// Returns the self cost. The self costs of all keys sum to the frame's cost.
    pub fn compute_cost(&self, weights: &Weights) -> u64 {
        weights.compute_cost(
            &Rays { primary: self.ray_hit_count, shadow: self.shadow_ray_count, ..Rays::default() },
            &self.work,
        )
    }
}

impl AddAssign for CostCounters {
    fn add_assign(&mut self, other: Self) {
        add_counts(self, &other);
    }
}

impl CostAttribution {
    pub(crate) fn merge(&mut self, other: &Self) {
        self.indirect_cost += other.indirect_cost;
        for (key, counters) in &other.counters_by_key {
            *self.counters_by_key.entry(*key).or_default() += *counters;
        }
        self.counters_by_light
            .resize(other.counters_by_light.len().max(self.counters_by_light.len()), CostCounters::default());
        self.counters_by_light
            .iter_mut()
            .zip(&other.counters_by_light)
            .for_each(|(sum, counters)| *sum += *counters);
    }
}

impl AttributionKey {
    /// The key for the surfaces of `material` in a scene's grid.
    pub(crate) fn from_grid_material(material: usize) -> Self {
        Self { instance: None, object: Some(0), material: Some(material) }
    }
}
