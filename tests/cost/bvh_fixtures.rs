//! Meshes and instances with planted BVH problems, and the files that contain them.

use std::f32::consts::TAU;
use std::fmt::Write;

use rayscope::glam::{Quat, Vec3};
use serde_json::json;

use crate::Project;

pub(crate) type Triangles = Vec<[Vec3; 3]>;

fn generate_point(random: &mut fastrand::Rng) -> Vec3 {
    Vec3::from_array(std::array::from_fn(|_| 2.0 * random.f32() - 1.0))
}

fn triangulate_grid([columns, rows]: [u32; 2], get_point: impl Fn(f32, f32) -> Vec3) -> Triangles {
    let triangulate_cell = |index: u32| {
        let [a, b, c, d] = [(0, 0), (1, 0), (1, 1), (0, 1)].map(|(x, y)| {
            get_point(
                (index % columns + x) as f32 / columns as f32,
                (index / columns + y) as f32 / rows as f32,
            )
        });
        [[a, b, c], [a, c, d]]
    };
    (0..columns * rows).flat_map(triangulate_cell).collect()
}

pub(crate) fn build_ball(center: Vec3, resolution: u32) -> Triangles {
    triangulate_grid([2 * resolution, resolution], |u, v| {
        center + Quat::from_rotation_z(u * TAU) * (Quat::from_rotation_y(v * TAU / 2.0) * Vec3::NEG_Z)
    })
}

fn build_tube(start: Vec3, end: Vec3, radius: f32, side_count: u32) -> Triangles {
    let (tangent, bitangent) = (end - start).normalize().any_orthonormal_pair();
    triangulate_grid([side_count, 1], |u, v| {
        start.lerp(end, v) + radius * (tangent * (u * TAU).cos() + bitangent * (u * TAU).sin())
    })
}

/// Segments that cross the view of [`crate::BASE_SCENE`] diagonally.
pub(crate) fn generate_diagonals(count: usize) -> Vec<[Vec3; 2]> {
    let random = &mut fastrand::Rng::with_seed(1);
    let ends = [Vec3::new(-5.0, -5.0, 1.0), Vec3::new(5.0, 4.0, 5.0)];
    (0..count).map(|_| ends.map(|end| end + generate_point(random))).collect()
}

