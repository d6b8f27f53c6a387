// Samples emissive triangles and shapes by descending the hierarchy of `geometry/emitter_tree.rs`.
//
// The records are in a texture on every device, because no storage buffer binding is left. Each has eight texels.
// A node has two for each of its four children:
//   0: the center, and the child's record index, with EMITTER_LEAF_FLAG if that is an emitter
//   1: the intensity; the radius, negative if two-sided; the axis and the isotropic fraction as 16-bit integers
// An emitter has:
//   0 to 2: a triangle's vertices in world space, or a shape's parameters; and the flags, material and instance
//   3: the emitted radiance
//   4: a triangle's vertex alphas, or a shape's bounding sphere in world space
//   5 to 7: both UV coordinates of each vertex

@group(0) @binding(14) var emitter_texture: texture_storage_2d<rgba32uint, read>;

// The children of a node, as seen from a surface point.
struct EmitterChildren {
    // The estimated irradiance from each, divided by pi.
    weights: vec4f,
    records: vec4u,
}

// A point on an emitter.
struct EmitterPoint {
    direction: vec3f,
    distance: f32,
    // Per solid angle, once the emitter is selected. 0 if the sample failed.
    pdf: f32,
    geometry: SurfaceGeometry,
}

fn load_emitter_texel(record_index: u32, texel_index: u32) -> vec4u {
    return textureLoad(emitter_texture, locate_record(record_index, 8u) + texel_index * TEXEL_STEP);
}

fn load_emitter_vector(record_index: u32, texel_index: u32) -> vec4f {
    return bitcast<vec4f>(load_emitter_texel(record_index, texel_index));
}

fn estimate_cluster_weight(head: vec4u, tail: vec4u, receiver: Receiver) -> f32 {
    let offset = bitcast<vec3f>(head.xyz) - receiver.position;
    let signed_radius = bitcast<f32>(tail.y);
    let lobe = vec4f(unpack2x16snorm(tail.z), unpack2x16snorm(tail.w));
    let inverse_distance = compute_inverse_cluster_distance(offset, signed_radius);
    let cosine = -dot(lobe.xyz, offset) * inverse_distance;
    let intensity = bitcast<f32>(tail.x) * (lobe.w + max(cosine, select(0.0, -cosine, signed_radius < 0.0)));
    return intensity * inverse_distance * inverse_distance * bound_receiver_cosine(receiver, offset, abs(signed_radius));
}

fn load_emitter_children(node_index: u32, receiver: Receiver) -> EmitterChildren {
    let first = load_emitter_texel(node_index, 0u);
    let second = load_emitter_texel(node_index, 2u);
    let third = load_emitter_texel(node_index, 4u);
    let fourth = load_emitter_texel(node_index, 6u);
    let weights = vec4f(
        estimate_cluster_weight(first, load_emitter_texel(node_index, 1u), receiver),
        estimate_cluster_weight(second, load_emitter_texel(node_index, 3u), receiver),
        estimate_cluster_weight(third, load_emitter_texel(node_index, 5u), receiver),
        estimate_cluster_weight(fourth, load_emitter_texel(node_index, 7u), receiver),
    );
    return EmitterChildren(weights, vec4u(first.w, second.w, third.w, fourth.w));
}

fn select_emitter_child(children: EmitterChildren, parent: Selection) -> Selection {
    let half = select_one_of_two(children.weights.xz + children.weights.yw, vec2u(0u, 1u), parent);
    let is_first = half.index == 0u;
    return select_one_of_two(
        select(children.weights.zw, children.weights.xy, is_first),
        vec2u(select(children.records.z, children.records.x, is_first), select(children.records.w, children.records.y, is_first)),
        half,
    );
}

// Returns an emitter's record index, unless the probability is 0.
fn select_emitter(root: EmitterChildren, receiver: Receiver, parent: Selection) -> Selection {
    var selection = select_emitter_child(root, parent);
    if HAS_EMITTER_SUBTREES {
        while (selection.index < EMITTER_LEAF_FLAG) & (selection.probability > 0.0) {
            selection = select_emitter_child(load_emitter_children(selection.index, receiver), selection);
        }
    }
    selection.index &= ~EMITTER_LEAF_FLAG;
    return selection;
}

// Samples the area uniformly, with Heitz's low-distortion map (2019).
fn sample_emissive_triangle(triangle: Primitive, record_index: u32, position: vec3f, u: vec2f) -> EmitterPoint {
    let barycentrics = u - min(u.x, u.y) / 2.0;
    let weights = vec3f(1.0 - barycentrics.x - barycentrics.y, barycentrics);
    let edges = mat2x3f(triangle.b - triangle.a, triangle.c - triangle.a);
    let offset = triangle.a - position + edges * barycentrics;
    let distance = max(length(offset), 1e-18);
    let projected_area = -dot(cross(edges[0], edges[1]), offset / distance) / 2.0;
    let is_visible = (projected_area > 0.0) | (((triangle.flags & SINGLE_SIDED) == 0u) & (projected_area < 0.0));
    var geometry = make_surface_geometry(vec3f(), vec2f(), mat2x3f(), 0.0);
    if HAS_TEXTURED_EMITTERS {
        let uvs = mat3x4f(load_emitter_vector(record_index, 5u), load_emitter_vector(record_index, 6u), load_emitter_vector(record_index, 7u)) * weights;
        geometry.uv = uvs.xy;
        geometry.second_uv = uvs.zw;
        geometry.vertex_color.a = 1.0 - dot(1.0 - load_emitter_vector(record_index, 4u).xyz, weights);
    }
    return EmitterPoint(offset / distance, distance, select(0.0, distance * distance / abs(projected_area), is_visible), geometry);
}

