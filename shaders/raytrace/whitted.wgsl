// The Whitted integrator, with an explicit stack instead of recursion.

// A ray and the state that it inherits from its ancestors.
struct PathState {
    ray: Ray,
    // The product of the weights along the path so far.
    throughput: vec3f,
    depth: u32,
    // This path's part of `RAY_BUDGET`, or `BEYOND_CEILING`.
    ray_budget: f32,
    // The media that contain the ray from distance `media_start` on.
    media: MediumStack,
    media_start: f32,
    // The width of the ray cone at the ray's origin.
    cone_width: f32,
    // The sum of the squared widths of the rough lobes that the path has sampled sparsely. It filters the
    // environment if the ray misses.
    environment_blur: f32,
    // The fraction of an area light's emission that no highlight along the path has accounted for.
    area_light_weight: f32,
    seed: u32,
    // Only hits ordered after this key are accepted.
    min_key: HitKey,
    provenance: RayProvenance,
    // Whether the path has only passed through surfaces, so that a miss is the image's background.
    sees_background: bool,
}

// A sample in progress.
struct RayTree {
    // The path to trace next.
    path: PathState,
    // The `hits` of the last traversal are reused for as long as the same ray is continued.
    hit_index: u32,
    radiance: vec3f,
}

// Marks a path that is not traced, and takes the background.
const BEYOND_CEILING = -1.0;

// The next path is stored outside the stack, so a chain of mirror reflections needs no stack.
var<private> next_path: PathState;
var<private> has_next_path: bool;
// A hit's reflected and refracted rays are finished before the ray continues past the hit, so each depth pushes
// a bounded number of paths. Few scenes approach that bound, so the host first tries a stack smaller than the worst case.
var<private> ray_stack: array<PathState, max(RAY_STACK_SIZE, 1u)>;
var<private> ray_stack_count: u32;
// The colors of the directly visible unlit surfaces and their coverage, which bypass exposure and tone mapping.
var<private> unlit_sample: vec4f;

fn has_max_depth() -> bool {
    return dispatch.max_depth != NONE;
}

// Makes `path` the next path. `may_push` must be true if `next_path` can be occupied, which is then pushed.
fn schedule_path(path: PathState, may_push: bool) {
    var first = path;
    if RAY_STACK_CAN_OVERFLOW && may_push && has_next_path && ray_stack_count == RAY_STACK_SIZE {
        report_overflow(OVERFLOW_RAY_STACK);
    } else if may_push && has_next_path {
        var deferred = next_path;
        // The sibling with the smaller budget goes first, so the stack grows with the logarithm of `RAY_BUDGET`
        // and not with the depth.
        if (HAS_TRANSMISSION || HAS_CLEARCOAT) && !has_max_depth() & (path.depth == deferred.depth) & (path.ray_budget > deferred.ray_budget) {
            first = deferred;
            deferred = path;
        }
        ray_stack[ray_stack_count] = deferred;
        ray_stack_count++;
    }
    next_path = first;
    has_next_path = true;
}

// `weight_sum` is the sum of the largest components of the weights of all rays that the hit spawns.
fn spawn_path(
    parent: PathState,
    ray: Ray,
    media: MediumStack,
    weight: vec3f,
    weight_sum: f32,
    blur: f32,
    kind: u32,
    counter_slot: u32,
    may_push: bool,
) {
    let throughput = parent.throughput * weight;
    if max_component(throughput) < dispatch.min_throughput {
        return;
    }
    let ray_budget = parent.ray_budget * max_component(weight) / max(weight_sum, MIN_WEIGHT_SUM);
    let ceiling = select(DEPTH_CEILING, UNBUDGETED_DEPTH, ray_budget < 1.0);
    let is_limited = parent.depth >= select(ceiling, dispatch.max_depth, has_max_depth());
    if is_limited {
        depth_limited |= max_component(throughput) > 0.0;
        if has_max_depth() {
            return;
        }
    } else {
        increment_counter(select(REFRACTION_RAYS, REFLECTION_RAYS, kind == STREAM_REFLECTED));
    }
    let path = PathState(
        ray,
        throughput,
        parent.depth + 1u,
        select(ray_budget, BEYOND_CEILING, is_limited),
        media,
        0.0,
        parent.cone_width,
        parent.environment_blur + blur,
        parent.area_light_weight,
        derive_seed(parent.seed, kind),
        INITIAL_HIT_KEY,
        make_child_provenance(kind, counter_slot),
        parent.sees_background & (kind == STREAM_REFRACTED),
    );
    schedule_path(path, may_push);
}

