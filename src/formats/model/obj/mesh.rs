//! Converts OBJ's separate position, UV and normal indices to the single index of a `Mesh`.

use std::cell::LazyCell;
use std::collections::HashMap;

use glam::{Vec2, Vec3, Vec4};

use super::parse::{FaceGroup, FaceVertex, NO_INDEX, VertexAttributes};
use crate::formats::model::points_lines;
use crate::scene::Mesh;

/// Maximum number of chain entries searched for a match. Beyond it, a duplicate is cheaper than a search.
const MAX_SEARCH_DEPTH: usize = 12;

pub(crate) struct MeshBuilder<'a> {
    attributes: &'a VertexAttributes,
    /// Per OBJ position, the index of the most recent mesh vertex that uses it.
    chain_heads: Vec<u32>,
    /// Per mesh vertex, its OBJ indices and the previous vertex with the same position.
    vertices: Vec<(FaceVertex, u32)>,
    /// The number of faces that were skipped for a non-finite vertex.
    pub skipped_count: usize,
}

impl<'a> MeshBuilder<'a> {
    pub(crate) fn new(attributes: &'a VertexAttributes) -> Self {
        Self {
            attributes,
            chain_heads: vec![NO_INDEX; attributes.positions.len()],
            vertices: Vec::new(),
            skipped_count: 0,
        }
    }

    pub(crate) fn build_mesh(&mut self, group: &FaceGroup) -> Mesh {
        let VertexAttributes { positions, colors, uvs, normals } = self.attributes;
        let mut mesh = Mesh::default();
        let mut generated_normals = SmoothNormals::default();
        let (mut corners, mut polygon) = (&group.corners[..], Vec::new());
        for face in &group.faces {
            let face_corners = corners.split_off(..face.corner_count as usize).unwrap_or_default();
            let face_positions = face_corners.iter().map(|corner| positions[corner[0] as usize]);
            if !face_positions.clone().all(Vec3::is_finite) {
                self.skipped_count += 1;
                continue;
            }
            let face_normal = LazyCell::new(|| Mesh::compute_polygon_normal(face_positions).as_vec3());
            polygon.clear();
            for (index, &[position, uv, normal]) in face_corners.iter().enumerate() {
                let normal = match normal {
                    normal_index if (normal_index as usize) < normals.len() => normal_index,
                    _ if face.smoothing_group == 0 => NO_INDEX,
                    _ => generated_normals.accumulate_normal(
                        self.attributes,
                        face_corners,
                        index,
                        face.smoothing_group,
                        *face_normal,
                    ),
                };
                polygon.push(self.get_or_add_vertex([position, uv, normal], &mut mesh));
            }
            points_lines::add_element(&mut mesh, group.topology, &polygon);
        }
        let get_normal =
            |index: usize| normals.get(index).or_else(|| generated_normals.sums.get(index - normals.len()));
        mesh.colors = self.gather_attribute(0, |index| colors.get(index), Vec4::ONE);
        mesh.uvs[0] = self.gather_attribute(1, |index| uvs.get(index), Vec2::ZERO);
        mesh.normals = self.gather_attribute(2, get_normal, Vec3::ZERO);
        mesh.normals.iter_mut().for_each(|normal| *normal = normal.normalize_or_zero());
        self.vertices
            .drain(..)
            .for_each(|([position, ..], _)| self.chain_heads[position as usize] = NO_INDEX);
        mesh
    }

    fn get_or_add_vertex(&mut self, corner: FaceVertex, mesh: &mut Mesh) -> u32 {
        let chain_head = &mut self.chain_heads[corner[0] as usize];
        let mut candidate = *chain_head;
        for _ in 0..MAX_SEARCH_DEPTH {
            match self.vertices.get(candidate as usize) {
                Some(&(existing, _)) if existing == corner => return candidate,
                Some(&(_, previous)) => candidate = previous,
                None => break,
            }
        }
        self.vertices.push((corner, *chain_head));
        *chain_head = mesh.positions.len() as u32;
        mesh.positions.push(self.attributes.positions[corner[0] as usize]);
        *chain_head
    }

    /// Returns one attribute for every vertex, or an empty list if no vertex has it.
    fn gather_attribute<'b, T: Copy + 'b>(
        &self,
        attribute_index: usize,
        get_value: impl Fn(usize) -> Option<&'b T>,
        default: T,
    ) -> Vec<T> {
        let iter_values =
            || self.vertices.iter().map(|(corner, _)| get_value(corner[attribute_index] as usize));
        if iter_values().all(|value| value.is_none()) {
            return Vec::new();
        }
        iter_values().map(|value| value.copied().unwrap_or(default)).collect()
    }
}

/// Generated normals for smoothing groups that have none. Their indices start after the file's normals.
#[derive(Default)]
struct SmoothNormals {
    by_position_and_group: HashMap<(u32, u32), usize>,
    sums: Vec<Vec3>,
}

impl SmoothNormals {
    /// Weights `face_normal` by the corner angle, so that the result is independent of triangulation.
    fn accumulate_normal(
        &mut self,
        attributes: &VertexAttributes,
        face: &[FaceVertex],
        corner_index: usize,
        smoothing_group: u32,
        face_normal: Vec3,
    ) -> u32 {
        let get_position =
            |offset: usize| attributes.positions[face[(corner_index + offset) % face.len()][0] as usize];
        let [next_edge, previous_edge] =
            [1, face.len() - 1].map(|offset| (get_position(offset) - get_position(0)).normalize_or_zero());
        let index = *self
            .by_position_and_group
            .entry((face[corner_index][0], smoothing_group))
            .or_insert(self.sums.len());
        self.sums.resize(self.by_position_and_group.len(), Vec3::ZERO);
        self.sums[index] += face_normal * next_edge.dot(previous_edge).clamp(-1.0, 1.0).acos();
        (attributes.normals.len() + index) as u32
    }
}
