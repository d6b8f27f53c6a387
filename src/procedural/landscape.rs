//! Tileable bark, soil, ripple and force field textures.

use std::f32::consts::TAU;

use glam::{IVec2, Vec2, Vec3, vec2};
use image::RgbaImage;

use super::generate_image;
use super::gradient_noise::GradientNoise;
use super::value_noise::{hash_to_unit, smoothstep};

/// `compute_color` maps UV coordinates in 0..1 to color and alpha.
fn generate_square_image(size: u32, compute_color: impl Fn(Vec2) -> (Vec3, f32) + Sync) -> RgbaImage {
    generate_image([size; 2], |x, y| {
        let (color, alpha) = compute_color(vec2(x as f32, y as f32) / size as f32);
        color.extend(alpha)
    })
}

/// Noise with `period_x` by `period_y` lattice cells across the unit square.
fn sample_tiled_noise(uv: Vec2, period_x: i32, period_y: i32, octave_count: u32) -> f32 {
    GradientNoise::with_period(1, period_x, period_y)
        .sample_fbm(uv * vec2(period_x as f32, period_y as f32), octave_count)
}

pub(crate) fn generate_bark() -> RgbaImage {
    generate_square_image(128, |uv| {
        let ridge_mask = smoothstep(0.0, 0.25, sample_tiled_noise(uv, 8, 2, 3).abs());
        (Vec3::new(0.24, 0.19, 0.15).lerp(Vec3::new(0.47, 0.38, 0.3), ridge_mask), 1.0)
    })
}

pub(crate) fn generate_birch_bark() -> RgbaImage {
    generate_square_image(128, |uv| {
        let marking_mask = smoothstep(0.18, 0.3, sample_tiled_noise(uv, 2, 9, 4));
        (Vec3::new(0.92, 0.9, 0.84).lerp(Vec3::new(0.2, 0.18, 0.17), marking_mask), 1.0)
    })
}

/// Mottled light gray, to be multiplied by the material's color.
pub(crate) fn generate_soil() -> RgbaImage {
    generate_square_image(256, |uv| {
        let brightness =
            0.88 + 0.16 * sample_tiled_noise(uv, 5, 5, 3) + 0.2 * sample_tiled_noise(uv, 48, 48, 2);
        (Vec3::splat(brightness), 1.0)
    })
}

/// A normal map with about eight ripples per tile.
pub(crate) fn generate_ripples() -> RgbaImage {
    const TEXTURE_SIZE: u32 = 128;
    generate_square_image(TEXTURE_SIZE, |uv| {
        let sample_height = |step: Vec2| sample_tiled_noise(uv + step / TEXTURE_SIZE as f32, 6, 10, 2);
        let gradient = vec2(
            sample_height(Vec2::X) - sample_height(-Vec2::X),
            sample_height(-Vec2::Y) - sample_height(Vec2::Y),
        );
        ((-2.0 * gradient).extend(1.0).normalize() / 2.0 + 0.5, 1.0)
    })
}

/// A hexagonal grid, twelve cells wide. Alpha is highest at the edges, and a diagonal wave modulates it.
pub(crate) fn generate_force_field() -> RgbaImage {
    let row_height = 0.75_f32.sqrt();
    generate_square_image(384, |uv| {
        // The centers lie on two rectangular lattices, the second shifted by half a step.
        let (point, step) = (uv * vec2(12.0, 14.0 * row_height), vec2(1.0, 2.0 * row_height));
        let [first_center, second_center] = [0.0, 0.5].map(|shift| (point / step - shift).round() + shift);
        let is_first_nearer =
            point.distance_squared(first_center * step) < point.distance_squared(second_center * step);
        let center = if is_first_nearer { first_center } else { second_center };
        let offset = (point - center * step).abs();
        let hex_distance = 2.0 * offset.x.max(offset.dot(vec2(0.5, row_height)));

        let cell_hash = hash_to_unit((center * 2.0).as_ivec2().rem_euclid(IVec2::new(24, 14)), 3);
        let wave = 0.5 + 0.5 * ((uv.y + uv.x) * TAU).sin();
        let edge_mask = smoothstep(0.9, 0.96, hex_distance);
        let interior_alpha = 0.015 + 0.05 * hex_distance.powi(4) + 0.85 * wave.powi(3) * cell_hash.powi(7);
        (
            Vec3::splat(0.8 + 0.2 * edge_mask),
            interior_alpha + (0.07 + 0.7 * wave.powi(3) - interior_alpha) * edge_mask,
        )
    })
}
