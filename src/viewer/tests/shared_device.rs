//! The window with the hardware profile, where rendering, measuring and presenting share one device.

use egui::{Event, Key, Modifiers, PointerButton, vec2};

use super::headless_harness::HeadlessViewer;
use super::outline::wait_for_outline;
use super::{DEVICES, ORANGE, TWO_SPHERES_WORLD, build_view_options, compute_color_fraction};
use crate::frame::highlight::HighlightStyle;
use crate::gpu::{DeviceProfile, Gpu, RenderError};
use crate::render::DeviceChoice;
use crate::test_support::assert_images_match;

fn open_viewer(device: DeviceChoice, sample_count: u32) -> HeadlessViewer {
    let text = format!("World.Exposure 1 {TWO_SPHERES_WORLD}");
    HeadlessViewer::start_on(device, "spheres.world", &text, build_view_options(sample_count))
}

fn get_gpu(viewer: &HeadlessViewer) -> Gpu {
    viewer.app.render_client.context.acquire_gpu().unwrap().unwrap()
}

fn open_with_hardware_profile() -> HeadlessViewer {
    let mut viewer = open_viewer(DeviceChoice::Gpu, 4);
    let profile = DeviceProfile::select(wgpu::DeviceType::Cpu, "hardware").unwrap();
    viewer.app.render_client.context.edit_gpu(|gpu| gpu.profile = profile);
    viewer.wait_until_idle();
    viewer
}

#[test]
fn viewing_reads_back_no_image_and_uploads_scene_once() {
    let mut viewer = open_with_hardware_profile();
    viewer.drag(PointerButton::Primary, Modifiers::NONE, vec2(60.0, 0.0));
    viewer.wait_until_idle();
    assert!(viewer.has_text("4 of 4 samples"), "{:?}", viewer.collect_texts());
    viewer.app.state.view.options.setup.exposure = Some(-1.0);
    viewer.wait_until_idle();
    let (status_byte_count, _) = get_gpu(&viewer).count_transfers();
    assert!(status_byte_count < 8192, "{status_byte_count}");

    viewer.press_key(Key::H);
    viewer.update(vec![Event::PointerMoved(viewer.app.canvas_rect().min + vec2(20.0, 30.0))]);
    viewer.wait_until("the cost shows", |viewer| viewer.has_text("units at 20, 30"));
    viewer.wait_until_idle();
    viewer.click_text("Cost");
    viewer.click_text("Color-blind colormap");
    viewer.wait_until_idle();
    let image_byte_count = 4 * viewer.app.canvas_rect().area() as u64;
    let (byte_count, _) = get_gpu(&viewer).count_transfers();
    assert!(byte_count < image_byte_count / 4, "{byte_count} of {image_byte_count}");

    viewer.press_key(Key::J);
    viewer.wait_until("the probe shows", |viewer| viewer.has_text("Pixel "));
    // The panel opens under the pointer, and a row's tooltip would repeat its name.
    viewer.update(vec![Event::PointerGone]);
    viewer.press_key(Key::B);
    viewer.wait_until("the blame shows", |viewer| viewer.has_text("line 5"));
    assert_eq!(get_gpu(&viewer).count_transfers().1, 1);
}

#[test]
fn selection_and_blame_highlight_read_back_no_image_and_build_no_second_scene() {
    let mut viewer = open_with_hardware_profile();
    viewer.resize([700, 414]);
    viewer.click_at(viewer.canvas_center() - vec2(100.0, 0.0));
    wait_for_outline(&mut viewer);
    viewer.drag(PointerButton::Primary, Modifiers::NONE, vec2(30.0, 0.0));
    viewer.wait_until_idle();
    let (byte_count, _) = get_gpu(&viewer).count_transfers();
    assert!(byte_count < 16384, "{byte_count}");
    let outlined = viewer.image().clone();

    let mut reference = open_viewer(DeviceChoice::Cpu, 1);
    reference.resize([700, 414]);
    reference.click_at(reference.canvas_center() - vec2(100.0, 0.0));
    wait_for_outline(&mut reference);
    reference.drag(PointerButton::Primary, Modifiers::NONE, vec2(30.0, 0.0));
    reference.wait_until_idle();
    let [actual, expected] =
        [&outlined, reference.image()].map(|image| compute_color_fraction(image, ORANGE));
    assert!((actual / expected - 1.0).abs() < 0.02, "{actual} and {expected}");
    assert_images_match("outline", &outlined, reference.image());

    viewer.press_key(Key::B);
    viewer.wait_until("the blame shows", |viewer| viewer.has_text("line 5"));
    viewer.wait_until_idle();
    let (previous_byte_count, _) = get_gpu(&viewer).count_transfers();
    viewer.click_text("green");
    viewer.wait_until("the row is highlighted", |viewer| {
        let mask = viewer.app.viewport_image().mask.as_ref();
        mask.is_some_and(|mask| mask.highlight.style == HighlightStyle::DimOthers)
    });
    let (byte_count, upload_count) = get_gpu(&viewer).count_transfers();
    assert!(byte_count - previous_byte_count < 16384, "{byte_count} after {previous_byte_count}");
    assert_eq!(upload_count, 1);
    assert!(!viewer.app.render_client.context.has_reference_tracer());
    let plain = viewer.app.viewport_image().to_frame().unwrap().picture;
    for (x, is_dimmed) in [(0.25, true), (0.75, false)] {
        let pixel = ((x * plain.width() as f32) as u32, plain.height() / 2);
        assert_eq!(viewer.image()[pixel] != plain[pixel], is_dimmed, "at {pixel:?}");
    }
}

#[test]
fn changing_exposure_keeps_samples() {
    for device in DEVICES {
        let mut viewer = open_viewer(device, 4);
        viewer.wait_until_idle();
        let get_render_seconds = |viewer: &HeadlessViewer| {
            viewer.app.viewport_image().displayed.as_ref().unwrap().stats.timings.render
        };
        let (render_seconds, original_image) = (get_render_seconds(&viewer), viewer.image().clone());
        viewer.app.state.view.options.setup.exposure = Some(-2.0);
        viewer.wait_until_idle();
        assert_eq!(get_render_seconds(&viewer), render_seconds);
        assert!(*viewer.image() != original_image);
        #[cfg(unix)]
        assert_images_match("exposure", &viewer.render_copied_view(), viewer.image());
    }
}

#[test]
fn lost_device_is_released_and_view_is_rendered_again() {
    let mut viewer = open_with_hardware_profile();
    viewer.click_at(viewer.canvas_center() - vec2(100.0, 0.0));
    wait_for_outline(&mut viewer);
    viewer.drag(PointerButton::Primary, Modifiers::NONE, vec2(60.0, 0.0));
    viewer.wait_until_idle();
    let expected = viewer.image().clone();
    let gpu = get_gpu(&viewer);
    let count_users = gpu.watch_users();
    gpu.fail(RenderError::requested_reset());
    gpu.device.destroy();
    drop(gpu);
    viewer.wait_until("the device is reopened", |viewer| viewer.has_text("the device was reopened"));
    assert_eq!(count_users(), 0);
    viewer.wait_until_idle();
    assert!(compute_color_fraction(viewer.image(), ORANGE) > 0.0);
    assert_images_match("recovered", viewer.image(), &expected);
}
