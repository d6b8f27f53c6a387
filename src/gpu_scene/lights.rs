//! One packed representation for every kind of light.

use glam::{Vec3, Vec4};

use crate::geometry::build_light_tree;
use crate::gpu_layout::shared_struct;
use crate::scene::{self, Emitter, Falloff, Scene};

shared_struct! {
    pub(crate) struct Light {
        position: Vec3,
        is_directional: u32,
        color: Vec3,
        radius: f32,
        spot_direction: Vec3,
        spot_scale: f32,
        spot_offset: f32,
        inverse_half_distance: f32,
        is_inverse_square: u32,
        inverse_range: f32,
        representative: u32,
        subtree_end: u32,
        is_rectangle: u32,
        is_reflected: u32,
        half_edges: [Vec4; 2],
    }
}

/// The scene's lights, followed by the nodes of their hierarchy, if any.
pub(crate) fn pack_lights(scene: &Scene, local_origin: Vec3) -> Vec<Light> {
    let nodes = build_light_tree(scene).into_iter().map(|node| Light {
        representative: node.representative as u32,
        subtree_end: node.subtree_end as u32,
        ..Light::new(&node.bound, local_origin)
    });
    scene.lamps.iter().map(|light| Light::new(light, local_origin)).chain(nodes).collect()
}

impl Light {
    fn new(light: &scene::Lamp, local_origin: Vec3) -> Self {
        let base = Self { color: light.color, radius: light.radius, spot_offset: 1.0, ..Self::default() };
        match light.emitter {
            Emitter::Directional { to_light } => Self { position: to_light, is_directional: 1, ..base },
            Emitter::Rectangle { center, half_edges } => Self {
                position: center - local_origin,
                is_rectangle: 1,
                is_reflected: light.is_reflected().into(),
                half_edges: half_edges.map(|half_edge| half_edge.extend(0.0)),
                ..base
            },
            Emitter::Point { position, falloff, range, spot_cone } => {
                let (spot_scale, spot_offset) =
                    spot_cone.map_or((0.0, 1.0), |spot| spot.compute_scale_and_offset());
                Self {
                    position: position - local_origin,
                    spot_direction: spot_cone.map_or(Vec3::ZERO, |spot| spot.direction),
                    spot_scale,
                    spot_offset,
                    inverse_half_distance: if let Falloff::Exponential(distance) = falloff {
                        distance.recip()
                    } else {
                        0.0
                    },
                    is_inverse_square: (falloff == Falloff::InverseSquare).into(),
                    inverse_range: range.map_or(0.0, f32::recip),
                    ..base
                }
            }
        }
    }

    pub(crate) fn has_attenuation(&self) -> bool {
        [self.spot_scale, self.inverse_half_distance, self.inverse_range] != [0.0; 3]
            || self.is_inverse_square != 0
    }
}
