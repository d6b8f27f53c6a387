//! The square billboard that a sprite is drawn on, and whether a sprite is an obstacle.

use std::borrow::Cow;
use std::collections::HashMap;

use super::{Maze, MazeTexture, Role, Tile};

/// The heights at which a billboard's center line is tested, as fractions of the cell.
const SOLIDITY_TEST_HEIGHTS: [f32; 3] = [0.05, 0.15, 0.25];

impl Maze {
    /// Whether the sprite of `tile` blocks the player: whether its image is opaque from the floor to knee height,
    /// like a pillar and unlike a hanging lamp or a puddle. Keys and exits never block.
    pub(super) fn has_solid_sprite(&self, tile: &Tile) -> bool {
        let index = tile.visible_sprite().filter(|_| tile.role == Role::None);
        let Some(sprite) = index.and_then(|index| self.textures.get(usize::from(index))) else {
            return false;
        };
        let image = sprite.texture.image();
        let (width, height) = image.dimensions();
        SOLIDITY_TEST_HEIGHTS.into_iter().all(|test_height| {
            let y = (height - 1).checked_sub((test_height * width.max(height) as f32) as u32);
            y.is_some_and(|y| image[(width / 2, y)][3] > u8::MAX / 2)
        })
    }

    /// Returns the maze with every sprite's texture padded to a square. The padded textures are appended,
    /// because a wall or panel may use the original.
    pub(crate) fn with_square_sprites(&self) -> Cow<'_, Self> {
        let (mut maze, mut padded_indices) = (Cow::Borrowed(self), HashMap::new());
        for (tile_index, tile) in self.grid.palette.iter().enumerate() {
            let Some(original) = tile.sprite.and_then(|index| self.textures.get(usize::from(index))) else {
                continue;
            };
            let Some(texture) = original.texture.pad_to_square() else { continue };
            let Self { grid, textures, .. } = maze.to_mut();
            let padded_index = padded_indices.entry(tile.sprite).or_insert_with(|| {
                textures.push(MazeTexture { source: original.source.clone(), texture: texture.clone() });
                textures.len() as u16 - 1
            });
            grid.palette[tile_index].sprite = Some(*padded_index);
        }
        maze
    }
}
