// A maze as one shape that replaces the BVH: `scene::GridShape`, traversed by `common/grid_traversal.wgsl`.
// Hits are found in distance order, so a ray is continued by resuming traversal at the last hit's distance.

struct GridHit {
    t: f32,
    material: u32,
    // The view direction in grid space from which the surface is seen head-on; zero for a horizontal surface.
    inward_normal: vec2f,
    uv: vec2f,
    is_sprite: bool,
}

// The last hit that `trace_closest_in_grid` found, and its cell.
var<private> grid_hit: GridHit;
var<private> grid_hit_cell: vec2i;

fn to_grid_space(vector: vec3f) -> vec2f {
    return vec2(vector.x, -vector.y);
}

fn get_grid_material(texture_index: u32, material_kind: u32) -> u32 {
    return GLASS_MATERIAL + 1u + MATERIAL_KIND_COUNT * texture_index + material_kind;
}

fn get_grid_counter_slot(material: u32) -> u32 {
    return 1u + material;
}

// The range of distances over which `ray` is in the slab between the floor plane and the ceiling plane.
fn intersect_grid_slab(ray: Ray) -> vec2f {
    let t_planes = (vec2(0.0, 1.0) - ray.origin.z) / select(ray.direction.z, 1e-20, abs(ray.direction.z) < 1e-20);
    return vec2(min(t_planes.x, t_planes.y), max(t_planes.x, t_planes.y));
}

// The fog's transmittance along `ray` between `t_near` and `t_far`.
fn compute_fog_transmittance(ray: Ray, t_near: f32, t_far: f32) -> f32 {
    let t_slab = intersect_grid_slab(ray);
    return exp2(-scene.grid.fog_density * max(min(t_far, t_slab.y) - max(t_near, t_slab.x), 0.0));
}

fn make_vertical_hit(ray: Ray, intersection: QuadIntersection, inward_normal: vec2f, material: u32) -> GridHit {
    let uv = vec2(intersection.u, 1.0 - evaluate_ray(ray, intersection.distance).z);
    return GridHit(intersection.distance, material, inward_normal, uv, false);
}

fn make_horizontal_hit(dda: DdaState, t: f32, texture_index: u32) -> GridHit {
    let uv = dda.direction * t - compute_corner_offset(dda);
    return GridHit(t, get_grid_material(texture_index, MATERIAL_KIND_OPAQUE), vec2f(), uv, false);
}

// The hit on a wall's side, or on its top if the ray enters the slab within the wall's cell.
fn find_wall_hit(ray: Ray, dda: DdaState, tile_index: u32, flags: u32, t_slab: vec2f) -> GridHit {
    let side = intersect_wall(dda);
    let is_top = t_slab.x > select(side.distance, 0.0, dda.face == NO_FACE);
    let texture_index = grid_tiles[tile_index].face_textures[select(dda.face & 3u, 0u, is_top)];
    if is_top {
        return make_horizontal_hit(dda, t_slab.x, texture_index);
    }
    var hit = make_vertical_hit(
        ray,
        side,
        get_face_inward_normal(dda.face),
        get_grid_material(texture_index, MATERIAL_KIND_OPAQUE),
    );
    let is_mirror = ((flags & TILE_REFLECTIVE) != 0u) & all(abs(hit.uv - 0.5) < vec2(0.5 - MIRROR_FRAME_WIDTH));
    hit.material = select(hit.material, MIRROR_MATERIAL, is_mirror);
    hit.t = select(hit.t, -1.0, dda.face == NO_FACE);
    return hit;
}

fn update_closest_hit(closest: ptr<function, GridHit>, hit: GridHit, t_min: f32) {
    if (hit.t > t_min) & (hit.t < (*closest).t) {
        *closest = hit;
    }
}

