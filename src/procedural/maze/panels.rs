//! Door and pane textures.

use glam::{Vec2, Vec3};

use super::height_field::{HeightField, SurfaceSample, decode_rgb};
use super::materials::{
    BRASS, OAK, add_dirt, add_rivet, compute_periodic_offset, distance_to_key, sample_iron,
    sample_vertical_boards,
};
use crate::procedural::sdf::{distance_to_disc, distance_to_rectangle, distance_to_ring};
use crate::procedural::value_noise::{sample_fbm, sample_noise, smoothstep};

/// Adds a riveted iron frame along all four edges.
fn add_frame(base: SurfaceSample, uv: Vec2, width: f32) -> SurfaceSample {
    let frame_offset = (uv - 0.5).abs() - (0.5 - width / 2.0);
    let edge_coordinate = if frame_offset.x > frame_offset.y { uv.y } else { uv.x };
    let distance = -frame_offset.max_element() - width / 2.0;
    let frame = base.blend_shape(distance, || {
        SurfaceSample { height: 0.008, ..base }.emboss_shape(distance, sample_iron(uv, 0.01))
    });
    add_rivet(frame, Vec2::new(frame_offset.max_element(), compute_periodic_offset(edge_coordinate, 8.0)))
}

fn add_door_fittings(boards: SurfaceSample, uv: Vec2) -> SurfaceSample {
    let strap_offset = (uv.y - 0.5).abs() - 0.3;
    let straps = boards.emboss_shape(strap_offset.abs() - 0.032, sample_iron(uv, 0.008));
    let door =
        add_frame(add_rivet(straps, Vec2::new(compute_periodic_offset(uv.x, 7.0), strap_offset)), uv, 0.045);
    let handle_offset = uv - Vec2::new(0.15, 0.52);
    let plate = door
        .emboss_shape(distance_to_disc(handle_offset + Vec2::new(0.0, 0.045), 0.026), sample_iron(uv, 0.008));
    add_dirt(
        plate.emboss_shape(
            distance_to_ring(handle_offset, 0.045, 0.009),
            SurfaceSample::from_glossy(BRASS, 0.012),
        ),
        uv,
    )
}

pub(crate) fn generate_door() -> HeightField {
    HeightField::new(|uv| add_door_fittings(sample_vertical_boards(uv, 7, decode_rgb(0xb07a40)), uv))
}

/// A door in `color`, with the matching key on an emblem.
pub(crate) fn generate_locked_door(color: Vec3) -> HeightField {
    HeightField::new(|uv| {
        let wear_mask = smoothstep(0.42, 0.55, sample_fbm(uv, [8, 2], 81));
        let boards = sample_vertical_boards(uv, 7, (color * 0.78).lerp(OAK * 0.8, wear_mask));
        let center_offset = uv - 0.5;
        let shield = add_door_fittings(boards, uv).blend_shape(distance_to_disc(center_offset, 0.2), || {
            SurfaceSample::from_diffuse(decode_rgb(0x1e2026), 0.012)
        });
        let shield_with_rim = shield.emboss_shape(
            distance_to_ring(center_offset, 0.2, 0.016),
            SurfaceSample::from_glossy(BRASS, 0.012),
        );
        shield_with_rim.emboss_shape(
            distance_to_key(center_offset / 0.31) * 0.31,
            SurfaceSample::from_glossy(color * 1.1, 0.01),
        )
    })
}

pub(crate) fn generate_grate() -> HeightField {
    HeightField::new(|uv| {
        let (bar_offset, rail_offset) = (compute_periodic_offset(uv.x, 8.0), (uv.y - 0.5).abs() - 0.22);
        let bars = SurfaceSample::TRANSPARENT.emboss_shape(bar_offset.abs() - 0.015, sample_iron(uv, 0.013));
        let rails = bars.blend_shape(rail_offset.abs() - 0.02, || {
            SurfaceSample::TRANSPARENT.emboss_shape(rail_offset.abs() - 0.024, sample_iron(uv, 0.016))
        });
        add_frame(add_rivet(rails, Vec2::new(bar_offset, rail_offset)), uv, 0.04)
    })
}

pub(crate) fn generate_glass() -> HeightField {
    HeightField::new(|uv| {
        let center_offset = uv - 0.5;
        let highlight = smoothstep(0.3, 0.9, sample_noise(Vec2::splat(uv.x + 0.5 * uv.y), [8, 1], 82));
        let pane = SurfaceSample::from_emissive(
            decode_rgb(0x9fd4e0).lerp(Vec3::ONE, highlight * 0.6),
            0.14 + 0.1 * highlight,
        );
        // A border of stained-glass squares with lead seams.
        let border_distance = distance_to_rectangle(center_offset, [0.375; 2]);
        let is_odd_cell = ((uv.x * 8.0) as i32 + (uv.y * 8.0) as i32) % 2 == 1;
        let colored_pane = pane.blend_shape(-border_distance, || {
            SurfaceSample::from_emissive(decode_rgb(if is_odd_cell { 0x2f8fb8 } else { 0xe0a83c }), 0.5)
        });
        let joint_distance = compute_periodic_offset(uv.x + 0.0625, 8.0)
            .abs()
            .min(compute_periodic_offset(uv.y + 0.0625, 8.0).abs());
        let seam_distance = border_distance.abs().min(joint_distance.max(-border_distance)) - 0.006;
        add_frame(
            colored_pane.emboss_shape(seam_distance, SurfaceSample::from_glossy(decode_rgb(0x3c4048), 0.005)),
            uv,
            0.035,
        )
    })
}
