//! The data of alpha-tested and blended triangles: a flat alpha record for each, and optionally trimming.
//!
//! An alpha record holds all that the kernel needs to evaluate a triangle's alpha without loading its vertex
//! attributes. Triangles with equal UVs share one, so the records of foliage stay in the cache.
//!
//! Trimming restricts alpha cards to the regions where their texture is not transparent. No triangle is
//! modified, so every ray finds the same hits as without trimming. A fully transparent triangle is dropped. Any
//! other gets a bounding box around only its non-transparent region, and an opacity micromap: a grid over the
//! triangle that marks cells as transparent, opaque or unknown (after Gruen, Benthin and Woop, 2020). Alpha is
//! then sampled only near silhouette edges.

mod micromap;
mod summed_area_table;

use std::collections::HashMap;

use glam::{Vec2, Vec3, Vec3Swizzles};
use rayon::prelude::*;

use super::blas::{Leaf, MaterialBuildKey, Primitive};
use super::blas_refit::TrimHulls;
use super::constants::{ALPHA_RECORD_SIZE, MICROMAP_SIZE_SHIFT, NON_OPAQUE};
use crate::scene::{Bounds, Material, Mesh};
pub(crate) use micromap::Micromap;
pub(crate) use summed_area_table::{AlphaBlocks, AlphaSummedAreaTable, AlphaTableCache, OpacityState};

/// The u, v and alpha of each of a triangle's vertices.
type AlphaVertices = [Vec3; 3];

/// The mesh and material of a part that is not opaque.
pub(crate) struct AlphaPart<'a> {
    pub mesh: &'a Mesh,
    pub material: &'a Material,
    pub material_index: usize,
    pub material_key: &'a MaterialBuildKey,
}

impl AlphaPart<'_> {
    /// Appends the alpha records of `triangles`, given with their vertex indices, to `pool`. Returns the leaves
    /// of those that are not fully transparent.
    pub(crate) fn build_leaves(
        &self,
        triangles: impl Iterator<Item = ([u32; 3], Leaf)>,
        alpha_tables: &AlphaTableCache,
        pool: &mut Vec<u32>,
        trim_hulls: Option<&mut TrimHulls>,
    ) -> Vec<Leaf> {
        let mut record_indices: HashMap<[u32; 9], usize> = HashMap::new();
        let mut records: Vec<AlphaVertices> = Vec::new();
        let triangles = triangles.map(|(vertex_indices, leaf)| {
            let record = vertex_indices.map(|index| self.get_alpha_vertex(index as usize));
            let record_index = *record_indices.entry(bytemuck::cast(record)).or_insert_with(|| {
                records.push(record);
                records.len() - 1
            });
            (record_index, leaf)
        });
        let triangles: Vec<(usize, Leaf)> = triangles.collect();
        let micromaps = self.build_micromaps(&records, triangles.len(), alpha_tables);
        let handles = records.iter().enumerate();
        let handles: Vec<u32> =
            handles.map(|(index, record)| self.store_record(record, micromaps.get(index), pool)).collect();
        if let Some(trim_hulls) = trim_hulls {
            trim_hulls
                .extend(handles.iter().copied().zip(micromaps.iter().map(|map| map.convex_hull.clone())));
        }

        let leaves = triangles.into_iter().filter_map(|(record_index, leaf)| {
            let primitive = Primitive { alpha_record: handles[record_index], ..leaf.primitive };
            let leaf = Leaf { primitive, ..leaf };
            micromaps.get(record_index).map_or(Some(leaf), |micromap| trim_leaf(leaf, micromap))
        });
        leaves.collect()
    }

    fn get_alpha_vertex(&self, index: usize) -> Vec3 {
        let uv = self.material.alpha_map().and_then(|binding| self.mesh.uvs[binding.uv_set].get(index));
        uv.unwrap_or(&Vec2::ZERO).extend(self.mesh.colors.get(index).map_or(1.0, |color| color.w))
    }

    /// One for each record, or none if the material is not trimmed.
    fn build_micromaps(
        &self,
        records: &[AlphaVertices],
        triangle_count: usize,
        alpha_tables: &AlphaTableCache,
    ) -> Vec<Micromap> {
        let Some((binding, level)) = self.material_key.trim_texture() else { return Vec::new() };
        let alpha_table = alpha_tables.build_table(self.mesh, self.material, binding, *level);
        let resolution = Micromap::choose_resolution(
            alpha_tables.cells_per_triangle * triangle_count as f32 / records.len() as f32,
        );
        let build_micromap = |record: &AlphaVertices| {
            let uvs = record.map(|vertex| binding.texture_from_uv.transform_point2(vertex.xy()));
            Micromap::new(&alpha_table, uvs, resolution)
        };
        records.par_iter().map(build_micromap).collect()
    }

    /// Returns the value for `Primitive::alpha_record`. `shaders/raytrace/opacity.wgsl` documents the layout.
    fn store_record(
        &self,
        &[a, b, c]: &AlphaVertices,
        micromap: Option<&Micromap>,
        pool: &mut Vec<u32>,
    ) -> u32 {
        let offset = pool.len() as u32;
        pool.push(self.material_index as u32);
        pool.extend(bytemuck::cast::<_, [u32; ALPHA_RECORD_SIZE as usize - 1]>([a, b - a, c - a]));
        let log2_size = micromap.and_then(|micromap| micromap.store(pool)).unwrap_or(0);
        log2_size << MICROMAP_SIZE_SHIFT | offset
    }
}

/// `None` if the triangle is fully transparent.
fn trim_leaf(leaf: Leaf, micromap: &Micromap) -> Option<Leaf> {
    let Primitive { a, b, c, flags, .. } = leaf.primitive;
    let bounds = compute_hull_bounds([a, b, c], &micromap.convex_hull);
    let flags = if micromap.is_opaque { flags & !NON_OPAQUE } else { flags };
    (!micromap.convex_hull.is_empty())
        .then_some(Leaf { bounds, primitive: Primitive { flags, ..leaf.primitive } })
}

/// The bounding box of the points of a triangle that have the barycentric coordinates `hull`.
pub(super) fn compute_hull_bounds([a, b, c]: [Vec3; 3], hull: &[Vec2]) -> Bounds {
    hull.iter().map(|barycentrics| a + (b - a) * barycentrics.x + (c - a) * barycentrics.y).collect()
}
