//! Builds the scenes of fixture maps, and reads single rays from them with the reference renderer.

use std::sync::Arc;

use glam::{DVec3, Vec3};
use rayscope::doom::{HEIGHT_SCALE, Lighting, Map, MapState, SceneBuilder};
use rayscope::formats::wad::{MapBuilder, WadWriter};
use rayscope::frame::Settings;
use rayscope::render::Subject;
use rayscope::scene::{Camera, Projection, Scene};

use crate::common::render_on_cpu;
use crate::common::wad::{create_wad, read_first_map};

/// Adds images whose index is the texel's row or column: the textures `ROWS` and `COLUMNS` of 64x72 texels, and
/// the flats `FROWS` and `FCOLUMNS`.
pub fn create_ramp_wad(map: &MapBuilder) -> WadWriter {
    let mut wad = create_wad(map);
    wad.add_texture("ROWS", [64, 72], |_, row| Some(row as u8));
    wad.add_texture("COLUMNS", [64, 72], |column, _| Some(column as u8));
    wad.add_flat("FROWS", |_, row| row as u8);
    wad.add_flat("FCOLUMNS", |column, _| column as u8);
    wad
}

pub fn build_scene_at(map: &Arc<Map>, state: &MapState, lighting: Lighting) -> Scene {
    SceneBuilder::new(map.clone(), true).build_scene(state, Camera::default(), lighting)
}

pub fn build_classic_scene(wad: &WadWriter) -> Scene {
    SceneBuilder::new(read_first_map(wad), true).build_start_scene(Lighting::Classic)
}

pub fn to_scene_position(point: [f64; 3]) -> Vec3 {
    (DVec3::from(point) * DVec3::new(1.0, 1.0, HEIGHT_SCALE)).as_vec3()
}

/// The gray value along the ray from `eye` through `target`, which are in map units.
pub fn trace_gray(scene: &Scene, eye: [f64; 3], target: [f64; 3]) -> u8 {
    let [eye, look_at] = [eye, target].map(to_scene_position);
    let camera =
        Camera { eye, look_at, projection: Projection::Perspective { fov: 0.01 }, ..Camera::default() };
    let subject = Subject::Traced { scene: Arc::new(scene.clone()), camera };
    render_on_cpu(&subject, &Settings::new([1, 1])).picture[(0, 0)][1]
}
