//! What light depends on in a rectangle of cells. Comparing two copies finds the cells that an edit affects.

use glam::{IVec2, Vec2, Vec3};

use super::shadows::Segment;
use crate::geometry::grid_traversal::get_panel_normal;
use crate::maze::{Block, CellRect, Maze, MazeTexture, Tile};

/// The default is the empty space outside the grid.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct CellOptics {
    pub is_wall: bool,
    pub has_ceiling: bool,
    pub has_panel_or_sprite: bool,
    pub has_solid_sprite: bool,
    /// The part of an opaque panel that has not slid away, relative to the cell's center.
    pub opaque_panel: Option<Segment>,
    pub light_color: Option<Vec3>,
}

pub(super) struct Surroundings {
    pub rect: CellRect,
    /// In row-major order.
    cells: Vec<CellOptics>,
    pub sun_color: Option<Vec3>,
}

impl Surroundings {
    pub(super) fn new(maze: &Maze, rect: CellRect) -> Self {
        let read_cell = |cell| maze.grid.get_tile(cell).map(|tile| CellOptics::new(maze, tile));
        let cells = rect.cells().map(|cell| read_cell(cell).unwrap_or_default()).collect();
        Self { rect, cells, sun_color: maze.has_open_sky().then(|| maze.compute_sun_color()) }
    }

    /// `cell` must be in `rect`.
    pub(super) fn get_cell(&self, cell: IVec2) -> &CellOptics {
        let offset = cell - self.rect.min;
        &self.cells[(offset.y * (self.rect.max.x - self.rect.min.x + 1) + offset.x) as usize]
    }
}

impl CellOptics {
    fn new(maze: &Maze, tile: &Tile) -> Self {
        let panel = match tile.block {
            Block::Wall { .. } => return Self { is_wall: true, ..Self::default() },
            Block::Empty => None,
            Block::Door { texture_index, axis, open_fraction, .. } => {
                Some((texture_index, axis, open_fraction))
            }
            Block::Pane { texture_index, axis, .. } => Some((texture_index, axis, 0.0)),
        };
        let opaque_panel = panel.filter(|&(texture_index, ..)| is_mostly_opaque(maze, texture_index)).map(
            |(_, axis, open_fraction)| {
                let along: Vec2 = get_panel_normal(axis).perp().as_vec2();
                [along * (open_fraction - 0.5), along * 0.5]
            },
        );
        Self {
            is_wall: false,
            has_ceiling: tile.ceiling.is_some(),
            has_panel_or_sprite: panel.is_some() || tile.sprite.is_some(),
            has_solid_sprite: maze.has_solid_sprite(tile),
            opaque_panel,
            light_color: tile.light_color,
        }
    }
}

/// A door with a small window stops light, and a grate or glass does not.
fn is_mostly_opaque(maze: &Maze, texture_index: u16) -> bool {
    const MIN_MEAN_ALPHA: u8 = 192;
    maze.textures.get(usize::from(texture_index)).is_some_and(|MazeTexture { texture, .. }| {
        texture.mip_level(texture.mip_count() - 1)[(0, 0)][3] >= MIN_MEAN_ALPHA
    })
}
