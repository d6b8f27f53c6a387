//! The optimizations for the problems of a [`BvhReport`].

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::candidates::{Candidate, MAX_CANDIDATES_PER_KIND, create_scene_candidate};
use crate::cost::bvh::find_common_name;
use crate::cost::format::{format_count, format_integer};
use crate::cost::{BvhProblem, BvhReport, BvhRow};
use crate::optimize::{MAX_MERGED_PRIMITIVE_COUNT, Optimization, ThinPrimitives, can_merge_instance};
use crate::scene::{Bounds, Scene};

/// Each returned sequence has one candidate.
pub(super) fn generate_bvh_candidates(scene: &Scene, report: &BvhReport) -> Vec<Vec<Candidate>> {
    // The meshes of a Doom map are generated, so its author cannot edit them.
    if scene.sector_lighting.is_some() {
        return Vec::new();
    }
    let deformed_geometries = scene.animation.iter_deformed_geometries().collect();
    let candidates = generate_split_candidates(scene, report, &deformed_geometries)
        .into_iter()
        .chain(generate_merge_candidates(scene, report, &deformed_geometries));
    candidates.map(|candidate| vec![candidate]).collect()
}

/// Proposes the worst rows separately, and all together.
fn generate_split_candidates(
    scene: &Scene,
    report: &BvhReport,
    deformed_geometries: &BTreeSet<usize>,
) -> Vec<Candidate> {
    let is_rigid = |&instance: &usize| !deformed_geometries.contains(&scene.instances[instance].geometry);
    let rows = Vec::from_iter(report.objects.iter().filter(|row| {
        row.problem == Some(BvhProblem::ThinPrimitives) && row.instance_indices.iter().all(is_rigid)
    }));
    let row_sets =
        rows.chunks(1).take(MAX_CANDIDATES_PER_KIND - 1).chain((rows.len() > 1).then_some(&rows[..]));
    row_sets.map(create_split_candidate).collect()
}

fn create_split_candidate(rows: &[&BvhRow]) -> Candidate {
    let (name, thin) = (&rows[0].name, rows.iter().map(|row| row.thin).sum::<ThinPrimitives>());
    let others_text = match rows.len() {
        1 => String::new(),
        count => format!(" and {}", format_count(count as u64 - 1, "other object")),
    };
    let objects = rows.iter().flat_map(|row| row.object_indices.iter().copied()).collect();
    let noun = if thin.tube_count > 0 { "long thin primitive" } else { "long thin triangle" };
    let description = format!(
        "Split the {} of \"{name}\"{others_text} into shorter pieces with tighter boxes",
        format_count(thin.count, noun)
    );
    let optimization = Optimization::SplitThinPrimitives { objects, max_length: thin.choose_max_length() };
    create_scene_candidate(name, optimization, description)
}

/// Proposes the piles of the most instances. Those that move or deform must stay separate.
fn generate_merge_candidates(
    scene: &Scene,
    report: &BvhReport,
    deformed_geometries: &BTreeSet<usize>,
) -> Vec<Candidate> {
    let mut piles = Vec::from_iter(report.piles.iter().filter(|_| !scene.animation.moves_instances()));
    piles.sort_by_key(|pile| Reverse(pile.len()));
    let create_candidate = |pile: &Vec<usize>| {
        let instances = pile.iter().map(|&index| &scene.instances[index]).filter(|instance| {
            !deformed_geometries.contains(&instance.geometry) && can_merge_instance(scene, instance)
        });
        let instances = Some(Vec::from_iter(instances)).filter(|instances| instances.len() > 1)?;
        let (mut objects, mut primitive_count) = (BTreeSet::new(), 0);
        for instance in &instances {
            for part in &scene.geometries[instance.geometry].parts {
                objects.insert(instance.object.unwrap_or(part.object));
                primitive_count += part.shape.primitive_count();
            }
        }
        let region: Bounds =
            instances.iter().map(|instance| instance.world_from_object.translation).collect();
        let name = find_common_name(scene, &objects);
        let description = format!(
            "Merge the {} overlapping instances of \"{name}\" into one BLAS, by copying their {}",
            format_integer(instances.len() as u64),
            format_count(primitive_count as u64, "primitive")
        );
        (primitive_count <= MAX_MERGED_PRIMITIVE_COUNT).then(|| {
            create_scene_candidate(name, Optimization::MergeInstances { objects, region }, description)
        })
    };
    piles.into_iter().filter_map(create_candidate).take(MAX_CANDIDATES_PER_KIND).collect()
}
