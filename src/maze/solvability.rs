//! Diagnosis of mazes that cannot be won.

use super::pathfinding::get_door_lock;
use super::{KEYS, Key, Maze, Role, Tile, is_solid};

/// The error of [`Maze::check_solvable`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum UnsolvableReason {
    /// The start cell is solid or outside the grid.
    #[error("The start is inside a wall")]
    StartBlocked,
    /// No cell has [`Role::Exit`].
    #[error("There is no exit")]
    NoExit,
    /// No exit is reachable, even with all keys.
    #[error("The exit cannot be reached")]
    ExitUnreachable,
    /// A door requires this key, and no cell contains it.
    #[error("The exit cannot be reached: there is no {} key", .0.name())]
    KeyMissing(Key),
    /// Every lock has a key, but a required key cannot be collected.
    #[error("The exit cannot be reached: a required key is unreachable")]
    KeyUnreachable,
}

impl Maze {
    /// Returns the step count of the shortest solution, or the reason why the maze is unsolvable.
    pub fn check_solvable(&self) -> Result<u64, UnsolvableReason> {
        if is_solid(&self.grid, self.start_cell()) {
            return Err(UnsolvableReason::StartBlocked);
        }
        self.find_solution_length().ok_or_else(|| {
            let tiles = self.collect_used_tiles();
            let has_role = |role| tiles.iter().any(|tile| tile.role == role);
            let has_lock = |key| tiles.iter().any(|tile| get_door_lock(tile) == Some(key));
            let missing_key = KEYS.into_iter().find(|&key| has_lock(key) && !has_role(Role::Key(key)));
            match missing_key {
                _ if !has_role(Role::Exit) => UnsolvableReason::NoExit,
                _ if self.find_shortest_path_length().is_none() => UnsolvableReason::ExitUnreachable,
                Some(key) => UnsolvableReason::KeyMissing(key),
                None => UnsolvableReason::KeyUnreachable,
            }
        })
    }

    fn collect_used_tiles(&self) -> Vec<Tile> {
        let mut is_used = vec![false; self.grid.palette.len()];
        self.grid
            .rows
            .iter()
            .flat_map(|row| row.iter())
            .for_each(|&index| is_used[usize::from(index)] = true);
        self.grid.palette.iter().zip(is_used).filter_map(|(tile, is_used)| is_used.then_some(*tile)).collect()
    }
}
