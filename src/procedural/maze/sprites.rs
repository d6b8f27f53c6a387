//! Sprite textures. The bottom edge of each is at the floor, and the top edge at the ceiling.

use glam::{IVec2, Vec2, Vec3};

use super::height_field::{HeightField, SurfaceSample, decode_rgb};
use super::materials::{
    EXIT_GREEN, OAK, SANDSTONE, compute_periodic_offset, distance_to_key, sample_iron, sample_leaf,
    sample_masonry, sample_vertical_boards,
};
use crate::procedural::sdf::{
    distance_to_capsule, distance_to_disc, distance_to_rectangle, distance_to_ring,
};
use crate::procedural::value_noise::{
    PatternCell, hash_to_unit, sample_brick_pattern, sample_fbm, sample_noise, smoothstep,
};

/// An emissive halo whose alpha reaches 0 at `radius`.
fn sample_halo(offset: Vec2, radius: f32, color: Vec3) -> SurfaceSample {
    let falloff = (1.0 - offset.length() / radius).max(0.0);
    SurfaceSample::from_emissive(color, 0.75 * falloff * falloff)
}

/// Shades `sample` as a vertical cylinder. `normalized_x` ranges from -1 to 1 across its width.
fn shade_cylinder(sample: SurfaceSample, normalized_x: f32) -> SurfaceSample {
    let normal_z = (1.0 - normalized_x * normalized_x).max(0.0).sqrt();
    sample.scale_color(0.36 + 0.74 * (0.85 * normal_z - 0.5 * normalized_x).max(0.0))
}

pub(crate) fn generate_lamp() -> HeightField {
    const FLAME_COLOR: Vec3 = decode_rgb(0xffc86a);
    HeightField::new(|uv| {
        let offset = uv - Vec2::new(0.5, 0.2);
        let metal = SurfaceSample::from_glossy(decode_rgb(0x3a332c), 0.005);
        let chain_distance =
            distance_to_ring(Vec2::new(offset.x * 1.5, compute_periodic_offset(uv.y, 40.0)), 0.011, 0.004)
                .max(uv.y - 0.11);
        let half_width = 0.048 - 0.16 * offset.y;
        let body_distance = distance_to_rectangle(offset, [half_width, 0.058]);
        let emission_color = decode_rgb(0xf09a30)
            .lerp(decode_rgb(0xfffbe0), smoothstep(0.062, 0.01, (offset * Vec2::new(1.3, 0.9)).length()));
        let rib_distance = ((offset.x.abs() - 0.48 * half_width).abs() - 0.002)
            .max(body_distance)
            .min(body_distance.abs() - 0.004);
        let cap_distance =
            distance_to_rectangle(offset + Vec2::new(0.0, 0.078), [0.04 + 1.5 * (offset.y + 0.078), 0.02]);
        let base_distance = distance_to_rectangle(offset - Vec2::new(0.0, 0.064), [0.043, 0.007])
            .min(distance_to_disc(offset - Vec2::new(0.0, 0.077), 0.009));
        let emissive_body = sample_halo(offset, 0.2, FLAME_COLOR)
            .blend_shape(body_distance, || SurfaceSample::from_emissive(emission_color, 1.0));
        emissive_body
            .emboss_shape(chain_distance.min(rib_distance).min(cap_distance).min(base_distance), metal)
    })
}

fn distance_to_exit_text(position: Vec2) -> f32 {
    #[rustfmt::skip]
    const STROKES: [[[f32; 2]; 2]; 9] = [
        [[-3.6, -1.0], [-3.6, 1.0]], [[-3.6, -1.0], [-2.4, -1.0]], [[-3.6, 0.0], [-2.6, 0.0]], [[-3.6, 1.0], [-2.4, 1.0]],
        [[-1.5, -1.0], [0.0, 1.0]], [[-1.5, 1.0], [0.0, -1.0]],
        [[1.0, -1.0], [1.0, 1.0]],
        [[2.0, -1.0], [3.6, -1.0]], [[2.8, -1.0], [2.8, 1.0]],
    ];
    const GLYPH_SCALE: f32 = 0.042;
    STROKES
        .iter()
        .map(|&endpoints| distance_to_capsule(position / GLYPH_SCALE, endpoints, 0.24) * GLYPH_SCALE)
        .fold(f32::MAX, f32::min)
}

