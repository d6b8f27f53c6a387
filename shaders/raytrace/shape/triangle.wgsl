// Whether the origin lies to the left of an edge. Two triangles get opposite results for their shared edge,
// even if the ray hits it exactly, so exactly one of them is hit. The products are compared and not
// subtracted, because a fused multiply-add would round the two sides differently.
fn is_left_of_edge(start: vec2f, end: vec2f) -> bool {
    let products = start * end.yx;
    let tie_break = select(start.y > end.y, start.x < end.x, start.y == end.y);
    return select(products.x > products.y, tie_break, products.x == products.y);
}

fn is_triangle(primitive: Primitive) -> bool {
    return HAS_TRIANGLES && (!HAS_ANALYTIC_SHAPES || (primitive.flags & SHAPE_KIND_MASK) == 0u);
}

// Returns one triangle of a pair as the vertices a, b and c.
fn select_triangle(pair: Primitive, is_second: bool) -> Primitive {
    var triangle = pair;
    if HAS_TRIANGLE_PAIRS {
        triangle.b = select(pair.b, pair.c, is_second);
        triangle.c = select(pair.c, pair.d, is_second);
        triangle.priority += u32(is_second);
        triangle.alpha_record = select(pair.alpha_record, pair.second_alpha_record, is_second);
    }
    return triangle;
}

// The triangle of a pair that a ray's line passes through.
struct PairIntersection {
    is_hit: bool,
    is_front_face: bool,
    is_second: bool,
    // The line passes through both, as at a fold, and this is the first.
    needs_retest: bool,
}

// Watertight, after Woop, Benthin and Wald (2013): the vertices are projected along the ray and tested in 2D.
fn intersect_triangle_pair(pair: Primitive, ray: Ray, skips_first: bool) -> PairIntersection {
    let direction = ray.direction;
    let perpendicular = select(
        vec3f(0.0, -direction.z, direction.y),
        vec3f(-direction.y, direction.x, 0.0),
        abs(direction.x) > abs(direction.z),
    );
    let projection = mat2x3f(perpendicular, cross(direction, perpendicular));
    let a = (pair.a - ray.origin) * projection;
    let b = (pair.b - ray.origin) * projection;
    let c = (pair.c - ray.origin) * projection;
    let is_left = is_left_of_edge(c, a);
    let hits_first = (is_left_of_edge(a, b) == is_left) & (is_left_of_edge(b, c) == is_left);
    if !HAS_TRIANGLE_PAIRS {
        return PairIntersection(hits_first, !is_left, false, false);
    }
    // If d equals c, the last test fails.
    let d = (pair.d - ray.origin) * projection;
    let hits_second = (is_left_of_edge(c, d) != is_left) & (is_left_of_edge(d, a) != is_left);
    let is_second = hits_second & (skips_first | !hits_first);
    return PairIntersection(hits_first | hits_second, is_left == is_second, is_second, hits_second & !is_second);
}

// The distance to the triangle's plane, or FAR if that is behind the ray or parallel to it.
fn intersect_triangle_plane(triangle: Primitive, ray: Ray) -> f32 {
    let normal = cross(triangle.b - triangle.a, triangle.c - triangle.a);
    let denominator = dot(normal, ray.direction);
    let t = dot(normal, triangle.a - ray.origin) / select(denominator, 1.0, denominator == 0.0);
    return select(FAR, t, (denominator != 0.0) & (t > 0.0));
}

// Scales `normal` to a length near 1. Its length is an area, whose square could overflow or underflow an f32.
fn rescale_normal(normal: vec3f) -> vec3f {
    return normal * (1.0 / max_component(abs(normal)));
}

// The spatial gradients of the barycentric coordinates of vertices b and c.
fn compute_barycentric_gradients(triangle: Primitive) -> mat2x3f {
    let normal = cross(triangle.b - triangle.a, triangle.c - triangle.a);
    let scaled_normal = rescale_normal(normal) / dot(rescale_normal(normal), normal);
    return mat2x3f(cross(triangle.c - triangle.a, scaled_normal), cross(scaled_normal, triangle.b - triangle.a));
}

fn compute_barycentrics(triangle: Primitive, point: vec3f) -> vec2f {
    return (point - triangle.a) * compute_barycentric_gradients(triangle);
}

