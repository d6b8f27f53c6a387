//! Previewing advice: applying and undoing it, and the split and difference views.

use std::collections::BTreeSet;

use egui::{Event, Key, Modifiers, PointerButton, vec2};
use image::RgbaImage;

use super::build_view_options;
use super::headless_harness::HeadlessViewer;
use crate::frame::DebugView;
use crate::gpu::DeviceProfile;
use crate::optimize::Optimization;
use crate::render::{DeviceChoice, ViewOptions};
use crate::test_support::{assert_images_match, render_on_cpu};

/// A floor that fills the view, lit from above.
const FLOOR_WORLD: &str = r#"World.Observer <0 -1 9>  World.LookAt <0 0 0>  World.Eye 40
World.Ambient (0.1 0.1 0.1)  World.Sun <0 0 1> (0.8 0.8 0.8)
World.Name "floor"  World.Polygon <-50 -50 0> <50 -50 0> <50 50 0> <-50 50 0>
"#;
/// Two panes above the view, which shade the lower part of the image.
const ROOF_WORLD: &str = r#"World.Name "roof"  World.Surface 0.2 0 0.8 1 0 1 1 (1 1 1)
World.Polygon <-50 -50 20> <50 -50 20> <50 0 20> <-50 0 20>
World.Polygon <-50 -50 21> <50 -50 21> <50 0 21> <-50 0 21>
"#;
const REMOVE_ROOF: &str = "Remove \"roof\"";

/// Renders at a low resolution, and opens the advice page with its measurement finished.
pub(super) fn measure_advice(mut viewer: HeadlessViewer) -> HeadlessViewer {
    (viewer.size, viewer.app.state.view.render_scale) = ([1000, 700], Some(0.1));
    viewer.wait_until_idle();
    viewer.press_key(Key::B);
    viewer.click_text("Advice");
    viewer.wait_until_idle();
    viewer.click_text("Measure advice for this view");
    viewer.wait_until("the advice shows", |viewer| viewer.has_text("Recommended optimizations"));
    viewer
}

/// Applies or undoes the advice whose text starts with `prefix`.
#[track_caller]
pub(super) fn click_advice(viewer: &mut HeadlessViewer, prefix: &str) {
    let texts = viewer.collect_texts();
    let text =
        texts.iter().find(|text| text.starts_with(prefix)).unwrap_or_else(|| panic!("{texts:?}")).to_string();
    viewer.click_text(&text);
    viewer.wait_until_idle();
}

fn start_roof(device: DeviceChoice, sample_count: u32) -> HeadlessViewer {
    let text = format!("{FLOOR_WORLD}{ROOF_WORLD}");
    HeadlessViewer::start_on(device, "roof.world", &text, build_view_options(sample_count))
}

/// Renders another file with the viewer's camera and size.
fn render_world(viewer: &HeadlessViewer, text: &str) -> RgbaImage {
    let mut view = viewer.build_view_options();
    let document = view.open(viewer.write_file("expected.world", text)).unwrap().document;
    render_on_cpu(&view.subject(&document), &view.settings(&document, 1)).picture
}

fn join_images(left: &RgbaImage, right: &RgbaImage, fraction: f32) -> RgbaImage {
    let is_left = |x: u32| x as f32 + 0.5 <= fraction * left.width() as f32;
    RgbaImage::from_fn(
        left.width(),
        left.height(),
        |x, y| if is_left(x) { left[(x, y)] } else { right[(x, y)] },
    )
}

#[track_caller]
fn assert_marks_differences(actual: &RgbaImage, [original, result]: [&RgbaImage; 2]) {
    for (x, y, pixel) in actual.enumerate_pixels() {
        let difference =
            (0..3).map(|channel| original[(x, y)][channel].abs_diff(result[(x, y)][channel])).max();
        match difference.unwrap() {
            ..=3 => assert_eq!(pixel.0, [pixel[0].min(85), pixel[0], pixel[0], 255], "at {x}, {y}"),
            difference => {
                assert_eq!(pixel.0, [255, (255 * u32::from(difference.min(64)) / 64) as u8, 0, 255])
            }
        }
    }
}

