// Texture sampling from one pool of 32-bit words. `gpu_scene/texture_pool.rs` fills the pool, and
// `reference/texture.rs` is the CPU counterpart.
//
// Filtering is done in the shader and not by a sampler, so that textures of any size share one binding and
// every driver returns the same values. The including kernel binds `texels`.

struct Texture {
    size: vec2u,
    wrap: vec2u,
    // The offset in `texels` of the table of mip level offsets.
    level_table_offset: u32,
    max_level: u32,
    filter_flags: u32,
    is_color: u32,
}

// The four texels of a bilinear lookup: their offsets in `texels` and their weights.
struct BilinearTaps {
    offsets: vec4u,
    weights: vec4f,
}

// Applies the `wrap` mode to two adjacent texel indices on an axis of `size` texels. Uses floats, which divide faster.
fn wrap_indices(indices: vec2f, size: f32, wrap: u32) -> vec2u {
    let period = select(size, 2.0 * size, wrap == WRAP_MIRROR);
    let repeated = indices - period * floor((indices + 0.5) / period);
    let wrapped = select(min(repeated, 2.0 * size - 1.0 - repeated), indices, wrap == WRAP_CLAMP);
    return vec2u(vec2i(clamp(wrapped, vec2f(0.0), vec2f(size - 1.0))));
}

// `uv` is in normalized texture coordinates. `nearest_flag` is the bit of `filter_flags` that applies.
fn compute_bilinear_taps(texture: Texture, level: u32, uv: vec2f, nearest_flag: u32) -> BilinearTaps {
    let size = max(texture.size >> vec2u(level), vec2u(1u));
    let position = uv * vec2f(size);
    let is_nearest = !HAS_TRILINEAR_TEXTURES || (texture.filter_flags & nearest_flag) != 0u;
    let corner = floor(select(position - 0.5, position, is_nearest));
    let fraction = select(position - 0.5 - corner, vec2f(0.0), is_nearest);
    let columns = wrap_indices(corner.x + vec2f(0.0, 1.0), f32(size.x), texture.wrap.x);
    let rows = wrap_indices(corner.y + vec2f(0.0, 1.0), f32(size.y), texture.wrap.y) * size.x;
    let weights = vec4f(1.0 - fraction, fraction);
    return BilinearTaps(
        texels[texture.level_table_offset + level] + rows.xxyy + columns.xyxy,
        weights.xzxz * weights.yyww,
    );
}

fn load_texels(offsets: vec4u) -> vec4u {
    if !HAS_TRILINEAR_TEXTURES {
        return vec4u(texels[offsets.x]);
    }
    return vec4u(texels[offsets.x], texels[offsets.y], texels[offsets.z], texels[offsets.w]);
}

// Extracts one channel from each of four packed texels.
fn unpack_channel(words: vec4u, channel: u32) -> vec4f {
    return vec4f(vec4i((words >> vec4u(8u * channel)) & vec4u(255u))) / 255.0;
}

// Always samples level 0, so that foliage does not lose coverage with distance.
fn sample_texture_alpha(texture: Texture, uv: vec2f) -> f32 {
    let taps = compute_bilinear_taps(texture, 0u, uv, NEAREST_WHEN_MAGNIFIED);
    // Filters 1 - alpha, so that opaque texels give exactly 1, and rounds so that transparent texels give 0.
    let alpha = 1.0 - dot(unpack_channel(~load_texels(taps.offsets), 3u), taps.weights);
    return select(alpha, 0.0, alpha < 1e-5);
}

// The encoded values, filtered over about `filter_width` texels. Texels are weighted by alpha, so that transparent
// ones leave no fringe. Colors are squared while filtering, which approximates filtering in linear space.
fn sample_texture_color(texture: Texture, uv: vec2f, filter_width: f32) -> vec3f {
    let exact_lod = select(0.0, min(log2(max(filter_width, 1.0)), f32(texture.max_level)), HAS_TRILINEAR_TEXTURES);
    let lod = select(exact_lod, round(exact_lod), (texture.filter_flags & NEAREST_MIP_LEVEL) != 0u);
    let nearest_flag = select(NEAREST_WHEN_MAGNIFIED, NEAREST_WHEN_MINIFIED, filter_width > 1.0);
    let is_color = texture.is_color != 0u;
    var sum = vec4f(0.0);
    for (var level = floor(lod); level < lod + 1.0; level += 1.0) {
        let taps = compute_bilinear_taps(texture, min(u32(level), texture.max_level), uv, nearest_flag);
        let words = load_texels(taps.offsets);
        let weights = (unpack_channel(words, 3u) + TRANSPARENT_TEXEL_WEIGHT) * taps.weights * (1.0 - abs(level - lod));
        var values = mat4x4f(
            unpack_channel(words, 0u),
            unpack_channel(words, 1u),
            unpack_channel(words, 2u),
            vec4f(1.0),
        );
        if is_color {
            values = mat4x4f(values[0] * values[0], values[1] * values[1], values[2] * values[2], values[3]);
        }
        sum += weights * values;
    }
    let mean = sum.rgb / sum.a;
    return select(mean, sqrt(mean), is_color);
}

fn decode_srgb(color: vec3f) -> vec3f {
    return select(pow((color + 0.055) / 1.055, vec3f(2.4)), color / 12.92, color <= vec3f(0.04045));
}
