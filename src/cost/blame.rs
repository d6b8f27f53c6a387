//! Aggregates a frame's `CostAttribution` into tables of objects, materials and lights.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use super::duplicates::{find_representatives, strip_numeric_suffix};
use super::meter::compute_fraction;
use crate::frame::{AttributionKey, CostAttribution, CostCounters, Rays, Weights, Work};
use crate::geometry::constants::{EMITTER_LIGHT_OFFSET, ENVIRONMENT_LIGHT_OFFSET};
use crate::scene::Scene;

/// The name of the row for BVH nodes that contain several objects, and for rays that miss.
pub const SHARED_ROW_NAME: &str = "(shared)";
/// Members beyond this count are summed into one row.
const MAX_MEMBERS: usize = 100;

/// The cost of a frame by object, material and light. Each table is sorted by descending cost.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Blame {
    /// One row per object or group of duplicate objects. Their costs sum to the frame's.
    pub objects: Vec<Row>,
    /// One row per material name. Their costs sum to the frame's.
    pub materials: Vec<Row>,
    /// One row per light that shadow rays were traced to.
    #[serde(rename = "lamps")]
    pub lights: Vec<LightCost>,
    /// The fraction of the frame's cost that path tracing spends after each path's first diffuse or glossy bounce.
    #[serde(rename = "indirect_share")]
    pub indirect_fraction: f64,
}

/// The cost of one object or material, summed over the frame.
#[derive(Clone, Debug, Serialize)]
pub struct Row {
    /// The name in the scene, or [`SHARED_ROW_NAME`].
    pub name: String,
    /// `cost` as a fraction of the frame's cost.
    pub share: f64,
    /// The self cost: traversal of its geometry by any ray, plus shading of its surface.
    pub cost: u64,
    /// The line of the scene file that defines it.
    pub line: Option<usize>,
    /// The model file that it instantiates, if that differs from `name`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// The traversal work inside its geometry.
    pub work: Work,
    /// The primary, reflected and refracted rays whose first hit is on it.
    #[serde(rename = "rays_met")]
    pub hit_count: u64,
    /// The shadow rays that start on its surface.
    pub shadow_rays: u64,
    /// The cost of the rays that start on its surface, which is also self cost of what they traverse.
    #[serde(rename = "spawned_cost")]
    pub secondary_ray_cost: u64,
    /// `secondary_ray_cost` as a fraction of the frame's cost.
    #[serde(rename = "spawned_share")]
    pub secondary_ray_fraction: f64,
    /// The number of its instances or duplicates that have a cost.
    #[serde(rename = "copies")]
    pub copy_count: usize,
    /// One row per instance or duplicate; empty if there is only one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<Row>,
    /// The keys whose counters this row sums, in ascending order.
    #[serde(skip)]
    pub(crate) attribution_keys: Vec<AttributionKey>,
}

/// The cost of the shadow rays to one light.
#[derive(Clone, Debug, Serialize)]
pub struct LightCost {
    /// A lamp's name, `(ambient occlusion)`, `(environment)` or `(emissive surfaces)`.
    pub name: String,
    /// `cost` as a fraction of the frame's cost.
    #[serde(rename = "share")]
    pub fraction: f64,
    /// The cost of its shadow rays, summed over the frame.
    pub cost: u64,
    /// The number of those rays.
    pub shadow_rays: u64,
    /// `None` unless the light is a lamp.
    #[serde(skip)]
    pub(crate) light_index: Option<usize>,
}

struct CostTableBuilder<'a> {
    scene: &'a Scene,
    attribution: &'a CostAttribution,
    weights: &'a Weights,
    total_cost: u64,
}

impl Blame {
    pub(crate) fn new(scene: &Scene, attribution: &CostAttribution, weights: &Weights) -> Self {
        let total_cost =
            attribution.counters_by_key.values().map(|counters| counters.compute_cost(weights)).sum();
        let builder = CostTableBuilder { scene, attribution, weights, total_cost };
        Self {
            objects: builder.build_object_rows(),
            materials: builder.build_material_rows(),
            lights: builder.build_light_rows(),
            indirect_fraction: compute_fraction(attribution.indirect_cost, total_cost),
        }
    }
}

