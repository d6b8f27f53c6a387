//! The order of coincident hits along a ray.

use super::constants::{FRONT_FACE_PRIORITY, PRIORITY_CLASS_SHIFT};
use crate::scene::{AlphaMode, Material, Shape};

/// The range of coverage over a part's surface.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OpacityClass {
    Transparent,
    Opaque,
    /// Coverage is either 0 or 1 at each point.
    Masked,
    Blended,
}

impl OpacityClass {
    pub(crate) fn from_surface(shape: &Shape, material: &Material) -> Self {
        let (min_alpha, max_alpha) = shape.compute_alpha_range();
        let has_alpha_map = material.alpha_map().is_some();
        let compute_coverage = |alpha: f32| material.alpha_mode.compute_coverage(alpha * material.alpha);
        match material.alpha_mode {
            AlphaMode::Blend if material.animated_properties().coverage => Self::Blended,
            AlphaMode::Mask(_) if material.animated_properties().coverage => Self::Masked,
            _ if compute_coverage(max_alpha) <= 0.0 => Self::Transparent,
            _ if compute_coverage(if has_alpha_map { 0.0 } else { min_alpha }) >= 1.0 => Self::Opaque,
            AlphaMode::Blend => Self::Blended,
            _ => Self::Masked,
        }
    }

    /// Among coincident hits the highest priority comes first: blended, then masked, then opaque, so that a
    /// decal is visible; transmissive last, so that no ray leaks through the floor under a glass object. Ties
    /// go to the higher `primitive_id`, which is the index within the geometry.
    pub(crate) fn compute_priority(self, is_transmissive: bool, primitive_id: u32) -> u32 {
        let class_priority = match self {
            Self::Blended => 3,
            Self::Masked => 2,
            Self::Opaque | Self::Transparent => u32::from(!is_transmissive),
        };
        class_priority << PRIORITY_CLASS_SHIFT | primitive_id
    }
}

/// Within a class a front face comes first, so that each side of a two-sided surface shows the face that
/// points to it. The transmissive class is exempt: its opposite faces belong to two solids that touch.
pub(crate) fn compute_hit_priority(primitive_priority: u32, is_front_face: bool) -> u32 {
    let is_promoted = is_front_face && primitive_priority >= 1 << PRIORITY_CLASS_SHIFT;
    primitive_priority | if is_promoted { FRONT_FACE_PRIORITY } else { 0 }
}
