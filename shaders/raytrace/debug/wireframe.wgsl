// The wireframe view. A line is a level set of a surface coordinate, and the distance to it in pixels is the
// coordinate's difference divided by the length of its gradient in the image.

// The fraction of a sample's filter that a line of `width` covers at each of four `distances`, all in pixels.
fn compute_line_coverages(distances: vec4f, width: f32) -> vec4f {
    return saturate((0.5 * width - distances) / debug.line_filter_width + 0.5);
}

fn compute_headlight(geometry: SurfaceGeometry, ray: Ray) -> f32 {
    return mix(GRAZING_BRIGHTNESS, 1.0, abs(dot(geometry.geometric_normal, ray.direction)));
}

// The offsets to the rays of the next column and the next row, at `depth` along the view axis.
fn compute_pixel_offsets(depth: f32) -> mat2x3f {
    return mat2x3f(
        dispatch.ray_origin[0] + depth * dispatch.ray_direction[0],
        dispatch.ray_origin[1] + depth * dispatch.ray_direction[1],
    );
}

// The ray differentials of a hit's position (Igehy, 1999).
fn project_pixel_offsets(offsets: mat2x3f, normal: vec3f, direction: vec3f) -> mat2x3f {
    let cosine = dot(normal, direction);
    let distances = normal * offsets / select(cosine, 1e-6, abs(cosine) < 1e-6);
    return mat2x3f(offsets[0] - direction * distances.x, offsets[1] - direction * distances.y);
}

// The largest change per pixel of a coordinate with this spatial `gradient`. It is positive.
fn compute_image_slope(gradient: vec3f, differentials: mat2x3f) -> f32 {
    return max(length(gradient * differentials), 1e-20);
}

fn compute_edge_coverage(triangle: Primitive, hit: Hit, ray: Ray, differentials: mat2x3f) -> f32 {
    var gradients = compute_barycentric_gradients(triangle);
    let weights = (evaluate_ray(to_object_space(ray, hit.key.instance), hit.key.t) - triangle.a) * gradients;
    if HAS_INSTANCES {
        gradients = get_row_vectors(load_instance(hit.key.instance).object_from_world) * gradients;
    }
    let altitudes = 1.0 / vec3f(
        compute_image_slope(gradients[0], differentials),
        compute_image_slope(gradients[1], differentials),
        compute_image_slope(gradients[0] + gradients[1], differentials),
    );
    let distances = vec3f(weights, 1.0 - weights.x - weights.y) * altitudes;
    let opacity = mix(MIN_WIRE_OPACITY, 1.0, saturate(max_component(altitudes) / WIRE_FADE_SIZE));
    return opacity * max_component(compute_line_coverages(distances.xyzz, WIRE_WIDTH).xyz);
}

// Lines at the multiples of `spacing`. They fade out where they are too dense to resolve.
fn compute_isoline_coverage(coordinate: f32, spacing: f32, slope: f32) -> f32 {
    let distance = abs(coordinate - spacing * round(coordinate / spacing)) / slope;
    return compute_line_coverages(vec4f(distance), WIRE_WIDTH).x * saturate(spacing / slope / (3.0 * WIRE_WIDTH) - 0.5);
}

// The isolines of one UV coordinate: the borders of a maze's cells, or else a power of two apart. Every other line
// fades out as the surface recedes, so that a shape of any size has a similar density.
fn compute_uv_line_coverage(coordinate: f32, gradient: vec3f, differentials: mat2x3f, pixel_size: f32) -> f32 {
    let slope = compute_image_slope(gradient, differentials);
    if HAS_GRID {
        return compute_isoline_coverage(coordinate, 1.0, slope);
    }
    let level = log2(max(ISOLINE_SPACING * pixel_size * length(gradient), 1e-20));
    let spacing = exp2(ceil(level));
    let fine_coverage = compute_isoline_coverage(coordinate, spacing, slope) * (ceil(level) - level);
    let coverage = max(fine_coverage, compute_isoline_coverage(coordinate, 2.0 * spacing, slope));
    return select(0.0, 0.5 * coverage, any(gradient != vec3f()));
}

// Returns a color with straight alpha.
fn compute_wireframe_color(geometry: SurfaceGeometry, primitive: Primitive, hit: Hit, ray: Ray, depth: f32) -> vec4f {
    let offsets = compute_pixel_offsets(depth);
    let differentials = project_pixel_offsets(offsets, geometry.geometric_normal, ray.direction);
    var color = MESH_COLOR.rgb;
    var line_coverage = 0.0;
    if !HAS_GRID && is_triangle(primitive) {
        line_coverage = compute_edge_coverage(primitive, hit, ray, differentials);
    } else if HAS_GRID || HAS_ANALYTIC_SHAPES {
        color = select(ANALYTIC_SHAPE_COLOR.rgb, color, vec3(HAS_GRID));
        line_coverage = max(
            compute_uv_line_coverage(geometry.uv.x, geometry.uv_gradients[0], differentials, length(offsets[0])),
            compute_uv_line_coverage(geometry.uv.y, geometry.uv_gradients[1], differentials, length(offsets[0])),
        );
    }
    if hit.coverage < DEBUG_ALPHA_THRESHOLD {
        return vec4f(TRANSPARENT_WIRE_COLOR.rgb, line_coverage);
    }
    return vec4f(color * compute_headlight(geometry, ray) * mix(1.0, WIRE_BRIGHTNESS, line_coverage), 1.0);
}
