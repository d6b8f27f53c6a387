//! The player's movement through the map, and what it touches.

use glam::DVec2;

use super::collision::{Neighborhood, PLAYER_HEIGHT};
use super::{ActiveThing, Event, Exit, Game, Player, SECRET_SECTOR_TYPE};
use crate::doom::{Map, MapState, Viewpoint};
use crate::first_person::PlayerInput;

/// A longer move is divided, so that the player still overlaps each line just after crossing it.
const MAX_MOVE_LENGTH: f64 = 8.0;
/// The spacing and the extent of the grid of positions that a landing tries.
const LANDING_SPACING: f64 = 16.0;
const LANDING_STEP_COUNT: i32 = 16;
const EXIT_SECTOR_TYPE: u16 = 11;

impl Game {
    /// Moves the player to `viewpoint`, in flight.
    pub fn start_flying(&mut self, viewpoint: Viewpoint) {
        (self.player, self.previous_eye) = (Player::new_flying(viewpoint), viewpoint.eye);
    }

    /// Drops the player at the nearest free position. Returns false, and has no effect, if none is near.
    pub fn stop_flying(&mut self) -> bool {
        let center = self.player.position.truncate();
        let nearby =
            self.find_neighborhood(&self.map, center, LANDING_SPACING * f64::from(LANDING_STEP_COUNT));
        let steps =
            || (-LANDING_STEP_COUNT..=LANDING_STEP_COUNT).map(|step| f64::from(step) * LANDING_SPACING);
        let mut offsets: Vec<_> = steps().flat_map(|x| steps().map(move |y| DVec2::new(x, y))).collect();
        offsets.sort_by_key(|offset| offset.length_squared() as u32);
        let mut positions = offsets.into_iter().map(|offset| center + offset);
        let Some(position) = positions.find(|&position| nearby.is_free(&self.state, position)) else {
            return false;
        };
        self.opening = nearby.find_opening(&self.state, position);
        self.player.position = position.extend(self.opening.clamp_feet(self.player.position.z));
        (self.player.is_flying, self.player.velocity) = Default::default();
        self.previous_eye = self.player.eye();
        true
    }

    pub(super) fn find_neighborhood<'a>(
        &self,
        map: &'a Map,
        center: DVec2,
        max_distance: f64,
    ) -> Neighborhood<'a> {
        let solid_things = self.things.iter().filter(|thing| thing.thing_type.is_solid);
        Neighborhood::new(map, solid_things.map(|thing| thing.collider), center, max_distance)
    }

    /// No plane moves into a walking player, and a floor carries the player who stands on it.
    pub(super) fn move_planes(&mut self, nearby: &Neighborhood) {
        let (Player { position, is_flying, .. }, opening) = (self.player, self.opening);
        let find_opening = |state: &MapState| nearby.find_opening(state, position.truncate());
        self.previous_heights.clear();
        self.movers.retain(|&sector, mover| {
            self.previous_heights.push((sector, mover.plane, mover.plane.get_height(&self.state, sector)));
            let is_blocked = |state: &MapState| !is_flying && !find_opening(state).has_clearance(opening);
            mover.advance_plane(&mut self.state, sector, is_blocked)
        });
        self.opening = find_opening(&self.state);
        if !is_flying {
            let is_standing = position.z <= opening.floor;
            let z = self.opening.clamp_feet(position.z);
            self.player.position.z = if is_standing { self.opening.floor } else { z };
        }
    }

    pub(super) fn move_player(&mut self, input: &PlayerInput, nearby: &Neighborhood) {
        self.player.update_velocity(input, self.opening);
        let move_count = (self.player.velocity.truncate().length() / MAX_MOVE_LENGTH).ceil();
        for _ in 0..move_count as u32 {
            let (origin, mut velocity) = (self.player.position, self.player.velocity.truncate());
            let position = nearby.move_and_slide(&self.state, origin, velocity / move_count, &mut velocity);
            self.player.position = position.extend(origin.z);
            self.player.velocity = velocity.extend(self.player.velocity.z);
            self.opening = nearby.find_opening(&self.state, position);
            self.player.climb_to(self.opening.floor);
            for linedef in nearby.find_touched_lines(position) {
                self.cross_line(linedef, [origin.truncate(), position]);
            }
            if self.player.position.truncate() != position {
                // After a teleport, `nearby` is elsewhere.
                return;
            }
        }
        self.player.apply_gravity(self.opening);
    }

    pub(super) fn remove_things(&mut self, is_removed: impl Fn(&ActiveThing) -> bool) {
        for thing in self.things.extract_if(.., |thing| is_removed(thing)) {
            self.state.removed_things.insert(thing.index);
            if let Some(key) = thing.thing_type.key {
                self.keys = self.keys.with(key);
                self.events.push(Event::KeyCollected(key));
            }
        }
    }

    pub(super) fn collect_pickups(&mut self) {
        let feet = self.player.position;
        let is_in_reach = |thing: &&ActiveThing| {
            let sector = self.map.find_sector(self.map.things[thing.index].position);
            (-8.0..=PLAYER_HEIGHT).contains(&(self.state.sectors[sector].floor_height - feet.z))
        };
        let pickups = self.things.iter().filter(|thing| thing.thing_type.is_pickup);
        let touched = pickups.filter(|thing| thing.collider.contains(feet.truncate())).filter(is_in_reach);
        let indices: Vec<usize> = touched.map(|thing| thing.index).collect();
        self.remove_things(|thing| indices.contains(&thing.index));
    }

    /// Applies the type of the sector on whose floor the player stands.
    pub(super) fn visit_sector(&mut self) {
        let sector = self.map.find_sector(self.player.position.truncate());
        match self.map.sectors[sector].special {
            _ if self.player.position.z > self.state.sectors[sector].floor_height => {}
            SECRET_SECTOR_TYPE if self.found_secrets.insert(sector) => self.events.push(Event::SecretFound),
            EXIT_SECTOR_TYPE => _ = self.finish_map(Exit::Normal),
            _ => {}
        }
    }
}
