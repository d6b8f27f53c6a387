// The ambient and environment light that the Whitted integrator's reflected rays do not carry.

// The light that a surface would reflect if nothing occluded it, and a direction in which to test that.
struct AmbientEstimate {
    radiance: vec3f,
    direction: vec3f,
}

fn evaluate_ambient(direction: vec3f, roughness: f32) -> vec3f {
    return get_ambient_radiance() + evaluate_environment(direction, roughness);
}

// The rougher a lobe, the closer its mean direction is to the normal.
fn evaluate_lobe_ambient(lobe: GgxLobe) -> vec3f {
    let direction = mix(compute_mirror_direction(lobe), lobe.frame[2], lobe.roughness * lobe.roughness);
    return evaluate_ambient(normalize(direction), lobe.roughness);
}

// The split-sum approximation (Karis, 2013) for the lobes, scaled by `lobe_weights`.
fn compute_prefiltered_ambient(bsdf: Bsdf, lobe_weights: vec4f) -> vec3f {
    let irradiance = evaluate_ambient(bsdf.normal, 1.0);
    if is_blinn_phong(bsdf) {
        return irradiance;
    }
    var radiance = bsdf.lobe_albedos[DIFFUSE_LOBE] * irradiance;
    if HAS_DIFFUSE_TRANSMISSION {
        radiance += bsdf.lobe_albedos[DIFFUSE_TRANSMISSION_LOBE] * evaluate_ambient(-bsdf.normal, 1.0);
    }
    if HAS_SPECULAR && HAS_ROUGH_LOBES {
        radiance += bsdf.lobe_albedos[SPECULAR_LOBE] * lobe_weights[SPECULAR_LOBE] * evaluate_lobe_ambient(bsdf.specular);
    }
    if HAS_CLEARCOAT && lobe_weights[CLEARCOAT_LOBE] > 0.0 {
        let albedo = bsdf.lobe_albedos[CLEARCOAT_LOBE] * lobe_weights[CLEARCOAT_LOBE];
        radiance += albedo * evaluate_lobe_ambient(bsdf.layers.clearcoat_lobe);
    }
    return radiance;
}

// Resampled importance sampling (Talbot et al., 2005): candidates are drawn alternately from the BSDF and from
// the environment, and one is selected in proportion to its contribution under the balance heuristic. The mean of those
// contributions is unbiased but noisy, so it replaces `prefiltered` only as the frame's sample count grows.
fn resample_ambient(bsdf: Bsdf, lobe_weights: vec4f, prefiltered: vec3f, seed: u32) -> AmbientEstimate {
    let probabilities = compute_lobe_probabilities(bsdf, lobe_weights);
    let first_u = vec3f(sample_unit_square(seed), sample_unit_interval(derive_seed(seed, 1u), GOLDEN_RATIO_STEP));
    var selection = sample_unit_interval(derive_seed(seed, 2u), SILVER_RATIO_STEP);
    var sum = vec3f();
    var selected_direction = bsdf.normal;
    // With a constant count a software driver unrolls the loop, which is slow to compile.
    for (var index = 0u; index < dispatch.runtime_two * AMBIENT_CANDIDATE_PAIRS; index++) {
        let u = fract(first_u + f32(index / 2u) / f32(AMBIENT_CANDIDATE_PAIRS));
        var light = EnvironmentSample();
        if index % 2u == 0u {
            light.direction = sample_lobes(bsdf, probabilities, u).direction;
            light.radiance = evaluate_environment(light.direction, 0.0);
            light.pdf = compute_environment_pdf_from_radiance(light.direction, light.radiance);
        } else {
            light = sample_environment(u.xy);
        }
        let lobes = evaluate_lobes(bsdf, light.direction);
        let pdf_sum = (dot(lobes.pdfs, probabilities) + light.pdf) * f32(AMBIENT_CANDIDATE_PAIRS);
        let is_valid = (pdf_sum > 0.0) & any(light.direction != vec3f()) & ((index % 2u == 0u) | (light.pdf > 0.0));
        let contribution = select(vec3f(), lobes.values * lobe_weights * (light.radiance + get_ambient_radiance()) / pdf_sum, is_valid);
        sum += contribution;
        let probability = dot(contribution, vec3f(1.0)) / max(dot(sum, vec3f(1.0)), MIN_WEIGHT_SUM);
        let is_selected = selection < probability;
        selected_direction = select(selected_direction, light.direction, is_selected);
        selection = select((selection - probability) / (1.0 - probability), selection / probability, is_selected);
    }
    let sample_count = f32(dispatch.frame_sample_count);
    return AmbientEstimate(mix(prefiltered, sum, sample_count / (sample_count + PREFILTERED_SAMPLE_COUNT)), selected_direction);
}

// For a Blinn-Phong surface the radiance excludes the albedo. The direction is valid if `is_occluded`.
fn estimate_ambient(bsdf: Bsdf, is_occluded: bool, seed: u32) -> AmbientEstimate {
    let lobe_weights = 1.0 - compute_traced_fractions(bsdf);
    let prefiltered = compute_prefiltered_ambient(bsdf, lobe_weights);
    if HAS_METALLIC_ROUGHNESS && is_occluded && !is_blinn_phong(bsdf) & (max_component(prefiltered) > 0.0) {
        return resample_ambient(bsdf, lobe_weights, prefiltered, seed);
    }
    return AmbientEstimate(prefiltered, normalize(bsdf.normal + sample_uniform_sphere(seed) * 0.999));
}
