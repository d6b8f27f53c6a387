//! Fog that absorbs light and replaces it with its own color.

use glam::Vec3;

/// A medium that fades what a ray sees into one color. It does not dim the light of [`Lamp`](super::Lamp)s.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fog {
    /// The radiance of fog that hides everything behind it.
    pub color: Vec3,
    /// The distance over which the transmittance halves at `base_height`; greater than 0.
    pub half_distance: f32,
    /// The rise along [`Scene::up`](super::Scene::up) over which the density halves; `None` for uniform fog.
    pub half_height: Option<f32>,
    /// The height at which `half_distance` applies.
    pub base_height: f32,
}
