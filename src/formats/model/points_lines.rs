//! Points and lines in any model format, and their automatic size.
//!
//! Readers hold a point as the degenerate triangle `[a, a, a]` and a line segment as `[a, b, b]`, so that they
//! process all elements alike until [`build_shape`].

use std::sync::Arc;

use glam::Vec3;

use crate::scene::{Mesh, Scene, Shape, SweptSpheres, Topology};

/// As fractions of the model's diagonal. In an image 1000 pixels wide, these are about 7 and 2 pixels.
const MAX_POINT_RADIUS: f32 = 0.007;
const MAX_LINE_RADIUS: f32 = 0.002;
/// The lines' radius as a fraction of their mean spacing, which is the squared diagonal over their total length.
const LINE_RADIUS_PER_SPACING: f64 = 0.1;

/// Appends the points `vertices`, the line strip through them, or with no `topology` their polygon.
pub(super) fn add_element(mesh: &mut Mesh, topology: Option<Topology>, vertices: &[u32]) {
    match topology {
        None => mesh.add_polygon(vertices),
        Some(Topology::Points) => mesh.triangles.extend(vertices.iter().map(|&vertex| [vertex; 3])),
        Some(Topology::Lines) => {
            mesh.triangles.extend(vertices.windows(2).map(|ends| [ends[0], ends[1], ends[1]]))
        }
    }
}

/// Points and lines have a radius of 0 until [`choose_radii`].
pub(super) fn build_shape(mut mesh: Mesh, topology: Option<Topology>) -> Shape {
    let Some(topology) = topology else { return mesh.into() };
    let index_count = if topology == Topology::Points { 1 } else { 2 };
    let triangles = std::mem::take(&mut mesh.triangles).into_iter();
    let indices = triangles.flat_map(|triangle| triangle.into_iter().take(index_count)).collect();
    Shape::SweptSpheres(SweptSpheres::new(topology, Mesh { tangents: Vec::new(), ..mesh }, indices, 0.0))
}

/// Makes dense points just large enough to form a closed surface, and gives all lines one width in world space.
pub(super) fn choose_radii(scene: &mut Scene) {
    if scene.geometries.iter().all(|geometry| geometry.iter_swept_spheres().next().is_none()) {
        return;
    }
    let (diagonal, instance_scales) = measure_max_sizes(scene);
    // Per geometry, the maximum and the sum of its instances' scales.
    let mut scales = vec![(0.0_f32, 0.0); scene.geometries.len()];
    for (instance, scale) in scene.instances.iter().zip(instance_scales) {
        let (max_scale, scale_sum) = &mut scales[instance.geometry];
        (*max_scale, *scale_sum) = (max_scale.max(scale), *scale_sum + f64::from(scale));
    }
    let lengths = scene
        .geometries
        .iter()
        .map(|geometry| geometry.iter_swept_spheres().map(SweptSpheres::compute_length).sum::<f64>());
    let total_length: f64 = lengths.zip(&scales).map(|(length, (_, scale_sum))| length * scale_sum).sum();
    let line_radius =
        MAX_LINE_RADIUS.min((LINE_RADIUS_PER_SPACING * f64::from(diagonal) / total_length.abs()) as f32);
    for (geometry, (max_scale, _)) in scene.geometries.iter_mut().zip(scales) {
        let local_diagonal = if max_scale.is_normal() { diagonal / max_scale } else { diagonal };
        for part in &mut Arc::make_mut(geometry).parts {
            let Shape::SweptSpheres(shape) = &mut part.shape else { continue };
            let (dense_radius, max_radius) = match shape.topology() {
                Topology::Points => (estimate_covering_radius(shape), MAX_POINT_RADIUS * local_diagonal),
                Topology::Lines => (f32::INFINITY, line_radius * local_diagonal),
            };
            shape.radius = dense_radius.min(max_radius);
            // Separate spheres would look like flat discs.
            if dense_radius > 2.0 * max_radius {
                shape.remove_normals();
            }
        }
    }
}

/// Returns the model's diagonal and each instance's scale. Each is the maximum over the rest pose and the default
/// clip, because a node may grow from a scale of 0.
fn measure_max_sizes(scene: &Scene) -> (f32, Vec<f32>) {
    const MAX_POSE_COUNT: usize = 8;
    let (mut diagonal, mut scales) = (0.0_f32, vec![0.0_f32; scene.instances.len()]);
    let mut measure_pose = |pose: &Scene| {
        diagonal = diagonal
            .max(Some(pose.bounds().size().length()).filter(|length| length.is_normal()).unwrap_or(0.0));
        for (scale, instance) in scales.iter_mut().zip(&pose.instances) {
            let matrix = instance.world_from_object.matrix3;
            *scale = (0..3).map(|axis| matrix.col(axis).length()).fold(*scale, f32::max);
        }
    };
    measure_pose(scene);
    for seconds in scene.animation.choose_sample_times(MAX_POSE_COUNT) {
        measure_pose(&scene.at(seconds));
    }
    (if diagonal > 0.0 { diagonal } else { 1.0 }, scales)
}

/// Returns the radius at which `points` cover the surface that they sample, or infinity if they are too few.
fn estimate_covering_radius(points: &SweptSpheres) -> f32 {
    const MAX_SAMPLE_COUNT: usize = 128;
    /// The indices are in spatial order, so most neighbors are within this many positions.
    const SEARCH_RANGE: usize = 256;
    /// Far enough to reach the next line of a scanner whose lines are denser than their spacing.
    const NEIGHBOR_RANK: usize = 8;
    /// Covers a square grid entirely, and about 99% of a surface with randomly placed points.
    const RADIUS_PER_NEIGHBOR_DISTANCE: f32 = 0.78;
    /// Points along a curve stay visible: together their discs have about half the area of a square whose side is the
    /// typical distance between two points.
    const MIN_RADIUS_PER_SPREAD: f32 = 0.4;
    let indices = points.indices();
    let get_position = |index: usize| points.get_position(indices[index]);
    let find_neighbor_distance = |(index, position): (usize, Vec3)| {
        let candidates = index.saturating_sub(SEARCH_RANGE)..indices.len().min(index + SEARCH_RANGE);
        let distances = candidates.map(|candidate| get_position(candidate).distance(position));
        select_smallest(distances.filter(|&distance| distance > 0.0).collect(), NEIGHBOR_RANK - 1)
    };
    if indices.len() <= NEIGHBOR_RANK {
        return f32::INFINITY;
    }
    let (mut rng, sample_count) = (fastrand::Rng::with_seed(0), indices.len().min(MAX_SAMPLE_COUNT));
    let samples = Vec::from_iter(
        (0..sample_count).map(|_| rng.usize(..indices.len())).map(|index| (index, get_position(index))),
    );
    let spacing =
        select_smallest(samples.iter().copied().map(find_neighbor_distance).collect(), sample_count / 2);
    let spread = select_smallest(
        samples.windows(2).map(|pair| pair[0].1.distance(pair[1].1)).collect(),
        sample_count / 2,
    );
    (RADIUS_PER_NEIGHBOR_DISTANCE * spacing)
        .max(MIN_RADIUS_PER_SPREAD * spread / (indices.len() as f32).sqrt())
}

/// Returns the value at `rank` in ascending order, or infinity if there is none.
fn select_smallest(mut values: Vec<f32>, rank: usize) -> f32 {
    if rank < values.len() { *values.select_nth_unstable_by(rank, f32::total_cmp).1 } else { f32::INFINITY }
}
