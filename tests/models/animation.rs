//! glTF node animation.

use std::sync::Arc;

use glam::Vec3;
use rayscope::render::{SceneSetup, SceneSetupOptions, ViewOptions};
use rayscope::scene::{Emitter, Scene};
use serde_json::json;

use crate::fixtures::{TestDirectory, assert_near, load_scene};
use crate::writers::{GltfBuilder, SQUARE};

const TRANSLATION_KEYS: [[f32; 3]; 2] = [[0.0; 3], [8.0, 0.0, 0.0]];

fn load_animated_square(modify: impl FnOnce(&mut GltfBuilder)) -> Scene {
    load_scene("a.glb", SQUARE.to_gltf().with(modify).to_glb())
}

fn get_position_at(scene: &Scene, seconds: f32) -> Vec3 {
    scene.at(seconds).instances.last().unwrap().world_from_object.translation.into()
}

#[test]
fn keys_use_step_linear_or_cubic_spline_interpolation() {
    let get_position_at_quarter_duration = |interpolation: &str, keys: &[[f32; 3]]| {
        get_position_at(
            &load_animated_square(|gltf| gltf.add_animation(0, "translation", interpolation, keys)),
            0.5,
        )
    };
    assert_near(get_position_at_quarter_duration("STEP", &TRANSLATION_KEYS), Vec3::ZERO);
    assert_near(get_position_at_quarter_duration("LINEAR", &TRANSLATION_KEYS), [2.0, 0.0, 0.0]);
    // x = t^3, y = t and z = 0 over 2 seconds. Each keyframe is in-tangent, value, out-tangent.
    let keys = [[9.0; 3], [0.0; 3], [0.0, 1.0, 0.0], [12.0, 1.0, 0.0], [8.0, 2.0, 0.0], [9.0; 3]];
    assert_near(get_position_at_quarter_duration("CUBICSPLINE", &keys), [0.125, 0.5, 0.0]);
}

#[test]
fn time_wraps_outside_clip_duration() {
    let scene =
        load_animated_square(|gltf| gltf.add_animation(0, "translation", "LINEAR", &TRANSLATION_KEYS));
    assert_eq!(scene.animation.duration, 2.0);
    assert_eq!([2.0, 2.5, -0.5].map(|seconds| get_position_at(&scene, seconds).x), [8.0, 2.0, 6.0]);
}

#[test]
fn rotation_uses_shortest_path_slerp_and_transforms_children() {
    let scene = load_animated_square(|gltf| {
        let leaf = gltf.push("nodes", json!({"mesh": 0}));
        let inner = gltf.push("nodes", json!({"children": [leaf], "translation": [2, 0, 0]}));
        let root = gltf.add_root_node(json!({"children": [inner]}));
        let rotation_120_degrees = [0.0, 0.0, -(3f32.sqrt()) / 2.0, -0.5];
        gltf.add_animation(root, "rotation", "LINEAR", &[[0.0, 0.0, 0.0, 1.0], rotation_120_degrees]);
        gltf.add_animation(leaf, "translation", "LINEAR", &TRANSLATION_KEYS);
    });
    assert_near(get_position_at(&scene, 0.5), Vec3::new(3f32.sqrt() / 2.0, 0.5, 0.0) * 4.0);
}

#[test]
fn posing_shares_geometry_and_ignores_previous_poses() {
    let scene =
        load_animated_square(|gltf| gltf.add_animation(0, "translation", "LINEAR", &TRANSLATION_KEYS));
    let posed = scene.at(1.5);
    assert!(Arc::ptr_eq(&posed.geometries[0], &scene.geometries[0]));
    assert_eq!(get_position_at(&posed, 0.5), get_position_at(&scene, 0.5));
}

#[test]
fn lights_and_selected_camera_follow_their_nodes() {
    let scene = load_animated_square(|gltf| {
        gltf.push("cameras", json!({"name": "Dolly", "perspective": {"yfov": 1}}));
        let node = gltf.add_light(json!({"type": "point"}), json!({"camera": 0}));
        gltf.add_animation(node, "translation", "LINEAR", &[[0.0, 0.0, 4.0], [8.0, 0.0, 4.0]]);
    });
    let setup = SceneSetupOptions { camera: Some("dolly".into()), ..SceneSetupOptions::default() };
    let posed = SceneSetup::default()
        .apply(&scene, &ViewOptions { setup, ..ViewOptions::default() })
        .unwrap()
        .at(1.0);
    let Emitter::Point { position, .. } = posed.lamps[0].emitter else { panic!("{:?}", posed.lamps) };
    assert_eq!([position, posed.camera.eye], [Vec3::new(4.0, 0.0, 4.0); 2]);
}

#[test]
fn camera_is_fixed_for_short_motion_and_follows_long_motion() {
    let get_look_at = |length: f32, seconds: f32| {
        let keys = [[0.0; 3], [length, 0.0, 0.0]];
        load_animated_square(|gltf| gltf.add_animation(0, "translation", "LINEAR", &keys))
            .at(seconds)
            .camera
            .look_at
    };
    for seconds in [0.0, 0.5, 2.0] {
        assert_near(get_look_at(3.0, seconds), [1.5, 0.0, 0.0]);
        assert_near(get_look_at(300.0, seconds), [150.0 * seconds, 0.0, 0.0]);
    }
}

#[test]
fn first_of_two_clips_targeting_one_node_plays() {
    let gltf = SQUARE.to_gltf().with(|gltf| {
        gltf.add_animation(0, "translation", "LINEAR", &TRANSLATION_KEYS);
        gltf.add_animation(0, "translation", "LINEAR", &[[5.0; 3]; 2]);
    });
    assert_eq!(get_position_at(&load_scene("a.glb", gltf.to_glb()), 1.0).x, 4.0);
}

#[test]
fn model_instantiated_in_world_keeps_its_animation() {
    let directory = TestDirectory::new();
    let animated_gltf = SQUARE
        .to_gltf()
        .with(|gltf| gltf.add_animation(0, "translation", "LINEAR", &[[0.0; 3], [0.0, 8.0, 0.0]]));
    directory.write_file("lift.glb", animated_gltf.to_glb());
    let text = "World.Sphere <0 0 0> 1 World.Model \"lift.glb\" <5 0 0> World.Model \"lift.glb\" <0 7 0> 2";
    let world = directory.load_with_warnings("a.world", text).0;
    assert_eq!(world.animation.duration, 2.0);
    assert_near(world.at(1.0).compute_tight_bounds().max, [6.0, 7.0, 10.0]);
}
