//! A model's animated items. A clip sets a flat array of parameters, from which the items are computed.

use std::collections::HashMap;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use glam::{Affine3A, Mat3A, Mat4, Vec3, Vec4};
use rayon::prelude::*;

use super::track::normalize_quaternion;
use super::{Clip, DeformableMesh, ModelInstance};
use crate::scene::{Camera, Emitter, Geometry, Lamp, Material, Part, Scene, Shape};

/// Its indices refer to the model's own scene.
#[derive(Clone, Debug, Default)]
pub(crate) struct Rig {
    /// The value of each parameter while no channel animates it.
    pub(crate) rest_parameters: Vec<f32>,
    pub(crate) clips: Vec<Clip>,
    pub(crate) default_clip: Clip,
    /// Sorted so that parents precede their children.
    pub(crate) joints: Vec<Joint>,
    /// Pairs of an index into `joints` and the item that the joint moves.
    pub(crate) attachments: Vec<(usize, JointAttachment)>,
    pub(crate) deformations: Vec<Deformation>,
    /// The materials that have a `Material::animation`, by default or in a variant.
    pub(crate) animated_materials: Vec<usize>,
    /// By the index of an attached light, in joint space.
    pub(crate) light_drivers: HashMap<usize, Driver<Lamp>>,
    /// By the index of an attached camera, in joint space.
    pub(crate) camera_drivers: HashMap<usize, Driver<Camera>>,
}

/// A node that some clip animates.
#[derive(Clone, Debug)]
pub(crate) struct Joint {
    /// The index of the nearest animated ancestor.
    pub(crate) parent: Option<usize>,
    /// The combined transform of the static nodes between `parent` and this joint.
    pub(crate) parent_from_base: Affine3A,
    /// The ranges [`Joint::TRANSLATION`] to [`Joint::VISIBILITY`] are relative to this parameter.
    pub(crate) first_parameter: usize,
}

/// An index into the scene's `instances`, `lamps` or `cameras`, and that item's value in joint space.
#[derive(Clone, Copy, Debug)]
pub(crate) enum JointAttachment {
    Instance(usize, Affine3A),
    /// In model space, because it takes only the joint's visibility.
    SkinnedInstance(usize, Affine3A),
    Light(usize, Emitter),
    Camera(usize, Camera),
}

/// A geometry with an animated skin or animated morph targets.
#[derive(Clone, Debug)]
pub(crate) struct Deformation {
    pub(crate) geometry: usize,
    /// The parameters that are the weights of the morph targets.
    pub(crate) weights: Range<usize>,
    /// Empty without a skin.
    pub(crate) bones: Vec<Bone>,
    /// Parallel to the geometry's parts.
    pub(crate) meshes: Vec<DeformableMesh>,
}

/// One joint of a skin.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bone {
    /// The index into `Rig::joints` of the node or of its nearest animated ancestor; `None` is model space.
    pub(crate) joint: Option<usize>,
    /// Includes the inverse bind matrix.
    pub(crate) joint_from_mesh: Affine3A,
}

/// Computes an item from a rig's parameters, by the rules of the file's format. If the values are invalid it
/// returns `None`, and the item keeps its rest state.
#[derive(Clone)]
pub(crate) struct Driver<Item>(Arc<DriverFunction<Item>>);

type DriverFunction<Item> = dyn Fn(&[f32]) -> Option<Item> + Send + Sync + std::panic::RefUnwindSafe;

/// A rig at one time.
pub(super) struct Pose<'a> {
    rig: &'a Rig,
    parameters: Vec<f32>,
    /// Parallel to `Rig::joints`.
    joints: Vec<JointPose>,
}

#[derive(Clone, Copy, Default)]
struct JointPose {
    model_from_joint: Affine3A,
    is_hidden: bool,
}

impl<Item> Driver<Item> {
    pub(crate) fn new(
        function: impl Fn(&[f32]) -> Option<Item> + Send + Sync + std::panic::RefUnwindSafe + 'static,
    ) -> Self {
        Self(Arc::new(function))
    }
}

impl<Item> PartialEq for Driver<Item> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<Item> fmt::Debug for Driver<Item> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_tuple("Driver").finish_non_exhaustive()
    }
}

impl Joint {
    pub(crate) const TRANSLATION: Range<usize> = 0..3;
    pub(crate) const ROTATION: Range<usize> = 3..7;
    pub(crate) const SCALE: Range<usize> = 7..10;
    /// 0 hides the node and its descendants.
    pub(crate) const VISIBILITY: Range<usize> = 10..11;

    /// Models use a scale of 0 to flatten or hide nodes. It becomes 1e-6, because rays need the inverse.
    pub(crate) fn compose_transform(translation: Vec4, quaternion: Vec4, scale: Vec4) -> Affine3A {
        let scale = scale.truncate().map(|factor| if factor.abs() < 1e-9 { 1e-6 } else { factor });
        Affine3A::from_scale_rotation_translation(
            scale,
            normalize_quaternion(quaternion),
            translation.truncate(),
        )
    }

    fn evaluate_pose(&self, parameters: &[f32], parent: JointPose) -> JointPose {
        let parameters = &parameters[self.first_parameter..];
        let [translation, scale] =
            [Self::TRANSLATION, Self::SCALE].map(|range| Vec3::from_slice(&parameters[range]).extend(0.0));
        let base_from_joint =
            Self::compose_transform(translation, Vec4::from_slice(&parameters[Self::ROTATION]), scale);
        JointPose {
            model_from_joint: parent.model_from_joint * self.parent_from_base * base_from_joint,
            is_hidden: parent.is_hidden || parameters[Self::VISIBILITY] == [0.0],
        }
    }
}

