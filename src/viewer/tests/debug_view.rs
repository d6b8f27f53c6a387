//! The controls of the debug views.

use egui::{Key, Modifiers};

use super::headless_harness::HeadlessViewer;
use super::{TWO_SPHERES_WORLD, build_view_options};
use crate::frame::DebugView;

fn open_small_viewer() -> HeadlessViewer {
    let mut viewer = HeadlessViewer::start("spheres.world", TWO_SPHERES_WORLD, build_view_options(1));
    viewer.resize([480, 84]);
    viewer
}

#[test]
fn key_cycles_views_and_copied_view_reproduces_image() {
    let mut viewer = open_small_viewer();
    let shaded = viewer.image().clone();
    viewer.press_key(Key::F4);
    viewer.wait_until("the normals show", |viewer| *viewer.image() != shaded);
    viewer.wait_until_idle();
    assert!(viewer.has_text("Debug view: Normal"));
    #[cfg(unix)]
    assert!(viewer.render_copied_view() == *viewer.image(), "{}", viewer.clipboard);
    viewer.press_shortcut(Modifiers::SHIFT, Key::F4);
    viewer.wait_until("the shaded image shows", |viewer| *viewer.image() == shaded);
    assert!(!viewer.has_text("Debug view:"));
}

#[test]
fn heatmap_suspends_view_and_level_applies_only_to_bvh() {
    let mut viewer = open_small_viewer();
    viewer.press_shortcut(Modifiers::SHIFT, Key::F4);
    viewer.app.state.view.options.debug.bvh_level = Some(2);
    let selected = viewer.build_view_options().debug;
    assert_eq!((selected.view, selected.bvh_level), (Some(DebugView::Bvh), Some(2)));
    viewer.press_key(Key::H);
    assert_eq!(viewer.build_view_options().debug, Default::default());
    viewer.press_key(Key::H);
    assert_eq!(viewer.build_view_options().debug, selected);
    viewer.press_shortcut(Modifiers::SHIFT, Key::F4);
    assert_eq!(viewer.build_view_options().debug.bvh_level, None);
}
