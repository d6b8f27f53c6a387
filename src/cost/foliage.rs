//! Measures the cost, overdraw and transparent area of alpha-tested and blended surfaces.

use std::sync::Arc;

use glam::{Affine3A, DVec3};
use rayon::prelude::*;
use serde::Serialize;

use super::blame::group_keys_by;
use super::meter::compute_fraction;
use super::{Report, Row};
use crate::frame::AttributionKey;
use crate::geometry::OpacityClass;
use crate::reference::raytrace::Tracer;
use crate::scene::shape::Ray;
use crate::scene::{Geometry, Instance, Material, Part, Scene};

const MAX_ANALYZED_ENTRIES: usize = 12;
const RAYS_PER_BATCH: u64 = 8192;
const MAX_BATCHES: u64 = 32;
/// Enough to estimate an area fraction to within 0.005.
const TARGET_INTERSECTION_COUNT: u64 = 20_000;

/// The cost of one alpha-tested or blended material within one object row.
#[derive(Clone, Debug, Serialize)]
pub struct FoliageCost {
    /// The name of the object row.
    pub name: String,
    /// The name of the material.
    pub material: String,
    /// The cost per pixel with the alpha cards as they are in the file.
    #[serde(rename = "authored_cost")]
    pub untrimmed_cost: f64,
    /// The cost per pixel with the alpha cards trimmed. `None` for the CPU reference, which does not trim.
    pub trimmed_cost: Option<f64>,
    /// The number of times that a ray continued through the untrimmed surfaces.
    #[serde(rename = "layers_crossed")]
    pub continued_ray_count: u64,
    /// View-independent statistics of the most expensive instance.
    #[serde(flatten)]
    pub card_stats: AlphaCardStats,
    #[serde(skip)]
    pub(super) material_index: usize,
}

/// Statistics of a set of alpha cards, sampled with uniformly distributed rays.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct AlphaCardStats {
    /// The mean number of cards tested up to the first opaque hit, among rays that intersect any card.
    #[serde(rename = "layers_per_ray")]
    pub mean_overdraw: f64,
    /// The maximum of that number.
    #[serde(rename = "most_layers")]
    pub max_overdraw: u64,
    /// The fraction of the cards' area with alpha 0.
    #[serde(rename = "clear_share")]
    pub transparent_fraction: f64,
    /// The fraction with alpha strictly between 0 and 1.
    #[serde(rename = "soft_share")]
    pub translucent_fraction: f64,
    /// The fraction with alpha 1.
    #[serde(rename = "solid_share")]
    pub opaque_fraction: f64,
    /// The area-weighted mean alpha, from 0 to 1.
    pub mean_alpha: f64,
}

/// Returns the entries in order of descending untrimmed cost.
pub(super) fn analyze_foliage(
    scene: &Scene,
    untrimmed: &Report,
    trimmed: Option<&Report>,
) -> Vec<FoliageCost> {
    let sum_cost = |report: &Report, keys: &[AttributionKey]| -> u64 {
        let counters = keys.iter().filter_map(|key| report.frame.attribution.counters_by_key.get(key));
        counters.map(|counters| counters.compute_cost(&report.weights)).sum()
    };
    let mut groups: Vec<_> = (untrimmed.blame.objects.iter())
        .flat_map(|row| {
            group_alpha_keys_by_material(row, untrimmed).map(move |(material, keys)| (row, material, keys))
        })
        .collect();
    groups.sort_by_cached_key(|(.., keys)| std::cmp::Reverse(sum_cost(untrimmed, keys)));
    let entries = groups.into_iter().filter_map(|(row, material, keys)| {
        let max_cost_key = keys.iter().max_by_key(|&&key| sum_cost(untrimmed, &[key]))?;
        Some(FoliageCost {
            card_stats: AlphaCardStats::measure(build_isolated_scene(scene, *max_cost_key)?),
            name: row.name.clone(),
            material: scene.materials[material].name.clone(),
            untrimmed_cost: untrimmed.average_per_pixel(sum_cost(untrimmed, &keys)),
            trimmed_cost: trimmed.map(|trimmed| trimmed.average_per_pixel(sum_cost(trimmed, &keys))),
            continued_ray_count: keys
                .iter()
                .map(|key| untrimmed.frame.attribution.counters_by_key[key].work.continued)
                .sum(),
            material_index: material,
        })
    });
    entries.take(MAX_ANALYZED_ENTRIES).collect()
}

