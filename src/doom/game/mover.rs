//! A floor or ceiling in motion.

use super::specials::Plane;
use crate::doom::{MapState, Name};

#[derive(Clone, Debug)]
pub(super) struct Mover {
    pub plane: Plane,
    /// In map units per tic.
    pub speed: f64,
    /// Whether the next step goes all the way to `target`.
    pub is_instant: bool,
    pub target: f64,
    /// `None` for a one-way motion.
    pub cycle: Option<Cycle>,
    /// The remaining tics before the plane moves.
    pub delay_tic_count: u32,
    pub is_suspended: bool,
    /// The floor's flat after arrival.
    pub final_flat: Option<Name>,
}

/// The part of a door, lift or crusher that makes it return.
#[derive(Clone, Debug)]
pub(super) struct Cycle {
    /// The end of the travel that is not [`Mover::target`].
    pub origin: f64,
    pub wait_tic_count: u32,
    pub is_returning: bool,
    pub is_perpetual: bool,
}

impl Plane {
    pub(super) fn get_height(self, state: &MapState, sector: usize) -> f64 {
        match self {
            Self::Floor => state.sectors[sector].floor_height,
            Self::Ceiling => state.sectors[sector].ceiling_height,
        }
    }

    pub(super) fn set_height(self, state: &mut MapState, sector: usize, height: f64) {
        match self {
            Self::Floor => state.sectors[sector].floor_height = height,
            Self::Ceiling => state.sectors[sector].ceiling_height = height,
        }
    }
}

impl Mover {
    pub(super) fn is_perpetual(&self) -> bool {
        self.cycle.as_ref().is_some_and(|cycle| cycle.is_perpetual)
    }

    /// Has no effect on a one-way motion.
    fn reverse_direction(&mut self) {
        if let Some(cycle) = &mut self.cycle {
            std::mem::swap(&mut self.target, &mut cycle.origin);
            cycle.is_returning ^= true;
        }
    }

    /// Closes an open or opening door, and reopens a closing one.
    pub(super) fn toggle_door(&mut self) {
        if std::mem::take(&mut self.delay_tic_count) == 0 {
            self.reverse_direction();
        }
    }

    /// Advances by one tic, and returns whether the motion continues. A step after which `is_blocked` holds is
    /// undone: a cycle then reverses, and a one-way motion waits.
    pub(super) fn advance_plane(
        &mut self,
        state: &mut MapState,
        sector: usize,
        is_blocked: impl Fn(&MapState) -> bool,
    ) -> bool {
        if self.is_suspended || self.delay_tic_count > 0 {
            self.delay_tic_count = self.delay_tic_count.saturating_sub(1);
            return true;
        }
        let previous_height = self.plane.get_height(state, sector);
        let speed = if std::mem::take(&mut self.is_instant) { f64::INFINITY } else { self.speed };
        let height = self.target.clamp(previous_height - speed, previous_height + speed);
        self.plane.set_height(state, sector, height);
        if is_blocked(state) {
            self.plane.set_height(state, sector, previous_height);
            self.reverse_direction();
        } else if height == self.target {
            let Some(cycle) = self.cycle.as_ref().filter(|cycle| cycle.is_perpetual || !cycle.is_returning)
            else {
                let flat = &mut state.sectors[sector].floor_flat;
                *flat = self.final_flat.unwrap_or(*flat);
                return false;
            };
            self.delay_tic_count = cycle.wait_tic_count;
            self.reverse_direction();
        }
        true
    }
}
