//! Raycaster shading, compared with closed forms.

use std::sync::Arc;

use glam::Vec3;
use rayscope::frame::Settings;
use rayscope::maze::{Block, Fog, MazeTexture, Tile};
use rayscope::render::Subject;

use crate::common::{create_gpu_renderer, render_on_gpu_and_cpu};
use crate::fixtures::*;

fn convert_to_vec3(color: [u8; 3]) -> Vec3 {
    color.map(f32::from).into()
}

#[test]
fn wall_faces_have_correct_texture_and_orientation() {
    let mut maze = build_maze(&["...", ".#.", "..."]);
    // Red marks the left half and green the top half; blue identifies the face.
    let faces = [50, 100, 150, 200].map(|blue| {
        add_texture(&mut maze, [2, 2], |x, y| [[200, 0][x as usize], [200, 0][y as usize], blue, 255])
    });
    set_tile(&mut maze, [1, 1], Tile { block: Block::Wall { faces, is_mirror: false }, ..EMPTY_TILE });
    let poses = [
        create_pose(1.5, 0.0, 90.0),
        create_pose(3.0, 1.5, 180.0),
        create_pose(1.5, 3.0, 270.0),
        create_pose(0.0, 1.5, 0.0),
    ];
    for (face_index, pose) in poses.into_iter().enumerate() {
        let (blue, brightness) = (50.0 * (face_index + 1) as f32, [1.0, 0.78][face_index % 2]);
        for image in render_images(&create_raycast_subject(&maze, pose)) {
            assert_color_near(get_pixel_color(&image, 60, 40), Vec3::new(200.0, 200.0, blue) * brightness);
            assert_color_near(get_pixel_color(&image, 100, 80), Vec3::new(0.0, 0.0, blue) * brightness);
        }
    }
}

#[test]
fn floor_and_ceiling_are_per_cell() {
    let mut maze = build_corridor(5);
    maze.sky = [Vec3::new(1.0, 1.0, 0.0); 2];
    let floor = add_solid_texture(&mut maze, [255; 4]);
    set_tile(&mut maze, [2, 0], Tile { floor, ceiling: None, ..EMPTY_TILE });
    for image in render_images(&create_raycast_subject(&maze, create_pose(0.5, 0.5, 0.0))) {
        for (depth, expected_floor, expected_ceiling) in [
            (1.4, FLOOR_COLOR, CEILING_COLOR),
            (1.6, [255; 3], [255, 255, 0]),
            (2.7, FLOOR_COLOR, CEILING_COLOR),
        ] {
            let offset = (compute_pixels_per_cell(depth) / 2.0) as u32;
            assert_eq!(
                [60 + offset, 59 - offset].map(|y| get_pixel_color(&image, 80, y)),
                [expected_floor, expected_ceiling]
            );
        }
    }
}

#[test]
fn fog_halves_transmittance_per_half_distance() {
    for half_distance_count in [1, 2, 20] {
        let mut maze = build_corridor(4);
        maze.fog =
            Some(Fog { color: Vec3::new(0.0, 0.4, 1.0), half_distance: 4.0 / half_distance_count as f32 });
        for image in render_images(&create_raycast_subject(&maze, create_pose(0.0, 0.5, 0.0))) {
            assert_color_near(
                get_center_color(&image),
                Vec3::new(0.0, 102.0, 255.0)
                    .lerp(convert_to_vec3(SIDE_WALL_COLOR), 0.5_f32.powi(half_distance_count)),
            );
        }
    }
}

#[test]
fn panes_and_sprites_are_alpha_blended() {
    let mut maze = build_corridor(5);
    let [near, far] = [[0, 255, 0, 51], [0, 0, 255, 102]].map(|texel| add_solid_texture(&mut maze, texel));
    set_tile(&mut maze, [1, 0], create_pane(near));
    set_tile(&mut maze, [3, 0], Tile { sprite: Some(far), ..EMPTY_TILE });
    for image in render_images(&create_raycast_subject(&maze, create_pose(0.5, 0.5, 0.0))) {
        assert_color_near(
            get_center_color(&image),
            convert_to_vec3(SIDE_WALL_COLOR).lerp(Vec3::Z * 255.0, 0.4).lerp(Vec3::Y * 255.0, 0.2),
        );
    }
}

#[test]
fn wall_partially_occludes_sprite() {
    let mut maze = build_maze(&["....", ".#.."]);
    let white = add_solid_texture(&mut maze, [255; 4]);
    set_tile(&mut maze, [3, 1], Tile { sprite: Some(white), ..EMPTY_TILE });
    for image in render_images(&create_raycast_subject(&maze, create_pose(0.0, 0.75, 0.0))) {
        let sprite_columns = (0..IMAGE_SIZE[0]).filter(|&x| get_pixel_color(&image, x, 60) == [255; 3]);
        let project_to_column = |depth| (80.0 + 0.25 * compute_pixels_per_cell(depth)).round() as u32;
        assert!(sprite_columns.eq(project_to_column(3.5)..project_to_column(2.0)));
    }
}

#[test]
fn all_low_alpha_panes_contribute() {
    let mut maze = build_corridor(301);
    let translucent_texture = add_solid_texture(&mut maze, [0, 255, 0, 1]);
    (1..=300).for_each(|x| set_tile(&mut maze, [x, 0], create_pane(translucent_texture)));
    for frame in render_on_gpu_and_cpu(
        &create_raycast_subject(&maze, create_pose(0.5, 0.5, 0.0)),
        &Settings::new([41, 41]),
    ) {
        assert_color_near(
            get_center_color(&frame.picture),
            (Vec3::Y * 255.0).lerp(convert_to_vec3(SIDE_WALL_COLOR), (254.0_f32 / 255.0).powi(300)),
        );
    }
}

