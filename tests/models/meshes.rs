//! PLY and STL variants that 3D scanners and CAD programs write.

use glam::{Vec2, Vec3, Vec4};

use crate::fixtures::{
    TestDirectory, compute_area, get_first_material, get_first_mesh, get_object_names, load_scene,
};
use crate::writers::{PYRAMID, SQUARE};

/// Formats an ASCII PLY file with the four vertices of a unit square, each followed by `extra_values`.
fn format_ply(properties: &str, extra_values: &str, elements: &str, records: &str) -> String {
    let points: String =
        ["0 0", "1 0", "1 1", "0 1"].map(|point| format!("{point} 0 {extra_values}\n")).concat();
    let position = "property double x\nproperty double y\nproperty double z";
    format!(
        "ply\nformat ascii 1.0\nelement vertex 4\n{position}\n{properties}\n{elements}\nend_header\n{points}{records}"
    )
}

const QUAD: &str = "element face 1\nproperty list uint8 int32 vertex_index";
const RGB: &str = "property uchar red\nproperty uchar green\nproperty uchar blue";

#[test]
fn ply_colors_are_srgb_and_opaque() {
    let scene = load_scene(
        "a.ply",
        format_ply(&format!("{RGB}\nproperty uchar alpha"), "255 188 0 0", QUAD, "4 0 1 2 3"),
    );
    assert!(get_first_mesh(&scene).colors[0].abs_diff_eq(Vec4::new(1.0, 0.5, 0.0, 1.0), 0.005));
    assert_eq!((get_first_material(&scene).color, scene.triangle_count()), (Vec3::ONE, 2));
}

#[test]
fn ply_faces_may_have_colors_and_uvs() {
    let directory = TestDirectory::new();
    directory.write_image("My Scan.png", &[[9, 9, 9, 255]]);
    let elements =
        format!("{QUAD}\nproperty list uchar float texcoord\n{RGB}\ncomment TextureFile My Scan.png");
    let scene =
        directory.load_scene("a.ply", format_ply("", "", &elements, "3 2 3 0 6 1 1 0 1 0 0.25 0 0 255"));
    assert_eq!(get_first_mesh(&scene).uvs[0], [Vec2::X, Vec2::ZERO, Vec2::new(0.0, 0.75)]);
    assert_eq!(get_first_mesh(&scene).colors, [Vec4::new(0.0, 0.0, 1.0, 1.0); 3]);
    assert!(get_first_material(&scene).color_map.is_some());
}

#[test]
fn ply_strips_keep_winding_and_unknown_elements_are_skipped() {
    let elements = "element camera 1\nproperty list uchar float view\n\
                    element tristrips 1\nproperty list int int vertex_indices";
    let strip = load_scene("a.ply", format_ply("", "", elements, "2 7 7\n5 0 1 3 2 -1"));
    assert_eq!(get_first_mesh(&strip).triangles, [[0, 1, 3], [3, 1, 2]]);
}

#[test]
fn each_stl_solid_becomes_an_object() {
    let named_solid = SQUARE.to_text_stl().replace(" shape", "\tvertex plate");
    let scene = load_scene("parts.stl", named_solid + &PYRAMID.to_text_stl().replace(" shape", ""));
    assert_eq!((get_object_names(&scene), scene.triangle_count()), (vec!["vertex plate", "parts"], 8));
}

#[test]
fn text_stl_may_be_single_line() {
    assert_eq!(
        compute_area(get_first_mesh(&load_scene("a.stl", SQUARE.to_text_stl().replace('\n', " ")))),
        4.0
    );
}

#[test]
fn binary_stl_may_have_trailing_bytes_or_zero_count() {
    let mut bytes = PYRAMID.to_binary_stl();
    bytes.extend(b"\r\n");
    assert_eq!(load_scene("a.stl", &bytes).triangle_count(), 6);
    bytes[80] = 0;
    assert_eq!(load_scene("a.stl", &bytes).triangle_count(), 6);
}

#[test]
fn text_stl_name_may_be_zero_padded() {
    assert_eq!(
        get_object_names(&load_scene("a.stl", SQUARE.to_text_stl().replace("shape", "plate\0\0\0"))),
        ["plate"]
    );
}

#[test]
fn stl_viscam_and_magics_facet_colors_load_unless_uniform() {
    let load_colors = |header: &[u8], facets: [u16; 2]| {
        let mut bytes = SQUARE.to_binary_stl();
        bytes[..header.len()].copy_from_slice(header);
        bytes[132..134].copy_from_slice(&facets[0].to_le_bytes());
        bytes[182..].copy_from_slice(&facets[1].to_le_bytes());
        Vec::from_iter(
            get_first_mesh(&load_scene("a.stl", bytes))
                .colors
                .iter()
                .step_by(3)
                .map(|color| color.truncate()),
        )
    };
    assert_eq!(load_colors(b"", [0xfc00, 0x801f]), [Vec3::X, Vec3::Z]);
    assert_eq!(load_colors(b"COLOR=\0\xff\0\xff", [0x001f, 0x8000]), [Vec3::X, Vec3::Y]);
    assert_eq!([load_colors(b"", [0xffff; 2]), load_colors(b"", [0x2020, 0])], [[], []]);
}
