// Any-hit processing during BVH traversal: keeps the closest `MAX_HITS` hits in order, or attenuates a shadow ray.

const RAY_CLOSEST_HIT = 0u;
const RAY_OCCLUSION = 1u;

// The sort key of a hit along a ray.
struct HitKey {
    t: f32,
    priority: u32,
    instance: u32,
}

// Precedes every hit.
const INITIAL_HIT_KEY = HitKey(-FAR, 0u, 0u);

struct Hit {
    key: HitKey,
    primitive: u32,
    is_front_face: bool,
    coverage: f32,
}

// Only hits ordered after this key are accepted, so a ray can be continued without moving its origin.
var<private> min_hit_key: HitKey;
var<private> hits: array<Hit, MAX_HITS>;
var<private> hit_count: u32;
// The key of the last element of `hits`, once the list is full or ends in an opaque hit.
var<private> max_hit_key: HitKey;
var<private> shadow_transmittance: vec3f;

// The distance from `t` within which another hit along `ray` counts as coincident.
fn compute_hit_tolerance(ray: Ray, t: f32) -> f32 {
    return HIT_TOLERANCE * (max_component(abs(ray.origin)) + t);
}

// The counterpart of `compute_hit_priority` in `geometry/hit_order.rs`.
fn compute_hit_priority(primitive: Primitive, intersection: Intersection) -> u32 {
    let is_promoted = intersection.is_front_face & (primitive.priority >= 1u << PRIORITY_CLASS_SHIFT);
    return primitive.priority | select(0u, FRONT_FACE_PRIORITY, is_promoted);
}

fn has_higher_priority(a: HitKey, b: HitKey) -> bool {
    return select(a.priority > b.priority, a.instance > b.instance, a.priority == b.priority);
}

fn is_coincident(a: HitKey, b: HitKey, ray: Ray) -> bool {
    return abs(a.t - b.t) <= compute_hit_tolerance(ray, min(a.t, b.t));
}

fn is_ordered_before(a: HitKey, b: HitKey, ray: Ray) -> bool {
    return select(a.t < b.t, has_higher_priority(a, b), is_coincident(a, b, ray));
}

// The minimum key after the ray passes the hit at `key`. Coincident hits keep the first one's distance. Either the
// distance increases or the priority decreases, however `is_coincident` rounds here, so every ray terminates.
fn advance_hit_key(min_key: HitKey, key: HitKey, ray: Ray) -> HitKey {
    let keeps_distance = !HAS_GRID && has_higher_priority(min_key, key) && is_coincident(min_key, key, ray);
    return HitKey(select(max(key.t, min_key.t), min_key.t, keeps_distance), key.priority, key.instance);
}

fn reset_hits(min_key: HitKey) {
    min_hit_key = min_key;
    hit_count = 0u;
    max_hit_key = HitKey(FAR, 0u, 0u);
}

// Fills `hits` with the closest hits after `min_key` that are not known to be fully transparent.
fn trace_closest(ray: Ray, min_key: HitKey) {
    // Boxes are visited only roughly in order, so deep in a stack of layers an unbounded search would test many
    // distant ones. It is first limited to a multiple of the length that the previous hits spanned.
    var t_limit = FAR;
    if MAX_HITS > 2u && hit_count == MAX_HITS && hits[MAX_HITS - 1u].key.t == min_key.t {
        t_limit = min_key.t + 2.0 * (min_key.t - hits[0].key.t);
    }
    loop {
        reset_hits(min_key);
        t_max = t_limit;
        traverse_bvh(ray, RAY_CLOSEST_HIT);
        if MAX_HITS <= 2u || t_max < t_limit || t_limit == FAR {
            break;
        }
        t_limit = FAR;
    }
}

