// Bins the film's costs. The GPU counterpart of `frame/histogram.rs`.

struct HistogramTotals {
    sum_low: atomic<u32>,
    sum_high: atomic<u32>,
    max_cost: atomic<u32>,
    depth_limited_count: atomic<u32>,
    unknown_cost_count: atomic<u32>,
    // The complement of the lowest index of a pixel with the highest cost, known or not.
    inverted_max_index: atomic<u32>,
}

struct Histogram {
    totals: HistogramTotals,
    bins: array<atomic<u32>>,
}

@group(0) @binding(5) var<storage, read_write> histogram: Histogram;
// Each span's highest cost, and the index of its first pixel with that cost.
@group(0) @binding(6) var<storage, read_write> span_maxima: array<vec2u>;

fn add_to_sum(low: u32, high: u32) {
    let carry = u32(atomicAdd(&histogram.totals.sum_low, low) > ~low);
    if high + carry != 0u {
        atomicAdd(&histogram.totals.sum_high, high + carry);
    }
}

fn add_run(cost: u32, pixel_count: u32) {
    if cost == COST_MASK {
        atomicAdd(&histogram.totals.unknown_cost_count, pixel_count);
    } else {
        let half_bits = bitcast<u32>(0.5f);
        atomicAdd(&histogram.bins[(max(bitcast<u32>(f32(cost)), half_bits) - half_bits) >> TRUNCATED_BITS], pixel_count);
    }
}

// Adds each run of equal costs at once, because atomic operations are slow.
@compute @workgroup_size(WORKGROUP_SIZE)
fn bin_spans(@builtin(global_invocation_id) id: vec3u) {
    let span = get_span(id);
    if span.start == span.rendered_end {
        return;
    }
    // The sums of the costs' low and high 16 bits, which cannot overflow within a span.
    var sums = vec2u();
    var max_known_cost = 0u;
    var depth_limited_count = 0u;
    var maximum = vec2u(0u, span.start * film.size.x + span.x);
    var run_start = span.start;
    var run_value = film_costs[maximum.y];
    for (var y = span.start + 1u; y <= span.rendered_end; y++) {
        let value = film_costs[min(y, span.rendered_end - 1u) * film.size.x + span.x];
        if (value != run_value) | (y == span.rendered_end) {
            let cost = run_value & COST_MASK;
            let known_cost = select(cost, 0u, cost == COST_MASK);
            add_run(cost, y - run_start);
            sums += vec2u(known_cost & 0xffffu, known_cost >> 16u) * (y - run_start);
            max_known_cost = max(max_known_cost, known_cost);
            depth_limited_count += select(0u, y - run_start, cost != run_value);
            maximum = select(maximum, vec2u(cost, run_start * film.size.x + span.x), cost > maximum.x);
            run_start = y;
            run_value = value;
        }
    }
    let high_sum = sums.y + (sums.x >> 16u);
    add_to_sum((high_sum << 16u) | (sums.x & 0xffffu), high_sum >> 16u);
    atomicMax(&histogram.totals.max_cost, max_known_cost);
    if depth_limited_count != 0u {
        atomicAdd(&histogram.totals.depth_limited_count, depth_limited_count);
    }
    span_maxima[id.y * film.size.x + span.x] = maximum;
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn locate_maximum(@builtin(global_invocation_id) id: vec3u) {
    let span = get_span(id);
    if span.start == span.rendered_end {
        return;
    }
    let has_unknown_cost = atomicLoad(&histogram.totals.unknown_cost_count) != 0u;
    let maximum = span_maxima[id.y * film.size.x + span.x];
    if maximum.x == select(atomicLoad(&histogram.totals.max_cost), COST_MASK, has_unknown_cost) {
        atomicMax(&histogram.totals.inverted_max_index, ~maximum.y);
    }
}
