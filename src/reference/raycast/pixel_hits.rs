//! The surfaces that each pixel of a column hits, front to back.

use std::ops::Range;

use glam::Vec2;

use super::{LayerCounters, View};
use crate::maze::{ColumnCamera, Maze};

pub(crate) struct ColumnRay {
    /// Per unit of depth.
    pub direction: Vec2,
    pub step_count: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SurfaceKind {
    /// A surface with transparency, which cost an alpha lookup.
    Layer,
    Wall,
    Floor,
    Ceiling,
}

pub(crate) struct PixelHit {
    pub kind: SurfaceKind,
    /// An index into `Maze::textures`; `None` for the sky, and for the ground outside the maze.
    pub texture_index: Option<usize>,
    /// Along the camera's forward vector.
    pub depth: f32,
    /// The transmittance of the layers in front of this hit.
    pub transmittance: f32,
}

/// Calls `on_pixel` for each of `rows` in column `x`, with its hits from nearest to farthest.
pub(crate) fn trace_column_hits(
    maze: &Maze,
    camera: &ColumnCamera,
    x: u32,
    rows: Range<u32>,
    mut on_pixel: impl FnMut(&[PixelHit]),
) -> ColumnRay {
    let view = View { maze, light_grid: None, camera };
    let column = view.cast_column(x);
    let opaque_hit = column.opaque_hit.as_ref().map(|opaque_hit| {
        (
            SurfaceKind::Wall,
            Some(usize::from(opaque_hit.texture_index)),
            opaque_hit.intersection.distance as f32,
        )
    });
    let mut pixel_hits = Vec::new();
    for slope in rows.map(|y| camera.compute_image_plane_point(x, y).y) {
        let (mut counters, mut transmittance) = (LayerCounters::default(), 1.0);
        if !column.layers.is_empty() {
            view.shade_pixel(&column, slope, &mut counters);
        }
        pixel_hits.clear();
        for layer in column.layers.iter().take(counters.read_count as usize) {
            pixel_hits.push(PixelHit {
                kind: SurfaceKind::Layer,
                texture_index: Some(layer.texture_index.into()),
                depth: layer.intersection.distance as f32,
                transmittance,
            });
            transmittance *= 1.0 - view.sample_wall(layer, slope).w;
        }
        if counters.continued_count == counters.read_count {
            let depth = view.compute_plane_depth(slope);
            let (kind, texture_index, depth) =
                opaque_hit.filter(|opaque_hit| opaque_hit.2 <= depth).unwrap_or_else(|| {
                    let texture_index = view.find_plane_texture(column.direction, slope, depth).0;
                    (
                        if slope > 0.0 { SurfaceKind::Ceiling } else { SurfaceKind::Floor },
                        texture_index.map(usize::from),
                        depth,
                    )
                });
            pixel_hits.push(PixelHit { kind, texture_index, depth, transmittance });
        }
        on_pixel(&pixel_hits);
    }
    ColumnRay { direction: column.direction, step_count: column.step_count }
}
