//! Scene conversion shared by the POV-Ray and Tachyon exporters.

use glam::Vec3;
use rayscope::scene::{Classic, Emitter, Material, Mesh, Projection, Scene, Surface};

/// The height of the image plane at distance 1.
pub fn compute_view_height(scene: &Scene) -> f32 {
    let Projection::Perspective { fov } = scene.camera.projection else {
        unreachable!("NFF cameras are perspective")
    };
    2.0 * (fov.to_radians() / 2.0).tan()
}

pub fn convert_material(material: &Material) -> Classic {
    let Surface::BlinnPhong(parameters) = material.surface else {
        unreachable!("NFF materials are Blinn-Phong")
    };
    // Neither renderer has a weight for local shading, so `material` is folded into both coefficients.
    Classic {
        diffuse: parameters.diffuse * parameters.material,
        specular: parameters.specular * parameters.material,
        ..parameters
    }
}

pub fn iter_point_lights(scene: &Scene) -> impl Iterator<Item = (Vec3, Vec3)> {
    scene.lamps.iter().filter_map(|light| match light.emitter {
        Emitter::Point { position, .. } => Some((position, light.color)),
        _ => None,
    })
}

pub fn get_vertex_normals(mesh: &Mesh, triangle: &[u32; 3]) -> Option<[Vec3; 3]> {
    let [a, b, c] =
        triangle.map(|vertex| mesh.normals.get(vertex as usize).and_then(|normal| normal.try_normalize()));
    Some([a?, b?, c?])
}
