//! Third-party maps from the corpus.

use std::path::{Path, PathBuf};

use rayscope::formats::{self, get_extension};

use crate::common::get_corpus_path;
use crate::helpers::{open_map, try_open_map};
use crate::saving::assert_round_trip;

fn find_map_files(directory: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    let paths = paths.flat_map(|path| if path.is_dir() { find_map_files(&path) } else { vec![path] });
    let is_map =
        |path: &PathBuf| matches!(get_extension(path).as_str(), "txt" | "map" | "cub" | "png" | "xpm");
    paths.filter(|path| is_map(path) && !path.ends_with("LICENCE.txt")).collect()
}

#[test]
#[ignore = "needs RAYSCOPE_CORPUS"]
fn valid_corpus_maps_open_and_round_trip() {
    let directory = tempfile::tempdir().unwrap();
    let maps = ["ascii", "cub", "micromouse", "movingai", "png"]
        .map(|collection| find_map_files(&get_corpus_path("maps").join(collection)))
        .concat();
    assert!(maps.len() > 400);
    for (index, path) in maps.iter().enumerate() {
        match try_open_map(path) {
            Ok(map) => assert_round_trip(&map.maze, &directory.path().join(format!("{index}.maze"))),
            Err(errors) => {
                assert!(path.parent().unwrap().ends_with("invalid_maps"), "{errors}");
                assert!(errors.0[0].position().is_some(), "{errors}");
            }
        }
    }
}

#[test]
#[ignore = "needs RAYSCOPE_CORPUS"]
fn sizes_starts_and_shortest_paths_match_expected() {
    for (path, size, start, step_count) in [
        ("png/mikepound+mazesolving/normal.png", [41, 41], [3, 0], Some(308)),
        ("png/mikepound+mazesolving/braid2k.png", [1940, 2001], [1456, 0], Some(4572)),
        ("png/unrenamed+knossos/assets/maze.png", [31, 31], [1, 1], None),
        ("png/unrenamed+knossos/tests/fixtures/nonzero_margin_maze.png", [9, 9], [1, 1], None),
        ("ascii/unrenamed+knossos/narrow_1.txt", [9, 9], [1, 7], Some(4)),
        ("micromouse/mackorone+mms/old/v2/res/maze/blank.map", [33, 33], [1, 31], Some(28)),
        ("cub/dalexhd+cub3d-tester/valid_maps/valid_RGB_000.cub", [17, 13], [8, 6], None),
    ] {
        let maze = open_map(get_corpus_path("maps").join(path)).maze;
        let actual = (
            [maze.grid.width(), maze.grid.height()],
            maze.start_cell().to_array(),
            maze.find_shortest_path_length(),
        );
        assert_eq!(actual, (size, start, step_count), "{path}");
    }
}

#[test]
#[ignore = "needs RAYSCOPE_CORPUS"]
fn xpm_images_load_as_textures_and_are_rejected_as_mazes() {
    let images = find_map_files(&get_corpus_path("maps/xpm"));
    assert_eq!(images.len(), 3);
    for path in images {
        assert!(formats::Loader::default().load_texture(&path).unwrap().has_transparency());
        assert!(try_open_map(&path).unwrap_err().to_string().contains("not a maze"));
    }
}
