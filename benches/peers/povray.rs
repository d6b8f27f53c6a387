//! Exports an NFF scene in POV-Ray's scene description language.

use glam::Vec3;
use rayscope::scene::{Part, Scene, Shape};

use crate::convert::{compute_view_height, convert_material, get_vertex_normals, iter_point_lights};

fn format_vector(value: Vec3) -> String {
    format!("<{},{},{}>", value.x, value.y, value.z)
}

pub fn format_scene(scene: &Scene) -> String {
    let [right, up, forward] = scene.camera.compute_basis().map(|axis| axis.as_vec3());
    let [eye, right, up, forward] =
        [scene.camera.eye, right * compute_view_height(scene), up * compute_view_height(scene), forward]
            .map(format_vector);
    let mut lines = vec![
        format!(
            "#version 3.7; global_settings {{ assumed_gamma 1 adc_bailout 0 max_trace_level {} }}",
            scene.max_depth.unwrap_or(rayscope::scene::MAX_DEPTH)
        ),
        format!("camera {{ location {eye} right {right} up {up} direction {forward} }}"),
        format!("background {{ rgb {} }}", format_vector(scene.background)),
    ];
    lines.extend(iter_point_lights(scene).map(|(position, color)| {
        format!("light_source {{ {} rgb {} }}", format_vector(position), format_vector(color))
    }));
    for (index, material) in scene.materials.iter().enumerate() {
        let surface = convert_material(material);
        // POV-Ray scales local shading by 1 - transmit, and skips reflection rays of zero weight.
        let diffuse = surface.diffuse / (1.0 - surface.trans).max(0.01);
        let reflectance = if surface.trans > 0.0 { surface.mirror.max(1e-3) } else { surface.mirror };
        let finish = format!(
            "ambient {} diffuse {diffuse} phong {} phong_size {} reflection {reflectance}",
            diffuse * scene.ambient.x,
            surface.specular,
            surface.concentration / 4.0
        );
        let pigment = format!("rgb {} transmit {}", format_vector(material.color), surface.trans);
        let texture = format!("texture {{ pigment {{ {pigment} }} finish {{ {finish} }} }}");
        lines.push(format!(
            "#declare Surface{index} = material {{ {texture} interior {{ ior {} }} }}",
            surface.velocity
        ));
    }
    lines.extend(scene.geometries.iter().flat_map(|geometry| &geometry.parts).map(format_part));
    lines.join("\n")
}

fn format_part(part: &Part) -> String {
    let shape = match &part.shape {
        Shape::Sphere(sphere) => format!("sphere {{ {},{}", format_vector(sphere.centre), sphere.radius),
        Shape::Cone(cylinder) if cylinder.base_radius == cylinder.apex_radius => {
            format!(
                "cylinder {{ {},{},{} open",
                format_vector(cylinder.base),
                format_vector(cylinder.apex),
                cylinder.base_radius
            )
        }
        Shape::Cone(cone) => {
            format!(
                "cone {{ {},{},{},{} open",
                format_vector(cone.base),
                cone.base_radius,
                format_vector(cone.apex),
                cone.apex_radius
            )
        }
        mesh_shape => {
            let mesh = mesh_shape.as_mesh().expect("NFF has only spheres, cones and meshes");
            let triangles = mesh.triangles.iter().map(|triangle| {
                let corners = triangle.map(|vertex| format_vector(mesh.positions[vertex as usize]));
                match get_vertex_normals(mesh, triangle) {
                    Some(normals) => {
                        let pairs = [0, 1, 2]
                            .map(|corner| format!("{},{}", corners[corner], format_vector(normals[corner])));
                        format!("smooth_triangle {{ {} }}\n", pairs.join(","))
                    }
                    None => format!("triangle {{ {} }}\n", corners.join(",")),
                }
            });
            format!("mesh {{\n{}", triangles.collect::<String>())
        }
    };
    format!("{shape} material {{ Surface{} }} }}", part.material)
}
