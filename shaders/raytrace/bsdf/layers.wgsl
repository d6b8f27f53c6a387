// The layers above the base material: KHR_materials_clearcoat and KHR_materials_sheen.

struct Layers {
    clearcoat: f32,
    clearcoat_lobe: GgxLobe,
    sheen_color: vec3f,
    sheen_roughness: f32,
    // For the direction to the viewer.
    view_transmittance: LayerTransmittance,
}

// The fractions of light that reach the sheen and the base material.
struct LayerTransmittance {
    sheen: f32,
    base: f32,
}

fn evaluate_clearcoat_fresnel(layers: Layers, cosine: f32) -> f32 {
    return layers.clearcoat * mix(CLEARCOAT_F0, 1.0, pow5(1.0 - cosine));
}

// Albedo scaling. Taking the smaller of the transmittances for `direction` and for the viewer is reciprocal,
// and gains no energy over any base.
fn compute_layer_transmittance(layers: Layers, normal: vec3f, direction: vec3f) -> LayerTransmittance {
    if !(HAS_CLEARCOAT || HAS_SHEEN) {
        return LayerTransmittance(1.0, 1.0);
    }
    var clearcoat = 1.0;
    if HAS_CLEARCOAT {
        let terms =
            compute_ggx_albedo_terms(layers.clearcoat_lobe.roughness, abs(dot(layers.clearcoat_lobe.frame[2], direction)));
        clearcoat -= layers.clearcoat * compute_single_scattering_albedo(vec3f(CLEARCOAT_F0), 1.0, terms).x;
    }
    var sheen = 1.0;
    if HAS_SHEEN {
        sheen -= max_component(layers.sheen_color) * compute_sheen_albedo(layers.sheen_roughness, abs(dot(normal, direction)));
    }
    return LayerTransmittance(
        min(clearcoat, layers.view_transmittance.sheen),
        min(clearcoat * sheen, layers.view_transmittance.base),
    );
}

// Smith's lambda for the sheen distribution at two cosines, as fitted by Estevez and Kulla (2017).
fn compute_sheen_lambdas(alpha: f32, cosines: vec2f) -> vec2f {
    let smoothness = (1.0 - alpha) * (1.0 - alpha);
    let fit = mix(ROUGH_SHEEN_LAMBDA_FIT, SMOOTH_SHEEN_LAMBDA_FIT, smoothness);
    let x = vec3f(max(min(cosines, 1.0 - cosines), vec2f(1e-6)), 0.5);
    let logarithms = fit.x / (1.0 + fit.y * pow(x, vec3f(fit.z))) + fit.w * x
        + mix(ROUGH_SHEEN_LAMBDA_OFFSET, SMOOTH_SHEEN_LAMBDA_OFFSET, smoothness);
    return exp(select(2.0 * logarithms.z - logarithms.xy, logarithms.xy, cosines < vec2f(0.5)));
}

// The "Charlie" sheen BRDF (Estevez and Kulla, 2017), times the cosine at the light.
fn evaluate_sheen(bsdf: Bsdf, to_light: vec3f) -> vec3f {
    let cosines = vec2f(dot(bsdf.normal, bsdf.to_viewer), dot(bsdf.normal, to_light));
    if (cosines.y <= 0.0) | (max_component(bsdf.layers.sheen_color) == 0.0) {
        return vec3f();
    }
    let alpha = bsdf.layers.sheen_roughness * bsdf.layers.sheen_roughness;
    let half_cosine = dot(bsdf.normal, normalize(bsdf.to_viewer + to_light));
    let distribution = (2.0 + 1.0 / alpha) * pow(max(1.0 - half_cosine * half_cosine, 1e-12), 0.5 / alpha) / (2.0 * PI);
    let lambdas = compute_sheen_lambdas(alpha, cosines);
    return bsdf.layers.sheen_color * (distribution / (4.0 * cosines.x * (1.0 + lambdas.x + lambdas.y)));
}
