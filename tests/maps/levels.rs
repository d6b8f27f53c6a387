//! The built-in levels.

use rayscope::formats::{get_extension, list_demos};
use rayscope::maze::{Axis, Block, Role};

use crate::helpers::{LoadedMap, open_map};

fn load_levels() -> Vec<LoadedMap> {
    let levels = list_demos().into_iter().filter(|path| get_extension(path) == "maze");
    let levels: Vec<LoadedMap> =
        levels.map(|path| open_map(format!("demo:{}", path.file_stem().unwrap().display()))).collect();
    assert!(!levels.is_empty());
    levels
}

#[test]
fn every_level_is_solvable_and_opens_without_warnings() {
    for LoadedMap { maze, warnings, .. } in load_levels() {
        assert!(maze.title.is_some());
        assert!(warnings.is_empty(), "{:?}: {warnings:?}", maze.title);
        assert!(
            maze.find_solution_length().unwrap() > maze.find_shortest_path_length().unwrap(),
            "{:?}",
            maze.title
        );
    }
}

#[test]
fn every_level_requires_all_keys() {
    for LoadedMap { maze, .. } in load_levels() {
        for (index, tile) in maze.grid.palette.iter().enumerate() {
            let Role::Key(key) = tile.role else { continue };
            let mut maze_without_key = maze.clone();
            maze_without_key.grid.palette[index].role = Role::None;
            assert_eq!(
                maze_without_key.find_solution_length(),
                None,
                "{:?} is solvable without the {key:?} key",
                maze.title
            );
        }
    }
}

#[test]
fn every_level_panel_has_blocks_at_both_ends() {
    for level in load_levels() {
        let size = level.maze.grid.size();
        for (x, y) in (0..size.y).flat_map(|y| (0..size.x).map(move |x| (x, y))) {
            let (Block::Door { axis, .. } | Block::Pane { axis, .. }) = level.get_tile(x, y).block else {
                continue;
            };
            let end_cells = if axis == Axis::X { [(x - 1, y), (x + 1, y)] } else { [(x, y - 1), (x, y + 1)] };
            assert!(
                end_cells.iter().all(|&(x, y)| level.get_tile(x, y).block != Block::Empty),
                "{:?} at {x},{y}",
                level.maze.title
            );
        }
    }
}
