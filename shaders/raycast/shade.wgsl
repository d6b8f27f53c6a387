// The raycaster's second kernel: each invocation shades a vertical span of pixels from its column's hits.
// A span loads its column once, and a floor tile once per cell, because loads are slow on software drivers.
// Color channels range from 0 to 255.

@group(0) @binding(7) var<storage, read_write> pixels: array<u32>;

struct RowRange {
    start: i32,
    end: i32,
}

// A `ColumnHit` with the values that are constant from its top to its bottom precomputed.
struct WallSlice {
    depth: f32,
    brightness: f32,
    level: MipLevel,
    u_taps: LinearTaps,
}

// The intersection of a pixel's ray with the floor plane or the ceiling plane.
struct PlaneHit {
    y: i32,
    slope: f32,
    depth: f32,
    // The depth per unit of height, upward or downward.
    inverse_slope: f32,
    // Relative to the cell that contains the camera.
    cell: vec2f,
    uv: vec2f,
}

// The change in height of the rays of row `y` per unit of depth.
fn compute_row_slope(y: i32) -> f32 {
    return view.first_sample.y - f32(y) * view.pixel_size;
}

// The length of a ray per unit of depth.
fn compute_distance_scale(direction: vec2f, slope: f32) -> f32 {
    return sqrt(dot(direction, direction) + slope * slope);
}

// The rows of `span` that a wall slice at `depth` covers. An empty range still separates the rows above from those below.
fn compute_slice_rows(depth: f32, span: RowRange) -> RowRange {
    let slopes = (vec2(1.0, 0.0) - view.eye_height) / max(depth, 1.0 / MAX_DISTANCE);
    let rows = vec2i(clamp(ceil((view.first_sample.y - slopes) / view.pixel_size), vec2(f32(span.start)), vec2(f32(span.end))));
    return RowRange(rows.x, rows.y);
}

fn apply_fog(color: vec3f, alpha: f32, distance: f32) -> vec3f {
    let fog = view.fog_color * alpha;
    return fog + (color - fog) * exp2(-view.fog_density * distance);
}

// The indices that row 0 of the invocation's column would have in `pixels` and in the film. They may wrap around.
var<private> first_pixel_index: u32;
var<private> first_film_index: u32;

fn get_pixel_index(y: i32) -> u32 {
    return first_pixel_index + bitcast<u32>(y) * view.image_stride;
}

fn get_film_index(y: i32) -> u32 {
    return first_film_index + bitcast<u32>(y) * view.film_width;
}

fn write_pixel(y: i32, color: vec3f) {
    let rounded = vec3(round_to_int(color.r), round_to_int(color.g), round_to_int(color.b));
    let bytes = bitcast<vec3u>(min(rounded, vec3(255)));
    pixels[get_pixel_index(y)] = bytes.r | (bytes.g << 8u) | (bytes.b << 16u) | 0xff000000u;
}

fn make_wall_slice(hit: ColumnHit) -> WallSlice {
    let level = select_mip_level(textures[hit.texture_index], vec2(hit.footprint, view.footprint * hit.depth));
    return WallSlice(hit.depth, hit.brightness, level, compute_linear_taps(hit.u, level.size.x, level.sharpness.x));
}

fn sample_wall_slice(slice: WallSlice, slope: f32) -> vec4f {
    return sample_mip_level(slice.level, slice.u_taps, 1.0 - view.eye_height - slope * slice.depth);
}

fn shade_opaque_hit(column: Column, rows: RowRange) {
    let slice = make_wall_slice(column.opaque_hit);
    let light = fit_wall_light(column.opaque_light, slice.depth);
    for (var y = rows.start; y < rows.end; y++) {
        let slope = compute_row_slope(y);
        var brightness = vec3(slice.brightness);
        if IS_LIT {
            brightness = evaluate_wall_light(light, slope);
        }
        let color = sample_wall_slice(slice, slope).rgb * brightness;
        write_pixel(y, apply_fog(color, 255.0, slice.depth * compute_distance_scale(column.direction, slope)));
    }
}

fn intersect_floor_or_ceiling(direction: vec2f, y: i32) -> PlaneHit {
    let slope = compute_row_slope(y);
    let inverse_slope = 1.0 / max(abs(slope), 1.0 / MAX_DISTANCE);
    let depth = select(view.eye_height, 1.0 - view.eye_height, slope > 0.0) * inverse_slope;
    let position = fract(view.eye) + direction * depth;
    return PlaneHit(y, slope, depth, inverse_slope, floor(position), position - floor(position));
}

