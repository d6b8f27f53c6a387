//! Translates the line actions and sector types of Hexen-format and ZDoom maps to their nearest equivalents in
//! Doom. Speeds and delays become Doom's defaults.

use std::collections::{BTreeSet, HashMap};

use crate::doom::{Map, Name, Thing};

/// What these formats store in addition to Doom's fields.
#[derive(Default)]
pub(super) struct Extensions {
    /// The ID of each thing; 0 for none.
    pub thing_ids: Vec<u16>,
    /// The action of each linedef.
    pub actions: Vec<Action>,
}

pub(super) struct Action {
    pub special: u16,
    pub arguments: [u16; 5],
    /// Whether the player triggers it by crossing the line.
    pub is_crossed: bool,
    /// Whether the player triggers it by using, pushing or shooting the line.
    pub is_used: bool,
    pub is_repeatable: bool,
}

const TELEPORT: u16 = 70;

impl Action {
    /// Replaces a variant of a door or teleport with the basic action.
    fn to_basic_action(&self) -> Self {
        let (special, arguments) = match (self.special, self.arguments) {
            // Teleport_NoFog, Teleport_NoStop
            (71, [thing_id, _, tag, ..]) | (154, [thing_id, tag, ..]) => (TELEPORT, [thing_id, tag, 0, 0, 0]),
            // Generic_Door. In `kind`, 0 is raise, 1 is open, and bit 7 selects the sector behind the line.
            (202, [tag, speed, kind, delay, lock]) => {
                let tag = if kind & 0x80 == 0 { tag } else { 0 };
                match kind & 3 {
                    0 => (13, [tag, speed, delay.max(1), lock, 0]),
                    1 => (13, [tag, speed, 0, lock, 0]),
                    2 => (249, [tag, speed, delay, 0, 0]),
                    _ => (10, [tag, speed, 0, 0, 0]),
                }
            }
            unchanged => unchanged,
        };
        match (special, arguments) {
            // Door_LockedRaise opens without a key if its lock is not one of Doom's.
            (13, [_, _, delay, lock, _]) if find_key_index(lock).is_none() => {
                Self { special: if delay == 0 { 11 } else { 12 }, arguments, ..*self }
            }
            _ => Self { special, arguments, ..*self },
        }
    }
}

/// Returns 0 for red, 1 for blue and 2 for yellow. ZDoom numbers the cards and then the skulls from 1, and sets
/// bit 7 if either opens the lock.
fn find_key_index(lock: u16) -> Option<usize> {
    usize::from(lock & !0x80).checked_sub(1).filter(|&index| index < 6).map(|index| index % 3)
}

/// Needs the BSP of `map`. Returns the action numbers that have no equivalent.
pub(super) fn translate_specials(map: &mut Map, extensions: &Extensions) -> BTreeSet<u16> {
    for sector in &mut map.sectors {
        // ZDoom adds 64 to Doom's sector types, and has flags in the high byte.
        sector.special =
            (sector.special & 0xff).checked_sub(64).filter(|&special| special <= 17).unwrap_or(0);
        for flat in [&mut sector.floor_flat, &mut sector.ceiling_flat] {
            if *flat == Name::new("F_SKY") {
                *flat = Name::SKY_FLAT;
            }
        }
    }
    let destination_tags = tag_teleport_destinations(map, &extensions.thing_ids);
    let mut unsupported = BTreeSet::new();
    for (linedef, original) in map.linedefs.iter_mut().zip(&extensions.actions) {
        let action = &original.to_basic_action();
        let tag = match (action.special, action.arguments) {
            (TELEPORT, [thing_id, 0, ..]) => destination_tags.get(&thing_id).copied().unwrap_or(0),
            (TELEPORT, [_, tag, ..]) | (_, [tag, ..]) => tag,
        };
        match find_line_type(action, tag) {
            Some(line_type) => (linedef.special, linedef.tag) = (line_type, tag),
            None => _ = unsupported.insert(original.special),
        }
    }
    unsupported
}

/// Doom finds a destination by its sector's tag. Returns that tag by thing ID, and assigns one if it is 0.
fn tag_teleport_destinations(map: &mut Map, thing_ids: &[u16]) -> HashMap<u16, u16> {
    let mut last_tag = map.sectors.iter().map(|sector| sector.tag).max().unwrap_or(0);
    let mut tags = HashMap::new();
    for (index, &id) in thing_ids.iter().enumerate() {
        if map.things[index].type_number == Thing::TELEPORT_DESTINATION {
            let sector_index = map.find_sector(map.things[index].position);
            let sector = &mut map.sectors[sector_index];
            if sector.tag == 0 {
                last_tag = last_tag.saturating_add(1);
                sector.tag = last_tag;
            }
            tags.insert(id, sector.tag);
        }
    }
    tags
}

/// Returns 0 for an action that the player cannot trigger.
fn find_line_type(action: &Action, tag: u16) -> Option<u16> {
    let [_, _, delay, lock, _] = action.arguments;
    let select_by_lock = |line_types: [u16; 3]| Some(line_types[find_key_index(lock)?]);
    // The types that are triggered by crossing once and repeatedly, then by using once and repeatedly.
    let line_types = match (action.special, tag) {
        (0, _) => return Some(0),
        (100, _) => return Some(48),       // Scroll_Texture_Left
        (74 | 243, _) => [52, 52, 11, 11], // Teleport_NewMap, Exit_Normal
        (244, _) => [124, 124, 51, 51],    // Exit_Secret
        (11, 0) => [31; 4],                // Door_Open; tag 0 is the sector behind the line
        (12, 0) => [1; 4],                 // Door_Raise
        (13, 0) if delay == 0 => [select_by_lock([33, 32, 34])?; 4], // Door_LockedRaise
        (13, 0) => [select_by_lock([28, 26, 27])?; 4],
        (_, 0) => return None,
        (10, _) => [3, 75, 50, 42], // Door_Close
        (11, _) => [2, 86, 103, 61],
        (12, _) => [4, 90, 29, 63],
        (13, _) => [select_by_lock([134, 99, 136])?; 4],
        (21, _) => [38, 82, 23, 60],                       // Floor_LowerToLowest
        (25, _) => [119, 128, 18, 69],                     // Floor_RaiseToNearest
        (238, _) => [5, 91, 101, 64],                      // Floor_RaiseToLowestCeiling
        (217, _) => [8, 8, 7, 7],                          // Stairs_BuildUpDoom
        (249, _) if action.is_crossed => [16, 76, 16, 76], // Door_CloseWaitOpen
        (242, _) => [19, 83, 102, 45],                     // Floor_LowerToHighest
        (62 | 206, _) => [10, 88, 21, 62],                 // Plat_DownWaitUpStay, Plat_DownWaitUpStayLip
        (TELEPORT, _) if action.is_crossed => return Some(if action.is_repeatable { 97 } else { 39 }),
        _ => return None,
    };
    let line_type = line_types[2 * usize::from(action.is_used) + usize::from(action.is_repeatable)];
    Some(if action.is_used || action.is_crossed { line_type } else { 0 })
}
