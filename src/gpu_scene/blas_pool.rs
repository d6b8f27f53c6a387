//! The BLASes of all geometries, each built once, and their concatenation.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use rayon::prelude::*;

use super::attributes::Part;
use super::blas::{Blas, MaterialBuildKey, Primitive, ShaderFeatures};
use super::constants::{PART_SHIFT, SHAPE_KIND_MASK};
use super::opacity::AlphaTableCache;
use super::{CwbvhNode, TexturePool};
use crate::geometry::bvh_builder::BuildQuality;
use crate::scene::{self, Geometry, Scene};

pub(crate) struct BlasPool {
    pub blases: Vec<Arc<Blas>>,
    /// Shared by the poses of an animation, so that only the BLASes that differ are uploaded.
    pub layout: Arc<BlasLayout>,
    pub features: ShaderFeatures,
    material_keys: Vec<MaterialBuildKey>,
}

/// The start offsets of each BLAS, followed by the end offsets of the last.
pub(crate) struct BlasLayout(Vec<BlasOffsets>);

#[derive(Clone, Copy, Default)]
pub(crate) struct BlasOffsets {
    pub node: u32,
    pub primitive: u32,
    pub part: u32,
    pub attribute: u32,
}

impl BlasLayout {
    /// A BLAS that deforms gets spare capacity, so that a rebuild does not move the others.
    fn new(blases: &[Arc<Blas>]) -> Self {
        let mut offsets = vec![BlasOffsets::default()];
        for (index, blas) in blases.iter().enumerate() {
            let is_deformable = blas.refit_data.is_some();
            let compute_capacity = |count: usize| (if is_deformable { 2 * count + 4 } else { count }) as u32;
            let offset = offsets[index];
            offsets.push(BlasOffsets {
                node: offset.node + compute_capacity(blas.nodes.len()),
                primitive: offset.primitive
                    + if is_deformable { blas.count_triangles() } else { blas.primitives.len() as u32 },
                part: offset.part + blas.parts.len() as u32,
                attribute: offset.attribute + compute_capacity(blas.attributes.len()),
            });
        }
        Self(offsets)
    }

    fn has_capacity(&self, index: usize, blas: &Blas) -> bool {
        let (start, end) = (self.0[index], self.0[index + 1]);
        blas.nodes.len() as u32 <= end.node - start.node
            && blas.primitives.len() as u32 <= end.primitive - start.primitive
            && blas.parts.len() as u32 == end.part - start.part
            && blas.attributes.len() as u32 <= end.attribute - start.attribute
    }
}

impl BlasPool {
    pub(crate) fn new(
        scene: &Scene,
        texture_pool: &TexturePool,
        is_trimmed: bool,
        previous: Option<&Arc<Self>>,
    ) -> Arc<Self> {
        let material_keys: Vec<_> = scene
            .materials
            .iter()
            .map(|material| MaterialBuildKey::from_material(material, texture_pool, is_trimmed))
            .collect();
        let deformed_indices: HashSet<usize> = scene.animation.iter_deformed_geometries().collect();
        let same_materials = previous.filter(|previous| previous.material_keys == material_keys);
        if let Some(pool) = same_materials.and_then(|previous| previous.update_pose(scene, &deformed_indices))
        {
            return pool;
        }
        let cached_blases: HashMap<usize, &Arc<Blas>> =
            (previous.iter().flat_map(|previous| &previous.blases))
                .filter(|blas| blas.is_up_to_date(&material_keys))
                .map(|blas| (Arc::as_ptr(&blas.source).addr(), blas))
                .collect();
        let find_cached =
            |source: &Arc<Geometry>| cached_blases.get(&Arc::as_ptr(source).addr()).copied().cloned();
        if let Some(previous) = previous.filter(|previous| previous.blases.len() == scene.geometries.len()) {
            let mut pairs = previous.blases.iter().zip(&scene.geometries);
            if pairs
                .all(|(blas, source)| find_cached(source).is_some_and(|cached| Arc::ptr_eq(&cached, blas)))
            {
                return previous.clone();
            }
        }
        let alpha_tables = AlphaTableCache::new(scene, &material_keys);
        let parts = scene.geometries.iter().flat_map(|geometry| &geometry.parts);
        let quality = BuildQuality::from_leaf_count(parts.map(|part| part.shape.primitive_count()).sum());
        let build_blas = |(index, source): (usize, &Arc<Geometry>)| {
            find_cached(source).unwrap_or_else(|| {
                let is_deformable = deformed_indices.contains(&index);
                Arc::new(Blas::new(
                    source,
                    &scene.materials,
                    &material_keys,
                    &alpha_tables,
                    quality,
                    is_deformable,
                ))
            })
        };
        let blases: Vec<_> = scene.geometries.par_iter().enumerate().map(build_blas).collect();
        Self::from_blases(Arc::new(BlasLayout::new(&blases)), blases, material_keys)
    }

    fn from_blases(
        layout: Arc<BlasLayout>,
        blases: Vec<Arc<Blas>>,
        material_keys: Vec<MaterialBuildKey>,
    ) -> Arc<Self> {
        let mut features = ShaderFeatures::default();
        blases.iter().for_each(|blas| features.merge(&blas.features));
        Arc::new(Self { blases, layout, features, material_keys })
    }

