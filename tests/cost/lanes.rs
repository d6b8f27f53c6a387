//! Lane utilization and the divergence heatmap.

use std::collections::HashMap;

use rayscope::cost::{Probe, Report};
use rayscope::frame::{Integrator, Metric, Settings};
use rayscope::render::{Colormap, Subject, ViewOptions};

use crate::{Project, get_stderr, measure_on_gpu};

/// Looks along +y. Each scene that uses it has a BVH of one node, so every traversal is one node test.
const CAMERA: &str = "World.Observer <0 -10 0>  World.LookAt <0 0 0>  World.Eye 10\n";
const FRONT_SUN: &str = "World.Sun <0.2 -1 0.3> (1 1 1)\n";
const LEFT_WALL: &str = "World.Polygon <-50 0 -50> <0 0 -50> <0 0 50> <-50 0 50>\n";
const RIGHT_WALL: &str = "World.Polygon <0 0 -50> <50 0 -50> <50 0 50> <0 0 50>\n";
const HALL_MAZE: &str = "########\n#S.....#\n########\n";

fn create_project(statements: &[&str]) -> Project {
    let project = Project::new("");
    project.write_file("scene.world", &format!("{CAMERA}{}", statements.concat()));
    project
}

fn measure_utilization(statements: &[&str], size: [u32; 2]) -> Option<f64> {
    let subject = create_project(statements).load_subject("scene.world");
    measure_on_gpu(|meter| Report::measure(meter, &subject, &Settings::new(size))).lane_utilization
}

#[test]
fn wall_keeps_all_lanes_active_at_any_size() {
    for size in [[1, 1], [8, 4], [13, 7], [67, 45]] {
        assert_eq!(measure_utilization(&[FRONT_SUN, LEFT_WALL, RIGHT_WALL], size), Some(1.0), "{size:?}");
    }
}

#[test]
fn lanes_that_miss_are_idle_during_shadow_rays() {
    // All lanes trace a primary ray, and half of them one shadow ray per light.
    assert_eq!(measure_utilization(&[FRONT_SUN, LEFT_WALL], [8, 4]), Some(1.5 / 2.0));
    assert_eq!(measure_utilization(&[FRONT_SUN, FRONT_SUN, FRONT_SUN, LEFT_WALL], [8, 4]), Some(2.5 / 4.0));
    // A group that misses entirely executes no shadow ray.
    assert_eq!(measure_utilization(&[FRONT_SUN, LEFT_WALL], [16, 4]), Some(1.0));
}

#[test]
fn shadow_rays_to_different_lights_do_not_run_together() {
    let ridge = "World.Polygon <-5 5 -5> <0 0 -5> <0 0 5> <-5 5 5>  World.Polygon <0 0 -5> <5 5 -5> <5 5 5> <0 0 5>\n";
    let side_suns = "World.Sun <-1 0 0> (1 1 1)  World.Sun <1 0 0> (1 1 1)\n";
    assert_eq!(measure_utilization(&[side_suns, ridge], [8, 4]), Some(2.0 / 3.0));
}

/// The utilization if no lane tests primitives while another tests a node: exact in a maze, and otherwise an upper
/// bound. Each ray of `pixels` must be one traversal.
fn compute_utilization_from_probes(subject: &Subject, settings: &Settings, pixels: &[[u32; 2]]) -> f64 {
    let (mut test_count, mut maxima) = (0, HashMap::new());
    for &pixel in pixels {
        let (mut sample_index, mut iteration) = (0, 0);
        for ray in measure_on_gpu(|meter| Probe::measure(meter, subject, settings, pixel)).rays {
            match ray.kind_name {
                "camera" => (sample_index, iteration) = (sample_index + 1, 0),
                "shadow" => {}
                _ => iteration += 1,
            }
            // A path traces one shadow ray per vertex, whichever light it selects.
            let light = ray.light.filter(|_| settings.integrator == Integrator::Whitted);
            let maximum =
                maxima.entry((sample_index, iteration, ray.kind_name == "shadow", light)).or_insert(0);
            *maximum = ray.cost.max(*maximum);
            test_count += ray.cost;
        }
    }
    f64::from(test_count) / (pixels.len() as f64 * f64::from(maxima.values().sum::<u32>()))
}

