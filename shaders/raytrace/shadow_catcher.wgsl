// An invisible ground that darkens the background by the scene's shadow, and adds the scene's reflection.

// See `scene::ShadowCatcher`.
struct ShadowCatcher {
    center: vec3f,
    inner_radius: f32,
    normal: vec3f,
    outer_radius: f32,
    reflectance: f32,
}

struct CatcherHit {
    point: SpawnPoint,
    // 1 within the inner radius, and 0 at the outer radius, at the image's border and for a miss.
    strength: f32,
}

// Set once the camera ray is finished and the integrator traces its reflection.
var<private> is_ground_reflection: bool;

// The ground's reflection also starts at depth 1.
fn is_camera_ray(path: PathState) -> bool {
    return (path.depth == 1u) & !(HAS_GROUND_REFLECTION && is_ground_reflection);
}

// `border_distance` is the number of pixels between the ray's pixel and the image's border.
fn intersect_shadow_catcher(ray: Ray, border_distance: f32) -> CatcherHit {
    let catcher = scene.shadow_catcher;
    let height = dot(ray.origin - catcher.center, catcher.normal);
    let descent = -dot(ray.direction, catcher.normal);
    let position = evaluate_ray(ray, height / max(descent, 1e-6));
    let radius = distance(position, catcher.center);
    let pixel_size = length(dispatch.ray_origin[0]) + length(dispatch.ray_direction[0]) * distance(position, dispatch.ray_origin[2]);
    let end_radius = min(catcher.outer_radius, radius + CATCHER_BORDER_SCALE * border_distance * pixel_size);
    let strength = select(1.0 - smoothstep(catcher.inner_radius, end_radius, radius), 1.0, radius <= catcher.inner_radius);
    return CatcherHit(SpawnPoint(position, catcher.normal, 0.0, 0u), select(0.0, strength, (height > 0.0) & (descent > 1e-6)));
}

// Even rays sample the cosine, and odd rays the environment map. `attenuation` is the sky's radiance divided by pi
// and by the combined density of all rays, which is the balance heuristic.
fn sample_catcher_sky(normal: vec3f, ray_index: u32, seed: u32) -> LightSample {
    const PAIR_COUNT = CATCHER_SKY_RAY_COUNT / 2u;
    let u = sample_lattice(dispatch.sample_index * PAIR_COUNT + ray_index / 2u, seed + ray_index % 2u);
    var direction = normalize(normal + map_to_sphere(u) * 0.999);
    if HAS_ENVIRONMENT_MAP && ray_index % 2u == 1u {
        direction = sample_environment(u).direction;
    }
    let radiance = evaluate_environment(direction, 0.0);
    let cosine_pdf = max(dot(normal, direction), 1e-6) / PI;
    let pdf_sum = cosine_pdf + select(cosine_pdf, compute_environment_pdf_from_radiance(direction, radiance), HAS_ENVIRONMENT_MAP);
    return LightSample(direction, FAR, compute_mean(scene.ambient + radiance) / (PI * pdf_sum * f32(PAIR_COUNT)));
}

fn compute_mean(color: vec3f) -> f32 {
    return dot(color, vec3f(1.0 / 3.0));
}

