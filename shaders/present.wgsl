// Scales the rendered image to fill the viewport, over a checkerboard.

// In pixels.
const CHECKER_SIZE = 12.0;

@group(0) @binding(0) var frame_texture: texture_2d<f32>;
@group(0) @binding(1) var frame_sampler: sampler;

struct VertexOutput {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
}

// A full-screen triangle, twice the viewport's size.
@vertex
fn vs_main(@builtin(vertex_index) index: u32) -> VertexOutput {
    let uv = vec2f(f32(index & 1u), f32(index >> 1u)) * 2.0;
    return VertexOutput(vec4f(uv.x * 2.0 - 1.0, 1.0 - uv.y * 2.0, 0.0, 1.0), uv);
}

@fragment
fn fs_main(input: VertexOutput) -> @location(0) vec4f {
    let color = textureSampleLevel(frame_texture, frame_sampler, input.uv, 0.0);
    let square = vec2u(input.position.xy / CHECKER_SIZE);
    let checker = select(0.6, 0.75, ((square.x ^ square.y) & 1u) == 0u);
    return vec4f(mix(vec3f(checker), color.rgb, color.a), 1.0);
}
