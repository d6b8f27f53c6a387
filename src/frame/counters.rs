//! Ray and traversal counters, and the cost metrics computed from them.

use std::ops::AddAssign;

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use crate::gpu_layout::shared_struct;

/// Ray counts, which are independent of the device and the transparency mode.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Pod, Zeroable)]
pub struct Rays {
    /// Rays from the camera.
    pub primary: u64,
    /// Primary rays that hit a surface.
    pub primary_hits: u64,
    /// Reflected rays, including those that a path scatters.
    pub reflection: u64,
    /// Refracted rays.
    pub refraction: u64,
    /// Total internal reflections.
    pub total_internal: u64,
    /// Shadow rays, including ambient occlusion rays.
    pub shadow: u64,
    /// Shadow rays that were fully occluded.
    pub shadow_blocked: u64,
}

/// Counts of traversal operations.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Pod, Zeroable)]
pub struct Work {
    /// BVH nodes visited.
    pub node_visits: u64,
    /// Ray-primitive intersection tests.
    pub primitive_tests: u64,
    /// Texture samples for alpha.
    pub alpha_lookups: u64,
    /// Surfaces that a ray continued through.
    pub continued: u64,
    /// Maze cells traversed.
    pub grid_steps: u64,
}

/// The quantity that a heatmap or a cost report measures.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Metric {
    /// All work, weighted by its time
    #[default]
    Total,
    /// BVH node visits
    Nodes,
    /// Ray-primitive intersection tests
    Primitives,
    /// Alpha texture lookups
    Alpha,
    /// Surfaces that a ray continued through
    Continued,
    /// Shadow rays
    Shadow,
    /// Maximum ray depth
    Depth,
    /// Maze cells traversed
    Steps,
    /// The part of the total that path tracing spends after a path's first diffuse or glossy bounce
    Indirect,
    /// The percentage of idle lanes in the node tests of each group of 8x4 pixels
    Divergence,
}

shared_struct! {
    /// The cost of each counted operation in a metric.
    #[derive(Serialize, Deserialize)]
    pub struct Weights {
        /// Per BVH node visited.
        node_visit: u32,
        /// Per ray-primitive intersection test.
        primitive_test: u32,
        /// Per alpha texture lookup.
        alpha_lookup: u32,
        /// Per surface that a ray continues through.
        continued: u32,
        /// Per maze cell traversed.
        grid_step: u32,
        /// Per primary, reflected or refracted ray, including the shading of its hit.
        ray: u32,
        /// Per shadow ray, excluding its traversal.
        shadow_ray: u32,
        /// Per level of a sample's maximum ray depth.
        depth: u32,
    }
}

impl Metric {
    /// The weights that define this metric.
    pub fn weights(self) -> Weights {
        let zero_weights = Weights::default();
        match self {
            // Chosen with the frame times of `benches/weights.rs`.
            Self::Total | Self::Indirect => Weights {
                node_visit: 6,
                primitive_test: 3,
                alpha_lookup: 64,
                continued: 4,
                grid_step: 2,
                ray: 10,
                shadow_ray: 1,
                depth: 0,
            },
            Self::Nodes => Weights { node_visit: 1, ..zero_weights },
            Self::Primitives => Weights { primitive_test: 1, ..zero_weights },
            Self::Alpha => Weights { alpha_lookup: 1, ..zero_weights },
            Self::Continued => Weights { continued: 1, ..zero_weights },
            Self::Shadow => Weights { shadow_ray: 1, ..zero_weights },
            Self::Depth => Weights { depth: 1, ..zero_weights },
            Self::Steps => Weights { grid_step: 1, ..zero_weights },
            Self::Divergence => zero_weights,
        }
    }

    /// Whether the metric can be summed over pixels and attributed to objects.
    pub(crate) fn is_additive(self) -> bool {
        !matches!(self, Self::Depth | Self::Divergence)
    }
}

impl Weights {
    /// Returns the weighted sum of `rays` and `work`. It excludes the depth term, which is not additive.
    #[inline]
    pub fn compute_cost(&self, rays: &Rays, work: &Work) -> u64 {
        let terms = [
            (self.node_visit, work.node_visits),
            (self.primitive_test, work.primitive_tests),
            (self.alpha_lookup, work.alpha_lookups),
            (self.continued, work.continued),
            (self.grid_step, work.grid_steps),
            (self.ray, rays.primary + rays.reflection + rays.refraction),
            (self.shadow_ray, rays.shadow),
        ];
        // Counts can come from a baseline file.
        terms
            .into_iter()
            .map(|(weight, count)| count.saturating_mul(weight.into()))
            .fold(0, u64::saturating_add)
    }

    /// Returns the cost of one sample whose deepest ray has depth `max_depth`, as the kernels compute it.
    #[inline]
    pub(crate) fn compute_sample_cost(&self, rays: &Rays, work: &Work, max_depth: u32) -> u32 {
        self.compute_cost(rays, work) as u32 + self.depth * max_depth
    }
}

impl Rays {
    /// The number of primary, reflected, refracted and shadow rays.
    pub fn total_count(&self) -> u64 {
        self.primary + self.reflection + self.refraction + self.shadow
    }
}

impl AddAssign for Rays {
    fn add_assign(&mut self, other: Self) {
        add_counts(self, &other);
    }
}

impl AddAssign for Work {
    fn add_assign(&mut self, other: Self) {
        add_counts(self, &other);
    }
}

pub(super) fn add_counts<Counts: Pod>(sums: &mut Counts, other: &Counts) {
    let sums: &mut [u64] = bytemuck::cast_slice_mut(std::slice::from_mut(sums));
    for (sum, count) in sums.iter_mut().zip(bytemuck::cast_slice::<_, u64>(std::slice::from_ref(other))) {
        *sum += count;
    }
}
