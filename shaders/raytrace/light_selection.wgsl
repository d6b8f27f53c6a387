// Selects one lamp, emitter or environment direction for a path vertex, in proportion to its estimated irradiance.
// Weights are in the unit of a lamp's color, which is irradiance divided by pi.

// The surface point for which a light is selected.
struct Receiver {
    position: vec3f,
    normal: vec3f,
    is_two_sided: bool,
}

// The result of one or more random choices.
struct Selection {
    index: u32,
    probability: f32,
    // The random number, rescaled to be uniform again. Reusing it keeps the choices stratified.
    u: f32,
}

struct IncidentLight {
    direction: vec3f,
    distance: f32,
    // The unoccluded radiance divided by the sample's density.
    weight: vec3f,
    // The density for multiple importance sampling; FAR for a lamp, which no ray can hit.
    pdf: f32,
    // A lamp's index, or the lamp count plus a `*_LIGHT_OFFSET`.
    index: u32,
}

fn select_one_of_two(weights: vec2f, indices: vec2u, parent: Selection) -> Selection {
    let sum = weights.x + weights.y;
    let threshold = parent.u * sum;
    let is_first = threshold < weights.x;
    let weight = select(weights.y, weights.x, is_first);
    return Selection(
        select(indices.y, indices.x, is_first),
        parent.probability * weight / max(sum, 1e-30),
        min((threshold - select(weights.x, 0.0, is_first)) / max(weight, 1e-30), MAX_RANDOM_NUMBER),
    );
}

// The reciprocal of a typical distance to the points of a sphere at `offset`.
fn compute_inverse_cluster_distance(offset: vec3f, radius: f32) -> f32 {
    return inverseSqrt(max(dot(offset, offset) + CLUSTER_SPREAD * radius * radius, 1e-30));
}

// It is 0 only if the whole sphere is below the horizon.
fn bound_receiver_cosine(receiver: Receiver, offset: vec3f, radius: f32) -> f32 {
    let height = dot(receiver.normal, offset);
    return saturate((select(height, abs(height), receiver.is_two_sided) + radius) * compute_inverse_cluster_distance(offset, radius));
}

fn estimate_lamp_weight(lamp: Light, receiver: Receiver, sphere_sample: vec3f) -> f32 {
    let sample = sample_light(lamp, receiver.position, sphere_sample);
    let cosine = dot(receiver.normal, sample.direction);
    let weight = max_component(abs(lamp.color)) * sample.attenuation * (abs(cosine) + MIN_LAMP_COSINE);
    return select(0.0, weight, receiver.is_two_sided | (cosine > 0.0));
}

// The weight of a node of the light tree. It is 0 only if all of its lamps are out of range.
fn estimate_lamp_cluster_weight(node: Light, receiver: Receiver) -> f32 {
    let offset = node.position - receiver.position;
    let inverse_distance = compute_inverse_cluster_distance(offset, node.radius);
    let falloff = select(
        exp2(-min(node.inverse_half_distance / inverse_distance, 40.0)),
        inverse_distance * inverse_distance,
        node.is_inverse_square != 0u,
    );
    let weight = max_component(node.color) * falloff * (bound_receiver_cosine(receiver, offset, node.radius) + MIN_LAMP_COSINE);
    return select(0.0, weight, (length(offset) - node.radius) * node.inverse_range < 1.0);
}

fn sum_lamp_weights(receiver: Receiver, sphere_sample: vec3f) -> f32 {
    if HAS_LIGHT_TREE {
        return estimate_lamp_cluster_weight(load_light_node(0u), receiver);
    }
    var sum = 0.0;
    let mask = load_light_mask();
    for (var index = find_next_light(mask, 0u); index < scene.light_count; index = find_next_light(mask, index + 1u)) {
        sum += estimate_lamp_weight(lights[index], receiver, sphere_sample);
    }
    return sum;
}

