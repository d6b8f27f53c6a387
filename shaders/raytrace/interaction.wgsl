// The surface at a hit: its geometry, its coverage and its texture lookups.

struct SurfaceInteraction {
    // In world space, with unit normals.
    geometry: SurfaceGeometry,
    material: u32,
    is_front_face: bool,
    // The width of the ray cone projected onto the surface.
    footprint: f32,
}

// `cone_width` is the width of the ray cone at the hit.
fn compute_interaction(primitive: Primitive, hit: Hit, ray: Ray, cone_width: f32) -> SurfaceInteraction {
    var geometry = compute_shape_geometry(primitive, evaluate_ray(to_object_space(ray, hit.key.instance), hit.key.t));
    geometry.geometric_normal = normalize(geometry.geometric_normal);
    if HAS_INSTANCES {
        // Normals and gradients are transformed by the transpose of `object_from_world`.
        let rows = load_instance(hit.key.instance).object_from_world;
        let normal_matrix = mat3x3f(rows[0].xyz, rows[1].xyz, rows[2].xyz);
        let inverse_scale = length(normal_matrix * geometry.geometric_normal);
        geometry.geometric_normal = normal_matrix * geometry.geometric_normal / inverse_scale;
        if HAS_VERTEX_TANGENTS {
            geometry.tangent = transform_tangent(geometry, normal_matrix * (1.0 / inverse_scale));
        }
        geometry.shading_normal = normal_matrix * geometry.shading_normal;
        geometry.uv_gradients = normal_matrix * geometry.uv_gradients;
        geometry.second_uv_gradients = normal_matrix * geometry.second_uv_gradients;
        geometry.error_scale /= inverse_scale;
    }
    geometry.shading_normal = normalize(geometry.shading_normal);
    return make_interaction(geometry, load_part(primitive).material, hit.is_front_face, ray, cone_width);
}

fn make_interaction(
    geometry: SurfaceGeometry,
    material: u32,
    is_front_face: bool,
    ray: Ray,
    cone_width: f32,
) -> SurfaceInteraction {
    // At a grazing angle the footprint is anisotropic; a square of equal area limits both aliasing and blur.
    let footprint = cone_width * inverseSqrt(max(abs(dot(geometry.geometric_normal, ray.direction)), 1e-4));
    return SurfaceInteraction(geometry, material, is_front_face, footprint);
}

// Flips `normal` on a back-face hit, to the side of the incoming ray.
fn orient_normal(surface: SurfaceInteraction, normal: vec3f) -> vec3f {
    return select(-normal, normal, surface.is_front_face);
}

fn compute_texture_uv(binding: TextureBinding, geometry: SurfaceGeometry) -> vec2f {
    let uv = select(geometry.uv, geometry.second_uv, HAS_SECOND_UVS && binding.uv_set != 0u);
    return binding.texture_from_u * uv.x + binding.texture_from_v * uv.y + binding.offset;
}

// The spatial gradients of the two texture coordinates, after the texture transform of `binding`.
fn compute_texture_gradients(binding: TextureBinding, geometry: SurfaceGeometry) -> mat2x3f {
    var gradients = geometry.uv_gradients;
    if HAS_SECOND_UVS && binding.uv_set != 0u {
        gradients = geometry.second_uv_gradients;
    }
    return gradients * transpose(mat2x2f(binding.texture_from_u, binding.texture_from_v));
}

fn find_texture_binding(material: u32, slot: u32) -> u32 {
    return select(NONE, materials[material].textures[slot], ((USED_TEXTURE_SLOTS >> slot) & 1u) != 0u);
}

// Returns white if `slot` has no texture. With `LINEAR_COLOR`, colors are decoded from sRGB.
fn sample_material_texture(surface: SurfaceInteraction, slot: u32) -> vec3f {
    let binding_index = find_texture_binding(surface.material, slot);
    if binding_index == NONE {
        return vec3f(1.0);
    }
    let binding = texture_bindings[binding_index];
    let gradients = compute_texture_gradients(binding, surface.geometry);
    let texel_density = vec2f(length(gradients[0]), length(gradients[1])) * vec2f(binding.texture.size);
    let encoded = sample_texture_color(
        binding.texture,
        compute_texture_uv(binding, surface.geometry),
        max(texel_density.x, texel_density.y) * surface.footprint,
    );
    return select(encoded, decode_srgb(encoded), LINEAR_COLOR && ((SRGB_TEXTURE_SLOTS >> slot) & 1u) != 0u);
}

// The wireframe view raises it above 0, so that traversal reports transparent hits.
var<private> min_coverage: f32;

fn compute_material_coverage(material_index: u32, geometry: SurfaceGeometry, counter_slot: u32) -> f32 {
    let material = &materials[material_index];
    var alpha = (*material).alpha * geometry.vertex_color.a;
    if USED_TEXTURE_SLOTS != 0u && (*material).alpha_texture != NONE {
        count_work(ALPHA_LOOKUPS, counter_slot);
        let binding = texture_bindings[(*material).alpha_texture];
        alpha *= sample_texture_alpha(binding.texture, compute_texture_uv(binding, geometry));
    }
    let coverage = select(
        f32(alpha >= (*material).alpha_cutoff),
        saturate(alpha),
        HAS_BLENDING && (*material).alpha_cutoff < 0.0,
    );
    if IS_DEBUG_VIEW {
        return max(coverage, min_coverage);
    }
    return coverage;
}

// The transmittance of the covered fraction of a surface, for a shadow ray.
fn compute_surface_transmittance(primitive: Primitive, point: vec3f) -> vec3f {
    let surface = SurfaceInteraction(
        compute_shape_geometry(primitive, point),
        load_part(primitive).material,
        true,
        0.0,
    );
    let material = &materials[surface.material];
    let color = (*material).color * surface.geometry.vertex_color.rgb * sample_material_texture(surface, COLOR_TEXTURE);
    var transmittance = color * (*material).transmission * sample_material_texture(surface, TRANSMISSION_TEXTURE).r;
    if HAS_TRANSMISSIVE_PATTERNS {
        transmittance *= compute_shadow_pattern(surface, primitive, point);
    }
    if HAS_TRANSMISSIVE_METAL {
        transmittance *= 1.0 - (*material).metallic * sample_material_texture(surface, METALLIC_ROUGHNESS_TEXTURE).b;
    }
    return transmittance;
}
