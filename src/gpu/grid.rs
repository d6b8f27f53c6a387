//! A maze's grid on the device, for `shaders/common/grid_traversal.wgsl`. Only changed rows are uploaded.

use std::sync::Arc;

use wgpu::{Buffer, BufferUsages};

use super::{Gpu, RenderError};
use crate::gpu_layout::{shared_constants, shared_struct};
use crate::scene::grid::{Axis, Block, Grid, Tile};

shared_constants! {
    TILE_CONSTANTS: u32 {
        NO_TEXTURE = u32::MAX,
        /// Bits of `GridTile::flags`.
        TILE_WALL = 1 << 0,
        TILE_PANEL = 1 << 1,
        TILE_SPRITE = 1 << 2,
        TILE_PANEL_ALONG_X = 1 << 3,
        /// The wall is a mirror, or the panel is glass.
        TILE_REFLECTIVE = 1 << 4,
        TILE_SPRITE_EMISSIVE = 1 << 5,
    }
}

/// Rows are uploaded in batches of about this many cells, which avoids a second copy of a large maze in
/// memory.
const CELLS_PER_BATCH: usize = 1 << 20;

shared_struct! {
    pub(crate) struct GridTile {
        flags: u32,
        floor_texture: u32,
        ceiling_texture: u32,
        sprite_texture: u32,
        face_textures: [u32; 4],
        open_fraction: f32,
    }
}

pub(crate) struct GridBuffers {
    pub cells: Buffer,
    pub tiles: Buffer,
    /// The buffers' contents. Holding each row's `Arc` forces an edit to clone it, so pointer equality
    /// detects changes.
    uploaded: Grid,
}

impl GridBuffers {
    pub(crate) fn new(gpu: &Gpu) -> Result<Self, RenderError> {
        let empty = gpu.create_buffer("maze cells", 0, BufferUsages::STORAGE)?;
        let uploaded = Grid { rows: Vec::new(), palette: Vec::new() };
        Ok(Self { cells: empty.clone(), tiles: empty, uploaded })
    }

    pub(crate) fn update(&mut self, gpu: &Gpu, grid: &Grid) -> Result<(), RenderError> {
        if self.uploaded.palette != grid.palette {
            let tiles: Vec<GridTile> = grid.palette.iter().map(GridTile::from).collect();
            self.tiles = gpu.create_storage_buffer("maze tiles", &tiles)?;
            self.uploaded.palette.clone_from(&grid.palette);
        }
        self.update_rows(gpu, &grid.rows)
    }

    fn update_rows(&mut self, gpu: &Gpu, rows: &[Arc<[u16]>]) -> Result<(), RenderError> {
        let stride = rows[0].len().next_multiple_of(2);
        let compute_row_offset = |y: usize| (y * stride * size_of::<u16>()) as u64;
        let uploaded_rows = &mut self.uploaded.rows;
        if uploaded_rows.len() != rows.len() || uploaded_rows[0].len() != rows[0].len() {
            self.cells =
                gpu.create_buffer("maze cells", compute_row_offset(rows.len()), BufferUsages::STORAGE)?;
            *uploaded_rows = vec![Arc::default(); rows.len()];
        }
        let changed_rows: Vec<usize> =
            (0..rows.len()).filter(|&y| !Arc::ptr_eq(&uploaded_rows[y], &rows[y])).collect();
        let contiguous_runs = changed_rows.chunk_by(|previous, next| previous + 1 == *next);
        for batch in contiguous_runs.flat_map(|run| run.chunks(CELLS_PER_BATCH.div_ceil(stride))) {
            let mut cells = vec![0; batch.len() * stride];
            for (&y, padded) in batch.iter().zip(cells.chunks_mut(stride)) {
                padded[..rows[y].len()].copy_from_slice(&rows[y]);
                uploaded_rows[y] = rows[y].clone();
            }
            gpu.queue.write_buffer(&self.cells, compute_row_offset(batch[0]), bytemuck::cast_slice(&cells));
        }
        Ok(())
    }
}

impl From<&Tile> for GridTile {
    fn from(tile: &Tile) -> Self {
        let select_flag = |is_set: bool, flag: u32| if is_set { flag } else { 0 };
        let compute_panel_flags = |axis| TILE_PANEL | select_flag(axis == Axis::X, TILE_PANEL_ALONG_X);
        let (block_flags, faces, open_fraction) = match tile.block {
            Block::Empty => (0, [0; 4], 0.0),
            Block::Wall { faces, is_mirror } => {
                (TILE_WALL | select_flag(is_mirror, TILE_REFLECTIVE), faces, 0.0)
            }
            Block::Door { texture_index, axis, open_fraction, .. } => {
                (compute_panel_flags(axis), [texture_index; 4], open_fraction)
            }
            Block::Pane { texture_index, axis, is_glass } => {
                (compute_panel_flags(axis) | select_flag(is_glass, TILE_REFLECTIVE), [texture_index; 4], 0.0)
            }
        };
        Self {
            flags: block_flags
                | select_flag(tile.visible_sprite().is_some(), TILE_SPRITE)
                | select_flag(tile.is_emissive(), TILE_SPRITE_EMISSIVE),
            floor_texture: tile.floor.into(),
            ceiling_texture: tile.ceiling.map_or(NO_TEXTURE, u32::from),
            sprite_texture: tile.sprite.map_or(NO_TEXTURE, u32::from),
            face_textures: faces.map(u32::from),
            open_fraction,
        }
    }
}
