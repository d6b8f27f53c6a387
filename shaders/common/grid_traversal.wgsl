// DDA traversal of a maze's grid (Amanatides and Woo, 1987), shared by the raycaster and the ray tracer.
// The including kernel declares `grid_cells` and `grid_tiles`, which `gpu/grid.rs` fills.

const NO_FACE = 4u;

struct GridTile {
    flags: u32,
    floor_texture: u32,
    ceiling_texture: u32,
    sprite_texture: u32,
    // For a wall's north, east, south and west faces. A panel uses element 0.
    face_textures: array<u32, 4>,
    // The fraction of its width by which a sliding panel is open.
    open_fraction: f32,
}

// A 2D ray in the grid's plane and its current cell. Distances are in multiples of `direction`.
struct DdaState {
    // `origin` is relative to the corner of this cell.
    origin_cell: vec2i,
    origin: vec2f,
    direction: vec2f,
    inverse_direction: vec2f,
    cell: vec2i,
    // The face through which the ray entered `cell`, or `NO_FACE` if `cell` contains the origin.
    face: u32,
}

// The intersection of a ray with a vertical quad: a wall face, a panel or a sprite.
struct QuadIntersection {
    distance: f32,
    // From 0 at the quad's left edge to 1 at its right edge.
    u: f32,
    // The absolute value, which is small at a grazing angle.
    direction_dot_normal: f32,
}

fn is_in_grid(cell: vec2i, size: vec2u) -> bool {
    return all(bitcast<vec2u>(cell) < size);
}

// Each word packs two cells, and each row starts at a word boundary.
fn load_tile_index(cell: vec2i, size: vec2u) -> u32 {
    let position = bitcast<vec2u>(cell);
    let pair = grid_cells[position.y * ((size.x + 1u) >> 1u) + (position.x >> 1u)];
    return (pair >> ((position.x & 1u) * 16u)) & 0xffffu;
}

fn select_entry_face(is_positive: vec2<bool>, is_x_step: bool) -> u32 {
    return select(select(2u, 0u, is_positive.y), select(1u, 3u, is_positive.x), is_x_step);
}

// The vector from the ray's origin to the top left corner of the current cell.
fn compute_corner_offset(dda: DdaState) -> vec2f {
    return vec2f(dda.cell - dda.origin_cell) - dda.origin;
}

// The distances to the current cell's two exit planes if `is_exit`, else to its two entry planes.
fn intersect_cell_planes(dda: DdaState, is_exit: bool) -> vec2f {
    let planes = dda.cell - dda.origin_cell + vec2i((dda.inverse_direction > vec2(0.0)) == vec2(is_exit));
    return (vec2f(planes) - dda.origin) * dda.inverse_direction;
}

fn compute_exit_distance(dda: DdaState) -> f32 {
    let t_planes = intersect_cell_planes(dda, true);
    return min(t_planes.x, t_planes.y);
}

// Starts in the first cell that the ray overlaps within `t_range`, or outside the grid if there is none.
fn start_dda(origin_cell: vec2i, origin: vec2f, direction: vec2f, t_range: vec2f, size: vec2u) -> DdaState {
    let inverse_direction = 1.0 / select(direction, vec2(1e-20), abs(direction) < vec2(1e-20));
    let is_positive = inverse_direction > vec2(0.0);
    let grid_min = vec2f(-origin_cell);
    let grid_max = grid_min + vec2f(size);
    let t_near = (select(grid_max, grid_min, is_positive) - origin) * inverse_direction;
    let t_far = (select(grid_min, grid_max, is_positive) - origin) * inverse_direction;
    let t_entry = max(t_range.x, max(t_near.x, t_near.y));
    let first_cell = origin_cell + vec2i(clamp(floor(origin + direction * t_entry), grid_min, grid_max - 1.0));
    let cell = select(vec2(-1), first_cell, t_entry < min(t_range.y, min(t_far.x, t_far.y)));
    var dda = DdaState(origin_cell, origin, direction, inverse_direction, cell, NO_FACE);
    let t_planes = intersect_cell_planes(dda, false);
    dda.face = select(
        NO_FACE,
        select_entry_face(is_positive, t_planes.x > t_planes.y),
        max(t_planes.x, t_planes.y) > 0.0,
    );
    return dda;
}

// Advances to the next cell and returns its entry distance. It steps along one axis at a time, so a ray
// exactly through the shared corner of two walls still hits one of them.
fn step_dda(dda: ptr<function, DdaState>) -> f32 {
    let is_positive = (*dda).inverse_direction > vec2(0.0);
    let t_planes = intersect_cell_planes(*dda, true);
    let is_x_step = t_planes.x <= t_planes.y;
    (*dda).cell += (2 * vec2i(is_positive) - 1) * vec2i(vec2(is_x_step, !is_x_step));
    (*dda).face = select_entry_face(is_positive, is_x_step);
    return min(t_planes.x, t_planes.y);
}

// Intersects the vertical plane at `offset` along `inward_normal` from the cell's center.
// `inward_normal` is the view direction from which the quad is seen head-on.
fn intersect_quad_plane(dda: DdaState, inward_normal: vec2f, offset: f32) -> QuadIntersection {
    let to_center = compute_corner_offset(dda) + 0.5;
    let direction_dot_normal = dot(dda.direction, inward_normal);
    let t = (dot(to_center, inward_normal) + offset) / select(direction_dot_normal, 1e-20, direction_dot_normal == 0.0);
    let u = dot(dda.direction * t - to_center, vec2(-inward_normal.y, inward_normal.x)) + 0.5;
    return QuadIntersection(t, u, abs(direction_dot_normal));
}

fn get_face_inward_normal(face: u32) -> vec2f {
    return vec2(f32(face == 3u) - f32(face == 1u), f32(face == 0u) - f32(face == 2u));
}

fn get_panel_inward_normal(flags: u32) -> vec2f {
    return select(vec2(1.0, 0.0), vec2(0.0, -1.0), (flags & TILE_PANEL_ALONG_X) != 0u);
}

fn intersect_wall(dda: DdaState) -> QuadIntersection {
    return intersect_quad_plane(dda, get_face_inward_normal(dda.face), -0.5);
}

// Intersects a quad through the cell's center, shifted sideways by `open_fraction`. A miss has a negative distance.
fn intersect_centered_quad(dda: DdaState, inward_normal: vec2f, open_fraction: f32) -> QuadIntersection {
    let plane = intersect_quad_plane(dda, inward_normal, 0.0);
    let is_inside = plane.u >= open_fraction && plane.u < 1.0;
    return QuadIntersection(
        select(-1.0, plane.distance, is_inside),
        plane.u - open_fraction,
        plane.direction_dot_normal,
    );
}

// The background color outside the maze. The ground is the horizon color, darkened.
fn compute_sky_color(horizon_color: vec3f, zenith_color: vec3f, sin_elevation: f32) -> vec3f {
    return select(
        horizon_color * 0.35,
        horizon_color + (zenith_color - horizon_color) * sqrt(abs(sin_elevation)),
        sin_elevation > 0.0,
    );
}
