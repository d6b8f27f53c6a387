// Declarations shared by the kernels that read the film. Each invocation handles a vertical span of pixels.

struct SpanUniforms {
    // The opaque color behind the scene, or zero for a transparent background.
    backdrop: vec4f,
    size: vec2u,
    // All rows before `partial_rows.x` are rendered, and `partial_width` pixels of those before `partial_rows.y`.
    partial_rows: vec2u,
    partial_width: u32,
    rows_per_span: u32,
    // In pixels.
    image_stride: u32,
    exposure: f32,
}

struct Span {
    x: u32,
    start: u32,
    // The rows from here to `end` have no samples.
    rendered_end: u32,
    end: u32,
}

@group(0) @binding(0) var<uniform> film: SpanUniforms;

// The span is empty outside the image.
fn get_span(id: vec3u) -> Span {
    let start = id.y * film.rows_per_span;
    let end = select(start, min(start + film.rows_per_span, film.size.y), id.x < film.size.x);
    let rendered_end = select(film.partial_rows.x, film.partial_rows.y, id.x < film.partial_width);
    return Span(id.x, start, clamp(rendered_end, start, end), end);
}
