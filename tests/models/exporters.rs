//! Numbers, names and colors as particular exporters write them.

use glam::{Vec3, Vec4};
use rayscope::scene::{Scene, linear_from_srgb};
use serde_json::json;

use crate::common::assert_images_match;
use crate::fixtures::{
    TestDirectory, assert_near, get_first_material, get_first_mesh, load_scene, render_image,
};
use crate::writers::{PYRAMID, SQUARE, TestMesh};

const TRIANGLE: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\n";

#[test]
fn decimal_comma_equals_decimal_point() {
    let mesh =
        TestMesh { positions: &[[0.5, -0.25, 0.0], [1.125, 0.0, 0.0], [0.0, 1.5, 0.0]], faces: &[[0, 1, 2]] };
    let obj = mesh.to_obj().replace("f 1 2 3", "vt 0.5 2.5e-1\nvn 0.6 0 0.8\nf 1/1/1 2/1/1 3/1/1");
    for (name, text) in [("a.obj", obj), ("a.ply", mesh.to_text_ply()), ("a.stl", mesh.to_text_stl())] {
        let [comma, point] = [text.replace('.', ","), text].map(|text| load_scene(name, text));
        assert_eq!(get_first_mesh(&comma), get_first_mesh(&point), "{name}");
    }
    let directory = TestDirectory::new();
    directory.write_image("a.png", &[[9; 4]]);
    directory.write_file("a.mtl", "newmtl a\nKd 0,5 0,25 0\nd 0,75\nmap_Kd -s 2,5 1,0 a.png");
    let scene = directory.load_scene("a.obj", format!("usemtl a\n{}", SQUARE.to_obj()));
    let material = get_first_material(&scene);
    assert_eq!(material.color.extend(material.alpha), Vec4::new(0.5, 0.25, 0.0, 0.75));
    assert_eq!(material.color_map.as_ref().unwrap().texture_from_uv.matrix2.x_axis.x, 2.5);
}

#[test]
fn faces_with_non_finite_vertex_are_skipped_in_every_format() {
    const POSITIONS: &[[f32; 3]] = &[
        [-1.0, -1.0, 0.0],
        [1.0, -1.0, 0.0],
        [1.0, 1.0, 0.0],
        [-1.0, 1.0, 0.0],
        [f32::NAN; 3],
        [0.0, f32::INFINITY, 0.0],
    ];
    let encode = |mesh: &TestMesh| -> [(&str, Vec<u8>); 6] {
        [
            ("a.obj", mesh.to_obj().into()),
            ("text.ply", mesh.to_text_ply().into()),
            ("binary.ply", mesh.to_binary_ply(false)),
            ("text.stl", mesh.to_text_stl().into()),
            ("binary.stl", mesh.to_binary_stl()),
            ("a.glb", mesh.to_gltf().to_glb()),
        ]
    };
    let broken = TestMesh { positions: POSITIONS, faces: &[[0, 1, 4], [0, 1, 2], [5, 1, 2], [0, 2, 3]] };
    for ((name, bytes), (_, plain)) in encode(&broken).into_iter().zip(encode(&SQUARE)) {
        let (scene, warnings) = TestDirectory::new().load_with_warnings(name, bytes);
        assert!(warnings.ends_with("non-finite vertex position are not rendered (2 skipped)"), "{warnings}");
        assert_images_match(name, &render_image(&scene), &render_image(&load_scene(name, plain)));
    }
    for (name, bytes) in encode(&TestMesh { positions: POSITIONS, ..SQUARE }) {
        assert_eq!(load_scene(name, bytes).triangle_count(), 2, "{name}");
    }
    for notation in ["-nan(ind)", "1.#QNAN0", "-1,#IND00", "1.#INF", "1e39"] {
        let text = format!("{TRIANGLE}v {notation} 0 0\nf 1 2 3\nf 1 2 3 4\n");
        let (scene, warnings) = TestDirectory::new().load_with_warnings("a.obj", text);
        assert!(warnings.ends_with("(1 skipped)"), "{warnings}");
        assert_eq!(scene.triangle_count(), 1);
    }
}

