//! Tests of the World language, NFF and embedded scenes.

#[path = "../common/mod.rs"]
mod common;

mod control_flow;
mod corpus;
mod embedded_scene;
mod errors;
mod expressions;
mod landscape;
mod language;
mod lighting;
mod limits;
mod manual;
mod materials;
mod mutations;
mod nff;
mod precision;
mod prototypes;
mod shapes;
mod solids;
mod surfaces;
mod transforms;

use std::fs;
use std::path::{Path, PathBuf};

use glam::Vec3;
use image::RgbaImage;
use rayscope::formats::{self, Diagnostics, Document, LoadedDocument};
use rayscope::frame::Settings;
use rayscope::render::ViewOptions;
use rayscope::scene::{Mesh, Part, Scene, Shape};
use tempfile::TempDir;

/// An OBJ triangle in the plane z = 0, with vertices at the origin, +x and +y.
const TRIANGLE_OBJ: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";

struct TestDirectory(TempDir);

impl TestDirectory {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn prepare_path(&self, name: &str) -> PathBuf {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    fn write_file(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        fs::write(self.prepare_path(name), content).unwrap();
        self.prepare_path(name)
    }

    /// Writes a 2x2 image: red and green in the top row, blue and white in the bottom row.
    fn write_test_image(&self, name: &str) {
        let texels = [[255, 0, 0], [0, 255, 0], [0, 0, 255], [255; 3]].concat();
        image::RgbImage::from_raw(2, 2, texels).unwrap().save(self.prepare_path(name)).unwrap();
    }

    fn open_world(&self, text: impl AsRef<[u8]>) -> Result<LoadedDocument, Diagnostics> {
        formats::open(self.write_file("scene.world", text))
    }

    #[track_caller]
    fn load_scene(&self, text: impl AsRef<[u8]>) -> Scene {
        unwrap_scene(self.open_world(text))
    }

    #[track_caller]
    fn collect_errors(&self, text: &str) -> Vec<String> {
        self.open_world(text)
            .expect_err("expected a parse error")
            .0
            .iter()
            .map(|error| error.format_summary())
            .collect()
    }
}

#[track_caller]
fn unwrap_scene(loaded: Result<LoadedDocument, Diagnostics>) -> Scene {
    match loaded {
        Ok(LoadedDocument { document: Document::Scene(scene), .. }) => *scene,
        Ok(_) => panic!("expected a scene, found a maze"),
        Err(errors) => panic!("{errors}"),
    }
}

#[track_caller]
fn parse_scene(text: &str) -> Scene {
    TestDirectory::new().load_scene(text)
}

fn get_parts(scene: &Scene) -> &[Part] {
    &scene.geometries.last().unwrap().parts
}

fn get_object_names(scene: &Scene) -> Vec<&str> {
    scene.objects.iter().map(|object| object.name.as_str()).collect()
}

/// Returns world-space positions, in the order of the instances and of their parts.
fn list_sphere_centers(scene: &Scene) -> Vec<Vec3> {
    let centers = scene.instances.iter().flat_map(|instance| {
        scene.geometries[instance.geometry].parts.iter().filter_map(|part| match part.shape {
            Shape::Sphere(sphere) => Some(instance.world_from_object.transform_point3(sphere.centre)),
            _ => None,
        })
    });
    centers.collect()
}

/// Sums each triangle's area times its unit normal.
fn compute_vector_area(mesh: &Mesh) -> Vec3 {
    (0..mesh.triangles.len())
        .map(|index| mesh.triangle_positions(index))
        .map(|[a, b, c]| (b - a).cross(c - a) / 2.0)
        .sum()
}

fn render_scene(scene: &Scene, size: [u32; 2], time: f32) -> RgbaImage {
    let view = ViewOptions { time: Some(time), ..ViewOptions::default() };
    common::render_on_cpu(&view.subject(&Document::Scene(scene.clone().into())), &Settings::new(size)).picture
}

fn list_files(directory: &Path, extension: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| formats::get_extension(path) == extension).collect()
}

#[track_caller]
fn assert_near(actual: Vec3, expected: impl Into<Vec3>) {
    let expected = expected.into();
    assert!(actual.abs_diff_eq(expected, 1e-4), "expected {expected}, found {actual}");
}

/// Each case is a scene and a substring of its only error.
#[track_caller]
fn assert_single_errors(cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        let errors = TestDirectory::new().collect_errors(text);
        assert_eq!(errors.len(), 1, "{errors:?}");
        assert_contains(&errors[0], expected);
    }
}

#[track_caller]
fn assert_contains(text: &str, substring: &str) {
    assert!(text.contains(substring), "expected {substring:?} in {text:?}");
}
