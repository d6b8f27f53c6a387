//! The sector types that animate a light level. Each is a function of the tic, so any time can be rendered.

use crate::doom::{Map, MapState, Side};

/// The tics for which a strobe is bright, and for which a fast and a slow one are dark.
const STROBE_BRIGHT_TICS: u32 = 5;
const FAST_DARK_TICS: u32 = 15;
const SLOW_DARK_TICS: u32 = 35;
/// In levels per tic.
const GLOW_SPEED: u32 = 8;

pub(super) struct BlinkingLights {
    /// For each sector, the least initial level of it and its neighbors.
    min_levels: Vec<u8>,
}

fn hash_pair(sector: usize, step: u32) -> u32 {
    fastrand::Rng::with_seed((sector as u64) << 32 | u64::from(step)).u32(..)
}

impl BlinkingLights {
    pub(super) fn new(map: &Map) -> Self {
        let mut min_levels: Vec<u8> = map.sectors.iter().map(|sector| sector.light_level).collect();
        for linedef in &map.linedefs {
            if let [Some(front), Some(back)] =
                [Side::Front, Side::Back].map(|side| map.get_sector(linedef, side))
            {
                min_levels[front] = min_levels[front].min(map.sectors[back].light_level);
                min_levels[back] = min_levels[back].min(map.sectors[front].light_level);
            }
        }
        Self { min_levels }
    }

    /// The light level of each sector. At tic 0 all have their full level.
    pub(super) fn compute_levels(&self, state: &MapState) -> Vec<u8> {
        let compute_level = |index: usize| {
            let max = state.sectors[index].light_level;
            let range = [self.min_levels[index].min(max), max];
            if state.tic == 0 {
                max
            } else {
                animate_level(state.sectors[index].special, index, range, state.tic)
            }
        };
        (0..state.sectors.len()).map(compute_level).collect()
    }
}

fn animate_level(sector_type: u16, sector: usize, [min, max]: [u8; 2], tic: u32) -> u8 {
    let compute_strobe = |dark_tics: u32, delay: u32| {
        let period = dark_tics + STROBE_BRIGHT_TICS;
        let is_dark = (tic - 1).wrapping_add(period - delay) % period < dark_tics;
        if !is_dark {
            max
        } else if min == max {
            0
        } else {
            min
        }
    };
    // Boom keeps the lighting effect in the low five bits.
    match sector_type & 31 {
        1 if hash_pair(sector, tic / 4).is_multiple_of(6) => min,
        2 | 4 => compute_strobe(FAST_DARK_TICS, hash_pair(sector, 0) % 8),
        3 => compute_strobe(SLOW_DARK_TICS, hash_pair(sector, 0) % 8),
        12 => compute_strobe(SLOW_DARK_TICS, 0),
        13 => compute_strobe(FAST_DARK_TICS, 0),
        8 if min < max => {
            let span = u32::from(max - min);
            min + (tic.wrapping_mul(GLOW_SPEED) % (2 * span)).abs_diff(span) as u8
        }
        17 => max
            .saturating_sub(16 * (hash_pair(sector, tic / 4) % 4) as u8)
            .max(min.saturating_add(16).min(max)),
        _ => max,
    }
}
