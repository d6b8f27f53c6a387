// Work counters, their attribution to objects, and the probe's record of each ray.
// All of it is compiled out when disabled, and none of it changes the image.
// `gpu/raytrace/counters.rs` declares the counter indices.

const FIRST_SLOT_OFFSET = STRIPE_COUNT * STRIPE_SIZE;

// How a ray was spawned.
struct RayProvenance {
    // A `STREAM_*` constant.
    kind: u32,
    // The index of the parent ray in `ray_records`.
    parent: u32,
    // The slot of the surface that spawned the ray.
    counter_slot: u32,
    // The cost of continuing the ray since its last record.
    pending_cost: u32,
}

struct RayRecord {
    origin: vec3f,
    kind: u32,
    direction: vec3f,
    length: f32,
    throughput: vec3f,
    parent: u32,
    transmittance: vec3f,
    cost: u32,
    instance: u32,
    part: u32,
    depth: u32,
}

// 64-bit counters, low word first: the stripes of totals, then the counter slots.
@group(1) @binding(1) var<storage, read_write> counter_buffer: array<atomic<u32>>;
@group(1) @binding(2) var<storage, read_write> ray_records: array<RayRecord>;

var<private> counters: array<u32, COUNTER_COUNT>;
var<private> max_depth_reached: u32;
var<private> depth_limited: bool;
// The sample's cost up to its first diffuse or glossy bounce.
var<private> direct_cost: u32;
var<private> deferred_node_visits: u32;
var<private> record_count: u32;
// The index in `ray_records` of the ray whose hit is being shaded.
var<private> current_record: u32;

fn reset_counters() {
    if COUNTERS_ENABLED {
        counters = array<u32, COUNTER_COUNT>();
        max_depth_reached = 0u;
        depth_limited = false;
    }
}

fn add_to_counter_buffer(index: u32, amount: u32) {
    if amount != 0u && atomicAdd(&counter_buffer[2u * index], amount) > ~amount {
        atomicAdd(&counter_buffer[2u * index + 1u], 1u);
    }
}

// Slot 0 receives the work that belongs to no single instance.
fn resolve_counter_slot(instance: u32, local_slot: u32) -> u32 {
    if !ATTRIBUTION_ENABLED || instance == NONE {
        return 0u;
    }
    return load_instance(instance).first_counter_slot + local_slot;
}

// Whether the metric includes the current ray.
fn is_measured() -> bool {
    return !MEASURES_INDIRECT_COST || bounce_count > 0u;
}

fn attribute_cost(counter_slot: u32, counter: u32, amount: u32) {
    if ATTRIBUTION_ENABLED && is_measured() {
        add_to_counter_buffer(FIRST_SLOT_OFFSET + counter_slot * COUNTERS_PER_SLOT + counter, amount);
    }
}

fn increment_counter(counter: u32) {
    if COUNTERS_ENABLED {
        counters[counter]++;
    }
}

fn count_work(counter: u32, counter_slot: u32) {
    increment_counter(counter);
    attribute_cost(counter_slot, counter, 1u);
}

// A node of a Doom map spans many sectors, so its visit is attributed to the surface that the ray hits, or that
// spawned the shadow ray.
fn count_node_visit(counter_slot: u32) {
    increment_counter(NODE_VISITS);
    if HAS_SECTORS && ATTRIBUTION_ENABLED {
        deferred_node_visits++;
    } else {
        attribute_cost(counter_slot, NODE_VISITS, 1u);
    }
}

fn attribute_deferred_node_visits(counter_slot: u32) {
    if HAS_SECTORS && ATTRIBUTION_ENABLED {
        attribute_cost(counter_slot, NODE_VISITS, deferred_node_visits);
        deferred_node_visits = 0u;
    }
}

fn compute_work_cost(weights: Weights) -> u32 {
    return weights.node_visit * counters[NODE_VISITS]
        + weights.primitive_test * counters[PRIMITIVE_TESTS]
        + weights.alpha_lookup * counters[ALPHA_LOOKUPS]
        + weights.continued * counters[CONTINUATIONS]
        + weights.grid_step * counters[GRID_STEPS];
}

fn get_accumulated_cost() -> u32 {
    return select(0u, compute_work_cost(dispatch.weights), ATTRIBUTION_ENABLED || PROBE_ENABLED);
}

