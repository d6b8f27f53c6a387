//! Saving and reopening a maze is lossless.

use std::fs;
use std::path::{Path, PathBuf};

use fastrand::Rng;
use glam::{IVec2, Vec2, Vec3};
use rayscope::formats::maze::save_maze;
use rayscope::maze::{
    Axis, Block, Fog, Grid, KEYS, Maze, MazeTexture, Pose, Role, TextureSource, Tile, TilePreset,
};

use crate::helpers::{open_map, parse_map, write_image};
use crate::native::VERSION_1;

/// Returns the tile at `index` with its texture indices zeroed, and the sources that they referred to.
fn resolve_tile(maze: &Maze, index: u16) -> (Tile, Vec<&TextureSource>) {
    let mut tile = maze.grid.palette[usize::from(index)];
    let mut texture_indices: Vec<&mut u16> = match &mut tile.block {
        Block::Empty => Vec::new(),
        Block::Wall { faces, .. } => faces.iter_mut().collect(),
        Block::Door { texture_index, .. } | Block::Pane { texture_index, .. } => vec![texture_index],
    };
    texture_indices
        .extend([Some(&mut tile.floor), tile.ceiling.as_mut(), tile.sprite.as_mut()].into_iter().flatten());
    let sources = texture_indices
        .into_iter()
        .map(|texture_index| &maze.textures[usize::from(std::mem::take(texture_index))].source)
        .collect();
    (tile, sources)
}

fn collect_texture_paths(maze: &Maze) -> Vec<PathBuf> {
    let get_path = |texture: &MazeTexture| {
        if let TextureSource::File(path) = &texture.source { Some(path.clone()) } else { None }
    };
    let mut paths: Vec<_> = maze.textures.iter().filter_map(get_path).collect();
    paths.sort();
    paths.dedup();
    paths
}

#[track_caller]
pub fn assert_round_trip(maze: &Maze, path: &Path) {
    save_maze(maze, path, false).unwrap();
    let reloaded = open_map(path).maze;
    assert_eq!(
        (&reloaded.title, reloaded.start, reloaded.fog, reloaded.sky),
        (&maze.title, maze.start, maze.fog, maze.sky)
    );
    assert_eq!((reloaded.grid.width(), reloaded.grid.height()), (maze.grid.width(), maze.grid.height()));
    assert_eq!(collect_texture_paths(&reloaded), collect_texture_paths(maze));
    let collect_indices = |maze: &Maze| maze.grid.rows.concat();
    let mut pairs: Vec<(u16, u16)> =
        collect_indices(&reloaded).into_iter().zip(collect_indices(maze)).collect();
    pairs.sort_unstable();
    pairs.dedup();
    pairs.into_iter().for_each(|(reloaded_index, original_index)| {
        assert_eq!(resolve_tile(&reloaded, reloaded_index), resolve_tile(maze, original_index))
    });
}

fn generate_edge_case_text(rng: &mut Rng) -> String {
    let parts = [
        "a", " ", "\"", "\\", "\n", "\r", "\t", "#", "=", ",", "é", "迷", "🙂", "\u{2028}", "\u{85}", "grid",
        "none",
    ];
    (0..rng.usize(..6)).map(|_| rng.choice(parts).unwrap()).collect()
}

fn create_file_texture(path: PathBuf) -> MazeTexture {
    MazeTexture { source: TextureSource::File(path), ..MazeTexture::from_color([0; 3]) }
}

fn generate_random_color(rng: &mut Rng) -> Vec3 {
    let is_8_bit = rng.bool();
    Vec3::from([(); 3].map(|()| if is_8_bit { f32::from(rng.u8(..)) / 255.0 } else { 3.0 * rng.f32() }))
}

