//! A low-resolution depth buffer. For a few thousand rays, one pass over the triangles is much faster than
//! building a BVH.

use std::ops::Range;

use glam::{DAffine3, DMat3, DVec2, DVec3, Vec3};

use super::surface_samples::SurfacePoint;
use crate::scene::{AlphaMode, Bounds, Camera, ClipPlanes, Instance, Material, Projection, Scene};

/// Instances are drawn nearest first, until they exceed this number of triangles.
const MAX_TRIANGLE_COUNT: u64 = 10_000_000;

/// In raster space the camera looks along +z. The point (x, y, z) has the pixel coordinates (x, y) / z under a
/// perspective projection, and (x, y) under an orthographic one.
pub(super) struct DepthMap {
    raster_from_world: DAffine3,
    is_perspective: bool,
    clip_planes: ClipPlanes,
    size: [usize; 2],
    /// Row-major: the nearest surface at each pixel center, and its raster z.
    pixels: Vec<Option<(f64, SurfacePoint)>>,
}

impl DepthMap {
    /// Draws the opaque meshes of `pose`, except those whose index into `Scene::materials` is in
    /// `skipped_materials`.
    pub(super) fn render(
        pose: &Scene,
        camera: &Camera,
        size: [usize; 2],
        skipped_materials: &[usize],
    ) -> Self {
        let rays = camera.build_ray_generator(size.map(|length| length as u32));
        let is_perspective = matches!(camera.projection, Projection::Perspective { .. });
        let [x_step, y_step] = if is_perspective { rays.direction_steps } else { rays.origin_steps };
        let axes = DMat3::from_cols(x_step, y_step, rays.direction);
        let raster_from_world = DAffine3::from_mat3_translation(axes, rays.origin).inverse();
        let mut map = Self {
            raster_from_world,
            is_perspective,
            clip_planes: camera.clip_planes,
            size,
            pixels: vec![None; size[0] * size[1]],
        };

        let geometry_bounds: Vec<Bounds> = pose.geometries.iter().map(|geometry| geometry.bounds()).collect();
        let find_depth_in_view = |instance: &Instance| {
            let raster_from_object = raster_from_world * instance.world_from_object.as_daffine3();
            let corners = geometry_bounds[instance.geometry].compute_corners();
            let corners = corners.map(|corner| raster_from_object.transform_point3(corner.as_dvec3()));
            map.find_pixel_ranges(&corners)?;
            Some(corners.iter().map(|corner| corner.z).fold(f64::INFINITY, f64::min))
        };
        let mut instances: Vec<(f64, &Instance)> = (pose.instances.iter())
            .filter_map(|instance| Some((find_depth_in_view(instance)?, instance)))
            .collect();
        instances.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut triangle_count = 0;
        for (_, instance) in instances {
            map.draw_instance(pose, instance, skipped_materials);
            triangle_count += pose.geometries[instance.geometry].triangle_count();
            if triangle_count > MAX_TRIANGLE_COUNT {
                break;
            }
        }
        map
    }

    /// The visible point of each pixel that has one. Its normal faces the camera.
    pub(super) fn collect_points(&self) -> Vec<SurfacePoint> {
        self.pixels.iter().flatten().map(|&(_, point)| point).collect()
    }

    /// Whether `position` is in view, and at most `tolerance` behind the plane of its pixel's surface.
    pub(super) fn is_visible(&self, position: Vec3, tolerance: f32) -> bool {
        let point = self.raster_from_world.transform_point3(position.as_dvec3());
        let (pixel, [width, height]) = (self.project_point(point), self.size);
        point.z > 0.0
            && (0.0..width as f64).contains(&pixel.x)
            && (0.0..height as f64).contains(&pixel.y)
            && self.pixels[pixel.y as usize * width + pixel.x as usize]
                .is_none_or(|(_, surface)| surface.normal.dot(position - surface.position) > -tolerance)
    }

    fn project_point(&self, point: DVec3) -> DVec2 {
        if self.is_perspective { point.truncate() / point.z } else { point.truncate() }
    }

