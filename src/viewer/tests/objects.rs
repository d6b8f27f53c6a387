//! The object list.

use egui::{Event, Key, vec2};
use glam::DVec3;

use super::headless_harness::HeadlessViewer;
use super::{BLUE, GREEN, RED, TWO_SPHERES_WORLD, compute_color_fraction};

fn open_with_panel(text: &str) -> HeadlessViewer {
    let mut viewer = HeadlessViewer::open("spheres.world", text);
    viewer.press_key(Key::Tab);
    viewer
}

fn detect_visible_spheres(viewer: &mut HeadlessViewer) -> [bool; 2] {
    viewer.wait_until_idle();
    [RED, GREEN].map(|color| compute_color_fraction(viewer.image(), color) > 0.0)
}

#[test]
fn objects_are_hidden_isolated_and_shown_again() {
    let mut viewer = open_with_panel(TWO_SPHERES_WORLD);
    viewer.click_at(viewer.find_text_rect("red").left_center() - vec2(19.0, 0.0));
    assert_eq!(detect_visible_spheres(&mut viewer), [false, true]);
    viewer.click_text("red");
    viewer.click_text("Isolate");
    assert_eq!(detect_visible_spheres(&mut viewer), [true, false]);
    viewer.press_key(Key::Delete);
    assert_eq!(detect_visible_spheres(&mut viewer), [false, false]);
    viewer.click_text("Show all");
    assert_eq!(detect_visible_spheres(&mut viewer), [true, true]);
}

#[test]
fn framing_fills_viewport_with_selected_object() {
    let mut viewer = open_with_panel(TWO_SPHERES_WORLD);
    viewer.click_text("green");
    viewer.click_text("Frame");
    viewer.wait_until_idle();
    assert_eq!(viewer.build_view_options().look_at, Some(DVec3::X * 2.0));
    assert!(compute_color_fraction(viewer.image(), GREEN) > 0.15);
    assert!(compute_color_fraction(viewer.image(), BLUE) > 0.3);
}

#[test]
fn hidden_object_stays_hidden_after_reload_changes_its_index() {
    let mut viewer = open_with_panel(TWO_SPHERES_WORLD);
    viewer.click_text("red");
    viewer.press_key(Key::Delete);
    viewer.write_file(
        "spheres.world",
        &format!("World.Name \"first\" World.Sphere <0 0 99> 1 {TWO_SPHERES_WORLD}"),
    );
    viewer.wait_until("the list has the new object", |viewer| viewer.has_text("first"));
    assert_eq!(detect_visible_spheres(&mut viewer), [false, true]);
}

#[test]
fn long_object_list_is_virtualized_and_searchable() {
    let small_spheres: String = (0..20_000)
        .map(|index| format!("World.Name \"small {index}\" World.Sphere <{index} 0 99> 0.1\n"))
        .collect();
    let mut viewer = open_with_panel(&format!("{TWO_SPHERES_WORLD}{small_spheres}"));
    assert!(viewer.has_text("small 3"));
    assert!(viewer.collect_texts().len() < 60);
    // The tree's height follows the window's, and must fit all matches.
    viewer.size = [640, 720];
    viewer.click_text("Search 20,002 objects");
    viewer.update(vec![Event::Text("SMALL 1999".into())]);
    viewer.update(Vec::new());
    assert_eq!(viewer.collect_texts().iter().filter(|text| text.starts_with("small")).count(), 11);
}

#[test]
fn unnamed_object_keeps_visibility_and_selection_after_source_edit() {
    let unnamed = TWO_SPHERES_WORLD.replace("World.Name \"red\"", "").replace("World.Name \"green\"", "");
    let inserted = format!("World.Sphere <0 0 99> 1\n{unnamed}");
    let edited = unnamed.replace("<2 0 0> 1", "<2 0 0> 1.5");
    for text in [format!("\n{unnamed}"), inserted, edited] {
        let mut viewer = open_with_panel(&unnamed);
        viewer.click_text("Sphere:5");
        viewer.press_key(Key::Delete);
        viewer.write_file("spheres.world", &text);
        viewer.wait_until("the file is reloaded", |viewer| viewer.has_text("Reloaded"));
        assert_eq!(detect_visible_spheres(&mut viewer), [true, false], "{text}");
        viewer.press_key(Key::I);
        assert_eq!(detect_visible_spheres(&mut viewer), [false, true], "{text}");
    }
}

#[test]
fn removed_ground_plane_is_not_counted_as_hidden() {
    let mut viewer = HeadlessViewer::open("model.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    viewer.size = [1000, 640];
    viewer.press_key(Key::Tab);
    for text in ["Background", "No ground", "Ground plane", "(rayscope's ground)"] {
        viewer.click_text(text);
        viewer.wait_until_idle();
    }
    viewer.press_key(Key::Delete);
    assert!(viewer.has_text("1 of 2 objects hidden"));
    ["Ground plane", "No ground"].into_iter().for_each(|text| viewer.click_text(text));
    viewer.wait_until_idle();
    assert!(!viewer.has_text("objects hidden"));
}
