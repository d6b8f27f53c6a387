//! End-to-end tests of the binary in an X11 window.

use std::process::Command;
use std::time::Duration;

use image::RgbaImage;
use rayscope::formats::{self, Document};
use rayscope::frame::ImageDifference;

use crate::common;
use crate::fixtures::{BLUE, GREEN, RED, TWO_SPHERES_WORLD, compute_color_fraction, write_atomically};
use crate::polling::wait_until;
use crate::xvfb_harness::XvfbWindow;

const CORRIDOR_MAZE: &str = "#########\n#S     E#\n#########\n";

/// Waits until the window matches the output of `rayscope render` with `view_arguments`.
#[track_caller]
fn wait_for_matching_render(window: &XvfbWindow, view_arguments: &str) -> RgbaImage {
    let arguments: Vec<&str> =
        ["render", "-o", "expected.png"].into_iter().chain(view_arguments.split_whitespace()).collect();
    let output = common::run_rayscope(window.directory.path(), &arguments);
    assert!(output.status.success(), "{output:?}");
    let expected = image::open(window.directory.path().join("expected.png")).unwrap().into_rgba8();
    window.wait_until(&format!("the window shows {view_arguments}"), |actual| {
        ImageDifference::from_images(&erase_gizmo(actual), &erase_gizmo(&expected)).is_within_tolerance()
    })
}

/// Clears the top right corner, where the window draws the axis gizmo over the image.
fn erase_gizmo(image: &RgbaImage) -> RgbaImage {
    let mut image = image.clone();
    let left = i64::from(image.width()) - 100;
    image::imageops::replace(&mut image, &RgbaImage::new(100, 100), left, 0);
    image
}

fn open_spheres_window(options: &[&str]) -> (XvfbWindow, RgbaImage) {
    let window = XvfbWindow::open("spheres.world", TWO_SPHERES_WORLD, options);
    let image = wait_for_matching_render(&window, "spheres.world --size 480x300 --samples 1");
    (window, image)
}

