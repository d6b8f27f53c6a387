//! Splits a mesh into alpha cards, and assembles their templates into a [`CutMesh`].

use std::collections::HashMap;

use glam::Vec2;

use super::disjoint_sets::DisjointSets;
use super::template::Template;
use super::{CutInput, CutMesh, CutTriangle, VertexBlend};
use crate::scene::TextureBinding;

/// A larger card is not cut: dropping its transparent triangles already follows the outline.
const MAX_CARD_TRIANGLE_COUNT: usize = 64;

/// Triangles that are connected by vertices with equal positions and UV coordinates.
pub(super) struct Card {
    pub triangle_indices: Vec<u32>,
    pub key: TemplateKey,
}

/// All that a [`Template`] depends on, besides the material.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct TemplateKey {
    /// The bits of each triangle's texture coordinates.
    uv_bits: Vec<[u32; 6]>,
    pub can_cut: bool,
}

impl TemplateKey {
    pub(super) fn uvs(&self) -> &[[Vec2; 3]] {
        bytemuck::cast_slice(&self.uv_bits)
    }
}

pub(super) fn find_cards(input: &CutInput, binding: &TextureBinding) -> Vec<Card> {
    let mesh = input.mesh;
    let get_uv = |vertex: u32| {
        let uv = mesh.uvs[binding.uv_set].get(vertex as usize).copied().unwrap_or_default();
        binding.texture_from_uv.transform_point2(uv)
    };
    let mut sets = DisjointSets::new(mesh.positions.len());
    let mut first_vertices: HashMap<([u32; 3], [u32; 2]), usize> =
        HashMap::with_capacity(mesh.positions.len());
    for (vertex, &position) in mesh.positions.iter().enumerate() {
        let key = (bytemuck::cast(position + 0.0), bytemuck::cast(get_uv(vertex as u32) + 0.0));
        sets.merge_sets(vertex, *first_vertices.entry(key).or_insert(vertex));
    }
    for &[a, b, c] in &mesh.triangles {
        [b, c].into_iter().for_each(|other| sets.merge_sets(a as usize, other as usize));
    }
    let components = sets.group_values(mesh.triangles.iter().map(|triangle| triangle[0] as usize).zip(0..));
    let build_card = |triangle_indices: &[u32], is_complete: bool| {
        let triangles = triangle_indices.iter().map(|&index| mesh.triangles[index as usize]);
        let uv_bits = triangles.clone().map(|triangle| bytemuck::cast(triangle.map(get_uv))).collect();
        let can_cut = is_complete && { triangles }.all(|triangle| input.has_linear_attributes(triangle));
        Card { triangle_indices: triangle_indices.into(), key: TemplateKey { uv_bits, can_cut } }
    };
    let cards = components.iter().flat_map(|indices: &Vec<u32>| {
        indices.chunks(MAX_CARD_TRIANGLE_COUNT).map(|chunk| build_card(chunk, chunk.len() == indices.len()))
    });
    cards.collect()
}

/// Returns `None` if the templates change nothing.
pub(super) fn assemble_cards<'a>(
    input: &CutInput,
    cards: impl Iterator<Item = (&'a Card, &'a Template)>,
) -> Option<CutMesh> {
    let (mut cut, mut is_cut, mut dropped_triangle_count) = (CutMesh::default(), false, 0);
    let mut source_vertex_indices = vec![None; input.mesh.positions.len()];
    let allows_opaque_copy = input.allows_opaque_copy();
    for (card, template) in cards {
        let first_vertex = cut.vertices.len();
        let get_source_vertex = |corner: u32| {
            input.mesh.triangles[card.triangle_indices[corner as usize / 3] as usize][corner as usize % 3]
        };
        let insert_vertex = |blend: &VertexBlend| {
            let blend = VertexBlend { sources: blend.sources.map(get_source_vertex), ..*blend };
            let existing_index = if let Some(source) = blend.as_source() {
                let index = source_vertex_indices[source as usize].get_or_insert(cut.vertices.len());
                Some(*index).filter(|&index| index < cut.vertices.len())
            } else if blend.weights[2] == 0.0 {
                cut.vertices[first_vertex..]
                    .iter()
                    .position(|other| *other == blend)
                    .map(|index| first_vertex + index)
            } else {
                None
            };
            existing_index.unwrap_or_else(|| {
                cut.vertices.push(blend);
                cut.vertices.len() - 1
            }) as u32
        };
        let vertex_indices: Vec<u32> = template.vertices.iter().map(insert_vertex).collect();
        for triangle in &template.triangles {
            let is_opaque = triangle.is_opaque && allows_opaque_copy;
            let triangles = if is_opaque { &mut cut.opaque_triangles } else { &mut cut.alpha_triangles };
            triangles.push(CutTriangle {
                vertices: triangle.vertices.map(|vertex| vertex_indices[vertex]),
                source_triangle: card.triangle_indices[triangle.triangle_index],
            });
        }
        is_cut |= template.is_cut;
        dropped_triangle_count += template.dropped_triangle_count as u64;
    }
    cut.statistics.source_triangle_count = input.mesh.triangles.len() as u64;
    cut.statistics.dropped_triangle_count = dropped_triangle_count;
    cut.count_triangles();
    (is_cut || dropped_triangle_count > 0 || !cut.opaque_triangles.is_empty()).then_some(cut)
}
