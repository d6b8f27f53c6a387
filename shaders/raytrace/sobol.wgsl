// The path integrator's sampler: the first four dimensions of the Sobol sequence, shuffled and Owen-scrambled by
// hashing (Burley, 2020). Different seeds give independent points, and every prefix of 2^n samples is stratified.
// Coordinates are computed with their bits reversed, where scrambling only has to carry upward.

// Each bit of the result depends only on the same and the lower bits of `value`. The constants are Vegdahl's (2021).
fn scramble_reversed_bits(value: u32, seed: u32) -> u32 {
    var bits = value ^ (value * 0x3d20adeau);
    bits = (bits + seed) * ((seed >> 16u) | 1u);
    bits ^= bits * 0x05526c56u;
    return bits ^ (bits * 0x53a22864u);
}

// The second dimension's generator matrix is Pascal's triangle modulo 2.
fn multiply_by_pascal_matrix(index: u32) -> u32 {
    var bits = index ^ ((index >> 1u) & 0x5555u);
    bits ^= (bits >> 2u) & 0x3333u;
    bits ^= (bits >> 4u) & 0x0f0fu;
    return bits ^ (bits >> 8u);
}

fn select_generator_columns(bits: u32, columns: vec4u) -> vec4u {
    return columns & (vec4u() - ((vec4u(bits) >> vec4u(0u, 1u, 2u, 3u)) & vec4u(1u)));
}

// The third dimension in the low 16 bits and the fourth in the high ones, from Joe and Kuo's direction numbers.
fn multiply_by_generator_matrices(index: u32) -> u32 {
    let terms = select_generator_columns(index, vec4u(0x10001u, 0x30003u, 0x40006u, 0xa0009u))
        ^ select_generator_columns(index >> 4u, vec4u(0x1f0017u, 0x2e003au, 0x450071u, 0xc900a3u))
        ^ select_generator_columns(index >> 8u, vec4u(0x11b0116u, 0x2a40339u, 0x79a0677u, 0xb6709aau))
        ^ select_generator_columns(index >> 12u, vec4u(0x101e1601u, 0x302d3903u, 0x40417706u, 0xa0c3aa09u));
    return terms.x ^ terms.y ^ terms.z ^ terms.w;
}

fn scramble_coordinate(reversed_bits: u32, seed: u32) -> f32 {
    return f32(i32(reverseBits(scramble_reversed_bits(reversed_bits, hash_pcg(seed))) >> 8u)) / 16777216.0;
}

// The current sample's point in the unit hypercube. A pixel has at most 2^16 samples.
fn sample_sobol(seed: u32) -> vec4f {
    let index = reverseBits(scramble_reversed_bits(reverseBits(dispatch.sample_index), seed)) & 0xffffu;
    let last_dimensions = multiply_by_generator_matrices(index);
    return vec4f(
        scramble_coordinate(index, seed),
        scramble_coordinate(multiply_by_pascal_matrix(index), seed ^ 0x9e3779b9u),
        scramble_coordinate(last_dimensions & 0xffffu, seed ^ 0x3c6ef372u),
        scramble_coordinate(last_dimensions >> 16u, seed ^ 0xdaa66d2bu),
    );
}