fn copy_view_arguments(window: &XvfbWindow) -> String {
    let previous_line_count = window.read_output("stdout").lines().count();
    window.run_xdotool("key ctrl+c");
    wait_until("the view is printed", || {
        window.read_output("stdout").lines().nth(previous_line_count).map(str::to_owned)
    })
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn key_moves_player_and_close_exits_with_0() {
    let mut window = XvfbWindow::open("corridor.maze", CORRIDOR_MAZE, &["--pose", "1.5,1.5,0"]);
    // A wall and the floor. The center would also differ while it shows the loading caption.
    let before = window.wait_until("the maze shows", |image| image[(20, 150)] != image[(240, 280)]);
    window.run_xdotool("keydown w");
    window.wait_until("the view moves", |image| {
        ImageDifference::from_images(image, &before).outlier_fraction > 0.3
    });
    wait_until("the player has left the first cell", || {
        (!copy_view_arguments(&window).contains("--pose=1.")).then_some(())
    });
    window.run_xdotool("keyup w");
    window.request_close();
    assert_eq!(window.wait_for_exit(), Some(0));
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn drag_orbits_and_copied_options_reproduce_frame() {
    let (window, before) = open_spheres_window(&[]);
    window.run_xdotool(
        "mousemove --window WINDOW 200 200 mousedown 1 mousemove --window WINDOW 320 230 mouseup 1",
    );
    window.wait_until("the red sphere is closer", |image| {
        compute_color_fraction(image, RED) > 1.1 * compute_color_fraction(&before, RED)
    });
    let view_arguments = copy_view_arguments(&window);
    assert!(!view_arguments.contains("--eye=0,-10,0"), "{view_arguments}");
    wait_for_matching_render(&window, &view_arguments);
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn h_key_toggles_heatmap() {
    let (window, before) = open_spheres_window(&[]);
    window.run_xdotool("key h");
    window.wait_until("the heatmap shows", |image| {
        compute_color_fraction(image, GREEN) == 0.0 && compute_color_fraction(image, BLUE) < 0.5
    });
    window.run_xdotool("key h");
    window.wait_until("the image is restored", |image| {
        ImageDifference::from_images(image, &before).is_within_tolerance()
    });
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn invalid_save_is_reported_and_next_valid_save_is_displayed() {
    let (window, _) = open_spheres_window(&["--device", "cpu"]);
    write_atomically(
        window.directory.path(),
        "spheres.world",
        &format!("{TWO_SPHERES_WORLD}World.Spere <0 0 0> 1"),
    );
    wait_until("the error is printed", || {
        window.read_output("stderr").contains("spheres.world:6").then_some(())
    });
    window.wait_until("the error shows over the scene", |image| {
        image[(240, 20)].0[..3] != BLUE && compute_color_fraction(image, RED) > 0.0
    });
    write_atomically(
        window.directory.path(),
        "spheres.world",
        &TWO_SPHERES_WORLD.replace("(1 0 0)", "(0 1 0)"),
    );
    window.wait_until("both spheres are green", |image| {
        image[(240, 20)].0[..3] == BLUE && compute_color_fraction(image, RED) == 0.0
    });
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn view_survives_device_loss_and_minimal_window_size() {
    let (mut window, _) = open_spheres_window(&[]);
    window.run_xdotool("mousemove --window WINDOW 200 200 click 4 key F9");
    wait_until("the device is lost", || {
        window.read_output("stderr").contains("reopening the device").then_some(())
    });
    for size in ["1 1", "800 1", "1 500", "400 294"] {
        window.run_xdotool(&format!("windowsize --sync WINDOW {size}"));
    }
    let view_arguments = wait_until("the image has the new size", || {
        Some(copy_view_arguments(&window)).filter(|view_arguments| view_arguments.contains("400x240"))
    });
    assert!(!view_arguments.contains("--eye=0,-10,0"), "{view_arguments}");
    wait_for_matching_render(&window, &view_arguments);
    window.run_xdotool("key ctrl+q");
    assert_eq!(window.wait_for_exit(), Some(0));
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn typed_path_opens_and_screenshots_never_overwrite() {
    let (window, _) = open_spheres_window(&[]);
    write_atomically(
        window.directory.path(),
        "other.world",
        &TWO_SPHERES_WORLD.replace("(0 1 0)", "(1 0 0)"),
    );
    window.run_xdotool("key ctrl+o");
    window.wait_until("the path prompt opens", |image| compute_color_fraction(image, BLUE) == 0.0);
    window.run_xdotool("type other.world");
    window.run_xdotool("key Return");
    let actual = wait_for_matching_render(&window, "other.world --size 480x300 --samples 1");
    for name in ["other-screenshot.png", "other-screenshot-2.png"] {
        window.run_xdotool("key F12");
        let saved =
            wait_until("the screenshot is saved", || image::open(window.directory.path().join(name)).ok());
        common::assert_images_match(name, &erase_gizmo(&saved.into_rgba8()), &erase_gizmo(&actual));
    }
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn captured_mouse_motion_is_applied_once() {
    let (window, _) = open_spheres_window(&[]);
    window.run_xdotool("mousemove --window WINDOW 200 200 key f");
    // The mouse is captured at the end of the update that handles F, which may also handle the first copy.
    copy_view_arguments(&window);
    let before = copy_view_arguments(&window);
    window.run_xdotool("mousemove_relative 40 0");
    // Compare the arguments, not the image, which the toast of a copied view also changes.
    wait_until("the view turns", || (copy_view_arguments(&window) != before).then_some(()));
    // A rotation of 0.1 radians to the right, with `look_at` 10 units from the eye.
    let view_arguments = copy_view_arguments(&window);
    assert!(view_arguments.contains("--look-at=0.998"), "{view_arguments}");
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn window_destroyed_during_motion_exits_with_0() {
    let (mut window, before) = open_spheres_window(&[]);
    window.run_xdotool("keydown Left");
    window.wait_until("the view turns", |image| *image != before);
    window.run_xdotool("windowclose WINDOW");
    assert_eq!(window.wait_for_exit(), Some(0), "{}", window.read_output("stderr"));
}

#[track_caller]
fn wait_until_idle(window: &XvfbWindow) {
    wait_until("no thread wakes for a second", || {
        let before = window.read_cpu_time();
        std::thread::sleep(Duration::from_secs(1));
        (window.read_cpu_time() == before && !before.is_zero()).then_some(())
    });
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn idle_window_uses_no_cpu_with_panels_open() {
    let (window, _) = open_spheres_window(&[]);
    wait_until_idle(&window);
    window.run_xdotool("key h");
    // Before the probe opens, because it shows a swatch of the blue background.
    window.wait_until("the heatmap shows", |image| compute_color_fraction(image, BLUE) == 0.0);
    window.run_xdotool("key b key p key F1");
    wait_until_idle(&window);
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn hidden_window_pauses_rendering_and_resumes_when_visible() {
    let animated_world = format!("{TWO_SPHERES_WORLD} World.Sky <0 -1 1> 8 World.Day 20");
    let window = XvfbWindow::open("day.world", &animated_world, &["--samples", "65536"]);
    window.wait_until("the scene shows", |image| image[(240, 10)] != image[(160, 150)]);
    let occluder = window.map_occluding_window();
    wait_until_idle(&window);
    window.run_xdotool(&format!("windowunmap --sync {occluder} key space"));
    let wait_for_animation = || {
        let before = window.wait_until("the scene shows", |image| image[(240, 10)] != image[(160, 150)]);
        window.wait_until("the animation advances", |image| {
            ImageDifference::from_images(image, &before).outlier_fraction > 0.1
        });
    };
    wait_for_animation();
    window.set_minimized(true);
    wait_until_idle(&window);
    window.set_minimized(false);
    wait_for_animation();
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn exposed_window_presents_unchanged_frame_again() {
    let (window, before) = open_spheres_window(&[]);
    let occluder = window.map_occluding_window();
    for position in ["100 100", "200 150", "900 800"] {
        window.run_xdotool(&format!("windowmove --sync {occluder} {position}"));
        wait_until_idle(&window);
    }
    assert!(window.capture_canvas() == Some(before));
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn xdnd_dropped_file_opens() {
    let (window, _) = open_spheres_window(&[]);
    window.drop_file(&write_atomically(
        window.directory.path(),
        "two reds.world",
        &TWO_SPHERES_WORLD.replace("(0 1 0)", "(1 0 0)"),
    ));
    window.wait_until("both spheres are red", |image| {
        compute_color_fraction(image, GREEN) == 0.0 && compute_color_fraction(image, RED) > 0.05
    });
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn ctrl_q_quits_while_menu_has_focus() {
    let (mut window, before) = open_spheres_window(&[]);
    window.run_xdotool("mousemove --window WINDOW 25 15 click 1");
    window.wait_until("the menu opens", |image| image[(60, 20)] != before[(60, 20)]);
    window.run_xdotool("key ctrl+q");
    assert_eq!(window.wait_for_exit(), Some(0));
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn level_is_edited_saved_reopened_and_won() {
    let window = XvfbWindow::open(
        "blocked.maze",
        "rayscope maze 1\nstart heading=0\ngrid\n#####\n#S#E#\n#####\n",
        &[],
    );
    let file = window.directory.path().join("blocked.maze");
    let build_color_predicate =
        |color: [u8; 3]| move |image: &RgbaImage| image.pixels().any(|pixel| pixel.0[..3] == color);
    // The player's path on the results screen, and the exit icon on the editor's grid.
    let (has_results_screen, has_exit_icon) =
        (build_color_predicate([255, 160, 70]), build_color_predicate([90, 255, 170]));
    let wait_for_title =
        |title: &str| wait_until(title, || window.query_title().starts_with(title).then_some(()));
    wait_for_title("blocked");
    window.run_xdotool("key F2");
    window.wait_until("the grid shows", has_exit_icon);
    window.run_xdotool("mousemove --window WINDOW 120 150 click 3");
    wait_for_title("*blocked");
    window.run_xdotool("key ctrl+s");
    wait_for_title("blocked");
    let Document::Maze(maze) = formats::open(&file).unwrap().document else {
        panic!("{file:?} is not a maze")
    };
    assert_eq!(maze.find_shortest_path_length(), Some(2));

    window.run_xdotool("key F2 key n");
    wait_for_title("Maze");
    window.run_xdotool("key ctrl+o sleep 1 type blocked.maze");
    window.run_xdotool("key Return");
    wait_for_title("blocked");
    window.run_xdotool("keydown w");
    window.wait_until("the results screen shows", has_results_screen);
}

#[test]
fn missing_display_prints_render_command() {
    let directory = tempfile::tempdir().unwrap();
    write_atomically(directory.path(), "two spheres.world", TWO_SPHERES_WORLD);
    let mut command = Command::new(env!("CARGO_BIN_EXE_rayscope"));
    command.args(["two spheres.world", "--fov", "30"]).current_dir(&directory);
    let output = command
        .env_remove("DISPLAY")
        .env_remove("WAYLAND_DISPLAY")
        .env_remove("WAYLAND_SOCKET")
        .output()
        .unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(1));
    assert!(message.contains("no display"), "{message}");
    assert!(message.contains("rayscope render 'two spheres.world' --fov=30 -o image.png"), "{message}");
}

#[test]
fn missing_file_is_reported_without_opening_window() {
    let output = common::run_rayscope(tempfile::tempdir().unwrap().path(), &["missing.world"]);
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot read missing.world"), "{output:?}");
}
