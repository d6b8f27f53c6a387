// A second entry point, without shading: the mask of the pixels that show a highlight's surfaces.
// `frame/highlight.rs` declares the constants.

// Two bits per counter slot: `MASK_REJECT`, `MASK_ACCEPT` or `MASK_CONTINUE`.
@group(1) @binding(20) var<storage> mask_actions: array<u32>;
// 1 if the ray through the pixel's center is accepted.
@group(1) @binding(21) var<storage, read_write> mask_centers: array<u32>;
// The number of accepted samples.
@group(1) @binding(22) var<storage, read_write> mask_counts: array<u32>;
@group(1) @binding(23) var<storage, read_write> is_mask_visible: atomic<u32>;

// Returns the counter slot of the first surface beyond `t_start`, and moves that past it. A miss returns slot 0.
fn find_next_slot(primary_ray: Ray, t_start: ptr<function, f32>) -> u32 {
    if HAS_GRID {
        let coverage = traverse_grid(primary_ray, 0.0, FAR, scene.grid.heading, false);
        return select(0u, get_grid_counter_slot(grid_hit.material), coverage > 0.0);
    }
    trace_closest(Ray(evaluate_ray(primary_ray, *t_start), primary_ray.direction), INITIAL_HIT_KEY);
    let key = hits[0].key;
    let t = *t_start + key.t;
    if hit_count == 0u || is_beyond_far_plane(primary_ray, t) {
        return 0u;
    }
    *t_start = t + 2.0 * compute_hit_tolerance(primary_ray, t);
    return load_instance(key.instance).first_counter_slot + load_part(load_primitive(hits[0].primitive)).counter_slot;
}

// The counterpart of `compute_mask_sample_offset` in `frame/highlight.rs`.
fn generate_mask_ray(pixel: vec2u, sample_index: u32) -> Ray {
    let lattice_point = vec2f((vec2u(1u, 2u) * sample_index + 2u) % MASK_SAMPLE_COUNT);
    let offset = dispatch.sample_offset + (lattice_point - 2.0) / f32(MASK_SAMPLE_COUNT);
    let image_position = vec3f(vec2f(pixel) + offset, 1.0);
    return move_to_near_plane(Ray(dispatch.ray_origin * image_position, normalize(dispatch.ray_direction * image_position)));
}

fn count_accepted_samples(pixel: vec2u, first_sample: u32, end_sample: u32) -> u32 {
    var count = 0u;
    for (var sample_index = first_sample; sample_index < end_sample; sample_index++) {
        let ray = generate_mask_ray(pixel, sample_index);
        var t_start = 0.0;
        var action = MASK_CONTINUE;
        for (var layer = 0u; (layer < MAX_MASK_LAYERS) & (action == MASK_CONTINUE); layer++) {
            let slot = find_next_slot(ray, &t_start);
            action = (mask_actions[slot / 16u] >> (2u * (slot % 16u))) & 3u;
        }
        count += u32(action == MASK_ACCEPT);
    }
    return count;
}

// A neighbor outside the image is replaced with the pixel itself.
fn count_accepted_neighbors(pixel: vec2u) -> u32 {
    let low = max(pixel, vec2u(1u)) - 1u;
    let high = min(pixel + 1u, dispatch.size - 1u);
    let stride = dispatch.film_width;
    return mask_centers[pixel.y * stride + low.x] + mask_centers[pixel.y * stride + high.x]
        + mask_centers[low.y * stride + pixel.x] + mask_centers[high.y * stride + pixel.x];
}

// With a `sample_index` of 0 it traces the pixel centers, and with 1 the other samples of the pixels on an edge.
// `size` is that of the whole image, and `film_width` is the stride of the mask.
@compute @workgroup_size(WORKGROUP_WIDTH, WORKGROUP_HEIGHT)
fn render_mask(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    lane_index = lane;
    let pixel = dispatch.first_pixel + id.xy;
    if all(pixel < dispatch.size) {
        let index = pixel.y * dispatch.film_width + pixel.x;
        var center = 0u;
        var end_sample = 1u;
        if dispatch.sample_index != 0u {
            center = mask_centers[index];
            end_sample = select(1u, MASK_SAMPLE_COUNT, count_accepted_neighbors(pixel) != 4u * center);
        }
        let count = count_accepted_samples(pixel, dispatch.sample_index, end_sample);
        if dispatch.sample_index == 0u {
            mask_centers[index] = count;
        } else {
            mask_counts[index] = select(center + count, center * MASK_SAMPLE_COUNT, end_sample == 1u);
        }
        if count != 0u {
            atomicStore(&is_mask_visible, 1u);
        }
    }
    report_finished(lane);
}
