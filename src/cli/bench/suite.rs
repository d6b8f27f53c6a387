//! The built-in suite: the maze, the classic scenes, a large mesh, instances, layered materials and the forest.

use std::f32::consts::TAU;

use glam::{Affine3A, Vec3, vec3};

use crate::scene::{
    Camera, Classic, Instance, Lamp, Material, Mesh, MetallicRoughness, Part, Scene, ToneMapping,
};

pub(super) const DEMOS: [&str; 7] =
    ["demo:maze", "demo:metal", "demo:glass", "demo:pyramid", "demo:room", "demo:mirrors", "demo:forest"];

type SceneFactory = fn() -> Scene;

/// Factories, so that only one generated scene is in memory at a time.
pub(super) const GENERATED_SCENES: [(&str, SceneFactory); 3] = [
    ("a million triangles", || build_knot_grid(500, 1)),
    ("ten thousand instances", || build_knot_grid(50, 100)),
    ("layered materials", build_layered_knots),
];

/// Nine knots of one material that has every reflective lobe.
fn build_layered_knots() -> Scene {
    let mut surface = MetallicRoughness { metallic: 0.5, roughness: 0.25, ..MetallicRoughness::default() };
    (surface.clearcoat.factor, surface.iridescence.factor, surface.anisotropy.strength) = (1.0, 1.0, 0.5);
    (surface.sheen.color, surface.sheen.roughness) = (Vec3::splat(0.3), 0.5);
    Scene {
        materials: vec![Material::new("layered", vec3(0.9, 0.5, 0.2), surface)],
        tone_mapping: ToneMapping::Linear { exposure: 1.0 },
        ..build_knot_grid(50, 3)
    }
}

/// Builds `grid_size²` instances of a trefoil knot with `4 * radial_segments²` triangles.
fn build_knot_grid(radial_segments: u32, grid_size: u32) -> Scene {
    let camera_distance = 9.0 * grid_size as f32;
    let mut scene = Scene {
        camera: Camera {
            eye: vec3(0.2, -0.6, 0.5) * camera_distance,
            look_at: Vec3::ZERO,
            ..Camera::default()
        },
        background: vec3(0.5, 0.65, 0.85),
        ambient: Vec3::splat(0.2),
        lamps: vec![Lamp::sun("sun", vec3(-1.0, -1.0, 1.5), Vec3::ONE)],
        ..Scene::default()
    };
    let surface = Classic { material: 0.8, mirror: 0.3, concentration: 40.0, ..Classic::default() };
    let material = scene.add_material(Material::new("lacquer", vec3(0.9, 0.5, 0.2), surface));
    let object = scene.add_object("knot", None);
    scene.place(vec![Part { shape: build_knot_mesh(radial_segments).into(), material, object }]);
    let create_instance = |index: u32| {
        let position = (vec3((index % grid_size) as f32, (index / grid_size) as f32, 0.0)
            - vec3(0.5, 0.5, 0.0) * (grid_size - 1) as f32)
            * 7.0;
        let world_from_object =
            Affine3A::from_translation(position) * Affine3A::from_rotation_x(index as f32);
        Instance { geometry: 0, world_from_object, object: None }
    };
    Scene { instances: (0..grid_size * grid_size).map(create_instance).collect(), ..scene }
}

fn build_knot_mesh(radial_segments: u32) -> Mesh {
    let tubular_segments = 2 * radial_segments;
    let evaluate_curve = |step: f32| {
        let angle = TAU * step / tubular_segments as f32;
        vec3(
            angle.sin() + 2.0 * (2.0 * angle).sin(),
            angle.cos() - 2.0 * (2.0 * angle).cos(),
            -(3.0 * angle).sin(),
        )
    };
    let mut mesh = Mesh::default();
    for (ring, segment) in
        (0..tubular_segments).flat_map(|ring| (0..radial_segments).map(move |segment| (ring, segment)))
    {
        let tangent = (evaluate_curve(ring as f32 + 0.5) - evaluate_curve(ring as f32 - 0.5)).normalize();
        let normal = tangent
            .cross(Vec3::Z)
            .normalize()
            .rotate_axis(tangent, TAU * segment as f32 / radial_segments as f32);
        mesh.positions.push(evaluate_curve(ring as f32) + normal * 0.45);
        mesh.normals.push(normal);
        let compute_vertex_index = |ring_offset: u32, segment_offset: u32| {
            (ring + ring_offset) % tubular_segments * radial_segments
                + (segment + segment_offset) % radial_segments
        };
        mesh.triangles.extend([
            [compute_vertex_index(0, 0), compute_vertex_index(0, 1), compute_vertex_index(1, 1)],
            [compute_vertex_index(0, 0), compute_vertex_index(1, 1), compute_vertex_index(1, 0)],
        ]);
    }
    mesh
}
