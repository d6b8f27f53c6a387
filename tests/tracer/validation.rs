//! `Scene::validate` accepts loaded and generated scenes. Its errors are tested in `src/scene/validation/`.

use rayscope::formats::{self, Document};
use rayscope::maze::DEFAULT_FOV;

use crate::random;

#[test]
fn all_demos_are_valid() {
    for demo in formats::list_demos() {
        let name = format!("demo:{}", demo.file_stem().unwrap().display());
        let result = match formats::open(&name).unwrap().document {
            Document::Scene(scene) => scene.validate(),
            Document::Maze(maze) => maze.to_scene(maze.start.to_camera(DEFAULT_FOV)).validate(),
        };
        assert_eq!(result, Ok(()), "{name}");
    }
}

#[test]
fn random_scenes_are_valid() {
    for seed in 0..12 {
        assert_eq!(random::generate_scene(seed).validate(), Ok(()), "seed {seed}");
    }
}
