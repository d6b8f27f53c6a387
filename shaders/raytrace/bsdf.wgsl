// The layered BSDF at a surface point, for one direction to the viewer: clearcoat, over sheen, over a GGX interface,
// over diffuse reflection and transmission. `bsdf/build.wgsl` builds it from a material.
//
// Refraction preserves basic radiance, which is radiance divided by the squared index of refraction.

// The lobes that are sampled separately. Sheen and multiple scattering are part of the diffuse lobe.
const DIFFUSE_LOBE = 0u;
const DIFFUSE_TRANSMISSION_LOBE = 1u;
const SPECULAR_LOBE = 2u;
const CLEARCOAT_LOBE = 3u;

struct Bsdf {
    // The shading normal, facing the viewer.
    normal: vec3f,
    to_viewer: vec3f,
    emission: vec3f,
    // The directional albedo of all lobes together, of each lobe, and of specular transmission. The specular
    // lobe's column excludes the last.
    albedo: vec3f,
    lobe_albedos: mat4x3f,
    transmission_albedo: vec3f,
    // The fraction of ambient light that the occlusion texture leaves unoccluded.
    ambient_occlusion: f32,
    // The factors of the lobes that depend only on `to_viewer`.
    diffuse: vec3f,
    diffuse_transmission: vec3f,
    multiple_scattering: vec3f,
    transmission: vec3f,
    // Restores the energy that a rough refractive interface loses to masking.
    reflection_scale: f32,
    // `compute_interface_albedo_weights` at TYPICAL_FILM_COSINE, and the film's largest equivalent f0 there.
    interface_albedo_weights: vec3f,
    typical_film_f0: f32,
    // The isotropic roughness with the same albedo as `specular`.
    albedo_roughness: f32,
    specular: GgxLobe,
    fresnel: FresnelParameters,
    layers: Layers,
    // A Blinn-Phong surface has a highlight in its diffuse lobe, and the constant reflectance `fresnel.f0`.
    is_blinn_phong: bool,
    highlight: vec3f,
    highlight_exponent: f32,
}

struct BsdfEvaluation {
    // The BSDF times the absolute cosine at the light.
    value: vec3f,
    pdf: f32,
}

struct BsdfSample {
    direction: vec3f,
    // The BSDF times the absolute cosine, divided by `pdf`. It is zero if no direction was sampled.
    weight: vec3f,
    // For a delta lobe, its probability.
    pdf: f32,
    is_delta: bool,
    is_transmission: bool,
}

// A `BsdfEvaluation` for each lobe.
struct LobeEvaluations {
    values: mat4x3f,
    pdfs: vec4f,
}

fn is_blinn_phong(bsdf: Bsdf) -> bool {
    return HAS_BLINN_PHONG && (!HAS_METALLIC_ROUGHNESS || bsdf.is_blinn_phong);
}

// 1 for each lobe that is not a delta distribution, else 0.
fn get_non_delta_mask(bsdf: Bsdf) -> vec4f {
    return vec4f(1.0, 1.0, f32(!is_delta_lobe(bsdf.specular)), f32(!is_delta_lobe(bsdf.layers.clearcoat_lobe)));
}

// The largest component of each lobe's albedo.
fn compute_lobe_importances(bsdf: Bsdf) -> vec4f {
    let albedos = transpose(bsdf.lobe_albedos);
    return max(albedos[0], max(albedos[1], albedos[2])) + vec4f(0.0, 0.0, max_component(bsdf.transmission_albedo), 0.0);
}

// The probability of sampling each lobe, if they are scaled by `lobe_weights`.
fn compute_lobe_probabilities(bsdf: Bsdf, lobe_weights: vec4f) -> vec4f {
    let importances = compute_lobe_importances(bsdf) * lobe_weights;
    return importances / max(dot(importances, vec4f(1.0)), MIN_WEIGHT_SUM);
}

// Whether `evaluate_bsdf` is nonzero for any direction.
fn has_non_delta_lobe(bsdf: Bsdf) -> bool {
    return dot(compute_lobe_importances(bsdf), get_non_delta_mask(bsdf)) > 0.0;
}

// Whether `evaluate_bsdf` is nonzero for any direction behind the surface.
fn has_back_lobe(bsdf: Bsdf) -> bool {
    return max_component(bsdf.diffuse_transmission + select(bsdf.transmission, vec3f(), is_delta_lobe(bsdf.specular))) > 0.0;
}

// The Blinn-Phong highlight for a light in the direction `to_light`.
fn evaluate_highlight(bsdf: Bsdf, to_light: vec3f) -> f32 {
    let cosine = saturate(dot(bsdf.normal, normalize_or(to_light + bsdf.to_viewer, vec3f())));
    // WGSL leaves pow(0, 0) undefined.
    return select(pow(cosine, bsdf.highlight_exponent), f32(bsdf.highlight_exponent == 0.0), cosine == 0.0);
}

