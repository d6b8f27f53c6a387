// Records the denoiser's guides along a path. The GPU counterpart of `frame/denoise/guide_sample.rs`.
//
// The guides describe the first rough surface behind any mirrors and clear glass. Where a path chooses at random
// between such events, only the likelier one counts, so that the guides are free of that noise.

struct GuideSample {
    // The throughput times the surface's albedo.
    albedo: vec3f,
    // The reciprocal probability of the path's choices, or 0 if one of them was the less likely.
    weight: f32,
    // That of the rough surface, or else of the first one. It is zero if the path hit nothing.
    normal: vec3f,
    // The distance to the first surface.
    distance: f32,
    // The radiance of the emitters and the background that the path has reached directly. It is not filtered.
    emission: vec3f,
    followed_surface_count: u32,
    is_complete: bool,
}

var<private> guide_sample: GuideSample;

fn reset_guides() {
    if HAS_ALBEDO {
        guide_sample = GuideSample(vec3f(), 1.0, vec3f(), 0.0, vec3f(), 0u, false);
    }
}

// `radiance` includes the throughput.
fn record_guide_emission(radiance: vec3f) {
    if HAS_ALBEDO && !guide_sample.is_complete {
        guide_sample.emission += radiance;
    }
}

// Ends the guides, so that they ignore a shadow catcher's reflection.
fn record_guide_miss(radiance: vec3f) {
    if HAS_ALBEDO {
        record_guide_emission(radiance);
        guide_sample.is_complete = true;
    }
}

// `probability` is that of the event that the path has chosen.
fn record_guide_choice(probability: f32, is_likeliest: bool) {
    if HAS_ALBEDO && !guide_sample.is_complete {
        guide_sample.weight = select(0.0, guide_sample.weight / probability, is_likeliest);
        guide_sample.is_complete = !is_likeliest;
    }
}

// Dispersion is excluded, because it would add color noise to the guides.
fn is_followed_by_guides(bsdf: Bsdf) -> bool {
    let is_smooth = dot(compute_lobe_importances(bsdf), get_non_delta_mask(bsdf) - MAX_ROUGH_FRACTION) < 0.0;
    return is_smooth & !is_dispersive(bsdf.fresnel);
}

// `throughput` is that of the ray that arrived at distance `t`.
fn record_guide_surface(bsdf: Bsdf, throughput: vec3f, t: f32) {
    if HAS_ALBEDO && !guide_sample.is_complete {
        let is_followed = is_followed_by_guides(bsdf);
        let is_first = guide_sample.followed_surface_count == 0u;
        guide_sample.is_complete = !is_followed | (guide_sample.followed_surface_count == MAX_FOLLOWED_SURFACES);
        guide_sample.followed_surface_count++;
        guide_sample.albedo = select(vec3f(), throughput * bsdf.albedo, guide_sample.is_complete);
        guide_sample.normal = select(guide_sample.normal, bsdf.normal, is_first | !is_followed);
        guide_sample.distance = select(guide_sample.distance, t, is_first);
    }
}

// Converts a distance so that a surface at 45 degrees changes by 1 from pixel to pixel.
fn compute_guide_depth(distance: f32) -> f32 {
    let pixel_angle = length(dispatch.ray_direction[0]) / length(dispatch.ray_direction[2]);
    return select(distance / length(dispatch.ray_origin[0]), log(distance) / pixel_angle, pixel_angle > 0.0);
}

fn add_guides_to_film(pixel_index: u32, radiance: vec3f, coverage: vec3f) {
    let has_surface = guide_sample.distance > 0.0;
    let surface = select(vec4f(), vec4f(guide_sample.normal, compute_guide_depth(guide_sample.distance)), has_surface);
    let emission = select(vec3f(), min(guide_sample.emission, vec3f(FAR)), guide_sample.weight > 0.0);
    add_to_plane(pixel_index, ALBEDO_PLANE, vec4f(guide_sample.albedo, guide_sample.weight));
    add_to_plane(pixel_index, NORMAL_PLANE, surface * guide_sample.weight);
    add_to_plane(pixel_index, EMISSION_PLANE, vec4f(emission, f32(has_surface) * guide_sample.weight));
    let moments = vec3f(compute_moment(radiance - emission), compute_moment(radiance), compute_moment(coverage));
    add_to_plane(pixel_index, MOMENTS_PLANE, vec4f(moments, 0.0));
}

fn compute_moment(color: vec3f) -> f32 {
    let bounded = min(abs(color), vec3f(MAX_FILTERED_RADIANCE));
    return dot(bounded, bounded);
}
