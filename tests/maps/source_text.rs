//! Saving a handwritten maze changes only the text that was edited.

use std::fs;

use fastrand::Rng;
use glam::{IVec2, Vec2, Vec3};
use rayscope::formats::list_demos;
use rayscope::formats::maze::save_maze;
use rayscope::maze::{Axis, Fog, Maze, TilePreset};

use crate::helpers::{open_map, parse_map, write_image};
use crate::saving::{assert_round_trip, generate_random_tile};

const HANDWRITTEN_MAZE: &str = "\
// Level 3
rayscope maze 1
fog   #101018 8   // Thin.
title Crypt       // Provisional.

tile W wall=art/wall.png   // The outer wall.
tile u sprite=barrel       // Unused.
tile D door
picture \"art/spare.png\"

// Rows follow.
grid
  WWWWWWW
  WS  + W

  W WDW W
  W    EW
  WWWWWWW
";
const BARE_GRID: &str = "Two gaps\nby me\n\n## ####\n#     #\n# ###  \n#######\n\nGood luck!\n";

/// Opens `original`, applies `edit`, and returns the bytes that are saved over it.
fn edit_and_save(original: impl AsRef<[u8]>, edit: impl FnOnce(&mut Maze)) -> Vec<u8> {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("a.maze");
    for name in ["art/wall.png", "art/spare.png"] {
        write_image(&directory.path().join(name), [1, 2, 3]);
    }
    fs::write(&path, original).unwrap();
    let mut maze = open_map(&path).maze;
    edit(&mut maze);
    assert_round_trip(&maze, &path);
    fs::read(path).unwrap()
}

fn edit_and_save_text(original: &str, edit: impl FnOnce(&mut Maze)) -> String {
    String::from_utf8(edit_and_save(original, edit)).unwrap()
}

fn set_preset(maze: &mut Maze, cell: [i32; 2], preset: TilePreset) {
    let tile = maze.build_tile(preset);
    let index = maze.grid.intern_tile(tile).unwrap();
    maze.grid.set_palette_index(cell.into(), index);
}

fn copy_cell(maze: &mut Maze, from: [i32; 2], to: [i32; 2]) {
    let index = maze.grid.get_palette_index(from.into()).unwrap();
    maze.grid.set_palette_index(to.into(), index);
}

#[test]
fn unedited_file_is_saved_unchanged_in_any_encoding() {
    let marked_text = format!("\u{feff}{HANDWRITTEN_MAZE}");
    let originals: [Vec<u8>; 9] = [
        HANDWRITTEN_MAZE.into(),
        HANDWRITTEN_MAZE.trim_end().into(),
        HANDWRITTEN_MAZE.replace('\n', "\r\n").into(),
        HANDWRITTEN_MAZE.replace('\n', "\r").into(),
        marked_text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked_text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        marked_text.into(),
        [b"// caf\xe9\n", HANDWRITTEN_MAZE.as_bytes()].concat(),
        BARE_GRID.into(),
    ];
    for original in originals {
        assert_eq!(edit_and_save(&original, |_| {}), original);
    }
}

#[test]
fn built_in_levels_are_saved_unchanged() {
    for name in list_demos().into_iter().filter(|name| name.extension() == Some("maze".as_ref())) {
        let original =
            fs::read_to_string(format!("{}/scenes/{}", env!("CARGO_MANIFEST_DIR"), name.display())).unwrap();
        assert_eq!(edit_and_save_text(&original, |_| {}), original);
    }
}

#[test]
fn painted_cells_use_existing_symbols() {
    let saved = edit_and_save_text(HANDWRITTEN_MAZE, |maze| {
        copy_cell(maze, [0, 0], [5, 1]);
        set_preset(maze, [2, 2], TilePreset::Floor);
        set_preset(maze, [2, 3], TilePreset::Door(Axis::Y, None));
    });
    let expected =
        HANDWRITTEN_MAZE.replace("+ W", "+WW").replace("W WDW", "W  DW").replace("W    E", "W D  E");
    assert_eq!(saved, expected);
}

#[test]
fn new_tile_is_defined_below_last_statement_with_same_line_ending() {
    let original = HANDWRITTEN_MAZE.replace('\n', "\r\n");
    let saved = edit_and_save_text(&original, |maze| set_preset(maze, [5, 1], TilePreset::Light));
    assert_eq!(saved, original.replace("+ W", "+LW").replace("spare.png\"", "spare.png\"\r\ntile L lamp"));
}

#[test]
fn changed_settings_keep_their_lines_and_comments() {
    let saved = edit_and_save_text(HANDWRITTEN_MAZE, |maze| {
        (maze.title, maze.fog, maze.start.position) = (Some("The Crypt".into()), None, Vec2::new(2.5, 1.5));
    });
    let expected = HANDWRITTEN_MAZE.replace("Crypt", "\"The Crypt\"").replace("#101018 8", "none");
    assert_eq!(saved, expected.replace("WS ", "W S"));
}

#[test]
fn bare_grid_gains_header_only_when_needed_and_keeps_its_text() {
    let saved = edit_and_save_text(BARE_GRID, |maze| set_preset(maze, [1, 2], TilePreset::Wall));
    assert_eq!(saved, BARE_GRID.replace("# ###  ", "#####  "));
    let saved = edit_and_save_text(BARE_GRID, |maze| set_preset(maze, [1, 2], TilePreset::Light));
    let header =
        "// Two gaps\n// by me\n// Good luck!\nrayscope maze 1\ntile L lamp\ntitle \"Two gaps\"\ngrid\n";
    assert_eq!(saved, format!("{header}## ####\n#     #\n#L###  \n#######\n"));
}

