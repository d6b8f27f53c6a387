//! Blinn-Phong shading, compared with closed forms.

use glam::{Vec3, vec3};
use rayscope::frame::{Metric, Settings};
use rayscope::scene::{Classic, Falloff, FilterMode, Lamp, Material, Scene};

use crate::fixtures::*;

fn set_single_light(light: Lamp, scene: Scene) -> Scene {
    Scene { ambient: Vec3::ZERO, lamps: vec![light], ..scene }
}

#[test]
fn light_intensity_halves_at_half_distance() {
    for (distance, brightness) in [(3.0, 0.5), (6.0, 0.25), (1.5, 0.5_f32.sqrt())] {
        let light = Lamp::point("lamp", Vec3::NEG_Y * distance, Vec3::ONE, Falloff::Exponential(3.0));
        assert_center_radiance(
            &set_single_light(light, build_scene([(create_facing_quad(0.0, 1.0), create_matte(Vec3::ONE))])),
            Vec3::splat(brightness),
        );
    }
}

#[test]
fn diffuse_follows_cosine_and_specular_follows_half_vector() {
    let surface = Classic { diffuse: 0.5, specular: 0.4, concentration: 6.0, ..MATTE };
    let angle = 60_f32.to_radians();
    let sun = Lamp::sun("sun", vec3(angle.sin(), -angle.cos(), 0.0), vec3(1.0, 0.5, 0.0));
    let expected = 0.5 * angle.cos() + 0.4 * (angle / 2.0).cos().powi(6);
    assert_center_radiance(
        &set_single_light(sun, build_scene([(create_facing_quad(0.0, 1.0), create_blinn_phong(surface))])),
        vec3(expected, expected / 2.0, 0.0),
    );
}

#[test]
fn light_behind_surface_casts_no_shadow_ray() {
    let scene = set_single_light(
        Lamp::sun("sun", Vec3::Y, Vec3::ONE),
        build_scene([(create_facing_quad(0.0, 1.0), create_matte(RED))]),
    );
    for frame in render_frames(&scene, &create_instrumented_settings([1, 1])) {
        assert_pixel_radiance(&frame, 0, Vec3::ZERO);
        assert_eq!(frame.stats.rays.shadow, 0);
    }
}

#[test]
fn refraction_obeys_snells_law() {
    for (degrees, is_entering) in [(20.0_f32, true), (70.0, true), (35.0, false)] {
        let (sine, cosine) = degrees.to_radians().sin_cos();
        let refraction_angle = (if is_entering { sine / 1.5 } else { sine * 1.5 }).asin();
        let target = create_sphere(vec3(refraction_angle.sin(), refraction_angle.cos(), 0.0) * 5.0, 0.005);
        let boundary = create_quad(Vec3::ZERO, Vec3::X, if is_entering { Vec3::Z } else { Vec3::NEG_Z });
        let mut scene = build_scene([(boundary, create_blinn_phong(GLASS)), (target, create_matte(GREEN))]);
        scene.camera.eye = vec3(-sine, -cosine, 0.0) * 4.0;
        assert_center_radiance(&scene, GREEN);
    }
}

#[test]
fn total_internal_reflection_occurs_past_critical_angle() {
    let exit_boundary = create_quad(Vec3::ZERO, Vec3::X, Vec3::NEG_Z);
    let glass = create_blinn_phong(Classic { mirror: 0.125, trans: 0.5, ..GLASS });
    let mut scene = build_scene([
        (exit_boundary, glass),
        (create_sphere(vec3(3.0, -3.0, 0.0), 0.1), create_matte(GREEN)),
    ]);
    scene.camera.eye = vec3(-2.0, -2.0, 0.0);
    for frame in render_frames(&scene, &create_instrumented_settings([1, 1])) {
        assert_pixel_radiance(&frame, 0, GREEN * 0.625);
        let rays = frame.stats.rays;
        assert_eq!([rays.reflection, rays.refraction, rays.total_internal], [1, 0, 1]);
    }
}

