//! The packed solid texture of a material.

use glam::{Mat4, Vec3, Vec4};

use super::constants::PATTERN_NONE;
use crate::gpu_layout::shared_struct;
use crate::scene;

shared_struct! {
    pub(crate) struct SolidTexture {
        texture_from_object: [Vec4; 3],
        first_color: Vec3,
        pattern: u32,
        second_color: Vec3,
        pattern_frequency: f32,
        bump_slope: f32,
        bump_frequency: f32,
        _padding: [u32; 2],
    }
}

impl SolidTexture {
    pub(super) fn new(
        &scene::SolidTexture { pattern, bumps, texture_from_object }: &scene::SolidTexture,
    ) -> Self {
        let [first_color, second_color] = pattern.map_or([Vec3::ONE; 2], |pattern| pattern.colors);
        Self {
            texture_from_object: [0, 1, 2].map(|row| Mat4::from(texture_from_object).row(row)),
            first_color,
            pattern: pattern.map_or(PATTERN_NONE, |pattern| pattern.kind as u32),
            second_color,
            pattern_frequency: pattern.map_or(0.0, |pattern| pattern.size.recip()),
            bump_slope: bumps.map_or(0.0, |bumps| bumps.slope),
            bump_frequency: bumps.map_or(0.0, |bumps| bumps.size.recip()),
            _padding: [0; 2],
        }
    }
}
