// Box-filtered texture sampling, from the one mip level whose texels are about as wide as a sample.
// It takes four loads where trilinear filtering takes eight, and keeps small textures sharp when magnified.
//
// A lookup is split into steps so that a wall slice, which has one mip level and one pair of texel columns
// from top to bottom, computes those once. Software drivers do not hoist loop invariants.

// Column-major, the order in which walls are drawn. Colors are premultiplied by alpha.
@group(0) @binding(6) var<storage> texels: array<u32>;

struct MipLevel {
    offset: i32,
    size: vec2i,
    // The texel width divided by the filter width, and at least 1.
    sharpness: vec2f,
}

// Two adjacent texel columns or rows.
struct LinearTaps {
    low: i32,
    high: i32,
    // The weight of `high`, from 0 to 256.
    weight: u32,
}

fn extract_exponent(value: f32) -> u32 {
    return (bitcast<u32>(value) >> 23u) - 127u;
}

// Rounds by shifting the fraction out of the mantissa. A conversion also clamps, at several times the cost.
fn round_to_int(value: f32) -> i32 {
    const SHIFT = 12582912.0;
    return bitcast<i32>(value + SHIFT) - 0x4b400000;
}

// `footprint` is the width and height of the sample in UV units.
fn select_mip_level(texture: TextureInfo, footprint: vec2f) -> MipLevel {
    let base_size = bitcast<vec2i>(vec2(texture.width, texture.height));
    let max_level = extract_exponent(f32(2 * max(base_size.x, base_size.y) - 1));
    let texel_footprint = footprint * vec2f(base_size);
    let level = min(extract_exponent(max(dot(texel_footprint, texel_footprint), 1.0)) >> 1u, max_level);
    let size = max(base_size >> vec2(level), vec2(1));
    // Levels are stored coarsest first, in blocks of 1, 4, 16 and so on texels.
    let offset = texture.offset + (0x55555555u & ((1u << (2u * (max_level - level))) - 1u));
    let filter_width = max(footprint, vec2(MIN_FILTER_WIDTH)) * vec2f(size);
    return MipLevel(bitcast<i32>(offset), size, max(1.0 / filter_width, vec2(1.0)));
}

// `coordinate` ranges from 0 to 1 along an axis of `size` texels.
fn compute_linear_taps(coordinate: f32, size: i32, sharpness: f32) -> LinearTaps {
    let position = coordinate * f32(size);
    let boundary = round_to_int(position);
    let weight = clamp(round_to_int((position - f32(boundary)) * sharpness * 256.0) + 128, 0, 256);
    return LinearTaps(clamp(boundary - 1, 0, size - 1), clamp(boundary, 0, size - 1), bitcast<u32>(weight));
}

// Interpolates two channels per multiplication, each with a byte of headroom above it.
fn lerp_texels(low: u32, high: u32, weight: u32) -> u32 {
    const EVEN_BYTES = 0x00ff00ffu;
    const ROUNDING_BIAS = 0x00800080u;
    let even = (low & EVEN_BYTES) * (256u - weight) + (high & EVEN_BYTES) * weight + ROUNDING_BIAS;
    let odd = ((low >> 8u) & EVEN_BYTES) * (256u - weight) + ((high >> 8u) & EVEN_BYTES) * weight + ROUNDING_BIAS;
    return ((even >> 8u) & EVEN_BYTES) | (odd & ~EVEN_BYTES);
}

// Each channel ranges from 0 to 255.
fn unpack_texel(texel: u32) -> vec4f {
    return vec4f(bitcast<vec4i>((vec4(texel) >> vec4(0u, 8u, 16u, 24u)) & vec4(255u)));
}

fn sample_mip_level(level: MipLevel, u_taps: LinearTaps, v: f32) -> vec4f {
    let v_taps = compute_linear_taps(v, level.size.y, level.sharpness.y);
    let left = level.offset + u_taps.low * level.size.y;
    let right = level.offset + u_taps.high * level.size.y;
    return unpack_texel(lerp_texels(
        lerp_texels(texels[left + v_taps.low], texels[right + v_taps.low], u_taps.weight),
        lerp_texels(texels[left + v_taps.high], texels[right + v_taps.high], u_taps.weight),
        v_taps.weight,
    ));
}
