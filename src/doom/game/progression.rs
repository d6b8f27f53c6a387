//! Which sectors of a map move, how the map ends, and which map follows it.

use std::collections::BTreeSet;

use super::Game;
use super::specials::{
    Action, Activation, CLOSE_DOOR, CYCLE_DOOR, LOWER_FLOOR, Motion, OPEN_DOOR, RAISE_BY_TEXTURE, Special,
};
use crate::doom::{Map, Name, Sector, Side, TICS_PER_SECOND};

/// Thing types whose death has an effect on any map.
const COMMANDER_KEEN: u16 = 72;
const BOSS_BRAIN: u16 = 88;
/// Sector types.
const DOOR_CLOSING_AFTER_30_SECONDS: u16 = 10;
const DOOR_OPENING_AFTER_5_MINUTES: u16 = 14;

/// The way in which the player left a map.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// Leads to the next map.
    Normal,
    /// Leads to a secret map.
    Secret,
}

impl Exit {
    /// The map that this exit of `current` leads to in Doom. If `map_names` lacks that map, it is the next one in
    /// `map_names`, which is sorted. Returns `None` at the end of the game.
    pub fn find_next_map(self, current: Name, map_names: &[Name]) -> Option<Name> {
        let special_case = match (current.as_str(), self) {
            ("MAP30", _) => return None,
            ("MAP15", Self::Secret) => "MAP31".into(),
            ("MAP31", Self::Secret) => "MAP32".into(),
            ("MAP31" | "MAP32", _) => "MAP16".into(),
            ("E1M9", _) => "E1M4".into(),
            ("E2M9", _) => "E2M6".into(),
            ("E3M9", _) => "E3M7".into(),
            ("E4M9", _) => "E4M3".into(),
            (name, Self::Secret) if name.starts_with('E') => format!("{name:.3}9"),
            _ => String::new(),
        };
        let is_secret =
            |name: &Name| matches!(name.as_str().as_bytes(), [b'E', _, b'M', b'9'] | b"MAP31" | b"MAP32");
        let next_in_order = map_names.iter().find(|&name| *name > current && !is_secret(name));
        map_names.iter().find(|name| name.as_str() == special_case).or(next_in_order).copied()
    }
}

impl Game {
    /// Whether Doom ends this map when its boss dies. [`Game::defeat_boss`] stands in for the fight.
    pub fn has_boss_exit(&self) -> bool {
        matches!(self.map.name.as_str(), "E2M8" | "E3M8") || has_thing(&self.map, BOSS_BRAIN)
    }

    /// Ends the map if [`Game::has_boss_exit`].
    pub fn defeat_boss(&mut self) {
        if self.has_boss_exit() {
            self.finish_map(Exit::Normal);
        }
    }

    /// Returns whether the map was still unfinished.
    pub(super) fn finish_map(&mut self, exit: Exit) -> bool {
        let was_unfinished = self.exit.is_none();
        self.exit.get_or_insert(exit);
        was_unfinished
    }

    pub(super) fn start_initial_motions(&mut self) {
        for (sector, motion, delay_seconds) in list_initial_motions(&self.map) {
            self.start_motion(sector, motion).delay_tic_count = delay_seconds * TICS_PER_SECOND;
        }
    }
}

fn has_thing(map: &Map, type_number: u16) -> bool {
    map.things.iter().any(|thing| thing.type_number == type_number)
}

/// The timed doors, and the motions that follow the death of the last boss, since none is alive. Each has a sector
/// and a delay in seconds.
fn list_initial_motions(map: &Map) -> Vec<(usize, Motion, u32)> {
    let has_keen = has_thing(map, COMMANDER_KEEN);
    let find_motion =
        |(index, sector): (usize, &Sector)| match (map.name.as_str(), sector.tag, sector.special) {
            ("E1M8" | "E4M8" | "MAP07", 666, _) => Some((index, LOWER_FLOOR, 0)),
            ("MAP07", 667, _) => Some((index, RAISE_BY_TEXTURE, 0)),
            (name, 666, _) if name == "E4M6" || has_keen => Some((index, OPEN_DOOR, 0)),
            (.., DOOR_CLOSING_AFTER_30_SECONDS) => Some((index, CLOSE_DOOR, 30)),
            (.., DOOR_OPENING_AFTER_5_MINUTES) => Some((index, CYCLE_DOOR, 300)),
            _ => None,
        };
    map.sectors.iter().enumerate().filter_map(find_motion).collect()
}

/// Whether each sector is the target of a motion. The other steps of a staircase are found only when they move.
pub(in crate::doom) fn predict_movable_sectors(map: &Map) -> Vec<bool> {
    let (mut is_movable, mut tags) = (vec![false; map.sectors.len()], BTreeSet::new());
    for linedef in map.linedefs.iter().filter(|linedef| linedef.special != 0) {
        match Special::from_line_type(linedef.special).map(|special| (special.activation, special.action)) {
            Some((Activation::Door, _)) => {
                map.get_sector(linedef, Side::Back).into_iter().for_each(|sector| is_movable[sector] = true);
            }
            Some((_, Action::Move(_) | Action::BuildStairs(_) | Action::Donut)) => {
                _ = tags.insert(linedef.tag)
            }
            _ => {}
        }
    }
    for (is_movable, sector) in is_movable.iter_mut().zip(&map.sectors) {
        *is_movable |= sector.tag != 0 && tags.contains(&sector.tag);
    }
    list_initial_motions(map).into_iter().for_each(|(sector, ..)| is_movable[sector] = true);
    is_movable
}
