//! Tests of model loading, automatic scene setup and animation.

#[path = "../common/mod.rs"]
mod common;

mod animation;
mod character;
mod clipping;
mod clips;
mod corpus;
mod deformation;
mod export;
mod exporters;
mod exposure;
mod fixtures;
mod format_equivalence;
mod framing;
mod georeferenced;
mod gltf;
mod ktx2;
mod ktx2_writer;
mod lighting;
mod malformed_input;
mod material_extensions;
mod meshes;
mod mtl;
mod obj;
mod object_names;
mod pointers;
mod points_lines;
mod refit;
mod scene_setup;
mod specification;
mod tangents;
mod textures;
mod variants;
mod writers;
