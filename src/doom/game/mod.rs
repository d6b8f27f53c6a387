//! The rules of play, without enemies or weapons.

mod activation;
mod collision;
mod movement;
mod mover;
mod player;
mod progression;
mod sector_actions;
mod specials;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use glam::{DVec2, DVec3, FloatExt, Vec2};

use super::{Map, MapState, Side, ThingType, Viewpoint};
use crate::first_person::PlayerInput;
use crate::maze::{Key, KeySet};
pub use activation::Target;
use collision::{Collider, Neighborhood, Opening, compute_bounds_distance};
use mover::Mover;
pub use player::Player;
pub use progression::Exit;
pub(super) use progression::predict_movable_sectors;
use specials::{Plane, Special};

/// A player within this distance of a perpetual lift or crusher may be waiting for it.
const WAITING_DISTANCE: f64 = 256.0;
/// Exceeds the distance that the player can run in one tic.
const MAX_DISTANCE_PER_TIC: f64 = 32.0;
const SECRET_SECTOR_TYPE: u16 = 9;

/// A game event to report to the player.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// The player picked up a key.
    KeyCollected(Key),
    /// The player used a line without its key.
    KeyRequired(Key),
    /// The player entered a secret sector for the first time.
    SecretFound,
}

/// A solid thing or a pickup that is still in the map.
#[derive(Clone, Copy, Debug)]
struct ActiveThing {
    /// An index into [`Map::things`].
    index: usize,
    thing_type: &'static ThingType,
    collider: Collider,
}

/// One playthrough of a map. Equal inputs give equal results.
#[derive(Clone, Debug)]
pub struct Game {
    map: Arc<Map>,
    state: MapState,
    player: Player,
    /// The free space at the position of a walking player.
    opening: Opening,
    keys: KeySet,
    things: Vec<ActiveThing>,
    /// For each linedef, what it can still do.
    specials: Vec<Option<Special>>,
    /// For each sector, the indices of its two-sided linedefs and of the sectors behind them.
    portals: Vec<Vec<(usize, usize)>>,
    /// Keyed by sector, which has at most one.
    movers: BTreeMap<usize, Mover>,
    /// For each pressed repeatable switch, keyed by linedef, the tic at which it is released.
    button_release_tics: BTreeMap<usize, u32>,
    found_secrets: BTreeSet<usize>,
    exit: Option<Exit>,
    events: Vec<Event>,
    /// The eye, and the height of each moved plane, before the last tic.
    previous_eye: DVec3,
    previous_heights: Vec<(usize, Plane, f64)>,
}

impl Game {
    /// Starts at the player's start of `map`, at tic 0.
    pub fn new(map: Arc<Map>) -> Self {
        // An obstacle whose sprite the WAD lacks would be invisible.
        let has_sprite =
            |thing_type: &ThingType| map.graphics.sprites.contains_key(&thing_type.get_frame(0).name);
        let things = map
            .visible_things()
            .filter(|(.., thing_type)| thing_type.is_pickup || thing_type.is_solid && has_sprite(thing_type));
        let things = things.map(|(index, thing, thing_type)| ActiveThing {
            index,
            thing_type,
            collider: Collider::from_box(thing.position, DVec2::splat(thing_type.radius)),
        });
        let (state, (position, heading)) = (MapState::new(&map), map.player_start());
        let opening =
            Neighborhood::new(&map, std::iter::empty(), position, 0.0).find_opening(&state, position);
        let player = Player::new_standing(position.extend(opening.floor), heading);
        let mut game = Self {
            state,
            player,
            opening,
            keys: KeySet::NONE,
            things: things.collect(),
            specials: map.linedefs.iter().map(|linedef| Special::from_line_type(linedef.special)).collect(),
            portals: collect_portals(&map),
            movers: BTreeMap::new(),
            button_release_tics: BTreeMap::new(),
            found_secrets: BTreeSet::new(),
            exit: None,
            events: Vec::new(),
            previous_eye: player.eye(),
            previous_heights: Vec::new(),
            map,
        };
        game.start_initial_motions();
        game
    }

    /// The map as it was before the first tic.
    pub fn map(&self) -> &Arc<Map> {
        &self.map
    }

