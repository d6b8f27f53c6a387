//! The film on the device: bands, the resolve pass and the histogram, against the host's versions.

use std::ops::ControlFlow;

use glam::Vec3;
use image::RgbaImage;

use super::{DeviceChoice, Image, RenderError, Renderer, Subject};
use crate::frame::{CostHistogram, CostScale, HeatmapPalette, Integrator, Metric, Settings};
use crate::scene::Scene;
use crate::test_scenes::fixtures::*;
use crate::test_support::{create_gpu_renderer, open_subject};

/// Two mirror spheres, between which rays reach the depth limit, above a matte one.
fn build_mirror_scene() -> Scene {
    let mirrors = [-1.0, 1.0].map(|x| (create_sphere(Vec3::X * x, 1.0), create_blinn_phong(MIRROR)));
    let shapes = mirrors.into_iter().chain([(create_sphere(Vec3::NEG_Z * 2.0, 1.0), create_matte(RED))]);
    Scene { max_depth: Some(2), background: BLUE, ..build_scene(shapes) }
}

fn list_subjects() -> [Subject; 2] {
    [build_mirror_scene().into(), open_subject("demo:maze")]
}

fn compute_max_difference(left: &RgbaImage, right: &RgbaImage) -> Option<u8> {
    left.iter().zip(right.iter()).map(|(left, right)| left.abs_diff(*right)).max()
}

#[test]
fn bands_do_not_change_frame() {
    let settings =
        Settings { samples: 2, metric: Some(Metric::Total), ..create_instrumented_settings([70, 50]) };
    for subject in list_subjects() {
        let mut renderer = create_gpu_renderer();
        let expected = renderer.render(&subject, &settings).unwrap();
        renderer.gpu.as_mut().unwrap().max_binding_size = 128 * 16 * 17;
        let frame = renderer.render(&subject, &settings).unwrap();
        assert!(frame.picture == expected.picture);
        assert!(frame.radiance == expected.radiance);
        assert!(frame.costs.unwrap().values == expected.costs.unwrap().values);
        assert_eq!((frame.stats.rays, frame.stats.work), (expected.stats.rays, expected.stats.work));
        assert_eq!(frame.stats.sample_count, 2);
    }
}

#[test]
fn device_heatmap_matches_host() {
    let (mut renderer, mut rng) = (create_gpu_renderer(), fastrand::Rng::with_seed(5));
    renderer.gpu.as_mut().unwrap().profile.paints_heatmap_on_device = true;
    for (subject, samples) in list_subjects().iter().flat_map(|subject| [(subject, 1), (subject, 3)]) {
        let size = [rng.u32(65..130), rng.u32(129..200)];
        let settings = Settings { samples, metric: Some(Metric::Total), ..Settings::new(size) };
        let frame = renderer.render(subject, &settings).unwrap();
        let costs = frame.costs.unwrap();
        let film = renderer
            .run(subject, &settings, |job| job.render_film(&settings, &mut |_| ControlFlow::Continue(())));
        let film = film.unwrap();

        let (histogram, [x, y]) = film.compute_histogram().unwrap().unwrap();
        assert!(histogram == CostHistogram::from_costs(&costs));
        assert_eq!(histogram.depth_limited_count > 0, matches!(subject, Subject::Traced { .. }));
        assert_eq!((y * size[0] + x) as usize, costs.find_max_cost_index());
        assert_eq!(film.read_cost([x, y]).unwrap().unwrap().value(), histogram.max_cost);

        let sample_color = |position: f32| [(position * 255.0) as u8, 90, (200.0 - position * 200.0) as u8];
        for (range, is_logarithmic) in
            [(histogram.compute_auto_range(), false), (histogram.compute_logarithmic_range(), true)]
        {
            let palette =
                HeatmapPalette::new(CostScale { range, is_logarithmic }, sample_color, rng.f32(), true);
            let mut expected = frame.picture.clone();
            palette.paint_costs(&costs, &mut expected);
            let image =
                film.resolve_image(film.tone_mapping, Some(&palette), false).unwrap().to_host().unwrap();
            assert!(compute_max_difference(&image, &expected) <= Some(1));
        }
    }
}

