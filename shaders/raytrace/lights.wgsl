// The radiance at a surface point that needs no reflected or refracted ray: emission, lights and ambient light.

// A surface point from which rays are spawned.
struct SpawnPoint {
    position: vec3f,
    // The geometric normal, on the side of the incoming ray.
    normal: vec3f,
    // Exceeds the rounding error between `position` and its surface, or a coincident surface.
    origin_offset: f32,
    counter_slot: u32,
}

struct LightSample {
    // The unit vector toward the light.
    direction: vec3f,
    distance: f32,
    // The fraction of the light's color that reaches the point, ignoring occlusion.
    attenuation: f32,
}

fn make_spawn_point(ray: Ray, t: f32, surface: SurfaceInteraction, counter_slot: u32) -> SpawnPoint {
    let origin_offset = compute_hit_tolerance(ray, t) + ORIGIN_OFFSET_SCALE * surface.geometry.error_scale;
    return SpawnPoint(evaluate_ray(ray, t), orient_normal(surface, surface.geometry.geometric_normal), origin_offset, counter_slot);
}

// Offsets the origin along the geometric normal, to the side of `direction`, to avoid self-intersection.
fn spawn_ray(point: SpawnPoint, direction: vec3f) -> Ray {
    let offset = select(point.origin_offset, -point.origin_offset, dot(point.normal, direction) < 0.0);
    return Ray(point.position + point.normal * offset, direction);
}

fn sample_light(light: Light, position: vec3f, sphere_sample: vec3f) -> LightSample {
    if HAS_RECTANGLE_LIGHTS && light.is_rectangle != 0u {
        return sample_rectangle_light(light, position, sphere_sample);
    }
    let is_directional = light.is_directional != 0u;
    let to_light = light.position + sphere_sample * light.radius - select(position, vec3f(), is_directional);
    // Clamped, so that a light at `position` causes no division by zero. Its `direction` is then zero.
    let distance = max(length(to_light), 1e-18);
    let direction = to_light / distance;
    var attenuation = 1.0;
    if HAS_LIGHT_ATTENUATION {
        let range_ratio_squared = distance * light.inverse_range * distance * light.inverse_range;
        let spot_factor = saturate(light.spot_offset - dot(light.spot_direction, direction) * light.spot_scale);
        attenuation *=
            select(exp2(-distance * light.inverse_half_distance), 1.0 / (distance * distance), light.is_inverse_square != 0u)
            * max(1.0 - range_ratio_squared * range_ratio_squared, 0.0) * spot_factor * spot_factor;
    }
    return LightSample(direction, select(distance, FAR, is_directional), attenuation);
}

// The BSDF that lamps and ambient light illuminate. Refracted rays carry all specular transmission.
fn make_lit_bsdf(surface_bsdf: Bsdf) -> Bsdf {
    var bsdf = surface_bsdf;
    bsdf.transmission = vec3f();
    bsdf.transmission_albedo = vec3f();
    return widen_lobes(bsdf, MIN_HIGHLIGHT_ALPHA);
}

fn widen_lobes(narrow_bsdf: Bsdf, min_alpha: f32) -> Bsdf {
    var bsdf = narrow_bsdf;
    bsdf.specular.alpha = max(bsdf.specular.alpha, vec2f(min_alpha));
    bsdf.layers.clearcoat_lobe.alpha = max(bsdf.layers.clearcoat_lobe.alpha, vec2f(min_alpha));
    return bsdf;
}

// The radiance due to a lamp of color 1, whose irradiance is pi. For Blinn-Phong it excludes the albedo.
fn evaluate_lamp_response(bsdf: Bsdf, material: Material, to_light: vec3f, angular_radius: f32, lobe_weights: vec4f) -> vec3f {
    if is_blinn_phong(bsdf) {
        return vec3f(
            min(material.diffuse * dot(bsdf.normal, to_light) + material.specular * evaluate_highlight(bsdf, to_light), 1.0),
        );
    }
    // A highlight is as wide as the part of the lamp that falls to each of the pixel's samples.
    let min_alpha = min(angular_radius, 1.0) / 2.0 * inverseSqrt(f32(dispatch.frame_sample_count));
    var widened = widen_lobes(bsdf, min_alpha);
    // A shadow ray enters a volume unrefracted, so its total internal reflection would be spurious.
    widened.fresnel.eta = select(bsdf.fresnel.eta, 0.0, bsdf.fresnel.eta > 1.0);
    return evaluate_lobes(widened, to_light).values * (lobe_weights * PI);
}

// The radiance due to `light_sample` if its light has color 1 and is not occluded.
fn evaluate_light_sample(bsdf: Bsdf, material: Material, light_index: u32, light_sample: LightSample) -> vec3f {
    let angular_radius = lights[light_index].radius / select(1.0, light_sample.distance, light_sample.distance < FAR);
    var lobe_weights = vec4f(1.0);
    if HAS_RECTANGLE_LIGHTS && lights[light_index].is_reflected != 0u {
        lobe_weights = compute_highlight_weights(bsdf);
    }
    return evaluate_lamp_response(bsdf, material, light_sample.direction, angular_radius, lobe_weights) * light_sample.attenuation;
}

