//! Truncated, inconsistent and randomly mutated files.

use std::io::ErrorKind;
use std::net::TcpListener;
use std::panic::catch_unwind;

use fastrand::Rng;
use rayscope::formats;
use rayscope::frame::Settings;
use serde_json::{Value, json};

use crate::common::render_on_cpu;
use crate::fixtures::{TestDirectory, assert_rejected, create_subject, unwrap_scene};
use crate::writers::{GltfBuilder, PYRAMID};

#[test]
fn truncated_file_reports_truncation() {
    for (name, bytes) in PYRAMID.encode_all_formats() {
        let truncated_count = if name == "text.stl" { 40 } else { 4 };
        assert_rejected(name, &bytes[..bytes.len() - truncated_count], "truncated");
        assert_rejected(name, "", "the file is empty");
        assert_rejected(name, "version https://git-lfs.github.com/spec/v1\noid sha256:0", "git lfs pull");
    }
    let (directory, gltf) = (TestDirectory::new(), PYRAMID.to_gltf());
    let buffer = directory.write_file("a.bin", &gltf.binary[..50]);
    assert_rejected(
        "a.gltf",
        gltf.to_json_with_buffer_uri(buffer.to_str().unwrap()),
        "buffer 0 is truncated",
    );
    assert_rejected(
        "a.gltf",
        gltf.to_json_with_buffer_uri("missing.bin"),
        "cannot find the buffer \"missing.bin\"",
    );
}

#[test]
fn inconsistent_gltf_reports_cause() {
    for (pointer, value, cause) in [
        ("/accessors/0/count", json!(4), "index 4 is out of range"),
        ("/accessors/0/count", json!(u64::MAX), "accessor 0: count 18446744073709551615 requires"),
        ("/accessors/1/count", json!(4_000_000_000u64), "exceed the limit"),
        ("/accessors/1/count", json!(-1), "a.gltf:"),
        ("/accessors/1/bufferView", json!(7), "buffer view 7 is out of range"),
        ("/accessors/0/componentType", json!(1), "componentType is 1, expected"),
        ("/meshes/0/primitives/0/material", json!(1), "material 1 is out of range"),
        ("/materials/0", json!({"normalTexture": {"index": 2}}), "texture 2 is out of range"),
        ("/nodes", json!([{"mesh": 3}]), "mesh 3 is out of range"),
        ("/nodes", json!([{"children": [0]}]), "cycle"),
        ("/nodes", json!([{"children": [1]}, {"children": [2]}, {"children": [1]}]), "cycle"),
        ("/nodes", json!([{"mesh": 0, "scale": [1e39, 1, 1]}]), "not finite"),
        ("/nodes", json!([{"mesh": 0, "scale": [1e30, 1, 1]}]), "units from the origin"),
        (
            "/nodes",
            (1..2000).map(|next| json!({"children": [next]})).chain([json!({})]).collect(),
            "nested nodes",
        ),
        ("/materials", json!(vec![json!({}); 100_001]), "materials exceed the limit"),
        ("/asset/version", json!("1.0"), "asset.version is 1.0"),
        ("/asset", json!({"version": "2.1", "minVersion": "2.1"}), "asset.minVersion is 2.1"),
        ("/accessors/1/count", json!(1.5), "a.gltf:"),
        ("/accessors/0", json!({"componentType": 5126, "type": "VEC3", "count": 5e7}), "has no buffer view"),
    ] {
        let gltf = PYRAMID.to_gltf().with(|gltf| *gltf.json.pointer_mut(pointer).unwrap() = value);
        assert_rejected("a.gltf", gltf.to_json(), cause);
    }
    let unknown = PYRAMID.to_gltf().with(|gltf| gltf.json["extensionsRequired"] = json!(["ACME_voxels"]));
    assert_rejected("a.glb", unknown.to_glb(), "ACME_voxels");
    let length = format!("\"byteLength\": {},\n      \"uri", PYRAMID.to_gltf().binary.len());
    let oversized = PYRAMID.to_gltf().to_json().replace(&length, "\"byteLength\": 3000000000, \"uri");
    assert_rejected("a.gltf", oversized, "bytes in a model's buffers");
    let decompression_bomb =
        PYRAMID.to_meshopt_gltf().to_json().replace("\"count\": 5", "\"count\": 900000000");
    assert_rejected("a.gltf", decompression_bomb, "decompressed data");
}

