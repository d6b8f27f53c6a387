// Path regeneration (Novak, Havran and Dachsbacher, 2010). Paths differ in length, so lanes that run in lockstep
// would mostly wait for the longest. Instead a lane whose path has ended takes the workgroup's next pixel. That
// pays on a software driver, which runs a workgroup's lanes eight at a time, so that the first eight take all pixels.

var<workgroup> next_pixel_rank: atomic<u32>;

// Resets every private variable that a sample accumulates or reads before writing.
fn reset_sample_state() {
    last_scattering = ScatteringEvent();
    bounce_count = 0u;
    unlit_sample = vec4f();
    background_sample = BackgroundSample();
    grid_hit.is_sprite = false;
    reset_guides();
    reset_counters();
}

// The driver's loop iteration cap may end the loop at any time. A lane then finishes its sample as invalid, and
// since each lane takes at least one pixel, none is left out.
fn render_workgroup_paths(group: vec2u, lane: u32) {
    if lane == 0u {
        atomicStore(&next_pixel_rank, 0u);
    }
    workgroupBarrier();
    var sample = PixelSample();
    var tree = RayTree();
    var is_tracing = false;
    var rank = 0u;
    while rank < WORKGROUP_WIDTH * WORKGROUP_HEIGHT {
        if !is_tracing {
            rank = atomicAdd(&next_pixel_rank, 1u);
            let tile_pixel = locate_workgroup_pixel(group, rank);
            if rank < WORKGROUP_WIDTH * WORKGROUP_HEIGHT && is_rendered(tile_pixel, rank) {
                sample = begin_sample(tile_pixel);
                is_tracing = sample.is_traced;
                reset_sample_state();
                tree = begin_ray_tree(generate_camera_ray(sample.pixel, sample.seed), sample.seed, CAMERA_PROVENANCE);
            }
        }
        if is_tracing {
            is_tracing = advance_ray_tree(&tree);
            if !is_tracing {
                finish_sample(sample, tree.radiance, group.y % STRIPE_COUNT);
            }
        }
    }
    if is_tracing {
        write_lane_counts();
        abandon_sample(sample);
    }
}
