// a: a point of the plane. b: the unit normal. c.x: the dot product of the two.

fn intersect_plane(plane: Primitive, ray: Ray, t_min: f32) -> Intersection {
    let distance = plane.c.x - dot(plane.b, ray.origin);
    let slope = dot(plane.b, ray.direction);
    // Fast math has no infinity to reject.
    let is_finite = abs(distance) * 1e-18 < abs(slope);
    let t = distance / select(1.0, slope, is_finite);
    return Intersection(select(FAR, t, is_finite & (t > t_min)), slope < 0.0);
}

fn compute_plane_geometry(plane: Primitive, point: vec3f) -> SurfaceGeometry {
    let tangents = compute_plane_tangents(plane.b);
    return make_surface_geometry(plane.b, (point - plane.a) * tangents, tangents, 0.0);
}
