//! The docked panels of the profiler: the legend, the probe's table and the frame time graph.

use std::time::Instant;

use egui::{Event, Key, Modifiers, MouseWheelUnit, TouchPhase, vec2};

use super::TWO_SPHERES_WORLD;
use super::headless_harness::HeadlessViewer;
use crate::frame::{Integrator, Metric};
use crate::render::DeviceChoice;
use crate::viewer::frame_graph::{FrameTimes, Pass};

const GIZMO_LABELS: [&str; 3] = ["X", "Y", "Z"];

fn open_small_viewer(text: &str, size: [u32; 2]) -> HeadlessViewer {
    let mut viewer = HeadlessViewer::start("scene.world", text, super::build_view_options(1));
    viewer.app.state.view.render_scale = Some(0.25);
    viewer.resize(size);
    viewer
}

#[track_caller]
fn assert_no_text_covers_canvas(viewer: &HeadlessViewer) {
    for text in viewer.collect_texts().into_iter().filter(|text| !GIZMO_LABELS.contains(text)) {
        assert!(!viewer.find_text_rect(text).intersects(viewer.app.canvas_rect()), "{text}");
    }
}

#[test]
fn legend_panel_is_beside_canvas_and_its_scale_is_copied() {
    let mut viewer = open_small_viewer(TWO_SPHERES_WORLD, [480, 400]);
    viewer.press_key(Key::H);
    viewer.wait_until("the legend shows", |viewer| viewer.has_text("cost per pixel"));
    viewer.press_shortcut(Modifiers::SHIFT, Key::H);
    viewer.wait_until_idle();
    let canvas_rect = viewer.app.canvas_rect();
    viewer.click_text("Log scale");
    viewer.wait_until("the scale changes", |viewer| viewer.has_text("cost per pixel, log scale"));
    assert_no_text_covers_canvas(&viewer);
    assert_eq!(viewer.app.canvas_rect(), canvas_rect);
    viewer.press_shortcut(Modifiers::COMMAND, Key::C);
    assert!(viewer.clipboard.contains(" --log-scale"), "{}", viewer.clipboard);
    viewer.press_shortcut(Modifiers::SHIFT, Key::L);
    assert!(!viewer.build_view_options().heatmap_options.is_logarithmic);
}

#[test]
fn low_window_keeps_most_recently_opened_bottom_panel() {
    let mut viewer = open_small_viewer(TWO_SPHERES_WORLD, [480, 320]);
    viewer.press_key(Key::H);
    let mut get_open_panels_after = |modifiers, key, height| {
        viewer.resize([480, height]);
        viewer.press_shortcut(modifiers, key);
        viewer.wait_until_idle();
        assert!(viewer.app.canvas_rect().height() >= 100.0, "{:?}", viewer.app.canvas_rect());
        [viewer.has_text("Log scale"), viewer.app.render_client.frame_graph.is_open()]
    };
    assert_eq!(get_open_panels_after(Modifiers::SHIFT, Key::H, 320), [true, false]);
    assert_eq!(get_open_panels_after(Modifiers::NONE, Key::F3, 320), [false, true]);
    assert_eq!(get_open_panels_after(Modifiers::SHIFT, Key::H, 320), [true, false]);
    assert_eq!(get_open_panels_after(Modifiers::NONE, Key::F3, 440), [true, true]);
}

#[test]
fn unmeasured_divergence_shows_plain_image_and_message() {
    let mut viewer = open_small_viewer(TWO_SPHERES_WORLD, [480, 320]);
    let expected = viewer.image().clone();
    viewer.app.state.view.options.heatmap = Some(Metric::Divergence);
    viewer.wait_until("the message shows", |viewer| viewer.has_text("Divergence is measured only"));
    viewer.wait_until_idle();
    assert!(*viewer.image() == expected);
}

#[test]
fn probe_table_leaves_image_and_probed_pixel_in_place() {
    for size in [[900, 400], [480, 300], [360, 420]] {
        let mut viewer = open_small_viewer(TWO_SPHERES_WORLD, size);
        let (canvas_rect, view) = (viewer.app.canvas_rect(), viewer.build_view_options());
        for position in [vec2(0.9, 0.9), vec2(0.1, 0.1), vec2(0.55, 0.55), vec2(0.45, 0.45)] {
            let point = canvas_rect.lerp_inside(position);
            viewer.update(vec![Event::PointerMoved(point)]);
            viewer.press_key(Key::P);
            viewer.wait_until("the table shows", |viewer| viewer.has_text("Subtree"));
            viewer.wait_until_idle();
            assert_eq!((viewer.app.canvas_rect(), viewer.build_view_options()), (canvas_rect, view.clone()));
            let canvas = viewer.context.read_response(egui::Id::unique("canvas")).unwrap();
            assert!(canvas.rect.contains(point), "{point} in {size:?}");
            assert!(!canvas.rect.intersects(viewer.find_text_rect("Subtree")));
            viewer.press_key(Key::Escape);
        }
    }
}

