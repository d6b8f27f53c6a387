// One segment of a lathe. a: the center of its first circle. b: the unit axis. c: the two radii, and the height of
// the second circle. `second_alpha_record` is the offset in `attributes` of three pairs: the shading normal at each
// end as (radial, axial); then the lathe's largest radius, and the v coordinate of the first circle.

// With the profile's normal n, the surface is n.x * radius = g, where g = n.x * c.x - n.y * height = g0 + g1 t.
// Squaring gives a quadratic that also describes the cone's mirror image, and that stays accurate for a flat ring.
fn intersect_lathe(segment: Primitive, ray: Ray, t_min: f32) -> Intersection {
    let edge = vec2f(segment.c.y - segment.c.x, segment.c.z);
    let edge_length = length(edge);
    let normal = vec2f(edge.y, -edge.x) / edge_length;
    // Solved from the ray's closest point to the segment's center, which preserves precision far from it.
    let from_center = ray.origin - segment.a;
    let t_closest = dot(segment.b * (0.5 * edge.y) - from_center, ray.direction) / dot(ray.direction, ray.direction);
    let closest = from_center + ray.direction * t_closest;
    let axial = vec2f(dot(closest, segment.b), dot(ray.direction, segment.b));
    let origin = closest - segment.b * axial.x;
    let direction = ray.direction - segment.b * axial.y;
    let g = vec2f(normal.x * segment.c.x, 0.0) - normal.y * axial;
    let products = vec3f(dot(direction, direction), dot(origin, direction), dot(origin, origin));
    // a t² + 2 b t + c = 0. Lagrange's identity gives its discriminant, divided by n.x², without cancellation.
    let coefficients = normal.x * normal.x * products - g.yxx * g.yyx;
    let a = coefficients.x;
    let b = coefficients.y;
    let g_term = direction * g.x - origin * g.y;
    let cross_term = cross(origin, direction) * normal.x;
    let discriminant = dot(g_term, g_term) - dot(cross_term, cross_term);

    // The entry and the exit.
    let root_terms = vec2f(-1.0, 1.0) * normal.x * sqrt(max(discriminant, 0.0));
    let is_stable = root_terms * b <= vec2f();
    let numerators = select(vec2f(-coefficients.z), root_terms - b, is_stable);
    let denominators = select(root_terms + b, vec2f(a), is_stable);
    let is_finite = abs(numerators) * 1e-18 < abs(denominators);
    let roots = numerators / select(vec2f(1.0), denominators, is_finite);
    // A ray that is steeper than the cone crosses it once, and its mirror image once.
    let is_steep = vec2(a < 0.0);
    let is_on_cone = (is_steep & vec2(g.y > 0.0, g.y <= 0.0))
        | (!is_steep & vec2(discriminant > 0.0) & ((g.x + g.y * roots) * normal.x >= vec2f()));
    let radii = vec2f(length(origin + direction * roots.x), length(origin + direction * roots.y));
    let edge_distances = (axial.x + axial.y * roots) * normal.x - (radii - segment.c.x) * normal.y;
    // Neighbors overlap by the rounding error, so that no ray passes between them.
    let overlap = 4e-7 * (max_component(abs(from_center) + abs(segment.a)) + segment.c.x + edge_length);
    let is_on_edge = abs(edge_distances - 0.5 * edge_length) <= vec2f(0.5 * edge_length + overlap);
    let distances = t_closest + roots;
    let hits = select(vec2f(FAR), distances, is_finite & is_on_cone & is_on_edge & (distances > vec2f(t_min)));
    return Intersection(min(hits.x, hits.y), hits.x <= hits.y);
}

fn compute_lathe_geometry(segment: Primitive, point: vec3f) -> SurfaceGeometry {
    let axis = segment.b;
    let height = dot(point - segment.a, axis);
    let offset = point - segment.a - axis * height;
    let revolve = mat2x3f(normalize_or(offset, vec3f()), axis);
    let edge = vec2f(segment.c.y - segment.c.x, segment.c.z);
    let edge_length = length(edge);
    let tangent = edge / edge_length;
    let distance = dot(vec2f(length(offset) - segment.c.x, height), tangent);
    let record = segment.second_alpha_record;
    let normal = revolve * vec2f(tangent.y, -tangent.x);
    var uv_gradients = compute_plane_tangents(axis * select(1.0, -1.0, edge.x > 0.0));
    var uv = offset * uv_gradients;
    if edge.y != 0.0 {
        let mapping = load_attribute_pair(record + 4u);
        uv = vec2f(mapping.x * compute_azimuth(axis, revolve[0]), mapping.y + distance);
        uv_gradients = mat2x3f(cross(axis, revolve[0]), revolve * tangent);
    }
    var geometry = make_surface_geometry(normal, uv, uv_gradients, 4.0 * (segment.c.x + edge_length));
    let shading_normal = mix(load_attribute_pair(record), load_attribute_pair(record + 2u), saturate(distance / edge_length));
    geometry.shading_normal = normalize_or(revolve * shading_normal, normal);
    return geometry;
}