// The probability that a microfacet is sampled for reflection and not for transmission.
fn compute_reflection_probability(bsdf: Bsdf, fresnel: Fresnel) -> f32 {
    if !HAS_TRANSMISSION {
        return 1.0;
    }
    let reflectance = max_component(fresnel.reflectance);
    return reflectance / max(reflectance + max_component(bsdf.transmission) * fresnel.transmittance, MIN_WEIGHT_SUM);
}

fn evaluate_specular_lobe(bsdf: Bsdf, to_light: vec3f) -> BsdfEvaluation {
    let scattering = evaluate_ggx(bsdf.specular, to_light, bsdf.fresnel.eta);
    let fresnel = evaluate_fresnel(bsdf, scattering.cosine);
    let reflection_probability = compute_reflection_probability(bsdf, fresnel);
    let is_reflection = dot(bsdf.normal, to_light) > 0.0;
    let color = select(bsdf.transmission * fresnel.transmittance, fresnel.reflectance * bsdf.reflection_scale, is_reflection);
    return BsdfEvaluation(
        color * scattering.value,
        select(1.0 - reflection_probability, reflection_probability, is_reflection) * scattering.pdf,
    );
}

// A delta lobe is evaluated as if it had a width of `alpha`, so the caller must mask or widen it.
fn evaluate_lobes(bsdf: Bsdf, to_light: vec3f) -> LobeEvaluations {
    let cosine = dot(bsdf.normal, to_light);
    let transmittance = compute_layer_transmittance(bsdf.layers, bsdf.normal, to_light);
    var lobes = LobeEvaluations(mat4x3f(), vec4f(max(cosine, 0.0), max(-cosine, 0.0), 0.0, 0.0) / PI);
    var diffuse = bsdf.diffuse;
    var interface_transmittance = 1.0;
    if HAS_SPECULAR {
        // Kelemen and Szirmay-Kalos (2001), and Kulla and Conty (2017): reciprocal lobes with a given albedo.
        let terms = compute_ggx_albedo_terms(bsdf.albedo_roughness, abs(cosine));
        interface_transmittance = saturate(1.0 - dot(compute_interface_albedo_weights(bsdf, abs(cosine)), terms));
        diffuse = diffuse * interface_transmittance + bsdf.multiple_scattering * terms.y;
    }
    if HAS_BLINN_PHONG {
        diffuse += bsdf.highlight * evaluate_highlight(bsdf, to_light);
    }
    lobes.values[DIFFUSE_LOBE] = diffuse * (transmittance.base * lobes.pdfs[DIFFUSE_LOBE]);
    if HAS_SHEEN {
        lobes.values[DIFFUSE_LOBE] += evaluate_sheen(bsdf, to_light) * transmittance.sheen;
    }
    if HAS_DIFFUSE_TRANSMISSION {
        lobes.values[DIFFUSE_TRANSMISSION_LOBE] =
            bsdf.diffuse_transmission * (interface_transmittance * transmittance.base * lobes.pdfs[DIFFUSE_TRANSMISSION_LOBE]);
    }
    if HAS_SPECULAR && (HAS_ROUGH_LOBES || !IS_PATH_TRACED) {
        let specular = evaluate_specular_lobe(bsdf, to_light);
        lobes.values[SPECULAR_LOBE] = specular.value * transmittance.base;
        lobes.pdfs[SPECULAR_LOBE] = specular.pdf;
    }
    if HAS_CLEARCOAT && dot(bsdf.layers.clearcoat_lobe.frame[2], to_light) > 0.0 {
        let scattering = evaluate_ggx(bsdf.layers.clearcoat_lobe, to_light, 0.0);
        lobes.values[CLEARCOAT_LOBE] = vec3f(evaluate_clearcoat_fresnel(bsdf.layers, scattering.cosine) * scattering.value);
        lobes.pdfs[CLEARCOAT_LOBE] = scattering.pdf;
    }
    return lobes;
}

// Delta lobes contribute nothing.
fn evaluate_bsdf(bsdf: Bsdf, to_light: vec3f) -> BsdfEvaluation {
    let lobes = evaluate_lobes(bsdf, to_light);
    let mask = get_non_delta_mask(bsdf);
    return BsdfEvaluation(lobes.values * mask, dot(lobes.pdfs * mask, compute_lobe_probabilities(bsdf, vec4f(1.0))));
}

// Returns zero if the sampled direction is on the wrong side of the surface.
fn reflect_off_microfacet(lobe: GgxLobe, microfacet: vec3f) -> vec3f {
    let reflected = reflect(-lobe.to_viewer, microfacet);
    return select(vec3f(), lobe.frame * reflected, reflected.z > 0.0);
}

