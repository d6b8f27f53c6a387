//! Exact shapes and constructive solid geometry, on the kernel and the reference renderer.

mod closed_forms;
mod optics;
mod random;

use glam::{DVec3, Vec3};
use rayscope::formats::{self, Document};
use rayscope::scene::{Camera, Material, MetallicRoughness, Projection, Scene, ToneMapping};

use crate::fixtures::*;

const RENDERERS: [&str; 2] = ["kernel", "reference"];
/// The absorption coefficient in `measure_thicknesses`.
const ABSORPTION: f32 = 0.25;

fn parse_world(text: &str) -> Scene {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("scene.world");
    std::fs::write(&path, text).unwrap();
    match formats::open(path).unwrap_or_else(|errors| panic!("{errors}")).document {
        Document::Scene(scene) => *scene,
        _ => panic!("expected a scene"),
    }
}

fn create_orthographic_camera(eye: Vec3, look_at: Vec3, height: f32) -> Camera {
    Camera { eye, look_at, projection: Projection::Orthographic { height }, ..Camera::default() }
}

/// The origin and the direction of each pixel's ray.
fn list_rays(camera: &Camera, size: [u32; 2]) -> Vec<(DVec3, DVec3)> {
    let generator = camera.build_ray_generator(size);
    let pixels = (0..size[1]).flat_map(|y| (0..size[0]).map(move |x| [x, y].map(f64::from)));
    pixels.map(|[x, y]| generator.generate_ray(x + 0.5, y + 0.5)).collect()
}

/// The radiance of each pixel, from the kernel and from the reference renderer.
fn render_radiance(scene: &Scene, size: [u32; 2]) -> [Vec<Vec3>; 2] {
    let settings = rayscope::frame::Settings { throughput_cutoff: 0.0, ..create_instrumented_settings(size) };
    render_frames(scene, &settings).map(|frame| frame.radiance.unwrap())
}

/// Renders `scene` in `material` against a white background, and returns the natural logarithm of each pixel.
fn measure_log_transmittances(scene: &Scene, material: &Material, size: [u32; 2]) -> [Vec<f64>; 2] {
    let scene = Scene {
        materials: vec![material.clone(); scene.materials.len()],
        background: Vec3::ONE,
        tone_mapping: ToneMapping::Linear { exposure: 1.0 },
        ..scene.clone()
    };
    render_radiance(&scene, size).map(|pixels| pixels.iter().map(|pixel| f64::from(pixel.x).ln()).collect())
}

/// The length of each pixel's ray inside the shapes, by the Beer-Lambert law.
fn measure_thicknesses(scene: &Scene, size: [u32; 2]) -> [Vec<f64>; 2] {
    let absorber = MetallicRoughness {
        roughness: 0.0,
        transmission: 1.0,
        ior: 1.0,
        absorption: Some(Vec3::splat(ABSORPTION)),
        ..MetallicRoughness::default()
    };
    measure_log_transmittances(scene, &Material::new("absorber", Vec3::ONE, absorber), size)
        .map(|logarithms| logarithms.iter().map(|logarithm| logarithm / -f64::from(ABSORPTION)).collect())
}

/// The number of surfaces on each pixel's ray.
fn count_surfaces(scene: &Scene, size: [u32; 2]) -> [Vec<f64>; 2] {
    measure_log_transmittances(scene, &create_translucent(Vec3::ZERO, 0.5), size)
        .map(|logarithms| logarithms.iter().map(|logarithm| logarithm / 0.5_f64.ln()).collect())
}

/// `get_expected` returns a pixel's label and value.
#[track_caller]
fn assert_pixels_near(images: [Vec<f64>; 2], get_expected: impl Fn(usize) -> (String, f64)) {
    for (renderer, image) in RENDERERS.into_iter().zip(images) {
        for (index, value) in image.into_iter().enumerate() {
            let (label, expected) = get_expected(index);
            assert!(
                (value - expected).abs() < 2e-3,
                "{renderer}: {label} gives {value}, expected {expected}"
            );
        }
    }
}
