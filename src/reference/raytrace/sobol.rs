//! The path integrator's sampler. The CPU counterpart of `shaders/raytrace/sobol.wgsl`.

use glam::DVec4;

use super::sampler::hash_pcg;

/// The number of columns of a generator matrix.
const INDEX_BIT_COUNT: usize = 16;

/// The first dimension is the van der Corput sequence, and the others are those of Joe and Kuo (2008).
const DIRECTION_NUMBERS: [[u32; INDEX_BIT_COUNT]; 4] = [
    compute_direction_numbers(0b1, &[1; INDEX_BIT_COUNT]),
    compute_direction_numbers(0b11, &[1]),
    compute_direction_numbers(0b111, &[1, 3]),
    compute_direction_numbers(0b1011, &[1, 3, 1]),
];

/// Extends `initial_numbers` by the recurrence of the primitive `polynomial`, as 32-bit binary fractions.
const fn compute_direction_numbers(polynomial: u32, initial_numbers: &[u32]) -> [u32; INDEX_BIT_COUNT] {
    let (mut numbers, mut column, degree) = ([0; INDEX_BIT_COUNT], 0, initial_numbers.len());
    while column < INDEX_BIT_COUNT {
        if column < degree {
            numbers[column] = initial_numbers[column] << (31 - column);
        } else {
            numbers[column] = numbers[column - degree] >> degree;
            let mut lag = 1;
            while lag <= degree {
                numbers[column] ^= (polynomial >> (degree - lag) & 1) * numbers[column - lag];
                lag += 1;
            }
        }
        column += 1;
    }
    numbers
}

/// Flips each bit depending on `seed` and on the higher bits.
fn apply_owen_scrambling(value: u32, seed: u32) -> u32 {
    let mut bits = value.reverse_bits();
    bits ^= bits.wrapping_mul(0x3d20_adea);
    bits = bits.wrapping_add(seed).wrapping_mul(seed >> 16 | 1);
    bits ^= bits.wrapping_mul(0x0552_6c56);
    (bits ^ bits.wrapping_mul(0x53a2_2864)).reverse_bits()
}

pub(super) fn sample_sobol(seed: u32, sample_index: u32) -> DVec4 {
    let index = apply_owen_scrambling(sample_index, seed);
    DVec4::from(std::array::from_fn(|dimension| {
        let columns = (0..INDEX_BIT_COUNT).filter(|column| index >> column & 1 != 0);
        let bits = columns.fold(0, |bits, column| bits ^ DIRECTION_NUMBERS[dimension][column]);
        let dimension_seed = hash_pcg(seed ^ 0x9e37_79b9_u32.wrapping_mul(dimension as u32));
        f64::from(apply_owen_scrambling(bits, dimension_seed) >> 8) / f64::from(1 << 24)
    }))
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    /// The first two dimensions are a (0, 2)-sequence, and each dimension alone is a (0, 1)-sequence.
    #[test]
    fn every_elementary_interval_has_one_point() {
        for (seed, bit_count) in (0..20).map(|index| (hash_pcg(index), 1 + index % 10)) {
            let points: Vec<DVec4> = (0..1 << bit_count).map(|index| sample_sobol(seed, index)).collect();
            let plane_strata =
                (0..=bit_count).map(|x_bit_count| [x_bit_count, bit_count - x_bit_count, 0, 0]);
            for bit_counts in plane_strata.chain([[0, 0, bit_count, 0], [0, 0, 0, bit_count]]) {
                let scale = DVec4::from(bit_counts.map(|count| f64::from(1 << count)));
                let strata: HashSet<_> = points.iter().map(|&point| (point * scale).as_uvec4()).collect();
                assert_eq!(strata.len(), points.len(), "seed {seed}, bits {bit_counts:?}");
            }
        }
    }
}
