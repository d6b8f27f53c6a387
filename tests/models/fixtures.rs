//! A temporary directory for model files, and helpers that inspect the loaded scene.

use std::fs;
use std::path::PathBuf;

use glam::Vec3;
use image::{Rgba, RgbaImage};
use rayscope::formats::{self, Diagnostic, Document, LoadedDocument};
use rayscope::frame::Settings;
use rayscope::render::{SceneSetup, Subject, ViewOptions};
use rayscope::scene::{Material, Mesh, MetallicRoughness, Scene, Surface};
use tempfile::TempDir;

use crate::common::render_on_cpu;

pub const IMAGE_SIZE: u32 = 48;

pub struct TestDirectory(pub TempDir);

impl TestDirectory {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn write_file(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(&path, bytes)).unwrap();
        path
    }

    /// Writes `texels` as an image of height 1.
    pub fn write_image(&self, name: &str, texels: &[[u8; 4]]) {
        let image = RgbaImage::from_fn(texels.len() as u32, 1, |x, _| Rgba(texels[x as usize]));
        image.save(self.write_file(name, "")).unwrap();
    }

    /// Returns the scene and its warnings, one per line.
    #[track_caller]
    pub fn load_with_warnings(&self, name: &str, bytes: impl AsRef<[u8]>) -> (Scene, String) {
        let loaded = formats::open(self.write_file(name, bytes)).unwrap_or_else(|errors| panic!("{errors}"));
        let warnings: Vec<String> = loaded.warnings.iter().map(Diagnostic::format_summary).collect();
        (unwrap_scene(loaded), warnings.join("\n"))
    }

    /// Panics if loading produces a warning.
    #[track_caller]
    pub fn load_scene(&self, name: &str, bytes: impl AsRef<[u8]>) -> Scene {
        let (scene, warnings) = self.load_with_warnings(name, bytes);
        assert_eq!(warnings, "");
        scene
    }
}

#[track_caller]
pub fn load_scene(name: &str, bytes: impl AsRef<[u8]>) -> Scene {
    TestDirectory::new().load_scene(name, bytes)
}

pub fn unwrap_scene(loaded: LoadedDocument) -> Scene {
    match loaded.document {
        Document::Scene(scene) => *scene,
        Document::Maze(_) => panic!("expected a scene, got a maze"),
    }
}

#[track_caller]
pub fn assert_rejected(name: &str, bytes: impl AsRef<[u8]>, expected_message: &str) {
    let Err(errors) = formats::open(TestDirectory::new().write_file(name, bytes)) else {
        panic!("{name} loaded, expected the error \"{expected_message}\"")
    };
    let message = errors.0[0].format_summary();
    assert!(message.contains(expected_message), "expected \"{expected_message}\" in: {message}");
    assert!(message.contains(name), "expected \"{name}\" in: {message}");
}

pub fn apply_view(scene: &Scene, view: &ViewOptions) -> Scene {
    SceneSetup::default().apply(scene, view).unwrap()
}

pub fn create_subject(scene: &Scene) -> Subject {
    ViewOptions::default().subject(&Document::Scene(scene.clone().into()))
}

pub fn render_image(scene: &Scene) -> RgbaImage {
    render_on_cpu(&create_subject(scene), &Settings::new([IMAGE_SIZE; 2])).picture
}

/// Returns RGB channels from 0 to 255.
pub fn render_center_pixel(scene: &Scene) -> Vec3 {
    let Rgba([red, green, blue, _]) = render_image(scene)[(IMAGE_SIZE / 2, IMAGE_SIZE / 2)];
    Vec3::new(red.into(), green.into(), blue.into())
}

pub fn get_first_mesh(scene: &Scene) -> &Mesh {
    scene.geometries[0].parts[0].shape.as_mesh().unwrap()
}

pub fn get_first_material(scene: &Scene) -> &Material {
    &scene.materials[scene.geometries[0].parts[0].material]
}

pub fn get_metallic_roughness(material: &Material) -> &MetallicRoughness {
    let Surface::MetallicRoughness(parameters) = &material.surface else {
        panic!("expected a metallic-roughness surface")
    };
    parameters
}

pub fn get_object_names(scene: &Scene) -> Vec<&str> {
    scene.objects.iter().map(|object| object.name.as_str()).collect()
}

pub fn compute_area(mesh: &Mesh) -> f32 {
    let corners = (0..mesh.triangles.len()).map(|triangle| mesh.triangle_positions(triangle));
    corners.map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0).sum()
}

#[track_caller]
pub fn assert_near(actual: impl Into<Vec3>, expected: impl Into<Vec3>) {
    let (actual, expected) = (actual.into(), expected.into());
    assert!(actual.abs_diff_eq(expected, 1e-3), "got {actual}, expected {expected}");
}
