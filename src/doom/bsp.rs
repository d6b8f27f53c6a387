//! A map's binary space partitioning (BSP) tree.

use std::ops::Range;

use glam::DVec2;

use super::{Map, Side};

/// The part of one side of a linedef that bounds a subsector. The subsector is on its right.
#[derive(Clone, Debug, PartialEq)]
pub struct Seg {
    /// An index into [`Map::linedefs`]. The seg lies on that line; see [`Map::get_seg_line`].
    pub linedef: usize,
    /// The side of the linedef, which has a sidedef.
    pub side: Side,
}

/// A convex part of a sector: its BSP cell, clipped by the lines of its segs.
#[derive(Clone, Debug, PartialEq)]
pub struct Subsector {
    /// Indices into [`Map::segs`]; never empty.
    pub segs: Range<usize>,
    /// An index into [`Map::sectors`].
    pub sector: usize,
}

/// A reference to a subtree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BspChild {
    /// An index into [`Map::nodes`].
    Node(usize),
    /// An index into [`Map::subsectors`].
    Subsector(usize),
}

/// An interior node, which divides its cell along a partition line.
#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    /// A point on the partition line.
    pub origin: DVec2,
    /// The direction of the partition line; not normalized.
    pub direction: DVec2,
    /// The subtrees on the front (right) and back sides.
    pub children: [BspChild; 2],
}

impl Node {
    /// The side of the partition line that contains `point`. Ties are resolved as in Doom: a point on an
    /// axis-aligned line is to its west or south, and a point on another line is behind it.
    pub fn find_side(&self, point: DVec2) -> Side {
        let is_back = match (self.direction.perp_dot(point - self.origin), self.direction.to_array()) {
            (0.0, [0.0, y]) => y > 0.0,
            (0.0, [x, 0.0]) => x < 0.0,
            (cross_product, _) => cross_product >= 0.0,
        };
        if is_back { Side::Back } else { Side::Front }
    }
}

impl Map {
    /// The root of the BSP. A map with one subsector has no nodes.
    pub fn bsp_root(&self) -> BspChild {
        self.nodes.len().checked_sub(1).map_or(BspChild::Subsector(0), BspChild::Node)
    }

    /// The nodes from the root to the subsector that contains `point`, followed by that subsector.
    pub fn find_bsp_path(&self, point: DVec2) -> impl Iterator<Item = BspChild> {
        std::iter::successors(Some(self.bsp_root()), move |child| {
            let BspChild::Node(index) = *child else { return None };
            let node = &self.nodes[index];
            Some(node.children[node.find_side(point) as usize])
        })
    }

    /// The index of the subsector whose BSP cell contains `point`. The cells also cover the space outside the
    /// walls.
    pub fn find_subsector(&self, point: DVec2) -> usize {
        match self.find_bsp_path(point).last() {
            Some(BspChild::Subsector(index)) => index,
            _ => unreachable!("a BSP path ends at a subsector"),
        }
    }

    /// The index of the sector of [`Map::find_subsector`].
    pub fn find_sector(&self, point: DVec2) -> usize {
        self.subsectors[self.find_subsector(point)].sector
    }

    /// The endpoints of the linedef of `seg`, ordered so that its subsector is on the right. Unlike the seg
    /// vertices in a WAD, they are not rounded.
    pub fn get_seg_line(&self, seg: &Seg) -> [DVec2; 2] {
        let [start, end] = self.get_endpoints(&self.linedefs[seg.linedef]);
        if seg.side == Side::Front { [start, end] } else { [end, start] }
    }
}
