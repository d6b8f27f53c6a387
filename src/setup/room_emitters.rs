//! Emissive surfaces illuminate nothing in a Whitted ray tracer. Where they are a room's light source, each
//! gets a proxy point light.

use std::f32::consts::PI;

use glam::Vec3;
use rayon::prelude::*;

use super::depth_map::DepthMap;
use super::metering::find_visible_points;
use super::surface_samples::{SurfacePoint, SurfaceSample, SurfaceSamples};
use crate::scene::{Camera, Emitter, Falloff, Lamp, LightRole, Projection, Scene, SpotCone, Surface};

const MAX_PROXY_LIGHTS: usize = 16;
/// The fraction of the emitted power that a room captures.
const MIN_CAPTURED_FRACTION: f32 = 0.6;
/// The fraction of the surfaces in view that a room's emitters light directly.
const MIN_LIT_FRACTION: f32 = 0.25;
/// In degrees.
const SHADOW_MAP_FOV: f32 = 160.0;
const SHADOW_MAP_SIZE: usize = 64;
/// In scene diagonals.
const SHADOW_MAP_TOLERANCE: f32 = 0.01;

/// The strongest emitters of a model, if its own surfaces capture most of their light.
pub(super) struct RoomEmitters {
    emitters: Vec<AreaEmitter>,
    scene_diagonal: f32,
}

impl RoomEmitters {
    pub(super) fn find(scene: &Scene, surface_samples: &SurfaceSamples) -> Option<Self> {
        let mut emitters: Vec<AreaEmitter> =
            (surface_samples.samples.chunk_by(|a, b| a.part_key == b.part_key))
                .filter_map(|samples| AreaEmitter::from_samples(scene, samples))
                .collect();
        emitters.sort_by(|a, b| b.power.element_sum().total_cmp(&a.power.element_sum()));
        emitters.truncate(MAX_PROXY_LIGHTS);
        let sum_power = |emitter: &AreaEmitter| emitter.power.element_sum();
        let captured_power: f32 = emitters
            .iter()
            .map(|emitter| sum_power(emitter) * emitter.estimate_captured_fraction(surface_samples))
            .sum();

        (captured_power > MIN_CAPTURED_FRACTION * emitters.iter().map(sum_power).sum::<f32>())
            .then_some(Self { emitters, scene_diagonal: surface_samples.diagonal })
    }

    /// Whether the emitters light much of what one of `cameras` sees. Those of a vehicle are enclosed too, but
    /// do not light its exterior.
    pub(super) fn illuminates_any_view(&self, pose: &Scene, cameras: &[Camera]) -> bool {
        let materials: Vec<usize> = self.emitters.iter().map(|emitter| emitter.material).collect();
        let shadow_maps: Vec<Vec<DepthMap>> =
            self.emitters.par_iter().map(|emitter| emitter.render_shadow_maps(pose, &materials)).collect();
        let tolerance = SHADOW_MAP_TOLERANCE * self.scene_diagonal;
        let is_lit = |point: &&SurfacePoint| {
            self.emitters.iter().zip(&shadow_maps).any(|(emitter, maps)| {
                point.normal.dot(emitter.center - point.position) > 0.0
                    && maps.iter().any(|map| map.is_visible(point.position, tolerance))
            })
        };
        cameras.iter().any(|camera| {
            let points = find_visible_points(pose, camera);
            points.iter().filter(is_lit).count() as f32 > MIN_LIT_FRACTION * points.len() as f32
        })
    }

    /// Also clears `casts_shadow` of the emitters' materials.
    pub(super) fn create_proxy_lights(&self, scene: &mut Scene) -> Vec<Lamp> {
        let create_light = |emitter: &AreaEmitter| {
            let material = &mut scene.materials[emitter.material];
            material.casts_shadow = false;
            emitter.to_point_light(&material.name, self.scene_diagonal)
        };
        self.emitters.iter().map(create_light).collect()
    }
}

