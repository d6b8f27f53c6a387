//! Everything about a map that changes in play.

use std::collections::BTreeSet;

use super::{Map, Name};

/// The mutable part of a [`Map`]. Animated textures, scrolling walls and blinking lights depend only on `tic`.
#[derive(Clone, Debug, PartialEq)]
pub struct MapState {
    /// The time since the map was entered.
    pub tic: u32,
    /// Parallel to [`Map::sectors`].
    pub sectors: Vec<SectorState>,
    /// The indices of the linedefs whose front side shows the other state of its switch texture.
    pub switched_linedefs: BTreeSet<usize>,
    /// The indices of the things that were picked up.
    pub removed_things: BTreeSet<usize>,
}

/// The current values of the fields of a [`Sector`](super::Sector).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SectorState {
    /// The z of the floor.
    pub floor_height: f64,
    /// The z of the ceiling.
    pub ceiling_height: f64,
    /// The floor flat of any of the map's sectors.
    pub floor_flat: Name,
    /// The level before blinking.
    pub light_level: u8,
    /// The sector type that selects how the light blinks.
    pub special: u16,
}

impl MapState {
    /// Creates the state in which `map` is entered.
    pub fn new(map: &Map) -> Self {
        let sectors = map.sectors.iter().map(|sector| SectorState {
            floor_height: sector.floor_height,
            ceiling_height: sector.ceiling_height,
            floor_flat: sector.floor_flat,
            light_level: sector.light_level,
            special: sector.special,
        });
        Self {
            tic: 0,
            sectors: sectors.collect(),
            switched_linedefs: BTreeSet::new(),
            removed_things: BTreeSet::new(),
        }
    }
}