#[test]
fn unrendered_pixels_show_background_not_previous_film() {
    let (mut renderer, settings) = (create_gpu_renderer(), Settings::new([640, 480]));
    let mut render_wall = |color, settings: Settings, control_flow| {
        let subject = build_scene([(create_facing_quad(0.0, 900.0), create_matte(color))]).into();
        let film = renderer
            .run(&subject, &settings, |job| job.render_film(&settings, &mut |_| control_flow))
            .unwrap();
        let Ok(Image::Device(image)) = film.resolve_image(film.tone_mapping, None, false) else {
            panic!("no device image")
        };
        image
    };
    render_wall(GREEN, settings, ControlFlow::Continue(()));
    let preview = render_wall(BLUE, Settings::new([30, 20]), ControlFlow::Continue(()));
    let partial = render_wall(RED, settings, ControlFlow::Break(()));
    let count_pixels =
        |color: [u8; 4]| partial.read_pixels().unwrap().pixels().filter(|pixel| pixel.0 == color).count();
    let red_count = count_pixels([255, 0, 0, 255]);
    assert!((1..640 * 480 / 2).contains(&red_count), "{red_count}");
    assert_eq!(count_pixels([0; 4]), 640 * 480 - red_count);
    partial.fill_unrendered_pixels(&preview).unwrap();
    assert_eq!(count_pixels([0, 0, 255, 255]), 640 * 480 - red_count);
}

#[test]
fn tile_budget_is_not_carried_into_another_scene() {
    let (mut renderer, settings) = (create_gpu_renderer(), Settings::new([640, 480]));
    let mut measure_first_tile = |subject: &Subject| {
        let mut fractions = Vec::new();
        let on_progress = &mut |_: &_, fraction| {
            fractions.push(fraction);
            ControlFlow::Continue(())
        };
        renderer.render_with_progress(subject, &settings, on_progress).unwrap();
        fractions[0]
    };
    let initial_fraction = measure_first_tile(&Scene::default().into());
    assert_eq!(measure_first_tile(&build_mirror_scene().into()), initial_fraction);
}

#[test]
fn counters_larger_than_binding_are_an_error() {
    let mut scene = build_mirror_scene();
    scene.instances = vec![scene.instances[0].clone(); 500];
    let (mut renderer, subject) = (Renderer::new(&DeviceChoice::Auto.into()).unwrap(), scene.into());
    let settings = Settings { metric: Some(Metric::Total), ..Settings::new([4, 4]) };
    renderer.render(&subject, &settings).unwrap();
    renderer.gpu.as_mut().unwrap().max_binding_size = 500 * 64;
    let error = renderer.render(&subject, &Settings { should_attribute_cost: true, ..settings }).err();
    assert!(matches!(error, Some(RenderError::TooLarge { label: "cost counters", .. })), "{error:?}");
}

#[test]
fn denoised_bands_have_no_seams_and_count_each_pixel_once() {
    let subject = Scene { background: Vec3::ONE, max_depth: None, ..build_mirror_scene() }.into();
    let settings =
        Settings { samples: 40, integrator: Integrator::Path, ..create_instrumented_settings([40, 150]) };
    let mut renderer = create_gpu_renderer();
    let expected = renderer.render(&subject, &settings).unwrap();
    // 123 padded rows of five planes.
    renderer.gpu.as_mut().unwrap().max_binding_size = 123 * 64 * 5 * 16;
    let frame = renderer.render(&subject, &settings).unwrap();
    assert!(frame.radiance == expected.radiance);
    assert!(compute_max_difference(&frame.picture, &expected.picture) <= Some(1));
    assert_eq!((frame.stats.rays, frame.stats.work), (expected.stats.rays, expected.stats.work));
    assert_eq!(frame.stats.sample_count, 40);
}