/// A part with uniform emission.
struct AreaEmitter {
    material: usize,
    center: Vec3,
    /// `None` for an omnidirectional emitter.
    normal: Option<Vec3>,
    area: f32,
    power: Vec3,
}

impl AreaEmitter {
    fn from_samples(scene: &Scene, samples: &[SurfaceSample]) -> Option<Self> {
        let material = samples[0].material;
        let Surface::MetallicRoughness(surface) = &scene.materials[material].surface else { return None };
        let area_fraction: f32 = samples.iter().map(|sample| sample.area_fraction).sum();
        // Models use weak or widespread emission as a substitute for ambient light, not as a light source.
        if surface.emission_map.is_some() || surface.emission.max_element() < 1.0 || area_fraction > 0.25 {
            return None;
        }
        let compute_mean = |get_attribute: fn(&SurfaceSample) -> Vec3| {
            samples.iter().map(get_attribute).sum::<Vec3>() / samples.len() as f32
        };
        let area = samples.iter().map(|sample| sample.area).sum();
        let normal = Some(compute_mean(|sample| sample.normal)).filter(|normal| normal.length() > 0.5);
        let (center, power) = (compute_mean(|sample| sample.position), surface.emission * area);
        Some(Self { material, center, normal: normal.map(Vec3::normalize), area, power })
    }

    /// The fraction of the emitted power that reaches distant front faces. It is near 1 in a room.
    fn estimate_captured_fraction(&self, surface_samples: &SurfaceSamples) -> f32 {
        let compute_form_factor = |sample: &SurfaceSample| {
            let (from_light, distance) =
                ((sample.position - self.center) / surface_samples.diagonal).normalize_and_length();
            let emitter_cosine = self.normal.map_or(0.25, |normal| normal.dot(from_light).max(0.0));
            let projected_area = (-sample.normal.dot(from_light)).max(0.0) * sample.area;
            if distance > 0.1 { emitter_cosine * projected_area / (PI * distance * distance) } else { 0.0 }
        };
        surface_samples.samples.iter().map(compute_form_factor).sum::<f32>().min(1.0)
    }

    /// One depth map for each side that emits.
    fn render_shadow_maps(&self, pose: &Scene, skipped_materials: &[usize]) -> Vec<DepthMap> {
        let render_side = |direction: Vec3| {
            // Keeps `look_at` distinct from `eye` far from the origin.
            let look_at = self.center + direction * self.center.length().max(1.0);
            let projection = Projection::Perspective { fov: SHADOW_MAP_FOV };
            let camera = Camera { eye: self.center, look_at, projection, ..Camera::default() };
            DepthMap::render(pose, &camera, [SHADOW_MAP_SIZE; 2], skipped_materials)
        };
        self.normal
            .map_or(vec![pose.up, -pose.up], |normal| vec![normal])
            .into_iter()
            .map(render_side)
            .collect()
    }

    fn to_point_light(&self, name: &str, scene_diagonal: f32) -> Lamp {
        let radius = (self.area / PI).sqrt().min(0.05) * scene_diagonal;
        // Offset along the normal, so that the light's sphere does not intersect the wall behind the emitter.
        let position = self.center + self.normal.unwrap_or_default() * radius * 1.05;
        let spot_cone = self.normal.map(|direction| SpotCone {
            direction,
            inner_angle: 0.35 * PI,
            outer_angle: 0.75 * PI,
        });
        let emitter = Emitter::Point { position, falloff: Falloff::InverseSquare, range: None, spot_cone };
        // A convex emitter's mean projected area is a quarter of its area.
        let projected_fraction = if self.normal.is_some() { 1.0 } else { 0.25 };
        let color = self.power * (projected_fraction * scene_diagonal * scene_diagonal / PI);
        Lamp { name: name.into(), color, emitter, radius, role: LightRole::EmissionProxy }
    }
}
