//! The raycaster's GPU kernels, compared with its reference renderer.

use rayscope::formats::{self, Document};
use rayscope::frame::Settings;
use rayscope::maze::{Grid, Pose};

use crate::common::assert_gpu_matches_reference;
use crate::fixtures::*;

#[test]
fn gpu_matches_reference_on_random_mazes() {
    for seed in 0..60 {
        let (maze, pose) = generate_random_maze(seed);
        let size = [[200, 120], [67, 131], [129, 49]][seed as usize % 3];
        let settings = Settings { samples: if seed % 10 == 0 { 3 } else { 1 }, ..Settings::new(size) };
        assert_gpu_matches_reference(
            &format!("random maze {seed}"),
            &create_raycast_subject(&maze, pose),
            &settings,
        );
    }
}

#[test]
fn gpu_matches_reference_on_all_demo_mazes() {
    let names: Vec<_> =
        formats::list_demos().into_iter().filter(|path| formats::get_extension(path) == "maze").collect();
    assert!(!names.is_empty());
    for name in names {
        let Document::Maze(maze) =
            formats::open(format!("demo:{}", name.with_extension("").display())).unwrap().document
        else {
            panic!("{name:?} is not a maze")
        };
        for heading_offset in [0.0, 45.0, 160.0] {
            let pose = Pose { heading: maze.start.heading + heading_offset, ..maze.start };
            assert_gpu_matches_reference(
                &format!("{} {heading_offset}", name.display()),
                &create_raycast_subject(&maze, pose),
                &Settings::new([320, 180]),
            );
        }
    }
}

/// The floor and ceiling edges pass exactly through pixel centers.
#[test]
fn axis_aligned_corridor_is_pixel_identical() {
    let [gpu_image, cpu_image] = render_images(&create_raycast_subject(
        &build_maze(&["#########", "........#", "#########"]),
        create_pose(0.5, 1.5, 0.0),
    ));
    assert!(gpu_image == cpu_image);
}

/// The large number of layers per column forces the GPU to use narrower column batches.
#[test]
fn multiple_column_batches_leave_no_seam() {
    let (mut maze, _) = generate_random_maze(1);
    maze.grid = Grid::from_tile(1500, 1500, create_pane(add_solid_texture(&mut maze, [255, 0, 0, 9])));
    maze.fog = None;
    assert_gpu_matches_reference(
        "column batches",
        &create_raycast_subject(&maze, create_pose(0.3, 700.4, 10.0)),
        &Settings::new([1300, 100]),
    );
}