// Decodes an octahedral normal (Cigolle and others, 2014).
fn load_vertex_normal(offset: u32) -> vec3f {
    let encoded = unpack2x16snorm(attributes[offset]);
    let z = 1.0 - abs(encoded.x) - abs(encoded.y);
    return normalize(vec3f(encoded + select(vec2f(-min(z, 0.0)), vec2f(min(z, 0.0)), encoded >= vec2f(0.0)), z));
}

fn load_vertex_uv(offset: u32) -> vec2f {
    return bitcast<vec2f>(vec2u(attributes[offset], attributes[offset + 1u]));
}

// The UV coordinates of vertex a, and the differences from those to the UV coordinates of b and c.
fn load_triangle_uvs(uv_offset: u32, indices: vec3u) -> mat3x2f {
    if uv_offset == NONE {
        return mat3x2f();
    }
    let offsets = uv_offset + 2u * indices;
    let uv = load_vertex_uv(offsets.x);
    return mat3x2f(uv, load_vertex_uv(offsets.y) - uv, load_vertex_uv(offsets.z) - uv);
}

fn load_vertex_color(offset: u32) -> vec4f {
    let words = vec2u(attributes[offset], attributes[offset + 1u]);
    return vec4f(vec4i((words.xxyy >> vec4u(0u, 16u, 0u, 16u)) & vec4u(0xffffu))) / 16384.0;
}

fn compute_triangle_geometry(triangle: Primitive, point: vec3f) -> SurfaceGeometry {
    let face_normal = normalize(rescale_normal(cross(triangle.b - triangle.a, triangle.c - triangle.a)));
    var geometry = make_surface_geometry(
        face_normal,
        vec2f(),
        mat2x3f(),
        dot(abs(face_normal), abs(point - triangle.a)),
    );
    let part = load_part(triangle);
    if !(HAS_VERTEX_NORMALS || HAS_VERTEX_TANGENTS || USED_TEXTURE_SLOTS != 0u || HAS_VERTEX_COLORS) || part.index_offset == NONE {
        return geometry;
    }
    let index_offset = part.index_offset + 3u * ((triangle.priority & 0x3fffffffu) - part.first_primitive);
    let first_index = attributes[index_offset];
    // The top bit of `first_index` marks a triangle whose vertex normals are invalid.
    let indices = vec3u(first_index & 0x7fffffffu, attributes[index_offset + 1u], attributes[index_offset + 2u]);
    let gradients = compute_barycentric_gradients(triangle);
    let barycentrics = (point - triangle.a) * gradients;
    let weights = vec3f(1.0 - barycentrics.x - barycentrics.y, barycentrics);
    if HAS_VERTEX_NORMALS && part.normal_offset != NONE && first_index == indices.x {
        let offsets = part.normal_offset + indices;
        let normal = mat3x3f(load_vertex_normal(offsets.x), load_vertex_normal(offsets.y), load_vertex_normal(offsets.z)) * weights;
        geometry.shading_normal = select(face_normal, normal, dot(normal, normal) > 1e-8);
    }
    if HAS_VERTEX_TANGENTS && part.tangent_offset != NONE {
        let offsets = part.tangent_offset + indices;
        geometry.tangent =
            mat3x4f(load_vertex_tangent(offsets.x), load_vertex_tangent(offsets.y), load_vertex_tangent(offsets.z)) * weights;
    }
    if USED_TEXTURE_SLOTS != 0u {
        let uvs = load_triangle_uvs(part.uv_offset, indices);
        geometry.uv = uvs * vec3f(1.0, barycentrics);
        geometry.uv_gradients = gradients * transpose(mat2x2f(uvs[1], uvs[2]));
    }
    if HAS_SECOND_UVS {
        let uvs = load_triangle_uvs(part.second_uv_offset, indices);
        geometry.second_uv = uvs * vec3f(1.0, barycentrics);
        geometry.second_uv_gradients = gradients * transpose(mat2x2f(uvs[1], uvs[2]));
    }
    if HAS_VERTEX_COLORS && part.color_offset != NONE {
        let offsets = part.color_offset + 2u * indices;
        let color = load_vertex_color(offsets.x);
        geometry.vertex_color =
            color + mat2x4f(load_vertex_color(offsets.y) - color, load_vertex_color(offsets.z) - color) * barycentrics;
    }
    return geometry;
}
