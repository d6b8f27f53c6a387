//! A ground that is invisible except for the shadows and the reflection that it receives.

use glam::Vec3;

use super::Bounds;

/// A disk that darkens the background where the scene shadows it. It is visible only from above, only to camera
/// rays that hit nothing opaque, and does not change the lighting, so it must be below all geometry.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ShadowCatcher {
    /// The center of the disk.
    pub center: Vec3,
    /// The unit normal of its visible side.
    pub normal: Vec3,
    /// Shadows and reflections have their full strength within this distance from `center`.
    pub inner_radius: f32,
    /// Beyond it they fade out, and end at this distance or at the image's border, whichever is nearer.
    pub outer_radius: f32,
    /// The opacity of the scene's reflection, from 0 to 1.
    pub reflectance: f32,
}

impl ShadowCatcher {
    /// Returns the catcher on which `bounds` stands, or `None` if it is empty. `up` is a coordinate axis.
    pub fn below(bounds: Bounds, up: Vec3, reflectance: f32) -> Option<Self> {
        let (height, diagonal) = (bounds.size().dot(up.abs()), bounds.size().length());
        let footprint_radius = bounds.size().reject_from_normalized(up).length() / 2.0;
        (!bounds.is_empty() && diagonal > 0.0).then(|| Self {
            // The small offset keeps a flat base from being coincident with the ground.
            center: bounds.center() - up * (height / 2.0 + 2e-4 * diagonal),
            normal: up,
            inner_radius: 0.7 * footprint_radius,
            outer_radius: footprint_radius + 0.75 * diagonal,
            reflectance,
        })
    }
}
