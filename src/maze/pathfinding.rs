//! The shortest path to an exit, by breadth-first search over (key set, cell) states.

use std::collections::HashMap;

use glam::IVec2;

use super::{Block, Grid, Key, KeySet, Maze, Role, Tile};

/// East, south, west and north: the headings 0, 90, 180 and 270.
pub(crate) const SIDE_OFFSETS: [IVec2; 4] = [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y];

impl Maze {
    /// The cell that contains `start.position`.
    pub fn start_cell(&self) -> IVec2 {
        self.start.position.floor().as_ivec2()
    }

    /// Returns the number of 4-connected steps from the start to the nearest exit, ignoring locks, or `None`
    /// if no exit is reachable.
    pub fn find_shortest_path_length(&self) -> Option<u64> {
        count_steps_to_exit(&self.grid, self.start_cell(), KeySet::ALL)
    }

    /// Like [`Maze::find_shortest_path_length`], but each key must be collected before its doors are passed.
    pub fn find_solution_length(&self) -> Option<u64> {
        count_steps_to_exit(&self.grid, self.start_cell(), KeySet::NONE)
    }
}

fn count_steps_to_exit(grid: &Grid, from: IVec2, keys: KeySet) -> Option<u64> {
    PathSearch::new(grid, false).find_exit(from, keys).map(|(_, step_count)| step_count)
}

/// Returns the cells of a shortest path from `from` to an exit, inclusive, given the initial `keys`.
pub(crate) fn find_path_to_exit(grid: &Grid, from: IVec2, keys: KeySet) -> Option<Vec<IVec2>> {
    let mut search = PathSearch::new(grid, true);
    let (exit, step_count) = search.find_exit(from, keys)?;
    let predecessors = std::iter::successors(Some(exit), |&state| Some(search.find_predecessor(state)));
    let mut cells: Vec<IVec2> = predecessors
        .take(step_count as usize + 1)
        .map(|(_, cell_index)| search.index_to_cell(cell_index))
        .collect();
    cells.reverse();
    Some(cells)
}

/// Whether a player with `keys` can enter `tile`, opening its door if it has one.
pub(crate) fn is_passable(tile: &Tile, keys: KeySet) -> bool {
    match tile.block {
        Block::Empty => true,
        Block::Door { lock, .. } => lock.is_none_or(|key| keys.contains(key)),
        Block::Wall { .. } | Block::Pane { .. } => false,
    }
}

/// The bit index of a cell. Rows are padded to whole words, and the grid is surrounded by impassable cells.
type CellIndex = u32;
type SearchState = (KeySet, CellIndex);

/// Stores one bit per cell, so that even a very large maze fits in the CPU cache.
struct PathSearch<'a> {
    grid: &'a Grid,
    /// The number of bits per padded row.
    stride: CellIndex,
    /// One layer per key set reached.
    layers: Vec<KeyLayer>,
    /// The previous key set of each state that was entered by collecting a key.
    previous_keys: HashMap<SearchState, KeySet>,
    records_predecessors: bool,
}

struct KeyLayer {
    keys: KeySet,
    /// A bitset of the passable cells that have not been visited.
    unvisited: Vec<u64>,
    frontier: Vec<CellIndex>,
    /// Two bits per cell: the index into [`SIDE_OFFSETS`] of the step that entered it.
    entry_sides: Option<Vec<u8>>,
}

impl<'a> PathSearch<'a> {
    fn new(grid: &'a Grid, records_predecessors: bool) -> Self {
        let stride = (grid.width() + 1).next_multiple_of(u64::BITS);
        Self { grid, stride, layers: Vec::new(), previous_keys: HashMap::new(), records_predecessors }
    }

    /// Returns the first state that reaches an exit, and its step count.
    fn find_exit(&mut self, from: IVec2, keys: KeySet) -> Option<(SearchState, u64)> {
        self.grid.palette.iter().find(|tile| tile.role == Role::Exit).and(self.grid.get_tile(from))?;
        let special_cells = self.build_bitset(|tile| tile.role != Role::None);
        let (offsets, start) =
            (self.neighbor_offsets(), (from.y as CellIndex + 1) * self.stride + from.x as CellIndex);
        let first_layer = self.get_or_insert_layer(self.add_unused_keys(keys));
        take_bit(&mut first_layer.unvisited, start);
        first_layer.frontier.push(start);
        let mut scratch = Vec::new();
        for step_count in 0.. {
            let frontiers = self
                .layers
                .iter()
                .flat_map(|layer| layer.frontier.iter().map(|&cell_index| (layer.keys, cell_index)));
            let special_states: Vec<SearchState> =
                frontiers.filter(|&(_, cell_index)| is_bit_set(&special_cells, cell_index)).collect();
            if let Some(exit) = special_states.into_iter().find(|&state| self.visit_special_cell(state)) {
                return Some((exit, step_count));
            }
            self.layers.iter_mut().for_each(|layer| layer.advance(offsets, &mut scratch));
            if self.layers.iter().all(|layer| layer.frontier.is_empty()) {
                break;
            }
        }
        None
    }