// The closest hit beyond `t_min` in the current cell, among the surfaces in `flags`. Its `t` is FAR for a miss.
fn intersect_cell(
    ray: Ray,
    dda: DdaState,
    tile_index: u32,
    flags: u32,
    heading: vec2f,
    t_min: f32,
    is_occlusion: bool,
) -> GridHit {
    let t_slab = intersect_grid_slab(ray);
    var closest = GridHit(FAR, 0u, vec2f(), vec2f(), false);
    if (flags & TILE_WALL) != 0u {
        // A wall stops the ray even at distance 0, or just before the `t_min` at which traversal resumed.
        update_closest_hit(&closest, find_wall_hit(ray, dda, tile_index, flags, t_slab), -0.5);
    }
    if (flags & TILE_PANEL) != 0u {
        let inward_normal = get_panel_inward_normal(flags);
        let material = get_grid_material(grid_tiles[tile_index].face_textures[0], MATERIAL_KIND_CUTOUT);
        var panel = make_vertical_hit(
            ray,
            intersect_centered_quad(dda, inward_normal, grid_tiles[tile_index].open_fraction),
            inward_normal,
            material,
        );
        if !is_occlusion && ((flags & TILE_REFLECTIVE) != 0u) & (panel.t * GLASS_DEPTH_BIAS > t_min) {
            panel.t *= GLASS_DEPTH_BIAS;
            panel.material = GLASS_MATERIAL;
        }
        update_closest_hit(&closest, panel, t_min);
    }
    if (flags & TILE_SPRITE) != 0u {
        let material = get_grid_material(
            grid_tiles[tile_index].sprite_texture,
            select(MATERIAL_KIND_CUTOUT, MATERIAL_KIND_EMISSIVE, (flags & TILE_SPRITE_EMISSIVE) != 0u),
        );
        var sprite = make_vertical_hit(ray, intersect_centered_quad(dda, heading, 0.0), heading, material);
        sprite.t *= SPRITE_DEPTH_BIAS;
        sprite.is_sprite = true;
        update_closest_hit(&closest, sprite, t_min);
    }
    if (closest.t > t_slab.y) & (compute_exit_distance(dda) >= t_slab.y) {
        let is_upward = ray.direction.z >= 0.0;
        let texture_index = select(
            grid_tiles[tile_index].floor_texture,
            grid_tiles[tile_index].ceiling_texture,
            is_upward,
        );
        let has_surface = (texture_index != NO_TEXTURE) & (!is_upward | (scene.grid.has_ceilings != 0u));
        closest = make_horizontal_hit(dda, t_slab.y, texture_index);
        closest.t = select(FAR, closest.t, has_surface);
    }
    return closest;
}

fn compute_grid_geometry(hit: GridHit, ray: Ray) -> SurfaceGeometry {
    let is_horizontal = all(hit.inward_normal == vec2f());
    let normal = select(vec3(hit.inward_normal.x, -hit.inward_normal.y, 0.0), vec3(0.0, 0.0, 1.0), is_horizontal);
    let u_gradient = select(vec3(normal.y, -normal.x, 0.0), vec3(1.0, 0.0, 0.0), is_horizontal);
    let v_gradient = select(vec3(0.0, 0.0, -1.0), vec3(0.0, -1.0, 0.0), is_horizontal);
    return make_surface_geometry(
        faceForward(normal, ray.direction, normal),
        hit.uv,
        mat2x3f(u_gradient, v_gradient),
        1.0,
    );
}

struct CellTile {
    index: u32,
    flags: u32,
}

// An occlusion ray skips emissive sprites. It and a path's ray also skip the sprite that they start on, which as a
// billboard would face them.
fn load_cell_tile(dda: DdaState, is_new_cell: bool, is_occlusion: bool) -> CellTile {
    if is_new_cell {
        count_work(GRID_STEPS, 0u);
    }
    let tile_index = load_tile_index(dda.cell, scene.grid.size);
    let flags = grid_tiles[tile_index].flags;
    let skips_sprite = ((IS_PATH_TRACED || is_occlusion) & grid_hit.is_sprite & all(dda.cell == grid_hit_cell))
        | (is_occlusion & ((flags & TILE_SPRITE_EMISSIVE) != 0u));
    return CellTile(tile_index, select(flags, flags & ~TILE_SPRITE, skips_sprite));
}

