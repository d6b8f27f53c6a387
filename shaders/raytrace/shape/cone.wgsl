// a: the center of the base. b: the unit axis. c: the length, the base radius, and the change in radius
// per unit along the axis.

fn intersect_cone(cone: Primitive, ray: Ray, t_min: f32) -> Intersection {
    // Solved from the ray's closest point to the cone's midpoint, which preserves precision far from a thin cone.
    let from_base = ray.origin - cone.a;
    let t_closest = dot(cone.b * (0.5 * cone.c.x) - from_base, ray.direction) / dot(ray.direction, ray.direction);
    let origin = from_base + ray.direction * t_closest;
    let axial = vec2f(dot(origin, cone.b), dot(ray.direction, cone.b));
    let radial_origin = origin - cone.b * axial.x;
    let radial_direction = ray.direction - cone.b * axial.y;
    let radius = vec2f(cone.c.y, 0.0) + cone.c.z * axial;
    // |radial_origin + t radial_direction|² = (radius.x + t radius.y)², as a t² + 2 b t + c = 0. The discriminant
    // is rewritten with Lagrange's identity, which avoids catastrophic cancellation.
    let a = dot(radial_direction, radial_direction) - radius.y * radius.y;
    let b = dot(radial_origin, radial_direction) - radius.x * radius.y;
    let c = dot(radial_origin, radial_origin) - radius.x * radius.x;
    let radius_term = radial_direction * radius.x - radial_origin * radius.y;
    let cross_term = cross(radial_origin, radial_direction);
    let discriminant = dot(radius_term, radius_term) - dot(cross_term, cross_term);
    let sqrt_discriminant = sqrt(max(discriminant, 0.0));
    let q = -b - select(sqrt_discriminant, -sqrt_discriminant, b < 0.0);
    // `a` is 0 for a ray parallel to the surface, which has at most one root. Fast math has no infinity to reject.
    let numerators = vec2f(q, c);
    let denominators = vec2f(a, q);
    let is_finite = abs(numerators) * 1e-18 < abs(denominators);
    let roots = numerators / select(vec2f(1.0), denominators, is_finite);
    let heights = axial.x + roots * axial.y;
    let is_valid = (heights >= vec2f(0.0)) & (heights <= vec2f(cone.c.x)) & (t_closest + roots > vec2f(t_min));
    let distances = select(vec2f(FAR), t_closest + roots, is_finite & is_valid & vec2(discriminant > 0.0));
    return Intersection(min(distances.x, distances.y), (distances.x < distances.y) != (b < 0.0));
}

fn compute_cone_geometry(cone: Primitive, point: vec3f) -> SurfaceGeometry {
    let axis = cone.b;
    let height = dot(point - cone.a, axis);
    let radial = normalize_or(point - cone.a - axis * height, vec3f());
    let radius = cone.c.y + max(cone.c.z * cone.c.x, 0.0);
    let uv = vec2f(radius * compute_azimuth(axis, radial), height);
    return make_surface_geometry(radial - axis * cone.c.z, uv, mat2x3f(cross(axis, radial), axis), radius + cone.c.x);
}
