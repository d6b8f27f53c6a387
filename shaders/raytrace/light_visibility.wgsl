// What the path integrator's shadow rays pass through.
//
// No ray can hit a lamp, so its shadow rays are those of Whitted. A shadow ray to an emitter or to the environment
// must see what a scattered ray would, or light is counted twice. It passes only through clear surfaces that do not
// deflect that ray: thin-walled ones, and for the environment also volumes with parallel faces, such as window panes.

// The `*_LIGHT_OFFSET` of the current shadow ray's target, or 0 for a lamp.
var<private> shadow_light_offset: u32;
// The sum of the refracting faces' normals, each scaled by its refractivity. Parallel faces cancel.
var<private> shadow_deviation: vec3f;

fn begin_light_sample(light_index: u32) {
    shadow_light_offset = max(light_index, scene.light_count) - scene.light_count;
    shadow_deviation = vec3f();
}

// Returns 0 if refraction would deflect the ray, else 1.
fn finish_light_sample() -> f32 {
    shadow_light_offset = 0u;
    return f32(!HAS_VOLUMES || length(shadow_deviation) < MAX_PANE_DEVIATION);
}

fn is_shadow_ray_to_lamp() -> bool {
    return !IS_PATH_TRACED || !(HAS_EMITTERS || HAS_ENVIRONMENT_MAP) || shadow_light_offset == 0u;
}

// Whether the material's transmission is a delta lobe about the normals that a shadow ray knows.
fn is_clear(material: Material) -> bool {
    let has_normal_map = ((USED_TEXTURE_SLOTS >> NORMAL_TEXTURE) & 1u) != 0u && material.textures[NORMAL_TEXTURE] != NONE;
    let has_bumps = HAS_BUMPS && material.solid_texture.bump_slope != 0.0;
    return (material.model == MODEL_METALLIC_ROUGHNESS) & (material.roughness * material.roughness <= MIN_ALPHA)
        & !((has_normal_map | has_bumps) & (material.has_volume != 0u));
}

// The factor by which a path's shadow ray differs from Whitted's at a transmissive surface.
fn compute_interface_transmittance(primitive: Primitive, point: vec3f, direction: vec3f) -> f32 {
    let material = materials[load_part(primitive).material];
    let normal = normalize(compute_shape_geometry(primitive, point).shading_normal);
    let has_volume = HAS_VOLUMES && material.has_volume != 0u;
    var is_passable = true;
    if !is_shadow_ray_to_lamp() {
        is_passable = is_clear(material) & !(has_volume & (shadow_light_offset == EMITTER_LIGHT_OFFSET));
        shadow_deviation += normal * select(0.0, material.ior - 1.0, has_volume);
    }
    let f0 = compute_f0(vec3f(material.ior)).x;
    let reflectance = material.specular_factor * mix(f0, 1.0, pow5(1.0 - abs(dot(normal, normalize(direction)))));
    return select(0.0, 1.0 - select(reflectance, 0.0, material.model == MODEL_BLINN_PHONG), is_passable);
}
