//! `KHR_materials_variants`. Primitives share a scene material only if they do so in every variant, so a variant
//! replaces materials and leaves the geometry unchanged.

use std::collections::HashMap;
use std::path::Path;

use super::animations::Animations;
use super::buffers::BufferData;
use super::material::{self, MaterialKey};
use super::names::make_names_unique;
use super::schema::{Material, Primitive, Root, VariantMapping, get_checked};
use crate::formats::model::Result;
use crate::formats::{Loader, limits};
use crate::scene::{MaterialVariant, Scene};

/// Moves the primitives' distinct lists of mappings to `Root::mapping_lists`. An invalid mapping does not affect the
/// default materials, so it is removed with a warning.
pub(crate) fn intern_mappings(root: &mut Root, warnings: &mut Vec<String>) -> Result<()> {
    let variants = &root.extensions.variants.variants;
    limits::VARIANTS.check(variants.len())?;
    let check_mapping = |mapping: &VariantMapping| {
        get_checked(&root.materials, mapping.material, "material")?;
        mapping.variants.iter().try_for_each(|&index| get_checked(variants, index, "variant").map(drop))
    };
    let mut list_indices = HashMap::new();
    for (mesh_index, mesh) in root.meshes.iter_mut().enumerate() {
        for primitive in &mut mesh.primitives {
            let mut mappings = std::mem::take(&mut primitive.extensions.variants.mappings);
            mappings.retain(|mapping| {
                let Err(error) = check_mapping(mapping) else { return true };
                let cause = error.format_summary();
                warnings.push(format!("mesh {mesh_index}: {cause}; the variant mapping is ignored"));
                false
            });
            if !mappings.is_empty() {
                primitive.mapping_list = Some(*list_indices.entry(mappings).or_insert_with_key(|mappings| {
                    root.mapping_lists.push(mappings.clone());
                    root.mapping_lists.len() - 1
                }));
            }
        }
    }
    Ok(())
}

pub(crate) fn get_mappings(root: &Root, mapping_list: Option<usize>) -> &[VariantMapping] {
    mapping_list.map_or(&[], |index| &root.mapping_lists[index])
}

/// Returns the default material of `primitive`, if it has one, and then those of its variants.
pub(crate) fn collect_materials<'a>(root: &'a Root, primitive: &Primitive) -> Vec<&'a Material> {
    let variant_indices = get_mappings(root, primitive.mapping_list).iter().map(|mapping| mapping.material);
    primitive.material.into_iter().chain(variant_indices).map(|index| &root.materials[index]).collect()
}

/// Sets the materials of `scene`, one for each of `keys`, and its variants.
pub(crate) fn add_materials(
    loader: &mut Loader,
    path: &Path,
    data: &BufferData,
    keys: &[MaterialKey],
    animations: &Animations,
    scene: &mut Scene,
) -> Result<()> {
    let (mut all_keys, mut targets) = (keys.to_vec(), Vec::new());
    for (material_index, &key) in keys.iter().enumerate() {
        for mapping in get_mappings(data.root, key.mapping_list) {
            limits::MATERIALS.check(targets.len() + mapping.variants.len())?;
            targets.extend(mapping.variants.iter().map(|&variant_index| (variant_index, material_index)));
            all_keys.resize(keys.len() + targets.len(), MaterialKey { index: mapping.material, ..key });
        }
    }
    scene.materials = material::convert_materials(loader, path, data, &all_keys, animations)?;
    let mut variants = create_named_variants(data.root);
    for ((variant_index, material_index), material) in
        targets.into_iter().zip(scene.materials.split_off(keys.len()))
    {
        variants[variant_index].replacements.push((material_index, material));
    }
    scene.variants = variants.into();
    Ok(())
}

/// A missing or repeated name gets the variant's number, so that each can be selected.
fn create_named_variants(root: &Root) -> Vec<MaterialVariant> {
    let variants = root.extensions.variants.variants.iter();
    let mut names = Vec::from_iter(variants.map(|variant| variant.name.clone()));
    make_names_unique(names.iter_mut(), "Variant");
    names.into_iter().map(|name| MaterialVariant { name, replacements: Vec::new() }).collect()
}
