//! Opening, reloading and saving.

use std::fs;

use egui::{Key, Modifiers, PointerButton, vec2};
use glam::DVec3;

use super::headless_harness::HeadlessViewer;
use super::{BLUE, GREEN, RED, TWO_SPHERES_WORLD, build_view_options, compute_color_fraction};

fn open_and_orbit(name: &str, text: &str) -> HeadlessViewer {
    let mut viewer = HeadlessViewer::open(name, text);
    viewer.drag(PointerButton::Primary, Modifiers::NONE, vec2(40.0, 20.0));
    viewer.wait_until_idle();
    viewer
}

fn wait_for_corner_color(viewer: &mut HeadlessViewer, color: [u8; 3]) {
    let get_corner_pixel = |viewer: &HeadlessViewer| {
        Some(viewer.app.viewport_image().image()?.to_host().unwrap()[(0, 0)].to_owned())
    };
    viewer.wait_until("the new scene shows", |viewer| {
        get_corner_pixel(viewer).is_some_and(|pixel| pixel.0[..3] == color)
    });
}
use crate::render::DeviceChoice;
use crate::viewer::App;

#[test]
fn failed_reload_keeps_scene_and_camera_and_reports_error_location() {
    let mut viewer = open_and_orbit("spheres.world", TWO_SPHERES_WORLD);
    let (view, image) = (viewer.build_view_options(), viewer.image().clone());
    viewer.write_file("spheres.world", &format!("{TWO_SPHERES_WORLD}World.Spere <0 0 0> 1"));
    viewer.wait_until("the error shows", |viewer| viewer.has_text("spheres.world:6:"));
    viewer.wait_until_idle();
    assert_eq!((viewer.build_view_options(), viewer.image()), (view.clone(), &image));
    viewer.write_file("spheres.world", TWO_SPHERES_WORLD);
    viewer.wait_until("the error is cleared", |viewer| viewer.app.active_diagnostic().is_none());
    assert_eq!(viewer.build_view_options(), view);
}

#[test]
fn each_atomic_save_reloads_and_edited_observer_updates_view() {
    let mut viewer = open_and_orbit("spheres.world", TWO_SPHERES_WORLD);
    let eye = viewer.build_view_options().eye;
    for (background, color) in [("(1 0 0)", RED), ("(0 1 0)", GREEN), ("(0 0 1)", BLUE)] {
        viewer.write_file("spheres.world", &TWO_SPHERES_WORLD.replace("(0 0 1)", background));
        wait_for_corner_color(&mut viewer, color);
        assert_eq!(viewer.build_view_options().eye, eye);
    }
    viewer.write_file("spheres.world", &TWO_SPHERES_WORLD.replace("<0 -10 0>", "<0 -20 5>"));
    viewer.wait_until("the view follows", |viewer| {
        viewer.build_view_options().eye == Some(DVec3::new(0.0, -20.0, 5.0))
    });
}

