//! Lane utilization is independent of how a frame is scheduled.

use std::ops::ControlFlow;

use glam::{Vec3, vec3};

use super::{Renderer, Subject};
use crate::frame::{Frame, Integrator, Metric, Settings};
use crate::scene::{Classic, Lamp, Scene};
use crate::test_scenes::fixtures::*;
use crate::test_support::create_gpu_renderer;

/// Half-reflective spheres inside a larger one, so that every ray hits.
fn build_sphere_scene(light_count: u32, max_depth: u32) -> Subject {
    let mut rng = fastrand::Rng::with_seed(7);
    let spheres = (0..40).map(|_| create_sphere(vec3(rng.f32(), rng.f32(), rng.f32()) * 6.0 - 3.0, 0.5));
    let material = create_blinn_phong(Classic { material: 0.5, mirror: 0.9, ..MATTE });
    let shapes = spheres.chain([create_sphere(Vec3::ZERO, 20.0)]).map(|shape| (shape, material.clone()));
    let lamps = (0..light_count)
        .map(|index| Lamp::sun("sun", vec3(index as f32 - 9.5, -9.0, 9.0), Vec3::ONE))
        .collect();
    Scene { lamps, max_depth: Some(max_depth), ..build_scene(shapes) }.into()
}

fn create_settings(size: [u32; 2]) -> Settings {
    Settings { metric: Some(Metric::Divergence), ..Settings::new(size) }
}

fn create_renderer_with_tile_budget(max_tile_budget: u32) -> Renderer {
    let mut renderer = create_gpu_renderer();
    renderer.gpu.as_mut().unwrap().profile.max_tile_budget = max_tile_budget;
    renderer
}

#[test]
fn tiles_bands_and_path_regeneration_do_not_change_utilization() {
    let subject = build_sphere_scene(2, 4);
    let settings = Settings {
        samples: 3,
        integrator: Integrator::Path,
        should_denoise: false,
        ..create_settings([70, 50])
    };
    let expected = create_gpu_renderer().render(&subject, &settings).unwrap().lanes.unwrap();
    assert!(expected.compute_utilization() < 0.9);

    let mut renderer = create_renderer_with_tile_budget(256);
    let gpu = renderer.gpu.as_mut().unwrap();
    gpu.profile.regenerates_paths ^= true;
    // Bands of 17 rows would split groups.
    gpu.max_binding_size = 128 * 16 * 17;
    assert!(renderer.render(&subject, &settings).unwrap().lanes == Some(expected));
}

#[test]
fn film_has_divergence_of_frame() {
    let (mut renderer, subject, settings) =
        (create_gpu_renderer(), build_sphere_scene(2, 4), create_settings([30, 21]));
    renderer.gpu.as_mut().unwrap().profile.paints_heatmap_on_device = true;
    let costs = renderer.render(&subject, &settings).unwrap().costs.unwrap();
    let film = renderer
        .run(&subject, &settings, |job| job.render_film(&settings, &mut |_| ControlFlow::Continue(())));
    let film = film.unwrap();
    let (histogram, [x, y]) = film.compute_histogram().unwrap().unwrap();
    assert_eq!((y * 30 + x) as usize, costs.find_max_cost_index());
    assert_eq!(histogram.sum, costs.values.iter().copied().map(u64::from).sum::<u64>());
    assert_eq!(film.read_cost([x, y]).unwrap().unwrap().value(), histogram.max_cost);
}

#[test]
fn table_overflow_in_smallest_tile_gives_lower_bound() {
    // One tile of 8 groups with up to 372 traversals each, and a table of 1,024 entries.
    let (subject, settings) = (build_sphere_scene(30, 12), create_settings([64, 4]));
    let [exact, bounded] = [create_gpu_renderer(), create_renderer_with_tile_budget(256)]
        .map(|mut renderer| renderer.render(&subject, &settings).unwrap());
    assert!(bounded.picture == exact.picture);
    let compute_utilization = |frame: Frame| frame.lanes.unwrap().compute_utilization();
    assert!(compute_utilization(bounded) < compute_utilization(exact));
}
