//! The effect of each editor brush on one tile.

use glam::Vec3;

use crate::maze::{Axis, Block, Key, Maze, MazeTexture, Role, Tile, TilePreset};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Brush {
    /// Resets the cell to plain floor.
    Erase,
    Wall(MazeTexture),
    /// Sets the texture of a door, a pane or one wall face. Faces 0 to 3 are north, east, south and west.
    Face(usize, MazeTexture),
    Mirror,
    Floor(MazeTexture),
    /// `None` removes the ceiling.
    Ceiling(Option<MazeTexture>),
    Door(Option<Key>),
    Grate,
    Glass,
    Light(Vec3),
    Sprite(MazeTexture),
    Key(Key),
    Exit,
}

impl Brush {
    pub(super) fn is_panel(&self) -> bool {
        matches!(self, Self::Door(_) | Self::Grate | Self::Glass)
    }

    /// Whether a flood fill from `seed_tile` spreads to `tile`. Lights, sprites and keys do not stop it, and
    /// neither do panels for the floor and ceiling brushes.
    pub(super) fn can_spread(&self, seed_tile: &Tile, tile: &Tile) -> bool {
        let is_open = |tile: &Tile| !matches!(tile.block, Block::Wall { .. });
        match self {
            Self::Floor(_) if is_open(seed_tile) => is_open(tile) && tile.floor == seed_tile.floor,
            Self::Ceiling(_) if is_open(seed_tile) => is_open(tile) && tile.ceiling == seed_tile.ceiling,
            _ => tile.block == seed_tile.block,
        }
    }

    /// Returns `old_tile` with the brush applied, adding the required textures to `maze`.
    pub(super) fn paint_tile(&self, old_tile: Tile, axis: Axis, maze: &mut Maze) -> Tile {
        // The floor texture marks an exit, so it is removed with the exit.
        let floor = if old_tile.role == Role::Exit {
            maze.build_tile(TilePreset::Floor).floor
        } else {
            old_tile.floor
        };
        let cleared_tile = Tile {
            block: Block::Empty,
            sprite: None,
            light_color: None,
            role: Role::None,
            floor,
            ..old_tile
        };
        let mut build_tile = |preset| Tile { floor, ceiling: old_tile.ceiling, ..maze.build_tile(preset) };
        match self {
            Self::Erase => cleared_tile,
            Self::Mirror => build_tile(TilePreset::Mirror),
            Self::Door(lock) => build_tile(TilePreset::Door(axis, *lock)),
            Self::Grate => build_tile(TilePreset::Grate(axis)),
            Self::Glass => build_tile(TilePreset::Glass(axis)),
            Self::Key(key) => build_tile(TilePreset::Key(*key)),
            Self::Light(color) => Tile { light_color: Some(*color), ..build_tile(TilePreset::Light) },
            Self::Exit => Tile { ceiling: old_tile.ceiling, ..maze.build_tile(TilePreset::Exit) },
            Self::Wall(texture) => {
                let faces = [maze.add_texture(texture.clone()); 4];
                Tile { block: Block::Wall { faces, is_mirror: false }, ..cleared_tile }
            }
            Self::Face(face_index, texture) => {
                let mut block = old_tile.block;
                match &mut block {
                    Block::Wall { faces, .. } => faces[*face_index] = maze.add_texture(texture.clone()),
                    Block::Door { texture_index, .. } | Block::Pane { texture_index, .. } => {
                        *texture_index = maze.add_texture(texture.clone());
                    }
                    Block::Empty => {}
                }
                Tile { block, ..old_tile }
            }
            Self::Floor(texture) => Tile { floor: maze.add_texture(texture.clone()), ..old_tile },
            Self::Ceiling(texture) => {
                Tile { ceiling: texture.clone().map(|texture| maze.add_texture(texture)), ..old_tile }
            }
            Self::Sprite(texture) => Tile { sprite: Some(maze.add_texture(texture.clone())), ..cleared_tile },
        }
    }
}
