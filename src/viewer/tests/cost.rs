//! The legend, the probe, and the blame and advice panel, measured by the GPU kernels.

use egui::{Event, Key, Modifiers, PointerButton, vec2};

use super::headless_harness::HeadlessViewer;
use super::{BLUE, GREEN, RED, TWO_SPHERES_WORLD, compute_color_fraction};
use crate::render::DeviceChoice;

fn open_with_heatmap(text: &str) -> HeadlessViewer {
    let mut viewer = HeadlessViewer::open_on(DeviceChoice::Gpu, "spheres.world", text);
    viewer.press_key(Key::H);
    viewer.wait_until("the legend shows", |viewer| viewer.has_text("cost per pixel"));
    viewer.wait_until_idle();
    viewer
}

#[test]
fn legend_tracks_metric_and_range_can_be_locked() {
    let mut viewer = open_with_heatmap(TWO_SPHERES_WORLD);
    assert_eq!(compute_color_fraction(viewer.image(), BLUE), 0.0);
    viewer.click_text("Legend");
    viewer.click_text("Lock");
    assert!(viewer.build_view_options().heatmap_options.range.is_some());
    let before = viewer.image().clone();
    viewer.click_text("Color-blind");
    viewer.wait_until("the colors change", |viewer| *viewer.image() != before);
    viewer.press_key(Key::K);
    viewer.wait_until("another metric shows", |viewer| viewer.has_text("visits per pixel"));
    assert_eq!(viewer.build_view_options().heatmap_options.range, None);
}

#[test]
fn divergence_is_shown_in_percent() {
    let mut viewer = open_with_heatmap(TWO_SPHERES_WORLD);
    for _ in 0..crate::frame::Metric::Divergence as usize {
        viewer.press_key(Key::K);
    }
    viewer.wait_until("the legend shows divergence", |viewer| viewer.has_text("idle lanes"));
    viewer.update(vec![Event::PointerMoved(viewer.app.canvas_rect().min + vec2(20.0, 20.0))]);
    viewer.wait_until("the background's value shows", |viewer| viewer.has_text("0% idle lanes at 20, 20"));
    viewer.press_key(Key::B);
    viewer.wait_until("the panel shows the utilization", |viewer| viewer.has_text("Lane utilization"));
}

#[test]
fn click_probes_correct_pixel_at_any_scale_factor() {
    for scale in [1.0, 1.5, 2.0] {
        let mut viewer = open_with_heatmap(TWO_SPHERES_WORLD);
        (viewer.scale_factor, viewer.size) = (scale, [(640.0 * scale) as u32, (414.0 * scale) as u32]);
        viewer.update(Vec::new());
        viewer.wait_until_idle();
        let [x, y] = [(220.0 * scale) as u32, (180.0 * scale) as u32];
        let point = viewer.app.canvas_rect().min + vec2(x as f32, y as f32) / scale;
        viewer.update(vec![Event::PointerMoved(point)]);
        viewer.wait_until("the value shows", |viewer| viewer.has_text(&format!("units at {x}, {y}")));
        viewer.click_at(point);
        viewer.wait_until("the probe shows", |viewer| {
            viewer.has_text(&format!("Pixel {x}, {y}")) && viewer.has_text("hit red")
        });
    }
}

#[test]
fn max_cost_pixel_probe_persists_during_orbit() {
    let mut viewer = open_with_heatmap(&format!(
        "{TWO_SPHERES_WORLD} World.Surface 1 0.5 0.5 1 0 1 1.5 (1 1 1) World.Name \"glass\" World.Sphere <0 0 -2> 1"
    ));
    viewer.size = [1000, 414];
    viewer.update(Vec::new());
    viewer.wait_until_idle();
    viewer.press_key(Key::J);
    viewer.wait_until("the probe shows", |viewer| viewer.has_text("hit glass"));
    let eye = viewer.build_view_options().eye;
    viewer.drag(PointerButton::Primary, Modifiers::NONE, vec2(60.0, 0.0));
    viewer.wait_until_idle();
    assert_ne!(viewer.build_view_options().eye, eye);
    assert!(viewer.has_text("hit glass"));
    viewer.press_key(Key::Escape);
    assert!(!viewer.has_text("hit glass"));
}

#[test]
fn selecting_blame_row_highlights_object() {
    let mut viewer = HeadlessViewer::open_on(DeviceChoice::Gpu, "spheres.world", TWO_SPHERES_WORLD);
    viewer.size = [1000, 414];
    viewer.press_key(Key::B);
    viewer.wait_until("the blame shows", |viewer| {
        viewer.has_text("green") && viewer.has_text("line 5") && viewer.has_text("Total cost")
    });
    viewer.click_text("green");
    viewer.wait_until("the other objects are dimmed", |viewer| {
        compute_color_fraction(viewer.image(), RED) == 0.0
            && compute_color_fraction(viewer.image(), GREEN) > 0.01
    });
    viewer.press_key(Key::B);
    viewer.wait_until("the image is restored", |viewer| compute_color_fraction(viewer.image(), RED) > 0.01);
}

#[test]
fn advice_is_measured_on_request() {
    let lights =
        "World.Lamp <0 -9 9> (1 1 1) 99 World.Lamp <0 -9 0> (0.001 0.001 0.001) 99 World.Sphere <0 20 0> 15";
    let mut viewer =
        HeadlessViewer::open_on(DeviceChoice::Gpu, "spheres.world", &format!("{TWO_SPHERES_WORLD}{lights}"));
    viewer.press_key(Key::B);
    viewer.click_text("Advice");
    viewer.click_text("Measure advice for this view");
    viewer.wait_until("the advice shows", |viewer| viewer.has_text("Remove the light"));
}

#[test]
fn reload_closes_probe() {
    let mut viewer = HeadlessViewer::open_on(DeviceChoice::Gpu, "spheres.world", TWO_SPHERES_WORLD);
    viewer.press_key(Key::P);
    viewer.wait_until("the probe shows", |viewer| viewer.has_text("Pixel "));
    viewer.write_file("spheres.world", &format!("{TWO_SPHERES_WORLD}World.Sphere <0 0 0> 1"));
    viewer.wait_until("the file is reloaded", |viewer| viewer.has_text("Reloaded"));
    assert!(!viewer.has_text("Pixel "));
}

#[test]
fn narrow_window_keeps_most_recently_opened_panel() {
    let mut viewer = HeadlessViewer::open_on(DeviceChoice::Gpu, "spheres.world", TWO_SPHERES_WORLD);
    let mut get_open_panels_after = |keys: &[Key], size| {
        viewer.resize(size);
        keys.iter().for_each(|&key| viewer.press_key(key));
        viewer.wait_until_idle();
        assert!(viewer.app.canvas_rect().width() >= 319.0, "{:?} in {size:?}", viewer.app.canvas_rect());
        ["Rendering", "Materials"].map(|tab| viewer.has_text(tab))
    };
    assert_eq!(get_open_panels_after(&[Key::Tab, Key::B], [640, 400]), [false, true]);
    assert_eq!(get_open_panels_after(&[Key::Tab], [640, 400]), [true, false]);
    assert_eq!(get_open_panels_after(&[Key::B], [900, 400]), [true, true]);
    assert_eq!(get_open_panels_after(&[], [700, 400]), [true, false]);
}
