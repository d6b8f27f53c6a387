// The Fresnel term of the specular lobe: Schlick's approximation as in glTF, the exact term for refraction, and
// thin-film interference.

struct FresnelParameters {
    // The reflectance at normal and at grazing incidence, of the mixture of dielectric and metal.
    f0: vec3f,
    f90: f32,
    dielectric_f0: vec3f,
    dielectric_f90: f32,
    // The fraction of the surface that is a transmissive dielectric.
    transmissive_fraction: f32,
    // The index of refraction on the viewer's side divided by that on the other; 0 for a thin-walled surface.
    eta: f32,
    // `eta` for each color channel.
    channel_etas: vec3f,
    iridescence: f32,
    film_ior: f32,
    // In nanometers.
    film_thickness: f32,
}

struct Fresnel {
    reflectance: vec3f,
    // What the dielectric part does not reflect in any channel.
    transmittance: f32,
}

fn pow5(value: f32) -> f32 {
    return value * (value * value) * (value * value);
}

fn is_refractive(eta: f32) -> bool {
    return (HAS_VOLUMES || (HAS_BLINN_PHONG && HAS_TRANSMISSION)) && eta != 0.0;
}

fn is_dispersive(fresnel: FresnelParameters) -> bool {
    return HAS_DISPERSION && fresnel.channel_etas.r != fresnel.channel_etas.b;
}

fn compute_f0(relative_ior: vec3f) -> vec3f {
    let amplitude = (relative_ior - 1.0) / (relative_ior + 1.0);
    return amplitude * amplitude;
}

// Snell's law. Returns 0 for total internal reflection.
fn compute_refracted_cosine(cosine: f32, eta: f32) -> f32 {
    return sqrt(max(1.0 - eta * eta * (1.0 - cosine * cosine), 0.0));
}

// The exact reflectance of unpolarized light, remapped to the dielectric's `f0` and `f90`.
fn evaluate_refractive_fresnel(fresnel: FresnelParameters, cosine: f32, refracted_cosine: f32) -> vec3f {
    let incident = vec2f(fresnel.eta * cosine, cosine);
    let refracted = vec2f(refracted_cosine, fresnel.eta * refracted_cosine);
    let amplitudes = (incident - refracted) / (incident + refracted);
    let f0 = compute_f0(vec3f(fresnel.eta)).x;
    let weight = (dot(amplitudes, amplitudes) / 2.0 - f0) / max(1.0 - f0, 1e-6);
    return select(
        vec3f(1.0),
        saturate(mix(fresnel.dielectric_f0, vec3f(fresnel.dielectric_f90), weight)),
        refracted_cosine > 0.0,
    );
}

// The Fourier transform of the color matching functions at `path_difference`, in nanometers, as linear RGB.
fn evaluate_film_sensitivity(path_difference: f32, phase_shift: vec3f) -> vec3f {
    let phase = 2.0 * PI * path_difference;
    let gaussians = FILM_AMPLITUDES * cos(FILM_FREQUENCIES * phase + phase_shift.xyzx) * exp(-FILM_VARIANCES * phase * phase);
    return (RGB_FROM_FILM_GAUSSIANS * gaussians).rgb;
}

// Belcour and Barla (2017), as approximated by KHR_materials_iridescence. `cosine` is measured outside the film.
fn evaluate_film_fresnel(fresnel: FresnelParameters, cosine: f32) -> vec3f {
    let film_cosine = compute_refracted_cosine(cosine, 1.0 / fresnel.film_ior);
    let base_amplitude = sqrt(min(fresnel.f0, vec3f(MAX_FILM_REFLECTANCE)));
    let base_ior = (1.0 + base_amplitude) / (1.0 - base_amplitude);
    let top = mix(compute_f0(vec3f(fresnel.film_ior)), vec3f(1.0), pow5(1.0 - cosine));
    let bottom = mix(compute_f0(base_ior / fresnel.film_ior), vec3f(1.0), pow5(1.0 - film_cosine));
    let round_trip = min(top * bottom, vec3f(MAX_FILM_REFLECTANCE));
    let returned = (1.0 - top) * (1.0 - top) * bottom / (1.0 - round_trip);

    let path_difference = 2.0 * fresnel.film_ior * fresnel.film_thickness * film_cosine;
    let phase_shift = select(vec3f(PI), vec3f(), base_ior < vec3f(fresnel.film_ior));
    let interference = sqrt(round_trip) * evaluate_film_sensitivity(path_difference, phase_shift)
        + round_trip * evaluate_film_sensitivity(2.0 * path_difference, vec3f());
    return saturate(top + returned + 2.0 * (returned + top - 1.0) * interference);
}

// The `f0` for which Schlick's approximation agrees with the film at `cosine`.
fn compute_equivalent_film_f0(fresnel: FresnelParameters, cosine: f32) -> vec3f {
    let schlick_weight = min(pow5(1.0 - cosine), MAX_FILM_REFLECTANCE);
    return saturate((evaluate_film_fresnel(fresnel, cosine) - schlick_weight) / (1.0 - schlick_weight));
}

// `cosine` is between the microfacet normal and the viewer.
fn evaluate_fresnel(bsdf: Bsdf, cosine: f32) -> Fresnel {
    let fresnel = bsdf.fresnel;
    let refracted_cosine = compute_refracted_cosine(cosine, fresnel.eta);
    if is_blinn_phong(bsdf) {
        return Fresnel(fresnel.f0 + select(bsdf.transmission, vec3f(), refracted_cosine > 0.0), f32(refracted_cosine > 0.0));
    }
    let schlick_weight = pow5(1.0 - cosine);
    var reflectance = mix(fresnel.f0, vec3f(fresnel.f90), schlick_weight);
    var dielectric = mix(fresnel.dielectric_f0, vec3f(fresnel.dielectric_f90), schlick_weight);
    if HAS_VOLUMES && fresnel.eta != 0.0 {
        let exact = evaluate_refractive_fresnel(fresnel, cosine, refracted_cosine);
        reflectance += fresnel.transmissive_fraction * (exact - dielectric);
        dielectric = exact;
    }
    if HAS_IRIDESCENCE && fresnel.iridescence > 0.0 {
        let film = evaluate_film_fresnel(fresnel, select(cosine, refracted_cosine, fresnel.eta > 1.0));
        reflectance = mix(reflectance, film, fresnel.iridescence);
        dielectric = mix(dielectric, film, fresnel.iridescence);
    }
    return Fresnel(reflectance, 1.0 - max_component(dielectric));
}
