//! The uniforms of a scene's grid. `gpu/grid.rs` uploads its cells and tiles.

use glam::{IVec2, UVec2, Vec2, Vec3};

use crate::gpu_layout::shared_struct;
use crate::scene;

shared_struct! {
    pub(crate) struct GridShape {
        fog_color: Vec3,
        fog_density: f32,
        horizon_color: Vec3,
        has_ceilings: u32,
        zenith_color: Vec3,
        _padding: u32,
        size: UVec2,
        origin_cell: IVec2,
        heading: Vec2,
        _end_padding: [u32; 2],
    }
}

impl GridShape {
    pub(crate) fn new(shape: &scene::GridShape) -> Self {
        Self {
            fog_color: shape.fog_color,
            fog_density: shape.fog_density,
            horizon_color: shape.sky[0],
            has_ceilings: shape.has_ceilings.into(),
            zenith_color: shape.sky[1],
            size: shape.grid.size().as_uvec2(),
            origin_cell: shape.origin_cell,
            heading: shape.camera_forward,
            ..Self::default()
        }
    }
}
