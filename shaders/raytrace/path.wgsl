// The path integrator. It shares the ray loop of `whitted.wgsl`, but each vertex samples one light and one
// direction, and combines the two by multiple importance sampling (MIS).

// The last vertex whose light sample competes with the current ray.
struct ScatteringEvent {
    direction: vec3f,
    // The density of `direction`. It is 0 if no light sample can follow the path, as after a mirror.
    pdf: f32,
    light_weight_sum: f32,
    // The length of the path from that vertex to the current ray's origin, through clear surfaces.
    distance: f32,
    // Whether one of those surfaces encloses a volume.
    has_refracted: bool,
}

var<private> last_scattering: ScatteringEvent;
// The number of non-delta lobes that the path has sampled. After the first, it gathers indirect light.
var<private> bounce_count: u32;

// The power heuristic (Veach and Guibas, 1995), for a positive `pdf`.
fn compute_mis_weight(pdf: f32, other_pdf: f32) -> f32 {
    let ratio = min(other_pdf / pdf, 1e15);
    return 1.0 / (1.0 + ratio * ratio);
}

// Whether the scene is classic, and its author has stood in for the sky and for indirect light with ambient light.
fn has_classic_ambient() -> bool {
    return !LINEAR_COLOR && any(scene.ambient > vec3f());
}

// The factor of each diffuse or glossy bounce.
fn get_bounce_scale() -> f32 {
    return select(1.0, CLASSIC_BOUNCE_SCALE, has_classic_ambient());
}

// The light that a ray which leaves the scene in `direction` receives, where `background` is the radiance there.
fn weigh_background(direction: vec3f, background: vec3f) -> vec3f {
    let ambient = select(vec3f(), get_ambient_radiance(), bounce_count == 1u);
    if !HAS_ENVIRONMENT_MAP {
        return select(max(background, ambient), ambient, has_classic_ambient() & (bounce_count > 0u));
    }
    var weight = 1.0;
    if (last_scattering.pdf > 0.0) & (distance(direction, last_scattering.direction) < MAX_PANE_DEVIATION) {
        let probability = get_environment_weight() / max(last_scattering.light_weight_sum, 1e-30);
        weight = compute_mis_weight(last_scattering.pdf, probability * compute_environment_pdf_from_radiance(direction, background));
    }
    return background * weight + ambient;
}

fn weigh_emission(emission: vec3f, primitive: Primitive, hit: Hit, material: Material, direction: vec3f) -> vec3f {
    if HAS_EMITTERS && (last_scattering.pdf > 0.0) & !last_scattering.has_refracted & (max_component(emission) > 0.0) {
        let max_pdf = compute_max_emitter_pdf(primitive, hit.key.instance, material, direction, last_scattering.distance + hit.key.t);
        return emission * compute_mis_weight(last_scattering.pdf, estimate_emitter_pdf(emission, max_pdf, last_scattering.light_weight_sum));
    }
    return emission;
}

// Ambient light stands for the light that remains after one bounce, so it is reflected where that bounce ends. Only
// the part that a classic surface reflects in excess of its diffuse lobe is added at once.
fn reflect_ambient_light(bsdf: Bsdf, is_last_vertex: bool, t: f32) -> vec3f {
    if HAS_SECTORS && bounce_count == 1u {
        return compute_bounced_ambient(t);
    }
    let is_deferred = (bounce_count == 0u) & !is_last_vertex;
    let albedo = max(bsdf.lobe_albedos[DIFFUSE_LOBE] - select(vec3f(), bsdf.diffuse * get_bounce_scale(), is_deferred), vec3f());
    return select(vec3f(), get_ambient_radiance() * albedo, bounce_count <= 1u);
}

