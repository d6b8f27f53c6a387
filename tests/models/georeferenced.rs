//! Models that are far from their file's origin.

use std::f32::consts::FRAC_1_SQRT_2;

use glam::{DVec3, Vec3};
use rayscope::formats::Document;
use rayscope::frame::Settings;
use rayscope::render::ViewOptions;
use rayscope::scene::Scene;
use serde_json::{Value, json};

use crate::common::{assert_images_match, render_on_cpu, render_on_gpu_and_cpu, run_rayscope};
use crate::fixtures::{IMAGE_SIZE, TestDirectory, assert_near, create_subject, load_scene, render_image};
use crate::writers::PYRAMID;

/// An `f32` rounds the y coordinate to a multiple of 0.5.
const OFFSET: DVec3 = DVec3::new(500_000.3, 5_400_000.2, -700.1);
const SCALE: f64 = 0.1;

/// Returns `PYRAMID`, scaled by `SCALE` and translated by `offset`, in each format that has `f64` positions.
fn encode_translated(offset: DVec3) -> Vec<(&'static str, Vec<u8>)> {
    let positions =
        PYRAMID.positions.iter().map(|&position| Vec3::from(position).as_dvec3() * SCALE + offset);
    // The last vertex is not referenced.
    let positions: Vec<[f64; 3]> = positions.chain([DVec3::ZERO]).map(Into::into).collect();
    let format_vertex = |prefix: &str, [x, y, z]: [f64; 3]| format!("{prefix}{x} {y} {z}\n");
    let format_mesh = |vertex_prefix: &str, face_prefix: &str, base: u16| -> String {
        let faces = PYRAMID.faces.iter().map(|face| face.map(|index| index + base));
        let faces = faces.map(|[a, b, c]| format!("{face_prefix} {a} {b} {c}\n"));
        positions.iter().map(|&position| format_vertex(vertex_prefix, position)).chain(faces).collect()
    };
    let format_header = |format: &str| {
        format!(
            "ply\nformat {format} 1.0\nelement vertex 6\nproperty double x\nproperty double y\nproperty double z\n\
             element face 6\nproperty list uchar uchar vertex_indices\nend_header\n"
        )
    };
    let mut binary_ply = format_header("binary_big_endian").into_bytes();
    binary_ply.extend(positions.as_flattened().iter().flat_map(|value| value.to_be_bytes()));
    binary_ply.extend(PYRAMID.faces.iter().flat_map(|&[a, b, c]| [3, a as u8, b as u8, c as u8]));
    let facets = PYRAMID.faces.iter().map(|face| {
        let vertices = face.map(|index| format_vertex("vertex ", positions[usize::from(index)])).concat();
        format!("facet normal 0 0 0\nouter loop\n{vertices}endloop\nendfacet\n")
    });
    let encode_gltf = |nodes: Value, extensions: Value| {
        PYRAMID
            .to_gltf()
            .with(|gltf| (gltf.json["nodes"], gltf.json["extensions"]) = (nodes, extensions))
            .to_glb()
    };
    let scale = [SCALE; 3];
    let matrix = glam::DMat4::from_translation(offset) * glam::DMat4::from_scale(scale.into());
    let rtc = json!({"CESIUM_RTC": {"center": [offset.x, -offset.z, offset.y]}});
    vec![
        ("a.obj", format_mesh("v ", "f", 1).into()),
        ("text.ply", (format_header("ascii") + &format_mesh("", "3", 0)).into()),
        ("binary.ply", binary_ply),
        ("a.stl", format!("solid a\n{}endsolid a\n", String::from_iter(facets)).into()),
        (
            "translation.glb",
            encode_gltf(
                json!([{"children": [1]}, {"mesh": 0, "scale": scale, "translation": offset}]),
                json!({}),
            ),
        ),
        ("matrix.glb", encode_gltf(json!([{"mesh": 0, "matrix": matrix}]), json!({}))),
        ("rtc.glb", encode_gltf(json!([{"mesh": 0, "scale": scale}]), rtc)),
    ]
}

#[track_caller]
fn assert_file_bounds(scene: &Scene, offset: DVec3, [min, max]: [[f32; 3]; 2]) {
    let bounds = scene.compute_tight_bounds();
    assert_near((scene.origin - offset).as_vec3() + bounds.min, min);
    assert_near((scene.origin - offset).as_vec3() + bounds.max, max);
}

#[test]
fn distant_model_renders_like_local_model() {
    let render =
        |scene: &Scene| render_on_gpu_and_cpu(&create_subject(scene), &Settings::new([IMAGE_SIZE; 2]));
    for ((name, distant), (_, local)) in
        encode_translated(OFFSET).into_iter().zip(encode_translated(DVec3::ZERO))
    {
        let [distant, local] = [distant, local].map(|bytes| load_scene(name, bytes));
        assert_eq!(local.origin, DVec3::ZERO, "{name}");
        for (distant, local) in render(&distant).iter().zip(render(&local)) {
            assert_images_match(name, &distant.picture, &local.picture);
        }
    }
}