pub fn generate_random_tile(rng: &mut Rng, maze: &mut Maze) -> Tile {
    let (axis, key) = (rng.choice([Axis::X, Axis::Y]).unwrap(), rng.choice(KEYS).unwrap());
    let presets = [
        TilePreset::Floor,
        TilePreset::Wall,
        TilePreset::Mirror,
        TilePreset::Door(axis, Some(key)),
        TilePreset::Glass(axis),
        TilePreset::Light,
        TilePreset::Key(key),
        TilePreset::Exit,
    ];
    let preset_tile = maze.build_tile(rng.choice(presets).unwrap());
    let [texture_index, floor, ceiling, sprite, faces @ ..] =
        [(); 8].map(|()| rng.u16(..maze.textures.len() as u16));
    let blocks = [
        preset_tile.block,
        Block::Empty,
        Block::Wall { faces, is_mirror: rng.bool() },
        Block::Door { texture_index, axis, lock: rng.bool().then_some(key), open_fraction: rng.f32() },
        Block::Pane { texture_index, axis, is_glass: rng.bool() },
    ];
    let custom_tile = Tile {
        block: rng.choice(blocks).unwrap(),
        floor,
        ceiling: rng.bool().then_some(ceiling),
        sprite: rng.bool().then_some(sprite),
        light_color: rng.bool().then(|| generate_random_color(rng)),
        role: rng.choice([Role::None, Role::Exit, Role::Key(key)]).unwrap(),
    };
    if rng.bool() { preset_tile } else { custom_tile }
}

fn generate_random_maze(rng: &mut Rng, directory: &Path) -> Maze {
    let mut maze = Maze::filled(1, 1, TilePreset::Floor);
    for _ in 0..4 {
        maze.add_texture(MazeTexture::built_in(rng.choice(MazeTexture::BUILT_IN_NAMES).unwrap()));
        maze.add_texture(MazeTexture::from_color([rng.u8(..), 7, 200]));
        let subdirectory = rng.choice(["", "maps", "maps/deep", "other"]).unwrap();
        maze.add_texture(create_file_texture(
            directory.join(subdirectory).join(generate_edge_case_text(rng) + "x"),
        ));
    }
    let palette: Vec<Tile> = (0..rng.usize(1..200)).map(|_| generate_random_tile(rng, &mut maze)).collect();
    let (width, height) = (rng.usize(1..20), rng.usize(1..20));
    let rows = (0..height).map(|_| (0..width).map(|_| rng.u16(..palette.len() as u16)).collect()).collect();
    maze.grid = Grid { rows, palette };
    maze.title = rng.bool().then(|| generate_edge_case_text(rng) + " // " + &generate_edge_case_text(rng));
    maze.fog =
        rng.bool().then(|| Fog { color: generate_random_color(rng), half_distance: 0.1 + 50.0 * rng.f32() });
    maze.sky = [generate_random_color(rng), generate_random_color(rng)];
    let position = Vec2::new(rng.f32(), rng.f32()) * 24.0 - 2.0;
    maze.start = Pose::at_eye_height(position.floor() + 0.5, 90.0 * f32::from(rng.i8(..)));
    if rng.bool() {
        maze.start =
            Pose { position, heading: 360.0 * rng.f32(), pitch: 80.0 * rng.f32(), height: rng.f32() };
    }
    maze
}

/// Creates a temporary directory with an empty `maps` subdirectory, and returns its canonical path too.
fn create_temp_directory() -> (tempfile::TempDir, PathBuf) {
    let directory = tempfile::tempdir().unwrap();
    let root = directory.path().canonicalize().unwrap();
    fs::create_dir(root.join("maps")).unwrap();
    (directory, root)
}

fn build_maze_with_floor_textures(texture_paths: &[PathBuf]) -> Maze {
    let mut maze = Maze::filled(texture_paths.len() as u32, 1, TilePreset::Floor);
    for (x, path) in (0..).zip(texture_paths) {
        let tile =
            Tile { floor: maze.add_texture(create_file_texture(path.clone())), ..maze.grid.palette[0] };
        let index = maze.grid.intern_tile(tile).unwrap();
        maze.grid.set_palette_index(IVec2::new(x, 0), index);
    }
    maze
}

#[test]
fn random_mazes_round_trip() {
    let (_directory, root) = create_temp_directory();
    for seed in 0..300 {
        assert_round_trip(&generate_random_maze(&mut Rng::with_seed(seed), &root), &root.join("maps/a.maze"));
    }
}

