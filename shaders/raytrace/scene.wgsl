// The scene as `gpu_scene/` packs it. Positions are relative to the scene's local origin.
// `gpu_scene/constants.rs` declares the flags and enumerations.

const FAR = 1e30;
const PI = 3.14159265;

// A node of a compressed wide BVH (Ylitie, Karras and Laine, 2017). Each of its eight slots is empty, an inner
// node or one leaf, and has a bounding box quantized to six bytes on a local grid.
struct CwbvhNode {
    // The origin of the quantization grid.
    origin: vec3f,
    // Bytes 0 to 2: the grid's step along each axis, as a float's exponent. Byte 3: the mask of inner-node slots.
    exponents_and_inner_mask: u32,
    // For each axis the low planes of slots 0 to 3, those of 4 to 7, and then the high planes in the same order.
    planes_x: vec4u,
    planes_y: vec4u,
    planes_z: vec4u,
    // Bytes 0 to 2: the index of the first child node. Byte 3: the mask of leaf slots.
    first_child_and_leaf_mask: u32,
    first_leaf: u32,
    // The slot to which a visit of this node is attributed.
    counter_slot: u32,
}

// A triangle (a, b, c), a pair of triangles (a, b, c) and (a, c, d), or an analytic shape with the parameters a, b, c.
struct Primitive {
    a: vec3f,
    // Bits 0 to 3: the shape kind. Bits 4 to 7: the flags below. Bits 8 to 31: the part index.
    flags: u32,
    b: vec3f,
    // Among coincident hits the highest comes first. The low 30 bits are the primitive's index in its geometry.
    priority: u32,
    c: vec3f,
    // For a NON_OPAQUE triangle, see `opacity.wgsl`. For points and lines, the bits of the radius.
    // For the face of a solid, see `solid.wgsl`.
    alpha_record: u32,
    // Equals `c` unless this is a pair. The second triangle has the same flags and the next priority.
    d: vec3f,
    second_alpha_record: u32,
}

// Offsets are into `attributes`, or NONE.
struct Part {
    material: u32,
    object: u32,
    counter_slot: u32,
    first_primitive: u32,
    index_offset: u32,
    normal_offset: u32,
    tangent_offset: u32,
    uv_offset: u32,
    second_uv_offset: u32,
    color_offset: u32,
    // The BLAS's positions are relative to this point of object space.
    local_origin: array<f32, 3>,
}

struct Instance {
    // Row-major.
    object_from_world: mat3x4f,
    // In the record of a TLAS leaf: the index of a BLAS node, or that of a primitive with TLAS_LEAF_IS_PRIMITIVE.
    subtree: u32,
    first_counter_slot: u32,
    scene_index: u32,
    // Overrides that of every part, unless it is NONE.
    object: u32,
}

struct Material {
    color: vec3f,
    alpha: f32,
    // The minimum alpha at which an alpha-tested surface is opaque; negative for a blended surface.
    alpha_cutoff: f32,
    // The color texture's binding index if that texture has transparency, else NONE.
    alpha_texture: u32,
    model: u32,
    transmission: f32,
    emission: vec3f,
    ior: f32,
    absorption: vec3f,
    has_volume: u32,
    // See `scene/material_extensions.rs`.
    specular_color: vec3f,
    specular_factor: f32,
    sheen_color: vec3f,
    sheen_roughness: f32,
    diffuse_transmission_color: vec3f,
    diffuse_transmission: f32,
    solid_texture: SolidTexture,
    anisotropy_direction: vec2f,
    anisotropy: f32,
    clearcoat: f32,
    clearcoat_roughness: f32,
    clearcoat_normal_scale: f32,
    iridescence: f32,
    film_ior: f32,
    min_film_thickness: f32,
    max_film_thickness: f32,
    dispersion: f32,
    // Blinn-Phong parameters.
    local_weight: f32,
    reflectance: f32,
    diffuse: f32,
    specular: f32,
    specular_exponent: f32,
    // Metallic-roughness parameters.
    metallic: f32,
    roughness: f32,
    normal_scale: f32,
    occlusion_strength: f32,
    // For each texture slot, an index into `texture_bindings` or NONE.
    textures: array<u32, TEXTURE_SLOT_COUNT>,
}

struct TextureBinding {
    texture: Texture,
    texture_from_u: vec2f,
    texture_from_v: vec2f,
    offset: vec2f,
    uv_set: u32,
}

struct Light {
    // For a directional light, the direction toward it.
    position: vec3f,
    is_directional: u32,
    color: vec3f,
    radius: f32,
    spot_direction: vec3f,
    spot_scale: f32,
    spot_offset: f32,
    // The reciprocal of the distance over which exponential falloff halves the intensity, or 0.
    inverse_half_distance: f32,
    is_inverse_square: u32,
    inverse_range: f32,
    // Only in a node of the light tree.
    representative: u32,
    subtree_end: u32,
    is_rectangle: u32,
    // Whether reflection rays find an emissive surface that coincides with the light.
    is_reflected: u32,
    half_edges: mat2x3f,
}

struct GridShape {
    fog_color: vec3f,
    fog_density: f32,
    horizon_color: vec3f,
    has_ceilings: u32,
    zenith_color: vec3f,
    size: vec2u,
    origin_cell: vec2i,
    heading: vec2f,
}

struct SceneUniforms {
    grid: GridShape,
    shadow_catcher: ShadowCatcher,
    sectors: SectorUniforms,
    fog: Fog,
    environment_from_world: mat3x3f,
    background: vec3f,
    occlusion_distance: f32,
    ambient: vec3f,
    environment_scale: f32,
    // The root of the TLAS, or of the only BLAS.
    root_node: u32,
    light_count: u32,
    first_light_counter_slot: u32,
    // The integral of the environment's mean RGB radiance over the sphere.
    environment_power: f32,
}

@group(0) @binding(0) var<uniform> scene: SceneUniforms;
// Bindings 1 to 3 are in `record_storage.wgsl`.
@group(0) @binding(4) var<storage> parts: array<Part>;
@group(0) @binding(5) var<storage> attributes: array<u32>;
@group(0) @binding(6) var<storage> materials: array<Material>;
@group(0) @binding(7) var<storage> texture_bindings: array<TextureBinding>;
@group(0) @binding(8) var<storage> lights: array<Light>;
@group(0) @binding(9) var<storage> texels: array<u32>;
@group(0) @binding(10) var<storage> environment_maps: array<u32>;
@group(0) @binding(11) var<storage> grid_cells: array<u32>;
@group(0) @binding(12) var<storage> grid_tiles: array<GridTile>;
// The masks of `scene::LightCullingGrid`, four per element.
@group(0) @binding(13) var<uniform> light_masks: array<vec4u, LIGHT_GRID_SIZE * LIGHT_GRID_SIZE / 4u>;

fn load_part(primitive: Primitive) -> Part {
    return parts[primitive.flags >> PART_SHIFT];
}

fn max_component(vector: vec3f) -> f32 {
    return max(vector.x, max(vector.y, vector.z));
}

fn normalize_or(direction: vec3f, fallback: vec3f) -> vec3f {
    let length_squared = dot(direction, direction);
    return select(fallback, direction * inverseSqrt(length_squared), length_squared > 0.0);
}
