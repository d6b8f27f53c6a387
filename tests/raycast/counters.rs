//! The raycaster's ray and work counters.

use rayscope::frame::{Metric, Settings};

use crate::common::{render_on_gpu, render_on_gpu_and_cpu};
use crate::fixtures::*;

#[test]
fn casts_one_ray_per_column_per_sample() {
    let settings = Settings { samples: 3, should_count_rays_and_work: true, ..Settings::new(IMAGE_SIZE) };
    for frame in render_on_gpu_and_cpu(
        &create_raycast_subject(&build_maze(&["###", "#.#", "###"]), create_pose(1.5, 1.5, 30.0)),
        &settings,
    ) {
        let (rays, column_count) = (frame.stats.rays, 3 * u64::from(IMAGE_SIZE[0]));
        assert_eq!(
            [rays.total_count(), rays.primary_hits, frame.stats.work.grid_steps],
            [column_count, column_count, 2 * column_count]
        );
    }
}

#[test]
fn pixel_cost_includes_column_steps_and_pixel_layers() {
    let mut maze = build_corridor(6);
    let translucent_texture = add_solid_texture(&mut maze, [9; 4]);
    [2, 4].into_iter().for_each(|x| set_tile(&mut maze, [x, 0], create_pane(translucent_texture)));
    let cases = [
        (Metric::Steps, [7, 7]),
        (Metric::Alpha, [0, 2]),
        (Metric::Continued, [0, 2]),
        (Metric::Depth, [1, 1]),
        (Metric::Nodes, [0, 0]),
    ];
    for (metric, expected) in cases {
        for frame in render_on_gpu_and_cpu(
            &create_raycast_subject(&maze, create_pose(0.5, 0.5, 0.0)),
            &Settings { metric: Some(metric), ..Settings::new(IMAGE_SIZE) },
        ) {
            let values = frame.costs.unwrap().values;
            assert_eq!([80, 60 * 160 + 80].map(|pixel| values[pixel]), expected, "{metric:?}");
        }
    }
}

#[test]
fn counters_do_not_change_image() {
    let (maze, pose) = generate_random_maze(3);
    let counter_settings = Settings {
        metric: Some(Metric::Total),
        should_count_rays_and_work: true,
        ..Settings::new(IMAGE_SIZE)
    };
    let [without_counters, with_counters] = [Settings::new(IMAGE_SIZE), counter_settings]
        .map(|settings| render_on_gpu(&create_raycast_subject(&maze, pose), &settings));
    assert!(without_counters.picture == with_counters.picture);
}

#[test]
fn traversal_stops_at_fog_visibility_limit() {
    let mut maze = build_corridor(5000);
    maze.fog = Some(rayscope::maze::Fog { color: glam::Vec3::ONE, half_distance: 2.0 });
    for frame in render_on_gpu_and_cpu(
        &create_raycast_subject(&maze, create_pose(0.5, 0.5, 0.0)),
        &Settings { should_count_rays_and_work: true, ..Settings::new([1, 1]) },
    ) {
        assert_eq!(frame.stats.work.grid_steps, 21);
    }
}
