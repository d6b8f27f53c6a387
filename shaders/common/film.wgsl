// The film's buffers, which are row-major. The GPU counterpart of `frame/film.rs`.
// They are never cleared: a pixel's first sample overwrites it.

struct Weights {
    node_visit: u32,
    primitive_test: u32,
    alpha_lookup: u32,
    continued: u32,
    grid_step: u32,
    ray: u32,
    shadow_ray: u32,
    depth: u32,
}

// For each pixel, `PLANE_COUNT` sums; see `frame/film_planes.rs`.
@group(0) @binding(29) var<storage, read_write> film_sums: array<vec4f>;
// The bits of `COST_MASK` hold the cost, and `DEPTH_LIMITED_BIT` is set if the depth limit terminated a ray.
@group(0) @binding(30) var<storage, read_write> film_costs: array<u32>;

fn get_sum_index(pixel_index: u32, plane: u32) -> u32 {
    return pixel_index * PLANE_COUNT + plane;
}

// Saturates at `COST_MASK`, which means an unknown cost.
fn accumulate_cost(previous: u32, sample_cost: u32, weights: Weights) -> u32 {
    let total = previous & COST_MASK;
    let cost = min(sample_cost, COST_MASK);
    return (previous & DEPTH_LIMITED_BIT) | select(min(total + cost, COST_MASK), max(total, cost), weights.depth != 0u);
}
