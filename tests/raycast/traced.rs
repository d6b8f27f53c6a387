//! Mazes rendered by the ray tracer.

use std::sync::Arc;

use glam::{Vec2, Vec3};
use image::RgbaImage;
use rayscope::formats::Document;
use rayscope::frame::Settings;
use rayscope::maze::{Axis, Block, DEFAULT_FOV, Fog, Maze, Pose, Tile, TilePreset};
use rayscope::render::{Subject, ViewOptions};
use rayscope::scene::{Scene, Surface};

use crate::common::{
    assert_images_match, create_gpu_renderer, render_on_cpu, render_on_gpu, render_on_gpu_and_cpu,
};
use crate::fixtures::*;

const LIGHT_TILE: Tile = Tile { light_color: Some(Vec3::ONE), ..EMPTY_TILE };

fn create_traced_subject(maze: &Maze, pose: Pose) -> Subject {
    Subject::from_maze(Arc::new(maze.clone()), pose, DEFAULT_FOV, true)
}

/// Removes all lighting except the point lights of the maze's tiles.
fn create_point_lit_subject(maze: &Maze, pose: Pose) -> Subject {
    let mut scene = Scene { ambient: Vec3::ZERO, ..maze.to_scene(pose.to_camera(DEFAULT_FOV)) };
    scene.lamps.retain(|light| light.name.starts_with("Lamp"));
    scene.into()
}

/// Removes the lights and sets `ambient` to 1, so that surfaces render their texture colors.
fn create_unlit_subject(maze: &Maze, pose: Pose) -> Subject {
    let mut scene =
        Scene { lamps: Vec::new(), ambient: Vec3::ONE, ..maze.to_scene(pose.to_camera(DEFAULT_FOV)) };
    for material in &mut scene.materials {
        if let Surface::BlinnPhong(blinn_phong) = &mut material.surface {
            blinn_phong.material = blinn_phong.material.min(1.0);
        }
    }
    scene.into()
}

fn find_dominant_channels(image: &RgbaImage) -> Vec<usize> {
    image.pixels().map(|pixel| (0..3).max_by_key(|&channel| pixel[channel]).unwrap()).collect()
}

#[test]
fn wall_edges_match_raycaster() {
    let rows = ["#########", "#...#...#", "#.#...#.#", "#.......#", "#..#..#.#", "#########"];
    let poses = [
        create_pose(1.5, 3.5, 0.0),
        create_pose(1.4, 3.3, 0.0),
        create_pose(7.6, 1.3, 131.0),
        Pose { pitch: 21.0, height: 0.2, ..create_pose(4.2, 3.6, -67.0) },
        Pose { pitch: -33.0, height: 0.9, ..create_pose(5.3, 2.7, 200.0) },
    ];
    for pose in poses {
        let raycast_images = render_images(&create_raycast_subject(&build_maze(&rows), pose));
        for (raycast_image, traced_image) in
            raycast_images.iter().zip(&render_images(&create_traced_subject(&build_maze(&rows), pose)))
        {
            let mismatches = find_dominant_channels(raycast_image)
                .into_iter()
                .zip(find_dominant_channels(traced_image))
                .filter(|(a, b)| a != b);
            assert_eq!(mismatches.count(), 0, "{pose:?}");
        }
    }
}

#[test]
fn sprite_keeps_aspect_ratio_and_stands_on_floor() {
    for (texture_size, [width, height]) in
        [([128, 256], [0.5, 1.0]), ([90, 30], [1.0, 1.0 / 3.0]), ([64, 2048], [1.0 / 32.0, 1.0])]
    {
        let mut maze = build_maze(&["####", "...#", "####"]);
        let white = add_texture(&mut maze, texture_size, |_, _| [255; 4]);
        set_tile(&mut maze, [1, 1], Tile { sprite: Some(white), ..EMPTY_TILE });
        let (pose, scale) = (create_pose(0.25, 1.5, 0.0), compute_pixels_per_cell(1.25));
        let expected_edges = [-width / 2.0, 0.5 - height, width / 2.0, 0.5].map(|offset| offset * scale);
        for image in [create_raycast_subject(&maze, pose), create_unlit_subject(&maze, pose)]
            .iter()
            .flat_map(render_images)
        {
            // Every other surface has a channel of 0.
            let sprite_pixels =
                image.enumerate_pixels().filter(|(.., pixel)| pixel.0.iter().all(|&value| value > 127));
            let centers = sprite_pixels.map(|(x, y, _)| Vec2::new(x as f32 - 79.5, y as f32 - 59.5));
            let (min, max) =
                centers.fold((Vec2::MAX, Vec2::MIN), |(min, max), center| (min.min(center), max.max(center)));
            for (edge, expected) in
                [min.x - 0.5, min.y - 0.5, max.x + 0.5, max.y + 0.5].into_iter().zip(expected_edges)
            {
                assert!(
                    (edge - expected).abs() <= 1.0,
                    "{texture_size:?}: {min} to {max}, expected {expected_edges:?}"
                );
            }
        }
    }
}

