//! The axis gizmo and the views along the axes.

use egui::{Key, Modifiers};
use glam::DVec3;

use super::headless_harness::HeadlessViewer;
use super::scene_setup::RED_QUAD_OBJ;
use super::{TWO_SPHERES_WORLD, build_view_options};
use crate::render::{Subject, UpAxis};

/// `backward` points from the scene to the camera.
#[track_caller]
fn assert_view(viewer: &mut HeadlessViewer, right: DVec3, backward: DVec3) {
    viewer.wait_until_idle();
    let subject = &viewer.app.viewport_image().displayed.as_ref().unwrap().subject;
    let Subject::Traced { camera, .. } = subject else { panic!("the subject is a maze") };
    let [actual_right, _, forward] = camera.compute_basis();
    assert!(actual_right.abs_diff_eq(right, 1e-3), "{camera:?}");
    assert!(forward.abs_diff_eq(-backward, 1e-3), "{camera:?}");
}

#[test]
fn keys_select_views_relative_to_up_axis() {
    // The conventions of glTF and of Blender.
    for (up_axis, up, front) in [(UpAxis::Y, DVec3::Y, DVec3::Z), (UpAxis::Z, DVec3::Z, DVec3::NEG_Y)] {
        let mut view = build_view_options(1);
        view.setup.up_axis = Some(up_axis);
        let mut viewer = HeadlessViewer::start("model.obj", RED_QUAD_OBJ, view);
        viewer.resize([60, 90]);
        for (modifiers, key, right, backward) in [
            (Modifiers::NONE, Key::Num1, DVec3::X, front),
            (Modifiers::COMMAND, Key::Num1, DVec3::NEG_X, -front),
            (Modifiers::NONE, Key::Num3, -front, DVec3::X),
            (Modifiers::NONE, Key::Num7, DVec3::X, up),
            (Modifiers::COMMAND, Key::Num3, front, DVec3::NEG_X),
            (Modifiers::COMMAND, Key::Num7, DVec3::X, -up),
        ] {
            viewer.press_shortcut(modifiers, key);
            assert_view(&mut viewer, right, backward);
        }
    }
}

#[test]
fn click_on_axis_selects_its_view_and_then_the_opposite() {
    let mut viewer = HeadlessViewer::start("spheres.world", TWO_SPHERES_WORLD, build_view_options(1));
    viewer.app.state.view.render_scale = Some(0.125);
    viewer.resize([260, 260]);
    for (label, right, backward) in
        [("X", DVec3::Y, DVec3::X), ("X", DVec3::NEG_Y, DVec3::NEG_X), ("Z", DVec3::X, DVec3::Z)]
    {
        viewer.click_text(label);
        assert_view(&mut viewer, right, backward);
    }
    assert_eq!(viewer.build_view_options().look_at, Some(DVec3::ZERO));
}