/// Each pixel blends 32,766 layers, so three rows in one invocation would exceed the loop iteration limit of
/// older software drivers.
#[test]
fn max_length_row_of_transparent_layers_occludes_nothing() {
    let mut maze = build_corridor(16_383);
    let transparent_texture = add_solid_texture(&mut maze, [0; 4]);
    maze.grid.palette[0] = Tile { sprite: Some(transparent_texture), ..create_pane(transparent_texture) };
    let narrow_fov_subject =
        Subject::Raycast { maze: Arc::new(maze), pose: create_pose(0.25, 0.5, 0.0), fov: 0.002 };
    for frame in render_on_gpu_and_cpu(
        &narrow_fov_subject,
        &Settings { should_count_rays_and_work: true, ..Settings::new([8, 8]) },
    ) {
        assert!(
            (0..64).all(|pixel| get_pixel_color(&frame.picture, pixel % 8, pixel / 8) == SIDE_WALL_COLOR)
        );
        assert_eq!(frame.stats.work.continued, 64 * 2 * 16_383);
    }
}

#[test]
fn transparent_texels_cause_no_dark_fringe_at_any_distance() {
    let mut maze = build_corridor(30);
    let yellow =
        add_texture(&mut maze, [16, 16], |x, y| if (x + y) % 2 == 0 { [255, 255, 0, 255] } else { [0; 4] });
    maze.textures[..3].fill(MazeTexture::from_color([255, 255, 0]));
    maze.sky = [Vec3::new(1.0, 1.0, 0.0) / 0.35; 2];
    maze.grid.palette[1] = EMPTY_TILE;
    [1, 9, 25].into_iter().for_each(|x| set_tile(&mut maze, [x, 0], create_pane(yellow)));
    for image in render_images(&create_raycast_subject(&maze, create_pose(0.5, 0.5, 0.0))) {
        assert!(image.pixels().all(|pixel| pixel[0] >= 253), "the red channel is darkened");
        assert!(image.pixels().all(|pixel| pixel[1] >= 253), "the green channel is darkened");
    }
}

#[test]
fn minified_checkerboard_is_uniform_gray() {
    let mut maze = build_maze(&["......#"; 21]);
    let checker =
        add_texture(&mut maze, [128, 128], |x, y| if (x + y) % 2 == 0 { [255; 4] } else { [0, 0, 0, 255] });
    maze.grid.palette[0] = Tile { floor: checker, ceiling: Some(checker), ..EMPTY_TILE };
    maze.grid.palette[1].block = Block::Wall { faces: [checker; 4], is_mirror: false };
    for image in render_images(&create_raycast_subject(&maze, create_pose(3.13, 10.21, 7.0))) {
        // The root mean square of 0 and 255 is 255 / sqrt(2) = 180.
        let assert_uniform_row = |y: u32, gray: f32| {
            (0..IMAGE_SIZE[0]).for_each(|x| assert_color_near(get_pixel_color(&image, x, y), [gray; 3]))
        };
        assert_uniform_row(60, 180.0 * 0.78);
        assert_uniform_row(92, 180.0);
        assert_uniform_row(27, 180.0);
    }
}

#[test]
fn supersampling_blends_edge_by_pixel_coverage() {
    // At this depth the wall's top edge is a quarter of a pixel into row 39.
    let depth = compute_pixels_per_cell(1.0) / 2.0 / 20.75;
    let settings = Settings { samples: 64, ..Settings::new(IMAGE_SIZE) };
    for frame in render_on_gpu_and_cpu(
        &create_raycast_subject(&build_corridor(3), create_pose(3.0 - depth, 0.5, 0.0)),
        &settings,
    ) {
        let fraction = f32::from(get_pixel_color(&frame.picture, 80, 39)[2]) / f32::from(CEILING_COLOR[2]);
        assert!((fraction - 0.25).abs() < 0.03, "{fraction}");
        assert_eq!(frame.stats.sample_count, 64);
    }
}

#[test]
fn maze_edits_appear_in_next_frame() {
    let mut renderer = create_gpu_renderer();
    let mut render_center_color = |maze: &_| {
        get_center_color(
            &renderer
                .render(&create_raycast_subject(maze, create_pose(0.5, 1.5, 0.0)), &Settings::new(IMAGE_SIZE))
                .unwrap()
                .picture,
        )
    };
    let mut maze = build_maze(&["....#"; 3]);
    assert_eq!(render_center_color(&maze), SIDE_WALL_COLOR);
    let white = add_solid_texture(&mut maze, [255; 4]);
    set_tile(&mut maze, [2, 1], create_pane(white));
    assert_eq!(render_center_color(&maze), [255; 3]);
    maze.textures[usize::from(white)] = MazeTexture::from_color([9, 9, 9]);
    assert_eq!(render_center_color(&maze), [9; 3]);
    let large = add_texture(&mut maze, [300, 300], |_, _| [70, 70, 70, 255]);
    maze.grid.palette[2] = create_pane(large);
    assert_eq!(render_center_color(&maze), [70; 3]);
    set_tile(&mut maze, [2, 1], EMPTY_TILE);
    assert_eq!(render_center_color(&maze), SIDE_WALL_COLOR);
    assert_eq!(render_center_color(&build_maze(&["..", ".#"])), SIDE_WALL_COLOR);
}
