//! The emitter hierarchy, packed for `shaders/raytrace/emitters.wgsl`, which documents the records.

use glam::{Vec2, Vec3, Vec4};

use super::GpuScene;
use super::constants::{EMITTER_LEAF_FLAG, EMITTER_TEXTURED_FLAG, SINGLE_SIDED};
use crate::geometry::emitters::{
    EmissivePrimitive, compute_bounding_sphere, get_emission, get_oriented_vertices,
};
use crate::geometry::{EmitterChild, EmitterCluster, EmitterTree};
use crate::scene::shape::ShapeRef;

type Texel = [u32; 4];

/// A node or an emitter.
pub(crate) type EmitterRecord = [Texel; 8];

pub(crate) struct EmitterTable {
    /// The nodes, followed by the emitters.
    pub records: Vec<EmitterRecord>,
    pub features: EmitterFeatures,
}

/// What the kernel needs to sample an [`EmitterTable`].
#[derive(Clone, Copy, Default)]
pub(crate) struct EmitterFeatures {
    pub has_emitters: bool,
    pub has_inner_nodes: bool,
    pub has_analytic_shapes: bool,
    pub has_textures: bool,
    /// See [`EmitterTree::emission_threshold`].
    pub emission_threshold: f32,
}

impl EmitterTable {
    pub(crate) fn new(gpu_scene: &GpuScene) -> Self {
        let EmitterTree { emitters, nodes, emission_threshold } = EmitterTree::new(&gpu_scene.scene);
        let mut features = EmitterFeatures {
            has_emitters: !nodes.is_empty(),
            has_inner_nodes: nodes.len() > 1,
            emission_threshold,
            ..EmitterFeatures::default()
        };
        let pack_child = |(cluster, child): (EmitterCluster, EmitterChild)| {
            let record_index = match child {
                EmitterChild::Node(index) => index as u32,
                EmitterChild::Emitter(index) => (nodes.len() + index) as u32 | EMITTER_LEAF_FLAG,
            };
            pack_cluster(&cluster, record_index, gpu_scene.tlas.local_origin)
        };
        let mut records: Vec<EmitterRecord> =
            nodes.iter().map(|node| bytemuck::cast(node.map(pack_child))).collect();
        records.extend(emitters.iter().map(|&emitter| pack_emitter(gpu_scene, emitter, &mut features)));
        Self { records, features }
    }
}

fn pack_texel(vector: Vec3, word: u32) -> Texel {
    [vector.x.to_bits(), vector.y.to_bits(), vector.z.to_bits(), word]
}

fn pack_cluster(cluster: &EmitterCluster, record_index: u32, local_origin: Vec3) -> [Texel; 2] {
    let lobe = (cluster.axis.extend(cluster.isotropic) * 32767.0).round().as_i16vec4();
    let [axis_xy, axis_z_and_isotropic]: [u32; 2] = bytemuck::cast(lobe.to_array());
    let signed_radius = if cluster.is_two_sided { -cluster.radius } else { cluster.radius };
    [
        pack_texel(cluster.center - local_origin, record_index),
        [cluster.intensity.to_bits(), signed_radius.to_bits(), axis_xy, axis_z_and_isotropic],
    ]
}

fn pack_emitter(
    gpu_scene: &GpuScene,
    emitter: EmissivePrimitive,
    features: &mut EmitterFeatures,
) -> EmitterRecord {
    let ((instance, part), local_origin) =
        (emitter.get_instance_and_part(&gpu_scene.scene), gpu_scene.tlas.local_origin);
    let material = &gpu_scene.scene.materials[part.material];
    let (emission, emission_map) = get_emission(material);
    let mut details = [Vec4::ZERO; 4];
    let [a, b, c] = match part.shape.form() {
        ShapeRef::Analytic(shape) => {
            features.has_analytic_shapes = true;
            let (center, radius) = compute_bounding_sphere(part, instance.world_from_object);
            details[0] = (center - local_origin).extend(radius);
            shape.pack_parameters(gpu_scene.blas_pool.blases[instance.geometry].local_origin)
        }
        ShapeRef::SweptSpheres(_) | ShapeRef::Lathe(_) | ShapeRef::Solid(_) => {
            unreachable!("`is_sampled_emitter` excludes these shapes")
        }
        ShapeRef::Mesh(mesh) => {
            let vertices = get_oriented_vertices(mesh, emitter.primitive_index, instance.world_from_object);
            for (corner, vertex) in vertices.into_iter().enumerate() {
                let [uv, second_uv]: [Vec2; 2] =
                    [0, 1].map(|set| mesh.uvs[set].get(vertex).copied().unwrap_or_default());
                details[0][corner] = mesh.colors.get(vertex).map_or(1.0, |color| color.w);
                details[1 + corner] = Vec4::from((uv, second_uv));
            }
            let world_from_object = instance.world_from_object.as_daffine3();
            vertices.map(|vertex| {
                (world_from_object.transform_point3(mesh.positions[vertex].as_dvec3())
                    - local_origin.as_dvec3())
                .as_vec3()
            })
        }
    };
    let has_vertex_alpha = part.shape.as_mesh().is_some() && details[0].truncate() != Vec3::ONE;
    let is_textured =
        emission_map.is_some() || material.alpha_map().is_some() || material.alpha < 1.0 || has_vertex_alpha;
    features.has_textures |= is_textured;
    let flags = part.shape.kind()
        | if material.has_backface_culling() { SINGLE_SIDED } else { 0 }
        | if is_textured { EMITTER_TEXTURED_FLAG } else { 0 };
    let head = [
        pack_texel(a, flags),
        pack_texel(b, part.material as u32),
        pack_texel(c, emitter.instance_index as u32),
        pack_texel(emission, 0),
    ];
    bytemuck::cast([head, details.map(|detail| detail.to_array().map(f32::to_bits))])
}
