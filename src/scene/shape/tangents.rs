//! Generates MikkTSpace tangents (Mikkelsen, "Simulation of Wrinkled Surfaces Revisited", 2008), the basis that
//! glTF specifies and that normal maps are baked in.
//!
//! On triangles the algorithm reduces to an angle-weighted mean, which is computed here in linear time. The original
//! implementation, which the tests compare with, is quadratic in vertex valence and in degenerate triangles.

use std::collections::HashMap;

use glam::{Mat2, Vec2, Vec3};

use super::Mesh;

impl Mesh {
    /// Sets `tangents` for a normal map that reads `uvs[uv_set]` through the matrix `texture_from_uv`. Does nothing
    /// if the mesh lacks normals or that UV set.
    ///
    /// A vertex on the seam of a mirrored UV layout needs two tangents, so a copy of it is appended. Returns the
    /// original index of each copy.
    pub fn generate_tangents(&mut self, uv_set: usize, texture_from_uv: Mat2) -> Vec<u32> {
        if self.normals.is_empty() || self.uvs[uv_set].is_empty() {
            return Vec::new();
        }
        let welded_indices = self.weld_vertices(uv_set);
        // Per welded vertex, for the right-handed and the left-handed triangles.
        let mut sums = vec![[Vec3::ZERO; 2]; self.positions.len()];
        let mut accumulate_triangle = |triangle_index: usize| {
            let (tangent, is_left_handed) =
                self.compute_face_tangent(triangle_index, uv_set, texture_from_uv)?;
            let positions = self.triangle_positions(triangle_index);
            for (corner, vertex) in self.triangles[triangle_index].into_iter().enumerate() {
                let normal = self.normals[vertex as usize].normalize_or_zero();
                let project = |vector: Vec3| (vector - normal * vector.dot(normal)).normalize_or_zero();
                let [next, previous] =
                    [1, 2].map(|step| project(positions[(corner + step) % 3] - positions[corner]));
                sums[welded_indices[vertex as usize] as usize][usize::from(is_left_handed)] +=
                    project(tangent) * next.dot(previous).clamp(-1.0, 1.0).acos();
            }
            Some(is_left_handed)
        };
        let face_handedness = (0..self.triangles.len()).map(&mut accumulate_triangle).collect();
        let (vertex_handedness, copied_vertices) = self.split_mirror_seams(face_handedness);
        let originals = (0..welded_indices.len() as u32).chain(copied_vertices.iter().copied());
        let tangents = originals.zip(vertex_handedness).map(|(vertex, is_left_handed)| {
            let sums = sums[welded_indices[vertex as usize] as usize];
            let is_left_handed = is_left_handed.unwrap_or(sums[0] == Vec3::ZERO);
            let tangent = sums[usize::from(is_left_handed)].normalize_or(Vec3::X);
            tangent.extend(if is_left_handed { -1.0 } else { 1.0 })
        });
        self.tangents = tangents.collect();
        copied_vertices
    }

    /// Returns, for each vertex, the first one that has the same position, normal and UV coordinates.
    fn weld_vertices(&self, uv_set: usize) -> Vec<u32> {
        let mut first_indices = HashMap::with_capacity(self.positions.len());
        let vertices = self.positions.iter().zip(&self.normals).zip(&self.uvs[uv_set]).zip(0..);
        let find_first_index = |(((position, normal), uv), index): (((&Vec3, &Vec3), &Vec2), u32)| {
            let values = [position.x, position.y, position.z, normal.x, normal.y, normal.z, uv.x, uv.y];
            // Adding 0 converts -0 to 0.
            *first_indices.entry(values.map(|value| (value + 0.0).to_bits())).or_insert(index)
        };
        vertices.map(find_first_index).collect()
    }

    /// Returns the direction of increasing u, and whether the texture is mirrored; `None` for a degenerate triangle.
    fn compute_face_tangent(
        &self,
        index: usize,
        uv_set: usize,
        texture_from_uv: Mat2,
    ) -> Option<(Vec3, bool)> {
        let [a, b, c] = self.triangle_positions(index);
        let uvs = self.triangles[index].map(|vertex| self.uvs[uv_set][vertex as usize]);
        let [to_b, to_c] = [1, 2].map(|corner| texture_from_uv * (uvs[corner] - uvs[0]));
        let signed_area = to_b.perp_dot(to_c);
        let tangent = (((b - a) * to_c.y - (c - a) * to_b.y) / signed_area).try_normalize()?;
        // v points down, so an unmirrored triangle has a negative area.
        (a != b && b != c && c != a).then_some((tangent, signed_area > 0.0))
    }

    /// Copies the vertices that triangles of both handednesses use. Returns whether each vertex is left-handed, and
    /// the original index of each copy.
    fn split_mirror_seams(&mut self, face_handedness: Vec<Option<bool>>) -> (Vec<Option<bool>>, Vec<u32>) {
        let mut vertex_handedness = vec![None; self.positions.len()];
        let (mut copy_indices, mut copied_vertices) = (HashMap::new(), Vec::new());
        for (triangle, is_left_handed) in self.triangles.iter_mut().zip(face_handedness) {
            let Some(is_left_handed) = is_left_handed else { continue };
            for vertex in triangle {
                if *vertex_handedness[*vertex as usize].get_or_insert(is_left_handed) != is_left_handed {
                    *vertex = *copy_indices.entry(*vertex).or_insert_with_key(|&original| {
                        copied_vertices.push(original);
                        vertex_handedness.push(Some(is_left_handed));
                        vertex_handedness.len() as u32 - 1
                    });
                }
            }
        }
        let Self { positions, normals, uvs: [first_uvs, second_uvs], colors, .. } =
            self.gather_vertices(&copied_vertices);
        self.positions.extend(positions);
        self.normals.extend(normals);
        self.uvs[0].extend(first_uvs);
        self.uvs[1].extend(second_uvs);
        self.colors.extend(colors);
        (vertex_handedness, copied_vertices)
    }
}
