//! Projected positions of walls and doors, compared with closed forms.

use std::ops::Range;

use image::RgbaImage;
use rayscope::frame::Settings;
use rayscope::maze::{Axis, Block, DEFAULT_FOV, Maze, Pose, Tile};

use crate::common::{assert_images_match, render_on_gpu_and_cpu};
use crate::fixtures::*;

/// Returns the rows of column `x` that have a wall color.
fn find_wall_rows(image: &RgbaImage, x: u32) -> Range<u32> {
    let rows: Vec<u32> = (0..image.height())
        .filter(|&y| [WALL_COLOR, SIDE_WALL_COLOR].contains(&get_pixel_color(image, x, y)))
        .collect();
    rows.first().map_or(0..0, |&top| top..top + rows.len() as u32)
}

/// Returns the rows whose pixel centers lie on a wall at `depth`.
fn compute_expected_rows(depth: f32, pose: Pose) -> Range<u32> {
    let horizon = IMAGE_SIZE[1] as f32 / 2.0 + pose.pitch.to_radians().tan() * compute_pixels_per_cell(1.0);
    let eye_height = pose.to_camera(DEFAULT_FOV).eye.z;
    let project_height =
        |height: f32| (horizon - (height - eye_height) * compute_pixels_per_cell(depth)).round() as u32;
    project_height(1.0)..project_height(0.0)
}

fn build_wide_room() -> Maze {
    build_maze(&["......#"; 21])
}

#[test]
fn perpendicular_wall_has_constant_height() {
    for depth in [1.0, 2.5, 5.5] {
        let pose = create_pose(6.0 - depth, 10.5, 0.0);
        for image in render_images(&create_raycast_subject(&build_wide_room(), pose)) {
            assert!(
                (0..IMAGE_SIZE[0]).all(|x| find_wall_rows(&image, x) == compute_expected_rows(depth, pose)),
                "depth {depth}"
            );
        }
    }
}

#[test]
fn oblique_wall_height_follows_perpendicular_depth() {
    let pose = create_pose(3.0, 10.5, 20.0);
    for image in render_images(&create_raycast_subject(&build_wide_room(), pose)) {
        for x in 0..IMAGE_SIZE[0] {
            let plane_x = (x as f32 + 0.5 - IMAGE_SIZE[0] as f32 / 2.0) / compute_pixels_per_cell(1.0);
            let (sine, cosine) = pose.heading.to_radians().sin_cos();
            assert_eq!(
                find_wall_rows(&image, x),
                compute_expected_rows(3.0 / (cosine - plane_x * sine), pose)
            );
        }
    }
}

#[test]
fn pitch_and_eye_height_shift_wall_without_scaling() {
    for (pitch, height) in [(12.0, 0.5), (-15.0, 0.5), (0.0, 0.1), (8.0, 0.93)] {
        let pose = Pose { pitch, height, ..create_pose(3.0, 10.5, 0.0) };
        for image in render_images(&create_raycast_subject(&build_wide_room(), pose)) {
            assert!(
                (0..IMAGE_SIZE[0]).all(|x| find_wall_rows(&image, x) == compute_expected_rows(3.0, pose)),
                "{pose:?}"
            );
        }
    }
}

#[test]
fn door_is_centered_in_cell_and_slides_open() {
    let mut maze = build_corridor(5);
    let white = add_solid_texture(&mut maze, [255; 4]);
    for open_fraction in [0.0, 0.25, 0.8, 1.0] {
        let block = Block::Door { texture_index: white, axis: Axis::Y, lock: None, open_fraction };
        set_tile(&mut maze, [2, 0], Tile { block, ..EMPTY_TILE });
        let project_to_column =
            |u: f32| (IMAGE_SIZE[0] as f32 / 2.0 + (u - 0.5) * compute_pixels_per_cell(2.0)).round() as u32;
        for image in render_images(&create_raycast_subject(&maze, create_pose(0.5, 0.5, 0.0))) {
            let door_columns =
                (0..IMAGE_SIZE[0]).filter(|&x| get_pixel_color(&image, x, IMAGE_SIZE[1] / 2) == [255; 3]);
            assert!(
                door_columns.eq(project_to_column(open_fraction)..project_to_column(1.0)),
                "open_fraction {open_fraction}"
            );
        }
    }
}

#[test]
fn rays_do_not_leak_between_diagonal_walls() {
    let cases = [
        ([".#", "#."], create_pose(0.5, 0.5, 45.0)),
        ([".#", "#."], create_pose(1.5, 1.5, 225.0)),
        (["#.", ".#"], create_pose(1.5, 0.5, 135.0)),
        (["#.", ".#"], create_pose(0.5, 1.5, -45.0)),
    ];
    for (rows, pose) in cases {
        // With an odd width, the center ray passes exactly through the shared corner.
        for frame in
            render_on_gpu_and_cpu(&create_raycast_subject(&build_maze(&rows), pose), &Settings::new([41, 41]))
        {
            assert!((0..41).all(|x| find_wall_rows(&frame.picture, x).contains(&20)), "{pose:?}");
        }
    }
}

#[test]
fn camera_inside_wall_ignores_enclosing_cell() {
    let pose = create_pose(0.5, 0.5, 0.0);
    for image in render_images(&create_raycast_subject(&build_maze(&["#..#"]), pose)) {
        assert_eq!(find_wall_rows(&image, IMAGE_SIZE[0] / 2), compute_expected_rows(2.5, pose));
    }
}

#[test]
fn camera_outside_grid_renders_outer_walls() {
    for pose in [
        create_pose(-2.0, 0.5, 0.0),
        create_pose(3.0, 0.5, 180.0),
        create_pose(0.5, -2.0, 90.0),
        create_pose(0.5, 3.0, 270.0),
    ] {
        for image in render_images(&create_raycast_subject(&build_maze(&["#"]), pose)) {
            assert_eq!(find_wall_rows(&image, IMAGE_SIZE[0] / 2), compute_expected_rows(2.0, pose));
            assert_eq!(find_wall_rows(&image, 0), 0..0);
        }
    }
}

#[test]
fn open_border_and_extreme_poses_render_every_pixel() {
    let maze = build_maze(&["...", ".#.", "..."]);
    let (edge_pose, non_finite_pose) =
        (create_pose(0.0, 3.0, 180.0), create_pose(f32::NAN, f32::INFINITY, f32::NAN));
    let steep_pose = Pose { pitch: 90.0, height: -4.0, ..create_pose(2.0, 2.0, 0.0) };
    for pose in [
        edge_pose,
        non_finite_pose,
        steep_pose,
        create_pose(-1e30, 1e30, 1e30),
        create_pose(1.0, 1.5, 0.0),
        create_pose(2.0, 1.5, 180.0),
    ] {
        let [gpu_image, cpu_image] = render_images(&create_raycast_subject(&maze, pose));
        assert!(gpu_image.pixels().all(|pixel| pixel[3] == 255), "unrendered pixel at {pose:?}");
        assert!(gpu_image.pixels().all(|pixel| pixel.0[..3] != [0; 3]), "black pixel at {pose:?}");
        assert_images_match(&format!("{pose:?}"), &gpu_image, &cpu_image);
    }
}

#[test]
fn far_corner_of_large_maze_matches_small_maze() {
    let [small, large] = [9, 6001].map(|size| {
        let (maze, pose) = build_corner_corridor(size);
        render_images(&create_raycast_subject(&maze, pose))
    });
    assert_images_match("large maze on GPU", &small[0], &large[0]);
    assert_images_match("large maze on CPU", &small[1], &large[1]);
}