#[test]
fn probe_table_scrolls_selects_and_folds() {
    let lights: String =
        (0..200).map(|index| format!("World.Lamp <{index} -9 9> (0.1 0.1 0.1) 9999\n")).collect();
    let world = format!(
        "World.Observer <0 -10 0> World.LookAt <0 0 0> World.Name \"ball\" World.Sphere <0 0 0> 0.3\n{lights}"
    );
    let mut viewer = open_small_viewer(&world, [900, 400]);
    viewer.press_key(Key::P);
    viewer.wait_until("the table shows", |viewer| viewer.has_text("in 201 rays"));
    let count_shadow_rows = |viewer: &HeadlessViewer| {
        viewer.collect_texts().iter().filter(|text| text.starts_with("shadow to")).count()
    };
    assert!((5..20).contains(&count_shadow_rows(&viewer)), "{:?}", viewer.collect_texts());

    let primary_text =
        viewer.collect_texts().into_iter().find(|text| text.starts_with("primary hit")).unwrap().to_owned();
    let primary_rect = viewer.find_text_rect(&primary_text);
    viewer.click_text(&primary_text);
    viewer.update(vec![Event::PointerGone]);
    viewer.update(Vec::new());
    assert!(viewer.has_text("primary ray: hit ball"));
    viewer.click_at(primary_rect.left_center() - vec2(7.0, 0.0));
    assert!(viewer.has_text("primary +200"));
    assert_eq!(count_shadow_rows(&viewer), 0);

    viewer.click_text("Unfold all");
    let (unit, delta) = (MouseWheelUnit::Point, vec2(0.0, -9000.0));
    viewer.update(vec![Event::PointerMoved(primary_rect.center())]);
    viewer.update(vec![Event::MouseWheel {
        unit,
        delta,
        phase: TouchPhase::Move,
        source: egui::MouseWheelSource::Trackpad,
        modifiers: Modifiers::NONE,
    }]);
    viewer.wait_until("the last ray shows", |viewer| viewer.has_text("Lamp:201"));
    assert!(!viewer.has_text("primary hit"));
    assert!(!viewer.find_text_rect("Subtree").intersects(primary_rect));
}

fn list_timed_frames(viewer: &HeadlessViewer) -> Vec<FrameTimes> {
    viewer.app.render_client.frame_graph.frames().iter().copied().collect()
}

/// Lists the passes after `Pass::Compile` that took time. A headless viewer presents nothing.
fn list_timed_passes(frame: &FrameTimes) -> Vec<Pass> {
    Pass::ALL.into_iter().skip(2).filter(|&pass| frame[pass] > 0.0).collect()
}

#[test]
fn frame_graph_records_only_rendered_frames_while_open() {
    let mut viewer = HeadlessViewer::start_on(
        DeviceChoice::Gpu,
        "spheres.world",
        TWO_SPHERES_WORLD,
        super::build_view_options(1),
    );
    viewer.resize([400, 300]);
    assert!(list_timed_frames(&viewer).is_empty());
    viewer.app.render_client.display.needs_host_image = true;
    viewer.press_key(Key::F3);
    viewer.wait_until_idle();
    viewer.update(Vec::new());
    let (previous_count, start) = (list_timed_frames(&viewer).len(), Instant::now());
    viewer.press_key(Key::O);
    viewer.wait_until_idle();
    viewer.update(Vec::new());
    let frames = list_timed_frames(&viewer);
    let last = frames.last().unwrap();
    assert_eq!(list_timed_passes(last), [Pass::Trace, Pass::Resolve, Pass::Readback, Pass::Ui]);
    assert_eq!(last.size, viewer.build_view_options().size.unwrap());
    let passes = [Pass::Trace, Pass::Resolve, Pass::Readback];
    let seconds: f64 = frames[previous_count..].iter().flat_map(|frame| passes.map(|pass| frame[pass])).sum();
    assert!(seconds < start.elapsed().as_secs_f64(), "{frames:?}");
    assert!(viewer.has_text("Last frame"));
    assert_no_text_covers_canvas(&viewer);

    viewer.press_key(Key::H);
    viewer.wait_until_idle();
    viewer.update(Vec::new());
    let frames = list_timed_frames(&viewer);
    assert_eq!(
        list_timed_passes(frames.last().unwrap()),
        [Pass::Trace, Pass::Resolve, Pass::Readback, Pass::Ui]
    );
    assert!(frames.last().unwrap().has_heatmap);
    (0..5).for_each(|_| viewer.wait_until_idle());
    assert_eq!(list_timed_frames(&viewer).len(), frames.len());
    viewer.press_key(Key::F3);
    viewer.wait_until_idle();
    assert!(list_timed_frames(&viewer).is_empty());
}

#[test]
fn frame_graph_separates_denoising_and_resolves_again_without_tracing() {
    let mut viewer = open_small_viewer(TWO_SPHERES_WORLD, [240, 260]);
    viewer.press_key(Key::F3);
    let options = &mut viewer.app.state.view.options;
    (options.integrator, options.samples) = (Some(Integrator::Path), Some(2));
    viewer.wait_until_idle();
    viewer.update(Vec::new());
    let last = *list_timed_frames(&viewer).last().unwrap();
    assert_eq!(list_timed_passes(&last), [Pass::Trace, Pass::Denoise, Pass::Resolve, Pass::Ui]);
    viewer.app.state.view.options.heatmap_options.is_logarithmic = true;
    viewer.wait_until_idle();
    viewer.update(Vec::new());
    let last = *list_timed_frames(&viewer).last().unwrap();
    assert_eq!((last[Pass::Trace], last.new_sample_count), (0.0, 0));
    assert!(last[Pass::Resolve] > 0.0);
}
