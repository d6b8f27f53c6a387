//! The raycaster's light grid, compared with closed forms and with the ray tracer.

use std::sync::Arc;

use fastrand::Rng;
use glam::{Vec2, Vec3};
use image::RgbaImage;
use rayscope::frame::Settings;
use rayscope::maze::{Axis, Block, DEFAULT_FOV, Grid, Maze, MazeTexture, Pose, Role, Tile};
use rayscope::render::Subject;

use crate::common::{
    assert_gpu_matches_reference, create_gpu_renderer, render_on_cpu, render_on_gpu_and_cpu,
};
use crate::fixtures::*;

const GRAY: f32 = 160.0;
const AMBIENT: Vec3 = Vec3::new(0.28, 0.29, 0.34);
const EXPOSURE: f32 = 1.4;

fn create_lamp(color: Vec3) -> Tile {
    Tile { light_color: Some(color), ..EMPTY_TILE }
}

fn create_door(open_fraction: f32) -> Tile {
    Tile { block: Block::Door { texture_index: 2, axis: Axis::Y, lock: None, open_fraction }, ..EMPTY_TILE }
}

fn build_gray_maze(rows: &[&str]) -> Maze {
    Maze { textures: vec![MazeTexture::from_color([GRAY as u8; 3]); 3], ..build_maze(rows) }
}

fn render_maze(maze: &Maze, pose: Pose) -> [RgbaImage; 2] {
    render_images(&create_raycast_subject(maze, pose))
}

/// The manual's model of a point light at `distance` from a surface.
fn compute_lamp_response(distance: f32, cosine: f32) -> f32 {
    0.9 * cosine * 0.5_f32.powf(distance / 1.5) * (1.0 - (distance / 4.5).powi(4))
}

#[test]
fn wall_and_sprite_receive_ambient_and_colored_lamp_light() {
    let color = Vec3::new(0.9, 0.5, 0.1);
    for (sprite, lamp_distance) in [(None, 1.5_f32), (Some(2), 1.0)] {
        let mut maze = build_gray_maze(&["........#"]);
        set_tile(&mut maze, [6, 0], create_lamp(color));
        set_tile(&mut maze, [7, 0], Tile { sprite, ..EMPTY_TILE });
        // The lamp is 0.3 above the eye, and the torch is out of range.
        let distance = lamp_distance.hypot(0.3);
        let light = AMBIENT + color * compute_lamp_response(distance, lamp_distance / distance);
        // With odd dimensions, the center pixel's ray is the view direction.
        let subject = create_raycast_subject(&maze, create_pose(2.5, 0.5, 0.0));
        for frame in render_on_gpu_and_cpu(&subject, &Settings::new([41, 41])) {
            assert_color_near(get_center_color(&frame.picture), light * EXPOSURE * GRAY);
        }
    }
}

#[test]
fn no_light_leaks_through_wall_corner_or_closed_door() {
    let mut maze = build_gray_maze(&[
        "#########",
        "#.###.###",
        "##...####",
        "#.......#",
        "##...####",
        "#.###.###",
        "#########",
    ]);
    set_tile(&mut maze, [5, 3], create_door(0.0));
    let add_lamps = |color| {
        let mut maze = maze.clone();
        [[1, 1], [5, 1], [1, 5], [5, 5], [6, 3]]
            .into_iter()
            .for_each(|cell| set_tile(&mut maze, cell, create_lamp(color)));
        maze
    };
    let (mut bright_maze, dark_maze) = (add_lamps(Vec3::splat(50.0)), add_lamps(Vec3::ZERO));
    for heading in [3.0, 93.0, 183.0, 273.0] {
        let pose = create_pose(3.4, 3.3, heading);
        assert!(render_maze(&bright_maze, pose) == render_maze(&dark_maze, pose), "heading {heading}");
    }
    set_tile(&mut bright_maze, [5, 3], create_door(1.0));
    for image in render_maze(&bright_maze, create_pose(3.5, 3.5, 0.0)) {
        assert_color_near(get_pixel_color(&image, 80, 115), Vec3::splat(EXPOSURE * GRAY));
    }
}