fn trace_light_sample(light: IncidentLight, point: SpawnPoint, media: MediumStack) -> vec3f {
    var ray = spawn_ray(point, light.direction);
    var distance = light.distance;
    if HAS_EMITTERS && light.index == scene.light_count + EMITTER_LIGHT_OFFSET {
        // A parallel ray from the offset origin could reach the emitter's plane early.
        let offset = point.position - ray.origin + light.direction * light.distance;
        ray.direction = normalize_or(offset, light.direction);
        distance = length(offset) * EMITTER_DISTANCE_SCALE;
    }
    var absorption = vec3f();
    if HAS_ABSORPTION {
        absorption = sum_absorption(media);
    }
    begin_light_sample(light.index);
    advance_lockstep_loop(LIGHT_LOOP);
    let cost_before = get_accumulated_cost();
    var transmittance = trace_shadow_ray(ray, distance, absorption) * finish_light_sample();
    // A scattered ray to the same emitter or environment would pass through the fog.
    if HAS_FOG && light.index >= scene.light_count {
        transmittance *= compute_scene_fog_transmittance(ray, 0.0, distance);
    }
    record_shadow_ray(ray, distance, light.index, transmittance, point.counter_slot, cost_before);
    return transmittance;
}

// Whether a ray that `bsdf` transmits still sees the background. Diffuse transmission alone does not.
fn transmits_background(path: PathState, bsdf: Bsdf) -> bool {
    return SEPARATES_BACKGROUND && HAS_TRANSMISSION && path.sees_background & (max_component(bsdf.transmission_albedo) > 0.0);
}

// Next-event estimation. A last vertex samples no direction, so there the light sample has the full weight.
fn estimate_direct_lighting(
    bsdf: Bsdf,
    point: SpawnPoint,
    media: MediumInterface,
    path: PathState,
    is_last_vertex: bool,
    light_weight_sum: ptr<function, f32>,
) -> vec3f {
    let receiver = Receiver(point.position, point.normal, has_back_lobe(bsdf));
    let light = sample_incident_light(receiver, path.seed, point.counter_slot, light_weight_sum);
    let is_behind = dot(point.normal, light.direction) < 0.0;
    // The previous vertex's shadow rays to lamps have passed through this surface.
    let is_counted = HAS_TRANSMISSION && is_behind & (light.index < scene.light_count) & (last_scattering.pdf > 0.0)
        & (max_component(bsdf.transmission_albedo) > 0.0);
    let is_background = transmits_background(path, bsdf) & is_behind & (light.index == scene.light_count + ENVIRONMENT_LIGHT_OFFSET);
    let scattering = evaluate_bsdf(bsdf, light.direction);
    let radiance = scattering.value * light.weight;
    if any(radiance != vec3f()) & (is_behind == (dot(bsdf.normal, light.direction) < 0.0)) & !is_counted & !is_background {
        let weight = select(compute_mis_weight(light.pdf, scattering.pdf), 1.0, is_last_vertex);
        return radiance * weight * trace_light_sample(light, point, select(media.incident, media.transmitted, is_behind));
    }
    return vec3f();
}

// Russian roulette. A path that has not lost energy continues until it is long.
fn compute_survival_probability(throughput: vec3f, depth: u32) -> f32 {
    let max_probability = select(1.0, MAX_SURVIVAL_PROBABILITY, depth >= UNBUDGETED_DEPTH);
    return min(max_component(throughput) * ROULETTE_SCALE, max_probability);
}

