//! Moves the triangles of a BLAS to another pose of its geometry, and keeps its tree, pairs and alpha records.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{Vec2, Vec3, Vec3A};
use rayon::prelude::*;

use super::attributes::Part;
use super::blas::{Blas, Primitive};
use super::constants::{NON_OPAQUE, PART_SHIFT};
use super::opacity::compute_hull_bounds;
use super::refit::{TreeQuality, refit_nodes};
use super::triangle_pairs::align_shared_edges;
use crate::geometry::constants::PRIORITY_CLASS_SHIFT;
use crate::scene::{Bounds, Geometry, Mesh};

/// Fewer leaves than this are not worth a task of their own.
const MIN_LEAVES_PER_TASK: usize = 4096;

/// The non-transparent region of each trimmed triangle in barycentric coordinates, by `Primitive::alpha_record`.
pub(super) type TrimHulls = HashMap<u32, Vec<Vec2>>;

/// The data that all poses of one tree share.
pub(super) struct RefitData {
    /// For each part, the result of `align_shared_edges` in the pose that the tree was built for.
    triangles: Vec<Vec<[u32; 3]>>,
    /// Parallel to `Blas::primitives`.
    leaves: Vec<LeafVertices>,
    trim_hulls: TrimHulls,
    initial_quality: TreeQuality,
}

struct LeafVertices {
    /// The vertex indices of `Primitive::a` to `d`.
    corners: [u32; 4],
    /// The second triangle's own indices for a and c, if they differ, as in a flat-shaded mesh.
    duplicate_edge: Option<[u32; 2]>,
    is_pair: bool,
}

impl RefitData {
    /// Returns `None` if `blas` is empty, or has a shape that is not a mesh.
    fn new(blas: &Blas, leaf_bounds: &[Bounds], trim_hulls: TrimHulls) -> Option<Self> {
        let meshes = collect_meshes(&blas.source).filter(|_| !leaf_bounds.is_empty())?;
        let triangles: Vec<_> = meshes.into_iter().map(align_shared_edges).collect();
        let find_vertices = |primitive: &Primitive| {
            let part = (primitive.flags >> PART_SHIFT) as usize;
            let primitive_id = primitive.priority & ((1 << PRIORITY_CLASS_SHIFT) - 1);
            let index = (primitive_id - blas.parts[part].first_primitive) as usize;
            let ([a, b, c], is_pair) = (triangles[part][index], primitive.d != primitive.c);
            let [second_a, second_c, d] = if is_pair { triangles[part][index + 1] } else { [a, c, c] };
            let duplicate_edge = Some([second_a, second_c]).filter(|&edge| edge != [a, c]);
            LeafVertices { corners: [a, b, c, d], duplicate_edge, is_pair }
        };
        let leaves = blas.primitives.iter().map(find_vertices).collect();
        let initial_quality = refit_nodes(&mut blas.nodes.clone(), leaf_bounds);
        Some(Self { triangles, leaves, trim_hulls, initial_quality })
    }

    fn compute_trimmed_bounds(&self, primitive: &Primitive, is_pair: bool) -> Bounds {
        let &Primitive { a, b, c, d, alpha_record, second_alpha_record, .. } = primitive;
        let triangles = [([a, b, c], alpha_record), ([a, c, d], second_alpha_record)];
        let compute_triangle_bounds =
            |(vertices, record): ([Vec3; 3], u32)| match self.trim_hulls.get(&record) {
                Some(hull) => compute_hull_bounds(vertices, hull),
                None => vertices.into_iter().collect(),
            };
        triangles.into_iter().take(1 + usize::from(is_pair)).map(compute_triangle_bounds).collect()
    }
}

impl Blas {
    /// `leaf_bounds` is parallel to `primitives`.
    pub(super) fn prepare_for_refit(&mut self, leaf_bounds: &[Bounds], trim_hulls: TrimHulls) {
        self.refit_data = RefitData::new(self, leaf_bounds, trim_hulls).map(Arc::new);
        // These cover the trees of other poses too, so that a rebuild does not recompile the kernel.
        self.features.has_triangle_pairs = true;
        self.features.bvh_depth = self.features.bvh_depth.max(4 + self.count_triangles().max(1).ilog2() / 2);
    }

    pub(super) fn count_triangles(&self) -> u32 {
        self.source.triangle_count() as u32
    }

