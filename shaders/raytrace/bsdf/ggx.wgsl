// The anisotropic GGX microfacet distribution, with separable Smith masking (Walter et al., 2007).

struct GgxLobe {
    // The tangent, the bitangent and the normal.
    frame: mat3x3f,
    // In `frame`.
    to_viewer: vec3f,
    // The widths along the tangent, which is the larger, and along the bitangent; at least MIN_ALPHA.
    alpha: vec2f,
    // The isotropic roughness that covers the same solid angle.
    roughness: f32,
}

// Scattering into one direction, without the Fresnel term.
struct GgxScattering {
    value: f32,
    pdf: f32,
    // Between the microfacet normal and the viewer.
    cosine: f32,
}

// Any unit vector that is perpendicular to the unit vector `normal`.
fn compute_perpendicular(normal: vec3f) -> vec3f {
    return normalize(select(vec3f(-normal.z, 0.0, normal.x), vec3f(0.0, normal.z, -normal.y), abs(normal.x) < 0.9));
}

fn make_ggx_lobe(normal: vec3f, tangent: vec3f, to_viewer: vec3f, alpha: vec2f, roughness: f32) -> GgxLobe {
    let frame = mat3x3f(tangent, cross(normal, tangent), normal);
    return GgxLobe(frame, to_viewer * frame, max(alpha, vec2f(MIN_ALPHA)), select(roughness, 0.0, alpha.x <= MIN_ALPHA));
}

fn make_isotropic_ggx_lobe(normal: vec3f, to_viewer: vec3f, roughness: f32) -> GgxLobe {
    return make_ggx_lobe(normal, compute_perpendicular(normal), to_viewer, vec2f(roughness * roughness), roughness);
}

fn is_delta_lobe(lobe: GgxLobe) -> bool {
    return !HAS_ROUGH_LOBES || lobe.roughness == 0.0;
}

// The density of the local `microfacet` normal.
fn evaluate_ggx_distribution(lobe: GgxLobe, microfacet: vec3f) -> f32 {
    let stretched = microfacet / vec3f(lobe.alpha, 1.0);
    let length_squared = max(dot(stretched, stretched), 1.0);
    return 1.0 / (PI * lobe.alpha.x * lobe.alpha.y * length_squared * length_squared);
}

// Smith's masking term for the local `direction`, divided by its absolute cosine.
fn compute_masking_per_cosine(lobe: GgxLobe, direction: vec3f) -> f32 {
    return 2.0 / max(abs(direction.z) + length(direction * vec3f(lobe.alpha, 1.0)), MIN_WEIGHT_SUM);
}

// The fraction of the microfacets that are visible from the world-space `direction`.
fn compute_masking(lobe: GgxLobe, direction: vec3f) -> f32 {
    let local_direction = direction * lobe.frame;
    return compute_masking_per_cosine(lobe, local_direction) * abs(local_direction.z);
}

// Reflection if `to_light` is in front of the surface, else transmission; see `transmit_through_microfacet`.
fn evaluate_ggx(lobe: GgxLobe, to_light: vec3f, eta: f32) -> GgxScattering {
    let local_light = to_light * lobe.frame;
    let is_refracted = is_refractive(eta) && local_light.z < 0.0;
    let light = select(vec3f(local_light.xy, abs(local_light.z)), local_light, is_refracted);
    let half_vector = lobe.to_viewer * select(1.0, eta, is_refracted) + light;
    let inverse_length = inverseSqrt(max(dot(half_vector, half_vector), 1e-12));
    let microfacet = half_vector * select(inverse_length, -inverse_length, half_vector.z < 0.0);
    let cosine = saturate(dot(lobe.to_viewer, microfacet));
    let jacobian = max(dot(light, microfacet) * select(1.0, -1.0, is_refracted), 0.0) * inverse_length * inverse_length;
    let pdf =
        evaluate_ggx_distribution(lobe, microfacet) * compute_masking_per_cosine(lobe, lobe.to_viewer) * cosine * jacobian;
    return GgxScattering(pdf * compute_masking_per_cosine(lobe, light) * abs(light.z), pdf, cosine);
}

fn sample_unit_circle(u: f32) -> vec2f {
    let angle = 2.0 * PI * (u - 0.5);
    return vec2f(cos(angle), sin(angle));
}

// Samples a local microfacet normal in proportion to its visible area (Dupuy and Benyoub, 2023).
fn sample_visible_normal(lobe: GgxLobe, u: vec2f) -> vec3f {
    if is_delta_lobe(lobe) {
        return vec3f(0.0, 0.0, 1.0);
    }
    let stretch = vec3f(lobe.alpha, 1.0);
    let view = normalize(lobe.to_viewer * stretch);
    let height = (1.0 - u.x) * (1.0 + view.z) - view.z;
    let cap_point = vec3f(sample_unit_circle(u.y) * sqrt(saturate(1.0 - height * height)), height);
    return normalize_or((cap_point + view) * stretch, vec3f(0.0, 0.0, 1.0));
}
