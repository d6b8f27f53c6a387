//! Triangle meshes. Polygons and prisms are triangulated into meshes.

use glam::{DVec3, Vec2, Vec3, Vec4};

use crate::scene::Bounds;

/// An indexed triangle mesh. Each attribute array is empty or has the same length as `positions`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    /// Vertex positions in object space. Those that a triangle references must be finite.
    pub positions: Vec<Vec3>,
    /// Shading normals, of any magnitude. A zero or missing normal falls back to the geometric normal.
    pub normals: Vec<Vec3>,
    /// The tangents of normal maps and anisotropy, as in glTF: w is 1 or -1, and the bitangent is
    /// `normal.cross(tangent) * w`. If missing, each triangle derives them from its UV coordinates.
    pub tangents: Vec<Vec4>,
    /// Two sets of UV coordinates, selected by
    /// [`TextureBinding::uv_set`](crate::scene::TextureBinding::uv_set).
    pub uvs: [Vec<Vec2>; 2],
    /// Vertex colors as linear RGB and alpha.
    pub colors: Vec<Vec4>,
    /// Indices into `positions`, counterclockwise when viewed from the front.
    pub triangles: Vec<[u32; 3]>,
}

/// Yields each of `values` that `indices` references, once and in order. In a typical mesh, following the indices
/// would load every vertex six times, at random addresses.
pub(crate) fn iter_referenced<T: Copy>(
    values: &[T],
    indices: impl Iterator<Item = u32>,
) -> impl Iterator<Item = T> {
    let mut is_referenced = vec![false; values.len()];
    indices.for_each(|index| is_referenced[index as usize] = true);
    values.iter().zip(is_referenced).filter_map(|(&value, is_referenced)| is_referenced.then_some(value))
}

impl Mesh {
    /// The vertex positions of the triangle at `triangle_index`.
    #[inline]
    pub fn triangle_positions(&self, triangle_index: usize) -> [Vec3; 3] {
        self.triangles[triangle_index].map(|vertex| self.positions[vertex as usize])
    }

    /// Returns the vertices at `indices`, with all their attributes and no triangles.
    pub(crate) fn gather_vertices(&self, indices: &[u32]) -> Self {
        fn gather_values<T: Copy>(values: &[T], indices: &[u32]) -> Vec<T> {
            let indices = if values.is_empty() { &[] } else { indices };
            indices.iter().map(|&vertex| values[vertex as usize]).collect()
        }
        Self {
            positions: gather_values(&self.positions, indices),
            normals: gather_values(&self.normals, indices),
            tangents: gather_values(&self.tangents, indices),
            uvs: self.uvs.each_ref().map(|uvs| gather_values(uvs, indices)),
            colors: gather_values(&self.colors, indices),
            triangles: Vec::new(),
        }
    }

    /// The minimum and maximum alpha of the vertex colors; `(1.0, 1.0)` if there are none.
    pub fn compute_alpha_range(&self) -> (f32, f32) {
        let alphas = self.colors.iter().map(|color| (color.w, color.w));
        alphas.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((1.0, 1.0))
    }

    /// The position of each vertex that a triangle references.
    pub(crate) fn referenced_positions(&self) -> impl Iterator<Item = Vec3> {
        iter_referenced(&self.positions, self.triangles.as_flattened().iter().copied())
    }

    /// The bounding box of the vertices that triangles reference.
    pub fn bounds(&self) -> Bounds {
        self.referenced_positions().collect()
    }

    /// The unit front normal of a polygon, or zero if it has no area.
    pub(crate) fn compute_polygon_normal(points: impl IntoIterator<Item = Vec3>) -> DVec3 {
        let mut points = points.into_iter().map(Vec3::as_dvec3);
        let first_point = points.next().unwrap_or_default();
        let fan = points.fold((DVec3::ZERO, DVec3::ZERO), |(area, previous_edge), point| {
            (area + previous_edge.cross(point - first_point), point - first_point)
        });
        fan.0.normalize_or_zero()
    }

    /// Triangulates a convex or concave polygon. `vertices` are indices into `positions`, in winding order.
    pub fn add_polygon(&mut self, vertices: &[u32]) {
        if let &[a, b, c] = vertices {
            return self.triangles.push([a, b, c]);
        }
        let get_position = |vertex: u32| self.positions[vertex as usize];
        let normal = Self::compute_polygon_normal(vertices.iter().copied().map(get_position));
        if normal == DVec3::ZERO {
            return;
        }
        let compute_signed_area = |triangle: [u32; 3]| {
            let [a, b, c] = triangle.map(|vertex| get_position(vertex).as_dvec3());
            (b - a).cross(c - a).dot(normal)
        };
        if let &[a, b, c, d] = vertices {
            let is_first_diagonal_valid =
                compute_signed_area([a, b, c]) >= 0.0 && compute_signed_area([a, c, d]) >= 0.0;
            let quad_triangles =
                if is_first_diagonal_valid { [[a, b, c], [a, c, d]] } else { [[b, c, d], [b, d, a]] };
            return self.triangles.extend(quad_triangles);
        }
        let (tangent, bitangent) = normal.any_orthonormal_pair();
        let positions = vertices.iter().map(|&vertex| get_position(vertex).as_dvec3());
        let mut indices: Vec<u32> = Vec::new();
        earcut::Earcut::new().earcut(
            positions.map(|p| [p.dot(tangent), p.dot(bitangent)]),
            &[],
            &mut indices,
        );
        let triangles = indices.as_chunks().0.iter().map(|triangle: &[u32; 3]| {
            let [a, b, c] = triangle.map(|index| vertices[index as usize]);
            if compute_signed_area([a, b, c]) >= 0.0 { [a, b, c] } else { [a, c, b] }
        });
        let triangles: Vec<_> = triangles.collect();
        self.triangles.extend(triangles);
    }
}