#[test]
fn reloading_larger_model_preserves_camera() {
    let mut viewer = HeadlessViewer::open("model.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    let view = viewer.build_view_options();
    viewer.write_file("model.obj", "v 0 0 0\nv 3 0 0\nv 0 3 0\nf 1 2 3\n");
    viewer.wait_until("the file is reloaded", |viewer| viewer.has_text("Reloaded model.obj"));
    assert_eq!(viewer.build_view_options(), view);
}

#[test]
fn included_file_is_watched_before_it_exists() {
    let mut viewer = HeadlessViewer::open(
        "spheres.world",
        &format!("{TWO_SPHERES_WORLD}World.Include \"parts/sky.world\""),
    );
    assert!(viewer.app.build_view_options().is_none());
    assert!(viewer.has_text("parts/sky.world"));
    fs::create_dir(viewer.directory.path().join("parts")).unwrap();
    for (background, color) in [("(1 0 0)", RED), ("(0 1 0)", GREEN)] {
        fs::write(viewer.directory.path().join("parts/sky.world"), format!("World.Background {background}"))
            .unwrap();
        wait_for_corner_color(&mut viewer, color);
    }
}

#[test]
#[cfg(unix)] // Windows cannot rename a directory above a watched one.
fn replacing_any_ancestor_directory_keeps_live_reload() {
    for (replaced, file) in [("project/scenes", "a.world"), ("project", "scenes/a.world")] {
        let mut viewer = HeadlessViewer::open("spheres.world", TWO_SPHERES_WORLD);
        let root = viewer.directory.path().to_owned();
        let write_scene = |directory: &str, background: &str| {
            let path = root.join(directory).join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(&path, TWO_SPHERES_WORLD.replace("(0 0 1)", background)).unwrap();
            path
        };
        viewer.drop_file(write_scene(replaced, "(1 0 0)"));
        wait_for_corner_color(&mut viewer, RED);
        for (old_name, has_delay) in [("first", false), ("second", true)] {
            write_scene("new", "(0 1 0)");
            fs::rename(root.join(replaced), root.join(old_name)).unwrap();
            if has_delay {
                viewer.wait_until("the file is missing", |viewer| viewer.has_text("has errors"));
            }
            fs::rename(root.join("new"), root.join(replaced)).unwrap();
            wait_for_corner_color(&mut viewer, GREEN);
            write_scene(replaced, "(0 0 1)");
            wait_for_corner_color(&mut viewer, BLUE);
        }
    }
}

#[test]
fn dropped_file_opens_and_invalid_file_keeps_scene() {
    let mut viewer = open_and_orbit("spheres.world", TWO_SPHERES_WORLD);
    viewer.drop_file(viewer.write_file("notes.doc", "hello"));
    viewer.wait_until("the error shows", |viewer| viewer.has_text("notes.doc cannot be opened"));
    assert!(compute_color_fraction(viewer.image(), RED) > 0.0);
    viewer.drop_file(viewer.write_file("other.world", &TWO_SPHERES_WORLD.replace("(0 0 1)", "(0 1 0)")));
    wait_for_corner_color(&mut viewer, GREEN);
    assert_eq!(
        (viewer.build_view_options().eye, viewer.app.active_diagnostic()),
        (Some(DVec3::new(0.0, -10.0, 0.0)), None)
    );
}

#[test]
fn demo_opens_from_menu() {
    let mut viewer = HeadlessViewer::open("spheres.world", TWO_SPHERES_WORLD);
    viewer.size[1] = 800;
    viewer.click_text("Demos");
    viewer.click_text("maze");
    viewer.wait_until("the maze opens", |viewer| viewer.build_view_options().pose.is_some());
}

#[test]
fn saved_png_restores_scene_and_view() {
    let mut viewer = open_and_orbit("spheres.world", TWO_SPHERES_WORLD);
    let (view, saved_path) = (viewer.build_view_options(), viewer.directory.path().join("saved.png"));
    viewer.press_shortcut(Modifiers::COMMAND, Key::S);
    viewer.submit_path(&saved_path.with_extension(""));
    assert_eq!(&image::open(&saved_path).unwrap().into_rgba8(), viewer.image());
    let embedded_source = crate::formats::open(&saved_path).unwrap().source.unwrap();
    assert_eq!(&*embedded_source.scene.content, TWO_SPHERES_WORLD);
    let mut second_viewer = HeadlessViewer::start("empty.world", "", build_view_options(1));
    second_viewer.wait_until_idle();
    second_viewer.drop_file(saved_path);
    second_viewer
        .wait_until("the view is restored", |second_viewer| second_viewer.build_view_options() == view);
}

#[test]
fn overwriting_file_requires_confirmation() {
    let mut viewer = HeadlessViewer::open("spheres.world", TWO_SPHERES_WORLD);
    let existing_path = viewer.write_file("existing.png", "original");
    viewer.press_shortcut(Modifiers::COMMAND, Key::S);
    viewer.submit_path(&existing_path);
    assert!(viewer.has_text("That file exists"));
    assert_eq!(fs::read(&existing_path).unwrap(), b"original");
    viewer.click_text("Replace");
    viewer.wait_until_idle();
    assert!(image::open(&existing_path).is_ok());
}

#[test]
fn failed_save_reports_error() {
    let mut viewer = HeadlessViewer::open("spheres.world", TWO_SPHERES_WORLD);
    viewer.press_shortcut(Modifiers::COMMAND, Key::S);
    viewer.submit_path(&viewer.directory.path().join("missing directory/saved.png"));
    assert!(viewer.app.active_diagnostic().is_some_and(|details| details.contains("cannot write")));
}

#[test]
fn saving_image_keeps_unresolved_file_error() {
    let mut viewer = HeadlessViewer::open("spheres.world", TWO_SPHERES_WORLD);
    viewer.write_file("spheres.world", &format!("{TWO_SPHERES_WORLD}World.Spere <0 0 0> 1"));
    viewer.wait_until("the error shows", |viewer| viewer.has_text("spheres.world:6:"));
    let saved_path = viewer.directory.path().join("saved.png");
    viewer.press_shortcut(Modifiers::COMMAND, Key::S);
    viewer.submit_path(&saved_path);
    assert!(saved_path.exists());
    assert!(viewer.has_text("spheres.world:6:"));
}

#[test]
fn recent_file_opens_in_next_run() {
    let mut viewer = HeadlessViewer::open("first.world", TWO_SPHERES_WORLD);
    for name in ["first.world", "deleted.world", "last.world"] {
        let file = viewer.write_file(name, TWO_SPHERES_WORLD);
        viewer.context = egui::Context::default();
        let app = App::new(&viewer.context, file, super::build_view_options(1), DeviceChoice::Cpu.into());
        viewer.app = app.with_state_directory(Some(viewer.directory.path().join("state")));
        viewer.app.state.view.render_scale = Some(0.125);
        viewer.wait_until_idle();
        _ = std::fs::remove_file(viewer.directory.path().join("deleted.world"));
    }
    ["File", "Open recent"].into_iter().for_each(|text| viewer.click_text(text));
    let labels = Vec::from_iter(
        viewer.collect_texts().into_iter().filter(|text| text.contains(".world   (")).map(String::from),
    );
    assert_eq!(
        Vec::from_iter(labels.iter().flat_map(|label| label.split(' ').next())),
        ["last.world", "first.world"]
    );
    viewer.click_text(&labels[1]);
    viewer.wait_until("the file opens", |viewer| viewer.app.format_title() == "first - rayscope");
}
