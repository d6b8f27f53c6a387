//! A few thousand area-weighted samples of a model's surface.

use glam::{Affine3A, Vec2, Vec3};
use rayon::prelude::*;

use crate::scene::shape::ShapeRef;
use crate::scene::{Bounds, Mesh, Part, Scene, SweptSpheres};

const TARGET_SAMPLE_COUNT: usize = 4096;
/// Above this number of instanced parts, only a subset of the instances is sampled.
const MAX_PART_COUNT: usize = 16_384;
const MIN_SAMPLES_PER_PART: usize = 8;

pub(crate) struct SurfaceSamples {
    pub samples: Vec<SurfaceSample>,
    /// Never empty.
    pub bounds: Bounds,
    /// The length of the diagonal of `bounds`; greater than 0.
    pub diagonal: f32,
}

#[derive(Clone, Copy)]
pub(crate) struct SurfacePoint {
    pub position: Vec3,
    /// Of unit length.
    pub normal: Vec3,
}

#[derive(Clone, Copy)]
pub(crate) struct SurfaceSample {
    pub position: Vec3,
    /// The front normal, of unit length.
    pub normal: Vec3,
    /// `area` as a fraction of the total surface area.
    pub area_fraction: f32,
    /// In units of `diagonal` squared, to avoid overflow and underflow.
    pub area: f32,
    pub material: usize,
    /// The indices of the instance and of the part in its geometry.
    pub part_key: (usize, usize),
}

/// A position on a mesh and its normal, scaled by the area that the sample represents.
type MeshSample = (Vec3, Vec3);

impl SurfaceSamples {
    pub(crate) fn from_scene(scene: &Scene) -> Self {
        let bounds = Some(scene.compute_tight_bounds())
            .filter(|scene_bounds| !scene_bounds.is_empty() && scene_bounds.size().length() > 1e-12);
        let bounds = bounds.unwrap_or(Bounds::from_center_half_size(Vec3::ZERO, Vec3::ONE));
        let diagonal = bounds.size().length();
        let part_count: usize =
            scene.instances.iter().map(|instance| scene.geometries[instance.geometry].parts.len()).sum();
        let stride = part_count.div_ceil(MAX_PART_COUNT).clamp(1, scene.instances.len().max(1));
        let samples_per_part = (TARGET_SAMPLE_COUNT / part_count.max(1)).max(MIN_SAMPLES_PER_PART);
        let geometry_samples: Vec<Vec<Vec<MeshSample>>> = (scene.geometries.par_iter())
            .map(|geometry| {
                let sample_part = |part: &Part| match part.shape.form() {
                    ShapeRef::Mesh(mesh) => sample_mesh(mesh, samples_per_part),
                    ShapeRef::SweptSpheres(shape) => sample_swept_spheres(shape, samples_per_part),
                    ShapeRef::Analytic(_) | ShapeRef::Lathe(_) | ShapeRef::Solid(_) => Vec::new(),
                };
                geometry.parts.par_iter().map(sample_part).collect()
            })
            .collect();

        let mut samples = Vec::new();
        for (instance_index, instance) in scene.instances.iter().enumerate().step_by(stride) {
            let parts =
                scene.geometries[instance.geometry].parts.iter().zip(&geometry_samples[instance.geometry]);
            for (part_index, (part, part_samples)) in parts.enumerate() {
                for &(point, area_vector) in part_samples {
                    let area_vector =
                        transform_area_vector(instance.world_from_object, area_vector, diagonal);
                    let Some(normal) = area_vector.try_normalize() else { continue };
                    let position = instance.world_from_object.transform_point3(point);
                    let (area, part_key) =
                        (area_vector.length() * stride as f32, (instance_index, part_index));
                    samples.push(SurfaceSample {
                        position,
                        normal,
                        area_fraction: 0.0,
                        area,
                        material: part.material,
                        part_key,
                    });
                }
            }
        }
        let total_area: f32 = samples.iter().map(|sample| sample.area).sum();
        samples.iter_mut().for_each(|sample| sample.area_fraction = sample.area / total_area);
        Self { samples, bounds, diagonal }
    }

