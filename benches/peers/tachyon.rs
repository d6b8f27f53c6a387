//! Exports an NFF scene in Tachyon's scene format, because Tachyon's NFF reader renders a different image.

use glam::Vec3;
use rayscope::scene::{Scene, Shape};

use crate::IMAGE_SIZE;
use crate::convert::{compute_view_height, convert_material, get_vertex_normals, iter_point_lights};

fn format_vector(value: Vec3) -> String {
    format!("{} {} {}", value.x, value.y, value.z)
}

/// Negates x, because Tachyon's coordinate system is left-handed.
fn format_mirrored(position: Vec3) -> String {
    format_vector(position.with_x(-position.x))
}

pub fn format_scene(scene: &Scene) -> String {
    let [_, up, forward] = scene.camera.compute_basis().map(|axis| format_mirrored(axis.as_vec3()));
    let mut lines = vec![
        format!("BEGIN_SCENE RESOLUTION {IMAGE_SIZE} {IMAGE_SIZE}"),
        format!(
            "CAMERA ZOOM {} ASPECTRATIO 1 ANTIALIASING 0 RAYDEPTH {}",
            compute_view_height(scene).recip(),
            scene.max_depth.unwrap_or(rayscope::scene::MAX_DEPTH)
        ),
        format!("CENTER {} VIEWDIR {forward} UPDIR {up} END_CAMERA", format_mirrored(scene.camera.eye)),
        format!("BACKGROUND {}", format_vector(scene.background)),
    ];
    lines.extend(iter_point_lights(scene).map(|(position, color)| {
        format!("LIGHT CENTER {} RAD 0 COLOR {}", format_mirrored(position), format_vector(color))
    }));
    for (index, material) in scene.materials.iter().enumerate() {
        let surface = convert_material(material);
        // Tachyon skips reflection rays with a reflectance below 0.005.
        let reflectance = if surface.trans > 0.0 { surface.mirror.max(0.005) } else { surface.mirror };
        let (ambient, opacity) = (surface.diffuse * scene.ambient.x, 1.0 - surface.trans);
        lines.push(format!(
            "TEXDEF Surface{index} AMBIENT {ambient} DIFFUSE {} SPECULAR {reflectance} OPACITY {opacity}",
            surface.diffuse
        ));
        let (phong_size, color) = (surface.concentration / 4.0, format_vector(material.color));
        lines.push(format!(
            "PHONG PLASTIC {} PHONG_SIZE {phong_size} COLOR {color} TEXFUNC 0",
            surface.specular
        ));
    }
    for part in scene.geometries.iter().flat_map(|geometry| &geometry.parts) {
        lines.extend(
            format_shape(&part.shape).into_iter().map(|shape| format!("{shape} Surface{}", part.material)),
        );
    }
    lines.join("\n") + "\nEND_SCENE\n"
}

fn format_shape(shape: &Shape) -> Vec<String> {
    match shape {
        Shape::Sphere(sphere) => {
            vec![format!("SPHERE CENTER {} RAD {}", format_mirrored(sphere.centre), sphere.radius)]
        }
        // Tachyon has no cone primitive.
        Shape::Cone(cone) => {
            let radius = cone.base_radius.midpoint(cone.apex_radius);
            vec![format!(
                "FCYLINDER BASE {} APEX {} RAD {radius}",
                format_mirrored(cone.base),
                format_mirrored(cone.apex)
            )]
        }
        mesh_shape => {
            let mesh = mesh_shape.as_mesh().expect("NFF has only spheres, cones and meshes");
            // Mirroring reverses the winding order.
            let format_vertices = |prefix: char, [a, b, c]: [Vec3; 3]| {
                format!(
                    "{prefix}0 {} {prefix}1 {} {prefix}2 {}",
                    format_mirrored(a),
                    format_mirrored(c),
                    format_mirrored(b)
                )
            };
            let format_triangle = |(index, vertices)| match get_vertex_normals(mesh, vertices) {
                Some(normals) => {
                    format!(
                        "STRI {} {}",
                        format_vertices('V', mesh.triangle_positions(index)),
                        format_vertices('N', normals)
                    )
                }
                None => format!("TRI {}", format_vertices('V', mesh.triangle_positions(index))),
            };
            mesh.triangles.iter().enumerate().map(format_triangle).collect()
        }
    }
}
