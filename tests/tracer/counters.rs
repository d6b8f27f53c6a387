//! Exact traversal counts, and the consistency of the counters, cost attribution and probe.

use glam::{Affine3A, Vec3, vec3};
use rayscope::frame::{Metric, RayKind, Settings, Work};
use rayscope::scene::{AlphaMode, Instance, Lamp, Scene};

use crate::alpha::TRANSPARENCY_MODES;
use crate::common::render_on_gpu;
use crate::fixtures::*;
use crate::random;

/// Traces one primary ray on the GPU and checks `[node_visits, primitive_tests]`, both in the frame totals
/// and in the pixel's cost. The scenes are opaque, so every transparency mode has the same counts.
///
/// The expected counts follow from three rules. A node has up to eight children, with one primitive or
/// instance per leaf. Each traversal visits the root. A visit tests all child boxes at once, and every leaf
/// whose box is hit is then processed.
#[track_caller]
fn assert_traversal_counts(scene: &Scene, origin: Vec3, direction: Vec3, expected: [u64; 2]) {
    let camera = create_camera(origin, origin + direction, 30.0);
    let subject = create_subject(&Scene { camera, ..scene.clone() });
    for transparency in TRANSPARENCY_MODES {
        for (metric, expected_cost) in [Metric::Nodes, Metric::Primitives].into_iter().zip(expected) {
            let settings =
                Settings { transparency, metric: Some(metric), ..create_instrumented_settings([1, 1]) };
            let frame = render_on_gpu(&subject, &settings);
            let work = frame.stats.work;
            assert_eq!([work.node_visits, work.primitive_tests], expected, "{transparency:?}");
            assert_eq!(
                u64::from(frame.costs.unwrap().values[0]),
                expected_cost,
                "{transparency:?}, {metric:?}"
            );
        }
    }
}

fn build_unit_spheres(centers: impl IntoIterator<Item = Vec3>) -> Scene {
    build_scene(centers.into_iter().map(|center| (create_sphere(center, 1.0), create_matte(RED))))
}

fn build_unit_sphere_instances(centers: &[Vec3]) -> Scene {
    let create_instance = |&center| Instance {
        geometry: 0,
        world_from_object: Affine3A::from_translation(center),
        object: None,
    };
    Scene { instances: centers.iter().map(create_instance).collect(), ..build_unit_spheres([Vec3::ZERO]) }
}

/// A +y ray from here passes 1.27 from the y axis: it hits the box of a unit sphere on that axis, and
/// misses the sphere.
const BOX_CORNER_ORIGIN: Vec3 = vec3(0.9, -10.0, 0.9);

#[test]
fn primitive_is_tested_only_if_its_box_is_hit() {
    // The BVH is a root with one leaf.
    let scene = build_unit_spheres([Vec3::ZERO]);
    assert_traversal_counts(&scene, Vec3::NEG_Y * 10.0, Vec3::Y, [1, 1]);
    assert_traversal_counts(&scene, BOX_CORNER_ORIGIN, Vec3::Y, [1, 1]);
    assert_traversal_counts(&scene, vec3(2.0, -10.0, 0.0), Vec3::Y, [1, 0]);
    assert_traversal_counts(&scene, Vec3::NEG_Y * 10.0, Vec3::NEG_Y, [1, 0]);
}

#[test]
fn quad_takes_one_node_visit_and_one_primitive_test() {
    // The two triangles form a pair, which is the only leaf of the root.
    let scene = build_scene([(create_facing_quad(0.0, 1.0), create_matte(RED))]);
    assert_traversal_counts(&scene, vec3(0.5, -10.0, 0.0), Vec3::Y, [1, 1]);
}

#[test]
fn traversal_visits_only_intersected_subtrees() {
    // A cluster at each corner of a cube of side 100, with a sphere at each corner of a cube of side 4.
    // The root has one inner node per cluster, and each of those has eight leaves.
    let get_corner = |index: u32| Vec3::from([0, 1, 2].map(|axis| (index >> axis & 1) as f32));
    let scene =
        build_unit_spheres((0..64).map(|index| get_corner(index / 8) * 100.0 + get_corner(index % 8) * 4.0));
    // Between the clusters: only the root.
    assert_traversal_counts(&scene, vec3(50.0, -10.0, 0.0), Vec3::Y, [1, 0]);
    // Through two clusters, between their leaf boxes.
    assert_traversal_counts(&scene, vec3(2.0, -10.0, 0.0), Vec3::Y, [1 + 2, 0]);
    // Through two leaf boxes in each of two clusters, missing every sphere.
    assert_traversal_counts(&scene, BOX_CORNER_ORIGIN, Vec3::Y, [1 + 2, 2 * 2]);
    // From between the same two clusters, so that one is behind the origin.
    assert_traversal_counts(&scene, BOX_CORNER_ORIGIN.with_y(50.0), Vec3::Y, [1 + 1, 2]);
}

