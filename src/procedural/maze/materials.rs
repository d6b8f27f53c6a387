//! Materials and details that several maze textures share.

use glam::{Vec2, Vec2Swizzles, Vec3};

use super::height_field::{SurfaceSample, compute_bevel, decode_rgb};
use crate::procedural::sdf::{distance_to_disc, distance_to_rectangle, distance_to_ring};
use crate::procedural::value_noise::{
    PatternCell, sample_brick_pattern, sample_fbm, sample_noise, smoothstep,
};

pub(crate) const OAK: Vec3 = decode_rgb(0x9a6a3c);
pub(crate) const BRASS: Vec3 = decode_rgb(0xd0a244);
pub(crate) const SANDSTONE: [Vec3; 2] = [decode_rgb(0x8e8a82), decode_rgb(0xbcae96)];
pub(crate) const EXIT_GREEN: Vec3 = decode_rgb(0x38f58a);

/// A weathered block surrounded by mortar. Its color is a random mix of the two `colors`.
pub(crate) fn sample_masonry(
    uv: Vec2,
    block: PatternCell,
    colors: [Vec3; 2],
    mortar_color: Vec3,
    joint_width: f32,
) -> SurfaceSample {
    let fine_noise = sample_noise(uv, [128, 128], 1);
    let coarse_noise = sample_fbm(uv + block.hash_to_unit(2), [8, 8], 3);
    let edge_distance = block.edge_distance - joint_width * (1.0 + 0.9 * coarse_noise.max(-0.5));
    SurfaceSample::from_diffuse(mortar_color * (1.0 + 0.14 * fine_noise), 0.001 * fine_noise).blend_shape(
        -edge_distance,
        || {
            let color =
                colors[0].lerp(colors[1], block.hash_to_unit(4)) * (0.84 + 0.28 * block.hash_to_unit(5));
            let tilt = block.offset.dot(Vec2::new(block.hash_to_unit(6), block.hash_to_unit(7)) - 0.5) * 0.12;
            let height = (0.012 + tilt.max(-0.006) + 0.006 * coarse_noise)
                * compute_bevel(edge_distance, 0.018)
                + 0.0005 * fine_noise;
            SurfaceSample::from_diffuse(color * (1.0 + 0.17 * coarse_noise + 0.04 * fine_noise), height)
        },
    )
}

/// Wood with horizontal grain. `variant`, in 0..1, varies the pattern and brightness between boards.
pub(crate) fn sample_wood(uv: Vec2, color: Vec3, variant: f32) -> SurfaceSample {
    let uv = uv + variant * Vec2::new(0.9, 0.7);
    let ring_phase = (sample_noise(uv, [2, 16], 11) * 3.0 + 8.0 + uv.y * 16.0).fract();
    let grain = 0.6 * sample_noise(uv, [8, 256], 12) + 0.9 * (ring_phase * (1.0 - ring_phase) * 4.0 - 0.66);
    let brightness = 0.85 + 0.25 * variant + 0.13 * grain + 0.1 * sample_noise(uv, [4, 8], 13);
    SurfaceSample { specular: 0.1, ..SurfaceSample::from_diffuse(color * brightness, 0.0006 * grain) }
}

/// The board in `cell`, with a dark gap around it.
pub(crate) fn sample_board(uv: Vec2, cell: PatternCell, color: Vec3) -> SurfaceSample {
    let wood = sample_wood(uv, color, cell.hash_to_unit(14));
    let bevel = compute_bevel(cell.edge_distance - 0.001, 0.008);
    SurfaceSample { height: wood.height + 0.006 * bevel, ..wood.scale_color(0.35 + 0.65 * bevel) }
}

/// Vertical boards that span the texture's height.
pub(crate) fn sample_vertical_boards(uv: Vec2, board_count: i32, color: Vec3) -> SurfaceSample {
    let cell = sample_brick_pattern(Vec2::new(0.5, uv.x), [1, board_count], 0.0, 0.0);
    sample_board(uv.yx(), cell, color)
}

pub(crate) fn sample_iron(uv: Vec2, thickness: f32) -> SurfaceSample {
    let fine_noise = sample_noise(uv, [64, 64], 21);
    let rust_mask = smoothstep(0.1, 0.8, sample_noise(uv, [16, 8], 22) + 0.4 * fine_noise);
    SurfaceSample::from_glossy(decode_rgb(0x474b54) * (1.0 + 0.1 * fine_noise), thickness)
        .mix_color(decode_rgb(0x6e4428), 0.6 * rust_mask)
}

/// `offset` is relative to the rivet's center.
pub(crate) fn add_rivet(base: SurfaceSample, offset: Vec2) -> SurfaceSample {
    base.emboss_shape(
        distance_to_disc(offset, 0.011),
        SurfaceSample::from_glossy(decode_rgb(0x777c86), 0.008),
    )
}

/// The signed offset of `value` from the nearest of `period_count` evenly spaced points in 0..1.
pub(crate) fn compute_periodic_offset(value: f32, period_count: f32) -> f32 {
    (((value + 1.0) * period_count).fract() - 0.5) / period_count
}

/// Darkens `wall` near the floor and the ceiling.
pub(crate) fn add_dirt(wall: SurfaceSample, uv: Vec2) -> SurfaceSample {
    let streak_noise = sample_noise(uv, [16, 2], 31);
    let bottom_mask = smoothstep(0.72, 1.04, uv.y + 0.04 * streak_noise);
    let top_mask = smoothstep(0.16, -0.04, uv.y + 0.03 * streak_noise);
    wall.scale_color(1.0 - 0.42 * bottom_mask - 0.3 * top_mask)
}

/// Samples a pointed leaf along x with a crease at its midrib. Returns `None` if `point` is outside it.
#[inline]
pub(crate) fn sample_leaf(
    point: Vec2,
    half_size: [f32; 2],
    color: Vec3,
    height: f32,
) -> Option<SurfaceSample> {
    let normalized_x = point.x / half_size[0];
    (point.y.abs() < half_size[1] * (1.0 - normalized_x * normalized_x)).then(|| {
        let leaf_height = height + 0.35 * point.y.abs() + 0.12 * point.x;
        SurfaceSample {
            specular: 0.15,
            ..SurfaceSample::from_diffuse(color * (1.0 + 0.15 * normalized_x), leaf_height)
        }
    })
}

/// The signed distance to a vertical key of length 1, centered on the origin.
pub(crate) fn distance_to_key(point: Vec2) -> f32 {
    let offset_from = |x, y| point - Vec2::new(x, y);
    let ring_distance = distance_to_ring(offset_from(0.0, -0.28), 0.165, 0.055);
    let shaft_distance = distance_to_rectangle(offset_from(0.0, 0.19), [0.025, 0.29])
        .min(distance_to_rectangle(offset_from(0.0, -0.02), [0.07, 0.005]))
        - 0.02;
    let teeth_distance = distance_to_rectangle(offset_from(0.1, 0.42), [0.1, 0.035])
        .min(distance_to_rectangle(offset_from(0.08, 0.29), [0.08, 0.035]));
    ring_distance.min(shaft_distance).min(teeth_distance)
}
