// The ray tracing kernel's entry point: traces one sample of each pixel of a tile.

struct DispatchUniforms {
    weights: Weights,
    // A primary ray's origin and direction are linear in the image position; see `scene::RayGenerator`.
    ray_origin: mat3x3f,
    ray_direction: mat3x3f,
    // The axes of `scene::ThinLens`, each followed by the focus distance.
    lens: mat2x4f,
    camera_media: MediumStack,
    view_axis: vec3f,
    near_plane: f32,
    // The distance from the near plane to the far plane.
    depth_range: f32,
    image_size: vec2u,
    first_pixel: vec2u,
    size: vec2u,
    film_origin: vec2u,
    // Added to a pixel's coordinates, it gives this sample's position relative to the image center.
    sample_offset: vec2f,
    // The ray cone's width at its origin, and its growth per unit of distance.
    cone_width: f32,
    cone_spread: f32,
    sample_index: u32,
    // The tile's last `sample_index`.
    last_sample_index: u32,
    frame_sample_count: u32,
    // NONE if there is no maximum depth.
    max_depth: u32,
    min_throughput: f32,
    // If nonzero, each workgroup renders one pixel, which then has the driver's whole loop iteration budget.
    one_pixel_per_workgroup: u32,
    totals_enabled: u32,
    // Always 2. It is a uniform so that the compiler cannot constant-fold it.
    runtime_two: u32,
    film_width: u32,
    costs_enabled: u32,
    lane_layout: LaneBufferLayout,
}

@group(1) @binding(0) var<uniform> dispatch: DispatchUniforms;

// Mesa's older software drivers allow 65,535 iterations in total for all loops of eight lanes. After that every
// loop silently runs once, so a loop that fails to run twice indicates that the pixel is invalid.
fn has_loop_budget() -> bool {
    var value = 0u;
    while value < dispatch.runtime_two {
        value = value * dispatch.runtime_two + 1u;
    }
    return value == 3u;
}

fn write_counters(pixel_index: u32, stripe: u32) {
    if dispatch.costs_enabled != 0u {
        let previous = select(film_costs[pixel_index], 0u, dispatch.sample_index == 0u);
        film_costs[pixel_index] = accumulate_cost(previous, compute_pixel_cost(), dispatch.weights)
            | select(0u, DEPTH_LIMITED_BIT, depth_limited);
    }
    if dispatch.totals_enabled != 0u {
        // Unrolled, because a loop here could exhaust the iteration budget after `has_loop_budget` has checked it.
        add_four_counters(stripe * STRIPE_SIZE, vec4u(counters[0], counters[1], counters[2], counters[3]));
        add_four_counters(stripe * STRIPE_SIZE + 4u, vec4u(counters[4], counters[5], counters[6], counters[7]));
        add_four_counters(stripe * STRIPE_SIZE + 8u, vec4u(counters[8], counters[9], counters[10], counters[11]));
    }
}

fn add_four_counters(first_index: u32, amounts: vec4u) {
    add_to_counter_buffer(first_index, amounts.x);
    add_to_counter_buffer(first_index + 1u, amounts.y);
    add_to_counter_buffer(first_index + 2u, amounts.z);
    add_to_counter_buffer(first_index + 3u, amounts.w);
}

// The first sample overwrites the sum.
fn add_to_plane(pixel_index: u32, plane: u32, amount: vec4f) {
    let index = get_sum_index(pixel_index, plane);
    var sum = amount;
    if dispatch.sample_index != 0u {
        sum += film_sums[index];
    }
    film_sums[index] = sum;
}

// A debug view's value, and its weight.
var<private> raw_value_sample: vec4f;

fn add_to_film(pixel_index: u32, radiance: vec3f) {
    add_to_plane(pixel_index, RADIANCE_PLANE, vec4f(radiance, 1.0));
    if HAS_UNLIT {
        add_to_plane(pixel_index, UNLIT_PLANE, unlit_sample);
    }
    if HAS_COVERAGE {
        add_to_plane(pixel_index, COVERAGE_PLANE, compute_coverage_sample());
    }
    if HAS_RAW_VALUE {
        add_to_plane(pixel_index, RAW_VALUE_PLANE, raw_value_sample);
    }
    if HAS_ALBEDO {
        add_guides_to_film(pixel_index, radiance, compute_coverage_sample().rgb);
    }
}

// See `film/convergence.wgsl`.
fn is_converged(pixel_index: u32) -> bool {
    let has_samples = film_sums[get_sum_index(pixel_index, RADIANCE_PLANE)].w > 0.0;
    return has_samples & (film_sums[get_sum_index(pixel_index, MOMENTS_PLANE)].w != 0.0);
}

