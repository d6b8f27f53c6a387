//! Gradient noise in three dimensions. The CPU counterpart of `shaders/raytrace/noise.wgsl`.

use glam::{DMat3, DVec3, DVec4, IVec3};

use super::sampler::hash_pcg;
use crate::geometry::constants::{NOISE_OCTAVE_SHIFT, NOISE_Y_PRIME, NOISE_Z_PRIME};

/// Returns the gradient in xyz and the value in w.
fn evaluate_noise(point: DVec3) -> DVec4 {
    let evaluate_corner = |corner: i32| {
        let cell = point.floor() + IVec3::new(corner & 1, corner >> 1 & 1, corner >> 2).as_dvec3();
        let [x, y, z] = cell.as_ivec3().as_uvec3().to_array();
        let key = x.wrapping_add(y.wrapping_mul(NOISE_Y_PRIME)).wrapping_add(z.wrapping_mul(NOISE_Z_PRIME));
        let [x, y, z, _] = hash_pcg(key).to_le_bytes().map(|byte| (f64::from(byte as i8) / 127.0).max(-1.0));
        let (gradient, offset) = (DVec3::new(x, y, z), point - cell);
        let t = 1.0 - offset.abs();
        let [x, y, z] = (t * t * t * (t * (t * 6.0 - 15.0) + 10.0)).to_array();
        let weight_gradient = 30.0 * t * t * offset * (t - 1.0) * DVec3::new(y * z, z * x, x * y);
        let value = gradient.dot(offset);
        gradient.extend(value) * (x * y * z) + (weight_gradient * value).extend(0.0)
    };
    (0..8).map(evaluate_corner).sum()
}

/// Returns the gradient in xyz and the value in w. Each octave has twice the frequency of the previous one and
/// `gain` times its amplitude. Those that are finer than the filter's `width` fade out.
pub(super) fn sum_noise_octaves(point: DVec3, width: f64, octave_count: i32, gain: f64) -> DVec4 {
    let next_octave = DMat3::from_cols_array(&[2.0, 2.0, -1.0, -1.0, 2.0, 2.0, 2.0, -1.0, 2.0]) * (2.0 / 3.0);
    let (mut sum, mut octave_from_point) = (DVec4::ZERO, DMat3::IDENTITY);
    for octave in (0..octave_count).take_while(|&octave| width * 2f64.powi(octave) < 1.0) {
        let shift = f64::from(NOISE_OCTAVE_SHIFT) * f64::from(octave + 1);
        let noise = evaluate_noise(octave_from_point * point + shift);
        let amplitude = gain.powi(octave) * (2.0 - 2.0 * width * 2f64.powi(octave)).min(1.0);
        sum += (octave_from_point.transpose() * noise.truncate()).extend(noise.w) * amplitude;
        octave_from_point = next_octave * octave_from_point;
    }
    sum
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gradient_matches_central_differences() {
        let evaluate = |point| sum_noise_octaves(point, 0.0, 3, 0.5);
        for point in (-20..20).map(|index| DVec3::new(0.37, -0.91, 1.73) * f64::from(index)) {
            let differences = DVec3::AXES
                .map(|axis| (evaluate(point + axis * 1e-6).w - evaluate(point - axis * 1e-6).w) / 2e-6);
            assert!(evaluate(point).truncate().abs_diff_eq(differences.into(), 1e-6), "at {point}");
        }
    }
}
