//! The six minification filters.

use glam::{Affine2, Vec2, Vec3};
use rayscope::scene::{FilterMode, MinFilter, Projection};

use super::fixtures::*;

/// An 8x1 texture has the mip levels below. Filtering squares the values, so they are given as squares.
const LEVELS: [&[f32]; 3] = [&[0.0, 0.0, 1.0, 0.0, 1.0, 1.0, 1.0, 1.0], &[0.0, 0.5, 1.0, 1.0], &[0.25, 1.0]];

/// Returns the nearest and the linearly interpolated value of `level` at `u`.
fn sample_level(level: usize, u: f32) -> [f32; 2] {
    let (texels, position) = (LEVELS[level], u * LEVELS[level].len() as f32);
    let (left, fraction) = ((position - 0.5) as usize, (position - 0.5).fract());
    [texels[position as usize], texels[left] + (texels[left + 1] - texels[left]) * fraction]
}

#[test]
fn each_filter_selects_texels_and_levels_as_in_opengl() {
    const U: f32 = 0.35;
    let [[nearest_0, linear_0], [nearest_1, linear_1], [nearest_2, linear_2]] =
        [0, 1, 2].map(|level| sample_level(level, U));
    for (filter, min_filter, level_of_detail, expected_square) in [
        (FilterMode::Trilinear, MinFilter::Nearest, 1.25, nearest_0),
        (FilterMode::Nearest, MinFilter::Linear, 1.25, linear_0),
        (FilterMode::Trilinear, MinFilter::NearestMipmapNearest, 1.75, nearest_2),
        (FilterMode::Trilinear, MinFilter::LinearMipmapNearest, 1.25, linear_1),
        (FilterMode::Trilinear, MinFilter::NearestMipmapLinear, 1.25, 0.75 * nearest_1 + 0.25 * nearest_2),
        (FilterMode::Nearest, MinFilter::LinearMipmapLinear, 1.25, 0.75 * linear_1 + 0.25 * linear_2),
        (FilterMode::Nearest, MinFilter::LinearMipmapLinear, -1.0, nearest_0),
        (FilterMode::Trilinear, MinFilter::Nearest, -1.0_f32, linear_0),
    ] {
        let texture = create_texture(8, 1, |x, _| [(255.0 * LEVELS[0][x as usize]) as u8, 0, 0, 255]);
        let mut material = create_textured(texture, filter);
        let binding = material.color_map.as_mut().unwrap();
        (binding.min_filter, binding.texture_from_uv) =
            (Some(min_filter), Affine2::from_translation(Vec2::X * (U - 0.5)));
        // A texel is 1 unit wide, and the image's only pixel is `height` wide.
        let mut scene = build_scene([(create_facing_quad(0.0, 4.0), material)]);
        scene.camera.projection = Projection::Orthographic { height: level_of_detail.exp2() };
        for frame in render_frames(&scene, &create_instrumented_settings([1, 1])) {
            let (radiance, expected) = (frame.radiance.unwrap()[0], Vec3::X * expected_square.sqrt());
            // Mip levels are rounded to 8 bits.
            assert!(
                radiance.abs_diff_eq(expected, 1.0 / 255.0),
                "{min_filter:?}: got {radiance}, expected {expected}"
            );
        }
    }
}
