//! Samples emissive triangles and shapes. The CPU counterpart of `shaders/raytrace/emitters.wgsl`.

use std::f64::consts::{PI, TAU};

use glam::{DVec2, DVec3, Vec3};

use super::light_selection::{IncidentLight, Receiver, Selection};
use crate::geometry::constants::EMITTER_LIGHT_OFFSET;
use crate::geometry::emitters::{
    EmissivePrimitive, compute_bounding_sphere, get_emission, get_oriented_vertices, is_sampled_emitter,
};
use crate::geometry::{EmitterChild, EmitterCluster, EmitterNode, EmitterTree, OpacityClass};
use crate::reference::raytrace::bsdf::ggx::{compute_perpendicular, sample_unit_circle};
use crate::reference::raytrace::bvh::Hit;
use crate::reference::raytrace::interaction::SurfaceInteraction;
use crate::reference::raytrace::triangle;
use crate::scene::Scene;
use crate::scene::shape::{Analytic, Intersection, Mesh, Ray, ShapeRef, SurfaceGeometry};

/// A point on an emitter.
struct EmitterPoint {
    direction: DVec3,
    intersection: Intersection,
    /// Per solid angle, once the emitter is selected.
    pdf: f64,
    geometry: SurfaceGeometry,
}

/// The estimated irradiance from each child, divided by pi.
pub(super) fn estimate_child_weights(node: &EmitterNode, receiver: &Receiver) -> [f64; 4] {
    node.map(|(EmitterCluster { center, radius, intensity, axis, isotropic, is_two_sided }, _)| {
        let (offset, radius) = (center.as_dvec3() - receiver.position, f64::from(radius));
        let distance = Receiver::compute_cluster_distance(offset, radius);
        let cosine = -axis.as_dvec3().dot(offset) / distance;
        let lobe = f64::from(isotropic) + if is_two_sided { cosine.abs() } else { cosine.max(0.0) };
        f64::from(intensity) * lobe / (distance * distance) * receiver.bound_cosine(offset, radius)
    })
}

pub(super) fn select_emitter(
    tree: &EmitterTree,
    receiver: &Receiver,
    selection: &mut Selection,
) -> Option<EmissivePrimitive> {
    let mut node = tree.nodes.first()?;
    loop {
        match node[selection.select_index(&estimate_child_weights(node, receiver))?].1 {
            EmitterChild::Node(index) => node = &tree.nodes[index],
            EmitterChild::Emitter(index) => return Some(tree.emitters[index]),
        }
    }
}

/// The weight of the result excludes the probability of selecting `emitter`.
pub(super) fn sample_emitter(
    scene: &Scene,
    emitter: EmissivePrimitive,
    position: DVec3,
    u: DVec2,
    weight_sum: f64,
    is_linear: bool,
) -> Option<IncidentLight> {
    let (_, part) = emitter.get_instance_and_part(scene);
    let material = &scene.materials[part.material];
    let (EmitterPoint { direction, intersection, pdf, geometry }, is_triangle) = match part.shape.form() {
        ShapeRef::Mesh(mesh) => (sample_triangle(scene, emitter, mesh, position, u), true),
        ShapeRef::Analytic(shape) => (sample_shape(scene, emitter, shape, position, u)?, false),
        ShapeRef::SweptSpheres(_) | ShapeRef::Lathe(_) | ShapeRef::Solid(_) => return None,
    };
    if !pdf.is_normal() || (!intersection.is_front_face && material.has_backface_culling()) {
        return None;
    }
    let ray = Ray { origin: position, direction };
    let interaction = SurfaceInteraction::from_geometry(
        intersection,
        material,
        OpacityClass::Blended,
        geometry,
        &ray,
        0.0,
        is_linear,
    );
    let (emission_factor, emission_map) = get_emission(material);
    let emission = emission_factor * interaction.sample_color_texture(&emission_map.cloned());
    Some(IncidentLight {
        direction,
        distance: intersection.t,
        weight: emission * interaction.compute_coverage(&mut 0) / pdf as f32,
        pdf: estimate_emitter_pdf(emission, if is_triangle { pdf } else { f64::INFINITY }, weight_sum),
        index: scene.lamps.len() + EMITTER_LIGHT_OFFSET as usize,
    })
}