// Attributes the cost of one ray to the surface that spawned it.
fn attribute_ray_cost(counter_slot: u32, cost: u32) {
    attribute_cost(counter_slot, SECONDARY_RAY_COST, cost);
    if IS_PATH_TRACED && bounce_count > 0u {
        attribute_cost(scene.first_light_counter_slot + scene.light_count + LIGHT_OFFSET_COUNT, SECONDARY_RAY_COST, cost);
    }
}

fn record_direct_cost() {
    if MEASURES_INDIRECT_COST {
        direct_cost = compute_sample_cost();
    }
}

fn compute_pixel_cost() -> u32 {
    return select(0u, compute_sample_cost() - direct_cost, is_measured());
}

fn compute_sample_cost() -> u32 {
    let ray_count = counters[PRIMARY_RAYS] + counters[REFLECTION_RAYS] + counters[REFRACTION_RAYS];
    let weights = dispatch.weights;
    return compute_work_cost(weights)
        + weights.ray * ray_count
        + weights.shadow_ray * counters[SHADOW_RAYS]
        + weights.depth * max_depth_reached;
}

fn make_child_provenance(kind: u32, counter_slot: u32) -> RayProvenance {
    return RayProvenance(kind, current_record, counter_slot, 0u);
}

fn write_record(record: RayRecord) {
    if record_count < MAX_PROBE_RECORDS {
        ray_records[record_count] = record;
        ray_records[record_count].cost *= u32(is_measured());
    }
    record_count++;
}

// Records a primary, reflected, refracted or continued ray that hit a surface at `t`, or missed (`t` is FAR).
fn record_ray(path: PathState, t: f32, instance: u32, part: u32, counter_slot: u32, cost_before: u32) {
    if COUNTERS_ENABLED && is_camera_ray(path) && t < FAR {
        counters[PRIMARY_HITS] = 1u;
    }
    let is_new_ray = u32(path.provenance.kind != STREAM_CONTINUED);
    let cost = get_accumulated_cost() - cost_before + path.provenance.pending_cost + dispatch.weights.ray * is_new_ray;
    attribute_deferred_node_visits(counter_slot);
    attribute_cost(counter_slot, RAY_HITS, is_new_ray);
    attribute_ray_cost(path.provenance.counter_slot, cost);
    if PROBE_ENABLED {
        current_record = record_count;
        let ray = path.ray;
        write_record(RayRecord(
            ray.origin, path.provenance.kind, ray.direction, t, path.throughput, path.provenance.parent,
            vec3f(), cost, instance, part, path.depth,
        ));
    }
}

fn record_shadow_ray(ray: Ray, distance: f32, light_index: u32, transmittance: vec3f, counter_slot: u32, cost_before: u32) {
    increment_counter(SHADOW_RAYS);
    if all(transmittance == vec3f()) {
        increment_counter(OCCLUDED_SHADOW_RAYS);
    }
    let cost = get_accumulated_cost() - cost_before + dispatch.weights.shadow_ray;
    attribute_deferred_node_visits(counter_slot);
    attribute_cost(counter_slot, SHADOW_RAYS_CAST, 1u);
    attribute_ray_cost(counter_slot, cost);
    attribute_cost(scene.first_light_counter_slot + light_index, SHADOW_RAYS_CAST, 1u);
    attribute_cost(scene.first_light_counter_slot + light_index, SECONDARY_RAY_COST, cost);
    if PROBE_ENABLED {
        let ray_length = select(distance, occluder_t, all(transmittance == vec3f()));
        let occluder = select(vec2u(NONE), occluder_id, all(transmittance == vec3f()));
        write_record(RayRecord(
            ray.origin, STREAM_FIRST_LIGHT + light_index, ray.direction, ray_length, vec3f(), current_record,
            transmittance, cost, occluder.x, occluder.y, 0u,
        ));
    }
}

// For the probe: the distance of the most recent shadow ray hit, and that surface's instance and part.
var<private> occluder_t: f32;
var<private> occluder_id: vec2u;

fn record_occluder(key: HitKey, primitive: Primitive) {
    if PROBE_ENABLED {
        occluder_t = key.t;
        occluder_id = vec2u(key.instance, primitive.flags >> PART_SHIFT);
    }
}