impl Row {
    /// Returns the label of the category of work that contributes most to `cost`.
    pub(crate) fn find_dominant_work(&self, weights: &Weights) -> &'static str {
        let Work { node_visits, primitive_tests, alpha_lookups, continued, grid_steps } = self.work;
        let compute_work_cost = |work| weights.compute_cost(&Rays::default(), &work);
        let shading_rays = Rays { primary: self.hit_count, shadow: self.shadow_rays, ..Rays::default() };
        let categories = [
            (compute_work_cost(Work { node_visits, ..Work::default() }), "node visits"),
            (compute_work_cost(Work { primitive_tests, ..Work::default() }), "primitive tests"),
            (compute_work_cost(Work { alpha_lookups, continued, ..Work::default() }), "overdraw"),
            (compute_work_cost(Work { grid_steps, ..Work::default() }), "grid steps"),
            (weights.compute_cost(&shading_rays, &Work::default()), "shading"),
        ];
        categories.into_iter().max().map_or("", |(_, label)| label)
    }
}

pub(super) fn group_keys_by<GroupKey: Ord>(
    keys: impl IntoIterator<Item = AttributionKey>,
    get_group: impl Fn(&AttributionKey) -> GroupKey,
) -> BTreeMap<GroupKey, Vec<AttributionKey>> {
    let mut groups: BTreeMap<GroupKey, Vec<AttributionKey>> = BTreeMap::new();
    keys.into_iter().for_each(|key| groups.entry(get_group(&key)).or_default().push(key));
    groups
}

fn sort_by_cost(rows: impl Iterator<Item = Row>) -> Vec<Row> {
    let mut rows: Vec<Row> = rows.collect();
    rows.sort_by_key(|row| Reverse(row.cost));
    rows
}

