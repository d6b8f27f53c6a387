//! Depth of field, against the circle of confusion of a thin lens.

use glam::Vec3;
use rayscope::frame::{Background, Integrator, Lens, Settings};
use rayscope::scene::{Projection, Scene};

use super::common::render_on_cpu;
use super::fixtures::*;

const WIDTH: u32 = 32;
const APERTURE: f32 = 0.2;
/// The depth of the edge.
const DEPTH: f32 = 10.0;
/// The image is one pixel high, and a pixel is this wide at `DEPTH`.
const PIXEL_SIZE: f32 = 0.1;

/// A plane covers x < 0.
fn build_edge_scene(projection: Projection) -> Scene {
    let half_plane = create_quad(Vec3::NEG_X * 50.0, Vec3::X * 50.0, Vec3::Z * 50.0);
    let mut scene = build_scene([(half_plane, create_matte(Vec3::ONE))]);
    scene.camera.projection = projection;
    scene
}

fn create_settings(focus_distance: Option<f32>) -> Settings {
    let lens = Some(Lens { aperture: APERTURE, focus_distance });
    Settings {
        samples: 256,
        lens,
        should_denoise: false,
        background: Background::Transparent,
        ..create_instrumented_settings([WIDTH, 1])
    }
}

/// The fraction of a unit disk that lies beyond a chord at this signed distance from its center.
fn compute_segment_fraction(distance: f32) -> f32 {
    let distance = distance.clamp(-1.0, 1.0);
    (distance.acos() - distance * (1.0 - distance * distance).sqrt()) / std::f32::consts::PI
}

#[test]
fn edge_is_blurred_by_circle_of_confusion() {
    let perspective = Projection::Perspective { fov: 2.0 * (PIXEL_SIZE / 2.0 / DEPTH).atan().to_degrees() };
    let orthographic = Projection::Orthographic { height: PIXEL_SIZE };
    for (integrator, projection, focus_distance) in [
        (Integrator::Whitted, perspective, 4.0),
        (Integrator::Whitted, perspective, DEPTH),
        (Integrator::Whitted, orthographic, 20.0),
        (Integrator::Path, perspective, 20.0),
    ] {
        // By similar triangles, in pixels.
        let radius = APERTURE * (DEPTH - focus_distance).abs() / 2.0 / PIXEL_SIZE;
        let settings = Settings { integrator, ..create_settings(Some(focus_distance)) };
        for frame in render_frames(&build_edge_scene(projection), &settings) {
            for (x, alpha) in frame.radiance_alpha.unwrap().into_iter().enumerate() {
                let expected = compute_segment_fraction((x as f32 + 0.5 - WIDTH as f32 / 2.0) / radius);
                assert!(
                    (alpha - expected).abs() < 0.03,
                    "{} at {focus_distance}: pixel {x} is {alpha}, expected {expected}",
                    frame.stats.device
                );
            }
        }
    }
}

#[test]
fn autofocus_finds_surface_beside_center_and_ignores_look_at_distance() {
    let mut scene = build_scene([(create_quad(Vec3::X * 1.4, Vec3::X, Vec3::Z), create_matte(Vec3::ONE))]);
    scene.camera.look_at = Vec3::Y * 100.0;
    let settings = Settings { size: [16, 16], samples: 8, ..create_settings(None) };
    let [focused, pinhole] = [settings.lens, None]
        .map(|lens| render_on_cpu(&create_subject(&scene), &Settings { lens, ..settings }).picture);
    assert_eq!(focused, pinhole);
}
