//! The packed fog.

use std::f32::consts::LN_2;

use glam::Vec3;

use crate::gpu_layout::shared_struct;
use crate::scene;

shared_struct! {
    pub(crate) struct Fog {
        color: Vec3,
        _padding: u32,
        log_density_gradient: Vec3,
        log_density: f32,
    }
}

impl Fog {
    pub(super) fn new(fog: scene::Fog, up: Vec3, local_origin: Vec3) -> Self {
        let falloff = fog.half_height.map_or(0.0, |half_height| LN_2 / half_height);
        Self {
            color: fog.color,
            _padding: 0,
            log_density_gradient: -falloff * up,
            log_density: (LN_2 / fog.half_distance).ln() + falloff * (fog.base_height - local_origin.dot(up)),
        }
    }
}