// The value of `evaluate_lamp_response` at the center of a highlight at normal incidence, and at least 1.
fn estimate_peak_response(bsdf: Bsdf) -> f32 {
    var peak = max_component(bsdf.diffuse + bsdf.fresnel.f0 / (4.0 * bsdf.specular.alpha.x * bsdf.specular.alpha.y));
    if HAS_CLEARCOAT {
        let alpha = bsdf.layers.clearcoat_lobe.alpha.x;
        peak += bsdf.layers.clearcoat * CLEARCOAT_F0 / (4.0 * alpha * alpha);
    }
    return select(max(peak, 1.0), 1.0, is_blinn_phong(bsdf));
}

fn compute_direct_lighting(surface_bsdf: Bsdf, material: Material, point: SpawnPoint, media: MediumStack, seed: u32) -> vec3f {
    if HAS_METALLIC_ROUGHNESS && material.model >= MODEL_UNLIT {
        return surface_bsdf.emission;
    }
    let bsdf = make_lit_bsdf(surface_bsdf);
    let albedo = select(bsdf.albedo, bsdf.lobe_albedos[DIFFUSE_LOBE], is_blinn_phong(bsdf));
    var direct = vec3f();
    let is_ambient_occluded = LINEAR_COLOR && is_stochastic() && scene.occlusion_distance > 0.0;
    var ambient = estimate_ambient(bsdf, is_ambient_occluded, derive_seed(seed, STREAM_FIRST_LIGHT + scene.light_count));
    // The ambient occlusion ray is traced last, as one more light, so that traversal is inlined only once.
    let has_ambient_ray = is_ambient_occluded && (is_blinn_phong(bsdf) || max_component(ambient.radiance) > 0.0);
    var absorption = vec3f();
    if HAS_ABSORPTION {
        absorption = sum_absorption(media);
    }
    let light_mask = load_light_mask();
    var cut = LightCut();
    var cluster_scale = 0.0;
    if HAS_LIGHT_TREE {
        cut = begin_light_cut(point.position);
        cluster_scale = CLUSTER_FRACTION_PER_CUTOFF * dispatch.min_throughput / estimate_peak_response(bsdf);
    }
    let end_index = scene.light_count + u32(has_ambient_ray);
    for (var index = find_next_light(light_mask, 0u); index < end_index; index = find_next_light(light_mask, index + 1u)) {
        advance_lockstep_loop(LIGHT_LOOP);
        var cluster = LightCluster(index, lights[index].color);
        if HAS_LIGHT_TREE && index < scene.light_count {
            cluster = select_next_light_cluster(&cut, point.position, cluster_scale * max_component(direct + ambient.radiance));
            index = select(index, scene.light_count - 1u, cut.is_finished);
        }
        let light_index = cluster.light_index;
        let is_light = !(LINEAR_COLOR && HAS_STOCHASTIC_EFFECTS) || light_index < scene.light_count;
        let sphere_sample = sample_uniform_sphere(derive_seed(seed, STREAM_FIRST_LIGHT + light_index));
        var light_sample = LightSample(ambient.direction, scene.occlusion_distance, 1.0);
        if is_light {
            light_sample = sample_light(lights[light_index], point.position, sphere_sample);
        }
        let is_two_sided = HAS_DIFFUSE_TRANSMISSION && max_component(bsdf.diffuse_transmission) > 0.0;
        if (light_sample.attenuation > 0.0) & (is_two_sided | (dot(bsdf.normal, light_sample.direction) > 0.0)) {
            var unoccluded = vec3f(1.0);
            if is_light {
                unoccluded = evaluate_light_sample(bsdf, material, light_index, light_sample) * cluster.color;
            }
            // Clear glass shows an area light only in its reflection. Classic surfaces keep the published ray counts.
            if is_blinn_phong(bsdf) || any(unoccluded != vec3f()) {
                let ray = spawn_ray(point, light_sample.direction);
                let cost_before = get_accumulated_cost();
                let transmittance = trace_shadow_ray(ray, light_sample.distance, absorption);
                record_shadow_ray(ray, light_sample.distance, light_index, transmittance, point.counter_slot, cost_before);
                if is_light {
                    direct += unoccluded * transmittance;
                } else {
                    ambient.radiance *= mix(BOUNCE_BASE + BOUNCE_ALBEDO_SCALE * albedo, vec3f(1.0), transmittance);
                }
            }
        }
    }
    let reflected = direct + ambient.radiance * bsdf.ambient_occlusion;
    if is_blinn_phong(bsdf) {
        return albedo * select(min(reflected, vec3f(1.0)), reflected, LINEAR_COLOR);
    }
    return bsdf.emission + reflected;
}