#[test]
fn exit_light_and_unused_lamp_leave_maze_unlit() {
    let mut maze = build_corridor(4);
    let expected = render_maze(&maze, create_pose(0.5, 0.5, 0.0));
    maze.grid.palette.push(create_lamp(Vec3::ONE));
    set_tile(&mut maze, [2, 0], Tile { role: Role::Exit, ..create_lamp(Vec3::ONE) });
    assert!(render_maze(&maze, create_pose(0.5, 0.5, 0.0)) == expected);
}

/// The images differ in the ray tracer's highlights and in its hard shadows.
#[test]
fn lamplight_and_sunlight_match_ray_tracer_on_average() {
    let mut maze = build_gray_maze(&["########", "#......#", "#...#..#", "#......#", "#......#", "########"]);
    set_tile(&mut maze, [3, 1], create_lamp(Vec3::new(1.0, 0.6, 0.2)));
    set_tile(&mut maze, [6, 2], create_lamp(Vec3::new(0.1, 0.3, 1.0)));
    [[2, 3], [3, 3], [2, 4], [3, 4]]
        .into_iter()
        .for_each(|cell| set_tile(&mut maze, cell, Tile { ceiling: None, ..EMPTY_TILE }));
    for pose in [create_pose(1.3, 2.6, 5.0), create_pose(6.5, 4.5, 205.0)] {
        let traced_subject = Subject::from_maze(Arc::new(maze.clone()), pose, DEFAULT_FOV, true);
        let expected = render_on_cpu(&traced_subject, &Settings::new(IMAGE_SIZE)).picture;
        for image in render_maze(&maze, pose) {
            let differences = image.iter().zip(expected.iter()).map(|(a, b)| f32::from(a.abs_diff(*b)));
            let mean_difference = differences.sum::<f32>() / (3 * image.pixels().len()) as f32;
            assert!(mean_difference < 5.0, "{mean_difference} at {pose:?}");
        }
    }
}

/// The maze is longer than the grid's window, so cells scroll through it.
#[test]
fn updated_light_grid_equals_new_one_after_edits_and_movement() {
    let (mut rng, mut renderer, settings) =
        (Rng::with_seed(1), create_gpu_renderer(), Settings::new([96, 64]));
    let mut maze = Maze {
        grid: Grid { rows: vec![vec![0; 150].into(); 4], palette: vec![EMPTY_TILE] },
        ..build_gray_maze(&["."])
    };
    let mut x = 1;
    for step in 0..14 {
        for _ in 0..4 {
            let lamp = create_lamp(Vec3::new(rng.f32(), rng.f32(), rng.f32()));
            let tiles = [lamp, lamp, WALL_TILE, create_door(rng.f32()), Tile { ceiling: None, ..EMPTY_TILE }];
            set_tile(&mut maze, [x + rng.i32(-1..9), rng.i32(0..4)], tiles[rng.usize(..tiles.len())]);
        }
        x = (x + [0, 1, 0, 64, 3, -30][step % 6]).clamp(0, 140);
        let subject = create_raycast_subject(&maze, create_pose(x as f32 + 0.3, 2.1, 2.0));
        let expected = create_gpu_renderer().render(&subject, &settings).unwrap().picture;
        assert!(renderer.render(&subject, &settings).unwrap().picture == expected, "step {step}");
    }
}

#[test]
fn surfaces_beyond_window_keep_mean_light() {
    let mut maze = build_gray_maze(&[&".".repeat(90)]);
    (0..90).step_by(2).for_each(|x| set_tile(&mut maze, [x, 0], create_lamp(Vec3::X * 50.0)));
    let subject = Subject::Raycast {
        maze: Arc::new(maze),
        pose: Pose::at_eye_height(Vec2::new(0.3, 0.45), 0.0),
        fov: 3.0,
    };
    assert_gpu_matches_reference("long corridor", &subject, &Settings::new(IMAGE_SIZE));
    for image in render_images(&subject) {
        // Row 75 sees the floor at a depth of 74, where red is saturated as it is everywhere.
        assert_color_near(get_pixel_color(&image, 80, 75), AMBIENT.with_x(1.0) * EXPOSURE * GRAY);
    }
}
