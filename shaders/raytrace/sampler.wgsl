// Random numbers for stochastic effects. They depend on the pixel, the sample index and the path through
// the ray tree, and not on the order in which rays are traced, so every device produces the same noise.

fn is_stochastic() -> bool {
    return HAS_STOCHASTIC_EFFECTS && dispatch.frame_sample_count > 1u;
}

// The PCG hash (Jarzynski and Olano, 2020).
fn hash_pcg(value: u32) -> u32 {
    let state = value * 747796405u + 2891336453u;
    let word = ((state >> ((state >> 28u) + 4u)) ^ state) * 277803737u;
    return (word >> 22u) ^ word;
}

fn derive_seed(seed: u32, stream_id: u32) -> u32 {
    return select(0u, hash_pcg(seed + stream_id), HAS_STOCHASTIC_EFFECTS);
}

// A pixel's samples follow the R2 low-discrepancy sequence, and so cover the square evenly.
fn sample_unit_square(seed: u32) -> vec2f {
    return vec2f(sample_unit_interval(seed, 0x91e10da5u), sample_unit_interval(hash_pcg(seed), 0xc13fa9a9u));
}

// An additive recurrence. `step` is an irrational number in fixed point, which differs for each dimension.
fn sample_unit_interval(start: u32, step: u32) -> f32 {
    return f32(i32((start + step * dispatch.sample_index) >> 8u)) / 16777216.0;
}

// Returns a point on the unit sphere, or zero in a frame with one sample per pixel.
fn sample_uniform_sphere(seed: u32) -> vec3f {
    if !is_stochastic() {
        return vec3f();
    }
    return map_to_sphere(sample_unit_square(seed));
}

// Maps the unit square to the unit sphere, preserving area.
fn map_to_sphere(u: vec2f) -> vec3f {
    let z = 1.0 - 2.0 * u.x;
    let angle = 2.0 * PI * (u.y - 0.5);
    return vec3f(vec2f(cos(angle), sin(angle)) * sqrt(max(1.0 - z * z, 0.0)), z);
}
