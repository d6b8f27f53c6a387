//! A random spanning tree over a grid of nodes. All nodes of a room are visited together.

use fastrand::Rng;
use glam::{I16Vec2, IVec2};

use super::Array2d;
use crate::maze::{CellRect, SIDE_OFFSETS};

/// The probability of continuing from a random frontier node instead of the newest. 0 gives few branches, and
/// 1 gives short corridors.
const BRANCH_PROBABILITY: f32 = 0.06;
/// In nodes.
const ROOM_SIZE_RANGE: std::ops::RangeInclusive<i32> = 2..=4;

#[derive(Clone, Copy, Default)]
struct Node {
    is_in_room: bool,
    is_visited: bool,
    /// The index into [`SIDE_OFFSETS`] of the step to the parent.
    parent_side: u8,
}

pub(super) struct SpanningTree {
    nodes: Array2d<Node>,
    /// All nodes in topological order, starting with the root.
    visit_order: Vec<I16Vec2>,
    /// No two rooms are adjacent.
    pub rooms: Vec<CellRect>,
}

impl SpanningTree {
    pub(crate) fn generate(size: IVec2, room_fraction: f32, rng: &mut Rng) -> Self {
        let mut tree =
            Self { nodes: Array2d::new(size, Node::default()), visit_order: Vec::new(), rooms: Vec::new() };
        tree.add_random_rooms(room_fraction, rng);
        let mut frontier = Vec::new();
        tree.visit_node(CellRect::from_size(size).corners()[rng.u8(..4) as usize], 0, &mut frontier, rng);
        while let Some(last_index) = frontier.len().checked_sub(1) {
            let (node, shuffle_seed) = (frontier[last_index].as_ivec2(), rng.u8(..));
            let is_unvisited = |side: &u8| {
                tree.nodes.get(node + get_side_offset(*side)).is_some_and(|neighbor| !neighbor.is_visited)
            };
            let Some(side) = shuffle_sides(shuffle_seed).into_iter().find(is_unvisited) else {
                frontier.pop();
                continue;
            };
            tree.visit_node(node + get_side_offset(side), (side + 2) % 4, &mut frontier, rng);
            if rng.f32() < BRANCH_PROBABILITY {
                frontier.swap(rng.u32(..=last_index as u32) as usize, last_index + 1);
            }
        }
        tree
    }

    pub(crate) fn size(&self) -> IVec2 {
        self.nodes.size
    }

    pub(crate) fn root(&self) -> IVec2 {
        self.visit_order[0].as_ivec2()
    }

    pub(crate) fn parent(&self, node: IVec2) -> IVec2 {
        node + get_side_offset(self.nodes[node].parent_side)
    }

    pub(crate) fn is_in_room(&self, node: IVec2) -> bool {
        self.nodes[node].is_in_room
    }

    /// Iterates over the (node, parent) pairs in topological order.
    pub(crate) fn edges(&self) -> impl Iterator<Item = (IVec2, IVec2)> {
        self.visit_order[1..].iter().map(|node| (node.as_ivec2(), self.parent(node.as_ivec2())))
    }

    fn add_random_rooms(&mut self, room_fraction: f32, rng: &mut Rng) {
        let (size, bounds) = (self.size(), CellRect::from_size(self.size()));
        let mut remaining_area = (room_fraction * size.element_product() as f32) as i32;
        let attempt_count = remaining_area;
        for _ in 0..attempt_count {
            let room_size = IVec2::new(rng.i32(ROOM_SIZE_RANGE), rng.i32(ROOM_SIZE_RANGE)).min(size / 2);
            let min = IVec2::new(rng.i32(0..=size.x - room_size.x), rng.i32(0..=size.y - room_size.y));
            let room = CellRect { min, max: min + room_size - 1 };
            let is_large_enough = room_size.min_element() >= *ROOM_SIZE_RANGE.start();
            if is_large_enough && room.inflate(1).intersect(bounds).cells().all(|node| !self.is_in_room(node))
            {
                room.cells().for_each(|node| self.nodes[node].is_in_room = true);
                self.rooms.push(room);
                remaining_area -= room_size.element_product();
            }
            if remaining_area <= 0 {
                break;
            }
        }
    }

    /// Adds `node` to the tree and to `frontier`, together with the other nodes of its room.
    fn visit_node(&mut self, node: IVec2, parent_side: u8, frontier: &mut Vec<I16Vec2>, rng: &mut Rng) {
        let first_index = self.visit_order.len();
        self.add_node(node, parent_side);
        let mut next_index = first_index;
        while let Some(room_node) =
            self.visit_order.get(next_index).map(|node| node.as_ivec2()).filter(|_| self.is_in_room(node))
        {
            for side in 0..4 {
                if self
                    .nodes
                    .get(room_node + get_side_offset(side))
                    .is_some_and(|neighbor| neighbor.is_in_room && !neighbor.is_visited)
                {
                    self.add_node(room_node + get_side_offset(side), (side + 2) % 4);
                }
            }
            next_index += 1;
        }
        let previous_length = frontier.len();
        frontier.extend(&self.visit_order[first_index..]);
        rng.shuffle(&mut frontier[previous_length..]);
    }

    fn add_node(&mut self, node: IVec2, parent_side: u8) {
        self.nodes[node] = Node { is_visited: true, parent_side, ..self.nodes[node] };
        self.visit_order.push(node.as_i16vec2());
    }
}

fn get_side_offset(side: u8) -> IVec2 {
    SIDE_OFFSETS[usize::from(side)]
}

/// Returns the permutation of the four sides that `shuffle_seed` selects.
fn shuffle_sides(shuffle_seed: u8) -> [u8; 4] {
    let mut sides = [0, 1, 2, 3];
    sides.swap(0, usize::from(shuffle_seed % 4));
    sides.swap(1, 1 + usize::from(shuffle_seed / 4 % 3));
    sides.swap(2, 2 + usize::from(shuffle_seed / 12 % 2));
    sides
}
