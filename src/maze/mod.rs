//! Grid mazes: the [`Maze`] data, its generator, and its conversion to a scene for the ray tracer.
//!
//! Lengths are in cells. The x axis points east, the y axis points south, and walls have height 1.

mod cell_rect;
mod collision;
mod column_camera;
mod doors;
pub(crate) mod edit;
mod explored;
mod game;
mod generate;
mod keys;
mod layout_hash;
pub(crate) mod lighting;
mod pathfinding;
mod player;
mod solvability;
mod source;
mod sprites;
#[cfg(test)]
mod tests;
mod texture;
mod tile_preset;
mod to_scene;

use glam::{Vec2, Vec3};

pub use crate::scene::grid::{Axis, Block, Grid, Key, Role, Tile};
pub use cell_rect::CellRect;
use collision::is_solid;
pub(crate) use column_camera::ColumnCamera;
pub(crate) use explored::{ExploredCells, Viewpoint, compute_hit_distance};
pub(crate) use game::{Event, Game};
pub use generate::{GeneratorOptions, MIN_SIDE_LENGTH};
pub use keys::KEYS;
pub(crate) use keys::KeySet;
pub(crate) use pathfinding::{SIDE_OFFSETS, find_path_to_exit, is_passable};
pub(crate) use player::Player;
pub use solvability::UnsolvableReason;
pub use source::MazeSource;
pub(crate) use source::{SourceFile, TextureReference};
pub use texture::{MazeTexture, TextureSource};
pub(crate) use tile_preset::DEFAULT_LIGHT_COLOR;
pub use tile_preset::TilePreset;

/// The default vertical field of view, in degrees.
pub const DEFAULT_FOV: f32 = 60.0;
/// The eye height of a standing player, as a fraction of the wall height.
pub const EYE_HEIGHT: f32 = 0.5;
/// The fog of a maze that specifies none.
pub const DEFAULT_FOG: Fog = Fog { color: Vec3::new(0.04, 0.045, 0.06), half_distance: 7.0 };

/// A level: a grid of tiles, their textures and the environment. It is rendered from a [`Pose`].
///
/// A game modifies its own clone, in which a collected key or a moving door is a changed tile.
#[derive(Clone, Debug, PartialEq)]
pub struct Maze {
    /// The name that the viewer displays.
    pub title: Option<String>,
    /// The cells and their palette of tiles.
    pub grid: Grid,
    /// The textures that the tiles' texture indices refer to.
    pub textures: Vec<MazeTexture>,
    /// The initial pose of the player, and the default view.
    pub start: Pose,
    /// `None` disables fog.
    pub fog: Option<Fog>,
    /// The sky color at the horizon and at the zenith.
    pub sky: [Vec3; 2],
    /// The text that saving patches. Reset it to its default after reordering `textures`.
    pub source: MazeSource,
}

/// Exponential fog. A surface at distance `d` contributes `0.5^(d / half_distance)` of the pixel's color, and
/// `color` contributes the rest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fog {
    /// The color of a surface at infinite distance.
    pub color: Vec3,
    /// The distance, in cells, at which the transmittance is 0.5.
    pub half_distance: f32,
}

/// The position and orientation of the eye in a maze.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pose {
    /// In cells. The center of cell (0, 0) is (0.5, 0.5).
    pub position: Vec2,
    /// In degrees: 0 faces +x (east) and 90 faces +y (south).
    pub heading: f32,
    /// In degrees, positive upward. The image plane is sheared by its tangent, not rotated.
    pub pitch: f32,
    /// The eye height above the floor. Walls have height 1.
    pub height: f32,
}

impl Fog {
    /// The base-2 extinction coefficient, per cell.
    pub(crate) fn density(&self) -> f32 {
        1.0 / self.half_distance.max(1e-6)
    }
}

impl Pose {
    /// Creates a pose at [`EYE_HEIGHT`] with a pitch of 0.
    pub fn at_eye_height(position: Vec2, heading: f32) -> Self {
        Self { position, heading, pitch: 0.0, height: EYE_HEIGHT }
    }
}

impl Maze {
    /// Creates a maze with `preset` in every cell, the default fog and sky, and the start in cell (0, 0).
    pub fn filled(width: u32, height: u32, preset: TilePreset) -> Self {
        let mut textures = Vec::new();
        let tile = preset.to_tile(|name| intern_texture(&mut textures, MazeTexture::built_in(name)));
        Self {
            title: None,
            grid: Grid::from_tile(width, height, tile),
            textures,
            start: Pose::at_eye_height(Vec2::splat(0.5), 0.0),
            fog: Some(DEFAULT_FOG),
            sky: [Vec3::new(0.78, 0.85, 0.92), Vec3::new(0.25, 0.45, 0.8)],
            source: MazeSource::default(),
        }
    }

    /// Returns the index of `texture`, appending it unless a texture with the same source exists.
    pub fn add_texture(&mut self, texture: MazeTexture) -> u16 {
        intern_texture(&mut self.textures, texture)
    }

    /// Returns the tile for `preset`, adding its built-in textures to the maze.
    pub fn build_tile(&mut self, preset: TilePreset) -> Tile {
        preset.to_tile(|name| self.add_texture(MazeTexture::built_in(name)))
    }
}

fn intern_texture(textures: &mut Vec<MazeTexture>, texture: MazeTexture) -> u16 {
    let existing_index = textures.iter().position(|existing| match (&existing.source, &texture.source) {
        // Comparing bytes is much faster than `Path`'s component-wise comparison.
        (TextureSource::File(first), TextureSource::File(second)) => first.as_os_str() == second.as_os_str(),
        (first, second) => first == second,
    });
    existing_index.unwrap_or_else(|| {
        textures.push(texture);
        textures.len() - 1
    }) as u16
}
