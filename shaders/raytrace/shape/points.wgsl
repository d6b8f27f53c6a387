// Four neighboring points of a point cloud. a, b, c and d: their centers.

fn get_swept_radius(primitive: Primitive) -> f32 {
    return bitcast<f32>(primitive.alpha_record);
}

// The distances at which `ray` enters and exits a sphere, or -FAR if it misses.
fn find_sphere_roots(center: vec3f, radius: f32, ray: Ray) -> vec2f {
    let inverse_length_squared = 1.0 / dot(ray.direction, ray.direction);
    let t_closest = dot(center - ray.origin, ray.direction) * inverse_length_squared;
    let perpendicular = center - ray.origin - ray.direction * t_closest;
    let half_chord_squared = radius * radius - dot(perpendicular, perpendicular);
    let half_chord = sqrt(max(half_chord_squared, 0.0) * inverse_length_squared);
    return select(vec2f(-FAR), t_closest + vec2f(-half_chord, half_chord), half_chord_squared > 0.0);
}

fn discard_roots_before(roots: vec2f, t_min: f32) -> vec2f {
    return select(vec2f(FAR), roots, roots > vec2f(t_min));
}

fn intersect_points(points: Primitive, ray: Ray, t_min: f32) -> Intersection {
    let radius = get_swept_radius(points);
    let a = discard_roots_before(find_sphere_roots(points.a, radius, ray), t_min);
    let b = discard_roots_before(find_sphere_roots(points.b, radius, ray), t_min);
    let c = discard_roots_before(find_sphere_roots(points.c, radius, ray), t_min);
    let d = discard_roots_before(find_sphere_roots(points.d, radius, ray), t_min);
    let roots = min(min(a, b), min(c, d));
    return Intersection(min(roots.x, roots.y), roots.x <= roots.y);
}

// The offset in `attributes` of the first of a primitive's `index_count` vertex indices.
fn locate_swept_indices(primitive: Primitive, part: Part, index_count: u32) -> u32 {
    return part.index_offset + index_count * ((primitive.priority & 0x3fffffffu) - part.first_primitive);
}

fn interpolate_vertex_uvs(uv_offset: u32, vertices: vec2u, fraction: f32) -> vec2f {
    return load_triangle_uvs(uv_offset, vertices.xyy) * vec3f(1.0, fraction, 0.0);
}

// Sets the color and the UV coordinates of `geometry` to those at `fraction` of the way between two vertices.
fn interpolate_swept_attributes(geometry: ptr<function, SurfaceGeometry>, part: Part, indices: vec2u, fraction: f32) {
    let vertices = indices & vec2u(0x7fffffffu);
    if USED_TEXTURE_SLOTS != 0u {
        (*geometry).uv = interpolate_vertex_uvs(part.uv_offset, vertices, fraction);
    }
    if HAS_SECOND_UVS {
        (*geometry).second_uv = interpolate_vertex_uvs(part.second_uv_offset, vertices, fraction);
    }
    if HAS_VERTEX_COLORS && part.color_offset != NONE {
        let offsets = part.color_offset + 2u * vertices;
        let color = load_vertex_color(offsets.x);
        (*geometry).vertex_color = color + (load_vertex_color(offsets.y) - color) * fraction;
    }
}

fn compute_points_geometry(points: Primitive, point: vec3f) -> SurfaceGeometry {
    let radius = get_swept_radius(points);
    let distances = vec4f(distance(point, points.a), distance(point, points.b), distance(point, points.c), distance(point, points.d));
    // Ties go to the earlier slot, so that a slot which only pads the primitive is never chosen.
    let errors = abs(distances - radius);
    let is_odd = errors.yw < errors.xz;
    let is_upper = min(errors.z, errors.w) < min(errors.x, errors.y);
    let center = select(select(points.a, points.b, is_odd.x), select(points.c, points.d, is_odd.y), is_upper);
    let normal = normalize_or(point - center, vec3f(0.0, 0.0, 1.0));
    var geometry = make_surface_geometry(normal, vec2f(), mat2x3f(), radius);
    let part = load_part(points);
    if part.index_offset != NONE {
        let index = attributes[locate_swept_indices(points, part, 4u) + select(u32(is_odd.x), 2u + u32(is_odd.y), is_upper)];
        interpolate_swept_attributes(&geometry, part, vec2u(index), 0.0);
        // The top bit of `index` marks an invalid normal.
        if HAS_VERTEX_NORMALS && part.normal_offset != NONE && index <= 0x7fffffffu {
            // Normals that were estimated from a scan have an arbitrary sign.
            let vertex_normal = load_vertex_normal(part.normal_offset + index);
            geometry.shading_normal = select(vertex_normal, -vertex_normal, dot(vertex_normal, normal) < 0.0);
        }
    }
    return geometry;
}
