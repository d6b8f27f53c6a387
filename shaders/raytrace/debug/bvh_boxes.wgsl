// The BVH view: the edges of the child boxes in the nodes that `traversal.wgsl` reads.

const BVH_SURFACE_COLOR = vec3f(0.6);
// In pixels. Without a selected level, the upper levels have wider lines.
const BOX_LINE_WIDTH = 1.25;
const TOP_BOX_LINE_WIDTH = 2.0;
// Without a selected level, a box below level 2 fades in between these sizes, as fractions of the image's height.
const BOX_FADE_RANGE = vec2f(0.18, 0.45);
// A node that is larger contains an infinite plane, and its quantized boxes mean nothing.
const MAX_DRAWN_NODE_SIZE = 1e7;

// A primary ray whose parameter is the depth along the view axis. It is linear in the pixel coordinates.
struct DifferentialRay {
    ray: Ray,
    origin_steps: mat2x3f,
    direction_steps: mat2x3f,
}

// A node whose children are being drawn.
struct BoxStackEntry {
    node: u32,
    // The record of the TLAS leaf that contains the node, or NONE.
    instance: u32,
    // The level of the children.
    level: u32,
    remaining_slots: u32,
}

fn generate_differential_ray(pixel: vec2u) -> DifferentialRay {
    let position = vec3f(vec2f(vec2i(pixel)) + dispatch.sample_offset, 1.0);
    return DifferentialRay(
        Ray(dispatch.ray_origin * position, dispatch.ray_direction * position),
        mat2x3f(dispatch.ray_origin[0], dispatch.ray_origin[1]),
        mat2x3f(dispatch.ray_direction[0], dispatch.ray_direction[1]),
    );
}

fn transform_differential_ray(world: DifferentialRay, instance: u32) -> DifferentialRay {
    if !HAS_INSTANCES || instance == NONE {
        return world;
    }
    let rows = load_instance(instance).object_from_world;
    let matrix = transpose(get_row_vectors(rows));
    return DifferentialRay(transform_ray(world.ray, rows), matrix * world.origin_steps, matrix * world.direction_steps);
}

// The extent of a pixel along each axis at `depth`.
fn compute_pixel_extent(view: DifferentialRay, depth: f32) -> vec3f {
    let offsets = view.origin_steps + view.direction_steps * depth;
    return sqrt(offsets[0] * offsets[0] + offsets[1] * offsets[1]);
}

fn get_quantization_step(node: CwbvhNode) -> vec3f {
    return bitcast<vec3f>(((vec3u(node.exponents_and_inner_mask) >> vec3u(0u, 8u, 16u)) & vec3u(255u)) << vec3u(23u));
}

// Returns the minimum and the maximum corner.
fn decode_child_box(node: CwbvhNode, slot: u32) -> mat2x3f {
    let is_upper = slot >= 4u;
    let x = select(node.planes_x.xz, node.planes_x.yw, is_upper);
    let y = select(node.planes_y.xz, node.planes_y.yw, is_upper);
    let z = select(node.planes_z.xz, node.planes_z.yw, is_upper);
    let shift = vec3u(8u * (slot & 3u));
    let step = get_quantization_step(node);
    return mat2x3f(
        node.origin + step * vec3f((vec3u(x.x, y.x, z.x) >> shift) & vec3u(255u)),
        node.origin + step * vec3f((vec3u(x.y, y.y, z.y) >> shift) & vec3u(255u)),
    );
}

// Permutes the axes, so that y becomes x.
fn rotate_axes(vectors: mat2x3f) -> mat2x3f {
    return mat2x3f(vectors[0].yzx, vectors[1].yzx);
}

// The distances in pixels to the four edges of `corners` that are parallel to z; FAR where an edge is not visible.
fn measure_edge_distances(corners: mat2x3f, view: DifferentialRay, max_depth: f32) -> vec4f {
    let direction = view.ray.direction;
    let x = vec4f(corners[0].xx, corners[1].xx) - view.ray.origin.x;
    let y = vec2f(corners[0].y, corners[1].y).xyxy - view.ray.origin.y;
    // `direction.x * y - direction.y * x` is zero on an edge, and these are its derivatives in the image.
    let origins = view.origin_steps;
    let directions = view.direction_steps;
    let column_slopes = directions[0].x * y - directions[0].y * x + (direction.y * origins[0].x - direction.x * origins[0].y);
    let row_slopes = directions[1].x * y - directions[1].y * x + (direction.y * origins[1].x - direction.x * origins[1].y);
    let slopes = max(sqrt(column_slopes * column_slopes + row_slopes * row_slopes), vec4f(1e-20));
    let depths = (x * direction.x + y * direction.y) / max(dot(direction.xy, direction.xy), 1e-20);
    let z = view.ray.origin.z + direction.z * depths;
    let is_visible = (z >= vec4f(corners[0].z)) & (z <= vec4f(corners[1].z))
        & (depths > vec4f(dispatch.near_plane)) & (depths < vec4f(max_depth));
    return select(vec4f(FAR), abs(direction.x * y - direction.y * x) / slopes, is_visible);
}

