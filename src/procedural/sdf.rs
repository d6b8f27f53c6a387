//! 2D signed distance functions of shapes centered on the origin. Distances are negative inside.

use glam::Vec2;

#[inline]
pub(crate) fn distance_to_disc(point: Vec2, radius: f32) -> f32 {
    point.length() - radius
}

#[inline]
pub(crate) fn distance_to_ring(point: Vec2, radius: f32, half_width: f32) -> f32 {
    distance_to_disc(point, radius).abs() - half_width
}

#[inline]
pub(crate) fn distance_to_rectangle(point: Vec2, half_size: [f32; 2]) -> f32 {
    let edge_offset = point.abs() - Vec2::from(half_size);
    edge_offset.max(Vec2::ZERO).length() + edge_offset.max_element().min(0.0)
}

/// A line segment between `endpoints`, with round caps.
#[inline]
pub(crate) fn distance_to_capsule(point: Vec2, endpoints: [[f32; 2]; 2], half_width: f32) -> f32 {
    let (offset, segment) =
        (point - Vec2::from(endpoints[0]), Vec2::from(endpoints[1]) - Vec2::from(endpoints[0]));
    (offset - segment * (offset.dot(segment) / segment.length_squared()).clamp(0.0, 1.0)).length()
        - half_width
}