// Returns the emitted and directly lit radiance of `surface`, and schedules its reflected and refracted rays.
fn shade_surface(path: PathState, surface: SurfaceInteraction, media: MediumInterface, t: f32, counter_slot: u32) -> vec3f {
    let material = materials[surface.material];
    let bsdf = build_bsdf(surface, material, media, path.ray.direction);
    let point = make_spawn_point(path.ray, t, surface, counter_slot);
    if HAS_REFLECTION {
        spawn_specular_paths(path, bsdf, material, media, point);
    }
    return path.throughput * compute_direct_lighting(bsdf, material, point, media.incident, path.seed);
}

// Returns the radiance of one hit, and continues the ray past it if enough throughput remains.
fn shade_hit(incoming_path: PathState, hit: Hit, cost_before: u32) -> vec3f {
    var path = incoming_path;
    let t = hit.key.t;
    let primitive = load_primitive(hit.primitive);
    let counter_slot = select(
        resolve_counter_slot(hit.key.instance, load_part(primitive).counter_slot),
        get_grid_counter_slot(grid_hit.material),
        HAS_GRID,
    );
    var coverage = select(1.0, hit.coverage, HAS_BLENDING);
    if RESTART_TRAVERSAL {
        coverage = compute_primitive_coverage(
            primitive,
            evaluate_ray(to_object_space(path.ray, hit.key.instance), t),
            counter_slot,
        );
    }
    var surface = compute_interaction(primitive, hit, path.ray, path.cone_width + dispatch.cone_spread * t);
    if HAS_GRID {
        surface = make_interaction(
            compute_grid_geometry(grid_hit, path.ray), grid_hit.material, true, path.ray, path.cone_width + dispatch.cone_spread * t,
        );
    }
    if (HAS_PATTERNS || HAS_BUMPS) && !HAS_GRID {
        apply_solid_texture(&surface, primitive, hit, path.ray, path.cone_width + dispatch.cone_spread * t);
    }
    var continuation = path;
    var media = MediumInterface(VACUUM, VACUUM);
    if HAS_VOLUMES && coverage > 0.0 {
        media = find_medium_interface(path.media, surface.material, hit, path.ray);
        // The uncovered fraction of a surface is no entry to a volume, but it is an exit.
        continuation.media = remove_medium(path.media, select(surface.material, NONE, hit.is_front_face));
    }
    if HAS_ABSORPTION && coverage > 0.0 {
        let distance = max(t - path.media_start, 0.0);
        path.throughput *= compute_medium_transmittance(media.incident, distance);
        continuation.throughput *= compute_medium_transmittance(path.media, distance);
        continuation.media_start = t;
    }
    if coverage > 0.0 {
        record_ray(
            path,
            t,
            hit.key.instance,
            select(primitive.flags >> PART_SHIFT, surface.material, HAS_GRID),
            counter_slot,
            cost_before,
        );
        continuation.seed = derive_seed(path.seed, STREAM_CONTINUED);
        continuation.provenance = make_child_provenance(STREAM_CONTINUED, path.provenance.counter_slot);
    }
    let recorded_cost = select(cost_before, get_accumulated_cost(), coverage > 0.0);
    if IS_PATH_TRACED && HAS_BLENDING {
        coverage = sample_coverage(coverage, path.seed);
    }
    continuation.throughput *= 1.0 - coverage;
    continuation.ray_budget *= 1.0 - coverage;
    if HAS_CONTINUED_RAYS && coverage < 1.0 && max_component(continuation.throughput) >= dispatch.min_throughput {
        count_work(CONTINUATIONS, counter_slot);
        continuation.provenance.pending_cost += get_accumulated_cost() - recorded_cost;
        continuation.min_key = advance_hit_key(path.min_key, hit.key, path.ray);
        schedule_path(continuation, false);
    }
    if (RESTART_TRAVERSAL || (IS_PATH_TRACED && HAS_BLENDING)) && coverage == 0.0 {
        return vec3f();
    }
    path.throughput *= coverage;
    path.ray_budget *= coverage;
    path.cone_width += dispatch.cone_spread * t;
    var radiance: vec3f;
    if HAS_SECTORS {
        load_sector_state(primitive, hit, path.ray);
    }
    if HAS_DIMINISHED_LIGHT {
        radiance = path.throughput * compute_diminished_color(surface, path.ray.direction, t);
        record_guide_miss(radiance);
    } else if IS_PATH_TRACED {
        radiance = shade_path_vertex(path, surface, media, primitive, hit, counter_slot);
    } else {
        if HAS_RECTANGLE_LIGHTS && is_light_surface(primitive, surface.material) {
            path.throughput *= path.area_light_weight;
        }
        radiance = shade_surface(path, surface, media, t, counter_slot);
    }
    if HAS_UNLIT && path.depth == 1u && materials[surface.material].model == MODEL_UNLIT {
        unlit_sample += vec4f(radiance, max_component(path.throughput));
        return vec3f();
    }
    return radiance;
}

