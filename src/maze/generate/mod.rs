//! Deterministic maze generation from a seed.
//!
//! A spanning tree connects the cells at odd coordinates (`spanning_tree`). Locked doors on the path to the
//! exit split it into zones, each containing the key to the next. Loops never connect two zones, so every
//! maze is solvable and no lock can be bypassed (`layout`). Textures, lights and props are assigned last
//! (`decoration`).

mod decoration;
mod layout;
mod spanning_tree;

use fastrand::Rng;
use glam::{IVec2, UVec2};

use super::{KEYS, Maze};

/// The minimum width and height of a generated maze, which fits a start, an exit and one branch.
pub const MIN_SIDE_LENGTH: u32 = 5;

/// The parameters of the maze generator. Equal options always generate the same maze.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GeneratorOptions {
    /// The width and height in cells, including walls. Each is rounded down to an odd number, and is at least
    /// [`MIN_SIDE_LENGTH`].
    pub size: [u32; 2],
    /// The seed of the random number generator.
    pub seed: u64,
    /// The fraction of the walls between corridors that are removed. With 0 and no rooms, there is exactly
    /// one path to every cell.
    pub loop_fraction: f32,
    /// The approximate fraction of the area that rooms cover.
    pub room_fraction: f32,
    /// The fraction of room entrances that have a door. It also scales the few doors in corridors.
    pub door_fraction: f32,
    /// The number of locked doors on the path to the exit, at most 4. A very small maze has as many as fit.
    pub key_count: usize,
}

impl Default for GeneratorOptions {
    fn default() -> Self {
        Self {
            size: [21, 21],
            seed: 0,
            loop_fraction: 0.05,
            room_fraction: 0.2,
            door_fraction: 0.6,
            key_count: 1,
        }
    }
}

impl GeneratorOptions {
    /// Generates a solvable maze titled `Maze SEED`.
    pub fn generate_maze(&self) -> Maze {
        let node_grid_size = ((UVec2::from(self.size).max(UVec2::splat(MIN_SIDE_LENGTH)) - 1) / 2).as_ivec2();
        let mut rng = Rng::with_seed(self.seed);
        let tree = spanning_tree::SpanningTree::generate(node_grid_size, self.room_fraction, &mut rng);
        let layout = layout::Layout::from_tree(tree, self, &mut rng);
        Maze { title: Some(format!("Maze {}", self.seed)), ..decoration::decorate_layout(&layout, &mut rng) }
    }

    /// Returns a random seed of at most six digits, so that it is easy to retype.
    pub(crate) fn generate_seed() -> u64 {
        fastrand::u64(..1_000_000)
    }

    /// Returns the options for the level after one of `size`: 4 cells larger and with one more key. The side
    /// length is capped to keep the playing time reasonable.
    pub(crate) fn with_next_difficulty(self, size: [u32; 2]) -> Self {
        let size = size.map(|side| (side + 4).clamp(15, 61));
        Self { size, key_count: (self.key_count + 1).min(KEYS.len()), ..self }
    }
}

/// A row-major two-dimensional array.
struct Array2d<T> {
    size: IVec2,
    values: Vec<T>,
}

impl<T: Copy> Array2d<T> {
    fn new(size: IVec2, value: T) -> Self {
        Self { size, values: vec![value; size.x as usize * size.y as usize] }
    }

    fn get(&self, position: IVec2) -> Option<T> {
        (position.cmpge(IVec2::ZERO).all() && position.cmplt(self.size).all()).then(|| self[position])
    }
}

impl<T> std::ops::Index<IVec2> for Array2d<T> {
    type Output = T;

    fn index(&self, position: IVec2) -> &T {
        &self.values[(position.y * self.size.x + position.x) as usize]
    }
}

impl<T> std::ops::IndexMut<IVec2> for Array2d<T> {
    fn index_mut(&mut self, position: IVec2) -> &mut T {
        &mut self.values[(position.y * self.size.x + position.x) as usize]
    }
}
