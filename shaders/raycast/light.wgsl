// Reads the light grid that `maze/lighting` computes, and adds the player's torch.
// A pixel loads no light: it evaluates a polynomial that is set up once per wall slice, or per patch of a floor.

struct LightUniforms {
    // For the floors, ceilings and vertical surfaces beyond the grid's window.
    mean_light: array<vec4f, 3>,
    torch_color: vec3f,
    // The eye's offset from the window's center.
    eye_from_center: vec2f,
}

// The coefficients of a quadratic in the slope of a pixel's ray.
struct WallLight {
    base: vec3f,
    gradient: vec3f,
    curvature: vec3f,
}

// The light along a column's ray is `base + gradient * depth` from `depths.x` to `depths.y`.
struct PatchLight {
    base: vec3f,
    gradient: vec3f,
    depths: vec2f,
}

const EXPOSURE_PER_CHANNEL_VALUE = EXPOSURE / f32(MAX_CHANNEL_VALUE);

@group(0) @binding(9) var<uniform> light_uniforms: LightUniforms;
@group(0) @binding(10) var<storage> light_samples: array<u32>;

var<private> lighting: LightUniforms;

fn load_uniforms() {
    view = view_uniforms;
    if IS_LIT {
        lighting = light_uniforms;
    }
}

// Each channel ranges from 0 to `MAX_CHANNEL_VALUE`.
fn unpack_light(sample: u32) -> vec3f {
    return vec3f(bitcast<vec3i>((vec3(sample) >> vec3(0u, 10u, 20u)) & vec3(MAX_CHANNEL_VALUE)));
}

fn pack_light(light: vec3f) -> u32 {
    let channels = vec3u(light + 0.5);
    return channels.r | (channels.g << 10u) | (channels.b << 20u);
}

fn get_cell_sample_offset(cell: vec2i) -> u32 {
    let wrapped = bitcast<vec2u>(cell) & vec2(WINDOW_SIZE - 1u);
    return (wrapped.y * WINDOW_SIZE + wrapped.x) * SAMPLES_PER_CELL;
}

// The second half of a side starts with a sample of its own.
fn get_first_sample(patch_index: f32) -> u32 {
    return bitcast<u32>(i32(patch_index)) + u32(patch_index >= f32(PATCHES_PER_SIDE / 2u));
}

// The light at `offset` from the eye, on a surface whose plane is at `plane_distance` from the eye.
fn complete_light(sampled_light: vec3f, mean_light: vec3f, offset: vec3f, plane_distance: f32) -> vec3f {
    const MAX_LIGHT = f32(MAX_CHANNEL_VALUE);
    var light = sampled_light;
    let from_center = abs(lighting.eye_from_center + offset.xy);
    let fade = (max(from_center.x, from_center.y) - f32(FADE_START)) * (1.0 / f32(FADE_END - FADE_START));
    if fade > 0.0 {
        light = mix(light, mean_light * MAX_LIGHT, min(fade, 1.0));
    }
    let relative_square = dot(offset, offset) * (1.0 / (LIGHT_RANGE * LIGHT_RANGE));
    if relative_square < 1.0 {
        let distance = sqrt(relative_square) * LIGHT_RANGE + 1e-6;
        let attenuation = exp2(distance * (-1.0 / LIGHT_HALF_DISTANCE)) * (1.0 - relative_square * relative_square);
        let response = (MAX_LIGHT * DIFFUSE_REFLECTANCE) * attenuation * plane_distance / distance;
        light = min(light + lighting.torch_color * response, vec3(MAX_LIGHT));
    }
    return light;
}

// `from_center` is the hit's offset from the center of `cell`.
fn interpolate_face(cell: vec2i, face: u32, height_index: u32, from_center: vec2f) -> vec3f {
    let normal = get_face_inward_normal(face);
    let position = saturate(dot(from_center, vec2(-normal.y, normal.x)) + 0.5) * f32(PATCHES_PER_SIDE);
    let patch_index = min(floor(position), f32(PATCHES_PER_SIDE - 1u));
    let row = FIRST_FACE_SAMPLE + (3u * face + height_index) * SAMPLES_PER_SIDE;
    let index = get_cell_sample_offset(cell) + row + get_first_sample(patch_index);
    return mix(unpack_light(light_samples[index]), unpack_light(light_samples[index + 1u]), position - patch_index);
}

