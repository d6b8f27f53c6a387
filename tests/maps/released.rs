//! Backward compatibility: rayscope 0.1.0 wrote the files in `released/`, and every later version must open
//! them without loss. Never edit them.

use std::path::{Path, PathBuf};

use glam::{Vec2, Vec3};
use rayscope::maze::{Axis, Block, Fog, GeneratorOptions, KEYS, Key, Pose, Role, TextureSource};

use crate::helpers::{LoadedMap, create_built_in_source, open_map};

fn get_fixture_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/maps/released").join(name).canonicalize().unwrap()
}

#[test]
fn maze_saved_by_version_0_1_0_opens_without_loss() {
    let map = open_map(get_fixture_path("every.maze"));
    let maze = &map.maze;
    assert_eq!(
        map.format_grid(),
        ["#########", "#SD.oo..#", "#o#=#D###", "##=..oDE#", "#oo...###", "#########"]
    );
    assert_eq!((map.warnings.len(), map.is_native, maze.find_solution_length()), (0, true, Some(8)));
    assert_eq!(maze.title.as_deref(), Some("Every \"kind\" of cell, ä"));
    assert_eq!(
        maze.start,
        Pose { position: Vec2::new(1.25, 1.5), heading: 30.0, pitch: -10.0, height: 0.75 }
    );
    assert_eq!(maze.fog, Some(Fog { color: Vec3::new(0.1, 0.2, 0.3), half_distance: 12.5 }));
    assert_eq!(maze.sky, [Vec3::new(1.0, 128.0 / 255.0, 0.0), Vec3::Z * 1.5]);

    let Block::Wall { faces, is_mirror: false } = map.get_tile(3, 0).block else { panic!("expected a wall") };
    let [wall_source, unused_source] =
        ["art/my wall.png", "art/spare.png"].map(|name| TextureSource::File(get_fixture_path(name)));
    let expected_faces = [
        wall_source.clone(),
        TextureSource::Color([16, 32, 48]),
        wall_source,
        create_built_in_source("wood"),
    ];
    assert_eq!(faces.map(|face| map.get_texture_source(face)), expected_faces);
    assert_eq!(maze.textures[usize::from(faces[0])].texture.image()[(0, 0)].0, [0, 0, 255, 255]);
    assert!(maze.textures.iter().any(|texture| texture.source == unused_source));

    let get_block = |x, y| map.get_tile(x, y).block;
    assert!(matches!(get_block(1, 3), Block::Wall { is_mirror: true, .. }));
    assert!(matches!(get_block(2, 1), Block::Door { axis: Axis::Y, lock: None, open_fraction: 0.25, .. }));
    assert!(matches!(get_block(6, 3), Block::Door { axis: Axis::Y, lock: Some(Key::Blue), .. }));
    assert!(matches!(get_block(5, 2), Block::Door { texture_index, axis: Axis::X, lock: Some(Key::Red), .. }
        if map.get_texture_source(texture_index) == create_built_in_source("metal")));
    assert!(matches!(
        [get_block(3, 2), get_block(2, 3)],
        [Block::Pane { is_glass: false, .. }, Block::Pane { is_glass: true, .. }]
    ));
    assert_eq!([(5, 1), (1, 4), (5, 3), (2, 4)].map(|(x, y)| map.get_tile(x, y).role), KEYS.map(Role::Key));
    assert_eq!(
        [map.get_tile(1, 2).light_color, map.get_tile(4, 3).light_color],
        [Some(Vec3::new(2.0, 1.0, 0.0)), Some(Vec3::Z)]
    );
    let (floor_tile, plant_tile) = (map.get_tile(1, 1), map.get_tile(4, 1));
    let texture_indices =
        [floor_tile.floor, floor_tile.ceiling.unwrap(), plant_tile.floor, plant_tile.sprite.unwrap()];
    assert_eq!(
        texture_indices.map(|texture_index| map.get_texture_source(texture_index)),
        ["tiles", "plaster", "grass", "plant"].map(create_built_in_source)
    );
    assert_eq!(plant_tile.ceiling, None);
}

#[test]
fn seed_generates_same_maze_as_version_0_1_0() {
    let expected = open_map(get_fixture_path("seed-7.maze"));
    let maze = GeneratorOptions { size: [21, 15], seed: 7, ..GeneratorOptions::default() }.generate_maze();
    let actual = LoadedMap { maze, warnings: Vec::new(), is_native: true };
    assert_eq!(
        (actual.format_grid(), actual.maze.start, expected.warnings.len()),
        (expected.format_grid(), expected.maze.start, 0)
    );
}
