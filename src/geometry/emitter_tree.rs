//! A four-wide hierarchy of emitters. The path integrator descends it at random, in proportion to each cluster's
//! estimated irradiance, after Conty Estevez and Kulla (2018).

use glam::Vec3;

use super::emitters::{EmissivePrimitive, collect_emitters, find_emission_threshold};
use crate::scene::{Bounds, Scene};

/// The members of a cluster lie in different planes, so some of them may face a point that its axis does not.
const MIN_ISOTROPIC_FRACTION: f32 = 0.05;
/// The top levels are split by cost alone, which separates distant lamps however they are tessellated. Those below
/// are roughly balanced, which bounds the depth.
const UNBALANCED_LEVEL_COUNT: u32 = 3;

/// One or more emitters. Toward a unit direction d, their intensity is about
/// `intensity * (isotropic + max(axis . d, 0))`, or with the absolute value if they are two-sided.
#[derive(Clone, Copy, Default)]
pub(crate) struct EmitterCluster {
    /// The intensity-weighted centroid.
    pub center: Vec3,
    /// Of a sphere that contains every member.
    pub radius: f32,
    /// In the unit of a light's color. 0 for an unused child of a node.
    pub intensity: f32,
    /// The intensity-weighted mean of the normals.
    pub axis: Vec3,
    pub isotropic: f32,
    pub is_two_sided: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum EmitterChild {
    Node(usize),
    Emitter(usize),
}

pub(crate) type EmitterNode = [(EmitterCluster, EmitterChild); 4];

type Member = (EmissivePrimitive, EmitterCluster);

#[derive(Default)]
pub(crate) struct EmitterTree {
    pub emitters: Vec<EmissivePrimitive>,
    /// The root is first. Empty if there are no emitters.
    pub nodes: Vec<EmitterNode>,
    /// Materials whose largest channel of emission is at most this are not sampled.
    pub emission_threshold: f32,
}

impl EmitterTree {
    pub(crate) fn new(scene: &Scene) -> Self {
        let mut tree = Self { emission_threshold: find_emission_threshold(scene), ..Self::default() };
        let mut members = collect_emitters(scene, tree.emission_threshold);
        if !members.is_empty() {
            tree.append_node(&mut members, 0);
        }
        tree
    }

    fn append_node(&mut self, members: &mut [Member], level: u32) -> usize {
        let node_index = self.nodes.len();
        self.nodes.push([(EmitterCluster::default(), EmitterChild::Emitter(0)); 4]);
        let is_balanced = level >= UNBALANCED_LEVEL_COUNT;
        let compute_split_priority = |group: &[Member]| {
            if is_balanced || group.len() == 1 {
                return (group.len() - 1) as f32;
            }
            let cluster = merge_clusters(group);
            cluster.intensity * cluster.radius * cluster.radius
        };
        let mut groups = vec![members];
        for _ in 1..4 {
            groups.sort_by(|a, b| compute_split_priority(a).total_cmp(&compute_split_priority(b)));
            if let Some(largest) = groups.pop_if(|group| group.len() > 1) {
                groups.extend(split_members(largest, is_balanced));
            }
        }
        for (slot, group) in groups.into_iter().enumerate() {
            self.nodes[node_index][slot] = if let [(emitter, cluster)] = *group {
                self.emitters.push(emitter);
                (cluster, EmitterChild::Emitter(self.emitters.len() - 1))
            } else {
                (merge_clusters(group), EmitterChild::Node(self.append_node(group, level + 1)))
            };
        }
        node_index
    }
}

/// Splits along the longest axis, where the sum of each side's intensity times its squared diameter is smallest.
/// If `is_balanced`, each side gets at least a quarter.
fn split_members(members: &mut [Member], is_balanced: bool) -> [&mut [Member]; 2] {
    let axis = members.iter().map(|(_, cluster)| cluster.center).collect::<Bounds>().size().max_position();
    members.sort_by(|(_, a), (_, b)| a.center[axis].total_cmp(&b.center[axis]));
    let accumulate_cost = |(bounds, intensity): &mut (Bounds, f32), (_, cluster): &Member| {
        *bounds = bounds.union(Bounds::from_center_half_size(cluster.center, Vec3::splat(cluster.radius)));
        *intensity += cluster.intensity;
        Some(*intensity * bounds.size().length_squared())
    };
    let prefix_costs: Vec<f32> = members.iter().scan((Bounds::EMPTY, 0.0), accumulate_cost).collect();
    let suffix_costs: Vec<f32> = members.iter().rev().scan((Bounds::EMPTY, 0.0), accumulate_cost).collect();
    let (count, min_count) = (members.len(), if is_balanced { members.len().div_ceil(4) } else { 1 });
    let compute_cost =
        |left_count: usize| prefix_costs[left_count - 1] + suffix_costs[count - left_count - 1];
    let left_count =
        (min_count..=count - min_count).min_by(|&a, &b| compute_cost(a).total_cmp(&compute_cost(b)));
    members.split_at_mut(left_count.unwrap_or(min_count)).into()
}

fn merge_clusters(members: &[Member]) -> EmitterCluster {
    let clusters = || members.iter().map(|(_, cluster)| cluster);
    let intensity: f32 = clusters().map(|cluster| cluster.intensity).sum();
    let mut merged = EmitterCluster { intensity, ..EmitterCluster::default() };
    merged.is_two_sided = clusters().any(|cluster| cluster.is_two_sided);
    let (first_center, mut axis_length_sum) = (members[0].1.center, 0.0);
    for cluster in clusters() {
        let weight = cluster.intensity / intensity;
        let is_flipped = merged.is_two_sided && cluster.axis.dot(merged.axis) < 0.0;
        merged.axis += cluster.axis * if is_flipped { -weight } else { weight };
        merged.center += (cluster.center - first_center) * weight;
        merged.isotropic += cluster.isotropic * weight;
        axis_length_sum += cluster.axis.length() * weight;
    }
    merged.center += first_center;
    merged.radius =
        clusters().map(|cluster| cluster.center.distance(merged.center) + cluster.radius).fold(0.0, f32::max);
    // Normals that cancel emit in all directions: the mean of a clamped cosine over the sphere is 1/4.
    let mean_cosine = if merged.is_two_sided { 0.5 } else { 0.25 };
    merged.isotropic = (merged.isotropic + mean_cosine * (axis_length_sum - merged.axis.length()))
        .max(MIN_ISOTROPIC_FRACTION);
    merged
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::{Material, MetallicRoughness, Part, Shape, Sphere};

    #[test]
    fn root_separates_distant_lamps_with_different_primitive_counts() {
        let mut scene = Scene::default();
        let surface = MetallicRoughness { emission: Vec3::ONE, ..Default::default() };
        let material = scene.add_material(Material::new("lamp", Vec3::ONE, surface));
        let object = scene.add_object("lamps", None);
        for (x, primitive_count) in [(0.0, 200), (100.0, 4), (200.0, 4)] {
            let create_part = |index: u32| {
                let centre = Vec3::new(x, index as f32 / primitive_count as f32, 0.0);
                Part { shape: Shape::Sphere(Sphere { centre, radius: 0.1 }), material, object }
            };
            scene.place((0..primitive_count).map(create_part).collect());
        }
        for (cluster, _) in EmitterTree::new(&scene).nodes[0] {
            assert!((0.1..2.0).contains(&cluster.radius), "radius is {}", cluster.radius);
        }
    }
}
