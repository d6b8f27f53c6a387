//! The standard tile types and their default textures.

use glam::Vec3;

use super::{Axis, Block, Key, Role, Tile};

pub(crate) const DEFAULT_LIGHT_COLOR: Vec3 = Vec3::new(1.0, 0.85, 0.6);

/// A standard tile type with built-in textures. [`Maze::build_tile`](super::Maze::build_tile) converts it to
/// a [`Tile`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TilePreset {
    /// An empty cell with a floor and a ceiling.
    Floor,
    /// A brick wall.
    Wall,
    /// A wall that reflects in the ray-traced view.
    Mirror,
    /// A closed sliding door along the axis, and the key that it requires, if any.
    Door(Axis, Option<Key>),
    /// A panel of bars along the axis. It blocks movement.
    Grate(Axis),
    /// A glass panel along the axis. It blocks movement, and reflects in the ray-traced view.
    Glass(Axis),
    /// An empty cell with a ceiling light.
    Light,
    /// An empty cell with a collectible key.
    Key(Key),
    /// A cell that wins the game when entered.
    Exit,
}

impl TilePreset {
    /// `resolve_texture` maps the name of a built-in texture to its index.
    pub(super) fn to_tile(self, mut resolve_texture: impl FnMut(&'static str) -> u16) -> Tile {
        let block = match self {
            Self::Wall => Block::Wall { faces: [resolve_texture("brick"); 4], is_mirror: false },
            Self::Mirror => Block::Wall { faces: [resolve_texture("mirror"); 4], is_mirror: true },
            Self::Door(axis, lock) => {
                let name = lock.map_or("door", |key| get_key_texture_names(key).0);
                Block::Door { texture_index: resolve_texture(name), axis, lock, open_fraction: 0.0 }
            }
            Self::Grate(axis) => {
                Block::Pane { texture_index: resolve_texture("grate"), axis, is_glass: false }
            }
            Self::Glass(axis) => {
                Block::Pane { texture_index: resolve_texture("glass"), axis, is_glass: true }
            }
            Self::Floor | Self::Light | Self::Key(_) | Self::Exit => Block::Empty,
        };
        let (sprite, light_color, role) = match self {
            Self::Light => (Some("lamp"), Some(DEFAULT_LIGHT_COLOR), Role::None),
            Self::Key(key) => (Some(get_key_texture_names(key).1), None, Role::Key(key)),
            Self::Exit => (Some("exit"), Some(Vec3::new(0.4, 1.0, 0.6)), Role::Exit),
            _ => (None, None, Role::None),
        };
        let floor = resolve_texture(if self == Self::Exit { "exit-floor" } else { "flagstones" });
        Tile {
            block,
            floor,
            ceiling: Some(resolve_texture("beams")),
            sprite: sprite.map(resolve_texture),
            light_color,
            role,
        }
    }
}

/// Returns the texture names of the locked door and of the key sprite.
fn get_key_texture_names(key: Key) -> (&'static str, &'static str) {
    match key {
        Key::Red => ("door-red", "key-red"),
        Key::Green => ("door-green", "key-green"),
        Key::Blue => ("door-blue", "key-blue"),
        Key::Gold => ("door-gold", "key-gold"),
    }
}
