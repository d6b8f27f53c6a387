//! Tiling, cancellation, and cache invalidation between frames.

use std::ops::ControlFlow;

use glam::{Affine3A, Vec3};
use rayscope::frame::Settings;
use rayscope::scene::{FilterMode, Scene};

use crate::common::{assert_gpu_matches_reference, create_gpu_renderer, render_on_gpu};
use crate::fixtures::*;

fn build_red_wall_scene() -> Scene {
    build_scene([(create_facing_quad(0.0, 900.0), create_matte(RED))])
}

#[test]
fn tiles_cover_each_pixel_once_per_sample() {
    let mut rng = fastrand::Rng::with_seed(1);
    let sizes =
        [[1, 1], [7, 900], [16_384, 3]].into_iter().chain((0..8).map(|_| [rng.u32(1..500), rng.u32(1..300)]));
    for (samples, size) in (1..).zip(sizes) {
        let mut scene = build_red_wall_scene();
        scene.camera = create_camera(scene.camera.eye, Vec3::ZERO, 0.01);
        for frame in render_frames(&scene, &Settings { samples, ..create_instrumented_settings(size) }) {
            assert_eq!(frame.stats.rays.primary, u64::from(size[0] * size[1] * samples));
            assert!(frame.picture.pixels().all(|pixel| pixel.0 == [255, 0, 0, 255]));
        }
    }
}

#[test]
fn facing_mirrors_at_4k_cancel_after_small_first_tile() {
    let mirrors = build_scene([
        (create_facing_quad(0.0, 900.0), create_blinn_phong(MIRROR)),
        (create_facing_quad(-11.0, 900.0), create_blinn_phong(MIRROR)),
    ]);
    let settings = Settings { max_depth: Some(64), ..Settings::new([3840, 2160]) };
    let cancelled_frame =
        create_gpu_renderer()
            .render_with_progress(&create_subject(&mirrors), &settings, &mut |_, _| ControlFlow::Break(()));
    let rendered_pixel_count =
        cancelled_frame.unwrap().picture.pixels().filter(|pixel| pixel[3] == 255).count();
    assert!((1..3840 * 2160 / 50).contains(&rendered_pixel_count), "{rendered_pixel_count}");
}

#[test]
fn scene_edits_appear_in_next_frame() {
    let mut scene =
        Scene { background: BLUE, ..build_scene([(create_facing_quad(0.0, 1.0), create_matte(RED))]) };
    let edits: [fn(&mut Scene); 5] = [
        |scene| scene.materials[0].color = GREEN,
        |scene| scene.materials[0].alpha = 0.5,
        |scene| scene.instances[0].world_from_object = Affine3A::from_translation(Vec3::X),
        |scene| {
            scene.materials[0] =
                create_textured(create_texture(2, 1, |x, _| [9, 99, 9, 255 * x as u8]), FilterMode::Nearest)
        },
        |scene| scene.materials[0].color_map.as_mut().unwrap().texture_from_uv.translation.x = 0.5,
    ];
    let mut before = render_on_gpu(&create_subject(&scene), &Settings::new([40, 40])).picture;
    for edit in edits {
        edit(&mut scene);
        let after =
            assert_gpu_matches_reference("edited", &create_subject(&scene), &Settings::new([40, 40])).picture;
        assert!(std::mem::replace(&mut before, after) != before);
    }
}