#[test]
fn unlit_trace_matches_raycaster() {
    let mut maze = build_maze(&["#######", ".......", ".......", "#######"]);
    let gradient_texture = add_texture(&mut maze, [256, 256], |x, y| [x as u8, y as u8, 90, 255]);
    let translucent_texture = add_texture(&mut maze, [256, 256], |x, y| [y as u8, 200, x as u8, 100]);
    maze.grid.palette[1].block = Block::Wall { faces: [gradient_texture; 4], is_mirror: false };
    maze.fog = Some(Fog { color: Vec3::new(0.2, 0.3, 0.9), half_distance: 3.0 });
    set_tile(&mut maze, [1, 1], Tile { floor: gradient_texture, ceiling: None, ..EMPTY_TILE });
    set_tile(&mut maze, [2, 1], Tile { sprite: Some(translucent_texture), ..EMPTY_TILE });
    set_tile(
        &mut maze,
        [2, 2],
        Tile {
            block: Block::Door {
                texture_index: translucent_texture,
                axis: Axis::Y,
                lock: None,
                open_fraction: 0.3,
            },
            ..EMPTY_TILE
        },
    );
    let (pose, settings) = (create_pose(0.3, 1.9, 4.0), Settings::new([640, 480]));
    let raycast_frame = render_on_cpu(&create_raycast_subject(&maze, pose), &settings);
    for traced_frame in render_on_gpu_and_cpu(&create_unlit_subject(&maze, pose), &settings) {
        assert_images_match("unlit", &raycast_frame.picture, &traced_frame.picture);
    }
}

#[test]
fn gpu_matches_reference_images_and_ray_counts_on_random_mazes() {
    for seed in 0..24 {
        let (maze, pose) = generate_random_maze(seed);
        let pose = if seed % 4 == 3 { Pose { height: 3.0, pitch: -35.0, ..pose } } else { pose };
        let settings = Settings {
            samples: 1 + u32::from(seed == 5),
            should_count_rays_and_work: true,
            ..Settings::new([120, 80])
        };
        let [gpu_frame, cpu_frame] = render_on_gpu_and_cpu(&create_traced_subject(&maze, pose), &settings);
        assert_images_match(&format!("traced maze {seed}"), &gpu_frame.picture, &cpu_frame.picture);
        let [gpu_ray_count, cpu_ray_count] =
            [gpu_frame, cpu_frame].map(|frame| frame.stats.rays.total_count());
        assert!(
            gpu_ray_count.abs_diff(cpu_ray_count) * 1000 <= cpu_ray_count,
            "seed {seed}: {gpu_ray_count} rays on the GPU, {cpu_ray_count} on the CPU"
        );
    }
}

#[test]
fn light_culling_does_not_change_image() {
    for seed in 0..12 {
        let (maze, pose) = generate_random_maze(seed);
        let scene = maze.to_scene(pose.to_camera(DEFAULT_FOV));
        // A light with a nonzero radius is never culled, and at one sample per pixel is still a point.
        let mut unculled_scene = scene.clone();
        unculled_scene.lamps.iter_mut().for_each(|light| light.radius = 0.01);
        let [culled_frame, unculled_frame] =
            [scene, unculled_scene].map(|scene| render_on_cpu(&scene.into(), &Settings::new([60, 40])));
        assert!(culled_frame.picture == unculled_frame.picture, "seed {seed}");
    }
}

#[test]
fn wall_blocks_light_and_pane_attenuates_by_alpha() {
    let measure_floor_brightness = |create_occluder: fn(&mut Maze) -> Tile| {
        let mut maze = build_corridor(6);
        let tile = create_occluder(&mut maze);
        set_tile(&mut maze, [3, 0], tile);
        set_tile(&mut maze, [4, 0], LIGHT_TILE);
        render_images(&create_point_lit_subject(&maze, create_pose(1.5, 0.5, 0.0)))
            .map(|image| f32::from(get_pixel_color(&image, 80, 105)[1]))
    };
    let unoccluded = measure_floor_brightness(|_| EMPTY_TILE);
    assert!(unoccluded[0] > 20.0, "{unoccluded:?}");
    assert_eq!(measure_floor_brightness(|_| WALL_TILE), [0.0; 2]);
    let attenuated = measure_floor_brightness(|maze| create_pane(add_solid_texture(maze, [0, 0, 0, 153])));
    assert!(
        (0..2).all(|device_index| (attenuated[device_index] - 0.4 * unoccluded[device_index]).abs() <= 1.0),
        "attenuated {attenuated:?}, unoccluded {unoccluded:?}"
    );
}

