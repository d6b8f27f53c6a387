//! The debug views. The CPU counterpart of `shaders/raytrace/debug/`, except for the boxes of the kernels' BVH.

use glam::{DVec2, DVec3, FloatExt, Vec3, Vec4};

use super::{Hit, SurfaceInteraction, WhittedIntegrator};
use crate::frame::debug_view::{
    ANALYTIC_SHAPE_COLOR, BACKGROUND_DEPTH, DEBUG_ALPHA_THRESHOLD, FAR_DEPTH_BRIGHTNESS, GRAZING_BRIGHTNESS,
    ISOLINE_SPACING, MESH_COLOR, MIN_WIRE_OPACITY, TRANSPARENT_WIRE_COLOR, WIRE_BRIGHTNESS, WIRE_FADE_SIZE,
    WIRE_WIDTH, WIREFRAME_MIN_COVERAGE,
};
use crate::frame::{DebugView, FilmPixel, FilmPlane, Settings};
use crate::geometry::OpacityClass;
use crate::scene::shape::Ray;
use crate::scene::{RayGenerator, Surface, linear_from_srgb, srgb_from_linear};

/// A primary ray and the layers along it, composited front to back. Colors and values are premultiplied.
pub(crate) struct DebugSample<'a> {
    view: DebugView,
    settings: &'a Settings,
    ray_generator: &'a RayGenerator,
    ray: Ray,
    color: Vec3,
    raw_value: Vec3,
    transmittance: f32,
}

impl WhittedIntegrator<'_> {
    pub(crate) fn trace_debug_ray(&mut self, sample: &mut DebugSample) {
        self.counters.rays.primary += 1;
        let (ray, [cone_width, _]) = (sample.ray, sample.ray_generator.compute_ray_cone(self.sample_count));
        if let Some(grid) = &self.scene.grid {
            for interaction in self.iter_grid_interactions(grid, ray, cone_width) {
                if !sample.add_layer(&interaction, None, interaction.compute_coverage(&mut 0)) {
                    break;
                }
            }
        } else {
            self.trace_debug_ray_in_bvh(sample, cone_width);
        }
        self.counters.rays.primary_hits = u64::from(sample.transmittance < 1.0);
    }

    fn trace_debug_ray_in_bvh(&mut self, sample: &mut DebugSample, initial_cone_width: f64) {
        self.min_coverage = if sample.view == DebugView::Wireframe { WIREFRAME_MIN_COVERAGE } else { 0.0 };
        let (ray, mut min_hit_key) = (sample.ray, None);
        while let Some((hit, coverage, _)) = self.find_next_hit(&ray, min_hit_key) {
            let t = hit.intersection.t;
            if t > self.primary_t_max || self.is_sky_hit(&hit) {
                break;
            }
            let cone_width = initial_cone_width + self.spread_angle * t;
            let mut interaction = SurfaceInteraction::new(hit, &ray, cone_width, self.is_linear);
            let tolerance = self.create_spawn_point(&ray, &interaction).origin_offset;
            interaction.apply_solid_texture(&hit, &ray, cone_width, tolerance);
            // A Doom map's coordinates count texels, so they are divided by the texture's size.
            if let (DebugView::Uv, Some(_), Some(binding)) =
                (sample.view, &self.scene.sector_lighting, &hit.material.color_map)
            {
                let uv = &mut interaction.geometry.uv[0];
                *uv = binding.texture_from_uv.as_daffine2().transform_point2(*uv);
            }
            // The kernels' BVH omits a part that is transparent as a whole.
            let is_drawn = hit.opacity_class != OpacityClass::Transparent;
            if is_drawn && !sample.add_layer(&interaction, Some(&hit), coverage) {
                break;
            }
            min_hit_key = Some(self.advance_hit_key(min_hit_key, &hit, &ray));
        }
    }
}

impl<'a> DebugSample<'a> {
    pub(crate) fn new(
        view: DebugView,
        settings: &'a Settings,
        ray_generator: &'a RayGenerator,
        ray: Ray,
    ) -> Self {
        Self {
            view,
            settings,
            ray_generator,
            ray,
            color: Vec3::ZERO,
            raw_value: Vec3::ZERO,
            transmittance: 1.0,
        }
    }

