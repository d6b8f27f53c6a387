//! Maze rendering: the raycaster, the ray tracer's grid shape, and the built-in textures.

#[path = "../common/mod.rs"]
mod common;

mod counters;
mod fixtures;
mod geometry;
mod gpu_vs_reference;
mod lighting;
mod shading;
mod textures;
mod traced;
