// Directional albedos of the lobes, from the polynomials in `geometry/bsdf_constants.rs`.

fn compute_powers(value: f32) -> vec4f {
    return vec4f(1.0, value, value * value, value * value * value);
}

fn evaluate_fit(coefficients: mat4x4f, x: f32, y: f32) -> f32 {
    return dot(compute_powers(x), coefficients * compute_powers(y));
}

// The terms of which a GGX lobe's albedo is a weighted sum: 1, the fraction that is lost to masking, and the
// albedo for a Fresnel term of `pow5(1 - cosine)`.
fn compute_ggx_albedo_terms(roughness: f32, cosine: f32) -> vec3f {
    if !HAS_ROUGH_LOBES {
        return vec3f(1.0, 0.0, pow5(1.0 - cosine));
    }
    let alpha = roughness * roughness;
    let grazing = alpha / max(alpha + 0.5 * cosine, MIN_WEIGHT_SUM);
    let schlick = (1.0 - cosine) / (1.0 + 3.0 * alpha);
    return saturate(vec3f(
        1.0,
        grazing * evaluate_fit(GGX_LOSS_FIT, grazing, roughness),
        schlick * schlick * schlick * evaluate_fit(GGX_SCHLICK_FIT, schlick, roughness),
    ));
}

// The cosine-weighted mean of `compute_ggx_albedo_terms`.
fn compute_mean_ggx_albedo_terms(roughness: f32) -> vec3f {
    let powers = compute_powers(select(0.0, roughness, HAS_ROUGH_LOBES));
    let onset = powers.z / (powers.z + 0.1);
    return vec3f(1.0, onset * onset * dot(GGX_MEAN_LOSS_FIT, powers), dot(GGX_MEAN_SCHLICK_FIT, powers));
}

fn compute_single_scattering_albedo(f0: vec3f, f90: f32, terms: vec3f) -> vec3f {
    return max(f0 * (1.0 - terms.y) + (f90 - f0) * terms.z, vec3f());
}

// The part of the masked light that further scattering reflects (Kulla and Conty, 2017).
fn compute_multiple_scattering_color(f0: vec3f, f90: f32, mean_loss: f32) -> vec3f {
    if !(COMPENSATES_ENERGY && HAS_ROUGH_LOBES) {
        return vec3f();
    }
    let mean_fresnel = mix(f0, vec3f(f90), 1.0 / 21.0);
    return mean_fresnel * mean_fresnel * (1.0 - mean_loss) / (1.0 - mean_fresnel * mean_loss);
}

// The fraction of the light at a rough refractive interface that is lost to masking.
fn compute_refraction_loss(roughness: f32, cosine: f32, eta: f32) -> f32 {
    let alpha = roughness * roughness;
    let contrast = min(1.0 - min(eta, 1.0 / eta), MAX_FITTED_IOR_CONTRAST);
    let terms = alpha * vec4f(1.0, alpha, contrast, alpha * contrast);
    return saturate(dot(compute_powers(cosine), select(ENTRY_LOSS_FIT * terms, EXIT_LOSS_FIT * terms, eta > 1.0)));
}

fn compute_sheen_albedo(roughness: f32, cosine: f32) -> f32 {
    return saturate(evaluate_fit(SHEEN_ALBEDO_FIT, (1.0 - cosine) * (1.0 - cosine), roughness));
}

// At `cosine`, the dielectric interface reflects the dot product of these and `compute_ggx_albedo_terms`.
fn compute_interface_albedo_weights(bsdf: Bsdf, cosine: f32) -> vec3f {
    var excess = 0.0;
    if HAS_IRIDESCENCE && bsdf.fresnel.iridescence > 0.0 {
        let film_f0 = max_component(compute_equivalent_film_f0(bsdf.fresnel, cosine));
        // A rough surface averages the film over many angles.
        excess = bsdf.fresnel.iridescence * (1.0 - bsdf.albedo_roughness) * (film_f0 - bsdf.typical_film_f0);
    }
    return bsdf.interface_albedo_weights + vec3f(excess, -excess, -excess);
}
