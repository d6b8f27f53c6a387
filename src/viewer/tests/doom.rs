//! Playing the maps of a WAD.

use egui::{Event, Key};
use glam::DVec3;

use super::build_view_options;
use super::headless_harness::HeadlessViewer;
use crate::doom::{Name, Palette, Sector, Thing};
use crate::formats::wad::{MapBuilder, WadKind, WadWriter};
use crate::frame::Integrator;
use crate::render::DeviceChoice;

/// In each map the player faces east, with a blue key behind, and a blue door and an exit line ahead.
fn build_wad(floor_height: f64) -> Vec<u8> {
    let mut writer = WadWriter::default();
    for name in ["MAP01", "MAP02", "MAP03"] {
        let mut builder = MapBuilder::new(name);
        for (west, east, height) in [(-128, 64, 128.0), (64, 80, 0.0), (80, 160, 128.0), (160, 256, 128.0)] {
            let sector = Sector {
                floor_height,
                ceiling_height: floor_height + height,
                floor_flat: Name::new("FLOOR"),
                ceiling_flat: Name::new("FLOOR"),
                light_level: 192,
                ..Sector::default()
            };
            builder.add_sector(sector, "WALL", &[[west, -64], [west, 64], [east, 64], [east, -64]]);
        }
        builder.edit_linedef([64, 64], [64, -64]).special = 32;
        builder.edit_linedef([160, 64], [160, -64]).special = 52;
        builder.add_thing(Thing::PLAYER_START, [16, 0], 0);
        builder.add_thing(5, [-80, 0], 0);
        writer.add_map(&builder.map);
    }
    writer.add_palette(&Palette::from_colors(std::array::from_fn(|index| [index as u8; 3])));
    writer.add_texture("WALL", [16, 16], |x, y| Some((x * 16 + y) as u8));
    writer.add_flat("FLOOR", |x, y| (x + y) as u8);
    writer.to_bytes(WadKind::Iwad)
}

/// Opens a small window with paused animations, which becomes idle.
fn open_wad() -> HeadlessViewer {
    let mut viewer =
        HeadlessViewer::start_on(DeviceChoice::Cpu, "test.wad", &build_wad(0.0), build_view_options(1));
    viewer.app.state.view.render_scale = Some(0.125);
    viewer.wait_until_idle();
    viewer.press_key(Key::Escape);
    viewer.press_key(Key::Z);
    viewer
}

fn get_eye(viewer: &HeadlessViewer) -> DVec3 {
    viewer.build_view_options().eye.unwrap()
}

fn get_map_name(viewer: &HeadlessViewer) -> String {
    viewer.build_view_options().wad.map.unwrap()
}

#[test]
fn key_opens_locked_door_and_exit_loads_next_map() {
    let mut viewer = open_wad();
    viewer.press_key(Key::Space);
    assert!(viewer.has_text("This door needs the blue key"));
    viewer.hold_key(Key::S, Key::S, 50);
    assert!(viewer.has_text("You found the blue key"));
    viewer.hold_key(Key::W, Key::W, 90);
    assert!(viewer.has_text("Space opens the door"));
    viewer.press_key(Key::Space);
    viewer.hold_key(Key::W, Key::W, 110);
    assert!(viewer.has_text("Finished MAP01"));
    viewer.wait_until("the next map has loaded", |viewer| get_map_name(viewer) == "MAP02");
}

#[test]
fn view_advances_in_every_update_between_tics() {
    let mut viewer = open_wad();
    viewer.hold_key(Key::S, Key::S, 8);
    for _ in 0..8 {
        let x = get_eye(&viewer).x;
        viewer.update(Vec::new());
        assert!(get_eye(&viewer).x < x);
    }
}

#[test]
fn captured_mouse_turns_right_and_home_restores_start_view() {
    let mut viewer = open_wad();
    let start_image = viewer.image().clone();
    viewer.click_at(viewer.canvas_center());
    viewer.update(vec![Event::MouseMoved(egui::vec2(100.0, 0.0))]);
    viewer.wait_until_idle();
    assert!(viewer.build_view_options().look_at.unwrap().y < -10.0);
    assert!(viewer.image() != &start_image);
    viewer.press_key(Key::Home);
    viewer.wait_until_idle();
    assert!(viewer.image() == &start_image);
}

#[test]
fn reload_keeps_map_from_list_and_player_position() {
    let mut viewer = open_wad();
    viewer.press_key(Key::F2);
    viewer.click_text("MAP03");
    viewer.wait_until_idle();
    viewer.hold_key(Key::D, Key::D, 10);
    viewer.wait_until_idle();
    let eye = get_eye(&viewer);
    viewer.write_file("test.wad", &build_wad(10.0));
    viewer.wait_until("the floor has risen", |viewer| get_eye(viewer).z > eye.z);
    assert_eq!(get_map_name(&viewer), "MAP03");
    assert!(get_eye(&viewer).abs_diff_eq(eye + DVec3::Z * 12.0, 1e-3));
}

#[test]
fn r_key_toggles_traced_lighting_and_ends_path_tracing() {
    let mut viewer = open_wad();
    let classic_image = viewer.image().clone();
    viewer.press_key(Key::R);
    viewer.wait_until_idle();
    assert!(viewer.build_view_options().trace);
    assert!(viewer.image() != &classic_image);
    viewer.press_key(Key::T);
    viewer.wait_until_idle();
    assert_eq!(viewer.app.viewport_image().displayed.as_ref().unwrap().settings.integrator, Integrator::Path);
    viewer.press_key(Key::R);
    viewer.wait_until_idle();
    assert!(viewer.image() == &classic_image);
}

#[cfg(unix)]
#[test]
fn copied_view_reproduces_image() {
    let mut viewer = open_wad();
    viewer.press_key(Key::Period);
    viewer.wait_until_idle();
    viewer.hold_key(Key::ArrowLeft, Key::ArrowLeft, 20);
    viewer.wait_until_idle();
    assert!(&viewer.render_copied_view() == viewer.image());
}

#[test]
fn animation_keeps_full_resolution_while_player_stands() {
    let mut viewer = open_wad();
    viewer.press_key(Key::Z);
    viewer.press_key(Key::Space);
    viewer.wait_until("the animation has advanced", |viewer| {
        assert!(!viewer.app.viewport_image().displayed.as_ref().unwrap().is_preview);
        viewer.build_view_options().time > Some(1.0)
    });
}

#[test]
fn bsp_layer_names_players_subsector() {
    let mut viewer = open_wad();
    assert!(!viewer.has_text("Subsector"));
    viewer.press_key(Key::V);
    assert!(viewer.has_text("Subsector"));
}
