//! Recursion with no maximum depth.

use glam::Vec3;
use rayscope::frame::{Metric, Settings};
use rayscope::scene::{Classic, MAX_DEPTH, Scene};

use crate::fixtures::*;

/// `count` parallel surfaces in front of a red wall.
fn build_panes(count: u32, surface: Classic) -> Scene {
    let panes = (0..count).map(|index| (create_facing_quad(index as f32, 1.0), create_blinn_phong(surface)));
    build_scene(panes.chain([(create_facing_quad(99.0, 1.0), create_matte(RED))]))
}

/// Ten surfaces on each side of the camera.
fn build_surrounding_panes(surface: Classic) -> Scene {
    let create_pane = |index| (create_facing_quad(index as f32 - 19.5, 1.0), create_blinn_phong(surface));
    Scene { background: GREEN, ..build_scene((0..20).map(create_pane)) }
}

#[test]
fn wall_is_visible_through_many_panes_unless_depth_is_limited() {
    let scene = build_panes(40, Classic { trans: 0.95, ..GLASS });
    assert_center_radiance(&scene, RED * 0.95_f32.powi(40));
    assert_center_radiance(&Scene { max_depth: Some(10), ..scene }, Vec3::ZERO);
}

#[test]
fn ray_at_ceiling_takes_background() {
    let scene = build_surrounding_panes(Classic { mirror: 0.99, ..MIRROR });
    let settings = Settings { metric: Some(Metric::Depth), ..create_instrumented_settings([1, 1]) };
    for (max_depth, expected) in [(None, GREEN * 0.99_f32.powi(64)), (Some(MAX_DEPTH), Vec3::ZERO)] {
        for frame in render_frames(&scene, &Settings { max_depth, ..settings }) {
            assert_pixel_radiance(&frame, 0, expected);
            assert_eq!(frame.stats.rays.reflection, 63);
            let costs = frame.costs.unwrap();
            assert_eq!((costs.values[0], costs.depth_limited[0]), (MAX_DEPTH, true));
        }
    }
}

#[test]
fn ray_tree_is_bounded_if_weights_do_not_fall() {
    let scene = build_surrounding_panes(Classic { mirror: 1.0, ..GLASS });
    for frame in render_frames(&scene, &create_instrumented_settings([1, 1])) {
        // The budget of 1536 rays allows ten even splits.
        let rays = frame.stats.rays;
        assert_eq!([rays.reflection, rays.refraction], [(1 << 10) - 1; 2]);
    }
}

/// With no cutoff and weights that sum to 1, all throughput ends in the background.
#[test]
fn ray_budget_conserves_energy_and_matches_reference() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..4 {
        let mirror = 0.2 + 0.6 * rng.f32();
        let scene = build_surrounding_panes(Classic { mirror, trans: 1.0 - mirror, ..GLASS });
        let settings = Settings { throughput_cutoff: 0.0, ..create_instrumented_settings([1, 1]) };
        let [gpu_frame, cpu_frame] = render_frames(&scene, &settings);
        assert_pixel_radiance(&gpu_frame, 0, GREEN);
        assert_pixel_radiance(&cpu_frame, 0, GREEN);
        assert_eq!(gpu_frame.stats.rays, cpu_frame.stats.rays);
    }
}
