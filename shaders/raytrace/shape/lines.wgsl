// A line segment, drawn as a capsule. a and b: its ends.

// The fraction of the way from a to b at which the segment is closest to `point`.
fn project_onto_segment(segment: Primitive, point: vec3f) -> f32 {
    let axis = segment.b - segment.a;
    return saturate(dot(point - segment.a, axis) / max(dot(axis, axis), 1e-30));
}

// Where a ray crosses the infinite cylinder, the capsule coincides with the sphere around the closest point of the
// segment. Intersecting that sphere handles the body and both caps.
fn intersect_lines(segment: Primitive, ray: Ray, t_min: f32) -> Intersection {
    let radius = get_swept_radius(segment);
    let axis = normalize_or(segment.b - segment.a, vec3f());
    let radial_origin = ray.origin - segment.a - axis * dot(ray.origin - segment.a, axis);
    let radial_direction = ray.direction - axis * dot(ray.direction, axis);
    // The lower bound keeps the distances finite for a ray that is parallel to the axis.
    let inverse_length_squared = 1.0 / max(dot(radial_direction, radial_direction), 1e-14 * dot(ray.direction, ray.direction));
    let t_closest = -dot(radial_origin, radial_direction) * inverse_length_squared;
    let perpendicular = radial_origin + radial_direction * t_closest;
    let half_chord = sqrt(max(radius * radius - dot(perpendicular, perpendicular), 0.0) * inverse_length_squared);
    let entry_center = mix(segment.a, segment.b, project_onto_segment(segment, evaluate_ray(ray, t_closest - half_chord)));
    let exit_center = mix(segment.a, segment.b, project_onto_segment(segment, evaluate_ray(ray, t_closest + half_chord)));
    let roots = discard_roots_before(
        vec2f(find_sphere_roots(entry_center, radius, ray).x, find_sphere_roots(exit_center, radius, ray).y),
        t_min,
    );
    return Intersection(min(roots.x, roots.y), roots.x <= roots.y);
}

fn compute_lines_geometry(segment: Primitive, point: vec3f) -> SurfaceGeometry {
    let fraction = project_onto_segment(segment, point);
    let normal = normalize_or(point - mix(segment.a, segment.b, fraction), vec3f(0.0, 0.0, 1.0));
    var geometry = make_surface_geometry(normal, vec2f(), mat2x3f(), get_swept_radius(segment) + distance(segment.a, segment.b));
    let part = load_part(segment);
    if part.index_offset != NONE {
        let offset = locate_swept_indices(segment, part, 2u);
        interpolate_swept_attributes(&geometry, part, vec2u(attributes[offset], attributes[offset + 1u]), fraction);
    }
    return geometry;
}
