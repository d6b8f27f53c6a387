//! Previews during motion, and refinement of a static view.

use egui::Key;

use super::headless_harness::HeadlessViewer;
use super::{BLUE, DEVICES, RED, TWO_SPHERES_WORLD, build_view_options, compute_color_fraction};

#[test]
fn calc_mode_does_not_change_final_image() {
    for device in DEVICES {
        let [normal, fast] = ["normal", "fast 16"].map(|mode| {
            HeadlessViewer::open_on(
                device,
                "spheres.world",
                &format!("World.CalcMode {mode} {TWO_SPHERES_WORLD}"),
            )
        });
        assert_eq!(normal.image(), fast.image());
    }
}

#[test]
fn static_view_accumulates_samples_up_to_limit() {
    for device in DEVICES {
        let mut viewer =
            HeadlessViewer::start_on(device, "spheres.world", TWO_SPHERES_WORLD, build_view_options(6));
        viewer.resize([900, 300]);
        assert!(viewer.has_text("6 of 6 samples"), "{:?}", viewer.collect_texts());
        let device_name = &viewer.app.viewport_image().displayed.as_ref().unwrap().stats.device;
        assert!(viewer.has_text(device_name), "{:?}", viewer.collect_texts());
        assert!(
            viewer.image().pixels().any(|pixel| (1..255).contains(&pixel[0])),
            "expected antialiased edges"
        );
        let version = viewer.app.viewport_image().version;
        assert!((0..30).all(|_| !viewer.update(Vec::new())));
        assert_eq!(viewer.app.viewport_image().version, version);
    }
}

#[test]
fn escape_stops_render_and_keeps_partial_frame() {
    for device in DEVICES {
        let mut viewer =
            HeadlessViewer::start_on(device, "spheres.world", TWO_SPHERES_WORLD, build_view_options(65_536));
        viewer.wait_until("a frame is displayed", |viewer| viewer.app.viewport_image().image().is_some());
        viewer.press_key(Key::Escape);
        viewer.wait_until_idle();
        assert!(viewer.has_text("stopped"), "{:?}", viewer.collect_texts());
        assert!(viewer.image().pixels().all(|pixel| pixel[3] == 255));
        assert!(compute_color_fraction(viewer.image(), RED) > 0.01);
        assert!(compute_color_fraction(viewer.image(), BLUE) > 0.8);
        viewer.press_key(Key::Enter);
        assert!(!viewer.app.is_idle());
    }
}

#[test]
fn path_traced_view_stops_at_convergence_unless_denoising_is_off() {
    let world = "World.Integrator path World.Background (0 0 1) World.Sphere <-9 0 0> 1";
    let mut viewer = HeadlessViewer::start_on(DEVICES[1], "sky.world", world, build_view_options(40));
    viewer.app.state.view.render_scale = Some(0.05);
    viewer.wait_until_idle();
    assert!(viewer.has_text("converged at 32 samples"), "{:?}", viewer.collect_texts());
    viewer.click_text("View");
    viewer.click_text("Denoise");
    viewer.wait_until_idle();
    assert!(viewer.has_text("40 of 40 samples"), "{:?}", viewer.collect_texts());
}
