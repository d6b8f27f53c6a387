//! Ray-triangle intersection. The CPU counterpart of `shaders/raytrace/shape/triangle.wgsl`.

use std::ops::{Add, Mul};

use glam::{DVec3, DVec4, Vec3, Vec4};

use crate::scene::shape::{Intersection, Mesh, Ray, SurfaceGeometry};

#[inline]
pub(crate) fn intersect_triangle(
    mesh: &Mesh,
    triangle_index: usize,
    ray: &Ray,
    mut on_intersection: impl FnMut(Intersection),
) {
    let [a, b, c] = mesh.triangle_positions(triangle_index).map(|vertex| vertex.as_dvec3() - ray.origin);
    // Watertight: two triangles get opposite results for a shared edge, even if the ray hits it exactly, so
    // exactly one of them is hit.
    let is_left_of_edge = |from: DVec3, to: DVec3| match ray.direction.dot(from.cross(to)) {
        0.0 => ray.direction.cross(to - from).to_array() > [0.0; 3],
        signed_volume => signed_volume > 0.0,
    };
    let is_back_face = is_left_of_edge(a, b);
    if is_left_of_edge(b, c) == is_back_face && is_left_of_edge(c, a) == is_back_face {
        let normal = (b - a).cross(c - a);
        on_intersection(Intersection {
            t: normal.dot(a) / normal.dot(ray.direction),
            is_front_face: !is_back_face,
        });
    }
}

pub(crate) fn compute_surface_geometry(mesh: &Mesh, triangle_index: usize, point: DVec3) -> SurfaceGeometry {
    let [a, b, c] = mesh.triangle_positions(triangle_index).map(Vec3::as_dvec3);
    let geometric_normal = (b - a).cross(c - a);
    let gradients = [(c - a).cross(geometric_normal), geometric_normal.cross(b - a)];
    let [gradient_b, gradient_c] = gradients.map(|gradient| gradient / geometric_normal.length_squared());
    let barycentrics = [gradient_b.dot(point - a), gradient_c.dot(point - a)];
    let vertices = mesh.triangles[triangle_index].map(|vertex| vertex as usize);

    let uvs = [0, 1].map(|uv_set| {
        vertices.map(|vertex| mesh.uvs[uv_set].get(vertex).copied().unwrap_or_default().as_dvec2())
    });
    let get_normal = |vertex| mesh.normals.get(vertex).map_or(DVec3::ZERO, |normal: &Vec3| normal.as_dvec3());
    let normals = vertices.map(|vertex| get_normal(vertex).normalize_or_zero());
    let interpolated_normal =
        (!normals.contains(&DVec3::ZERO)).then(|| interpolate_barycentric(normals, barycentrics));
    let vertex_colors = vertices.map(|vertex| mesh.colors.get(vertex).unwrap_or(&Vec4::ONE).as_dvec4());
    let tangents = vertices.map(|vertex| {
        let normalize = |tangent: DVec4| tangent.truncate().normalize_or(DVec3::Z).extend(tangent.w.signum());
        mesh.tangents.get(vertex).map_or(DVec4::ZERO, |tangent| normalize(tangent.as_dvec4()))
    });
    SurfaceGeometry {
        geometric_normal,
        shading_normal: interpolated_normal
            .filter(|normal| normal.length_squared() > 1e-8)
            .unwrap_or(geometric_normal),
        tangent: interpolate_barycentric(tangents, barycentrics),
        uv: uvs.map(|uvs| interpolate_barycentric(uvs, barycentrics)),
        uv_gradients: uvs
            .map(|[a, b, c]| [0, 1].map(|axis| gradient_b * (b - a)[axis] + gradient_c * (c - a)[axis])),
        vertex_color: interpolate_barycentric(vertex_colors, barycentrics).as_vec4(),
        error_scale: geometric_normal.normalize_or_zero().abs().dot((point - a).abs()),
    }
}

fn interpolate_barycentric<T: Add<Output = T> + Mul<f64, Output = T>>(
    [a, b, c]: [T; 3],
    [weight_b, weight_c]: [f64; 2],
) -> T {
    a * (1.0 - weight_b - weight_c) + b * weight_b + c * weight_c
}
