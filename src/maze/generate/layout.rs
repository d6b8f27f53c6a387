//! The tile preset of each cell of a generated maze, before decoration.

use fastrand::Rng;
use glam::IVec2;

use super::spanning_tree::SpanningTree;
use super::{Array2d, GeneratorOptions};
use crate::maze::{Axis, CellRect, KEYS, Key, Pose, SIDE_OFFSETS, TilePreset};

/// The probability that a wall between corridors becomes a grate.
const GRATE_PROBABILITY: f32 = 0.04;
/// The door probability in a corridor, relative to that at a room entrance.
const CORRIDOR_DOOR_FACTOR: f32 = 0.03;

pub(super) struct Layout {
    pub cells: Array2d<TilePreset>,
    pub rooms: Vec<CellRect>,
    pub start: Pose,
}

fn node_to_cell(node: IVec2) -> IVec2 {
    2 * node + 1
}

/// Returns the cell between two adjacent nodes, and the axis of a panel that separates them.
fn locate_edge(first_node: IVec2, second_node: IVec2) -> (IVec2, Axis) {
    (first_node + second_node + 1, if first_node.x == second_node.x { Axis::X } else { Axis::Y })
}

impl Layout {
    pub(crate) fn from_tree(tree: SpanningTree, options: &GeneratorOptions, rng: &mut Rng) -> Self {
        let mut cells = Array2d::new(node_to_cell(tree.size()), TilePreset::Wall);
        cells[node_to_cell(tree.root())] = TilePreset::Floor;
        for (node, parent) in tree.edges() {
            (cells[node_to_cell(node)], cells[locate_edge(node, parent).0]) =
                (TilePreset::Floor, TilePreset::Floor);
        }
        let to_cell_rect =
            |room: &CellRect| CellRect { min: node_to_cell(room.min), max: node_to_cell(room.max) };
        let rooms: Vec<CellRect> = tree.rooms.iter().map(to_cell_rect).collect();
        rooms.iter().flat_map(|room| room.cells()).for_each(|room_cell| cells[room_cell] = TilePreset::Floor);

        let path = find_longest_path(&tree);
        cells[node_to_cell(path[path.len() - 1])] = TilePreset::Exit;
        let zones = add_locked_doors(&mut cells, &tree, &path, options.key_count);
        populate_edges(&mut cells, &tree, &zones, options, rng);
        let side = SIDE_OFFSETS.iter().position(|&side| path[0] + side == path[1]).unwrap_or_default();
        Self {
            cells,
            rooms,
            start: Pose::at_eye_height(node_to_cell(path[0]).as_vec2() + 0.5, side as f32 * 90.0),
        }
    }
}

/// Returns the nodes from the root to the deepest node.
fn find_longest_path(tree: &SpanningTree) -> Vec<IVec2> {
    let mut depths = Array2d::new(tree.size(), 0_u32);
    let mut deepest = tree.root();
    for (node, parent) in tree.edges() {
        depths[node] = depths[parent] + 1;
        if depths[node] > depths[deepest] {
            deepest = node;
        }
    }
    let ancestors = std::iter::successors(Some(deepest), |&node| Some(tree.parent(node)));
    let mut path: Vec<IVec2> = ancestors.take(depths[deepest] as usize + 1).collect();
    path.reverse();
    path
}

/// Spaces locked doors evenly along `path`, and puts each key at the node of its zone farthest from `path`.
/// Returns the zone of each node: the number of locked doors between it and the root.
fn add_locked_doors(
    cells: &mut Array2d<TilePreset>,
    tree: &SpanningTree,
    path: &[IVec2],
    key_count: usize,
) -> Array2d<u8> {
    let key_count = key_count.min(KEYS.len());
    // A door needs a wall on each side, and a preceding node other than the start for its key.
    let doorways: Vec<&[IVec2]> =
        path[1..].windows(2).filter(|pair| !pair.iter().all(|&node| tree.is_in_room(node))).collect();
    let key_count = key_count.min(doorways.len());
    let mut zones = Array2d::new(tree.size(), 0);
    let mut key_locations: Vec<(Key, IVec2)> = Vec::new();
    for (key_index, key) in KEYS.into_iter().take(key_count).enumerate() {
        let pair = doorways[(key_index + 1) * doorways.len() / (key_count + 1)];
        let (doorway, axis) = locate_edge(pair[0], pair[1]);
        cells[doorway] = TilePreset::Door(axis, Some(key));
        zones[pair[1]] = 1;
        key_locations.push((key, pair[0]));
    }
    let mut path_distances = Array2d::new(tree.size(), u32::MAX);
    path.iter().for_each(|&node| path_distances[node] = 0);
    for (node, parent) in tree.edges() {
        zones[node] += zones[parent];
        path_distances[node] = path_distances[node].min(path_distances[parent] + 1);
        match key_locations.get_mut(usize::from(zones[node])) {
            Some((_, key_node)) if path_distances[node] > path_distances[*key_node] => *key_node = node,
            _ => {}
        }
    }
    key_locations.into_iter().for_each(|(key, node)| cells[node_to_cell(node)] = TilePreset::Key(key));
    zones
}

/// Adds loops, grates and unlocked doors between adjacent nodes.
fn populate_edges(
    cells: &mut Array2d<TilePreset>,
    tree: &SpanningTree,
    zones: &Array2d<u8>,
    options: &GeneratorOptions,
    rng: &mut Rng,
) {
    for node in CellRect::from_size(tree.size()).cells() {
        for neighbor in [node + IVec2::X, node + IVec2::Y] {
            let Some(zone) = zones.get(neighbor) else { continue };
            let (edge_cell, axis) = locate_edge(node, neighbor);
            let preset = &mut cells[edge_cell];
            if *preset == TilePreset::Wall && zone == zones[node] && rng.f32() < options.loop_fraction {
                *preset = TilePreset::Floor;
            }
            let door_probability = match (tree.is_in_room(node), tree.is_in_room(neighbor)) {
                (true, true) => continue,
                (false, false) => CORRIDOR_DOOR_FACTOR * options.door_fraction,
                _ => options.door_fraction,
            };
            *preset = match (*preset, rng.f32()) {
                (TilePreset::Floor, random_value) if random_value < door_probability => {
                    TilePreset::Door(axis, None)
                }
                (TilePreset::Wall, random_value) if random_value < GRATE_PROBABILITY => {
                    TilePreset::Grate(axis)
                }
                (preset, _) => preset,
            };
        }
    }
}
