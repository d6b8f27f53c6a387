//! Converts a lathe's points to straight edges with normals. A point is (radius, height).

use glam::Vec2;

/// A profile has a crease where its direction changes by more than 50 degrees.
const MIN_SMOOTH_COSINE: f32 = 0.643;
/// The angle by which a spline turns along one edge, in radians. A sphere's radius is then right to 0.14%.
const MAX_EDGE_ANGLE: f32 = 0.105;

/// One straight piece of a profile. Its front is on the right of its direction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Edge {
    pub ends: [Vec2; 2],
    /// The unit shading normal at each end.
    pub normals: [Vec2; 2],
}

impl Edge {
    pub(super) fn new(start: Vec2, end: Vec2) -> Self {
        Self { ends: [start, end], normals: [(start - end).perp().normalize_or_zero(); 2] }
    }

    pub(super) fn reversed(self) -> Self {
        Self { ends: [self.ends[1], self.ends[0]], normals: [-self.normals[1], -self.normals[0]] }
    }

    pub(super) fn compute_vector(&self) -> Vec2 {
        self.ends[1] - self.ends[0]
    }
}

/// Yields each chord between consecutive `points`, with the vectors of the chords that smoothly continue its two
/// ends. A repeated point gives a chord of length 0, which continues nothing.
fn iter_chords(points: &[Vec2]) -> impl Iterator<Item = (Edge, [Option<Vec2>; 2])> {
    let chords = Vec::from_iter(points.array_windows().map(|&[start, end]| Edge::new(start, end)));
    let (count, is_loop) = (chords.len(), points.first() == points.last());
    (0..count).map(move |index| {
        let neighbors = [index + count - 1, index + count + 1].map(|shifted_index| {
            let neighbor = chords[shifted_index % count];
            let is_smooth = neighbor.normals[0].dot(chords[index].normals[0]) > MIN_SMOOTH_COSINE;
            (is_smooth && (is_loop || shifted_index / count == 1)).then(|| neighbor.compute_vector())
        });
        (chords[index], neighbors)
    })
}

/// Joins `points` by straight edges, whose normals are blended except at creases.
pub(super) fn build_polyline(points: &[Vec2]) -> Vec<Edge> {
    let smooth_edge = |(chord, neighbors): (Edge, [Option<Vec2>; 2])| {
        let compute_normal = |neighbor| -compute_tangent(chord.compute_vector(), neighbor).perp();
        Edge { normals: neighbors.map(|neighbor| neighbor.map_or(chord.normals[0], compute_normal)), ..chord }
    };
    iter_chords(points).map(smooth_edge).collect()
}

/// Joins `points` by cubic Bézier curves that share their tangents except at creases, and subdivides those.
pub(super) fn build_spline(points: &[Vec2]) -> Vec<Edge> {
    let chords = iter_chords(points).filter(|(chord, _)| chord.ends[0] != chord.ends[1]);
    chords.flat_map(|(chord, neighbors)| subdivide_curve(chord, compute_handles(chord, neighbors))).collect()
}

/// The tangent between two chords. The longer one weighs more, and a long horizontal or vertical one stays straight.
fn compute_tangent(chord: Vec2, neighbor: Vec2) -> Vec2 {
    let is_straight =
        |vector: Vec2, other: Vec2| vector.element_product() == 0.0 && vector.length() > 2.0 * other.length();
    match (is_straight(chord, neighbor), is_straight(neighbor, chord)) {
        (true, _) => chord,
        (_, true) => neighbor,
        _ => chord + neighbor,
    }
    .normalize()
}

/// The curve's derivative at each end of `chord`, divided by 3.
fn compute_handles(chord: Edge, neighbors: [Option<Vec2>; 2]) -> [Vec2; 2] {
    let (vector, normal) = (chord.compute_vector(), chord.normals[0]);
    // On the axis, the chord's own mirror image may continue it.
    let mirrored = vector * Vec2::new(1.0, -1.0);
    let is_dome = mirrored.dot(vector) > MIN_SMOOTH_COSINE * vector.length_squared();
    let handles = [0, 1].map(|end| {
        let neighbor = neighbors[end].or((is_dome && chord.ends[end].x == 0.0).then_some(mirrored))?;
        // A short neighbor bends only the end of a long chord.
        Some(compute_tangent(vector, neighbor) * (vector.length() / 3.0).min(neighbor.length()))
    });
    // At a crease the curve is symmetric, like a circular arc.
    [0, 1].map(|end| {
        handles[end].or(handles[1 - end].map(|other| other.reflect(normal))).unwrap_or(vector / 3.0)
    })
}

fn subdivide_curve(chord: Edge, handles: [Vec2; 2]) -> impl Iterator<Item = Edge> {
    let [start, end] = chord.ends;
    let angle: f32 = handles.map(|handle| handle.angle_to(end - start).abs()).iter().sum();
    let edge_count = (angle / MAX_EDGE_ANGLE).ceil().max(1.0);
    let evaluate_curve = move |index: u32| {
        let fraction = index as f32 / edge_count;
        // De Casteljau's algorithm.
        let middle = (start + handles[0]).lerp(end - handles[1], fraction);
        let first = (start + handles[0] * fraction).lerp(middle, fraction);
        let second = middle.lerp(end - handles[1] * (1.0 - fraction), fraction);
        let point = if fraction == 1.0 { end } else { first.lerp(second, fraction) };
        (point.with_x(point.x.max(0.0)), (first - second).perp().normalize_or(chord.normals[0]))
    };
    (0..edge_count as u32).map(move |index| {
        let [first, second] = [index, index + 1].map(evaluate_curve);
        Edge { ends: [first.0, second.0], normals: [first.1, second.1] }
    })
}