    pub(crate) fn add_to_pixel(&self, pixel: &mut FilmPixel) {
        let is_first_sample = pixel.sample_count() == 0;
        pixel[FilmPlane::RawValue] += match self.view {
            // A mean of two depths lies on neither surface, so only the pixel's center counts.
            DebugView::Depth if !is_first_sample => Vec4::ZERO,
            DebugView::Depth => (self.raw_value + self.transmittance * BACKGROUND_DEPTH).extend(1.0),
            _ => self.raw_value.extend(1.0),
        };
        pixel[FilmPlane::Radiance] += self.color.extend(1.0);
        pixel[FilmPlane::Coverage] += Vec4::splat(1.0 - self.transmittance);
    }

    /// `hit` is `None` in a maze. Returns whether anything behind the surface is visible.
    fn add_layer(&mut self, surface: &SurfaceInteraction, hit: Option<&Hit>, coverage: f32) -> bool {
        let RayGenerator { forward, clip_planes, .. } = self.ray_generator;
        let depth = f64::from(clip_planes.near) + surface.intersection.t * self.ray.direction.dot(*forward);
        let is_opaque = coverage >= DEBUG_ALPHA_THRESHOLD;
        let (color, raw_value, opacity) = match self.view {
            DebugView::Normal => {
                let normal = compute_normal(surface);
                (normal * 0.5 + 0.5, normal, is_opaque.into())
            }
            DebugView::Albedo => {
                let albedo = compute_albedo(surface);
                (srgb_from_linear(albedo), albedo, coverage)
            }
            DebugView::Uv => {
                let uv = surface.geometry.uv[0];
                let wrap =
                    |value: f64| if (value - 0.5).abs() < 0.5001 { value } else { value.rem_euclid(1.0) };
                let [color, raw_value] = [uv.map(wrap), uv].map(|uv| uv.as_vec2().extend(0.0));
                (color.clamp(Vec3::ZERO, Vec3::ONE), raw_value, is_opaque.into())
            }
            DebugView::Depth => {
                let ([near, far], depth) = (self.settings.depth_range.unwrap_or_default(), depth as f32);
                let fraction = ((depth / near).ln() / (far / near).ln()).clamp(0.0, 1.0);
                (Vec3::splat(1.0.lerp(FAR_DEPTH_BRIGHTNESS, fraction)), Vec3::splat(depth), is_opaque.into())
            }
            DebugView::Wireframe | DebugView::Bvh => {
                let color = self.compute_wireframe_color(surface, hit, depth, is_opaque);
                (color.truncate(), linear_from_srgb(color.truncate()), color.w)
            }
        };
        let weight = self.transmittance * opacity;
        self.color += weight * color;
        self.raw_value += weight * raw_value;
        self.transmittance -= weight;
        self.transmittance > 0.0
    }

    /// Returns a color with straight alpha.
    fn compute_wireframe_color(
        &self,
        surface: &SurfaceInteraction,
        hit: Option<&Hit>,
        depth: f64,
        is_opaque: bool,
    ) -> Vec4 {
        let (rays, geometry, direction) = (self.ray_generator, &surface.geometry, self.ray.direction);
        let offsets = [0, 1].map(|axis| rays.origin_steps[axis] + depth * rays.direction_steps[axis]);
        let (normal, cosine) = (geometry.geometric_normal, geometry.geometric_normal.dot(direction));
        let lines = LineFilter {
            differentials: offsets.map(|offset| offset - direction * normal.dot(offset) / cosine),
            pixel_size: offsets[0].length(),
            width: self.settings.compute_line_filter_width().into(),
        };
        let uv_coordinates = [0, 1].map(|axis| (geometry.uv[0][axis], geometry.uv_gradients[0][axis]));
        let (color, coverages) = match hit.map(|hit| (hit, hit.part.shape.as_mesh())) {
            Some((hit, Some(mesh))) => {
                let world_from_object = hit.instance.object_from_world.inverse();
                let vertices = (mesh.triangle_positions(hit.primitive_index))
                    .map(|vertex| world_from_object.transform_point3(vertex.as_dvec3()));
                (
                    MESH_COLOR,
                    [lines.compute_edge_coverage(vertices, normal, self.ray.at(hit.intersection.t)); 2],
                )
            }
            Some(_) => (ANALYTIC_SHAPE_COLOR, uv_coordinates.map(|uv| lines.compute_uv_line_coverage(uv))),
            None => (MESH_COLOR, uv_coordinates.map(|uv| lines.compute_isoline_coverage(uv, 1.0))),
        };
        let line_coverage = coverages[0].max(coverages[1]) as f32;
        let brightness =
            GRAZING_BRIGHTNESS.lerp(1.0, cosine.abs() as f32) * 1.0.lerp(WIRE_BRIGHTNESS, line_coverage);
        if is_opaque {
            (color * brightness).with_w(1.0)
        } else {
            TRANSPARENT_WIRE_COLOR.with_w(line_coverage)
        }
    }
}

