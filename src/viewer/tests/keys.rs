//! Keys, menus and the help.

use egui::{Event, Key, Modifiers};

use super::TWO_SPHERES_WORLD;
use super::headless_harness::{HeadlessViewer, build_key_event};

fn open_in_fly_mode() -> HeadlessViewer {
    let mut viewer = HeadlessViewer::open("spheres.world", TWO_SPHERES_WORLD);
    viewer.press_key(Key::F);
    viewer
}

#[test]
fn physical_w_key_moves_forward_on_any_layout() {
    let mut viewer = open_in_fly_mode();
    viewer.hold_key(Key::W, Key::Z, 30);
    let eye = viewer.build_view_options().eye.unwrap();
    assert!(eye.y > -9.0, "{eye}");
    assert_eq!(eye.x, 0.0, "{eye}");
    assert_eq!(eye.z, 0.0, "{eye}");
    viewer.hold_key(Key::Z, Key::W, 30);
    assert_eq!(viewer.build_view_options().eye, Some(eye));
}

#[test]
fn shortcut_uses_logical_key_unless_on_physical_movement_key() {
    let mut viewer = HeadlessViewer::open("spheres.world", TWO_SPHERES_WORLD);
    viewer.hold_key(Key::J, Key::H, 1);
    assert!(viewer.build_view_options().heatmap.is_some());
    viewer.hold_key(Key::S, Key::O, 10);
    assert!(viewer.build_view_options().ortho.is_none());
    assert!(viewer.build_view_options().eye.unwrap().y < -10.0);
    viewer.hold_key(Key::O, Key::R, 1);
    assert!(viewer.build_view_options().ortho.is_some());
}

#[test]
fn key_press_and_release_within_one_update_moves_camera() {
    let mut viewer = open_in_fly_mode();
    viewer.press_key(Key::D);
    viewer.wait_until_idle();
    assert!(viewer.build_view_options().eye.unwrap().x > 0.1);
}

#[test]
fn focus_loss_releases_held_keys() {
    let mut viewer = open_in_fly_mode();
    viewer.update(vec![build_key_event(Key::W, Key::W, Modifiers::NONE, true)]);
    viewer.update(vec![Event::WindowFocused(false)]);
    viewer.wait_until_idle();
    assert!(viewer.build_view_options().eye.unwrap().y < -9.0);
}

#[test]
fn focused_text_field_suppresses_shortcuts() {
    let mut viewer = HeadlessViewer::open("spheres.world", TWO_SPHERES_WORLD);
    viewer.press_key(Key::Tab);
    viewer.wait_until_idle();
    viewer.click_text("Search 2 objects");
    let before = viewer.build_view_options();
    [Key::H, Key::W].into_iter().for_each(|key| viewer.press_key(key));
    assert_eq!(viewer.build_view_options(), before);
    viewer.press_key(Key::Escape);
    viewer.press_key(Key::H);
    assert!(viewer.build_view_options().heatmap.is_some());
}

#[test]
fn menu_item_matches_shortcut_and_help_shows_toggle_state() {
    let mut viewer = HeadlessViewer::open("spheres.world", TWO_SPHERES_WORLD);
    viewer.size = [900, 800];
    viewer.click_text("View");
    viewer.click_text("Orthographic");
    assert!(viewer.build_view_options().ortho.is_some());
    viewer.press_key(Key::F1);
    viewer.update(Vec::new());
    assert!(
        viewer.collect_texts().windows(3).any(|row| row == ["O", "Orthographic", "on"]),
        "{:?}",
        viewer.collect_texts()
    );
    viewer.press_key(Key::Escape);
    assert!(!viewer.has_text("Orthographic"));
}
