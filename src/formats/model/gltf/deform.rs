//! Reads and validates morph targets and skins.

use std::ops::Range;

use glam::{Affine3A, Mat4, Vec4};

use super::add_context;
use super::buffers::BufferData;
use super::primitive::VertexReader;
use super::schema::{Primitive, Root, get_checked};
use super::transforms::ResolvedNode;
use crate::formats::model::{Result, ensure};
use crate::scene::{
    Bone, DeformableMesh, Deformation, Displacements, Influence, Mesh, Rig, Skin, VertexAttribute,
};

/// The morph target weights and the skin that a node applies to its mesh.
#[derive(Default)]
pub(crate) struct Pose {
    /// One default weight per morph target.
    weights: Vec<f32>,
    /// The rig's parameters for `weights`, if a clip animates them.
    animated_weights: Option<Range<usize>>,
    /// Empty if the mesh has no skin.
    bones: Vec<Bone>,
    /// The mesh-to-world matrix of each bone in the rest pose.
    rest_matrices: Vec<Mat4>,
}

impl Root {
    pub(crate) fn count_morph_targets(&self, node: usize) -> Result<usize> {
        let Some(mesh) = self.nodes[node].mesh else { return Ok(0) };
        let primitives = &get_checked(&self.meshes, mesh, "mesh")?.primitives;
        Ok(primitives.iter().map(|primitive| primitive.targets.len()).max().unwrap_or(0))
    }

    /// Returns the weights of `node`, or else those of its mesh, or else zeros.
    pub(crate) fn get_default_weights(&self, node: usize) -> Result<Vec<f32>> {
        let target_count = self.count_morph_targets(node)?;
        let Some(mesh) = self.nodes[node].mesh.filter(|_| target_count > 0) else { return Ok(Vec::new()) };
        let (owner, index, weights) = match &self.nodes[node].weights[..] {
            [] => ("mesh", mesh, &self.meshes[mesh].weights[..]),
            weights => ("node", node, weights),
        };
        // Zeros are the default, so their number has no effect.
        let is_default = weights.iter().all(|&weight| weight == 0.0);
        ensure(is_default || weights.len() == target_count, || {
            format!(
                "{owner} {index} has {} weights, expected one per morph target: {target_count}",
                weights.len()
            )
        })?;
        Ok(if is_default { vec![0.0; target_count] } else { weights.to_vec() })
    }
}

impl Pose {
    pub(crate) fn new(weights: Vec<f32>, animated_weights: Option<Range<usize>>) -> Self {
        Self { weights, animated_weights, ..Self::default() }
    }

    pub(crate) fn count_deformers(&self) -> usize {
        self.weights.len() + self.bones.len()
    }

    fn is_animated(&self) -> bool {
        self.animated_weights.is_some() || self.bones.iter().any(|bone| bone.joint.is_some())
    }

    pub(crate) fn read_bones(
        &mut self,
        data: &BufferData,
        nodes: &[ResolvedNode],
        index: usize,
    ) -> Result<()> {
        let skin = get_checked(&data.root.skins, index, "skin")?;
        let mut read_bones = || {
            ensure(!skin.joints.is_empty(), || "there are no joints".into())?;
            let matrices = skin.inverse_bind_matrices.map(|index| data.read_accessor(index)).transpose()?;
            let matrix_count = matrices.as_ref().map_or(usize::MAX, |matrices| {
                if matrices.component_count() == 16 { matrices.count } else { 0 }
            });
            ensure(matrix_count >= skin.joints.len(), || {
                format!("inverseBindMatrices has {matrix_count} MAT4 values, expected {}", skin.joints.len())
            })?;
            for (slot, &node) in skin.joints.iter().enumerate() {
                let node = get_checked(nodes, node, "node")?;
                let node_from_mesh = matrices.as_ref().map_or(Affine3A::IDENTITY, |matrices| {
                    Affine3A::from_mat4(Mat4::from_cols_array(&matrices.read_floats(slot)))
                });
                let [world_from_mesh, joint_from_mesh] = [node.world_from_node, node.joint_from_node]
                    .map(|transform| (transform * node_from_mesh.as_daffine3()).as_affine3a());
                self.bones.push(Bone { joint: node.joint, joint_from_mesh });
                self.rest_matrices.push(world_from_mesh.into());
            }
            Ok(())
        };
        read_bones().map_err(add_context(format!("skin {index}")))
    }

    /// An upper bound on the offsets and joint weights that [`Pose::read_deformable_mesh`] reads. It is computed
    /// from the JSON alone.
    pub(crate) fn count_declared_values(&self, data: &BufferData, primitive: &Primitive) -> usize {
        let positions =
            primitive.attributes.get("POSITION").and_then(|&index| data.root.accessors.get(index));
        let corner_count = primitive.declared_triangle_count(data).saturating_mul(3);
        let targets = primitive.targets.iter().enumerate().filter(|&(target, _)| self.uses_target(target));
        let joint_set_count = if self.bones.is_empty() { 0 } else { count_joint_sets(primitive) };
        let values_per_vertex = targets.map(|(_, target)| target.len()).sum::<usize>() + 4 * joint_set_count;
        positions.map_or(0, |positions| positions.count).min(corner_count).saturating_mul(values_per_vertex)
    }

