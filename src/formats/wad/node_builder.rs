//! Builds a BSP from a map's linedefs.
//!
//! A set of segs is partitioned until it is convex, that is, until no seg is behind another. Any line with segs
//! on both sides is a valid partition, so a large set is also offered its medians, which keep the tree shallow.

use glam::DVec2;

use crate::doom::{BspChild, Map, Node, Seg, Side, Subsector};
use crate::formats::{Diagnostic, limits};

/// A point within this distance of a partition is on it.
const TOLERANCE: f64 = 1.0 / 4096.0;
/// The number of segs that are compared as partitions of one set.
const CANDIDATE_COUNT: usize = 12;
/// The cost of splitting a seg, relative to a difference of one seg between the two sides.
const SPLIT_COST: usize = 8;

/// A seg with its extent along the linedef.
#[derive(Clone)]
struct BoundedSeg {
    seg: Seg,
    endpoints: [DVec2; 2],
}

#[derive(Clone, Copy)]
struct Partition {
    origin: DVec2,
    /// A unit vector.
    direction: DVec2,
}

struct NodeBuilder<'a> {
    map: &'a mut Map,
    /// The number of times that a seg has been classified against a partition.
    test_count: usize,
}

/// Replaces the segs, subsectors and nodes of `map`, whose other indices must be valid.
pub(super) fn build_nodes(map: &mut Map) -> Result<(), Diagnostic> {
    let sides = (0..map.linedefs.len())
        .flat_map(|linedef| [Side::Front, Side::Back].map(|side| Seg { linedef, side }));
    let segs: Vec<BoundedSeg> = sides
        .filter(|seg| map.linedefs[seg.linedef].get_sidedef(seg.side).is_some())
        .map(|seg| BoundedSeg { endpoints: map.get_seg_line(&seg), seg })
        .filter(|seg| seg.endpoints[0].distance(seg.endpoints[1]) > TOLERANCE)
        .collect();
    if segs.is_empty() {
        return Err(Diagnostic::error("no linedef has a length, expected at least one"));
    }
    (map.segs, map.subsectors, map.nodes) = Default::default();
    NodeBuilder { map, test_count: 0 }.build_subtree(segs, 1).map(drop)
}

impl NodeBuilder<'_> {
    fn build_subtree(&mut self, segs: Vec<BoundedSeg>, depth: u32) -> Result<BspChild, Diagnostic> {
        limits::MAP_RECORDS.check(self.map.segs.len() + segs.len())?;
        let Some(partition) = self.select_partition(&segs)? else { return Ok(self.add_subsector(segs)) };
        limits::NODE_NESTING.check(depth)?;
        let [front, back] = partition.split_segs(segs);
        let children = [self.build_subtree(front, depth + 1)?, self.build_subtree(back, depth + 1)?];
        self.map.nodes.push(Node { origin: partition.origin, direction: partition.direction, children });
        Ok(BspChild::Node(self.map.nodes.len() - 1))
    }

    /// Returns `None` if `segs` is convex.
    fn select_partition(&mut self, segs: &[BoundedSeg]) -> Result<Option<Partition>, Diagnostic> {
        let to_partition = |seg: &BoundedSeg| {
            let [start, end] = self.map.get_seg_line(&seg.seg);
            Partition { origin: start, direction: (end - start).normalize() }
        };
        let mut compute_cost = |partition: Partition| {
            self.test_count += segs.len();
            limits::NODE_BUILDER_TESTS.check(self.test_count).map(|()| partition.compute_cost(segs))
        };
        let mut candidates =
            Vec::from_iter(segs.iter().step_by(segs.len().div_ceil(CANDIDATE_COUNT)).map(to_partition));
        if segs.len() <= CANDIDATE_COUNT {
            return find_cheapest(candidates, compute_cost);
        }
        candidates.extend([DVec2::X, DVec2::Y].map(|direction| Partition::from_median(segs, direction)));
        match find_cheapest(candidates, &mut compute_cost)? {
            None => find_cheapest(segs.iter().map(to_partition), compute_cost),
            partition => Ok(partition),
        }
    }

    fn add_subsector(&mut self, segs: Vec<BoundedSeg>) -> BspChild {
        let (map, first) = (&mut *self.map, &segs[0].seg);
        // The segs disagree only if a sector is not closed.
        let sector = map.get_sector(&map.linedefs[first.linedef], first.side).unwrap_or_default();
        map.subsectors.push(Subsector { segs: map.segs.len()..map.segs.len() + segs.len(), sector });
        map.segs.extend(segs.into_iter().map(|seg| seg.seg));
        BspChild::Subsector(map.subsectors.len() - 1)
    }
}