#[test]
fn material_names_that_differ_in_non_utf8_bytes_are_distinct() {
    // The second pair ends in a backslash, as Shift JIS characters can.
    for [first, second] in [[b"\xea\xf0", b"\xf1\xf2"], [b"\x95\\", b"\x94\\"]] {
        let directory = TestDirectory::new();
        directory.write_file(
            "a.mtl",
            [b"newmtl ", &first[..], b"\nKd 1 0 0\nnewmtl ", second, b"\nKd 0 0 1\n"].concat(),
        );
        let obj =
            [TRIANGLE.as_bytes(), b"usemtl ", first, b"\nf 1 2 3\nusemtl ", second, b"\nf 3 2 1\n"].concat();
        let scene = directory.load_scene("a.obj", obj);
        assert_eq!(Vec::from_iter(scene.materials.iter().map(|material| material.color)), [Vec3::X, Vec3::Z]);
    }
}

#[test]
fn missing_texture_with_non_utf8_name_reports_encoding() {
    let directory = TestDirectory::new();
    directory.write_image("café.png", &[[9; 4]]);
    directory.write_file("a.mtl", b"newmtl a\nmap_Kd caf\xe9.png");
    let (_, warnings) = directory.load_with_warnings("a.obj", format!("usemtl a\n{}", SQUARE.to_obj()));
    assert!(warnings.contains(r#""caf\xE9.png": a.mtl is not UTF-8"#), "{warnings}");
}

#[test]
#[cfg(target_os = "linux")]
fn non_utf8_texture_name_finds_file_with_same_bytes() {
    use std::os::unix::ffi::OsStrExt;

    let directory = TestDirectory::new();
    for (name, gray) in [(b"\xe8.png", 1), (b"\xe9.png", 2)] {
        let path = directory.0.path().join(std::ffi::OsStr::from_bytes(name));
        image::GrayImage::from_pixel(1, 1, [gray].into()).save(path).unwrap();
    }
    directory.write_file("a.mtl", b"newmtl a\nmap_Kd \xe9.png");
    let scene = directory.load_scene("a.obj", format!("usemtl a\n{}", SQUARE.to_obj()));
    assert_eq!(get_first_material(&scene).color_map.as_ref().unwrap().texture.image()[(0, 0)][0], 2);
}

/// Asserts that the first two vertices have the sRGB colors (255, 102, 51) and (1, 1, 1), out of 255.
#[track_caller]
fn assert_orange_and_near_black(scene: &Scene) {
    for (color, expected) in get_first_mesh(scene).colors[..2].iter().zip([[255.0, 102.0, 51.0], [1.0; 3]]) {
        assert_near(color.truncate(), linear_from_srgb(Vec3::from(expected) / 255.0));
    }
}

#[test]
fn color_range_is_chosen_per_file() {
    for (scalar_type, [first, second]) in [
        ("uchar", ["255 102 51", "1 1 1"]),
        ("float", ["255 102 51", "1 1 1"]),
        ("double", ["1 0.4 0.2", "0.004 0.004 0.004"]),
        ("ushort", ["65535 26214 13107", "257 257 257"]),
        ("ushort", ["255 102 51", "1 1 1"]),
    ] {
        let properties =
            ["red", "green", "blue"].map(|name| format!("property {scalar_type} {name}\n")).concat();
        let vertices = [format!("0 0 0 {first}\n"), format!("1 0 0 {second}\n"), format!("0 1 0 {second}\n")];
        let ply = format!(
            "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\nproperty float z\n\
             {properties}element face 1\nproperty list uchar int vertex_indices\nend_header\n{}3 0 1 2\n",
            vertices.concat()
        );
        assert_orange_and_near_black(&load_scene("a.ply", ply));
        assert_orange_and_near_black(&load_scene("a.obj", format!("v {}f 1 2 3", vertices.join("v "))));
    }
}

#[test]
fn zbrush_block_colors_preceding_vertices() {
    let painted =
        format!("{TRIANGLE}#MRGB ffff663300010101\n#MRGB ff000000\n# End of MRGB block\nf -3 -2 -1\n");
    assert_orange_and_near_black(&load_scene("a.obj", &painted));
    assert_orange_and_near_black(&load_scene("a.obj", format!("{TRIANGLE}{painted}{TRIANGLE}")));
    let directory = TestDirectory::new();
    directory.write_image("a.png", &[[9; 4]]);
    directory.write_file("a.mtl", "newmtl a\nmap_Kd a.png");
    assert_eq!(get_first_mesh(&directory.load_scene("a.obj", format!("usemtl a\n{painted}"))).colors, []);
}

#[test]
fn ply_texnumber_selects_texture() {
    let directory = TestDirectory::new();
    directory.write_image("red.png", &[[255, 0, 0, 255], [90, 0, 0, 255]]);
    directory.write_image("blue.png", &[[0, 0, 255, 255], [0, 0, 90, 255]]);
    directory.write_file("a.mtl", "newmtl red\nmap_Kd red.png\nnewmtl blue\nmap_Kd blue.png");
    let obj =
        format!("{TRIANGLE}v 1 1 0\nvt 0 0\nvt 1 0\nusemtl blue\nf 1/1 2/2 3/1\nusemtl red\nf 2/2 4/2 3/1\n");
    let ply = "ply\nformat ascii 1.0\ncomment TextureFile red.png\ncomment TextureFile blue.png\n\
               element vertex 4\nproperty float x\nproperty float y\nproperty float z\nelement face 2\n\
               property list uchar int vertex_indices\nproperty list uchar float texcoord\nproperty int texnumber\n\
               end_header\n0 0 0\n1 0 0\n0 1 0\n1 1 0\n3 0 1 2 6 0 0 1 0 0 0 1\n3 1 3 2 6 1 0 1 0 0 0 0\n";
    let [actual, expected] =
        [("a.ply", ply), ("a.obj", &obj)].map(|(name, text)| directory.load_scene(name, text));
    assert_images_match("texnumber", &render_image(&actual), &render_image(&expected));
}

#[test]
fn vrm_is_read_as_glb() {
    let avatar = PYRAMID.to_gltf().with(|gltf| gltf.json["extensionsUsed"] = json!(["VRMC_vrm"]));
    let [actual, expected] =
        [load_scene("a.vrm", avatar.to_glb()), load_scene("a.glb", PYRAMID.to_gltf().to_glb())];
    assert_eq!(get_first_mesh(&actual), get_first_mesh(&expected));
}

#[test]
fn color_range_ignores_outlier_and_follows_ushort() {
    for (scalar_type, [color, outlier], expected) in [
        ("float", ["0.9 0.4 0.1", "2.1 0.4 0.1"], Vec3::new(0.9, 0.4, 0.1)),
        ("ushort", ["400 300 100"; 2], Vec3::new(400.0, 300.0, 100.0) / 65_535.0),
    ] {
        let properties =
            ["x", "y", "z", "red", "green", "blue"].map(|name| format!("property {scalar_type} {name}\n"));
        let ply = format!(
            "ply\nformat ascii 1.0\nelement vertex 3\n{}element face 1\nproperty list uchar int vertex_indices\n\
             end_header\n0 0 0 {color}\n1 0 0 {color}\n0 1 0 {outlier}\n3 0 1 2\n",
            properties.concat()
        );
        assert_near(
            get_first_mesh(&load_scene("a.ply", ply)).colors[0].truncate(),
            linear_from_srgb(expected),
        );
    }
}

#[test]
fn imfchan_on_color_texture_is_reported() {
    let directory = TestDirectory::new();
    directory.write_image("a.png", &[[9; 4]]);
    directory.write_file("a.mtl", "newmtl a\nmap_Kd -imfchan g a.png");
    let (_, warnings) = directory.load_with_warnings("a.obj", format!("usemtl a\n{}", SQUARE.to_obj()));
    assert!(warnings.contains("ignored: -imfchan"), "{warnings}");
}
