//! The header of `.maze` files.

use glam::{Vec2, Vec3};
use rayscope::maze::{Axis, Block, Fog, Key, Pose, Role, TextureSource};

use crate::helpers::{assert_rejected, create_built_in_source, open_map, parse_map, write_image};

/// Never edit this text: version 1 files must remain readable.
pub const VERSION_1: &str = r##"// A comment may come first.
rayscope maze 1
title "The \"first\" one"
start at=1.25,1.5 heading=30 pitch=-10 height=0.75
fog #ff0000 12.5   // or none
sky 0.5,0.25,1 #000000
floor tiles
ceiling plaster
picture #102030

tile # wall=stone east=wood
tile M mirror
tile D door open=0.25
tile R door=metal lock=red along=y
tile = grate
tile " glass along=x
tile , floor=grass ceiling=sky
tile p like=, sprite=plant
tile L lamp light=2,1,0
tile r key=red

grid
#######
#.D,pr#
#L#=#R#
#M"..E#
#######
"##;

#[test]
fn version_1_file_parses_unchanged() {
    let map = parse_map("first.maze", VERSION_1);
    assert_eq!(map.format_grid(), ["#######", "#SD.oo#", "#o#=#D#", "##=..E#", "#######"]);
    let maze = &map.maze;
    assert_eq!(maze.title.as_deref(), Some("The \"first\" one"));
    assert_eq!(
        maze.start,
        Pose { position: Vec2::new(1.25, 1.5), heading: 30.0, pitch: -10.0, height: 0.75 }
    );
    assert_eq!(maze.fog, Some(Fog { color: Vec3::X, half_distance: 12.5 }));
    assert_eq!(maze.sky, [Vec3::new(0.5, 0.25, 1.0), Vec3::ZERO]);

    let Block::Wall { faces, is_mirror: false } = map.get_tile(0, 0).block else { panic!("expected a wall") };
    assert_eq!(
        faces.map(|face| map.get_texture_source(face)),
        ["stone", "wood", "stone", "stone"].map(create_built_in_source)
    );
    assert!(matches!(map.get_tile(1, 3).block, Block::Wall { is_mirror: true, .. }));
    assert!(matches!(
        map.get_tile(2, 1).block,
        Block::Door { axis: Axis::Y, lock: None, open_fraction: 0.25, .. }
    ));
    let Block::Door { texture_index, axis: Axis::Y, lock: Some(Key::Red), .. } = map.get_tile(5, 2).block
    else {
        panic!("expected a door")
    };
    assert_eq!(map.get_texture_source(texture_index), create_built_in_source("metal"));
    assert!(matches!(map.get_tile(3, 2).block, Block::Pane { axis: Axis::X, is_glass: false, .. }));
    assert!(matches!(map.get_tile(2, 3).block, Block::Pane { axis: Axis::X, is_glass: true, .. }));

    let (floor_tile, plant_tile) = (map.get_tile(1, 1), map.get_tile(4, 1));
    assert_eq!(
        [floor_tile.floor, floor_tile.ceiling.unwrap()]
            .map(|texture_index| map.get_texture_source(texture_index)),
        ["tiles", "plaster"].map(create_built_in_source)
    );
    assert_eq!(
        [plant_tile.floor, plant_tile.sprite.unwrap()]
            .map(|texture_index| map.get_texture_source(texture_index)),
        ["grass", "plant"].map(create_built_in_source)
    );
    assert_eq!((plant_tile.ceiling, map.get_tile(1, 2).light_color), (None, Some(Vec3::new(2.0, 1.0, 0.0))));
    assert_eq!(map.get_tile(5, 1).role, Role::Key(Key::Red));
    assert_eq!((maze.find_solution_length(), map.warnings.len()), (Some(6), 0));
}

#[test]
fn newer_version_is_rejected_with_version_number() {
    assert_rejected("a.maze", "rayscope maze 2\nportals everywhere\ngrid\n#S#", 1, "format version 2");
}

