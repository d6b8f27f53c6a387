//! A bottom-level acceleration structure: one geometry's primitives and their BVH, with indices starting at
//! 0.

use std::collections::{BTreeSet, HashMap};
use std::mem::{Discriminant, discriminant};
use std::sync::Arc;

use glam::Vec3;

use super::attributes::Part;
use super::blas_refit::{RefitData, TrimHulls};
use super::constants::{
    MICROMAP_SIZE_SHIFT, NO_SHADOW, NON_OPAQUE, NONE, PART_SHIFT, SINGLE_SIDED, TRANSMISSIVE,
};
use super::cwbvh::{Cwbvh, CwbvhNode};
use super::opacity::{AlphaPart, AlphaTableCache};
use super::solids::{SolidFeatures, SolidPacker};
use super::triangle_pairs::{align_shared_edges, push_triangle};
use super::{TexturePool, swept_spheres};
use crate::frame::AttributionKey;
use crate::geometry::OpacityClass;
use crate::geometry::bvh_builder::BuildQuality;
use crate::gpu_layout::shared_struct;
use crate::scene::shape::ShapeRef;
use crate::scene::{self, AlphaMode, Bounds, Geometry, Material, Mesh, TextureBinding};

shared_struct! {
    pub(crate) struct Primitive {
        a: Vec3,
        flags: u32,
        b: Vec3,
        priority: u32,
        c: Vec3,
        alpha_record: u32,
        d: Vec3,
        second_alpha_record: u32,
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Leaf {
    pub bounds: Bounds,
    pub primitive: Primitive,
}

/// The material properties that a BLAS depends on. It needs no rebuild while they are unchanged.
#[derive(Clone, PartialEq)]
pub(crate) struct MaterialBuildKey {
    flags: u32,
    alpha_mode: Discriminant<AlphaMode>,
    /// The alpha and the cutoff, unless they are animated.
    static_alpha: Option<(f32, AlphaMode)>,
    alpha_uv_set: Option<usize>,
    pub uv_sets_in_use: [bool; 2],
    /// The alpha texture used for trimming, and the mip level of it that the kernel reads.
    trim_texture: Option<(TextureBinding, u32)>,
}

impl MaterialBuildKey {
    pub(crate) fn from_material(material: &Material, texture_pool: &TexturePool, is_trimmed: bool) -> Self {
        let select_flag = |is_set: bool, bit: u32| if is_set { bit } else { 0 };
        // Alpha that is animated is not trimmed, and only its mode determines the opacity class.
        let is_static = !material.animated_properties().coverage;
        let static_binding = material
            .alpha_map()
            .filter(|binding| is_trimmed && is_static && binding.uv_velocity == glam::Vec2::ZERO);
        Self {
            flags: select_flag(material.has_backface_culling(), SINGLE_SIDED)
                | select_flag(material.is_transmissive(), TRANSMISSIVE)
                | select_flag(!material.casts_shadow, NO_SHADOW),
            alpha_mode: discriminant(&material.alpha_mode),
            static_alpha: is_static.then_some((material.alpha, material.alpha_mode)),
            alpha_uv_set: material.alpha_map().map(|binding| binding.uv_set),
            uv_sets_in_use: [0, 1].map(|uv_set| {
                material.texture_bindings().into_iter().flatten().any(|binding| binding.uv_set == uv_set)
                    || uv_set == 0 && material.is_anisotropic()
            }),
            trim_texture: static_binding
                .map(|binding| (binding.clone(), texture_pool.base_level(&binding.texture))),
        }
    }

    pub(crate) fn trim_texture(&self) -> Option<&(TextureBinding, u32)> {
        self.trim_texture.as_ref()
    }

    /// Whether two meshes with this material have the same opacity class and alpha records.
    pub(crate) fn has_same_alpha_inputs(&self, left: &Mesh, right: &Mesh) -> bool {
        let [left_alphas, right_alphas] = [left, right].map(|mesh| mesh.colors.iter().map(|color| color.w));
        self.alpha_uv_set.is_none_or(|uv_set| left.uvs[uv_set] == right.uvs[uv_set])
            && (self.alpha_mode == discriminant(&AlphaMode::Opaque) || left_alphas.eq(right_alphas))
    }
}

/// The kernel features that a set of geometries requires.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct ShaderFeatures {
    /// Values of `Shape::kind`.
    pub shape_kinds: BTreeSet<u32>,
    pub primitive_flags: u32,
    pub blended_primitive_count: usize,
    /// A ray may have to intersect one analytic shape more than once.
    pub has_multi_hit_shapes: bool,
    pub has_non_opaque_analytic_shapes: bool,
    pub has_triangle_pairs: bool,
    pub has_micromaps: bool,
    pub has_normals: bool,
    pub has_tangents: bool,
    pub has_vertex_colors: bool,
    pub solids: SolidFeatures,
    pub bvh_depth: u32,
}

impl ShaderFeatures {
    pub(crate) fn merge(&mut self, other: &Self) {
        self.shape_kinds.extend(&other.shape_kinds);
        self.primitive_flags |= other.primitive_flags;
        self.blended_primitive_count += other.blended_primitive_count;
        self.has_multi_hit_shapes |= other.has_multi_hit_shapes;
        self.has_non_opaque_analytic_shapes |= other.has_non_opaque_analytic_shapes;
        self.has_triangle_pairs |= other.has_triangle_pairs;
        self.has_micromaps |= other.has_micromaps;
        self.has_normals |= other.has_normals;
        self.has_tangents |= other.has_tangents;
        self.has_vertex_colors |= other.has_vertex_colors;
        self.solids.merge_features(other.solids);
        self.bvh_depth = self.bvh_depth.max(other.bvh_depth);
    }
}

pub(crate) struct Blas {
    pub source: Arc<Geometry>,
    /// By material index, for the materials that the geometry uses.
    pub material_keys: HashMap<usize, MaterialBuildKey>,
    pub bounds: Bounds,
    /// The bounds of the infinite planes, which `bounds` omits.
    pub plane_bounds: Bounds,
    /// Positions are relative to this point.
    pub local_origin: Vec3,
    pub nodes: Vec<CwbvhNode>,
    pub primitives: Vec<Primitive>,
    pub parts: Vec<Part>,
    pub attributes: Vec<u32>,
    /// The key of each counter slot.
    pub attribution_keys: Vec<AttributionKey>,
    pub features: ShaderFeatures,
    /// Set if the geometry deforms.
    pub(super) refit_data: Option<Arc<RefitData>>,
}

/// What the parts of a geometry contribute to its BVH.
struct Leaves {
    leaves: Vec<Leaf>,
    /// Set if the geometry deforms.
    trim_hulls: Option<TrimHulls>,
    solid_packer: SolidPacker,
}

impl Blas {
    pub(crate) fn is_up_to_date(&self, material_keys: &[MaterialBuildKey]) -> bool {
        self.material_keys
            .iter()
            .all(|(&material_index, material_key)| material_keys.get(material_index) == Some(material_key))
    }

    pub(crate) fn new(
        source: &Arc<Geometry>,
        materials: &[Material],
        material_keys: &[MaterialBuildKey],
        alpha_tables: &AlphaTableCache,
        quality: BuildQuality,
        is_deformable: bool,
    ) -> Self {
        let bounds = source.bounds();
        let mut blas = Self {
            source: source.clone(),
            material_keys: HashMap::new(),
            bounds,
            plane_bounds: source.compute_plane_bounds(),
            local_origin: bounds.local_origin(),
            nodes: Vec::new(),
            primitives: Vec::new(),
            parts: Vec::new(),
            attributes: Vec::new(),
            attribution_keys: Vec::new(),
            features: ShaderFeatures::default(),
            refit_data: None,
        };
        let (trim_hulls, solid_packer) =
            (is_deformable.then(TrimHulls::new), SolidPacker::new(blas.local_origin));
        let mut leaves = Leaves { leaves: Vec::new(), trim_hulls, solid_packer };
        let (mut slot_allocator, mut first_primitive) = (CounterSlotAllocator::default(), 0);
        for part in &source.parts {
            let material_key = &material_keys[part.material];
            blas.material_keys.entry(part.material).or_insert_with(|| material_key.clone());
            let triangles = part.shape.as_mesh().map_or(Vec::new(), align_shared_edges);
            let (uv_sets_in_use, pool) = (material_key.uv_sets_in_use, &mut blas.attributes);
            let attributes = match part.shape.as_swept_spheres() {
                Some(shape) => Part::from_swept_spheres(shape, uv_sets_in_use, pool),
                None => Part::new(part.shape.as_mesh(), &triangles, uv_sets_in_use, pool),
            };
            let counter_slot = slot_allocator.get_or_insert(AttributionKey {
                instance: None,
                object: Some(part.object),
                material: Some(part.material),
            });
            blas.add_part(
                (part, &triangles),
                &materials[part.material],
                material_key,
                first_primitive,
                alpha_tables,
                &mut leaves,
            );
            blas.parts.push(Part {
                material: part.material as u32,
                object: part.object as u32,
                counter_slot,
                first_primitive,
                local_origin: blas.local_origin.into(),
                ..attributes
            });
            blas.features.has_normals |= attributes.normal_offset != NONE;
            blas.features.has_tangents |= attributes.tangent_offset != NONE;
            blas.features.has_vertex_colors |= attributes.color_offset != NONE;
            first_primitive += part.shape.primitive_count() as u32;
        }
        let Leaves { leaves, trim_hulls, solid_packer } = leaves;
        blas.features.solids.merge_features(solid_packer.features);
        let bvh = Cwbvh::separate_unbounded(leaves.iter().map(|leaf| leaf.bounds), quality);
        blas.primitives =
            bvh.leaf_indices.iter().map(|&leaf_index| leaves[leaf_index as usize].primitive).collect();
        (blas.nodes, blas.features.bvh_depth) = (bvh.nodes, bvh.depth);
        blas.assign_node_counter_slots(slot_allocator);
        if let Some(trim_hulls) = trim_hulls {
            let leaf_bounds = bvh.leaf_indices.iter().map(|&leaf_index| leaves[leaf_index as usize].bounds);
            blas.prepare_for_refit(&Vec::from_iter(leaf_bounds), trim_hulls);
        }
        blas
    }

    fn add_part(
        &mut self,
        (part, triangles): (&scene::Part, &[[u32; 3]]),
        material: &Material,
        material_key: &MaterialBuildKey,
        first_primitive: u32,
        alpha_tables: &AlphaTableCache,
        Leaves { leaves, trim_hulls, solid_packer }: &mut Leaves,
    ) {
        let opacity_class = OpacityClass::from_surface(&part.shape, material);
        if opacity_class == OpacityClass::Transparent {
            return;
        }
        let flags = material_key.flags | if opacity_class == OpacityClass::Opaque { 0 } else { NON_OPAQUE };
        let (kind, part_index) = (part.shape.kind(), self.parts.len() as u32);
        let build_primitive = |[a, b, c]: [Vec3; 3], index: u32| Primitive {
            a,
            b,
            c,
            flags: kind | flags | part_index << PART_SHIFT,
            priority: opacity_class.compute_priority(material.is_transmissive(), first_primitive + index),
            d: c,
            ..Primitive::default()
        };
        let mut features = ShaderFeatures {
            shape_kinds: [kind].into(),
            primitive_flags: flags,
            blended_primitive_count: if opacity_class == OpacityClass::Blended {
                part.shape.primitive_count()
            } else {
                0
            },
            ..ShaderFeatures::default()
        };
        if part.shape.as_mesh().is_none() {
            features.has_multi_hit_shapes = flags & !NO_SHADOW != 0;
            features.has_non_opaque_analytic_shapes = flags & NON_OPAQUE != 0;
        }
        features.solids.include_shape(&part.shape);
        match part.shape.form() {
            ShapeRef::SweptSpheres(shape) => {
                leaves.extend(swept_spheres::build_leaves(
                    shape,
                    build_primitive([Vec3::ZERO; 3], 0),
                    self.local_origin,
                ));
            }
            ShapeRef::Lathe(lathe) => {
                let template = build_primitive([Vec3::ZERO; 3], 0);
                leaves.extend(solid_packer.build_lathe_leaves(lathe, template, &mut self.attributes));
            }
            ShapeRef::Solid(face) => {
                let template = build_primitive([Vec3::ZERO; 3], 0);
                leaves.extend(solid_packer.build_face_leaves(face, template, &mut self.attributes));
                features.has_multi_hit_shapes = true;
            }
            ShapeRef::Analytic(shape) => {
                leaves.push(Leaf {
                    bounds: shape.bounds().translated(-self.local_origin),
                    primitive: build_primitive(shape.pack_parameters(self.local_origin), 0),
                });
            }
            ShapeRef::Mesh(mesh) => {
                // A triangle of a deforming mesh may have an area in another pose.
                let (local_origin, keeps_all) = (self.local_origin, trim_hulls.is_some());
                let triangles = triangles.iter().zip(0..).filter_map(|(&vertex_indices, index)| {
                    let vertices =
                        vertex_indices.map(|vertex| mesh.positions[vertex as usize] - local_origin);
                    let leaf = Leaf {
                        bounds: vertices.into_iter().collect(),
                        primitive: build_primitive(vertices, index),
                    };
                    (keeps_all || has_area(vertices)).then_some((vertex_indices, leaf))
                });
                leaves.reserve(mesh.triangles.len());
                let mut add_triangle = |leaf: Leaf| {
                    features.has_micromaps |= leaf.primitive.alpha_record >> MICROMAP_SIZE_SHIFT != 0;
                    features.has_triangle_pairs |= push_triangle(leaves, leaf);
                };
                if opacity_class == OpacityClass::Opaque {
                    triangles.for_each(|(_, leaf)| add_triangle(leaf));
                } else {
                    let alpha_part =
                        AlphaPart { mesh, material, material_index: part.material, material_key };
                    alpha_part
                        .build_leaves(triangles, alpha_tables, &mut self.attributes, trim_hulls.as_mut())
                        .into_iter()
                        .for_each(add_triangle);
                }
            }
        }
        self.features.merge(&features);
    }

    /// Assigns each node the counter slot of the object and material that its whole subtree shares.
    fn assign_node_counter_slots(&mut self, mut slot_allocator: CounterSlotAllocator) {
        for index in (0..self.nodes.len()).rev() {
            let node = self.nodes[index];
            let get_part = |primitive: &Primitive| self.parts[(primitive.flags >> PART_SHIFT) as usize];
            let leaf_slots =
                self.primitives[node.leaf_range()].iter().map(|primitive| get_part(primitive).counter_slot);
            let child_slots =
                self.nodes[node.child_range()].iter().map(|child| child.counter_slot).chain(leaf_slots);
            let common_slot = child_slots.reduce(|left, right| slot_allocator.find_common_slot(left, right));
            self.nodes[index].counter_slot =
                common_slot.unwrap_or_else(|| slot_allocator.get_or_insert(AttributionKey::default()));
        }
        self.attribution_keys = slot_allocator.keys;
    }
}

/// The kernel multiplies three lengths, which would underflow to 0 for a smaller triangle.
fn has_area([a, b, c]: [Vec3; 3]) -> bool {
    let normal = (b - a).cross(c - a);
    normal.is_finite() && normal.abs().max_element() > 1e-25
}

/// Assigns a counter slot to each distinct attribution key of one geometry.
#[derive(Default)]
struct CounterSlotAllocator {
    keys: Vec<AttributionKey>,
    slots_by_key: HashMap<AttributionKey, u32>,
}

impl CounterSlotAllocator {
    fn get_or_insert(&mut self, key: AttributionKey) -> u32 {
        *self.slots_by_key.entry(key).or_insert_with(|| {
            self.keys.push(key);
            self.keys.len() as u32 - 1
        })
    }

    fn find_common_slot(&mut self, left: u32, right: u32) -> u32 {
        if left == right {
            return left;
        }
        let [left, right] = [left, right].map(|counter_slot| self.keys[counter_slot as usize]);
        let object = left.object.filter(|_| left.object == right.object);
        self.get_or_insert(AttributionKey {
            instance: None,
            object,
            material: left.material.filter(|_| left.material == right.material),
        })
    }
}