/// Checks a whole group and the partial group in the bottom right corner.
fn assert_probes_bound_groups(subject: &Subject, integrator: Integrator) {
    let settings = Settings {
        samples: 2,
        integrator,
        should_denoise: false,
        metric: Some(Metric::Divergence),
        ..Settings::new([21, 11])
    };
    let frame = measure_on_gpu(|meter| Ok(meter.renderer.render(subject, &settings)?));
    let (lanes, costs) = (frame.lanes.unwrap(), frame.costs.unwrap());
    for (columns, rows) in [(8..16, 4..8), (16..21, 8..11)] {
        let pixels: Vec<_> = rows.flat_map(|y| columns.clone().map(move |x| [x, y])).collect();
        let upper_bound = compute_utilization_from_probes(subject, &settings, &pixels);
        assert!(upper_bound < 1.0, "the rays at {:?} must diverge", pixels[0]);
        let expected = lanes.compute_group_utilization(pixels[0]);
        assert!(expected <= upper_bound, "{integrator:?}: {expected} exceeds {upper_bound}");
        for [x, y] in pixels {
            assert_eq!(lanes.compute_group_utilization([x, y]), expected, "{integrator:?} at {x}, {y}");
            assert!((f64::from(costs.values[(21 * y + x) as usize]) - 100.0 * (1.0 - expected)).abs() < 0.51);
        }
    }
}

#[test]
fn probed_rays_bound_utilization_for_both_integrators() {
    let mut rng = fastrand::Rng::with_seed(3);
    let mut text = String::from(
        "World.Depth 4  World.Sun <1 -1 1> (1 1 1)  World.Surface 0.6 0.4 0 0.8 0 1 1 (1 1 1)\n",
    );
    for _ in 0..150 {
        let [x, y, z] = [28.0, 16.0, 4.0].map(|extent| extent * (rng.f32() - 0.5));
        text += &format!("World.Sphere <{x} {y} {}> 0.7\n", z + 2.0);
    }
    let subject = Project::new(&text).load_subject("scene.world");
    for integrator in [Integrator::Whitted, Integrator::Path] {
        assert_probes_bound_groups(&subject, integrator);
    }
}

#[test]
fn traced_maze_counts_grid_steps() {
    let project = Project::new("");
    project.write_file("hall.maze", HALL_MAZE);
    let view = ViewOptions { trace: true, ..Default::default() };
    let subject =
        view.subject(&rayscope::formats::open(project.0.path().join("hall.maze")).unwrap().document);
    let settings = Settings { metric: Some(Metric::Divergence), ..Settings::new([8, 4]) };
    let pixels: Vec<_> = (0..32).map(|index| [index % 8, index / 8]).collect();
    let expected = compute_utilization_from_probes(&subject, &settings, &pixels);
    assert!(expected < 1.0);
    assert_eq!(
        measure_on_gpu(|meter| Report::measure(meter, &subject, &settings)).lane_utilization,
        Some(expected)
    );
}

#[test]
fn command_line_reports_and_draws_utilization() {
    let project = create_project(&[FRONT_SUN, LEFT_WALL]);
    // Only the middle one of three groups is half covered: (2 + 1.5 + 1) / (2 + 2 + 1).
    let report = project.run_for_json("cost scene.world --size 24x4 --no-advice --heatmap=divergence");
    assert_eq!((&report["lane_utilization"], &report["metric"]), (&0.9.into(), &"total".into()));
    assert!(
        project
            .run_for_stdout("cost scene.world --size 24x4 --no-advice")
            .contains("Lane utilization is 90%")
    );

    project.run_for_stdout("render scene.world --size 24x4 --heatmap=divergence -o lanes.exr");
    let values = project.load_image("lanes.exr").into_rgb32f();
    assert_eq!([7, 8, 15, 16].map(|x| values[(x, 3)][0]), [1.0, 0.75, 0.75, 1.0]);

    let output = project
        .run_cli("render scene.world --size 24x4 --heatmap=divergence --blend 1 --range 25 -o lanes.png");
    assert!(get_stderr(&output).contains("Divergence from 0% to 25%"), "{}", get_stderr(&output));
    let colors = project.load_image("lanes.png").into_rgb8();
    assert_eq!(
        [7, 8].map(|x| colors[(x, 0)].0),
        [0.0, 1.0].map(|position| Colormap::BlueRed.sample_color(position))
    );
}

#[test]
fn reference_and_raycaster_have_no_utilization() {
    let project = create_project(&[FRONT_SUN, LEFT_WALL]);
    project.write_file("hall.maze", HALL_MAZE);
    for (arguments, hint) in [("scene.world --device cpu", "use --device gpu"), ("hall.maze", "add --trace")]
    {
        let report = project.run_for_json(&format!("cost {arguments} --size 8x4 --no-advice"));
        assert_eq!(report.get("lane_utilization"), Some(&serde_json::Value::Null), "{arguments}");
        let output =
            project.run_cli(&format!("render {arguments} --size 8x4 --heatmap=divergence -o lanes.exr"));
        assert!(get_stderr(&output).contains(hint), "{}", get_stderr(&output));
        assert_eq!(project.load_image("lanes.exr").into_rgb32f()[(0, 0)][0], f32::INFINITY);
    }
}
