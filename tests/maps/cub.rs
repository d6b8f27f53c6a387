//! cub3D maps.

use std::fs;
use std::path::Path;

use rayscope::formats::decode_image;
use rayscope::maze::{Axis, Block, TextureSource};

use crate::helpers::{assert_rejected, open_map, parse_map, write_image};

pub const MAP: &str = "\
R 640 480
NO ./art/north.png
SO ./art/south.png
WE ./art/west.png
EA ./art/east.xpm
S ./art/barrel.png
F 220,100,0
C 1,1,1

  1111
111021
1W0D01
111111
";

const GRID: [&str; 4] = ["######", "###.o#", "#S.D.#", "######"];

pub const XPM: &str = r#"/* XPM */
static char *east[] = {
/* columns rows colors chars-per-pixel */
"4 1 4 1 ",
"  c None",
". c gray100",
"X c Light Blue",
"o c #FFFF00008080",
/* pixels */
" .Xo"
};
"#;

#[test]
fn grid_defines_walls_sprites_doors_and_start() {
    let map = parse_map("a.cub", MAP);
    assert_eq!(map.format_grid(), GRID);
    assert_eq!((map.maze.start.heading, map.maze.fog), (180.0, None));
    assert!(matches!(map.get_tile(3, 2).block, Block::Door { axis: Axis::Y, .. }));
    assert_eq!(map.get_texture_source(map.get_tile(1, 2).floor), TextureSource::Color([220, 100, 0]));
}

#[test]
fn start_marker_sets_heading() {
    for (marker, heading) in [('E', 0.0), ('S', 90.0), ('W', 180.0), ('N', 270.0)] {
        assert_eq!(parse_map("a.txt", format!("111\n1{marker}1\n111")).maze.start.heading, heading);
    }
}

#[test]
fn textures_resolve_from_parent_directory_and_missing_texture_warns() {
    let directory = tempfile::tempdir().unwrap();
    for (intensity, name) in (1..).zip(["north", "south", "west"]) {
        write_image(&directory.path().join(format!("art/{name}.png")), [intensity; 3]);
    }
    fs::write(directory.path().join("art/east.xpm"), XPM).unwrap();
    fs::create_dir_all(directory.path().join("maps/good")).unwrap();
    fs::write(directory.path().join("maps/good/a.cub"), MAP).unwrap();

    let map = open_map(directory.path().join("maps/good/a.cub"));
    map.assert_single_warning("barrel.png");
    let Block::Wall { faces, .. } = map.get_tile(0, 2).block else { panic!("expected a wall") };
    let [north, east, south, west] = faces.map(|face| map.maze.textures[usize::from(face)].texture.image());
    assert_eq!([north, south, west].map(|image| image.get_pixel(0, 0)[0]), [1, 2, 3]);
    assert_eq!(east.get_pixel(0, 0)[3], 0);
    assert_eq!(east.as_raw()[4..], [255, 255, 255, 255, 173, 216, 230, 255, 255, 0, 128, 255]);
}

#[test]
fn xpm_syntax_variants_decode_identically() {
    let decode_xpm =
        |text: &str| decode_image(text.as_bytes(), Path::new("a.xpm")).map(|image| image.into_rgba8());
    for text in [
        format!("\u{feff}{}", XPM.replace('\n', "\r\n")),
        XPM.replace("static char *east[]", "/* a \"quoted\" remark */ const char * const 2-east[]"),
        XPM.replace("/* XPM */", "// by hand") + "the end",
    ] {
        assert_eq!(decode_xpm(&text).unwrap(), decode_xpm(XPM).unwrap(), "{text}");
    }
    assert!(decode_xpm(&XPM.replace("Light Blue", "Light Black")).unwrap_err().message().contains("color"));
}

#[test]
fn header_syntax_variants_parse_identically() {
    let indented_line = format!("{}F 220,100,0", " ".repeat(300));
    for floor in [
        "\tF\t220 ,  100,0 ",
        "f 220 100 0",
        "F220,100,0",
        "F 0xDC6400",
        "SKY blue\nF 220,100,0,",
        &indented_line,
    ] {
        let map = parse_map("a.cub", MAP.replace("F 220,100,0", floor));
        assert_eq!(map.format_grid(), GRID, "{floor}");
        assert_eq!(
            map.get_texture_source(map.get_tile(1, 2).floor),
            TextureSource::Color([220, 100, 0]),
            "{floor}"
        );
    }
    let map = parse_map("a.cub", MAP.replace("F 220,100,0\n", "") + "F floor.xpm");
    assert!(
        matches!(map.get_texture_source(map.get_tile(1, 2).floor), TextureSource::File(path) if path.ends_with("floor.xpm"))
    );
}

#[test]
fn cells_may_be_delimited_or_tab_indented() {
    for grid in [
        "    1 1 1 1\n1 1 1 0 2 1\n1 W 0 D 0 1\n1 1 1 1 1 1",
        "1, 1, 1, 1, 1, 1,\n1, 1, 1, 0, 2, 1,\n1, W, 0, D, 0, 1,\n1, 1, 1, 1, 1, 1",
        "\t1111\n  111021\n  1W0D01\n  111111",
    ] {
        assert_eq!(parse_map("a.cub", grid).format_grid(), GRID, "{grid}");
    }
}

#[test]
fn headerless_matrix_uses_border_gaps_as_start_and_exit() {
    assert_eq!(parse_map("a.txt", "1 0 1 1\n1 0 0 1\n1 1 0 1").format_grid(), ["#S##", "#..#", "##E#"]);
}

#[test]
fn floor_adjacent_to_void_produces_warning() {
    parse_map("a.cub", "11111\n1N 01\n11111").assert_single_warning("a.cub:2:4: the map is not closed");
}

#[test]
fn invalid_map_is_rejected_with_line_number() {
    assert_rejected("a.cub", &MAP.replace("220,100,0", "220,300,0"), 7, "expected a color");
    assert_rejected("a.cub", &MAP.replace("220,100,0", "220,100"), 7, "expected a color");
    assert_rejected("a.cub", &MAP.replace("C 1,1,1", "NO other.png"), 8, "duplicate key NO");
    assert_rejected("a.cub", &MAP.replace("111021", "111N21"), 12, "duplicate start");
    assert_rejected("a.cub", &MAP.replace("111021", "111?21"), 11, "unknown tile symbol '?'");
    assert_rejected("a.cub", "F 0,0,0\n\n1 1 1\n1 7 1\n1 1 1", 4, "unknown tile symbol '7'");
    assert_rejected("a.cub", "F 0,0,0\nC 0,0,0\n", 2, "no grid");
}