fn sample_triangle(
    scene: &Scene,
    emitter: EmissivePrimitive,
    mesh: &Mesh,
    position: DVec3,
    u: DVec2,
) -> EmitterPoint {
    let world_from_object = emitter.get_instance_and_part(scene).0.world_from_object;
    let vertices = get_oriented_vertices(mesh, emitter.primitive_index, world_from_object);
    let (world_from_object, [a, b, c]) =
        (world_from_object.as_daffine3(), vertices.map(|vertex| mesh.positions[vertex].as_dvec3()));
    let barycentrics = u - u.min_element() / 2.0;
    let point = a + (b - a) * barycentrics.x + (c - a) * barycentrics.y;
    let (direction, t) = (world_from_object.transform_point3(point) - position).normalize_and_length();
    let [first_edge, second_edge] = [b - a, c - a].map(|edge| world_from_object.transform_vector3(edge));
    let projected_area = -first_edge.cross(second_edge).dot(direction) / 2.0;
    EmitterPoint {
        direction,
        intersection: Intersection { t, is_front_face: projected_area > 0.0 },
        pdf: t * t / projected_area.abs(),
        geometry: triangle::compute_surface_geometry(mesh, emitter.primitive_index, point),
    }
}

fn sample_shape(
    scene: &Scene,
    emitter: EmissivePrimitive,
    shape: &dyn Analytic,
    position: DVec3,
    u: DVec2,
) -> Option<EmitterPoint> {
    let (instance, part) = emitter.get_instance_and_part(scene);
    let (center, radius) = compute_bounding_sphere(part, instance.world_from_object);
    let offset = center.as_dvec3() - position;
    let sin_squared = f64::from(radius).powi(2) / offset.length_squared();
    let cap_height = if sin_squared < 1.0 { 1.0 - (1.0 - sin_squared).sqrt() } else { 2.0 };
    let (cosine, axis) = (1.0 - cap_height * u.x, offset.normalize_or(DVec3::Z));
    let radial = sample_unit_circle(u.y) * (1.0 - cosine * cosine).sqrt();
    let tangent = compute_perpendicular(axis);
    let direction = tangent * radial.x + axis.cross(tangent) * radial.y + axis * cosine;

    let object_from_world = instance.world_from_object.as_daffine3().inverse();
    let ray = Ray {
        origin: object_from_world.transform_point3(position),
        direction: object_from_world.transform_vector3(direction),
    };
    let mut intersections = Vec::new();
    shape.intersect(&ray, &mut |intersection| intersections.push(intersection));
    let intersection =
        intersections.into_iter().filter(|hit| hit.t > 0.0).min_by(|a, b| a.t.total_cmp(&b.t))?;
    let geometry = shape.contact(ray.at(intersection.t));
    Some(EmitterPoint { direction, intersection, pdf: 1.0 / (TAU * cap_height), geometry })
}

/// The estimate of the light samples' density that both strategies share.
pub(super) fn estimate_emitter_pdf(emission: Vec3, max_pdf: f64, weight_sum: f64) -> f64 {
    max_pdf.min(f64::from(emission.max_element()) / (PI * weight_sum).max(1e-20))
}

/// The density of `hit` if its primitive were always selected, or 0 if light sampling omits it.
pub(super) fn compute_max_emitter_pdf(tree: &EmitterTree, hit: &Hit, direction: DVec3, distance: f64) -> f64 {
    if tree.nodes.is_empty() || !is_sampled_emitter(hit.part, hit.material, tree.emission_threshold) {
        return 0.0;
    }
    hit.part.shape.as_mesh().map_or(f64::INFINITY, |mesh| {
        let world_from_object = hit.instance.object_from_world.matrix3.inverse();
        let [a, b, c] =
            mesh.triangle_positions(hit.primitive_index).map(|vertex| world_from_object * vertex.as_dvec3());
        2.0 * distance * distance / (b - a).cross(c - a).dot(direction).abs()
    })
}
