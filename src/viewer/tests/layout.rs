//! Fonts, labels, and the parts of the window that must not cover or resize each other.

use std::path::Path;

use egui::{FontId, Key};

use super::TWO_SPHERES_WORLD;
use super::headless_harness::HeadlessViewer;

/// Returns the code of every Rust file under `directory`, without comments and test directories.
fn read_source_code(directory: &Path) -> String {
    let read_entry = |path: std::path::PathBuf| match path.extension() {
        _ if path.ends_with("tests") => String::new(),
        None => read_source_code(&path),
        Some(_) => {
            let text = std::fs::read_to_string(path).unwrap();
            text.lines().filter(|line| !line.trim_start().starts_with("//")).collect()
        }
    };
    directory.read_dir().unwrap().map(|entry| read_entry(entry.unwrap().path())).collect()
}

#[test]
fn font_has_every_character_of_ui_strings() {
    let viewer = HeadlessViewer::open("spheres.world", TWO_SPHERES_WORLD);
    let source_directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let code =
        ["viewer", "cost", "maze", "render"].map(|name| read_source_code(&source_directory.join(name)));
    // egui's color picker labels a button with the clipboard emoji.
    let characters: std::collections::BTreeSet<char> = code.concat().chars().chain(['📋']).collect();
    assert!(characters.contains(&'✔'));
    for character in characters {
        assert!(
            viewer.context.fonts_mut(|fonts| fonts.has_glyph(&FontId::default(), character)),
            "{character:?}"
        );
    }
}

#[test]
fn menu_bar_labels_are_unique() {
    let mut viewer = HeadlessViewer::open("hall.maze", "S.E");
    viewer.resize([1000, 200]);
    for label in ["File", "Edit", "Editor", "Maze", "Map", "Cost", "Help", "Controls"] {
        assert_eq!(viewer.collect_texts().iter().filter(|&&text| text == label).count(), 1, "{label}");
    }
}

#[test]
fn help_leaves_room_for_scroll_bar() {
    let mut viewer = HeadlessViewer::open("spheres.world", TWO_SPHERES_WORLD);
    viewer.size = [1000, 560];
    viewer.press_key(Key::F1);
    (0..5).for_each(|_| _ = viewer.update(Vec::new()));
    let spacing = viewer.context.global_style().spacing.clone();
    let right_edge = viewer.find_text_rect("Close").right() + spacing.button_padding.x;
    for shortcut in ["Home", "F5", "F12"] {
        assert!(
            viewer.find_text_rect(shortcut).right() <= right_edge - spacing.scroll.bar_width,
            "{shortcut}"
        );
    }
}

#[test]
fn switching_tabs_neither_resizes_canvas_nor_restarts_render() {
    let distant_world = TWO_SPHERES_WORLD.replace("<0 -10 0>", "<-123456789 -123456789 -123456789>");
    let panels =
        [(Key::Tab, &["Objects", "Camera", "Background"][..]), (Key::B, &["Lights", "Advice", "Materials"])];
    for (key, tabs) in panels {
        let mut viewer = HeadlessViewer::open("spheres.world", &distant_world);
        viewer.size = [900, 200];
        viewer.press_key(key);
        viewer.wait_until_idle();
        let (canvas_rect, image_version) = (viewer.app.canvas_rect(), viewer.app.viewport_image().version);
        for tab in tabs {
            viewer.click_text(tab);
            viewer.wait_until_idle();
            assert_eq!(viewer.app.canvas_rect(), canvas_rect, "{tab}");
            assert_eq!(viewer.app.viewport_image().version, image_version, "{tab}");
        }
    }
}

#[test]
fn legend_is_outside_canvas_and_does_not_resize_it() {
    let mut viewer = HeadlessViewer::open("spheres.world", TWO_SPHERES_WORLD);
    let canvas_rect = viewer.app.canvas_rect();
    viewer.press_key(Key::H);
    viewer.wait_until("the legend shows", |viewer| viewer.has_text("cost per pixel"));
    assert_eq!(viewer.app.canvas_rect(), canvas_rect);
    let gizmo_labels = ["X", "Y", "Z"];
    for text in viewer.collect_texts().into_iter().filter(|text| !gizmo_labels.contains(text)) {
        assert!(!viewer.find_text_rect(text).intersects(canvas_rect), "{text}");
    }
}