fn compute_normal(surface: &SurfaceInteraction) -> Vec3 {
    let geometry = &surface.geometry;
    let normal = match &surface.material.surface {
        Surface::MetallicRoughness(pbr) => {
            surface.apply_normal_maps(&[&pbr.normal_map, &pbr.second_normal_map], pbr.normal_scale)
        }
        // Its vertex normals need not agree with its winding.
        Surface::BlinnPhong(_) => {
            geometry.shading_normal * geometry.shading_normal.dot(geometry.geometric_normal).signum()
        }
    };
    surface.face_forward(normal).as_vec3()
}

/// Returns a linear color.
fn compute_albedo(surface: &SurfaceInteraction) -> Vec3 {
    let color =
        (surface.compute_base_color() / surface.material.color.max(Vec3::ONE)).clamp(Vec3::ZERO, Vec3::ONE);
    if surface.is_linear { color } else { linear_from_srgb(color) }
}

/// A surface coordinate's value and its spatial gradient.
type Coordinate = (f64, DVec3);

/// Computes how much of a sample the lines on a surface cover.
struct LineFilter {
    /// The changes of the hit's position to the next column and the next row.
    differentials: [DVec3; 2],
    /// At the hit, perpendicular to the view axis.
    pixel_size: f64,
    /// In pixels.
    width: f64,
}

impl LineFilter {
    fn compute_image_slope(&self, gradient: DVec3) -> f64 {
        DVec2::from(self.differentials.map(|differential| differential.dot(gradient))).length()
    }

    /// The line on which the coordinate is 0.
    fn compute_line_coverage(&self, (value, gradient): Coordinate) -> f64 {
        let distance = value.abs() / self.compute_image_slope(gradient);
        ((0.5 * f64::from(WIRE_WIDTH) - distance) / self.width + 0.5).clamp(0.0, 1.0)
    }

    fn compute_edge_coverage(&self, [a, b, c]: [DVec3; 3], normal: DVec3, point: DVec3) -> f64 {
        let (mut coverage, mut max_altitude) = (0.0_f64, 0.0_f64);
        for [start, end, opposite] in [[a, b, c], [b, c, a], [c, a, b]] {
            let gradient = normal.cross(end - start);
            coverage = coverage.max(self.compute_line_coverage((gradient.dot(point - start), gradient)));
            max_altitude =
                max_altitude.max(gradient.dot(opposite - start).abs() / self.compute_image_slope(gradient));
        }
        coverage * f64::from(MIN_WIRE_OPACITY.lerp(1.0, (max_altitude as f32 / WIRE_FADE_SIZE).min(1.0)))
    }

    fn compute_isoline_coverage(&self, (value, gradient): Coordinate, spacing: f64) -> f64 {
        let opacity = spacing / self.compute_image_slope(gradient) / (3.0 * f64::from(WIRE_WIDTH)) - 0.5;
        self.compute_line_coverage((value - spacing * (value / spacing).round(), gradient))
            * opacity.clamp(0.0, 1.0)
    }

    fn compute_uv_line_coverage(&self, coordinate @ (_, gradient): Coordinate) -> f64 {
        if gradient == DVec3::ZERO {
            return 0.0;
        }
        let level = (f64::from(ISOLINE_SPACING) * self.pixel_size * gradient.length()).log2();
        let [fine, coarse] =
            [0.0, 1.0].map(|step| self.compute_isoline_coverage(coordinate, (level.ceil() + step).exp2()));
        0.5 * coarse.max(fine * (level.ceil() - level))
    }
}
