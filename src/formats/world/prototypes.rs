//! Prototypes (models, groups, trees and rocks), which are built once and instanced many times.

mod material_override;

use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use glam::{Affine3A, DAffine3, DVec3, Mat3, Vec3};

use super::arguments::ArgumentParser;
use super::group_builder::GroupBuilder;
use super::placement::InstanceRequest;
use super::templates::Template;
use super::transform::{check_transform, transform_light};
use super::{CommandResult, WorldParser};
use crate::formats::{Diagnostic, find_closest_match, model, paths, signature};
use crate::scene::{Animation, Geometry, Instance, Lamp, ModelInstance, Part, Scene};

#[derive(Default)]
pub(super) struct PrototypeRegistry {
    pub entries: Vec<Prototype>,
    /// The original name and the definition of each group, tree and rock, keyed by lowercase name.
    by_name: HashMap<String, (String, Definition)>,
    by_model_path: HashMap<PathBuf, usize>,
    /// The copies of models, keyed by the indices of the model's prototype and of the material that replaces its own.
    by_material_override: HashMap<(usize, usize), usize>,
    /// The origin of each group, in the order of opening. The first pass chooses them.
    pub group_origins: Vec<DVec3>,
    opened_group_count: usize,
    pub instance_requests: Vec<InstanceRequest>,
}

#[derive(Clone)]
pub(super) enum Definition {
    /// An index into the registry's `entries`.
    Prototype(usize),
    Template(Rc<Template>),
}

/// An instance inside a group.
#[derive(Clone)]
pub(super) struct NestedInstance {
    pub prototype_index: usize,
    pub transform: Affine3A,
    pub name: ObjectName,
}

/// The object that an instance belongs to. It is added to the scene only if the instance is.
#[derive(Clone)]
pub(super) struct ObjectName {
    pub text: Rc<str>,
    /// Whether it comes from a `Name` command, and so applies to nested instances too.
    pub is_explicit: bool,
    pub line: usize,
}

#[derive(Clone, Default)]
pub(super) struct Prototype {
    /// Moved into the scene by the first instantiation. Their materials are already in the scene.
    geometries: Vec<Arc<Geometry>>,
    first_geometry: Option<usize>,
    /// Successive instantiations cycle through these.
    variants: Vec<Vec<Instance>>,
    instantiation_count: usize,
    /// The point lights of a group, in its own coordinates.
    lights: Vec<Lamp>,
    nested_instances: Vec<NestedInstance>,
    /// What one instantiation adds to the scene, with its nested instances. It counts as at least one instance.
    pub instance_count: usize,
    pub light_count: usize,
    /// The number of levels of nested instances.
    pub depth: usize,
    animation: Arc<Animation>,
    /// For a model, the index of its first material in the scene.
    first_material: usize,
    /// Restores the file's coordinates, and rotates a model's up axis to +z.
    pub prototype_from_model: DAffine3,
    /// For a model, its path as written in the first reference.
    model_path: Option<String>,
}

impl PrototypeRegistry {
    pub(super) fn define_name(&mut self, name: String, definition: Definition) {
        self.by_name.insert(name.to_lowercase(), (name, definition));
    }

    /// Also returns the name as it was spelled in the definition.
    pub(super) fn find_definition(&self, name: &str) -> Option<(String, Definition)> {
        self.by_name.get(&name.to_lowercase()).cloned()
    }

    pub(super) fn find_similar_name(&self, name: &str) -> Option<&str> {
        find_closest_match(name, self.by_name.values().map(|(name, _)| name.as_str()))
    }

    /// Returns the index and the origin of the next group.
    pub(super) fn reserve_group_origin(&mut self) -> (usize, DVec3) {
        let group_index = self.opened_group_count;
        self.opened_group_count += 1;
        self.group_origins.resize(self.group_origins.len().max(self.opened_group_count), DVec3::ZERO);
        (group_index, self.group_origins[group_index])
    }

    /// Returns the index of the new prototype.
    pub(super) fn add_group(&mut self, group: GroupBuilder) -> usize {
        let own_parts = Some((Affine3A::IDENTITY, group.parts)).filter(|(_, parts)| !parts.is_empty());
        let instance_count = (group.instance_count + own_parts.iter().count()).max(1);
        let (instances, geometries) = (own_parts.into_iter().chain(group.transformed_parts).enumerate())
            .map(|(geometry, (world_from_object, parts))| {
                (Instance { geometry, world_from_object, object: None }, Arc::new(Geometry { parts }))
            })
            .unzip();
        let depths =
            group.nested_instances.iter().map(|instance| self.entries[instance.prototype_index].depth + 1);
        self.entries.push(Prototype {
            geometries,
            variants: vec![instances],
            instance_count,
            light_count: group.lights.len() + group.nested_light_count,
            depth: depths.max().unwrap_or(0),
            lights: group.lights,
            nested_instances: group.nested_instances,
            prototype_from_model: DAffine3::from_translation(group.origin),
            ..Prototype::default()
        });
        self.entries.len() - 1
    }

    /// Registers a prototype under `name`. `variants` holds the parts of each variant.
    pub(super) fn define_variants(&mut self, name: &str, variants: Vec<Vec<Part>>) {
        let build_single_instance =
            |geometry| vec![Instance { geometry, world_from_object: Affine3A::IDENTITY, object: None }];
        self.define_name(name.to_owned(), Definition::Prototype(self.entries.len()));
        self.entries.push(Prototype {
            variants: (0..variants.len()).map(build_single_instance).collect(),
            geometries: variants.into_iter().map(|parts| Arc::new(Geometry { parts })).collect(),
            instance_count: 1,
            ..Prototype::default()
        });
    }
}

