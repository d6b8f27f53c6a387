//! Recentering of geometry that is far from its file's origin, such as a survey in UTM coordinates, where
//! consecutive `f32` values are half a meter apart.

use glam::{DVec3, Vec3};

use crate::scene::{Bounds, Camera, Scene};

/// The distance from 0, in multiples of the geometry's size, beyond which an axis is recentered. At this
/// distance, the offset takes 6 of the 24 significand bits of an `f32`.
const MAX_RELATIVE_DISTANCE: f64 = 64.0;
/// Nearer to 0 than this, an `f32` resolves a thousandth of a unit.
const MIN_DISTANCE: f64 = 16_384.0;

/// Returns the [`Scene::origin`] for geometry that consists of `points`. It is 0 on
/// each axis that needs no recentering. Points that are not finite as `f32` are ignored.
pub(super) fn choose_origin(points: impl Iterator<Item = DVec3>) -> DVec3 {
    const MAX_SAMPLE_COUNT: usize = 1024;
    /// A bounding box that is this many times the size of most of the points is set by outliers.
    const MIN_OUTLIER_RATIO: f64 = 8.0;
    let (mut min, mut max) = (DVec3::INFINITY, DVec3::NEG_INFINITY);
    let finite_points = points.filter(|point| point.as_vec3().is_finite());
    let samples = fastrand::Rng::with_seed(0).choose_multiple(
        finite_points.inspect(|&point| (min, max) = (min.min(point), max.max(point))),
        MAX_SAMPLE_COUNT,
    );
    let center = DVec3::from([0, 1, 2].map(|axis| compute_median(samples.iter().map(|point| point[axis]))));
    let radius = compute_median(samples.iter().map(|&point| (point - center).abs().max_element())).max(0.5);
    let has_outliers = (max - min).max_element() > MIN_OUTLIER_RATIO * 2.0 * radius;
    Some(choose_box_origin(center - radius, center + radius))
        .filter(|&origin| has_outliers && is_distant(origin))
        .unwrap_or_else(|| choose_box_origin(min, max))
}

/// Returns 0 if there are no `values`.
fn compute_median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(0.0)
}

fn is_distant(origin: DVec3) -> bool {
    origin.abs().max_element() >= MIN_DISTANCE
}

fn choose_box_origin(min: DVec3, max: DVec3) -> DVec3 {
    let size = (max - min).max_element();
    if !size.is_normal() {
        return DVec3::ZERO;
    }
    // Subtracting a multiple of a power of two adds no rounding error.
    let step = size.log2().ceil().exp2();
    min.midpoint(max).map(|center| {
        if center.abs() > MAX_RELATIVE_DISTANCE * size { (center / step).round() * step } else { 0.0 }
    })
}

/// Returns `positions` relative to `origin`.
pub(super) fn recenter_positions(positions: &[DVec3], origin: DVec3) -> Vec<Vec3> {
    positions.iter().map(|&position| (position - origin).as_vec3()).collect()
}

/// Returns the origin for the part of a World or NFF scene whose positions, parsed as `f32`, have `bounds`.
/// Unless it is 0, the file must be parsed again.
pub(super) fn choose_scene_origin(bounds: Bounds, camera: &Camera) -> DVec3 {
    // Precision matters most near the camera, however far the geometry extends.
    let is_in_view = camera.look_at.cmpge(bounds.min).all() && camera.look_at.cmple(bounds.max).all();
    let camera_origin = choose_bounds_origin([camera.eye, camera.look_at].into_iter().collect())
        .map(|coordinate| if coordinate.abs() < MIN_DISTANCE { 0.0 } else { coordinate });
    if is_in_view && is_distant(camera_origin) { camera_origin } else { choose_bounds_origin(bounds) }
}

/// Like [`choose_scene_origin`], but independent of the camera.
pub(super) fn choose_bounds_origin(bounds: Bounds) -> DVec3 {
    // The padding covers the rounding error of `bounds`, and makes the origin exact as an `f32`.
    let Bounds { min, max } = bounds.padded();
    let origin = choose_box_origin(min.as_dvec3(), max.as_dvec3());
    if is_distant(origin) { origin } else { DVec3::ZERO }
}

/// Returns the number `token`, whose `f32` value is `coordinate`, relative to `origin`.
pub(super) fn recenter_coordinate(coordinate: f32, token: &str, origin: f64) -> f32 {
    if origin == 0.0 { coordinate } else { (token.parse().unwrap_or(f64::from(coordinate)) - origin) as f32 }
}

/// Returns an empty scene whose default camera keeps its position in the file's coordinates.
pub(super) fn create_scene(origin: DVec3) -> Scene {
    let mut scene = Scene { origin, ..Scene::default() };
    scene.camera.eye -= origin.as_vec3();
    scene.camera.look_at -= origin.as_vec3();
    scene
}
