//! Exports of OBJ, PLY and STL files.

use std::fmt::Write;
use std::fs;
use std::path::PathBuf;

use rayscope::formats;
use rayscope::optimize::ExportOptions;
use rayscope::render::ViewOptions;
use serde_json::json;

use super::fixtures::*;
use crate::fixtures::{TestDirectory, unwrap_scene};
use crate::writers::PYRAMID;

const MATERIALS: &str = "newmtl Leaf\nmap_Kd color.jpg\nmap_d leaf.png\nmap_Ks color.jpg\n\
    newmtl Bark\nKe 0 0 3\nmap_Kd -s 2 3 -o 0.1 0.2 -clamp on color.jpg\nbump -bm 0.5 color.jpg\n\
    newmtl Glass\nillum 7\nNi 1.3\nTf 1 0.5 0.5\n";

/// The cards, a textured triangle with a normal, one without, a glass triangle, a line and a point.
pub fn write_obj_tree(directory: &TestDirectory) -> PathBuf {
    let image = image::RgbImage::from_fn(16, 16, |x, y| [x as u8 * 16, y as u8 * 16, 200].into());
    image.save(directory.write_file("color.jpg", "")).unwrap();
    directory.write_file("tree.mtl", MATERIALS);
    let mut text = "mtllib tree.mtl\no Crown\nusemtl Leaf\n".to_owned();
    for &position @ [x, y, z] in CARDS.positions {
        let [u, v] = compute_uv(position);
        writeln!(text, "v {x} {y} {z}\nvt {u} {}", 1.0 - v).unwrap();
    }
    for [a, b, c] in CARDS.faces.iter().map(|face| face.map(|index| index + 1)) {
        writeln!(text, "f {a}/{a} {b}/{b} {c}/{c}").unwrap();
    }
    text += "v -2 -2 0\nv 0 -2 1\nv 2 -2 0\nvn 0 0.6 0.8\no Trunk\nusemtl Bark\n\
        f 13/1/1 14/7/1 1/4/1\nf 14/1 15/7 10/4\nusemtl Glass\nf 14 9 2\nl 4 11\np 15\n";
    directory.write_file("tree.obj", text)
}

#[test]
fn obj_is_trimmed_and_renders_like_source() {
    let directory = create_directory();
    let exported = export_file(&write_obj_tree(&directory), &directory, &ExportOptions::default());
    exported.assert_renders_like_source("tree", &create_front_view());
    let json = &exported.gltf.json;
    assert_eq!(exported.export.statistics.trimmed_primitives, 1);
    assert_eq!(json["nodes"], json!([{"name": "Crown", "mesh": 0}, {"name": "Trunk", "mesh": 1}]));
    assert_eq!([&json["materials"][0]["alphaMode"], &json["materials"][1]["alphaMode"]], ["BLEND", "OPAQUE"]);
    let jpeg_bytes = fs::read(directory.0.path().join("color.jpg")).unwrap();
    assert_eq!(get_view_bytes(&exported.gltf, &json["images"][1]["bufferView"]), jpeg_bytes);
    assert!(
        exported.format_warnings().contains("are not exported: map_Ks"),
        "{}",
        exported.format_warnings()
    );
}

#[test]
fn ply_and_stl_render_like_source() {
    let directory = TestDirectory::new();
    for (name, bytes) in [("shape.ply", PYRAMID.to_binary_ply(false)), ("shape.stl", PYRAMID.to_binary_stl())]
    {
        let exported = export_file(&directory.write_file(name, bytes), &directory, &ExportOptions::default());
        exported.assert_renders_like_source(name, &ViewOptions::default());
    }
}

#[test]
fn z_up_model_becomes_y_up_and_keeps_its_distance_from_origin() {
    let directory = TestDirectory::new();
    let text = "v 500000 4000000 0\nv 500002 4000000 0\nv 500000 4000002 0\nv 500000 4000000 0.5\nf 1 3 2\nf 1 2 4\n";
    let exported =
        export_file(&directory.write_file("site.obj", text), &directory, &ExportOptions::default());
    let scene = unwrap_scene(formats::open(&exported.path).unwrap());
    let corners =
        [scene.bounds().min, scene.bounds().max].map(|corner| (scene.origin + corner.as_dvec3()).to_array());
    assert_eq!(corners, [[500_000.0, 0.0, -4_000_002.0], [500_002.0, 0.5, -4_000_000.0]]);
}