// Samples the BSDF, and schedules that ray unless Russian roulette or the depth limit ends the path.
fn continue_path(path: PathState, bsdf: Bsdf, material: Material, point: SpawnPoint, media: MediumInterface, event: ScatteringEvent) {
    let u = sample_sobol(derive_seed(path.seed, STREAM_SCATTERED));
    let sample = sample_bsdf(bsdf, u.xyz);
    record_guide_choice(sample.pdf, sample.is_delta & (sample.pdf > 0.5));
    // With a perturbed normal a reflection can point into the surface, and a transmission away from it.
    let is_misdirected = (dot(point.normal, sample.direction) < 0.0) != sample.is_transmission;
    let direction = select(sample.direction, reflect(sample.direction, point.normal), is_misdirected);
    if HAS_TRANSMISSION && sample.is_delta & sample.is_transmission & is_clear(material) {
        last_scattering.distance += event.distance;
        last_scattering.has_refracted |= material.has_volume != 0u;
    } else {
        let pdf = select(sample.pdf, 0.0, sample.is_delta);
        last_scattering = ScatteringEvent(direction, pdf, event.light_weight_sum, 0.0, false);
    }
    if bounce_count == 0u && !sample.is_delta {
        record_direct_cost();
    }
    bounce_count += u32(!sample.is_delta);
    let throughput = path.throughput * sample.weight * select(get_bounce_scale(), 1.0, sample.is_delta);
    let probability = compute_survival_probability(throughput, path.depth);
    if u.w < probability {
        if path.depth >= min(dispatch.max_depth, DEPTH_CEILING) {
            depth_limited = true;
        } else {
            increment_counter(select(REFLECTION_RAYS, REFRACTION_RAYS, sample.is_transmission));
            let kind = select(STREAM_SCATTERED, select(STREAM_REFLECTED, STREAM_REFRACTED, sample.is_transmission), sample.is_delta);
            let next = PathState(
                spawn_ray(point, direction),
                throughput / probability,
                path.depth + 1u,
                RAY_BUDGET,
                select(media.incident, media.transmitted, sample.is_transmission),
                0.0,
                path.cone_width,
                0.0,
                1.0,
                derive_seed(path.seed, STREAM_NEXT_VERTEX),
                INITIAL_HIT_KEY,
                make_child_provenance(kind, point.counter_slot),
                transmits_background(path, bsdf) & sample.is_transmission,
            );
            schedule_path(next, false);
        }
    }
}

// The counterpart of `shade_surface`: returns the emitted and directly lit radiance, and schedules the next ray.
fn shade_path_vertex(incoming_path: PathState, surface: SurfaceInteraction, media: MediumInterface, primitive: Primitive, hit: Hit, counter_slot: u32) -> vec3f {
    var path = incoming_path;
    let material = materials[surface.material];
    var bsdf = build_bsdf(surface, material, media, path.ray.direction);
    let point = make_spawn_point(path.ray, hit.key.t, surface, counter_slot);
    let is_last_vertex = path.depth >= dispatch.max_depth;
    var radiance = path.throughput
        * (weigh_emission(bsdf.emission, primitive, hit, material, path.ray.direction) + reflect_ambient_light(bsdf, is_last_vertex, hit.key.t));
    let is_display_color = HAS_UNLIT && (path.depth == 1u) & (material.model == MODEL_UNLIT);
    record_guide_emission(select(radiance, vec3f(), is_display_color));
    record_guide_surface(bsdf, path.throughput, hit.key.t);
    if max_component(bsdf.albedo) > 0.0 {
        if HAS_DISPERSION {
            path.throughput *= select_dispersion_channel(&bsdf, path.throughput, sample_sobol(derive_seed(path.seed, STREAM_LIGHT_SELECTION)).w);
        }
        var light_weight_sum = 0.0;
        if (HAS_LAMPS || HAS_EMITTERS || HAS_ENVIRONMENT_MAP) && has_non_delta_lobe(bsdf) {
            radiance += path.throughput * estimate_direct_lighting(bsdf, point, media, path, is_last_vertex, &light_weight_sum);
        }
        continue_path(path, bsdf, material, point, media, ScatteringEvent(vec3f(), 0.0, light_weight_sum, hit.key.t, false));
    }
    return radiance;
}

// A path is not split at a partly covered surface: it either hits it or continues.
fn sample_coverage(coverage: f32, seed: u32) -> f32 {
    let is_hit = sample_sobol(derive_seed(seed, STREAM_COVERAGE)).x < coverage;
    record_guide_choice(select(1.0 - coverage, coverage, is_hit), is_hit == (coverage >= 0.5));
    return f32(is_hit);
}
