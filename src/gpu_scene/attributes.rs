//! The vertex attributes that shading reads, in one pool of 32-bit words.

use glam::{Vec2, Vec2Swizzles, Vec3, Vec3Swizzles, Vec4};

use super::constants::NONE;
use crate::gpu_layout::shared_struct;
use crate::scene::Mesh;

shared_struct! {
    pub(crate) struct Part {
        material: u32,
        object: u32,
        counter_slot: u32,
        first_primitive: u32,
        index_offset: u32,
        normal_offset: u32,
        tangent_offset: u32,
        uv_offset: u32,
        second_uv_offset: u32,
        color_offset: u32,
        local_origin: [f32; 3],
    }
}

/// Set in the first vertex index of a triangle, or in that of a point, that must use its geometric normal.
pub(super) const FLAT_SHADING_BIT: u32 = 1 << 31;

impl Part {
    /// Appends to `pool` the attributes of `mesh` that affect shading.
    pub(crate) fn new(
        mesh: Option<&Mesh>,
        triangles: &[[u32; 3]],
        uv_sets_in_use: [bool; 2],
        pool: &mut Vec<u32>,
    ) -> Self {
        let empty_mesh = Mesh::default();
        let mesh = mesh.unwrap_or(&empty_mesh);
        let initial_pool_len = pool.len();
        let normal_offset = append_words(pool, mesh.normals.iter().map(|&normal| encode_octahedral(normal)));
        let tangent_offset = append_words(pool, mesh.tangents.iter().map(|&tangent| encode_tangent(tangent)));
        let [uv_offset, second_uv_offset] = [0, 1].map(|uv_set| {
            let words: &[u32] = bytemuck::cast_slice(&mesh.uvs[uv_set]);
            if uv_sets_in_use[uv_set] { append_words(pool, words.iter().copied()) } else { NONE }
        });
        let color_offset =
            append_words(pool, mesh.colors.iter().flat_map(|&color| encode_vertex_color(color)));
        let has_valid_normal = |vertex: u32| {
            mesh.normals.get(vertex as usize).is_none_or(|normal| normal.try_normalize().is_some())
        };
        let indices = triangles.as_flattened().iter().copied();
        let index_offset = if pool.len() > initial_pool_len { append_words(pool, indices) } else { NONE };
        if index_offset != NONE && !(0..mesh.normals.len() as u32).all(has_valid_normal) {
            let triangles = pool[index_offset as usize..].as_chunks_mut::<3>().0.iter_mut();
            for triangle in triangles.filter(|triangle| !triangle.iter().copied().all(has_valid_normal)) {
                triangle[0] |= FLAT_SHADING_BIT;
            }
        }
        Self {
            index_offset,
            normal_offset,
            tangent_offset,
            uv_offset,
            second_uv_offset,
            color_offset,
            ..Self::default()
        }
    }

    /// The start of the part's attributes in the pool, if it has any.
    pub(crate) fn find_first_offset(self) -> Option<usize> {
        let offsets = [
            self.normal_offset,
            self.tangent_offset,
            self.uv_offset,
            self.second_uv_offset,
            self.color_offset,
        ];
        offsets.into_iter().find(|&offset| offset != NONE).map(|offset| offset as usize)
    }

    /// Relocates the part to a pool that starts at `word_offset`.
    pub(crate) fn with_offset(self, word_offset: u32) -> Self {
        let relocate = |offset: u32| offset.saturating_add(word_offset);
        Self {
            index_offset: relocate(self.index_offset),
            normal_offset: relocate(self.normal_offset),
            tangent_offset: relocate(self.tangent_offset),
            uv_offset: relocate(self.uv_offset),
            second_uv_offset: relocate(self.second_uv_offset),
            color_offset: relocate(self.color_offset),
            ..self
        }
    }
}

/// Returns the offset of `words` in `pool`, or `NONE` if `words` is empty.
fn append_words(pool: &mut Vec<u32>, words: impl Iterator<Item = u32>) -> u32 {
    let start = pool.len();
    pool.extend(words);
    if pool.len() > start { start as u32 } else { NONE }
}

/// Cigolle et al. (2014), as two snorm16 values.
fn encode_octahedral(normal: Vec3) -> u32 {
    let on_octahedron = normal / normal.abs().element_sum();
    let projected = on_octahedron.xy();
    let folded = if on_octahedron.z >= 0.0 {
        projected
    } else {
        (Vec2::ONE - projected.yx().abs()).copysign(projected)
    };
    bytemuck::cast((folded * 32767.0).round().as_i16vec2())
}

/// The lowest bit is set if the handedness is negative.
fn encode_tangent(tangent: Vec4) -> u32 {
    encode_octahedral(tangent.truncate()) & !1 | u32::from(tangent.w < 0.0)
}

/// 16-bit fixed point from 0 to 4, since a vertex color may exceed 1.
fn encode_vertex_color(color: Vec4) -> [u32; 2] {
    bytemuck::cast((color * 16384.0 + 0.5).as_u16vec4())
}