#[test]
fn inconsistent_mesh_reports_cause() {
    let (obj, ply, stl) = (PYRAMID.to_obj(), PYRAMID.to_text_ply(), PYRAMID.to_text_stl());
    for (name, text, cause) in [
        ("a.obj", obj.replace("f 1 2 3", "f 1 2 9"), "a.obj:6:7: vertex 9 is out of range"),
        ("a.obj", obj.replace("f 1 2 3", "f 0 1 2"), "indices count from 1"),
        ("a.obj", obj.replace("f 1 2 3", "f -6 1 2"), "vertex -6 is out of range"),
        ("a.obj", obj.replace("v 1 4 -1", "v 1,4,-1"), "a.obj:5:3: expected a number"),
        (
            "a.obj",
            (0..2000).fold(obj.clone(), |text, index| format!("{text}mtllib {index}\n")),
            "material libraries",
        ),
        ("a.obj", "<html>Not found</html>".into(), "no vertices"),
        ("a.ply", ply.replace("3 0 1 2", "3 0 1 5"), "vertex 5 is out of range"),
        ("a.ply", ply.replace("3 0 1 2", "3 0 1 -1"), "out of range"),
        ("a.ply", ply.replace("vertex 5", "vertex 999999"), "truncated"),
        ("a.ply", ply.replace("vertex 5", "vertex 99999999999"), "vertices in a PLY file exceed"),
        (
            "a.ply",
            ply.replace("ascii", "binary_big_endian").replace("vertex 5", "vertex 999999"),
            "cannot fit",
        ),
        ("a.stl", stl.replace("vertex 1 4", "vertex x 4"), "expected a number"),
        ("a.stl", format!("{:80}\x7f\x7f\x7f\x7f", ""), "declares 2139062143 triangles"),
        ("a.stl", format!("{:80}\x7f\x7f\x7f\x7f", ""), "exceed the limit"),
    ] {
        assert_rejected(name, text, cause);
    }
}

#[test]
fn warning_count_is_capped() {
    let directory = TestDirectory::new();
    directory.write_file("a.mtl", "newmtl a");
    let faces: String = (0..5000).map(|index| format!("usemtl {index}\nf 1 2 3\n")).collect();
    let (_, warnings) =
        directory.load_with_warnings("a.obj", format!("mtllib a.mtl\n{}{faces}", PYRAMID.to_obj()));
    assert_eq!(warnings.lines().count(), formats::limits::MAX_REPORTED_ERRORS);
}

