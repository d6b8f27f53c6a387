// Converts the film to an image of packed RGBA8 pixels, with red in the low byte. Unrendered pixels are zero.

struct HeatmapUniforms {
    // 256 packed colors.
    colors: array<vec4u, 64>,
    // The lowest cost of each color, in ascending order.
    min_costs: array<vec4u, 64>,
    // The weights of the colormap, of the image's color and of its gray value sum to 256.
    heatmap_weight: u32,
    color_weight: u32,
    gray_weight: u32,
    unknown_cost_color: u32,
    hatch_color: u32,
}

const OPAQUE_ALPHA = 0xff000000u;

@group(0) @binding(1) var<uniform> heatmap: HeatmapUniforms;
// The raycaster's pixels, if the film has no sums.
@group(0) @binding(2) var<storage> source_image: array<u32>;
@group(0) @binding(3) var<storage, read_write> image: array<u32>;
@group(0) @binding(4) var<uniform> source: SpanUniforms;

fn resolve_sums(pixel_index: u32) -> u32 {
    let sum = film_sums[get_sum_index(pixel_index, RADIANCE_PLANE)];
    let scale = 1.0 / max(sum.w, 1.0);
    var coverage = vec4f(1.0);
    if HAS_COVERAGE {
        coverage = film_sums[get_sum_index(pixel_index, COVERAGE_PLANE)] * scale;
    }
    var color = vec4f(sum.rgb * scale, 1.0);
    if LINEAR_COLOR {
        var unlit = vec4f();
        if HAS_UNLIT {
            unlit = film_sums[get_sum_index(pixel_index, UNLIT_PLANE)] * scale;
        }
        color = vec4f(compute_display_color(color.rgb * film.exposure, unlit, coverage.w), 1.0);
    }
    if HAS_COVERAGE {
        color = composite_pixel(saturate(color.rgb), 1.0 - coverage.rgb, film.backdrop);
    }
    if LINEAR_COLOR {
        color = vec4f(encode_srgb(color.rgb), color.a);
    }
    let bytes = bitcast<vec4u>(vec4i(saturate(color) * 255.0 + 0.5));
    return bytes.r | (bytes.g << 8u) | (bytes.b << 16u) | (bytes.a << 24u);
}

// Returns red and blue in `x` and green in `y`, each in 16 bits, so that a weight multiplies them without carry.
fn spread_channels(color: u32) -> vec2u {
    return vec2u(color & 0xff00ffu, (color >> 8u) & 0xffu);
}

fn sample_weighted_colormap(cost: u32) -> vec2u {
    var index = 0u;
    for (var stride = 128u; stride > 0u; stride >>= 1u) {
        let candidate = index + stride;
        index = select(index, candidate, heatmap.min_costs[candidate / 4u][candidate % 4u] <= cost);
    }
    return spread_channels(heatmap.colors[index / 4u][index % 4u]) * heatmap.heatmap_weight;
}

fn blend_heatmap(pixel: u32, weighted_color: vec2u) -> u32 {
    let channels = spread_channels(pixel);
    let gray = ((channels.x & 0xffu) + 2u * channels.y + (channels.x >> 16u)) >> 2u;
    let blended = weighted_color + channels * heatmap.color_weight + vec2u(0x10001u, 1u) * (gray * heatmap.gray_weight);
    return ((blended.x >> 8u) & 0xff00ffu) | (blended.y & 0xff00u) | OPAQUE_ALPHA;
}

// Whether a depth-limited pixel is on a diagonal or at the end of a horizontal run.
fn is_hatched(x: u32, y: u32) -> bool {
    let row = y * film.size.x;
    let neighbors = film_costs[row + max(x, 1u) - 1u] & film_costs[row + min(x + 1u, film.size.x - 1u)];
    return (neighbors & DEPTH_LIMITED_BIT) == 0u || (x + y) % 5u == 0u;
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn resolve_spans(@builtin(global_invocation_id) id: vec3u) {
    let span = get_span(id);
    for (var y = span.start; y < span.rendered_end; y++) {
        let pixel_index = y * film.size.x + span.x;
        let image_index = y * film.image_stride + span.x;
        var pixel: u32;
        if HAS_RADIANCE {
            pixel = resolve_sums(pixel_index);
        } else {
            pixel = source_image[image_index];
        }
        if HAS_HEATMAP {
            let cost = film_costs[pixel_index];
            pixel = blend_heatmap(pixel, sample_weighted_colormap(cost & COST_MASK));
            pixel = select(pixel, heatmap.unknown_cost_color, (cost & COST_MASK) == COST_MASK);
            if HAS_HATCHING && (cost & DEPTH_LIMITED_BIT) != 0u && is_hatched(span.x, y) {
                pixel = heatmap.hatch_color;
            }
        }
        image[image_index] = pixel;
    }
    for (var y = span.rendered_end; y < span.end; y++) {
        image[y * film.image_stride + span.x] = 0u;
    }
}

// Replaces the unrendered pixels of `image` with the nearest ones of `source_image`, which may have another size.
@compute @workgroup_size(WORKGROUP_SIZE)
fn fill_unrendered_spans(@builtin(global_invocation_id) id: vec3u) {
    let span = get_span(id);
    for (var y = span.start; y < span.end; y++) {
        let image_index = y * film.image_stride + span.x;
        if image[image_index] == 0u {
            let nearest = vec2u(span.x, y) * source.size / film.size;
            image[image_index] = source_image[nearest.y * source.image_stride + nearest.x];
        }
    }
}
