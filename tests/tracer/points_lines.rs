//! Point clouds and line sets.

use glam::{Affine3A, Vec3, vec3};
use rayscope::frame::Settings;
use rayscope::scene::{Instance, Lamp, Material, Mesh, Scene, Shape, SweptSpheres, Topology};

use super::common::{assert_gpu_matches_reference, assert_images_match, render_on_cpu};
use super::fixtures::*;

fn create_shape(topology: Topology, vertices: Mesh, radius: f32) -> Shape {
    let indices = (0..vertices.positions.len() as u32).collect();
    Shape::SweptSpheres(SweptSpheres::new(topology, vertices, indices, radius))
}

fn generate_vertices(rng: &mut fastrand::Rng, count: usize) -> Mesh {
    let mut generate_vectors =
        || (0..count).map(|_| Vec3::from([(); 3].map(|()| rng.f32()))).collect::<Vec<_>>();
    let positions = generate_vectors().into_iter().map(|vector| 4.0 * vector - 2.0).collect();
    Mesh {
        positions,
        colors: generate_vectors().into_iter().map(|color| color.extend(1.0)).collect(),
        ..Mesh::default()
    }
}

fn add_sun(scene: Scene) -> Scene {
    Scene {
        ambient: Vec3::splat(0.2),
        lamps: vec![Lamp::sun("sun", vec3(1.0, -1.0, 1.0), Vec3::ONE)],
        ..scene
    }
}

#[test]
fn point_cloud_renders_like_separate_spheres() {
    let settings = Settings::new([64; 2]);
    for count in [1, 2, 3, 5, 103] {
        let vertices = generate_vertices(&mut fastrand::Rng::with_seed(count as u64), count);
        let spheres = vertices
            .positions
            .iter()
            .zip(&vertices.colors)
            .map(|(&center, color)| (create_sphere(center, 0.3), create_matte(color.truncate())));
        let expected = render_on_cpu(&add_sun(build_scene(spheres)).into(), &settings);
        let scene =
            add_sun(build_scene([(create_shape(Topology::Points, vertices, 0.3), create_matte(Vec3::ONE))]));
        for frame in render_frames(&scene, &settings) {
            assert_images_match(&format!("{count} points"), &frame.picture, &expected.picture);
        }
    }
}

#[test]
fn line_is_capsule_with_interpolated_color() {
    let along_x = [vec3(-1.0, 0.0, 0.0), vec3(3.0, 0.0, 0.0)];
    let translate = |offset: Vec3| along_x.map(|end| end + offset);
    for (ends, expected) in [
        (along_x, 0.75 * RED + 0.25 * GREEN),
        (translate(Vec3::Z * 0.099), 0.75 * RED + 0.25 * GREEN),
        (translate(Vec3::Z * 0.101), Vec3::ZERO),
        // The cap reaches 0.1 from the end: 0.07² + 0.07² < 0.1² < 0.08² + 0.07².
        (translate(vec3(1.07, 0.0, 0.07)), RED),
        (translate(vec3(1.08, 0.0, 0.07)), Vec3::ZERO),
        ([vec3(0.05, 3.0, 0.0), vec3(0.05, -3.0, 0.0)], GREEN),
        ([Vec3::ZERO; 2], RED),
    ] {
        let vertices = Mesh {
            positions: ends.into(),
            colors: vec![RED.extend(1.0), GREEN.extend(1.0)],
            ..Mesh::default()
        };
        assert_center_radiance(
            &build_scene([(create_shape(Topology::Lines, vertices, 0.1), create_matte(Vec3::ONE))]),
            expected,
        );
    }
}

#[test]
fn kernel_matches_reference_for_instanced_translucent_and_textured_shapes() {
    let rng = &mut fastrand::Rng::with_seed(1);
    let mut textured = generate_vertices(rng, 30);
    textured.uvs[0] = textured.positions.iter().map(|position| position.truncate()).collect();
    let mut with_normals = generate_vertices(rng, 41);
    with_normals.normals = with_normals.positions.iter().map(|position| position.trunc()).collect();
    let texture = create_texture(2, 1, |x, _| [255, 255 * x as u8, 0, 255]);
    let mut scene = add_sun(build_scene([
        (create_facing_quad(3.0, 9.0), create_matte(Vec3::ONE)),
        (
            create_shape(Topology::Lines, textured, 0.05),
            create_textured(texture, rayscope::scene::FilterMode::Trilinear),
        ),
        (create_shape(Topology::Lines, generate_vertices(rng, 8), 0.2), create_translucent(Vec3::ONE, 0.5)),
        (create_shape(Topology::Points, generate_vertices(rng, 22), 0.3), create_translucent(Vec3::ONE, 0.5)),
        (
            create_shape(Topology::Points, with_normals, 0.2),
            Material { double_sided: false, ..create_matte(Vec3::ONE) },
        ),
    ]));
    // A second geometry has a nonzero offset in the attribute pool.
    scene.geometries.push(scene.geometries[0].as_ref().clone().into());
    let world_from_object =
        Affine3A::from_translation(vec3(1.0, 1.0, 0.5)) * Affine3A::from_scale(vec3(-0.7, 1.0, 0.5));
    scene.instances.push(Instance { geometry: 1, world_from_object, object: None });
    assert_gpu_matches_reference("points and lines", &scene.into(), &Settings::new([96; 2]));
}
