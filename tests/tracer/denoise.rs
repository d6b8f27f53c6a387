//! The denoiser and adaptive sampling.

use glam::{Vec3, vec3};
use rayscope::frame::{Background, Frame, Integrator, Settings};
use rayscope::scene::{FilterMode, Geometry, Lamp, Part, Scene, Shape, ToneMapping};

use crate::common::{assert_images_match, render_on_cpu, render_on_gpu};
use crate::fixtures::*;

fn create_settings(size: [u32; 2], samples: u32) -> Settings {
    Settings { samples, integrator: Integrator::Path, ..create_instrumented_settings(size) }
}

/// A wall with a random texture, a floor, and a mirror ball and a glass ball, under a wide sun and a bright sky.
/// The tests vary only what needs no new kernel variant.
fn build_test_scene() -> Scene {
    let compute_texel = |x, y| {
        let mut rng = fastrand::Rng::with_seed(u64::from(y * 16 + x));
        // Green is bright enough that Russian roulette spares the first bounce.
        [rng.u8(60..), rng.u8(150..), rng.u8(60..), 255]
    };
    let shapes: [(Shape, _); 4] = [
        (
            create_facing_quad(2.0, 2.0),
            create_textured(create_texture(16, 16, compute_texel), FilterMode::Nearest),
        ),
        (create_quad(Vec3::NEG_Z * 2.0, Vec3::X * 2.0, Vec3::Y * 2.0), create_matte(Vec3::splat(0.7))),
        (create_sphere(vec3(-1.0, 0.0, -1.3), 0.7), create_blinn_phong(MIRROR)),
        (create_sphere(vec3(1.0, 0.0, -1.3), 0.7), create_blinn_phong(GLASS)),
    ];
    Scene {
        camera: create_camera(vec3(0.0, -10.0, 3.0), Vec3::NEG_Z * 0.5, 24.0),
        lamps: vec![Lamp { radius: 0.7, ..Lamp::sun("sun", vec3(1.0, -0.4, 0.6), Vec3::ONE) }],
        ambient: Vec3::ZERO,
        background: Vec3::splat(0.5),
        tone_mapping: ToneMapping::Linear { exposure: 1.0 },
        ..build_scene(shapes)
    }
}

fn compute_relative_mse(frame: &Frame, expected: &Frame) -> f32 {
    let pairs = frame.radiance.iter().flatten().zip(expected.radiance.iter().flatten());
    let errors = pairs.map(|(actual, expected)| (actual - expected).powf(2.0) / (expected * expected + 0.01));
    errors.sum::<Vec3>().element_sum() / (3 * frame.picture.pixels().len()) as f32
}

#[test]
fn denoising_reduces_error_at_every_sample_count() {
    let subject = create_subject(&build_test_scene());
    let render = |samples, should_denoise| {
        render_on_gpu(&subject, &Settings { should_denoise, ..create_settings([32, 32], samples) })
    };
    let expected = render(768, false);
    for (samples, max_ratio) in [(4, 0.7), (16, 0.8), (128, 1.0)] {
        let [denoised, unfiltered] = [true, false]
            .map(|should_denoise| compute_relative_mse(&render(samples, should_denoise), &expected));
        assert!(denoised < max_ratio * unfiltered, "{samples} samples: {denoised} against {unfiltered}");
    }
}

#[test]
fn denoised_gpu_image_matches_reference() {
    for (samples, background) in
        [(1, Background::Environment), (8, Background::Environment), (4, Background::Transparent)]
    {
        let [gpu_frame, cpu_frame] = render_frames(
            &build_test_scene(),
            &Settings { background, ..create_settings([43, 37], samples) },
        );
        assert_images_match(&format!("denoised {samples}"), &gpu_frame.picture, &cpu_frame.picture);
    }
}

/// Under a uniform sky, every path from a flat Lambertian surface returns its albedo.
#[test]
fn noise_free_texture_is_unchanged_even_in_mirror() {
    let mut scene = build_test_scene();
    let wall = scene.geometries[0].parts[0].clone();
    let mirror = create_quad(vec3(-60.0, 0.0, 0.0), vec3(0.0, 1.0, 0.0), Vec3::Z);
    let mirror = Part { shape: mirror, material: 2, object: 2 };
    scene.lamps[0].color = Vec3::ZERO;
    scene.geometries = vec![Geometry { parts: vec![wall, mirror] }.into()];
    for camera in [
        create_camera(vec3(0.0, -10.0, 0.0), Vec3::ZERO, 24.0),
        create_camera(vec3(-57.0, -0.1, 0.0), vec3(-60.0, 0.0, 0.0), 3.0),
    ] {
        let scene = Scene { camera, ..scene.clone() };
        for samples in [1, 4] {
            let settings = create_settings([24, 24], samples);
            let expected =
                render_on_cpu(&create_subject(&scene), &Settings { should_denoise: false, ..settings });
            for frame in render_frames(&scene, &settings) {
                let error = compute_relative_mse(&frame, &expected);
                assert!(error < 1e-3, "{}, {samples} samples: {error}", frame.stats.device);
            }
        }
    }
}

#[test]
fn sampling_stops_only_where_image_has_converged() {
    let scene = build_test_scene();
    let settings = create_settings([32, 8], 70);
    let frames = render_frames(&scene, &settings);
    for frame in &frames {
        // The two outer blocks see only the background.
        assert_eq!((frame.stats.sample_count, frame.stats.rays.primary), (70, 2 * 64 * (32 + 70)));
    }
    assert!(render_on_gpu(&create_subject(&scene), &settings).radiance == frames[0].radiance);

    let sky = Scene { camera: create_camera(Vec3::Z * 9.0, vec3(0.0, 1.0, 10.0), 20.0), ..scene };
    for (should_denoise, expected_count) in [(true, 32), (false, 70)] {
        for frame in render_frames(&sky, &Settings { should_denoise, ..settings }) {
            assert_eq!(
                (frame.stats.sample_count, frame.stats.rays.primary),
                (expected_count, 256 * u64::from(expected_count))
            );
            assert_pixel_radiance(&frame, 0, sky.background);
        }
    }
}

#[test]
fn denoising_keeps_alpha_of_opaque_silhouettes() {
    let scene = Scene {
        camera: create_camera(vec3(0.0, -10.0, 1.0), vec3(2.0, 2.0, 2.0), 8.0),
        ..build_test_scene()
    };
    let settings = Settings { background: Background::Transparent, ..create_settings([16, 16], 8) };
    let expected = render_on_cpu(&create_subject(&scene), &Settings { should_denoise: false, ..settings });
    assert!(expected.picture.pixels().any(|pixel| (1..255).contains(&pixel[3])));
    for frame in render_frames(&scene, &settings) {
        let mut pairs = frame.picture.pixels().zip(expected.picture.pixels());
        assert!(pairs.all(|(actual, expected)| actual[3].abs_diff(expected[3]) <= 1));
    }
}
