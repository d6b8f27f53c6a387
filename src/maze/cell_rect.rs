//! Integer rectangles in cell coordinates.

use glam::IVec2;

/// An axis-aligned rectangle of cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CellRect {
    /// The top left cell, inclusive.
    pub min: IVec2,
    /// The bottom right cell, inclusive.
    pub max: IVec2,
}

impl CellRect {
    /// Creates the rectangle that spans two opposite corners, in any order.
    pub fn from_corners(first_corner: IVec2, second_corner: IVec2) -> Self {
        Self { min: first_corner.min(second_corner), max: first_corner.max(second_corner) }
    }

    pub(crate) fn from_size(size: IVec2) -> Self {
        Self { min: IVec2::ZERO, max: size - 1 }
    }

    pub(crate) fn size(self) -> IVec2 {
        (self.max - self.min + 1).max(IVec2::ZERO)
    }

    pub(crate) fn inflate(self, margin: i32) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    pub(crate) fn union_cell(self, cell: IVec2) -> Self {
        Self { min: self.min.min(cell), max: self.max.max(cell) }
    }

    /// The result is empty if the rectangles are disjoint.
    pub(crate) fn intersect(self, other: Self) -> Self {
        Self { min: self.min.max(other.min), max: self.max.min(other.max) }
    }

    pub(crate) fn contains(self, cell: IVec2) -> bool {
        self.min.cmple(cell).all() && cell.cmple(self.max).all()
    }

    pub(crate) fn corners(self) -> [IVec2; 4] {
        [self.min, self.min.with_x(self.max.x), self.max, self.min.with_y(self.max.y)]
    }

    pub(crate) fn edges(self) -> [Self; 4] {
        let corners = self.corners();
        [0, 1, 2, 3].map(|side_index| Self::from_corners(corners[side_index], corners[(side_index + 1) % 4]))
    }

    /// Iterates over the cells in row-major order.
    pub fn cells(self) -> impl Iterator<Item = IVec2> {
        let Self { min, max } = self;
        (min.y..max.y + 1).flat_map(move |y| (min.x..max.x + 1).map(move |x| IVec2::new(x, y)))
    }
}