    /// `uv_semantics` names the attributes in `bind_mesh.uvs`.
    pub(crate) fn read_deformable_mesh(
        &self,
        vertices: &VertexReader,
        mut bind_mesh: Mesh,
        uv_semantics: [&str; 2],
    ) -> Result<DeformableMesh> {
        let attributes = [
            ("POSITION", VertexAttribute::Position, bind_mesh.positions.len()),
            ("NORMAL", VertexAttribute::Normal, bind_mesh.normals.len()),
            ("TANGENT", VertexAttribute::Tangent, bind_mesh.tangents.len()),
            (uv_semantics[0], VertexAttribute::Uv(0), bind_mesh.uvs[0].len()),
            (uv_semantics[1], VertexAttribute::Uv(1), bind_mesh.uvs[1].len()),
            ("COLOR_0", VertexAttribute::Color, bind_mesh.colors.len()),
        ];
        let mut displacements = Vec::new();
        for (target, accessors) in vertices.primitive.targets.iter().enumerate() {
            for (semantic, attribute, vertex_count) in attributes {
                if let Some(&accessor) =
                    accessors.get(semantic).filter(|_| vertex_count > 0 && self.uses_target(target))
                {
                    let offsets = read_offsets(vertices, accessor, attribute)
                        .map_err(|error| add_context(format!("morph target {target}: {semantic}"))(error))?;
                    displacements.push(Displacements { target, attribute, offsets });
                }
            }
        }
        let skin = self.read_skin(vertices, bind_mesh.positions.len())?;
        let is_mirrored = |matrix: &Mat4| matrix.determinant() < 0.0;
        if 2 * skin.iter_matrices(&self.rest_matrices).filter(is_mirrored).count() > bind_mesh.positions.len()
        {
            bind_mesh.triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
        }
        Ok(DeformableMesh { bind_mesh, displacements, skin })
    }

    /// Returns the mesh in the rest pose, and `mesh` itself if a clip deforms it.
    pub(crate) fn apply_rest_pose(&self, mesh: DeformableMesh) -> (Mesh, Option<DeformableMesh>) {
        if mesh.displacements.is_empty() && self.bones.is_empty() && !self.is_animated() {
            return (mesh.bind_mesh, None);
        }
        (mesh.deform_mesh(&self.weights, &self.rest_matrices), self.is_animated().then_some(mesh))
    }

    /// Makes `rig` deform `geometry`, whose parts have `meshes`.
    pub(crate) fn add_deformation(&self, rig: &mut Rig, geometry: usize, meshes: Vec<DeformableMesh>) {
        let weights = self.animated_weights.clone().unwrap_or_else(|| rig.add_parameters(&self.weights));
        rig.deformations.push(Deformation { geometry, weights, bones: self.bones.clone(), meshes });
    }

    fn uses_target(&self, target: usize) -> bool {
        self.animated_weights.is_some() || self.weights[target] != 0.0
    }

    fn read_skin(&self, vertices: &VertexReader, vertex_count: usize) -> Result<Skin> {
        if self.bones.is_empty() {
            return Ok(Skin::default());
        }
        let read_set = |set: usize| {
            let joints = vertices.read_attribute(&format!("JOINTS_{set}"), Vec4::as_uvec4)?;
            let weights = vertices.read_attribute(&format!("WEIGHTS_{set}"), |weights| weights)?;
            ensure(weights.len() == joints.len(), || format!("JOINTS_{set} has no matching WEIGHTS_{set}"))?;
            Ok((joints, weights))
        };
        let sets: Vec<_> = (0..count_joint_sets(vertices.primitive)).map(read_set).collect::<Result<_>>()?;
        let mut skin = Skin { influences: Vec::new(), offsets: vec![0] };
        for vertex in 0..vertex_count {
            let start = skin.influences.len();
            let pairs = sets.iter().flat_map(|(joints, weights)| {
                joints[vertex].to_array().into_iter().zip(weights[vertex].to_array())
            });
            let influences = pairs.map(|(bone, weight)| Influence { bone, weight });
            skin.influences.extend(influences.filter(|influence| influence.weight > 0.0));
            if skin.influences.len() == start {
                skin.influences.push(Influence { bone: 0, weight: 1.0 });
            }
            self.normalize_influences(&mut skin.influences[start..])?;
            skin.offsets.push(skin.influences.len() as u32);
        }
        Ok(skin)
    }

    /// Validates the influences of one vertex. Quantized weights sum to 1 only approximately.
    fn normalize_influences(&self, influences: &mut [Influence]) -> Result<()> {
        let sum: f32 = influences.iter().map(|influence| influence.weight).sum();
        ensure(sum.is_finite(), || format!("the joint weights of a vertex sum to {sum}, expected 1"))?;
        for Influence { bone, weight } in influences {
            let matrix = self.rest_matrices.get(*bone as usize);
            ensure(matrix.is_some(), || {
                format!("joint {bone} is out of range: the skin has {}", self.bones.len())
            })?;
            ensure(matrix.is_some_and(Mat4::is_finite), || {
                format!("the inverse bind matrix of joint {bone} is not finite")
            })?;
            *weight /= sum;
        }
        Ok(())
    }
}

fn count_joint_sets(primitive: &Primitive) -> usize {
    (0..).take_while(|set| primitive.attributes.contains_key(&format!("JOINTS_{set}"))).count()
}

/// Exporters write NaN for the normals of degenerate triangles, so only a position must be finite.
fn read_offsets(
    vertices: &VertexReader,
    accessor: usize,
    attribute: VertexAttribute,
) -> Result<Vec<(u32, [f32; 4])>> {
    let offsets = vertices.read_displacements(accessor)?;
    ensure(
        attribute != VertexAttribute::Position || offsets.iter().all(|offset| offset.is_finite()),
        || format!("accessor {accessor} contains a non-finite value"),
    )?;
    let used_offsets = (0..).zip(offsets).filter(|(_, offset)| offset.is_finite() && *offset != Vec4::ZERO);
    Ok(used_offsets.map(|(vertex, offset)| (vertex, offset.to_array())).collect())
}
