// Separates the background that the camera sees from the scene, so that it can be shadowed or replaced.

// Sums over a sample's rays that miss the scene after only passing through surfaces.
struct BackgroundSample {
    radiance: vec3f,
    transmittance: vec3f,
    // The part that no glass covers either.
    uncovered_fraction: f32,
    // The ray with the largest throughput.
    ray: Ray,
    ray_weight: f32,
}

const SEPARATES_BACKGROUND = HAS_COVERAGE || HAS_SHADOW_CATCHER;
const CAMERA_PROVENANCE = RayProvenance(STREAM_PRIMARY, NONE, 0u, 0u);

var<private> background_sample: BackgroundSample;

// Returns the contribution of a path that misses the scene, unless it belongs to `background_sample`.
fn shade_miss(path: PathState, incident_radiance: vec3f) -> vec3f {
    var radiance = incident_radiance;
    if HAS_BACKDROP && path.depth == 1u {
        radiance = evaluate_backdrop(path.ray.direction);
    }
    record_guide_miss(select(path.throughput * radiance, vec3f(), HAS_COVERAGE && path.sees_background));
    if SEPARATES_BACKGROUND && path.sees_background {
        let weight = max_component(path.throughput);
        background_sample.radiance += path.throughput * radiance;
        background_sample.transmittance += path.throughput;
        background_sample.uncovered_fraction += select(0.0, weight, path.depth == 1u);
        if weight > background_sample.ray_weight {
            background_sample.ray = path.ray;
            background_sample.ray_weight = weight;
        }
        return vec3f();
    }
    return path.throughput * radiance;
}

// With `HAS_COVERAGE`, the radiance excludes the background.
fn trace_pixel(pixel: vec2u, seed: u32) -> vec3f {
    let ray = generate_camera_ray(pixel, seed);
    var radiance: vec3f;
    reset_guides();
    if HAS_SHADOW_CATCHER {
        radiance = trace_over_shadow_catcher(ray, pixel, seed);
    } else {
        radiance = trace_ray_tree(ray, seed, CAMERA_PROVENANCE);
    }
    if HAS_SHADOW_CATCHER && !HAS_COVERAGE {
        radiance += background_sample.radiance;
    }
    return radiance;
}

// The sample of the film's coverage plane.
fn compute_coverage_sample() -> vec4f {
    return 1.0 - vec4f(background_sample.transmittance, background_sample.uncovered_fraction);
}
