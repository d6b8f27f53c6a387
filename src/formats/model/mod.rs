//! Model files: glTF, OBJ, PLY and STL.

mod defaults;
mod gltf;
mod images;
mod obj;
mod ply;
mod points_lines;
mod stl;
mod vertices;

use std::path::Path;

use glam::Vec3;

use super::{Diagnostic, Diagnostics, Loader, get_extension, limits};
use crate::scene::{Scene, ToneMapping};
pub(crate) use gltf::writer;

pub(crate) const EXTENSIONS: [&str; 6] = ["gltf", "glb", "vrm", "obj", "ply", "stl"];
pub(crate) const GLTF_EXTENSIONS: [&str; 3] = ["gltf", "glb", "vrm"];

type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// Reads a model as a linear-color scene with no default light or camera.
pub(crate) fn read_model(loader: &mut Loader, path: &Path) -> Result<Scene, Diagnostics> {
    let read_scene = match get_extension(path).as_str() {
        extension if GLTF_EXTENSIONS.contains(&extension) => gltf::read_scene,
        "obj" => obj::read_scene,
        "ply" => ply::read_scene,
        "stl" => stl::read_scene,
        _ => {
            let hint = format!("expected one of .{}", EXTENSIONS.join(", ."));
            return Err(Diagnostic::error("unsupported model file extension")
                .with_file(path)
                .with_hint(hint)
                .into());
        }
    };
    let bytes = loader.read_bytes(path)?;
    let result =
        check_has_content(&bytes).and_then(|()| read_scene(loader, path, bytes)).and_then(check_extent);
    let mut scene =
        result.map_err(|error| if error.position().is_some() { error } else { error.with_file(path) })?;
    points_lines::choose_radii(&mut scene);
    Ok(scene)
}

fn check_has_content(bytes: &[u8]) -> Result<()> {
    if bytes.starts_with(b"version https://git-lfs") {
        let error = Diagnostic::error("this is a Git LFS pointer, not the model itself");
        return Err(error.with_hint("run git lfs pull"));
    }
    ensure(!bytes.is_empty(), || "the file is empty".into())
}

fn check_extent(scene: Scene) -> Result<Scene> {
    let bounds = scene.bounds();
    if !bounds.is_empty() {
        let [min, max] = [bounds.min, bounds.max].map(|corner| (scene.origin + corner.as_dvec3()).abs());
        limits::DISTANCE.check(min.max(max).max_element() as u64)?;
    }
    Ok(scene)
}

fn create_empty_scene() -> Scene {
    Scene { up: Vec3::Y, tone_mapping: ToneMapping::Linear { exposure: 1.0 }, ..Scene::default() }
}

fn ensure(condition: bool, format_message: impl FnOnce() -> String) -> Result<()> {
    if condition { Ok(()) } else { Err(Diagnostic::error(format_message())) }
}
