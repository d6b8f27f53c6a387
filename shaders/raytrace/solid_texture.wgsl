// Procedural textures that are functions of the position in object space. Each pattern takes a point and a filter
// width in units of its size, and returns the fraction of its second color.

// See `scene/solid_texture.rs`.
struct SolidTexture {
    // Row-major.
    texture_from_object: mat3x4f,
    first_color: vec3f,
    pattern: u32,
    second_color: vec3f,
    pattern_frequency: f32,
    bump_slope: f32,
    bump_frequency: f32,
}

// The product of three square waves, each averaged over its width. The average is exact up to one period, where it is 0.
fn evaluate_checker(point: vec3f, widths: vec3f) -> f32 {
    let signs = 1.0 - 4.0 * fract(floor(point) / 2.0);
    let doubled_edge_distances = 1.0 - abs(2.0 * fract(point) - 1.0);
    let waves = signs * saturate(min(doubled_edge_distances, 2.0 - widths) / max(widths, vec3f(1e-9)));
    return 0.5 - 0.5 * waves.x * waves.y * waves.z;
}

// The filter widens a vein and keeps its integral.
fn evaluate_vein(distance: f32, thickness: f32, width: f32) -> f32 {
    return thickness / (thickness + width) * exp(-distance / (thickness + width));
}

// Parallel sheets that turbulence displaces (Perlin, 1985), with a halo, hairline cracks and a cloudy ground.
fn evaluate_marble(point: vec3f, width: f32) -> f32 {
    let vein_normal = vec3f(0.64, 0.48, 0.6);
    // The noise is stretched along the sheets, as it is in sheared rock.
    let stretched = 0.5 * (point + vein_normal * dot(point, vein_normal));
    let turbulence = sum_noise_octaves(stretched * 0.7, width * 0.7, 7u, 0.55).w;
    let cracks = sum_noise_octaves(stretched * 1.3 + 17.0, width * 1.3, 6u, 0.5).w;
    let clouds = sum_noise_octaves(stretched + 41.0, width, 5u, 0.7).w;
    let distance = abs(fract(dot(point, vein_normal) + 1.5 * turbulence) - 0.5);
    let strength = saturate(0.55 + 1.6 * clouds);
    let vein = evaluate_vein(distance, 0.005 + 0.04 * strength * strength, 0.5 * width) * mix(0.45, 1.0, strength);
    let halo = evaluate_vein(distance, 0.13, 0.5 * width) * 0.4 * strength * saturate(0.5 + 1.5 * cracks);
    let crack = evaluate_vein(abs(cracks), 0.009, 0.4 * width) * 0.65 * saturate(0.5 - 1.8 * turbulence);
    return 1.0 - (1.0 - vein) * (1.0 - halo) * (1.0 - crack) * (1.0 - 0.14 * saturate(0.4 + 1.5 * clouds));
}

// Uneven growth rings around a wavy axis along x, and fibers along it.
fn evaluate_wood(point: vec3f, width: f32) -> f32 {
    let warp = sum_noise_octaves(point * vec3f(0.012, 0.07, 0.07), width * 0.07, 4u, 0.4).w;
    // The sine mirrors the trunk, as in book-matched veneer, so that a wide surface has a figure everywhere.
    let from_pith = 20.0 * sin(point.yz / 20.0 + vec2f(0.12, 0.35)) + vec2f(0.0, 4.0 * sin(point.x / 37.0));
    let radius = length(from_pith) + 4.5 * warp;
    let growth = sum_noise_octaves(vec3f(radius * 0.35, point.x * 0.01, 0.0), width * 0.35, 2u, 0.55).w;
    let fibers = sum_noise_octaves(point * vec3f(0.12, 3.0, 3.0), width * 3.0, 3u, 0.8).w;
    // A ring darkens slowly and ends abruptly. The mean of `ramp` cubed is 0.25.
    let season = fract(radius + 1.3 * growth);
    let ramp = min(season / 0.85, (1.0 - season) / 0.15);
    let latewood = mix(0.25, ramp * ramp * ramp, saturate(1.5 - 2.0 * width));
    return saturate(0.2 + latewood * (0.55 + 0.6 * fibers) + 0.45 * fibers + 0.35 * growth + 0.25 * warp);
}

