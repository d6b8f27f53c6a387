//! The geometry of OBJ files.

use glam::{Vec2, Vec3, Vec4};

use crate::fixtures::{
    TestDirectory, assert_near, compute_area, get_first_mesh, get_object_names, load_scene,
    render_center_pixel,
};
use crate::writers::SQUARE;

const TRIANGLE_VERTICES: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\n";

#[test]
fn concave_face_triangulation_preserves_concavity() {
    let outline = [(0, 0), (3, 0), (3, 1), (1, 1), (1, 2), (3, 2), (3, 3), (0, 3)];
    let vertices: String = outline.iter().map(|(x, y)| format!("v {x} {y} 0\n")).collect();
    let concave = load_scene("c.obj", format!("{vertices}f 1 2 3 4 5 6 7 8"));
    assert_eq!((concave.triangle_count(), compute_area(get_first_mesh(&concave))), (6, 7.0));
    let (gap_color, surface_color) =
        (render_center_pixel(&concave), render_center_pixel(&load_scene("square.obj", SQUARE.to_obj())));
    assert!(gap_color.z > gap_color.x, "expected the blue background, got {gap_color}");
    assert!(surface_color.x > surface_color.z, "expected the reddish default material, got {surface_color}");
}

#[test]
fn faces_support_negative_indices_line_continuation_and_forward_references() {
    let expected = load_scene("a.obj", format!("{TRIANGLE_VERTICES}f 1 2 3"));
    for text in [
        format!("{TRIANGLE_VERTICES}f -3 -2 -1 # a comment"),
        format!("{TRIANGLE_VERTICES}usemtl\nf 1 \\\r\n 2 \\\n3"),
        format!("# from C:\\models\\\nf 1 2 3\n{TRIANGLE_VERTICES}"),
        format!("{TRIANGLE_VERTICES}f 1// 2/0/0 3/7/7"),
    ] {
        assert_eq!(get_first_mesh(&load_scene("a.obj", &text)), get_first_mesh(&expected), "{text}");
    }
}

#[test]
fn face_vertices_merge_only_when_all_indices_match() {
    let scene = load_scene(
        "a.obj",
        format!("{TRIANGLE_VERTICES}v 1 1 0\nvt 0.25\nvt 1 0.75\nf 1/1 2/1 3/1\nf 3/2 2/1 4/1"),
    );
    let mesh = get_first_mesh(&scene);
    assert_eq!(mesh.triangles, [[0, 1, 2], [3, 1, 4]]);
    assert_eq!(mesh.uvs[0][2..4], [Vec2::new(0.25, 1.0), Vec2::new(1.0, 0.25)]);
}

#[test]
fn vertices_without_color_default_to_white() {
    let scene = load_scene("a.obj", "v 0 0 0\nv 1 0 0 1 0 0\nv 0 1 0\nf 1 2 3");
    assert_eq!(get_first_mesh(&scene).colors, [Vec4::ONE, Vec4::new(1.0, 0.0, 0.0, 1.0), Vec4::ONE]);
}

#[test]
fn smoothing_group_smooths_only_interior_edges() {
    let load_normals = |first_group: &str, second_group: &str| {
        let vertices = "v 0 1 0\nv 0 1 1\nv 1 0 0\nv -1 0 0\n";
        get_first_mesh(&load_scene(
            "a.obj",
            format!("{vertices}s {first_group}\nf 1 2 3\ns {second_group}\nf 2 1 4"),
        ))
        .normals
        .clone()
    };
    assert_near(load_normals("1", "1")[0], Vec3::Y);
    assert_near(load_normals("1", "2")[0], Vec3::new(1.0, 1.0, 0.0).normalize());
    assert_eq!(load_normals("off", "0"), []);
}

#[test]
fn invalid_normals_fall_back_to_geometric_normal() {
    let directory = TestDirectory::new();
    directory.write_file("a.mtl", "newmtl mirror\nKd 0\nKs 1 0.5 0.5\nillum 5");
    let render_mirror =
        |normal: &str| {
            let faces = "f 1//1 2//1 3//1\nf 1//1 3//1 4//1\nf 1//1 1//1 2//1";
            let vertices = "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0";
            render_center_pixel(&directory.load_scene(
                "a.obj",
                format!("mtllib a.mtl\nusemtl mirror\n{vertices}\nvn {normal}\n{faces}"),
            ))
        };
    for invalid_normal in ["0 0 0", "nan nan nan", "-1.#IND00 -1.#IND00 -1.#IND00"] {
        assert_eq!(render_mirror(invalid_normal), render_mirror("0 0 1"), "{invalid_normal}");
    }
}

#[test]
fn object_names_come_from_distinguishing_statement() {
    for (statements, expected_names) in [
        (["o Cup\ng part", "o Saucer\ng part"], vec!["Cup", "Saucer"]),
        (["o Scene\ng Cup", "g Saucer"], vec!["Cup", "Saucer"]),
        (["usemtl Glaze", "usemtl Gold"], vec!["Glaze", "Gold"]),
        (["g default", ""], vec!["tea set"]),
    ] {
        let faces: String = statements.iter().map(|statement| format!("{statement}\nf 1 2 3\n")).collect();
        assert_eq!(
            get_object_names(&load_scene("tea set.obj", format!("{TRIANGLE_VERTICES}{faces}"))),
            expected_names
        );
    }
}
