//! Point clouds and line sets, as spheres and capsules of one radius.

use std::sync::Arc;

use glam::Vec3;
use rayon::prelude::*;

use super::Mesh;
use crate::scene::Bounds;

/// A sphere at each point, or a sphere swept along each line segment. The vertices give their colors and UV
/// coordinates to the surface. Points that have normals are shaded with them, so that a scan looks smooth.
#[derive(Clone, Debug)]
pub struct SweptSpheres {
    /// In object space; at least 0.
    pub radius: f32,
    topology: Topology,
    vertices: Arc<Mesh>,
    indices: Arc<Vec<u32>>,
    /// Of the referenced vertices.
    vertex_bounds: Bounds,
}

/// How a [`SweptSpheres`] connects its vertices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Topology {
    /// Each index is a point.
    Points,
    /// Each pair of indices is a line segment.
    Lines,
}

impl Topology {
    /// A primitive is a BVH leaf: four neighboring points, which quarters the size of the BVH, or one segment.
    pub(crate) const fn indices_per_primitive(self) -> usize {
        [4, 2][self as usize]
    }
}

impl SweptSpheres {
    /// `indices` refer to `vertices`, whose triangles are ignored. Points are reordered, so that neighbors in space
    /// are consecutive.
    ///
    /// # Panics
    ///
    /// If an index is out of range, or if [`Topology::Lines`] has an odd number of indices.
    pub fn new(topology: Topology, vertices: Mesh, mut indices: Vec<u32>, radius: f32) -> Self {
        if topology == Topology::Points {
            let mut points: Vec<_> =
                indices.iter().map(|&index| (vertices.positions[index as usize], index)).collect();
            sort_spatially(&mut points);
            indices.iter_mut().zip(points).for_each(|(index, (_, sorted_index))| *index = sorted_index);
        } else {
            assert!(
                indices.len().is_multiple_of(2),
                "indices.len() is {}, expected an even number",
                indices.len()
            );
        }
        let indices = Arc::new(indices);
        Self { radius, topology, vertices: Arc::default(), indices, vertex_bounds: Bounds::EMPTY }
            .with_vertices(vertices.into())
    }

    /// Keeps the indices, so `vertices` must be as many as before.
    pub(crate) fn with_vertices(&self, vertices: Arc<Mesh>) -> Self {
        let shape = Self { vertices, ..self.clone() };
        Self { vertex_bounds: shape.iter_positions().collect(), ..shape }
    }

    /// Takes only the attributes of `mesh` that the shape uses.
    pub(crate) fn with_deformed_vertices(&self, mesh: Mesh) -> Self {
        let normals = if self.vertices.normals.is_empty() { Vec::new() } else { mesh.normals };
        self.with_vertices(Mesh { normals, tangents: Vec::new(), triangles: Vec::new(), ..mesh }.into())
    }

    /// Keeps the primitives whose bounds pass `is_selected`.
    pub(crate) fn filter_primitives(&self, is_selected: impl Fn(Bounds) -> bool + Sync) -> Self {
        let primitives = (0..self.primitive_count()).into_par_iter().with_min_len(4096);
        let selected = primitives.filter(|&index| is_selected(self.primitive_bounds(index)));
        let indices = selected.flat_map_iter(|index| self.get_primitive(index).iter().copied()).collect();
        Self { indices: Arc::new(indices), ..self.clone() }
    }

    /// Shades the points as spheres.
    pub(crate) fn remove_normals(&mut self) {
        if !self.vertices.normals.is_empty() {
            Arc::make_mut(&mut self.vertices).normals = Vec::new();
        }
    }

    /// Whether the shape consists of points or of lines.
    pub fn topology(&self) -> Topology {
        self.topology
    }

    /// The positions and attributes that [`SweptSpheres::indices`] refers to.
    pub fn vertices(&self) -> &Mesh {
        &self.vertices
    }

    /// One vertex index per point, or two per line segment.
    pub fn indices(&self) -> &[u32] {
        &self.indices
    }

    /// The number of points or line segments.
    pub fn element_count(&self) -> usize {
        self.indices.len() / [1, 2][self.topology as usize]
    }

    /// The bounding box in object space.
    pub fn bounds(&self) -> Bounds {
        self.vertex_bounds.expanded(self.radius)
    }

    /// The position at each of the indices.
    pub(crate) fn iter_positions(&self) -> impl Iterator<Item = Vec3> {
        self.indices.iter().map(|&vertex| self.get_position(vertex))
    }

    pub(crate) fn get_position(&self, vertex: u32) -> Vec3 {
        self.vertices.positions[vertex as usize]
    }

    /// The total length of the line segments; 0 for points.
    pub(crate) fn compute_length(&self) -> f64 {
        let segments = if self.topology == Topology::Lines { self.indices.as_chunks().0 } else { &[] };
        segments
            .iter()
            .map(|&[start, end]| f64::from(self.get_position(start).distance(self.get_position(end))))
            .sum()
    }

    pub(crate) fn primitive_count(&self) -> usize {
        self.indices.len().div_ceil(self.topology.indices_per_primitive())
    }

    /// The vertex indices of a primitive. The last one of a point cloud may have fewer than the others.
    pub(crate) fn get_primitive(&self, index: usize) -> &[u32] {
        let size = self.topology.indices_per_primitive();
        &self.indices[index * size..self.indices.len().min((index + 1) * size)]
    }

    pub(crate) fn primitive_bounds(&self, index: usize) -> Bounds {
        self.get_primitive(index)
            .iter()
            .map(|&vertex| self.get_position(vertex))
            .collect::<Bounds>()
            .expanded(self.radius)
    }
}

/// Orders `points` as the leaves of a k-d tree, each of which is a whole primitive.
fn sort_spatially(points: &mut [(Vec3, u32)]) {
    const LEAF_SIZE: usize = Topology::Points.indices_per_primitive();
    const MAX_SAMPLE_COUNT: usize = 32;
    const MIN_PARALLEL_COUNT: usize = 1 << 14;
    if points.len() <= LEAF_SIZE {
        return;
    }
    let samples = points.iter().step_by(points.len().div_ceil(MAX_SAMPLE_COUNT));
    let axis = samples.map(|(position, _)| *position).collect::<Bounds>().size().max_position();
    let median_index = (points.len() / 2).next_multiple_of(LEAF_SIZE);
    points.select_nth_unstable_by(median_index, |left, right| left.0[axis].total_cmp(&right.0[axis]));
    let (left, right) = points.split_at_mut(median_index);
    if median_index >= MIN_PARALLEL_COUNT {
        rayon::join(|| sort_spatially(left), || sort_spatially(right));
    } else {
        [left, right].into_iter().for_each(sort_spatially);
    }
}
