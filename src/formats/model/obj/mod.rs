//! Wavefront OBJ, with its MTL materials.

mod map_statement;
mod material;
mod mesh;
mod mtl;
mod parse;
mod statement;

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::vertices::warn_non_finite_faces;
use super::{Result, create_empty_scene, defaults, points_lines};
use crate::formats::paths::get_file_stem;
use crate::formats::{Loader, SourceText, limits};
use crate::scene::{Part, Scene, Surface};
use parse::FaceGroup;

pub(crate) fn read_scene(loader: &mut Loader, path: &Path, bytes: Vec<u8>) -> Result<Scene> {
    let text = SourceText::decode(path, &bytes);
    drop(bytes);
    let file = parse::parse_obj(loader, &text)?;
    let used_names: Vec<&str> = file.groups.iter().map(|group| group.material).collect();
    limits::MATERIALS.check(used_names.iter().collect::<HashSet<_>>().len())?;
    limits::MATERIAL_LIBRARIES
        .check(file.libraries.iter().map(|statement| statement.parse_name()).collect::<HashSet<_>>().len())?;
    let mut defined_materials = mtl::read_materials(loader, &text, &file.libraries, &used_names);
    let has_no_materials = defined_materials.is_empty();

    let mut scene = Scene { origin: file.origin, ..create_empty_scene() };
    let (mut material_indices, mut object_indices) = (HashMap::new(), HashMap::new());
    let mut builder = mesh::MeshBuilder::new(&file.vertices);
    let mut parts = Vec::new();
    for (group, name) in file.groups.iter().zip(choose_object_names(&file.groups, &get_file_stem(path))) {
        let mut mesh = builder.build_mesh(group);
        if mesh.triangles.is_empty() {
            continue;
        }
        let material = *material_indices.entry(group.material).or_insert_with(|| {
            let create_default_material = if mesh.colors.is_empty() {
                defaults::create_clay_material
            } else {
                defaults::create_white_material
            };
            scene.add_material(
                defined_materials.remove(group.material).unwrap_or_else(create_default_material),
            )
        });
        // ZBrush exports the same paint as both vertex colors and a texture.
        if file.has_polypaint && scene.materials[material].color_map.is_some() {
            mesh.colors.clear();
        }
        if let Surface::MetallicRoughness(pbr) = &scene.materials[material].surface
            && let Some(normal_map) = &pbr.normal_map
        {
            mesh.generate_tangents(normal_map.uv_set, normal_map.texture_from_uv.matrix2);
        }
        let object = *object_indices.entry(name).or_insert_with_key(|name| scene.add_object(name, None));
        parts.push(Part { shape: points_lines::build_shape(mesh, group.topology), material, object });
    }
    warn_non_finite_faces(loader, path, builder.skipped_count);
    if !parts.is_empty() {
        scene.place(parts);
    }
    if has_no_materials {
        scene.up = defaults::infer_up_axis(&scene);
    }
    Ok(scene)
}

/// Exporters name objects with either `o` or `g`, so the statement that distinguishes the groups is used.
fn choose_object_names(groups: &[FaceGroup], stem: &str) -> Vec<String> {
    let has_objects = groups.iter().any(|group| group.object != groups[0].object);
    let has_groups = groups.iter().any(|group| group.group != groups[0].group);
    let has_materials = groups.iter().any(|group| group.material != groups[0].material);
    let choose_name = |group: &FaceGroup| {
        let preferred = if has_groups && !has_objects { group.group } else { group.object };
        let material = if has_materials { group.material } else { "" };
        let is_descriptive = |name: &&str| !matches!(*name, "" | "default" | "(null)");
        [preferred, group.object, group.group, material]
            .into_iter()
            .find(is_descriptive)
            .unwrap_or(stem)
            .to_owned()
    };
    groups.iter().map(choose_name).collect()
}
