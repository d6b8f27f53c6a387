//! Procedural patterns and bumps.

use glam::{Affine3A, DVec3, Quat, Vec3, vec3};
use rayscope::scene::{
    Camera, Lamp, Material, MetallicRoughness, Pattern, PatternKind, Projection, Scene, SolidTexture,
};

use super::fixtures::*;

fn create_checker(size: f32, base: Material) -> Material {
    let pattern = Some(Pattern { kind: PatternKind::Checker, colors: [RED, BLUE], size });
    Material { solid_texture: SolidTexture { pattern, ..SolidTexture::default() }, ..base }
}

fn get_cell_color(point: DVec3) -> Vec3 {
    if point.floor().element_sum().rem_euclid(2.0) == 0.0 { RED } else { BLUE }
}

#[test]
fn checker_follows_its_instance_and_has_one_color_on_a_cell_boundary() {
    // The face is on a boundary that `f32` cannot represent, in a geometry that does not contain its origin.
    let (size, center) = (0.1, vec3(-2.0, 0.3, 5.0));
    let quad = create_quad(center, Vec3::X, Vec3::Z);
    let mut scene = build_scene([(quad, create_checker(size, create_matte(Vec3::ONE)))]);
    let rotation = Quat::from_axis_angle(vec3(1.0, 2.0, 3.0).normalize(), 0.7);
    let transform =
        Affine3A::from_scale_rotation_translation(vec3(3.0, 0.5, 3.0), rotation, vec3(4.0, 5.0, 6.0));
    scene.instances[0].world_from_object = transform;
    for side in [-1.0, 1.0] {
        // Each cell covers 4x4 pixels.
        scene.camera = Camera {
            eye: transform.transform_point3(center + Vec3::Y * side),
            look_at: transform.transform_point3(center),
            up: rotation * Vec3::Z,
            projection: Projection::Orthographic { height: 3.0 * 4.0 * size },
            ..Camera::default()
        };
        for frame in render_frames(&scene, &create_instrumented_settings([16, 16])) {
            for (index, radiance) in frame.radiance.unwrap().into_iter().enumerate() {
                let [x, y] = [index % 16, index / 16].map(|pixel| (pixel as f64 - 7.5) / 4.0);
                let expected = get_cell_color(DVec3::new(-20.0 - x * f64::from(side), 3.5, 50.0 - y));
                assert!(
                    radiance.abs_diff_eq(expected, 0.01),
                    "pixel {index} is {radiance}, expected {expected}"
                );
            }
        }
    }
}

#[test]
fn checker_floor_at_one_sample_matches_a_supersampled_one_up_to_the_horizon() {
    const SIDE: usize = 32;
    let floor = create_quad(Vec3::ZERO, Vec3::X * 5000.0, Vec3::Y * 5000.0);
    let mut scene = build_scene([(floor, create_checker(1.0, create_matte(Vec3::ONE)))]);
    // The horizon is at the top of the image.
    scene.camera =
        create_camera(vec3(0.3, 0.2, 2.0), vec3(0.3, 0.2 + 2.0 / 20f32.to_radians().tan(), 0.0), 40.0);
    let ray_generator = scene.camera.build_ray_generator([SIDE as u32; 2]);
    let supersample_image = |side_count: u32| {
        let integrate_pixel = |index: usize| {
            let colors = (0..side_count.pow(2)).map(|sample| {
                let [u, v] = [sample % side_count, sample / side_count]
                    .map(|step| (f64::from(step) + 0.5) / f64::from(side_count));
                let (origin, direction) =
                    ray_generator.generate_ray((index % SIDE) as f64 + u, (index / SIDE) as f64 + v);
                get_cell_color((origin - direction * origin.z / direction.z).with_z(-0.5))
            });
            colors.sum::<Vec3>() / side_count.pow(2) as f32
        };
        Vec::from_iter((0..SIDE * SIDE).map(integrate_pixel))
    };
    let (expected, point_sampled) = (supersample_image(32), supersample_image(1));
    for frame in render_frames(&scene, &create_instrumented_settings([SIDE as u32; 2])) {
        for rows in [0..4, 4..12, 12..SIDE] {
            let sum_errors = |image: &[Vec3]| -> f32 {
                (rows.start * SIDE..rows.end * SIDE)
                    .map(|index| (image[index].x - expected[index].x).abs())
                    .sum()
            };
            let ratio = sum_errors(frame.radiance.as_ref().unwrap()) / sum_errors(&point_sampled);
            assert!(
                ratio < 0.3,
                "{}: rows {rows:?} have {ratio} of point sampling's error",
                frame.stats.device
            );
        }
    }
}

#[test]
fn checkered_glass_casts_a_checkered_shadow() {
    let pane = create_quad(vec3(0.0, -2.0, 0.0), Vec3::X * 9.0, Vec3::Z * 9.0);
    let shapes = [
        (pane, create_checker(1.0, create_blinn_phong(GLASS))),
        (create_facing_quad(0.0, 9.0), create_matte(Vec3::ONE)),
    ];
    let lamps = vec![Lamp::sun("sun", Vec3::NEG_Y, Vec3::ONE)];
    let scene = Scene { ambient: Vec3::ZERO, lamps, ..build_scene(shapes) };
    for (x, expected) in [(0.5, RED), (1.5, BLUE)] {
        let camera = create_camera(vec3(x, -1.0, 0.5), vec3(x, 0.0, 0.5), 1.0);
        assert_center_radiance(&Scene { camera, ..scene.clone() }, expected);
    }
}

#[test]
fn checker_tints_diffuse_transmission() {
    let mut pbr = MetallicRoughness::default();
    (pbr.specular.factor, pbr.diffuse_transmission.factor) = (0.0, 1.0);
    let paper = create_checker(1.0, Material::new("paper", Vec3::ONE, pbr));
    let scene = build_scene([(create_facing_quad(0.5, 9.0), paper)]);
    for (x, expected) in [(0.5, RED), (1.5, BLUE)] {
        let camera = create_camera(vec3(x, -1.0, 0.5), vec3(x, 0.0, 0.5), 1.0);
        assert_center_radiance(&Scene { camera, ..scene.clone() }, expected);
    }
}
