//! Convex polygons in the plane, as lists of vertices in counterclockwise order.

use glam::DVec2;

/// Andrew's monotone chain. The result has no collinear vertices.
pub(crate) fn compute_convex_hull(mut points: Vec<DVec2>) -> Vec<DVec2> {
    // Adding 0 turns -0 into 0, which `total_cmp` would order differently.
    points.sort_unstable_by(|a, b| (a.x + 0.0).total_cmp(&(b.x + 0.0)).then(a.y.total_cmp(&b.y)));
    points.dedup();
    let build_chain = |points: &mut dyn Iterator<Item = &DVec2>| {
        let mut hull: Vec<DVec2> = Vec::new();
        for &point in points {
            while let [.., a, b] = hull[..]
                && (b - a).perp_dot(point - a) <= 0.0
            {
                hull.pop();
            }
            hull.push(point);
        }
        hull.pop();
        hull
    };
    [build_chain(&mut points.iter()), build_chain(&mut points.iter().rev())].concat()
}

/// Yields the start and end of each edge.
pub(crate) fn iter_edges(polygon: &[DVec2]) -> impl Iterator<Item = (DVec2, DVec2)> {
    polygon.iter().copied().zip(polygon.iter().skip(1).chain(polygon.first()).copied())
}

/// The area, which is negative for clockwise vertices.
pub(crate) fn compute_signed_area(polygon: &[DVec2]) -> f64 {
    iter_edges(polygon).map(|(start, end)| start.perp_dot(end)).sum::<f64>() / 2.0
}

pub(crate) fn compute_perimeter(polygon: &[DVec2]) -> f64 {
    iter_edges(polygon).map(|(start, end)| start.distance(end)).sum()
}

/// Whether `point` is at most `tolerance` outside each edge.
pub(crate) fn contains_point(polygon: &[DVec2], point: DVec2, tolerance: f64) -> bool {
    iter_edges(polygon).all(|(start, end)| {
        let side = (end - start).perp_dot(point - start);
        side >= 0.0 || side >= -tolerance * start.distance(end)
    })
}

/// Whether the interiors intersect, by the separating axis theorem.
pub(crate) fn are_overlapping(first: &[DVec2], second: &[DVec2]) -> bool {
    let has_separating_edge = |polygon: &[DVec2], other: &[DVec2]| {
        iter_edges(polygon)
            .any(|(start, end)| other.iter().all(|&point| (end - start).perp_dot(point - start) <= 0.0))
    };
    !has_separating_edge(first, second) && !has_separating_edge(second, first)
}

/// Returns the part of `polygon` inside `window` (Sutherland and Hodgman, 1974). Vertices may repeat.
pub(crate) fn clip_polygon(polygon: &[DVec2], window: &[DVec2]) -> Vec<DVec2> {
    iter_edges(window).fold(polygon.to_vec(), |polygon, (origin, target)| {
        let mut clipped = Vec::with_capacity(polygon.len() + 1);
        for (start, end) in iter_edges(&polygon) {
            let [start_side, end_side] = [start, end].map(|point| (target - origin).perp_dot(point - origin));
            clipped.extend((start_side >= 0.0).then_some(start));
            if start_side * end_side < 0.0 {
                clipped.push(start.lerp(end, start_side / (start_side - end_side)));
            }
        }
        clipped
    })
}