#[test]
fn mirror_and_glass_reflect_wall_behind_camera() {
    let mut maze = build_maze(&["#...#"]);
    let black = add_solid_texture(&mut maze, [0, 0, 0, 255]);
    for (block, reflectance) in [
        (Block::Wall { faces: [black; 4], is_mirror: true }, 0.88),
        (Block::Pane { texture_index: black, axis: Axis::Y, is_glass: true }, 0.18),
        (Block::Pane { texture_index: black, axis: Axis::Y, is_glass: false }, 0.0),
    ] {
        set_tile(&mut maze, [3, 0], Tile { block, ..EMPTY_TILE });
        for image in render_images(&create_unlit_subject(&maze, create_pose(1.5, 0.5, 0.0))) {
            assert_color_near(get_center_color(&image), [200.0 * reflectance, 0.0, 0.0]);
        }
    }
}

#[test]
fn light_intensity_is_continuous_under_camera_motion() {
    let mut maze = build_maze(&[".".repeat(60).as_str(); 9]);
    (0..60).step_by(2).for_each(|x| (0..9).step_by(3).for_each(|y| set_tile(&mut maze, [x, y], LIGHT_TILE)));
    let get_intensity = |step: i32| {
        let scene = maze.to_scene(create_pose(step as f32 * 0.02, 4.5, 0.0).to_camera(DEFAULT_FOV));
        scene.lamps.iter().find(|light| light.name == "Lamp at 30, 3").map_or(0.0, |light| light.color.x)
    };
    let intensities: Vec<f32> = (0..1500).map(get_intensity).collect();
    assert_eq!(intensities[0], 0.0);
    assert_eq!(intensities[1499], 1.0);
    assert!(intensities.windows(2).all(|pair| (pair[1] - pair[0]).abs() < 0.03));
}

#[test]
fn camera_above_walls_renders_wall_tops_and_floor() {
    let maze = Arc::new(build_maze(&["...", ".#.", "..."]));
    let elevated_pose = Pose { height: 3.0, pitch: -45.0, ..create_pose(-0.5, 1.5, 0.0) };
    for image in render_images(&Subject::from_maze(maze, elevated_pose, DEFAULT_FOV, false)) {
        let channels = find_dominant_channels(&image);
        assert_eq!([80, 120].map(|x| channels[60 * 160 + x]), [0, 1]);
    }
}

#[test]
fn view_options_select_tracer_and_camera() {
    let document = Document::Maze(build_maze(&["...", "..#"]));
    assert!(matches!(ViewOptions::default().subject(&document), Subject::Raycast { .. }));
    assert!(matches!(
        ViewOptions { trace: true, ..Default::default() }.subject(&document),
        Subject::Traced { .. }
    ));
    let (eye, look_at) = (Some([2.5, -1.5, 9.0].into()), Some([2.5, -1.5, 0.0].into()));
    let overhead_subject = ViewOptions { eye, look_at, ..Default::default() }.subject(&document);
    let [red, green, _] =
        get_center_color(&render_on_gpu(&overhead_subject, &Settings::new(IMAGE_SIZE)).picture);
    assert!(red > 100, "red is {red}");
    assert_eq!(green, 0);
}

#[test]
fn far_corner_of_large_maze_matches_small_maze() {
    let [small, large] = [9, 6001].map(|size| {
        let (maze, pose) = build_corner_corridor(size);
        render_images(&create_traced_subject(&maze, pose))
    });
    assert_images_match("large traced maze on GPU", &small[0], &large[0]);
    assert_images_match("large traced maze on CPU", &small[1], &large[1]);
}

#[test]
fn door_motion_updates_frame_without_recompiling() {
    let mut renderer = create_gpu_renderer();
    let mut maze = build_corridor(4);
    let mut door = maze.build_tile(TilePreset::Door(Axis::Y, None));
    let frames = [0.0, 0.9].map(|fraction| {
        let Block::Door { open_fraction, .. } = &mut door.block else { unreachable!() };
        *open_fraction = fraction;
        set_tile(&mut maze, [2, 0], door);
        renderer
            .render(&create_unlit_subject(&maze, create_pose(0.5, 0.5, 0.0)), &Settings::new(IMAGE_SIZE))
            .unwrap()
    });
    assert_ne!(get_center_color(&frames[0].picture), WALL_COLOR);
    assert_eq!((get_center_color(&frames[1].picture), frames[1].stats.timings.compile), (WALL_COLOR, 0.0));
}

#[test]
fn attribution_and_probe_report_hit_texture() {
    let subject = create_unlit_subject(&build_corridor(3), create_pose(0.5, 0.5, 0.0));
    let Subject::Traced { scene, .. } = &subject else { unreachable!() };
    let get_material_name =
        |material: Option<usize>| material.map(|material| scene.materials[material].name.as_str());
    let probe_frame =
        render_on_gpu(&subject, &Settings { probe_pixel: Some([80, 60]), ..Settings::new(IMAGE_SIZE) });
    assert_eq!(get_material_name(probe_frame.probed_rays[0].hit.unwrap().material), Some("#c80000"));
    let attributed_costs =
        render_on_gpu(&subject, &Settings { should_attribute_cost: true, ..Settings::new([1, 1]) })
            .attribution
            .counters_by_key;
    let names: Vec<_> = attributed_costs.keys().map(|key| get_material_name(key.material)).collect();
    assert_eq!(names, [None, Some("#c80000")]);
}