#[test]
fn new_border_gap_does_not_become_exit() {
    let saved =
        edit_and_save_text("#####\n#S..#\n#####\n", |maze| set_preset(maze, [2, 2], TilePreset::Floor));
    assert_eq!(saved, "rayscope maze 1\nstart\ngrid\n#####\n#S..#\n##.##\n");
}

#[test]
fn symbols_that_are_not_utf8_stay_distinct() {
    let build_text = |row: &[u8]| {
        [b"rayscope maze 1\ntile \xc6 wall\ntile \xc4 door\nstart heading=0\ngrid\n", row].concat()
    };
    let original = build_text(b"S\xc6\xc4..E");
    assert_eq!(parse_map("a.maze", &original).format_grid(), ["S#D..E"]);
    assert_eq!(
        edit_and_save(original, |maze| copy_cell(maze, [1, 0], [4, 0])),
        build_text(b"S\xc6\xc4.\xc6E")
    );
    // These two symbols would form one UTF-8 character where the edit makes them adjacent.
    let original = b"rayscope maze 1\ntile \xdb wall\ntile \xb1 mirror\ngrid\nS\xdb.\xb1E";
    edit_and_save(original, |maze| copy_cell(maze, [3, 0], [2, 0]));
}

fn apply_random_edit(rng: &mut Rng, maze: &mut Maze) {
    let size = maze.grid.size();
    let [cell, other_cell] = [(); 2].map(|()| IVec2::new(rng.i32(0..size.x), rng.i32(0..size.y)));
    match rng.u8(..9) {
        0 => {
            let tile = generate_random_tile(rng, maze);
            let index = maze.grid.intern_tile(tile).unwrap();
            maze.grid.set_palette_index(cell, index);
        }
        1 => maze.start.position = cell.as_vec2() + rng.choice([0.5, 0.25]).unwrap(),
        2 => maze.start.heading = 360.0 * rng.f32(),
        3 => maze.title = rng.bool().then(|| "a // b".into()),
        4 => maze.fog = Some(Fog { color: Vec3::splat(rng.f32()), half_distance: 3.0 }),
        5 => {
            let (width, height, shift) = (rng.usize(1..10), rng.usize(1..8), rng.usize(..3));
            let rows = maze.grid.rows.iter().cycle().skip(shift).take(height);
            maze.grid.rows =
                rows.map(|row| row.iter().cycle().skip(shift).take(width).copied().collect()).collect();
        }
        6 => set_preset(maze, cell.into(), TilePreset::Floor),
        _ => copy_cell(maze, other_cell.into(), cell.into()),
    }
}

#[test]
fn random_edits_round_trip_and_keep_comments_and_definitions() {
    let cases = [
        (
            HANDWRITTEN_MAZE,
            ["// Provisional.", "tile u sprite=barrel       // Unused.", "// Rows follow.\ngrid"],
        ),
        (BARE_GRID, ["Two gaps", "by me", "Good luck!"]),
        (
            "// A\nrayscope maze 1\nstart at=0.5,0.5 // B\ntile S lamp\ngrid\n.S#\n#\n..E",
            ["// A", "// B", "tile S lamp"],
        ),
    ];
    for seed in 0..300 {
        let (mut rng, (original, expected_parts)) =
            (Rng::with_seed(seed), cases[seed as usize % cases.len()]);
        let saved = edit_and_save_text(original, |maze| {
            (0..rng.u8(1..12)).for_each(|_| apply_random_edit(&mut rng, maze))
        });
        for part in expected_parts {
            assert!(saved.contains(part), "seed {seed} lost {part:?}:\n{saved}");
        }
    }
}

#[test]
fn saving_elsewhere_copies_only_images_and_rewrites_only_their_paths() {
    let directory = tempfile::tempdir().unwrap();
    let [original_path, export_path] =
        ["maps/a.maze", "export/a.maze"].map(|name| directory.path().join(name));
    write_image(&directory.path().join("maps/art/wall.png"), [1, 2, 3]);
    fs::write(directory.path().join("maps/art/spare.png"), "private text").unwrap();
    fs::write(&original_path, HANDWRITTEN_MAZE).unwrap();
    fs::create_dir(directory.path().join("export")).unwrap();
    save_maze(&open_map(original_path).maze, &export_path, true).unwrap();
    let expected = HANDWRITTEN_MAZE.replace("art/wall", "wall").replace("art/spare", "../maps/art/spare");
    assert_eq!(fs::read_to_string(&export_path).unwrap(), expected);
    assert!(export_path.with_file_name("wall.png").is_file());
    assert_eq!(fs::read_dir(directory.path().join("export")).unwrap().count(), 2);
}

#[test]
fn regenerated_file_keeps_comments() {
    // The unused tiles reach the limit on tile types, so a patch cannot add the door.
    let tiles: String = ('\u{20000}'..'\u{30000}').map(|symbol| format!("tile {symbol} wall\n")).collect();
    let original = format!("// Level 3\nrayscope maze 1\n{tiles}grid // Rows.\n#####\n#S.E#\n#####\n");
    let saved =
        edit_and_save_text(&original, |maze| set_preset(maze, [2, 1], TilePreset::Door(Axis::Y, None)));
    assert!(saved.starts_with("// Level 3\n// rayscope maze 1\n"));
    assert!(saved.contains("// Rows.\n"));
}