/// A stone arch around a green portal, below an exit sign.
pub(crate) fn generate_exit() -> HeightField {
    HeightField::new(|uv| {
        let offset = uv - Vec2::new(0.5, 0.48);
        let opening_distance = distance_to_disc(offset.with_y(offset.y.min(0.0)), 0.25);
        let halo =
            SurfaceSample::from_emissive(EXIT_GREEN, 0.55 * smoothstep(0.24, 0.02, opening_distance).powi(2));
        let arch = halo.blend_shape(opening_distance - 0.095, || {
            let arc_length = if offset.y > 0.0 { offset.y } else { offset.y.atan2(offset.x.abs()) * 0.3 };
            let block = sample_brick_pattern(
                Vec2::new(opening_distance / 0.095, arc_length + 0.5).max(Vec2::ZERO),
                [1, 8],
                0.0,
                0.0,
            );
            let block = PatternCell {
                edge_distance: block.edge_distance.min(0.095 - opening_distance).min(opening_distance),
                ..block
            };
            sample_masonry(uv, block, SANDSTONE, decode_rgb(0x3c4a40), 0.003)
                .mix_color(EXIT_GREEN, 0.45 * smoothstep(0.06, 0.0, opening_distance))
        });
        let portal = arch.blend_shape(opening_distance, || {
            let streak_noise = 0.5 * sample_noise(uv, [32, 2], 91) + 0.5 * sample_fbm(uv, [8, 4], 92);
            let core_mask = smoothstep(0.02, -0.26, opening_distance + 0.06 * streak_noise);
            SurfaceSample::from_emissive(
                (EXIT_GREEN * (0.8 + 0.15 * streak_noise)).lerp(decode_rgb(0xf0fff0), core_mask),
                0.92,
            )
        });
        let sign_offset = uv - Vec2::new(0.5, 0.115);
        let sign_distance = distance_to_rectangle(sign_offset, [0.19, 0.068]) - 0.01;
        let white = SurfaceSample::from_emissive(decode_rgb(0xf0fff4), 1.0);
        portal.blend_shape(sign_distance, || {
            SurfaceSample::from_emissive(decode_rgb(0x0c8a44), 1.0)
                .blend_shape(distance_to_exit_text(sign_offset).min(-sign_distance - 0.007), || white)
        })
    })
}

pub(crate) fn generate_key(color: Vec3) -> HeightField {
    HeightField::new(|uv| {
        let offset = uv - Vec2::new(0.5, 0.6);
        let key_distance = distance_to_key(Vec2::from_angle(0.5).rotate(offset) / 0.36) * 0.36;
        let outlined = sample_halo(offset, 0.33, color.lerp(Vec3::ONE, 0.25))
            .blend_shape(key_distance - 0.005, || SurfaceSample::from_diffuse(color * 0.25, 0.0));
        outlined.emboss_shape(
            key_distance,
            SurfaceSample { emission: 0.25, ..SurfaceSample::from_glossy(color * 1.1, 0.014) },
        )
    })
}

pub(crate) fn generate_barrel() -> HeightField {
    HeightField::new(|uv| {
        let normalized_y = (uv.y - 0.76) / 0.24;
        let radius = 0.19 - 0.04 * normalized_y * normalized_y;
        SurfaceSample::TRANSPARENT.blend_shape(
            distance_to_rectangle(uv - Vec2::new(0.5, 0.77), [radius, 0.245]),
            || {
                let normalized_x = ((uv.x - 0.5) / radius).clamp(-1.0, 1.0);
                let boards =
                    sample_vertical_boards(Vec2::new(0.5 + normalized_x.asin() * 0.17, uv.y), 14, OAK * 1.1);
                let hoop_distance = ((normalized_y.abs() - 0.6).abs() - 0.27).abs() * 0.24 - 0.016;
                shade_cylinder(
                    boards.emboss_shape(hoop_distance, sample_iron(uv, 0.006).scale_color(1.2)),
                    normalized_x,
                )
            },
        )
    })
}