// Samples the directions to the bounding sphere uniformly, and intersects the shape.
fn sample_emissive_shape(shape: Primitive, instance: u32, sphere: vec4f, position: vec3f, u: vec2f) -> EmitterPoint {
    let offset = sphere.xyz - position;
    let sin_squared = sphere.w * sphere.w / max(dot(offset, offset), 1e-30);
    // 1 minus the cosine of the cone's half angle.
    let cap_height = select(2.0, sin_squared / (1.0 + sqrt(max(1.0 - sin_squared, 0.0))), sin_squared < 1.0);
    let height = cap_height * u.x;
    let axis = normalize_or(offset, vec3f(0.0, 0.0, 1.0));
    let tangent = compute_perpendicular(axis);
    let direction = mat2x3f(tangent, cross(axis, tangent)) * sample_unit_circle(u.y) * sqrt(height * (2.0 - height)) + axis * (1.0 - height);
    let ray = to_object_space(Ray(position, direction), instance);
    let intersection = intersect_analytic_shape(shape, ray, 0.0);
    let is_visible = (intersection.t < FAR) & (intersection.is_front_face | ((shape.flags & SINGLE_SIDED) == 0u));
    let geometry = compute_analytic_geometry(shape, evaluate_ray(ray, select(0.0, intersection.t, is_visible)));
    return EmitterPoint(direction, intersection.t, select(0.0, 1.0 / (2.0 * PI * cap_height), is_visible), geometry);
}

fn sample_emitter(selection: Selection, position: vec3f, u: vec2f, weight_sum: f32, counter_slot: u32) -> IncidentLight {
    let a = load_emitter_texel(selection.index, 0u);
    let b = load_emitter_texel(selection.index, 1u);
    let c = load_emitter_texel(selection.index, 2u);
    let primitive = Primitive(bitcast<vec3f>(a.xyz), a.w, bitcast<vec3f>(b.xyz), 0u, bitcast<vec3f>(c.xyz), 0u, vec3f(), 0u);
    var point: EmitterPoint;
    var max_pdf = FAR;
    if HAS_ANALYTIC_EMITTERS && !is_triangle(primitive) {
        point = sample_emissive_shape(primitive, c.w, load_emitter_vector(selection.index, 4u), position, u);
    } else {
        point = sample_emissive_triangle(primitive, selection.index, position, u);
        max_pdf = point.pdf;
    }
    var emission = load_emitter_vector(selection.index, 3u).xyz;
    var coverage = 1.0;
    if HAS_TEXTURED_EMITTERS && (primitive.flags & EMITTER_TEXTURED_FLAG) != 0u {
        emission *= sample_material_texture(SurfaceInteraction(point.geometry, b.w, true, 0.0), EMISSION_TEXTURE);
        coverage = compute_material_coverage(b.w, point.geometry, counter_slot);
    }
    let pdf = point.pdf * selection.probability;
    return IncidentLight(
        point.direction,
        point.distance,
        select(vec3f(), emission * (coverage / pdf), pdf > 0.0),
        estimate_emitter_pdf(emission, max_pdf, weight_sum),
        scene.light_count + EMITTER_LIGHT_OFFSET,
    );
}

// The density per solid angle of light samples on an emitter, for multiple importance sampling. That stays
// unbiased with any estimate that both strategies share, and this one needs no second descent: an ideal hierarchy
// samples in proportion to radiance, but no triangle more densely than with `max_pdf`, when it is always selected.
fn estimate_emitter_pdf(emission: vec3f, max_pdf: f32, weight_sum: f32) -> f32 {
    return min(max_pdf, max_component(emission) / max(PI * weight_sum, 1e-20));
}

// The `max_pdf` of a point that a ray in `direction` hits at `distance`. It is 0 if light sampling omits the primitive.
fn compute_max_emitter_pdf(primitive: Primitive, instance: u32, material: Material, direction: vec3f, distance: f32) -> f32 {
    let has_pattern = HAS_PATTERNS && material.solid_texture.pattern != PATTERN_NONE;
    if max_component(material.emission) <= EMISSION_THRESHOLD || material.model >= MODEL_UNLIT || has_pattern {
        return 0.0;
    }
    if !is_triangle(primitive) {
        if HAS_SOLIDS && get_face_flags(primitive) != 0u {
            return 0.0;
        }
        // Any of these flags makes the sum exceed every kind.
        return select(0.0, FAR, (primitive.flags & (SHAPE_KIND_MASK | NON_OPAQUE | TRANSMISSIVE)) < FIRST_SWEPT_SHAPE_KIND);
    }
    var area_vector = cross(primitive.b - primitive.a, primitive.c - primitive.a) / 2.0;
    if HAS_INSTANCES {
        let rows = load_instance(instance).object_from_world;
        let normal_matrix = mat3x3f(rows[0].xyz, rows[1].xyz, rows[2].xyz);
        area_vector = normal_matrix * area_vector / determinant(normal_matrix);
    }
    return distance * distance / max(abs(dot(area_vector, direction)), 1e-30);
}
