// a: the minimum corner. b: the maximum corner. c.x: the radius of the edges.

// The distance from `start`, on the sharp box, to the rounded box along `direction`; FAR if the ray misses it.
// The distance from the core is convex along a ray, so Newton's method converges from outside without overshooting.
fn find_rounded_offset(cuboid: Primitive, start: vec3f, direction: vec3f) -> f32 {
    let radius = cuboid.c.x;
    let core_min = cuboid.a + radius - start;
    let core_max = cuboid.b - radius - start;
    let min_step = 1e-3 * radius * inverseSqrt(dot(direction, direction));
    var offset = 0.0;
    var step = FAR;
    for (var iteration = 0; (iteration < 24) & (step > min_step) & (offset < FAR); iteration++) {
        let point = direction * offset;
        let from_core = point - min(max(point, core_min), core_max);
        let distance = length(from_core);
        let approach = -dot(from_core, direction);
        let is_inside = distance <= radius;
        step = select((distance - radius) * distance / max(approach, 1e-30), 0.0, is_inside);
        offset = select(FAR, offset + step, is_inside | (approach > 0.0));
    }
    return min(offset, FAR);
}

fn intersect_cuboid(cuboid: Primitive, ray: Ray, t_min: f32) -> Intersection {
    let reciprocal = 1.0 / max(abs(ray.direction), vec3f(1e-18));
    let inverse_direction = select(-reciprocal, reciprocal, ray.direction >= vec3f());
    let lower = (cuboid.a - ray.origin) * inverse_direction;
    let upper = (cuboid.b - ray.origin) * inverse_direction;
    var t_entry = max_component(min(lower, upper));
    var t_exit = -max_component(-max(lower, upper));
    if HAS_ROUNDED_CUBOIDS && (cuboid.c.x > 0.0) & (t_entry < t_exit) & (t_exit > t_min) {
        t_entry += find_rounded_offset(cuboid, evaluate_ray(ray, t_entry), ray.direction);
        if t_entry <= t_min {
            t_exit -= find_rounded_offset(cuboid, evaluate_ray(ray, t_exit), -ray.direction);
        }
    }
    let is_front_face = t_entry > t_min;
    let t = select(t_exit, t_entry, is_front_face);
    return Intersection(select(FAR, t, (t_entry < t_exit) & (t > t_min)), is_front_face);
}

fn compute_cuboid_geometry(cuboid: Primitive, point: vec3f) -> SurfaceGeometry {
    let from_min = point - cuboid.a;
    let to_max = cuboid.b - point;
    let depths = min(from_min, to_max);
    let is_top = depths.z < min(depths.x, depths.y);
    let axis = select(select(vec3f(1.0, 0.0, 0.0), vec3f(0.0, 1.0, 0.0), depths.y < depths.x), vec3f(0.0, 0.0, 1.0), is_top);
    let face_normal = select(axis, -axis, dot(from_min - to_max, axis) < 0.0);
    let up = select(vec3f(0.0, 0.0, 1.0), vec3f(0.0, 1.0, 0.0), is_top);
    let right = cross(up, face_normal);
    let uv = vec2f(max(dot(from_min, right), -dot(to_max, right)), dot(from_min, up));
    var normal = face_normal;
    if HAS_ROUNDED_CUBOIDS && cuboid.c.x > 0.0 {
        normal = normalize_or(max(cuboid.c.x - to_max, vec3f()) - max(cuboid.c.x - from_min, vec3f()), face_normal);
    }
    return make_surface_geometry(normal, uv, mat2x3f(right, up), 4.0 * cuboid.c.x);
}
