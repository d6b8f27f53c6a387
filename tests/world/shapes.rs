use std::f32::consts::PI;

use glam::{Vec2, Vec3, Vec3Swizzles};
use rayscope::scene::{Cone, Shape};

use crate::*;

/// Makes boxes and lathes meshes.
const EMISSIVE: &str = "World.Material (1 1 1) emission 1";

fn parse_mesh(text: &str) -> Mesh {
    get_parts(&parse_scene(text))[0].shape.as_mesh().unwrap().clone()
}

fn compute_volume(mesh: &Mesh) -> f32 {
    (0..mesh.triangles.len())
        .map(|index| mesh.triangle_positions(index))
        .map(|[a, b, c]| a.dot(b.cross(c)) / 6.0)
        .sum()
}

#[test]
fn concave_polygon_preserves_area_and_counterclockwise_winding() {
    let c_shape =
        parse_mesh("World.Polygon <0 0 0> <3 0 0> <3 1 0> <1 1 0> <1 2 0> <3 2 0> <3 3 0> <0 3 0> <0 0 0>");
    assert_near(compute_vector_area(&c_shape), [0.0, 0.0, 7.0]);
    assert_near(compute_vector_area(&parse_mesh("World.Polygon <0 0 0> <0 2 0> <2 0 0>")), [0.0, 0.0, -2.0]);
}

#[test]
fn polygon_uvs_follow_first_edge_in_world_units() {
    let mesh = parse_mesh("World.Polygon <5 5 1> <5 5 1> <5 9 1> <2 9 1>");
    assert_eq!(mesh.uvs[0], [Vec2::ZERO, Vec2::new(4.0, 0.0), Vec2::new(4.0, 3.0)]);
}

#[test]
fn prism_is_closed_and_outward_facing_for_any_edge_order() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..20 {
        // An L-shaped outline of area 3, extruded between z = 1 and z = 3 in either direction.
        let mut outline = [(0, 0), (2, 0), (2, 1), (1, 1), (1, 2), (0, 2)];
        outline.rotate_left(rng.usize(..6));
        if rng.bool() {
            outline.reverse();
        }
        let (bottom, top) = if rng.bool() { (1, 3) } else { (3, 1) };
        let edges = outline.map(|(x, y)| format!("<{x} {y} {bottom}><{x} {y} {top}>")).join(" ");
        let prism = parse_mesh(&format!("World.Cylinder {edges}"));
        assert_near(compute_vector_area(&prism), Vec3::ZERO);
        assert!((compute_volume(&prism) - 6.0).abs() < 1e-4, "{edges}");
    }
}

#[test]
fn prism_with_coincident_top_vertices_is_pyramid() {
    let pyramid = parse_mesh("World.Cylinder <0 0 0><1 1 3> <0 2 0><1 1 3> <2 2 0><1 1 3> <2 0 0><1 1 3>");
    assert_eq!(pyramid.triangles.len(), 6);
    assert!((compute_volume(&pyramid) - 4.0).abs() < 1e-5);
}

#[test]
fn cone_parses_base_and_apex() {
    let expected = Cone { base: Vec3::X, base_radius: 2.0, apex: Vec3::Z, apex_radius: 0.0 };
    assert!(
        matches!(get_parts(&parse_scene("World.Cone <1 0 0> 2 <0 0 1> 0"))[0].shape, Shape::Cone(cone) if cone == expected)
    );
}

#[test]
fn degenerate_or_non_planar_polygon_produces_located_warning() {
    let text = "World.Polygon <0 0 0> <1 1 1> <2 2 2>\nWorld.Polygon <0 0 0> <1 0 0> <1 1 1> <0 1 0>";
    let loaded = TestDirectory::new().open_world(text).unwrap();
    assert_contains(&loaded.warnings[0].format_summary(), "1:31: the shape has zero area");
    assert_contains(&loaded.warnings[1].format_summary(), "2:39: the polygon's vertices are not coplanar");
    assert_eq!(unwrap_scene(Ok(loaded)).triangle_count(), 2);
}

/// Steiner's formula gives the volume of a box that is dilated by a radius.
#[test]
fn emissive_box_is_closed_and_has_expected_volume() {
    for radius in [0.0_f32, 0.25, 1.0] {
        let mesh = parse_mesh(&format!("{EMISSIVE} World.Box <1 -1 0> <3 2 4> {radius}"));
        let inner_size = Vec3::new(2.0, 3.0, 4.0) - 2.0 * radius;
        let expected = inner_size.element_product()
            + 2.0 * radius * inner_size.dot(inner_size.yzx())
            + PI * radius * radius * (inner_size.element_sum() + 4.0 / 3.0 * radius);
        assert_near(compute_vector_area(&mesh), Vec3::ZERO);
        assert_near(mesh.bounds().size(), [2.0, 3.0, 4.0]);
        assert!((compute_volume(&mesh) / expected - 1.0).abs() < 0.02, "radius {radius}");
    }
    assert_eq!(parse_mesh(&format!("{EMISSIVE} World.Box <0 0 0> <1 1 1>")).triangles.len(), 12);
}

#[test]
fn emissive_lathe_has_expected_volume_and_creases() {
    let cylinder = parse_mesh(&format!("{EMISSIVE} World.Lathe <5 0 0> 0 0  2 0  2 3  0 3"));
    assert!((compute_volume(&cylinder) / (PI * 4.0 * 3.0) - 1.0).abs() < 0.005);
    for (index, corners) in cylinder.triangles.iter().enumerate() {
        let [a, b, c] = cylinder.triangle_positions(index);
        let face_normal = (b - a).cross(c - a).normalize();
        assert!(corners.iter().all(|&corner| cylinder.normals[corner as usize].dot(face_normal) > 0.99));
    }
}

#[test]
fn polygons_share_mesh_with_smooth_shapes() {
    let polygon = "World.Polygon <0 0 0> <1 0 0> <0 1 0>";
    let mesh =
        parse_mesh(&format!("{EMISSIVE} World.Name \"All\" {polygon} World.Box <0 0 1> <1 1 2> {polygon}"));
    assert_eq!((mesh.triangles.len(), mesh.normals.len()), (14, mesh.positions.len()));
    assert_eq!(mesh.normals[..4], [Vec3::ZERO, Vec3::ZERO, Vec3::ZERO, Vec3::NEG_X]);
}

#[test]
fn box_accepts_any_two_opposite_corners() {
    let [actual, expected] = ["<3 -1 4> <1 2 0>", "<1 -1 0> <3 2 4>"]
        .map(|corners| parse_mesh(&format!("{EMISSIVE} World.Box {corners} 0.25")));
    assert_eq!(actual.positions, expected.positions);
}

#[test]
fn chamfer_of_lathe_leaves_adjacent_faces_flat() {
    let lathe = parse_mesh(&format!("{EMISSIVE} World.Lathe <0 0 0> 8 0  8 9  7 10  0 10"));
    for (position, &normal) in lathe.positions.iter().zip(&lathe.normals) {
        assert_near(normal, if position.z == 10.0 { Vec3::Z } else { position.with_z(0.0) / 8.0 });
    }
}

#[test]
fn empty_box_or_lathe_is_rejected() {
    let errors =
        TestDirectory::new().collect_errors("World.Box <0 0 0> <1 0 1>\nWorld.Lathe <0 0 0> 0 0 0 1");
    assert_contains(&errors[0], "expected a point that differs from min on every axis");
    assert_contains(&errors[1], "the profile has zero area");
}