// Returns `NO_TEXTURE` for the sky and for the ground outside the grid.
fn find_plane_texture(hit: PlaneHit) -> u32 {
    let cell = vec2i(floor(view.eye) + hit.cell);
    if !is_in_grid(cell, view.grid_size) {
        return NO_TEXTURE;
    }
    let tile_index = load_tile_index(cell, view.grid_size);
    return select(grid_tiles[tile_index].floor_texture, grid_tiles[tile_index].ceiling_texture, hit.slope > 0.0);
}

// Moves `hit` down one row, skipping `wall_rows`. Returns whether it left its cell, its plane or `span`.
fn advance_row(hit: ptr<function, PlaneHit>, direction: vec2f, span: RowRange, wall_rows: RowRange) -> bool {
    let previous = *hit;
    let next = intersect_floor_or_ceiling(
        direction,
        select(previous.y + 1, wall_rows.end, previous.y + 1 == wall_rows.start),
    );
    *hit = next;
    return (next.y >= span.end) | any(next.cell != previous.cell) | ((next.slope > 0.0) != (previous.slope > 0.0));
}

fn shade_plane_hit(hit: PlaneHit, direction: vec2f, texture: TextureInfo, brightness: vec3f) {
    let footprint_scale = max(abs(get_right_vector()), abs(direction) * hit.inverse_slope);
    let level = select_mip_level(texture, footprint_scale * (view.footprint * hit.depth));
    let texel = sample_mip_level(level, compute_linear_taps(hit.uv.x, level.size.x, level.sharpness.x), hit.uv.y);
    write_pixel(
        hit.y,
        apply_fog(texel.rgb * brightness, 255.0, hit.depth * compute_distance_scale(direction, hit.slope)),
    );
}

// Shades the rows of `hit`'s cell, and loads the light once per patch.
fn shade_lit_cell(
    hit: ptr<function, PlaneHit>,
    direction: vec2f,
    texture: TextureInfo,
    span: RowRange,
    wall_rows: RowRange,
) {
    var has_left_cell = false;
    while !has_left_cell {
        let light = load_patch_light((*hit).cell, (*hit).uv, direction, (*hit).slope > 0.0);
        loop {
            shade_plane_hit(*hit, direction, texture, light.base + light.gradient * (*hit).depth);
            has_left_cell = advance_row(hit, direction, span, wall_rows);
            continuing { break if has_left_cell | ((*hit).depth < light.depths.x) | ((*hit).depth > light.depths.y); }
        }
    }
}

// Shades the rows of `span` outside `wall_rows`: floors and ceilings, or the sky and ground where there are none.
fn shade_floor_and_ceiling(direction: vec2f, span: RowRange, wall_rows: RowRange) {
    var hit = intersect_floor_or_ceiling(direction, select(span.start, wall_rows.end, span.start == wall_rows.start));
    while hit.y < span.end {
        let texture_index = find_plane_texture(hit);
        if texture_index == NO_TEXTURE {
            loop {
                let distance_scale = compute_distance_scale(direction, hit.slope);
                let color = 255.0 * compute_sky_color(
                    view.horizon_color,
                    view.zenith_color,
                    hit.slope / distance_scale,
                );
                write_pixel(hit.y, apply_fog(color, 255.0, hit.depth * distance_scale));
                continuing { break if advance_row(&hit, direction, span, wall_rows); }
            }
        } else if IS_LIT {
            shade_lit_cell(&hit, direction, textures[texture_index], span, wall_rows);
        } else {
            let texture = textures[texture_index];
            loop {
                shade_plane_hit(hit, direction, texture, vec3(1.0));
                continuing { break if advance_row(&hit, direction, span, wall_rows); }
            }
        }
    }
}

