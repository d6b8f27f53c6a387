// One step of BVH traversal: intersects a ray with the eight child boxes of a node.

// The children of one node, all inner nodes or all leaves, that a ray has yet to visit.
struct NodeGroup {
    // The index of the node's first child of that type.
    base_index: u32,
    // Byte 0: one bit per child to visit, with the nearest highest. Byte 1: all children of that type, by slot.
    masks: u32,
}

struct NodeIntersection {
    inner_nodes: NodeGroup,
    leaves: NodeGroup,
}

// A ray with the values precomputed for the slab test.
struct TraversalRay {
    origin: vec3f,
    // Always finite.
    inverse_direction: vec3f,
    // The slot that is nearest as the ray enters a node, xor 7. The BVH builder orders slots for this.
    // 0 for unordered traversal.
    octant: u32,
}

fn make_traversal_ray(ray: Ray, is_ordered: bool) -> TraversalRay {
    let is_positive = ray.direction >= vec3f(0.0);
    let reciprocal = 1.0 / max(abs(ray.direction), vec3f(1e-18));
    let octant = select(0u, 4u, is_positive.x) | select(0u, 2u, is_positive.y) | select(0u, 1u, is_positive.z);
    return TraversalRay(ray.origin, select(-reciprocal, reciprocal, is_positive), select(0u, octant, is_ordered));
}

// The distances to four planes of one axis, as float bit patterns. Distances of one sign are ordered like
// their bits, a negative one is below every other, and integer comparisons need no NaN handling.
fn intersect_planes(planes: u32, t_origin: f32, t_step: f32) -> vec4i {
    var quantized = vec4f(vec4i((vec4u(planes) >> vec4u(0u, 8u, 16u, 24u)) & vec4u(255u)));
    if DECODES_PLANES_AS_HALVES {
        // 0x6400 is the half-precision float 1024, whose unit in the last place is 1.
        let even = unpack2x16float((planes & 0x00ff00ffu) | 0x64006400u);
        let odd = unpack2x16float(((planes >> 8u) & 0x00ff00ffu) | 0x64006400u);
        quantized = vec4f(even.x, odd.x, even.y, odd.y);
    }
    return bitcast<vec4i>(fma(quantized, vec4f(t_step), vec4f(t_origin)));
}

// Returns one bit for each of four boxes, set if the ray hits the box within `t_range`.
fn intersect_boxes(near: vec3u, far: vec3u, t_near: vec3f, t_far: vec3f, t_step: vec3f, t_range: vec2f) -> u32 {
    let t_entry = max(
        max(intersect_planes(near.x, t_near.x, t_step.x), intersect_planes(near.y, t_near.y, t_step.y)),
        max(intersect_planes(near.z, t_near.z, t_step.z), vec4i(bitcast<i32>(t_range.x))),
    );
    let t_exit = min(
        min(intersect_planes(far.x, t_far.x, t_step.x), intersect_planes(far.y, t_far.y, t_step.y)),
        min(intersect_planes(far.z, t_far.z, t_step.z), vec4i(bitcast<i32>(t_range.y))),
    );
    let bits = vec4u(t_entry <= t_exit) << vec4u(0u, 1u, 2u, 3u);
    return bits.x | bits.y | bits.z | bits.w;
}

// Moves bit n of each of the two low bytes to bit n xor `octant`, so that the nearest slot is the highest bit.
fn permute_by_octant(masks: u32, octant: u32) -> u32 {
    var bits = masks;
    bits = select(bits, ((bits & 0x5555u) << 1u) | ((bits >> 1u) & 0x5555u), (octant & 1u) != 0u);
    bits = select(bits, ((bits & 0x3333u) << 2u) | ((bits >> 2u) & 0x3333u), (octant & 2u) != 0u);
    return select(bits, ((bits & 0x0f0fu) << 4u) | ((bits >> 4u) & 0x0f0fu), (octant & 4u) != 0u);
}

// The BVH view widens boxes by this much, to find the rays that pass near their edges.
var<private> box_margin: vec3f;

fn intersect_node(node: CwbvhNode, ray: TraversalRay, t_start: f32, t_limit: f32) -> NodeIntersection {
    let exponents = (vec3u(node.exponents_and_inner_mask) >> vec3u(0u, 8u, 16u)) & vec3u(255u);
    let t_step = bitcast<vec3f>(exponents << vec3u(23u)) * ray.inverse_direction;
    let plane_bias = select(0.0, 1024.0, DECODES_PLANES_AS_HALVES);
    var t_origin = (node.origin - ray.origin) * ray.inverse_direction;
    let t_range = vec2f(t_start, t_limit);
    // Boxes are widened by the rounding error of the distances, so that no hit on a box's edge is missed.
    var t_error = (abs(t_origin) + (255.0 + plane_bias) * abs(t_step)) * 4e-7;
    if IS_DEBUG_VIEW {
        t_error += box_margin * abs(ray.inverse_direction);
    }
    if DECODES_PLANES_AS_HALVES {
        t_origin -= plane_bias * t_step;
    }
    let x = select(node.planes_x, node.planes_x.zwxy, ray.inverse_direction.x < 0.0);
    let y = select(node.planes_y, node.planes_y.zwxy, ray.inverse_direction.y < 0.0);
    let z = select(node.planes_z, node.planes_z.zwxy, ray.inverse_direction.z < 0.0);
    let hit_mask =
        intersect_boxes(vec3u(x.x, y.x, z.x), vec3u(x.z, y.z, z.z), t_origin - t_error, t_origin + t_error, t_step, t_range)
        | (intersect_boxes(vec3u(x.y, y.y, z.y), vec3u(x.w, y.w, z.w), t_origin - t_error, t_origin + t_error, t_step, t_range) << 4u);

    let inner_mask = node.exponents_and_inner_mask >> 24u;
    let leaf_mask = node.first_child_and_leaf_mask >> 24u;
    let ordered_masks = permute_by_octant((hit_mask & inner_mask) | ((hit_mask & leaf_mask) << 8u), ray.octant);
    return NodeIntersection(
        NodeGroup(node.first_child_and_leaf_mask & 0xffffffu, (ordered_masks & 255u) | (inner_mask << 8u)),
        NodeGroup(node.first_leaf, (ordered_masks >> 8u) | (leaf_mask << 8u)),
    );
}

fn is_empty(group: NodeGroup) -> bool {
    return (group.masks & 255u) == 0u;
}

// Removes the nearest child from a non-empty `group` and returns its index.
fn pop_nearest_child(group: ptr<function, NodeGroup>, octant: u32) -> u32 {
    let bit = firstLeadingBit((*group).masks & 255u);
    (*group).masks ^= 1u << bit;
    return (*group).base_index + countOneBits(((*group).masks >> 8u) & ((1u << (bit ^ octant)) - 1u));
}