// The other planes of a pixel without samples are ignored.
fn clear_film_pixel(pixel_index: u32) {
    film_sums[get_sum_index(pixel_index, RADIANCE_PLANE)] = vec4f();
    if COUNTERS_ENABLED && dispatch.costs_enabled != 0u {
        film_costs[pixel_index] = 0u;
    }
}

// The dispatch's sample of one pixel.
struct PixelSample {
    pixel: vec2u,
    pixel_index: u32,
    seed: u32,
    // The number of samples that the film has.
    sample_count: u32,
    is_traced: bool,
}

fn begin_sample(tile_pixel: vec2u) -> PixelSample {
    begin_lane_sample(tile_pixel);
    let pixel = dispatch.first_pixel + tile_pixel;
    let film_pixel = pixel - dispatch.film_origin;
    var sample = PixelSample(pixel, film_pixel.y * dispatch.film_width + film_pixel.x, hash_pcg((pixel.y << 16u) | pixel.x), 0u, false);
    if HAS_MOMENTS && dispatch.sample_index != 0u && is_converged(sample.pixel_index) {
        return sample;
    }
    if dispatch.sample_index != 0u || dispatch.one_pixel_per_workgroup != 0u {
        sample.sample_count = u32(film_sums[get_sum_index(sample.pixel_index, RADIANCE_PLANE)].w);
    }
    // A pixel that missed a sample skips all later ones, so its sample count tells a retry which are missing.
    // An incomplete pixel corrupts the tile's attribution, probe records and lane counts, so their retry traces every pixel.
    sample.is_traced = sample.sample_count == dispatch.sample_index || ATTRIBUTION_ENABLED || PROBE_ENABLED || COUNTS_LANES;
    if !sample.is_traced {
        abandon_sample(sample);
    }
    return sample;
}

// Adds nothing to the film, and reports the pixel if it then lacks the tile's last sample.
fn abandon_sample(sample: PixelSample) {
    if sample.sample_count == 0u {
        clear_film_pixel(sample.pixel_index);
    }
    if sample.sample_count <= dispatch.sample_index && dispatch.sample_index == dispatch.last_sample_index {
        atomicAdd(&status.incomplete_pixel_count, 1u);
    }
}

fn finish_sample(sample: PixelSample, radiance: vec3f, stripe: u32) {
    write_lane_counts();
    if sample.sample_count != dispatch.sample_index || !has_loop_budget() {
        abandon_sample(sample);
        return;
    }
    // Clamping to 1 before averaging keeps the edges of over-bright surfaces antialiased. Clamping to FAR
    // keeps one overflow from corrupting the pixel's other samples.
    let max_radiance = select(FAR, 1.0, !LINEAR_COLOR && !IS_PATH_TRACED && dispatch.frame_sample_count > 1u);
    add_to_film(sample.pixel_index, clamp(radiance, vec3f(), vec3f(max_radiance)));
    if COUNTERS_ENABLED {
        write_counters(sample.pixel_index, stripe);
    }
}

// The position in the tile of a workgroup's pixel. Ranks are in Morton order, so that lanes which execute in
// lockstep trace coherent rays.
fn locate_workgroup_pixel(group: vec2u, rank: u32) -> vec2u {
    let local_pixel = ((vec2u(rank, rank >> 1u) & vec2u(1u))
        | ((vec2u(rank >> 1u, rank >> 2u)) & vec2u(2u))
        | (vec2u(rank >> 2u, rank >> 3u) & vec2u(4u)));
    return select(group * vec2u(WORKGROUP_WIDTH, WORKGROUP_HEIGHT) + local_pixel, group, dispatch.one_pixel_per_workgroup != 0u);
}

fn is_rendered(tile_pixel: vec2u, rank: u32) -> bool {
    return all(tile_pixel < dispatch.size) && (dispatch.one_pixel_per_workgroup == 0u || rank == 0u);
}

@compute @workgroup_size(WORKGROUP_WIDTH, WORKGROUP_HEIGHT)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    lane_index = lane;
    let tile_pixel = locate_workgroup_pixel(group.xy, lane);
    if REGENERATES_PATHS {
        render_workgroup_paths(group.xy, lane);
    } else if is_rendered(tile_pixel, lane) {
        let sample = begin_sample(tile_pixel);
        if sample.is_traced {
            finish_sample(sample, trace_pixel(sample.pixel, sample.seed), group.y % STRIPE_COUNT);
        }
    }
    report_finished(lane);
}