fn compute_miss_radiance(path: PathState) -> vec3f {
    var radiance = scene.background;
    if HAS_ENVIRONMENT_MAP {
        let roughness = select(0.0, sqrt(sqrt(path.environment_blur)), HAS_ROUGH_LOBES && !IS_PATH_TRACED);
        radiance = evaluate_environment(path.ray.direction, roughness);
    } else if HAS_SECTORS {
        radiance = compute_sector_sky(path.ray.direction);
    } else if HAS_GRID {
        radiance = compute_sky_color(scene.grid.horizon_color, scene.grid.zenith_color, path.ray.direction.z);
    }
    // No light sample competes for the image's background.
    if IS_PATH_TRACED && !(SEPARATES_BACKGROUND && path.sees_background) {
        radiance = weigh_background(path.ray.direction, radiance);
    }
    return radiance;
}

fn begin_ray_tree(primary_ray: Ray, seed: u32, provenance: RayProvenance) -> RayTree {
    let path = PathState(
        primary_ray,
        vec3f(1.0),
        1u,
        RAY_BUDGET,
        select(VACUUM, dispatch.camera_media, HAS_VOLUMES),
        0.0,
        dispatch.cone_width,
        0.0,
        1.0,
        seed,
        INITIAL_HIT_KEY,
        provenance,
        true,
    );
    increment_counter(select(REFLECTION_RAYS, PRIMARY_RAYS, provenance.kind == STREAM_PRIMARY));
    advance_lockstep_loop(STAGE_LOOP);
    return RayTree(path, MAX_HITS, vec3f());
}

// Traces and shades one ray. Returns whether another remains.
fn advance_ray_tree(tree: ptr<function, RayTree>) -> bool {
    advance_lockstep_loop(RAY_LOOP);
    var path = (*tree).path;
    var hit_index = (*tree).hit_index;
    let cost_before = get_accumulated_cost();
    let is_traced = IS_PATH_TRACED || !HAS_REFLECTION || path.ray_budget != BEYOND_CEILING;
    max_depth_reached = max(max_depth_reached, select(0u, path.depth, is_traced));
    if !is_traced {
        hit_count = 0u;
    } else if HAS_GRID {
        (*tree).radiance += trace_closest_in_grid(&path);
        hit_index = 0u;
    } else if MAX_HITS == 1u || hit_index == MAX_HITS {
        if HAS_VOLUMES {
            reset_volume_faces();
        }
        trace_closest(path.ray, path.min_key);
        hit_index = 0u;
    }
    has_next_path = false;
    let hit = hits[min(hit_index, MAX_HITS - 1u)];
    let is_clipped = is_camera_ray(path) & is_beyond_far_plane(path.ray, hit.key.t);
    let is_hit = (hit_index < hit_count) & (HAS_GRID || !is_clipped) & !is_sky_hit(hit);
    if HAS_FOG {
        (*tree).radiance += pass_through_fog(&path, select(FAR, hit.key.t, is_hit));
    }
    if is_hit {
        (*tree).radiance += shade_hit(path, hit, cost_before);
    } else {
        if is_traced {
            record_ray(path, FAR, NONE, NONE, 0u, cost_before);
        }
        // A ray that misses is in no closed volume, so it is not absorbed.
        (*tree).radiance += shade_miss(path, compute_miss_radiance(path));
    }
    (*tree).hit_index = select(MAX_HITS, hit_index + 1u, has_next_path & (next_path.depth == path.depth));
    let has_deferred_path = RAY_STACK_SIZE > 0u && ray_stack_count > 0u;
    if has_next_path {
        (*tree).path = next_path;
    } else if has_deferred_path {
        ray_stack_count--;
        (*tree).path = ray_stack[ray_stack_count];
    }
    return has_next_path | has_deferred_path;
}

fn trace_ray_tree(primary_ray: Ray, seed: u32, provenance: RayProvenance) -> vec3f {
    var tree = begin_ray_tree(primary_ray, seed, provenance);
    loop {
        if !advance_ray_tree(&tree) {
            break;
        }
    }
    return tree.radiance;
}
