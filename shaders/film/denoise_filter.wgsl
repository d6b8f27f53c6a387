// The denoiser's filter. The GPU counterpart of `frame/denoise/filter.rs`.

struct DenoiseUniforms {
    size: vec2u,
    // The rendered area, as in `SpanUniforms`.
    partial_rows: vec2u,
    partial_width: u32,
    // Nonzero if the signal is coverage instead of radiance.
    is_coverage: u32,
    // The distance between taps in pixels.
    tap_spacing: u32,
}

struct Guide {
    normal: vec3f,
    depth: f32,
    albedo: vec3f,
    // 0 if the pixel is not rendered.
    sample_count: f32,
}

// The pixel that is being filtered.
struct Center {
    pixel: vec2i,
    guide: Guide,
    depth_gradient: vec2f,
    // Scales the signal's channels so that their lengths are proportional to radiance.
    channel_weights: vec3f,
}

@group(0) @binding(0) var<uniform> denoise: DenoiseUniforms;
@group(0) @binding(1) var<storage, read_write> guides: array<vec4u>;
// A color and its variance: that of a sample until `estimate_variance` has run, and then that of the color itself.
@group(0) @binding(2) var<storage> input_signal: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> output_signal: array<vec4f>;

fn is_inside(pixel: vec2i) -> bool {
    return all(vec2u(pixel) < denoise.size);
}

// Clamps to the image.
fn get_pixel_index(pixel: vec2i) -> u32 {
    let clamped = vec2u(clamp(pixel, vec2i(), vec2i(denoise.size) - 1));
    return clamped.y * denoise.size.x + clamped.x;
}

fn pack_guide(guide: Guide) -> vec4u {
    return vec4u(
        pack4x8snorm(vec4f(guide.normal, 0.0)),
        pack4x8unorm(vec4f(sqrt(guide.albedo), 0.0)),
        bitcast<vec2u>(vec2f(guide.depth, guide.sample_count)),
    );
}

fn load_guide(pixel: vec2i) -> Guide {
    let words = guides[get_pixel_index(pixel)];
    let albedo_root = unpack4x8unorm(words.y).rgb;
    let sample_count = select(0.0, bitcast<f32>(words.w), is_inside(pixel));
    return Guide(unpack4x8snorm(words.x).xyz, bitcast<f32>(words.z), albedo_root * albedo_root, sample_count);
}

// The smaller one-sided difference, which does not cross a silhouette.
fn estimate_depth_slope(pixel: vec2i, depth: f32, axis: vec2i) -> f32 {
    let backward = depth - load_guide(pixel - axis).depth;
    let forward = load_guide(pixel + axis).depth - depth;
    let is_forward = !is_inside(pixel - axis) | (is_inside(pixel + axis) & (abs(forward) < abs(backward)));
    return select(backward, forward, is_forward);
}

fn load_center(pixel: vec2i) -> Center {
    let guide = load_guide(pixel);
    return Center(
        pixel,
        guide,
        vec2f(estimate_depth_slope(pixel, guide.depth, vec2i(1, 0)), estimate_depth_slope(pixel, guide.depth, vec2i(0, 1))),
        normalize(select(guide.albedo, vec3f(1.0), (denoise.is_coverage != 0u) | (guide.sample_count == 0.0))),
    );
}

fn compute_squared_length(center: Center, color: vec3f) -> f32 {
    return dot(color * center.channel_weights, color * center.channel_weights);
}

// The weight of the pixel at `offset`, from the differences of its guides.
fn compute_guide_weight(center: Center, offset: vec2i) -> f32 {
    let guide = load_guide(center.pixel + offset);
    let normal_difference = guide.normal - center.guide.normal;
    let albedo_difference = guide.albedo - center.guide.albedo;
    let albedo_scale = dot(guide.albedo, guide.albedo) + dot(center.guide.albedo, center.guide.albedo);
    let expected_depth_change = dot(center.depth_gradient, vec2f(offset));
    let depth_error = abs(guide.depth - center.guide.depth - expected_depth_change);
    let distance = NORMAL_SENSITIVITY * dot(normal_difference, normal_difference)
        + ALBEDO_SENSITIVITY * dot(albedo_difference, albedo_difference) / max(albedo_scale, MIN_VARIANCE)
        + DEPTH_SENSITIVITY * depth_error / (length(vec2f(offset)) + DEPTH_SLOPE_TOLERANCE * abs(expected_depth_change));
    return select(0.0, exp(-distance), guide.sample_count > 0.0);
}

// The offsets of a pixel's eight neighbors.
fn get_tap_offset(tap_index: i32) -> vec2i {
    let index = tap_index + i32(tap_index >= 4);
    return vec2i(index % 3, index / 3) - 1;
}

