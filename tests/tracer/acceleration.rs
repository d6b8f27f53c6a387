//! Triangle pairs, opened instances and the light hierarchy save work and keep the image.

use glam::{Affine3A, Quat, Vec3, vec3};
use rayscope::frame::{Frame, ImageDifference, Settings};
use rayscope::scene::{Classic, Falloff, Instance, Lamp, Material, Mesh, Scene};

use crate::common::{assert_gpu_matches_reference, assert_images_match, render_on_gpu};
use crate::fixtures::*;

#[test]
fn ray_through_both_triangles_of_folded_pair_blends_both() {
    // The triangles share the edge at x = -1, and overlap at the origin as seen along y.
    let positions =
        vec![vec3(-1.0, 0.0, -3.0), vec3(2.0, 0.0, 0.0), vec3(-1.0, 0.0, 3.0), vec3(2.0, 0.1, 0.0)];
    for triangles in [vec![[0, 1, 2], [0, 2, 3]], vec![[2, 3, 0], [2, 0, 1]]] {
        let mesh = Mesh { positions: positions.clone(), triangles, ..Mesh::default() };
        assert_center_radiance(&build_scene([(mesh.into(), create_translucent(RED, 0.5))]), RED * 0.75);
    }
}

#[test]
fn work_grows_linearly_with_blended_layers() {
    let count_primitive_tests = |layer_count: u32| {
        let create_layer =
            |index| (create_facing_quad(index as f32 * 0.01, 9.0), create_translucent(RED, 0.001));
        let scene = build_scene((0..layer_count).map(create_layer));
        let frame = render_on_gpu(&create_subject(&scene), &create_instrumented_settings([1, 1]));
        assert_pixel_radiance(&frame, 0, RED * (1.0 - 0.999_f32.powi(layer_count as i32)));
        frame.stats.work.primitive_tests
    };
    let counts = [40, 400, 4000].map(count_primitive_tests);
    assert!(counts.windows(2).all(|pair| pair[1] <= 13 * pair[0]), "{counts:?}");
}

#[test]
fn rotated_instances_of_very_different_sizes_match_reference() {
    let mut rng = fastrand::Rng::with_seed(5);
    let mut sample_vector = || Vec3::from([(); 3].map(|()| rng.f32() * 2.0 - 1.0));
    let cuboids = (0..40).map(|index| {
        let material = create_matte([RED, GREEN, BLUE][index % 3]);
        (create_cuboid(sample_vector(), Vec3::splat(0.1)).into(), material)
    });
    let mut scene = build_scene(cuboids);
    // The largest instances are opened down to single primitives.
    let scales = [0.3; 20].into_iter().chain([4.0, 40.0]);
    let instances = scales.map(|scale| {
        let rotation = Quat::from_scaled_axis(sample_vector() * 3.0);
        let world_from_object =
            Affine3A::from_scale_rotation_translation(Vec3::splat(scale), rotation, sample_vector() * 3.0);
        Instance { geometry: 0, world_from_object, object: None }
    });
    scene.instances = instances.collect();
    assert_gpu_matches_reference("opened instances", &create_subject(&scene), &Settings::new([96, 96]));
}

/// A wall behind a sphere, lit by `light_count` lights of constant total intensity.
fn render_many_lights(light_count: u32, falloff: Falloff, throughput_cutoff: f32) -> [Frame; 2] {
    let material = || Material::new("diffuse", Vec3::ONE, Classic { diffuse: 1.0, ..MATTE });
    let shapes = [(create_facing_quad(2.0, 30.0), material()), (create_sphere(Vec3::ZERO, 1.5), material())];
    let mut rng = fastrand::Rng::with_seed(2);
    let intensity = if falloff == Falloff::InverseSquare { 50.0 } else { 2.0 } / light_count as f32;
    let create_light = |_| {
        let position = vec3(rng.f32() * 20.0 - 10.0, -3.0, rng.f32() * 20.0 - 10.0);
        Lamp::point("light", position, Vec3::splat(intensity), falloff)
    };
    let lamps = (0..light_count).map(create_light).collect();
    let scene = Scene { lamps, ambient: Vec3::splat(0.05), ..build_scene(shapes) };
    render_frames(&scene, &Settings { throughput_cutoff, ..create_instrumented_settings([16, 16]) })
}

#[test]
fn light_hierarchy_keeps_image_and_grows_sublinearly() {
    let default_cutoff = Settings::new([1, 1]).throughput_cutoff;
    for falloff in [Falloff::InverseSquare, Falloff::Exponential(6.0)] {
        let [few, many] =
            [200, 2000].map(|light_count| render_many_lights(light_count, falloff, default_cutoff));
        let [_, exact] = render_many_lights(2000, falloff, 0.0);
        assert!(exact.stats.rays.shadow > 1500 * 16 * 16, "a cutoff of 0 must trace a ray to each light");
        assert_images_match("many lights", &many[0].picture, &many[1].picture);
        for (few, many) in few.iter().zip(&many) {
            let difference = ImageDifference::from_images(&many.picture, &exact.picture);
            assert!(difference.is_within_tolerance(), "{falloff:?}: {difference:?}");
            let (few, many) = (few.stats.rays.shadow, many.stats.rays.shadow);
            assert!(many < 3 * few, "{falloff:?}: {few} shadow rays for 200 lights, {many} for 2000");
        }
    }
}
