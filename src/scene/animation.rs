//! Scene animation: the rigs of models, the choice of their clips, and the day cycle.

mod deformation;
mod material;
mod rig;
mod track;

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::ops::Range;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use glam::Affine3A;

use super::{CameraTracking, Scene, Sky};
pub(crate) use deformation::{DeformableMesh, Displacements, Influence, Skin, VertexAttribute};
pub(crate) use material::AnimatedProperties;
pub use material::MaterialAnimation;
pub(crate) use rig::{Bone, Deformation, Driver, Joint, JointAttachment, Rig};
pub(crate) use track::{Channel, Clip, Interpolation};

/// The motion and day cycle of a loaded scene, evaluated by [`Scene::at`].
#[derive(Clone, Debug, Default)]
pub struct Animation {
    /// The period in seconds; 0 for a static scene.
    pub duration: f32,
    /// The part of `duration` that is independent of the choice of clip, such as a day cycle.
    min_duration: f32,
    pub(crate) rigs: Vec<RigInstance>,
    pub(crate) sky: Option<Sky>,
    pub(crate) camera_tracking: Option<CameraTracking>,
    pub(crate) script: Option<SceneScript>,
    /// The geometries that no rig deforms, but whose vertices may move from scene to scene.
    pub(crate) movable_geometries: Range<usize>,
    /// The factor that scene setup applied to the model's lights, and that their animated colors need too.
    light_scale: Option<f32>,
}

/// Edits a scene for a time in seconds.
#[derive(Clone)]
pub(crate) struct SceneScript(pub Arc<ScriptFunction>);

type ScriptFunction = dyn Fn(&mut Scene, f32) + Send + Sync + RefUnwindSafe;

impl fmt::Debug for SceneScript {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_tuple("SceneScript").finish_non_exhaustive()
    }
}

#[derive(Clone, Debug)]
pub(crate) struct RigInstance {
    pub(super) rig: Arc<Rig>,
    /// An index into `Rig::clips`; `None` plays `Rig::default_clip`.
    selected_clip: Option<usize>,
    /// Set if the model is instanced in a larger scene.
    pub(super) model_instance: Option<ModelInstance>,
}

/// The transform of a model in a larger scene, and the start of its items in that scene's arrays.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ModelInstance {
    pub(crate) world_from_model: Affine3A,
    pub(crate) first_instance: usize,
    pub(crate) first_geometry: usize,
    pub(crate) first_material: usize,
}

impl Scene {
    /// Returns the scene posed at time `seconds`. Renderers take the result and have no time parameter.
    pub fn at(&self, seconds: f32) -> Scene {
        let mut posed_scene = self.clone();
        for binding in posed_scene.materials.iter_mut().flat_map(|material| material.texture_bindings_mut()) {
            binding.texture_from_uv.translation += binding.uv_velocity * seconds;
        }
        self.animation.apply_rigs(&mut posed_scene, seconds);
        if let Some(script) = self.animation.script.as_ref().filter(|_| seconds != 0.0) {
            script.0(&mut posed_scene, seconds);
        }
        if let Some(tracking) =
            self.animation.camera_tracking.as_ref().filter(|tracking| tracking.camera == self.camera)
        {
            posed_scene.camera = tracking.frame_pose(&posed_scene);
        }
        if let Some(sky) =
            self.animation.sky.as_ref().filter(|sky| sky.day_duration.is_some() && seconds != 0.0)
        {
            sky.apply_lighting(&mut posed_scene, sky.compute_hour(seconds));
        }
        posed_scene
    }

    /// Makes [`Scene::at`] play only the clip `name`, one of [`Animation::list_clips`], in each model that has
    /// it. To frame and meter a model for that clip too, use the `animation` view option instead.
    pub fn select_clip(&mut self, name: &str) {
        let (animation, lowercase_name) = (Arc::make_mut(&mut self.animation), name.to_lowercase());
        for instance in &mut animation.rigs {
            instance.selected_clip =
                instance.rig.clips.iter().position(|clip| clip.name.to_lowercase() == lowercase_name);
        }
        let durations = animation.rigs.iter().map(|instance| instance.clip().duration);
        animation.duration = durations.fold(animation.min_duration, f32::max);
        if let Some(model) = &mut self.source_model {
            Arc::make_mut(model).select_clip(name);
        }
    }

    /// Multiplies the color of every light by `factor`, in all poses.
    pub(crate) fn scale_lights(&mut self, factor: f32) {
        self.lamps.iter_mut().for_each(|light| light.color *= factor);
        *Arc::make_mut(&mut self.animation).light_scale.get_or_insert(1.0) *= factor;
    }
}

impl Animation {
    /// The distinct names of the clips of all models, in the order of their files. Case is ignored.
    pub fn list_clips(&self) -> Vec<&str> {
        let mut seen_names = HashSet::new();
        let clips = self.iter_models().flat_map(|instance| &instance.rig.clips);
        clips.map(|clip| clip.name.as_str()).filter(|&name| seen_names.insert(name.to_lowercase())).collect()
    }

