//! Material variants, as in glTF's `KHR_materials_variants`.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Material, Scene};

/// A named set of alternative materials.
#[derive(Clone, Debug, PartialEq)]
pub struct MaterialVariant {
    /// The name that `--variant` selects.
    pub name: String,
    /// Indices into [`Scene::materials`], each with its replacement.
    pub replacements: Vec<(usize, Material)>,
}

impl Scene {
    /// Replaces the materials that `variant` names, in [`Scene::source_model`] too. The others keep their values, so
    /// each variant should be applied to a clone of the scene as loaded.
    pub fn apply_variant(&mut self, variant: &MaterialVariant) {
        for (index, replacement) in &variant.replacements {
            self.materials.get_mut(*index).into_iter().for_each(|material| material.clone_from(replacement));
        }
        self.source_model.iter_mut().for_each(|model| Arc::make_mut(model).apply_variant(variant));
    }

    /// Adds the `variants` of a model whose materials start at `first_material`. Those of the same name are merged.
    pub(crate) fn merge_variants(&mut self, variants: &[MaterialVariant], first_material: usize) {
        let merged = Arc::make_mut(&mut self.variants);
        // `--variant` ignores case.
        let indices: HashMap<String, usize> =
            merged.iter().map(|existing| existing.name.to_lowercase()).zip(0..).collect();
        for MaterialVariant { name, replacements } in variants {
            let replacements =
                replacements.iter().map(|(index, material)| (index + first_material, material.clone()));
            match indices.get(&name.to_lowercase()) {
                Some(&index) => merged[index].replacements.extend(replacements),
                None => {
                    merged.push(MaterialVariant { name: name.clone(), replacements: replacements.collect() })
                }
            }
        }
    }
}
