//! Points and lines. The CPU counterpart of `shaders/raytrace/shape/{points,lines}.wgsl`.

use glam::{DVec2, DVec3, DVec4, Vec4};

use crate::scene::shape::{Analytic, Intersection, Ray, SurfaceGeometry};
use crate::scene::{Cone, Sphere, SweptSpheres, Topology};

pub(crate) fn intersect_primitive(
    shape: &SweptSpheres,
    primitive_index: usize,
    ray: &Ray,
    mut on_intersection: impl FnMut(Intersection),
) {
    let (vertices, radius) = (shape.get_primitive(primitive_index), shape.radius);
    let intersect_spheres = |on_intersection: &mut dyn FnMut(Intersection)| {
        for &vertex in vertices {
            Sphere { centre: shape.get_position(vertex), radius }.intersect(ray, on_intersection);
        }
    };
    if shape.topology() == Topology::Points {
        return intersect_spheres(&mut on_intersection);
    }
    // A capsule is convex, so the ray is inside it from its first to its last intersection with any of the pieces.
    let (mut t_entry, mut t_exit) = (f64::INFINITY, f64::NEG_INFINITY);
    let mut extend_interval = |hit: Intersection| (t_entry, t_exit) = (t_entry.min(hit.t), t_exit.max(hit.t));
    intersect_spheres(&mut extend_interval);
    let [base, apex] = [0, 1].map(|end| shape.get_position(vertices[end]));
    if base != apex {
        Cone { base, base_radius: radius, apex, apex_radius: radius }.intersect(ray, &mut extend_interval);
    }
    if t_entry < t_exit {
        on_intersection(Intersection { t: t_entry, is_front_face: true });
        on_intersection(Intersection { t: t_exit, is_front_face: false });
    }
}

pub(crate) fn compute_surface_geometry(
    shape: &SweptSpheres,
    primitive_index: usize,
    point: DVec3,
) -> SurfaceGeometry {
    let (mesh, radius) = (shape.vertices(), f64::from(shape.radius));
    let get_position = |vertex: u32| shape.get_position(vertex).as_dvec3();
    let vertices = shape.get_primitive(primitive_index);
    let ends = if shape.topology() == Topology::Lines {
        [vertices[0], vertices[1]]
    } else {
        let compute_error = |vertex: u32| (get_position(vertex).distance(point) - radius).abs();
        let closest =
            vertices.iter().min_by(|&&left, &&right| compute_error(left).total_cmp(&compute_error(right)));
        [*closest.unwrap_or(&vertices[0]); 2]
    };
    let [start, end] = ends.map(get_position);
    let fraction = ((point - start).dot(end - start) / start.distance_squared(end).max(f64::MIN_POSITIVE))
        .clamp(0.0, 1.0);
    let normal = (point - start.lerp(end, fraction)).normalize_or(DVec3::Z);
    let vertex_normal = mesh.normals.get(ends[0] as usize).filter(|_| shape.topology() == Topology::Points);
    let vertex_normal = vertex_normal.and_then(|normal| normal.as_dvec3().try_normalize()).unwrap_or(normal);
    let [start_color, end_color]: [DVec4; 2] =
        ends.map(|vertex| mesh.colors.get(vertex as usize).unwrap_or(&Vec4::ONE).as_dvec4());
    SurfaceGeometry {
        // Normals that were estimated from a scan have an arbitrary sign.
        shading_normal: vertex_normal * vertex_normal.dot(normal).signum(),
        uv: mesh.uvs.each_ref().map(|uvs| {
            let [start_uv, end_uv] =
                ends.map(|vertex| uvs.get(vertex as usize).copied().unwrap_or_default().as_dvec2());
            start_uv.lerp(end_uv, fraction)
        }),
        vertex_color: start_color.lerp(end_color, fraction).as_vec4(),
        ..SurfaceGeometry::from_normal_and_uv(
            normal,
            DVec2::ZERO,
            [DVec3::ZERO; 2],
            radius + start.distance(end),
        )
    }
}