#[test]
fn each_intersected_instance_adds_one_blas_root_visit() {
    // The TLAS root has four leaves. The ray enters the three on the y axis and tests the sphere of each.
    let scene = build_unit_sphere_instances(&[Vec3::ZERO, Vec3::Y * 3.0, Vec3::Y * 6.0, Vec3::X * 5.0]);
    assert_traversal_counts(&scene, BOX_CORNER_ORIGIN, Vec3::Y, [1 + 3, 3]);
}

#[test]
fn closest_hit_culls_primitives_of_farther_instance() {
    // The ray enters both instances, nearest first. The first hit reduces `t_max`, so the second BLAS root
    // rejects its only leaf. The wrong order would take two primitive tests.
    let scene = build_unit_sphere_instances(&[Vec3::splat(-2.0), Vec3::splat(2.0)]);
    for direction in [Vec3::ONE, Vec3::NEG_ONE] {
        assert_traversal_counts(&scene, direction * -10.0, direction, [1 + 2, 1]);
    }
}

#[test]
fn each_shadow_ray_adds_one_traversal() {
    // The hit point (0.6, -0.8, 0) is inside the sphere's box, so each shadow ray visits the root and tests
    // the sphere, as the primary ray does.
    let lamps = vec![Lamp::sun("sun", Vec3::NEG_Y, Vec3::ONE); 2];
    let scene = Scene { lamps, ..build_unit_spheres([Vec3::ZERO]) };
    assert_traversal_counts(&scene, vec3(0.6, -10.0, 0.0), Vec3::Y, [1 + 2, 1 + 2]);
}

#[test]
fn pixel_costs_totals_and_attribution_match_and_leave_image_unchanged() {
    let subject = create_subject(&random::generate_scene(0));
    let base_settings = Settings::new([64, 48]);
    let frame = render_on_gpu(
        &subject,
        &Settings {
            metric: Some(Metric::Total),
            should_count_rays_and_work: true,
            should_attribute_cost: true,
            ..base_settings
        },
    );
    assert!(frame.picture == render_on_gpu(&subject, &base_settings).picture);

    let weights = Metric::Total.weights();
    let total = weights.compute_cost(&frame.stats.rays, &frame.stats.work);
    assert!(total > 0);
    assert_eq!(frame.costs.unwrap().values.into_iter().map(u64::from).sum::<u64>(), total);
    let iter_counters = || frame.attribution.counters_by_key.values();
    assert_eq!(iter_counters().map(|counters| counters.compute_cost(&weights)).sum::<u64>(), total);
    assert_eq!(iter_counters().map(|counters| counters.secondary_ray_cost).sum::<u64>(), total);
    let mut work = Work::default();
    iter_counters().for_each(|counters| work += counters.work);
    assert_eq!(work, frame.stats.work);
    assert_eq!(
        frame.attribution.counters_by_light.iter().map(|light| light.shadow_ray_count).sum::<u64>(),
        frame.stats.rays.shadow
    );
}

#[test]
fn probe_matches_pixel_cost_and_color() {
    let subject = create_subject(&random::build_sunlit_scene(random::generate_foliage(3, AlphaMode::Blend)));
    for transparency in TRANSPARENCY_MODES {
        let settings = Settings { transparency, metric: Some(Metric::Total), ..Settings::new([16, 16]) };
        let full_frame = render_on_gpu(&subject, &settings);
        for [x, y] in [[8, 8], [6, 9], [0, 0]] {
            let probe_frame = render_on_gpu(&subject, &Settings { probe_pixel: Some([x, y]), ..settings });
            assert_eq!(probe_frame.picture[(x, y)], full_frame.picture[(x, y)]);
            let cost = full_frame.costs.as_ref().unwrap().values[(y * 16 + x) as usize];
            assert_eq!(probe_frame.probed_rays.iter().map(|ray| ray.cost).sum::<u32>(), cost);
            assert_eq!(
                (probe_frame.probed_rays[0].kind, probe_frame.probed_rays[0].parent),
                (RayKind::Camera, None)
            );
            assert!(
                probe_frame
                    .probed_rays
                    .iter()
                    .enumerate()
                    .skip(1)
                    .all(|(index, ray)| ray.parent.unwrap() < index)
            );
        }
    }
}

#[test]
fn counters_work_at_3840_by_2160() {
    let settings = Settings {
        metric: Some(Metric::Total),
        should_count_rays_and_work: true,
        ..Settings::new([3840, 2160])
    };
    let frame = render_on_gpu(
        &create_subject(&build_scene([(create_facing_quad(0.0, 0.1), create_matte(RED))])),
        &settings,
    );
    assert_eq!(frame.stats.rays.primary, 3840 * 2160);
    assert!(frame.costs.unwrap().values.iter().all(|&cost| cost > 0));
}
