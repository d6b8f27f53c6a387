//! The convex floor polygons of a map's sectors.
//!
//! A node builder rounds its partition lines, so a BSP cell can hold slivers of other sectors. Every side of a
//! linedef therefore descends the tree, and splits the cells that it crosses.

use glam::DVec2;

use crate::doom::{BspChild, Map, Side};

/// A convex polygon, counterclockwise as seen from above.
pub(super) type Polygon = Vec<DVec2>;

/// A point that is closer to a line is on it.
const ON_LINE_DISTANCE: f64 = 1e-6;
/// A cell with more fragments is halved instead of split along one, which bounds the time for a round room.
const MAX_LEAF_FRAGMENTS: usize = 64;

/// Bounds the time for a map whose lines all cross, which then gets wrong floors. A cell counts as its
/// fragments plus `CELL_WORK`.
const MAX_WORK: usize = 1 << 26;
const CELL_WORK: usize = 128;

/// A directed line.
#[derive(Clone, Copy)]
struct Line {
    origin: DVec2,
    /// The unit normal, which points to the right.
    normal: DVec2,
}

/// The part of one side of a linedef that is in a cell.
#[derive(Clone, Copy)]
struct Fragment {
    endpoints: [DVec2; 2],
    line: Line,
    /// What is to its right; `None` behind a one-sided line.
    sector: Option<usize>,
    /// Whether it lies on the cell's boundary, and faces inward.
    is_boundary: bool,
}

struct Cell {
    polygon: Polygon,
    fragments: Vec<Fragment>,
    /// `None` below the leaves of the map's BSP.
    subtree: Option<BspChild>,
}

impl Line {
    fn new(origin: DVec2, direction: DVec2) -> Self {
        Self { origin, normal: -direction.perp().normalize_or(DVec2::X) }
    }

    fn reversed(self) -> Self {
        Self { normal: -self.normal, ..self }
    }

    /// Positive on the right.
    fn compute_distance(self, point: DVec2) -> f64 {
        self.normal.dot(point - self.origin)
    }

    /// Keeps the part of `polygon` that is on the right, or within `overlap` of the line.
    fn clip_polygon(self, polygon: &[DVec2], overlap: f64) -> Polygon {
        let mut clipped = Vec::with_capacity(polygon.len() + 1);
        for (&start, &end) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
            let [from, to] = [start, end].map(|point| self.compute_distance(point) + overlap);
            clipped.extend((from >= 0.0).then_some(start));
            clipped.extend((from * to < 0.0).then(|| start.lerp(end, from / (from - to))));
        }
        clipped
    }

    /// Keeps the part of `fragment` that is on the right, or on the line and facing right.
    fn clip_fragment(self, fragment: Fragment) -> Option<Fragment> {
        let [start, end] = fragment.endpoints;
        let [from, to] = fragment.endpoints.map(|point| self.compute_distance(point));
        if from.abs().max(to.abs()) < ON_LINE_DISTANCE {
            return (fragment.line.normal.dot(self.normal) > 0.0)
                .then_some(Fragment { is_boundary: true, ..fragment });
        }
        let clip = |point, distance| match distance > -ON_LINE_DISTANCE {
            true => point,
            false => start.lerp(end, from / (from - to)),
        };
        (from.max(to) >= ON_LINE_DISTANCE)
            .then(|| Fragment { endpoints: [clip(start, from), clip(end, to)], ..fragment })
    }
}

impl Fragment {
    fn length(&self) -> f64 {
        self.endpoints[0].distance(self.endpoints[1])
    }

    fn center(&self) -> DVec2 {
        self.endpoints[0].midpoint(self.endpoints[1])
    }

    /// The parameter at which a ray crosses the fragment from its right.
    fn intersect_ray(&self, origin: DVec2, direction: DVec2) -> Option<f64> {
        let height = self.line.compute_distance(origin);
        let t = -height / self.line.normal.dot(direction);
        let [left, right] = self.endpoints.map(|point| direction.perp_dot(point - origin));
        (height > 0.0 && t > 0.0 && left * right <= 0.0).then_some(t)
    }
}

impl Cell {
    fn from_map(map: &Map) -> Self {
        let mut fragments = Vec::new();
        for linedef in &map.linedefs {
            let [start, end] = map.get_endpoints(linedef);
            let [front, back] = [Side::Front, Side::Back].map(|side| map.get_sector(linedef, side));
            if front != back && start != end {
                let line = Line::new(start, end - start);
                let sides = [(line, front), (line.reversed(), back)];
                let endpoints = [start, end];
                fragments.extend(sides.map(|(line, sector)| Fragment {
                    endpoints,
                    line,
                    sector,
                    is_boundary: false,
                }));
            }
        }
        let [min, max] = compute_extent(fragments.iter().flat_map(|fragment| fragment.endpoints));
        let (min, max) = (min - 1.0, max + 1.0);
        Self {
            polygon: vec![min, min.with_x(max.x), max, min.with_y(max.y)],
            fragments,
            subtree: Some(map.bsp_root()),
        }
    }

