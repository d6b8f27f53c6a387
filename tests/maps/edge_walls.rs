//! ASCII mazes with walls on cell edges.

use crate::helpers::{assert_rejected, parse_map};

pub const WIDE: &str = "\
o---o---o---o
|           |
o   o---o   o
|   |       |
o   o---o---o
|           |
o---o---o---o
";

pub const NARROW: &str = " _____\n|  _  |\n| |___|\n|_____|\n";

const GRID: [&str; 7] = ["#######", "#.....#", "#.###.#", "#.#E..#", "#.#####", "#S....#", "#######"];

#[test]
fn unmarked_maze_starts_at_bottom_left_and_exits_at_center() {
    let map = parse_map("a.txt", WIDE);
    assert_eq!(map.format_grid(), GRID);
    assert_eq!(map.maze.find_shortest_path_length(), Some(12));
}

#[test]
fn corner_character_and_cell_size_do_not_change_maze() {
    let plus_corners = WIDE.replace('o', "+");
    let stride_three: String = plus_corners
        .lines()
        .flat_map(|line| {
            line.chars().enumerate().filter(|(x, _)| x % 4 != 2).map(|(_, character)| character).chain(['\n'])
        })
        .collect();
    let tall_cells = plus_corners.replace("|   |       |\n", "|   |       |\n|   | 42    |\n");
    for text in [&plus_corners, &stride_three, &tall_cells, NARROW, "_______\n| ._. |\n| |___|\n|_____|"] {
        assert_eq!(parse_map("a.map", text).format_grid(), GRID, "{text}");
    }
}

#[test]
fn even_sized_maze_has_four_center_exits() {
    let open_rows =
        ["o---o---o---o---o"].into_iter().chain(["|               |", "o   o   o   o   o"].repeat(3));
    let text: Vec<&str> = open_rows.chain(["|               |", "o---o---o---o---o"]).collect();
    assert_eq!(
        parse_map("a.txt", text.join("\n")).format_grid()[3..6],
        ["#..E.E..#", "#.#.#.#.#", "#..E.E..#"]
    );
}

#[test]
fn markers_override_micromouse_defaults() {
    let map = parse_map("a.txt", "o---o---o---o\n| G     | S |\no---o---o---o");
    assert_eq!(map.format_grid()[1], "#E..#S#");
    map.assert_single_warning("cannot be reached");
}

#[test]
fn two_border_gaps_become_start_and_exit() {
    assert_eq!(parse_map("a.txt", "+  +--+\n|     |\n+--+  +").format_grid(), ["#S###", "#...#", "###E#"]);
}

#[test]
fn misaligned_wall_is_rejected_with_line_number() {
    assert_rejected("a.txt", &WIDE.replace("|   |       |", "|    |      |"), 4, "not aligned");
}
