//! Default materials and up-axis inference for meshes whose files specify neither.

use glam::{DVec3, Vec3};

use super::create_empty_scene;
use crate::scene::{Material, MetallicRoughness, Part, Scene, Shape, Topology};

/// A light, moderately rough dielectric, whose highlights make curvature visible.
pub(crate) fn create_clay_material() -> Material {
    Material::new(
        "Clay",
        Vec3::new(0.55, 0.48, 0.41),
        MetallicRoughness { roughness: 0.5, ..MetallicRoughness::default() },
    )
}

/// For a mesh whose base color comes entirely from vertex colors or a texture.
pub(crate) fn create_white_material() -> Material {
    Material::new("Painted", Vec3::ONE, MetallicRoughness::default())
}

/// Builds a scene of one geometry. Each object has a name, and shapes with their indices into `materials`.
pub(crate) fn build_scene(
    objects: Vec<(String, Vec<(impl Into<Shape>, usize)>)>,
    materials: Vec<Material>,
    origin: DVec3,
) -> Scene {
    let (mut scene, mut parts) = (Scene { materials, origin, ..create_empty_scene() }, Vec::new());
    for (name, shapes) in objects {
        let mut shapes: Vec<(Shape, usize)> =
            shapes.into_iter().map(|(shape, material)| (shape.into(), material)).collect();
        shapes.retain(|(shape, _)| shape.primitive_count() > 0);
        if !shapes.is_empty() {
            let object = scene.add_object(name, None);
            parts.extend(shapes.into_iter().map(|(shape, material)| Part { shape, material, object }));
        }
    }
    if !parts.is_empty() {
        scene.place(parts);
    }
    scene.up = infer_up_axis(&scene);
    scene
}

/// Returns +Y, unless the model clearly rests on an XY plane, as CAD and 3D-printing models do. Only the
/// geometry is used, so that a mesh renders identically in every format.
pub(crate) fn infer_up_axis(scene: &Scene) -> Vec3 {
    let bounds = scene.bounds();
    let epsilon = 1e-3 * bounds.size().max_element();
    if bounds.is_empty() || bounds.size().z <= epsilon {
        return Vec3::Y;
    }
    // Per axis, twice the area of the triangles that lie in the minimum plane of `bounds`.
    let mut base_areas = Vec3::ZERO;
    let parts = scene.geometries.iter().flat_map(|geometry| &geometry.parts);
    for mesh in parts.filter_map(|part| part.shape.as_mesh()) {
        for [a, b, c] in
            (0..mesh.triangles.len()).map(|triangle_index| mesh.triangle_positions(triangle_index))
        {
            let is_on_min_plane = a.max(b).max(c).cmple(bounds.min + epsilon);
            base_areas += Vec3::select(is_on_min_plane, (b - a).cross(c - a).abs(), Vec3::ZERO);
        }
    }
    let has_flat_base =
        base_areas.z > 2.0 * base_areas.y && base_areas.z > 0.02 * bounds.size().x * bounds.size().y;
    let is_min_zero = (scene.origin.as_vec3() + bounds.min).abs().cmple(Vec3::splat(epsilon));
    let is_only_z_min_zero = is_min_zero.z && !is_min_zero.y && base_areas.z >= base_areas.y;
    // A point cloud has no faces to rest on. One that is much wider than its z extent is a scan of terrain or a room.
    let is_z_up_scan = scene.count_elements(Topology::Points) > scene.triangle_count()
        && bounds.size().z < 0.6 * bounds.size().truncate().min_element();
    if has_flat_base || is_only_z_min_zero || is_z_up_scan { Vec3::Z } else { Vec3::Y }
}
