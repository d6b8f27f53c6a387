// The interface of every shape. An analytic shape's file defines `intersect_NAME` and `compute_NAME_geometry`, and
// `gpu/raytrace/variant.rs` generates `intersect_analytic_shape` and `compute_analytic_geometry`, which dispatch on
// the shape kind.

struct Ray {
    origin: vec3f,
    // Normalized in world space, and of any length in object space.
    direction: vec3f,
}

// The nearest intersection of a ray with a shape beyond `t_min`.
struct Intersection {
    t: f32,
    // Whether the ray hits the outside of the shape.
    is_front_face: bool,
}

const MISS = Intersection(FAR, false);

// The geometry at a surface point. Normals point to the front side and need not be normalized.
struct SurfaceGeometry {
    geometric_normal: vec3f,
    shading_normal: vec3f,
    // The interpolated vertex tangent and its handedness, or zero.
    tangent: vec4f,
    uv: vec2f,
    second_uv: vec2f,
    // The spatial gradients of u and of v.
    uv_gradients: mat2x3f,
    second_uv_gradients: mat2x3f,
    vertex_color: vec4f,
    // The length to which the rounding error of the hit position is proportional.
    error_scale: f32,
}

// The geometry of a shape that has one normal, one UV set and no vertex colors.
fn make_surface_geometry(normal: vec3f, uv: vec2f, uv_gradients: mat2x3f, error_scale: f32) -> SurfaceGeometry {
    return SurfaceGeometry(normal, normal, vec4f(), uv, uv, uv_gradients, uv_gradients, vec4f(1.0), error_scale);
}

fn compute_shape_geometry(primitive: Primitive, point: vec3f) -> SurfaceGeometry {
    if is_triangle(primitive) {
        return compute_triangle_geometry(primitive, point);
    }
    return compute_curved_geometry(primitive, point);
}

// The geometry of any primitive that is not a triangle.
fn compute_curved_geometry(primitive: Primitive, point: vec3f) -> SurfaceGeometry {
    if HAS_SOLIDS {
        return compute_face_geometry(primitive, point);
    }
    return compute_analytic_geometry(primitive, point);
}

fn load_attribute_pair(offset: u32) -> vec2f {
    return bitcast<vec2f>(vec2u(attributes[offset], attributes[offset + 1u]));
}

fn evaluate_ray(ray: Ray, t: f32) -> vec3f {
    return ray.origin + ray.direction * t;
}

fn to_object_space(ray: Ray, instance: u32) -> Ray {
    if !HAS_INSTANCES {
        return ray;
    }
    return transform_ray(ray, load_instance(instance).object_from_world);
}

fn transform_ray(ray: Ray, rows: mat3x4f) -> Ray {
    return Ray(vec4f(ray.origin, 1.0) * rows, vec4f(ray.direction, 0.0) * rows);
}

// The angle from +x toward +y, between 0 and 2 pi.
fn compute_angle(y: f32, x: f32) -> f32 {
    // On some drivers `atan2` is wrong when `x` is 0.
    let angle = atan2(y, select(x, 1e-20, x == 0.0));
    return select(angle, angle + 2.0 * PI, angle < 0.0);
}

// The unit vectors at the azimuths 0 and pi / 2 around the unit vector `axis`.
fn compute_plane_tangents(axis: vec3f) -> mat2x3f {
    let seam = normalize(cross(cross(axis, select(vec3f(0.0, 1.0, 0.0), vec3f(1.0, 0.0, 0.0), abs(axis.x) < 0.9)), axis));
    return mat2x3f(seam, cross(axis, seam));
}

// The angle of the direction `radial` around the unit vector `axis`.
fn compute_azimuth(axis: vec3f, radial: vec3f) -> f32 {
    let coordinates = radial * compute_plane_tangents(axis);
    return compute_angle(coordinates.y, coordinates.x);
}
