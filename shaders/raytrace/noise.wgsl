// Gradient noise in three dimensions (Perlin, 2002). Each function returns the gradient in xyz and the value in w.

// The share of the lattice point `floor(point) + corner`.
fn evaluate_noise_corner(point: vec3f, corner: vec3f) -> vec4f {
    let offset = point - floor(point) - corner;
    let cell = bitcast<vec3u>(vec3i(floor(point)) + vec3i(corner));
    let gradient = unpack4x8snorm(hash_pcg(cell.x + cell.y * NOISE_Y_PRIME + cell.z * NOISE_Z_PRIME)).xyz;
    let t = 1.0 - abs(offset);
    let weights = t * t * t * (t * (t * 6.0 - 15.0) + 10.0);
    let weight_gradient = 30.0 * t * t * offset * (t - 1.0) * weights.yzx * weights.zxy;
    let value = dot(gradient, offset);
    return vec4f(gradient, value) * (weights.x * weights.y * weights.z) + vec4f(weight_gradient * value, 0.0);
}

// Not a loop, because Debian's lavapipe limits a dispatch's loop iterations.
fn evaluate_noise(point: vec3f) -> vec4f {
    return evaluate_noise_corner(point, vec3f(0.0, 0.0, 0.0)) + evaluate_noise_corner(point, vec3f(1.0, 0.0, 0.0))
        + evaluate_noise_corner(point, vec3f(0.0, 1.0, 0.0)) + evaluate_noise_corner(point, vec3f(1.0, 1.0, 0.0))
        + evaluate_noise_corner(point, vec3f(0.0, 0.0, 1.0)) + evaluate_noise_corner(point, vec3f(1.0, 0.0, 1.0))
        + evaluate_noise_corner(point, vec3f(0.0, 1.0, 1.0)) + evaluate_noise_corner(point, vec3f(1.0, 1.0, 1.0));
}

// A rotation scaled by 2, so that no two octaves' lattices are aligned.
const NEXT_OCTAVE = mat3x3f(2.0, 2.0, -1.0, -1.0, 2.0, 2.0, 2.0, -1.0, 2.0) * (2.0 / 3.0);

// Each octave has twice the frequency of the previous one and `gain` times its amplitude. Those that are finer than
// the filter's `width` fade out.
fn sum_noise_octaves(point: vec3f, width: f32, octave_count: u32, gain: f32) -> vec4f {
    var sum = vec4f();
    var octave_from_point = mat3x3f(1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0);
    var amplitude = 1.0;
    var octave_width = width;
    for (var octave = 0u; (octave < octave_count) & (octave_width < 1.0); octave++) {
        let noise = evaluate_noise(octave_from_point * point + NOISE_OCTAVE_SHIFT * f32(octave + 1u));
        sum += vec4f(noise.xyz * octave_from_point, noise.w) * (amplitude * saturate(2.0 - 2.0 * octave_width));
        octave_from_point = NEXT_OCTAVE * octave_from_point;
        amplitude *= gain;
        octave_width *= 2.0;
    }
    return sum;
}