fn compute_box_coverage(box_corners: mat2x3f, box_view: DifferentialRay, max_depth: f32, line_width: f32) -> f32 {
    var corners = box_corners;
    var view = box_view;
    var distances = vec4f(FAR);
    for (var axis = 0u; axis < 3u; axis++) {
        distances = min(distances, measure_edge_distances(corners, view, max_depth));
        corners = rotate_axes(corners);
        view = DifferentialRay(Ray(view.ray.origin.yzx, view.ray.direction.yzx), rotate_axes(view.origin_steps), rotate_axes(view.direction_steps));
    }
    let coverages = compute_line_coverages(distances, line_width);
    return max(max_component(coverages.xyz), coverages.w);
}

// Without a selected level, boxes that are small in the image are omitted with their subtrees.
fn compute_box_opacity(corners: mat2x3f, view: DifferentialRay, level: u32) -> f32 {
    let axis = normalize(cross(view.origin_steps[0] + view.direction_steps[0], view.origin_steps[1] + view.direction_steps[1]));
    let depth = dot((corners[0] + corners[1]) / 2.0 - view.ray.origin, axis) / dot(view.ray.direction, axis);
    let pixel_size = max(length(compute_pixel_extent(view, abs(depth))) * sqrt(0.5), 1e-20);
    let size = distance(corners[0], corners[1]) / pixel_size / f32(dispatch.image_size.y);
    return select(smoothstep(BOX_FADE_RANGE.x, BOX_FADE_RANGE.y, size), 1.0, (debug.bvh_level != 0u) | (level <= 2u));
}

// The children whose boxes come within a line's width of the ray.
fn find_nearby_children(node: CwbvhNode, view: DifferentialRay, max_depth: f32) -> NodeIntersection {
    let reach = distance(node.origin, view.ray.origin) + 255.0 * length(get_quantization_step(node));
    box_margin = compute_pixel_extent(view, min(max_depth, reach / length(view.ray.direction))) * (0.5 * TOP_BOX_LINE_WIDTH + 0.5);
    return intersect_node(node, make_traversal_ray(view.ray, false), 0.0, max_depth);
}

// The entry of the children of the child in `slot`. Its `node` is NONE if that child is a primitive.
fn descend_to_child(parent: BoxStackEntry, children: NodeIntersection, slot: u32) -> BoxStackEntry {
    let is_inner = ((children.inner_nodes.masks >> slot) & 1u) != 0u;
    var group = children.leaves;
    if is_inner {
        group = children.inner_nodes;
    }
    group.masks = (group.masks & ~255u) | (1u << slot);
    let index = pop_nearest_child(&group, 0u);
    var child = BoxStackEntry(select(NONE, index, is_inner), parent.instance, parent.level + 1u, 255u);
    if HAS_INSTANCES && !is_inner & (parent.instance == NONE) {
        let subtree = load_instance(index).subtree;
        child.node = select(subtree, NONE, subtree >= TLAS_LEAF_IS_PRIMITIVE);
        child.instance = index;
    }
    return child;
}

// Returns the color and the coverage of the edges in front of `surface_depth`.
fn draw_bvh_boxes(pixel: vec2u, surface_depth: f32) -> vec4f {
    let world_view = generate_differential_ray(pixel);
    // An edge that lies in the surface stays visible.
    let max_depth = min(surface_depth + 3.0 * length(compute_pixel_offsets(min(surface_depth, 1e15))[0]), dispatch.near_plane + dispatch.depth_range);
    var stack: array<BoxStackEntry, BOX_STACK_SIZE>;
    stack[0] = BoxStackEntry(scene.root_node, NONE, 1u, 255u);
    var entry_count = 1u;
    var color_sum = vec4f();
    var max_coverage = 0.0;
    while entry_count > 0u {
        entry_count--;
        var entry = stack[entry_count];
        let node = load_node(entry.node);
        let view = transform_differential_ray(world_view, entry.instance);
        let children = find_nearby_children(node, view, max_depth);
        entry.remaining_slots &= children.inner_nodes.masks | children.leaves.masks;
        if entry.remaining_slots != 0u {
            let slot = firstLeadingBit(entry.remaining_slots);
            entry.remaining_slots ^= 1u << slot;
            stack[entry_count] = entry;
            entry_count += u32(entry.remaining_slots != 0u);

            let corners = decode_child_box(node, slot);
            let opacity = compute_box_opacity(corners, view, entry.level);
            let is_bounded = 255.0 * max_component(get_quantization_step(node)) < MAX_DRAWN_NODE_SIZE;
            if is_bounded & ((debug.bvh_level == 0u) | (debug.bvh_level == entry.level)) {
                let line_width = select(BOX_LINE_WIDTH, TOP_BOX_LINE_WIDTH, (debug.bvh_level == 0u) & (entry.level == 1u));
                let coverage = opacity * compute_box_coverage(corners, view, max_depth, line_width);
                // Where the edges of several levels coincide, the upper level's color prevails.
                let weight = coverage * exp2(-3.0 * f32(min(entry.level, 16u)));
                color_sum += weight * debug.level_colors[(entry.level - 1u) % BVH_LEVEL_COLOR_COUNT];
                max_coverage = max(max_coverage, coverage);
            }
            let child = descend_to_child(entry, children, slot);
            stack[entry_count] = child;
            entry_count += u32((child.node != NONE) & (entry.level != debug.bvh_level) & ((opacity > 0.0) | !is_bounded));
        }
    }
    return vec4f(color_sum.rgb / max(color_sum.a, 1e-30), max_coverage);
}