pub(crate) fn generate_pillar() -> HeightField {
    HeightField::new(|uv| {
        let end_distance = 0.5 - (uv.y - 0.5).abs();
        let compute_bulge =
            |center: f32, size: f32| (size * size - (end_distance - center).powi(2)).max(0.0).sqrt();
        let shaft_radius = 0.105 + 0.012 * uv.y;
        let radius = if end_distance < 0.045 {
            0.175
        } else {
            shaft_radius + 1.9 * compute_bulge(0.066, 0.022) + 1.5 * compute_bulge(0.1, 0.012)
        };
        SurfaceSample::TRANSPARENT.blend_shape((uv.x - 0.5).abs() - radius, || {
            let normalized_x = ((uv.x - 0.5) / radius).clamp(-1.0, 1.0);
            let groove_depth =
                (normalized_x.asin() * 9.0).sin().abs() * smoothstep(0.125, 0.14, end_distance);
            let surface_noise = sample_fbm(uv, [8, 8], 93);
            let stone = SurfaceSample::from_diffuse(
                decode_rgb(0xcdc2aa) * (1.0 + 0.14 * surface_noise),
                0.5 * radius - 0.005 * groove_depth + 0.002 * surface_noise,
            );
            shade_cylinder(stone, if end_distance < 0.045 { 0.2 * normalized_x } else { normalized_x })
        })
    })
}

/// Arching leaves in a clay pot.
pub(crate) fn generate_plant() -> HeightField {
    const LEAF_COUNT: i32 = 26;
    let leaf_shapes: Vec<(Vec2, f32, f32)> = (0..LEAF_COUNT)
        .map(|index| {
            let [jitter, depth] = [94, 95].map(|seed| hash_to_unit(IVec2::new(index, 0), seed));
            let angle = ((index as f32 + jitter) / LEAF_COUNT as f32 - 0.5) * 1.9;
            (Vec2::new(angle.sin(), angle.cos()), 0.26 - 0.09 * depth - 0.03 * angle.abs(), depth)
        })
        .collect();
    HeightField::new(|uv| {
        // A parabolic domain warp makes the straight leaves droop.
        let root_offset = Vec2::new(uv.x - 0.5, 0.83 - uv.y + 1.9 * (uv.x - 0.5).powi(2));
        let leaves = leaf_shapes.iter().filter_map(|&(axis, half_length, depth)| {
            let local_position = Vec2::new(root_offset.dot(axis) - half_length, root_offset.perp_dot(axis));
            sample_leaf(
                local_position * Vec2::new(0.1, 1.0),
                [0.1 * half_length, 0.022],
                decode_rgb(0x27552a).lerp(decode_rgb(0x74b048), depth),
                0.02 * depth,
            )
        });
        let foliage =
            leaves.max_by(|a, b| a.height.total_cmp(&b.height)).unwrap_or(SurfaceSample::TRANSPARENT);
        let is_rim = uv.y < 0.835;
        let radius = if is_rim { 0.118 } else { 0.105 - 0.2 * (uv.y - 0.835) };
        foliage.blend_shape(distance_to_rectangle(uv - Vec2::new(0.5, 0.91), [radius, 0.11]), || {
            let clay_color = decode_rgb(0xc06c40) * (1.0 + 0.12 * sample_fbm(uv, [16, 16], 96));
            shade_cylinder(
                SurfaceSample::from_diffuse(clay_color, if is_rim { 0.04 } else { 0.028 }),
                (uv.x - 0.5) / radius,
            )
        })
    })
}
