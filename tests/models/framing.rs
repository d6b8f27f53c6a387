//! The automatic camera and ground over animations and turntables, and with hidden nodes.

use glam::{Vec2, Vec3};
use rayscope::render::{SceneSetupOptions, ViewOptions};
use rayscope::scene::{Projection, Scene};
use serde_json::json;

use crate::common::{assert_images_match, run_rayscope};
use crate::fixtures::{TestDirectory, apply_view, load_scene, render_image};
use crate::writers::{GltfBuilder, PYRAMID};

fn load_pyramid(modify: impl FnOnce(&mut GltfBuilder)) -> Scene {
    load_scene("a.glb", PYRAMID.to_gltf().with(modify).to_glb())
}

fn add_ground(scene: &Scene) -> Scene {
    let setup = SceneSetupOptions { ground: true, ..SceneSetupOptions::default() };
    apply_view(scene, &ViewOptions { setup, ..ViewOptions::default() })
}

/// Returns the minimum and maximum coordinates of the pyramids in a square image that spans -1 to 1.
fn project_pyramids(pose: &Scene) -> (Vec2, Vec2) {
    let Projection::Perspective { fov } = pose.camera.projection else { panic!("{:?}", pose.camera) };
    let points = pose.instances.iter().flat_map(|instance| {
        PYRAMID.positions.iter().map(|&point| instance.world_from_object.transform_point3(point.into()))
    });
    points.fold((Vec2::INFINITY, Vec2::NEG_INFINITY), |(min, max), point| {
        let [x, y, depth] =
            pose.camera.compute_basis().map(|axis| axis.as_vec3().dot(point - pose.camera.eye));
        assert!(depth > 0.0, "{point} is behind the camera");
        let projected = Vec2::new(x, y) / depth / (fov.to_radians() / 2.0).tan();
        (min.min(projected), max.max(projected))
    })
}

#[track_caller]
fn assert_framed(scene: &Scene, seconds: f32, min_size: f32) {
    let (min, max) = project_pyramids(&scene.at(seconds));
    assert!(min.abs().max(max.abs()).max_element() < 1.0, "cropped at {seconds} s: {min} to {max}");
    assert!((max - min).max_element() / 2.0 > min_size, "too small at {seconds} s: {min} to {max}");
}

#[test]
fn moving_model_stays_in_view_at_useful_size() {
    let mut rng = fastrand::Rng::with_seed(13);
    for _ in 0..40 {
        let distance = 10f32.powf(rng.f32() * 4.0 - 1.0);
        let offset = [(); 3].map(|()| (rng.f32() - 0.5) * distance);
        let interpolation = ["LINEAR", "STEP"][rng.usize(..2)];
        let scene = load_pyramid(|gltf| {
            gltf.add_animation(0, "translation", interpolation, &[[0.0; 3], offset]);
            gltf.add_animation(0, "rotation", "LINEAR", &[[0.0, 0.0, 0.0, 1.0], [0.6, 0.0, 0.8, 0.0]]);
        });
        for seconds in [0.0, 2.0 * rng.f32(), 2.0] {
            assert_framed(&scene, seconds, 0.15);
        }
    }
}

#[test]
fn separating_parts_stay_in_view() {
    for distance in [8.0, 300.0] {
        let scene = load_pyramid(|gltf| {
            let node = gltf.add_root_node(json!({"mesh": 0, "scale": [0.3, 0.3, 0.3]}));
            gltf.add_animation(node, "translation", "LINEAR", &[[0.0; 3], [distance, 0.0, 0.0]]);
        });
        for seconds in [0.0, 0.7, 2.0] {
            assert_framed(&scene, seconds, 0.3);
        }
    }
}

#[test]
fn model_that_grows_from_zero_ends_like_static_model() {
    let growing = load_pyramid(|gltf| gltf.add_animation(0, "scale", "LINEAR", &[[0.0; 3], [1.0; 3]]));
    assert_framed(&growing, 1.0, 0.3);
    let last_pose = Scene { animation: Default::default(), ..add_ground(&growing).at(2.0) };
    let expected = add_ground(&load_pyramid(|_| {}));
    assert_images_match("grown model", &render_image(&last_pose), &render_image(&expected));
}

