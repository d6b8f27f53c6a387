//! The bounds of convex regions, which keep a polyhedron made of planes finite.
//!
//! A half-space is the set of points `p` with `half_space.dot(p.extend(1.0)) <= 0`, and has a unit normal.

use glam::{DVec3, DVec4};

use crate::scene::Bounds;

/// The bounds of the points of `region` that are in all `half_spaces`.
pub(super) fn clip_region(region: Bounds, half_spaces: &[DVec4]) -> Bounds {
    if half_spaces.is_empty() || region.is_empty() {
        return region;
    }
    let faces = list_box_faces(region.to_finite()).chain(half_spaces.iter().copied());
    let clipped: Bounds = faces.map(|face| clip_plane(face, region, half_spaces)).collect();
    if clipped.is_unbounded() { region } else { clipped.intersection(region) }
}

/// The bounds of the points of `plane` that are in `region` and in all `half_spaces`.
pub(super) fn clip_plane(plane: DVec4, region: Bounds, half_spaces: &[DVec4]) -> Bounds {
    let (normal, finite_region) = (plane.truncate(), region.to_finite());
    let (center, size) = (finite_region.center().as_dvec3(), finite_region.size().as_dvec3().length());
    let center = center - normal * plane.dot(center.extend(1.0));
    let (right, up) = normal.any_orthonormal_pair();
    let mut polygon = Vec::from([right, up, -right, -up].map(|direction| center + direction * size));
    for half_space in list_box_faces(finite_region).chain(half_spaces.iter().copied()) {
        // A plane that coincides with the half-space's boundary must survive the rounding of either.
        let tolerance = 1e-6 * (half_space.w.abs() + if region.is_unbounded() { 1e-9 * size } else { size });
        polygon = clip_polygon(&polygon, half_space - DVec4::W * tolerance);
    }
    polygon.into_iter().map(|vertex| vertex.as_vec3()).collect()
}

fn list_box_faces(Bounds { min, max }: Bounds) -> impl Iterator<Item = DVec4> {
    (0..3).flat_map(move |axis| {
        [(-DVec3::AXES[axis]).extend(min[axis].into()), DVec3::AXES[axis].extend((-max[axis]).into())]
    })
}

/// One step of the Sutherland-Hodgman algorithm.
fn clip_polygon(polygon: &[DVec3], half_space: DVec4) -> Vec<DVec3> {
    let mut clipped = Vec::new();
    for (&start, &end) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
        let [start_distance, end_distance] = [start, end].map(|vertex| half_space.dot(vertex.extend(1.0)));
        if start_distance <= 0.0 {
            clipped.push(start);
        }
        if (start_distance <= 0.0) != (end_distance <= 0.0) {
            clipped.push(start.lerp(end, start_distance / (start_distance - end_distance)));
        }
    }
    clipped
}