/// Skips the `candidates` that have no cost.
fn find_cheapest(
    candidates: impl IntoIterator<Item = Partition>,
    mut compute_cost: impl FnMut(Partition) -> Result<Option<usize>, Diagnostic>,
) -> Result<Option<Partition>, Diagnostic> {
    let (mut cheapest, mut min_cost) = (None, usize::MAX);
    for partition in candidates {
        if let Some(cost) = compute_cost(partition)?.filter(|&cost| cost < min_cost) {
            (cheapest, min_cost) = (Some(partition), cost);
        }
    }
    Ok(cheapest)
}

impl Partition {
    /// The line along `direction` that has half of the segs' starts on each side.
    fn from_median(segs: &[BoundedSeg], direction: DVec2) -> Self {
        let mut starts = Vec::from_iter(segs.iter().map(|seg| seg.endpoints[0]));
        let compare = |a: &DVec2, b: &DVec2| direction.perp_dot(*a).total_cmp(&direction.perp_dot(*b));
        Self { origin: *starts.select_nth_unstable_by(segs.len() / 2, compare).1, direction }
    }

    /// Positive in front of the line.
    fn compute_distance(self, point: DVec2) -> f64 {
        (point - self.origin).perp_dot(self.direction)
    }

    /// Returns `None` if `seg` crosses the line. A seg on the line is on the side that it faces.
    fn classify_seg(self, seg: &BoundedSeg) -> Option<Side> {
        let [start, end] = seg.endpoints;
        let (start_distance, end_distance) = (self.compute_distance(start), self.compute_distance(end));
        match (start_distance.max(end_distance) > TOLERANCE, start_distance.min(end_distance) < -TOLERANCE) {
            (true, true) => None,
            (true, false) => Some(Side::Front),
            (false, false) if (end - start).dot(self.direction) > 0.0 => Some(Side::Front),
            (false, _) => Some(Side::Back),
        }
    }

    /// Returns `None` if one side would be empty.
    fn compute_cost(self, segs: &[BoundedSeg]) -> Option<usize> {
        let (mut counts, mut split_count) = ([0_usize; 2], 0);
        for seg in segs {
            match self.classify_seg(seg) {
                Some(side) => counts[side as usize] += 1,
                None => split_count += 1,
            }
        }
        (split_count > 0 || !counts.contains(&0))
            .then(|| counts[0].abs_diff(counts[1]) + SPLIT_COST * split_count)
    }

    /// Returns the segs in front of the line and those behind it.
    fn split_segs(self, segs: Vec<BoundedSeg>) -> [Vec<BoundedSeg>; 2] {
        let mut sides = [Vec::new(), Vec::new()];
        for seg in segs {
            if let Some(side) = self.classify_seg(&seg) {
                sides[side as usize].push(seg);
                continue;
            }
            let [start, end] = seg.endpoints;
            let [start_distance, end_distance] = seg.endpoints.map(|point| self.compute_distance(point));
            let crossing = start.lerp(end, start_distance / (start_distance - end_distance));
            for (endpoints, distance) in
                [([start, crossing], start_distance), ([crossing, end], end_distance)]
            {
                sides[usize::from(distance < 0.0)].push(BoundedSeg { endpoints, ..seg.clone() });
            }
        }
        sides
    }
}