pub(crate) fn build_thin_meshes() -> [(&'static str, Triangles); 4] {
    let slivers =
        generate_diagonals(80).into_iter().map(|[start, end]| [start, end, end + Vec3::new(0.03, 0.0, 0.04)]);
    let cables = generate_diagonals(12).into_iter().flat_map(|[start, end]| build_tube(start, end, 0.03, 4));
    let [start, end] = generate_diagonals(1)[0];
    let get_rim_point = |step: u32| {
        Quat::from_rotation_x(0.5) * (Quat::from_rotation_z(step as f32 / 400.0 * TAU) * Vec3::X * 5.0)
    };
    let fan = (0..400).map(|step| [Vec3::ZERO, get_rim_point(step), get_rim_point(step + 1)]);
    [
        ("slivers", slivers.collect()),
        ("cables", cables.collect()),
        ("cylinder", build_tube(start, end, 0.3, 48)),
        ("fan", fan.map(|triangle| triangle.map(|point| point + Vec3::Z * 3.0)).collect()),
    ]
}

/// The meshes differ, so that they are no duplicates, and one has more triangles than any planted mesh.
pub(crate) fn build_plain_meshes() -> Vec<(&'static str, Triangles)> {
    vec![
        ("ball", build_ball(Vec3::new(-4.0, 2.0, 1.0), 16)),
        ("rock", build_ball(Vec3::new(4.0, -3.0, 1.0), 4)),
        ("pole", build_tube(Vec3::new(0.0, 5.0, 0.0), Vec3::new(0.0, 5.0, 4.0), 0.2, 16)),
    ]
}

fn format_polygons(triangles: &Triangles) -> String {
    let format_point = |point: Vec3| format!("<{:.5} {:.5} {:.5}>", point.x, point.y, point.z);
    let triangles = triangles.iter().filter(|[a, b, c]| (b - a).cross(c - a).length() > 1e-4);
    triangles.map(|triangle| format!("World.Polygon {}\n", triangle.map(format_point).join(" "))).collect()
}

pub(crate) fn format_world(meshes: &[(&str, Triangles)]) -> String {
    meshes
        .iter()
        .map(|(name, triangles)| format!("World.Name \"{name}\"\n{}", format_polygons(triangles)))
        .collect()
}

/// A model is y-up.
fn to_model_space(point: Vec3) -> [f32; 3] {
    [point.x, point.z, -point.y]
}

pub(crate) fn format_obj(meshes: &[(&str, Triangles)]) -> String {
    let mut text = String::new();
    for (name, triangles) in meshes {
        writeln!(text, "o {name}").unwrap();
        for [a, b, c] in triangles.iter().map(|triangle| triangle.map(to_model_space)) {
            [a, b, c].iter().for_each(|[x, y, z]| writeln!(text, "v {x} {y} {z}").unwrap());
            writeln!(text, "f -3 -2 -1").unwrap();
        }
    }
    text
}

/// Each of `nodes` has a name, an index into `meshes` and a position.
pub(crate) fn write_gltf(project: &Project, meshes: &[(&str, Triangles)], nodes: &[(String, usize, Vec3)]) {
    let (mut bytes, mut accessors) = (Vec::new(), Vec::new());
    for (_, triangles) in meshes {
        accessors.push(json!({
            "bufferView": 0, "byteOffset": bytes.len(), "componentType": 5126, "count": 3 * triangles.len(), "type": "VEC3",
        }));
        bytes.extend(
            triangles.iter().flatten().flat_map(|&point| to_model_space(point)).flat_map(f32::to_le_bytes),
        );
    }
    let build_mesh = |index| json!({"primitives": [{"attributes": {"POSITION": index}, "material": 0}]});
    let build_node = |(name, mesh, position): &(String, usize, Vec3)| json!({"name": name, "mesh": mesh, "translation": to_model_space(*position)});
    let root = json!({
        "asset": {"version": "2.0"},
        "buffers": [{"uri": "model.bin", "byteLength": bytes.len()}],
        "bufferViews": [{"buffer": 0, "byteLength": bytes.len()}],
        "accessors": accessors,
        "materials": [{"doubleSided": true, "pbrMetallicRoughness": {"metallicFactor": 0}}],
        "meshes": Vec::from_iter((0..meshes.len()).map(build_mesh)),
        "nodes": Vec::from_iter(nodes.iter().map(build_node)),
        "scenes": [{"nodes": Vec::from_iter(0..nodes.len())}],
    });
    std::fs::write(project.0.path().join("model.bin"), bytes).unwrap();
    project.write_file("model.gltf", &root.to_string());
}

/// Returns 24 positions in a pile, and 24 in a grid around it.
pub(crate) fn generate_instance_positions() -> [Vec<Vec3>; 2] {
    let random = &mut fastrand::Rng::with_seed(2);
    let grid = (0..25).filter(|&index| index != 12).map(|index| [index % 5 - 2, index / 5 - 2]);
    [
        (0..24).map(|_| Vec3::Z * 2.0 + 0.5 * generate_point(random)).collect(),
        grid.map(|[x, y]| Vec3::new(4.0 * x as f32, 4.0 * y as f32, 1.0)).collect(),
    ]
}

pub(crate) fn format_instances(name: &str, positions: &[Vec3], scale: f32) -> String {
    let format_instance =
        |(index, &Vec3 { x, y, z })| format!("World.Place \"rock\" <{x} {y} {z}> {scale} {}\n", 37 * index);
    format!("World.Name \"{name}\"\n")
        + &positions.iter().enumerate().map(format_instance).collect::<String>()
}

pub(crate) fn format_rock_group() -> String {
    format!("World.Group \"rock\"\n{}World.End\n", format_polygons(&build_ball(Vec3::ZERO, 6)))
}
