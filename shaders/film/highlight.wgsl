// Copies a resolved image with a mask's outline painted on it. The GPU counterpart of `frame/highlight.rs`.

struct HighlightUniforms {
    size: vec2i,
    // In pixels, for all three buffers.
    stride: i32,
    outline_width: i32,
    should_dim: u32,
}

@group(0) @binding(0) var<uniform> highlight: HighlightUniforms;
@group(0) @binding(1) var<storage> mask_counts: array<u32>;
@group(0) @binding(2) var<storage> source_image: array<u32>;
@group(0) @binding(3) var<storage, read_write> image: array<u32>;

fn load_coverage(pixel: vec2i) -> f32 {
    return f32(mask_counts[pixel.y * highlight.stride + pixel.x]) / f32(MASK_SAMPLE_COUNT);
}

// The boundary of the mask is `coverage - 0.5` pixels beyond the center of a partially covered pixel.
fn compute_dilated_coverage(center: vec2i) -> f32 {
    let low = max(center - highlight.outline_width, vec2i());
    let high = min(center + highlight.outline_width, highlight.size - 1);
    var dilated = 0.0;
    for (var y = low.y; y <= high.y; y++) {
        for (var x = low.x; x <= high.x; x++) {
            let coverage = load_coverage(vec2i(x, y));
            let grown = f32(highlight.outline_width) + coverage - length(vec2f(vec2i(x, y) - center));
            dilated = max(dilated, select(0.0, grown, coverage > 0.0));
        }
    }
    return min(dilated, 1.0);
}

@compute @workgroup_size(WORKGROUP_SIZE, WORKGROUP_SIZE)
fn paint_highlight(@builtin(global_invocation_id) id: vec3u) {
    let pixel = vec2i(id.xy);
    if any(pixel >= highlight.size) {
        return;
    }
    let index = pixel.y * highlight.stride + pixel.x;
    let source = unpack4x8unorm(source_image[index]);
    let coverage = load_coverage(pixel);
    var color = source.rgb;
    if highlight.should_dim != 0u && coverage == 0.0 {
        color = color / 8.0 + dot(color, vec3f(1.0, 2.0, 1.0) / 16.0);
    }
    // The "over" operator, with straight alpha.
    let opacity = compute_dilated_coverage(pixel) - coverage;
    let alpha = mix(source.a, 1.0, opacity);
    color = mix(color, unpack4x8unorm(OUTLINE_COLOR).rgb, opacity / max(alpha, 1e-6));
    image[index] = pack4x8unorm(vec4f(color, alpha));
}
