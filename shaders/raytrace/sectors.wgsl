// The lighting and the sky of a Doom map; see `scene::SectorLighting`. `grid_cells` holds the words of
// `gpu_scene::SectorTable`.

struct SectorUniforms {
    grid_origin: vec2f,
    grid_size: vec2u,
    inverse_cell_size: f32,
    first_sector_word: u32,
    last_sector: u32,
    sky_material: u32,
}

// The state at the last shaded hit. The light is a level, or the ambient radiance and the emission's factor.
var<private> sector_light: vec4f;
var<private> is_sprite_hit: bool;
var<private> light_list_offset: u32;
var<private> light_list_cursor: u32;

fn load_sector_state(primitive: Primitive, hit: Hit, ray: Ray) {
    var object = load_part(primitive).object;
    if HAS_INSTANCES {
        let instance_object = load_instance(hit.key.instance).object;
        is_sprite_hit = instance_object != NONE;
        object = select(object, instance_object, is_sprite_hit);
    }
    let offset = scene.sectors.first_sector_word + 4u * min(object, scene.sectors.last_sector);
    sector_light = bitcast<vec4f>(vec4u(grid_cells[offset], grid_cells[offset + 1u], grid_cells[offset + 2u], grid_cells[offset + 3u]));
    let position = (evaluate_ray(ray, hit.key.t).xy - scene.sectors.grid_origin) * scene.sectors.inverse_cell_size;
    let cell = vec2u(clamp(position, vec2f(), vec2f(scene.sectors.grid_size - 1u)));
    light_list_offset = grid_cells[cell.y * scene.sectors.grid_size.x + cell.x];
}

fn get_ambient_radiance() -> vec3f {
    return select(scene.ambient, sector_light.rgb, HAS_SECTORS);
}

fn get_emission_scale() -> f32 {
    return select(1.0, sector_light.a, HAS_SECTORS);
}

// The first listed light at or after `light_index`, which is 0 or follows the previous result.
fn find_next_listed_light(light_index: u32) -> u32 {
    light_list_cursor = select(light_list_cursor + u32(light_index <= scene.light_count), light_list_offset, light_index == 0u);
    return max(grid_cells[light_list_cursor], light_index);
}

// Doom's shading, interpolated between its 32 colormaps.
fn compute_diminished_color(surface: SurfaceInteraction, direction: vec3f, t: f32) -> vec3f {
    let normal = abs(surface.geometry.geometric_normal);
    let contrast = select(f32(normal.y < AXIS_TOLERANCE) - f32(normal.x < AXIS_TOLERANCE), 0.0, is_sprite_hit);
    let depth = dispatch.near_plane + t * dot(direction, dispatch.view_axis);
    let proximity = clamp(DIMINISHING_DISTANCE / depth - 0.5, 0.0, select(MAX_WALL_PROXIMITY, FAR, normal.z > 0.5));
    let colormap = clamp(4.0 * (15.0 - clamp(sector_light.x + contrast, 0.0, 15.0)) - proximity, 0.0, 31.0);
    let brightness = select(1.0 - colormap / 32.0, 1.0, materials[surface.material].model >= MODEL_UNLIT);
    return materials[surface.material].color * sample_material_texture(surface, COLOR_TEXTURE) * brightness;
}

// What a surface at distance `t` sends along a path's first bounce. Near surfaces occlude ambient light.
fn compute_bounced_ambient(t: f32) -> vec3f {
    return sector_light.rgb * mix(BOUNCE_BASE, 1.0, saturate(t / max(scene.occlusion_distance, 1.0)));
}

fn is_sky_hit(hit: Hit) -> bool {
    if !HAS_SECTORS {
        return false;
    }
    return load_part(load_primitive(hit.primitive)).material == scene.sectors.sky_material;
}

// As in Doom, the rows of the sky are parallel to those of the image.
fn compute_sector_sky(direction: vec3f) -> vec3f {
    let heading = normalize_or(vec3f(dispatch.view_axis.xy, 0.0), vec3f());
    let depth = max(dot(direction, heading), max(MIN_SKY_COSINE * length(direction.xy), 1e-6));
    let texel = vec2f(atan2(direction.y, direction.x) * SKY_COLUMNS_PER_RADIAN, SKY_HORIZON_ROW - SKY_ROWS_PER_SLOPE * direction.z / depth);
    let texture = texture_bindings[materials[scene.sectors.sky_material].textures[COLOR_TEXTURE]].texture;
    let size = vec2f(texture.size);
    let color = unpack4x8unorm(texels[compute_bilinear_taps(texture, 0u, texel / size, NEAREST_WHEN_MAGNIFIED).offsets.x]).rgb;
    let fade = saturate(max(-texel.y, texel.y - size.y) / SKY_FADE_ROWS);
    return mix(select(color, decode_srgb(color), LINEAR_COLOR), scene.background, fade);
}
