// a: the center. b.x: the radius.

// Solved from the ray's closest point to the center, which preserves precision far from a small sphere.
fn intersect_sphere(sphere: Primitive, ray: Ray, t_min: f32) -> Intersection {
    let inverse_length_squared = 1.0 / dot(ray.direction, ray.direction);
    let to_center = sphere.a - ray.origin;
    let t_closest = dot(to_center, ray.direction) * inverse_length_squared;
    let perpendicular = to_center - ray.direction * t_closest;
    let half_chord_squared = sphere.b.x * sphere.b.x - dot(perpendicular, perpendicular);
    let half_chord = sqrt(max(half_chord_squared, 0.0) * inverse_length_squared);
    let is_front_face = t_closest - half_chord > t_min;
    let t = t_closest + select(half_chord, -half_chord, is_front_face);
    return Intersection(select(FAR, t, (half_chord_squared > 0.0) & (t > t_min)), is_front_face);
}

fn compute_sphere_geometry(sphere: Primitive, point: vec3f) -> SurfaceGeometry {
    let radius = sphere.b.x;
    let normal = normalize_or(point - sphere.a, vec3f(0.0, 0.0, 1.0));
    let angles = vec2f(compute_angle(normal.y, normal.x), compute_angle(length(normal.xy), -normal.z));
    let tangent = normalize_or(vec3f(-normal.y, normal.x, 0.0), vec3f(1.0, 0.0, 0.0));
    return make_surface_geometry(normal, radius * angles, mat2x3f(tangent, cross(normal, tangent)), radius);
}