#[test]
fn any_offset_keeps_file_coordinates() {
    let mut rng = fastrand::Rng::with_seed(13);
    for _ in 0..20 {
        let offset = DVec3::from([(); 3].map(|()| (rng.f64() - 0.5) * 10_f64.powi(rng.i32(0..10))));
        for (name, bytes) in encode_translated(offset) {
            assert_file_bounds(&load_scene(name, bytes), offset, [[-0.2, 0.0, -0.2], [0.3, 0.4, 0.2]]);
        }
    }
}

#[test]
fn rotating_node_and_light_keep_distant_translation() {
    let gltf = PYRAMID.to_gltf().with(|gltf| {
        gltf.json["nodes"][0]["translation"] = json!(OFFSET);
        gltf.add_animation(0, "rotation", "STEP", &[[0.0, FRAC_1_SQRT_2, 0.0, FRAC_1_SQRT_2]; 2]);
        gltf.add_light(json!({"type": "point"}), json!({"translation": OFFSET + DVec3::Y * 9.1}));
    });
    let scene = load_scene("a.glb", gltf.to_glb()).at(0.0);
    assert_file_bounds(&scene, OFFSET, [[-2.0, 0.0, -3.0], [2.0, 4.0, 2.0]]);
    let rayscope::scene::Emitter::Point { position, .. } = scene.lamps[0].emitter else {
        panic!("expected a point light")
    };
    assert_near((scene.origin - OFFSET).as_vec3() + position, Vec3::Y * 9.1);
}

#[test]
fn camera_options_use_file_coordinates() {
    let [distant, local] = [OFFSET, DVec3::ZERO].map(|offset| {
        let scene = load_scene("a.obj", &encode_translated(offset)[0].1);
        let (eye, look_at) = (Some(offset + DVec3::new(0.7, 0.6, 0.9)), Some(offset));
        let subject =
            ViewOptions { eye, look_at, ..Default::default() }.subject(&Document::Scene(scene.into()));
        render_on_cpu(&subject, &Settings::new([IMAGE_SIZE; 2])).picture
    });
    assert_images_match("camera options", &distant, &local);
}

#[test]
fn info_and_cost_print_file_coordinates() {
    let directory = TestDirectory::new();
    directory.write_file("a.obj", &encode_translated(OFFSET)[0].1);
    let read_point = |command: &str, pointer: &str| -> DVec3 {
        let output = run_rayscope(directory.0.path(), &Vec::from_iter(command.split(' ')));
        let json: Value = serde_json::from_slice(&output.stdout).unwrap();
        serde_json::from_value(json.pointer(pointer).unwrap().clone()).unwrap()
    };
    assert_near((read_point("info a.obj --json", "/bounds/1") - OFFSET).as_vec3(), [0.3, 0.4, 0.2]);
    let command = "cost a.obj --json --device cpu --size 8x8 --no-advice --eye 500001.4,5400001.3,-699";
    assert_near((read_point(command, "/view/eye") - OFFSET).as_vec3(), [1.1; 3]);
}

#[test]
fn world_places_distant_model_at_its_file_coordinates() {
    let [distant, local] = [DVec3::new(500_000.0, 300.0, 5_400_000.0), DVec3::ZERO].map(|offset| {
        let directory = TestDirectory::new();
        directory.write_file("a.obj", &encode_translated(offset)[0].1);
        let position = format!("<{} {} {}>", -offset.x, offset.z, -offset.y);
        let view = "World.Observer <0.5 -1 0.5> World.LookAt <0 0 0> World.Lamp <1 -2 3> (1 1 1) 100";
        directory.load_with_warnings("a.world", format!("{view} World.Model \"a.obj\" {position}")).0
    });
    assert_file_bounds(&distant, DVec3::ZERO, [[-0.2, -0.2, 0.0], [0.3, 0.2, 0.4]]);
    assert_images_match("world", &render_image(&distant), &render_image(&local));
}

#[test]
fn outlier_does_not_prevent_recentering() {
    let obj = [&encode_translated(OFFSET)[0].1[..], b"f 1 2 6\n"].concat();
    let gltf = PYRAMID.to_gltf().with(|gltf| {
        gltf.json["nodes"][0]["translation"] = json!(OFFSET);
        gltf.add_root_node(json!({"mesh": 0, "scale": [0, 0, 0]}));
    });
    for (name, bytes) in [("a.obj", obj), ("a.glb", gltf.to_glb())] {
        let origin = load_scene(name, bytes).origin;
        assert!(origin.abs_diff_eq(OFFSET, 8.0), "{name}: {origin}");
    }
}
