//! The light samples of one cell, in the layout that `shaders/raycast/light.wgsl` reads.
//!
//! A cell is divided into patches, and light is interpolated between the samples at a patch's corners. No sample is
//! shared with another cell, or across the center lines where panels stand, so no light leaks through a wall or door.

use glam::{UVec3, Vec2, Vec3};

use crate::gpu_layout::shared_constants;

shared_constants! {
    LIGHT_LAYOUT_CONSTANTS: u32 {
        PATCHES_PER_SIDE = 4,
        /// Each half of a side has its own sample at the center.
        SAMPLES_PER_SIDE = PATCHES_PER_SIDE + 2,
        /// The samples of the floor and of the ceiling precede those of the four faces.
        FIRST_FACE_SAMPLE = 2 * SAMPLES_PER_SIDE * SAMPLES_PER_SIDE,
        SAMPLES_PER_CELL = FIRST_FACE_SAMPLE + 4 * WALL_SAMPLE_HEIGHTS.len() as u32 * SAMPLES_PER_SIDE,
        /// A sample has 10 bits per channel, and this value is a light of 1.
        MAX_CHANNEL_VALUE = 1023,
    }
}

/// Light is quadratic in the height, through the samples at these heights.
pub(crate) const WALL_SAMPLE_HEIGHTS: [f32; 3] = [0.0, 0.5, 1.0];
/// Moves a sample off the walls and panels that bound it, to the side that it lights.
pub(super) const SAMPLE_INSET: f32 = 1.0 / 512.0;

/// A wall's faces are its sides. Those of any other cell pass through its center, and light its panel and sprite.
/// A sample of a face that cannot be seen is 0.
pub(crate) struct CellLight {
    pub samples: [u32; SAMPLES_PER_CELL as usize],
}

impl CellLight {
    pub(super) const UNLIT: Self = Self { samples: [0; SAMPLES_PER_CELL as usize] };

    /// Each sample index along a side, with its coordinate from 0 to 1.
    pub(super) fn iter_side_samples() -> impl Iterator<Item = (u32, f32)> {
        (0..SAMPLES_PER_SIDE).map(|index| {
            let half = index / (SAMPLES_PER_SIDE / 2);
            let (coordinate, start) = ((index - half) as f32 / PATCHES_PER_SIDE as f32, half as f32 / 2.0);
            (index, coordinate.clamp(start + SAMPLE_INSET, start + 0.5 - SAMPLE_INSET))
        })
    }

    pub(super) fn compute_plane_index(is_ceiling: bool, x: u32, y: u32) -> usize {
        ((u32::from(is_ceiling) * SAMPLES_PER_SIDE + y) * SAMPLES_PER_SIDE + x) as usize
    }

    pub(super) fn compute_face_index(face: usize, height_index: usize, u: u32) -> usize {
        let row = (face * WALL_SAMPLE_HEIGHTS.len() + height_index) as u32;
        (FIRST_FACE_SAMPLE + row * SAMPLES_PER_SIDE + u) as usize
    }

    pub(super) fn set_sample(&mut self, index: usize, light: Vec3) {
        let channels = (light.min(Vec3::ONE) * MAX_CHANNEL_VALUE as f32 + 0.5).as_uvec3();
        self.samples[index] = channels.x | channels.y << 10 | channels.z << 20;
    }

    pub(super) fn get_sample(&self, index: usize) -> Vec3 {
        let channels = (UVec3::splat(self.samples[index]) >> UVec3::new(0, 10, 20)) & MAX_CHANNEL_VALUE;
        channels.as_vec3() / MAX_CHANNEL_VALUE as f32
    }

    /// Interpolates within the patch of the floor or ceiling whose top left corner is `patch`. Both `patch` and
    /// `position` are in patches from the cell's corner.
    pub(crate) fn interpolate_plane(&self, is_ceiling: bool, patch: Vec2, position: Vec2) -> Vec3 {
        let ([x, y], weight) =
            (patch.to_array().map(get_first_sample), (position - patch).clamp(Vec2::ZERO, Vec2::ONE));
        let interpolate_row =
            |y| self.interpolate_pair(Self::compute_plane_index(is_ceiling, x, y), weight.x);
        interpolate_row(y).lerp(interpolate_row(y + 1), weight.y)
    }

    /// `u` ranges from 0 at the face's left edge to 1 at its right edge.
    pub(crate) fn interpolate_face(&self, face: usize, height_index: usize, u: f32) -> Vec3 {
        let position = u.clamp(0.0, 1.0) * PATCHES_PER_SIDE as f32;
        let patch = position.floor().min(PATCHES_PER_SIDE as f32 - 1.0);
        let index = Self::compute_face_index(face, height_index, get_first_sample(patch));
        self.interpolate_pair(index, position - patch)
    }

    fn interpolate_pair(&self, index: usize, weight: f32) -> Vec3 {
        self.get_sample(index).lerp(self.get_sample(index + 1), weight)
    }
}

fn get_first_sample(patch: f32) -> u32 {
    patch as u32 + patch as u32 / (PATCHES_PER_SIDE / 2)
}
