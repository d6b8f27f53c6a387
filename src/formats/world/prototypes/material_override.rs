//! Copies of a model with a World material in place of its own.

use std::sync::Arc;

use glam::Affine3A;

use super::build_z_up_transform;
use crate::formats::Diagnostic;
use crate::formats::world::WorldParser;
use crate::formats::world::arguments::ArgumentParser;

impl WorldParser<'_> {
    /// Returns the index of a prototype that is the model's with `material` on every part.
    pub(in crate::formats::world) fn override_model_material(
        &mut self,
        model_index: usize,
        material: usize,
        arguments: &ArgumentParser,
    ) -> Result<usize, Diagnostic> {
        if let Some(&index) = self.prototypes.by_material_override.get(&(model_index, material)) {
            return Ok(index);
        }
        let mut prototype = self.prototypes.entries[model_index].clone();
        let mut node_transforms = vec![Affine3A::IDENTITY; prototype.geometries.len()];
        for instance in prototype.variants[0].iter().rev().filter(|instance| instance.is_drawn()) {
            node_transforms[instance.geometry] = instance.world_from_object;
        }
        for (geometry, model_from_object) in prototype.geometries.iter_mut().zip(node_transforms) {
            self.add_triangle_count(geometry.triangle_count() as usize, arguments)?;
            let material = self.transform_solid_texture(material, build_z_up_transform() * model_from_object);
            Arc::make_mut(geometry).parts.iter_mut().for_each(|part| part.material = material);
        }
        let index = self.prototypes.entries.len();
        self.prototypes.entries.push(prototype);
        self.prototypes.by_material_override.insert((model_index, material), index);
        Ok(index)
    }

    /// Returns the index of `material`, or of a copy whose solid texture ignores the transform of a model's node.
    fn transform_solid_texture(&mut self, material: usize, prototype_from_object: Affine3A) -> usize {
        let mut copy = self.scene.materials[material].clone();
        copy.solid_texture.texture_from_object *= prototype_from_object;
        if copy.solid_texture.has_effect() { self.scene.add_material(copy) } else { material }
    }
}
