//! Visibility and distance queries among a map's walls, for the placement of lamps.

use std::collections::HashMap;

use glam::{DVec2, DVec3, IVec2};

use crate::doom::{Linedef, Map, Side};

const CELL_SIZE: f64 = 128.0;

/// Items by the cells of an unbounded square grid.
pub(super) struct SpatialHash<Item> {
    cells: HashMap<IVec2, Vec<Item>>,
}

fn find_cell(point: DVec2) -> IVec2 {
    (point / CELL_SIZE).floor().as_ivec2()
}

impl<Item> SpatialHash<Item> {
    pub(super) fn new() -> Self {
        Self { cells: HashMap::new() }
    }

    pub(super) fn insert_item(&mut self, point: DVec2, item: Item) {
        self.cells.entry(find_cell(point)).or_default().push(item);
    }

    /// The items of the cells that overlap the box from `min` to `max`.
    pub(super) fn find_items(&self, min: DVec2, max: DVec2) -> impl Iterator<Item = &Item> {
        let (first, last) = (find_cell(min), find_cell(max));
        let cells = (first.y..=last.y).flat_map(move |y| (first.x..=last.x).map(move |x| IVec2::new(x, y)));
        cells.filter_map(|cell| self.cells.get(&cell)).flatten()
    }
}

#[derive(Clone, Copy)]
struct Barrier {
    endpoints: [DVec2; 2],
    /// The lowest and the highest z at which the line is open.
    opening: [f64; 2],
}

impl Barrier {
    fn new(map: &Map, linedef: &Linedef) -> Self {
        let opening =
            match [Side::Front, Side::Back].map(|side| Some(&map.sectors[map.get_sector(linedef, side)?])) {
                [Some(front), Some(back)] => {
                    [front.floor_height.max(back.floor_height), front.ceiling_height.min(back.ceiling_height)]
                }
                _ => [0.0; 2],
            };
        Self { endpoints: map.get_endpoints(linedef), opening }
    }

    fn is_closed_at(&self, z: f64) -> bool {
        z <= self.opening[0] || z >= self.opening[1]
    }
}

/// The linedefs, with the openings that they have initially.
pub(super) struct LineGrid(SpatialHash<Barrier>);

impl LineGrid {
    /// A line is stored at points that are at most this far apart, so a query extends by half of it.
    const STEP: f64 = CELL_SIZE / 2.0;
    /// Bounds the memory for a map of very long lines, which are then found only in part.
    const MAX_STEP_COUNT: f64 = 64.0;

    pub(super) fn new(map: &Map) -> Self {
        let mut barriers = SpatialHash::new();
        for barrier in map.linedefs.iter().map(|linedef| Barrier::new(map, linedef)) {
            let [start, end] = barrier.endpoints;
            let count = (start.distance(end) / Self::STEP).ceil().min(Self::MAX_STEP_COUNT);
            for step in 0..count as u32 {
                barriers.insert_item(start.lerp(end, (f64::from(step) + 0.5) / count), barrier);
            }
        }
        Self(barriers)
    }

    fn find_barriers(&self, min: DVec2, max: DVec2) -> impl Iterator<Item = &Barrier> {
        /// More than any real map has near one point.
        const MAX_COUNT: usize = 1024;
        self.0.find_items(min - Self::STEP / 2.0, max + Self::STEP / 2.0).take(MAX_COUNT)
    }

    pub(super) fn is_visible(&self, from: DVec3, to: DVec3) -> bool {
        let (origin, direction) = (from.truncate(), (to - from).truncate());
        !self.find_barriers(origin.min(to.truncate()), origin.max(to.truncate())).any(|barrier| {
            let [start, end] = barrier.endpoints;
            let [t, u] = [end - start, direction]
                .map(|axis| (start - origin).perp_dot(axis) / direction.perp_dot(end - start));
            (0.0..=1.0).contains(&t) && (0.0..=1.0).contains(&u) && barrier.is_closed_at(from.lerp(to, t).z)
        })
    }

    /// The horizontal distance from `point` to the nearest wall, up to `max_distance`.
    pub(super) fn measure_clearance(&self, point: DVec3, max_distance: f64) -> f64 {
        let position = point.truncate();
        let barriers = self.find_barriers(position - max_distance, position + max_distance);
        let distances = barriers.filter(|barrier| barrier.is_closed_at(point.z)).map(|barrier| {
            let [start, end] = barrier.endpoints;
            let t = (position - start).dot(end - start) / start.distance_squared(end);
            position.distance(start.lerp(end, t.clamp(0.0, 1.0)))
        });
        distances.fold(max_distance, f64::min)
    }
}
