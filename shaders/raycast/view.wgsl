// Declarations shared by the raycaster's two kernels: the view, the maze, and the first kernel's output.

struct ViewUniforms {
    weights: Weights,
    eye: vec2f,
    forward: vec2f,
    fog_color: vec3f,
    // Transmittance is exp2(-fog_density * distance), with the distance in cells.
    fog_density: f32,
    horizon_color: vec3f,
    eye_height: f32,
    zenith_color: vec3f,
    // The side length of a pixel at depth 1.
    pixel_size: f32,
    // The sample position of row 0 of the tile's first column on the image plane at depth 1,
    // with x to the right and y upward.
    first_sample: vec2f,
    grid_size: vec2u,
    // The start and the end of the film's rows.
    rows: vec2u,
    // The tile's first column and its number of columns.
    first_column: u32,
    column_count: u32,
    film_width: u32,
    image_stride: u32,
    // The side length of one sample's footprint at depth 1.
    footprint: f32,
    layers_per_column: u32,
    rows_per_span: u32,
    sample_index: u32,
}

// The offset of a texture's mip chain in `texels`, and the size of level 0.
struct TextureInfo {
    offset: u32,
    width: u32,
    height: u32,
    has_transparency: u32,
}

// The hit of a column's ray on a wall, panel or sprite.
struct ColumnHit {
    cell: vec2i,
    // The view direction from which the surface is seen head-on.
    inward_normal: vec2f,
    // The distance along `view.forward`, not along the ray, which avoids fisheye distortion.
    depth: f32,
    u: f32,
    // The width of one sample in UV units.
    footprint: f32,
    // Replaces the light in a maze without lamps.
    brightness: f32,
    texture_index: u32,
    is_emissive: u32,
    // A layer's packed light, which is that of its middle height.
    light: u32,
}

struct Column {
    direction: vec2f,
    // The hit that terminates the ray.
    opaque_hit: ColumnHit,
    // Its packed light at the heights 0, 0.5 and 1.
    opaque_light: array<u32, 3>,
    // The number of transparent hits in front of `opaque_hit`, and the depth of the nearest.
    layer_count: u32,
    first_layer_depth: f32,
    // The number of grid cells traversed.
    step_count: u32,
}

struct ColumnCounters {
    step_count: u32,
    // 1 if an opaque surface terminated the ray.
    has_hit: u32,
    // The layers that the column's pixels sampled, and how many of those they continued through.
    read_count: atomic<u32>,
    continued_count: atomic<u32>,
}

@group(0) @binding(0) var<uniform> view_uniforms: ViewUniforms;
@group(0) @binding(1) var<storage> grid_cells: array<u32>;
@group(0) @binding(2) var<storage> grid_tiles: array<GridTile>;
@group(0) @binding(3) var<storage> textures: array<TextureInfo>;
@group(0) @binding(4) var<storage, read_write> columns: array<Column>;
@group(0) @binding(5) var<storage, read_write> layers: array<ColumnHit>;
@group(0) @binding(8) var<storage, read_write> column_counters: array<ColumnCounters>;

// A copy of `view_uniforms`, because older software drivers load a uniform again in every iteration of a loop.
var<private> view: ViewUniforms;

fn get_right_vector() -> vec2f {
    return vec2(-view.forward.y, view.forward.x);
}
