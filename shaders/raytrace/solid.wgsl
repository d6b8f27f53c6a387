// The faces of solids; see `scene/shape/solid`. A face is an analytic primitive whose hits count only if a short
// branching program accepts them. `gpu_scene/solids.rs` declares the constants.
//
// A face's record starts at `second_alpha_record` in `attributes`: a lathe segment's record, the distance back to
// its own operand, and the instructions. An instruction is an opcode; the next index if the result is true, and if
// it is false, in 16 bits each; and a split's position, or the distance from the record back to the tested operand.
// An operand has the parameters a, b and c, the matrix to its space, and for a lathe its profile.

const IDENTITY_MATRIX = mat3x3f(1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0);

// `primitive` is not a triangle.
fn get_face_flags(primitive: Primitive) -> u32 {
    let is_swept = (primitive.flags & SHAPE_KIND_MASK) - FIRST_SWEPT_SHAPE_KIND < 2u;
    return select(primitive.alpha_record, 0u, is_swept);
}

fn load_attribute_vector(offset: u32) -> vec3f {
    return vec3f(load_attribute_pair(offset), bitcast<f32>(attributes[offset + 2u]));
}

fn load_operand_matrix(operand: u32) -> mat3x3f {
    let offset = operand + OPERAND_MATRIX_OFFSET;
    return mat3x3f(load_attribute_vector(offset), load_attribute_vector(offset + 3u), load_attribute_vector(offset + 6u));
}

// The matrix from object space to the space of the primitive's parameters.
fn load_face_matrix(primitive: Primitive) -> mat3x3f {
    var matrix = IDENTITY_MATRIX;
    if (get_face_flags(primitive) & HAS_OPERAND_MATRIX) != 0u {
        let record = primitive.second_alpha_record;
        matrix = load_operand_matrix(record - attributes[record + SEGMENT_RECORD_SIZE]);
    }
    return matrix;
}

// `point` is (radius, height). The profile is a list of chains that only rise or only descend, each as an edge count
// and its points, which ends with a count of 0. Counts the chains that pass outside `point`.
fn is_inside_profile(profile: u32, point: vec2f) -> bool {
    var is_inside = false;
    var chain = profile;
    var edge_count = attributes[chain];
    while edge_count != 0u {
        var range = vec2u(0u, edge_count);
        var start = load_attribute_pair(chain + 1u);
        var end = load_attribute_pair(chain + 1u + 2u * edge_count);
        let starts_below = start.y <= point.y;
        if starts_below != (end.y <= point.y) {
            while range.y - range.x > 1u {
                let middle = (range.x + range.y) / 2u;
                let vertex = load_attribute_pair(chain + 1u + 2u * middle);
                let is_before = (vertex.y <= point.y) == starts_below;
                range = select(vec2u(range.x, middle), vec2u(middle, range.y), is_before);
                start = select(start, vertex, is_before);
                end = select(vertex, end, is_before);
            }
            is_inside = is_inside != (point.x < start.x + (end.x - start.x) * (point.y - start.y) / (end.y - start.y));
        }
        chain += 3u + 2u * edge_count;
        edge_count = attributes[chain];
    }
    return is_inside;
}

// Each shape's file describes its parameters.
fn is_inside_operand(opcode: u32, operand: u32, object_point: vec3f) -> bool {
    var point = object_point;
    if HAS_OPERAND_MATRICES && (opcode & HAS_OPERAND_MATRIX) != 0u {
        point = load_operand_matrix(operand) * point;
    }
    let kind = opcode & SHAPE_KIND_MASK;
    let offset = point - load_attribute_vector(operand);
    let b = load_attribute_vector(operand + 3u);
    let c = load_attribute_pair(operand + 6u);
    let height = dot(offset, b);
    let cylindrical = vec2f(length(offset - b * height), height);
    var is_inside = dot(offset, offset) < b.x * b.x;
    if HAS_TORUS_OPERANDS && kind == TORUS_KIND {
        is_inside = length(cylindrical - vec2f(c.x, 0.0)) < c.x * c.y;
    }
    if HAS_CUBOID_OPERANDS && kind == CUBOID_KIND {
        is_inside = length(max(c.x - min(offset, b - point), vec3f())) <= c.x;
    }
    if HAS_PLANE_OPERANDS && kind == PLANE_KIND {
        is_inside = dot(point, b) < c.x;
    }
    if HAS_LATHE_OPERANDS && kind == LATHE_KIND {
        is_inside = is_inside_profile(operand + OPERAND_PROFILE_OFFSET, cylindrical);
    }
    return is_inside;
}