    /// The columns and rows whose centers the convex hull of `points` may cover, or `None` if there are none.
    fn find_pixel_ranges(&self, points: &[DVec3]) -> Option<[Range<usize>; 2]> {
        match points.iter().filter(|point| point.z > 0.0).count() {
            0 => return None,
            count if count < points.len() && self.is_perspective => return Some(self.size.map(|end| 0..end)),
            _ => {}
        }
        let pixels = points.iter().map(|&point| self.project_point(point) + 0.5);
        let (min, max) = pixels.fold((DVec2::INFINITY, DVec2::NEG_INFINITY), |(min, max), pixel| {
            (min.min(pixel), max.max(pixel))
        });
        let ranges = [0, 1].map(|axis| min[axis] as usize..(max[axis] as usize).min(self.size[axis]));
        ranges.iter().all(|range| !range.is_empty()).then_some(ranges)
    }

    fn draw_instance(&mut self, pose: &Scene, instance: &Instance, skipped_materials: &[usize]) {
        let world_from_object = instance.world_from_object.as_daffine3();
        let raster_from_object = self.raster_from_world * world_from_object;
        let world_from_raster = self.raster_from_world.inverse();
        let world_from_raster_normal = self.raster_from_world.matrix3.transpose();
        let winding_sign = raster_from_object.matrix3.determinant().signum();
        for part in &pose.geometries[instance.geometry].parts {
            let material = &pose.materials[part.material];
            let is_drawn = is_opaque(material) && !skipped_materials.contains(&part.material);
            let Some(mesh) = part.shape.as_mesh().filter(|_| is_drawn) else { continue };
            for triangle_index in 0..mesh.triangles.len() {
                let vertices = (mesh.triangle_positions(triangle_index))
                    .map(|vertex| raster_from_object.transform_point3(vertex.as_dvec3()));
                let Some([columns, rows]) = self.find_pixel_ranges(&vertices) else { continue };
                let normal = (vertices[1] - vertices[0]).cross(vertices[2] - vertices[0]) * winding_sign;
                for (column, row) in rows.flat_map(|row| columns.clone().map(move |column| (column, row))) {
                    let center = DVec2::new(column as f64, row as f64) + 0.5;
                    let (origin, direction) = match self.is_perspective {
                        true => (DVec3::ZERO, center.extend(1.0)),
                        false => (center.extend(0.0), DVec3::Z),
                    };
                    let facing_sign = -normal.dot(direction).signum();
                    let pixel = &mut self.pixels[row * self.size[0] + column];
                    if let Some(depth) = intersect_triangle(vertices.map(|vertex| vertex - origin), direction)
                        && (self.clip_planes.near..self.clip_planes.far).contains(&(depth as f32))
                        && (facing_sign > 0.0 || !material.has_backface_culling())
                        && pixel.is_none_or(|(nearest_depth, _)| depth < nearest_depth)
                    {
                        let position =
                            world_from_raster.transform_point3(origin + direction * depth).as_vec3();
                        let normal = (world_from_raster_normal * normal * facing_sign).normalize().as_vec3();
                        *pixel = Some((depth, SurfacePoint { position, normal }));
                    }
                }
            }
        }
    }
}

fn is_opaque(material: &Material) -> bool {
    let has_alpha = material.alpha < 1.0 || material.alpha_map().is_some();
    !material.is_transmissive() && (material.alpha_mode == AlphaMode::Opaque || !has_alpha)
}

/// Returns the positive multiple of `direction` that lies in the triangle.
fn intersect_triangle([a, b, c]: [DVec3; 3], direction: DVec3) -> Option<f64> {
    let weights = DVec3::from_array([b.cross(c), c.cross(a), a.cross(b)].map(|normal| normal.dot(direction)));
    let is_inside = weights.min_element() >= 0.0 || weights.max_element() <= 0.0;
    Some(a.dot(b.cross(c)) / weights.element_sum()).filter(|&t| is_inside && t > 0.0 && t.is_finite())
}