    /// Returns the line, and the subtrees on its right and left, or `None` if no fragment crosses the cell.
    fn choose_partition(&self, map: &Map) -> Option<(Line, [Option<BspChild>; 2])> {
        if let Some(BspChild::Node(index)) = self.subtree {
            let node = &map.nodes[index];
            return Some((Line::new(node.origin, node.direction), node.children.map(Some)));
        }
        let crossing: Vec<_> = self.fragments.iter().filter(|fragment| !fragment.is_boundary).collect();
        let mut line = crossing.get(crossing.len() / 2)?.line;
        let [min, max] = compute_extent(crossing.iter().map(|fragment| fragment.center()));
        let size = max - min;
        if crossing.len() > MAX_LEAF_FRAGMENTS && size.max_element() > 1.0 {
            line = Line::new(min.midpoint(max), if size.x > size.y { DVec2::Y } else { DVec2::X });
        }
        Some((line, [None; 2]))
    }

    /// The sector of a cell that no fragment crosses. If the sides disagree, the longest decides.
    fn find_bounding_sector(&self) -> Option<usize> {
        let compute_weight = |fragment: &Fragment| fragment.length() + f64::from(fragment.sector.is_some());
        self.fragments.iter().max_by(|a, b| compute_weight(a).total_cmp(&compute_weight(b)))?.sector
    }

    /// The sector at `point`, from the first fragment that a ray meets.
    fn find_sector_at(&self, point: DVec2) -> Option<usize> {
        let compute_area = |fragment: &Fragment| fragment.length() * fragment.line.compute_distance(point);
        let target = self.fragments.iter().max_by(|a, b| compute_area(a).total_cmp(&compute_area(b)))?;
        let direction = target.center() - point;
        let hits = self
            .fragments
            .iter()
            .filter_map(|fragment| Some((fragment.intersect_ray(point, direction)?, fragment)));
        hits.min_by(|a, b| a.0.total_cmp(&b.0))?.1.sector
    }
}

/// The least and the greatest coordinates of `points`, or zero if there are none.
pub(super) fn compute_extent(points: impl IntoIterator<Item = DVec2>) -> [DVec2; 2] {
    let boxes = points.into_iter().map(|point| [point; 2]);
    boxes.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).unwrap_or_default()
}

pub(super) fn compute_center(polygon: &[DVec2]) -> DVec2 {
    polygon.iter().sum::<DVec2>() / polygon.len() as f64
}

pub(super) fn compute_area(polygon: &[DVec2]) -> f64 {
    polygon.windows(2).map(|edge| (edge[0] - polygon[0]).perp_dot(edge[1] - polygon[0]) / 2.0).sum()
}

/// Returns the polygons of each sector. They extend `overlap` past their edges, which closes T-junctions.
pub(super) fn build_polygons(map: &Map, overlap: f64) -> Vec<Vec<Polygon>> {
    let mut polygons = vec![Vec::new(); map.sectors.len()];
    let mut add_polygon =
        |sector: Option<usize>, polygon| sector.map(|sector| polygons[sector].push(polygon));
    let (mut stack, mut work) = (vec![Cell::from_map(map)], 0);
    while let Some(cell) = stack.pop() {
        work += cell.fragments.len() + CELL_WORK;
        let Some((partition, subtrees)) = cell.choose_partition(map).filter(|_| work < MAX_WORK) else {
            add_polygon(cell.find_bounding_sector(), cell.polygon);
            continue;
        };
        for (line, subtree) in [partition, partition.reversed()].into_iter().zip(subtrees) {
            let polygon = line.clip_polygon(&cell.polygon, overlap);
            if polygon.len() < 3 {
                continue;
            }
            let fragments: Vec<_> =
                cell.fragments.iter().filter_map(|&fragment| line.clip_fragment(fragment)).collect();
            if fragments.is_empty() {
                let center = compute_center(&polygon);
                add_polygon(
                    cell.find_sector_at(center).or(subtree.map(|_| map.find_sector(center))),
                    polygon,
                );
            } else {
                stack.push(Cell { polygon, fragments, subtree });
            }
        }
    }
    polygons
}
