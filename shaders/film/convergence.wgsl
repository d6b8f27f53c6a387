// Adaptive sampling: stops the blocks of pixels that have converged. The GPU counterpart of `frame/convergence.rs`.

struct ConvergenceUniforms {
    size: vec2u,
    exposure: f32,
    max_variance: f32,
}

@group(0) @binding(7) var<uniform> convergence: ConvergenceUniforms;
@group(0) @binding(8) var<storage, read_write> active_block_count: atomic<u32>;

fn estimate_display_variance(pixel_index: u32) -> f32 {
    let sum = film_sums[get_sum_index(pixel_index, RADIANCE_PLANE)];
    let radiance = sum.rgb / sum.w * convergence.exposure;
    let moments = film_sums[get_sum_index(pixel_index, MOMENTS_PLANE)] / sum.w;
    let level = dot(radiance, vec3f(1.0 / 3.0));
    var variance = (moments.y * convergence.exposure * convergence.exposure - dot(radiance, radiance)) / 3.0;
    variance /= 4.0 * (level + CONVERGENCE_BLACK_LEVEL) * (level + 1.0);
    if HAS_COVERAGE {
        let coverage = film_sums[get_sum_index(pixel_index, COVERAGE_PLANE)].rgb / sum.w;
        variance += (moments.z - dot(coverage, coverage)) / 3.0;
    }
    if HAS_UNLIT {
        variance += film_sums[get_sum_index(pixel_index, UNLIT_PLANE)].w / sum.w;
    }
    return variance;
}

// Each invocation handles one block.
@compute @workgroup_size(WORKGROUP_SIDE, WORKGROUP_SIDE)
fn mark_converged_blocks(@builtin(global_invocation_id) id: vec3u) {
    let origin = min(id.xy * CONVERGENCE_BLOCK_SIZE, convergence.size);
    let size = min(vec2u(CONVERGENCE_BLOCK_SIZE), convergence.size - origin);
    let first_index = origin.y * convergence.size.x + origin.x;
    let pixel_count = size.x * size.y;
    var variance_sum = 0.0;
    for (var index = 0u; index < pixel_count; index++) {
        variance_sum += estimate_display_variance(first_index + index / size.x * convergence.size.x + index % size.x);
    }
    if variance_sum <= convergence.max_variance * f32(pixel_count) {
        for (var index = 0u; index < pixel_count; index++) {
            let pixel_index = first_index + index / size.x * convergence.size.x + index % size.x;
            film_sums[get_sum_index(pixel_index, MOMENTS_PLANE)].w = 1.0;
        }
    } else {
        atomicAdd(&active_block_count, 1u);
    }
}
