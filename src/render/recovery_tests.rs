//! Recovery from device failures, and the fallback to the reference renderer.

use std::ops::ControlFlow;

use super::{DeviceChoice, REFERENCE_NAME, RenderError, Renderer, Subject, list_adapter_names};
use crate::frame::Settings;
use crate::gpu::SUBMISSIONS_TO_DROP;
use crate::test_scenes::fixtures::*;
use crate::test_support::{
    assert_images_match, create_gpu_renderer, open_subject, render_on_cpu, render_on_gpu,
};

const SIZE: [u32; 2] = [32, 24];

fn create_red_wall() -> Subject {
    build_scene([(create_facing_quad(0.0, 900.0), create_matte(RED))]).into()
}

fn create_renderer(device: DeviceChoice) -> Renderer {
    Renderer::new(&device.into()).unwrap()
}

#[test]
fn too_large_scene_falls_back_to_reference() {
    let (mut renderer, wall, settings) =
        (create_renderer(DeviceChoice::Auto), create_red_wall(), Settings::new(SIZE));
    let limit = std::mem::replace(&mut renderer.gpu.as_mut().unwrap().max_binding_size, 16);
    let frame = renderer.render(&wall, &settings).unwrap();
    assert_eq!(frame.stats.device, REFERENCE_NAME);
    assert!(frame.picture == render_on_cpu(&wall, &settings).picture);
    let notifications = renderer.take_notifications().concat();
    assert!(notifications.ends_with("at most 16; falling back to the CPU reference"), "{notifications}");

    // The device stays open for a subject that fits.
    renderer.gpu.as_mut().unwrap().max_binding_size = limit;
    assert_ne!(renderer.render(&wall, &settings).unwrap().stats.device, REFERENCE_NAME);
}

#[test]
fn too_large_scene_is_an_error_with_device_gpu() {
    let mut renderer = create_gpu_renderer();
    renderer.gpu.as_mut().unwrap().max_binding_size = 16;
    let error = renderer.render(&create_red_wall(), &Settings::new(SIZE)).err();
    assert!(matches!(error, Some(RenderError::TooLarge { limit: 16, .. })), "{error:?}");
}

#[test]
fn device_lost_mid_frame_is_replaced() {
    let (mut renderer, wall, settings) =
        (create_gpu_renderer(), create_red_wall(), Settings::new([1000, 500]));
    let mut device_to_destroy = Some(renderer.gpu().unwrap().device.clone());
    let frame = renderer.render_with_progress(&wall, &settings, &mut |_, _| {
        device_to_destroy.take().inspect(|device| device.destroy());
        ControlFlow::Continue(())
    });
    assert!(frame.unwrap().picture == render_on_gpu(&wall, &settings).picture);
    assert!(renderer.take_notifications().concat().contains("the device was reopened"));
}

#[test]
fn dropped_work_reopens_device_with_smaller_tiles() {
    for subject in [create_red_wall(), open_subject("demo:maze")] {
        let (mut renderer, settings) = (create_gpu_renderer(), Settings::new(SIZE));
        let expected = renderer.render(&subject, &settings).unwrap();
        let initial_budget = renderer.gpu().unwrap().max_tile_budget();
        // The staging buffer still holds the previous frame's valid status.
        SUBMISSIONS_TO_DROP.set(1);
        let frame = renderer.render(&subject, &settings).unwrap();
        assert!(frame.picture == expected.picture);
        assert_eq!(frame.stats.device, expected.stats.device);
        assert_eq!(
            renderer.take_notifications(),
            [format!("{}; the device was reopened", RenderError::dropped_work())]
        );
        assert_eq!(renderer.gpu().unwrap().max_tile_budget(), initial_budget / 16);
    }
}

#[test]
fn third_failure_switches_to_next_adapter() {
    let (mut renderer, maze, settings) =
        (create_renderer(DeviceChoice::Auto), open_subject("demo:maze"), Settings::new(SIZE));
    let expected_device = list_adapter_names().into_iter().nth(1).unwrap_or(REFERENCE_NAME.into());
    SUBMISSIONS_TO_DROP.set(3);
    let frame = renderer.render(&maze, &settings).unwrap();
    assert_eq!(frame.stats.device, expected_device);
    assert_images_match("next adapter", &frame.picture, &render_on_cpu(&maze, &settings).picture);
    let notifications = renderer.take_notifications();
    assert_eq!(notifications.len(), 3, "{notifications:?}");
    assert!(notifications[2].contains(&expected_device), "{notifications:?}");
}

#[test]
fn failure_of_all_adapters_falls_back_unless_device_is_gpu() {
    let (maze, settings) = (open_subject("demo:maze"), Settings::new(SIZE));
    SUBMISSIONS_TO_DROP.set(u32::MAX);
    let [auto_result, gpu_result] = [DeviceChoice::Auto, DeviceChoice::Gpu]
        .map(|device| create_renderer(device).render(&maze, &settings));
    SUBMISSIONS_TO_DROP.set(0);
    assert_eq!(auto_result.unwrap().stats.device, REFERENCE_NAME);
    assert_eq!(
        gpu_result.err().map(|error| error.to_string()),
        Some(RenderError::dropped_work().to_string())
    );
}
