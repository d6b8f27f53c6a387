// Rectangular area lights.

// Samples the area uniformly: the height and the azimuth of a uniform point on a sphere are uniform too.
fn sample_rectangle_light(light: Light, position: vec3f, sphere_sample: vec3f) -> LightSample {
    let azimuth = atan2(sphere_sample.y, select(sphere_sample.x, 1e-20, sphere_sample.x == 0.0));
    let to_light = light.position + light.half_edges * vec2f(sphere_sample.z, azimuth / PI) - position;
    let distance = max(length(to_light), 1e-18);
    let area_vector = 4.0 * cross(light.half_edges[0], light.half_edges[1]);
    // With one sample the center stands for the whole light, and this term gives a disk's irradiance on its axis.
    let disk_term = select(0.0, length(area_vector), all(sphere_sample == vec3f()));
    let attenuation = max(-dot(area_vector, to_light / distance), 0.0) / (PI * distance * distance + disk_term);
    return LightSample(to_light / distance, distance, attenuation);
}

// Whether a proxy light stands in for the surface's emission.
fn is_light_surface(primitive: Primitive, material: u32) -> bool {
    return ((primitive.flags & NO_SHADOW) != 0u) & (max_component(materials[material].emission) > 0.0);
}

// The weight with which the Whitted integrator's rays from `lobe` see the surface of an area light.
fn compute_area_light_weight(lobe: GgxLobe) -> f32 {
    return saturate((AREA_LIGHT_FADE_END - lobe.roughness) / (AREA_LIGHT_FADE_END - AREA_LIGHT_FADE_START));
}

// The fraction of each lobe's response to an area light that those rays leave to its highlight.
fn compute_highlight_weights(bsdf: Bsdf) -> vec4f {
    let weights = vec4f(0.0, 0.0, compute_area_light_weight(bsdf.specular), compute_area_light_weight(bsdf.layers.clearcoat_lobe));
    return 1.0 - weights * compute_traced_fractions(bsdf);
}
