// Combines a resolved image with its original. The GPU counterpart of `frame/comparison.rs`.

struct ComparisonUniforms {
    size: vec2u,
    // In pixels, for all three buffers.
    stride: u32,
    original_column_count: u32,
    is_difference: u32,
}

@group(0) @binding(0) var<uniform> comparison: ComparisonUniforms;
@group(0) @binding(1) var<storage> original_image: array<u32>;
@group(0) @binding(2) var<storage> source_image: array<u32>;
@group(0) @binding(3) var<storage, read_write> image: array<u32>;

fn unpack_channels(pixel: u32) -> vec4u {
    return (vec4u(pixel) >> vec4u(0u, 8u, 16u, 24u)) & vec4u(0xffu);
}

fn mark_difference(original: vec4u, color: vec4u) -> u32 {
    let channels = max(original, color) - min(original, color);
    let difference = max(max(channels.r, channels.g), max(channels.b, channels.a));
    if difference > MAX_UNMARKED_DIFFERENCE {
        let green = 255u * min(difference, SATURATED_DIFFERENCE) / SATURATED_DIFFERENCE;
        return 0xff0000ffu | (green << 8u);
    }
    let gray = (color.r + 2u * color.g + color.b) / 12u;
    return 0xff000000u | (gray * 0x010101u);
}

@compute @workgroup_size(WORKGROUP_SIZE, WORKGROUP_SIZE)
fn combine_images(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= comparison.size) {
        return;
    }
    let index = id.y * comparison.stride + id.x;
    if comparison.is_difference != 0u {
        image[index] = mark_difference(unpack_channels(original_image[index]), unpack_channels(source_image[index]));
    } else {
        image[index] = select(source_image[index], original_image[index], id.x < comparison.original_column_count);
    }
}