#[test]
fn applied_advice_matches_edited_file_in_every_view_and_can_be_undone() {
    let mut viewer = measure_advice(start_roof(DeviceChoice::Cpu, 1));
    let (original, expected) = (viewer.image().clone(), render_world(&viewer, FLOOR_WORLD));
    assert!(original != expected);
    click_advice(&mut viewer, REMOVE_ROOF);
    assert!(*viewer.image() == expected);
    assert!(viewer.has_text("Preview of 1 optimization"));
    assert!(!viewer.has_text("previous view"));

    // The banner starts from the cost that the advice page quotes.
    let texts = viewer.collect_texts();
    let cost = texts.iter().find_map(|text| text.strip_suffix(" cost per pixel")).unwrap().to_owned();
    viewer.wait_until("the costs show", |viewer| viewer.has_text(&format!("From {cost} to ")));

    viewer.press_key(Key::Y);
    viewer.wait_until_idle();
    assert!(*viewer.image() == join_images(&original, &expected, 0.5));
    assert!(viewer.has_text(&format!("Original: {cost}")));
    let (eye, start) = (viewer.build_view_options().eye, viewer.canvas_center());
    let end = start + vec2(0.2 * viewer.app.canvas_rect().width(), 0.0);
    let build_button_event = |point, is_pressed| {
        super::headless_harness::build_button_event(
            point,
            PointerButton::Primary,
            Modifiers::NONE,
            is_pressed,
        )
    };
    for event in [Event::PointerMoved(start), build_button_event(start, true), Event::PointerMoved(end)] {
        viewer.update(vec![event]);
    }
    viewer.update(vec![build_button_event(end, false)]);
    viewer.wait_until_idle();
    assert!(*viewer.image() == join_images(&original, &expected, 0.7));
    assert_eq!(viewer.build_view_options().eye, eye);

    viewer.click_text("Difference");
    viewer.wait_until_idle();
    assert_marks_differences(viewer.image(), [&original, &expected]);

    viewer.press_shortcut(Modifiers::COMMAND, Key::Z);
    viewer.wait_until_idle();
    assert!(*viewer.image() == original);
    assert!(!viewer.has_text("Preview of"));
    let text = std::fs::read_to_string(viewer.directory.path().join("roof.world")).unwrap();
    assert_eq!(text, format!("{FLOOR_WORLD}{ROOF_WORLD}"));
}

#[test]
fn applied_advice_follows_its_target_through_reloads_and_ends_with_the_document() {
    let mut viewer = measure_advice(start_roof(DeviceChoice::Cpu, 1));
    click_advice(&mut viewer, REMOVE_ROOF);
    // The ball takes the index that the roof had.
    let ball_world = format!("{FLOOR_WORLD}World.Name \"ball\" World.Sphere <0 0 1> 1\n");
    let expected = render_world(&viewer, &ball_world);
    viewer.write_file("roof.world", &format!("{ball_world}{ROOF_WORLD}"));
    viewer.wait_until("the ball shows, without the roof", |viewer| *viewer.image() == expected);

    viewer.write_file("roof.world", &ball_world);
    viewer.wait_until("the advice has no target", |viewer| viewer.has_text("no longer in the scene"));
    viewer.wait_until_idle();
    assert!(*viewer.image() == expected);

    let other_file = viewer.write_file("other.world", &format!("{FLOOR_WORLD}{ROOF_WORLD}"));
    viewer.drop_file(other_file);
    viewer.wait_until("the other file is open", |viewer| viewer.app.format_title().starts_with("other"));
    viewer.wait_until_idle();
    assert!(!viewer.has_text("Preview of"));
    assert!(!viewer.has_text(REMOVE_ROOF));
}

/// Previews the removal of `objects` from a scene of a ball (0), the floor (1) and the roof.
fn preview_removal(objects: BTreeSet<usize>) -> HeadlessViewer {
    let text = format!("World.Name \"ball\" World.Sphere <0 0 2> 0.3\n{FLOOR_WORLD}{ROOF_WORLD}");
    let mut viewer = measure_advice(HeadlessViewer::start("roof.world", &text, build_view_options(1)));
    click_advice(&mut viewer, REMOVE_ROOF);
    viewer.app.state.view.preview.applied[0].edit = Some(Optimization::RemoveObjects { objects });
    viewer
}

#[test]
fn compared_depth_views_share_a_range() {
    let mut viewer = preview_removal([0].into());
    viewer.app.state.view.options.debug.view = Some(DebugView::Depth);
    viewer.press_shortcut(Modifiers::SHIFT, Key::Y);
    viewer.wait_until_idle();
    let image = viewer.image();
    let marked_count = image.pixels().filter(|pixel| pixel[0] != pixel[2]).count();
    assert!((1..image.pixels().len() / 20).contains(&marked_count), "{marked_count}");
}

#[test]
fn max_cost_probe_measures_result_in_split_view() {
    let mut viewer = preview_removal([0, 1].into());
    viewer.app.state.view.preview.divider = 1.0;
    [Key::H, Key::Y].into_iter().for_each(|key| viewer.press_key(key));
    viewer.wait_until_idle();
    viewer.press_key(Key::J);
    viewer.wait_until("the probe shows", |viewer| viewer.has_text("primary"));
    assert!(!viewer.has_text("primary hit"), "{:?}", viewer.collect_texts());
}

