// The reflected and refracted rays of the Whitted integrator.

// A ray that is about to be spawned.
struct SpecularRay {
    direction: vec3f,
    weight: vec3f,
    // See `PathState.environment_blur`.
    blur: f32,
    area_light_weight: f32,
    is_traced: bool,
}

struct SpecularHit {
    point: SpawnPoint,
    media: MediumInterface,
    is_blinn_phong: bool,
}

// One ray cannot blur a reflection, so a rough lobe reflects the prefiltered environment instead.
fn compute_traced_fraction(lobe: GgxLobe) -> f32 {
    let fade = select(
        vec2f(ROUGHNESS_FADE_START, ROUGHNESS_FADE_END),
        vec2f(STOCHASTIC_ROUGHNESS_FADE_START, STOCHASTIC_ROUGHNESS_FADE_END),
        is_stochastic(),
    );
    return saturate((fade.y - lobe.roughness) / (fade.y - fade.x));
}

// The fraction of each lobe's reflection that rays trace. The environment cannot replace a reflection inside a volume.
fn compute_traced_fractions(bsdf: Bsdf) -> vec4f {
    let specular = select(compute_traced_fraction(bsdf.specular), 1.0, HAS_VOLUMES && bsdf.fresnel.eta > 1.0);
    return vec4f(0.0, 0.0, specular, compute_traced_fraction(bsdf.layers.clearcoat_lobe));
}

// Filtered importance sampling (Krivanek and Colbert, 2008): the squared alpha that fills the gaps between a pixel's
// samples near the local `microfacet` normal.
fn compute_lobe_blur(lobe: GgxLobe, microfacet: vec3f) -> f32 {
    if !(HAS_ROUGH_LOBES && HAS_ENVIRONMENT_MAP) || is_delta_lobe(lobe) {
        return 0.0;
    }
    let sample_count = select(1.0, f32(dispatch.frame_sample_count) / SAMPLE_BLUR_SCALE, is_stochastic());
    return 1.0 / (PI * evaluate_ggx_distribution(lobe, microfacet) * sample_count);
}

// The direction that stands for all of the lobe's reflection. An anisotropic lobe's normal is bent toward
// the viewer around the bitangent, which stretches the reflection (McAuley, 2015).
fn compute_mirror_direction(lobe: GgxLobe) -> vec3f {
    var normal = vec3f(0.0, 0.0, 1.0);
    if HAS_ANISOTROPY {
        let across_bitangent = normalize(lobe.to_viewer * vec3f(1.0, 0.0, 1.0));
        let isotropy = 1.0 - sqrt(max(lobe.alpha.x - lobe.alpha.y, 0.0));
        normal = normalize(mix(across_bitangent, normal, isotropy * isotropy * isotropy * isotropy));
    }
    return lobe.frame * reflect(-lobe.to_viewer, normal);
}

fn is_lobe_sampled(lobe: GgxLobe) -> bool {
    return is_stochastic() && !is_delta_lobe(lobe);
}

// `albedo` weights the lobe's mirror direction, and `reflectance` a reflection off the sampled `microfacet`.
fn make_reflected_ray(
    lobe: GgxLobe,
    microfacet: vec3f,
    albedo: vec3f,
    reflectance: vec3f,
    traced_fraction: f32,
) -> SpecularRay {
    var ray = SpecularRay(compute_mirror_direction(lobe), albedo * traced_fraction, compute_lobe_blur(lobe, microfacet), 1.0, false);
    if HAS_RECTANGLE_LIGHTS {
        ray.area_light_weight = compute_area_light_weight(lobe);
    }
    if is_lobe_sampled(lobe) {
        ray.direction = reflect_off_microfacet(lobe, microfacet);
        ray.weight = reflectance * (compute_masking(lobe, ray.direction) * traced_fraction);
    }
    ray.is_traced = max_component(ray.weight) > 0.0;
    return ray;
}

fn spawn_reflected_path(path: PathState, ray: SpecularRay, hit: SpecularHit, weight_sum: f32, may_push: bool) {
    var direction = ray.direction;
    if !hit.is_blinn_phong && dot(direction, hit.point.normal) < 0.0 {
        direction = reflect(direction, hit.point.normal);
    }
    let child_ray = spawn_ray(hit.point, normalize(direction));
    var parent = path;
    parent.area_light_weight *= ray.area_light_weight;
    spawn_path(
        parent,
        child_ray,
        hit.media.incident,
        ray.weight,
        weight_sum,
        ray.blur,
        STREAM_REFLECTED,
        hit.point.counter_slot,
        may_push,
    );
}

