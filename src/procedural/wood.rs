//! Oak, as floorboards and as a continuous veneer. The grain runs along u.

use glam::{Vec2, Vec3};
use image::RgbaImage;

use super::generate_image;
use super::value_noise::{sample_brick_pattern, sample_noise, smoothstep};

const LIGHT_COLOR: Vec3 = Vec3::new(0.80, 0.64, 0.45);
const DARK_COLOR: Vec3 = Vec3::new(0.58, 0.41, 0.25);

/// Sixteen rows of two boards.
pub(crate) fn generate_planks() -> RgbaImage {
    generate_opaque_image(1024, |point| {
        let board = sample_brick_pattern(point, [2, 16], 0.375, 0.4);
        let grain = sample_grain(point + Vec2::new(board.hash_to_unit(1), board.hash_to_unit(2)), 2);
        let joint_shade = 0.55 + 0.45 * smoothstep(0.0, 0.0012, board.edge_distance);
        LIGHT_COLOR.lerp(DARK_COLOR, 0.6 * grain + 0.5 * board.hash_to_unit(3)) * joint_shade
    })
}

pub(crate) fn generate_veneer() -> RgbaImage {
    generate_opaque_image(512, |point| LIGHT_COLOR.lerp(DARK_COLOR, 0.45 + 0.7 * sample_grain(point, 1)))
}

/// `compute_color` takes a point of the unit square.
fn generate_opaque_image(size: u32, compute_color: impl Fn(Vec2) -> Vec3 + Sync) -> RgbaImage {
    generate_image([size; 2], |x, y| {
        compute_color((Vec2::new(x as f32, y as f32) + 0.5) / size as f32).extend(1.0)
    })
}

/// Growth rings and fibers, from 0 (light) to 1. `scale` is a power of two.
fn sample_grain(point: Vec2, scale: i32) -> f32 {
    let ring_phase = (4.0 * sample_noise(point, [2 * scale, 16 * scale], 5)).rem_euclid(1.0);
    0.5 * ring_phase * ring_phase + 0.25 * (1.0 + sample_noise(point, [8 * scale, 256 * scale], 9))
}
