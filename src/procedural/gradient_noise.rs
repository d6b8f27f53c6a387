//! Gradient noise for clouds, terrain and ripples, where the lattice artifacts of value noise would show.

use glam::{IVec2, Vec2};

use super::value_noise::hash_to_unit;

/// Gradient noise (Perlin, 1985) with features about one unit apart, and values within -1..1.
#[derive(Clone, Copy, Debug)]
pub(crate) struct GradientNoise {
    seed: u32,
    /// The repeat distance along each axis.
    period: IVec2,
}

impl GradientNoise {
    /// The period of 65,536 is too long to be visible.
    pub(crate) fn new(seed: u32) -> Self {
        Self { seed, period: IVec2::splat(1 << 16) }
    }

    /// Creates noise that tiles a rectangle of `period_x` by `period_y`.
    pub(crate) fn with_period(seed: u32, period_x: i32, period_y: i32) -> Self {
        Self { seed, period: IVec2::new(period_x, period_y) }
    }

    pub(crate) fn sample(self, point: Vec2) -> f32 {
        let corner = point.floor();
        let (cell, cell_offset) = (corner.as_ivec2().rem_euclid(self.period), point - corner);
        let next_cell = IVec2::select((cell + 1).cmpeq(self.period), IVec2::ZERO, cell + 1);
        let dot_gradient = |x: usize, y: usize| {
            let hash =
                hash_to_unit(IVec2::new([cell.x, next_cell.x][x], [cell.y, next_cell.y][y]), self.seed);
            // The high and low bits of the hash supply the two gradient components.
            let low_bits = hash * 4096.0 - ((hash * 4096.0) as i32) as f32;
            let gradient = Vec2::new(hash, low_bits) * 2.0 - 1.0;
            gradient.dot(cell_offset - Vec2::new(x as f32, y as f32))
        };
        let weights = cell_offset * cell_offset * (3.0 - 2.0 * cell_offset);
        let lerp_row = |y| dot_gradient(0, y) * (1.0 - weights.x) + dot_gradient(1, y) * weights.x;
        lerp_row(0) * (1.0 - weights.y) + lerp_row(1) * weights.y
    }

    /// Fractional Brownian motion: each octave has twice the frequency and half the amplitude of the
    /// previous.
    pub(crate) fn sample_fbm(self, point: Vec2, octave_count: u32) -> f32 {
        self.sum_octaves(point, octave_count, |value| value)
    }

    /// Like [`Self::sample_fbm`], with the absolute value of each octave forming sharp ridges.
    pub(crate) fn sample_ridged(self, point: Vec2, octave_count: u32) -> f32 {
        self.sum_octaves(point, octave_count, |value| 0.25 - 1.6 * value.abs())
    }

    fn sum_octaves(self, point: Vec2, octave_count: u32, remap_value: impl Fn(f32) -> f32) -> f32 {
        let sample_octave = |octave: u32| {
            let octave_noise = Self { seed: self.seed.wrapping_add(octave), period: self.period << octave };
            remap_value(octave_noise.sample(point * (1 << octave) as f32)) / (1 << octave) as f32
        };
        (0..octave_count).map(sample_octave).sum()
    }
}

/// Returns a uniform random value in `min..max`.
pub(crate) fn sample_range(rng: &mut fastrand::Rng, min: f32, max: f32) -> f32 {
    min + (max - min) * rng.f32()
}
