// Selects the light clusters that are shaded as one light each; see `geometry/light_tree.rs`.

// A traversal that starts at the leaf nearest to the shaded point, and wraps around to end before it.
struct LightCut {
    node: u32,
    first_leaf: u32,
    // The root of the largest subtree that begins with `first_leaf`.
    end_node: u32,
    is_finished: bool,
}

struct LightCluster {
    // The index of the representative.
    light_index: u32,
    color: vec3f,
}

// The nodes follow the scene's lights in `lights`.
fn load_light_node(index: u32) -> Light {
    return lights[scene.light_count + index];
}

fn begin_light_cut(position: vec3f) -> LightCut {
    var index = 0u;
    var end_node = 0u;
    while load_light_node(index).subtree_end != index + 1u {
        let left = load_light_node(index + 1u);
        let right = load_light_node(left.subtree_end);
        let is_left_nearer = distance(left.position, position) <= distance(right.position, position);
        index = select(left.subtree_end, index + 1u, is_left_nearer);
        end_node = select(index, end_node, is_left_nearer);
    }
    return LightCut(index, index, end_node, false);
}

// Returns the next cluster that is one light, or whose contribution at `position` is at most `max_contribution`.
fn select_next_light_cluster(cut: ptr<function, LightCut>, position: vec3f, max_contribution: f32) -> LightCluster {
    var cluster = LightCluster(NONE, vec3f());
    // The loop exits at its top: Mesa 22.3 loses a loaded value that is used after an exit from the middle.
    while cluster.light_index == NONE {
        let index = (*cut).node;
        let node = load_light_node(index);
        let offset = position - node.position;
        let bound = max_component(node.color) * sample_light(node, position, normalize_or(offset, vec3f())).attenuation;
        let has_first_leaf = (index < (*cut).first_leaf) & (node.subtree_end > (*cut).first_leaf);
        let is_negligible = !has_first_leaf & (length(offset) > node.radius) & (bound <= max_contribution);
        let is_cluster = is_negligible | (node.subtree_end == index + 1u);
        cluster = LightCluster(select(NONE, node.representative, is_cluster), node.color);
        (*cut).node = select(index + 1u, node.subtree_end, is_cluster);
    }
    (*cut).node = select((*cut).node, 0u, (*cut).node == 2u * scene.light_count - 1u);
    (*cut).is_finished = (*cut).node == (*cut).end_node;
    return cluster;
}
