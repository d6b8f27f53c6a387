//! Geometric algorithms and constants that the kernels' host code and the reference renderer share.

pub(crate) mod bsdf_constants;
pub(crate) mod bvh_builder;
pub(crate) mod constants;
pub(crate) mod convex_polygon;
mod emitter_tree;
pub(crate) mod emitters;
mod environment_distribution;
pub(crate) mod grid_traversal;
mod hit_order;
mod light_culling;
mod light_grid;
mod light_tree;
mod volumes;

pub(crate) use emitter_tree::{EmitterChild, EmitterCluster, EmitterNode, EmitterTree};
pub(crate) use environment_distribution::{EnvironmentDistribution, compute_cell_row_angles};
pub(crate) use hit_order::{OpacityClass, compute_hit_priority};
pub(crate) use light_culling::LightCullingGrid;
pub(crate) use light_grid::LightGrid;
pub(crate) use light_tree::{LightNode, build_light_tree};
pub(crate) use volumes::{MAX_NESTED_MEDIA, VolumeParts};
