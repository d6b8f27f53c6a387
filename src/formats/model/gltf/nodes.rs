//! Converts the node hierarchy to instances, lights, cameras and an animation rig.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;

use glam::{Affine3A, Vec3, Vec4};
use rayon::prelude::*;

use super::animations::Animations;
use super::buffers::{BufferData, collect_in_order};
use super::deform::Pose;
use super::material::MaterialKey;
use super::pointers::ObjectKey;
use super::schema::{Node, Primitive, Root, get_checked};
use super::transforms::{self, ResolvedNode};
use super::{add_context, cameras_lights, hierarchy, names, primitive};
use crate::formats::model::vertices::{remove_non_finite_triangles, warn_non_finite_faces};
use crate::formats::model::{Result, create_empty_scene, ensure, points_lines};
use crate::formats::paths::get_file_stem;
use crate::formats::{Loader, limits};
use crate::scene::{DeformableMesh, Geometry, Instance, Joint, JointAttachment, Mesh, Part, Scene, Topology};

struct SceneBuilder<'a> {
    data: &'a BufferData<'a>,
    root: &'a Root,
    /// Parallel to `root.nodes`.
    resolved_nodes: Vec<ResolvedNode>,
    animations: &'a mut Animations,
    scene: Scene,
    object_indices: HashMap<String, usize>,
    /// Parallel to `root.nodes`.
    node_instances: Vec<Vec<usize>>,
    light_nodes: Vec<usize>,
}

/// The glTF objects that the contents of a [`Scene`] come from.
pub(crate) struct SceneSources {
    /// Indexed by `Part::material`.
    pub material_keys: Vec<MaterialKey>,
    /// For each glTF node, indices into `Scene::instances`.
    pub node_instances: Vec<Vec<usize>>,
    /// The glTF node of each of `Scene::lamps`.
    pub light_nodes: Vec<usize>,
}

/// A mesh in one pose, and the nodes that instantiate it.
struct PosedMesh {
    mesh_index: usize,
    pose: Pose,
    node_indices: Vec<usize>,
}

struct LoadedPrimitive {
    /// In the rest pose.
    mesh: Mesh,
    /// Set if a clip deforms the mesh.
    deformable_mesh: Option<DeformableMesh>,
    non_finite_face_count: usize,
    material: MaterialKey,
    topology: Option<Topology>,
}

/// Returns the default scene, without its materials.
pub(crate) fn build_scene(
    loader: &mut Loader,
    data: &BufferData,
    path: &Path,
    animations: &mut Animations,
    warnings: &mut Vec<String>,
) -> Result<(Scene, SceneSources)> {
    let root = data.root;
    let (resolved_nodes, joints, origin) = transforms::resolve_nodes(root, &animations.nodes)?;
    animations.rig.joints = joints;
    let mut builder = SceneBuilder {
        data,
        root,
        resolved_nodes,
        animations,
        scene: Scene { origin, ..create_empty_scene() },
        object_indices: HashMap::new(),
        node_instances: vec![Vec::new(); root.nodes.len()],
        light_nodes: Vec::new(),
    };
    let material_keys = builder.add_meshes(loader, path)?;
    builder.add_cameras_and_lights()?;
    let SceneBuilder { mut scene, resolved_nodes, node_instances, light_nodes, .. } = builder;
    scene.nodes = hierarchy::build_nodes(root, &resolved_nodes, &node_instances, &scene);
    if scene.instances.is_empty() {
        warnings.push("the scene has no triangles, lines or points".into());
    }
    Ok((scene, SceneSources { material_keys, node_instances, light_nodes }))
}

impl<'a> SceneBuilder<'a> {
    fn collect_scene_nodes(&self) -> Vec<(usize, &'a Node)> {
        self.root
            .nodes
            .iter()
            .enumerate()
            .filter(|(index, _)| self.resolved_nodes[*index].is_in_scene)
            .collect()
    }

