//! The actions that change sectors: they start movers, and set light levels.

use super::Game;
use super::mover::{Cycle, Mover};
use super::specials::{Action, FlatSource, Height, Light, Motion, Plane};
use crate::doom::{Linedef, Side};

const DONUT_SPEED: f64 = 0.5;
const SLOW_STROBE_SECTOR_TYPE: u16 = 3;

impl Game {
    /// The sectors with `tag`. The tag 0 selects none.
    pub(super) fn find_tagged_sectors(&self, tag: u16) -> Vec<usize> {
        (0..self.map.sectors.len())
            .filter(|&sector| tag != 0 && self.map.sectors[sector].tag == tag)
            .collect()
    }

    /// The two-sided linedefs of `sector`, each with the sector on its other side.
    fn find_portals(&self, sector: usize) -> impl Iterator<Item = (&Linedef, usize)> {
        self.portals[sector].iter().map(|&(linedef, neighbor)| (&self.map.linedefs[linedef], neighbor))
    }

    fn find_neighbors(&self, sector: usize) -> impl Iterator<Item = usize> {
        self.find_portals(sector).map(|(_, neighbor)| neighbor)
    }

    fn resolve_height(&self, sector: usize, height: Height) -> f64 {
        let get_own = |plane: Plane| plane.get_height(&self.state, sector);
        let iter_heights = |plane: Plane| {
            self.find_neighbors(sector).map(move |neighbor| plane.get_height(&self.state, neighbor))
        };
        let floor = get_own(Plane::Floor);
        match height {
            Height::Own(plane) => get_own(plane),
            Height::Lowest(plane) => iter_heights(plane).fold(get_own(plane), f64::min),
            Height::Highest(plane) => iter_heights(plane).fold(get_own(plane), f64::max),
            Height::LowestNeighborCeiling => {
                iter_heights(Plane::Ceiling).reduce(f64::min).unwrap_or(get_own(Plane::Ceiling))
            }
            Height::HighestNeighborFloor => iter_heights(Plane::Floor).reduce(f64::max).unwrap_or(floor),
            Height::AboveHighestNeighborFloor => {
                let highest = self.resolve_height(sector, Height::HighestNeighborFloor);
                if highest == floor { floor } else { highest + 8.0 }
            }
            Height::NextHigherFloor => {
                iter_heights(Plane::Floor).filter(|&height| height > floor).reduce(f64::min).unwrap_or(floor)
            }
            Height::ShortestTexture => floor + f64::from(self.find_shortest_lower_texture(sector)),
        }
    }

    fn find_shortest_lower_texture(&self, sector: usize) -> u32 {
        let sidedefs = self.find_portals(sector).flat_map(|(linedef, _)| [Some(linedef.front), linedef.back]);
        let heights = sidedefs.flatten().map(|sidedef| match self.map.sidedefs[sidedef].lower {
            Some(name) => self.map.graphics.get_texture(name).size()[1],
            // Doom measures a missing texture as texture 0, which has this height in its IWADs. Maps rely on it.
            None => 64,
        });
        heights.min().unwrap_or(0)
    }

    /// Returns whether `action` had an effect on `sector`. `trigger_sector` is in front of the activated line.
    pub(super) fn apply_action(&mut self, action: Action, sector: usize, trigger_sector: usize) -> bool {
        match (action, self.movers.get_mut(&sector)) {
            (Action::SetLight(light), _) => {
                self.state.sectors[sector].light_level = self.resolve_light(sector, light)
            }
            (Action::StartStrobe, None) => self.state.sectors[sector].special = SLOW_STROBE_SECTOR_TYPE,
            (Action::Stop(plane), Some(mover)) if mover.is_perpetual() && mover.plane == plane => {
                mover.is_suspended = true
            }
            (Action::Move(motion), Some(mover)) if motion.is_perpetual && mover.is_suspended => {
                mover.is_suspended = false
            }
            (Action::Move(motion), None) => {
                if motion.flat_source == Some(FlatSource::Trigger) {
                    self.state.sectors[sector].floor_flat = self.state.sectors[trigger_sector].floor_flat;
                }
                self.start_motion(sector, motion);
            }
            (Action::BuildStairs(motion), None) => self.build_stairs(sector, motion),
            (Action::Donut, None) => return self.start_donut(sector).is_some(),
            _ => return false,
        }
        true
    }

    pub(super) fn start_motion(&mut self, sector: usize, motion: Motion) -> &mut Mover {
        let target = self.resolve_height(sector, motion.target) + motion.offset;
        self.start_motion_to(sector, motion, target)
    }

    fn start_motion_to(&mut self, sector: usize, motion: Motion, target: f64) -> &mut Mover {
        let Motion { plane, velocity, wait_tic_count, is_perpetual, .. } = motion;
        let is_instant = (target - plane.get_height(&self.state, sector)) * velocity < 0.0;
        let flat_sector = self.find_neighbors(sector).find(|&neighbor| {
            motion.flat_source == Some(FlatSource::Neighbor)
                && self.state.sectors[neighbor].floor_height == target
        });
        let mover = Mover {
            plane,
            speed: velocity.abs(),
            is_instant,
            target,
            cycle: motion.return_target.map(|height| Cycle {
                origin: self.resolve_height(sector, height),
                wait_tic_count,
                is_returning: false,
                is_perpetual,
            }),
            delay_tic_count: 0,
            is_suspended: false,
            final_flat: flat_sector.map(|neighbor| self.state.sectors[neighbor].floor_flat),
        };
        self.movers.entry(sector).or_insert(mover)
    }

    /// The next step is behind a linedef that faces the previous one, and has the same floor flat.
    fn build_stairs(&mut self, first_sector: usize, motion: Motion) {
        let first_step = &self.state.sectors[first_sector];
        let (mut height, flat, mut step) =
            (first_step.floor_height, first_step.floor_flat, Some(first_sector));
        while let Some(sector) = step {
            height += motion.offset;
            self.start_motion_to(sector, motion, height);
            step = self.find_portals(sector).find_map(|(linedef, neighbor)| {
                let is_next_step = self.map.get_sector(linedef, Side::Back) == Some(neighbor)
                    && self.state.sectors[neighbor].floor_flat == flat
                    && !self.movers.contains_key(&neighbor);
                is_next_step.then_some(neighbor)
            });
        }
    }

    fn start_donut(&mut self, pillar: usize) -> Option<()> {
        let ring = self.find_neighbors(pillar).next()?;
        let outside = self.find_neighbors(ring).find(|&neighbor| neighbor != pillar && neighbor != ring)?;
        let (target, flat) =
            (self.state.sectors[outside].floor_height, self.state.sectors[outside].floor_flat);
        let build_motion = |velocity| Motion::new(Plane::Floor, Height::Own(Plane::Floor), 0.0, velocity);
        self.start_motion_to(ring, build_motion(DONUT_SPEED), target).final_flat = Some(flat);
        self.start_motion_to(pillar, build_motion(-DONUT_SPEED), target);
        Some(())
    }

    fn resolve_light(&self, sector: usize, light: Light) -> u8 {
        let own_level = self.state.sectors[sector].light_level;
        let levels = self.find_neighbors(sector).map(|neighbor| self.state.sectors[neighbor].light_level);
        match light {
            Light::Level(level) => level,
            Light::BrightestNeighbor => levels.max().unwrap_or(own_level),
            Light::DarkestNeighbor => levels.fold(own_level, u8::min),
        }
    }
}
