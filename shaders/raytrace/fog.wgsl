// Fog whose density is uniform, or falls exponentially with height.

// The extinction coefficient at a point is `exp(log_density + dot(log_density_gradient, point))`.
struct Fog {
    color: vec3f,
    log_density_gradient: vec3f,
    log_density: f32,
}

// The density is integrated from the segment's denser end, and in logarithms, so that no term overflows.
fn compute_scene_fog_transmittance(ray: Ray, t_min: f32, t_max: f32) -> f32 {
    let distance = clamp(t_max - t_min, 0.0, MAX_FOG_DISTANCE);
    let rate = dot(scene.fog.log_density_gradient, ray.direction);
    let start = scene.fog.log_density + dot(scene.fog.log_density_gradient, evaluate_ray(ray, t_min));
    let change = abs(rate) * distance;
    let effective_distance = select((1.0 - exp(-change)) / max(abs(rate), 1e-30), distance * (1.0 - change / 2.0), change < 0.01);
    let log_optical_depth = start + max(rate * distance, 0.0) + log(max(effective_distance, 1e-30));
    return exp(-exp(min(log_optical_depth, 6.0)));
}

// Attenuates `path` from its previous hit to `t`, and returns the radiance that the fog adds on the way.
fn pass_through_fog(path: ptr<function, PathState>, t: f32) -> vec3f {
    let transmittance = compute_scene_fog_transmittance((*path).ray, max((*path).min_key.t, 0.0), t);
    let radiance = (*path).throughput * (1.0 - transmittance) * scene.fog.color;
    (*path).throughput *= transmittance;
    record_guide_emission(radiance);
    return radiance;
}
