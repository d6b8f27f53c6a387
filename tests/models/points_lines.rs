//! Points and lines in glTF, OBJ and PLY, and their automatic size.

use std::sync::Arc;

use glam::{Vec3, vec3};
use rayscope::render::{SceneSetup, ViewOptions};
use rayscope::scene::{Scene, SweptSpheres, Topology};
use serde_json::json;

use crate::common::assert_images_match;
use crate::fixtures::*;
use crate::writers::{GltfBuilder, PYRAMID};

const CORNERS: [[f32; 3]; 4] = [[-1.0, -1.0, 1.0], [1.0, -1.0, -1.0], [1.0, 1.0, 1.0], [-1.0, 1.0, -1.0]];
const PLY_HEADER: &str =
    "ply\nformat ascii 1.0\nelement vertex 4\nproperty float x\nproperty float y\nproperty float z\n";

fn format_vertices(prefix: &str) -> String {
    CORNERS.map(|[x, y, z]| format!("{prefix}{x} {y} {z}\n")).concat()
}

fn format_ply_edges(properties: &str, records: &[&str]) -> String {
    let header = format!(
        "{PLY_HEADER}element edge {}\nproperty int vertex1\nproperty int vertex2\n{properties}",
        records.len()
    );
    format!("{header}end_header\n{}{}", format_vertices(""), records.join("\n"))
}

fn create_gltf(mode: u32, positions: &[[f32; 3]]) -> GltfBuilder {
    PYRAMID.to_gltf().with(|gltf| {
        *gltf.primitive_mut() = json!({"mode": mode, "material": 0, "attributes": {"POSITION": gltf.add_float_accessor(positions)}});
    })
}

fn collect_shapes(scene: &Scene) -> Vec<&SweptSpheres> {
    scene
        .geometries
        .iter()
        .flat_map(|geometry| &geometry.parts)
        .filter_map(|part| part.shape.as_swept_spheres())
        .collect()
}

/// Returns the indices into `CORNERS` of the first shape's vertices.
fn collect_corners(scene: &Scene) -> (Topology, Vec<usize>) {
    let shape = collect_shapes(scene)[0];
    let find_corner = |&vertex: &u32| {
        CORNERS
            .iter()
            .position(|&corner| shape.vertices().positions[vertex as usize] == corner.into())
            .unwrap()
    };
    (shape.topology(), shape.indices().iter().map(find_corner).collect())
}

#[test]
fn each_format_connects_vertices_as_specified() {
    let points = (Topology::Points, vec![0, 1, 2, 3]);
    let strip = (Topology::Lines, vec![0, 1, 1, 2, 2, 3]);
    for (name, bytes, expected) in [
        ("a.glb", create_gltf(0, &CORNERS).to_glb(), points.clone()),
        ("a.glb", create_gltf(1, &CORNERS).to_glb(), (Topology::Lines, vec![0, 1, 2, 3])),
        ("a.glb", create_gltf(2, &CORNERS).to_glb(), (Topology::Lines, vec![0, 1, 1, 2, 2, 3, 3, 0])),
        ("a.glb", create_gltf(3, &CORNERS).to_glb(), strip.clone()),
        ("a.obj", format_vertices("v ").into(), points.clone()),
        (
            "a.obj",
            (format_vertices("v ") + "f 1 2 3\np 2 -1\nf 1 3 4\n").into(),
            (Topology::Points, vec![1, 3]),
        ),
        ("a.obj", (format_vertices("v ") + "vt 0 0\nl 1/1 2/1 3/1\nl 3 4\n").into(), strip.clone()),
        ("a.ply", format!("{PLY_HEADER}end_header\n{}", format_vertices("")).into(), points),
        ("a.ply", format_ply_edges("", &["0 1", "1 2", "2 3"]).into(), strip),
    ] {
        assert_eq!(collect_corners(&load_scene(name, bytes)), expected, "{name}");
    }
}

#[test]
fn ply_edge_has_its_color_and_unused_vertices_are_points() {
    let colors = "property uchar red\nproperty uchar green\nproperty uchar blue\n";
    let scene = load_scene("a.ply", format_ply_edges(colors, &["0 2 255 0 0"]));
    assert_eq!([Topology::Points, Topology::Lines].map(|topology| scene.count_elements(topology)), [2, 1]);
    assert_near(collect_shapes(&scene)[0].vertices().colors[1].truncate(), Vec3::X);
}

#[test]
fn invalid_index_is_rejected_and_non_finite_point_is_skipped() {
    assert_rejected("a.ply", format_ply_edges("", &["0 4"]), "vertex 4 is out of range");
    assert_rejected("a.ply", format_ply_edges("", &["0 -1"]), "edge 0: vertex index -1 is out of range");
    assert_rejected("a.obj", format_vertices("v ") + "l 1 5\n", "vertex 5 is out of range");
    let scene = load_scene("a.ply", format!("{PLY_HEADER}end_header\n0 0 0\nnan 0 0\n0 0 0\n0 inf 0\n"));
    assert_eq!(scene.count_elements(Topology::Points), 2);
    assert_eq!(scene.validate(), Ok(()));
}

