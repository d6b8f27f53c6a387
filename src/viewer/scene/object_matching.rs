//! Matches the nodes and objects of a reloaded scene to those of the previous version.

use std::collections::{HashMap, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};

use bytemuck::cast_slice;

use super::hierarchy::Hierarchy;
use crate::scene::{Geometry, Object, Scene, Shape};

/// Returns the old index of each new node. The file's nodes are matched by parent and name, in order.
pub(crate) fn match_nodes(
    (old_scene, old_hierarchy): (&Scene, &Hierarchy),
    (new_scene, new_hierarchy): (&Scene, &Hierarchy),
) -> Vec<Option<usize>> {
    let mut unmatched: HashMap<_, VecDeque<usize>> = HashMap::new();
    for (index, node) in old_scene.nodes.iter().enumerate() {
        unmatched.entry((node.parent.map(Some), node.name.as_str())).or_default().push_back(index);
    }
    let (old_objects, mut old_nodes) = (match_objects(old_scene, new_scene), Vec::new());
    for (index, node) in new_hierarchy.nodes.iter().enumerate() {
        let key = (node.parent.map(|parent| old_nodes[parent]), new_hierarchy.get_name(new_scene, index));
        old_nodes.push(match node.object {
            Some(object) => old_objects[object].and_then(|object| old_hierarchy.find_object_node(object)),
            None => unmatched.get_mut(&key).and_then(VecDeque::pop_front),
        });
    }
    old_nodes
}

/// Returns the index in `old_scene` of each object of `new_scene`. Objects with equal keys are matched in
/// order.
fn match_objects(old_scene: &Scene, new_scene: &Scene) -> Vec<Option<usize>> {
    let mut unmatched: HashMap<_, VecDeque<usize>> = HashMap::new();
    for (object, key) in compute_object_keys(old_scene).into_iter().enumerate() {
        unmatched.entry(key).or_default().push_back(object);
    }
    let mut previous_indices: Vec<_> =
        compute_object_keys(new_scene).iter().map(|key| unmatched.get_mut(key)?.pop_front()).collect();
    // If the object list is unchanged, an unmatched object was edited in place.
    if old_scene.objects == new_scene.objects {
        for object in unmatched.into_values().flatten() {
            previous_indices[object].get_or_insert(object);
        }
    }
    previous_indices
}

/// A name like `Sphere:6` changes when source lines move, so such objects are keyed by a hash of their
/// shapes.
fn compute_object_keys(scene: &Scene) -> Vec<(String, u64)> {
    let is_named_by_line = |object: &Object| {
        let after_colon = object.name.split_once(':').map_or("", |(_, suffix)| suffix);
        object.line.is_some() && after_colon.starts_with(|character: char| character.is_ascii_digit())
    };
    let shape_hashes =
        if scene.objects.iter().any(is_named_by_line) { hash_object_shapes(scene) } else { Vec::new() };
    let compute_key = |(index, object): (usize, &Object)| {
        if is_named_by_line(object) {
            (object.name.replace(|character: char| character.is_ascii_digit(), ""), shape_hashes[index])
        } else {
            (object.name.clone(), 0)
        }
    };
    scene.objects.iter().enumerate().map(compute_key).collect()
}

/// Returns a hash of each object's shapes and transforms.
fn hash_object_shapes(scene: &Scene) -> Vec<u64> {
    let hash_parts =
        |geometry: &Geometry| geometry.parts.iter().map(|part| hash_shape(&part.shape)).collect();
    let part_hashes: Vec<Vec<u64>> = scene.geometries.iter().map(|geometry| hash_parts(geometry)).collect();
    let geometry_hashes: Vec<u64> = part_hashes.iter().map(compute_hash).collect();
    let mut object_hashes = vec![0; scene.objects.len()];
    for instance in &scene.instances {
        let transform_bits = instance.world_from_object.to_cols_array().map(f32::to_bits);
        let mut add_shape = |object: usize, shape_hash: u64| {
            object_hashes[object] = compute_hash((object_hashes[object], shape_hash, transform_bits))
        };
        match instance.object {
            Some(object) => add_shape(object, geometry_hashes[instance.geometry]),
            None => {
                let parts = scene.geometries[instance.geometry].parts.iter();
                parts
                    .zip(&part_hashes[instance.geometry])
                    .for_each(|(part, &shape_hash)| add_shape(part.object, shape_hash));
            }
        }
    }
    object_hashes
}

fn hash_shape(shape: &Shape) -> u64 {
    match shape {
        Shape::Mesh(mesh) => compute_hash((cast_slice::<_, u8>(&mesh.positions), mesh.triangles.len())),
        Shape::SweptSpheres(shape) => {
            compute_hash((cast_slice::<_, u8>(&shape.vertices().positions), shape.element_count()))
        }
        Shape::Solid(face) => compute_hash((hash_shape(&face.operand.shape), format!("{:?}", face.bounds))),
        analytic => compute_hash(format!("{analytic:?}")),
    }
}

fn compute_hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
