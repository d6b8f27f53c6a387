//! Transparent and solid backgrounds, against closed forms.

use std::sync::Arc;

use glam::{Vec3, vec3};
use rayscope::formats::OutputFormat;
use rayscope::frame::{Background, Frame, Integrator, Settings, tonemap_pixel};
use rayscope::scene::{
    Environment, EnvironmentMap, Material, MetallicRoughness, Projection, Scene, ToneMapping,
    linear_from_srgb,
};

use super::common::{assert_gpu_matches_reference, open_subject, render_on_cpu};
use super::fixtures::*;

const SKY_RADIANCE: f32 = 0.5;
const EMISSION: Vec3 = vec3(8.0, 4.0, 1.0);
const TINT: Vec3 = vec3(1.0, 0.5, 0.25);
/// The Fresnel reflectance at normal incidence for an index of refraction of 1.5.
const F0: f32 = 0.04;

/// The pixels of the scene, from left to right.
const EMPTY: u32 = 0;
const OPAQUE: u32 = 1;
const HALF_COVERED: u32 = 2;
const BLENDED: u32 = 3;
const GLASS_PANE: u32 = 4;
const TINTED_PANE: u32 = 5;
const MIRRORED: u32 = 6;
const FROSTED_PANE: u32 = 7;
const PIXEL_COUNT: u32 = 8;

/// An orthographic view of one card per pixel, under a uniform sky.
fn build_card_scene() -> Scene {
    let create_card = |pixel: u32, width: f32| {
        let left = pixel as f32 - PIXEL_COUNT as f32 / 2.0;
        create_quad(Vec3::X * (left + width / 2.0), Vec3::X * width / 2.0, Vec3::Z)
    };
    let smooth = MetallicRoughness { roughness: 0.0, ..Default::default() };
    let emitter = Material::new(
        "emitter",
        Vec3::ZERO,
        MetallicRoughness { emission: EMISSION, ior: 1.0, ..smooth.clone() },
    );
    let glass = MetallicRoughness { transmission: 1.0, ..smooth.clone() };
    let mut scene = build_scene([
        (create_card(OPAQUE, 1.0), emitter.clone()),
        (create_card(HALF_COVERED, 0.5), emitter.clone()),
        (create_card(BLENDED, 1.0), Material { alpha: 0.25, ..emitter }),
        (create_card(GLASS_PANE, 1.0), Material::new("glass", Vec3::ONE, glass.clone())),
        (
            create_card(FROSTED_PANE, 1.0),
            Material::new("frosted", Vec3::ONE, MetallicRoughness { roughness: 0.2, ..glass.clone() }),
        ),
        (create_card(TINTED_PANE, 1.0), Material::new("tinted", TINT, glass)),
        (
            create_card(MIRRORED, 1.0),
            Material::new("mirror", Vec3::ONE, MetallicRoughness { metallic: 1.0, ..smooth }),
        ),
    ]);
    scene.camera.projection = Projection::Orthographic { height: 1.0 };
    let environment =
        Some(Arc::new(Environment::new(EnvironmentMap::from_fn(8, |_| Vec3::splat(SKY_RADIANCE)))));
    Scene { environment, ambient: Vec3::ZERO, tone_mapping: ToneMapping::Linear { exposure: 1.0 }, ..scene }
}

/// Returns the frames of the kernel and the reference, for both integrators.
fn render_cards(background: Background) -> impl Iterator<Item = Frame> {
    [Integrator::Whitted, Integrator::Path].into_iter().flat_map(move |integrator| {
        let settings = Settings {
            samples: 256,
            integrator,
            should_denoise: false,
            background,
            should_store_radiance: true,
            ..Settings::new([PIXEL_COUNT, 1])
        };
        render_frames(&build_card_scene(), &settings)
    })
}

