//! A maze's lights. The ray tracer gets them as `Lamp`s, and the raycaster reads them from a [`LightGrid`].

mod bake;
mod cell_light;
mod lamp_rows;
mod light_grid;
mod shadows;
mod surroundings;

use glam::Vec3;

use super::Maze;
use crate::gpu_layout::shared_constants;
pub(crate) use cell_light::{CellLight, LIGHT_LAYOUT_CONSTANTS, PATCHES_PER_SIDE, WALL_SAMPLE_HEIGHTS};
pub(crate) use light_grid::{LightGrid, LightGridCache, Orientation, WINDOW_CONSTANTS};

shared_constants! {
    LIGHTING_CONSTANTS: f32 {
        /// Light is clamped to 1, so this is the ratio of a fully lit surface's color to its texture color.
        EXPOSURE = 1.4,
        /// The ratio of an emissive sprite's color to its texture color.
        EMISSIVE_BRIGHTNESS = 1.25,
        DIFFUSE_REFLECTANCE = 0.9,
        /// In cells: the distance at which a point light ends, and the distance over which it halves.
        LIGHT_RANGE = 4.5,
        LIGHT_HALF_DISTANCE = 1.5,
    }
}

pub(super) const AMBIENT: Vec3 = Vec3::new(0.28, 0.29, 0.34);
/// The color of the point light that the player carries.
pub(crate) const TORCH_COLOR: Vec3 = Vec3::new(0.46, 0.38, 0.26);
/// The height of the lantern in the built-in `lamp` texture.
pub(super) const LIGHT_HEIGHT: f32 = 0.8;
/// Toward the sun, in scene coordinates.
pub(super) const SUN_DIRECTION: Vec3 = Vec3::new(-0.5, -0.35, 0.8);

impl Maze {
    pub(super) fn has_open_sky(&self) -> bool {
        self.grid.palette.iter().any(|tile| tile.ceiling.is_none())
    }

    /// Takes its intensity and tint from the horizon color, so that a night sky gives moonlight.
    pub(super) fn compute_sun_color(&self) -> Vec3 {
        let horizon_color = self.sky[0];
        let warm_white = Vec3::new(1.0, 0.9, 0.68) * horizon_color.max_element().max(0.3);
        warm_white.lerp(horizon_color, 0.2) * 0.68
    }
}

/// The fraction of a point light's color that a surface with the unit `normal` reflects, ignoring shadows.
fn compute_point_light_response(to_light: Vec3, normal: Vec3) -> f32 {
    let distance = to_light.length().max(1e-6);
    let range_attenuation = (1.0 - (distance / LIGHT_RANGE).powi(4)).max(0.0);
    let cosine = normal.dot(to_light).max(0.0) / distance;
    DIFFUSE_REFLECTANCE * cosine * (-distance / LIGHT_HALF_DISTANCE).exp2() * range_attenuation
}
