//! Applies optimizations on a background thread, since cutting a large model's alpha cards takes seconds.

use std::sync::Arc;

use egui::Context;

use crate::optimize::{Optimization, edit_subject};
use crate::render::Subject;
use crate::scene::{Instance, Scene};
use crate::viewer::task::Task;

/// A subject that changes faster than it is edited skips some of its states.
#[derive(Default)]
pub(super) struct SubjectEditor {
    /// The inputs of the last task.
    requested: Option<(Vec<Optimization>, Subject)>,
    task: Task<EditedSubject>,
    latest: Option<Arc<EditedSubject>>,
}

struct EditedSubject {
    edits: Vec<Optimization>,
    source: Subject,
    result: Subject,
}

impl SubjectEditor {
    pub(super) fn update(&mut self, context: &Context, mut edits: Vec<Optimization>, source: &Subject) {
        edits.retain(|edit| !edit.is_setting());
        if edits.is_empty() {
            return *self = Self::default();
        }
        self.latest = self.task.poll().map(Arc::new).or(self.latest.take());
        let is_requested = (self.requested.as_ref()).is_some_and(|(old_edits, old_source)| {
            *old_edits == edits && old_source.has_same_content(source)
        });
        if self.task.is_running() || is_requested {
            return;
        }
        let (edits, source) = self.requested.insert((edits, source.clone())).clone();
        let previous = self.latest.clone().filter(|previous| previous.edits == edits);
        self.task = Task::start(context, move || {
            let result = previous.and_then(|previous| previous.reuse_geometry(&source));
            EditedSubject { result: result.unwrap_or_else(|| edit_subject(&edits, &source)), edits, source }
        });
    }

    /// Whether the latest result has exactly the changes of the subject that are among `edits`.
    pub(super) fn has_edits(&self, edits: &[Optimization]) -> bool {
        let latest_edits = self.latest.iter().flat_map(|latest| &latest.edits);
        latest_edits.eq(edits.iter().filter(|edit| !edit.is_setting()))
    }

    /// Returns the input and the result of the latest task, both with the viewpoint of `source`.
    pub(super) fn get_subjects(&self, source: &Subject) -> [Subject; 2] {
        let copy_viewpoint = |subject: &Subject| match (subject.clone(), source) {
            (Subject::Traced { scene, .. }, &Subject::Traced { camera, .. }) => {
                Subject::Traced { scene, camera }
            }
            (Subject::Raycast { maze, .. }, &Subject::Raycast { pose, fov, .. }) => {
                Subject::Raycast { maze, pose, fov }
            }
            _ => source.clone(),
        };
        self.latest
            .as_ref()
            .map_or([source; 2], |latest| [&latest.source, &latest.result])
            .map(copy_viewpoint)
    }
}

impl EditedSubject {
    /// Applies `edits` to another pose of the same scene with the geometry that they have already produced, so that
    /// nothing is cut again and no BLAS is rebuilt. Returns `None` if an input of that geometry has changed.
    fn reuse_geometry(&self, source: &Subject) -> Option<Subject> {
        let (old, edited, scene) = (self.source.as_scene()?, self.result.as_scene()?, source.as_scene()?);
        let get_content = |instance: &Instance| (instance.geometry, instance.object);
        let get_transform = |instance: &Instance| instance.world_from_object;
        let is_same_structure = scene.materials == old.materials
            && scene.geometries.len() == old.geometries.len()
            && scene.instances.iter().map(get_content).eq(old.instances.iter().map(get_content))
            && edited.instances.iter().map(get_transform).eq(old.instances.iter().map(get_transform));
        if !is_same_structure {
            return None;
        }
        let is_deformed = |index: usize| !Arc::ptr_eq(&scene.geometries[index], &old.geometries[index]);
        let (mut instances, mut geometries) = (edited.instances.clone(), edited.geometries.clone());
        for (instance, posed) in instances.iter_mut().zip(&scene.instances) {
            instance.world_from_object = posed.world_from_object;
            if is_deformed(posed.geometry) {
                let is_edited =
                    !Arc::ptr_eq(&edited.geometries[instance.geometry], &old.geometries[posed.geometry]);
                geometries[instance.geometry] =
                    (!is_edited).then(|| scene.geometries[posed.geometry].clone())?;
            }
        }
        let scene = Scene { instances, geometries, materials: edited.materials.clone(), ..scene.clone() };
        let mut light_edits = self.edits.clone();
        light_edits.retain(|edit| matches!(edit, Optimization::RemoveLight { .. }));
        Some(edit_subject(&light_edits, &scene.into()))
    }
}

#[cfg(test)]
mod tests {
    use glam::{Affine3A, Vec3};

    use super::*;
    use crate::scene::{Classic, Lamp, Material, Part, Shape, Sphere, Surface};

    #[test]
    fn new_pose_reuses_edited_geometry_unless_its_source_deforms() {
        let mut scene = Scene { lamps: vec![Lamp::sun("sun", Vec3::Z, Vec3::ONE)], ..Scene::default() };
        let material =
            scene.add_material(Material::new("matte", Vec3::ONE, Surface::BlinnPhong(Classic::default())));
        for name in ["edited", "unedited"] {
            let object = scene.add_object(name, None);
            scene.place(vec![Part {
                shape: Shape::Sphere(Sphere { centre: Vec3::ZERO, radius: 1.0 }),
                material,
                object,
            }]);
        }
        let edits = vec![
            Optimization::DisableShadows { objects: [0].into() },
            Optimization::RemoveLight { light_index: 0 },
        ];
        let source = Subject::from(scene.clone());
        let previous = EditedSubject { result: edit_subject(&edits, &source), edits, source };
        let get_geometry =
            |scene: &Scene, index: usize| Arc::as_ptr(&scene.geometries[scene.instances[index].geometry]);

        scene.instances[0].world_from_object = Affine3A::from_translation(Vec3::X);
        Arc::make_mut(&mut scene.geometries[1]);
        let result = previous.reuse_geometry(&scene.clone().into()).unwrap();
        let actual = result.as_scene().unwrap();
        assert_eq!(get_geometry(actual, 0), get_geometry(previous.result.as_scene().unwrap(), 0));
        assert_eq!(get_geometry(actual, 1), get_geometry(&scene, 1));
        assert_eq!(actual.instances[0].world_from_object, scene.instances[0].world_from_object);
        assert!(actual.lamps.is_empty());

        Arc::make_mut(&mut scene.geometries[0]);
        assert!(previous.reuse_geometry(&scene.into()).is_none());
    }
}