/// Returns the prototype index; `None` for a missing model, which has already been reported.
pub(super) fn read_model(
    world: &mut WorldParser,
    name: &str,
    arguments: &ArgumentParser,
) -> Result<Option<usize>, Diagnostic> {
    world.is_linear = true;
    let Some(path) = world.resolve_file("model", name, &arguments.previous_location())? else {
        return Ok(None);
    };
    let canonical_path = paths::canonicalize_path(&path);
    if let Some(&prototype_index) = world.prototypes.by_model_path.get(&canonical_path) {
        return Ok(Some(prototype_index));
    }
    // An invalid model is cached as an empty one, so that it is read and reported only once.
    let model = signature::read_with_extension_check(world.loader, &path, model::read_model).unwrap_or_else(
        |errors| {
            let ensure_span = |error: Diagnostic| {
                if error.position().is_some() { error } else { arguments.attach_span(error) }
            };
            world.errors.extend(errors.0.into_iter().map(ensure_span));
            Scene::default()
        },
    );
    let count_elements = |geometry: &Arc<Geometry>| {
        let swept_count: usize = geometry.iter_swept_spheres().map(|shape| shape.element_count()).sum();
        geometry.triangle_count() as usize + swept_count
    };
    world.add_triangle_count(model.geometries.iter().map(count_elements).sum(), arguments)?;
    let (first_material, mut geometries) = (world.scene.materials.len(), model.geometries);
    for geometry in &mut geometries {
        Arc::make_mut(geometry).parts.iter_mut().for_each(|part| part.material += first_material);
    }
    world.scene.materials.extend(model.materials);
    world.scene.merge_variants(&model.variants, first_material);
    let prototype = Prototype {
        geometries,
        instance_count: model.instances.len().max(1),
        variants: vec![model.instances],
        model_path: Some(name.into()),
        ..Prototype::default()
    };
    world.prototypes.entries.push(Prototype {
        animation: model.animation,
        first_material,
        prototype_from_model: build_z_up_transform().as_daffine3() * DAffine3::from_translation(model.origin),
        ..prototype
    });
    world.prototypes.by_model_path.insert(canonical_path, world.prototypes.entries.len() - 1);
    Ok(Some(world.prototypes.entries.len() - 1))
}

/// Rotates +y to +z.
fn build_z_up_transform() -> Affine3A {
    Affine3A::from_mat3(Mat3::from_cols(Vec3::X, Vec3::Z, Vec3::NEG_Y))
}

impl WorldParser<'_> {
    /// Returns `None` for a prototype that has no geometry of its own.
    pub(super) fn get_instance_object(&mut self, prototype_index: usize, name: &ObjectName) -> Option<usize> {
        self.prototypes.entries[prototype_index].variants[0].first()?;
        let object_index = self.get_or_add_named_object(&name.text, name.line);
        if !name.is_explicit {
            let model_path = &self.prototypes.entries[prototype_index].model_path;
            self.scene.objects[object_index].model_name.clone_from(model_path);
        }
        Some(object_index)
    }

    pub(super) fn instantiate_prototype(
        &mut self,
        prototype_index: usize,
        world_from_prototype: Affine3A,
        name: &ObjectName,
    ) -> CommandResult {
        let object_index = self.get_instance_object(prototype_index, name);
        let prototype = &mut self.prototypes.entries[prototype_index];
        let world_from_model = world_from_prototype.as_daffine3() * prototype.prototype_from_model;
        prototype.add_to_scene(&mut self.scene, world_from_model.as_affine3a(), object_index);
        for index in 0..prototype.nested_instances.len() {
            let instance = self.prototypes.entries[prototype_index].nested_instances[index].clone();
            let transform = world_from_model * instance.transform.as_daffine3();
            check_transform(transform)?;
            let name = if name.is_explicit { name } else { &instance.name };
            self.instantiate_prototype(instance.prototype_index, transform.as_affine3a(), name)?;
        }
        Ok(())
    }
}

impl Prototype {
    pub(super) fn is_empty(&self) -> bool {
        self.variants[0].is_empty() && self.lights.is_empty() && self.nested_instances.is_empty()
    }

    /// Adds all but the nested instances.
    fn add_to_scene(&mut self, scene: &mut Scene, world_from_model: Affine3A, object: Option<usize>) {
        let first_geometry = *self.first_geometry.get_or_insert(scene.geometries.len());
        for mut geometry in self.geometries.drain(..).filter(|_| object.is_some()) {
            Arc::make_mut(&mut geometry).parts.iter_mut().for_each(|part| part.object = object.unwrap_or(0));
            scene.geometries.push(geometry);
        }
        let (first_instance, first_material) = (scene.instances.len(), self.first_material);
        let model_instance =
            ModelInstance { world_from_model, first_instance, first_geometry, first_material };
        Arc::make_mut(&mut scene.animation).instantiate(&self.animation, model_instance);
        scene.instances.extend(self.variants[self.instantiation_count % self.variants.len()].iter().map(
            |instance| Instance {
                geometry: first_geometry + instance.geometry,
                world_from_object: world_from_model * instance.world_from_object,
                object,
            },
        ));
        self.instantiation_count += 1;
        scene.lamps.extend(self.lights.iter().map(|light| Lamp {
            name: format!("{} #{}", light.name, self.instantiation_count),
            ..transform_light(light.clone(), world_from_model)
        }));
    }
}
