// The raycaster's first kernel: one ray per pixel column, traced through the grid to the first opaque hit.

var<private> column: Column;

fn make_column_hit(cell: vec2i, inward_normal: vec2f, intersection: QuadIntersection, texture_index: u32) -> ColumnHit {
    let footprint = view.footprint * intersection.distance / max(intersection.direction_dot_normal, 1e-6);
    return ColumnHit(cell, inward_normal, intersection.distance, intersection.u, footprint, 1.0, texture_index, 0u, 0u);
}

// A hit with an opaque texture terminates the ray. Any other is appended to `layers`.
fn record_hit(x: u32, hit: ColumnHit) {
    if hit.depth <= 0.0 || column.opaque_hit.texture_index != NO_TEXTURE {
        return;
    }
    if textures[hit.texture_index].has_transparency == 0u {
        column.opaque_hit = hit;
        return;
    }
    if column.layer_count < view.layers_per_column {
        layers[x * view.layers_per_column + column.layer_count] = hit;
    }
    column.first_layer_depth = min(column.first_layer_depth, hit.depth);
    column.layer_count += 1u;
}

fn intersect_cell(x: u32, dda: DdaState) {
    let tile_index = load_tile_index(dda.cell, view.grid_size);
    let flags = grid_tiles[tile_index].flags;
    if (flags & TILE_WALL) != 0u {
        if dda.face != NO_FACE {
            column.opaque_hit = make_column_hit(
                dda.cell,
                get_face_inward_normal(dda.face),
                intersect_wall(dda),
                grid_tiles[tile_index].face_textures[dda.face],
            );
            column.opaque_hit.brightness = select(1.0, SIDE_BRIGHTNESS, (dda.face & 1u) == 1u);
        }
        return;
    }
    var panel: ColumnHit;
    var sprite: ColumnHit;
    if (flags & TILE_PANEL) != 0u {
        let normal = get_panel_inward_normal(flags);
        panel = make_column_hit(
            dda.cell,
            select(-normal, normal, dot(normal, dda.direction) > 0.0),
            intersect_centered_quad(dda, normal, grid_tiles[tile_index].open_fraction),
            grid_tiles[tile_index].face_textures[0],
        );
    }
    if (flags & TILE_SPRITE) != 0u {
        sprite = make_column_hit(
            dda.cell,
            view.forward,
            intersect_centered_quad(dda, view.forward, 0.0),
            grid_tiles[tile_index].sprite_texture,
        );
        sprite.is_emissive = flags & TILE_SPRITE_EMISSIVE;
    }
    // The two quads intersect at the cell's center. If they are coplanar, the depth bias puts the sprite in front.
    if panel.depth < sprite.depth * SPRITE_DEPTH_BIAS {
        record_hit(x, panel);
        record_hit(x, sprite);
    } else {
        record_hit(x, sprite);
        record_hit(x, panel);
    }
}

// Runs after the traversal, because old drivers execute every branch of its loop in every step.
fn light_column_hits(x: u32) {
    column.opaque_light = array(
        compute_hit_light(column.opaque_hit, column.direction, 0u),
        compute_hit_light(column.opaque_hit, column.direction, 1u),
        compute_hit_light(column.opaque_hit, column.direction, 2u),
    );
    let first_layer = x * view.layers_per_column;
    for (var index = first_layer; index < first_layer + min(column.layer_count, view.layers_per_column); index++) {
        layers[index].light = compute_hit_light(layers[index], column.direction, 1u);
    }
}

fn cast_column(x: u32) {
    let direction = view.forward + get_right_vector() * (view.first_sample.x + f32(x) * view.pixel_size);
    column.direction = direction;
    column.opaque_hit.texture_index = NO_TEXTURE;
    column.first_layer_depth = MAX_DISTANCE;
    let extinction_per_depth = view.fog_density * length(direction);
    var dda = start_dda(vec2i(), view.eye, direction, vec2(0.0, MAX_DISTANCE), view.grid_size);
    // A single loop: no ray in a grid within the size limits crosses enough cells to reach old drivers' iteration limit.
    while is_in_grid(dda.cell, view.grid_size) {
        column.step_count += 1u;
        intersect_cell(x, dda);
        let is_fog_opaque = step_dda(&dda) * extinction_per_depth > -log2(MIN_TRANSMITTANCE);
        if column.opaque_hit.texture_index != NO_TEXTURE || is_fog_opaque {
            break;
        }
    }
    if IS_LIT {
        light_column_hits(x);
    }
    columns[x] = column;
    // If the count exceeds the capacity of `layers`, the host grows that buffer and renders the frame again.
    if column.layer_count > MIN_LAYERS_PER_COLUMN {
        atomicMax(&status.max_layer_count, column.layer_count);
    }
    if TOTALS_ENABLED {
        column_counters[x].step_count = column.step_count;
        column_counters[x].has_hit = u32(column.opaque_hit.texture_index != NO_TEXTURE);
    }
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn cast_columns(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    load_uniforms();
    if id.x < view.column_count {
        cast_column(id.x);
    }
    report_finished(lane);
}
