//! The GPU kernel compared with the reference renderer, and its transparency modes with each other.

use glam::Vec3;
use rayscope::formats;
use rayscope::frame::{ImageDifference, Rays, Settings, tonemap_pixel};
use rayscope::render::Subject;
use rayscope::scene::{AlphaMode, Classic, Falloff, Lamp, Scene, ToneMapping};

use crate::alpha::TRANSPARENCY_MODES;
use crate::common::{
    assert_gpu_matches_reference, assert_images_match, open_subject, render_on_gpu, render_on_gpu_and_cpu,
};
use crate::fixtures::*;
use crate::random;

#[track_caller]
pub fn assert_ray_counts_match(left: Rays, right: Rays, tolerance: f64) {
    let to_counts = |rays| bytemuck::cast::<Rays, [u64; 7]>(rays).map(|count| count as f64);
    let is_near = |(left, right): (f64, f64)| (left - right).abs() <= (tolerance * right).max(10.0);
    assert!(
        to_counts(left).into_iter().zip(to_counts(right)).all(is_near),
        "{left:?} differs from {right:?}"
    );
}

#[track_caller]
pub fn assert_transparency_modes_match(name: &str, subject: &Subject, settings: &Settings) {
    let trimmed = assert_gpu_matches_reference(name, subject, settings);
    for transparency in &TRANSPARENCY_MODES[..2] {
        let frame = render_on_gpu(subject, &Settings { transparency: *transparency, ..*settings });
        let difference = ImageDifference::from_images(&trimmed.picture, &frame.picture);
        assert!(difference.outlier_fraction <= 0.001, "{name}, {transparency:?}: {difference:?}");
        assert_ray_counts_match(trimmed.stats.rays, frame.stats.rays, 0.001);
    }
}

#[test]
fn image_comparison_rejects_one_percent_outliers() {
    let original = image::RgbaImage::from_pixel(100, 100, [100, 100, 100, 255].into());
    let is_error_accepted = |amount: u8, stride: usize| {
        let mut perturbed = original.clone();
        perturbed.pixels_mut().step_by(stride).for_each(|pixel| pixel[2] += amount);
        ImageDifference::from_images(&original, &perturbed).is_within_tolerance()
    };
    assert!(!is_error_accepted(4, 100));
    assert!(is_error_accepted(3, 1));
    assert!(is_error_accepted(100, 200));
    assert!(!ImageDifference::from_images(&original, &image::RgbaImage::new(100, 99)).is_within_tolerance());
}

#[test]
fn gpu_matches_reference_on_random_scenes() {
    for seed in 0..6 {
        let subject = create_subject(&random::generate_scene(seed));
        for samples in [1, 3] {
            let [gpu_frame, cpu_frame] = render_on_gpu_and_cpu(
                &subject,
                &Settings { samples, ..create_instrumented_settings([96, 72]) },
            );
            assert_images_match(
                &format!("seed {seed} samples {samples}"),
                &gpu_frame.picture,
                &cpu_frame.picture,
            );
            assert_ray_counts_match(gpu_frame.stats.rays, cpu_frame.stats.rays, 0.001);
        }
    }
}

#[test]
fn gpu_matches_reference_on_all_demos() {
    for demo in formats::list_demos() {
        let name = format!("demo:{}", demo.file_stem().unwrap().display());
        assert_gpu_matches_reference(&name, &open_subject(&name), &Settings::new([200, 150]));
    }
}

#[test]
fn transparency_modes_render_same_image() {
    for (seed, alpha_mode) in
        [(1, AlphaMode::Mask(0.5)), (2, AlphaMode::Mask(0.01)), (3, AlphaMode::Blend), (4, AlphaMode::Blend)]
    {
        let foliage = create_subject(&random::build_sunlit_scene(random::generate_foliage(seed, alpha_mode)));
        assert_transparency_modes_match(
            &format!("foliage {seed}"),
            &foliage,
            &create_instrumented_settings([96, 96]),
        );
    }
    assert_transparency_modes_match(
        "mixed",
        &create_subject(&random::generate_scene(3)),
        &create_instrumented_settings([96, 72]),
    );
}

#[test]
fn trimming_preserves_image_and_reduces_alpha_lookups() {
    for seed in 10..30 {
        let foliage =
            create_subject(&random::build_sunlit_scene(random::generate_foliage(seed, AlphaMode::Mask(0.3))));
        let [_, untrimmed, trimmed] = TRANSPARENCY_MODES.map(|transparency| {
            render_on_gpu(&foliage, &Settings { transparency, ..create_instrumented_settings([48, 48]) })
        });
        assert!(untrimmed.picture == trimmed.picture, "seed {seed}");
        assert!(trimmed.stats.work.alpha_lookups < untrimmed.stats.work.alpha_lookups, "seed {seed}");
    }
}

#[test]
fn image_is_independent_of_shape_order() {
    let mut shapes = random::generate_foliage(5, AlphaMode::Blend);
    let render = |shapes| {
        render_on_gpu(
            &create_subject(&random::build_sunlit_scene(shapes)),
            &create_instrumented_settings([96, 96]),
        )
        .picture
    };
    let before = render(shapes.clone());
    shapes.reverse();
    assert!(ImageDifference::from_images(&before, &render(shapes)).outlier_fraction <= 0.001);
}

#[test]
fn gpu_matches_reference_on_overlapping_glass_spheres() {
    let rng = &mut fastrand::Rng::with_seed(7);
    let glass = create_blinn_phong(Classic { material: 0.1, mirror: 0.4, trans: 0.5, ..GLASS });
    let spheres: Vec<_> =
        (0..60).map(|_| (create_sphere(random::generate_vector(rng, 2.0), 0.9), glass.clone())).collect();
    let lights = (0..3)
        .map(|_| Lamp::point("lamp", random::generate_vector(rng, 9.0), Vec3::splat(0.4), Falloff::None));
    let scene = Scene {
        max_depth: Some(10),
        ambient: Vec3::splat(0.1),
        lamps: lights.collect(),
        ..build_scene(spheres)
    };
    let [gpu_frame, cpu_frame] =
        render_frames(&scene, &Settings { samples: 2, ..create_instrumented_settings([16, 16]) });
    assert_images_match("overlapping glass spheres", &gpu_frame.picture, &cpu_frame.picture);
    assert_ray_counts_match(gpu_frame.stats.rays, cpu_frame.stats.rays, 0.001);
}

#[test]
fn gpu_tone_mapping_matches_host() {
    let (scene, settings) = (random::generate_scene(3), Settings::new([96, 72]));
    for tone_mapping in
        [ToneMapping::Clamp, ToneMapping::Linear { exposure: 0.2 }, ToneMapping::Linear { exposure: 9.0 }]
    {
        let scene = create_subject(&Scene { tone_mapping, ..scene.clone() });
        let frame = render_on_gpu(&scene, &Settings { should_store_radiance: true, ..settings });
        let to_pixel = |radiance| tonemap_pixel(radiance / tone_mapping.exposure(), tone_mapping);
        let host_image: Vec<u8> = frame.radiance.unwrap().into_iter().flat_map(to_pixel).collect();
        let gpu_image = frame.picture;
        assert!(
            gpu_image.iter().zip(host_image.iter()).all(|(left, right)| left.abs_diff(*right) <= 1),
            "{tone_mapping:?}"
        );
    }
}