// Composites the column's layers over a pixel front to back, so that it can stop below `MIN_TRANSMITTANCE`.
// `first_slice` is the nearest layer, which is the only one for most pixels.
// Returns the number of layers that it sampled, and the number that it continued through.
fn composite_layers(column: Column, first_slice: WallSlice, x: u32, y: i32) -> vec2u {
    let plane_hit = intersect_floor_or_ceiling(column.direction, y);
    let distance_scale = compute_distance_scale(column.direction, plane_hit.slope);
    let layer_count = min(column.layer_count, view.layers_per_column);
    var color = vec3(0.0);
    var transmittance = 1.0;
    var read_count = 0u;
    loop {
        let index = x * view.layers_per_column + read_count;
        var slice = first_slice;
        if read_count > 0u {
            slice.depth = layers[index].depth;
        }
        if slice.depth > plane_hit.depth {
            break;
        }
        if read_count > 0u {
            slice = make_wall_slice(layers[index]);
        }
        let texel = sample_wall_slice(slice, plane_hit.slope);
        // Most of a sprite is transparent.
        if texel.a > 0.0 {
            var lit_color = texel.rgb;
            if IS_LIT {
                lit_color *= unpack_light(layers[index].light) * EXPOSURE_PER_CHANNEL_VALUE;
            }
            color += transmittance * apply_fog(lit_color, texel.a, slice.depth * distance_scale);
            transmittance *= 1.0 - texel.a * (1.0 / 255.0);
        }
        read_count++;
        continuing { break if (transmittance < MIN_TRANSMITTANCE) | (read_count >= layer_count); }
    }
    if transmittance < 1.0 {
        write_pixel(y, color + transmittance * unpack_texel(pixels[get_pixel_index(y)]).rgb);
    }
    return vec2u(read_count, read_count - u32(transmittance < MIN_TRANSMITTANCE));
}

fn add_pixel_cost(y: i32, cost: u32) {
    var total = cost;
    if HAS_RADIANCE && view.sample_index != 0u {
        total = accumulate_cost(film_costs[get_film_index(y)], cost, view.weights);
    }
    film_costs[get_film_index(y)] = total;
}

fn add_to_film_sums(span: RowRange) {
    for (var y = span.start; y < span.end; y++) {
        let sample = vec4f(unpack_texel(pixels[get_pixel_index(y)]).rgb / 255.0, 1.0);
        film_sums[get_film_index(y)] = select(film_sums[get_film_index(y)] + sample, sample, view.sample_index == 0u);
    }
}

fn shade_span(x: u32, span: RowRange) {
    let column = columns[x];
    first_pixel_index = view.first_column + x - view.rows.x * view.image_stride;
    first_film_index = view.first_column + x - view.rows.x * view.film_width;
    // Each pixel's cost includes the whole ray that its column shares.
    let weights = view.weights;
    let column_cost = weights.ray + weights.depth + weights.grid_step * column.step_count;
    var wall_rows = RowRange(span.end, span.end);
    if column.opaque_hit.texture_index != NO_TEXTURE {
        wall_rows = compute_slice_rows(column.opaque_hit.depth, span);
        shade_opaque_hit(column, wall_rows);
    }
    shade_floor_and_ceiling(column.direction, span, wall_rows);
    var layer_rows = RowRange(span.end, span.end);
    if column.layer_count > 0u {
        // The rows of the nearest layer include those of every other layer.
        layer_rows = compute_slice_rows(column.first_layer_depth, span);
        let first_slice = make_wall_slice(layers[x * view.layers_per_column]);
        for (var y = layer_rows.start; y < layer_rows.end; y++) {
            let layer_counts = composite_layers(column, first_slice, x, y);
            if COSTS_ENABLED {
                add_pixel_cost(y, column_cost + dot(vec2u(weights.alpha_lookup, weights.continued), layer_counts));
            }
            if TOTALS_ENABLED {
                atomicAdd(&column_counters[x].read_count, layer_counts.x);
                atomicAdd(&column_counters[x].continued_count, layer_counts.y);
            }
        }
    }
    if COSTS_ENABLED {
        for (var y = span.start; y < span.end; y++) {
            if (y < layer_rows.start) | (y >= layer_rows.end) {
                add_pixel_cost(y, column_cost);
            }
        }
    }
    if HAS_RADIANCE {
        add_to_film_sums(span);
    }
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn shade_spans(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    load_uniforms();
    if id.x < view.column_count {
        let start = view.rows.x + id.y * view.rows_per_span;
        shade_span(id.x, RowRange(i32(start), i32(min(start + view.rows_per_span, view.rows.y))));
    }
    report_finished(lane);
}
