//! The lighting and the sky of Doom maps.

use std::sync::Arc;

use glam::dvec3;
use rayscope::doom::{Lighting, MapState, SceneBuilder, Thing, Viewpoint};
use rayscope::formats::{self, wad::MapBuilder};
use rayscope::frame::{Integrator, Settings};
use rayscope::render::Subject;

use crate::common::wad::{create_rectangle, create_sector, create_wad, read_first_map};
use crate::common::{assert_gpu_matches_reference, render_on_gpu_and_cpu};

/// Doom's colormap is `4 (15 - L) - 1280 / depth`, where L is the level over 16, and 1 more on a north-south wall or 1
/// less on an east-west one. Each colormap removes 1/32 of the brightness.
#[test]
fn classic_light_diminishes_as_in_doom() {
    let mut builder = MapBuilder::new("MAP01");
    builder.add_sector(create_sector(0, 128), "WALL", &create_rectangle([0, 0], [1024, 1024]));
    builder.add_thing(Thing::PLAYER_START, [64, 64], 0);
    let map = read_first_map(&create_wad(&builder));
    let (mut scenes, mut state) = (SceneBuilder::new(map.clone(), true), MapState::new(&map));
    for (level, depth) in [(255, 900), (160, 900), (160, 200), (160, 90), (96, 100), (96, 20), (40, 500)] {
        state.sectors[0].light_level = level;
        let distance = f64::from(depth);
        for (eye, heading, contrast) in
            [(dvec3(distance, 500.0, 41.0), 180.0, 1), (dvec3(500.0, distance, 41.0), 270.0, -1)]
        {
            let camera = Viewpoint { eye, heading, pitch: 0.0 }.to_camera(1.0);
            let colormap =
                4 * (15 - (i32::from(level / 16) + contrast).clamp(0, 15)) - (1280 / depth).min(23);
            let expected = 200 * (32 - colormap.clamp(0, 31)) / 32;
            let subject = Subject::from(scenes.build_scene(&state, camera, Lighting::Classic));
            for frame in render_on_gpu_and_cpu(&subject, &Settings::new([1, 1])) {
                // Interpolation differs from Doom's steps by up to half a colormap.
                let gray = i32::from(frame.picture[(0, 0)][0]);
                assert!(
                    (gray - expected).abs() <= 4,
                    "level {level} at {depth}: {gray}, expected {expected}"
                );
            }
        }
    }
}

/// Looks around each of the built-in level's sprites, with all doors ajar, so that geometry is refit.
#[test]
fn built_in_level_matches_reference() {
    let map = formats::open("demo:doom").unwrap().doom.unwrap().map;
    let (mut scenes, mut state) = (SceneBuilder::new(map.clone(), true), MapState::new(&map));
    let settings = Settings::new([64, 40]);
    let path_settings = Settings { integrator: Integrator::Path, should_denoise: false, ..settings };
    let cases = [
        (Lighting::Classic, settings),
        (Lighting::Traced, settings),
        (Lighting::Traced, Settings { samples: 2, ..settings }),
        (Lighting::Traced, Settings { max_depth: Some(2), ..path_settings }),
    ];
    for (case, (lighting, settings)) in cases.into_iter().enumerate() {
        for (index, thing, _) in map.visible_things().step_by(5) {
            state.tic += 13;
            for (sector, initial) in state.sectors.iter_mut().zip(&map.sectors) {
                sector.ceiling_height =
                    initial.ceiling_height.max(initial.floor_height + f64::from(state.tic % 16));
            }
            let floor_height = map.sectors[map.find_sector(thing.position)].floor_height;
            let eye = (thing.position + 9.3).extend(floor_height + Viewpoint::EYE_HEIGHT);
            let camera = Viewpoint { eye, heading: 77.0 * index as f64, pitch: 5.0 }.to_camera(80.0);
            let scene = Arc::new(scenes.build_scene(&state, camera, lighting));
            assert_gpu_matches_reference(
                &format!("doom {case} {index}"),
                &Subject::Traced { scene, camera },
                &settings,
            );
        }
    }
}