// `eta` is 0 for a thin-walled surface, which transmits the mirror image of its reflection. Returns zero if
// the sampled direction is on the wrong side of the surface.
fn transmit_through_microfacet(lobe: GgxLobe, microfacet: vec3f, eta: f32) -> vec3f {
    var transmitted = reflect(-lobe.to_viewer, microfacet) * vec3f(1.0, 1.0, -1.0);
    if is_refractive(eta) {
        transmitted = refract(-lobe.to_viewer, microfacet, eta);
    }
    return select(vec3f(), lobe.frame * transmitted, transmitted.z < 0.0);
}

// The sample's `weight` and `pdf` are valid for a delta lobe.
fn sample_specular_lobe(bsdf: Bsdf, probability: f32, u: vec3f) -> BsdfSample {
    let microfacet = sample_visible_normal(bsdf.specular, u.xy);
    let fresnel = evaluate_fresnel(bsdf, dot(bsdf.specular.to_viewer, microfacet));
    let reflection_probability = compute_reflection_probability(bsdf, fresnel);
    var sample = BsdfSample(
        reflect_off_microfacet(bsdf.specular, microfacet),
        fresnel.reflectance,
        probability * reflection_probability,
        is_delta_lobe(bsdf.specular),
        false,
    );
    if HAS_TRANSMISSION && u.z >= reflection_probability {
        sample.direction = transmit_through_microfacet(bsdf.specular, microfacet, bsdf.fresnel.eta);
        sample.weight = bsdf.transmission * fresnel.transmittance;
        sample.pdf = probability * (1.0 - reflection_probability);
    }
    sample.weight *= bsdf.layers.view_transmittance.base;
    return sample;
}

// Selects a lobe by `u.z` and samples a direction, or zero. For a delta lobe `weight` is not yet divided by
// `pdf`, and for any other lobe both are invalid.
fn sample_lobes(bsdf: Bsdf, probabilities: vec4f, u: vec3f) -> BsdfSample {
    if HAS_CLEARCOAT && u.z < probabilities[CLEARCOAT_LOBE] {
        let lobe = bsdf.layers.clearcoat_lobe;
        let direction = reflect_off_microfacet(lobe, sample_visible_normal(lobe, u.xy));
        return BsdfSample(
            direction,
            bsdf.lobe_albedos[CLEARCOAT_LOBE],
            probabilities[CLEARCOAT_LOBE],
            is_delta_lobe(lobe),
            false,
        );
    }
    let remainder = u.z - probabilities[CLEARCOAT_LOBE];
    if (HAS_SPECULAR || HAS_REFLECTION) && remainder < probabilities[SPECULAR_LOBE] {
        return sample_specular_lobe(bsdf, probabilities[SPECULAR_LOBE], vec3f(u.xy, remainder / probabilities[SPECULAR_LOBE]));
    }
    let is_transmitted = remainder - probabilities[SPECULAR_LOBE] < probabilities[DIFFUSE_TRANSMISSION_LOBE];
    let height = sqrt(1.0 - u.x) * select(1.0, -1.0, HAS_DIFFUSE_TRANSMISSION && is_transmitted);
    return BsdfSample(bsdf.specular.frame * vec3f(sample_unit_circle(u.y) * sqrt(u.x), height), vec3f(), 0.0, false, false);
}

// `u.xy` selects the direction, and `u.z` the lobe.
fn sample_bsdf(bsdf: Bsdf, u: vec3f) -> BsdfSample {
    var sample = sample_lobes(bsdf, compute_lobe_probabilities(bsdf, vec4f(1.0)), u);
    if !sample.is_delta {
        let evaluation = evaluate_bsdf(bsdf, sample.direction);
        sample.weight = evaluation.value;
        sample.pdf = evaluation.pdf;
    }
    sample.weight = select(vec3f(), sample.weight / sample.pdf, (sample.pdf > 0.0) & any(sample.direction != vec3f()));
    sample.is_transmission = dot(bsdf.normal, sample.direction) < 0.0;
    return sample;
}

// Restricts a dispersive BSDF to one color channel, which `u` selects in proportion to `throughput`. Returns
// the factor for `throughput`.
fn select_dispersion_channel(bsdf: ptr<function, Bsdf>, throughput: vec3f, u: f32) -> vec3f {
    if !is_dispersive((*bsdf).fresnel) {
        return vec3f(1.0);
    }
    let probabilities = throughput / max(dot(throughput, vec3f(1.0)), MIN_WEIGHT_SUM);
    let below = vec2f(vec2f(u) < vec2f(probabilities.r, 1.0 - probabilities.b));
    let mask = vec3f(below.x, (1.0 - below.x) * below.y, (1.0 - below.x) * (1.0 - below.y));
    (*bsdf).fresnel.eta = dot((*bsdf).fresnel.channel_etas, mask);
    return mask / max(dot(probabilities, mask), MIN_WEIGHT_SUM);
}
