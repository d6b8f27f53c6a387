//! Merges instances into one geometry, whose BLAS sorts the primitives that a ray would otherwise search instance by
//! instance.

use std::collections::BTreeSet;
use std::sync::Arc;

use glam::Affine3A;

use super::thin_primitives::{ThinPrimitives, split_thin_primitives};
use crate::formats::world::{is_textured, transform_shape};
use crate::scene::{Bounds, Cuboid, Geometry, Instance, Material, Mesh, Part, Scene, Shape};

/// Merging copies each instance's primitives. This bounds the memory and the build time.
pub(crate) const MAX_MERGED_PRIMITIVE_COUNT: usize = 2_000_000;

/// Merges the instances of `objects` whose origin is in `region`, except those that cannot be transformed exactly.
/// The first one gets the merged geometry and the others an empty one, so that every instance keeps its index.
pub(super) fn merge_instances(scene: &mut Scene, objects: &BTreeSet<usize>, region: Bounds) {
    let (mut parts, mut merged_indices, mut primitive_count) = (Vec::new(), Vec::new(), 0);
    // The merged positions are relative to the region, which keeps their precision.
    let world_from_merged = Affine3A::from_translation(region.center());
    for (index, instance) in scene.instances.iter().enumerate() {
        let (geometry, origin) =
            (&scene.geometries[instance.geometry], instance.world_from_object.translation);
        let is_selected = |part: &Part| objects.contains(&instance.object.unwrap_or(part.object));
        let is_in_region = origin.clamp(region.min.into(), region.max.into()) == origin;
        if !(is_in_region && instance.is_drawn() && geometry.parts.iter().any(is_selected)) {
            continue;
        }
        primitive_count += geometry.parts.iter().map(|part| part.shape.primitive_count()).sum::<usize>();
        if primitive_count > MAX_MERGED_PRIMITIVE_COUNT {
            break;
        }
        if let Some(baked_parts) = bake_instance(scene, instance, world_from_merged.inverse()) {
            parts.extend(baked_parts);
            merged_indices.push(index);
        }
    }
    let [first_index, ref other_indices @ ..] = merged_indices[..] else { return };
    // A long primitive that was parallel to an axis of its instance may be thin now.
    let thin: ThinPrimitives = parts.iter().map(|part| ThinPrimitives::from_shape(&part.shape)).sum();
    if thin.is_dominant() {
        parts
            .iter_mut()
            .for_each(|part| part.shape = split_thin_primitives(&part.shape, thin.choose_max_length()));
    }
    let geometry = scene.geometries.len();
    scene.geometries.extend([Arc::new(Geometry { parts }), Arc::default()]);
    scene.instances[first_index] = Instance { geometry, world_from_object: world_from_merged, object: None };
    other_indices.iter().for_each(|&index| scene.instances[index].geometry = geometry + 1);
}

/// Whether [`merge_instances`] can merge `instance`.
pub(crate) fn can_merge_instance(scene: &Scene, instance: &Instance) -> bool {
    scene.geometries[instance.geometry].parts.iter().all(|part| {
        let material = &scene.materials[part.material];
        match part.shape {
            Shape::Mesh(_) => !material.solid_texture.has_effect(),
            _ => bake_shape(&part.shape, material, instance.world_from_object).is_some(),
        }
    })
}

fn bake_instance(scene: &Scene, instance: &Instance, merged_from_world: Affine3A) -> Option<Vec<Part>> {
    let transform = merged_from_world * instance.world_from_object;
    let bake_part = |part: &Part| {
        let shape = bake_shape(&part.shape, &scene.materials[part.material], transform)?;
        Some(Part { shape, material: part.material, object: instance.object.unwrap_or(part.object) })
    };
    let parts = scene.geometries[instance.geometry].parts.iter();
    can_merge_instance(scene, instance).then(|| parts.map(bake_part).collect())?
}

/// A mesh keeps its UV coordinates, but the texture of any other shape is attached to the shape's own space.
fn bake_shape(shape: &Shape, material: &Material, transform: Affine3A) -> Option<Shape> {
    match shape {
        Shape::Mesh(_) => transform_shape(shape, transform),
        _ if is_textured(material) => None,
        Shape::Cuboid(cuboid) if cuboid.edge_radius == 0.0 => transform_shape(shape, transform)
            .or_else(|| transform_shape(&triangulate_cuboid(cuboid).into(), transform)),
        _ => transform_shape(shape, transform),
    }
}

fn triangulate_cuboid(cuboid: &Cuboid) -> Mesh {
    // Bit n of a corner's index selects the maximum of axis n.
    const FACES: [[u32; 4]; 6] =
        [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
    let positions = Bounds { min: cuboid.min, max: cuboid.max }.compute_corners().into();
    let mut mesh = Mesh { positions, ..Mesh::default() };
    FACES.iter().for_each(|face| mesh.add_polygon(face));
    mesh
}