#[test]
fn full_palette_round_trips() {
    let (_directory, root) = create_temp_directory();
    let mut maze = Maze::filled(1, 1, TilePreset::Floor);
    let palette = (0..=u16::MAX)
        .map(|intensity| Tile { light_color: Some(Vec3::splat(intensity.into())), ..maze.grid.palette[0] })
        .collect();
    maze.grid = Grid { rows: (0..256).map(|y| (0..256).map(|x| 256 * y + x).collect()).collect(), palette };
    assert_round_trip(&maze, &root.join("a.maze"));
}

#[test]
fn border_gap_in_saved_maze_does_not_become_exit() {
    let (_directory, root) = create_temp_directory();
    assert_round_trip(
        &parse_map("a.maze", "rayscope maze 1\nstart\ngrid\n##.##\n#S..#\n#####").maze,
        &root.join("a.maze"),
    );
}

#[test]
fn default_tiles_are_saved_with_default_symbols() {
    let (_directory, root) = create_temp_directory();
    let grid = "#####\n#S.E#\n#####\n";
    save_maze(&parse_map("a.txt", grid).maze, &root.join("a.maze"), false).unwrap();
    let text = fs::read_to_string(root.join("a.maze")).unwrap();
    assert!(text.starts_with("rayscope maze 1\n"), "{text}");
    assert!(text.ends_with(&format!("\ngrid\n{grid}")), "{text}");
}

#[test]
fn texture_paths_are_relative_so_directory_can_move() {
    let (_directory, root) = create_temp_directory();
    write_image(&root.join("game/art/floor.png"), [9, 8, 7]);
    fs::create_dir(root.join("game/maps")).unwrap();
    save_maze(
        &build_maze_with_floor_textures(&[root.join("game/art/floor.png")]),
        &root.join("game/maps/a.maze"),
        false,
    )
    .unwrap();
    fs::rename(root.join("game"), root.join("moved")).unwrap();
    let map = open_map(root.join("moved/maps/a.maze"));
    let floor = &map.maze.textures[usize::from(map.get_tile(0, 0).floor)];
    assert_eq!(floor.texture.image().get_pixel(0, 0).0, [9, 8, 7, 255]);
}

#[test]
fn copied_textures_never_overwrite_different_file() {
    let (_directory, root) = create_temp_directory();
    let originals = ["a/wall.png", "b/wall.png", "maps/own/wall.png", "gone.png"].map(|path| root.join(path));
    for (intensity, path) in (1..).zip(&originals[..3]) {
        write_image(path, [intensity; 3]);
    }
    fs::write(root.join("maps/wall.png"), "existing content").unwrap();
    // The second iteration reuses the existing copies.
    for _ in 0..2 {
        let saved =
            save_maze(&build_maze_with_floor_textures(&originals), &root.join("maps/a.maze"), true).unwrap();
        let expected = ["gone.png", "maps/own/wall.png", "maps/wall-2.png", "maps/wall-3.png"]
            .map(|path| root.join(path));
        assert_eq!(collect_texture_paths(&saved), expected);
        assert_eq!(collect_texture_paths(&open_map(root.join("maps/a.maze")).maze), expected);
    }
    assert_eq!(fs::read(root.join("maps/wall.png")).unwrap(), b"existing content");
    assert_eq!(fs::read(root.join("maps/wall-3.png")).unwrap(), fs::read(&originals[1]).unwrap());
}

#[test]
fn failed_save_reports_error_and_modifies_no_file() {
    let (_directory, root) = create_temp_directory();
    let error =
        save_maze(&parse_map("a.maze", VERSION_1).maze, &root.join("nowhere/a.maze"), false).unwrap_err();
    assert!(error.message().contains("cannot write"), "{error}");

    let texture_path = root.join("maps/floor.png");
    write_image(&texture_path, [1; 3]);
    let original_bytes = fs::read(&texture_path).unwrap();
    assert!(
        save_maze(&build_maze_with_floor_textures(std::slice::from_ref(&texture_path)), &texture_path, false)
            .is_err()
    );
    assert_eq!(fs::read(&texture_path).unwrap(), original_bytes);
    assert_eq!(fs::read_dir(root.join("maps")).unwrap().count(), 1);
}
