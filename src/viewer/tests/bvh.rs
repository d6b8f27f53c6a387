//! The BVH inspector.

use egui::{Key, Modifiers};

use super::headless_harness::HeadlessViewer;
use super::{TWO_SPHERES_WORLD, build_view_options};
use crate::render::DeviceChoice;

#[test]
fn selected_row_limits_the_boxes() {
    let mut viewer = HeadlessViewer::open_on(DeviceChoice::Gpu, "spheres.world", TWO_SPHERES_WORLD);
    viewer.size = [1000, 414];
    viewer.press_shortcut(Modifiers::SHIFT, Key::B);
    viewer.wait_until("both leaves are drawn", |viewer| {
        viewer.has_text("SAH cost") && viewer.has_text("2 boxes")
    });
    viewer.click_text("green");
    viewer.wait_until("one leaf is drawn", |viewer| viewer.has_text("1 box"));
    viewer.click_text("Only the selection");
    viewer.wait_until("both leaves are drawn again", |viewer| viewer.has_text("2 boxes"));
}

#[test]
fn reference_renderer_gets_an_explanation() {
    let mut viewer = HeadlessViewer::start("spheres.world", TWO_SPHERES_WORLD, build_view_options(1));
    viewer.app.state.view.render_scale = Some(0.1);
    viewer.wait_until_idle();
    viewer.press_shortcut(Modifiers::SHIFT, Key::B);
    viewer.wait_until("the message shows", |viewer| viewer.has_text("does not use the kernels' BVH"));
}
