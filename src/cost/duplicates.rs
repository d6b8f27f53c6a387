//! Detects duplicate objects, even if an exporter has baked their transforms into the vertices.

use std::collections::{BTreeMap, HashMap};

use crate::scene::{Mesh, Part, Scene};

/// Meshes with fewer triangles, such as boxes, often match coincidentally, so their base names must match.
const MIN_DISTINCTIVE_TRIANGLES: usize = 24;
const SAMPLED_TRIANGLE_COUNT: usize = 12;
/// Keeps the search linear when thousands of meshes have the same topology but different proportions.
const MAX_COMPARISONS: usize = 64;

/// The properties of a part that are invariant under translation, rotation and scaling.
#[derive(PartialEq, Eq, Hash)]
struct TopologyKey<'a> {
    material: &'a str,
    triangle_count: usize,
    sampled_triangles: Vec<[u32; 3]>,
}

struct ShapeSignature<'a> {
    object: usize,
    /// `None` if the file instances the object, which shows that it does not bake its copies.
    base_name: Option<&'a str>,
    /// Empty below `MIN_DISTINCTIVE_TRIANGLES`.
    length_ratios: Vec<f32>,
}

/// Returns, for each object, the index of the first object that it duplicates, or its own index.
pub(super) fn find_representatives(scene: &Scene) -> Vec<usize> {
    let mut by_model = HashMap::new();
    let mut by_topology: HashMap<Vec<TopologyKey>, Vec<ShapeSignature>> = HashMap::new();
    let objects = scene.objects.iter().zip(collect_parts_by_object(scene)).enumerate();
    let representatives = objects.map(|(index, (object, (parts, is_instanced)))| {
        if let Some(model) = &object.model_name {
            return *by_model.entry(model).or_insert(index);
        }
        let topology_keys =
            parts.iter().map(|part| TopologyKey::from_part(scene, part)).collect::<Option<Vec<_>>>();
        let Some(topology_keys) = topology_keys.filter(|topology_keys| !topology_keys.is_empty()) else {
            return index;
        };
        let (signatures, signature) = (
            by_topology.entry(topology_keys).or_default(),
            ShapeSignature::from_parts(scene, index, &parts, is_instanced),
        );
        let matching =
            signatures.iter().rev().take(MAX_COMPARISONS).find(|candidate| candidate.matches(&signature));
        matching.map(|candidate| candidate.object).unwrap_or_else(|| {
            signatures.push(signature);
            index
        })
    });
    representatives.collect()
}

/// Returns each object's parts, and whether any has several instances. Objects defined in a scene file get no
/// parts, because the author has grouped them explicitly.
fn collect_parts_by_object(scene: &Scene) -> Vec<(Vec<&Part>, bool)> {
    let mut objects = vec![(Vec::new(), false); scene.objects.len()];
    let mut instance_counts = BTreeMap::new();
    for instance in &scene.instances {
        *instance_counts.entry((instance.geometry, instance.object)).or_insert(0_usize) += 1;
    }
    for ((geometry, object), instance_count) in instance_counts {
        for part in &scene.geometries[geometry].parts {
            let object = object.unwrap_or(part.object);
            if scene.objects[object].line.is_none() {
                let (parts, is_instanced) = &mut objects[object];
                parts.push(part);
                *is_instanced |= instance_count > 1;
            }
        }
    }
    objects
}

/// Removes the number that modeling tools append to a duplicate: `Tree.003` and `Tree (2)` become `Tree`.
pub(super) fn strip_numeric_suffix(name: &str) -> &str {
    let base_name = name
        .trim_end_matches(|character: char| character.is_ascii_digit() || " _-.:#()[]".contains(character));
    if base_name.is_empty() { name } else { base_name }
}

fn sample_triangle_indices(mesh: &Mesh) -> impl Iterator<Item = usize> {
    (0..mesh.triangles.len()).step_by(mesh.triangles.len().div_ceil(SAMPLED_TRIANGLE_COUNT).max(1))
}

impl<'a> TopologyKey<'a> {
    fn from_part(scene: &'a Scene, part: &Part) -> Option<Self> {
        let mesh = part.shape.as_mesh()?;
        Some(Self {
            material: strip_numeric_suffix(&scene.materials[part.material].name),
            triangle_count: mesh.triangles.len(),
            sampled_triangles: sample_triangle_indices(mesh)
                .map(|triangle| mesh.triangles[triangle])
                .collect(),
        })
    }
}

impl<'a> ShapeSignature<'a> {
    fn from_parts(scene: &'a Scene, object: usize, parts: &[&Part], is_instanced: bool) -> Self {
        let iter_meshes = || parts.iter().filter_map(|part| part.shape.as_mesh());
        let is_distinctive =
            iter_meshes().map(|mesh| mesh.triangles.len()).sum::<usize>() >= MIN_DISTINCTIVE_TRIANGLES;
        let points: Vec<_> = (iter_meshes().filter(|_| is_distinctive))
            .flat_map(|mesh| {
                sample_triangle_indices(mesh).map(|triangle| mesh.triangle_positions(triangle)[0])
            })
            .collect();
        let iter_lengths = || points.windows(2).map(|pair| pair[0].distance(pair[1]));
        let max_length = iter_lengths().fold(0.0, f32::max);
        let length_ratios = iter_lengths().map(|length| length / max_length).collect();
        let base_name = (!is_instanced).then(|| strip_numeric_suffix(&scene.objects[object].name));
        Self { object, base_name, length_ratios }
    }

    fn matches(&self, other: &Self) -> bool {
        let mut pairs = self.length_ratios.iter().zip(&other.length_ratios);
        self.base_name.is_some() && self.base_name == other.base_name
            || !self.length_ratios.is_empty() && pairs.all(|(left, right)| (left - right).abs() < 0.01)
    }
}
