//! Finds the volumes that contain the camera, which are the initial media of every primary ray.

use std::f64::consts::TAU;

use glam::DVec3;

use crate::scene::shape::ShapeRef;
use crate::scene::{Bounds, Geometry, RayGenerator, Scene, Shape};

/// The capacity of a ray's medium stack, which is a `vec4u` in the kernel.
pub(crate) const MAX_NESTED_MEDIA: usize = 4;

/// Above the 0.5 of a point close to an open sheet, and low enough to tolerate small holes.
const MIN_INSIDE_WINDING_NUMBER: f64 = 0.9;

/// For each geometry, the indices and bounds of the parts that enclose a volume.
pub(crate) struct VolumeParts(Vec<Vec<(usize, Bounds)>>);

impl VolumeParts {
    pub(crate) fn new(scene: &Scene) -> Self {
        let collect_parts = |geometry: &Geometry| {
            let parts = geometry.parts.iter().enumerate();
            let volume_parts = parts.filter(|(_, part)| scene.materials[part.material].volume().is_some());
            volume_parts
                .map(|(part_index, part)| (part_index, part.shape.compute_interior_bounds()))
                .collect()
        };
        Self(scene.geometries.iter().map(|geometry| collect_parts(geometry)).collect())
    }

    /// Returns material indices, innermost first. Orthographic rays share no origin, so they start in no medium.
    pub(crate) fn find_camera_media(
        &self,
        scene: &Scene,
        ray_generator: &RayGenerator,
    ) -> [Option<usize>; MAX_NESTED_MEDIA] {
        if self.0.iter().all(Vec::is_empty) || ray_generator.origin_steps != [DVec3::ZERO; 2] {
            return Default::default();
        }
        let ray_origin = ray_generator.move_to_near_plane(ray_generator.origin, ray_generator.forward);
        let mut media = Vec::new();
        for instance in &scene.instances {
            for &(part_index, bounds) in &self.0[instance.geometry] {
                let part = &scene.geometries[instance.geometry].parts[part_index];
                let eye = instance.world_from_object.as_daffine3().inverse().transform_point3(ray_origin);
                let is_in_bounds =
                    (eye.cmpge(bounds.min.as_dvec3()) & eye.cmple(bounds.max.as_dvec3())).all();
                if is_in_bounds && compute_winding_number(&part.shape, eye) > MIN_INSIDE_WINDING_NUMBER {
                    media.push((
                        bounds.transformed(instance.world_from_object).size().length(),
                        part.material,
                    ));
                }
            }
        }
        media.sort_by(|left, right| left.0.total_cmp(&right.0));
        std::array::from_fn(|index| media.get(index).map(|&(_, material)| material))
    }
}

/// 1 inside a closed surface whose front faces point outward, and 0 outside.
fn compute_winding_number(shape: &Shape, point: DVec3) -> f64 {
    match shape.form() {
        // The sum of the triangles' solid angles (Van Oosterom and Strackee, 1983), divided by 4 pi.
        ShapeRef::Mesh(mesh) => (0..mesh.triangles.len())
            .map(|index| {
                let [a, b, c] = mesh
                    .triangle_positions(index)
                    .map(|vertex| (vertex.as_dvec3() - point).normalize_or_zero());
                a.dot(b.cross(c)).atan2(1.0 + a.dot(b) + b.dot(c) + c.dot(a)) / TAU
            })
            .sum(),
        _ => f64::from(shape.contains(point)),
    }
}
