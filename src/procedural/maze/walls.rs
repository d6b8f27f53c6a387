//! Wall textures. Each tiles horizontally.

use glam::{Vec2, Vec3};

use super::MIRROR_FRAME_WIDTH;
use super::height_field::{HeightField, SurfaceSample, compute_bevel, decode_rgb};
use super::materials::{
    BRASS, OAK, SANDSTONE, add_dirt, add_rivet, compute_periodic_offset, sample_leaf, sample_masonry,
    sample_vertical_boards, sample_wood,
};
use crate::procedural::sdf::{distance_to_disc, distance_to_rectangle};
use crate::procedural::value_noise::{sample_brick_pattern, sample_fbm, sample_noise, smoothstep};

pub(crate) fn generate_brick() -> HeightField {
    HeightField::new(|uv| {
        let brick = sample_brick_pattern(uv, [4, 10], 0.5, 0.1);
        let wall = sample_masonry(
            uv,
            brick,
            [decode_rgb(0x8f4432), decode_rgb(0xbf7048)],
            decode_rgb(0xa2967f),
            0.0058,
        );
        let stain_mask = smoothstep(0.25, 0.9, sample_fbm(uv, [4, 4], 41));
        add_dirt(wall.mix_color(decode_rgb(0xc9b9a0), 0.3 * stain_mask), uv)
    })
}

fn sample_stone_blocks(uv: Vec2, colors: [Vec3; 2]) -> (SurfaceSample, f32) {
    let block = sample_brick_pattern(uv, [3, 5], 0.43, 0.5);
    (sample_masonry(uv, block, colors, decode_rgb(0x5e584e), 0.007), block.edge_distance)
}

pub(crate) fn generate_stone() -> HeightField {
    HeightField::new(|uv| add_dirt(sample_stone_blocks(uv, SANDSTONE).0, uv))
}

pub(crate) fn generate_mossy_stone() -> HeightField {
    HeightField::new(|uv| {
        let (wall, edge_distance) = sample_stone_blocks(uv, [decode_rgb(0x7b807c), decode_rgb(0xa09f8c)]);
        let fine_noise = sample_noise(uv, [128, 128], 42);
        let moss_density = sample_fbm(uv, [4, 4], 43) + 0.7 * uv.y - 7.0 * edge_distance + 0.15 * fine_noise;
        let moss_mask = smoothstep(0.1, 0.45, moss_density);
        let moss_color = decode_rgb(0x3f5c22)
            .lerp(decode_rgb(0x7f9a38), 0.45 + 0.3 * fine_noise + 0.3 * sample_noise(uv, [16, 16], 44));
        let height = wall.height + (0.012 + 0.002 * fine_noise - wall.height) * moss_mask * 0.7;
        add_dirt(SurfaceSample { height, ..wall.mix_color(moss_color, 0.92 * moss_mask) }, uv)
    })
}

pub(crate) fn generate_wood() -> HeightField {
    HeightField::new(|uv| {
        let add_rail = |base: SurfaceSample, y: f32, half_width: f32| {
            let beam = sample_wood(uv, OAK * 0.72, y);
            let with_rail =
                base.emboss_shape((uv.y - y).abs() - half_width, SurfaceSample { height: 0.012, ..beam });
            add_rivet(with_rail, Vec2::new(compute_periodic_offset(uv.x, 3.0), uv.y - y) * 1.3)
        };
        let boards = sample_vertical_boards(uv, 6, OAK);
        add_dirt(add_rail(add_rail(add_rail(boards, 0.035, 0.05), 0.64, 0.028), 0.955, 0.06), uv)
    })
}

pub(crate) fn generate_metal() -> HeightField {
    HeightField::new(|uv| {
        let plate = sample_brick_pattern(uv, [2, 2], 0.0, 0.0);
        let brush_noise = 0.04 * sample_noise(uv, [4, 256], 45) + 0.08 * sample_noise(uv, [4, 4], 46);
        let brightness = 0.9 + 0.2 * plate.hash_to_unit(47) - 0.35 * (plate.offset.x + plate.offset.y);
        let height = 0.008 * compute_bevel(plate.edge_distance - 0.002, 0.01)
            - 0.005 * smoothstep(0.065, 0.08, plate.edge_distance);
        let steel = SurfaceSample::from_glossy(decode_rgb(0x6d7c8a) * (brightness + brush_noise), height);
        let center_offset = plate.offset.abs();
        let rivet_offset =
            center_offset - Vec2::new(if center_offset.x > 0.14 { 0.215 } else { 0.072 }, 0.215);
        let rust_noise =
            sample_fbm(uv, [8, 2], 48) + 0.5 * sample_noise(uv, [8, 8], 49) - 5.0 * plate.edge_distance;
        add_dirt(
            add_rivet(steel, rivet_offset)
                .mix_color(decode_rgb(0x7c4a2a), 0.75 * smoothstep(0.0, 0.6, rust_noise)),
            uv,
        )
    })
}

pub(crate) fn generate_hedge() -> HeightField {
    let leaves = HeightField::new(|_| SurfaceSample::from_diffuse(decode_rgb(0x0f1e0e), -1.0))
        .scatter_shapes(2400, 0.028, |local_position, depth| {
            let leaf_color = decode_rgb(0x1c3f1c).lerp(decode_rgb(0x6fa23c), depth * depth);
            sample_leaf(local_position, [0.028, 0.014], leaf_color, 0.02 * depth)
        });
    leaves
        .map_samples(|sample, uv| add_dirt(sample.scale_color(1.0 + 0.25 * sample_noise(uv, [4, 4], 50)), uv))
}

pub(crate) fn generate_mirror() -> HeightField {
    HeightField::new(|uv| {
        let edge_distance = 0.5 - (uv - 0.5).abs().max_element();
        let diagonal = uv.x + 0.55 * uv.y;
        let highlight = smoothstep(0.1, 0.06, (diagonal - 0.52).abs())
            + 0.7 * smoothstep(0.035, 0.015, (diagonal - 0.72).abs());
        let silver = decode_rgb(0xb4c8d2).lerp(decode_rgb(0x566a78), uv.y).lerp(Vec3::ONE, 0.22 * highlight);
        let glass = SurfaceSample::from_emissive(
            silver * (0.7 + 0.3 * compute_bevel(edge_distance - MIRROR_FRAME_WIDTH, 0.05)),
            1.0,
        );
        glass.blend_shape(edge_distance - MIRROR_FRAME_WIDTH, || {
            let frame_height =
                0.012 * compute_bevel(edge_distance.min(MIRROR_FRAME_WIDTH - edge_distance), 0.022);
            let frame = SurfaceSample::from_glossy(
                BRASS * (0.72 + 0.12 * sample_noise(uv, [32, 32], 51)),
                frame_height,
            );
            let frame_offset = (uv - 0.5).abs() - (0.5 - MIRROR_FRAME_WIDTH / 2.0);
            let edge_coordinate = if frame_offset.x > frame_offset.y { uv.y } else { uv.x };
            let bead_distance = distance_to_disc(
                Vec2::new(frame_offset.max_element(), compute_periodic_offset(edge_coordinate, 28.0)),
                0.011,
            );
            frame.emboss_shape(bead_distance, SurfaceSample::from_glossy(BRASS, 0.008)).emboss_shape(
                distance_to_rectangle(frame_offset, [0.028; 2]),
                SurfaceSample::from_glossy(BRASS, 0.012),
            )
        })
    })
}