#[test]
fn comparison_stays_on_the_device_and_heatmaps_share_a_range() {
    let viewer = start_roof(DeviceChoice::Gpu, 2);
    let profile = DeviceProfile::select(wgpu::DeviceType::Cpu, "hardware").unwrap();
    viewer.app.render_client.context.edit_gpu(|gpu| gpu.profile = profile);
    let mut viewer = measure_advice(viewer);
    let capture_image = |viewer: &mut HeadlessViewer, keys: &[Key]| {
        keys.iter().for_each(|&key| viewer.press_key(key));
        viewer.wait_until_idle();
        viewer.image().clone()
    };
    let get_range = |viewer: &HeadlessViewer| {
        viewer.app.viewport_image().displayed.as_ref().unwrap().heatmap.as_ref().unwrap().range
    };
    let original = viewer.image().clone();
    capture_image(&mut viewer, &[Key::H]);
    let original_range = get_range(&viewer);
    click_advice(&mut viewer, REMOVE_ROOF);
    assert!(get_range(&viewer)[1] < original_range[1]);
    let split_heatmap = capture_image(&mut viewer, &[Key::Y]);
    assert_eq!(get_range(&viewer)[1], original_range[1]);
    let result_heatmap = capture_image(&mut viewer, &[Key::L, Key::Y]);
    click_advice(&mut viewer, REMOVE_ROOF);
    assert!(split_heatmap == join_images(viewer.image(), &result_heatmap, 0.5));

    click_advice(&mut viewer, REMOVE_ROOF);
    let result = capture_image(&mut viewer, &[Key::H]);
    viewer.click_text("Difference");
    viewer.wait_until_idle();
    assert_marks_differences(viewer.image(), [&original, &result]);

    viewer.press_key(Key::Y);
    viewer.wait_until("the costs show", |viewer| viewer.has_text("Original: "));
    viewer.wait_until_idle();
    let gpu = viewer.app.render_client.context.acquire_gpu().unwrap().unwrap();
    let (_, upload_count) = gpu.count_transfers();
    viewer.app.state.view.preview.divider = 0.25;
    viewer.drag(PointerButton::Primary, Modifiers::NONE, vec2(30.0, 0.0));
    viewer.wait_until_idle();
    assert!(matches!(viewer.app.viewport_image().image(), Some(crate::render::Image::Device(_))));
    assert_eq!(gpu.count_transfers().1, upload_count);
    let [original, result] =
        [format!("{FLOOR_WORLD}{ROOF_WORLD}"), FLOOR_WORLD.into()].map(|text| render_world(&viewer, &text));
    assert_images_match(
        "both sides follow the camera",
        viewer.image(),
        &join_images(&original, &result, 0.25),
    );
}

#[cfg(unix)]
#[test]
fn applied_setting_is_part_of_copied_view_and_combines_with_other_advice() {
    let mirror_world =
        "World.Name \"mirror\" World.Surface 0.5 0.015 0 1 0 1 1 (1 1 1) World.Sphere <0 0 0> 3\n";
    let text = format!("{FLOOR_WORLD}{ROOF_WORLD}{mirror_world}");
    let mut viewer = measure_advice(HeadlessViewer::start("roof.world", &text, build_view_options(1)));
    click_advice(&mut viewer, "Raise the throughput cutoff");
    assert!(viewer.render_copied_view() == *viewer.image());
    assert!(viewer.clipboard.contains("--cutoff"), "{}", viewer.clipboard);
    // With neither its shadow nor its reflection, the roof is invisible.
    click_advice(&mut viewer, "Disable shadow casting");
    assert!(*viewer.image() == render_world(&viewer, &format!("{FLOOR_WORLD}{mirror_world}")));
    viewer.render_copied_view();
    assert!(viewer.has_text("records only the settings"));
    assert_eq!(viewer.app.state.view.options.cutoff, None);
}

#[test]
fn fog_advice_matches_maze_with_that_fog() {
    let grid = format!("grid\n{0}\n#S{1}E#\n{0}\n", "#".repeat(44), ".".repeat(40));
    let start_maze = |half_distance: u32| {
        let text = format!("rayscope maze 1\nstart heading=0\nfog #101018 {half_distance}\n{grid}");
        HeadlessViewer::start("hall.maze", &text, ViewOptions::default())
    };
    let [mut viewer, expected] = [4, 2].map(|half_distance| measure_advice(start_maze(half_distance)));
    assert!(viewer.image() != expected.image());
    click_advice(&mut viewer, "Limit the view distance");
    assert!(viewer.image() == expected.image());
    assert!(!viewer.app.documents.has_unsaved_edits());
}
