// The entry point of the debug views, which trace only primary rays and shade nothing. Only their kernel variant
// includes this directory. `frame/debug_view.rs` declares the constants.

struct DebugUniforms {
    level_colors: array<vec4f, BVH_LEVEL_COLOR_COUNT>,
    // The depths that are displayed as white and as `FAR_DEPTH_BRIGHTNESS`.
    depth_range: vec2f,
    // A `*_VIEW` constant.
    view: u32,
    // 0 shows several levels.
    bvh_level: u32,
    // In pixels.
    line_filter_width: f32,
}

@group(1) @binding(24) var<uniform> debug: DebugUniforms;

// What one surface contributes to a sample.
struct DebugLayer {
    // The sRGB display color, and its opacity.
    color: vec4f,
    raw_value: vec3f,
}

// The layers along a primary ray, composited front to back. Colors and values are premultiplied.
struct DebugSample {
    color: vec3f,
    raw_value: vec3f,
    transmittance: f32,
    // That of the opaque layer along the view axis, or FAR.
    depth: f32,
}

// A Doom map's coordinates count texels, so they are divided by the texture's size.
fn compute_displayed_uv(surface: SurfaceInteraction) -> vec2f {
    let binding_index = find_texture_binding(surface.material, COLOR_TEXTURE);
    if HAS_SECTORS && binding_index != NONE {
        return compute_texture_uv(texture_bindings[binding_index], surface.geometry);
    }
    return surface.geometry.uv;
}

// A mesh's UV coordinates may be exactly 1, which must not wrap to 0.
fn wrap_uv(uv: vec2f) -> vec2f {
    return select(fract(uv), saturate(uv), abs(uv - 0.5) < vec2f(0.5001));
}

fn compute_depth_brightness(depth: f32) -> f32 {
    let fraction = log(max(depth / debug.depth_range.x, 1.0)) / log(debug.depth_range.y / debug.depth_range.x);
    return mix(1.0, FAR_DEPTH_BRIGHTNESS, min(fraction, 1.0));
}

fn make_color_layer(color: vec4f) -> DebugLayer {
    return DebugLayer(color, decode_srgb(color.rgb));
}

// The normal and albedo views.
fn compute_textured_layer(surface: SurfaceInteraction) -> DebugLayer {
    let normal_slots = (1u << NORMAL_TEXTURE) | (1u << SECOND_NORMAL_TEXTURE);
    var samples = TextureSamples();
    // One loop, so that the filtering code is inlined only once.
    var slots = USED_TEXTURE_SLOTS & select(1u << COLOR_TEXTURE, normal_slots, debug.view == NORMAL_VIEW);
    for (; slots != 0u; slots &= slots - 1u) {
        let slot = firstTrailingBit(slots);
        samples[get_sample_index(slot)] = sample_material_texture(surface, slot);
    }
    let material = &materials[surface.material];
    if debug.view == NORMAL_VIEW {
        var normal = apply_normal_map(surface.geometry.shading_normal, surface, samples, NORMAL_TEXTURE, (*material).normal_scale);
        normal = apply_normal_map(normal, surface, samples, SECOND_NORMAL_TEXTURE, (*material).normal_scale);
        // A Blinn-Phong surface's vertex normals need not agree with its winding.
        let is_reversed = ((*material).model == MODEL_BLINN_PHONG) & (dot(normal, surface.geometry.geometric_normal) < 0.0);
        normal = orient_normal(surface, select(normal, -normal, is_reversed));
        return DebugLayer(vec4f(normal * 0.5 + 0.5, 1.0), normal);
    }
    let color = saturate(saturate((*material).color) * surface.geometry.vertex_color.rgb * get_texture_sample(samples, COLOR_TEXTURE));
    if LINEAR_COLOR {
        return DebugLayer(vec4f(encode_srgb(color), 1.0), color);
    }
    return make_color_layer(vec4f(color, 1.0));
}