    /// Returns the sorted keys of the materials that the meshes use.
    fn add_meshes(&mut self, loader: &mut Loader, path: &Path) -> Result<Vec<MaterialKey>> {
        let (data, posed_meshes) = (self.data, self.collect_posed_meshes()?);
        let iter_primitives =
            || posed_meshes.iter().flat_map(|posed_mesh| &self.root.meshes[posed_mesh.mesh_index].primitives);
        let triangle_counts = iter_primitives()
            .filter(|primitive| primitive.has_positions())
            .map(|primitive| primitive.declared_triangle_count(data));
        limits::TRIANGLES.check(triangle_counts.fold(0, usize::saturating_add))?;
        check_deformation_limit(data, &posed_meshes)?;
        let mut loaded_meshes =
            collect_in_order(posed_meshes.par_iter().map(|posed_mesh| load_primitives(data, posed_mesh)))?;
        let primitives = loaded_meshes.iter().flatten();
        warn_non_finite_faces(loader, path, primitives.map(|loaded| loaded.non_finite_face_count).sum());
        loaded_meshes
            .iter_mut()
            .for_each(|primitives| primitives.retain(|loaded| !loaded.mesh.triangles.is_empty()));
        let materials = Vec::from_iter(BTreeSet::from_iter(
            loaded_meshes.iter().flatten().map(|primitive| primitive.material),
        ));
        let nodes = posed_meshes.iter().flat_map(|posed_mesh| &posed_mesh.node_indices);
        let names =
            names::ObjectNames::new(self.root, nodes.map(|&node| (node, self.resolved_nodes[node].parent)));
        for (posed_mesh, mut loaded_primitives) in posed_meshes
            .iter()
            .zip(loaded_meshes)
            .filter(|(_, loaded_primitives)| !loaded_primitives.is_empty())
        {
            let fallback_name = if posed_meshes.len() == 1 {
                get_file_stem(path)
            } else {
                format!("Mesh {}", posed_mesh.mesh_index)
            };
            let objects: Vec<usize> = posed_mesh
                .node_indices
                .iter()
                .map(|&node| self.get_or_add_object(names.get(node).unwrap_or(&fallback_name)))
                .collect();
            self.add_deformation(&posed_mesh.pose, &mut loaded_primitives);
            let create_part = |loaded: LoadedPrimitive| {
                let material = materials.partition_point(|&key| key < loaded.material);
                Part {
                    shape: points_lines::build_shape(loaded.mesh, loaded.topology),
                    material,
                    object: objects[0],
                }
            };
            let parts = loaded_primitives.into_iter().map(create_part).collect();
            self.scene.geometries.push(Arc::new(Geometry { parts }));
            for (&node, object) in posed_mesh.node_indices.iter().zip(objects) {
                self.add_instances(node, object)
                    .map_err(|error| add_context(format!("node {node}"))(error))?;
            }
        }
        Ok(materials)
    }

    fn collect_posed_meshes(&self) -> Result<Vec<PosedMesh>> {
        let (mut posed_meshes, mut index_by_key) = (Vec::<PosedMesh>::new(), HashMap::new());
        let mut deformer_count = 0;
        for (index, node) in self.collect_scene_nodes() {
            let Some(mesh_index) = node.mesh.filter(|_| !self.resolved_nodes[index].is_hidden) else {
                continue;
            };
            let default_weights = &get_checked(&self.root.meshes, mesh_index, "mesh")?.weights;
            let weights = if node.weights.is_empty() { default_weights } else { &node.weights };
            let (skin, animated_weights) = (self.find_skin(node), self.animations.weights.get(&index));
            let key = (mesh_index, skin, bytemuck::cast_slice::<f32, u32>(weights), animated_weights);
            let posed_index = *index_by_key.entry(key).or_insert(posed_meshes.len());
            if posed_index == posed_meshes.len() {
                let mut pose = Pose::new(self.root.get_default_weights(index)?, animated_weights.cloned());
                skin.map(|skin| pose.read_bones(self.data, &self.resolved_nodes, skin)).transpose()?;
                deformer_count += pose.count_deformers();
                limits::DEFORMERS.check(deformer_count)?;
                posed_meshes.push(PosedMesh { mesh_index, pose, node_indices: Vec::new() });
            }
            posed_meshes[posed_index].node_indices.push(index);
        }
        Ok(posed_meshes)
    }

