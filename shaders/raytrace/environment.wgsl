// Environment lighting. `gpu_scene/environment_maps.rs` describes the layout of `environment_maps`, and
// `geometry/environment_distribution.rs` the cells that are sampled.

struct EnvironmentSample {
    direction: vec3f,
    radiance: vec3f,
    // Per solid angle. It is 0 only where `radiance` is.
    pdf: f32,
}

struct IntervalSample {
    index: u32,
    // The position within the interval, which is uniformly distributed again.
    u: f32,
}

const ENVIRONMENT_BACKDROP_LEVEL = ENVIRONMENT_LEVEL_COUNT;
const ENVIRONMENT_BASE_OFFSET = 3u * (ENVIRONMENT_LEVEL_COUNT + 1u) + 1u;

// Three 9-bit mantissas and a shared exponent.
fn load_environment_texel(offset: u32) -> vec3f {
    let word = environment_maps[offset];
    let mantissas = vec3i((vec3u(word) >> vec3u(0u, 9u, 18u)) & vec3u(511u));
    return vec3f(mantissas) * bitcast<f32>(((word >> 27u) + 127u) << 23u);
}

fn load_environment_size(level: u32) -> vec2u {
    return vec2u(environment_maps[3u * level], environment_maps[3u * level + 1u]);
}

// The top left, top right, bottom left and bottom right texel, where `corner` is the position of the first.
fn load_environment_cell(offset: u32, size: vec2u, corner: vec2f) -> mat4x3f {
    let columns = wrap_indices(corner.x + vec2f(0.0, 1.0), f32(size.x), WRAP_REPEAT);
    let rows = offset + wrap_indices(corner.y + vec2f(0.0, 1.0), f32(size.y), WRAP_CLAMP) * size.x;
    return mat4x3f(
        load_environment_texel(rows.x + columns.x),
        load_environment_texel(rows.x + columns.y),
        load_environment_texel(rows.y + columns.x),
        load_environment_texel(rows.y + columns.y),
    );
}

fn interpolate_environment_cell(cell: mat4x3f, fraction: vec2f) -> vec3f {
    return mix(mix(cell[0], cell[1], fraction.x), mix(cell[2], cell[3], fraction.x), fraction.y) * scene.environment_scale;
}

fn evaluate_environment_level(level: u32, uv: vec2f) -> vec3f {
    let size = load_environment_size(level);
    let offset = environment_maps[3u * level + 2u];
    // The first and last row of a prefiltered level are centered on the poles.
    let position = uv * vec2f(size) - vec2f(0.5, select(uv.y, 0.5, offset == ENVIRONMENT_BASE_OFFSET));
    return interpolate_environment_cell(load_environment_cell(offset, size, floor(position)), position - floor(position));
}

fn compute_environment_uv(direction: vec3f) -> vec2f {
    let rotated = scene.environment_from_world * direction;
    return vec2f(0.5 - compute_angle(rotated.y, rotated.x) / (2.0 * PI), compute_angle(length(rotated.xy), rotated.z) / PI);
}

// What a camera ray sees instead of the environment, with `HAS_BACKDROP`.
fn evaluate_backdrop(direction: vec3f) -> vec3f {
    return evaluate_environment_level(ENVIRONMENT_BACKDROP_LEVEL, compute_environment_uv(direction));
}

// The radiance from the unit vector `direction`, prefiltered for `roughness`.
fn evaluate_environment(direction: vec3f, roughness: f32) -> vec3f {
    if !HAS_ENVIRONMENT_MAP {
        return vec3f();
    }
    let uv = compute_environment_uv(direction);
    // Alpha doubles from each prefiltered level to the next.
    let relative_alpha = roughness * roughness * f32(1u << (ENVIRONMENT_LEVEL_COUNT - 2u));
    let level = select(min(relative_alpha, 1.0) + log2(max(relative_alpha, 1.0)), f32(ENVIRONMENT_LEVEL_COUNT - 1u), roughness >= 1.0);
    var radiance = evaluate_environment_level(u32(level), uv);
    if fract(level) > 0.0 {
        radiance = mix(radiance, evaluate_environment_level(u32(level) + 1u, uv), fract(level));
    }
    return radiance;
}

fn count_environment_guides(interval_count: u32) -> u32 {
    return 1u << firstLeadingBit(max(interval_count / ENVIRONMENT_INTERVALS_PER_GUIDE, 1u));
}