// Returns the packed light at a height of `height_index / 2`.
fn compute_hit_light(hit: ColumnHit, direction: vec2f, height_index: u32) -> u32 {
    let offset = direction * hit.depth;
    let from_center = view.eye - vec2f(hit.cell) - 0.5 + offset;
    // A sprite is between two faces, whose weights sum to 1.
    // An integer `select` with a vector condition needs GLSL 4.5.
    let faces = vec2(select(1u, 3u, hit.inward_normal.x > 0.0), select(2u, 0u, hit.inward_normal.y > 0.0));
    let weights = hit.inward_normal * hit.inward_normal;
    let light = complete_light(
        interpolate_face(hit.cell, faces.x, height_index, from_center) * weights.x
            + interpolate_face(hit.cell, faces.y, height_index, from_center) * weights.y,
        lighting.mean_light[2].rgb,
        vec3(offset, 0.5 * f32(height_index) - view.eye_height),
        abs(dot(offset, hit.inward_normal)),
    );
    return pack_light(select(light, vec3(EMISSIVE_BRIGHTNESS / EXPOSURE_PER_CHANNEL_VALUE), hit.is_emissive != 0u));
}

// Fits the quadratic through the packed `samples` of a wall slice at `depth`.
fn fit_wall_light(samples: array<u32, 3>, depth: f32) -> WallLight {
    let bottom = unpack_light(samples[0]) * EXPOSURE_PER_CHANNEL_VALUE;
    let middle = unpack_light(samples[1]) * EXPOSURE_PER_CHANNEL_VALUE;
    let top = unpack_light(samples[2]) * EXPOSURE_PER_CHANNEL_VALUE;
    let curvature = 2.0 * (bottom + top) - 4.0 * middle;
    let eye_offset = view.eye_height - 0.5;
    return WallLight(
        middle + (top - bottom + curvature * eye_offset) * eye_offset,
        (top - bottom + 2.0 * curvature * eye_offset) * depth,
        curvature * (depth * depth),
    );
}

fn evaluate_wall_light(light: WallLight, slope: f32) -> vec3f {
    return light.base + (light.gradient + light.curvature * slope) * slope;
}

// The light at `depth` along `direction`, within the patch whose top left corner is at `corner` from the eye.
fn compute_patch_point_light(samples: mat4x3f, corner: vec2f, direction: vec2f, depth: f32, is_ceiling: bool) -> vec3f {
    let offset = direction * depth;
    let weight = saturate((offset - corner) * f32(PATCHES_PER_SIDE));
    let height = select(view.eye_height, 1.0 - view.eye_height, is_ceiling);
    return complete_light(
        mix(mix(samples[0], samples[1], weight.x), mix(samples[2], samples[3], weight.x), weight.y),
        select(lighting.mean_light[0].rgb, lighting.mean_light[1].rgb, is_ceiling),
        vec3(offset, height),
        height,
    );
}

// Loads the patch at `uv` in `cell`, which is relative to the eye's cell. Its light is evaluated where the column's
// ray enters and leaves it.
fn load_patch_light(cell: vec2f, uv: vec2f, direction: vec2f, is_ceiling: bool) -> PatchLight {
    const PATCH_SIZE = 1.0 / f32(PATCHES_PER_SIDE);
    // Bounds the gradient where the ray only grazes the patch.
    const MIN_DEPTH_RANGE = 1e-3;
    let patch_index = min(floor(uv * f32(PATCHES_PER_SIDE)), vec2(f32(PATCHES_PER_SIDE - 1u)));
    let row = select(0u, SAMPLES_PER_SIDE, is_ceiling) + get_first_sample(patch_index.y);
    let index = get_cell_sample_offset(vec2i(floor(view.eye) + cell)) + row * SAMPLES_PER_SIDE
        + get_first_sample(patch_index.x);
    let samples = mat4x3(
        unpack_light(light_samples[index]),
        unpack_light(light_samples[index + 1u]),
        unpack_light(light_samples[index + SAMPLES_PER_SIDE]),
        unpack_light(light_samples[index + SAMPLES_PER_SIDE + 1u]),
    );
    let corner = cell - fract(view.eye) + patch_index * PATCH_SIZE;
    let inverse_direction = 1.0 / select(direction, vec2(1e-20), abs(direction) < vec2(1e-20));
    let t_near = (corner + select(vec2(PATCH_SIZE), vec2(0.0), inverse_direction > vec2(0.0))) * inverse_direction;
    let t_far = t_near + PATCH_SIZE * abs(inverse_direction);
    let depths = vec2(max(t_near.x, t_near.y), min(t_far.x, t_far.y));
    let entry_light = compute_patch_point_light(samples, corner, direction, depths.x, is_ceiling);
    let exit_light = compute_patch_point_light(samples, corner, direction, depths.y, is_ceiling);
    let gradient = (exit_light - entry_light) * (EXPOSURE_PER_CHANNEL_VALUE / max(depths.y - depths.x, MIN_DEPTH_RANGE));
    return PatchLight(entry_light * EXPOSURE_PER_CHANNEL_VALUE - gradient * depths.x, gradient, depths);
}
