//! The packed shadow catcher.

use glam::Vec3;

use crate::gpu_layout::shared_struct;
use crate::scene;

shared_struct! {
    pub(crate) struct ShadowCatcher {
        center: Vec3,
        inner_radius: f32,
        normal: Vec3,
        outer_radius: f32,
        reflectance: f32,
        _padding: [u32; 3],
    }
}

impl ShadowCatcher {
    pub(super) fn new(catcher: scene::ShadowCatcher, local_origin: Vec3) -> Self {
        let scene::ShadowCatcher { center, normal, inner_radius, outer_radius, reflectance } = catcher;
        Self {
            center: center - local_origin,
            inner_radius,
            normal,
            outer_radius,
            reflectance,
            _padding: [0; 3],
        }
    }
}