fn select_lamp_from_tree(receiver: Receiver, parent: Selection) -> Selection {
    var selection = Selection(0u, parent.probability, parent.u);
    while load_light_node(selection.index).subtree_end != selection.index + 1u {
        let left = load_light_node(selection.index + 1u);
        let right = load_light_node(left.subtree_end);
        let weights = vec2f(estimate_lamp_cluster_weight(left, receiver), estimate_lamp_cluster_weight(right, receiver));
        selection = select_one_of_two(weights, vec2u(selection.index + 1u, left.subtree_end), selection);
    }
    selection.index = load_light_node(selection.index).representative;
    return selection;
}

fn select_lamp(receiver: Receiver, sphere_sample: vec3f, weight_sum: f32, parent: Selection) -> Selection {
    if HAS_LIGHT_TREE {
        return select_lamp_from_tree(receiver, parent);
    }
    var selection = Selection();
    var preceding_sum = 0.0;
    let mask = load_light_mask();
    for (var index = find_next_light(mask, 0u); index < scene.light_count; index = find_next_light(mask, index + 1u)) {
        let weight = estimate_lamp_weight(lights[index], receiver, sphere_sample);
        if (weight > 0.0) & (preceding_sum <= parent.u * weight_sum) {
            selection = Selection(index, parent.probability * weight / weight_sum, 0.0);
        }
        preceding_sum += weight;
    }
    return selection;
}

fn sample_lamp(selection: Selection, position: vec3f, sphere_sample: vec3f) -> IncidentLight {
    let lamp = lights[selection.index];
    let sample = sample_light(lamp, position, sphere_sample);
    let weight = select(vec3f(), lamp.color * (PI * sample.attenuation / selection.probability), selection.probability > 0.0);
    return IncidentLight(sample.direction, sample.distance, weight, FAR, selection.index);
}

fn get_environment_weight() -> f32 {
    return select(0.0, scene.environment_power * ENVIRONMENT_WEIGHT_SCALE, HAS_ENVIRONMENT_MAP);
}

// Also returns the sum of all weights, on which the densities of the emitters and the environment depend.
fn sample_incident_light(receiver: Receiver, seed: u32, counter_slot: u32, weight_sum: ptr<function, f32>) -> IncidentLight {
    let u = sample_sobol(derive_seed(seed, STREAM_LIGHT_SELECTION));
    // Independent of `u`, because `weight_sum` depends on it.
    let sphere_sample = sample_uniform_sphere(derive_seed(seed, STREAM_FIRST_LIGHT));
    var lamp_weight = 0.0;
    if HAS_LAMPS {
        lamp_weight = sum_lamp_weights(receiver, sphere_sample);
    }
    var root = EmitterChildren();
    if HAS_EMITTERS {
        root = load_emitter_children(0u, receiver);
    }
    let emitter_weight = dot(root.weights, vec4f(1.0));
    let area_weight = emitter_weight + get_environment_weight();
    *weight_sum = lamp_weight + area_weight;
    let kind = select_one_of_two(vec2f(lamp_weight, area_weight), vec2u(0u, 1u), Selection(0u, 1.0, u.z));
    if HAS_LAMPS && kind.index == 0u {
        return sample_lamp(select_lamp(receiver, sphere_sample, lamp_weight, kind), receiver.position, sphere_sample);
    }
    let area_kind = select_one_of_two(vec2f(emitter_weight, get_environment_weight()), vec2u(0u, 1u), kind);
    if HAS_EMITTERS && area_kind.index == 0u {
        return sample_emitter(select_emitter(root, receiver, area_kind), receiver.position, u.xy, *weight_sum, counter_slot);
    }
    let sample = sample_environment(u.xy);
    let pdf = sample.pdf * area_kind.probability;
    return IncidentLight(
        sample.direction, FAR, select(vec3f(), sample.radiance / pdf, pdf > 0.0), pdf, scene.light_count + ENVIRONMENT_LIGHT_OFFSET,
    );
}