    /// Refits or rebuilds the BLASes whose geometry has deformed. Returns `None` if any other geometry differs.
    fn update_pose(self: &Arc<Self>, scene: &Scene, deformed_indices: &HashSet<usize>) -> Option<Arc<Self>> {
        if self.blases.len() != scene.geometries.len() {
            return None;
        }
        let is_changed = |&index: &usize| !Arc::ptr_eq(&self.blases[index].source, &scene.geometries[index]);
        let changed_indices: Vec<usize> = (0..self.blases.len()).filter(is_changed).collect();
        if changed_indices.is_empty() {
            return Some(self.clone());
        }
        if !changed_indices.iter().all(|index| deformed_indices.contains(index)) {
            return None;
        }
        let alpha_tables = LazyLock::new(|| AlphaTableCache::new(scene, &self.material_keys));
        let update_blas = |&index: &usize| {
            let (source, quality) = (&scene.geometries[index], BuildQuality::FASTEST);
            let rebuild =
                || Blas::new(source, &scene.materials, &self.material_keys, &alpha_tables, quality, true);
            (index, self.blases[index].refit_to_geometry(source).unwrap_or_else(rebuild))
        };
        let (mut blases, mut has_capacity) = (self.blases.clone(), true);
        for (index, blas) in changed_indices.par_iter().map(update_blas).collect::<Vec<_>>() {
            has_capacity &= self.layout.has_capacity(index, &blas);
            blases[index] = Arc::new(blas);
        }
        let layout = if has_capacity { self.layout.clone() } else { Arc::new(BlasLayout::new(&blases)) };
        Some(Self::from_blases(layout, blases, self.material_keys.clone()))
    }

    /// Yields the geometries whose BLAS is not that of `previous`, which has the same layout.
    pub(crate) fn iter_changed_geometries(&self, previous: &Self) -> impl Iterator<Item = usize> {
        (0..self.blases.len()).filter(|&index| !Arc::ptr_eq(&self.blases[index], &previous.blases[index]))
    }

    /// The words of a geometry's attributes from the first to the last block that differs from `previous`, and
    /// their offset in the pool. In most poses only the normals change.
    pub(crate) fn find_changed_attributes(&self, previous: &Self, geometry_index: usize) -> (u32, &[u32]) {
        const BLOCK_SIZE: usize = 1024;
        let (old, new) =
            (&previous.blases[geometry_index].attributes, &self.blases[geometry_index].attributes);
        let is_changed = |&start: &usize| {
            let block = start..new.len().min(start + BLOCK_SIZE);
            old.get(block.clone()) != Some(&new[block])
        };
        let mut changed_starts = (0..new.len()).step_by(BLOCK_SIZE).filter(is_changed);
        let start = changed_starts.next().unwrap_or(new.len());
        let end = new.len().min(changed_starts.next_back().unwrap_or(start) + BLOCK_SIZE);
        (self.get_offsets(geometry_index).attribute + start as u32, &new[start..end])
    }

    pub(crate) fn get_offsets(&self, geometry_index: usize) -> BlasOffsets {
        self.layout.0[geometry_index]
    }

    /// The index of a geometry's root node. For `blases.len()` it is the total node count.
    pub(crate) fn root_index(&self, geometry_index: usize) -> u32 {
        self.get_offsets(geometry_index).node
    }

    pub(crate) fn first_primitive_index(&self, geometry_index: usize) -> u32 {
        self.get_offsets(geometry_index).primitive
    }

    /// The scene part at `index` of the kernel's `parts` array.
    pub(crate) fn find_part(&self, index: u32) -> &scene::Part {
        let geometry_index = self.layout.0.partition_point(|offset| offset.part <= index) - 1;
        &self.blases[geometry_index].source.parts[(index - self.get_offsets(geometry_index).part) as usize]
    }

    /// Returns the items of `geometries` as they are stored from the offset of the first.
    fn concatenate_items<Item: Copy + Default>(
        &self,
        geometries: Range<usize>,
        get_start: impl Fn(BlasOffsets) -> u32,
        get_items: impl Fn(&Blas) -> &[Item],
        relocate: impl Fn(Item, BlasOffsets) -> Item,
    ) -> Vec<Item> {
        let first_item = get_start(self.get_offsets(geometries.start));
        let find_start = |index: usize| (get_start(self.get_offsets(index)) - first_item) as usize;
        let mut concatenated = Vec::with_capacity(find_start(geometries.end));
        for index in geometries {
            let offsets = self.get_offsets(index);
            concatenated.resize(find_start(index), Item::default());
            concatenated.extend(get_items(&self.blases[index]).iter().map(|&item| relocate(item, offsets)));
        }
        concatenated
    }

    pub(crate) fn collect_nodes(&self, geometries: Range<usize>) -> Vec<CwbvhNode> {
        let relocate =
            |node: CwbvhNode, offset: BlasOffsets| node.with_offsets(offset.node, offset.primitive);
        self.concatenate_items(geometries, |offset| offset.node, |blas| &blas.nodes, relocate)
    }

    pub(crate) fn collect_primitives(&self, geometries: Range<usize>) -> Vec<Primitive> {
        let relocate = |primitive: Primitive, offset: BlasOffsets| Primitive {
            flags: primitive.flags + (offset.part << PART_SHIFT),
            // Only in a triangle is this an offset.
            alpha_record: primitive.alpha_record
                + if primitive.flags & SHAPE_KIND_MASK == 0 { offset.attribute } else { 0 },
            second_alpha_record: primitive.second_alpha_record + offset.attribute,
            ..primitive
        };
        self.concatenate_items(geometries, |offset| offset.primitive, |blas| &blas.primitives, relocate)
    }

    pub(crate) fn collect_parts(&self, geometries: Range<usize>) -> Vec<Part> {
        let relocate = |part: Part, offset: BlasOffsets| part.with_offset(offset.attribute);
        self.concatenate_items(geometries, |offset| offset.part, |blas| &blas.parts, relocate)
    }

    pub(crate) fn collect_attributes(&self, geometries: Range<usize>) -> Vec<u32> {
        self.concatenate_items(geometries, |offset| offset.attribute, |blas| &blas.attributes, |word, _| word)
    }
}