    /// Ignores `node.skin` unless a primitive of the mesh has `JOINTS_0`.
    fn find_skin(&self, node: &Node) -> Option<usize> {
        let primitives = &self.root.meshes[node.mesh?].primitives;
        node.skin.filter(|_| primitives.iter().any(|primitive| primitive.attributes.contains_key("JOINTS_0")))
    }

    /// Makes the rig deform the next geometry of the scene, if `pose` is animated.
    fn add_deformation(&mut self, pose: &Pose, primitives: &mut [LoadedPrimitive]) {
        if let Some(meshes) = primitives.iter_mut().map(|loaded| loaded.deformable_mesh.take()).collect() {
            pose.add_deformation(&mut self.animations.rig, self.scene.geometries.len(), meshes);
        }
    }

    /// Nodes with the same name share one object.
    fn get_or_add_object(&mut self, name: &str) -> usize {
        *self.object_indices.entry(name.into()).or_insert_with(|| self.scene.add_object(name, None))
    }

    /// Instantiates the last geometry of the scene at node `index`.
    fn add_instances(&mut self, index: usize, object: usize) -> Result<()> {
        let node = &self.root.nodes[index];
        let (mut resolved, is_skinned) = (self.resolved_nodes[index], self.find_skin(node).is_some());
        if is_skinned {
            // The skin's joints position the mesh, and the specification ignores the transform of its own node.
            let joint = resolved.joint.filter(|_| resolved.is_visibility_animated);
            resolved = ResolvedNode { joint, ..ResolvedNode::default() };
        }
        let attach = if is_skinned { JointAttachment::SkinnedInstance } else { JointAttachment::Instance };
        for node_from_object in self.read_instance_transforms(node)? {
            let world_from_object = (resolved.world_from_node * node_from_object.as_daffine3()).as_affine3a();
            ensure(world_from_object.is_finite(), || "the transform is not finite".into())?;
            let attachment = attach(
                self.scene.instances.len(),
                (resolved.joint_from_node * node_from_object.as_daffine3()).as_affine3a(),
            );
            self.animations.rig.attachments.extend(resolved.joint.map(|joint| (joint, attachment)));
            let geometry = self.scene.geometries.len() - 1;
            self.node_instances[index].push(self.scene.instances.len());
            self.scene.instances.push(Instance { geometry, world_from_object, object: Some(object) });
        }
        Ok(())
    }

    /// Returns a single identity transform unless `node` has `EXT_mesh_gpu_instancing`.
    fn read_instance_transforms(&self, node: &Node) -> Result<Vec<Affine3A>> {
        let attributes = &node.extensions.instancing.attributes;
        let read_attribute =
            |name: &str| attributes.get(name).map(|&index| self.data.read_accessor(index)).transpose();
        let accessors =
            [read_attribute("TRANSLATION")?, read_attribute("ROTATION")?, read_attribute("SCALE")?];
        let count = accessors.iter().flatten().map(|accessor| accessor.count).min().unwrap_or(1);
        limits::INSTANCES.check(self.scene.instances.len().saturating_add(count))?;
        let read_transform = |index: usize| {
            let read_value = |attribute_index: usize, default| {
                accessors[attribute_index].as_ref().map_or(default, |accessor| accessor.read_vec4(index))
            };
            Joint::compose_transform(
                read_value(0, Vec4::ZERO),
                read_value(1, Vec4::W),
                read_value(2, Vec4::ONE),
            )
        };
        Ok((0..count).map(read_transform).collect())
    }

    fn add_cameras_and_lights(&mut self) -> Result<()> {
        let bounds = self.scene.bounds();
        let center = if bounds.is_empty() { Vec3::ZERO } else { bounds.center() };
        for (index, node) in self.collect_scene_nodes() {
            let add_node_context = |error| add_context(format!("node {index}"))(error);
            if let Some(light_index) =
                node.extensions.punctual.light.filter(|_| !self.resolved_nodes[index].is_hidden)
            {
                self.add_light(node, self.resolved_nodes[index], light_index).map_err(add_node_context)?;
                self.light_nodes.push(index);
            }
            if let Some(camera_index) = node.camera {
                self.add_camera(node, self.resolved_nodes[index], camera_index, center)
                    .map_err(add_node_context)?;
            }
        }
        names::make_names_unique(self.scene.cameras.iter_mut().map(|(name, _)| name), "Camera");
        limits::LIGHTS.check(self.scene.lamps.len())
    }