// Spawns one refracted ray, or at a dispersive interface one for each color channel of `weight`. Returns the weight
// of those that are totally reflected.
fn spawn_refracted_paths(
    path: PathState,
    bsdf: Bsdf,
    hit: SpecularHit,
    microfacet: vec3f,
    weight: vec3f,
    weight_sum: f32,
) -> vec3f {
    var reflected_weight = vec3f();
    let is_split = is_dispersive(bsdf.fresnel);
    for (var channel = 0u; channel < select(1u, 3u, is_split); channel++) {
        let mask = select(vec3f(1.0), vec3f(vec3u(channel) == vec3u(0u, 1u, 2u)), is_split);
        let eta = select(bsdf.fresnel.eta, dot(bsdf.fresnel.channel_etas, mask), is_split);
        var direction = refract(-bsdf.to_viewer, bsdf.normal, eta);
        var masking = 1.0;
        if !hit.is_blinn_phong {
            direction = transmit_through_microfacet(bsdf.specular, microfacet, eta);
            masking = select(1.0, compute_masking(bsdf.specular, direction), is_lobe_sampled(bsdf.specular));
        }
        let has_energy = hit.is_blinn_phong || max_component(weight * mask) * masking > 0.0;
        if has_energy & any(direction != vec3f()) {
            // A microfacet deflects a refracted ray by about |1 - eta| times its tilt, and a reflected one by twice.
            let deflection = select(1.0, (1.0 - eta) / 2.0, eta != 0.0);
            spawn_path(
                path,
                spawn_ray(hit.point, normalize(direction)),
                // With a perturbed normal, the refracted ray can stay on the incident side.
                select(hit.media.incident, hit.media.transmitted, dot(hit.point.normal, direction) < 0.0),
                weight * mask * masking,
                weight_sum,
                compute_lobe_blur(bsdf.specular, microfacet) * deflection * deflection,
                STREAM_REFRACTED,
                hit.point.counter_slot,
                HAS_BLENDING || HAS_DISPERSION,
            );
        } else if has_energy {
            reflected_weight += weight * mask;
        }
    }
    return reflected_weight;
}

// Schedules the reflected and refracted rays of a hit.
fn spawn_specular_paths(path: PathState, bsdf: Bsdf, material: Material, media: MediumInterface, point: SpawnPoint) {
    let hit = SpecularHit(point, media, is_blinn_phong(bsdf));
    let traced_fractions = compute_traced_fractions(bsdf);
    let u = sample_unit_square(derive_seed(path.seed, STREAM_MICROFACET));
    var microfacet = vec3f(0.0, 0.0, 1.0);
    var reflectance = vec3f();
    var refraction_weight = bsdf.transmission_albedo;
    if HAS_ROUGH_LOBES && is_lobe_sampled(bsdf.specular) {
        microfacet = sample_visible_normal(bsdf.specular, u);
        let fresnel = evaluate_fresnel(bsdf, dot(bsdf.specular.to_viewer, microfacet));
        reflectance = fresnel.reflectance * (bsdf.reflection_scale * bsdf.layers.view_transmittance.base);
        refraction_weight = bsdf.transmission * (fresnel.transmittance * bsdf.layers.view_transmittance.base);
    }
    let has_refraction =
        HAS_TRANSMISSION && select(max_component(bsdf.transmission), material.transmission, hit.is_blinn_phong) > 0.0;
    var reflection =
        make_reflected_ray(
            bsdf.specular,
            microfacet,
            bsdf.lobe_albedos[SPECULAR_LOBE],
            reflectance,
            traced_fractions[SPECULAR_LOBE],
        );
    if hit.is_blinn_phong {
        reflection.direction = reflect(-bsdf.to_viewer, bsdf.normal);
        reflection.is_traced = (material.reflectance > 0.0) | has_refraction;
    }
    var clearcoat = SpecularRay();
    if HAS_CLEARCOAT {
        let lobe = bsdf.layers.clearcoat_lobe;
        let clearcoat_microfacet = select(vec3f(0.0, 0.0, 1.0), sample_visible_normal(lobe, u), is_stochastic());
        let fresnel = evaluate_clearcoat_fresnel(bsdf.layers, dot(lobe.to_viewer, clearcoat_microfacet));
        clearcoat =
            make_reflected_ray(
                lobe,
                clearcoat_microfacet,
                bsdf.lobe_albedos[CLEARCOAT_LOBE],
                vec3f(fresnel),
                traced_fractions[CLEARCOAT_LOBE],
            );
    }

    var refraction_sum = max_component(refraction_weight);
    if is_dispersive(bsdf.fresnel) {
        refraction_weight *= vec3f(path.throughput > vec3f());
        refraction_sum = dot(refraction_weight, vec3f(1.0));
    }
    let weight_sum = max_component(reflection.weight) + refraction_sum + clearcoat.weight.x;
    if HAS_TRANSMISSION && has_refraction {
        reflection.weight += spawn_refracted_paths(path, bsdf, hit, microfacet, refraction_weight, weight_sum);
        reflection.is_traced |= max_component(reflection.weight) > 0.0;
        let cosine = dot(bsdf.specular.to_viewer, microfacet);
        if COUNTERS_ENABLED && (compute_refracted_cosine(cosine, bsdf.fresnel.eta) == 0.0) & (path.depth < dispatch.max_depth) {
            increment_counter(TOTAL_INTERNAL_REFLECTIONS);
        }
    }
    if reflection.is_traced {
        spawn_reflected_path(path, reflection, hit, weight_sum, HAS_BLENDING || HAS_TRANSMISSION);
    }
    if HAS_CLEARCOAT && clearcoat.is_traced {
        spawn_reflected_path(path, clearcoat, hit, weight_sum, true);
    }
}
