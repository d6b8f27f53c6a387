//! `--debug-view` and its options.

use super::{create_test_directory, run_cli};

#[test]
fn exr_holds_raw_depth_and_stored_png_restores_view() {
    let directory = create_test_directory();
    let read_image = |name| image::open(directory.path().join(name)).unwrap().into_rgb32f();
    let command = "render ball.world --device cpu --debug-view depth";
    assert_eq!(run_cli(&directory, &format!("{command} -o a.exr"), 0), Default::default());
    // The wall is 7 units from the camera.
    assert!((read_image("a.exr")[(0, 0)][0] - 7.0).abs() < 1e-4);
    run_cli(&directory, &format!("{command} --depth-range 1,7 --store -o a.png"), 0);
    assert!((read_image("a.png")[(0, 0)][0] - 0.1).abs() < 0.003);
    run_cli(&directory, "render a.png --device cpu -o b.png", 0);
    assert_eq!(read_image("a.png"), read_image("b.png"));
}

#[test]
fn invalid_or_unused_options_are_reported() {
    let directory = create_test_directory();
    for (arguments, exit_code, expected) in [
        ("render -o a.png --debug-view bvh", 1, "expected --device gpu or another view"),
        ("render -o a.png --debug-view bvh --bvh-level 0", 2, "--bvh-level is 0, expected a value from 1"),
        ("render -o a.png --debug-view depth --depth-range 5,2", 2, "--depth-range is 5,2, expected"),
        ("render -o a.png --debug-view uv --bvh-level 2", 0, "--bvh-level has no effect without"),
        ("render -o a.png --debug-view uv --heatmap", 0, "--debug-view has no effect with --heatmap"),
        ("cost --no-advice --debug-view uv", 0, "--debug-view has no effect on a cost measurement"),
    ] {
        let (_, stderr) = run_cli(&directory, &format!("{arguments} ball.world --device cpu"), exit_code);
        assert!(stderr.contains(expected), "{arguments}: {stderr}");
    }
}