impl CostTableBuilder<'_> {
    fn build_row(&self, name: &str, keys: Vec<AttributionKey>) -> Row {
        let mut counters = CostCounters::default();
        keys.iter().for_each(|key| counters += self.attribution.counters_by_key[key]);
        let cost = counters.compute_cost(self.weights);
        // Primary rays have no parent, so their cost is not secondary-ray cost.
        let secondary_ray_cost = if name == SHARED_ROW_NAME { 0 } else { counters.secondary_ray_cost };
        Row {
            name: name.into(),
            share: compute_fraction(cost, self.total_cost),
            cost,
            line: None,
            model: None,
            work: counters.work,
            hit_count: counters.ray_hit_count,
            shadow_rays: counters.shadow_ray_count,
            secondary_ray_cost,
            secondary_ray_fraction: compute_fraction(secondary_ray_cost, self.total_cost),
            copy_count: 1,
            members: Vec::new(),
            attribution_keys: keys,
        }
    }

    fn build_material_rows(&self) -> Vec<Row> {
        let get_name = |material: Option<usize>| {
            material.map_or(SHARED_ROW_NAME, |index| &self.scene.materials[index].name)
        };
        let groups =
            group_keys_by(self.attribution.counters_by_key.keys().copied(), |key| get_name(key.material));
        sort_by_cost(groups.into_iter().map(|(name, keys)| self.build_row(name, keys)))
    }

    fn build_object_rows(&self) -> Vec<Row> {
        let representatives = find_representatives(self.scene);
        let names = name_duplicate_groups(self.scene, &representatives);
        let find_representative = |key: &AttributionKey| key.object.map(|object| representatives[object]);
        let groups =
            group_keys_by(self.attribution.counters_by_key.keys().copied(), find_representative).into_iter();
        sort_by_cost(groups.map(|(representative, keys)| {
            let Some(representative) = representative else { return self.build_row(SHARED_ROW_NAME, keys) };
            let row = match names.get(&representative) {
                Some(name) => {
                    self.attach_members(self.build_row(name, keys.clone()), self.build_duplicate_rows(keys))
                }
                None => self.attach_members(
                    self.build_row(&self.scene.objects[representative].name, keys.clone()),
                    self.build_instance_rows(representative, keys),
                ),
            };
            self.attach_source_location(row, representative)
        }))
    }

    fn attach_source_location(&self, row: Row, object: usize) -> Row {
        let object = &self.scene.objects[object];
        Row { line: object.line, model: object.model_name.clone().filter(|model| *model != row.name), ..row }
    }

    fn build_duplicate_rows(&self, keys: Vec<AttributionKey>) -> Vec<Row> {
        let objects = group_keys_by(keys, |key| key.object.unwrap_or_default()).into_iter();
        sort_by_cost(objects.map(|(object, keys)| {
            self.attach_source_location(self.build_row(&self.scene.objects[object].name, keys), object)
        }))
    }

    /// Groups instances by position, because one tree may be a trunk instance and a foliage instance.
    fn build_instance_rows(&self, object: usize, keys: Vec<AttributionKey>) -> Vec<Row> {
        let get_position_bits = |key: &AttributionKey| {
            let instance = key.instance.and_then(|instance_index| self.scene.instances.get(instance_index));
            instance.map_or([0; 3], |instance| {
                instance.world_from_object.translation.to_array().map(f32::to_bits)
            })
        };
        sort_by_cost(group_keys_by(keys, get_position_bits).into_iter().map(|(position_bits, keys)| {
            let [x, y, z] = position_bits.map(|bits| (f32::from_bits(bits) * 100.0).round() / 100.0 + 0.0);
            self.build_row(&format!("{} at {x}, {y}, {z}", self.scene.objects[object].name), keys)
        }))
    }

    fn attach_members(&self, row: Row, mut members: Vec<Row>) -> Row {
        let copy_count = members.len();
        if copy_count > MAX_MEMBERS + 1 {
            let mut keys: Vec<AttributionKey> =
                members.drain(MAX_MEMBERS..).flat_map(|member| member.attribution_keys).collect();
            keys.sort_unstable();
            members.push(self.build_row(&format!("({} others)", copy_count - MAX_MEMBERS), keys));
        }
        Row { copy_count, members: if copy_count > 1 { members } else { Vec::new() }, ..row }
    }

    fn build_light_rows(&self) -> Vec<LightCost> {
        let shadow_casting_lights = self
            .attribution
            .counters_by_light
            .iter()
            .enumerate()
            .filter(|(_, counters)| counters.shadow_ray_count > 0);
        let lights = shadow_casting_lights.map(|(index, counters)| LightCost {
            name: get_light_name(self.scene, index).into(),
            fraction: compute_fraction(counters.secondary_ray_cost, self.total_cost),
            cost: counters.secondary_ray_cost,
            shadow_rays: counters.shadow_ray_count,
            light_index: (index < self.scene.lamps.len()).then_some(index),
        });
        let mut lights: Vec<LightCost> = lights.collect();
        lights.sort_by_key(|light| Reverse(light.cost));
        lights
    }
}

/// `index` is into [`CostAttribution::counters_by_light`].
pub(super) fn get_light_name(scene: &Scene, index: usize) -> &str {
    match index.checked_sub(scene.lamps.len()).map(|offset| offset as u32) {
        None => &scene.lamps[index].name,
        Some(ENVIRONMENT_LIGHT_OFFSET) => "(environment)",
        Some(EMITTER_LIGHT_OFFSET) => "(emissive surfaces)",
        Some(_) => "(ambient occlusion)",
    }
}

/// Names each representative that has duplicates after its model file, or else by its base name if no object
/// outside the group has that base name.
pub(super) fn name_duplicate_groups<'a>(
    scene: &'a Scene,
    representatives: &[usize],
) -> HashMap<usize, &'a str> {
    let mut representative_by_base_name: HashMap<&str, Option<usize>> = HashMap::new();
    for (object, &representative) in scene.objects.iter().zip(representatives) {
        let entry = representative_by_base_name
            .entry(strip_numeric_suffix(&object.name))
            .or_insert(Some(representative));
        *entry = entry.filter(|&previous| previous == representative);
    }
    let duplicates =
        representatives.iter().enumerate().filter(|&(index, &representative)| index != representative);
    let group_names = duplicates.map(|(_, &representative)| {
        let object = &scene.objects[representative];
        let base_name = Some(strip_numeric_suffix(&object.name))
            .filter(|base_name| representative_by_base_name[base_name].is_some());
        (representative, object.model_name.as_deref().or(base_name).unwrap_or(&object.name))
    });
    group_names.collect()
}
