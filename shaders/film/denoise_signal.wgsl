// Converts the film to the denoiser's guides and signal, and the filtered signal back to a film. The GPU
// counterpart of `frame/denoise/signal.rs`.

// The means of a pixel's `GuideSample`s.
struct GuideMeans {
    albedo: vec3f,
    normal: vec3f,
    depth: f32,
    emission: vec3f,
    // The fraction of the pixel that surfaces cover, without the noise of blending.
    surface_fraction: f32,
}

// The film's planes that precede the guides.
@group(0) @binding(4) var<storage, read_write> denoised_sums: array<vec4f>;

fn load_sum(pixel: vec2i, plane: u32) -> vec4f {
    return film_sums[get_sum_index(get_pixel_index(pixel), plane)];
}

fn load_sample_count(pixel: vec2i) -> f32 {
    let rendered_end = select(denoise.partial_rows.x, denoise.partial_rows.y, u32(pixel.x) < denoise.partial_width);
    return select(0.0, load_sum(pixel, RADIANCE_PLANE).w, is_inside(pixel) & (u32(pixel.y) < rendered_end));
}

fn load_guide_sums(pixel: vec2i) -> mat3x4f {
    return mat3x4f(load_sum(pixel, ALBEDO_PLANE), load_sum(pixel, NORMAL_PLANE), load_sum(pixel, EMISSION_PLANE));
}

// A pixel whose samples all have zero weight takes the guides of its neighbors.
fn load_guide_means(pixel: vec2i) -> GuideMeans {
    var sums = load_guide_sums(pixel);
    let neighbor_count = select(0, 9, sums[0].w == 0.0);
    for (var index = 0; index < neighbor_count; index++) {
        let neighbor = pixel + vec2i(index % 3, index / 3) - 1;
        if load_sample_count(neighbor) > 0.0 {
            sums += load_guide_sums(neighbor);
        }
    }
    // A weight is 0 or at least 1.
    let weight = max(sums[0].w, 1.0);
    let surface = sums[1] / max(sums[2].w, 1.0);
    return GuideMeans(max(sums[0].rgb / weight, vec3f(MIN_ALBEDO)), surface.xyz, surface.w, sums[2].rgb / weight, sums[2].w / weight);
}

fn is_coverage() -> bool {
    return HAS_COVERAGE && denoise.is_coverage != 0u;
}

// What the noisy part of the plane is divided by.
fn get_divisor(means: GuideMeans) -> vec3f {
    return select(means.albedo, vec3f(1.0), is_coverage());
}

// Returns the noisy part of the plane, and the variance of its samples.
fn load_noisy_signal(pixel: vec2i, sample_count: f32, means: GuideMeans) -> vec4f {
    let divisor = get_divisor(means);
    let moments = load_sum(pixel, MOMENTS_PLANE);
    var sums = vec4f(load_sum(pixel, RADIANCE_PLANE).rgb - load_sum(pixel, EMISSION_PLANE).rgb, moments.x);
    if is_coverage() {
        sums = vec4f(load_sum(pixel, COVERAGE_PLANE).rgb, moments.z);
    }
    let mean = clamp(sums.rgb / sample_count, vec3f(-MAX_FILTERED_RADIANCE), vec3f(MAX_FILTERED_RADIANCE));
    let noisy_part = mean - select(0.0, means.surface_fraction, is_coverage());
    return vec4f(noisy_part / divisor, max(sums.w / sample_count - dot(mean, mean), 0.0) / dot(divisor, divisor));
}

@compute @workgroup_size(WORKGROUP_SIDE, WORKGROUP_SIDE)
fn extract_signal(@builtin(global_invocation_id) id: vec3u) {
    let pixel = vec2i(id.xy);
    if !is_inside(pixel) {
        return;
    }
    let sample_count = load_sample_count(pixel);
    var guide = Guide();
    var signal = vec4f();
    if sample_count > 0.0 {
        let means = load_guide_means(pixel);
        guide = Guide(means.normal, means.depth, means.albedo, sample_count);
        signal = load_noisy_signal(pixel, sample_count, means);
    }
    guides[get_pixel_index(pixel)] = pack_guide(guide);
    output_signal[get_pixel_index(pixel)] = signal;
}

// Returns the plane's new sum. The filter fades out as samples accumulate, first where they agree, so that the
// estimate is consistent and no firefly returns.
fn compute_denoised_sum(pixel: vec2i, sum: vec4f, sample_count: f32) -> vec4f {
    let means = load_guide_means(pixel);
    let signal = input_signal[get_pixel_index(pixel)].rgb;
    var filtered = vec4f(max(signal * means.albedo + means.emission, vec3f()), 1.0);
    if is_coverage() {
        let coverage = saturate(signal + means.surface_fraction);
        filtered = vec4f(coverage, max(means.surface_fraction, min(coverage.r, min(coverage.g, coverage.b))));
    }
    let weighted = signal * normalize(get_divisor(means));
    let relative_variance = load_noisy_signal(pixel, sample_count, means).w / (dot(weighted, weighted) + MIN_VARIANCE);
    let fade_ratio = min(FADE_SAMPLE_COUNT * (0.5 + relative_variance) / sample_count, MAX_DISTANCE);
    // Not `mix`, which could round the sample count.
    return filtered * sample_count + (sum - filtered * sample_count) / (1.0 + fade_ratio * fade_ratio);
}

@compute @workgroup_size(WORKGROUP_SIDE, WORKGROUP_SIDE)
fn store_signal(@builtin(global_invocation_id) id: vec3u) {
    let pixel = vec2i(id.xy);
    if !is_inside(pixel) {
        return;
    }
    let plane = select(RADIANCE_PLANE, COVERAGE_PLANE, is_coverage());
    let sample_count = load_sample_count(pixel);
    var sum = vec4f();
    if sample_count > 0.0 {
        sum = compute_denoised_sum(pixel, load_sum(pixel, plane), sample_count);
    }
    let first_index = get_pixel_index(pixel) * ALBEDO_PLANE;
    denoised_sums[first_index + plane] = sum;
    if HAS_UNLIT {
        denoised_sums[first_index + UNLIT_PLANE] = load_sum(pixel, UNLIT_PLANE);
    }
}