fn insert_hit(hit: Hit, ray: Ray) {
    var insert_index = min(hit_count, MAX_HITS - 1u);
    if MAX_HITS > 1u {
        // A fixed iteration count: on Mesa's GL driver an early exit from this loop loses hits.
        for (var index = MAX_HITS - 1u; index > 0u; index--) {
            let previous = hits[index - 1u];
            if (index == insert_index) & is_ordered_before(hit.key, previous.key, ray) {
                hits[index] = previous;
                insert_index--;
            }
        }
    }
    hits[insert_index] = hit;
    hit_count = select(min(hit_count + 1u, MAX_HITS), insert_index + 1u, hit.coverage == 1.0);
    let last_hit = hits[min(hit_count - 1u, MAX_HITS - 1u)];
    if MAX_HITS == 1u || hit_count == MAX_HITS || last_hit.coverage == 1.0 {
        max_hit_key = last_hit.key;
        // Twice the tolerance, so that `is_coincident` decides the boundary case, and not the rounding of this sum.
        t_max = min(t_max, max_hit_key.t + 2.0 * compute_hit_tolerance(ray, max_hit_key.t));
    }
}

// Multiplies `shadow_transmittance` by that of one surface, and terminates traversal when it reaches zero.
fn attenuate_shadow_ray(primitive: Primitive, intersection: Intersection, ray: Ray, counter_slot: u32) {
    let point = evaluate_ray(ray, intersection.t);
    let coverage = compute_primitive_coverage(primitive, point, counter_slot);
    var transmittance = vec3f(1.0 - coverage);
    if HAS_TRANSMISSION && (primitive.flags & TRANSMISSIVE) != 0u {
        var surface_transmittance = compute_surface_transmittance(primitive, point);
        if IS_PATH_TRACED && coverage > 0.0 {
            surface_transmittance *= compute_interface_transmittance(primitive, point, ray.direction);
        }
        transmittance += coverage * surface_transmittance;
        if HAS_ABSORPTION {
            accumulate_optical_depth(primitive, intersection, coverage);
        }
    }
    shadow_transmittance *= transmittance;
    if all(shadow_transmittance == vec3f(0.0)) {
        t_max = -1.0;
    } else {
        count_work(CONTINUATIONS, counter_slot);
    }
}

// Returns the `t_min` with which the same leaf must be tested again for a further hit, or 0. For a pair of
// triangles, a nonzero `t_min` selects the second.
fn test_leaf(leaf: u32, instance: u32, ray: Ray, world_ray: Ray, t_min: f32, ray_type: u32) -> f32 {
    var primitive = load_leaf(leaf);
    let counter_slot = resolve_counter_slot(instance, load_part(primitive).counter_slot);
    count_work(PRIMITIVE_TESTS, counter_slot);
    var intersection = MISS;
    var pair = PairIntersection();
    if is_triangle(primitive) {
        pair = intersect_triangle_pair(primitive, ray, t_min > 0.0);
        primitive = select_triangle(primitive, pair.is_second);
        intersection = Intersection(select(FAR, intersect_triangle_plane(primitive, ray), pair.is_hit), pair.is_front_face);
    } else if HAS_SOLIDS {
        intersection = intersect_solid_face(primitive, ray, world_ray, t_min);
    } else {
        intersection = intersect_analytic_shape(primitive, ray, select(0.0, t_min, HAS_MULTI_HIT_SHAPES));
    }
    var next_t_min = f32(pair.needs_retest);
    if HAS_SOLIDS && !is_triangle(primitive) & (intersection.t < 0.0) {
        next_t_min = -intersection.t;
    } else if intersection.t < t_max {
        let can_continue = process_hit(primitive, 2u * leaf + u32(pair.is_second), intersection, instance, counter_slot, ray, world_ray, ray_type);
        next_t_min = select(next_t_min, intersection.t, HAS_MULTI_HIT_SHAPES && (!is_triangle(primitive) & can_continue));
    }
    return next_t_min;
}

