//! The ray tracer, on the GPU kernel and the reference renderer.

#[path = "../common/mod.rs"]
mod common;

mod acceleration;
mod alpha;
mod background;
mod blinn_phong;
mod corpus;
mod counters;
mod debug_views;
mod denoise;
mod depth;
mod devices;
mod doom;
mod environment;
mod fixtures;
mod fog;
mod geometry;
mod gpu_vs_reference;
mod lens;
mod linear;
mod materials;
mod media;
mod min_filter;
mod path;
mod points_lines;
mod random;
mod shadow_catcher;
mod solid_textures;
mod solids;
mod validation;
mod world_lighting;
