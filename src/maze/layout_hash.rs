//! Identifies a maze by what decides how fast it can be played.

use super::{Block, Maze, Role, Tile};

impl Maze {
    /// Hashes the start and each cell's obstacle and role. The file's name, textures and lights have no effect.
    /// The result is stored, so it must be the same in every release.
    pub(crate) fn compute_layout_hash(&self) -> u64 {
        // 64-bit FNV-1a, over words instead of bytes.
        const OFFSET_BASIS: u64 = 0xcbf2_9ce4_8422_2325;
        const PRIME: u64 = 0x100_0000_01b3;
        let tile_codes: Vec<u32> = self.grid.palette.iter().map(|tile| self.encode_tile(tile)).collect();
        let cell_codes =
            self.grid.rows.iter().flat_map(|row| row.iter().map(|&index| tile_codes[usize::from(index)]));
        let start = self.start_cell().as_uvec2();
        let words = [self.grid.width(), start.x, start.y].into_iter().chain(cell_codes);
        words.fold(OFFSET_BASIS, |hash, word| (hash ^ u64::from(word)).wrapping_mul(PRIME))
    }

    fn encode_tile(&self, tile: &Tile) -> u32 {
        let obstacle = match tile.block {
            Block::Wall { .. } | Block::Pane { .. } => return 1,
            Block::Empty => 0,
            Block::Door { lock, .. } => lock.map_or(2, |key| 3 + key as u32),
        };
        let role = match tile.role {
            Role::None => u32::from(self.has_solid_sprite(tile)),
            Role::Exit => 2,
            Role::Key(key) => 3 + key as u32,
        };
        obstacle | role << 4
    }
}