// Traverses from `t_start` to `t_limit`. A closest-hit ray stops at the first hit with nonzero coverage and returns
// that coverage. An occlusion ray returns 1 minus the transmittance.
fn traverse_grid(ray: Ray, t_start: f32, t_limit: f32, heading: vec2f, is_occlusion: bool) -> f32 {
    let t_slab = intersect_grid_slab(ray);
    let t_end = min(t_limit, t_slab.y);
    var t_min = max(t_start, t_slab.x);
    var dda = start_dda(
        scene.grid.origin_cell,
        to_grid_space(ray.origin),
        to_grid_space(ray.direction),
        vec2(t_min, t_end),
        scene.grid.size,
    );
    var transmittance = 1.0;
    // A cell is counted once, regardless of how many surfaces it contains.
    var is_new_cell = true;
    while is_in_grid(dda.cell, scene.grid.size) {
        // Most cells are empty, and old drivers execute every branch of a loop body, so a separate loop skips them.
        // `tile` is a loop-carried variable, because old GL drivers lose values loaded in the last iteration.
        var tile = load_cell_tile(dda, is_new_cell, is_occlusion);
        loop {
            var next = dda;
            let is_last_cell = (step_dda(&next) >= t_end) | !is_in_grid(next.cell, scene.grid.size);
            if ((tile.flags & (TILE_WALL | TILE_PANEL | TILE_SPRITE)) != 0u) | is_last_cell {
                break;
            }
            dda = next;
            tile = load_cell_tile(dda, true, is_occlusion);
        }
        let hit = intersect_cell(ray, dda, tile.index, tile.flags, heading, t_min, is_occlusion);
        is_new_cell = hit.t > t_end;
        if is_new_cell {
            if step_dda(&dda) >= t_end {
                break;
            }
            continue;
        }
        let coverage = compute_material_coverage(
            hit.material,
            compute_grid_geometry(hit, ray),
            get_grid_counter_slot(hit.material),
        );
        transmittance *= 1.0 - coverage;
        if is_occlusion {
            record_grid_occluder(hit);
        } else if coverage > 0.0 {
            grid_hit = hit;
            grid_hit_cell = dda.cell;
            return coverage;
        }
        if transmittance == 0.0 {
            break;
        }
        count_work(CONTINUATIONS, get_grid_counter_slot(hit.material));
        t_min = hit.t;
    }
    return 1.0 - transmittance;
}

fn record_grid_occluder(hit: GridHit) {
    if PROBE_ENABLED {
        occluder_t = hit.t;
        occluder_id = vec2u(NONE, hit.material);
    }
}

fn compute_ray_heading(ray: Ray) -> vec2f {
    return normalize_or(vec3(to_grid_space(ray.direction), 0.0), vec3(1.0, 0.0, 0.0)).xy;
}

// Returns the transmittance. The ray is shortened because a light in a panel's cell lies on the panel,
// which must not occlude it.
fn trace_occlusion_in_grid(ray: Ray, light_distance: f32) -> f32 {
    let coverage = traverse_grid(ray, 0.0, 0.999 * light_distance, compute_ray_heading(ray), true);
    record_lockstep_traversal();
    return 1.0 - coverage;
}

// Like `trace_closest`, for one hit. Attenuates `path` by the fog up to the hit, and returns the fog's radiance.
fn trace_closest_in_grid(path: ptr<function, PathState>) -> vec3f {
    let ray = (*path).ray;
    let t_min = max((*path).min_key.t, 0.0);
    let coverage = traverse_grid(
        ray,
        t_min,
        FAR,
        select(compute_ray_heading(ray), scene.grid.heading, (*path).depth == 1u),
        false,
    );
    record_lockstep_traversal();
    hits[0] = Hit(HitKey(grid_hit.t, 0u, NONE), 0u, true, coverage);
    hit_count = u32(coverage > 0.0);
    let transmittance = compute_fog_transmittance(ray, t_min, select(FAR, grid_hit.t, coverage > 0.0));
    let fog_radiance = (*path).throughput * (1.0 - transmittance) * scene.grid.fog_color;
    (*path).throughput *= transmittance;
    return fog_radiance;
}

// One bit for each of the first 32 lights, set if the light may illuminate `grid_hit`.
fn load_light_mask() -> u32 {
    let size = i32(LIGHT_GRID_SIZE);
    let cell = clamp(grid_hit_cell - scene.grid.origin_cell + size / 2, vec2(0), vec2(size - 1));
    let index = cell.y * size + cell.x;
    return light_masks[index >> 2u][index & 3];
}

// The first light at or after `light_index` that `mask` does not cull.
fn find_next_light(mask: u32, light_index: u32) -> u32 {
    if HAS_SECTORS {
        return find_next_listed_light(light_index);
    }
    return select(
        light_index,
        min(light_index + countTrailingZeros(mask >> (light_index & 31u)), 32u),
        HAS_GRID && light_index < 32u,
    );
}
