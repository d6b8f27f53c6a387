//! Playing a maze with the keyboard and mouse.

use egui::{Event, Key, Modifiers};
use glam::Vec3;

use super::DEVICES;
use super::headless_harness::{HeadlessViewer, build_key_event};
use crate::render::{DeviceChoice, Subject, ViewOptions};
use crate::viewer::App;

const HALL_MAZE: &str = "\
rayscope maze 1
start heading=0
tile R door lock=red
tile r key=red
grid
########
#rS.R.E#
#...####
########
";

fn get_pose(viewer: &HeadlessViewer) -> Vec3 {
    viewer.build_view_options().pose.unwrap()
}

fn hold_key_and_wait(viewer: &mut HeadlessViewer, key: Key, update_count: u32) {
    viewer.hold_key(key, key, update_count);
    viewer.wait_until_idle();
}

#[test]
fn physical_w_key_moves_player_forward_on_any_layout() {
    let mut viewer = HeadlessViewer::open("hall.maze", HALL_MAZE);
    viewer.hold_key(Key::W, Key::Z, 15);
    assert!(get_pose(&viewer).x > 2.9);
    assert_eq!(get_pose(&viewer).y, 1.5);
}

#[test]
fn arrow_key_turns_and_strafes_with_alt() {
    let mut viewer = HeadlessViewer::open("hall.maze", HALL_MAZE);
    viewer.update(vec![
        Event::ModifiersChanged(Modifiers::ALT),
        build_key_event(Key::ArrowRight, Key::ArrowRight, Modifiers::ALT, true),
    ]);
    (0..15).for_each(|_| _ = viewer.update(Vec::new()));
    assert!(get_pose(&viewer).y > 1.9);
    assert_eq!(get_pose(&viewer).z, 0.0);
    viewer.update(vec![Event::ModifiersChanged(Modifiers::NONE)]);
    (0..15).for_each(|_| _ = viewer.update(Vec::new()));
    assert!(get_pose(&viewer).z > 20.0);
}

#[test]
fn click_captures_mouse_and_escape_releases_it() {
    let mut viewer = HeadlessViewer::open("hall.maze", HALL_MAZE);
    let measure_turn = |viewer: &mut HeadlessViewer| {
        let before = get_pose(viewer).z;
        viewer.update(vec![Event::MouseMoved(egui::vec2(100.0, 0.0))]);
        viewer.wait_until_idle();
        get_pose(viewer).z - before
    };
    viewer.click_at(viewer.canvas_center());
    assert!(measure_turn(&mut viewer) > 5.0);
    viewer.press_key(Key::Escape);
    assert_eq!(measure_turn(&mut viewer), 0.0);
}

#[test]
fn winning_locked_level_shows_results_and_loads_next_maze() {
    let mut viewer = HeadlessViewer::open("hall.maze", HALL_MAZE);
    hold_key_and_wait(&mut viewer, Key::W, 60);
    let messages: Vec<_> =
        viewer.collect_texts().into_iter().filter(|text| text.contains("red key")).collect();
    assert_eq!(messages, ["This door needs the red key"]);
    hold_key_and_wait(&mut viewer, Key::S, 90);
    assert!(viewer.has_text("You found the red key"));
    hold_key_and_wait(&mut viewer, Key::W, 180);
    viewer.wait_until("the results screen opens", |viewer| {
        viewer.has_text("33% longer than the shortest path")
    });
    assert!(viewer.collect_texts().contains(&"8"));
    assert!(viewer.collect_texts().contains(&"6"));
    viewer.click_text("Next maze");
    viewer.wait_until("a larger maze begins", |viewer| viewer.has_text("15×15 cells"));
}

#[test]
fn home_key_restarts_game() {
    for device in DEVICES {
        let mut viewer = HeadlessViewer::open_on(device, "hall.maze", HALL_MAZE);
        let initial_image = viewer.image().clone();
        hold_key_and_wait(&mut viewer, Key::S, 60);
        viewer.press_key(Key::Home);
        viewer.wait_until_idle();
        assert!(viewer.image() == &initial_image);
        hold_key_and_wait(&mut viewer, Key::W, 180);
        assert!(get_pose(&viewer).x < 4.0);
    }
}

#[test]
fn hint_reports_unreachable_exit() {
    let mut viewer = HeadlessViewer::open("blocked.maze", "S.#E");
    viewer.press_key(Key::G);
    viewer.wait_until("the search fails", |viewer| viewer.has_text("No exit can be reached from here"));
}

