//! Fuzzes `formats::open`. The first line of an input is the file extension, and the rest is the content.
#![no_main]

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use rayscope::formats::{self, Diagnostics, Document};
use rayscope::maze::Maze;
use rayscope::scene::Scene;
use tempfile::TempDir;

const EXTENSIONS: [&str; 14] =
    ["world", "text", "nff", "obj", "mtl", "ply", "stl", "gltf", "maze", "cub", "txt", "pgm", "xpm", "wad"];

/// For a format that is only read through a reference: its extension, and the name and content of a file that
/// references it.
const REFERRERS: [(&str, &str, &str); 2] = [
    ("text", "referrer.world", "World.Surface 'a' World.Sphere <0 0 0> 1"),
    ("mtl", "referrer.obj", "mtllib surface.mtl\nusemtl a\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"),
];

static DIRECTORY: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().unwrap());

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let strip_header = |extension: &str| input.strip_prefix(extension.as_bytes())?.strip_prefix(b"\n");
    let Some((extension, content)) =
        EXTENSIONS.iter().find_map(|&extension| Some((extension, strip_header(extension)?)))
    else {
        return;
    };
    let file = DIRECTORY.path().join("surface").with_extension(extension);
    fs::write(&file, content).unwrap();
    match REFERRERS.into_iter().find(|(referenced, ..)| *referenced == extension) {
        Some((_, name, text)) => {
            let referrer = DIRECTORY.path().join(name);
            fs::write(&referrer, text).unwrap();
            check_file(&referrer);
        }
        None => check_file(&file),
    }
    fs::remove_file(file).unwrap();
});

fn check_file(file: &Path) {
    let diagnostics = match formats::open(file) {
        Ok(loaded) => {
            match loaded.document {
                Document::Scene(scene) => check_scene(&scene.at(0.7)),
                Document::Maze(maze) => check_maze(&maze),
            }
            Diagnostics(loaded.warnings)
        }
        Err(errors) => errors,
    };
    assert_eq!(diagnostics.to_string().is_empty(), diagnostics.0.is_empty());
}

/// Checks the invariants that the renderers assume.
fn check_scene(scene: &Scene) {
    assert!(scene.camera.compute_basis().iter().all(|axis| axis.is_finite()));
    assert!(scene.camera.eye.is_finite());
    assert!(scene.lamps.iter().all(|light| light.color.is_finite()));
    assert!(scene.materials.iter().all(|material| material.color.is_finite()));
    for part in scene.geometries.iter().flat_map(|geometry| &geometry.parts) {
        assert!(part.material < scene.materials.len());
        assert!(part.object < scene.objects.len());
        let Some(mesh) = part.shape.as_mesh() else { continue };
        let lengths = [mesh.normals.len(), mesh.uvs[0].len(), mesh.uvs[1].len(), mesh.colors.len()];
        assert!(lengths.iter().all(|&length| length == 0 || length == mesh.positions.len()));
        assert!(mesh.triangles.iter().flatten().all(|&index| mesh.positions[index as usize].is_finite()));
    }
}

/// Checks that `maze` survives a round trip through the native format.
fn check_maze(maze: &Maze) {
    let path = DIRECTORY.path().join("saved.maze");
    formats::maze::save_maze(maze, &path, false).unwrap();
    let Document::Maze(reloaded) = formats::open(&path).unwrap().document else { panic!("expected a maze") };
    assert_eq!(reloaded.grid.size(), maze.grid.size());
    assert_eq!(reloaded.start, maze.start);
    assert_eq!(reloaded.check_solvable(), maze.check_solvable());
    assert_eq!(reloaded.title, maze.title);
    fs::remove_file(path).unwrap();
}