#[test]
fn alpha_is_coverage_times_opacity_and_exr_is_premultiplied() {
    let transmitted = (1.0 - F0) * TINT;
    let expected_pixels = [
        (EMPTY, Vec3::ZERO, 0.0),
        (OPAQUE, EMISSION, 1.0),
        (HALF_COVERED, EMISSION * 0.5, 0.5),
        (BLENDED, EMISSION * 0.25, 0.25),
        (GLASS_PANE, Vec3::splat(F0 * SKY_RADIANCE), F0),
        (TINTED_PANE, F0 * SKY_RADIANCE + transmitted - transmitted.z, 1.0 - transmitted.z),
        (FROSTED_PANE, Vec3::splat(F0 * SKY_RADIANCE), F0),
        (MIRRORED, Vec3::splat(SKY_RADIANCE), 1.0),
    ];
    for frame in render_cards(Background::Transparent) {
        let [png, exr] = [OutputFormat::Png, OutputFormat::Exr]
            .map(|format| image::load_from_memory(&format.encode(&frame).unwrap()).unwrap().into_rgba32f());
        for (x, expected_color, expected_alpha) in expected_pixels {
            let context =
                format!("{}: pixel {x} is {:?} and {:?}", frame.stats.device, png[(x, 0)], exr[(x, 0)]);
            let tolerance = 0.01 * expected_color.max_element().max(1.0);
            assert!(
                Vec3::from_slice(&exr[(x, 0)].0).abs_diff_eq(expected_color, 2.0 * tolerance),
                "{context}"
            );
            assert!((exr[(x, 0)][3] - expected_alpha).abs() < 0.01, "{context}");
            assert!((png[(x, 0)][3] - expected_alpha).abs() < 0.01, "{context}");
        }
        assert_eq!(exr[(EMPTY, 0)].0, [0.0; 4]);
        assert_eq!([exr[(OPAQUE, 0)][3], png[(OPAQUE, 0)][3]], [1.0; 2]);
        // Partial coverage does not change the tone-mapped color, so an edge has no fringe.
        let expected_color = tonemap_pixel(EMISSION, ToneMapping::Linear { exposure: 1.0 });
        for (x, channel) in
            [OPAQUE, HALF_COVERED, BLENDED].into_iter().flat_map(|x| [0, 1, 2].map(|channel| (x, channel)))
        {
            assert!(frame.picture[(x, 0)][channel].abs_diff(expected_color[channel]) <= 1, "pixel {x}");
        }
    }
}

#[test]
fn solid_color_is_exact_and_is_filtered_by_tinted_glass() {
    let color = vec3(0.2, 0.5, 1.0);
    for frame in render_cards(Background::Color(color)) {
        let radiance = frame.radiance.as_ref().unwrap();
        assert!(!frame.has_alpha);
        assert_eq!(frame.picture[(EMPTY, 0)].0, [51, 128, 255, 255]);
        assert_eq!(radiance[EMPTY as usize], linear_from_srgb(color));
        let expected = F0 * SKY_RADIANCE + (1.0 - F0) * TINT * linear_from_srgb(color);
        assert!(radiance[TINTED_PANE as usize].abs_diff_eq(expected, 0.01), "{radiance:?}");
        assert!(radiance[MIRRORED as usize].abs_diff_eq(Vec3::splat(SKY_RADIANCE), 0.01), "{radiance:?}");
    }
}

#[test]
fn bright_reflection_makes_glass_more_opaque_in_png() {
    let scene = Scene { tone_mapping: ToneMapping::Linear { exposure: 20.0 }, ..build_card_scene() };
    let settings = Settings { background: Background::Transparent, ..Settings::new([PIXEL_COUNT, 1]) };
    for frame in render_frames(&scene, &settings) {
        // The toe of the tone curve subtracts `F0`.
        let expected_alpha = 255.0 * (20.0 * F0 * SKY_RADIANCE - F0);
        let [red, _, _, alpha] = frame.picture[(GLASS_PANE, 0)].0;
        assert_eq!(red, 255);
        assert!((f32::from(alpha) - expected_alpha).abs() < 2.0, "alpha is {alpha}");
    }
}

#[test]
fn random_classic_cards_over_color_equal_scene_with_that_background() {
    let mut rng = fastrand::Rng::with_seed(16);
    for _ in 0..20 {
        let mut generate_color = || Vec3::from([(); 3].map(|()| f32::from(rng.u8(..)) / 255.0));
        let color = generate_color();
        let cards = [0.0, 1.0, 2.0].map(|y| {
            let [alpha, size, _] = generate_color().to_array();
            (create_facing_quad(y, 3.0 * size), create_translucent(generate_color(), alpha))
        });
        let (scene, settings) = (build_scene(cards), Settings { samples: 4, ..Settings::new([8, 8]) });
        let replaced = render_on_cpu(
            &create_subject(&scene),
            &Settings { background: Background::Color(color), ..settings },
        );
        let plain = render_on_cpu(&Scene { background: color, ..scene }.into(), &settings);
        let differences =
            replaced.picture.iter().zip(plain.picture.iter()).map(|(left, right)| left.abs_diff(*right));
        assert!(differences.max() <= Some(1), "over {color}");
    }
}

#[test]
fn traced_maze_has_transparent_sky() {
    let rayscope::render::Subject::Raycast { maze, .. } = open_subject("demo:keep") else {
        panic!("expected a maze")
    };
    let scene = maze.to_scene(create_camera(vec3(5.0, -30.0, 6.0), vec3(5.0, -5.0, 0.0), 50.0));
    let settings = Settings { background: Background::Transparent, ..Settings::new([32, 24]) };
    let frame = assert_gpu_matches_reference("transparent maze", &scene.into(), &settings);
    assert_eq!([frame.picture[(16, 0)][3], frame.picture[(16, 12)][3]], [0, 255]);
}