    /// Collects the cell's key, if any. Returns whether the cell is an exit.
    fn visit_special_cell(&mut self, (keys, cell_index): SearchState) -> bool {
        let role = self.grid.get_tile(self.index_to_cell(cell_index)).map_or(Role::None, |tile| tile.role);
        if let Role::Key(key) = role {
            let next_layer = self.get_or_insert_layer(keys.with(key));
            if take_bit(&mut next_layer.unvisited, cell_index) {
                next_layer.frontier.push(cell_index);
                self.previous_keys.insert((keys.with(key), cell_index), keys);
            }
        }
        role == Role::Exit
    }

    /// Adds the keys that match no lock, since collecting one would repeat the search in a new layer.
    fn add_unused_keys(&self, keys: KeySet) -> KeySet {
        let locks = self.grid.palette.iter().filter_map(get_door_lock);
        locks.filter(|&lock| !keys.contains(lock)).fold(KeySet::ALL, KeySet::without)
    }

    fn get_or_insert_layer(&mut self, keys: KeySet) -> &mut KeyLayer {
        let index = self.layers.iter().position(|layer| layer.keys == keys).unwrap_or_else(|| {
            let unvisited = self.build_bitset(|tile| is_passable(tile, keys));
            let entry_sides = self.records_predecessors.then(|| vec![0; unvisited.len() * 16]);
            self.layers.push(KeyLayer { keys, unvisited, frontier: Vec::new(), entry_sides });
            self.layers.len() - 1
        });
        &mut self.layers[index]
    }

    fn build_bitset(&self, predicate: impl Fn(&Tile) -> bool) -> Vec<u64> {
        let palette_bits: Vec<u64> = self.grid.palette.iter().map(|tile| predicate(tile).into()).collect();
        let words_per_row = (self.stride / u64::BITS) as usize;
        let mut bits = vec![0; words_per_row * (self.grid.rows.len() + 2)];
        for (row, row_words) in self.grid.rows.iter().zip(bits.chunks_mut(words_per_row).skip(1)) {
            for (cells, word) in row.chunks(u64::BITS as usize).zip(row_words) {
                *word = cells.iter().rfold(0, |word, &index| word << 1 | palette_bits[usize::from(index)]);
            }
        }
        bits
    }

    fn neighbor_offsets(&self) -> [i32; 4] {
        SIDE_OFFSETS.map(|side| side.y * self.stride as i32 + side.x)
    }

    fn index_to_cell(&self, cell_index: CellIndex) -> IVec2 {
        IVec2::new((cell_index % self.stride) as i32, (cell_index / self.stride) as i32 - 1)
    }

    fn find_predecessor(&self, state @ (keys, cell_index): SearchState) -> SearchState {
        let keys = self.previous_keys.get(&state).copied().unwrap_or(keys);
        let entry_sides =
            self.layers.iter().find(|layer| layer.keys == keys).and_then(|layer| layer.entry_sides.as_ref());
        let side = entry_sides
            .map_or(0, |entry_sides| entry_sides[cell_index as usize / 4] >> (cell_index % 4 * 2) & 3);
        (keys, cell_index.wrapping_add_signed(-self.neighbor_offsets()[usize::from(side)]))
    }
}

impl KeyLayer {
    /// Expands the frontier by one step. The loop is branchless in the maze data, which is unpredictable.
    fn advance(&mut self, offsets: [i32; 4], scratch: &mut Vec<CellIndex>) {
        scratch.resize(scratch.len().max(4 * self.frontier.len()), 0);
        let mut new_count = 0;
        for &from in &self.frontier {
            for (side, offset) in (0..4).zip(offsets) {
                let cell_index = from.wrapping_add_signed(offset);
                let is_new = take_bit(&mut self.unvisited, cell_index);
                if let Some(entry_sides) = &mut self.entry_sides {
                    entry_sides[cell_index as usize / 4] |= (side * u8::from(is_new)) << (cell_index % 4 * 2);
                }
                scratch[new_count] = cell_index;
                new_count += usize::from(is_new);
            }
        }
        self.frontier.clear();
        self.frontier.extend_from_slice(&scratch[..new_count]);
    }
}

#[inline]
fn is_bit_set(bits: &[u64], cell_index: CellIndex) -> bool {
    bits[(cell_index / u64::BITS) as usize] >> (cell_index % u64::BITS) & 1 == 1
}

/// Clears the bit, and returns whether it was set.
#[inline]
fn take_bit(bits: &mut [u64], cell_index: CellIndex) -> bool {
    let was_set = is_bit_set(bits, cell_index);
    bits[(cell_index / u64::BITS) as usize] &= !(1 << (cell_index % u64::BITS));
    was_set
}

pub(super) fn get_door_lock(tile: &Tile) -> Option<Key> {
    if let Block::Door { lock, .. } = tile.block { lock } else { None }
}