    /// The name of the clip that plays by default, unless several play together.
    pub fn find_default_clip(&self) -> Option<&str> {
        let mut names = self.iter_models().map(|instance| instance.rig.default_clip.name.as_str());
        names.next().filter(|&first| !first.is_empty() && names.all(|name| name == first))
    }

    /// The name that was passed to [`Scene::select_clip`], if any model has that clip.
    pub fn find_selected_clip(&self) -> Option<&str> {
        self.rigs
            .iter()
            .find(|instance| instance.selected_clip.is_some())
            .map(|instance| &*instance.clip().name)
    }

    /// Adds a rig whose indices refer to this animation's own scene.
    pub(crate) fn add_rig(&mut self, rig: Rig) {
        self.duration = self.duration.max(rig.default_clip.duration);
        self.rigs.push(RigInstance { rig: Arc::new(rig), selected_clip: None, model_instance: None });
    }

    /// Makes `duration` at least `seconds`, whichever clip plays.
    pub(crate) fn set_min_duration(&mut self, seconds: f32) {
        (self.min_duration, self.duration) = (seconds, self.duration.max(seconds));
    }

    /// Adds the rigs of an instanced model.
    pub(crate) fn instantiate(&mut self, model_animation: &Animation, model_instance: ModelInstance) {
        let model_instance = Some(model_instance);
        self.duration = self.duration.max(model_animation.duration);
        self.rigs
            .extend(model_animation.rigs.iter().map(|rig| RigInstance { model_instance, ..rig.clone() }));
    }

    /// Stops moving the light at `light_index`.
    pub(crate) fn detach_light(&mut self, light_index: usize) {
        for instance in self.rigs.iter_mut().filter(|instance| instance.model_instance.is_none()) {
            let attachments = &mut Arc::make_mut(&mut instance.rig).attachments;
            attachments
                .retain(|item| !matches!(item.1, JointAttachment::Light(index, _) if index == light_index));
        }
    }

    /// Returns about `max_count` times that start with 0: half are evenly spaced, and the others are keyframes,
    /// where motion has its extremes. Without rigs the only time is 0.
    pub(crate) fn choose_sample_times(&self, max_count: usize) -> Vec<f32> {
        let channels = self.iter_models().flat_map(|instance| &instance.clip().channels);
        // Channels share their keyframe times, so each array is read once.
        let arrays: HashMap<_, _> =
            channels.map(|channel| (channel.times.as_ptr(), &channel.times[..])).collect();
        let mut keyframe_times: Vec<f32> = arrays.into_values().flatten().copied().collect();
        keyframe_times.sort_by(f32::total_cmp);
        keyframe_times.dedup();
        let Some(&last_time) = keyframe_times.last() else { return vec![0.0] };
        let step_count = max_count / 2;
        let stride = keyframe_times.len().div_ceil(step_count);
        let even_times = (0..step_count).map(|step| last_time * step as f32 / step_count as f32);
        even_times.chain(keyframe_times.into_iter().rev().step_by(stride)).collect()
    }

    /// The indices of the geometries whose vertices [`Scene::at`] moves.
    pub(crate) fn iter_deformed_geometries(&self) -> impl Iterator<Item = usize> {
        let rigged = self.iter_models().flat_map(|instance| {
            let first_geometry = instance.model_instance.unwrap_or_default().first_geometry;
            instance.rig.deformations.iter().map(move |deformation| first_geometry + deformation.geometry)
        });
        rigged.chain(self.movable_geometries.clone())
    }

    /// Whether [`Scene::at`] changes the transform of any instance.
    pub(crate) fn moves_instances(&self) -> bool {
        let mut attachments = self.iter_models().flat_map(|instance| &instance.rig.attachments);
        attachments.any(|(_, attachment)| {
            matches!(attachment, JointAttachment::Instance(..) | JointAttachment::SkinnedInstance(..))
        })
    }

    /// Yields the first instance of each rig.
    fn iter_models(&self) -> impl Iterator<Item = &RigInstance> {
        let mut seen_rigs = HashSet::new();
        self.rigs.iter().filter(move |instance| seen_rigs.insert(Arc::as_ptr(&instance.rig)))
    }

    /// The instances of a model share its pose, geometries and materials, which are evaluated once.
    fn apply_rigs(&self, scene: &mut Scene, seconds: f32) {
        let mut poses = HashMap::new();
        for instance @ RigInstance { rig, model_instance, .. } in &self.rigs {
            let pose = poses.entry(Arc::as_ptr(rig)).or_insert_with(|| {
                let pose = rig.evaluate_pose(instance.clip(), seconds);
                pose.deform_geometries(scene, model_instance.unwrap_or_default().first_geometry);
                pose.update_materials(scene, model_instance.unwrap_or_default().first_material);
                pose
            });
            pose.move_instances(scene, model_instance.unwrap_or_default());
            // The lights and cameras of an instanced model are not part of the scene.
            if model_instance.is_none() {
                pose.update_lights_and_cameras(scene, self.light_scale.unwrap_or(1.0));
            }
        }
    }
}

impl RigInstance {
    fn clip(&self) -> &Clip {
        self.selected_clip.map_or(&self.rig.default_clip, |index| &self.rig.clips[index])
    }
}
