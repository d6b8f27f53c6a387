//! The reference renderer: renders the same images as the kernels on the CPU, directly from a scene or a
//! maze.
//!
//! This is the only intentional second implementation. It shares no packing with the kernels, so it can
//! detect their bugs. Functions are named after their counterparts in `shaders/`.

pub(crate) mod environment;
pub(crate) mod raycast;
pub(crate) mod raytrace;
pub(crate) mod texture;
