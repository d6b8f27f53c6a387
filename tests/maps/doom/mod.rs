//! Doom maps.

mod fixtures;
mod freedoom;
mod graphics;
mod iwad;
mod lighting;
mod malformed_input;
mod map_formats;
mod node_builder;
mod play;
mod scene_fixtures;
mod screenshots;
mod surfaces;
mod watertightness;
