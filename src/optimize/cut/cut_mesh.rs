//! The result of cutting, expressed in the vertices of the source mesh.

use std::iter::Sum;
use std::ops::{Add, Mul};

use crate::scene::Mesh;

/// The replacement of a mesh. Both triangle lists are empty if the mesh is fully transparent.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CutMesh {
    /// The vertices that the triangles reference.
    pub vertices: Vec<VertexBlend>,
    /// The triangles that keep the source material. Their order lets a BVH builder pair them.
    pub alpha_triangles: Vec<CutTriangle>,
    /// The triangles that render the same with an opaque copy of the source material.
    pub opaque_triangles: Vec<CutTriangle>,
    /// The triangle counts.
    pub statistics: CutStatistics,
}

/// A weighted sum of the vertices of one source triangle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct VertexBlend {
    /// Vertex indices in the source mesh.
    pub sources: [u32; 3],
    /// Barycentric coordinates, from 0 to 1. An unchanged source vertex has `[1.0, 0.0, 0.0]`.
    pub weights: [f32; 3],
}

/// A triangle of a [`CutMesh`], with the winding of its source. A few have three equal vertices, which keep the
/// convex hull of the source mesh.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CutTriangle {
    /// Indices into [`CutMesh::vertices`].
    pub vertices: [u32; 3],
    /// The index of the source triangle that contains it.
    pub source_triangle: u32,
}

/// The triangle counts of the meshes that were cut. An instanced mesh counts once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CutStatistics {
    /// The number of triangles before cutting.
    pub source_triangle_count: u64,
    /// The number of triangles after cutting.
    pub triangle_count: u64,
    /// The number of source triangles that were dropped because they are fully transparent.
    pub dropped_triangle_count: u64,
    /// The part of `triangle_count` that is opaque.
    pub opaque_triangle_count: u64,
}

impl VertexBlend {
    /// The unchanged source vertex at `index`.
    pub fn from_source(index: u32) -> Self {
        Self { sources: [index; 3], weights: [1.0, 0.0, 0.0] }
    }

    /// The index of the source vertex, if it is unchanged.
    pub fn as_source(&self) -> Option<u32> {
        (*self == Self::from_source(self.sources[0])).then_some(self.sources[0])
    }

    /// Interpolates a vertex attribute. The result is exact if the three source values are equal.
    pub fn interpolate_attribute<T>(&self, values: &[T]) -> T
    where
        T: Copy + PartialEq + Add<Output = T> + Mul<f32, Output = T>,
    {
        let [a, b, c] = self.sources.map(|index| values[index as usize]);
        if a == b && b == c { a } else { a * self.weights[0] + b * self.weights[1] + c * self.weights[2] }
    }
}

impl CutMesh {
    /// Builds the mesh of `triangles`, which is one of the two lists, by interpolating the attributes of `source`.
    pub fn build_mesh(&self, source: &Mesh, triangles: &[CutTriangle]) -> Mesh {
        fn interpolate_values<T>(blends: &[VertexBlend], values: &[T]) -> Vec<T>
        where
            T: Copy + PartialEq + Add<Output = T> + Mul<f32, Output = T>,
        {
            let blends = if values.is_empty() { &[] } else { blends };
            blends.iter().map(|blend| blend.interpolate_attribute(values)).collect()
        }
        let (blends, triangles) = self.compact_vertices(triangles);
        Mesh {
            positions: interpolate_values(&blends, &source.positions),
            normals: interpolate_values(&blends, &source.normals),
            tangents: interpolate_values(&blends, &source.tangents),
            uvs: source.uvs.each_ref().map(|uvs| interpolate_values(&blends, uvs)),
            colors: interpolate_values(&blends, &source.colors),
            triangles,
        }
    }

    /// Returns the vertices that `triangles` references, and the triangles as indices into those.
    pub fn compact_vertices(&self, triangles: &[CutTriangle]) -> (Vec<VertexBlend>, Vec<[u32; 3]>) {
        let (mut blends, mut new_indices) = (Vec::new(), vec![None; self.vertices.len()]);
        let mut remap_index = |index: u32| {
            *new_indices[index as usize].get_or_insert_with(|| {
                blends.push(self.vertices[index as usize]);
                blends.len() as u32 - 1
            })
        };
        let triangles = triangles.iter().map(|triangle| triangle.vertices.map(&mut remap_index)).collect();
        (blends, triangles)
    }

    pub(super) fn count_triangles(&mut self) {
        self.statistics.opaque_triangle_count = self.opaque_triangles.len() as u64;
        self.statistics.triangle_count = (self.alpha_triangles.len() + self.opaque_triangles.len()) as u64;
    }
}

impl Sum for CutStatistics {
    fn sum<I: Iterator<Item = Self>>(items: I) -> Self {
        items.fold(Self::default(), |sum, item| Self {
            source_triangle_count: sum.source_triangle_count + item.source_triangle_count,
            triangle_count: sum.triangle_count + item.triangle_count,
            dropped_triangle_count: sum.dropped_triangle_count + item.dropped_triangle_count,
            opaque_triangle_count: sum.opaque_triangle_count + item.opaque_triangle_count,
        })
    }
}
