//! A hierarchy of light clusters, with which shading time grows slower than the number of lights.
//!
//! As in Lightcuts (Walter and others, 2005), a cluster is shaded as one light, with one shadow ray, if an upper
//! bound of its contribution is a small fraction of the light that the point receives. Nodes are visited from
//! the nearest light on, so that the total accumulated so far can serve as that estimate.

use glam::Vec3;

use crate::scene::{Bounds, Emitter, Falloff, Lamp, LightRole, Scene};

/// Scenes with fewer lights trace a shadow ray to each.
const MIN_LIGHT_COUNT: usize = 33;

/// Every point is inside a sphere of this radius, so its node is always opened. Its square is finite.
const UNBOUNDED_RADIUS: f32 = 1e18;

/// Nodes are in depth-first order, so an inner node's first child follows it.
pub(crate) struct LightNode {
    /// A spherical light that encloses the cluster and has its total color and its weakest falloff. Outside the
    /// sphere, the light from its closest point is an upper bound of the cluster's.
    pub bound: Lamp,
    /// The index of the light that represents the cluster.
    pub representative: usize,
    /// The index of the first node after this subtree.
    pub subtree_end: usize,
}

/// Empty if the scene needs no hierarchy. Mazes and Doom maps have their own light culling, and negative
/// colors have no bound.
pub(crate) fn build_light_tree(scene: &Scene) -> Vec<LightNode> {
    let mut nodes = Vec::new();
    let has_negative_color = scene.lamps.iter().any(|light| light.color.min_element() < 0.0);
    let has_culling = scene.grid.is_some() || scene.sector_lighting.is_some();
    if scene.lamps.len() >= MIN_LIGHT_COUNT && !has_culling && !has_negative_color {
        append_subtree(&mut Vec::from_iter(scene.lamps.iter().enumerate()), &mut nodes);
    }
    nodes
}

fn append_subtree(lights: &mut [(usize, &Lamp)], nodes: &mut Vec<LightNode>) {
    let bounds: Bounds = lights.iter().map(|(_, light)| get_position(light)).collect();
    let node_count = 2 * lights.len() - 1;
    nodes.push(LightNode {
        bound: compute_bound(lights, bounds.center()),
        representative: select_representative(lights),
        subtree_end: nodes.len() + node_count,
    });
    if lights.len() > 1 {
        let (axis, median) = (bounds.size().max_position(), lights.len() / 2);
        lights.select_nth_unstable_by(median, |(_, a), (_, b)| {
            get_position(a)[axis].total_cmp(&get_position(b)[axis])
        });
        let (left, right) = lights.split_at_mut(median);
        append_subtree(left, nodes);
        append_subtree(right, nodes);
    }
}

/// A directional light is placed far away, so that lights of similar directions form clusters.
fn get_position(light: &Lamp) -> Vec3 {
    match light.emitter {
        Emitter::Point { position, .. } | Emitter::Rectangle { center: position, .. } => position,
        Emitter::Directional { to_light } => to_light * 1e9,
    }
}

/// The light closest to the cluster's intensity-weighted centroid.
fn select_representative(lights: &[(usize, &Lamp)]) -> usize {
    let weighted =
        lights.iter().map(|(_, light)| get_position(light).extend(1.0) * light.color.element_sum());
    let sum = weighted.fold(glam::Vec4::ZERO, |sum, position| sum + position);
    let compute_distance = |light: &Lamp| get_position(light).distance(sum.truncate() / sum.w);
    lights
        .iter()
        .min_by(|(_, a), (_, b)| compute_distance(a).total_cmp(&compute_distance(b)))
        .map_or(0, |light| light.0)
}

fn compute_bound(lights: &[(usize, &Lamp)], center: Vec3) -> Lamp {
    let attenuations = lights.iter().map(|(_, light)| match light.emitter {
        Emitter::Point { falloff, range, .. } => (falloff, range),
        Emitter::Directional { .. } | Emitter::Rectangle { .. } => (Falloff::None, None),
    });
    let weakest = attenuations.reduce(|(falloff, range), (other_falloff, other_range)| {
        let falloff = match (falloff, other_falloff) {
            (Falloff::Exponential(a), Falloff::Exponential(b)) => Falloff::Exponential(a.max(b)),
            (Falloff::InverseSquare, Falloff::InverseSquare) => Falloff::InverseSquare,
            _ => Falloff::None,
        };
        (falloff, range.zip(other_range).map(|(a, b)| a.max(b)))
    });
    let (falloff, range) = weakest.unwrap_or((Falloff::None, None));
    // Near an inverse-square light, no other falloff is an upper bound.
    let is_inverse_square = |light: &Lamp| {
        matches!(
            light.emitter,
            Emitter::Point { falloff: Falloff::InverseSquare, .. } | Emitter::Rectangle { .. }
        )
    };
    let has_bound =
        falloff == Falloff::InverseSquare || !lights.iter().any(|(_, light)| is_inverse_square(light));
    let radii = lights.iter().map(|(_, light)| get_position(light).distance(center) + light.radius);
    Lamp {
        name: String::new(),
        color: lights.iter().map(|(_, light)| light.color).sum(),
        emitter: Emitter::Point { position: center, falloff, range, spot_cone: None },
        radius: if has_bound { radii.fold(0.0, f32::max) } else { UNBOUNDED_RADIUS },
        role: LightRole::Scene,
    }
}
