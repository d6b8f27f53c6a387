//! Procedural textures. The CPU counterpart of `shaders/raytrace/solid_texture.wgsl`, which describes the patterns.

use glam::{DMat3, DVec3, FloatExt, Vec3, dvec2, dvec3};

use super::bvh::Hit;
use super::interaction::SurfaceInteraction;
use super::noise::sum_noise_octaves;
use crate::geometry::constants::{HIT_TOLERANCE, SHADOW_PATTERN_DEPTH};
use crate::scene::shape::Ray;
use crate::scene::{Pattern, PatternKind};

impl SurfaceInteraction<'_> {
    /// Multiplies the vertex color by the material's pattern, and tilts the shading normal by its bumps.
    /// `tolerance` bounds the rounding error of the hit's position.
    pub(super) fn apply_solid_texture(&mut self, hit: &Hit, ray: &Ray, cone_width: f64, tolerance: f64) {
        let (texture, normal) = (&self.material.solid_texture, self.geometry.geometric_normal);
        if !texture.has_effect() {
            return;
        }
        let (point, matrix) = self.to_texture_space(hit, ray);
        let point = move_behind_surface(point, matrix * normal, tolerance);
        let cosine = normal.dot(ray.direction);
        let widths = DVec3::from([0, 1, 2].map(|axis| {
            let slope = matrix.row(axis).dot(ray.direction) / cosine.abs().max(1e-6).copysign(cosine);
            cone_width * (matrix.row(axis) - normal * slope).length()
        }));
        if let Some(pattern) = &texture.pattern {
            self.geometry.vertex_color *= evaluate_pattern(pattern, point, widths).extend(1.0);
        }
        if let Some(bumps) = texture.bumps {
            let size = f64::from(bumps.size);
            let noise = sum_noise_octaves(point / size, widths.element_sum() / 2.0 / size, 3, 0.3);
            let slope =
                matrix.transpose() * noise.truncate() * f64::from(bumps.slope) / (matrix * normal).length();
            let smooth_normal = self.geometry.shading_normal;
            self.geometry.shading_normal = (smooth_normal - slope.reject_from(smooth_normal)).normalize();
        }
    }

    /// The unfiltered pattern for a shadow ray.
    pub(super) fn compute_shadow_pattern(&self, hit: &Hit, ray: &Ray) -> Vec3 {
        let Some(pattern) = &self.material.solid_texture.pattern else { return Vec3::ONE };
        let (point, matrix) = self.to_texture_space(hit, ray);
        let direction = (matrix * self.geometry.geometric_normal).normalize();
        let point = move_behind_surface(point, direction, (SHADOW_PATTERN_DEPTH * pattern.size).into());
        evaluate_pattern(pattern, point, DVec3::ZERO)
    }

    /// Returns the hit's position, and the matrix that transforms vectors from world space.
    fn to_texture_space(&self, hit: &Hit, ray: &Ray) -> (DVec3, DMat3) {
        let texture_from_world =
            self.material.solid_texture.texture_from_object.as_daffine3() * hit.instance.object_from_world;
        (texture_from_world.transform_point3(ray.at(self.intersection.t)), texture_from_world.matrix3)
    }
}

/// `direction` is the surface's normal, transformed as a vector to texture space.
fn move_behind_surface(point: DVec3, direction: DVec3, tolerance: f64) -> DVec3 {
    point
        - direction * tolerance
        - direction.normalize() * f64::from(HIT_TOLERANCE) * point.abs().max_element()
}

fn evaluate_pattern(&Pattern { kind, colors, size }: &Pattern, point: DVec3, widths: DVec3) -> Vec3 {
    let (point, widths) = (point / f64::from(size), widths / f64::from(size));
    let fraction = match kind {
        PatternKind::Checker => return colors[0].lerp(colors[1], evaluate_checker(point, widths) as f32),
        PatternKind::Marble => evaluate_marble(point, widths.element_sum() / 2.0),
        PatternKind::Wood => evaluate_wood(point, widths.dot(dvec3(0.1, 0.7, 0.7))),
    };
    let [first_root, second_root] = colors.map(|color| color.map(f32::sqrt));
    first_root.lerp(second_root, fraction as f32).powf(2.0)
}

fn clamp_to_unit(value: f64) -> f64 {
    value.clamp(0.0, 1.0)
}

fn evaluate_checker(point: DVec3, widths: DVec3) -> f64 {
    let filter_square_wave = |axis: usize| {
        let sign = if point[axis].rem_euclid(2.0) < 1.0 { 1.0 } else { -1.0 };
        let edge_distance = (point[axis] - point[axis].round()).abs();
        sign * clamp_to_unit((2.0 * edge_distance).min(2.0 - widths[axis]) / widths[axis].max(1e-9))
    };
    0.5 - 0.5 * (0..3).map(filter_square_wave).product::<f64>()
}

fn evaluate_vein(distance: f64, thickness: f64, width: f64) -> f64 {
    thickness / (thickness + width) * (-distance / (thickness + width)).exp()
}

fn evaluate_marble(point: DVec3, width: f64) -> f64 {
    let vein_normal = dvec3(0.64, 0.48, 0.6);
    let stretched = 0.5 * (point + vein_normal * point.dot(vein_normal));
    let turbulence = sum_noise_octaves(stretched * 0.7, width * 0.7, 7, 0.55).w;
    let cracks = sum_noise_octaves(stretched * 1.3 + 17.0, width * 1.3, 6, 0.5).w;
    let clouds = sum_noise_octaves(stretched + 41.0, width, 5, 0.7).w;
    let distance = ((point.dot(vein_normal) + 1.5 * turbulence).rem_euclid(1.0) - 0.5).abs();
    let strength = clamp_to_unit(0.55 + 1.6 * clouds);
    let vein =
        evaluate_vein(distance, 0.005 + 0.04 * strength * strength, 0.5 * width) * 0.45.lerp(1.0, strength);
    let halo =
        evaluate_vein(distance, 0.13, 0.5 * width) * 0.4 * strength * clamp_to_unit(0.5 + 1.5 * cracks);
    let crack =
        evaluate_vein(cracks.abs(), 0.009, 0.4 * width) * 0.65 * clamp_to_unit(0.5 - 1.8 * turbulence);
    1.0 - (1.0 - vein) * (1.0 - halo) * (1.0 - crack) * (1.0 - 0.14 * clamp_to_unit(0.4 + 1.5 * clouds))
}

fn evaluate_wood(point: DVec3, width: f64) -> f64 {
    let warp = sum_noise_octaves(point * dvec3(0.012, 0.07, 0.07), width * 0.07, 4, 0.4).w;
    let from_pith = 20.0 * (dvec2(point.y, point.z) / 20.0 + dvec2(0.12, 0.35)).map(f64::sin)
        + dvec2(0.0, 4.0 * (point.x / 37.0).sin());
    let radius = from_pith.length() + 4.5 * warp;
    let growth = sum_noise_octaves(dvec3(radius * 0.35, point.x * 0.01, 0.0), width * 0.35, 2, 0.55).w;
    let fibers = sum_noise_octaves(point * dvec3(0.12, 3.0, 3.0), width * 3.0, 3, 0.8).w;
    let season = (radius + 1.3 * growth).rem_euclid(1.0);
    let latewood =
        0.25.lerp((season / 0.85).min((1.0 - season) / 0.15).powi(3), clamp_to_unit(1.5 - 2.0 * width));
    clamp_to_unit(0.2 + latewood * (0.55 + 0.6 * fibers) + 0.45 * fibers + 0.35 * growth + 0.25 * warp)
}