// Suppresses fireflies, and converts the variance of a pixel's samples to that of their mean. A few samples say
// little about it, so it is pooled with that of similar neighbors, and with the differences between them.
@compute @workgroup_size(WORKGROUP_SIDE, WORKGROUP_SIDE)
fn estimate_variance(@builtin(global_invocation_id) id: vec3u) {
    let center = load_center(vec2i(id.xy));
    var signal = input_signal[get_pixel_index(center.pixel)];
    let sample_count = max(center.guide.sample_count, 1.0);
    var mean = vec4f();
    var moment = 0.0;
    var max_moment = 0.0;
    var weight_sum = MIN_WEIGHT;
    for (var tap_index = 0; tap_index < 8; tap_index++) {
        let offset = get_tap_offset(tap_index);
        let tap = input_signal[get_pixel_index(center.pixel + offset)];
        let difference = compute_squared_length(center, tap.rgb - signal.rgb) / (signal.w + tap.w + MIN_VARIANCE);
        // The squared t statistic, which is at most 1 if a single sample explains the difference.
        let significance = (sample_count - 1.0) * min(difference, MAX_DISTANCE);
        let weight = compute_guide_weight(center, offset) * exp(-max(significance - 1.0, 0.0));
        let tap_moment = compute_squared_length(center, tap.rgb);
        mean += tap * weight;
        moment += tap_moment * weight;
        max_moment = max(max_moment, select(0.0, tap_moment, is_inside(center.pixel + offset)));
        weight_sum += weight;
    }
    mean /= weight_sum;
    signal *= compute_firefly_scale(center, signal, max_moment);
    let spatial_variance = max(moment / weight_sum - compute_squared_length(center, mean.rgb), 0.0)
        + compute_squared_length(center, signal.rgb - mean.rgb);
    let variance = (signal.w + mean.w + SPATIAL_VARIANCE_WEIGHT * spatial_variance / sample_count)
        / (2.0 * (sample_count - 1.0 + SPATIAL_VARIANCE_WEIGHT));
    if is_inside(center.pixel) {
        // Stratified samples have less error than their variance suggests.
        output_signal[get_pixel_index(center.pixel)] = vec4f(signal.rgb, min(variance, MAX_SPATIAL_VARIANCE_RATIO * spatial_variance));
    }
}

// Dims a pixel that outshines all its neighbors, but by no more than its standard error explains. A highlight that
// all samples agree on therefore stays, and the bias vanishes as samples accumulate.
fn compute_firefly_scale(center: Center, signal: vec4f, max_neighbor_moment: f32) -> f32 {
    let magnitude = sqrt(compute_squared_length(center, signal.rgb));
    let error = select(magnitude, sqrt(signal.w / (center.guide.sample_count - 1.0)), center.guide.sample_count > 1.0);
    let limit = max(FIREFLY_RATIO * sqrt(max_neighbor_moment), magnitude - FIREFLY_DEVIATIONS * error);
    return select(1.0, limit / magnitude, magnitude > limit);
}

// One level of the à-trous filter.
@compute @workgroup_size(WORKGROUP_SIDE, WORKGROUP_SIDE)
fn filter_signal(@builtin(global_invocation_id) id: vec3u) {
    let center = load_center(vec2i(id.xy));
    let signal = input_signal[get_pixel_index(center.pixel)];
    var sum = signal;
    var weight_sum = 1.0;
    let growth = SENSITIVITY_GROWTH_PER_SAMPLE * (1.0 - 1.0 / f32(denoise.tap_spacing));
    let sensitivity = SIGNAL_SENSITIVITY * (1.0 + growth * center.guide.sample_count);
    var log_variance_sum = log(MIN_VARIANCE) * MIN_WEIGHT;
    var guide_weight_sum = MIN_WEIGHT;
    // The background needs no filter.
    let tap_count = select(0, 8, (signal.w > 0.0) | any(center.guide.normal != vec3f()));
    for (var tap_index = 0; tap_index < tap_count; tap_index++) {
        let direction = get_tap_offset(tap_index);
        let offset = direction * i32(denoise.tap_spacing);
        let tap = input_signal[get_pixel_index(center.pixel + offset)];
        // The cap keeps a noisy highlight from spreading into a pixel that is known to be dark.
        let variance = signal.w + min(tap.w, signal.w * MAX_TAP_VARIANCE_RATIO) + MIN_VARIANCE;
        let distance = sensitivity * compute_squared_length(center, tap.rgb - signal.rgb) / variance;
        let kernel_weight = select(TAP_WEIGHT, TAP_WEIGHT * TAP_WEIGHT, all(direction != vec2i()));
        let guide_weight = compute_guide_weight(center, offset);
        let weight = kernel_weight * guide_weight * exp(-min(distance, MAX_DISTANCE));
        log_variance_sum += log(tap.w + MIN_VARIANCE) * guide_weight;
        guide_weight_sum += guide_weight;
        sum += vec4f(tap.rgb, tap.w * weight) * weight;
        weight_sum += weight;
    }
    // Pixels whose samples all missed a rare, bright path have no variance, and would remain as dark spots.
    let min_variance = MIN_VARIANCE_RATIO * exp(log_variance_sum / guide_weight_sum)
        / (1.0 + center.guide.sample_count / MIN_VARIANCE_SAMPLE_COUNT);
    if is_inside(center.pixel) {
        let variance = max(sum.w / (weight_sum * weight_sum), min_variance);
        output_signal[get_pixel_index(center.pixel)] = vec4f(sum.rgb / weight_sum, variance);
    }
}
