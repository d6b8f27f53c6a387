// Traversal of the two-level BVH (TLAS and BLAS). `any_hit.wgsl` processes each hit.

// Hits at this distance or beyond are ignored. A negative value terminates traversal.
var<private> t_max: f32;

// One group of inner nodes per level above the current node, and the sibling leaves of the current instance.
var<private> traversal_stack: array<NodeGroup, TRAVERSAL_STACK_SIZE>;
// The same stack for each lane, on hardware adapters. There a long private array evicts the scene from the cache.
var<workgroup> workgroup_stack: array<array<NodeGroup, WORKGROUP_WIDTH * WORKGROUP_HEIGHT>, TRAVERSAL_STACK_SIZE>;
var<private> lane_index: u32;

// Pushes `group` unless it is empty, and returns the new depth, which exceeds the stack's size on overflow.
fn push_stack_entry(depth: u32, group: NodeGroup) -> u32 {
    if is_empty(group) {
        return depth;
    }
    if USE_WORKGROUP_STACK {
        workgroup_stack[min(depth, TRAVERSAL_STACK_SIZE - 1u)][lane_index] = group;
    } else {
        traversal_stack[min(depth, TRAVERSAL_STACK_SIZE - 1u)] = group;
    }
    return depth + 1u;
}

fn load_stack_entry(depth: u32) -> NodeGroup {
    if USE_WORKGROUP_STACK {
        return workgroup_stack[depth][lane_index];
    }
    return traversal_stack[depth];
}

// Marks a stack entry as a group of TLAS leaves.
const TLAS_LEAVES_FLAG = 1u << 16u;

fn make_root_group(root: u32) -> NodeGroup {
    return NodeGroup(root, 1u);
}

fn traverse_bvh(world_ray: Ray, ray_type: u32) {
    var ray = world_ray;
    // An occlusion ray accepts any occluder, and ordering the boxes costs more than it saves.
    let is_ordered = ray_type == RAY_CLOSEST_HIT || RESTART_TRAVERSAL;
    var traversal_ray = make_traversal_ray(ray, is_ordered);
    var instance = select(0u, NONE, HAS_INSTANCES);
    var inner_nodes = make_root_group(scene.root_node);
    var leaves = NodeGroup();
    // A continued ray skips the boxes that end before `t_start`.
    var t_start = 0.0;
    if HAS_BLENDING && !RESTART_TRAVERSAL && ray_type == RAY_CLOSEST_HIT {
        t_start = max(min_hit_key.t - 2.0 * compute_hit_tolerance(world_ray, min_hit_key.t), 0.0);
    }
    var depth = 0u;
    // The stack depth at which the current instance was entered.
    var instance_depth = 0u;
    // Excludes the intersections already found with the current primitive.
    var t_min = 0.0;
    loop {
        record_lockstep_step(is_empty(leaves));
        if is_empty(leaves) {
            let node_index = pop_nearest_child(&inner_nodes, traversal_ray.octant);
            let node = load_node(node_index);
            record_node_visit(node_index, instance);
            depth = push_stack_entry(depth, inner_nodes);
            count_node_visit(resolve_counter_slot(instance, node.counter_slot));
            let children = intersect_node(node, traversal_ray, t_start, t_max);
            inner_nodes = children.inner_nodes;
            leaves = children.leaves;
        }
        if !is_empty(leaves) {
            let leaves_before_pop = leaves;
            let leaf = pop_nearest_child(&leaves, traversal_ray.octant);
            if HAS_INSTANCES && instance == NONE {
                depth = push_stack_entry(depth, inner_nodes);
                depth = push_stack_entry(depth, NodeGroup(leaves.base_index, leaves.masks | TLAS_LEAVES_FLAG));
                instance_depth = depth;
                let record = load_instance(leaf);
                instance = record.scene_index;
                ray = transform_ray(world_ray, record.object_from_world);
                traversal_ray = make_traversal_ray(ray, is_ordered);
                let is_primitive = record.subtree >= TLAS_LEAF_IS_PRIMITIVE;
                inner_nodes = NodeGroup(record.subtree, u32(!is_primitive));
                leaves = NodeGroup(record.subtree - TLAS_LEAF_IS_PRIMITIVE, u32(is_primitive));
            } else {
                t_min = test_leaf(leaf, instance, ray, world_ray, t_min, ray_type);
                if (HAS_MULTI_HIT_SHAPES || HAS_TRIANGLE_PAIRS) && t_min > 0.0 {
                    leaves = leaves_before_pop;
                }
            }
        }
        let is_node_finished = is_empty(leaves) & is_empty(inner_nodes);
        if (t_max < 0.0) | (is_node_finished & (depth == 0u)) | (TRAVERSAL_STACK_CAN_OVERFLOW && depth > TRAVERSAL_STACK_SIZE) {
            break;
        }
        if is_node_finished {
            if HAS_INSTANCES && depth == instance_depth {
                instance = NONE;
                instance_depth = 0u;
                traversal_ray = make_traversal_ray(world_ray, is_ordered);
            }
            depth--;
            inner_nodes = load_stack_entry(depth);
            if HAS_INSTANCES && (inner_nodes.masks & TLAS_LEAVES_FLAG) != 0u {
                leaves = inner_nodes;
                inner_nodes = NodeGroup();
            }
        }
    }
    if TRAVERSAL_STACK_CAN_OVERFLOW && depth > TRAVERSAL_STACK_SIZE {
        report_overflow(OVERFLOW_TRAVERSAL_STACK);
    }
    record_lockstep_traversal();
}