#[test]
fn n_key_generates_maze_with_last_options() {
    let mut viewer = HeadlessViewer::open("hall.maze", HALL_MAZE);
    viewer.press_key(Key::N);
    viewer.wait_until("a new maze begins", |viewer| viewer.has_text("21×21 cells"));
    viewer.press_shortcut(Modifiers::COMMAND, Key::N);
    viewer.click_text("21");
    viewer.update(vec![Event::Text("9".into())]);
    viewer.press_key(Key::Enter);
    viewer.wait_until("the chosen size is generated", |viewer| viewer.has_text("21×9 cells"));
    viewer.wait_until_idle();
    let initial_image = viewer.image().clone();
    viewer.press_key(Key::N);
    viewer.wait_until("another maze is generated", |viewer| viewer.image() != &initial_image);
    assert!(viewer.has_text("21×9 cells"));
}

#[test]
fn n_key_asks_before_discarding_game_in_progress() {
    let mut viewer = HeadlessViewer::open("hall.maze", HALL_MAZE);
    hold_key_and_wait(&mut viewer, Key::W, 10);
    let pose = get_pose(&viewer);
    viewer.press_key(Key::N);
    assert!(viewer.has_text("Discard the game in progress?"));
    viewer.press_key(Key::Escape);
    viewer.wait_until_idle();
    assert!(!viewer.has_text("Discard"));
    assert_eq!(get_pose(&viewer), pose);
    viewer.press_key(Key::N);
    viewer.press_key(Key::Enter);
    viewer.wait_until("a new maze begins", |viewer| viewer.has_text("21×21 cells"));
}

#[test]
fn r_key_toggles_ray_tracing_and_preserves_pose_and_controls() {
    for device in DEVICES {
        let mut viewer = HeadlessViewer::open_on(device, "hall.maze", HALL_MAZE);
        let is_traced = |viewer: &HeadlessViewer| {
            matches!(viewer.app.viewport_image().displayed.as_ref().unwrap().subject, Subject::Traced { .. })
        };
        let start_pose = get_pose(&viewer);
        viewer.press_key(Key::R);
        viewer.wait_until_idle();
        assert!(is_traced(&viewer));
        assert!(viewer.build_view_options().trace);
        assert_eq!(get_pose(&viewer), start_pose);
        hold_key_and_wait(&mut viewer, Key::W, 10);
        assert!(is_traced(&viewer));
        assert!(get_pose(&viewer).x > start_pose.x);

        [Key::R, Key::F].into_iter().for_each(|key| viewer.press_key(key));
        viewer.wait_until_idle();
        assert!(!is_traced(&viewer));
        hold_key_and_wait(&mut viewer, Key::E, 60);
        assert!(is_traced(&viewer), "a view above the walls requires ray tracing");
    }
}

/// Opens `name` in a new app, whose state directory is in the test's directory.
fn restart_app(viewer: &mut HeadlessViewer, name: &str) {
    let directory = viewer.directory.path();
    viewer.context = egui::Context::default();
    let app =
        App::new(&viewer.context, directory.join(name), ViewOptions::default(), DeviceChoice::Cpu.into());
    viewer.app = app.with_state_directory(Some(directory.join("state")));
    viewer.wait_until_idle();
}

#[test]
fn mouse_sensitivity_scales_turning_and_is_kept_between_runs() {
    let mut viewer = HeadlessViewer::open("hall.maze", HALL_MAZE);
    let measure_turn = |viewer: &mut HeadlessViewer| {
        viewer.click_at(viewer.canvas_center());
        viewer.update(vec![Event::MouseMoved(egui::vec2(100.0, 0.0))]);
        viewer.wait_until_idle();
        get_pose(viewer).z
    };
    restart_app(&mut viewer, "hall.maze");
    let default_turn = measure_turn(&mut viewer);
    (0..3).for_each(|_| viewer.press_key(Key::CloseBracket));
    assert!(viewer.has_text("200%"));
    // The old app finishes its write when it is dropped, which is after the new one has read the file.
    (0..2).for_each(|_| restart_app(&mut viewer, "hall.maze"));
    assert!(default_turn > 1.0);
    assert_eq!(measure_turn(&mut viewer), 2.0 * default_turn);
}

#[test]
fn best_time_is_kept_between_runs_and_excludes_flight() {
    let mut viewer = HeadlessViewer::open("short.maze", "######\n#S.E.#\n######\n");
    let finish_maze = |viewer: &mut HeadlessViewer, expected_text: &str| {
        viewer.hold_key(Key::W, Key::W, 60);
        viewer.wait_until(expected_text, |viewer| viewer.has_text(expected_text));
    };
    restart_app(&mut viewer, "short.maze");
    [Key::F, Key::F].into_iter().for_each(|key| viewer.press_key(key));
    finish_maze(&mut viewer, "Completed with flying");
    restart_app(&mut viewer, "short.maze");
    finish_maze(&mut viewer, "First finish");
    viewer.write_file("renamed.maze", "Another title\n\n######\n#S.E.#\n######\n");
    restart_app(&mut viewer, "renamed.maze");
    finish_maze(&mut viewer, "best time");
    assert!(!viewer.has_text("First finish"));
}
