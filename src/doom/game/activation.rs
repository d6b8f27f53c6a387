//! How the player activates lines: by crossing, using and shooting them.

use glam::DVec2;

use super::collision::{Opening, find_side, intersect_segment};
use super::specials::{Action, Activation, Plane};
use super::{Event, Exit, Game, Player};
use crate::doom::{Side, Thing};
use crate::maze::Key;

const USE_RANGE: f64 = 64.0;
const GUN_RANGE: f64 = 2048.0;
/// The time for which a repeatable switch stays pressed.
const BUTTON_TIC_COUNT: u32 = 35;
const TELEPORT_FREEZE_TIC_COUNT: u32 = 18;
/// The thing type of a barrel, which a map may expect the player to shoot.
const BARREL: u16 = 2035;

/// What [`Game::use_target`] would act on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// The index of a linedef that opens the sector behind it.
    Door(usize),
    /// The index of any other usable linedef.
    Switch(usize),
    /// The index of a thing.
    Barrel(usize),
}

impl Game {
    /// The key that the linedef `index` still requires.
    pub fn get_lock(&self, index: usize) -> Option<Key> {
        self.specials[index]?.lock
    }

    /// Whether the linedef `index` is an exit that is not secret.
    pub fn is_exit(&self, index: usize) -> bool {
        self.specials[index]
            .is_some_and(|special| matches!(special.action, Action::Exit { is_secret: false }))
    }

    /// The door, switch or barrel that the player faces. A switch that Doom's player shoots is usable from afar.
    pub fn find_target(&self) -> Option<Target> {
        if self.player.is_flying || self.exit.is_some() {
            return None;
        }
        let (origin, direction) = (self.player.position.truncate(), self.player.forward());
        let mut hits: Vec<(f64, usize)> = (self.map.linedefs.iter().enumerate())
            .filter_map(|(index, linedef)| {
                Some((intersect_segment(self.map.get_endpoints(linedef), origin, direction)?, index))
            })
            .filter(|(distance, _)| *distance <= GUN_RANGE)
            .collect();
        hits.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (distance, index) in hits {
            let linedef = &self.map.linedefs[index];
            let is_usable =
                distance <= USE_RANGE && find_side(self.map.get_endpoints(linedef), origin) == Side::Front;
            match self.specials[index].map(|special| special.activation) {
                Some(Activation::Door) if is_usable => return Some(Target::Door(index)),
                Some(Activation::Switch) if is_usable => return Some(Target::Switch(index)),
                Some(Activation::Gun) => return self.find_barrel(distance).or(Some(Target::Switch(index))),
                _ if self.is_closed(index) => return self.find_barrel(distance),
                _ => {}
            }
        }
        self.find_barrel(USE_RANGE)
    }

    /// Whether the linedef `index` has no opening.
    pub fn is_closed(&self, index: usize) -> bool {
        let linedef = &self.map.linedefs[index];
        Opening::from_linedef(&self.map, &self.state, linedef).is_none_or(|opening| opening.height() <= 0.0)
    }

    fn find_barrel(&self, max_distance: f64) -> Option<Target> {
        let (origin, forward) = (self.player.position.truncate(), self.player.forward());
        let barrel = self.things.iter().find(|thing| {
            let offset = self.map.things[thing.index].position - origin;
            thing.thing_type.number == BARREL
                && (0.0..=max_distance.min(USE_RANGE)).contains(&forward.dot(offset))
                && forward.perp_dot(offset).abs() <= 2.0 * thing.thing_type.radius
        });
        barrel.map(|thing| Target::Barrel(thing.index))
    }

    /// Activates or removes the result of [`Game::find_target`].
    pub fn use_target(&mut self) {
        match self.find_target() {
            Some(Target::Door(linedef) | Target::Switch(linedef)) => self.activate_line(linedef),
            Some(Target::Barrel(index)) => self.remove_things(|thing| thing.index == index),
            None => {}
        }
    }

    /// Activates the line `index` if the move from `origin` has crossed it.
    pub(super) fn cross_line(&mut self, index: usize, [origin, destination]: [DVec2; 2]) {
        let Some(special) = self.specials[index] else { return };
        let endpoints = self.map.get_endpoints(&self.map.linedefs[index]);
        let side = find_side(endpoints, origin);
        // A teleport works only from its front, so that the player can leave the destination.
        let is_enabled = side == Side::Front || !matches!(special.action, Action::Teleport);
        if special.activation == Activation::Walk && is_enabled && side != find_side(endpoints, destination) {
            self.activate_line(index);
        }
    }

    fn activate_line(&mut self, index: usize) {
        let Some(special) = self.specials[index] else { return };
        if let Some(key) = special.lock.filter(|&key| !self.has_key(key)) {
            return self.events.push(Event::KeyRequired(key));
        }
        let linedef = self.map.linedefs[index].clone();
        let sectors = match special.activation {
            Activation::Door => Vec::from_iter(self.map.get_sector(&linedef, Side::Back)),
            _ => self.find_tagged_sectors(linedef.tag),
        };
        let has_effect = match special.action {
            Action::Exit { is_secret } => {
                self.finish_map(if is_secret { Exit::Secret } else { Exit::Normal })
            }
            Action::Teleport => self.teleport_player(&sectors),
            _ if special.activation == Activation::Door
                && special.is_repeatable
                && self.toggle_door(&sectors) =>
            {
                true
            }
            action => {
                let trigger_sector = self.map.sidedefs[linedef.front].sector;
                sectors
                    .into_iter()
                    .filter(|&sector| self.apply_action(action, sector, trigger_sector))
                    .count()
                    > 0
            }
        };
        if has_effect && !special.is_repeatable {
            self.specials[index] = None;
        }
        if has_effect && matches!(special.activation, Activation::Switch | Activation::Gun) {
            self.state.switched_linedefs.insert(index);
            if special.is_repeatable {
                self.button_release_tics.insert(index, self.state.tic + BUTTON_TIC_COUNT);
            }
        }
    }

    /// Returns whether the door in `sectors` was already moving.
    fn toggle_door(&mut self, sectors: &[usize]) -> bool {
        let mover = sectors.first().and_then(|sector| self.movers.get_mut(sector));
        mover.filter(|mover| mover.plane == Plane::Ceiling).map(|mover| mover.toggle_door()).is_some()
    }

    /// Returns whether one of `sectors` has a destination.
    fn teleport_player(&mut self, sectors: &[usize]) -> bool {
        let destination = sectors.iter().find_map(|&sector| {
            self.map.things.iter().find(|thing| {
                thing.type_number == Thing::TELEPORT_DESTINATION
                    && self.map.find_sector(thing.position) == sector
            })
        });
        let Some(&Thing { position, angle, .. }) = destination else { return false };
        let opening = self.find_neighborhood(&self.map, position, 0.0).find_opening(&self.state, position);
        if !opening.has_clearance(self.opening) {
            return false;
        }
        self.player = Player::new_standing(position.extend(opening.floor), angle);
        (self.player.frozen_tic_count, self.opening) = (TELEPORT_FREEZE_TIC_COUNT, opening);
        self.previous_eye = self.player.eye();
        true
    }
}