fn compute_debug_layer(hit: Hit, ray: Ray, depth: f32) -> DebugLayer {
    let primitive = load_primitive(hit.primitive);
    let cone_width = dispatch.cone_width + dispatch.cone_spread * hit.key.t;
    var surface: SurfaceInteraction;
    if HAS_GRID {
        surface = make_interaction(compute_grid_geometry(grid_hit, ray), grid_hit.material, true, ray, cone_width);
    } else {
        surface = compute_interaction(primitive, hit, ray, cone_width);
    }
    if (HAS_PATTERNS || HAS_BUMPS) && !HAS_GRID {
        apply_solid_texture(&surface, primitive, hit, ray, cone_width);
    }
    var layer: DebugLayer;
    if debug.view == UV_VIEW {
        let uv = compute_displayed_uv(surface);
        layer = DebugLayer(vec4f(wrap_uv(uv), 0.0, 1.0), vec3f(uv, 0.0));
    } else if debug.view == DEPTH_VIEW {
        layer = DebugLayer(vec4f(vec3f(compute_depth_brightness(depth)), 1.0), vec3f(depth));
    } else if draws_wireframe() {
        return make_color_layer(compute_wireframe_color(surface.geometry, primitive, hit, ray, depth));
    } else if debug.view == BVH_VIEW {
        layer = make_color_layer(vec4f(BVH_SURFACE_COLOR * compute_headlight(surface.geometry, ray), 1.0));
    } else {
        layer = compute_textured_layer(surface);
    }
    layer.color.a = select(step(DEBUG_ALPHA_THRESHOLD, hit.coverage), hit.coverage, debug.view == ALBEDO_VIEW);
    return layer;
}

// A maze is traversed cell by cell, so its cells take the role of the BVH.
fn draws_wireframe() -> bool {
    return (debug.view == WIREFRAME_VIEW) | (HAS_GRID && debug.view == BVH_VIEW);
}

// Stores the first hit after `min_key` in `hits[0]`, and returns whether there is one.
fn find_next_debug_hit(ray: Ray, min_key: HitKey) -> bool {
    if HAS_GRID {
        let coverage = traverse_grid(ray, max(min_key.t, 0.0), FAR, scene.grid.heading, false);
        hits[0] = Hit(HitKey(grid_hit.t, 0u, NONE), 0u, true, coverage);
        return coverage > 0.0;
    }
    trace_closest(ray, min_key);
    return (hit_count > 0u) & !is_beyond_far_plane(ray, hits[0].key.t) & !is_sky_hit(hits[0]);
}

fn composite_debug_layers(ray: Ray) -> DebugSample {
    min_coverage = select(0.0, WIREFRAME_MIN_COVERAGE, draws_wireframe());
    var sample = DebugSample(vec3f(), vec3f(), 1.0, FAR);
    var min_key = INITIAL_HIT_KEY;
    var is_continued = true;
    while is_continued {
        is_continued = find_next_debug_hit(ray, min_key);
        if is_continued {
            let hit = hits[0];
            let depth = dispatch.near_plane + hit.key.t * dot(ray.direction, dispatch.view_axis);
            let layer = compute_debug_layer(hit, ray, depth);
            let weight = sample.transmittance * layer.color.a;
            sample.color += weight * layer.color.rgb;
            sample.raw_value += weight * layer.raw_value;
            sample.transmittance -= weight;
            is_continued = HAS_CONTINUED_RAYS && sample.transmittance > 0.0;
            sample.depth = select(depth, FAR, is_continued);
            min_key = advance_hit_key(min_key, hit.key, ray);
            if COUNTERS_ENABLED {
                counters[PRIMARY_HITS] = 1u;
            }
        }
    }
    return sample;
}

// Returns the display color, and sets the samples of the film's other planes.
fn trace_debug_pixel(pixel: vec2u) -> vec3f {
    increment_counter(PRIMARY_RAYS);
    var sample = composite_debug_layers(generate_camera_ray(pixel, 0u));
    if !HAS_GRID && debug.view == BVH_VIEW {
        let edges = draw_bvh_boxes(pixel, sample.depth);
        sample.color = mix(sample.color, edges.rgb, edges.a);
        sample.raw_value = mix(sample.raw_value, decode_srgb(edges.rgb), edges.a);
        sample.transmittance *= 1.0 - edges.a;
    }
    raw_value_sample = vec4f(sample.raw_value, 1.0);
    if debug.view == DEPTH_VIEW {
        // A mean of two depths lies on neither surface, so only the pixel's center counts.
        raw_value_sample = vec4f(vec3f(select(sample.depth, BACKGROUND_DEPTH, sample.depth == FAR)), 1.0) * f32(dispatch.sample_index == 0u);
    }
    background_sample.transmittance = vec3f(sample.transmittance);
    background_sample.uncovered_fraction = sample.transmittance;
    return sample.color;
}

@compute @workgroup_size(WORKGROUP_WIDTH, WORKGROUP_HEIGHT)
fn render_debug_view(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    lane_index = lane;
    let tile_pixel = locate_workgroup_pixel(group.xy, lane);
    if is_rendered(tile_pixel, lane) {
        let sample = begin_sample(tile_pixel);
        if sample.is_traced {
            finish_sample(sample, trace_debug_pixel(sample.pixel), group.y % STRIPE_COUNT);
        }
    }
    report_finished(lane);
}
