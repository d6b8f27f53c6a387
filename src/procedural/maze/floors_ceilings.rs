//! Floor and ceiling textures. Each tiles in both directions.

use glam::{Vec2, Vec2Swizzles, Vec3};

use super::height_field::{HeightField, SurfaceSample, compute_bevel, decode_rgb};
use super::materials::{
    EXIT_GREEN, OAK, add_rivet, compute_periodic_offset, sample_board, sample_leaf, sample_masonry,
    sample_wood,
};
use crate::procedural::sdf::{distance_to_disc, distance_to_rectangle, distance_to_ring};
use crate::procedural::value_noise::{
    sample_brick_pattern, sample_fbm, sample_noise, sample_voronoi, smoothstep,
};

fn sample_paving(uv: Vec2) -> SurfaceSample {
    let domain_warp = 0.008 * Vec2::new(sample_noise(uv, [16, 16], 61), sample_noise(uv, [16, 16], 62));
    sample_masonry(
        uv,
        sample_voronoi(uv + domain_warp, 4, 63),
        [decode_rgb(0x737370), decode_rgb(0x918774)],
        decode_rgb(0x49443a),
        0.005,
    )
}

pub(crate) fn generate_flagstones() -> HeightField {
    HeightField::new(sample_paving)
}

pub(crate) fn generate_tiles() -> HeightField {
    HeightField::new(|uv| {
        let tile = sample_brick_pattern(uv, [4, 4], 0.0, 0.0);
        let is_light_tile = ((uv.x * 4.0) as i32 + (uv.y * 4.0) as i32) % 2 == 0;
        let [base_color, vein_color] =
            if is_light_tile { [0xcfc4ac, 0x8f8672] } else { [0x34504e, 0x7f9c92] }.map(decode_rgb);
        let vein_noise = sample_fbm(uv + tile.hash_to_unit(64), [4, 8], 65);
        let marble_color = base_color.lerp(vein_color, 0.45 * smoothstep(0.09, 0.0, vein_noise.abs()))
            * (0.95 + 0.1 * tile.hash_to_unit(66) + 0.1 * vein_noise);
        SurfaceSample::from_diffuse(decode_rgb(0x57524a), 0.0)
            .emboss_shape(0.003 - tile.edge_distance, SurfaceSample::from_diffuse(marble_color, 0.005))
    })
}

pub(crate) fn generate_planks() -> HeightField {
    HeightField::new(|uv| {
        let plank = sample_brick_pattern(uv, [1, 6], 0.38, 0.3);
        let nail_offset = Vec2::new(plank.offset.x.abs() - 0.47, plank.offset.y.abs() - 0.042);
        sample_board(uv, plank, OAK * 0.92).emboss_shape(
            distance_to_disc(nail_offset, 0.006),
            SurfaceSample::from_diffuse(decode_rgb(0x38302a), 0.002),
        )
    })
}

pub(crate) fn generate_grass() -> HeightField {
    let blades = HeightField::new(|_| SurfaceSample::from_diffuse(decode_rgb(0x486428), 0.002))
        .scatter_shapes(6000, 0.02, |local_position, depth| {
            sample_leaf(
                local_position,
                [0.02, 0.004],
                decode_rgb(0x486e2a).lerp(decode_rgb(0x789c42), depth),
                0.003 + 0.0025 * depth,
            )
        });
    let tinted_blades = blades.map_samples(|sample, uv| {
        sample.mix_color(decode_rgb(0x8f9a48), 0.3 * sample_noise(uv, [4, 4], 67).max(0.0))
    });
    tinted_blades.scatter_shapes(9, 0.011, |local_position, variant| {
        let color = if local_position.length() < 0.004 || variant < 0.3 {
            decode_rgb(0xf0cc48)
        } else {
            decode_rgb(0xeeeee0)
        };
        (local_position.length() < 0.009).then(|| SurfaceSample::from_diffuse(color, 0.013))
    })
}

pub(crate) fn generate_exit_floor() -> HeightField {
    HeightField::new(|uv| {
        let (offset, radius) = (uv - 0.5, (uv - 0.5).length());
        // Folding the coordinates repeats one chevron four times, each pointing inward.
        let folded = Vec2::new(offset.abs().max_element(), offset.abs().min_element());
        let chevron_distance = ((folded.x - folded.y - 0.19).abs() - 0.028).max(folded.y - 0.085);
        let marking_distance =
            distance_to_ring(offset, 0.42, 0.016).min(distance_to_disc(offset, 0.09)).min(chevron_distance);
        let slab = SurfaceSample::from_diffuse(
            decode_rgb(0x1f3a30) * (1.0 + 0.2 * sample_noise(uv, [32, 32], 68)),
            0.016,
        );
        let base = sample_paving(uv).blend_shape(radius - 0.47, || slab);
        let tinted = base.mix_color(EXIT_GREEN, 0.12 + 0.45 * smoothstep(0.07, -0.02, marking_distance));
        tinted.blend_shape(marking_distance, || SurfaceSample {
            height: 0.016,
            ..SurfaceSample::from_emissive(EXIT_GREEN.lerp(Vec3::ONE, 0.55), 1.0)
        })
    })
}

pub(crate) fn generate_beams() -> HeightField {
    HeightField::new(|uv| {
        let boards = sample_board(uv, sample_brick_pattern(uv, [1, 8], 0.0, 0.0), OAK * 0.66);
        let beam_offset = compute_periodic_offset(uv.x + 0.25, 2.0);
        let beam = SurfaceSample { height: 0.022, ..sample_wood(uv.yx(), OAK * 0.52, 0.3) };
        let ceiling = boards
            .scale_color(0.6 + 0.4 * smoothstep(0.05, 0.17, beam_offset.abs()))
            .emboss_shape(beam_offset.abs() - 0.065, beam);
        add_rivet(ceiling, Vec2::new(beam_offset, compute_periodic_offset(uv.y, 2.0)))
    })
}

pub(crate) fn generate_plaster() -> HeightField {
    HeightField::new(|uv| {
        let surface_noise = sample_fbm(uv, [8, 8], 69);
        let panel_distance = distance_to_rectangle(uv - 0.5, [0.4; 2]);
        let height = 0.002 * surface_noise
            + 0.008 * compute_bevel(panel_distance, 0.02)
            + 0.005 * compute_bevel(0.012 - (panel_distance + 0.035).abs(), 0.012);
        let stain_mask = smoothstep(0.0, 0.9, sample_noise(uv, [4, 4], 70) + 0.5 * surface_noise);
        SurfaceSample::from_diffuse(decode_rgb(0xc9bfa8) * (1.0 + 0.03 * surface_noise), height)
            .mix_color(decode_rgb(0x9c8c6c), 0.3 * stain_mask)
    })
}
