//! A mesh renders identically in every file format and text encoding.

use crate::common::assert_images_match;
use crate::fixtures::{load_scene, render_image};
use crate::writers::PYRAMID;

#[test]
fn mesh_renders_identically_across_obj_ply_stl_and_across_gltf_encodings() {
    let files = PYRAMID.encode_all_formats();
    let is_gltf = |name: &str| name.contains(".gl");
    for group in files.chunk_by(|left, right| is_gltf(left.0) == is_gltf(right.0)) {
        let expected = render_image(&load_scene(group[0].0, &group[0].1));
        for (name, bytes) in group {
            let scene = load_scene(name, bytes);
            assert_eq!(scene.triangle_count(), 6, "{name}");
            assert_images_match(name, &render_image(&scene), &expected);
        }
    }
}

#[test]
fn text_models_load_identically_for_any_encoding_and_whitespace() {
    let texts = [
        ("shape.obj", PYRAMID.to_obj()),
        ("shape.ply", PYRAMID.to_text_ply()),
        ("shape.stl", PYRAMID.to_text_stl()),
        ("shape.gltf", PYRAMID.to_gltf().to_json()),
    ];
    for (name, text) in texts {
        let text_with_bom = format!("\u{feff}{text}");
        let encodings: [Vec<u8>; 8] = [
            text.replace('\n', "\r\n").into(),
            text.replace('\n', "\r").into(),
            text.replace('\n', " \n\n").into(),
            text.replace(' ', "\t").into(),
            text.trim_end().into(),
            text_with_bom.clone().into(),
            text_with_bom.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            text_with_bom.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        ];
        let expected = render_image(&load_scene(name, &text));
        for (index, bytes) in encodings.iter().enumerate() {
            let non_ascii_name = format!("é {index} {}", name.to_uppercase());
            assert_images_match(
                &non_ascii_name,
                &render_image(&load_scene(&non_ascii_name, bytes)),
                &expected,
            );
        }
    }
}

#[test]
fn keywords_are_case_insensitive() {
    for (name, text) in
        [("a.obj", PYRAMID.to_obj()), ("a.ply", PYRAMID.to_text_ply()), ("a.stl", PYRAMID.to_text_stl())]
    {
        assert_eq!(load_scene(name, text.to_uppercase()).triangle_count(), 6, "{name}");
    }
}

#[test]
fn non_utf8_byte_in_comment_or_name_is_tolerated() {
    let ply = PYRAMID.to_binary_ply(false);
    let files = [
        ("a.obj", [b"# gr\xfcn\n", PYRAMID.to_obj().as_bytes()].concat()),
        ("a.ply", [b"ply\ncomment gr\xfcn\nMade by a scanner\n", &ply[4..]].concat()),
        ("a.stl", [b"solid gr\xfcn", &PYRAMID.to_text_stl().as_bytes()[5..]].concat()),
    ];
    for (name, bytes) in files {
        assert_eq!(
            load_scene(name, bytes).compute_tight_bounds().max,
            glam::Vec3::new(3.0, 4.0, 2.0),
            "{name}"
        );
    }
}