    fn add_light(&mut self, node: &Node, resolved: ResolvedNode, index: usize) -> Result<()> {
        let source = get_checked(&self.root.extensions.punctual.lights, index, "light")?;
        let name = source.name.clone().or(node.name.clone()).unwrap_or_else(|| format!("Light {index}"));
        let mut light = cameras_lights::convert_light(source, name)?;
        let attachment = JointAttachment::Light(
            self.scene.lamps.len(),
            light.emitter.transformed(resolved.joint_from_node.as_affine3a()),
        );
        let (rig, object) = (&mut self.animations.rig, self.animations.objects.get(&ObjectKey::Light(index)));
        rig.attachments.extend(resolved.joint.map(|joint| (joint, attachment)));
        if object.is_some() || resolved.is_visibility_animated {
            let driver =
                cameras_lights::create_light_driver(&light, object, resolved.joint_from_node.as_affine3a());
            rig.light_drivers.insert(self.scene.lamps.len(), driver);
        }
        light.emitter = light.emitter.transformed(resolved.world_from_node.as_affine3a());
        self.scene.lamps.push(light);
        Ok(())
    }

    fn add_camera(&mut self, node: &Node, resolved: ResolvedNode, index: usize, center: Vec3) -> Result<()> {
        let source = get_checked(&self.root.cameras, index, "camera")?;
        let distance = center.distance(resolved.world_from_node.translation.as_vec3());
        let distance = if distance > 1e-3 * center.length() { distance } else { 1.0 };
        let camera = cameras_lights::convert_camera(source, distance)?;
        if let Some(object) = self.animations.objects.get(&ObjectKey::Camera(index)) {
            let driver = cameras_lights::create_camera_driver(object, distance);
            self.animations.rig.camera_drivers.insert(self.scene.cameras.len(), driver);
        }
        let attachment = JointAttachment::Camera(
            self.scene.cameras.len(),
            camera.transformed(resolved.joint_from_node.as_affine3a()),
        );
        self.animations.rig.attachments.extend(resolved.joint.map(|joint| (joint, attachment)));
        let name = source.name.clone().or(node.name.clone()).unwrap_or_default();
        self.scene.cameras.push((name, camera.transformed(resolved.world_from_node.as_affine3a())));
        Ok(())
    }
}

fn check_deformation_limit(data: &BufferData, posed_meshes: &[PosedMesh]) -> Result<()> {
    let counts = posed_meshes.iter().flat_map(|PosedMesh { mesh_index, pose, .. }| {
        let primitives = data.root.meshes[*mesh_index].primitives.iter();
        primitives.map(|primitive| pose.count_declared_values(data, primitive))
    });
    limits::DEFORMATION_VALUES.check(counts.fold(0, usize::saturating_add))
}

fn load_primitives(data: &BufferData, posed_mesh: &PosedMesh) -> Result<Vec<LoadedPrimitive>> {
    let materials = &data.root.materials;
    let load_primitive = |primitive: &Primitive| {
        primitive.material.map(|index| get_checked(materials, index, "material")).transpose()?;
        let mut mesh = primitive::read_primitive(data, primitive, &posed_mesh.pose)?;
        let non_finite_face_count = remove_non_finite_triangles(&mut mesh.bind_mesh);
        let (mesh, deformable_mesh) = posed_mesh.pose.apply_rest_pose(mesh);
        let material = MaterialKey::from_primitive(data.root, primitive);
        Ok(LoadedPrimitive {
            mesh,
            deformable_mesh,
            non_finite_face_count,
            material,
            topology: primitive.topology(),
        })
    };
    let primitives = data.root.meshes[posed_mesh.mesh_index]
        .primitives
        .par_iter()
        .filter(|primitive| primitive.has_positions());
    collect_in_order(primitives.map(load_primitive))
        .map_err(add_context(format!("mesh {}", posed_mesh.mesh_index)))
}
