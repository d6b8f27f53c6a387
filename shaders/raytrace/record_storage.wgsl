// The records that BVH traversal loads at every step, from buffers or from textures; see `gpu/record_storage.rs`.

@group(0) @binding(1) var<storage> nodes: array<CwbvhNode>;
@group(0) @binding(2) var<storage> primitives: array<Primitive>;
@group(0) @binding(3) var<storage> instances: array<Instance>;

@group(0) @binding(1) var node_texture: texture_storage_2d<rgba32uint, read>;
@group(0) @binding(2) var primitive_texture: texture_storage_2d<rgba32uint, read>;
@group(0) @binding(3) var instance_texture: texture_storage_2d<rgba32uint, read>;

const TEXEL_STEP = vec2u(1u, 0u);

// Returns the record's first texel. The number of records per row is a power of two.
fn locate_record(index: u32, texels_per_record: u32) -> vec2u {
    let row_bits = firstLeadingBit(RECORD_TEXTURE_WIDTH / texels_per_record);
    return vec2u((index & ((1u << row_bits) - 1u)) * texels_per_record, index >> row_bits);
}

fn load_node(index: u32) -> CwbvhNode {
    if !RECORDS_IN_TEXTURES {
        return nodes[index];
    }
    let first_texel = locate_record(index, 5u);
    let head = textureLoad(node_texture, first_texel);
    let x = textureLoad(node_texture, first_texel + TEXEL_STEP);
    let y = textureLoad(node_texture, first_texel + 2u * TEXEL_STEP);
    let z = textureLoad(node_texture, first_texel + 3u * TEXEL_STEP);
    let tail = textureLoad(node_texture, first_texel + 4u * TEXEL_STEP);
    return CwbvhNode(bitcast<vec3f>(head.xyz), head.w, x, y, z, tail.x, tail.y, tail.z);
}

fn load_leaf(index: u32) -> Primitive {
    if !RECORDS_IN_TEXTURES {
        return primitives[index];
    }
    let first_texel = locate_record(index, 4u);
    let a = textureLoad(primitive_texture, first_texel);
    let b = textureLoad(primitive_texture, first_texel + TEXEL_STEP);
    let c = textureLoad(primitive_texture, first_texel + 2u * TEXEL_STEP);
    var d = c;
    if HAS_TRIANGLE_PAIRS || HAS_POINTS || HAS_SHAPE_RECORDS {
        d = textureLoad(primitive_texture, first_texel + 3u * TEXEL_STEP);
    }
    return Primitive(
        bitcast<vec3f>(a.xyz), a.w, bitcast<vec3f>(b.xyz), b.w, bitcast<vec3f>(c.xyz), c.w, bitcast<vec3f>(d.xyz), d.w,
    );
}

// `index` is twice the leaf's index, plus 1 for the second triangle of a pair.
fn load_primitive(index: u32) -> Primitive {
    return select_triangle(load_leaf(index >> 1u), (index & 1u) != 0u);
}

fn load_instance(index: u32) -> Instance {
    if !RECORDS_IN_TEXTURES {
        return instances[index];
    }
    let first_texel = locate_record(index, 4u);
    let rows = mat3x4f(
        bitcast<vec4f>(textureLoad(instance_texture, first_texel)),
        bitcast<vec4f>(textureLoad(instance_texture, first_texel + TEXEL_STEP)),
        bitcast<vec4f>(textureLoad(instance_texture, first_texel + 2u * TEXEL_STEP)),
    );
    let tail = textureLoad(instance_texture, first_texel + 3u * TEXEL_STEP);
    return Instance(rows, tail.x, tail.y, tail.z, tail.w);
}