    /// Returns `None` if the BLAS must be rebuilt: `source` is not a pose of the same geometry, its alpha records
    /// differ, a pair's triangles have separated, or the tree has degraded.
    pub(super) fn refit_to_geometry(&self, source: &Arc<Geometry>) -> Option<Self> {
        let refit_data = self.refit_data.as_ref()?;
        let meshes = collect_meshes(source).filter(|meshes| self.can_refit_to(source, meshes))?;
        let bounds = source.bounds();
        let local_origin = bounds.local_origin();
        let (moved_leaves, attributes) = rayon::join(
            || self.move_leaves(refit_data, &meshes, local_origin),
            || self.repack_attributes(refit_data, &meshes),
        );
        let (primitives, leaf_bounds) = moved_leaves?;
        let mut nodes = self.nodes.clone();
        if refit_nodes(&mut nodes, &leaf_bounds).has_degraded_from(refit_data.initial_quality) {
            return None;
        }
        Some(Self {
            source: source.clone(),
            material_keys: self.material_keys.clone(),
            bounds,
            plane_bounds: self.plane_bounds,
            local_origin,
            nodes,
            primitives,
            parts: self.parts.clone(),
            attributes: attributes?,
            attribution_keys: self.attribution_keys.clone(),
            features: self.features.clone(),
            refit_data: self.refit_data.clone(),
        })
    }

    fn can_refit_to(&self, source: &Geometry, meshes: &[&Mesh]) -> bool {
        let mut parts = self.source.parts.iter().zip(&source.parts).zip(meshes);
        self.source.parts.len() == source.parts.len()
            && parts.all(|((old_part, part), mesh)| {
                let Some(old_mesh) = old_part.shape.as_mesh() else { return false };
                (old_part.material, old_part.object) == (part.material, part.object)
                    && old_mesh.triangles == mesh.triangles
                    && self.material_keys[&part.material].has_same_alpha_inputs(old_mesh, mesh)
            })
    }

    /// Returns the primitives and their boxes, or `None` if a pair's triangles have separated.
    fn move_leaves(
        &self,
        refit_data: &RefitData,
        meshes: &[&Mesh],
        local_origin: Vec3,
    ) -> Option<(Vec<Primitive>, Vec<Bounds>)> {
        let (mut primitives, mut bounds) =
            (self.primitives.clone(), vec![Bounds::EMPTY; self.primitives.len()]);
        let leaves = (&mut primitives, &mut bounds, &refit_data.leaves).into_par_iter();
        let are_pairs_intact = leaves.with_min_len(MIN_LEAVES_PER_TASK).all(|(primitive, bounds, leaf)| {
            let positions = &meshes[(primitive.flags >> PART_SHIFT) as usize].positions;
            let get_position =
                |vertex: u32| Vec3A::from(positions[vertex as usize]) - Vec3A::from(local_origin);
            let [a, b, c, d] = leaf.corners;
            let [a, b, c, d] = [get_position(a), get_position(b), get_position(c), get_position(d)];
            [primitive.a, primitive.b, primitive.c, primitive.d] = [a.into(), b.into(), c.into(), d.into()];
            *bounds = if primitive.flags & NON_OPAQUE == 0 {
                Bounds { min: a.min(b).min(c.min(d)).into(), max: a.max(b).max(c.max(d)).into() }
            } else {
                refit_data.compute_trimmed_bounds(primitive, leaf.is_pair)
            };
            leaf.duplicate_edge.is_none_or(|[start, end]| get_position(start) == a && get_position(end) == c)
        });
        are_pairs_intact.then_some((primitives, bounds))
    }

    /// Each part's vertex attributes are followed by its alpha records, which are copied. Returns `None` if the
    /// attributes no longer have the same layout.
    fn repack_attributes(&self, refit_data: &RefitData, meshes: &[&Mesh]) -> Option<Vec<u32>> {
        let mut pool = Vec::with_capacity(self.attributes.len());
        for ((old_part, mesh), triangles) in self.parts.iter().zip(meshes).zip(&refit_data.triangles) {
            let start = old_part.find_first_offset().unwrap_or(pool.len());
            pool.extend_from_slice(self.attributes.get(pool.len()..start)?);
            let uv_sets_in_use = self.material_keys[&(old_part.material as usize)].uv_sets_in_use;
            let Part { material, object, counter_slot, first_primitive, .. } = *old_part;
            let part = Part::new(Some(mesh), triangles, uv_sets_in_use, &mut pool);
            let part = Part { material, object, counter_slot, first_primitive, ..part };
            if bytemuck::bytes_of(&part) != bytemuck::bytes_of(old_part) {
                return None;
            }
        }
        pool.extend_from_slice(self.attributes.get(pool.len()..)?);
        Some(pool)
    }
}

fn collect_meshes(geometry: &Geometry) -> Option<Vec<&Mesh>> {
    geometry.parts.iter().map(|part| part.shape.as_mesh()).collect()
}