// Runs the program of `face`. `step` is the change in `t` per unit of depth into the solid.
fn is_on_solid_boundary(face: Primitive, ray: Ray, t: f32, step: f32) -> bool {
    let record = face.second_alpha_record;
    var index = face.alpha_record >> FIRST_INSTRUCTION_SHIFT;
    while index < PROGRAM_REJECT {
        let offset = record + FACE_PROGRAM_OFFSET + INSTRUCTION_SIZE * index;
        let opcode = attributes[offset];
        let targets = attributes[offset + 1u];
        let argument = attributes[offset + 2u];
        let point = evaluate_ray(ray, t + step * f32(bitcast<i32>(opcode) >> OPCODE_DEPTH_SHIFT));
        var result = select(select(point.x, point.y, (opcode & 1u) != 0u), point.z, (opcode & 2u) != 0u) < bitcast<f32>(argument);
        if (opcode & OPCODE_SPLIT) == 0u {
            result = is_inside_operand(opcode, record - argument, point);
        }
        index = select(targets >> 16u, targets & 0xffffu, result);
    }
    return index == PROGRAM_ACCEPT;
}

// Like `intersect_analytic_shape`, in a scene with solids. A hit that is not on its solid's boundary is returned with
// a negative `t`, beyond which the primitive must be tested again.
fn intersect_solid_face(primitive: Primitive, ray: Ray, world_ray: Ray, t_min: f32) -> Intersection {
    var shape_ray = ray;
    if HAS_OPERAND_MATRICES {
        let matrix = load_face_matrix(primitive);
        shape_ray = Ray(matrix * ray.origin, matrix * ray.direction);
    }
    var intersection = intersect_analytic_shape(primitive, shape_ray, t_min);
    let flags = get_face_flags(primitive);
    if (flags != 0u) & (intersection.t < t_max) {
        intersection.is_front_face = intersection.is_front_face != ((flags & IS_INVERTED_FACE) != 0u);
        let tolerance = compute_hit_tolerance(world_ray, intersection.t);
        if !is_on_solid_boundary(primitive, ray, intersection.t, select(-tolerance, tolerance, intersection.is_front_face)) {
            intersection.t = -intersection.t;
        }
    }
    return intersection;
}

// Like `compute_analytic_geometry`, in a scene with solids.
fn compute_face_geometry(primitive: Primitive, point: vec3f) -> SurfaceGeometry {
    var geometry: SurfaceGeometry;
    if HAS_OPERAND_MATRICES {
        let matrix = load_face_matrix(primitive);
        geometry = compute_analytic_geometry(primitive, matrix * point);
        let normal_matrix = transpose(matrix);
        geometry.geometric_normal = normal_matrix * normalize(geometry.geometric_normal);
        geometry.shading_normal = normal_matrix * geometry.shading_normal;
        geometry.uv_gradients = normal_matrix * geometry.uv_gradients;
        geometry.second_uv_gradients = normal_matrix * geometry.second_uv_gradients;
        geometry.error_scale /= length(geometry.geometric_normal);
    } else {
        geometry = compute_analytic_geometry(primitive, point);
    }
    let sign = select(1.0, -1.0, (get_face_flags(primitive) & IS_INVERTED_FACE) != 0u);
    geometry.geometric_normal *= sign;
    geometry.shading_normal *= sign;
    return geometry;
}
