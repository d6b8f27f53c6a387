//! The choice of an animation clip, and scene setup over a clip that deforms.

use glam::Vec3;
use rayscope::render::{SceneSetup, SceneSetupOptions, ViewOptions};
use rayscope::scene::Scene;
use serde_json::json;

use crate::fixtures::{TestDirectory, apply_view, assert_near, load_scene};
use crate::writers::{GltfBuilder, SQUARE};

/// "Walk" and "Jump" are alternatives, and the unnamed third clip is independent of both.
fn build_square_with_clips() -> GltfBuilder {
    SQUARE.to_gltf().with(|gltf| {
        gltf.add_animation(0, "translation", "LINEAR", &[[0.0; 3], [2.0, 0.0, 0.0]]);
        gltf.add_animation(0, "translation", "LINEAR", &[[0.0; 3], [0.0, 2.0, 0.0]]);
        gltf.add_animation(0, "scale", "LINEAR", &[[1.0; 3], [2.0; 3]]);
        gltf.json["animations"][0]["name"] = json!("Walk");
        gltf.json["animations"][1]["name"] = json!("Jump");
        gltf.json["animations"][1]["samplers"][0]["input"] = gltf.add_float_accessor(&[[0.0], [4.0]]).into();
    })
}

fn create_view(clip: &str) -> ViewOptions {
    let setup = SceneSetupOptions { animation: Some(clip.into()), ..SceneSetupOptions::default() };
    ViewOptions { setup, ..ViewOptions::default() }
}

fn get_translation_and_scale(scene: &Scene, seconds: f32) -> ([f32; 3], f32) {
    let transform = scene.at(seconds).instances[0].world_from_object;
    (transform.translation.into(), transform.matrix3.x_axis.length())
}

#[test]
fn selected_clip_plays_alone_with_its_own_duration() {
    let scene = load_scene("a.glb", build_square_with_clips().to_glb());
    assert_eq!(scene.animation.list_clips(), ["Walk", "Jump", "Animation 3"]);
    assert_eq!(get_translation_and_scale(&scene, 1.0), ([1.0, 0.0, 0.0], 1.5));
    for (clip, duration, expected) in [("jump", 4.0, ([0.0, 0.5, 0.0], 1.0)), ("3", 2.0, ([0.0; 3], 1.5))] {
        let selected = apply_view(&scene, &create_view(clip));
        assert_eq!(selected.animation.duration, duration);
        assert_eq!(get_translation_and_scale(&selected, 1.0), expected);
    }
}

#[test]
fn invalid_later_clip_is_skipped_with_warning_and_keeps_its_number() {
    let gltf = build_square_with_clips().with(|gltf| {
        gltf.json["animations"][1]["samplers"][0]["input"] = gltf.add_float_accessor(&[[4.0], [0.0]]).into();
    });
    let (scene, warnings) = TestDirectory::new().load_with_warnings("a.glb", gltf.to_glb());
    let expected_warning =
        "animation 1: channel 0: /nodes/0/translation: the keyframe times are not in ascending";
    assert!(warnings.contains(expected_warning), "{warnings}");
    assert_eq!(scene.animation.list_clips(), ["Walk", "Jump", "Animation 3"]);
    assert_eq!(get_translation_and_scale(&scene, 1.0), ([1.0, 0.0, 0.0], 1.5));
}

#[test]
fn unknown_clip_is_rejected_with_the_alternatives() {
    let scene = load_scene("a.glb", build_square_with_clips().to_glb());
    for (clip, expected_hint) in
        [("Wolk", r#"did you mean "Walk"?"#), ("4", r#"are "Walk", "Jump", "Animation 3""#)]
    {
        let message = SceneSetup::default().apply(&scene, &create_view(clip)).unwrap_err().to_string();
        assert!(message.contains(&format!("no animation named \"{clip}\"")), "{message}");
        assert!(message.contains(expected_hint), "{message}");
    }
}

#[test]
fn clip_is_selected_in_each_model_of_a_world_that_has_it() {
    let directory = TestDirectory::new();
    directory.write_file("a.glb", build_square_with_clips().to_glb());
    let lift = SQUARE
        .to_gltf()
        .with(|gltf| gltf.add_animation(0, "translation", "LINEAR", &[[0.0; 3], [0.0, 6.0, 0.0]]));
    directory.write_file("lift.glb", lift.to_glb());
    let text = r#"World.Model "a.glb" <0 0 0> World.Model "lift.glb" <0 0 0>"#;
    let pose = apply_view(&directory.load_with_warnings("a.world", text).0, &create_view("Jump")).at(1.0);
    assert_near(pose.instances[0].world_from_object.translation, Vec3::Z * 0.5);
    assert_near(pose.instances[1].world_from_object.translation, Vec3::Z * 3.0);
}

#[test]
fn clip_names_in_a_world_ignore_case() {
    let (directory, mut gltf) = (TestDirectory::new(), build_square_with_clips());
    directory.write_file("a.glb", gltf.to_glb());
    gltf.json["animations"][1]["name"] = json!("JUMP");
    directory.write_file("b.glb", gltf.to_glb());
    let text = r#"World.Model "a.glb" <0 0 0> World.Model "b.glb" <0 0 0>"#;
    let scene = directory.load_with_warnings("a.world", text).0;
    assert_eq!(scene.animation.list_clips(), ["Walk", "Jump", "Animation 3"]);
    let pose = apply_view(&scene, &create_view("JUMP")).at(1.0);
    for index in [0, 1] {
        assert_near(pose.instances[index].world_from_object.translation, Vec3::Z * 0.5);
    }
}

#[test]
fn framing_and_ground_of_a_morph_equal_those_of_the_same_rigid_motion() {
    // The camera is fixed for the short motion, and follows the long one.
    for distance in [3.0, 300.0] {
        let offset = [distance, -2.0, 0.0];
        let rigid =
            SQUARE.to_gltf().with(|gltf| gltf.add_animation(0, "translation", "LINEAR", &[[0.0; 3], offset]));
        let morphed = SQUARE.to_gltf().with(|gltf| {
            gltf.primitive_mut()["targets"] = json!([{"POSITION": gltf.add_float_accessor(&[offset; 4])}]);
            gltf.add_animation(0, "weights", "STEP", &[[0.0], [0.0]]);
            gltf.add_animation(0, "weights", "LINEAR", &[[0.0], [1.0]]);
        });
        let [rigid, morphed] = [(rigid, "1"), (morphed, "2")].map(|(gltf, clip)| {
            let mut view = create_view(clip);
            view.setup.ground = true;
            apply_view(&load_scene("a.glb", gltf.to_glb()), &view).at(1.5)
        });
        assert_near(morphed.camera.eye, rigid.camera.eye);
        assert_near(morphed.camera.look_at, rigid.camera.look_at);
        assert_near(morphed.bounds().min, rigid.bounds().min);
    }
}
