//! Headless tests of the whole viewer. Tests that run the binary are in `tests/window`.

#[path = "../../../tests/window/fixtures.rs"]
mod fixtures;
mod headless_harness;
#[path = "../../../tests/window/polling.rs"]
mod polling;

mod bvh;
mod camera_controller;
mod cost;
mod debug_view;
mod displays;
mod documents;
mod doom;
mod editing;
mod export;
mod gizmo;
mod hierarchy;
mod keys;
mod layout;
mod messages;
mod model_options;
mod objects;
mod outline;
mod output;
mod playing;
mod preview;
mod profiler;
mod progressive_rendering;
mod scene_setup;
mod shared_device;

use crate::render::{DeviceChoice, ViewOptions};
use fixtures::{BLUE, GREEN, RED, TWO_SPHERES_WORLD, compute_color_fraction, write_atomically};
use polling::wait_until;

/// The color of the selection's outline.
const ORANGE: [u8; 3] = [255, 160, 32];
const DEVICES: [DeviceChoice; 2] = [DeviceChoice::Gpu, DeviceChoice::Cpu];

fn build_view_options(sample_count: u32) -> ViewOptions {
    ViewOptions { samples: Some(sample_count), ..Default::default() }
}
