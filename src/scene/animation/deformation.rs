//! Morph targets and linear blend skinning (glTF 2.0, sections 3.7.2.2 and 3.7.3).

use glam::{Mat3A, Mat4, Vec3, Vec3A, Vec4, Vec4Swizzles};

use crate::scene::Mesh;

/// Deformed coordinates are clamped to this, because the BVH builder requires finite areas. It is above the
/// limit on a model's bounds, so a rest pose beyond that limit is still rejected.
const MAX_COORDINATE: f32 = 2e12;

#[derive(Clone, Debug, Default)]
pub(crate) struct DeformableMesh {
    /// The mesh before morphing and skinning.
    pub(crate) bind_mesh: Mesh,
    pub(crate) displacements: Vec<Displacements>,
    pub(crate) skin: Skin,
}

/// The offsets that one morph target adds to one attribute.
#[derive(Clone, Debug)]
pub(crate) struct Displacements {
    /// The index of the target's weight.
    pub(crate) target: usize,
    pub(crate) attribute: VertexAttribute,
    /// Pairs of a vertex index and a nonzero offset. Most targets move few vertices.
    pub(crate) offsets: Vec<(u32, [f32; 4])>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum VertexAttribute {
    Position,
    Normal,
    Tangent,
    /// An index into `Mesh::uvs`.
    Uv(usize),
    Color,
}

/// The bones that move each vertex. It is empty for a mesh that is not skinned.
#[derive(Clone, Debug, Default)]
pub(crate) struct Skin {
    /// In the order of the vertices. The weights of a vertex sum to 1.
    pub(crate) influences: Vec<Influence>,
    /// The start of each vertex in `influences`, followed by the end of the last.
    pub(crate) offsets: Vec<u32>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Influence {
    pub(crate) bone: u32,
    pub(crate) weight: f32,
}

impl DeformableMesh {
    /// Morphs by `weights`, and then skins into the space that `bone_matrices` transform to.
    pub(crate) fn deform_mesh(&self, weights: &[f32], bone_matrices: &[Mat4]) -> Mesh {
        let mut mesh = self.bind_mesh.clone();
        for displacements in &self.displacements {
            displacements.add_offsets(&mut mesh, weights[displacements.target]);
        }
        for (vertex, matrix) in self.skin.iter_matrices(bone_matrices).enumerate() {
            transform_vertex(&mut mesh, vertex, matrix);
        }
        for position in &mut mesh.positions {
            *position = clamp_components(position.extend(0.0), -MAX_COORDINATE, MAX_COORDINATE).xyz();
        }
        mesh.normals.iter_mut().for_each(|normal| *normal = normal.normalize_or_zero());
        for tangent in &mut mesh.tangents {
            *tangent = tangent.xyz().normalize_or_zero().extend(tangent.w);
        }
        mesh.colors.iter_mut().for_each(|color| *color = clamp_components(*color, 0.0, 1.0));
        mesh
    }
}

impl Displacements {
    fn add_offsets(&self, mesh: &mut Mesh, weight: f32) {
        if weight == 0.0 {
            return;
        }
        for &(vertex, offset) in &self.offsets {
            let (vertex, offset) = (vertex as usize, Vec4::from(offset) * weight);
            match self.attribute {
                VertexAttribute::Position => mesh.positions[vertex] += offset.xyz(),
                VertexAttribute::Normal => mesh.normals[vertex] += offset.xyz(),
                VertexAttribute::Tangent => mesh.tangents[vertex] += offset.with_w(0.0),
                VertexAttribute::Uv(set) => mesh.uvs[set][vertex] += offset.xy(),
                VertexAttribute::Color => mesh.colors[vertex] += offset,
            }
        }
    }
}

impl Skin {
    /// Yields the blended matrix of each vertex.
    pub(crate) fn iter_matrices(&self, bone_matrices: &[Mat4]) -> impl Iterator<Item = Mat4> {
        self.offsets.windows(2).map(|range| {
            let influences = self.influences[range[0] as usize..range[1] as usize].iter();
            influences.map(|influence| bone_matrices[influence.bone as usize] * influence.weight).sum()
        })
    }
}

#[inline]
fn transform_vertex(mesh: &mut Mesh, vertex: usize, matrix: Mat4) {
    let linear = Mat3A::from_mat4(matrix);
    let position = linear * Vec3A::from(mesh.positions[vertex]) + Vec3A::from_vec4(matrix.w_axis);
    mesh.positions[vertex] = position.into();
    // The cofactor matrix is the inverse transpose times the determinant, and exists for a singular matrix too.
    let (x, y, z) = (linear.x_axis, linear.y_axis, linear.z_axis);
    let cofactors = Mat3A::from_cols(y.cross(z), z.cross(x), x.cross(y));
    let handedness = 1f32.copysign(x.dot(cofactors.x_axis));
    if let Some(normal) = mesh.normals.get_mut(vertex) {
        *normal = Vec3::from(cofactors * Vec3A::from(*normal) * handedness);
    }
    if let Some(tangent) = mesh.tangents.get_mut(vertex) {
        *tangent = (linear * Vec3A::from_vec4(*tangent)).extend(tangent.w * handedness);
    }
}

/// Also replaces NaN with 0.
#[inline]
fn clamp_components(value: Vec4, min: f32, max: f32) -> Vec4 {
    Vec4::select(value.is_nan_mask(), Vec4::ZERO, value).clamp(Vec4::splat(min), Vec4::splat(max))
}