fn count_environment_table_words(interval_count: u32) -> u32 {
    return interval_count + count_environment_guides(interval_count) + 2u;
}

// Inverts the cumulative distribution at `offset`. Its guide table leaves a few intervals to search.
fn sample_environment_table(offset: u32, interval_count: u32, unclamped_u: f32) -> IntervalSample {
    let u = min(unclamped_u, 0.99999994);
    let guide_offset = offset + interval_count + 1u + u32(u * f32(count_environment_guides(interval_count)));
    var low = environment_maps[guide_offset];
    var high = environment_maps[guide_offset + 1u];
    while low < high {
        let middle = (low + high + 1u) / 2u;
        let is_below = bitcast<f32>(environment_maps[offset + middle]) <= u;
        low = select(low, middle, is_below);
        high = select(middle - 1u, high, is_below);
    }
    let bounds = bitcast<vec2f>(vec2u(environment_maps[offset + low], environment_maps[offset + low + 1u]));
    return IntervalSample(low, (u - bounds.x) / (bounds.y - bounds.x));
}

// Samples 0..1 with a density that is linear from `weights.x` to `weights.y`.
fn sample_linear_density(weights: vec2f, u: f32) -> f32 {
    let denominator = weights.x + sqrt(mix(weights.x * weights.x, weights.y * weights.y, saturate(u)));
    return select(u, min(u * (weights.x + weights.y) / denominator, 1.0), denominator > 0.0);
}

// The polar angles of the top and the bottom of a row of cells.
fn compute_cell_row_angles(row: f32) -> vec2f {
    return saturate((row + vec2f(-0.5, 0.5)) / f32(load_environment_size(0u).y)) * PI;
}

fn compute_environment_cell_pdf(radiance: vec3f, row_angles: vec2f, sin_theta: f32) -> f32 {
    return dot(radiance, vec3f(1.0 / 3.0)) / max(scene.environment_power, 1e-30)
        * sin((row_angles.x + row_angles.y) / 2.0) / max(sin_theta, 1e-6);
}

// Warps `u` in the unit square to a direction, with a density proportional to its interpolated radiance.
fn sample_environment(u: vec2f) -> EnvironmentSample {
    if !HAS_ENVIRONMENT_MAP {
        return EnvironmentSample(vec3f(0.0, 0.0, 1.0), vec3f(), 0.0);
    }
    let size = load_environment_size(0u);
    let row_table = environment_maps[ENVIRONMENT_BASE_OFFSET - 1u];
    let row = sample_environment_table(row_table, size.y + 1u, u.y);
    let column_table = row_table + count_environment_table_words(size.y + 1u) + row.index * count_environment_table_words(size.x);
    let column = sample_environment_table(column_table, size.x, u.x);
    let cell = load_environment_cell(ENVIRONMENT_BASE_OFFSET, size, vec2f(f32(column.index), f32(row.index) - 1.0));
    let weights = vec3f(1.0) * cell;
    let y = sample_linear_density(weights.xz + weights.yw, row.u);
    let x = sample_linear_density(mix(weights.xy, weights.zw, y), column.u);

    let row_angles = compute_cell_row_angles(f32(row.index));
    let theta = mix(row_angles.x, row_angles.y, y);
    let longitude = (0.5 - (f32(column.index) + 0.5 + x) / f32(size.x)) * 2.0 * PI;
    let rotated = vec3f(vec2f(cos(longitude), sin(longitude)) * sin(theta), cos(theta));
    let radiance = interpolate_environment_cell(cell, vec2f(x, y));
    return EnvironmentSample(rotated * scene.environment_from_world, radiance, compute_environment_cell_pdf(radiance, row_angles, sin(theta)));
}

// The density per solid angle with which `sample_environment` returns `direction`.
fn compute_environment_pdf(direction: vec3f) -> f32 {
    return compute_environment_pdf_from_radiance(direction, evaluate_environment(direction, 0.0));
}

// `radiance` is `evaluate_environment(direction, 0.0)`.
fn compute_environment_pdf_from_radiance(direction: vec3f, radiance: vec3f) -> f32 {
    if !HAS_ENVIRONMENT_MAP {
        return 0.0;
    }
    let rotated = scene.environment_from_world * direction;
    let sin_theta = length(rotated.xy);
    let row = round(compute_angle(sin_theta, rotated.z) / PI * f32(load_environment_size(0u).y));
    return compute_environment_cell_pdf(radiance, compute_cell_row_angles(row), sin_theta);
}