#[test]
fn network_uris_are_never_fetched() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let url = format!("http://{}/file", server.local_addr().unwrap());
    assert_rejected("a.gltf", PYRAMID.to_gltf().to_json_with_buffer_uri(&url), "is a network URI");
    let gltf = PYRAMID.to_gltf().with(|builder| {
        builder.json["materials"][0]["normalTexture"] = json!({"index": builder.add_texture(&url)})
    });
    assert!(TestDirectory::new().load_with_warnings("a.glb", gltf.to_glb()).1.contains("is a network URI"));
    assert!(
        TestDirectory::new()
            .load_with_warnings("a.obj", format!("mtllib {url}\n{}", PYRAMID.to_obj()))
            .1
            .contains("cannot find")
    );
    assert_eq!(server.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

/// Writes `bytes` to `name`, then opens and renders `entry_name`. Returns false if loading reports an error.
fn try_open_and_render(directory: &TestDirectory, name: &str, bytes: &[u8], entry_name: &str) -> bool {
    directory.write_file(name, bytes);
    let path = directory.0.path().join(entry_name);
    let result = catch_unwind(|| match formats::open(path) {
        Ok(loaded) => {
            let scene = unwrap_scene(loaded).at(0.7);
            assert!(scene.camera.eye.is_finite(), "{:?}", scene.camera);
            assert!(scene.lamps.iter().all(|light| light.color.is_finite()), "{:?}", scene.lamps);
            render_on_cpu(&create_subject(&scene), &Settings::new([4, 4]));
            true
        }
        Err(errors) => {
            assert!(
                errors.to_string().contains(&*directory.0.path().to_string_lossy()),
                "the error lacks the file path: {errors}"
            );
            false
        }
    });
    result.unwrap_or_else(|_| panic!("panic on {name} with contents: {}", bytes.escape_ascii()))
}

fn mutate_bytes(bytes: &[u8], rng: &mut Rng) -> Vec<u8> {
    const TOKENS: [&str; 10] = ["-", "0", "9", "nan", "e38", "e-40", "4294967295", "\n", "\\\n", "é"];
    let mut bytes = bytes.to_vec();
    for _ in 0..rng.usize(1..4) {
        let start = rng.usize(..bytes.len());
        let end = (start + rng.usize(1..20)).min(bytes.len() - 1).max(start);
        match rng.u8(..5) {
            0 => bytes[start] = rng.u8(..),
            1 => bytes[start] ^= 1 << rng.u8(..8),
            2 => _ = bytes.drain(start..end),
            3 => _ = bytes.splice(start..start, bytes[start..end].to_vec()),
            _ => _ = bytes.splice(start..start, TOKENS[rng.usize(..TOKENS.len())].bytes()),
        }
    }
    bytes
}

#[test]
fn mutated_file_of_any_format_renders_or_reports_error() {
    let (directory, mut rng) = (TestDirectory::new(), Rng::with_seed(8));
    let library =
        "newmtl a\nKd 1 0.5 0\nKs 1\nKe 2\nNs 9\nd 0.5\nillum 5\nmap_Kd -s 2 2 a.png\nbump -bm 1 a.png\n";
    let faces = "vt 0 1\nvn 0 1 0\ns 1\ng a\nf 1/1 2/1 3/1 4/1 5/1\nf -1//1 -2//1 -3//1\n";
    let textured = format!("mtllib a.mtl\nusemtl a\n{}{faces}", PYRAMID.to_obj());
    directory.write_image("a.png", &[[1, 2, 3, 4]; 2]);
    let mut files = PYRAMID.encode_all_formats();
    files.extend([("textured.obj", textured.into()), ("a.mtl", library.into())]);
    for (name, bytes) in files {
        directory.write_file("a.mtl", library);
        let entry_name = if name == "a.mtl" { "textured.obj" } else { name };
        let rendered_count = (0..300)
            .filter(|_| try_open_and_render(&directory, name, &mutate_bytes(&bytes, &mut rng), entry_name))
            .count();
        // An invalid material library produces only warnings.
        let expected = if name == "a.mtl" { 300..301 } else { 1..300 };
        assert!(
            expected.contains(&rendered_count),
            "{name}: {rendered_count} rendered, expected {expected:?}"
        );
        directory.write_file(name, bytes);
    }
}

/// Adds skinning, a morph target, a sparse accessor, a texture, a camera, a light, instancing and animation.
fn add_all_features(mut gltf: GltfBuilder) -> GltfBuilder {
    let (uv, normal) =
        (gltf.add_float_accessor(&[[0.5; 2]; 5]), gltf.add_float_accessor(&[[0.0, 1.0, 0.0]; 5]));
    let (joints, weights) =
        (gltf.add_accessor(&[[0u8; 4]; 5], 5121, "VEC4"), gltf.add_float_accessor(&[[0.25; 4]; 5]));
    let attributes = &mut gltf.primitive_mut()["attributes"];
    (attributes["TEXCOORD_0"], attributes["NORMAL"]) = (uv.into(), normal.into());
    (attributes["JOINTS_0"], attributes["WEIGHTS_0"]) = (joints.into(), weights.into());
    gltf.primitive_mut()["targets"] = json!([{"POSITION": normal}]);
    let sparse = json!({"bufferView": 1, "componentType": 5123, "byteOffset": 0});
    gltf.json["accessors"][normal]["sparse"] =
        json!({"count": 1, "indices": sparse, "values": {"bufferView": 0}});
    let transform = json!({"KHR_texture_transform": {"scale": [1, 2], "rotation": 1}});
    let texture_info =
        json!({"index": gltf.add_texture("a.png"), "texCoord": 0, "scale": 1, "extensions": transform});
    let volume = json!({"thicknessFactor": 1, "attenuationDistance": 1, "attenuationColor": [1, 0.5, 0]});
    let glass =
        json!({"KHR_materials_volume": volume, "KHR_materials_transmission": {"transmissionFactor": 1}});
    gltf.json["materials"][0] =
        json!({"normalTexture": texture_info, "emissiveFactor": [1, 1, 1], "extensions": glass});
    gltf.push("cameras", json!({"perspective": {"yfov": 1}}));
    let light = json!({"type": "spot", "intensity": 5, "range": 50, "spot": {"outerConeAngle": 1}});
    let joint =
        gltf.add_light(light, json!({"camera": 0, "translation": [0, 1, 9], "rotation": [0, 0, 0, 1]}));
    gltf.push("skins", json!({"joints": [joint]}));
    gltf.add_root_node(json!({"mesh": 0, "skin": 0, "weights": [1]}));
    let instancing = json!({"EXT_mesh_gpu_instancing": {"attributes": {"SCALE": normal}}});
    gltf.add_root_node(json!({"mesh": 0, "matrix": glam::Mat4::IDENTITY, "extensions": instancing}));
    gltf.add_animation(0, "scale", "CUBICSPLINE", &[[1.0; 3]; 6]);
    gltf.add_animation(joint, "rotation", "LINEAR", &[[0.0, 0.0, 0.0, 1.0], [0.6, 0.0, 0.0, 0.8]]);
    gltf.add_animation(0, "weights", "LINEAR", &[[0.0], [1.0]]);
    gltf
}

/// Returns the JSON pointer of every number in `value`, prefixed with `pointer`.
fn find_number_pointers(value: &Value, pointer: &str) -> Vec<String> {
    match value {
        Value::Number(_) => vec![pointer.into()],
        Value::Array(items) => (0..)
            .zip(items)
            .flat_map(|(index, item)| find_number_pointers(item, &format!("{pointer}/{index}")))
            .collect(),
        Value::Object(items) => items
            .iter()
            .flat_map(|(key, item)| find_number_pointers(item, &format!("{pointer}/{key}")))
            .collect(),
        _ => Vec::new(),
    }
}

#[test]
fn extreme_gltf_numbers_do_not_panic() {
    let directory = TestDirectory::new();
    directory.write_image("a.png", &[[1, 2, 3, 4]; 2]);
    let extreme_values = [
        json!(0),
        json!(3),
        json!(-1),
        json!(u32::MAX),
        json!(u64::MAX),
        json!(1e-40),
        json!(3e38),
        json!(1e39),
    ];
    for gltf in [add_all_features(PYRAMID.to_meshopt_gltf()), PYRAMID.to_draco_gltf()] {
        assert!(try_open_and_render(&directory, "a.glb", &gltf.to_glb(), "a.glb"));
        for pointer in find_number_pointers(&gltf.json, "") {
            for value in &extreme_values {
                let mutated =
                    gltf.clone().with(|gltf| *gltf.json.pointer_mut(&pointer).unwrap() = value.clone());
                try_open_and_render(&directory, "a.glb", &mutated.to_glb(), "a.glb");
            }
        }
    }
}