/// Groups the keys of `row` by material, keeping the materials with alpha lookups or continued rays.
fn group_alpha_keys_by_material(
    row: &Row,
    report: &Report,
) -> impl Iterator<Item = (usize, Vec<AttributionKey>)> {
    let keys = row.attribution_keys.iter().copied().filter(|key| key.object.is_some());
    let groups = group_keys_by(keys, |key| key.material).into_iter();
    let has_alpha_work = |key: &AttributionKey| {
        let work = report.frame.attribution.counters_by_key[key].work;
        work.alpha_lookups + work.continued > 0
    };
    groups
        .filter_map(|(material, keys)| Some((material?, keys)))
        .filter(move |(_, keys)| keys.iter().any(has_alpha_work))
}

/// Builds a scene of only the parts that `key` identifies. `None` unless their material uses alpha.
fn build_isolated_scene(scene: &Scene, key: AttributionKey) -> Option<Scene> {
    let (instance, material) = (scene.instances.get(key.instance?)?, &scene.materials[key.material?]);
    let is_included = |part: &&Part| {
        (Some(part.material), instance.object.or(Some(part.object))) == (key.material, key.object)
            && OpacityClass::from_surface(&part.shape, material) != OpacityClass::Opaque
    };
    let parts = scene.geometries[instance.geometry].parts.iter().filter(is_included);
    let parts: Vec<Part> = parts.map(|part| Part { material: 0, ..part.clone() }).collect();
    let world_from_object = Affine3A { translation: Default::default(), ..instance.world_from_object };
    (!parts.is_empty() && (material.alpha_map().is_some() || material.alpha < 1.0)).then(|| Scene {
        geometries: vec![Arc::new(Geometry { parts })],
        instances: vec![Instance { geometry: 0, world_from_object, object: None }],
        materials: vec![Material::clone(material)],
        ..Scene::default()
    })
}

impl AlphaCardStats {
    /// Uniformly distributed lines intersect each surface in proportion to its area (the Cauchy-Crofton
    /// formula). Chords between uniform random points on a sphere have that distribution.
    fn measure(scene: Scene) -> Self {
        let bounds = scene.bounds();
        let (center, radius) = (bounds.center().as_dvec3(), f64::from(bounds.size().length()) * 0.501);
        let tracer = Tracer::new(Arc::new(scene), None);
        let trace_chord = |seed: u64| {
            let mut rng = fastrand::Rng::with_seed(seed);
            let [from, to] = [(); 2].map(|()| center + sample_uniform_sphere(&mut rng) * radius);
            tracer.collect_coverages(&Ray { origin: from, direction: (to - from).normalize_or(DVec3::X) })
        };
        let (mut overdraw_counts, mut coverages) = (Vec::new(), Vec::new());
        for first_seed in (0..MAX_BATCHES).map(|batch| batch * RAYS_PER_BATCH) {
            let chords: Vec<Vec<f32>> =
                (first_seed..first_seed + RAYS_PER_BATCH).into_par_iter().map(trace_chord).collect();
            for chord_coverages in chords.into_iter().filter(|chord_coverages| !chord_coverages.is_empty()) {
                overdraw_counts.push(
                    chord_coverages
                        .iter()
                        .position(|&coverage| coverage >= 1.0)
                        .map_or(chord_coverages.len(), |index| index + 1) as u64,
                );
                coverages.extend(chord_coverages);
            }
            if coverages.len() as u64 >= TARGET_INTERSECTION_COUNT {
                break;
            }
        }
        let compute_area_fraction = |predicate: fn(f32) -> bool| {
            compute_fraction(
                coverages.iter().filter(|&&coverage| predicate(coverage)).count() as u64,
                coverages.len() as u64,
            )
        };
        Self {
            mean_overdraw: compute_fraction(overdraw_counts.iter().sum(), overdraw_counts.len() as u64),
            max_overdraw: overdraw_counts.iter().copied().max().unwrap_or(0),
            transparent_fraction: compute_area_fraction(|coverage| coverage <= 0.0),
            translucent_fraction: compute_area_fraction(|coverage| coverage > 0.0 && coverage < 1.0),
            opaque_fraction: compute_area_fraction(|coverage| coverage >= 1.0),
            mean_alpha: coverages.iter().copied().map(f64::from).sum::<f64>() / coverages.len().max(1) as f64,
        }
    }
}

fn sample_uniform_sphere(rng: &mut fastrand::Rng) -> DVec3 {
    let z = 2.0 * rng.f64() - 1.0;
    (glam::DVec2::from_angle(std::f64::consts::TAU * rng.f64()) * (1.0 - z * z).sqrt()).extend(z)
}