fn build_facing_mirrors(surface: Classic) -> Scene {
    build_scene([
        (create_facing_quad(0.0, 50.0), create_blinn_phong(surface)),
        (create_facing_quad(-11.0, 50.0), create_blinn_phong(surface)),
    ])
}

#[test]
fn facing_mirrors_terminate_at_max_depth() {
    for depth in [1, 10, 64] {
        let scene =
            Scene { max_depth: Some(depth), ..build_facing_mirrors(Classic { material: 0.01, ..MIRROR }) };
        for frame in render_frames(
            &scene,
            &Settings { metric: Some(Metric::Depth), ..create_instrumented_settings([1, 1]) },
        ) {
            assert_pixel_radiance(&frame, 0, Vec3::splat(0.01 * depth as f32));
            let costs = frame.costs.unwrap();
            assert_eq!((costs.values[0], costs.depth_limited[0]), (depth, true));
        }
    }
}

#[test]
fn ray_below_cutoff_is_not_traced() {
    let scene = Scene { max_depth: Some(64), ..build_facing_mirrors(Classic { mirror: 0.5, ..MIRROR }) };
    for (throughput_cutoff, reflection_count) in [(1.0 / 1024.0, 10), (0.2, 2), (0.0, 63)] {
        for frame in
            render_frames(&scene, &Settings { throughput_cutoff, ..create_instrumented_settings([1, 1]) })
        {
            assert_eq!(frame.stats.rays.reflection, reflection_count);
        }
    }
}

#[test]
fn ray_stack_holds_64_levels_of_reflective_glass() {
    let pane = create_blinn_phong(Classic { mirror: 1e-4, velocity: 1.0, ..GLASS });
    let panes = (0..63).map(|index| (create_facing_quad(index as f32, 1.0), pane.clone()));
    let scene = Scene {
        max_depth: Some(64),
        ..build_scene(panes.chain([(create_facing_quad(70.0, 1.0), create_matte(RED))]))
    };
    for frame in
        render_frames(&scene, &Settings { throughput_cutoff: 1e-5, ..create_instrumented_settings([1, 1]) })
    {
        assert_pixel_radiance(&frame, 0, RED);
        assert_eq!(frame.stats.rays.reflection, 63);
    }
}

#[test]
fn glass_attenuates_shadow_ray_at_each_surface() {
    let glass =
        Material { color: vec3(1.0, 0.5, 0.0), ..create_blinn_phong(Classic { trans: 0.8, ..GLASS }) };
    let light_direction = vec3(0.6, -0.8, 0.0);
    let scene = build_scene([
        (create_facing_quad(0.0, 1.0), create_matte(Vec3::ONE)),
        (create_sphere(light_direction * 4.0, 1.0), glass),
    ]);
    assert_center_radiance(
        &set_single_light(Lamp::sun("sun", light_direction, Vec3::ONE), scene),
        vec3(0.64, 0.16, 0.0) * 0.8,
    );
}

#[test]
fn light_on_ceiling_plane_is_not_occluded() {
    let scene = build_scene([
        (create_facing_quad(0.0, 9.0), create_matte(Vec3::ONE)),
        (create_facing_quad(-12.0, 9.0), create_matte(RED)),
    ]);
    assert_center_radiance(
        &set_single_light(Lamp::point("lamp", Vec3::NEG_Y * 12.0, Vec3::ONE, Falloff::None), scene),
        Vec3::ONE,
    );
}

#[test]
fn samples_average_across_edge() {
    let edge_texture = create_texture(2, 1, |x, _| if x == 0 { [255; 4] } else { [0, 0, 0, 255] });
    let scene =
        build_scene([(create_facing_quad(0.0, 9.0), create_textured(edge_texture, FilterMode::Nearest))]);
    for frame in render_frames(&scene, &Settings { samples: 64, ..create_instrumented_settings([1, 1]) }) {
        assert!((frame.radiance.unwrap()[0].x - 0.5).abs() < 0.03);
    }
}
