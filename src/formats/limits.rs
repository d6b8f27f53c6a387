//! The limits on input size. Each is above the size of real files, and is checked as early as possible.

use rayon::prelude::*;

use super::{Diagnostic, SourceText};
use crate::scene::Solid;

/// An upper bound on one quantity in the input.
#[derive(Clone, Copy, Debug)]
pub struct Limit {
    /// The counted quantity as a plural noun phrase, such as `bytes in a file`.
    pub description: &'static str,
    /// The largest accepted count.
    pub max: u64,
}

macro_rules! limits {
    ($($name:ident: $max:expr, $description:literal;)*) => {
        $(#[doc = concat!("The maximum number of ", $description, ".")] pub const $name: Limit = Limit { description: $description, max: $max };)*
        /// Every limit, in the order of the table in the manual.
        pub const ALL: &[Limit] = &[$($name),*];
    };
}

limits! {
    FILE_BYTES: 1 << 30, "bytes in a file";
    DECOMPRESSED_BYTES: 1 << 30, "bytes of decompressed data";
    IMAGE_SIDE: 16_384, "pixels of image width or height";
    IMAGE_PIXELS: 1 << 27, "pixels in an image";
    ANIMATION_FRAMES: 10_000, "frames in an animated image";
    ANIMATION_PIXELS: 1 << 29, "pixels in all frames of an animated image";
    TRIANGLES: 30_000_000, "distinct triangles and other shapes";
    PARTS: 16_000_000, "distinct meshes and other shapes";
    VERTICES: 90_000_000, "vertices in a PLY file";
    UNBACKED_ACCESSOR_ELEMENTS: 4_000_000, "elements in a glTF accessor that has no buffer view";
    MODEL_BYTES: 1 << 31, "bytes in a model's buffers";
    TEXELS: 1 << 28, "texels in a file's textures";
    DISTANCE: 1_000_000_000_000, "units from the origin to a model's bounds";
    INSTANCES: 1_000_000, "instances";
    NODES: 1_000_000, "nodes";
    ANIMATED_VALUES: 10_000_000, "animated numbers in a model's clips";
    DEFORMERS: 4_000_000, "skin joints and morph targets, summed over meshes";
    DEFORMATION_VALUES: 100_000_000, "morph target offsets and joint weights";
    EXPORTED_VALUES: 200_000_000, "vertex attribute values in an export";
    MATERIALS: 100_000, "materials";
    VARIANTS: 4096, "material variants";
    MATERIAL_LIBRARIES: 1024, "material libraries";
    JSON_OBJECTS: 5_000_000, "JSON objects and arrays";
    LIGHTS: 4096, "lights";
    SAMPLES: 65_536, "samples per pixel";
    COMMENT_NESTING: 256, "nested comments";
    INCLUDE_NESTING: 32, "nested includes";
    INCLUDES: 10_000, "includes";
    INCLUDED_BYTES: 1 << 26, "bytes of included text";
    LOOP_ITERATIONS: 2_000_000, "loop iterations";
    WHILE_ITERATIONS: 250_000, "iterations of one While loop";
    EVALUATED_BYTES: 1 << 28, "bytes of text evaluated by loops, conditions and groups";
    BLOCK_NESTING: 128, "nested blocks and groups";
    PUSH_NESTING: 4096, "transforms saved by Push";
    EXPRESSION_NESTING: 128, "nested operations in an expression";
    VARIABLES: 65_536, "variables";
    GROUP_PARAMETERS: 64, "parameters of a group";
    GROUP_BUILDS: 100_000, "placements of groups with distinct values";
    EMBEDDED_SCENE_BYTES: 1 << 27, "bytes in an embedded scene";
    EMBEDDED_VIEW_BYTES: 1 << 20, "bytes of view options in an embedded scene";
    LANDSCAPE_FEATURES: 512, "landscape commands (Ground, Hill, Soil, Water, Clearing, Tree, Rock)";
    POLYGON_VERTICES: 16_384, "vertices in a polygon";
    SOLID_OPERANDS: Solid::MAX_OPERAND_COUNT as u64, "operands in a solid";
    SOLID_OPERAND_PAIRS: 1 << 24, "pairs of a surface and an operand, summed over solids";
    NODE_NESTING: 1024, "nested nodes";
    MAZE_SIDE: 16_384, "cells of maze width or height";
    MAZE_CELLS: 64_000_000, "cells in a maze";
    MAZE_LINES: 200_000, "lines in a maze file";
    MAZE_TILES: 65_536, "tile types in a maze";
    MAZE_TEXTURES: 16_384, "textures in a maze";
    WAD_LUMPS: 1 << 18, "lumps, texture definitions or animation frames in a WAD";
    MAP_RECORDS: 1 << 20, "records of one kind in a Doom map";
    MAP_TEXELS: 1 << 27, "texels allocated or drawn for a Doom map's images";
    NODE_BUILDER_TESTS: 1 << 28, "partition tests to build a Doom map's BSP";
}

/// The maximum magnitude of a coordinate or radius in a World or NFF file. Its cube still fits in an `f32`.
pub const MAX_LENGTH: f32 = DISTANCE.max as f32;
/// Parsing stops after this many errors, and warnings beyond this count are dropped.
pub const MAX_REPORTED_ERRORS: usize = 200;

impl Limit {
    #[inline]
    pub(crate) fn check(self, count: impl TryInto<u64>) -> Result<(), Diagnostic> {
        let count = count.try_into().unwrap_or(u64::MAX);
        if count <= self.max { Ok(()) } else { Err(self.build_exceeded_error(count)) }
    }

    #[cold]
    fn build_exceeded_error(self, count: u64) -> Diagnostic {
        Diagnostic::error(format!("{count} {} exceed the limit of {}", self.description, self.max))
    }
}

/// Rejects a file with too many shapes before they are allocated. `count_triangles` must return a lower bound
/// for one line.
pub(super) fn check_shape_count(
    text: &SourceText,
    count_triangles: impl Fn(&str) -> usize + Sync,
) -> Result<(), Diagnostic> {
    /// A lower bound on the text length of a shape.
    const MIN_BYTES_PER_SHAPE: u64 = 8;
    if text.content.len() as u64 <= MIN_BYTES_PER_SHAPE * TRIANGLES.max {
        return Ok(());
    }
    let triangle_counts = text.content.par_lines().map(|line| count_triangles(line.trim_ascii_start()));
    TRIANGLES.check(triangle_counts.sum::<usize>())
}

pub(crate) fn check_image_size([width, height]: [u32; 2]) -> Result<(), Diagnostic> {
    IMAGE_SIDE.check(width.max(height))?;
    IMAGE_PIXELS.check(u64::from(width) * u64::from(height))
}

#[inline]
pub(crate) fn check_length(length: f32) -> Result<(), Diagnostic> {
    if length.abs() <= MAX_LENGTH {
        return Ok(());
    }
    Err(Diagnostic::error(format!("value is {length:e}, expected a magnitude of at most {MAX_LENGTH:e}")))
}

pub(crate) fn check_maze_size([width, height]: [u32; 2]) -> Result<(), Diagnostic> {
    MAZE_SIDE.check(width.max(height))?;
    MAZE_CELLS.check(u64::from(width) * u64::from(height))
}