    /// All that has changed in the map.
    pub fn state(&self) -> &MapState {
        &self.state
    }

    /// The player after the last tic.
    pub fn player(&self) -> &Player {
        &self.player
    }

    /// Whether the player has collected `key`.
    pub fn has_key(&self, key: Key) -> bool {
        self.keys.contains(key)
    }

    /// `None` until the map is finished. A finished game ignores further tics.
    pub fn exit(&self) -> Option<Exit> {
        self.exit
    }

    /// The number of secret sectors that the player has entered, and of all secret sectors.
    pub fn count_secrets(&self) -> [usize; 2] {
        [
            self.found_secrets.len(),
            self.map.sectors.iter().filter(|sector| sector.special == SECRET_SECTOR_TYPE).count(),
        ]
    }

    /// Whether the player or a sector has a motion to complete. A perpetual lift or crusher counts only near a
    /// walking player.
    pub fn is_moving(&self) -> bool {
        let Player { position, is_flying, .. } = self.player;
        let is_player_moving = self.player.is_moving()
            || self.previous_eye != self.player.eye()
            || !is_flying && position.z > self.opening.floor;
        let is_near = |&(linedef, _): &(usize, usize)| {
            let endpoints = self.map.get_endpoints(&self.map.linedefs[linedef]);
            !is_flying && compute_bounds_distance(endpoints, position.truncate()) <= WAITING_DISTANCE
        };
        let is_sector_moving = self.movers.iter().any(|(&sector, mover)| {
            !mover.is_suspended && (!mover.is_perpetual() || self.portals[sector].iter().any(is_near))
        });
        self.exit.is_none() && (is_player_moving || is_sector_moving || !self.button_release_tics.is_empty())
    }

    /// Returns the events since the last call.
    pub fn take_events(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.events)
    }

    /// Returns the state and the viewpoint at `fraction` (0 to 1) of the way through the last tic.
    pub fn interpolate_tic(&self, fraction: f64) -> (MapState, Viewpoint) {
        let mut state = self.state.clone();
        for &(sector, plane, height) in &self.previous_heights {
            plane.set_height(
                &mut state,
                sector,
                height.lerp(plane.get_height(&self.state, sector), fraction),
            );
        }
        let eye = self.previous_eye + (self.player.eye() - self.previous_eye) * fraction;
        (state, Viewpoint { eye, ..self.player.viewpoint() })
    }

    /// Turns right by `degrees.x`, and up by `degrees.y`.
    pub fn rotate_view(&mut self, degrees: Vec2) {
        self.player.rotate_view(degrees);
    }

    /// Removes the solid things, for a view that does not draw them.
    pub fn remove_obstacles(&mut self) {
        self.remove_things(|thing| thing.thing_type.is_solid);
    }

    /// Advances by one tic.
    pub fn run_tic(&mut self, input: &PlayerInput) {
        if self.exit.is_some() {
            return;
        }
        (self.state.tic, self.previous_eye) = (self.state.tic + 1, self.player.eye());
        self.player.rotate_view(input.compute_rotation(player::SECONDS_PER_TIC));
        let map = self.map.clone();
        let nearby = self.find_neighborhood(&map, self.player.position.truncate(), MAX_DISTANCE_PER_TIC);
        self.move_planes(&nearby);
        if self.player.is_flying {
            self.player.advance_flight(input);
        } else {
            self.move_player(input, &nearby);
            self.collect_pickups();
            self.visit_sector();
        }
        let tic = self.state.tic;
        for (linedef, _) in self.button_release_tics.extract_if(.., |_, release_tic| *release_tic <= tic) {
            self.state.switched_linedefs.remove(&linedef);
        }
    }
}

fn collect_portals(map: &Map) -> Vec<Vec<(usize, usize)>> {
    let mut portals = vec![Vec::new(); map.sectors.len()];
    for (index, linedef) in map.linedefs.iter().enumerate() {
        if let [Some(front), Some(back)] = [Side::Front, Side::Back].map(|side| map.get_sector(linedef, side))
        {
            portals[front].push((index, back));
            portals[back].push((index, front));
        }
    }
    portals
}
