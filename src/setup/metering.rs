//! Measures the light on the surfaces in view, to choose one scale for a model's lights.

use glam::Vec3;
use rayon::prelude::*;

use super::SetupOptions;
use super::depth_map::DepthMap;
use super::surface_samples::{SurfacePoint, SurfaceSamples};
use crate::scene::{Camera, Emitter, Lamp, Projection, Scene};

/// Independent of the image size, so that resizing does not change the exposure.
const METERING_SIZE: [usize; 2] = [64, 36];
/// The approximate number of views over an animation or a turntable.
const VIEW_COUNT: usize = 16;

/// Returns the factor for the lights of `scene` that makes the best-lit surfaces in view nearly white, or 0 if
/// nothing is lit. It is that of the brightest view, so it is the same for every frame.
pub(super) fn meter_light_scale(
    scene: &Scene,
    key_lights: &[Lamp],
    surface_samples: &SurfaceSamples,
    options: &SetupOptions,
) -> f32 {
    let model_points: Vec<_> = (surface_samples.samples.iter())
        .map(|sample| {
            (SurfacePoint { position: sample.position, normal: sample.normal }, sample.area_fraction)
        })
        .collect();
    let model_peak = estimate_peak_irradiance(key_lights, &model_points);
    let view_peak = is_view_dependent(&scene.lamps).then(|| meter_views(scene, options)).flatten();
    let is_automatic_camera = options.camera.is_none() && (options.resolve_camera)(scene) == scene.camera;
    let peak = match (model_peak, view_peak) {
        // The automatic camera shows the whole model, whose estimate does not vary with the aspect ratio.
        (Some(model_peak), Some(view_peak)) if is_automatic_camera => {
            Some(model_peak.clamp(view_peak / 1.5, view_peak * 2.0))
        }
        _ => view_peak.or(model_peak),
    };
    peak.map_or(0.0, f32::recip)
}

/// The estimate for a directional light is the same on every surface.
pub(super) fn is_view_dependent(lights: &[Lamp]) -> bool {
    lights.iter().any(|light| matches!(light.emitter, Emitter::Point { .. }))
}

/// Returns the surfaces of `pose` that `camera` sees.
pub(super) fn find_visible_points(pose: &Scene, camera: &Camera) -> Vec<SurfacePoint> {
    DepthMap::render(pose, camera, METERING_SIZE, &[]).collect_points()
}

/// Whether a model's surfaces surround `position`, as a room's do. Above an open floor they cover half of the sphere.
pub(crate) fn is_enclosed(scene: &Scene, position: Vec3) -> bool {
    const FACE_SIZE: usize = 8;
    const MIN_COVERED_FRACTION: f32 = 0.7;
    let bounds = scene.bounds();
    if position.cmplt(bounds.min).any() || position.cmpgt(bounds.max).any() {
        return false;
    }
    let count_covered_pixels = |direction: Vec3| {
        let look_at = position + direction * bounds.size().length();
        let camera = Camera {
            eye: position,
            look_at,
            projection: Projection::Perspective { fov: 90.0 },
            ..Camera::default()
        };
        DepthMap::render(scene, &camera, [FACE_SIZE; 2], &[]).collect_points().len()
    };
    let directions = [Vec3::X, Vec3::Y, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Y, Vec3::NEG_Z];
    let covered_count: usize = directions.into_par_iter().map(count_covered_pixels).sum();
    covered_count as f32 > MIN_COVERED_FRACTION * (directions.len() * FACE_SIZE * FACE_SIZE) as f32
}

fn meter_views(scene: &Scene, options: &SetupOptions) -> Option<f32> {
    let times = scene.animation.choose_sample_times(VIEW_COUNT);
    let view_count = if options.is_turntable { VIEW_COUNT } else { times.len() };
    let meter_view = |index: usize| {
        let pose = scene.at(times[index % times.len()]);
        let degrees = if options.is_turntable { 360.0 * index as f32 / view_count as f32 } else { 0.0 };
        let points = find_visible_points(&pose, &(options.resolve_camera)(&pose).orbited(degrees));
        estimate_peak_irradiance(&pose.lamps, &Vec::from_iter(points.into_iter().map(|point| (point, 1.0))))
    };
    (0..view_count).into_par_iter().filter_map(meter_view).reduce_with(f32::max)
}

/// Returns a high percentile of the unshadowed irradiance at weighted points, or `None` if none is lit.
fn estimate_peak_irradiance(lights: &[Lamp], points: &[(SurfacePoint, f32)]) -> Option<f32> {
    /// The fraction of the lit weight that may exceed white.
    const OVEREXPOSED_FRACTION: f32 = 0.02;
    const MAX_LIGHT_EVALUATIONS: usize = 1 << 22;
    let compute_irradiance = |point: &SurfacePoint| {
        lights.iter().map(|light| estimate_irradiance(light, point)).sum::<Vec3>().max_element()
    };
    let stride = (points.len() * lights.len()).div_ceil(MAX_LIGHT_EVALUATIONS).max(1);
    let irradiances =
        points.iter().step_by(stride).map(|(point, weight)| (compute_irradiance(point), *weight));
    let mut lit_points: Vec<(f32, f32)> =
        irradiances.filter(|(irradiance, _)| irradiance.is_normal()).collect();
    lit_points.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut remaining_weight =
        OVEREXPOSED_FRACTION * lit_points.iter().map(|(_, weight)| weight).sum::<f32>();
    let percentile_point = lit_points.into_iter().find(|(_, weight)| {
        remaining_weight -= weight;
        remaining_weight < 0.0
    });
    percentile_point.map(|(irradiance, _)| irradiance)
}

/// A two-sided estimate, with hard cutoffs at the spot cone and at the range.
fn estimate_irradiance(light: &Lamp, point: &SurfacePoint) -> Vec3 {
    let attenuation = match light.emitter {
        Emitter::Directional { .. } => 1.0,
        Emitter::Rectangle { center, .. } => light.radius.powi(2) / point.position.distance_squared(center),
        Emitter::Point { position, range, spot_cone, .. } => {
            let (from_light, distance) = (point.position - position).normalize_and_length();
            let is_in_cone = spot_cone
                .is_none_or(|spot_cone| spot_cone.direction.dot(from_light) > spot_cone.outer_angle.cos());
            let is_illuminated = is_in_cone && range.is_none_or(|range| distance < range);
            f32::from(is_illuminated) * from_light.dot(point.normal).abs() / (distance * distance)
        }
    };
    light.color * attenuation
}
