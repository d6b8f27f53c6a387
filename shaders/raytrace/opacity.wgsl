// The coverage of primitives that are not opaque; see `gpu_scene/opacity`.
//
// A triangle's alpha record in `attributes` has ALPHA_RECORD_SIZE words: the material index; u, v and alpha at
// vertex a; and the differences from those to the values at b and at c. The opacity micromap follows, if any.

fn get_alpha_record_offset(triangle: Primitive) -> u32 {
    return triangle.alpha_record & ((1u << MICROMAP_SIZE_SHIFT) - 1u);
}

// The micromap is a square grid over the barycentric coordinates, with two bits per cell.
fn sample_micromap(triangle: Primitive, barycentrics: vec2f) -> u32 {
    let log2_size = triangle.alpha_record >> MICROMAP_SIZE_SHIFT;
    if log2_size == 0u {
        return OPACITY_UNKNOWN;
    }
    let size = f32(1i << log2_size);
    let cell = vec2u(vec2i(clamp(barycentrics * size, vec2f(), vec2f(size - 1.0))));
    let index = (cell.y << log2_size) + cell.x;
    let word = attributes[get_alpha_record_offset(triangle) + ALPHA_RECORD_SIZE + (index >> 4u)];
    return (word >> (2u * (index & 15u))) & 3u;
}

fn load_alpha_vertex(offset: u32) -> vec3f {
    return bitcast<vec3f>(vec3u(attributes[offset], attributes[offset + 1u], attributes[offset + 2u]));
}

fn compute_primitive_coverage(primitive: Primitive, point: vec3f, counter_slot: u32) -> f32 {
    if (primitive.flags & USED_PRIMITIVE_FLAGS & NON_OPAQUE) == 0u {
        return 1.0;
    }
    var material: u32;
    var geometry = make_surface_geometry(vec3f(), vec2f(), mat2x3f(), 0.0);
    if HAS_NON_OPAQUE_ANALYTIC_SHAPES && !is_triangle(primitive) {
        material = load_part(primitive).material;
        geometry = compute_curved_geometry(primitive, point);
    } else {
        let offset = get_alpha_record_offset(primitive);
        let edges = mat2x3f(load_alpha_vertex(offset + 4u), load_alpha_vertex(offset + 7u));
        let vertex = load_alpha_vertex(offset + 1u) + edges * compute_barycentrics(primitive, point);
        material = attributes[offset];
        geometry.uv = vertex.xy;
        geometry.second_uv = vertex.xy;
        geometry.vertex_color.a = select(1.0, vertex.z, HAS_VERTEX_COLORS);
    }
    return compute_material_coverage(material, geometry, counter_slot);
}
