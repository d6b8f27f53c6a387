//! A maze's cells, which both the raycaster and the ray tracer traverse.
//!
//! x is the column from the left and y the row from the top; cell (x, y) covers x..x+1 and y..y+1. Walls have
//! height 1. The space outside the grid is empty.

use std::sync::Arc;

use glam::{IVec2, Vec3};

pub(crate) use crate::procedural::maze::MIRROR_FRAME_WIDTH;

/// Cells as indices into a palette of tiles.
///
/// Rows are copy-on-write. An undo snapshot therefore costs one pointer per row, and a renderer uploads only
/// the rows whose pointer changed.
#[derive(Clone, Debug, PartialEq)]
pub struct Grid {
    /// Indices into `palette`. There is at least one row, and all rows have the same nonzero length.
    pub rows: Vec<Arc<[u16]>>,
    /// The tiles that `rows` refers to.
    pub palette: Vec<Tile>,
}

/// The contents of a cell. Textures are indices into the maze's `textures`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tile {
    /// The wall or panel that occupies the cell.
    pub block: Block,
    /// The floor's texture index.
    pub floor: u16,
    /// The ceiling's texture index; `None` is open sky.
    pub ceiling: Option<u16>,
    /// The texture index of a billboard that stands at the cell's center. Its longer side is one cell long.
    pub sprite: Option<u16>,
    /// The color of a point light below the ceiling.
    pub light_color: Option<Vec3>,
    /// The cell's function in the game.
    pub role: Role,
}

/// The obstacle in a cell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Block {
    /// No obstacle.
    Empty,
    /// A solid block that fills the cell.
    Wall {
        /// The texture indices of the north, east, south and west faces.
        faces: [u16; 4],
        /// Whether the faces reflect. Only the ray tracer renders the reflection.
        is_mirror: bool,
    },
    /// A sliding panel through the cell's center.
    Door {
        /// The texture of both sides.
        texture_index: u16,
        /// The axis along which the panel lies and slides.
        axis: Axis,
        /// The key that opens the door, if it is locked.
        lock: Option<Key>,
        /// How far the panel has slid, from 0 (closed) to 1 (open).
        open_fraction: f32,
    },
    /// A fixed, alpha-blended panel through the cell's center that blocks the player.
    Pane {
        /// The texture of both sides.
        texture_index: u16,
        /// The axis along which the panel lies.
        axis: Axis,
        /// Whether the panel also reflects in the traced view.
        is_glass: bool,
    },
}

/// The grid axis along which a panel lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Axis {
    /// West to east.
    X,
    /// North to south.
    Y,
}

/// A cell's function in the game. It does not select the cell's textures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// An ordinary cell.
    None,
    /// Entering the cell completes the maze.
    Exit,
    /// Entering the cell collects the key.
    Key(Key),
}

/// The color that pairs a key with the doors that it opens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    /// Opens red doors.
    Red,
    /// Opens green doors.
    Green,
    /// Opens blue doors.
    Blue,
    /// Opens gold doors.
    Gold,
}

impl Grid {
    /// Creates a grid of `width` by `height` cells, all set to `tile`.
    pub fn from_tile(width: u32, height: u32, tile: Tile) -> Self {
        let row: Arc<[u16]> = vec![0; width as usize].into();
        Self { rows: vec![row; height as usize], palette: vec![tile] }
    }

    /// The number of columns.
    pub fn width(&self) -> u32 {
        self.rows[0].len() as u32
    }

    /// The number of rows.
    pub fn height(&self) -> u32 {
        self.rows.len() as u32
    }

    /// The width and height, in cells.
    pub fn size(&self) -> IVec2 {
        IVec2::new(self.width() as i32, self.height() as i32)
    }

    /// The cell's palette index, or `None` outside the grid.
    pub fn get_palette_index(&self, cell: IVec2) -> Option<u16> {
        self.rows.get(usize::try_from(cell.y).ok()?)?.get(usize::try_from(cell.x).ok()?).copied()
    }

    /// The cell's tile, or `None` outside the grid.
    pub fn get_tile(&self, cell: IVec2) -> Option<&Tile> {
        self.get_palette_index(cell).map(|index| &self.palette[usize::from(index)])
    }

    /// Sets the cell's palette index. Does nothing if `cell` is outside the grid.
    pub fn set_palette_index(&mut self, cell: IVec2, index: u16) {
        if self.get_palette_index(cell).is_some_and(|previous_index| previous_index != index) {
            Arc::make_mut(&mut self.rows[cell.y as usize])[cell.x as usize] = index;
        }
    }

    /// Returns the palette index of `tile`, appending it if it is new, or `None` if the palette is full.
    pub fn intern_tile(&mut self, tile: Tile) -> Option<u16> {
        let existing_index = self.palette.iter().position(|candidate| *candidate == tile);
        let index = u16::try_from(existing_index.unwrap_or(self.palette.len())).ok()?;
        if existing_index.is_none() {
            self.palette.push(tile);
        }
        Some(index)
    }
}

impl Tile {
    /// Returns the tile with each of its texture indices replaced by the result of `map_index`.
    pub(crate) fn map_textures(mut self, mut map_index: impl FnMut(u16) -> u16) -> Self {
        let block_textures = match &mut self.block {
            Block::Empty => &mut [],
            Block::Wall { faces, .. } => &mut faces[..],
            Block::Door { texture_index, .. } | Block::Pane { texture_index, .. } => {
                std::slice::from_mut(texture_index)
            }
        };
        for index in block_textures
            .iter_mut()
            .chain([&mut self.floor])
            .chain(&mut self.ceiling)
            .chain(&mut self.sprite)
        {
            *index = map_index(*index);
        }
        self
    }

    /// The sprite's texture index, unless a wall encloses the sprite.
    pub(crate) fn visible_sprite(&self) -> Option<u16> {
        self.sprite.filter(|_| !matches!(self.block, Block::Wall { .. }))
    }

    /// Whether the sprite is emissive in a lit view, which applies to lights, keys and exits.
    pub(crate) fn is_emissive(&self) -> bool {
        self.light_color.is_some() || self.role != Role::None
    }
}

/// The maze background for a ray whose elevation angle has the sine `elevation`. Below the horizon it is the
/// horizon color, darkened.
pub(crate) fn compute_sky_color([horizon, zenith]: [Vec3; 2], elevation: f32) -> Vec3 {
    if elevation > 0.0 { horizon.lerp(zenith, elevation.sqrt()) } else { horizon * 0.35 }
}
