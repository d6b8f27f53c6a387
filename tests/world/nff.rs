use glam::Vec3;
use rayscope::formats;
use rayscope::scene::{Classic, Projection, Shape, Surface};

use crate::*;

pub const SAMPLE_SOURCE: &str = "\
# a comment
b 0.1 0.2 0.3
v
from 0 -9 2
at 0 0 0
up 0 0 1
angle 90
hither 1
resolution 8 5
l 1 2 3
l 4 5 6 1 0.5 0#glued
l 0 0 9
l 0 -9 9
f 1 0 0 0.6 0.3 10 0 0
p 3 0 0 0  1 0 0  0 1 0
p 4 0 0 1  1 0 1  1 1 1  0 1 1
s 0 0 0 -1
f 0 1 0 1 0 1 0.5 1.5
c
0 0 0 1
0 0 2 0.5
pp 3 0 0 0 0 0 1  1 0 0 0 0 1  0 1 0 0 1 1
p 3 0 0 0  1 0 0  0 1 0
";

fn open_nff(text: &str) -> Result<LoadedDocument, Diagnostics> {
    formats::open(TestDirectory::new().write_file("scene.NFF", text))
}

#[test]
fn angle_spans_outer_pixel_centers() {
    let scene = unwrap_scene(open_nff(SAMPLE_SOURCE));
    let Projection::Perspective { fov } = scene.camera.projection else {
        panic!("expected a perspective projection")
    };
    assert!(((fov.to_radians() / 2.0).tan() - 1.25).abs() < 1e-5);
    assert_eq!((scene.size, scene.max_depth), (Some([8, 5]), Some(5)));
}

#[test]
fn four_lights_and_ambient_are_each_scaled_by_one_quarter() {
    let scene = unwrap_scene(open_nff(SAMPLE_SOURCE));
    assert_near(scene.ambient, Vec3::splat(0.25));
    assert_near(scene.lamps[0].color, Vec3::splat(0.25));
    assert_near(scene.lamps[1].color, [0.25, 0.125, 0.0]);
}

#[test]
fn fill_maps_to_blinn_phong_and_zero_ior_becomes_one() {
    let (diffuse, specular) = (0.6, 0.3);
    let expected = Classic { mirror: specular, diffuse, specular, concentration: 40.0, ..Classic::default() };
    let materials = unwrap_scene(open_nff(SAMPLE_SOURCE)).materials;
    assert_eq!(materials[0].surface, Surface::BlinnPhong(expected));
    assert!(matches!(materials[1].surface, Surface::BlinnPhong(Classic { trans: 0.5, velocity: 1.5, .. })));
}

#[test]
fn transmissive_fill_reduces_ambient_and_preserves_direct_lighting() {
    let scene =
        unwrap_scene(open_nff(&format!("{SAMPLE_SOURCE}\nf 1 1 1 0.125 0.0625 9 0.875 1.5 s 0 0 0 1")));
    let Surface::BlinnPhong(glass) = scene.materials.last().unwrap().surface else {
        panic!("expected a Blinn-Phong surface")
    };
    assert_eq!(
        [glass.material, glass.material * glass.diffuse, glass.material * glass.specular],
        [0.125, 0.125, 0.0625]
    );
}

#[test]
fn each_fill_is_one_object_and_consecutive_polygons_share_one_mesh() {
    let scene = unwrap_scene(open_nff(SAMPLE_SOURCE));
    assert_eq!((get_object_names(&scene), scene.geometries.len()), (vec!["f:14", "f:18"], 1));
    let summary = get_parts(&scene).iter().map(|part| match &part.shape {
        Shape::Mesh(mesh) => {
            (part.object, format!("{} with {} normals", mesh.triangles.len(), mesh.normals.len()))
        }
        shape => (part.object, format!("{}", shape.bounds().size())),
    });
    let expected = [
        (0, "3 with 0 normals"),
        (0, "[2, 2, 2]"),
        (1, "[2, 2, 2]"),
        (1, "1 with 3 normals"),
        (1, "1 with 0 normals"),
    ];
    assert_eq!(Vec::from_iter(summary), expected.map(|(object, shape)| (object, shape.to_owned())));
}

#[test]
fn parsing_ignores_line_endings_and_case() {
    let format_scene = |text: &str| format!("{:?}", unwrap_scene(open_nff(text)));
    assert_eq!(
        format_scene(&format!("\u{feff}{}", SAMPLE_SOURCE.to_uppercase().replace('\n', "\r\n"))),
        format_scene(SAMPLE_SOURCE)
    );
}

#[test]
fn parser_reports_every_invalid_entity() {
    let errors =
        open_nff("s 0 0 0\ns 0 0 0 1,5\nv q 1 2\np 4e9\ns 0 nan 0 1\nangle 0\np 3 0 0 0").unwrap_err().0;
    let expected = [
        "1:7: expected a number after this token (usage: s x y z radius)",
        "2:9: expected a finite number, found \"1,5\" (write decimals with a point",
        "3:3: expected an NFF entity",
        "4:3: 4000000000 vertices in a polygon exceed the limit",
        "5:5: expected a finite number",
        "6:7: angle is 0, expected a value between 0 and 180",
        "7:9: expected a number after this token",
    ];
    assert_eq!(errors.len(), expected.len());
    errors
        .iter()
        .zip(expected)
        .for_each(|(error, expected)| assert_contains(&error.format_summary(), expected));
}

#[test]
fn empty_scene_and_zero_view_direction_produce_warnings() {
    let get_first_warning = |text| {
        formats::open(TestDirectory::new().write_file("a.nff", text)).unwrap().warnings[0].format_summary()
    };
    assert_contains(&get_first_warning(""), "the scene is empty");
    assert_contains(
        &get_first_warning("from 1 1 1 at 1 1 1 s 5 0 0 1"),
        "\"from\" and \"at\" are the same point",
    );
}