// The fraction of the irradiance at `point` that the scene blocks. Both sums use the same rays, so it is exactly 0
// outside shadows. Lights count as white, so only glass tints a shadow.
fn compute_catcher_shadow(point: SpawnPoint, seed: u32) -> vec3f {
    var blocked = vec3f();
    var total = 0.0;
    var cut = LightCut();
    if HAS_LIGHT_TREE {
        cut = begin_light_cut(point.position);
    }
    let rays_per_light = select(1u, CATCHER_RAYS_PER_KEY_LIGHT, scene.light_count <= CATCHER_MAX_KEY_LIGHTS);
    let end_index = CATCHER_SKY_RAY_COUNT + scene.light_count * rays_per_light;
    advance_lockstep_loop(STAGE_LOOP);
    // One loop over the sky and the lights, so that traversal is inlined only once.
    for (var index = 0u; index < end_index && !cut.is_finished; index++) {
        advance_lockstep_loop(LIGHT_LOOP);
        var cluster = LightCluster(scene.light_count, vec3f(1.0));
        var light_sample: LightSample;
        if index < CATCHER_SKY_RAY_COUNT {
            light_sample = sample_catcher_sky(point.normal, index, seed);
        } else {
            let light_index = (index - CATCHER_SKY_RAY_COUNT) / rays_per_light;
            cluster = LightCluster(light_index, lights[light_index].color / f32(rays_per_light));
            if HAS_LIGHT_TREE {
                cluster = select_next_light_cluster(&cut, point.position, CLUSTER_FRACTION_PER_CUTOFF * dispatch.min_throughput * total);
            }
            let point_index = dispatch.sample_index * rays_per_light + (index - CATCHER_SKY_RAY_COUNT) % rays_per_light;
            let u = sample_lattice(point_index, seed + 2u + cluster.light_index);
            light_sample = sample_light(lights[cluster.light_index], point.position, map_to_sphere(u));
        }
        let irradiance = compute_mean(cluster.color) * light_sample.attenuation * dot(point.normal, light_sample.direction);
        if irradiance > 0.0 {
            let ray = Ray(point.position, light_sample.direction);
            let cost_before = get_accumulated_cost();
            let transmittance = trace_shadow_ray(ray, light_sample.distance, vec3f());
            record_shadow_ray(ray, light_sample.distance, cluster.light_index, transmittance, point.counter_slot, cost_before);
            blocked += irradiance * (1.0 - transmittance);
            total += irradiance;
        }
    }
    return blocked / max(total, 1e-30);
}

// Multiplies the background by `factor`, and its uncovered fraction by `factor.w`.
fn attenuate_background(background: BackgroundSample, factor: vec4f) -> BackgroundSample {
    var result = background;
    result.radiance *= factor.rgb;
    result.transmittance *= factor.rgb;
    result.uncovered_fraction *= factor.w;
    return result;
}

// Traces the camera ray and then its reflection, in a loop so that the integrator is inlined only once.
fn trace_over_shadow_catcher(camera_ray: Ray, pixel: vec2u, seed: u32) -> vec3f {
    let border_distances = min(pixel, dispatch.image_size - 1u - pixel);
    var ray = camera_ray;
    var provenance = CAMERA_PROVENANCE;
    var radiance = vec3f();
    var unlit = vec4f();
    var background = BackgroundSample();
    var hit = CatcherHit();
    var weight = vec3f(1.0);
    for (var index = 0u; index <= u32(is_ground_reflection); index++) {
        background_sample = BackgroundSample();
        unlit_sample = vec4f();
        radiance += weight * trace_ray_tree(ray, seed + index, provenance);
        unlit += unlit_sample * max_component(weight);
        let reflectance = scene.shadow_catcher.reflectance;
        if HAS_GROUND_REFLECTION && index == 1u {
            background = attenuate_background(background, 1.0 - reflectance * pow5(hit.strength) * compute_coverage_sample());
        } else if background_sample.ray_weight > 0.0 {
            background = background_sample;
            hit = intersect_shadow_catcher(background.ray, f32(min(border_distances.x, border_distances.y)));
            if hit.strength > 0.0 {
                // Without a denoiser, using the same rays in every pixel gives a shadow with no grain.
                let shadow = hit.strength * compute_catcher_shadow(hit.point, select(0u, hash_pcg(seed), IS_PATH_TRACED));
                background = attenuate_background(background, vec4f(1.0 - shadow, 1.0));
            }
            if HAS_GROUND_REFLECTION && hit.strength > 0.0 {
                weight = background_sample.transmittance * reflectance * pow5(hit.strength);
                ray = Ray(hit.point.position, reflect(background.ray.direction, hit.point.normal));
                provenance = make_child_provenance(STREAM_REFLECTED, hit.point.counter_slot);
                is_ground_reflection = true;
                last_scattering = ScatteringEvent();
                bounce_count = 0u;
            }
        }
    }
    background_sample = background;
    unlit_sample = unlit;
    return radiance;
}