// `point` and `widths` are in texture space.
fn evaluate_pattern(texture: SolidTexture, point: vec3f, widths: vec3f) -> vec3f {
    let scaled_point = point * texture.pattern_frequency;
    let scaled_widths = widths * texture.pattern_frequency;
    if HAS_CHECKER && texture.pattern == PATTERN_CHECKER {
        return mix(texture.first_color, texture.second_color, evaluate_checker(scaled_point, scaled_widths));
    }
    var fraction = 0.0;
    if HAS_MARBLE && texture.pattern == PATTERN_MARBLE {
        fraction = evaluate_marble(scaled_point, dot(scaled_widths, vec3f(0.5)));
    } else if HAS_WOOD && texture.pattern == PATTERN_WOOD {
        fraction = evaluate_wood(scaled_point, dot(scaled_widths, vec3f(0.1, 0.7, 0.7)));
    }
    // Square roots blend about evenly to the eye, so dark veins on white are as distinct as white ones on black.
    let root = mix(sqrt(texture.first_color), sqrt(texture.second_color), fraction);
    return root * root;
}

// `point` is in the space of the BLAS of `primitive`.
fn to_texture_space(texture: SolidTexture, primitive: Primitive, point: vec3f) -> vec3f {
    let origin = load_part(primitive).local_origin;
    return vec4f(point + vec3f(origin[0], origin[1], origin[2]), 1.0) * texture.texture_from_object;
}

// Moves `point` behind its surface by more than its rounding error, so that a face on a cell boundary has one color.
// `gradients` are those of the texture coordinates, in the space of `normal` and `tolerance`.
fn move_behind_surface(point: vec3f, gradients: mat3x3f, normal: vec3f, tolerance: f32) -> vec3f {
    let direction = normal * gradients;
    return point - direction * tolerance - normalize(direction) * (HIT_TOLERANCE * max_component(abs(point)));
}

fn get_row_vectors(rows: mat3x4f) -> mat3x3f {
    return mat3x3f(rows[0].xyz, rows[1].xyz, rows[2].xyz);
}

// Multiplies the vertex color by the material's pattern, and tilts the shading normal by its bumps.
fn apply_solid_texture(surface: ptr<function, SurfaceInteraction>, primitive: Primitive, hit: Hit, ray: Ray, cone_width: f32) {
    let texture = materials[(*surface).material].solid_texture;
    let normal = (*surface).geometry.geometric_normal;
    var gradients = get_row_vectors(texture.texture_from_object);
    if HAS_INSTANCES {
        gradients = get_row_vectors(load_instance(hit.key.instance).object_from_world) * gradients;
    }
    let point = move_behind_surface(
        to_texture_space(texture, primitive, evaluate_ray(to_object_space(ray, hit.key.instance), hit.key.t)),
        gradients,
        normal,
        make_spawn_point(ray, hit.key.t, *surface, 0u).origin_offset,
    );
    // The extent of the ray cone's elliptical footprint along each texture axis.
    let cosine = dot(normal, ray.direction);
    let slopes = ray.direction * gradients * (sign(cosine) / max(abs(cosine), 1e-6));
    let widths = cone_width * vec3f(
        length(gradients[0] - normal * slopes.x), length(gradients[1] - normal * slopes.y), length(gradients[2] - normal * slopes.z),
    );
    if HAS_PATTERNS && texture.pattern != PATTERN_NONE {
        (*surface).geometry.vertex_color *= vec4f(evaluate_pattern(texture, point, widths), 1.0);
    }
    if HAS_BUMPS && texture.bump_slope != 0.0 {
        let noise = sum_noise_octaves(point * texture.bump_frequency, dot(widths, vec3f(0.5)) * texture.bump_frequency, 3u, 0.3);
        // The relief scales with the object, so its slope does not.
        let slope = gradients * noise.xyz * (texture.bump_slope / length(normal * gradients));
        let smooth_normal = (*surface).geometry.shading_normal;
        (*surface).geometry.shading_normal = normalize(smooth_normal * (1.0 + dot(slope, smooth_normal)) - slope);
    }
}

// The unfiltered pattern for a shadow ray. `surface` and `point` are in the space of the BLAS of `primitive`.
fn compute_shadow_pattern(surface: SurfaceInteraction, primitive: Primitive, point: vec3f) -> vec3f {
    let texture = materials[surface.material].solid_texture;
    if texture.pattern == PATTERN_NONE {
        return vec3f(1.0);
    }
    let gradients = get_row_vectors(texture.texture_from_object);
    let normal = normalize(surface.geometry.geometric_normal);
    let tolerance = SHADOW_PATTERN_DEPTH / (texture.pattern_frequency * length(normal * gradients));
    return evaluate_pattern(texture, move_behind_surface(to_texture_space(texture, primitive, point), gradients, normal, tolerance), vec3f());
}