    /// The area-weighted mean normal: zero for a closed surface, and of unit length for a plane.
    pub(crate) fn compute_mean_normal(&self) -> Vec3 {
        self.samples.iter().map(|sample| sample.normal * sample.area_fraction).sum()
    }

    /// Whether the faces mostly point toward the center of `bounds`, as a room's walls do.
    pub(crate) fn is_inward_facing(&self) -> bool {
        let compute_inward_weight = |sample: &SurfaceSample| {
            sample.normal.dot(self.bounds.center() - sample.position) * sample.area_fraction
        };
        self.samples.iter().map(compute_inward_weight).sum::<f32>() > 0.1 * self.diagonal
    }
}

/// Returns up to `sample_count` samples, distributed uniformly by area.
fn sample_mesh(mesh: &Mesh, sample_count: usize) -> Vec<MeshSample> {
    // The increment of the R2 low-discrepancy sequence.
    const R2_STEP: Vec2 = Vec2::new(0.754_877_7, 0.569_840_3);
    let compute_face = |triangle_index| {
        let [a, b, c] = mesh.triangle_positions(triangle_index);
        (a, b - a, c - a, (b - a).as_dvec3().cross((c - a).as_dvec3()) / 2.0)
    };
    let areas = Vec::from_iter((0..mesh.triangles.len()).map(|index| compute_face(index).3.length()));
    let area_per_sample = areas.iter().sum::<f64>() / sample_count as f64;
    let (mut samples, mut cumulative_area) = (Vec::with_capacity(sample_count), 0.0);
    for (triangle_index, area) in areas.into_iter().enumerate() {
        cumulative_area += area;
        while samples.len() < sample_count && (samples.len() as f64 + 0.5) * area_per_sample < cumulative_area
        {
            let (vertex, first_edge, second_edge, area_vector) = compute_face(triangle_index);
            let barycentrics = (R2_STEP * samples.len() as f32 + 0.3).fract();
            let barycentrics =
                if barycentrics.element_sum() > 1.0 { 1.0 - barycentrics } else { barycentrics };
            let area_vector = (area_vector.normalize_or_zero() * area_per_sample).as_vec3();
            samples.push((vertex + first_edge * barycentrics.x + second_edge * barycentrics.y, area_vector));
        }
    }
    samples
}

/// Returns about `sample_count` samples. Each sampled vertex gets one in each axis direction.
fn sample_swept_spheres(shape: &SweptSpheres, sample_count: usize) -> Vec<MeshSample> {
    const NORMALS: [Vec3; 6] = [Vec3::X, Vec3::Y, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Y, Vec3::NEG_Z];
    let vertices =
        shape.indices().iter().step_by((shape.indices().len() * NORMALS.len() / sample_count).max(1));
    let length = 2.0 * shape.radius * shape.element_count() as f32 + shape.compute_length() as f32;
    let area_per_sample =
        std::f32::consts::TAU * shape.radius * length / (vertices.len() * NORMALS.len()) as f32;
    let sample_vertex = |&vertex| {
        NORMALS.map(|normal| (shape.get_position(vertex) + normal * shape.radius, normal * area_per_sample))
    };
    vertices.flat_map(sample_vertex).collect()
}

/// Area vectors transform by the cofactor matrix. The determinant's sign preserves the front side of a
/// mirrored instance.
fn transform_area_vector(transform: Affine3A, area_vector: Vec3, diagonal: f32) -> Vec3 {
    let [x, y, z] = [0, 1, 2].map(|axis| Vec3::from(transform.matrix3.col(axis)) / diagonal);
    let transformed = y.cross(z) * area_vector.x + z.cross(x) * area_vector.y + x.cross(y) * area_vector.z;
    transformed * transform.matrix3.determinant().signum()
}
