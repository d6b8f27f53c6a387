//! Axis-aligned bounding boxes.

use glam::{Affine3A, Mat3A, Vec3, Vec3A};

use super::Plane;

/// An axis-aligned bounding box. Collect an iterator of points or boxes to get their union.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    /// The corner with the minimum coordinates.
    pub min: Vec3,
    /// The corner with the maximum coordinates.
    pub max: Vec3,
}

impl Bounds {
    /// The box that contains no point: the identity of [`Bounds::union`].
    pub const EMPTY: Self = Self { min: Vec3::INFINITY, max: Vec3::NEG_INFINITY };

    /// The box that contains every point: the identity of [`Bounds::intersection`].
    pub(crate) const INFINITE: Self = Self { min: Vec3::NEG_INFINITY, max: Vec3::INFINITY };

    /// The box around a circle that is perpendicular to the unit vector `axis`.
    pub(crate) fn from_circle(center: Vec3, axis: Vec3, radius: f32) -> Self {
        Self::from_center_half_size(
            center,
            Vec3::from(Vec3::AXES.map(|other| other.cross(axis).length())) * radius,
        )
    }

    /// The box that extends `half_size` from `center` in both directions.
    pub fn from_center_half_size(center: Vec3, half_size: Vec3) -> Self {
        Self { min: center - half_size, max: center + half_size }
    }

    /// Whether `min` exceeds `max` on any axis.
    pub fn is_empty(self) -> bool {
        self.min.cmpgt(self.max).any()
    }

    /// The smallest box that contains both boxes.
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// The points in both boxes.
    pub(crate) fn intersection(self, other: Self) -> Self {
        let overlap = Self { min: self.min.max(other.min), max: self.max.min(other.max) };
        if overlap.is_empty() { Self::EMPTY } else { overlap }
    }

    /// Whether the box is as large as that of a plane, which an instance may have scaled down.
    pub(crate) fn is_unbounded(self) -> bool {
        self.size().max_element() > Plane::EXTENT / 100.0
    }

    /// Replaces each infinite side of a box that is not empty with the extent of a plane.
    pub(crate) fn to_finite(self) -> Self {
        Self {
            min: Vec3::select(self.min.is_finite_mask(), self.min, self.max.min(Vec3::ZERO) - Plane::EXTENT),
            max: Vec3::select(self.max.is_finite_mask(), self.max, self.min.max(Vec3::ZERO) + Plane::EXTENT),
        }
    }

    /// The midpoint of `min` and `max`.
    pub fn center(self) -> Vec3 {
        self.min.midpoint(self.max)
    }

    /// The extent along each axis.
    pub fn size(self) -> Vec3 {
        self.max - self.min
    }

    pub(crate) fn compute_corners(self) -> [Vec3; 8] {
        std::array::from_fn(|bits| {
            Vec3::select([1, 2, 4].map(|bit| bits & bit != 0).into(), self.max, self.min)
        })
    }

    /// Half the surface area, to which the probability that a ray hits the box is proportional.
    pub(crate) fn half_area(self) -> f32 {
        let size = self.size();
        size.x * (size.y + size.z) + size.y * size.z
    }

    /// The box moved by `offset`.
    pub(crate) fn translated(self, offset: Vec3) -> Self {
        Self { min: self.min + offset, max: self.max + offset }
    }

    /// The box grown by `margin` on every side.
    pub(crate) fn expanded(self, margin: f32) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    /// The box's closest point to the origin. Positions relative to it keep their precision in distant
    /// geometry.
    pub(crate) fn local_origin(self) -> Vec3 {
        if self.is_empty() { Vec3::ZERO } else { Vec3::ZERO.clamp(self.min, self.max) }
    }

    /// Expanded by more than the rounding error of a slab test, so that no hit on an edge is missed.
    pub(crate) fn padded(self) -> Self {
        let magnitude = self.min.abs().max(self.max.abs());
        let margin = magnitude * 1e-6 + self.size().max_element() * 1e-5;
        Self { min: self.min - margin, max: self.max + margin }
    }

    /// The bounding box of this box after `transform`.
    pub(crate) fn transformed(self, transform: Affine3A) -> Self {
        if self.is_empty() || transform == Affine3A::IDENTITY {
            return self;
        }
        let abs_matrix: Mat3A = transform.matrix3.abs();
        Self::from_center_half_size(
            transform.transform_point3(self.center()),
            abs_matrix * (self.size() / 2.0),
        )
    }
}

impl FromIterator<Bounds> for Bounds {
    fn from_iter<I: IntoIterator<Item = Bounds>>(boxes: I) -> Self {
        boxes.into_iter().fold(Self::EMPTY, Self::union)
    }
}

impl FromIterator<Vec3> for Bounds {
    #[inline]
    fn from_iter<I: IntoIterator<Item = Vec3>>(points: I) -> Self {
        points.into_iter().map(Vec3A::from).collect()
    }
}

impl FromIterator<Vec3A> for Bounds {
    #[inline]
    fn from_iter<I: IntoIterator<Item = Vec3A>>(points: I) -> Self {
        let include_point = |(min, max): (Vec3A, Vec3A), point| (min.min(point), max.max(point));
        let (min, max) = points.into_iter().fold((Vec3A::INFINITY, Vec3A::NEG_INFINITY), include_point);
        Self { min: min.into(), max: max.into() }
    }
}
