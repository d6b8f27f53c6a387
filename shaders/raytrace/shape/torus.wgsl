// a: the center. b: the unit axis. c.x: the major radius. c.y: the minor radius divided by the major radius.

// Tests four `positions` along a ray, measured from its closest point to the center. `line` contains that point's
// squared distance from the center, its height along the axis, and the change in height per unit along the ray.
fn is_inside_torus(positions: vec4f, line: vec3f, minor_radius: f32) -> vec4<bool> {
    let heights = line.y + line.z * positions;
    let radial_offsets = sqrt(max(line.x + positions * positions - heights * heights, vec4f())) - 1.0;
    return radial_offsets * radial_offsets + heights * heights < vec4f(minor_radius * minor_radius);
}

// The torus's quartic has at most one root between two adjacent critical points (Yuksel, 2022). The critical points
// and then the roots are found by bisection, one per vector component.
fn intersect_torus(torus: Primitive, ray: Ray, t_min: f32) -> Intersection {
    // In units of the major radius, from the ray's closest point to the center.
    let direction_length = length(ray.direction);
    let t_closest = dot(torus.a - ray.origin, ray.direction) / (direction_length * direction_length);
    let origin = (ray.origin - torus.a + ray.direction * t_closest) / torus.c.x;
    let line = vec3f(dot(origin, origin), dot(origin, torus.b), dot(ray.direction, torus.b) / direction_length);
    let minor_radius = torus.c.y;

    // A quarter of the quartic's derivative is s³ + p s + q.
    let p = line.x - 1.0 - minor_radius * minor_radius + 2.0 * line.z * line.z;
    let q = 2.0 * line.y * line.z;
    let inflection = sqrt(max(-p / 3.0, 0.0));
    let bound = 1.01 + minor_radius;
    // The ends of each bracket at which the derivative is negative and positive.
    var negative_ends = vec3f(-bound, inflection, inflection);
    var positive_ends = vec3f(-inflection, -inflection, bound);
    for (var iteration = 0; iteration < 14; iteration++) {
        let middle = (negative_ends + positive_ends) / 2.0;
        let is_positive = (middle * middle + p) * middle + q > vec3f();
        positive_ends = select(positive_ends, middle, is_positive);
        negative_ends = select(middle, negative_ends, is_positive);
    }
    var lower = vec4f(-bound, positive_ends);
    var upper = vec4f(positive_ends, bound);
    let is_front_face = is_inside_torus(upper, line, minor_radius);
    let has_root = is_inside_torus(lower, line, minor_radius) != is_front_face;
    if !any(has_root) {
        return MISS;
    }
    for (var iteration = 0; iteration < 23; iteration++) {
        let middle = (lower + upper) / 2.0;
        let is_past_root = is_inside_torus(middle, line, minor_radius) == is_front_face;
        upper = select(upper, middle, is_past_root);
        lower = select(middle, lower, is_past_root);
    }
    let roots = t_closest + upper * torus.c.x / direction_length;
    let distances = select(vec4f(FAR), roots, has_root & (roots > vec4f(t_min)));
    let t = min(min(distances.x, distances.y), min(distances.z, distances.w));
    return Intersection(t, any(is_front_face & (distances == vec4f(t))));
}

fn compute_torus_geometry(torus: Primitive, point: vec3f) -> SurfaceGeometry {
    let axis = torus.b;
    let from_center = point - torus.a;
    let radial = normalize_or(from_center - axis * dot(from_center, axis), vec3f());
    let normal = normalize_or(from_center - radial * torus.c.x, axis);
    let minor_angle = compute_angle(dot(normal, axis), dot(normal, radial));
    let uv = torus.c.x * vec2f(compute_azimuth(axis, radial), torus.c.y * minor_angle);
    let tangent = cross(axis, radial);
    return make_surface_geometry(normal, uv, mat2x3f(tangent, cross(normal, tangent)), 8.0 * torus.c.x);
}
