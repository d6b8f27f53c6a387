//! Random numbers for stochastic effects. The CPU counterpart of `shaders/raytrace/sampler.wgsl`.
//!
//! They depend on the pixel, the sample index and the path through the ray tree, and not on the order in
//! which rays are traced, so every device produces the same noise.

use std::f64::consts::TAU;

use glam::{DVec2, DVec3, DVec4};

#[derive(Clone, Copy)]
pub(crate) struct Sampler {
    seed: u32,
    sample_index: u32,
}

/// The PCG hash (Jarzynski and Olano, 2020).
pub(super) fn hash_pcg(value: u32) -> u32 {
    let state = value.wrapping_mul(747_796_405).wrapping_add(2_891_336_453);
    let word = ((state >> ((state >> 28) + 4)) ^ state).wrapping_mul(277_803_737);
    (word >> 22) ^ word
}

impl Sampler {
    pub(crate) fn new(x: u32, y: u32, sample_index: u32) -> Self {
        Self { seed: hash_pcg(y << 16 | x), sample_index }
    }

    pub(crate) fn derive_seed(self, stream_id: u32) -> Self {
        Self { seed: hash_pcg(self.seed.wrapping_add(stream_id)), ..self }
    }

    /// An additive recurrence. `step` is an irrational number in fixed point, which differs for each dimension.
    pub(crate) fn sample_unit_interval(self, step: u32) -> f64 {
        f64::from(self.seed.wrapping_add(step.wrapping_mul(self.sample_index)) >> 8) / f64::from(1 << 24)
    }

    /// A pixel's samples follow the R2 low-discrepancy sequence, and so cover the square evenly.
    pub(crate) fn sample_unit_square(self) -> DVec2 {
        DVec2::new(
            self.sample_unit_interval(0x91e1_0da5),
            self.derive_seed(0).sample_unit_interval(0xc13f_a9a9),
        )
    }

    pub(crate) fn sample_sobol(self) -> DVec4 {
        super::sobol::sample_sobol(self.seed, self.sample_index)
    }

    pub(crate) fn sample_uniform_sphere(self) -> DVec3 {
        map_to_sphere(self.sample_unit_square())
    }

    /// The result is the same for all pixels.
    pub(crate) fn clear_seed(self) -> Self {
        Self { seed: 0, ..self }
    }

    /// For consumers that hash the seed themselves.
    pub(crate) fn offset_seed(self, offset: u32) -> Self {
        Self { seed: self.seed.wrapping_add(offset), ..self }
    }

    /// Returns point `point_index` of this sample's `point_count`, from the van der Corput sequence and multiples of
    /// the golden ratio.
    pub(crate) fn sample_lattice(self, point_index: u32, point_count: u32) -> DVec2 {
        let (index, shift) = (self.sample_index * point_count + point_index, hash_pcg(!self.seed));
        let fixed_point = [
            index.reverse_bits().wrapping_add(shift),
            index.wrapping_mul(0x9e37_79b9).wrapping_add(hash_pcg(shift)),
        ];
        fixed_point.map(|value| f64::from(value >> 8) / f64::from(1 << 24)).into()
    }
}

/// Maps the unit square to the unit disk, preserving area.
pub(crate) fn map_to_disk(u: DVec2) -> DVec2 {
    DVec2::from_angle(TAU * (u.y - 0.5)) * u.x.sqrt()
}

/// Maps the unit square to the unit sphere, preserving area.
pub(crate) fn map_to_sphere(u: DVec2) -> DVec3 {
    let z = 1.0 - 2.0 * u.x;
    (DVec2::from_angle(TAU * (u.y - 0.5)) * (1.0 - z * z).sqrt()).extend(z)
}