#[test]
fn ply_edges_with_unknown_properties_are_skipped_with_warning() {
    let text = format_ply_edges("", &["0 1"]).replace("int vertex", "int end");
    let (scene, warnings) = TestDirectory::new().load_with_warnings("a.ply", text);
    assert!(warnings.contains("edges without the properties vertex1 and vertex2"), "{warnings}");
    assert_eq!([Topology::Points, Topology::Lines].map(|topology| scene.count_elements(topology)), [4, 0]);
}

#[test]
fn node_that_grows_from_zero_scale_has_radius_of_static_node() {
    for mode in [0, 2] {
        let fixed = create_gltf(mode, &CORNERS).with(|gltf| {
            let pyramid =
                gltf.push("meshes", json!({"primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}));
            gltf.add_root_node(json!({"mesh": pyramid}));
        });
        let growing = fixed.clone().with(|gltf| {
            gltf.json["nodes"][0]["scale"] = json!([0, 0, 0]);
            gltf.add_animation(0, "scale", "LINEAR", &[[0.0; 3], [1.0; 3]]);
        });
        let [expected, actual] =
            [fixed, growing].map(|gltf| collect_shapes(&load_scene("a.glb", gltf.to_glb()))[0].radius);
        assert_eq!(actual, expected, "mode {mode}");
    }
}

/// A square grid in the XY plane with a spacing of 1.
fn generate_grid(side: u32) -> Vec<[f32; 3]> {
    (0..side * side).map(|index| [(index % side) as f32, (index / side) as f32, 0.0]).collect()
}

#[test]
fn dense_points_close_their_surface_despite_outliers() {
    let mut positions = generate_grid(150);
    positions.push([1e4; 3]);
    fastrand::Rng::with_seed(1).shuffle(&mut positions);
    let radius = collect_shapes(&load_scene("a.glb", create_gltf(0, &positions).to_glb()))[0].radius;
    // Half the diagonal of a cell leaves no hole.
    assert!((std::f32::consts::FRAC_1_SQRT_2..1.5).contains(&radius), "radius is {radius}");
}

#[test]
fn image_is_independent_of_units_and_node_scale() {
    for mode in [0, 2] {
        let [expected, scaled] = [1.0, 1024.0].map(|scale: f32| {
            let positions = CORNERS.map(|corner| corner.map(|coordinate| coordinate * scale));
            let gltf = create_gltf(mode, &positions)
                .with(|gltf| gltf.json["nodes"][0]["scale"] = json!(vec![1.0 / (scale * scale); 3]));
            let mut view = ViewOptions::default();
            (view.setup.point_size, view.setup.line_width) = (Some(10.0), Some(20.0));
            render_image(&apply_view(&load_scene("a.glb", gltf.to_glb()), &view))
        });
        assert_images_match(&format!("mode {mode}"), &scaled, &expected);
    }
}

#[test]
fn size_options_scale_their_topology_and_reuse_geometry() {
    let scene = load_scene("a.obj", format_vertices("v ") + "p 1 2\nl 3 4\n");
    let (mut setup, mut view) = (SceneSetup::default(), ViewOptions::default());
    (view.setup.point_size, view.setup.line_width) = (Some(2.0), Some(4.0));
    let [first, second] = [(); 2].map(|()| setup.apply(&scene, &view).unwrap());
    let ratios =
        [0, 1].map(|index| collect_shapes(&first)[index].radius / collect_shapes(&scene)[index].radius);
    assert_eq!(ratios, [2.0, 4.0]);
    assert!(Arc::ptr_eq(&first.geometries[0], &second.geometries[0]));
}

#[test]
fn point_cloud_is_framed_and_metered() {
    let render_with_light = |intensity: f32| {
        let mut gltf = create_gltf(0, &generate_grid(110));
        gltf.add_light(
            json!({"type": "point", "intensity": intensity}),
            json!({"translation": [50, 50, 300]}),
        );
        render_center_pixel(&load_scene("a.glb", gltf.to_glb()))
    };
    let [dim, bright] = [1.0, 1e6].map(render_with_light);
    assert!(dim.abs_diff_eq(bright, 1.0), "got {dim} and {bright}");
    assert!(dim.min_element() > 128.0, "got {dim}");
}

#[test]
fn gaussian_splats_fall_back_to_colored_points() {
    let gltf = create_gltf(0, &CORNERS).with(|gltf| {
        let root_pi = std::f32::consts::PI.sqrt();
        gltf.primitive_mut()["attributes"]["KHR_gaussian_splatting:SH_DEGREE_0_COEF_0"] =
            gltf.add_float_accessor(&[[root_pi, 0.0, -root_pi]; 4]).into();
        gltf.json["extensionsUsed"] = json!(["KHR_gaussian_splatting"]);
    });
    let (scene, warnings) = TestDirectory::new().load_with_warnings("a.glb", gltf.to_glb());
    assert!(warnings.contains("drawn as opaque points"), "{warnings}");
    assert_near(collect_shapes(&scene)[0].vertices().colors[0].truncate(), vec3(1.0, 0.214, 0.0));
}