// Returns whether the ray may continue past the hit.
fn process_hit(hit_primitive: Primitive, primitive_index: u32, intersection: Intersection, instance: u32, counter_slot: u32, ray: Ray, world_ray: Ray, ray_type: u32) -> bool {
    var primitive = hit_primitive;
    let point = evaluate_ray(ray, intersection.t);
    var opacity = OPACITY_UNKNOWN;
    if HAS_MICROMAPS && (primitive.flags & (NON_OPAQUE | SHAPE_KIND_MASK)) == NON_OPAQUE {
        opacity = sample_micromap(primitive, compute_barycentrics(primitive, point));
        primitive.flags &= ~select(0u, NON_OPAQUE, opacity == OPACITY_OPAQUE);
    }
    let flags = primitive.flags & USED_PRIMITIVE_FLAGS;
    let key = HitKey(intersection.t, compute_hit_priority(primitive, intersection), instance);
    let is_occlusion = ray_type == RAY_OCCLUSION;
    if HAS_VOLUMES && !is_occlusion {
        record_volume_face(primitive, intersection);
    }
    // A lamp's shadow ray travels opposite to the light, so it culls front faces instead of back faces.
    // A Doom map is the exception; see `scene::SectorLighting`.
    let is_to_lamp = is_occlusion && is_shadow_ray_to_lamp();
    let is_culled = (((flags & SINGLE_SIDED) != 0u) & (intersection.is_front_face == (!HAS_SECTORS && is_to_lamp)))
        | (((flags & NO_SHADOW) != 0u) & is_to_lamp)
        | (opacity == OPACITY_TRANSPARENT);
    let is_non_opaque = (flags & select(NON_OPAQUE, NON_OPAQUE | TRANSMISSIVE, is_occlusion)) != 0u;
    if is_occlusion && !is_culled {
        record_occluder(key, primitive);
    }
    if is_culled {
    } else if is_occlusion && !is_non_opaque {
        shadow_transmittance = vec3f(0.0);
        t_max = -1.0;
    } else if is_occlusion && !RESTART_TRAVERSAL {
        attenuate_shadow_ray(primitive, intersection, ray, counter_slot);
    } else if (!HAS_CONTINUED_RAYS || is_ordered_before(min_hit_key, key, world_ray))
        & is_ordered_before(key, max_hit_key, world_ray) {
        var coverage = 1.0;
        if !RESTART_TRAVERSAL {
            coverage = compute_primitive_coverage(primitive, point, counter_slot);
        }
        if coverage > 0.0 {
            insert_hit(Hit(key, primitive_index, intersection.is_front_face, coverage), world_ray);
        } else {
            count_work(CONTINUATIONS, counter_slot);
        }
    }
    return is_culled | is_non_opaque;
}

// Returns the transmittance of all surfaces along `shadow_ray` up to `light_distance`.
fn trace_occlusion(shadow_ray: Ray, light_distance: f32) -> vec3f {
    if HAS_GRID {
        return vec3f(trace_occlusion_in_grid(shadow_ray, light_distance));
    }
    shadow_transmittance = vec3f(1.0);
    var min_key = INITIAL_HIT_KEY;
    loop {
        // Shortened, so that a surface does not occlude a light that lies on it.
        t_max = light_distance - 4.0 * compute_hit_tolerance(shadow_ray, light_distance);
        if RESTART_TRAVERSAL {
            reset_hits(min_key);
        }
        traverse_bvh(shadow_ray, RAY_OCCLUSION);
        if !RESTART_TRAVERSAL || hit_count == 0u || t_max < 0.0 {
            break;
        }
        let key = hits[0].key;
        let primitive = load_primitive(hits[0].primitive);
        record_occluder(key, primitive);
        let counter_slot = resolve_counter_slot(key.instance, load_part(primitive).counter_slot);
        attenuate_shadow_ray(primitive, Intersection(key.t, hits[0].is_front_face), to_object_space(shadow_ray, key.instance), counter_slot);
        min_key = advance_hit_key(min_key, key, shadow_ray);
        if t_max < 0.0 {
            break;
        }
    }
    return shadow_transmittance;
}