#[test]
fn only_native_format_with_maze_extension_is_native() {
    assert!(parse_map("a.maze", "#S#").is_native);
    assert!(parse_map("A.MAZE", VERSION_1).is_native);
    assert!(!parse_map("a.txt", "#S#").is_native);
    assert!(!open_map("demo:maze").is_native);
    assert!(!parse_map("a.maze", "+--+\n|  |\n+--+").is_native);
}

#[test]
fn header_errors_report_line_and_cause() {
    for (line, expected_message) in [
        ("titel x", "did you mean title?"),
        ("title two words", "in quotes"),
        ("title \"open", "malformed"),
        ("tile W wall=stoen", "did you mean stone?"),
        ("tile W door lock=pink", "red, green, blue, gold"),
        ("tile W lock=red", "follow door"),
        ("tile W door open=2", r#"open is "2", expected a fraction from 0 to 1"#),
        ("tile WW wall", "one character"),
        ("tile W like=Q", "no `tile` line"),
        ("tile W lamp light=NaN,0,0", r#"the color is "NaN,0,0""#),
        ("fog #000000 0", "above 0"),
        ("fog #000000", "missing"),
        ("start at=inf,1", "a position"),
        ("start pitch=90", "between -90 and 90"),
        ("#####", "`grid` line above the rows"),
    ] {
        assert_rejected("a.maze", &format!("rayscope maze 1\n{line}\ngrid\n#S#"), 2, expected_message);
    }
    assert_rejected("a.maze", "title x\ngrid\n#S#", 1, "rayscope maze 1");
    assert_rejected("a.maze", "rayscope maze 1\ntitle x", 2, "not terminated");
    assert_rejected("a.maze", "rayscope maze 1\ntile a wall\ntile a door\ngrid\n#S#", 3, "already");
}

#[test]
fn locked_door_uses_key_texture_and_warns_if_key_is_unreachable() {
    let map = parse_map(
        "a.maze",
        "rayscope maze 1\ntile B door lock=blue\ntile b key=blue\ngrid\n######\n#SBbE#\n######",
    );
    let Block::Door { texture_index, .. } = map.get_tile(2, 1).block else { panic!("expected a door") };
    assert_eq!(map.get_texture_source(texture_index), create_built_in_source("door-blue"));
    map.assert_single_warning("key is unreachable");
}

#[test]
fn blocked_or_out_of_bounds_start_produces_warning() {
    for position in ["0.5,0.5", "-3,-4", "900,1"] {
        parse_map("a.maze", format!("rayscope maze 1\nstart at={position}\ngrid\n#.E"))
            .assert_single_warning("start is inside a wall");
    }
}

#[test]
fn windows_style_texture_path_is_resolved() {
    let directory = tempfile::tempdir().unwrap();
    let root = directory.path().canonicalize().unwrap();
    write_image(&root.join("textures/new.png"), [1, 2, 3]);
    std::fs::write(root.join("a.maze"), "rayscope maze 1\nfloor Textures\\New.PNG\ngrid\n###\n#S#\n###")
        .unwrap();
    let map = open_map(root.join("a.maze"));
    assert_eq!(
        map.get_texture_source(map.get_tile(1, 1).floor),
        TextureSource::File(root.join("textures/new.png"))
    );
}

#[test]
fn adjacent_panels_share_one_axis() {
    let map = parse_map(
        "a.maze",
        "rayscope maze 1\ntile D door\ntile = grate\ngrid\n#####\n#.D.#\n#S=.#\n#.D.#\n#####",
    );
    assert!(matches!(map.get_tile(2, 1).block, Block::Door { axis: Axis::Y, .. }));
    assert!(matches!(map.get_tile(2, 2).block, Block::Pane { axis: Axis::Y, .. }));
}

#[test]
fn manual_examples_open() {
    let manual = include_str!("../../docs/maze-formats.md");
    let examples: Vec<&str> =
        manual.split("```maze\n").skip(1).filter_map(|remainder| remainder.split("```").next()).collect();
    assert!(!examples.is_empty());
    for example in examples {
        let map = parse_map("a.maze", example);
        assert!(map.warnings.is_empty(), "{:?} in {example}", map.warnings);
        assert!(map.maze.find_solution_length().is_some(), "{example}");
    }
}