impl Rig {
    pub(crate) fn add_parameters(&mut self, rest_values: &[f32]) -> Range<usize> {
        self.rest_parameters.extend(rest_values);
        self.rest_parameters.len() - rest_values.len()..self.rest_parameters.len()
    }

    pub(crate) fn has_effect(&self) -> bool {
        !(self.attachments.is_empty() && self.deformations.is_empty() && self.animated_materials.is_empty())
    }

    pub(super) fn evaluate_pose(&self, clip: &Clip, seconds: f32) -> Pose<'_> {
        let mut parameters = self.rest_parameters.clone();
        clip.evaluate_parameters(seconds, &mut parameters);
        let mut joints = Vec::with_capacity(self.joints.len());
        for joint in &self.joints {
            let parent = joint.parent.map_or(JointPose::default(), |parent| joints[parent]);
            joints.push(joint.evaluate_pose(&parameters, parent));
        }
        Pose { rig: self, parameters, joints }
    }
}

impl Pose<'_> {
    pub(super) fn move_instances(&self, scene: &mut Scene, model: ModelInstance) {
        for &(joint, attachment) in &self.rig.attachments {
            let JointPose { model_from_joint, is_hidden } = self.joints[joint];
            let (index, model_from_object) = match attachment {
                JointAttachment::Instance(index, transform) => (index, model_from_joint * transform),
                JointAttachment::SkinnedInstance(index, transform) => (index, transform),
                JointAttachment::Light(..) | JointAttachment::Camera(..) => continue,
            };
            let Some(instance) = scene.instances.get_mut(model.first_instance + index) else { continue };
            instance.world_from_object = model.world_from_model * model_from_object;
            if is_hidden {
                // See `Instance::is_drawn`. Removing the instance would change the indices of others.
                instance.world_from_object.matrix3 = Mat3A::ZERO;
            }
        }
    }

    /// Replaces only the shapes, since the scene may have changed the parts' materials and objects.
    pub(super) fn deform_geometries(&self, scene: &mut Scene, first_geometry: usize) {
        let deform_geometry = |deformation: &Deformation| {
            let index = first_geometry + deformation.geometry;
            let compute_bone_matrix = |bone: &Bone| {
                let joint = bone.joint.map_or(JointPose::default(), |joint| self.joints[joint]);
                Mat4::from(joint.model_from_joint * bone.joint_from_mesh)
            };
            let bone_matrices: Vec<Mat4> = deformation.bones.iter().map(compute_bone_matrix).collect();
            let weights = &self.parameters[deformation.weights.clone()];
            let parts = scene.geometries.get(index)?.parts.par_iter().zip(&deformation.meshes);
            let parts = parts.map(|(part, mesh)| {
                let mesh = mesh.deform_mesh(weights, &bone_matrices);
                let shape = match &part.shape {
                    Shape::SweptSpheres(shape) => Shape::SweptSpheres(shape.with_deformed_vertices(mesh)),
                    _ => mesh.into(),
                };
                Part { shape, ..*part }
            });
            Some((index, Arc::new(Geometry { parts: parts.collect() })))
        };
        let geometries: Vec<_> = self.rig.deformations.par_iter().filter_map(deform_geometry).collect();
        geometries.into_iter().for_each(|(index, geometry)| scene.geometries[index] = geometry);
    }

    pub(super) fn update_materials(&self, scene: &mut Scene, first_material: usize) {
        for index in &self.rig.animated_materials {
            let Some(material) = scene.materials.get_mut(first_material + index) else { continue };
            let driver = material.animation.as_ref().map(|animation| &animation.driver);
            if let Some(posed) = driver.and_then(|driver| driver.0(&self.parameters)) {
                // Scene setup turns off the shadow of a room's light fixtures.
                *material = Material {
                    casts_shadow: material.casts_shadow,
                    animation: material.animation.take(),
                    ..posed
                };
            }
        }
    }

    pub(super) fn update_lights_and_cameras(&self, scene: &mut Scene, light_scale: f32) {
        for &(joint, attachment) in &self.rig.attachments {
            let JointPose { model_from_joint, is_hidden } = self.joints[joint];
            match attachment {
                JointAttachment::Instance(..) | JointAttachment::SkinnedInstance(..) => {}
                JointAttachment::Light(index, emitter) => {
                    let Some(light) = scene.lamps.get_mut(index) else { continue };
                    light.emitter = emitter;
                    if let Some(posed) = self.run_driver(&self.rig.light_drivers, index) {
                        light.emitter = posed.emitter;
                        light.color = if is_hidden { Vec3::ZERO } else { posed.color * light_scale };
                    }
                    light.emitter = light.emitter.transformed(model_from_joint);
                }
                JointAttachment::Camera(index, camera) => {
                    let camera = self.run_driver(&self.rig.camera_drivers, index).unwrap_or(camera);
                    let posed_camera = camera.transformed(model_from_joint);
                    if std::mem::replace(&mut scene.cameras[index].1, posed_camera) == scene.camera {
                        scene.camera = posed_camera;
                    }
                }
            }
        }
    }

    fn run_driver<Item>(&self, drivers: &HashMap<usize, Driver<Item>>, index: usize) -> Option<Item> {
        drivers.get(&index)?.0(&self.parameters)
    }
}
