//! Cuts all alpha cards of a [`Scene`].

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::{CutInput, CutOptions, CutStatistics, cut_parts};
use crate::scene::{AlphaMode, Material, Part, Scene};

/// Returns `scene` with its alpha cards cut, and the triangle counts. Indices of geometries, instances, objects and
/// materials stay valid; opaque copies of materials are appended. A geometry that an animation deforms is not cut.
pub fn cut_scene(scene: &Scene, options: &CutOptions) -> (Scene, CutStatistics) {
    let (locations, inputs): (Vec<_>, Vec<_>) = list_inputs(scene).into_iter().unzip();
    let cuts = cut_parts(&inputs, options);
    let (mut cut_scene, mut opaque_materials) = (scene.clone(), HashMap::new());
    // In reverse, so that replacing a part keeps the indices of those that remain.
    for ((&(geometry_index, part_index), input), cut) in locations.iter().zip(&inputs).zip(&cuts).rev() {
        let Some(cut) = cut else { continue };
        let part = &scene.geometries[geometry_index].parts[part_index];
        let build_part = |triangles, material| Part {
            shape: cut.build_mesh(input.mesh, triangles).into(),
            material,
            ..*part
        };
        let alpha_part =
            (!cut.alpha_triangles.is_empty()).then(|| build_part(&cut.alpha_triangles, part.material));
        let opaque_part = (!cut.opaque_triangles.is_empty()).then(|| {
            let material = *opaque_materials.entry(part.material).or_insert_with(|| {
                let source = scene.materials[part.material].clone();
                cut_scene.add_material(Material { alpha_mode: AlphaMode::Opaque, ..source })
            });
            build_part(&cut.opaque_triangles, material)
        });
        let parts = &mut Arc::make_mut(&mut cut_scene.geometries[geometry_index]).parts;
        parts.splice(part_index..=part_index, alpha_part.into_iter().chain(opaque_part));
    }
    (cut_scene, cuts.iter().flatten().map(|cut| cut.statistics).sum())
}

/// Returns each mesh that can be cut, with its geometry index and part index.
fn list_inputs(scene: &Scene) -> Vec<((usize, usize), CutInput<'_>)> {
    // A script may replace any geometry or material.
    if scene.animation.script.is_some() {
        return Vec::new();
    }
    let mut materials: Vec<Vec<&Material>> = scene.materials.iter().map(|material| vec![material]).collect();
    for (index, replacement) in scene.variants.iter().flat_map(|variant| &variant.replacements) {
        materials.get_mut(*index).into_iter().for_each(|variants| variants.push(replacement));
    }
    let deformed_geometries: HashSet<usize> = scene.animation.iter_deformed_geometries().collect();
    let geometries =
        scene.geometries.iter().enumerate().filter(|(index, _)| !deformed_geometries.contains(index));
    let parts = geometries.flat_map(|(geometry_index, geometry)| {
        geometry.parts.iter().enumerate().map(move |(part_index, part)| ((geometry_index, part_index), part))
    });
    let inputs = parts.filter_map(|(location, part)| {
        let materials = materials[part.material].clone();
        let input = CutInput::new(part.shape.as_mesh()?, &scene.materials[part.material]);
        Some((location, CutInput { materials, ..input }))
    });
    inputs.collect()
}
