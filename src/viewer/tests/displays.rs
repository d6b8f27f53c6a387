//! HiDPI displays and degenerate window sizes.

use egui::{Event, Key, RawInput, Rect, Sense, pos2, vec2};

use super::headless_harness::HeadlessViewer;
use super::{RED, TWO_SPHERES_WORLD, compute_color_fraction};
use crate::viewer::displayed_frame::Canvas;

#[test]
fn hidpi_display_renders_at_native_resolution_with_constant_text_size() {
    let mut viewer = HeadlessViewer::open("spheres.world", TWO_SPHERES_WORLD);
    let text_height = viewer.find_text_rect("File").height();
    for (scale, bars_height) in [(1.0, 54), (1.5, 81), (2.0, 108)] {
        viewer.scale_factor = scale;
        viewer.wait_until_idle();
        assert_eq!(viewer.image().dimensions(), (640, 414 - bars_height));
        assert!((viewer.find_text_rect("File").height() - text_height).abs() <= 1.0);
    }
}

#[test]
fn pixel_under_pointer_is_correct_at_any_scale_factor() {
    for scale in [1.0, 1.25, 1.5, 2.0] {
        let context = egui::Context::default();
        context.set_pixels_per_point(scale);
        let rect = Rect::from_min_size(pos2(30.0, 45.0) / scale, vec2(301.0, 203.0) / scale);
        let get_pixel_at = |x: u32, y: u32| {
            let mut pixel = None;
            for _ in 0..2 {
                let events = vec![Event::PointerMoved(pos2(x as f32, y as f32) / scale)];
                let output = context.run_ui(RawInput { events, ..Default::default() }, |ui| {
                    let response = ui.allocate_rect(rect, Sense::click());
                    pixel =
                        Canvas { rect, visible_rect: rect, size: [301, 203], response }.pixel_under_pointer();
                });
                output.drop_without_applying_deltas();
            }
            pixel
        };
        for offset in 0..=202 {
            assert_eq!(
                get_pixel_at(128 + offset, 45 + offset),
                Some([98 + offset, offset]),
                "at scale {scale}"
            );
        }
        assert_eq!(get_pixel_at(331, 100), None);
    }
}

#[test]
fn viewer_recovers_from_degenerate_window_sizes() {
    let mut viewer = HeadlessViewer::open("spheres.world", TWO_SPHERES_WORLD);
    [Key::Tab, Key::F1].into_iter().for_each(|key| viewer.press_key(key));
    viewer.wait_until_idle();
    let (size, before) = (viewer.size, viewer.image().clone());
    for degenerate_size in [[0, 0], [800, 0], [0, 600], [1, 55], [100, 100]] {
        viewer.size = degenerate_size;
        viewer.wait_until_idle();
    }
    viewer.size = size;
    viewer.wait_until_idle();
    assert!(compute_color_fraction(viewer.image(), RED) > 0.0);
    assert_eq!(viewer.image().height(), before.height());
}

#[test]
fn render_scale_changes_resolution_but_not_view() {
    let mut viewer = HeadlessViewer::open("spheres.world", TWO_SPHERES_WORLD);
    let red_fraction = compute_color_fraction(viewer.image(), RED);
    viewer.press_key(Key::F6);
    viewer.wait_until_idle();
    assert_eq!(viewer.image().dimensions(), (480, 270));
    assert!((compute_color_fraction(viewer.image(), RED) / red_fraction - 1.0).abs() < 0.02);
}
