// The tangent frame of normal maps and anisotropy.

// The lowest bit of an encoded tangent is set if its handedness is negative.
fn load_vertex_tangent(offset: u32) -> vec4f {
    return vec4f(load_vertex_normal(offset), select(1.0, -1.0, (attributes[offset] & 1u) != 0u));
}

// Transforms `geometry.tangent` by the inverse transpose of `normal_matrix`, which a cross product of two transformed
// normals does without an inversion. The result is perpendicular to the transformed shading normal.
fn transform_tangent(geometry: SurfaceGeometry, normal_matrix: mat3x3f) -> vec4f {
    let bitangent = normal_matrix * cross(geometry.shading_normal, geometry.tangent.xyz);
    let tangent = normalize_or(cross(bitangent, normal_matrix * geometry.shading_normal), vec3f());
    return vec4f(tangent, geometry.tangent.w) * sign(determinant(normal_matrix));
}

// Returns the tangent and the bitangent: unit vectors perpendicular to the front-facing unit vector `normal`, which
// point right and up in a texture. Without vertex tangents they follow the texture in `slot`, or else the first UV
// set, and are zero if there are no UV coordinates.
fn compute_tangent_frame(surface: SurfaceInteraction, slot: u32, normal: vec3f) -> mat2x3f {
    var direction = surface.geometry.tangent;
    if !HAS_VERTEX_TANGENTS || direction.w == 0.0 {
        var gradients = surface.geometry.uv_gradients;
        let binding_index = find_texture_binding(surface.material, slot);
        if binding_index != NONE {
            gradients = compute_texture_gradients(texture_bindings[binding_index], surface.geometry);
        }
        // The direction in which v is constant and u increases.
        let isoline = cross(normal, normalize_or(gradients[1], vec3f()));
        direction = vec4f(isoline, 1.0) * sign(dot(isoline, gradients[0]));
    }
    let tangent = normalize_or(direction.xyz - normal * dot(direction.xyz, normal), vec3f());
    return mat2x3f(tangent, cross(normal, tangent) * sign(direction.w));
}