#[test]
fn invisible_nodes_do_not_affect_camera_or_ground() {
    let expected = render_image(&add_ground(&load_pyramid(|_| {})));
    for mut node in [
        json!({"mesh": 0, "scale": [0, 0, 0]}),
        json!({"mesh": 0, "scale": [0, 1, 0]}),
        json!({"mesh": 0, "scale": [0.001, 0.001, 0.001]}),
        json!({"mesh": 0, "matrix": [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 40, -9, 0, 1]}),
        json!({"mesh": 0, "extensions": {"KHR_node_visibility": {"visible": false}}}),
        json!({"mesh": 1}),
    ] {
        node["translation"] = json!([40, -9, 0]);
        let scene = load_pyramid(|gltf| {
            let color = json!({"baseColorFactor": [1, 1, 1, 0]});
            let material =
                gltf.push("materials", json!({"alphaMode": "BLEND", "pbrMetallicRoughness": color}));
            let primitive = json!({"attributes": {"POSITION": 0}, "indices": 1, "material": material});
            gltf.push("meshes", json!({"primitives": [primitive]}));
            gltf.add_root_node(node.clone());
        });
        assert_images_match(&format!("node {node}"), &render_image(&add_ground(&scene)), &expected);
    }
}

#[test]
fn debris_does_not_affect_camera() {
    let scene = load_pyramid(|gltf| {
        let node = gltf.add_root_node(json!({"mesh": 0, "scale": [0.02, 0.02, 0.02]}));
        gltf.add_animation(node, "translation", "LINEAR", &[[0.0; 3], [0.0, 500.0, 0.0]]);
    });
    assert_eq!(scene.at(2.0).camera, load_pyramid(|_| {}).camera);
}

#[test]
fn ground_is_below_every_pose() {
    let falling =
        load_pyramid(|gltf| gltf.add_animation(0, "translation", "LINEAR", &[[0.0; 3], [0.0, -5.0, 0.0]]));
    let height = add_ground(&falling).geometries.last().unwrap().bounds().max.y;
    assert!((-5.01..-5.0).contains(&height), "{height}");
}

#[test]
fn turntable_keeps_long_model_in_view() {
    let directory = TestDirectory::new();
    let gltf = PYRAMID.to_gltf().with(|gltf| {
        gltf.json["nodes"][0]["scale"] = json!(Vec3::new(8.0, 1.0, 1.0).to_array());
        gltf.json["materials"][0]["emissiveFactor"] = json!([1, 0, 0]);
        gltf.json["materials"][0]["pbrMetallicRoughness"]["baseColorFactor"] = json!([0, 0, 0, 1]);
    });
    directory.write_file("a.glb", gltf.to_glb());
    let command_line =
        "render a.glb --size 40x40 --samples 1 --device cpu --frames 0..11 --fps 12 --turntable 1 -o #.png";
    let output = run_rayscope(directory.0.path(), &command_line.split(' ').collect::<Vec<_>>());
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let mut max_offset = 0.0;
    for frame_number in 0..12 {
        let image = image::open(directory.0.path().join(format!("{frame_number}.png"))).unwrap().into_rgb8();
        let model_pixels = image.enumerate_pixels().filter(|(.., pixel)| pixel[0] / 2 > pixel[2]);
        let offsets =
            model_pixels.map(|(x, y, _)| (Vec2::new(x as f32, y as f32) - 19.5).abs().max_element());
        max_offset = offsets.reduce(f32::max).expect("the model must be visible").max(max_offset);
    }
    // The model fills up to 90% of the image, which is 18 pixels from the center.
    assert!((15.0..=18.0).contains(&max_offset), "{max_offset}");
}

#[test]
fn small_moving_part_stays_in_view() {
    let scene = load_pyramid(|gltf| {
        let node = gltf.add_root_node(json!({"mesh": 0, "scale": [0.02, 0.02, 0.02]}));
        gltf.add_animation(node, "translation", "LINEAR", &[[0.0; 3], [0.0, 30.0, 0.0]]);
    });
    for seconds in [0.0, 0.9, 1.9] {
        assert_framed(&scene, seconds, 0.02);
    }
}

#[test]
fn vrm0_avatar_is_rotated_to_face_positive_z() {
    let bounds = load_pyramid(|gltf| gltf.json["extensionsUsed"] = json!(["VRM"])).compute_tight_bounds();
    assert_eq!([bounds.min.x, bounds.max.x], [-3.0, 2.0]);
}
