//! Sums the statistics of BLASes and instances by object, grouped and named as in the blame table.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use rayon::prelude::*;

use super::blas_statistics::{BlasStatistics, measure_blas};
use super::overlap::InstanceOverlaps;
use super::{BvhProblem, BvhRow};
use crate::cost::blame::name_duplicate_groups;
use crate::cost::duplicates::{find_representatives, strip_numeric_suffix};
use crate::frame::Metric;
use crate::gpu_scene::PackedBvh;
use crate::scene::{Instance, Scene};

/// An instance's index, and the statistics of a row's parts in it.
type RowMember<'a> = (usize, &'a BlasStatistics);

pub(super) fn build_rows(bvh: &PackedBvh, overlaps: &InstanceOverlaps) -> Vec<BvhRow> {
    let (scene, representatives) = (&*bvh.scene, find_representatives(&bvh.scene));
    // An instance that has an object makes one group of all its parts.
    let get_blas_key = |instance: &Instance| (instance.geometry, instance.object.is_some());
    let blas_keys: HashSet<_> = scene.instances.iter().map(get_blas_key).collect();
    let measure_key = |key @ (geometry, is_one_group): (usize, bool)| {
        (key, measure_blas(bvh, geometry, |part| if is_one_group { 0 } else { representatives[part.object] }))
    };
    let statistics: HashMap<_, _> = blas_keys.into_par_iter().map(measure_key).collect();
    let piled_instances: HashSet<usize> = overlaps.piles.iter().flatten().copied().collect();
    let mut members_by_row: BTreeMap<(usize, bool), Vec<RowMember>> = BTreeMap::new();
    for (index, instance) in scene.instances.iter().enumerate().filter(|(_, instance)| instance.is_drawn()) {
        for (&group, statistics) in &statistics[&get_blas_key(instance)] {
            let representative = instance.object.map_or(group, |object| representatives[object]);
            let row_key = (representative, piled_instances.contains(&index));
            members_by_row.entry(row_key).or_default().push((index, statistics));
        }
    }
    let group_names = name_duplicate_groups(scene, &representatives);
    let build_row = |(&(representative, is_piled), members): (&(usize, bool), &Vec<RowMember>)| {
        let row = BvhRow::from_members(scene, members, overlaps, is_piled);
        let object = &scene.objects[representative];
        match members_by_row.contains_key(&(representative, !is_piled)) {
            true => BvhRow { name: find_common_name(scene, &row.object_indices).into(), ..row },
            false => {
                BvhRow { name: (*group_names.get(&representative).unwrap_or(&&*object.name)).into(), ..row }
            }
        }
    };
    let mut rows: Vec<BvhRow> = members_by_row.iter().map(build_row).collect();
    let compute_score = |row: &BvhRow| row.sah_cost * (1.0 + row.overlap);
    rows.sort_by(|left, right| {
        let by_problem = right.problem.is_some().cmp(&left.problem.is_some());
        by_problem.then(compute_score(right).total_cmp(&compute_score(left)))
    });
    rows
}

/// The name of a single object, or else the most frequent name without its number. `objects` is not empty.
pub(crate) fn find_common_name<'a>(scene: &'a Scene, objects: &BTreeSet<usize>) -> &'a str {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    for name in objects.iter().map(|&object| scene.objects[object].name.as_str()) {
        *counts.entry(if objects.len() > 1 { strip_numeric_suffix(name) } else { name }).or_default() += 1;
    }
    counts.into_iter().max_by_key(|&(_, count)| count).map_or("", |(name, _)| name)
}

impl BvhRow {
    /// Leaves the name empty.
    fn from_members(
        scene: &Scene,
        members: &[RowMember],
        overlaps: &InstanceOverlaps,
        is_piled: bool,
    ) -> Self {
        // The instances are weighted by the probability that a ray hits them.
        let compute_area = |&(instance, statistics): &RowMember| {
            let bounds = statistics.bounds.transformed(scene.instances[instance].world_from_object);
            f64::from(bounds.half_area()).clamp(f64::MIN_POSITIVE, f32::MAX.into())
        };
        let areas = Vec::from_iter(members.iter().map(compute_area));
        let compute_mean = |get_value: &dyn Fn(&RowMember) -> f64| {
            let terms = members.iter().zip(&areas).map(|(member, area)| get_value(member) * area);
            terms.sum::<f64>() / areas.iter().sum::<f64>()
        };
        let mut seen_blases = HashSet::new();
        let blases = members.iter().map(|&(_, statistics)| statistics);
        let blases =
            Vec::from_iter(blases.filter(|&statistics| seen_blases.insert(std::ptr::from_ref(statistics))));
        let object_indices = collect_objects(scene, members);
        let sah_node_visits = compute_mean(&|(_, statistics)| statistics.node_visits);
        let sah_primitive_tests = compute_mean(&|(_, statistics)| statistics.primitive_tests);
        let is_thin = compute_mean(&|(_, statistics)| statistics.has_thin_problem.into()) >= 0.5;
        let (weights, thin) = (Metric::Total.weights(), blases.iter().map(|blas| blas.thin).sum());
        Self {
            name: String::new(),
            line: object_indices.first().and_then(|&object| scene.objects[object].line),
            instance_count: members.len(),
            depth: blases.iter().map(|blas| blas.depth).max().unwrap_or(0),
            leaf_count: blases.iter().map(|blas| blas.leaf_count).sum(),
            memory_bytes: blases.iter().map(|blas| blas.bytes).sum(),
            sah_cost: f64::from(weights.node_visit) * sah_node_visits
                + f64::from(weights.primitive_test) * sah_primitive_tests,
            sah_node_visits,
            sah_primitive_tests,
            overlap: compute_mean(&|&(instance, _)| overlaps.overlaps[instance].into()),
            thin_primitive_count: blases.iter().map(|blas| blas.thin.count).sum(),
            problem: (is_thin.then_some(BvhProblem::ThinPrimitives))
                .or(is_piled.then_some(BvhProblem::OverlappingInstances)),
            object_indices,
            instance_indices: members.iter().map(|&(instance, _)| instance).collect(),
            thin,
        }
    }
}

fn collect_objects(scene: &Scene, members: &[RowMember]) -> BTreeSet<usize> {
    let mut objects = BTreeSet::new();
    for &(instance, statistics) in members {
        match scene.instances[instance].object {
            Some(object) => _ = objects.insert(object),
            None => objects.extend(&statistics.objects),
        }
    }
    objects
}
